//! Two honest players, with no chain.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn two_empty_homes_play_directly_and_through_a_relay_and_keep_records_that_hold() {
    let relay = Relay::start(0);
    for route in [String::new(), format!("--relay {}", relay.url)] {
        let friends = Friends::new();
        let both = "--games 2 --json --record game.json --yes --strategy";
        let [mut host, mut guest] = friends.meet(&format!("{route} --best-of 5 {both} paper"), &format!("{both} rock"));
        let throw = json!({"move": "paper", "opponent_move": "rock"});
        let game = json!({"result": "win", "opponent": "Ben", "score": [3, 0], "throws": [throw, throw, throw]});
        assert_eq!(host.finish().never_says(" 0x").json(), json!({"games": [game, game]}));
        assert_eq!(guest.finish().says("Ann beat you, 3-0").json()["games"][1]["result"], "lose");
        for home in [&friends.ann, &friends.ben] {
            home.run("verify game.json").ok().says("Ann beat Ben at the best of 5");
        }
    }
}

#[test]
fn a_changed_record_is_refused_and_a_short_one_is_unfinished() {
    let friends = Friends::new();
    let [mut host, mut guest] = friends.meet("a b c d e --strategy b --record game.json", "--strategy a");
    host.finish().ok().says("b beats a");
    guest.finish().ok();
    let record = friends.ann.read("game.json");
    friends.ann.write("renamed.json", record.replace("Ben", "Eve"));
    friends.ann.run("verify renamed.json").exits(1).says("does not hold");
    let mut short: Value = serde_json::from_str(&record).unwrap();
    short["turns"].as_array_mut().unwrap().truncate(3);
    friends.ann.write("short.json", short.to_string());
    assert_eq!(friends.ann.json("verify short.json")["result"], "unfinished");
}

#[test]
fn at_any_terminal_they_are_asked_their_names_once_and_play_until_one_says_no() {
    for terminal in ["xterm", "dumb"] {
        let mut friends = Friends::new();
        for home in [&mut friends.ann, &mut friends.ben] {
            home.variables.extend([
                ("TERM", terminal.into()),
                ("NO_COLOR", "1".into()),
                ("USER", "system-user".into()),
            ]);
        }
        let mut ann = friends.ann.start_at_terminal("invite --direct --best-of 1");
        let ticket = ann.expect("call you?").send("Ann\n").ticket();
        let mut ben = friends.ben.start_at_terminal(&format!("join '“{}”.'", ticket.to_uppercase()));
        ben.expect("call you?").send("Ben\n").expect("Ann invites you to the best of 1");
        ann.expect("\u{7}");
        for (anns, bens, score) in [("p\n", "r\n", "Ann 1, Ben 0"), ("r\n", "p\n", "Ann 1, Ben 1")] {
            ann.expect("Your move").send(anns).expect("Waiting for Ben to choose");
            ben.expect("Ann has chosen").send(bens).expect("Again?").send("\n");
            ann.expect(&format!("Games won: {score}")).expect("Again?").send(if anns == "p\n" { "y\n" } else { "n\n" });
        }
        ben.expect("Ann has left").finish().ok().says("paper | rock");
        let shown = ann.finish().ok().never_says("system-user").never_says(" 0x").stdout;
        assert!(terminal == "xterm" || !shown.contains('\u{1b}'), "{shown:?}");

        let mut again = friends.ann.start_at_terminal("invite --direct");
        again.ticket();
        again.signal(Signal::SIGINT).finish().ok().never_says("call you?");
    }
}

#[test]
fn the_shell_invites_and_joins_and_then_goes_on() {
    let friends = Friends::new();
    let mut host = friends.ann.start("");
    let ticket = host.send("invite --direct --name Ann\npaper\npaper\nrules\n").ticket();
    friends.ben.feed("", &format!("join {ticket} --name Ben\nrock\nrock\n")).ok().says("Games won: Ben 0, Ann 1");
    host.finish().ok().says("You beat Ben, 2-0").says("scissors");
}

#[test]
fn a_known_name_with_another_key_is_pointed_out_and_a_contacts_name_wins() {
    let mut friends = Friends::new();
    let play = |friends: &Friends| {
        let [mut host, _guest] = friends.meet("--strategy paper", "--strategy rock");
        host.finish().ok()
    };
    play(&friends).never_says("warning");
    play(&friends).never_says("warning");
    friends.ben = Home::new();
    let warned = play(&friends).says("not the Ben whom you met before");
    let command = warned.stderr.lines().find_map(|line| line.trim().strip_prefix("rps contact")).unwrap();
    friends.ann.run(&format!("contact {}", command.replace("Ben", "benjamin"))).ok();
    play(&friends).says("You beat benjamin").never_says("warning");

    friends.ann = Home::new();
    friends.ann.run(&format!("contact add ben {BOB}")).ok();
    play(&friends).says("may not be your contact Ben");
}

#[test]
fn wall_to_wall_has_a_person_or_a_computer_on_either_side() {
    let friends = Friends::new();
    // A place where no card stands is asked for again.
    let answers = "1\n2\n3\n".repeat(3000);
    for (hosts, guests) in [("--strategy heuristic", ""), ("", "--strategy greedy")] {
        let mut players =
            friends.meet(&format!("--cards --json --record cards.json {hosts}"), &format!("--json {guests}"));
        let person = usize::from(guests.is_empty());
        players[person].send(&answers).expect("Attack which place");
        let results = players.map(|mut player| player.finish().json()["games"][0]["result"].clone());
        assert!([json!(["win", "lose"]), json!(["lose", "win"]), json!(["draw", "draw"])].contains(&json!(results)));
        assert_eq!(friends.ann.json("verify cards.json")["result"], results[0]);
    }
}

#[test]
fn a_player_who_leaves_makes_the_game_unfinished_and_the_other_is_told() {
    for game in ["", "--cards"] {
        for (signal, leaver, told) in [
            (Signal::SIGINT, 0, "Ann has left"),
            (Signal::SIGINT, 1, "Ben has left"),
            (Signal::SIGKILL, 1, "did not come back"),
        ] {
            let friends = Friends::new().shorten_waits("Peer=1500,Reconnection=300");
            let mut players = friends.meet(&format!("{game} --json"), "--json");
            for player in &mut players {
                player.expect(if game.is_empty() { " | " } else { "First to attack" });
            }
            players[leaver].signal(signal);
            let output = players[1 - leaver].expect(told).finish().exits(1).says("the game is unfinished");
            assert_eq!(serde_json::from_str::<Value>(&output.stdout).unwrap()["games"][0]["result"], "unfinished");
        }
    }
}

#[test]
fn at_cards_a_place_that_is_typed_out_of_turn_is_dropped_and_quit_still_works() {
    let friends = Friends::new();
    let mut host = friends.ann.start_at_terminal(&format!("invite --direct --cards {ANN}"));
    let guest = friends.ben.start_at_terminal(&format!("join {} {BEN}", host.ticket()));
    let mut players = [host, guest];
    let waits = |player: &Process| player.text().contains("to choose.");
    eventually(|| "a first choice".into(), || players.iter().any(waits));
    players.sort_by_key(waits);
    let [attacker, waiting] = &mut players;
    waiting.send("1\r").expect("not your turn").send("q\r").finish().exits(1).says("you left");
    attacker.finish().exits(1).says("has left");
}

#[test]
fn a_well_known_game_in_the_wrong_order_is_pointed_out_to_everyone_but_a_duellist() {
    const MOVES: &str = "rock paper scissors lizard Spock";
    let friends = Friends::new();
    for mut player in friends.meet(&format!("{MOVES} --strategy rock"), "--strategy paper") {
        player.finish().ok().says("unlike in the well-known game");
    }
    friends.ann.run(&format!("sim --games 1 {MOVES}")).ok().says("unlike in the well-known game");
    friends.ann.feed(&format!("duel {MOVES}"), "1\n").ok().never_says("unlike");
}
