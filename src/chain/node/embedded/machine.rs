//! Bare revm over state in memory: no signatures, blocks or JSON.

use std::convert::Infallible;

use alloy::primitives::map::{AddressMap, HashMap};
use alloy::primitives::{Address, B256, U256};
use alloy::sol_types::SolCall;
use revm::context::result::ExecutionResult;
use revm::context::{CfgEnv, TxEnv};
use revm::handler::{MainnetContext, MainnetEvm};
use revm::primitives::eip7825::TX_GAS_LIMIT_CAP;
use revm::primitives::hardfork::SpecId;
use revm::state::{Account, AccountInfo, Bytecode};
use revm::{Context, Database, DatabaseCommit, ExecuteCommitEvm, ExecuteEvm, MainBuilder, MainContext};

use crate::rules::call::Call;
use crate::rules::create2;
use crate::rules::create2::{DEPLOYER, DEPLOYER_CODE};
use crate::rules::networks::DEV_CHAIN_ID;
use crate::{Error, Result};

/// Blocks come as often as on Ethereum, from a time in 2027.
pub const BLOCK_SECONDS: u64 = 12;
const FIRST_TIMESTAMP: u64 = 1_800_000_000;

/// Whose gas prices apply.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fork {
    /// As on anvil 1.7.
    #[default]
    Osaka,
    /// New storage and code cost several times as much.
    Amsterdam,
}

#[derive(Clone, Default)]
pub struct World {
    accounts: AddressMap<AccountInfo>,
    storage: HashMap<(Address, U256), U256>,
}

impl World {
    /// Empty but for the CREATE2 deployer.
    pub fn new() -> Self {
        let mut world = Self::default();
        world.set_code(DEPLOYER, DEPLOYER_CODE);
        world
    }

    pub fn fund(&mut self, address: Address, balance: U256) {
        self.accounts.entry(address).or_default().balance = balance;
    }

    pub fn set_code(&mut self, address: Address, code: alloy::primitives::Bytes) {
        self.accounts.entry(address).or_default().set_code(Bytecode::new_raw(code));
    }

    pub fn account(&self, address: Address) -> Option<&AccountInfo> {
        self.accounts.get(&address)
    }

    pub fn balance(&self, address: Address) -> U256 {
        self.account(address).map_or(U256::ZERO, |account| account.balance)
    }

    pub fn nonce(&self, address: Address) -> u64 {
        self.account(address).map_or(0, |account| account.nonce)
    }
}

impl Database for World {
    type Error = Infallible;

    fn basic(&mut self, address: Address) -> Result<Option<AccountInfo>, Infallible> {
        Ok(self.account(address).cloned())
    }

    fn code_by_hash(&mut self, hash: B256) -> Result<Bytecode, Infallible> {
        let holder = self.accounts.values().find(|account| account.code_hash == hash);
        Ok(holder.and_then(|account| account.code.clone()).unwrap_or_default())
    }

    fn storage(&mut self, address: Address, slot: U256) -> Result<U256, Infallible> {
        Ok(self.storage.get(&(address, slot)).copied().unwrap_or_default())
    }

    fn block_hash(&mut self, _: u64) -> Result<B256, Infallible> {
        Ok(B256::ZERO)
    }
}

impl DatabaseCommit for World {
    fn commit(&mut self, changes: AddressMap<Account>) {
        for (address, account) in changes.into_iter().filter(|(_, account)| account.is_touched()) {
            // Every slot, since revm marks only those that the last of several transactions changed.
            self.storage.extend(account.storage.iter().map(|(slot, value)| ((address, *slot), value.present_value)));
            self.accounts.insert(address, account.info);
        }
    }
}

pub struct Machine {
    evm: MainnetEvm<MainnetContext<World>>,
    gas_limit: u64,
}

impl Machine {
    pub fn new(world: World, fork: Fork, block: u64) -> Self {
        let (spec, gas_limit) = match fork {
            Fork::Osaka => (SpecId::OSAKA, TX_GAS_LIMIT_CAP),
            Fork::Amsterdam => (SpecId::AMSTERDAM, 200_000_000),
        };
        let context =
            Context::mainnet().with_db(world).with_cfg(CfgEnv::new_with_spec(spec).with_chain_id(DEV_CHAIN_ID));
        let mut machine = Self { evm: context.build_mainnet(), gas_limit };
        machine.go_to(block);
        machine
    }

    pub fn world(&mut self) -> &World {
        self.evm.commit_inner();
        &self.evm.ctx.journaled_state.database
    }

    pub fn balance(&self, address: Address) -> U256 {
        self.account(address).map_or(U256::ZERO, |account| account.balance)
    }

    /// What transactions change stays in revm until the world is asked for, since moving it there and back is slow.
    fn account(&self, address: Address) -> Option<&AccountInfo> {
        let journal = &self.evm.ctx.journaled_state;
        journal.state.get(&address).map(|account| &account.info).or_else(|| journal.database.account(address))
    }

    pub fn block(&self) -> u64 {
        self.evm.ctx.block.number.to()
    }

    pub fn pass(&mut self, blocks: u64) {
        self.go_to(self.block() + blocks);
    }

    pub fn go_to(&mut self, block: u64) {
        self.evm.ctx.block.number = U256::from(block);
        self.evm.ctx.block.timestamp = U256::from(FIRST_TIMESTAMP.saturating_add(block.saturating_mul(BLOCK_SECONDS)));
    }

    /// Makes an account run another's code when it is paid, as any account can by EIP-7702.
    pub fn delegate(&mut self, account: Address, code: alloy::primitives::Bytes) {
        self.evm.commit_inner();
        let world = &mut self.evm.ctx.journaled_state.database;
        let holder = account.create(0);
        world.set_code(holder, code);
        world.accounts.entry(account).or_default().set_code(Bytecode::new_eip7702(holder));
    }

    /// Runs a transaction as it was signed. An error says why no block could hold it.
    pub fn apply(&mut self, transaction: TxEnv, base_fee: u64) -> Result<ExecutionResult, String> {
        self.evm.ctx.block.basefee = base_fee;
        self.evm.transact_one(transaction).map_err(|why| why.to_string())
    }

    /// Runs a call with free gas and keeps nothing.
    pub fn rehearse(&mut self, from: Address, call: &Call) -> Result<ExecutionResult, String> {
        self.evm.commit_inner();
        self.evm.ctx.block.basefee = 0;
        let outcome = self.evm.transact(self.unsigned(from, call));
        outcome.map(|outcome| outcome.result).map_err(|why| why.to_string())
    }

    /// Runs a call with free gas.
    pub fn run(&mut self, from: Address, call: &Call) -> Result<ExecutionResult, String> {
        self.apply(self.unsigned(from, call), 0)
    }

    /// Like `run`, but a revert is an error.
    pub fn send(&mut self, from: Address, call: &Call) -> Result<ExecutionResult> {
        succeeded(call, self.run(from, call))
    }

    pub fn read<C: SolCall>(&mut self, contract: Address, call: &C) -> Result<C::Return> {
        let call = Call::new(contract, call, |_| None);
        let output = succeeded(&call, self.rehearse(Address::ZERO, &call))?.into_output();
        C::abi_decode_returns(&output.unwrap_or_default()).map_err(Error::failed)
    }

    /// Gives the contract's address and the gas used.
    pub fn deploy(&mut self, from: Address, creation_code: &[u8]) -> Result<(Address, u64)> {
        let gas = self.send(from, &create2::deployment(creation_code))?.tx_gas_used();
        Ok((create2::address(creation_code), gas))
    }

    fn unsigned(&self, from: Address, call: &Call) -> TxEnv {
        TxEnv {
            caller: from,
            nonce: self.account(from).map_or(0, |account| account.nonce),
            kind: call.to,
            value: call.value,
            data: call.data.clone(),
            gas_limit: self.gas_limit,
            chain_id: Some(DEV_CHAIN_ID),
            ..TxEnv::default()
        }
    }
}

fn succeeded(call: &Call, outcome: Result<ExecutionResult, String>) -> Result<ExecutionResult> {
    match outcome.map_err(Error::failed)? {
        result if result.is_success() => Ok(result),
        failure => Err(call.reverted(&failure.into_output().unwrap_or_default())),
    }
}
