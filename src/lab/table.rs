//! Anyone's match contract on bare revm. This is all that the simulator and the scenarios assume of a contract:
//! indexes come from its event, money comes from balances, and a year is past any deadline.

use alloy::primitives::{Address, B256, U256};
use alloy::sol;
use alloy::sol_types::{SolCall, SolEvent};
use revm::context::result::{ExecutionResult, HaltReason};

use crate::chain::artifact::Artifact;
use crate::chain::node::embedded::{BLOCK_SECONDS, Fork, Machine, World};
use crate::chain::single::bindings::{self, Rps};
use crate::rules::call::Call;
use crate::rules::commitment::Secret;
use crate::rules::status::Status;
use crate::rules::terms::Terms;
use crate::rules::text::grouped;
use crate::{Error, Result};

pub const OWNER: Address = Address::repeat_byte(1);
/// Who sends the deployment.
const CREATOR: Address = Address::repeat_byte(2);
const BLOCKS_IN_A_YEAR: u64 = 366 * 24 * 3600 / BLOCK_SECONDS;

sol! {
    function makeMoveHash(string nonce, uint8 choice) returns (bytes32);
    function withdraw();
}

/// A contract on a chain at some moment. Any number of tables can start from it, on any thread.
#[derive(Clone)]
pub struct Snapshot<'a> {
    contract: Deployed<'a>,
    world: World,
    block: u64,
}

#[derive(Clone, Copy)]
pub struct Deployed<'a> {
    pub artifact: &'a Artifact,
    pub address: Address,
    pub can_cancel: bool,
    can_withdraw: bool,
    has_own_hash: bool,
    /// A year, unless the terms give a longer window.
    blocks_past_any_deadline: u64,
    fork: Fork,
}

pub struct Table<'a> {
    pub contract: Deployed<'a>,
    pub machine: Machine,
}

impl<'a> Snapshot<'a> {
    /// Deploys the contract on a new chain, and gives the `players` more than they can stake.
    pub fn new(artifact: &'a Artifact, terms: &Terms, fork: Fork, players: &[Address]) -> Result<Self> {
        let mut world = World::new();
        for player in players {
            world.fund(*player, U256::from(u128::MAX));
        }
        let mut machine = Machine::new(world, fork, 1);
        let creation = machine.run(CREATOR, &Call::script(artifact.creation_code(OWNER, terms)));
        let too_large = |why| Error::failed(format!("{} cannot be deployed: {why}", artifact.name));
        let creation = creation.map_err(too_large)?;
        let address = creation.created_address().ok_or_else(|| failure(artifact, "the constructor", &creation))?;
        let has = |signature| artifact.abi.function(signature).is_some();
        let contract = Deployed {
            artifact,
            address,
            can_cancel: has(Rps::cancelMoveCall::SIGNATURE),
            can_withdraw: has(withdrawCall::SIGNATURE),
            has_own_hash: has(makeMoveHashCall::SIGNATURE),
            blocks_past_any_deadline: BLOCKS_IN_A_YEAR.max(u64::from(terms.reveal_blocks.max(terms.offer_blocks)) + 1),
            fork,
        };
        Ok(Table { contract, machine }.snapshot())
    }

    pub fn table(&self) -> Table<'a> {
        Table { contract: self.contract, machine: Machine::new(self.world.clone(), self.contract.fork, self.block) }
    }
}

impl Deployed<'_> {
    pub fn has_own_hash(&self) -> bool {
        self.has_own_hash
    }

    pub fn stake(&self, stake: U256, commitment: B256) -> Call {
        bindings::call(self.address, &Rps::makeAmoveCall { hash: commitment }).paying(stake)
    }

    pub fn reveal(&self, index: U256, salt: &str) -> Call {
        bindings::call(self.address, &Rps::showMyMoveCall { index, nonce: salt.to_owned() })
    }

    pub fn claim(&self, index: U256) -> Call {
        bindings::call(self.address, &Rps::claimAnExpiredMoveCall { index })
    }

    pub fn cancel(&self, index: U256) -> Call {
        bindings::call(self.address, &Rps::cancelMoveCall { index })
    }

    pub fn withdrawal(&self) -> Option<Call> {
        self.can_withdraw.then(|| bindings::call(self.address, &withdrawCall {}))
    }

    /// The index that a stake's event gives this player.
    pub fn issued_index(&self, player: Address, stake: &ExecutionResult) -> Result<U256> {
        let own_logs = stake.logs().iter().filter(|log| log.address == self.address);
        let mut events = own_logs.filter_map(|log| Rps::MakeAmove::decode_log_data(&log.data).ok());
        let silent = || Error::failed(format!("makeAmove of {} emits no MakeAmove for its caller", self.artifact.name));
        Ok(events.find(|event| event.addr == player).ok_or_else(silent)?.index)
    }

    /// The error for a call that had to succeed, and did not.
    pub fn failure(&self, call: &Call, result: &ExecutionResult) -> Error {
        let function = self.artifact.abi.call(&call.data).map(|call| call.name);
        failure(self.artifact, function.as_deref().unwrap_or("the fallback"), result)
    }
}

impl<'a> Table<'a> {
    pub fn snapshot(&mut self) -> Snapshot<'a> {
        Snapshot { contract: self.contract, world: self.machine.world().clone(), block: self.machine.block() }
    }

    /// Runs a call with free gas. A revert is a result like any other, but a call that never ends is an error.
    pub fn attempt(&mut self, from: Address, call: &Call) -> Result<ExecutionResult> {
        match self.machine.run(from, call).map_err(Error::failed)? {
            result @ ExecutionResult::Halt { reason: HaltReason::OutOfGas(_), .. } => {
                Err(self.contract.failure(call, &result))
            }
            result => Ok(result),
        }
    }

    /// Like `attempt`, for a call that must succeed.
    pub fn send(&mut self, from: Address, call: &Call) -> Result<ExecutionResult> {
        let result = self.attempt(from, call)?;
        if result.is_success() { Ok(result) } else { Err(self.contract.failure(call, &result)) }
    }

    /// Claims with the player's own index. Some contracts want the silent opponent's, so that is tried if it is refused.
    pub fn claim(&mut self, from: Address, own: U256, opponents: Option<U256>) -> Result<(Call, ExecutionResult)> {
        let call = self.contract.claim(own);
        let result = self.attempt(from, &call)?;
        if let Some(index) = opponents.filter(|_| !result.is_success()) {
            let other_call = self.contract.claim(index);
            let other_result = self.attempt(from, &other_call)?;
            if other_result.is_success() {
                return Ok((other_call, other_result));
            }
        }
        Ok((call, result))
    }

    /// Calls `withdraw()`, if the contract has it. Gives the call only if it paid, since nobody sends one that would not.
    pub fn withdraw(&mut self, from: Address) -> Result<Option<(Call, ExecutionResult)>> {
        let Some(call) = self.contract.withdrawal() else { return Ok(None) };
        let before = self.machine.balance(from);
        let result = self.attempt(from, &call)?;
        Ok((self.machine.balance(from) > before).then_some((call, result)))
    }

    pub fn commitment(&mut self, player: Address, secret: &Secret) -> Result<B256> {
        if !self.contract.has_own_hash {
            return Ok(secret.commitment());
        }
        self.view(player, &makeMoveHashCall { nonce: secret.salt.clone(), choice: secret.choice })
    }

    /// `None` if `seeAmove` reverts, or answers with no status that rps knows.
    pub fn status(&mut self, player: Address, index: U256) -> Option<Status> {
        let answer = self.view(player, &Rps::seeAmoveCall { index }).ok()?;
        Status::ALL.get(answer as usize).copied()
    }

    pub fn view<C: SolCall>(&mut self, from: Address, function: &C) -> Result<C::Return> {
        let call = bindings::call(self.contract.address, function);
        let result = self.machine.rehearse(from, &call).map_err(Error::failed)?;
        let output =
            result.output().filter(|_| result.is_success()).ok_or_else(|| self.contract.failure(&call, &result))?;
        C::abi_decode_returns(output).map_err(|_| {
            Error::failed(format!("{} of {} does not return what it should", C::SIGNATURE, self.contract.artifact.name))
        })
    }

    pub fn pass_deadline(&mut self) {
        self.machine.pass(self.contract.blocks_past_any_deadline);
    }
}

/// Tries a deployment before it is paid for, and gives the terms that the contract itself then states.
pub fn rehearse_deployment(artifact: &Artifact, terms: &Terms) -> Result<Terms> {
    let mut table = Snapshot::new(artifact, terms, Fork::Osaka, &[])?.table();
    if table.view(OWNER, &Rps::ownerCall {})? == CREATOR {
        let cause = format!(
            "{} makes msg.sender its owner. That would be the CREATE2 deployer, so nobody could collect its fees",
            artifact.name
        );
        return Err(Error::usage(cause).with_hint("make the owner an input of the constructor"));
    }
    let stated = Terms::from(table.view(OWNER, &Rps::settingsCall {})?);
    let unplayable = |why| Error::usage(format!("rps could not play on the settings of {}: {why}", artifact.name));
    stated.check().map_err(unplayable)?;
    Ok(stated)
}

fn failure(artifact: &Artifact, function: &str, result: &ExecutionResult) -> Error {
    let what = match result {
        ExecutionResult::Halt { reason: HaltReason::OutOfGas(_), .. } => {
            format!("ran out of gas after {}: it may have an endless loop", grouped(result.tx_gas_used()))
        }
        ExecutionResult::Halt { reason: HaltReason::CreateContractSizeLimit, .. } => {
            "gives more code than a contract may have: turn the optimizer on".into()
        }
        ExecutionResult::Halt { reason, .. } => format!("stops the EVM: {reason}"),
        _ => format!("reverts with {}", artifact.abi.reason(&result.output().cloned().unwrap_or_default())),
    };
    Error::failed(format!("{function} of {} {what}", artifact.name))
}
