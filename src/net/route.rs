//! How a host and a guest reach each other.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use alloy::primitives::B256;

use super::{EndpointOptions, Protocol, RelayUrl, public_relays};
use crate::rules::invitation::Ticket;

/// The longest message is terms with 255 moves.
const PROTOCOL: Protocol = Protocol { name: b"rps/invite/1", longest_message: 1 << 16 };

#[derive(Clone)]
pub struct Route {
    pub is_direct: bool,
    /// Where a direct host listens. With 0, any free port will do.
    pub port: u16,
    /// Relays in place of the public ones.
    pub relays: Vec<RelayUrl>,
}

impl Route {
    pub fn of(ticket: &Ticket) -> Self {
        Self { is_direct: !ticket.addresses.is_empty(), port: 0, relays: ticket.relays.clone() }
    }

    pub fn relays_in_use(&self) -> Vec<RelayUrl> {
        if self.relays.is_empty() && !self.is_direct { public_relays() } else { self.relays.clone() }
    }

    /// A direct endpoint takes the ports of `earlier` addresses, and otherwise the route's.
    pub(super) fn endpoint_options(&self, key: B256, earlier: &[SocketAddr]) -> EndpointOptions {
        let with_port = |ip: IpAddr| {
            let same_family = earlier.iter().find(|address| address.is_ipv4() == ip.is_ipv4());
            SocketAddr::new(ip, same_family.map_or(self.port, SocketAddr::port))
        };
        let everywhere = [IpAddr::from(Ipv4Addr::UNSPECIFIED), Ipv6Addr::UNSPECIFIED.into()];
        let sockets = if self.is_direct { everywhere.map(with_port).into() } else { Vec::new() };
        EndpointOptions { protocol: PROTOCOL, key, sockets, relays: self.relays_in_use() }
    }
}
