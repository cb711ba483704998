//! Which of a ticket's ways to its host a guest must first agree to. Whoever runs an address or a relay learns the guest's
//! own address from the first packet.

use std::net::SocketAddr;

use super::{RelayUrl, Route, is_on_local_network};
use crate::rules::invitation::Ticket;
use crate::system::http::address_in;

/// Takes the addresses that are on the internet out of the ticket.
pub fn take_remote_addresses(ticket: &mut Ticket) -> Vec<SocketAddr> {
    ticket.addresses.extract_if(.., |address| !is_on_local_network(address.ip())).collect()
}

/// Such a relay learns nothing that the host does not.
pub fn is_hosts_own(relay: &RelayUrl, ticket: &Ticket) -> bool {
    ticket.addresses.iter().any(|host| Some(host.ip()) == address_in(relay))
}

pub struct GuestsRoute {
    pub route: Route,
    /// The strangers' relays that only the ticket names.
    pub unasked: Vec<RelayUrl>,
}

impl GuestsRoute {
    pub fn new(ticket: &Ticket, own_relays: Vec<RelayUrl>) -> Self {
        let route = Route::of(ticket);
        let mut unasked = route.relays.clone();
        unasked.retain(|relay| !own_relays.contains(relay));
        // A guest's own relay may be another name for the host's, so it takes the place of any that only the ticket names.
        if !own_relays.is_empty() && !route.is_direct && unasked == route.relays {
            return Self { route: Route { relays: own_relays, ..route }, unasked: Vec::new() };
        }
        unasked.retain(|relay| !is_hosts_own(relay, ticket));
        Self { route, unasked }
    }
}
