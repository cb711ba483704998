//! One stake of a sitting. It is an ordinary series, run by the same code as `play`, whose progress is put into the
//! machine's terms.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use alloy::primitives::{U64, U128};
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::{Shown, Tidings, Wallet};
use crate::chain::series::pairing::{Pairing, may_dial};
use crate::chain::series::{SeriesContract, SeriesEnding, SeriesEntry};
use crate::chain::stakes::{self, Game, GameEntry, News, PlayerInput, Request, StakeState, Staker, Start};
use crate::net::{ipv4_address_towards, own_ipv4_address};
use crate::rules::amount::difference;
use crate::rules::error::Problem;
use crate::rules::moves::Ask;
use crate::rules::series::state::{AgreedOffer, Path, SeriesStatus};
use crate::rules::series::turn::Role;
use crate::rules::sitting::orders::{Decision, Opponent, Placing, Report, Settlement, StakeNews};
use crate::rules::sitting::{Input, Outcome};
use crate::system::lock;
use crate::system::tasks::spawn_owned;
use crate::{Error, Result};

type Progress = stakes::Progress<SeriesContract>;

pub struct RunningStake {
    pub input: PlayerInput,
    pub withdraw: CancellationToken,
    pub payout: watch::Receiver<Payout>,
    /// What the machine was last told that the series asks.
    told_ask: Option<Ask>,
    task: AbortOnDropHandle<()>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Payout {
    Unknown,
    /// The opponent has conceded.
    PrizeDue,
    Paid,
}

/// The node's advice for the sitting's latest offer.
#[derive(Clone, Default)]
pub struct Tips(Arc<Mutex<Option<u128>>>);

impl Tips {
    /// An offer tips a quarter over the advice, so that a join can go under it and still be mined. A node's advice follows
    /// the latest tips, so advice that is no more than the last offer's may be only its echo, and is not built on.
    fn for_offer(&self, advice: u128) -> u128 {
        let raised = |tip: u128| tip.saturating_add(tip / 4 + 1);
        let mut last = lock(&self.0);
        let base = last.filter(|last| advice <= raised(*last)).map_or(advice, |last| last.min(advice));
        *last = Some(base);
        raised(base)
    }
}

/// The stake's own task.
struct Follower {
    number: u32,
    player: Staker<SeriesContract>,
    opponent: Opponent,
    input: PlayerInput,
    withdraw: CancellationToken,
    payout: watch::Sender<Payout>,
    to_driver: mpsc::UnboundedSender<Tidings>,
}

impl RunningStake {
    pub(super) fn new(
        wallet: &Wallet,
        number: u32,
        opponent: Opponent,
        placing: Placing,
        to_driver: mpsc::UnboundedSender<Tidings>,
    ) -> Self {
        let (request, tips) = (wallet.request.clone(), wallet.tips.clone());
        Self::spawn(wallet, number, opponent, to_driver, async move |follower: Follower| {
            let ending = async { follower.play(Start::New(follower.request(request, placing, &tips).await?)).await };
            follower.report(StakeNews::Closed(Box::pin(ending).await));
        })
    }

    pub(super) fn resumed(
        wallet: &Wallet,
        number: u32,
        opponent: Opponent,
        row: Option<i64>,
        to_driver: mpsc::UnboundedSender<Tidings>,
    ) -> Self {
        Self::spawn(wallet, number, opponent, to_driver, async move |follower: Follower| {
            follower.report(StakeNews::Closed(Box::pin(follower.resume(row)).await));
        })
    }

    fn spawn<F: Future<Output = ()> + Send + 'static>(
        wallet: &Wallet,
        number: u32,
        opponent: Opponent,
        to_driver: mpsc::UnboundedSender<Tidings>,
        work: impl FnOnce(Follower) -> F,
    ) -> Self {
        let (input, withdraw) = (PlayerInput::default(), CancellationToken::new());
        let (sender, payout) = watch::channel(Payout::Unknown);
        let player = wallet.player.clone();
        let follower = Follower {
            number,
            player,
            opponent,
            input: input.clone(),
            withdraw: withdraw.clone(),
            payout: sender,
            to_driver,
        };
        Self { input, withdraw, payout, told_ask: None, task: spawn_owned(work(follower)) }
    }

    pub fn has_ended(&self) -> bool {
        self.task.is_finished()
    }

    pub fn choose(&mut self, choice: u8) {
        self.input.choose(choice);
        self.told_ask = None;
    }

    /// It is safe to cancel.
    pub async fn next_ask(&mut self) -> Option<Ask> {
        self.told_ask = self.input.ask_other_than(self.told_ask).await;
        self.told_ask
    }
}

impl Follower {
    fn report(&self, news: StakeNews) {
        let _ = self.to_driver.send(Tidings::Input(Input::Chain(Report::Stake(self.number, news))));
    }

    async fn request(
        &self,
        mut request: Request<SeriesContract>,
        placing: Placing,
        tips: &Tips,
    ) -> Result<Request<SeriesContract>> {
        let chain = &self.player.account.chain;
        let advice = chain.tip(chain.head().await?).await?;
        request.against = self.opponent.wallet;
        (request.options.pairing, request.options.tip) = match placing {
            Placing::Offer { table } => (Pairing::Host { table }, Some(tips.for_offer(advice))),
            Placing::Join(offer) if !may_dial(offer, self.opponent.address) => {
                return Err(Error::failed(
                    "the host has named an address outside your network that the ticket did not have",
                ));
            }
            Placing::Join(offer) => {
                let under_offer = offer.tip.map(|tip| tip.to::<u128>() - tip.to::<u128>().div_ceil(5));
                (Pairing::Guest(Some(offer)), under_offer.map(|tip| tip.min(advice)))
            }
        };
        if request.options.connection.path == Path::Direct {
            // The address that the invitation's connection uses is known to work.
            request.options.connection.own_address =
                self.opponent.address.and_then(ipv4_address_towards).unwrap_or_else(own_ipv4_address);
        }
        Ok(request)
    }

    /// An earlier process may have died before it saved the row, or another may have finished the series since.
    async fn resume(&self, row: Option<i64>) -> Result<Option<(Decision, u64)>> {
        let is_it = |entry: &SeriesEntry| row.map_or(entry.against == self.opponent.wallet, |row| entry.row == row);
        if let Some(game) = self.player.unfinished().await?.into_iter().rfind(|game| is_it(&game.entry)) {
            return self.play(Start::Resume(Box::new(self.player.own(game).await))).await;
        }
        let Some(row) = row else { return Ok(None) };
        let entry = self.player.account.journal.off_thread(move |journal| journal.series_in_row(row)).await?;
        if entry.ending.is_none() {
            return Err(
                Error::failed("this invitation's series was staked from another account").with_hint("run `rps resume`")
            );
        }
        self.ending_of(&entry).await
    }

    async fn play(&self, start: Start<SeriesContract>) -> Result<Option<(Decision, u64)>> {
        let tip = if let Start::New(request) = &start { request.options.tip } else { None };
        let (sender, mut heard) = mpsc::unbounded_channel();
        let playing = self.player.run(start, &self.input, &self.withdraw, move |news| _ = sender.send(news));
        // This ends as soon as the stake has, even while `run` still watches for a reorg to let a missed stake in.
        let reporting = async {
            let mut last: Option<Progress> = None;
            while let Some(news) = heard.recv().await {
                let now = if let News::Progress(now) = &news { Some((**now).clone()) } else { None };
                let _ = self.to_driver.send(Tidings::Shown(Shown::Stake(self.number, news)));
                if let Some(now) = now {
                    self.report_changes(last.as_ref(), &now, tip).await;
                    last = Some(now);
                }
            }
            if let Some(last) = last.as_ref().filter(|last| last.entry.ending == Some(SeriesEnding::Void)) {
                let gas = self.player.account.spending_on(last.entry.game_ref(), Duration::ZERO).await.gas;
                self.report(StakeNews::Missed { gas });
            }
            last.map(|last| last.entry.row)
        };
        let (outcome, row) = tokio::join!(Box::pin(playing), reporting);
        match outcome {
            Ok(stopped) if stopped.last.entry.ending.is_some() => self.ending_of(&stopped.last.entry).await,
            Ok(stopped) => Err(Error::failed(format!("series {} was left unfinished", stopped.last.entry.id))
                .with_hint("run `rps resume`")),
            Err(error) if error.is(Problem::StakeMissed) => {
                // If a reorg did let the stake in, only the journal has its ending.
                let Some(row) = row else { return Ok(None) };
                self.ending_of(
                    &self.player.account.journal.off_thread(move |journal| journal.series_in_row(row)).await?,
                )
                .await
            }
            Err(error) => Err(error),
        }
    }

    async fn report_changes(&self, before: Option<&Progress>, now: &Progress, tip: Option<u128>) {
        let entry = &now.entry;
        let became = |holds: fn(&Progress) -> bool| holds(now) && !before.is_some_and(holds);
        if before.is_none() {
            self.report(StakeNews::Journalled { row: entry.row });
            let (row, name) = (entry.row, self.opponent.person.name.clone());
            // The name is only for `history`, so the series does not depend on it.
            let _ =
                self.player.account.journal.off_thread(move |journal| journal.name_friend_of_series(row, &name)).await;
        }
        if entry.role == Role::Host && became(|now| now.state != StakeState::Unsigned) {
            self.report(StakeNews::Offered(AgreedOffer { tip: tip.map(U128::from), ..entry.agreed_offer() }));
        }
        if became(|now| now.entry.was_seen) {
            self.report(StakeNews::Mined);
        }
        if became(|now| now.entry.opponent.is_some()) {
            self.report(StakeNews::Begun { series: U64::from(entry.id) });
        }
        if let Some(score) =
            now.detail.score.filter(|score| before.and_then(|before| before.detail.score) != Some(*score))
        {
            self.report(StakeNews::Score(score));
        }
        self.payout.send_replace(match now.state {
            StakeState::Ended => Payout::Paid,
            _ if entry.concession.is_some() => Payout::PrizeDue,
            _ => Payout::Unknown,
        });
        if became(SeriesContract::is_decided) {
            let status = match now.state {
                StakeState::Ended => now.detail.status,
                _ => SeriesStatus::won_by(if entry.concession.is_some() { entry.role } else { entry.role.other() }),
            };
            self.report(StakeNews::Decided(self.decision(entry, status).await));
        }
    }

    async fn ending_of(&self, entry: &SeriesEntry) -> Result<Option<(Decision, u64)>> {
        let Some(SeriesEnding::Settled { status, .. }) = entry.ending else { return Ok(None) };
        let gas = self.player.account.spending_on(entry.game_ref(), Duration::ZERO).await.gas;
        Ok(Some((self.decision(entry, status).await, gas)))
    }

    async fn decision(&self, entry: &SeriesEntry, status: SeriesStatus) -> Decision {
        let contract = &self.player.contract;
        let turns = SeriesContract::load_turns(&self.player.account.journal, entry).await.unwrap_or_default();
        let (score, how) = entry.how_it_ended(turns, contract.moves.count(), status);
        let net = difference(status.payout(entry.role, entry.stake, &contract.terms), entry.stake);
        let outcome = Outcome::of(status.winner(), entry.role);
        Decision { outcome, how, score, status, settlement: Settlement { row: entry.row, net } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offers_tip_follows_the_market_but_not_its_own_echo() {
        let tips = Tips::default();
        assert_eq!([1000, 1251, 1251, 800, 4000].map(|advice| tips.for_offer(advice)), [1251, 1251, 1251, 1001, 5001]);
    }
}
