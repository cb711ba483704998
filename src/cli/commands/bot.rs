//! `bot`.

use std::collections::HashMap;

use alloy::primitives::{Address, U256};
use serde_json::json;

use super::series::{self, ConnectionArgs};
use crate::chooser::MoveChooser;
use crate::cli::context::Context;
use crate::cli::context::Network;
use crate::cli::report::narrator::Narrator;
use crate::cli::report::results;
use crate::cli::report::series_narrator::SeriesNarrator;
use crate::cli::report::series_results;
use crate::cli::values::amount;
use crate::series::bot::{self as series_bot, SeriesBot};
use crate::series::{Challenge, SeriesPlayer, wins_in_best_of};
use crate::single::bot::{Bot, BotNews, Limits, Tally};
use crate::util::amount::{ether, rough_ether, signed_ether};
use crate::util::text::count;
use crate::{Error, ErrorKind, Result};

#[derive(clap::Args)]
pub struct Args {
    /// The stake that it offers and accepts
    #[arg(long, value_name = "AMOUNT", value_parser = amount, allow_hyphen_values = true)]
    pub stake: U256,
    /// random, cycle, learner, predictor, a move, or exec:COMMAND
    #[arg(long, default_value = "random")]
    pub strategy: String,
    /// Stop after this many games
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub max_games: Option<u64>,
    /// Stake no more once the loss, with the gas so far, could pass this
    #[arg(long, value_name = "AMOUNT", value_parser = amount, allow_hyphen_values = true)]
    pub max_loss: Option<U256>,
    /// Play series of up to this odd number of throws, not single matches
    #[arg(long, value_name = "N")]
    pub best_of: Option<u64>,
    #[command(flatten)]
    pub connection: ConnectionArgs,
}

pub async fn run(context: &mut Context, args: Args) -> Result<()> {
    let Args { stake, strategy, max_games, max_loss, best_of, connection } = args;
    let wins = best_of.map(wins_in_best_of).transpose()?;
    connection.check()?;
    let (network, contract) = context.contract().await?;
    let chooser = MoveChooser::for_play(&strategy, &contract.moves)?;
    let limits = Limits { games: max_games, loss: max_loss };
    if max_loss.is_some_and(|most| most < stake) {
        return Err(Error::usage("--max-loss is less than one stake, so the bot could never play")
            .with_hint("raise it, or lower --stake"));
    }
    let player = context.player(&network, contract).await?;
    player.check(stake, Address::ZERO).await?;
    let series_player = SeriesPlayer::beside(&player);
    let connection = connection.options(&network).await?;
    let challenge = wins.map(|wins| Challenge { stake, wins, against: Address::ZERO, connection, only: None });
    if let Some(challenge) = &challenge {
        series::prepare(context, &network, &series_player, challenge).await?;
    }
    context.confirm_spending(&network, format!("Stake {} again and again", ether(stake))).await?;
    context.ui.news(format!("Playing whoever stakes {}. Ctrl-C stops once the running games are safe.", ether(stake)));

    let (tally, game) = match challenge {
        Some(_) => (
            play_series(context, &network, SeriesBot { player: series_player, chooser, challenge, limits }).await?,
            "series",
        ),
        None => (play_matches(context, &network, Bot { player, chooser, stake: Some(stake), limits }).await?, "match"),
    };
    context.answer(
        json!({"games": tally.games, "net": tally.net.to_string(), "gas_cost": tally.gas_cost.to_string()}),
        format!(
            "Played {}: {}, and {} for gas.",
            count(tally.games, game),
            signed_ether(tally.net),
            rough_ether(tally.gas_cost)
        ),
    );
    if tally.unfinished > 0 {
        context.ui.news(format!("{} not over: run `rps resume`.", count(tally.unfinished, game)));
    }
    Ok(())
}

async fn play_matches(context: &Context, network: &Network, bot: Bot) -> Result<Tally> {
    let ui = &context.ui;
    let player = bot.player.clone();
    let mut narrators = HashMap::new();
    let narrate = |news: BotNews| match news {
        BotNews::Progress(number, progress) => {
            narrators.entry(number).or_insert_with(|| Narrator::new(ui, network, &player)).tell(progress);
        }
        BotNews::Stopped(number, stopped) => {
            narrators.remove(&number);
            match stopped {
                Ok(stopped) if stopped.last.entry.ending.is_some() => {
                    ui.news(results::ending(&player.contract.moves, stopped).1)
                }
                Err(error) if error.kind() != ErrorKind::Reverted => ui.news(format!("A match failed: {error}")),
                _ => {}
            }
        }
    };
    bot.run(&context.stop, narrate).await
}

async fn play_series(context: &Context, network: &Network, bot: SeriesBot) -> Result<Tally> {
    let ui = &context.ui;
    let player = bot.player.clone();
    let mut narrators = HashMap::new();
    let narrate = |news: series_bot::BotNews| match news {
        series_bot::BotNews::Of(number, news) => {
            narrators.entry(number).or_insert_with(|| SeriesNarrator::new(ui, network, &player)).tell(news);
        }
        series_bot::BotNews::Stopped(number, stopped) => {
            narrators.remove(&number);
            match stopped {
                Ok(stopped) => ui.news(series_results::ending(network, &player.contract.moves, stopped).1),
                Err(error) => ui.news(format!("A series failed: {error}")),
            }
        }
    };
    bot.run(&context.stop, narrate).await
}
