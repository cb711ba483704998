use iroh_relay::server::{RelayConfig, Server, ServerConfig};
use tokio::runtime::Runtime;

pub fn runtime() -> Runtime {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap()
}

/// An iroh relay on loopback, until it is dropped.
pub struct Relay {
    pub port: u16,
    pub url: String,
    _server: Server,
    _runtime: Runtime,
}

impl Relay {
    /// Port 0 picks a free one.
    pub fn start(port: u16) -> Self {
        let (_runtime, mut config) = (runtime(), ServerConfig::default());
        config.relay = Some(RelayConfig::new(([127, 0, 0, 1], port)));
        let _server = _runtime.block_on(Server::spawn(config)).unwrap();
        let address = _server.http_addr().unwrap();
        Self { port: address.port(), url: format!("http://{address}"), _server, _runtime }
    }
}
