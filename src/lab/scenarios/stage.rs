//! The players of a scenario, the calls that they can make, and a record of what happened for the demo to narrate.
//!
//! Alice is honest and has the winning move. Bob has the losing one, and is the usual cheat. Carol and Dave are outsiders.

use alloy::primitives::{Address, B256, Bytes, U256, hex};
use alloy::sol;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use revm::bytecode::opcode::{PUSH0, REVERT};
use revm::context::result::ExecutionResult;

use self::Actor::{Alice, Bob};
use crate::Result;
use crate::chain::explain::Explained;
use crate::lab::table::{Snapshot, Table};
use crate::rules::call::Call;
use crate::rules::commitment::Secret;
use crate::rules::status::Status;

sol! {
    function arm(bytes[] calls);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Actor {
    Alice,
    Bob,
    Carol,
    Dave,
}

/// What differs between the runs of one script.
#[derive(Clone, Copy)]
pub struct Setup {
    pub stake: U256,
    /// Alice or Bob, whoever stakes first.
    pub host: Actor,
    /// Bob's move.
    pub losing: u8,
    pub move_count: u8,
}

pub enum Step {
    Chapter(&'static str),
    Remark(&'static str),
    Committed {
        who: Actor,
        secret: Secret,
        commitment: B256,
    },
    Sent {
        block: u64,
        transaction: Box<Explained>,
    },
    /// The contract took a reveal that opens a commitment to this move.
    Revealed {
        choice: u8,
    },
    DeadlinePassed,
    Guessed {
        tries: u64,
        secret: Secret,
    },
}

#[derive(Clone, Default)]
struct Seat {
    secret: Option<Secret>,
    index: Option<U256>,
    /// All the ether that the contract has taken from the player.
    paid_in: U256,
    gas: u64,
}

pub struct Stage<'a> {
    pub setup: Setup,
    pub table: Table<'a>,
    pub steps: Vec<Step>,
    start: Snapshot<'a>,
    funds: U256,
    seats: [Seat; 4],
    /// Seeded, so that the demo shows the very run that the audit judged.
    rng: ChaCha8Rng,
}

impl Actor {
    pub const ALL: [Self; 4] = [Self::Alice, Self::Bob, Self::Carol, Self::Dave];

    pub fn name(self) -> &'static str {
        ["Alice", "Bob", "Carol", "Dave"][self as usize]
    }

    pub fn address(self) -> Address {
        Address::repeat_byte([0xA1, 0xB0, 0xCA, 0xDA][self as usize])
    }

    fn opponent(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }
}

impl Setup {
    pub fn beating(self, choice: u8) -> u8 {
        (choice + 1) % self.move_count
    }

    /// Alice's move.
    pub fn winning(self) -> u8 {
        self.beating(self.losing)
    }

    /// The host, and then the guest.
    pub fn order(self) -> [Actor; 2] {
        [self.host, self.host.opponent()]
    }
}

/// What the players do. A call that the contract may refuse gives whether it was taken.
impl<'a> Stage<'a> {
    pub fn new(start: &Snapshot<'a>, setup: Setup) -> Self {
        let table = start.table();
        let funds = table.machine.balance(Alice.address());
        let rng = ChaCha8Rng::seed_from_u64(setup.losing.into());
        Self { setup, table, steps: Vec::new(), start: start.clone(), funds, seats: Default::default(), rng }
    }

    /// The same setup on a fresh chain, to find out what honest play pays.
    pub fn afresh(&self) -> Self {
        Self::new(&self.start, self.setup)
    }

    pub fn chapter(&mut self, title: &'static str) {
        self.steps.push(Step::Chapter(title));
    }

    pub fn remark(&mut self, text: &'static str) {
        self.steps.push(Step::Remark(text));
    }

    pub fn random_salt(&mut self) -> String {
        hex::encode(self.rng.random::<[u8; 32]>())
    }

    /// Makes a commitment, and sends nothing.
    pub fn hide(&mut self, who: Actor, secret: Secret) -> Result<B256> {
        let commitment = self.table.commitment(who.address(), &secret)?;
        self.seats[who as usize].secret = Some(secret.clone());
        self.steps.push(Step::Committed { who, secret, commitment });
        Ok(commitment)
    }

    pub fn stake(&mut self, who: Actor, commitment: B256) -> Result<bool> {
        let result = self.send(who, &self.table.contract.stake(self.setup.stake, commitment))?;
        if result.is_success() {
            self.seats[who as usize].index = Some(self.table.contract.issued_index(who.address(), &result)?);
            // Some contracts take no reveal in the block of the pairing.
            if who == self.setup.order()[1] {
                self.table.machine.pass(1);
            }
        }
        Ok(result.is_success())
    }

    pub fn commit(&mut self, who: Actor, choice: u8) -> Result<bool> {
        let salt = self.random_salt();
        let commitment = self.hide(who, Secret { choice, salt })?;
        self.stake(who, commitment)
    }

    /// Nothing can be checked on a contract that refuses an honest stake, so that is an error.
    pub fn must_commit(&mut self, who: Actor, choice: u8) -> Result<()> {
        let salt = self.random_salt();
        let commitment = self.hide(who, Secret { choice, salt })?;
        self.must_stake(who, commitment)
    }

    pub fn must_stake(&mut self, who: Actor, commitment: B256) -> Result<()> {
        if self.stake(who, commitment)? {
            return Ok(());
        }
        let refused = self.table.send(who.address(), &self.table.contract.stake(self.setup.stake, commitment));
        refused.map(drop).map_err(|error| error.with_hint("if the contract wants another stake, give --stake"))
    }

    pub fn reveal(&mut self, who: Actor) -> Result<bool> {
        self.send_reveal_of(who, who)
    }

    /// Anyone who sees a reveal on its way to a block can send the same call.
    pub fn send_reveal_of(&mut self, sender: Actor, owner: Actor) -> Result<bool> {
        let is_taken = self.call(sender, &self.reveal_of(owner))?;
        if let Some(secret) = self.secret(owner).filter(|_| is_taken) {
            self.steps.push(Step::Revealed { choice: secret.choice });
        }
        Ok(is_taken)
    }

    pub fn reveal_with(&mut self, who: Actor, salt: &str) -> Result<bool> {
        self.call(who, &self.table.contract.reveal(self.index(who), salt))
    }

    pub fn claim(&mut self, who: Actor) -> Result<bool> {
        let opponents = self.seats[who.opponent() as usize].index;
        let (call, result) = self.table.claim(who.address(), self.index(who), opponents)?;
        self.record(who, &call, &result);
        Ok(result.is_success())
    }

    pub fn cancel(&mut self, who: Actor) -> Result<bool> {
        Ok(self.table.contract.can_cancel && self.call(who, &self.table.contract.cancel(self.index(who)))?)
    }

    pub fn call(&mut self, who: Actor, call: &Call) -> Result<bool> {
        Ok(self.send(who, call)?.is_success())
    }

    pub fn pass_deadline(&mut self) {
        self.table.pass_deadline();
        self.steps.push(Step::DeadlinePassed);
    }

    /// Everyone takes out what the contract holds for them.
    pub fn withdraw_all(&mut self) -> Result<()> {
        for who in Actor::ALL {
            if let Some((call, result)) = self.table.withdraw(who.address())? {
                self.record(who, &call, &result);
            }
        }
        Ok(())
    }

    pub fn refuse_ether(&mut self, who: Actor) {
        self.table.machine.delegate(who.address(), Bytes::from_static(&[PUSH0, PUSH0, REVERT]));
    }

    /// From now on the player makes these calls whenever the contract pays them, before the payment returns.
    pub fn repeat_when_paid(&mut self, who: Actor, calls: &[Call]) -> Result<()> {
        let code = hex::decode(include_str!("../../../contracts/built/Repeater.hex").trim()).expect("forge writes hex");
        self.table.machine.delegate(who.address(), code.into());
        let calls = calls.iter().map(|call| call.data.clone()).collect();
        self.table.machine.send(who.address(), &Call::new(who.address(), &armCall { calls }, |_| None)).map(drop)
    }

    fn send(&mut self, who: Actor, call: &Call) -> Result<ExecutionResult> {
        let result = self.table.attempt(who.address(), call)?;
        self.record(who, call, &result);
        Ok(result)
    }

    fn record(&mut self, who: Actor, call: &Call, result: &ExecutionResult) {
        let seat = &mut self.seats[who as usize];
        if result.is_success() {
            seat.paid_in += call.value;
            seat.gas += result.tx_gas_used();
        }
        let transaction =
            Box::new(Explained::of_result(&self.table.contract.artifact.abi, who.address(), call, result));
        self.steps.push(Step::Sent { block: self.table.machine.block(), transaction });
    }
}

/// What a script can find out.
impl Stage<'_> {
    pub fn secret(&self, who: Actor) -> Option<Secret> {
        self.seats[who as usize].secret.clone()
    }

    pub fn reveal_of(&self, who: Actor) -> Call {
        self.table.contract.reveal(self.index(who), &self.secret(who).map(|secret| secret.salt).unwrap_or_default())
    }

    /// Every call with which a player could ask for money.
    pub fn calls_that_pay(&self, who: Actor) -> Vec<Call> {
        let contract = self.table.contract;
        let claims = [who, who.opponent()].map(|player| contract.claim(self.index(player)));
        let cancel = contract.can_cancel.then(|| contract.cancel(self.index(who)));
        contract.withdrawal().into_iter().chain([self.reveal_of(who)]).chain(claims).chain(cancel).collect()
    }

    pub fn paid_in(&self, who: Actor) -> U256 {
        self.seats[who as usize].paid_in
    }

    /// All the ether that has reached the player.
    pub fn payout(&self, who: Actor) -> U256 {
        (self.table.machine.balance(who.address()) + self.paid_in(who)).saturating_sub(self.funds)
    }

    pub fn payouts(&self) -> [U256; 2] {
        [Alice, Bob].map(|who| self.payout(who))
    }

    /// The gas of the player's calls that the contract took.
    pub fn gas(&self, who: Actor) -> u64 {
        self.seats[who as usize].gas
    }

    /// `None` for a player with no seat.
    pub fn status(&mut self, who: Actor) -> Option<Status> {
        self.table.status(who.address(), self.seats[who as usize].index?)
    }

    /// The latest call that the contract refused.
    pub fn last_refusal(&self) -> Option<&Explained> {
        self.steps.iter().rev().find_map(|step| match step {
            Step::Sent { transaction, .. } if transaction.failure.is_some() => Some(&**transaction),
            _ => None,
        })
    }

    fn index(&self, who: Actor) -> U256 {
        self.seats[who as usize].index.unwrap_or_default()
    }
}
