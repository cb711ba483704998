//! `bot`: stakes again and again with a strategy's moves, within its owner's limits, and logs each game.

use std::collections::HashMap;

use alloy::primitives::{Address, I256, U256};
use serde::Serialize;

use super::deploy::{Outlay, contract_to_stake_on};
use super::resume;
use crate::chain::games::Players;
use crate::chain::series::{SeriesContract, SeriesOptions};
use crate::chain::single::{MatchContract, MatchOptions};
use crate::chain::stakes::bot::{Bot, BotNews, Limits, Seeks, Tally};
use crate::chain::stakes::{GameEntry, GasBudget, News, Request};
use crate::cli::context::{Context, Network};
use crate::cli::report::mentions::explorer_line;
use crate::cli::report::narrator::{Narrator, standing_by};
use crate::cli::staking::flags::{ConnectionArgs, parse_relays};
use crate::cli::staking::{Playable, check_and_warn};
use crate::cli::ui::json::AsString;
use crate::cli::ui::keyboard;
use crate::cli::values::amount;
use crate::rules::amount::{ether, rough_ether, signed_ether};
use crate::rules::series::state::wins_in_best_of;
use crate::rules::text::count;
use crate::system::chooser::MoveChooser;
use crate::{Error, ErrorKind, Result};

#[derive(clap::Args)]
pub struct Args {
    /// The stake that it offers and accepts
    #[arg(long, value_name = "AMOUNT", value_parser = amount, allow_hyphen_values = true)]
    pub stake: U256,
    /// random, cycle, learner, predictor, a move, a program's file, or exec:COMMAND
    #[arg(long, default_value = "random")]
    pub strategy: String,
    /// Stop after this many games
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub max_games: Option<u64>,
    /// Start no game that could take the loss, gas included, past this
    #[arg(long, value_name = "AMOUNT", value_parser = amount, allow_hyphen_values = true)]
    pub max_loss: Option<U256>,
    /// Play series of up to this odd number of throws, not single matches
    #[arg(long, value_name = "N")]
    pub best_of: Option<u64>,
    #[command(flatten)]
    pub connection: ConnectionArgs,
}

#[derive(Serialize)]
struct BotTotals {
    games: u64,
    net: AsString<I256>,
    gas_cost: AsString<U256>,
}

pub async fn run(context: &mut Context, args: Args) -> Result<()> {
    let Args { stake, strategy, max_games, max_loss, best_of, connection } = args;
    let wins = best_of.map(wins_in_best_of).transpose()?;
    parse_relays(&connection.relay)?;
    if wins.is_none() {
        connection.refuse_given()?;
    }
    let (network, contract) = contract_to_stake_on(context, Outlay { stake: Some(stake), wins, players: 1 }).await?;
    let chooser = MoveChooser::for_new_game(&strategy, &contract.moves).await?;
    if max_loss.is_some_and(|most| most < stake) {
        return Err(Error::usage("--max-loss is less than one stake, so the bot could never play")
            .with_hint("raise it, or lower --stake"));
    }
    let players = context.players(&network, contract).await?;
    // A bot must finish its live games even if the journal takes no writes. It could stake nothing new then.
    let _ = context.remember_access(&network, players.matches.scope());
    let limits = Limits { games: max_games, loss: max_loss, gas: GasBudget::default() };
    let command = BotCommand { context, network: &network, players: &players, stake, limits };
    match wins {
        None => command.run::<MatchContract, SeriesContract>(MatchOptions::default(), chooser).await,
        Some(wins) => {
            let options = SeriesOptions::new(wins, connection.options(&network).await?);
            command.run::<SeriesContract, MatchContract>(options, chooser).await
        }
    }
}

struct BotCommand<'a> {
    context: &'a Context,
    network: &'a Network,
    players: &'a Players,
    stake: U256,
    limits: Limits,
}

impl BotCommand<'_> {
    /// Stakes on `G` again and again. Any unfinished games of the `Other` kind are finished too.
    async fn run<G: Playable, Other: Playable>(&self, options: G::Options, chooser: MoveChooser) -> Result<()> {
        let ui = &self.context.ui;
        let request = Request::<G> { stake: self.stake, against: Address::ZERO, only: None, options };
        let limits = self.check(&request).await?;
        let stake = ether(self.stake);
        self.context.confirm_spending(self.network, format!("Stake {stake} again and again")).await?;
        if keyboard::is_present() {
            ui.news("Ctrl-C stops the bot once its running games are safe.");
        }
        ui.set_log(true);
        ui.news(format!("Playing whoever stakes {stake}."));

        let (others, tally) = tokio::join!(
            biased;
            self.run_bot::<Other>(Seeks::Nothing, limits, chooser.clone()),
            self.run_bot(Seeks::Game(request), limits, chooser)
        );
        ui.set_log(false);
        let Tally { games, net, gas_cost, unfinished, .. } = tally?;
        let why = if self.context.stop.is_cancelled() {
            "it was told to"
        } else if limits.games.is_some_and(|most| games >= most) {
            "it has played --max-games"
        } else {
            "another game could take its loss past --max-loss"
        };
        ui.news(format!("The bot has stopped, because {why}."));
        let played = count(games, G::KIND.name());
        self.context.answer(
            BotTotals { games, net: AsString(net), gas_cost: AsString(gas_cost) },
            format!("Played {played}: {}, and {} for gas.", signed_ether(net), rough_ether(gas_cost)),
        );
        for (unfinished, name) in [(unfinished, G::KIND.name()), (others?.unfinished, Other::KIND.name())] {
            if unfinished > 0 {
                ui.news(format!("{} not over: run `rps resume`.", count(unfinished, name)));
            }
        }
        Ok(())
    }

    /// Gives the limits, with the gas that a game could cost. A bot whose money is tied up in a live game must start even
    /// if a check fails, or that stake would be lost.
    async fn check<G: Playable>(&self, request: &Request<G>) -> Result<Limits> {
        let player = G::player(self.players);
        let mut limits = self.limits;
        let checks = async {
            if let Some(most) = limits.loss {
                limits.gas = player.gas_budget(&request.options).await?;
                require_room(most, request.stake + limits.gas.playing)?;
            }
            check_and_warn(self.context, self.network, player, request).await
        };
        let Err(error) = checks.await else { return Ok(limits) };
        let ui = &self.context.ui;
        let account = &player.account;
        let has_games = resume::is_needed(ui, &self.players.matches.contract, &account.journal, account.address());
        if error.kind() == ErrorKind::Usage || !has_games.await.unwrap_or(false) {
            return Err(error);
        }
        ui.warn_of(&error.and("the bot still finishes the games that it has begun"));
        Ok(limits)
    }

    async fn run_bot<G: Playable>(&self, seeks: Seeks<G>, limits: Limits, chooser: MoveChooser) -> Result<Tally> {
        let ui = &self.context.ui;
        let player = G::player(self.players);
        let mut narrators = HashMap::new();
        let narrate = |news: BotNews<G>| match news {
            BotNews::Of(number, news) => {
                let narrator = narrators.entry(number).or_insert_with(|| Narrator::new(ui, self.network, player));
                if let News::Progress(progress) = news {
                    narrator.ui = ui.about(G::name_of(&progress.entry));
                }
                narrator.tell(news);
            }
            BotNews::Stopped(number, stopped) => {
                let ui = narrators.remove(&number).map_or(ui.clone(), |narrator| narrator.ui);
                match stopped {
                    Ok(stopped) if stopped.last.entry.summary().is_closed => {
                        ui.news(
                            G::result(self.network, &player.contract.moves, stopped).1
                                + &explorer_line(self.network, &stopped.spending),
                        );
                    }
                    // A revert means that somebody else took the offer first.
                    Err(error) if error.kind() != ErrorKind::Reverted => {
                        ui.news(format!("A {} failed: {error}", G::KIND.name()))
                    }
                    _ => {}
                }
            }
            BotNews::OwnedElsewhere(entry) => ui.news(standing_by::<G>(entry)),
            BotNews::Unknown(state) => {
                if let Some(warning) = G::unknown_to_journal(state) {
                    ui.warn(warning);
                }
            }
        };
        Bot { player: player.clone(), chooser, seeks, limits }.run(&self.context.stop, narrate).await
    }
}

fn require_room(max_loss: U256, worst_game: U256) -> Result<()> {
    if max_loss >= worst_game {
        return Ok(());
    }
    let cause = format!("with its gas, one game could lose {}, which is more than --max-loss", rough_ether(worst_game));
    Err(Error::failed(cause).with_hint("raise it, or lower --stake"))
}
