//! One call on its way into a block: signed, stored, sent, resent and replaced.

use std::time::Duration;

use alloy::consensus::TxEip1559;
use alloy::primitives::{B256, U256};
use tokio::time::Instant;

use super::fees::{Fees, gas_limit};
use super::{Account, insist_on_receipt};
use crate::eth::networks::Timing;
use crate::eth::{Head, Receipt, Sent};
use crate::store::journal::Attempt;
use crate::util::amount::gwei;
use crate::wager::bindings::Call;
use crate::{ErrorKind, Result};

/// How many stuck transactions ahead of ours one nudge deals with.
const MOST_AHEAD: usize = 16;
const TRAVEL_TIME: Duration = Duration::from_secs(1);
/// Covers a transfer to oneself, also of an account with EIP-7702 code or on a rollup that charges gas for data.
const BLANK_GAS: u64 = 200_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// No stake depends on it.
    Errand,
    /// The stake of this journal entry. It only ever has one nonce, so it cannot be mined twice.
    Stake(i64),
    /// A reveal or a cancel, which a stake depends on. It spends what it must, and pushes others out of its way.
    Rescue(Option<i64>),
    /// A claim, which can wait.
    Claim(Option<i64>),
}

impl Purpose {
    fn match_id(self) -> Option<i64> {
        match self {
            Self::Errand => None,
            Self::Stake(id) => Some(id),
            Self::Rescue(id) | Self::Claim(id) => id,
        }
    }
}

pub enum Progress {
    Pending,
    Mined(Receipt),
    /// Another transaction was mined with its nonce.
    Displaced(B256),
}

/// All that matters is in the journal. This only remembers when the node last heard of the call.
pub struct Flight {
    call: Call,
    purpose: Purpose,
    last_sent: Option<Sending>,
    /// The fees for a new transaction, if the caller has them already.
    quote: Option<Fees>,
}

#[derive(Clone, Copy)]
struct Sending {
    block: u64,
    time: Instant,
    underpriced: bool,
}

impl Flight {
    pub fn new(call: Call, purpose: Purpose) -> Self {
        Self { call, purpose, last_sent: None, quote: None }
    }

    pub fn quoted(self, fees: Fees) -> Self {
        Self { quote: Some(fees), ..self }
    }

    pub fn call(&self) -> &Call {
        &self.call
    }

    /// Does what the call needs at this block. Call it at each new one, for as long as the call is wanted.
    pub async fn advance(&mut self, account: &Account, head: Head) -> Result<Progress> {
        let attempts = self.attempts(account)?;
        let Some(last) = attempts.last() else {
            self.launch(account, head).await?;
            return Ok(Progress::Pending);
        };
        let mined = account.chain.nonce(account.address(), Some(head.number)).await?;
        if mined <= last.nonce() {
            self.nudge(account, last, mined, head).await?;
            return Ok(Progress::Pending);
        }
        if matches!(self.purpose, Purpose::Stake(_)) {
            // What became of a stake is read from the contract, which needs no receipt.
            return Ok(Progress::Pending);
        }
        let receipt = insist_on_receipt(&account.chain, &attempts).await?;
        account.journal.close(&attempts, receipt.as_ref())?;
        self.last_sent = None;
        Ok(receipt.map_or(Progress::Displaced(*last.signed.hash()), Progress::Mined))
    }

    /// A blank transaction with the nonce of `unwanted`, so that it can never be mined.
    pub fn displacing(account: &Account, unwanted: &Attempt) -> Result<Self> {
        let flight = Self::new(Call::transfer(account.address(), U256::ZERO), Purpose::Rescue(unwanted.match_id));
        if flight.attempts(account)?.last().is_none_or(|blank| blank.nonce() != unwanted.nonce()) {
            let fees = fees_of(unwanted).raised(fees_of(unwanted)).at_most(account.fee_ceiling);
            blank(account, unwanted.nonce(), fees, unwanted.match_id)?;
        }
        Ok(flight)
    }

    fn attempts(&self, account: &Account) -> Result<Vec<Attempt>> {
        let intent = self.call.intent();
        let mut attempts = match self.purpose {
            // Closed ones too: a reorg can undo a stake that was mined.
            Purpose::Stake(id) => account.journal.attempts_for(id)?,
            _ => account.journal.open_attempts(&account.ledger(), intent)?,
        };
        attempts.retain(|attempt| attempt.intent == intent);
        Ok(attempts)
    }

    async fn launch(&mut self, account: &Account, head: Head) -> Result<()> {
        let (chain, from) = (&account.chain, account.address());
        let rescue = matches!(self.purpose, Purpose::Rescue(_));
        let estimate = chain.estimate(from, &self.call, head.number).await?;
        let (mut gas, least_gas) = (gas_limit(estimate, self.call.allowance), gas_limit(estimate, 0));
        let mut fees = match self.quote.take() {
            Some(fees) => fees,
            None if rescue => account.market_fees(head).await?,
            None => account.fees_to_start(head).await?,
        };
        if !matches!(self.purpose, Purpose::Stake(_)) {
            let balance = chain.balance(from, head.number).await?;
            let (fitted, fitted_gas) = fees.fit(gas, least_gas, balance.saturating_sub(self.call.value));
            if fitted.cap < head.base_fee.min(fees.cap) || balance < self.call.value {
                account
                    .require_funds(self.call.value.saturating_add(fees.cost(least_gas)), "this transaction", head)
                    .await?;
            }
            (fees, gas) = (fitted, fitted_gas);
        }

        // The turn lasts until the node has the transaction, so the next to sign is told the next nonce. If this
        // process dies first, that one takes this nonce, and no gap is left.
        let _turn = account.journal.turn_to_sign(from).await?;
        let transaction = transaction(account, &self.call, chain.nonce(from, None).await?, gas, fees);
        // Another process may be driving the same match. No request comes between this check and the store.
        if !self.attempts(account)?.is_empty() {
            return Ok(());
        }
        let (intent, match_id) = (self.call.intent(), self.purpose.match_id());
        let attempt = Attempt { intent, match_id, signed: account.sign(transaction)?, least_gas, open: true };
        account.journal.store(&account.ledger(), &attempt)?;
        let sent = self.send(account, &attempt, head).await;
        if sent.as_ref().is_err_and(|error| error.kind() == ErrorKind::Refused) {
            account.journal.close(&[attempt], None)?;
        }
        sent
    }

    /// Helps along a transaction that is not mined yet, and those that hold it up.
    async fn nudge(&mut self, account: &Account, last: &Attempt, mined: u64, head: Head) -> Result<()> {
        let timing = account.chain.timing().await?;
        let priced_out = fees_of(last).cap < head.base_fee.min(account.fee_ceiling);
        let (overdue, due_again) = self.last_sent.map_or((false, true), |sent| {
            let waited = sent.time.elapsed();
            // Some chains make blocks faster than a transaction travels, and a replacement would only start it afresh.
            let passed_over = head.number >= sent.block + Timing::RETRY_BLOCKS && waited >= TRAVEL_TIME;
            let too_cheap = priced_out && head.number > sent.block || sent.underpriced && waited >= TRAVEL_TIME / 4;
            (passed_over || too_cheap, waited >= timing.stall() / 2)
        });
        if !(overdue || due_again) {
            return Ok(());
        }
        let market = if overdue || priced_out { Some(account.market_fees(head).await?) } else { None };

        let _turn = account.journal.turn_to_sign(account.address()).await?;
        let own = renew(account, last, market, head).await?;
        if mined < last.nonce() {
            let pooled = account.chain.nonce(account.address(), None).await?;
            for nonce in (mined..last.nonce()).take(MOST_AHEAD) {
                let may_displace = nonce >= pooled || overdue && matches!(self.purpose, Purpose::Rescue(_));
                let ahead = match account.journal.open_attempts_at(&account.ledger(), nonce)?.last() {
                    Some(known) => renew(account, known, market, head).await?,
                    None if may_displace => {
                        account
                            .chain
                            .notify(&format!("Nonce {nonce} holds things up: filling it with a blank transaction."));
                        blank(account, nonce, fees_of(&own), None)?
                    }
                    None => continue,
                };
                // Whatever the node says of it, ours is sent too.
                let _ = account.chain.send(&ahead.bytes()).await;
            }
        }
        self.send(account, &own, head).await.map_err(|error| match error.kind() {
            // This refusal says nothing of the earlier sendings.
            ErrorKind::Refused => crate::Error::failed(error)
                .with_hint("the transaction may still be mined; run the same command, or `rps resume`, again"),
            _ => error,
        })
    }

    async fn send(&mut self, account: &Account, attempt: &Attempt, head: Head) -> Result<()> {
        let underpriced = matches!(account.chain.send(&attempt.bytes()).await?, Sent::Underpriced);
        self.last_sent = Some(Sending { block: head.number, time: Instant::now(), underpriced });
        Ok(())
    }
}

/// A stored replacement at a higher price if `market` is given and there is room for one; else the same transaction.
async fn renew(account: &Account, old: &Attempt, market: Option<Fees>, head: Head) -> Result<Attempt> {
    let (chain, nonce, unsigned) = (&account.chain, old.nonce(), old.signed.tx());
    let Some(market) = market else {
        chain.notify(&format!("The transaction with nonce {nonce} is not mined yet: sending it again."));
        return Ok(old.clone());
    };
    let budget = chain.balance(account.address(), head.number).await?.saturating_sub(unsigned.value);
    let wanted = fees_of(old).raised(market).at_most(account.fee_ceiling);
    let (fees, gas_limit) = wanted.fit(unsigned.gas_limit, old.least_gas, budget);
    if !fees.can_replace(fees_of(old)) {
        let limit = match fees == wanted {
            true => format!("the ceiling of {}; --max-fee raises that", gwei(account.fee_ceiling)),
            false => format!("all that {} can pay; send it more", account.address()),
        };
        chain.notify(&format!("The transaction with nonce {nonce} is not mined, and its fee is at {limit}."));
        return Ok(old.clone());
    }
    chain.notify(&format!(
        "The transaction with nonce {nonce} is not mined: replacing it, at up to {}.",
        gwei(fees.cap)
    ));
    let transaction =
        TxEip1559 { gas_limit, max_fee_per_gas: fees.cap, max_priority_fee_per_gas: fees.tip, ..unsigned.clone() };
    let attempt = Attempt { signed: account.sign(transaction)?, open: true, ..old.clone() };
    account.journal.store(&account.ledger(), &attempt)?;
    Ok(attempt)
}

/// A stored transaction that does nothing but spend a nonce.
fn blank(account: &Account, nonce: u64, fees: Fees, match_id: Option<i64>) -> Result<Attempt> {
    let call = Call::transfer(account.address(), U256::ZERO);
    let signed = account.sign(transaction(account, &call, nonce, BLANK_GAS, fees))?;
    let attempt = Attempt { intent: call.intent(), match_id, signed, least_gas: BLANK_GAS, open: true };
    account.journal.store(&account.ledger(), &attempt)?;
    Ok(attempt)
}

fn transaction(account: &Account, call: &Call, nonce: u64, gas_limit: u64, fees: Fees) -> TxEip1559 {
    TxEip1559 {
        chain_id: account.chain.id(),
        nonce,
        gas_limit,
        max_fee_per_gas: fees.cap,
        max_priority_fee_per_gas: fees.tip,
        to: call.to.into(),
        value: call.value,
        input: call.data.clone(),
        access_list: Default::default(),
    }
}

fn fees_of(attempt: &Attempt) -> Fees {
    Fees { cap: attempt.signed.tx().max_fee_per_gas, tip: attempt.signed.tx().max_priority_fee_per_gas }
}
