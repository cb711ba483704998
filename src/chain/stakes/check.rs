//! The checks before a stake: that the contract is a released one, that its window is long enough, and that the balance
//! covers the stake and the gas to end every live game.

use alloy::primitives::U256;

use super::{Driver, Game, GameEntry, GasBudget, Kind, PlayerInput, Request, Staker, reserve};
use crate::chain::engine::Quote;
use crate::chain::node::Head;
use crate::chain::notice::Notice;
use crate::rules::error::Remedy;
use crate::rules::text::count;
use crate::store::journal::{GameLock, Journal};
use crate::{Error, Result};

/// A new game that is in the journal, and whose stake is still to be sent.
pub struct Journaled<G: Game> {
    pub driver: G::Driver,
    pub lock: Option<GameLock>,
    pub budget: GasBudget,
}

impl<G: Game> Staker<G> {
    /// Checks the contract's code, the stake, the opponent, and that the window is long enough on this chain.
    pub async fn check_terms(&self, request: &Request<G>) -> Result<()> {
        let contract = &self.contract;
        if G::KIND == Kind::Series {
            contract.check_has_series()?;
        }
        if !contract.is_release && !self.trust_contract {
            let address = contract.selected_address;
            let cause = format!("{address} is not a released version of the rps contract: it could keep your stake");
            return Err(Error::failed(cause).with_remedy(Remedy::TrustContract));
        }
        contract.terms.check_stake(request.stake)?;
        if request.against == self.account.address() {
            return Err(Error::usage("you cannot play against yourself").with_remedy(Remedy::NameFriend));
        }
        let shortest = contract.chain.timing().await?.shortest_safe_window(self.confirmations);
        if contract.window() < shortest {
            let window = count(contract.window(), "block");
            let confirmations = count(self.confirmations, "confirmation");
            let cause =
                format!("the reveal window of {window} is too short: {confirmations} and a retry need {shortest}");
            return Err(Error::failed(cause).with_remedy(Remedy::LongerWindow));
        }
        Ok(())
    }

    /// Fails unless the balance covers the stake, and the gas to end this game and all the account's others.
    /// Gives the prices that it checked at.
    pub async fn check_funds(&self, request: &Request<G>) -> Result<Quote> {
        let check = || async { self.check_funds_at(request, self.account.chain.head().await?).await };
        reserve::retry_after_release(&self.account, self.release_ended, check).await
    }

    async fn check_funds_at(&self, request: &Request<G>, head: Head) -> Result<Quote> {
        // Measuring the gas now, beside the quote, saves the reserve a round trip.
        let (quote, _) = tokio::join!(self.account.quote(0, head), self.account.settling_gas(head));
        let quote = quote?;
        let gas = reserve::for_one_game(&self.account, &quote, G::turns_to_reserve(&request.options)).await;
        reserve::require_funds_to_stake(&self.account, &quote, request.stake + gas, purpose(G::KIND)).await?;
        Ok(quote)
    }

    /// Makes every check, and then makes the new game's secrets durable. Nothing has been sent when this returns.
    pub(super) async fn check_and_journal(
        &self,
        request: &Request<G>,
        input: &PlayerInput,
        may_make_way: bool,
    ) -> Result<Journaled<G>> {
        self.check_terms(request).await?;
        let account = &self.account;
        let prepare = || async {
            let (head, _) = tokio::try_join!(account.chain.head(), account.chain.refresh_origin())?;
            let (quote, driver, ()) = tokio::join!(
                self.check_funds_at(request, head),
                G::new_game(self, request, input, head, may_make_way),
                self.warn_if_old_state_is_pruned(head)
            );
            Ok((quote?, driver?))
        };
        let (quote, mut driver) = reserve::retry_after_release(account, self.release_ended, prepare).await?;

        let entry = driver.entry().clone();
        let insert = |journal: &Journal| {
            // A journal that has garbled one game's secret is not trusted with another's.
            G::Entry::unfinished(journal)?;
            let entry = entry.insert(journal)?;
            let lock = journal.lock_game(&entry.game_ref());
            Ok((entry, lock))
        };
        let (entry, lock) = account.journal.off_thread(insert).await?;
        tracing::debug!(game = ?entry.game_ref(), "journalled");

        // Another stake may have passed the same check meanwhile. The reserve now counts both.
        if let Err(error) = reserve::require_funds_to_stake(account, &quote, U256::ZERO, purpose(G::KIND)).await {
            account.journal.off_thread(move |journal| journal.write(|database| entry.abandon(database))).await?;
            return Err(error);
        }
        *driver.entry() = entry;
        Ok(Journaled { driver, lock, budget: self.gas_budget_at(&request.options, &quote).await })
    }

    /// Confirmations are normally read from an older block's state, which lets them pass while the player is away.
    async fn warn_if_old_state_is_pruned(&self, head: Head) {
        let chain = &self.account.chain;
        let old_block = head.number.saturating_sub(self.confirmations - 1);
        if self.confirmations == 1 || chain.optional().mined_count(self.account.address(), old_block).await.is_ok() {
            return;
        }
        chain.notify(Notice::OldStatePruned { node: chain.node_name(), confirmations: self.confirmations });
    }
}

/// Ends the sentence "not enough funds: ... and _ needs 0.01 ETH".
fn purpose(kind: Kind) -> &'static str {
    match kind {
        Kind::Match => "the stake, with gas to reveal in every live match,",
        Kind::Series => "the stake, with gas for a dispute on the chain,",
    }
}
