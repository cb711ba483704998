//! Tickets that lead nowhere, and connections that break.

use std::net::{TcpListener, TcpStream, UdpSocket};
use std::time::{Duration, Instant};

use crate::support::*;

#[test]
fn a_damaged_ticket_a_full_table_and_a_host_who_has_gone_each_have_their_message() {
    let friends = Friends::new();
    let mut third = Home::new();
    let mut host = friends.ann.start("invite --direct");
    let ticket = host.ticket();
    third.run(&format!("join {}", &ticket[..60])).exits(2).says("damaged");
    let mut guest = friends.ben.start(&format!("join {ticket}"));
    guest.expect("invites you");
    third.run(&format!("join {ticket}")).exits(1).says("the table is full");
    host.signal(Signal::SIGINT).finish();
    third.shorten_waits("Host=500");
    third.run(&format!("join {ticket}")).says("its host has left").says("firewall");
}

#[test]
fn no_ticket_is_printed_behind_a_dead_relay() {
    let url = Relay::start(0).url;
    Home::new()
        .run(&format!("invite --relay {url}"))
        .says("cannot reach the relay")
        .says("--direct")
        .never_says("rps join");
}

#[test]
fn a_relay_that_only_the_ticket_names_is_dialled_only_after_a_yes() {
    let relay = Relay::start(0);
    let friends = Friends::new();
    let mut host = friends.ann.start(&format!("invite --relay {} --strategy paper", relay.url));
    let join = format!("join {} --strategy rock", host.ticket());
    friends.ben.feed(&join, "n\n").exits(1).says("learns both players' IP addresses");
    friends.ben.feed(&join, "y\n").ok().says("beat you");
}

#[test]
fn a_game_goes_on_across_breaks_and_only_the_first_is_reported() {
    let mut relay = Relay::start(0);
    let friends = Friends::new().shorten_waits("Peer=1500,Reconnection=100000");
    let [mut host, mut guest] = friends.meet(&format!("--relay {} --best-of 5", relay.url), "--yes");
    for throw in 1..=3 {
        guest.expect(" | ");
        let port = relay.port;
        drop(relay);
        host.send("paper\n");
        guest.send("rock\n");
        if throw == 1 {
            guest.expect("The connection broke");
        } else {
            std::thread::sleep(std::time::Duration::from_millis(1700));
        }
        relay = Relay::start(port);
    }
    host.finish().ok().says("You beat Ben, 3-0");
    assert_eq!(guest.finish().ok().stderr.matches("The connection broke").count(), 1);
}

#[test]
fn a_guest_who_restarts_goes_on_from_the_last_throw() {
    let friends = Friends::new();
    let mut host = friends.ann.start("invite --direct --name Ann --strategy paper");
    let join = format!("join {} {BEN}", host.ticket());
    // Only a game with a throw in it is sure to have begun for the host too.
    friends.ben.start(&join).send("rock\n").expect("Throw 1").signal(Signal::SIGKILL);
    friends.ben.feed(&join, "rock\n").ok().says("goes on from where it stopped");
    host.finish().ok().says("You beat Ben, 2-0").says("Games won: Ann 1, Ben 0.");
}

#[test]
fn a_guest_is_asked_before_dialling_an_address_outside_their_network() {
    // 203.0.113.7 is reserved for examples. The guest says no, so nothing is sent to it.
    let fields = [&[1], &[9; 40][..], &[4, 203, 0, 113, 7, 0, 9]].concat();
    let ticket = bech32::encode::<bech32::Bech32m>(bech32::Hrp::parse_unchecked("rps"), &fields).unwrap();
    Home::new().feed(&format!("join {ticket} {BEN}"), "n\n").exits(1).says("203.0.113.7, outside your network");
}

#[test]
fn a_script_gets_the_ticket_as_json_and_a_guest_may_paste_the_whole_message() {
    let friends = Friends::new();
    let mut host = friends.ann.start("invite --direct --strategy paper --json");
    let ticket = host.ticket();
    assert_eq!(host.way_in(), serde_json::json!({"ticket": ticket, "link": null}));
    friends.ben.run(&format!("join 14:02 Ann: rps join {ticket} see you --strategy rock")).ok().says("beat you");
}

#[test]
fn a_direct_host_listens_on_the_port_that_it_is_given() {
    let taken = UdpSocket::bind("0.0.0.0:0").unwrap();
    let invite = format!("invite --direct --port {}", taken.local_addr().unwrap().port());
    Home::new().run(&invite).exits(1).says("cannot listen").never_says("rps join");
}

#[test]
fn a_room_behind_wsls_nat_says_that_other_machines_cannot_reach_it() {
    let mut home = Home::new();
    home.variables.push(("WSL_DISTRO_NAME", "Ubuntu".into()));
    home.write("wslinfo", "#!/bin/sh\necho nat\n");
    let open = "chmod +x wslinfo; PATH=$HOME:$PATH exec rps node --host 127.0.0.1 --port 0";
    let mut room = Process::piped(home.command(open));
    room.expect("Ctrl-C").signal(Signal::SIGINT).finish().ok().says("networkingMode=mirrored");
}

#[test]
fn a_relay_that_is_silent_for_the_first_seconds_is_still_found_by_its_name() {
    let (relay, listener) = (Relay::start(0), TcpListener::bind("127.0.0.1:0").unwrap());
    let (port, relays_port) = (listener.local_addr().unwrap().port(), relay.port);
    std::thread::spawn(move || {
        let (mut first_call, mut held) = (None, Vec::new());
        for client in listener.incoming().flatten() {
            if first_call.get_or_insert_with(Instant::now).elapsed() < Duration::from_secs(4) {
                held.push(client);
                continue;
            }
            let Ok(server) = TcpStream::connect(("127.0.0.1", relays_port)) else { return };
            for (mut from, mut to) in [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)] {
                std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            }
        }
    });
    let home = Home::new();
    home.start(&format!("invite --relay http://localhost:{port}")).expect("rps join rps1");
}
