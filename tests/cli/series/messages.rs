//! What a player is told during a series.

use crate::support::*;

#[test]
fn a_win_is_not_called_final_until_it_is_settled_and_a_long_wait_is_explained() {
    let pair = Pair::new("").shorten_waits("BeforeExplaining=300");
    let mut host = pair.start("play --best-of 1 --stake 0.01ether --strategy paper");
    host.expect("your opponent learns this machine's IP address").expect("waiting for an opponent, 600 blocks left");
    let mut guest = pair.other.start("play --best-of 1 --stake 0.01ether");
    host.expect("waiting for bob. After 2 minutes in all, rps starts their clock");
    pair.node.automine(false);
    guest.send("rock\n");
    host.expect("if you leave now, you can still lose");
    pair.node.await_pool(1);
    assert!(!host.text().contains("You won") && !host.text().contains("You win"));
    pair.node.mine(1);
    host.finish().ok().says("You won series 1");
}

#[test]
fn a_relays_owner_is_named_and_a_connection_that_keeps_breaking_is_reported_once() {
    let pair = Pair::new("").shorten_waits("Peer=500");
    let relay = Relay::start(0);
    let [mut host, mut guest] = pair.sit(&format!("{BEST_OF_3} --relay {}", relay.url));
    assert!(host.text().contains(&format!("Whoever runs the relay at {} learns", relay.url)));
    guest.expect("Connected.");
    for throw in 1..=3 {
        guest.signal(Signal::SIGSTOP);
        std::thread::sleep(std::time::Duration::from_secs(1));
        // QUIC waits longer than its idle timeout if round trips have been slow.
        eventually(|| host.text(), || host.text().contains("The connection broke"));
        guest.signal(Signal::SIGCONT).send("rock\n");
        host.send("rock\n").expect(&format!("Throw {throw}"));
    }
    let said = host.text();
    assert_eq!(
        [said.matches("The connection broke").count(), said.matches("Connected again").count()],
        [1, 1],
        "{said}"
    );
}

#[test]
fn a_resignation_keeps_the_score_of_the_last_throw() {
    let pair = Pair::new("");
    let [mut host, mut guest] = pair.sit("play --best-of 5 --stake 0.01ether");
    host.send("rock\nrock\n");
    guest.send("paper\npaper\n").expect("Throw 2");
    host.send("resign\n").finish().ok().says("by resignation, at 0-2");
    guest.expect("by resignation, at 2-0").finish().ok();
    assert_eq!(pair.other.json("history")["series"][0]["score"], serde_json::json!([2, 0]));
}
