//! A loopback endpoint in front of anvil that behaves as public ones do: no logs, no filters, and a strict pool.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use alloy::consensus::{Transaction, TxEnvelope};
use alloy::eips::Decodable2718;
use alloy::primitives::{Bytes, hex, keccak256};
use alloy::sol_types::SolCall;
use nix::unistd::Pid;
use serde_json::{Value, json};

use super::{Flavour, Node, Signal, number};

/// It is part of the proxy's URL, and must never be printed.
pub const API_KEY: &str = "5ecre7-api-key";

pub trait Rule: Fn(&Request) -> Reply + Send + Sync + 'static {}
impl<F: Fn(&Request) -> Reply + Send + Sync + 'static> Rule for F {}

#[derive(Clone)]
pub struct Request {
    /// From 0.
    pub number: usize,
    pub method: String,
    pub params: Value,
    pub user_agent: Option<String>,
    pub node: Node,
    pub flavour: Flavour,
}

pub enum Reply {
    Json(Value),
    Status(u16),
    /// A status, further header lines, and a body.
    Http(u16, &'static str, String),
    HangUp,
}

impl Reply {
    pub fn result(result: Value) -> Self {
        Self::Json(json!({"jsonrpc": "2.0", "id": 1, "result": result}))
    }

    pub fn error(code: i64, message: &str) -> Self {
        Self::Json(json!({"jsonrpc": "2.0", "id": 1, "error": {"code": code, "message": message}}))
    }
}

impl Request {
    pub fn transaction(&self) -> Option<TxEnvelope> {
        let signed: Bytes =
            serde_json::from_value(self.params[0].clone()).ok().filter(|_| self.method == "eth_sendRawTransaction")?;
        TxEnvelope::decode_2718_exact(&signed).ok()
    }

    /// Whether it sends a transaction that calls this function.
    pub fn sends<C: SolCall>(&self) -> bool {
        self.transaction().is_some_and(|transaction| transaction.input().starts_with(&C::SELECTOR))
    }

    /// Whether it sends, estimates or calls this function.
    pub fn carries<C: SolCall>(&self) -> bool {
        self.sends::<C>()
            || self.params[0]["data"].as_str().is_some_and(|data| data.starts_with(&hex::encode_prefixed(C::SELECTOR)))
    }

    pub fn forward(&self) -> Reply {
        if self.method == "eth_getLogs" {
            Reply::error(-32601, "method not supported")
        } else {
            self.forward_with_logs()
        }
    }

    pub fn forward_with_logs(&self) -> Reply {
        self.flavour.answer(self)
    }

    /// The blocks that it asks for the logs of.
    pub fn log_range(&self) -> Option<(i128, i128)> {
        (self.method == "eth_getLogs")
            .then(|| (number(&self.params[0]["fromBlock"]), number(&self.params[0]["toBlock"])))
    }

    pub fn asks_for_the_head(&self) -> bool {
        self.method == "eth_getBlockByNumber" && self.params[0] == "latest"
    }

    /// Forwards it, and changes the result.
    pub fn altered(&self, alter: impl FnOnce(&mut Value)) -> Reply {
        let mut reply = self.forward();
        if let Reply::Json(Value::Object(reply)) = &mut reply {
            reply.get_mut("result").filter(|result| !result.is_null()).map(alter);
        }
        reply
    }
}

/// A rule under which each look finds a new block hash, so that the client never concludes that blocks have stopped.
pub fn never_stalling(request: &Request) -> Reply {
    if request.asks_for_the_head() {
        request.altered(|head| head["hash"] = json!(keccak256(request.number.to_string())))
    } else {
        request.forward()
    }
}

/// A rule for a busy dev chain: other people's transactions make 70 blocks while each stake is on its way.
pub fn overtaking_stakes() -> impl Rule {
    let turn = Mutex::new(());
    move |request: &Request| {
        // Held throughout: a stake that is seen to expire unmined is not tried again.
        let _turn = turn.lock().unwrap();
        if request.transaction().is_none_or(|transaction| transaction.value().is_zero()) {
            return request.forward();
        }
        request.node.mine(70);
        let (before, reply) = (request.node.block(), request.forward());
        super::eventually(|| "its block".into(), || request.node.block() > before);
        reply
    }
}

pub struct Proxy {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Proxy {
    pub fn start(node: &Node, rule: impl Rule) -> Self {
        Self::acting_as(Flavour::Plain, node, rule)
    }

    pub fn acting_as(flavour: Flavour, node: &Node, rule: impl Rule) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy =
            Self { url: format!("http://{}/v3/{API_KEY}", listener.local_addr().unwrap()), requests: Arc::default() };
        let (node, rule, requests) = (node.clone(), Arc::new(rule), proxy.requests.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (node, rule, requests) = (node.clone(), rule.clone(), requests.clone());
                std::thread::spawn(move || serve(stream, &node, flavour, &*rule, &requests));
            }
        });
        proxy
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// The different transactions that called this function, in order.
    pub fn sent<C: SolCall>(&self) -> Vec<TxEnvelope> {
        let mut sent: Vec<_> =
            self.requests().iter().filter(|request| request.sends::<C>()).filter_map(Request::transaction).collect();
        sent.dedup();
        sent
    }
}

/// A bare HTTP/1.1 loop, since a test must be able to hang up in mid-request.
fn serve(
    mut stream: TcpStream,
    node: &Node,
    flavour: Flavour,
    rule: &impl Rule,
    requests: &Mutex<Vec<Request>>,
) -> Option<()> {
    let mut reader = BufReader::new(stream.try_clone().ok()?);
    loop {
        let headers: Vec<String> =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let length =
            headers.iter().find_map(|header| header.to_lowercase().strip_prefix("content-length: ")?.parse().ok())?;
        let body: Value = serde_json::from_reader(reader.by_ref().take(length)).ok()?;
        let request = {
            let mut requests = requests.lock().unwrap();
            let request = Request {
                number: requests.len(),
                method: body["method"].as_str()?.into(),
                params: body["params"].clone(),
                user_agent: headers.iter().find_map(|header| Some(header.strip_prefix("user-agent: ")?.into())),
                node: node.clone(),
                flavour,
            };
            requests.push(request.clone());
            request
        };
        let unsupported = ["Filter", "Sync", "subscribe"].iter().any(|word| request.method.contains(word));
        let reply = if unsupported { Reply::error(-32601, "method not supported") } else { rule(&request) };
        let (status, more, body) = match reply {
            Reply::Json(json) => (200, "", json.to_string()),
            Reply::Status(status) => (status, "", format!("<html>no service for {API_KEY}</html>")),
            Reply::Http(status, more, body) => (status, more, body),
            Reply::HangUp => return None,
        };
        stream
            .write_all(format!("HTTP/1.1 {status} X\r\n{more}content-length: {}\r\n\r\n{body}", body.len()).as_bytes())
            .ok()?;
    }
}

/// The process to kill, and how many of its requests to let pass first.
pub type Victim = Arc<Mutex<Option<(Pid, usize)>>>;

pub fn killing(victim: Victim, after_forwarding: bool) -> impl Rule {
    move |request: &Request| {
        let mut victim = victim.lock().unwrap();
        let Some((process, _)) = victim.take_if(|(_, passes)| *passes == 0) else {
            if let Some((_, passes)) = victim.as_mut() {
                *passes -= 1;
            }
            drop(victim);
            return request.forward();
        };
        if after_forwarding {
            request.forward();
        }
        let _ = nix::sys::signal::kill(process, Signal::SIGKILL);
        Reply::HangUp
    }
}
