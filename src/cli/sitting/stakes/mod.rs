//! Series for a stake, on an invitation. Each is an ordinary series, run by the same code as `play`. The invitation only
//! settles who offers, so that both stakes can be sent at once.
//!
//! A series is *decided* well before its ending is confirmed. From then on it runs in the background, while the sitting
//! asks "Again?".

mod funds;
mod setup;

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr};

use alloy::primitives::{Address, U256};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use self::funds::Gifts;
use super::results::{GameResult, Outcome, Results, verdict};
use super::{Played, Stop, Table};
use crate::chain::series::pairing::Pairing;
use crate::chain::series::{SeriesContract, SeriesEnding};
use crate::chain::stakes;
use crate::chain::stakes::{Game, GameEntry, Request, StakeState, Staker, Start, Stopped};
use crate::cli::context::Context;
use crate::cli::report::mentions;
use crate::cli::report::narrator::SittingNarration;
use crate::cli::report::series_results::{self, SeriesDocument, WonBy};
use crate::cli::staking::Runner;
use crate::cli::ui::keyboard;
use crate::net::{ipv4_address_towards, is_on_local_network, own_ipv4_address};
use crate::rules::amount::{difference, ether, rough, signed_ether};
use crate::rules::invitation::{Foul, Message, StakeTerms};
use crate::rules::series::state::{AgreedOffer, Contact, Path, SeriesStatus, best_of};
use crate::rules::series::turn::Role;
use crate::store::journal::{GameRef, Spending};
use crate::system::waits::Wait;
use crate::{Error, Result};

type Progress = stakes::Progress<SeriesContract>;

/// A guest follows this many of a host's offers for one series at most, since each join that reverts costs gas.
const MOST_OFFERS: usize = 5;

pub struct StakedSeries {
    pub terms: StakeTerms,
    runner: Runner,
    /// It lacks the opponent and the pairing, which each series fills in.
    request: Request<SeriesContract>,
    /// One for each of the sitting's results, in the same order.
    played: Vec<Running>,
    /// Every stake that was journalled, whether or not it got a game.
    stakes: BTreeSet<GameRef>,
    gifts: Gifts,
}

/// A series in a task of its own.
struct Running {
    task: AbortOnDropHandle<Result<Stopped<SeriesContract>>>,
    progress: watch::Receiver<Option<Progress>>,
    withdraw: CancellationToken,
}

impl Running {
    fn latest(&self) -> Option<Progress> {
        self.progress.borrow().clone()
    }
}

/// What came of one stake.
enum Staked {
    Played(Box<Played>),
    /// The stake never got in. The host may have named another offer meanwhile.
    Missed(Option<AgreedOffer>),
}

/// What the opponent has said while a series ran.
#[derive(Default)]
struct Heard {
    offer: Option<AgreedOffer>,
    stop: Option<Stop>,
}

impl StakedSeries {
    pub fn player(&self) -> &Staker<SeriesContract> {
        &self.runner.players.series
    }

    pub fn describe(&self) -> String {
        let StakeTerms { wins, stake, .. } = self.terms;
        format!("the best of {} for {} each, on {}", best_of(wins), ether(stake), self.runner.network.name)
    }

    pub async fn play(&mut self, table: &mut Table<'_>) -> Played {
        self.try_to_play(table).await.unwrap_or_else(|stop| {
            let error = table.explain(stop).and("nothing is staked on this series");
            Played { result: None, record: None, stop: Some(Stop::Failed(error)) }
        })
    }

    async fn try_to_play(&mut self, table: &mut Table<'_>) -> Result<Played, Stop> {
        if let Some(played) = self.take_up_again(table).await? {
            return Ok(played);
        }
        let opponent = self.exchange_wallets(table).await?;
        if let Some(contact) = table.context.names().contact_name_of(opponent) {
            table.names[1] = contact;
        }
        let mut next_offer = None;
        for _ in 0..MOST_OFFERS {
            let pairing = match (table.role, next_offer) {
                (Role::Host, _) => Pairing::Host { table: table.seating.table },
                (Role::Guest, Some(offer)) => Pairing::Guest(Some(offer)),
                (Role::Guest, None) => Pairing::Guest(Some(self.hear_offer(table).await?)),
            };
            if let Pairing::Guest(Some(offer)) = pairing
                && !may_dial(offer, table.peer.address)
            {
                return Err(Stop::Foul(Foul(
                    "has named an address outside your network that the ticket did not have".into(),
                )));
            }
            let start = Start::New(self.request_for(table, opponent, pairing));
            match self.stake(table, start).await? {
                Staked::Played(played) => return Ok(*played),
                Staked::Missed(offer) => next_offer = offer,
            }
        }
        Err(Stop::Foul(Foul("keeps naming offers that the chain does not have".into())))
    }

    /// For a player who has come back to a knock-out. `None` if they have yet to stake.
    async fn take_up_again(&mut self, table: &mut Table<'_>) -> Result<Option<Played>, Stop> {
        let Some(id) = table.seating.series else { return Ok(None) };
        let unfinished = self.player().unfinished().await?.into_iter().rfind(|game| game.entry.id == id.to::<u64>());
        let nothing_to_do = Played { result: None, record: None, stop: None };
        let Some(game) = unfinished else { return Ok((table.role == Role::Host).then_some(nothing_to_do)) };
        let Some(owned) = self.player().try_own(&game) else { return Ok(Some(nothing_to_do)) };
        Ok(match self.stake(table, Start::Resume(Box::new(owned))).await? {
            Staked::Played(played) => Some(*played),
            Staked::Missed(_) => Some(nothing_to_do),
        })
    }

    fn request_for(&self, table: &Table<'_>, against: Address, pairing: Pairing) -> Request<SeriesContract> {
        let mut request = Request { against, ..self.request.clone() };
        request.options.pairing = pairing;
        if request.options.connection.path == Path::Direct {
            // The address that the invitation's connection uses is known to work.
            request.options.connection.own_address =
                table.peer.address.and_then(ipv4_address_towards).unwrap_or_else(own_ipv4_address);
        }
        request
    }

    async fn hear_offer(&self, table: &mut Table<'_>) -> Result<AgreedOffer, Stop> {
        let patience = self.player().timing.time_to_land() * 2 + Wait::Relay.duration();
        match timeout(patience, table.receive()).await {
            Ok(Ok(Message::Offer(offer))) => Ok(offer),
            Ok(Ok(_)) => Err(Stop::Foul(Foul::out_of_place())),
            Ok(Err(stop)) => Err(stop),
            Err(_) => Err(Stop::Foul(Foul("said yes, but has no offer on the chain that you could join".into()))),
        }
    }

    /// Runs one stake until its series is decided, or the stake has missed.
    async fn stake(&mut self, table: &mut Table<'_>, start: Start<SeriesContract>) -> Result<Staked, Stop> {
        let mut running = self.spawn(table, start);
        let heard = self.follow(table, &mut running).await;
        // The series gives the keyboard up once it is decided.
        drop(keyboard::take().await);

        let opponent = &table.names[1];
        let latest = running.latest();
        if let Some(now) = latest.as_ref().filter(|now| was_mined(now)) {
            let result = self.tell_result(table.context, now, opponent).await;
            let stop = match result.result {
                Outcome::Unfinished => heard.stop.or(Some(Stop::Failed(Error::failed(why_unplayed(now, opponent))))),
                _ => heard.stop.filter(|stop| !matches!(stop, Stop::Link(_) | Stop::Left)),
            };
            self.gifts.is_unplayed &= result.result == Outcome::Unfinished;
            self.played.push(running);
            return Ok(Staked::Played(Box::new(Played { result: Some(result), record: None, stop })));
        }
        let outcome = running.task.await.map_err(Error::failed)?;
        let has_missed = latest.is_some_and(|now| now.state == StakeState::Missed);
        match (heard.stop, outcome) {
            (Some(stop), _) => Err(stop),
            (None, Err(error)) if !has_missed && heard.offer.is_none() || table.role == Role::Host => {
                Err(Stop::Failed(error))
            }
            (None, _) => {
                table
                    .context
                    .ui
                    .news(format!("{opponent}'s offer was not there to join, so your stake is still yours."));
                Ok(Staked::Missed(heard.offer))
            }
        }
    }

    fn spawn(&mut self, table: &Table<'_>, start: Start<SeriesContract>) -> Running {
        let withdraw = table.context.stop.child_token();
        let narration = SittingNarration { names: table.names.clone(), is_repeat: !self.played.is_empty() };
        let mut runner = self.runner.for_sitting(narration, withdraw.clone());
        let (latest, progress) = watch::channel(None);
        let task = AbortOnDropHandle::new(tokio::spawn(async move { runner.play_out(start, &latest).await }));
        Running { task, progress, withdraw }
    }

    /// Names each of a host's offers to the guest. Until the series begins, it also takes the stake back if the opponent
    /// goes. Once it has begun, the invitation's connection does not matter.
    async fn follow(&mut self, table: &mut Table<'_>, running: &mut Running) -> Heard {
        let mut heard = Heard::default();
        let mut named = None;
        loop {
            let latest = running.progress.borrow_and_update().clone();
            if let Some(now) = &latest {
                self.stakes.insert(now.entry.game_ref());
                if table.role == Role::Host && now.state != StakeState::Unsigned && named != Some(now.entry.row) {
                    named = Some(now.entry.row);
                    table.peer.link.send(Message::Offer(now.entry.agreed_offer()));
                }
                if SeriesContract::is_decided(now) {
                    return heard;
                }
            }
            let has_begun = latest.is_some_and(|now| now.state == StakeState::Playing);
            tokio::select! {
                biased;
                changed = running.progress.changed() => if changed.is_err() {
                    return heard;
                },
                message = table.receive(), if !has_begun && !running.withdraw.is_cancelled() => {
                    match message {
                        // An organiser repeats these for a player who has come back.
                        Ok(Message::Wallet { .. }) => continue,
                        Ok(Message::Offer(offer)) if Some(offer.id) == table.seating.series => continue,
                        Ok(Message::Offer(offer)) if table.role == Role::Guest => heard.offer = Some(offer),
                        // The opponent has seen the series end before this player has seen it begin.
                        Ok(ready @ Message::Ready { .. }) if table.early.is_none() => {
                            table.early = Some(ready);
                            let _ = running.progress.changed().await;
                            continue;
                        }
                        Ok(_) => heard.stop = Some(Stop::Foul(Foul::out_of_place())),
                        Err(stop) => heard.stop = Some(stop),
                    }
                    running.withdraw.cancel();
                }
            }
        }
    }

    /// The money in this result is what the ending will pay. `finish` replaces it with what the chain has confirmed.
    async fn tell_result(&self, context: &Context, now: &Progress, opponent: &str) -> GameResult {
        let player = self.player();
        let role = now.entry.role;
        let status = match now.state {
            StakeState::Playing if now.entry.concession.is_some() => SeriesStatus::won_by(role),
            StakeState::Playing if SeriesContract::is_decided(now) => SeriesStatus::won_by(role.other()),
            _ => now.detail.status,
        };
        let mut entry = now.entry.clone();
        entry.ending = entry.ending.or(status.is_final().then(|| entry.settled_as(status, &player.contract.terms)));
        let turns = SeriesContract::load_turns(&player.account.journal, &entry).await.unwrap_or_default();
        let moves = &player.contract.moves;
        let document = SeriesDocument::of_entry(moves, &entry, turns.clone(), status, &Spending::default());
        let result = outcome_of(entry.ending, role);
        if result != Outcome::Unfinished {
            let score = document.play.score.unwrap_or_default();
            let how = WonBy::of(moves, &entry, &turns, status, score);
            context.ui.news(verdict(result == Outcome::Win, opponent, how, score));
        }
        GameResult::of_staked_series(result, opponent.to_owned(), document)
    }

    /// Waits for every ending's confirmations, and gives back what is left of a gift. Gives the total, in words.
    pub async fn finish(mut self, context: &Context, results: &mut Results) -> (String, Result<()>) {
        let mut outcome = Ok(());
        if self.played.iter().any(|running| !running.task.is_finished()) && self.player().confirmations > 1 {
            context.ui.news("Stay a moment: the last series is being settled and confirmed.");
        }
        for (running, result) in std::mem::take(&mut self.played).into_iter().zip(&mut results.games) {
            match running.task.await.map_err(Error::failed).flatten() {
                Ok(stopped) => self.confirm(context, &stopped, result),
                Err(error) => outcome = Err(error),
            }
        }
        let mut gas = self.player().account.gas_cost_of(self.stakes.clone()).await;
        let net = results.net().unwrap_or_default();
        let gifts = self.gifts.settle(context, &self.runner, &mut gas).await;
        mentions::leftovers(&context.ui, &self.runner.players).await;
        let gas = rough(gas);
        let total = signed_ether(net.saturating_add(difference(U256::ZERO, gas)));
        (format!("\nGas cost {}, so in all: {total}.{gifts}", ether(gas)), outcome)
    }

    fn confirm(&self, context: &Context, stopped: &Stopped<SeriesContract>, result: &mut GameResult) {
        let entry = &stopped.last.entry;
        let (document, text) = series_results::ending(&self.runner.network, &self.player().contract.moves, stopped);
        let confirmed = outcome_of(entry.ending, entry.role);
        // A reorg has changed the result, or the series was never played. Either way the player must hear where the money is.
        if confirmed != result.result || confirmed == Outcome::Unfinished {
            context.ui.news(text);
        }
        *result = GameResult::of_staked_series(confirmed, result.opponent.clone(), document);
    }

    /// Waits until the earlier series have paid out, for as long as that should take.
    async fn await_payouts(&self) {
        let paid_out = async {
            for running in &self.played {
                let has_ended = |now: &Option<Progress>| now.as_ref().is_some_and(|now| now.state == StakeState::Ended);
                let _ = running.progress.clone().wait_for(has_ended).await;
            }
        };
        tokio::select! {
            () = paid_out => {}
            () = sleep(self.player().timing.time_to_land()) => {}
        }
    }
}

/// The guest has accepted the address of the invitation's connection, and no other on the internet.
fn may_dial(offer: AgreedOffer, accepted: Option<SocketAddr>) -> bool {
    let address = Contact { endpoint: offer.contact, route: offer.route }.address();
    address.map(|address| IpAddr::V4(*address.ip())).is_none_or(|address| {
        is_on_local_network(address) || accepted.is_some_and(|accepted| !is_on_local_network(accepted.ip()))
    })
}

fn was_mined(now: &Progress) -> bool {
    now.state == StakeState::Ended || now.entry.was_seen && now.state != StakeState::Missed
}

fn outcome_of(ending: Option<SeriesEnding>, role: Role) -> Outcome {
    let Some(SeriesEnding::Settled { status, .. }) = ending else { return Outcome::Unfinished };
    status.winner().map_or(Outcome::Unfinished, |winner| Outcome::for_winner(winner == role))
}

fn why_unplayed(now: &Progress, opponent: &str) -> String {
    match now.detail.status.absentee() {
        Some(absentee) if absentee == now.entry.role => "you made no move in time".into(),
        Some(_) => format!("{opponent} made no move in time"),
        None if now.detail.status == SeriesStatus::Cancelled => format!("{opponent}'s stake did not come"),
        None => "the series did not reach its end".into(),
    }
}
