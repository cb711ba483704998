//! The files that `--record`, `--csv` and `--verification` name.

use std::os::unix::fs::symlink;

use crate::support::*;

const CARDS: &str = "cards --players greedy,random --record";
const SIM: &str = "sim --games 20 --csv";

fn files_in(home: &Home) -> Vec<String> {
    let entries = home.path("").read_dir().unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.retain(|name| name != "rps");
    names.sort();
    names
}

#[test]
fn an_output_replaces_only_an_empty_file_or_one_of_its_own_kind() {
    let table = Table::new("");
    table.tie(0);
    let writers = [CARDS, SIM, "history --all --csv", "top --csv"];
    for (number, writer) in writers.iter().enumerate() {
        table.write(&format!("{number}"), "");
        table.run(&format!("{writer} {number}")).ok();
        table.run(&format!("{writer} {number}")).ok();
    }
    table.write("wallet", std::fs::read(checkout().join("tests/fixtures/pbkdf2-keystore.json")).unwrap());
    table.write("chess", r#"{"version": 1, "game": "chess"}"#);
    table.write("marks", format!("mark,{}", table.read("3")));
    let names = files_in(&table);
    let block = table.node.block();

    let recorders = ["play --best-of 3 --stake 0.01ether --record", "invite --direct --record", "resume --record"];
    for (number, writer) in writers.iter().enumerate().chain(recorders.iter().map(|recorder| (0, recorder))) {
        for other in names.iter().filter(|name| **name != number.to_string()) {
            let before = table.read(other);
            table.run(&format!("{writer} {other}")).exits(1).says("it was not changed");
            assert_eq!(table.read(other), before);
        }
    }
    assert_eq!((files_in(&table), table.node.block()), (names, block));
}

#[test]
fn a_record_of_any_release_can_be_replaced() {
    let home = Home::new();
    for saved in ["v1/game.json", "v2/series.json"] {
        home.write("game.json", std::fs::read(checkout().join("tests/fixtures").join(saved)).unwrap());
        home.run(&format!("{CARDS} game.json")).ok();
        assert!(home.read("game.json").contains("greedy"));
    }
}

#[test]
fn nothing_is_deployed_if_the_verification_would_replace_another_file() {
    let table = Table::new("--verification proof");
    table.run("deploy --fee-bps 1 --verification proof").ok();
    table.write("proof/constructor-arguments.txt", DANA_KEY);
    let block = table.node.block();
    table.run("deploy --fee-bps 2 --verification proof").exits(1).says("it was not changed");
    assert_eq!((table.read("proof/constructor-arguments.txt"), table.node.block()), (DANA_KEY.into(), block));
}

#[test]
fn an_output_goes_through_a_link_and_straight_into_a_pipe() {
    let home = Home::new();
    home.write("shared/other", "");
    symlink("shared/game.json", home.path("link")).unwrap();
    for _ in 0..2 {
        home.run(&format!("{CARDS} link")).ok();
        home.run("verify shared/game.json").ok();
        assert!(home.path("link").is_symlink());
    }
    let piped = home.sh(&format!("mkfifo pipe; rps {SIM} pipe >/dev/null & wc -l < pipe; wait; test -p pipe")).ok();
    assert_eq!(piped.stdout.trim(), "21");
    home.sh(&format!("rps {SIM} /dev/stdout >> all")).ok();
    assert!(home.read("all").starts_with("game,") && home.read("all").contains("20 matches"));
}

#[test]
fn a_write_that_fails_or_is_killed_leaves_the_old_file_and_no_other() {
    let home = Home::new();
    home.run(&format!("{SIM} money.csv")).ok();
    let before = home.read("money.csv");
    // The limit on a file's size fails a write as a full disk does.
    home.sh("trap '' XFSZ; ulimit -f 4; exec rps sim --games 2000 --csv money.csv").exits(1).says("cannot write");
    for signal in [Signal::SIGINT, Signal::SIGKILL] {
        let mut endless = home.start_at_terminal("sim --games 100000000 --csv money.csv");
        endless.expect("games,").signal(signal).finish();
    }
    assert_eq!((home.read("money.csv"), files_in(&home)), (before, vec!["money.csv".to_owned()]));
}
