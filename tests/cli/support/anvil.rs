use std::process::Command;
use std::sync::{Arc, RwLock};

use alloy::primitives::{Address, U256, address};
use serde_json::{Value, json};

use super::{Home, Process, tool};

pub const DEPLOYER: Address = address!("0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266");
pub const ALICE: Address = address!("0x70997970C51812dc3A010C7d01b50e0d17dc79C8");
pub const BOB: Address = address!("0x3C44CdDdB6a900fa2b585dd299e03d12FA4293BC");
pub const CAROL: Address = address!("0x90F79bf6EB2c4f870365E785982E1f101E93b906");
pub const ALICE_KEY: &str = "0x59c6995e998f97a5a0044966f0945389dc9e86dae88c7a8412f4603b6b78690d";
/// Not a well-known key, and so accepted off dev chains.
pub const DANA_KEY: &str = "0x1111111111111111111111111111111111111111111111111111111111111111";
pub const DANA: Address = address!("0x19E7E376E7C213B7E7e7e46cc70A5dD086DAff2A");
pub const CREATE2_DEPLOYER: Address = address!("0x4e59b44847b379578588920cA78FbF26c0B4956C");
pub const FUNDS: i128 = 10_000 * 10i128.pow(18);
pub const SEPOLIA: &str = "--chain-id 11155111";

/// Starts anvil on a free port. It mines on demand unless told otherwise.
pub fn start_anvil(arguments: &str) -> (Process, Node) {
    let mut command = Command::new(tool("anvil"));
    command.args(["--port", "0"]).args(arguments.split_whitespace());
    let mut process = Process::piped(command);
    process.expect("Listening on ").expect("\n");
    let url = format!("http://{}", process.text().split_once("Listening on ").unwrap().1.lines().next().unwrap());
    (process, Node::at(&url))
}

/// A chain that is not a dev chain, and whose first 21 blocks were a second apart.
pub fn start_public_anvil(chain_id: u64) -> (Process, Node) {
    let start = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() - 22;
    let (anvil, node) = start_anvil(&format!("--chain-id {chain_id} --timestamp {start}"));
    node.rpc("anvil_setBlockTimestampInterval", json!([1]));
    node.mine(21);
    node.set_balance(DANA, FUNDS);
    (anvil, node)
}

/// Starts `rps node` on a free port.
pub fn start_node(home: &Home, arguments: &str) -> (Process, Node) {
    let mut process = home.start(&format!("node --port 0 {arguments}"));
    process.expect("Ctrl-C stops");
    let url = process.text().split_once("running at ").unwrap().1.split(',').next().unwrap().to_owned();
    (process, Node::at(&url))
}

#[derive(Clone)]
pub struct Node {
    pub url: String,
    agent: ureq::Agent,
    /// Every request shares it, also those of a proxy, so that several can be made with none between them.
    turn: Arc<RwLock<()>>,
}

pub fn number(quantity: &Value) -> i128 {
    serde_json::from_value::<U256>(quantity.clone()).unwrap().to()
}

pub fn gas_paid_by(account: Address, receipts: &[Value]) -> i128 {
    let sent = receipts.iter().filter(|receipt| receipt["from"] == json!(account));
    sent.map(|receipt| number(&receipt["gasUsed"]) * number(&receipt["effectiveGasPrice"])).sum()
}

pub fn quantity(number: i128) -> String {
    format!("{number:#x}")
}

impl Node {
    pub fn at(url: &str) -> Self {
        Self { url: url.into(), agent: ureq::Agent::config_builder().proxy(None).build().into(), turn: Arc::default() }
    }

    /// The whole reply, or `None` if the node is gone.
    pub fn reply(&self, method: &str, params: &Value) -> Option<Value> {
        let _turn = self.turn.read().unwrap();
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let mut response =
            self.agent.post(&self.url).content_type("application/json").send(request.to_string()).ok()?;
        serde_json::from_reader(response.body_mut().as_reader()).ok()
    }

    #[track_caller]
    pub fn rpc(&self, method: &str, params: Value) -> Value {
        let mut reply = self.reply(method, &params).unwrap();
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    pub fn block(&self) -> i128 {
        number(&self.rpc("eth_blockNumber", json!([])))
    }

    pub fn mine(&self, blocks: i128) {
        self.rpc("anvil_mine", json!([quantity(blocks)]));
    }

    /// A block with no room for any transaction. anvil refuses transactions while its gas limit is so low, which a full
    /// chain does not, so whatever comes through a proxy waits until the limit is back.
    pub fn mine_full_block(&self) {
        let _alone = self.turn.write().unwrap();
        let node = Self { turn: Arc::default(), ..self.clone() };
        node.rpc("evm_setBlockGasLimit", json!([quantity(20_000)]));
        node.mine(1);
        node.rpc("evm_setBlockGasLimit", json!([quantity(30_000_000)]));
    }

    pub fn mine_at_base_fee(&self, wei: i128) {
        self.rpc("anvil_setNextBlockBaseFeePerGas", json!([quantity(wei)]));
        self.mine(1);
    }

    pub fn automine(&self, on: bool) {
        self.rpc("evm_setAutomine", json!([on]));
    }

    pub fn balance(&self, account: Address) -> i128 {
        number(&self.rpc("eth_getBalance", json!([account, "latest"])))
    }

    pub fn set_balance(&self, account: Address, wei: i128) {
        self.rpc("anvil_setBalance", json!([account, quantity(wei)]));
    }

    /// The transactions in the pool.
    pub fn pool(&self) -> Vec<Value> {
        let content = self.rpc("txpool_content", json!([]));
        let senders = ["pending", "queued"].into_iter().flat_map(|kind| content[kind].as_object().unwrap().values());
        senders.flat_map(|by_nonce| by_nonce.as_object().unwrap().values().cloned()).collect()
    }

    pub fn await_pool(&self, size: usize) -> Vec<Value> {
        let mut pool = Vec::new();
        super::eventually(
            || format!("{size} transactions in the pool"),
            || {
                pool = self.pool();
                pool.len() == size
            },
        );
        pool
    }

    pub fn receipts(&self) -> Vec<Value> {
        (1..=self.block())
            .flat_map(|block| {
                self.rpc("eth_getBlockReceipts", json!([quantity(block)])).as_array().cloned().unwrap_or_default()
            })
            .collect()
    }

    pub fn reverted_count(&self) -> usize {
        self.receipts().iter().filter(|receipt| receipt["status"] == "0x0").count()
    }

    /// What each account has gained, apart from the gas that its mined transactions paid.
    pub fn gains<const N: usize>(&self, accounts: [Address; N]) -> [i128; N] {
        let receipts = self.receipts();
        accounts.map(|account| self.balance(account) + gas_paid_by(account, &receipts) - FUNDS)
    }
}
