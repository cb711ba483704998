//! `bot`.

use std::collections::HashMap;

use alloy::primitives::{Address, U256};
use serde_json::json;

use crate::cli::args::amount;
use crate::cli::context::Context;
use crate::cli::ui::narrator::Narrator;
use crate::cli::ui::results;
use crate::game::strategy::Strategy;
use crate::util::amount::{ether, rough_ether, signed_ether};
use crate::util::text::count;
use crate::wager::bot::{Bot, BotNews};
use crate::{Error, ErrorKind, Result};

#[derive(clap::Args)]
pub struct Args {
    /// The stake that it offers and accepts
    #[arg(long, value_name = "AMOUNT", value_parser = amount, allow_hyphen_values = true)]
    pub stake: U256,
    /// random, cycle, learner, or a move
    #[arg(long, default_value = "random")]
    pub strategy: String,
    /// Stop after this many matches
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub max_games: Option<u64>,
    /// Stake no more once the loss, with the gas so far, could pass this
    #[arg(long, value_name = "AMOUNT", value_parser = amount, allow_hyphen_values = true)]
    pub max_loss: Option<U256>,
}

pub async fn run(context: &mut Context, args: Args) -> Result<()> {
    let (target, contract) = context.contract().await?;
    let strategy = Strategy::named(&args.strategy, &contract.moves)?;
    if strategy.may_hide() {
        return Err(
            Error::usage("the bot always reveals, so it cannot play that strategy").with_hint("try it in `rps sim`")
        );
    }
    if args.max_loss.is_some_and(|most| most < args.stake) {
        return Err(Error::usage("--max-loss is less than one stake, so the bot could never play")
            .with_hint("raise it, or lower --stake"));
    }
    let player = context.player(&target, contract).await?;
    player.check(args.stake, Address::ZERO).await?;
    context.confirm_spending(&target, format!("Stake {} again and again", ether(args.stake))).await?;
    context
        .ui
        .news(format!("Playing whoever stakes {}. Ctrl-C stops once the running matches are safe.", ether(args.stake)));

    let bot = Bot {
        player: player.clone(),
        strategy,
        stake: Some(args.stake),
        max_games: args.max_games,
        max_loss: args.max_loss,
    };
    let (ui, mut narrators) = (&context.ui, HashMap::new());
    let narrate = |news: BotNews| match news {
        BotNews::Progress(number, progress) => {
            narrators.entry(number).or_insert_with(|| Narrator::new(ui, &target, &player)).tell(progress);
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
    let tally = bot.run(&context.stop, narrate).await?;
    context.answer(
        json!({"games": tally.games, "net": tally.net.to_string(), "gas_cost": tally.gas_cost.to_string()}),
        format!(
            "Played {}: {}, and {} for gas.",
            count(tally.games, "match"),
            signed_ether(tally.net),
            rough_ether(tally.gas_cost)
        ),
    );
    if tally.unfinished > 0 {
        context.ui.news(format!("{} not over: run `rps resume`.", count(tally.unfinished, "match")));
    }
    Ok(())
}
