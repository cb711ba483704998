//! What other machines reach of a dev chain: reads, signed transactions, a faucet and names, and none of anvil's own powers.

mod limits;
mod names;

use std::convert::Infallible;
use std::sync::Arc;

use alloy::primitives::{Address, U64};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, mpsc};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use self::limits::{Budget, MeteredReply, NoRoom, REPLY_BYTES_IN_ALL};
pub use self::names::RoomNames;
use self::names::{NAMES_METHOD, SET_NAME_METHOD};
use super::dev_chain::{CONTRACT_METHOD, FAUCET_METHOD};
use super::{Chain, RpcUrl};
use crate::Result;
use crate::net::server;
use crate::system::waits::Wait;

/// The methods that are passed to the node. All others are refused, including any that anvil gains later.
const PASSED: [&str; 27] = [
    "eth_blobBaseFee",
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
    "eth_getBlockTransactionCountByHash",
    "eth_getBlockTransactionCountByNumber",
    "eth_getCode",
    "eth_getLogs",
    "eth_getStorageAt",
    "eth_getTransactionByBlockNumberAndIndex",
    "eth_getTransactionByHash",
    "eth_getTransactionCount",
    "eth_getTransactionReceipt",
    "eth_maxPriorityFeePerGas",
    "eth_sendRawTransaction",
    "eth_sendRawTransactionSync",
    "eth_syncing",
    "net_listening",
    "net_version",
    "web3_clientVersion",
];
/// The largest deployment takes about 80 kB.
const MAX_REQUEST_BYTES: usize = 128 << 10;
/// ethers sends this many calls in one request.
const MAX_BATCH: usize = 100;
const MAX_CALL_GAS: u64 = 30_000_000;
const UNAVAILABLE: (i64, &str) = (-32603, "the chain is unavailable");

pub struct Gateway {
    node: RpcUrl,
    client: reqwest::Client,
    chain: Chain,
    contract: Address,
    names: RoomNames,
}

/// Why a whole request gets no answer.
type HttpFailure = (StatusCode, &'static str);

impl From<NoRoom> for HttpFailure {
    fn from(why: NoRoom) -> Self {
        match why {
            NoRoom::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, "the reply is over 8 MiB"),
            NoRoom::Busy => (StatusCode::TOO_MANY_REQUESTS, "too many replies are waiting to be read"),
        }
    }
}

fn refusal(id: &Value, code: i64, message: &str) -> Bytes {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}).to_string().into()
}

impl Gateway {
    /// `chain` is the one at `node`.
    pub fn new(node: RpcUrl, chain: Chain, contract: Address, names: RoomNames) -> Result<Self> {
        let client = crate::system::http::client_for(&node.0)?;
        Ok(Self { client, node, chain, contract, names })
    }

    pub async fn serve(self, listener: TcpListener) -> Infallible {
        let gateway = Arc::new(self);
        let reply_memory = Arc::new(Semaphore::new(REPLY_BYTES_IN_ALL));
        let new_budget = || Budget::new(reply_memory.clone());
        server::accept(listener, new_budget, |stream, budget| gateway.clone().serve_one(stream, budget)).await
    }

    /// Closes the connection if a reply is left unread for long, since that holds memory which others need.
    async fn serve_one(self: Arc<Self>, stream: TcpStream, budget: Arc<Budget>) {
        let (replies, mut unwritten) = mpsc::unbounded_channel();
        let service = service_fn(|request| self.respond(request, &budget, &replies));
        let mut server = http1::Builder::new();
        server
            .timer(TokioTimer::new())
            .header_read_timeout(Wait::GatewayClient.duration())
            .max_buf_size(MAX_REQUEST_BYTES);
        let is_left_unread = async {
            while let Some(written) = unwritten.recv().await
                && timeout(Wait::GatewayClient.duration(), written.cancelled_owned()).await.is_ok()
            {}
        };
        tokio::select! {
            _ = server.serve_connection(TokioIo::new(stream), service) => {}
            () = is_left_unread => {}
        }
    }

    /// `replies` is sent a token that is cancelled once the reply has been written.
    async fn respond(
        &self,
        request: Request<Incoming>,
        budget: &Budget,
        replies: &mpsc::UnboundedSender<CancellationToken>,
    ) -> Result<Response<Full<Bytes>>, Infallible> {
        let (status, body) = match self.answer_all(request, budget).await {
            Ok(reply) => {
                let written = CancellationToken::new();
                let _ = replies.send(written.clone());
                (StatusCode::OK, reply.into_body(written.drop_guard()))
            }
            Err((status, why)) => (status, refusal(&Value::Null, -32600, why)),
        };
        let mut response = Response::new(Full::new(body));
        *response.status_mut() = status;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        Ok(response)
    }

    async fn answer_all(&self, request: Request<Incoming>, budget: &Budget) -> Result<MeteredReply, HttpFailure> {
        const TOO_MANY: HttpFailure = (StatusCode::TOO_MANY_REQUESTS, "too many requests from this machine");
        if request.method() != Method::POST {
            return Err((StatusCode::METHOD_NOT_ALLOWED, "this is the JSON-RPC gateway of an rps room"));
        }
        let body =
            timeout(Wait::GatewayClient.duration(), Limited::new(request.into_body(), MAX_REQUEST_BYTES).collect())
                .await;
        if !budget.requests.admit(1) {
            return Err(TOO_MANY);
        }
        let Ok(Ok(body)) = body else {
            return Err((StatusCode::PAYLOAD_TOO_LARGE, "the request is over 128 KiB, or too slow"));
        };
        let mut reply = MeteredReply::default();
        match serde_json::from_slice(&body.to_bytes()) {
            Ok(Value::Array(batch)) if (1..=MAX_BATCH).contains(&batch.len()) => {
                if !budget.requests.admit(batch.len() - 1) {
                    return Err(TOO_MANY);
                }
                for (place, request) in batch.iter().enumerate() {
                    reply.add(if place == 0 { b"[" } else { b"," }, budget)?;
                    self.answer(request, &mut reply, budget).await?;
                }
                reply.add(b"]", budget)?;
            }
            Ok(Value::Array(_)) => return Err((StatusCode::PAYLOAD_TOO_LARGE, "a batch has 1 to 100 requests")),
            Ok(request) => self.answer(&request, &mut reply, budget).await?,
            Err(_) => return Err((StatusCode::BAD_REQUEST, "the request is not JSON")),
        }
        Ok(reply)
    }

    async fn answer(&self, request: &Value, reply: &mut MeteredReply, budget: &Budget) -> Result<(), NoRoom> {
        let id = &request["id"];
        let params = request.get("params").cloned().unwrap_or(json!([]));
        let method = request["method"].as_str().unwrap_or_default();
        if !PASSED.contains(&method) {
            let answer = match self.answer_itself(method, params).await {
                Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}).to_string().into(),
                Err((code, why)) => refusal(id, code, why),
            };
            return reply.add(&answer, budget);
        }
        let Ok(mut response) = self.pass_on(id, method, params).await else {
            return reply.add(&refusal(id, UNAVAILABLE.0, UNAVAILABLE.1), budget);
        };
        while let Ok(Some(chunk)) = response.chunk().await {
            reply.add(&chunk, budget)?;
        }
        Ok(())
    }

    /// The error has a JSON-RPC code.
    async fn answer_itself(&self, method: &str, params: Value) -> Result<Value, (i64, &'static str)> {
        match method {
            CONTRACT_METHOD => Ok(json!(self.contract)),
            NAMES_METHOD => Ok(json!(self.names.list())),
            SET_NAME_METHOD => {
                let (claim,) = serde_json::from_value(params).map_err(|_| (-32602, "give one signed name"))?;
                self.names.set(claim).map_err(|why| (-32602, why))?;
                Ok(Value::Null)
            }
            FAUCET_METHOD => {
                let (address,) = serde_json::from_value(params).map_err(|_| (-32602, "name one address"))?;
                self.chain.give_play_money(address).await.map_err(|_| UNAVAILABLE)?;
                Ok(Value::Null)
            }
            _ => Err((-32601, "the gateway of this room passes only reads and signed transactions")),
        }
    }

    async fn pass_on(&self, id: &Value, method: &str, mut params: Value) -> reqwest::Result<reqwest::Response> {
        // A call could otherwise name any amount of gas, and keep the node busy for as long.
        if let Some(gas) = params.pointer_mut("/0/gas") {
            *gas = json!(serde_json::from_value::<U64>(gas.take()).unwrap_or(U64::MAX).min(U64::from(MAX_CALL_GAS)));
        }
        // The request is built afresh, so that the node cannot read another method in it than the one that was checked.
        let passed = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        let post = self.client.post(self.node.0.clone()).header(CONTENT_TYPE, "application/json");
        post.timeout(Wait::GatewayClient.duration()).body(passed.to_string()).send().await
    }
}
