//! Where other machines could reach this one.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket};

use reqwest::{Client, Url};

use crate::Result;
use crate::system::http;

/// This machine's addresses on its networks, IPv4 first. It is empty if there is only loopback.
pub fn own_addresses() -> Vec<IpAddr> {
    let mut interfaces = netdev::get_interfaces();
    interfaces.retain(|interface| interface.is_up() && !interface.is_loopback());
    // A VPN or a container's bridge is less likely to lead to the other player.
    interfaces.sort_by_key(|interface| (interface.is_point_to_point(), !interface.is_physical()));
    let mut addresses: Vec<IpAddr> = interfaces.iter().flat_map(netdev::Interface::ip_addrs).collect();
    // A link-local IPv6 address means nothing without the name of the dialling machine's interface.
    addresses.retain(|address| !matches!(address, IpAddr::V6(address) if address.is_unicast_link_local()));
    addresses.sort_by_key(IpAddr::is_ipv6);
    addresses
}

/// The first of them that is IPv4, or else loopback.
pub fn own_ipv4_address() -> Ipv4Addr {
    match own_addresses().first() {
        Some(IpAddr::V4(address)) => *address,
        _ => Ipv4Addr::LOCALHOST,
    }
}

/// The address from which this machine would send to `remote`. This only picks a route, and sends nothing.
pub fn ipv4_address_towards(remote: SocketAddr) -> Option<Ipv4Addr> {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).ok()?;
    socket.connect(remote).ok()?;
    if let IpAddr::V4(address) = socket.local_addr().ok()?.ip() { Some(address) } else { None }
}

/// Whether packets to this address stay off the internet: it is private, or on a network of this machine's.
pub fn is_on_local_network(address: IpAddr) -> bool {
    let interfaces = netdev::get_interfaces();
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let is_neighbour =
                interfaces.iter().flat_map(|interface| &interface.ipv4).any(|net| net.contains(&address));
            address.is_loopback() || address.is_private() || address.is_link_local() || is_neighbour
        }
        IpAddr::V6(address) => {
            let is_neighbour =
                interfaces.iter().flat_map(|interface| &interface.ipv6).any(|net| net.contains(&address));
            address.is_loopback() || address.is_unique_local() || address.is_unicast_link_local() || is_neighbour
        }
    }
}

/// Whether the URL leads to this machine or its network, which a proxy could not reach.
pub fn is_nearby(url: &Url) -> bool {
    http::is_loopback(url) || http::address_in(url).is_some_and(is_on_local_network)
}

/// For a relay, or for another rps.
pub(super) fn client_for(url: &Url) -> Result<Client> {
    http::client(url, is_nearby(url))
}

/// WSL 2 is behind a NAT unless its networking is mirrored, and no other machine can then reach its addresses.
pub fn is_behind_wsl_nat() -> bool {
    let ask_mode = || std::process::Command::new("wslinfo").arg("--networking-mode").output();
    std::env::var_os("WSL_DISTRO_NAME").is_some() && ask_mode().is_ok_and(|mode| mode.stdout.trim_ascii() == b"nat")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_private_addresses_and_neighbours_are_local() {
        let is_local = |text: &str| is_on_local_network(text.parse().unwrap());
        assert!(
            ["127.0.0.1", "10.1.2.3", "192.168.0.9", "::1", "fd12::1", "::ffff:10.0.0.1"].into_iter().all(is_local)
        );
        assert!(!["203.0.113.7", "2001:db8::7", "::ffff:203.0.113.7"].into_iter().any(is_local));
        assert!(own_addresses().into_iter().all(is_on_local_network));
    }
}
