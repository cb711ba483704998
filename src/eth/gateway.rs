//! What other machines reach of a dev chain: reads, signed transactions and a faucet, and none of anvil's own powers.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use alloy::primitives::{Address, U64};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use super::dev_chain::{CONTRACT_METHOD, FAUCET_METHOD};
use super::{Chain, Endpoint};
use crate::Result;
use crate::util::lock;
use crate::util::waits::Wait;

/// The methods that are passed to the node. All others are refused, including any that anvil gains later.
const PASSED: [&str; 19] = [
    "eth_blockNumber",
    "eth_call",
    "eth_chainId",
    "eth_estimateGas",
    "eth_feeHistory",
    "eth_gasPrice",
    "eth_getBalance",
    "eth_getBlockByHash",
    "eth_getBlockByNumber",
    "eth_getBlockReceipts",
    "eth_getCode",
    "eth_getLogs",
    "eth_getStorageAt",
    "eth_getTransactionByHash",
    "eth_getTransactionCount",
    "eth_getTransactionReceipt",
    "eth_maxPriorityFeePerGas",
    "eth_sendRawTransaction",
    "net_version",
];
/// The largest deployment takes about 80 kB.
const MAX_REQUEST_BYTES: usize = 128 << 10;
const MAX_BATCH: usize = 20;
const MAX_CALL_GAS: u64 = 30_000_000;
/// The limit for each client machine, which may take two seconds' worth at once.
const REQUESTS_A_SECOND: u32 = 300;
const BURST: Duration = Duration::from_secs(2);
const CONNECTIONS_OF_A_MACHINE: usize = 100;
const MAX_CONNECTIONS: usize = 450;

pub struct Gateway {
    node: Endpoint,
    client: reqwest::Client,
    chain: Chain,
    contract: Address,
    machines: Mutex<HashMap<IpAddr, Arc<Budget>>>,
}

/// The time up to which a machine has spent its requests. Each of its connections holds a reference.
type Budget = Mutex<Instant>;

fn admit(budget: &Budget, requests: usize) -> bool {
    let mut spent_until = lock(budget);
    let now = Instant::now();
    let after = (*spent_until).max(now) + Duration::from_secs(requests as u64) / REQUESTS_A_SECOND;
    let is_admitted = after <= now + BURST;
    if is_admitted {
        *spent_until = after;
    }
    is_admitted
}

fn refusal(id: &Value, code: i64, message: &str) -> Bytes {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}).to_string().into()
}

impl Gateway {
    /// `chain` is the one at `node`.
    pub fn new(node: Endpoint, chain: Chain, contract: Address) -> Result<Self> {
        Ok(Self { client: crate::util::http::client_for(&node.0)?, node, chain, contract, machines: Mutex::default() })
    }

    pub async fn serve(self, listener: TcpListener) -> Infallible {
        let gateway = Arc::new(self);
        let mut connections = JoinSet::new();
        loop {
            let Ok((stream, peer)) = listener.accept().await else {
                // Accepting fails when, for example, this process has run out of files.
                sleep(Duration::from_millis(50)).await;
                continue;
            };
            while connections.try_join_next().is_some() {}
            let Some(budget) = gateway.budget_of(peer.ip()).filter(|_| connections.len() < MAX_CONNECTIONS) else {
                continue;
            };
            let gateway = gateway.clone();
            let _ = stream.set_nodelay(true);
            connections.spawn(async move {
                let service = service_fn(|request| gateway.respond(request, &budget));
                let mut server = http1::Builder::new();
                server
                    .timer(TokioTimer::new())
                    .header_read_timeout(Wait::GatewayClient.duration())
                    .max_buf_size(MAX_REQUEST_BYTES);
                let _ = server.serve_connection(TokioIo::new(stream), service).await;
            });
        }
    }

    /// `None` if the machine has too many connections.
    fn budget_of(&self, machine: IpAddr) -> Option<Arc<Budget>> {
        let mut machines = lock(&self.machines);
        machines.retain(|_, budget| Arc::strong_count(budget) > 1 || *lock(budget) > Instant::now());
        let budget = machines.entry(machine).or_insert_with(|| Arc::new(Mutex::new(Instant::now())));
        (Arc::strong_count(budget) <= CONNECTIONS_OF_A_MACHINE).then(|| budget.clone())
    }

    async fn respond(&self, request: Request<Incoming>, budget: &Budget) -> Result<Response<Full<Bytes>>, Infallible> {
        let (status, body) = match self.answer_all(request, budget).await {
            Ok(body) => (StatusCode::OK, body),
            Err((status, why)) => (status, refusal(&Value::Null, -32600, why)),
        };
        let mut response = Response::new(Full::new(body));
        *response.status_mut() = status;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        Ok(response)
    }

    async fn answer_all(
        &self,
        request: Request<Incoming>,
        budget: &Budget,
    ) -> Result<Bytes, (StatusCode, &'static str)> {
        const TOO_MANY: (StatusCode, &str) = (StatusCode::TOO_MANY_REQUESTS, "too many requests from this machine");
        if request.method() != Method::POST {
            return Err((StatusCode::METHOD_NOT_ALLOWED, "this is the JSON-RPC gateway of an rps room"));
        }
        let body =
            timeout(Wait::GatewayClient.duration(), Limited::new(request.into_body(), MAX_REQUEST_BYTES).collect())
                .await;
        if !admit(budget, 1) {
            return Err(TOO_MANY);
        }
        let Ok(Ok(body)) = body else {
            return Err((StatusCode::PAYLOAD_TOO_LARGE, "the request is over 128 KiB, or too slow"));
        };
        match serde_json::from_slice(&body.to_bytes()) {
            Ok(Value::Array(batch)) if (1..=MAX_BATCH).contains(&batch.len()) => {
                if !admit(budget, batch.len() - 1) {
                    return Err(TOO_MANY);
                }
                let mut answers = Vec::new();
                for request in batch {
                    answers.push(self.answer(request).await);
                }
                Ok([&b"["[..], &answers.join(&b","[..]), b"]"].concat().into())
            }
            Ok(Value::Array(_)) => Err((StatusCode::PAYLOAD_TOO_LARGE, "a batch has 1 to 20 requests")),
            Ok(request) => Ok(self.answer(request).await),
            Err(_) => Err((StatusCode::BAD_REQUEST, "the request is not JSON")),
        }
    }

    async fn answer(&self, request: Value) -> Bytes {
        let id = &request["id"];
        let mut params = request.get("params").cloned().unwrap_or(json!([]));
        let success = |result: Value| json!({"jsonrpc": "2.0", "id": id, "result": result}).to_string().into();
        let method = match request["method"].as_str().unwrap_or_default() {
            CONTRACT_METHOD => return success(json!(self.contract)),
            FAUCET_METHOD => {
                let Ok((address,)) = serde_json::from_value(params) else {
                    return refusal(id, -32602, "name one address");
                };
                let given = self.chain.give_play_money(address).await;
                return given
                    .map_or_else(|_| refusal(id, -32603, "the chain is unavailable"), |()| success(Value::Null));
            }
            method if PASSED.contains(&method) => method,
            _ => return refusal(id, -32601, "the gateway of this room passes only reads and signed transactions"),
        };
        // A call could otherwise name any amount of gas, and keep the node busy for as long.
        if let Some(gas) = params.pointer_mut("/0/gas") {
            *gas = json!(serde_json::from_value::<U64>(gas.take()).unwrap_or(U64::MAX).min(U64::from(MAX_CALL_GAS)));
        }
        // The request is built afresh, so that the node cannot read another method in it than the one that was checked.
        let passed = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        let post = self
            .client
            .post(self.node.0.clone())
            .header(CONTENT_TYPE, "application/json")
            .timeout(Wait::GatewayClient.duration());
        let reply = async { post.body(passed.to_string()).send().await?.bytes().await };
        reply.await.unwrap_or_else(|_| refusal(id, -32603, "the chain is unavailable"))
    }
}
