use std::ops::Deref;

use alloy::primitives::{Address, B256, Bytes, U256, keccak256};
use alloy::sol_types::{SolCall, SolEvent};
use serde_json::{Value, json};

pub use self::bindings::IRockPaperScissors as Rps;
use super::*;

mod bindings {
    alloy::sol!("contracts/IRockPaperScissors.sol");
}

/// 0.001 ether. The usual stake is ten, of which a winner gains eight and a loser who reveals loses nine.
pub const FINNEY: i128 = 10i128.pow(15);
pub const GWEI: i128 = 10i128.pow(9);
pub const ROCK: &str = "rock --stake 0.01ether";
pub const PAPER: &str = "paper --stake 0.01ether";

/// anvil with the contract on it, and a home that points at both. Other players can be worked by hand.
pub struct Table {
    pub node: Node,
    pub home: Home,
    pub contract: Address,
    /// Whom the binary plays as, unless it is told otherwise.
    pub player: Address,
    /// What its proxies act as.
    pub flavour: Flavour,
    _anvil: Process,
}

impl Deref for Table {
    type Target = Home;

    fn deref(&self) -> &Home {
        &self.home
    }
}

impl Table {
    pub fn new(deploy: &str) -> Self {
        Self::on("", deploy)
    }

    pub fn on(anvil: &str, deploy: &str) -> Self {
        Self::over(start_anvil(anvil), Home::new(), ALICE, deploy)
    }

    /// Not a dev chain: Dana plays, and the first 21 blocks were a second apart.
    pub fn public(chain_id: u64, deploy: &str) -> Self {
        let mut home = Home::new();
        home.flags = format!("--yes --private-key {DANA_KEY}");
        Self::over(start_public_anvil(chain_id), home, DANA, deploy)
    }

    fn over((_anvil, node): (Process, Node), mut home: Home, player: Address, deploy: &str) -> Self {
        home.variables.push(("ETH_RPC_URL", node.url.clone()));
        let contract = home.json(&format!("deploy {deploy}"))["address"].as_str().unwrap().parse().unwrap();
        home.variables.push(("RPS_CONTRACT", format!("{contract}")));
        Self { node, home, contract, player, flavour: Flavour::Plain, _anvil }
    }

    /// Bob offers rock at 10, 20, 30… finneys and reveals, and the player has joined each with paper.
    pub fn pair(&self, matches: i128) {
        for number in 0..matches {
            self.stake(BOB, 10 * (number + 1));
            self.run(&format!("make paper --stake {}finney", 10 * (number + 1))).ok();
            self.reveal(BOB, 2 * number as u64);
        }
    }

    /// Bob offers rock, and Carol joins with rock: a tie, sent with no client.
    pub fn tie(&self, number: u64) {
        for who in [BOB, CAROL] {
            self.stake(who, 10);
        }
        for (who, side) in [(BOB, 0), (CAROL, 1)] {
            self.reveal(who, 2 * number + side);
        }
    }

    /// Another machine, which knows only the node and the contract.
    pub fn newcomer(&self) -> Home {
        let mut home = Home::new();
        home.variables = self.home.variables.clone();
        home
    }

    /// The player has won all the matches of `pair`.
    #[track_caller]
    pub fn expect_wins(&self, matches: i128) {
        let tens = matches * (matches + 1) / 2;
        self.expect_money(8 * tens, -9 * tens, tens);
    }

    /// Mines a block now and then, each with this base fee, until the process ends.
    pub fn mine_until_done(&self, process: &mut Process, base_fee: i128) -> Output {
        let mine = || {
            self.node.mine_at_base_fee(base_fee);
            std::thread::sleep(std::time::Duration::from_millis(200));
            process.has_ended()
        };
        eventually(|| "the match to end".into(), mine);
        process.finish().ok()
    }

    /// From now on the binary reaches the node through a proxy.
    pub fn behind(&mut self, rule: impl Rule) -> Proxy {
        let proxy = Proxy::acting_as(self.flavour, &self.node, rule);
        self.home.variables.push(("ETH_RPC_URL", proxy.url.clone()));
        proxy
    }

    pub fn view<C: SolCall>(&self, call: C) -> C::Return {
        let answer =
            self.node.rpc("eth_call", json!([{"to": self.contract, "data": Bytes::from(call.abi_encode())}, "latest"]));
        C::abi_decode_returns(&serde_json::from_value::<Bytes>(answer).unwrap()).unwrap()
    }

    /// Sends as one of anvil's accounts, and waits for the receipt unless mining is off.
    pub fn send(&self, from: Address, call: impl SolCall, value: i128) {
        let data = Bytes::from(call.abi_encode());
        let transaction = json!({"from": from, "to": self.contract, "data": data, "value": quantity(value), "gas": quantity(900_000)});
        let mines = self.node.rpc("anvil_getAutomine", json!([])) == true;
        let hash = self.node.rpc("eth_sendTransaction", json!([transaction]));
        eventually(
            || "a receipt".into(),
            || !mines || !self.node.rpc("eth_getTransactionReceipt", json!([hash])).is_null(),
        );
    }

    /// `who` stakes on rock.
    pub fn stake(&self, who: Address, finneys: i128) {
        self.send(who, Rps::makeAmoveCall { hash: rock_of(who) }, finneys * FINNEY);
    }

    pub fn reveal(&self, who: Address, index: u64) {
        self.send(who, Rps::showMyMoveCall { index: U256::from(index), nonce: who.to_string() }, 0);
    }

    /// Leaves the mark of this many matches at once, in the slot of the contract's counters.
    pub fn add_empty_tables(&self, count: i128) {
        let counters = number(&self.node.rpc("eth_getStorageAt", json!([self.contract, "0x3", "latest"])));
        self.node
            .rpc("anvil_setStorageAt", json!([self.contract, "0x3", format!("0x{:064x}", counters + (count << 40))]));
    }

    pub fn live(&self) -> Vec<Rps::Match> {
        self.view(Rps::liveMatchesCall { cursor: 0, limit: 1000 }).page
    }

    /// Meanwhile Bob joins any offer of ten finneys with rock, and reveals at once.
    pub fn against_bob<T>(&self, work: impl FnOnce() -> T) -> T {
        let answer_all = || {
            for found in self.live() {
                self.answer_as_bob(&found);
            }
        };
        meanwhile(answer_all, work)
    }

    fn answer_as_bob(&self, found: &Rps::Match) {
        let is_offer = found.commitments[1].is_zero();
        match found.players.iter().position(|player| *player == BOB) {
            None if is_offer => self.stake(BOB, 10),
            Some(seat) if !is_offer && found.moves[seat] == 255 => {
                self.reveal(BOB, found.index.to::<u64>() + seat as u64)
            }
            _ => {}
        }
    }

    pub fn stakes_of(&self, player: Address) -> usize {
        let topics = json!([Rps::MakeAmove::SIGNATURE_HASH, player.into_word()]);
        let logs: Value =
            self.node.rpc("eth_getLogs", json!([{"address": self.contract, "fromBlock": "0x0", "topics": topics}]));
        logs.as_array().unwrap().len()
    }

    /// Checks to the wei, in finneys: the player's and Bob's gains before gas, and what the contract holds.
    #[track_caller]
    pub fn expect_money(&self, alice: i128, bob: i128, held: i128) {
        assert_eq!(
            (self.node.gains([self.player, BOB]), self.node.balance(self.contract)),
            ([alice * FINNEY, bob * FINNEY], held * FINNEY)
        );
    }

    /// The player's paper beat Bob's rock, and was staked once.
    #[track_caller]
    pub fn expect_one_win(&self) {
        self.expect_money(8, -9, 1);
        assert_eq!(self.stakes_of(self.player), 1);
    }
}

pub fn rock_of(who: Address) -> B256 {
    keccak256([&[0], who.to_string().as_bytes()].concat())
}
