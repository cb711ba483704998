//! A player's wallet in a sitting for stakes. Each order that takes time runs as a task, and reports back.

use std::collections::BTreeMap;
use std::future::pending;

use futures_util::future::select_all;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::Tidings;
use super::books::Opening;
use super::funds::Funds;
use super::stake::{RunningStake, Tips};
use crate::chain::gifts;
use crate::chain::series::SeriesContract;
use crate::chain::stakes::{Request, Staker};
use crate::rules::sitting::Input;
use crate::rules::sitting::orders::{Order, Report, StakeNews};
use crate::store::journal::Place;
use crate::system::tasks::spawn_owned;
use crate::{Error, Result};

pub struct Wallet {
    pub player: Staker<SeriesContract>,
    /// It lacks the opponent and the pairing, which each stake fills in.
    pub(super) request: Request<SeriesContract>,
    pub(super) opening: Opening,
    /// The host pays for a guest who is short.
    expects_gifts: bool,
    /// A person types the moves.
    is_person: bool,
    pub(super) tips: Tips,
    stakes: BTreeMap<u32, RunningStake>,
    /// The check that the machine ordered last. A newer one takes its place, so that no stale answer comes.
    check: Option<AbortOnDropHandle<Report>>,
    giving: Option<AbortOnDropHandle<()>>,
}

impl Wallet {
    pub fn new(
        player: Staker<SeriesContract>,
        request: Request<SeriesContract>,
        opening: Opening,
        expects_gifts: bool,
        is_person: bool,
    ) -> Self {
        let (tips, stakes) = Default::default();
        Self { player, request, opening, expects_gifts, is_person, tips, stakes, check: None, giving: None }
    }

    /// The next answer to a check, or the next change in what a series asks. It is safe to cancel.
    pub(super) async fn next_report(wallet: &mut Option<Self>) -> Report {
        let Some(Self { stakes, check, .. }) = wallet else { return pending().await };
        let checked = async {
            let Some(running) = check else { return pending().await };
            let report = running.await.unwrap_or_else(|why| Report::Failed(Error::failed(why)));
            *check = None;
            report
        };
        let asked = async {
            let asking = stakes.iter_mut().map(|(number, stake)| {
                Box::pin(async { Report::Stake(*number, StakeNews::Asked(stake.next_ask().await)) })
            });
            let asking: Vec<_> = asking.collect();
            if asking.is_empty() { pending().await } else { select_all(asking).await.0 }
        };
        tokio::select! {
            biased;
            report = checked => report,
            report = asked => report,
        }
    }

    /// Unless `may_spend` holds, an order to pay is answered as one that failed. After an error nothing may be sent.
    pub(super) async fn carry_out(
        &mut self,
        order: Order,
        may_spend: bool,
        to_driver: &mpsc::UnboundedSender<Tidings>,
    ) -> Result<()> {
        self.stakes.retain(|_, stake| !stake.has_ended());
        let report = |report| _ = to_driver.send(Tidings::Input(Input::Chain(report)));
        let unsaved = || Error::failed("nothing more is paid, since the sitting could not be saved");
        match order {
            Order::CheckFunds => self.start_check(self.funds().check()),
            Order::FindGift => self.start_check(self.funds().find_gift(to_driver.clone())),
            Order::EstimateGift { to } => self.start_check(self.funds().estimate_gift(to)),
            Order::ExpectGift { from } => {
                let account = &self.player.account;
                let place = Place { scope: self.player.scope(), origin: account.chain.origin() };
                return gifts::expect(account, place, from, self.player.confirmations).await;
            }
            Order::Give { .. } if !may_spend => report(Report::Given(Err(unsaved()))),
            Order::Give { amount, to } => {
                let (giving, to_driver) = (self.funds().give(amount, to), to_driver.clone());
                let given =
                    async move { _ = to_driver.send(Tidings::Input(Input::Chain(Report::Given(giving.await)))) };
                self.giving = Some(spawn_owned(given));
            }
            Order::Stake { number, .. } if !may_spend => {
                report(Report::Stake(number, StakeNews::Closed(Err(unsaved()))))
            }
            Order::Stake { number, opponent, placing } => {
                self.add_stake(number, RunningStake::new(self, number, opponent, placing, to_driver.clone()));
            }
            Order::Resume { number, opponent, row } => {
                self.add_stake(number, RunningStake::resumed(self, number, opponent, row, to_driver.clone()));
            }
            Order::Choose { number, choice } => self.with_stake(number, |stake| stake.choose(choice)),
            Order::Resign { number } => self.with_stake(number, |stake| stake.input.resign()),
            Order::PlayAtRandom { number } => self.with_stake(number, |stake| stake.input.go_away()),
            Order::Withdraw { number } => self.with_stake(number, |stake| stake.withdraw.cancel()),
            Order::ReadSeries { .. } => {}
        }
        Ok(())
    }

    fn funds(&self) -> Funds {
        Funds {
            player: self.player.clone(),
            request: self.request.clone(),
            expects_gifts: self.expects_gifts,
            earlier: self.stakes.values().map(|stake| stake.payout.clone()).collect(),
        }
    }

    fn start_check(&mut self, check: impl Future<Output = Result<Report>> + Send + 'static) {
        self.check = Some(AbortOnDropHandle::new(tokio::spawn(async { check.await.unwrap_or_else(Report::Failed) })));
    }

    fn add_stake(&mut self, number: u32, stake: RunningStake) {
        if self.is_person {
            stake.input.start_typing();
        }
        self.stakes.insert(number, stake);
    }

    fn with_stake(&mut self, number: u32, act: impl FnOnce(&mut RunningStake)) {
        if let Some(stake) = self.stakes.get_mut(&number) {
            act(stake);
        }
    }
}
