use alloy::primitives::{Address, Bytes};
use alloy::sol_types::SolCall;
use serde_json::{Value, json};

pub use self::bindings::ISeries;
use super::*;

mod bindings {
    alloy::sol!(
        #![sol(all_derives)]
        "contracts/ISeries.sol"
    );
}

pub const BEST_OF_3: &str = "play --best-of 3 --stake 0.01ether";
/// For `shorten_waits`: a guest posts turn 1 with hardly a wait for the host.
pub const PROMPT_TURN_1: &str = "SilentOpponent=100";
/// A second key that is not well known.
pub const ERIN_KEY: &str = "0x2222222222222222222222222222222222222222222222222222222222222222";
pub const ERIN: Address = alloy::primitives::address!("0x1563915e194D8CfBA1943570603F7606A3115508");

/// A table whose player has an opponent, with a home of their own.
pub struct Pair {
    pub table: Table,
    pub other: Home,
    pub opponent: Address,
    pub contract: Address,
}

impl std::ops::Deref for Pair {
    type Target = Table;

    fn deref(&self) -> &Table {
        &self.table
    }
}

impl Pair {
    /// Alice and Bob, on a chain that mines on demand.
    pub fn new(deploy: &str) -> Self {
        Self::on("", deploy)
    }

    pub fn on(anvil: &str, deploy: &str) -> Self {
        Self::at(Table::on(anvil, deploy), BOB, "--account bob".into())
    }

    /// Dana and Erin, on Sepolia's chain id with a block each second.
    pub fn public(deploy: &str) -> Self {
        let table = Table::public(11_155_111, &format!("--series {deploy}"));
        table.node.set_balance(ERIN, FUNDS);
        table.node.rpc("evm_setIntervalMining", json!([1]));
        Self::at(table, ERIN, format!("--yes --private-key {ERIN_KEY}"))
    }

    fn at(table: Table, opponent: Address, flags: String) -> Self {
        let mut other = Home::new();
        (other.variables, other.flags) = (table.home.variables.clone(), flags);
        let contract = table.json("info")["series_address"].as_str().unwrap().parse().unwrap();
        Self { table, other, opponent, contract }
    }

    /// As `Home::shorten_waits`, for both players.
    pub fn shorten_waits(mut self, waits: &str) -> Self {
        self.table.home.shorten_waits(waits);
        self.other.shorten_waits(waits);
        self
    }

    /// The player offers, and then the opponent joins.
    pub fn sit(&self, command: &str) -> [Process; 2] {
        let mut host = self.start(command);
        host.expect("waiting for an opponent");
        [host, self.other.start(command)]
    }

    pub fn read<C: SolCall>(&self, call: C) -> C::Return {
        let answer =
            self.node.rpc("eth_call", json!([{"to": self.contract, "data": Bytes::from(call.abi_encode())}, "latest"]));
        C::abi_decode_returns(&serde_json::from_value::<Bytes>(answer).unwrap()).unwrap()
    }

    pub fn series(&self, id: u64) -> ISeries::Info {
        self.read(ISeries::getSeriesCall { id }).info
    }

    pub fn await_posted(&self, number: u32) {
        eventually(|| format!("turn {number} in {:?}", self.series(1)), || self.series(1).turn.number == number);
    }

    /// As one of anvil's accounts. It must succeed.
    pub fn call(&self, from: Address, call: impl SolCall, value: i128) {
        let data = Bytes::from(call.abi_encode());
        let transaction = json!({"from": from, "to": self.contract, "data": data, "value": quantity(value)});
        assert_eq!(self.node.rpc("eth_sendTransactionSync", json!([transaction]))["status"], "0x1");
    }

    pub fn transactions(&self) -> Vec<Value> {
        self.node.receipts().into_iter().filter(|receipt| receipt["to"] == json!(self.contract)).collect()
    }

    /// Checks to the wei, in finneys: the player's and the opponent's gains before gas, and the contract's balance.
    #[track_caller]
    pub fn expect_money(&self, player: i128, opponent: i128, held: i128) {
        assert_eq!(
            (self.node.gains([self.player, self.opponent]), self.node.balance(self.contract)),
            ([player * FINNEY, opponent * FINNEY], held * FINNEY)
        );
    }
}
