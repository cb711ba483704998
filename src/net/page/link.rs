//! Links to the page. The page reads its invitation from the URL's fragment, which no server sees. A *short link* has only
//! a code, and the host's own server redirects it to the long one.

use alloy::primitives::keccak256;
use reqwest::{StatusCode, Url};

use crate::net::addresses::{client_for, is_nearby};
use crate::rules::invitation::{Name, Proposal, Ticket};
use crate::rules::text::trim_pasted;
use crate::system::http;
use crate::system::waits::Wait;
use crate::{Error, ErrorKind, Result};

/// No two of these look alike from the back of a room.
const CODE_LETTERS: &[u8] = b"abcdefghjkmnpqrstuvwxyz23456789";
const CODE_LENGTH: usize = 6;
/// The end of a long link that takes no seat.
pub const WATCH: &str = "&watch";

pub struct Links {
    pub player: String,
    /// For a view of a knock-out that takes no seat.
    pub projector: String,
}

/// All but the ticket is only for the screen before `Join`, when nothing has been dialled.
pub(super) fn fragment(ticket: &Ticket, host: &Name, terms: &Proposal) -> String {
    let mut fields = vec![("ticket", ticket.to_string()), ("from", host.to_string())];
    fields.push(match terms.of_each_game() {
        Proposal::Series(series) => ("wins", series.wins.to_string()),
        Proposal::Cards(cards) => ("penalties", cards.penalties.to_string()),
        _ => ("stake", "1".into()),
    });
    if let Proposal::KnockOut(terms) = terms {
        fields.push(("players", terms.players.to_string()));
    }
    form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish()
}

/// It follows from the ticket, so that a resumed invitation has the same link.
pub(super) fn code_of(ticket: &Ticket) -> String {
    let hash = keccak256([b"rps code/1", ticket.secret.as_slice()].concat());
    hash[..CODE_LENGTH].iter().map(|byte| char::from(CODE_LETTERS[usize::from(*byte) % CODE_LETTERS.len()])).collect()
}

/// A room's URL has no path, and a long link has its ticket.
pub fn is_short_link(text: &str) -> bool {
    let is_code = |path: &str| path.len() == CODE_LENGTH && path.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let url = Url::parse(text).ok().filter(|url| url.scheme() == "http" && url.fragment().is_none());
    url.is_some_and(|url| url.path_segments().and_then(|mut parts| parts.next()).is_some_and(is_code))
}

/// Gives the long link, which has the ticket.
pub async fn follow_short_link(link: &str) -> Result<String> {
    let url = Url::parse(link).map_err(Error::usage)?;
    let response = client_for(&url)?.get(url).timeout(Wait::Host.duration()).send().await.map_err(|why| {
        Error::new(ErrorKind::Unreachable, format!("nobody answers at this link: {}", http::root_cause(why)))
            .with_hint("check the link, and that you are on the same network as the host")
    })?;
    if response.status() == StatusCode::TOO_MANY_REQUESTS {
        return Err(Error::failed("this machine has tried too many wrong links").with_hint("wait a few seconds"));
    }
    let location = response.headers().get("location").and_then(|location| location.to_str().ok());
    match location {
        Some(long) if Ticket::is_meant_by(long) => Ok(long.into()),
        _ => Err(Error::failed("no invitation has this link").with_hint("check its last six characters")),
    }
}

/// For `--page`.
pub fn parse_site(text: &str) -> Result<Url> {
    let mut url = Url::parse(trim_pasted(text))
        .ok()
        .filter(|url| url.scheme() == "https" || url.scheme() == "http" && is_nearby(url))
        .ok_or_else(|| {
            Error::usage("the page's URL is not https, so anyone on the way could alter the page")
                .with_hint("for example: https://example.com/rps/. On a local network, use --web")
        })?;
    url.set_fragment(None);
    Ok(url)
}
