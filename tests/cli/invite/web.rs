//! The server of `invite --web`, and its links at a terminal. `page/tests` has the page itself, in a browser.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use crate::support::*;

const WEBSOCKET: &str = "Connection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
    Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Protocol: iroh-relay-v1\r\n";

struct Site {
    host: Process,
    link: String,
    ticket: String,
}

impl Site {
    fn open(home: &Home, flags: &str) -> Self {
        let mut host = home.start(&format!("invite --json {ANN} {flags}"));
        let ticket = host.ticket();
        Self { link: host.way_in()["link"].as_str().unwrap().into(), host, ticket }
    }

    fn served(home: &Home) -> Self {
        Self::open(home, "--web --port 0 --strategy paper")
    }

    /// The address with its port, and the code.
    fn parts(&self) -> (&str, &str) {
        self.link.trim_start_matches("http://").split_once('/').unwrap()
    }

    fn ask(&self, path: &str, headers: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.parts().0).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let _ = write!(stream, "GET {path} HTTP/1.1\r\nHost: rps\r\n{headers}\r\n");
        stream
    }

    /// Empty if the connection is refused.
    fn get(&self, path: &str, headers: &str) -> String {
        let mut reply = Vec::new();
        let _ = self.ask(path, headers).read_to_end(&mut reply);
        String::from_utf8_lossy(&reply).into()
    }

    fn status(&self, path: &str) -> String {
        self.get(path, "").split(' ').nth(1).unwrap_or_default().into()
    }
}

#[test]
fn a_terminal_joins_by_the_link_or_the_ticket_and_is_asked_nothing() {
    let forms: [fn(&Site) -> String; 3] = [
        |site| site.link.clone(),
        |site| site.link["http://".len()..].to_uppercase() + ".",
        |site| site.ticket.clone(),
    ];
    for form in forms {
        let mut friends = Friends::new();
        // A proxy cannot reach the local network, so neither side may use it.
        let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
        for home in [&mut friends.ann, &mut friends.ben] {
            home.variables.push(("http_proxy", format!("http://{}", proxy.local_addr().unwrap())));
        }
        let mut site = Site::served(&friends.ann);
        friends.ben.run(&format!("join {} --strategy rock", form(&site))).ok().says("Ann beat you").never_says("relay");
        site.host.finish().ok().says(&site.link).says("█").never_says("relay");
        proxy.set_nonblocking(true).unwrap();
        assert!(proxy.accept().is_err());
    }
}

#[test]
fn a_published_pages_link_has_the_ticket_in_its_fragment() {
    let (friends, relay) = (Friends::new(), Relay::start(0));
    let site =
        Site::open(&friends.ann, &format!("--page http://localhost/rps/ --relay {} --strategy paper", relay.url));
    assert_eq!(site.link, format!("http://localhost/rps/#ticket={}&from=Ann&wins=2", site.ticket));
    friends.ben.run(&format!("join '{}' --strategy rock --yes", site.link)).ok().says("Ann beat you");
}

#[test]
fn a_page_that_no_browser_could_use_safely_is_refused() {
    let home = Home::new();
    home.run("invite --page http://page.invalid/ --direct").exits(2).says("not https");
    home.run("invite --page https://page.invalid/ --direct").exits(2).says("only through a relay");
    home.run("invite --page https://page.invalid/ --relay http://127.0.0.1:1").exits(2).says("must be https");
    let taken = TcpListener::bind("0.0.0.0:0").unwrap();
    home.run(&format!("invite --web --port {}", taken.local_addr().unwrap().port())).exits(1).says("--port");
}

#[test]
fn a_resumed_invitation_has_the_same_link() {
    let friends = Friends::new();
    let mut site = Site::open(&friends.ann, "--web --port 0");
    let mut guest = friends.ben.start(&format!("join {} --strategy rock", site.link));
    site.host.send("paper\n").expect("Throw 1").signal(Signal::SIGKILL).finish();
    let mut resumed = Site::open(&friends.ann, "--resume --strategy paper");
    assert_eq!(resumed.link, site.link);
    guest.finish().ok().says("Ann beat you, 2-0");
    resumed.host.finish().ok();
}

#[test]
fn only_the_pages_files_are_served() {
    let home = Home::new();
    let site = Site::served(&home);
    let page = site.get("/", "");
    assert!(page.contains("default-src 'none'") && page.contains("frame-ancestors 'none'"));
    assert!(!page.contains(&site.ticket) && !page.contains(site.parts().1));
    let tag = page.lines().find_map(|line| line.strip_prefix("etag: ")).unwrap();
    assert!(site.get("/", &format!("If-None-Match: {tag}\r\n")).starts_with("HTTP/1.1 304"));
    for path in ["/../Cargo.toml", "/%2e%2e/profile.json", "//etc/passwd", "/page.js/..", "/page/built/page.js"] {
        assert_eq!(site.status(path), "404", "{path}");
    }
    assert_eq!(site.status("/relay"), "400");
    assert!(!site.get("/", &format!("Padding: {}\r\n", "x".repeat(100_000))).contains("200 OK"));
}

#[test]
fn a_machine_that_guesses_is_refused_even_the_right_code_for_a_while() {
    let friends = Friends::new();
    let site = Site::served(&friends.ann);
    let right = format!("/{}", site.parts().1);
    assert!((0..30).all(|_| site.get(&right, "").contains(&site.ticket)));
    friends.ben.run(&format!("join {}/000000", site.parts().0)).exits(1).says("no invitation has this link");

    let started = std::time::Instant::now();
    let answered = (0..100).filter(|guess| site.status(&format!("/{guess:06}")) == "404").count();
    assert!((9..=11 + started.elapsed().as_secs() as usize).contains(&answered), "{answered}");
    let is_refused_after_a_guess = || site.status("/000000") == "429" && site.status(&right) == "429";
    eventually(|| "a refusal of the right code".into(), is_refused_after_a_guess);
    assert_eq!(site.status("/"), "200");
    eventually(|| "the right code to work again".into(), || site.status(&right) == "303");
}

#[test]
fn clients_that_never_read_or_never_shake_hands_are_bounded_and_then_dropped() {
    for (path, headers) in [("/engine_bg.wasm", ""), ("/relay", WEBSOCKET)] {
        let mut friends = Friends::new();
        friends.ann.shorten_waits("PageClient=5000");
        let mut site = Site::served(&friends.ann);
        let idle: Vec<TcpStream> = (0..150).map(|_| site.ask(path, headers)).collect();
        let is_answered = |stream: &&TcpStream| stream.peek(&mut [0]).is_ok_and(|count| count > 0);
        let answered = idle.iter().filter(is_answered).count();
        assert!(answered >= 90 && (answered <= 100 || path != "/relay"), "{path}: {answered}");

        eventually(|| "room for another client".into(), || site.status("/") == "200");
        friends.ben.run(&format!("join {} --strategy rock", site.link)).ok();
        site.host.finish().ok();
    }
}

#[test]
fn the_relay_hangs_up_on_a_frame_that_no_player_would_send() {
    let mut home = Home::new();
    home.shorten_waits("Peer=600000");
    let site = Site::served(&home);
    let mut client = site.ask("/relay", WEBSOCKET);
    client.peek(&mut [0]).unwrap();
    // The start of a masked binary frame of 32 KiB.
    client.write_all(&[0x82, 0xfe, 0x80, 0x00, 0, 0, 0, 0]).unwrap();
    let mut reply = Vec::new();
    client.read_to_end(&mut reply).unwrap();
    assert!(reply.starts_with(b"HTTP/1.1 101"));
}

#[test]
fn the_projectors_link_takes_no_seat_at_a_terminal() {
    let friends = Friends::new();
    let mut site = Site::open(&friends.ann, "--web --port 0 --players 3 --watch");
    let mut watcher = friends.ben.start(&format!("join {}/watch {BEN}", site.link));
    watcher.expect("This is a knock-out");
    let homes = [(); 3].map(|()| Home::new());
    let _players = homes.each_ref().map(|home| home.start(&format!("join {} --strategy random", site.link)));
    watcher.finish().ok().says("is the champion");
    site.host.finish().ok().never_says("Ben");
}

#[test]
fn a_lobby_with_its_qr_code_fits_the_smallest_terminal() {
    let friends = Friends::new();
    let mut host = friends.ann.start_at_terminal(&format!("invite --web --port 0 --players 24 --watch {ANN}"));
    host.expect("For a projector").expect("Waiting");
    let text = host.text();
    let link = text.split_whitespace().find(|word| word.starts_with("http://")).unwrap();
    let _guest = friends.ben.start(&format!("join {link} {BEN}"));
    let screen = host.expect("Ben has arrived (1 of 24)").screen();
    let rows_of_code = |text: &str| text.lines().filter(|line| line.contains('█')).count();
    assert!(screen.contains(link) && screen.contains("Ben has arrived"), "{screen}");
    assert_eq!(rows_of_code(&screen), rows_of_code(&text));
}
