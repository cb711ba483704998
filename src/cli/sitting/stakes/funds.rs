//! Seeing that both players can pay for the next series: the host's gift to a guest who is short, and its return.

use alloy::primitives::{Address, U256};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::StakedSeries;
use crate::chain::engine::{Account, Quote};
use crate::chain::stakes::{reserve, transfer};
use crate::cli::context::Context;
use crate::cli::sitting::{Stop, Table};
use crate::cli::staking::Runner;
use crate::rules::amount::rounded_ether;
use crate::rules::call::Call;
use crate::rules::error::Problem;
use crate::rules::invitation::{Foul, Message};
use crate::rules::series::state::most_turns;
use crate::rules::series::turn::Role;
use crate::store::journal::Attempt;
use crate::{Error, Result};

/// What has passed between the two wallets, apart from stakes.
#[derive(Default)]
pub struct Gifts {
    /// The other player's name and wallet.
    friend: (String, Address),
    given: U256,
    received: U256,
    /// What the transfers' gas has cost this player.
    gas_cost: U256,
    /// The last gift has paid for no series yet. A guest who comes back with a new wallet then gets no second one.
    pub is_unplayed: bool,
}

impl StakedSeries {
    /// Gives the opponent's wallet, once both players have what the series needs.
    pub(super) async fn exchange_wallets(&mut self, table: &mut Table<'_>) -> Result<Address, Stop> {
        let own = self.player().account.address();
        let shortage = self.shortage().await?;
        if let Some(error) = shortage.clone().filter(|_| table.role == Role::Host || !self.terms.fund) {
            return Err(Stop::Failed(error));
        }
        let balance_before =
            if shortage.is_some() { balance_of(&self.player().account, own).await? } else { U256::ZERO };
        table.peer.link.send(Message::Wallet { address: own, is_short: shortage.is_some() });
        let (opponent, is_short) = hear_wallet(table).await?;
        if is_short && self.gifts.is_unplayed {
            return Err(Stop::Foul(Foul("asks for another gift, and has played no series with the last".into())));
        }
        self.gifts.friend = (table.names[1].clone(), opponent);

        if is_short {
            if table.role == Role::Guest || !self.terms.fund {
                return Err(Stop::Foul(Foul::out_of_place()));
            }
            let amount = self.give(table.context).await?;
            table.peer.link.send(Message::Gift { amount });
            if hear_wallet(table).await? != (opponent, false) {
                return Err(Stop::Foul(Foul("has had the gift, and still cannot stake".into())));
            }
        } else if shortage.is_some() {
            self.receive_gift(table, balance_before).await?;
            table.peer.link.send(Message::Wallet { address: own, is_short: false });
        }
        Ok(opponent)
    }

    /// Why the player cannot pay for a series, if they cannot. A dev chain's faucet, or a prize that is on its way, may
    /// mend that.
    async fn shortage(&self) -> Result<Option<Error>> {
        let check = async || match self.player().check_funds(&self.request).await {
            Err(error) if error.is(Problem::LackOfFunds) => Ok(Some(error)),
            outcome => outcome.map(|_| None),
        };
        let Some(shortage) = check().await? else { return Ok(None) };
        let account = &self.player().account;
        let has_won =
            self.played.last().and_then(|last| last.latest()).is_some_and(|last| last.entry.concession.is_some());
        if account.chain.is_dev() {
            account.chain.give_play_money(account.address()).await?;
        } else if has_won || !self.terms.fund {
            self.await_payouts().await;
        } else {
            return Ok(Some(shortage));
        }
        check().await
    }

    /// The host works the sum out from the chain, so the guest has no say in it.
    async fn give(&mut self, context: &Context) -> Result<U256> {
        let account = self.player().account.clone();
        let (name, wallet) = self.gifts.friend.clone();
        let (call, earlier) = match unmined_gift(&account, wallet).await? {
            Some(cut_short) => {
                context.ui.news(format!(
                    "An earlier gift to {name} was cut short: seeing that one through, and sending no other."
                ));
                cut_short
            }
            None => {
                let quote = account.quote(0, account.chain.head().await?).await?;
                let needed =
                    reserve::ample_funds(&account, &quote, self.terms.stake, most_turns(self.terms.wins)).await;
                let guest_needs = needed + self.gas_for_endings(&quote).await;
                let call = Call::transfer(wallet, guest_needs.saturating_sub(balance_of(&account, wallet).await?));
                if call.value.is_zero() {
                    return Ok(U256::ZERO);
                }
                account.require_funds(&quote, needed + call.value, "the gift, with your own stake and gas,")?;
                transfer::check_funds(&account, &call).await?;
                let sum = rounded_ether(call.value);
                context
                    .ui
                    .news(format!("{name} needs {sum} for the stake, and for the gas that rps keeps for a dispute."));
                context.confirm_spending(&self.runner.network, format!("Give {name} {sum}")).await?;
                (call, Vec::new())
            }
        };
        let amount = call.value;
        let _waiting = context.ui.spinner().inspect(|spinner| spinner.show("Waiting for a block".into()));
        let mined = account.resume_or_send(call, earlier).await?;
        self.gifts.given += amount;
        self.gifts.is_unplayed = true;
        self.gifts.gas_cost += mined.receipt.map_or(U256::ZERO, |receipt| receipt.cost());
        Ok(amount)
    }

    /// A player keeps gas for each series until its ending is confirmed. A gift covers that, for the sitting's earlier
    /// series and for the coming one, so that no rematch waits for those confirmations.
    async fn gas_for_endings(&self, quote: &Quote) -> U256 {
        let unconfirmed = self.played.iter().filter(|running| !running.task.is_finished()).count();
        reserve::for_one_game(&self.player().account, quote, 0).await * U256::from(unconfirmed + 1)
    }

    async fn receive_gift(&mut self, table: &mut Table<'_>, balance_before: U256) -> Result<(), Stop> {
        let host = table.names[1].clone();
        table.context.ui.news(format!("Waiting for {host} to send you the stake and the gas."));
        let Message::Gift { amount } = table.receive().await? else { return Err(Stop::Foul(Foul::out_of_place())) };
        let funded = self.await_funds(&table.context.stop).await;
        // Only what has really come is given back later, even if it is not enough to play with.
        let account = &self.player().account;
        let arrived = balance_of(account, account.address()).await?.saturating_sub(balance_before).min(amount);
        self.gifts.received += arrived;
        funded.map_err(|error| {
            error.and(format!("{host} says that a gift was mined, but the chain does not show enough"))
        })?;
        table.context.ui.news(format!(
            "{host} has given you {}. What is left of it goes back when you leave.",
            rounded_ether(arrived)
        ));
        Ok(())
    }

    /// This player's endpoint may be a block behind the host's.
    async fn await_funds(&self, stop: &CancellationToken) -> Result<()> {
        let player = self.player();
        let deadline = Instant::now() + player.timing.time_to_land();
        while let Err(error) = player.check_funds(&self.request).await {
            if Instant::now() >= deadline || stop.is_cancelled() {
                return Err(error);
            }
            sleep(player.timing.poll() / 4).await;
        }
        Ok(())
    }
}

impl Gifts {
    /// A guest sends back what is left, up to what they were given. Adds the transfers' gas to `gas_cost`, and says where
    /// the gifts are.
    pub async fn settle(&self, context: &Context, runner: &Runner, gas_cost: &mut U256) -> String {
        *gas_cost += self.gas_cost;
        let (name, wallet) = &self.friend;
        if !self.given.is_zero() {
            let given = rounded_ether(self.given);
            return format!(
                "\nYou also gave {given} to {name}, at {wallet}. Their rps should send back what is left of it."
            );
        }
        if self.received.is_zero() {
            return String::new();
        }
        let _waiting = context.ui.spinner().inspect(|spinner| spinner.show(format!("Sending {name}'s gift back")));
        match self.give_back(&runner.players.series.account).await {
            Ok((amount, cost)) => {
                *gas_cost += cost;
                format!(
                    "\nOf the {} that {name} gave you, {} has gone back.",
                    rounded_ether(self.received),
                    rounded_ether(amount)
                )
            }
            Err(error) => {
                let hint = format!(
                    "later, `rps wallet transfer {wallet} all`, with this --account and --network, empties your wallet into theirs"
                );
                context.ui.warn_of(&error.and(format!("so {name}'s gift was not sent back")).with_hint(hint));
                String::new()
            }
        }
    }

    /// Gives the sum, and what its gas cost.
    async fn give_back(&self, account: &Account) -> Result<(U256, U256)> {
        if !account.at_risk().await?.is_empty() {
            return Err(Error::failed("a game is still live"));
        }
        let wallet = self.friend.1;
        let (call, _) = transfer::sweep(account, wallet, self.received).await?;
        let mined = account.complete(call).await?;
        Ok((mined.value, mined.receipt.map_or(U256::ZERO, |receipt| receipt.cost())))
    }
}

/// A gift that was cut short and is still on its way. One that has been mined shows in the guest's balance, or is spent.
async fn unmined_gift(account: &Account, wallet: Address) -> Result<Option<(Call, Vec<Attempt>)>> {
    while let Some((call, attempts)) = account.cut_short_transfer(wallet).await? {
        let unmined = account.close_if_mined(attempts).await?;
        if !unmined.is_empty() {
            return Ok(Some((call, unmined)));
        }
    }
    Ok(None)
}

async fn hear_wallet(table: &mut Table<'_>) -> Result<(Address, bool), Stop> {
    match table.receive().await? {
        Message::Wallet { address, is_short } if !address.is_zero() => Ok((address, is_short)),
        _ => Err(Stop::Foul(Foul::out_of_place())),
    }
}

async fn balance_of(account: &Account, address: Address) -> Result<U256> {
    account.chain.balance(address, account.chain.head().await?.number).await
}
