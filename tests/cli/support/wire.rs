//! Lines of JSON over iroh on loopback, for tests that play another client.

use std::net::SocketAddr;
use std::sync::Arc;

use alloy::primitives::{B256, keccak256};
use iroh::endpoint::{Connection, RecvStream, SendStream, presets};
use iroh::{Endpoint, EndpointAddr, EndpointId};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::runtime::Runtime;

use super::{checkout, runtime};

#[derive(Clone)]
pub struct Socket {
    endpoint: Endpoint,
    protocol: &'static str,
    runtime: Arc<Runtime>,
}

/// Dropping it closes the connection.
pub struct Wire {
    writer: SendStream,
    reader: BufReader<RecvStream>,
    connection: Connection,
    socket: Socket,
}

impl Socket {
    pub fn bind(protocol: &'static str) -> Self {
        let runtime = Arc::new(runtime());
        let endpoint = runtime.block_on(async {
            let resolver = iroh::dns::DnsResolver::builder().disable_fallback().build();
            let builder = Endpoint::builder(presets::Minimal).clear_ip_transports().dns_resolver(resolver);
            builder.alpns(vec![protocol.into()]).bind_addr("127.0.0.1:0").unwrap().bind().await.unwrap()
        });
        Self { endpoint, protocol, runtime }
    }

    pub fn id(&self) -> B256 {
        self.endpoint.id().as_bytes().into()
    }

    pub fn port(&self) -> u16 {
        self.endpoint.bound_sockets()[0].port()
    }

    pub fn dial(&self, id: B256, port: u16) -> Wire {
        let address = SocketAddr::from(([127, 0, 0, 1], port));
        let host = EndpointAddr::new(EndpointId::from_bytes(&id.0).unwrap()).with_ip_addr(address);
        self.runtime.block_on(async {
            let connection = self.endpoint.connect(host, self.protocol.as_bytes()).await.unwrap();
            self.wire(connection.open_bi().await.unwrap(), connection)
        })
    }

    pub fn answer(&self) -> Wire {
        self.runtime.block_on(async {
            let connection = self.endpoint.accept().await.unwrap().await.unwrap();
            self.wire(connection.accept_bi().await.unwrap(), connection)
        })
    }

    fn wire(&self, (writer, reader): (SendStream, RecvStream), connection: Connection) -> Wire {
        Wire { writer, reader: BufReader::new(reader), connection, socket: self.clone() }
    }
}

impl Wire {
    pub fn remote_id(&self) -> B256 {
        self.connection.remote_id().as_bytes().into()
    }

    pub fn send(&mut self, line: impl std::fmt::Display) {
        let _ = self.socket.runtime.block_on(self.writer.write_all(format!("{line}\n").as_bytes()));
    }

    pub fn hang_up(&self) {
        self.connection.close(0u8.into(), b"");
    }

    /// `None` once the other side has hung up.
    pub fn hear(&mut self) -> Option<Value> {
        let mut line = String::new();
        self.socket.runtime.block_on(self.reader.read_line(&mut line)).ok()?;
        serde_json::from_str(&line).ok()
    }

    pub fn hear_a(&mut self, kind: &str) -> Value {
        std::iter::from_fn(|| self.hear()).find(|message| message["type"] == kind).unwrap()
    }
}

/// The manual's own spelling of an EIP-712 type.
pub fn type_hash(name: &str) -> B256 {
    let manual = std::fs::read_to_string(checkout().join("docs/series-protocol.md")).unwrap();
    keccak256(manual.lines().find(|line| line.starts_with(&format!("{name}("))).unwrap())
}
