//! The host's side of playing from a browser: the `link` that leads to the page, and the `server` from which a local network
//! gets the page's `files` and a `relay`.

mod files;
mod link;
mod relay;
mod server;

pub use self::link::{Links, WATCH, follow_short_link, is_short_link, parse_site};
pub use self::server::{PageServer, USUAL_PORT};
use crate::rules::invitation::{Name, Proposal, Ticket};

/// Where an invitation's page comes from.
pub enum Page {
    Served(PageServer),
    /// Any static host.
    Published(reqwest::Url),
}

impl Page {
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
