//! Where other machines could reach this one.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket};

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
