//! The host's side of playing from a browser: the `link` that leads to the page, and the `server` from which a local network
//! gets the page's `files` and a `relay`.

mod files;
mod link;
mod relay;
mod server;

pub use self::link::{Links, WATCH, follow_short_link, is_short_link, parse_site};
pub use self::server::{PageServer, USUAL_PORT};
use super::{RelayUrl, Route};
use crate::rules::invitation::{Name, Proposal, Ticket};
use crate::{Error, Result};

/// Where an invitation's page comes from.
pub enum Page {
    Served(PageServer),
    /// Any static host.
    Published(reqwest::Url),
}

impl Page {
    /// Serves the page on this network. The route has the server's relay for browsers, and is direct for terminals.
    pub async fn serve(port: u16) -> Result<(Route, Self)> {
        let server = PageServer::start(port).await?;
        Ok((Route { is_direct: true, port, relays: vec![server.url.clone()] }, Self::Served(server)))
    }

    /// Fails unless a browser that has the page from `site` can use one of the route's relays.
    pub fn published_at(site: &str, route: &Route) -> Result<Self> {
        let site = parse_site(site)?;
        let is_usable = |relay: &RelayUrl| site.scheme() == "http" || relay.scheme() == "https";
        if !route.relays_in_use().iter().any(is_usable) {
            return Err(Error::usage("a browser reaches you only through a relay, which must be https if the page is")
                .with_hint("leave out --direct and --relay, or name such a relay. On a local network, use --web"));
        }
        Ok(Self::Published(site))
    }

    /// From now on the links work.
    pub fn open(&self, ticket: &Ticket, host: &Name, terms: &Proposal) -> Links {
        let fragment = link::fragment(ticket, host, terms);
        match self {
            Self::Served(server) => server.open(link::code_of(ticket), &fragment),
            Self::Published(site) => {
                Links { player: format!("{site}#{fragment}"), projector: format!("{site}#{fragment}{WATCH}") }
            }
        }
    }
}
