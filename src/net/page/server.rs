//! The server of `invite --web`: the page, the short link and a relay, on one port.

use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use alloy::primitives::keccak256;
use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderMap};
use hyper::http::response::Builder;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use iroh::RelayUrl;
use iroh_relay::http::{RELAY_PATH, RELAY_PROBE_PATH};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::Links;
use super::files::{self, File};
use super::relay::{Relay, Upgrade};
use crate::net::own_ipv4_address;
use crate::net::server::{self, Budget, RateLimit};
use crate::system::tasks::spawn_owned;
use crate::system::waits::Wait;
use crate::system::{self, lock};
use crate::{Error, Result};

/// A browser's storage belongs to one address and port, so a fixed port lets a phone keep its identity.
pub const USUAL_PORT: u16 = 7770;
const LONGEST_REQUEST: usize = 16 << 10;
/// A machine may try ten wrong codes at once, and then one a second. Half of all codes would take it fourteen years.
const WRONG_CODE: Duration = Duration::from_secs(1);
const WRONG_CODES_AT_ONCE: u32 = 10;
/// This adds to the page's own policy, which must allow any relay. Older Safari does not count `ws:` as `'self'`.
const POLICY: &str = "connect-src 'self' ws:; frame-ancestors 'none'";

/// Dropping it closes the port, and every connection.
pub struct PageServer {
    /// Of the page, and of the relay.
    pub url: RelayUrl,
    pub port: u16,
    site: Arc<Site>,
    _serving: AbortOnDropHandle<()>,
}

struct Site {
    files: Vec<File>,
    relay: Relay,
    /// The code, and the long link that it leads to. The ticket comes only once the relay is running.
    short_link: OnceLock<(String, String)>,
}

struct Visits {
    requests: RateLimit,
    wrong_codes: RateLimit,
}

impl Budget for Visits {
    fn is_in_debt(&self) -> bool {
        self.requests.is_in_debt() || self.wrong_codes.is_in_debt()
    }
}

type Reply = hyper::http::Result<Response<Full<Bytes>>>;

impl PageServer {
    /// With 0, any free port will do.
    pub async fn start(port: u16) -> Result<Self> {
        system::files::allow_many_open()?;
        let listener = TcpListener::bind((Ipv4Addr::UNSPECIFIED, port)).await.map_err(|why| {
            Error::failed(format!("cannot serve the page on port {port}: {why}"))
                .with_hint("choose another with --port")
        })?;
        let port = listener.local_addr().map_err(Error::failed)?.port();
        let url = format!("http://{}:{port}/", own_ipv4_address()).parse().map_err(Error::failed)?;
        let files = files::compress_all().map_err(Error::failed)?;
        let site = Arc::new(Site { files, relay: Relay::default(), short_link: OnceLock::new() });
        let new_budget = || Visits {
            requests: RateLimit::for_requests(),
            wrong_codes: RateLimit::new(WRONG_CODE, WRONG_CODE * WRONG_CODES_AT_ONCE),
        };
        let served = site.clone();
        let accepting =
            server::accept(listener, new_budget, move |stream, visits| served.clone().serve(stream, visits));
        Ok(Self { url, port, site, _serving: spawn_owned(async { match accepting.await {} }) })
    }

    pub(super) fn open(&self, code: String, fragment: &str) -> Links {
        let player = format!("{}{code}", self.url);
        let long_link = format!("/#{fragment}&code={code}");
        let _ = self.site.short_link.set((code, long_link));
        Links { projector: format!("{player}/watch"), player }
    }
}

impl Site {
    /// A connection has one request, and a fixed time for it, unless it becomes the relay's.
    async fn serve(self: Arc<Self>, stream: TcpStream, visits: Arc<Visits>) {
        let upgrade = Mutex::new(None);
        let service = service_fn(|request| std::future::ready(self.respond(request, &visits, &upgrade)));
        let mut server = http1::Builder::new();
        server.timer(TokioTimer::new()).header_read_timeout(Wait::Peer.duration()).max_buf_size(LONGEST_REQUEST);
        let serving = server.serve_connection(TokioIo::new(stream), service).with_upgrades();
        let _ = timeout(Wait::PageClient.duration(), serving).await;
        let upgrade = lock(&upgrade).take();
        if let Some(upgrade) = upgrade {
            self.relay.serve(upgrade).await;
        }
    }

    fn respond(&self, request: Request<Incoming>, visits: &Visits, upgrade: &Mutex<Option<Upgrade>>) -> Reply {
        let path = request.uri().path();
        if !visits.requests.admit(1) {
            refuse(StatusCode::TOO_MANY_REQUESTS, "This device has asked for too much. Wait a moment, and try again.")
        } else if ![Method::GET, Method::HEAD].contains(request.method()) {
            refuse(StatusCode::METHOD_NOT_ALLOWED, "This is an invitation, whose link lacks its last six characters.")
        } else if let Some(file) = self.files.iter().find(|file| file.path == path) {
            send(file, request.headers())
        } else if path == RELAY_PROBE_PATH {
            reply(StatusCode::OK).header(header::ACCESS_CONTROL_ALLOW_ORIGIN, "*").body(Full::default())
        } else if path != RELAY_PATH {
            self.redirect(path, &visits.wrong_codes)
        } else if let Some((response, granted)) = Upgrade::grant(request) {
            *lock(upgrade) = Some(granted);
            response.body(Full::default())
        } else {
            refuse(StatusCode::BAD_REQUEST, "This is the relay of an rps invitation.")
        }
    }

    /// A machine that is over its limit is refused the right code too, since it could otherwise go on guessing.
    fn redirect(&self, path: &str, wrong_codes: &RateLimit) -> Reply {
        if !wrong_codes.admit(1) {
            return refuse(StatusCode::TOO_MANY_REQUESTS, "Too many wrong links. Wait a few seconds, and try again.");
        }
        let path = path.trim_matches(['/', '.']).to_lowercase();
        let (guess, view) = path.strip_suffix("/watch").map_or((&*path, ""), |guess| (guess, super::WATCH));
        // Comparing hashes keeps the time that this takes from saying how much of a guess was right.
        let Some((_, long_link)) = self.short_link.get().filter(|(code, _)| keccak256(code) == keccak256(guess)) else {
            return refuse(StatusCode::NOT_FOUND, "No invitation has this link. Check its last six characters.");
        };
        wrong_codes.refund();
        reply(StatusCode::SEE_OTHER).header(header::LOCATION, format!("{long_link}{view}")).body(Full::default())
    }
}

fn reply(status: StatusCode) -> Builder {
    Response::builder()
        .status(status)
        .header(header::CONNECTION, "close")
        .header(header::CACHE_CONTROL, "no-cache")
        .header(header::CONTENT_SECURITY_POLICY, POLICY)
        .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff")
}

fn refuse(status: StatusCode, why: &'static str) -> Reply {
    reply(status).header(header::CONTENT_TYPE, "text/plain").body(why.into())
}

fn send(file: &File, asked: &HeaderMap) -> Reply {
    let mentions =
        |name, word: &str| asked.get(name).is_some_and(|value| value.to_str().is_ok_and(|text| text.contains(word)));
    if mentions(header::IF_NONE_MATCH, &file.entity_tag) {
        return reply(StatusCode::NOT_MODIFIED).body(Full::default());
    }
    let response =
        reply(StatusCode::OK).header(header::CONTENT_TYPE, file.content_type).header(header::ETAG, &file.entity_tag);
    if mentions(header::ACCEPT_ENCODING, "gzip") {
        response.header(header::CONTENT_ENCODING, "gzip").body(file.gzipped.clone().into())
    } else {
        response.body(file.plain.clone().into())
    }
}
