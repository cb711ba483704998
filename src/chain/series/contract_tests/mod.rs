//! The series contract's bytecode on bare revm: its gas, and its agreement with a model.

mod gas;
mod model;

use alloy::primitives::{Address, B256, U256, Uint, hex, keccak256};
use alloy::signers::SignerSync;
use alloy::signers::local::PrivateKeySigner;
use alloy::sol_types::{SolCall, SolValue, eip712_domain};

use crate::chain::node::embedded::{Fork, Machine, World};
use crate::rules::call::Call;
use crate::rules::networks::DEV_CHAIN_ID;
use crate::rules::series::bindings;
use crate::rules::series::bindings::ISeries;
use crate::rules::terms::Terms;
use crate::{Error, Result};

/// Apart from the client's own, so that each checks the other against the contract.
const TURN: &str = "Turn(uint64 id,address hostKey,address guestKey,uint32 number,uint8 hostWins,uint8 guestWins,uint8 move,bytes32 commitment)";
const CONCEDE: &str = "Concede(uint64 id,address hostKey,address guestKey)";

/// A series' id, its host's key and its guest's.
type Parties = (u64, Address, Address);

const OWNER: Address = Address::repeat_byte(1);
const PLAYERS: u8 = 6;
const FUNDS: u128 = 10u128.pow(24);

fn player(number: u8) -> Address {
    Address::repeat_byte(0x10 + number)
}

fn key(seed: u64) -> PrivateKeySigner {
    PrivateKeySigner::from_bytes(&keccak256(seed.to_be_bytes())).unwrap()
}

fn seal(choice: u8, salt: &str) -> B256 {
    keccak256([&[choice], salt.as_bytes()].concat())
}

struct Bench {
    machine: Machine,
    contract: Address,
    deployment_gas: u64,
}

impl Bench {
    fn new(fork: Fork, terms: &Terms) -> Self {
        let mut world = World::new();
        for account in (0..PLAYERS).map(player) {
            world.fund(account, U256::from(FUNDS));
        }
        let mut machine = Machine::new(world, fork, 1);
        let (contract, deployment_gas) = machine.deploy(OWNER, &bindings::creation_code(OWNER, terms)).unwrap();
        Self { machine, contract, deployment_gas }
    }

    /// Gives the gas used. The text of an error is its selector.
    fn send(&mut self, from: u8, call: &impl SolCall, value: u128) -> Result<u64> {
        let call =
            Call::new(self.contract, call, |data| Some(Error::failed(hex::encode(data)))).paying(U256::from(value));
        Ok(self.machine.send(player(from), &call)?.tx_gas_used())
    }

    fn read<C: SolCall>(&mut self, call: C) -> C::Return {
        self.machine.read(self.contract, &call).unwrap()
    }

    fn block_after(&self, blocks: u64) -> Uint<40, 1> {
        Uint::from(self.machine.block() + blocks)
    }

    fn sign(&self, key: &PrivateKeySigner, type_name: &str, fields: &[u8]) -> (B256, B256) {
        let domain = eip712_domain! { name: "rps series", version: "1", chain_id: DEV_CHAIN_ID, verifying_contract: self.contract, };
        let message = keccak256([keccak256(type_name).as_slice(), fields].concat());
        let digest = keccak256([&[0x19, 1], domain.separator().as_slice(), message.as_slice()].concat());
        let compact = key.sign_hash_sync(&digest).unwrap().as_erc2098();
        (B256::from_slice(&compact[..32]), B256::from_slice(&compact[32..]))
    }

    fn concede(&self, key: &PrivateKeySigner, parties: Parties) -> (B256, B256) {
        self.sign(key, CONCEDE, &parties.abi_encode())
    }

    fn sign_turn(&self, key: &PrivateKeySigner, parties: Parties, turn: ISeries::Turn) -> ISeries::Turn {
        // All of a turn but its last two words, which are the signature.
        let (r, vs) = self.sign(key, TURN, &[&parties.abi_encode(), &turn.abi_encode()[..5 * 32]].concat());
        ISeries::Turn { r, vs, ..turn }
    }
}
