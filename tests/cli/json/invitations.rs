//! Invitations, knock-outs and rooms, and the check of their records.

use serde_json::Value;

use super::shapes::Shapes;
use crate::support::*;

#[test]
fn games_between_friends() {
    let friends = Friends::new();
    let mut shapes = Shapes::default();
    let [mut host, mut guest] = friends.meet("--strategy paper --json --record game.json", "--strategy rock --json");
    shapes.add("invite", &host.finish().json());
    shapes.add("join", &guest.finish().json());
    shapes.run(&friends.ann, &["verify game.json", "history --friends"]);

    shapes.section("For a stake");
    let pair = Pair::new("");
    let [mut host, mut guest] = pair.invite("--strategy paper --json", "--strategy rock --json");
    shapes.add("invite", &host.finish().json());
    shapes.add("join", &guest.finish().json());
    shapes.run(&pair, &["verify s1"]);

    shapes.section("A knock-out that starts early, with two");
    let flags = "--players 3 --strategy paper --json --record all.json";
    let [mut host, mut guest] = friends.meet(flags, "--strategy rock --json");
    shapes.add("invite", &host.expect("Ben has arrived").send("\n").finish().json());
    shapes.add("join", &guest.finish().json());
    shapes.run(&friends.ann, &["verify all.json"]);

    shapes.section("Entering a room");
    let mut room = friends.ann.start("node --host 127.0.0.1 --port 0 --json");
    let opened: Value =
        serde_json::from_str(room.expect("rpc_url").expect("\n").text().lines().next().unwrap()).unwrap();
    shapes.add("join URL", &friends.ben.json(&format!("join {} {BEN}", opened["rpc_url"])));
    room.signal(Signal::SIGINT).finish().ok();

    insta::assert_snapshot!(shapes.text);
}
