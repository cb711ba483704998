//! Seeing that both players can pay for the next series.

use alloy::primitives::{Address, U256};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep, timeout};

use super::Tidings;
use super::stake::Payout;
use crate::chain::engine::Quote;
use crate::chain::gifts;
use crate::chain::series::SeriesContract;
use crate::chain::stakes::{Request, Staker, reserve, transfer};
use crate::rules::call::Call;
use crate::rules::error::Problem;
use crate::rules::series::state::most_turns;
use crate::rules::sitting::Input;
use crate::rules::sitting::orders::Report;
use crate::{Error, Result};

pub struct Funds {
    pub player: Staker<SeriesContract>,
    pub request: Request<SeriesContract>,
    pub expects_gifts: bool,
    /// Of the sitting's earlier series whose endings are not confirmed.
    pub earlier: Vec<watch::Receiver<Payout>>,
}

impl Funds {
    /// A dev chain's faucet, or a payout that is on its way, may mend a shortage. A loser's bond is not worth the wait to a
    /// guest who can get a gift.
    pub async fn check(mut self) -> Result<Report> {
        let Some(shortage) = self.shortage().await? else { return self.report(None).await };
        let account = &self.player.account;
        if account.chain.is_dev() && !self.expects_gifts {
            account.chain.give_play_money(account.address()).await?;
        } else if !self.expects_gifts || self.earlier.iter().any(|payout| *payout.borrow() == Payout::PrizeDue) {
            let paid = async {
                for payout in &mut self.earlier {
                    let _ = payout.wait_for(|payout| *payout == Payout::Paid).await;
                }
            };
            let _ = timeout(self.player.timing.time_to_land(), paid).await;
        } else {
            return self.report(Some(shortage)).await;
        }
        self.report(self.shortage().await?).await
    }

    /// This player's endpoint may be a block behind the host's.
    pub async fn find_gift(self, to_driver: mpsc::UnboundedSender<Tidings>) -> Result<Report> {
        let account = &self.player.account;
        let deadline = Instant::now() + self.player.timing.time_to_land();
        loop {
            let mut found = U256::ZERO;
            for mut debt in gifts::debts_of(account).await? {
                found += gifts::search(account, &mut debt, account.chain.head().await?.number).await?;
            }
            if !found.is_zero() {
                let _ = to_driver.send(Tidings::Input(Input::Chain(Report::GiftFound(found))));
            }
            match self.shortage().await? {
                Some(_) if found.is_zero() && Instant::now() < deadline => sleep(self.player.timing.poll() / 4).await,
                Some(error) if found.is_zero() => {
                    return Err(error.and("the host says that a gift was mined, but the chain does not show it"));
                }
                shortage => return self.report(shortage).await,
            }
        }
    }

    /// A gift that an earlier process left on its way had its yes then. It is seen through, and no other is sent.
    pub async fn estimate_gift(self, to: Address) -> Result<Report> {
        let account = &self.player.account;
        while let Some((call, attempts)) = account.cut_short_transfer(to).await? {
            let unmined = account.close_if_mined(attempts).await?;
            if !unmined.is_empty() {
                account.chain.notify(crate::chain::notice::Notice::FinishingGift);
                return Ok(Report::Given(account.resume_or_send(call, unmined).await.map(|mined| mined.value)));
            }
        }
        let quote = self.quote().await?;
        let balance = account.chain.balance(to, quote.head.number).await?;
        Ok(Report::Estimate { gas: self.needed(&quote).await - self.request.stake, balance })
    }

    pub async fn give(self, amount: U256, to: Address) -> Result<U256> {
        let account = &self.player.account;
        let quote = self.quote().await?;
        let own =
            reserve::ample_funds(account, &quote, self.request.stake, most_turns(self.request.options.wins)).await;
        account.require_funds(&quote, own + amount, "the gift, with your own stake and gas,")?;
        let call = Call::transfer(to, amount);
        transfer::check_funds(account, &call).await?;
        account.resume_or_send(call, Vec::new()).await.map(|mined| mined.value)
    }

    async fn shortage(&self) -> Result<Option<Error>> {
        match self.player.check_funds(&self.request).await {
            Err(error) if error.is(Problem::LackOfFunds) => Ok(Some(error)),
            checked => checked.map(|_| None),
        }
    }

    async fn report(&self, shortage: Option<Error>) -> Result<Report> {
        let wallet = self.player.account.address();
        let Some(error) = shortage else { return Ok(Report::Funds { wallet, shortage: None }) };
        let quote = self.quote().await?;
        let lacks = self.needed(&quote).await.saturating_sub(quote.balance);
        // Prices may have fallen since the check, or a payout may have come.
        let is_short = !lacks.is_zero() || self.shortage().await?.is_some();
        Ok(Report::Funds { wallet, shortage: is_short.then_some((lacks, error)) })
    }

    /// A player keeps gas for each series until its ending is confirmed. A gift covers that, for the sitting's earlier series
    /// and for the coming one, so that no rematch waits for those confirmations.
    async fn needed(&self, quote: &Quote) -> U256 {
        let account = &self.player.account;
        let for_endings = reserve::for_one_game(account, quote, 0).await * U256::from(self.earlier.len() + 1);
        reserve::ample_funds(account, quote, self.request.stake, most_turns(self.request.options.wins)).await
            + for_endings
    }

    async fn quote(&self) -> Result<Quote> {
        let account = &self.player.account;
        account.quote(0, account.chain.head().await?).await
    }
}
