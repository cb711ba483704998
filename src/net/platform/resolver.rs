//! Finding a relay by its name, as every other program on this machine does. iroh's own resolver fails with a name server
//! whose address is link-local, and with one that ignores questions about IPv6.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use futures_util::future::BoxFuture;
use iroh::dns::{BoxIter, DnsError, Resolver, TxtRecordData};

type Lookup<T> = BoxFuture<'static, Result<BoxIter<T>, DnsError>>;

#[derive(Debug)]
pub struct SystemResolver;

fn look_up<T: Send + 'static>(host: String, of_family: fn(IpAddr) -> Option<T>) -> Lookup<T> {
    Box::pin(async move {
        let found = tokio::net::lookup_host((host, 0))
            .await
            .map_err(|error| DnsError::from(n0_error::AnyError::from(error)))?;
        let addresses: Vec<T> = found.filter_map(|address| of_family(address.ip())).collect();
        Ok(Box::new(addresses.into_iter()) as BoxIter<T>)
    })
}

impl Resolver for SystemResolver {
    fn lookup_ipv4(&self, host: String) -> Lookup<Ipv4Addr> {
        look_up(host, |address| if let IpAddr::V4(address) = address { Some(address) } else { None })
    }

    fn lookup_ipv6(&self, host: String) -> Lookup<Ipv6Addr> {
        look_up(host, |address| if let IpAddr::V6(address) = address { Some(address) } else { None })
    }

    /// iroh reads these only to find an endpoint by its id, which rps never asks of it.
    fn lookup_txt(&self, _host: String) -> Lookup<TxtRecordData> {
        Box::pin(async { Ok(Box::new(std::iter::empty()) as BoxIter<_>) })
    }

    fn clear_cache(&self) {}

    fn reset(&self) -> Box<dyn Resolver> {
        Box::new(Self)
    }
}
