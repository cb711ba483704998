//! `verify` states only what a record proves.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn with_no_chain_a_staked_record_proves_no_length() {
    let home = Home::new();
    let saved = std::fs::read(checkout().join("tests/fixtures/v2/series.json")).unwrap();
    let mut record: Value = serde_json::from_slice(&saved).unwrap();
    record["turns"].as_array_mut().unwrap().truncate(3);
    for (key, value) in [("wins", json!(1)), ("reveal", Value::Null), ("concession", Value::Null)] {
        record[key] = value;
    }
    home.write("cut.json", record.to_string());
    home.run("verify cut.json").ok().says("do not prove the series' length").never_says("first to");
    let keys = home.json("verify cut.json")["keys"].to_string().to_lowercase();
    assert_eq!(keys, json!([record["host_key"], record["guest_key"]]).to_string());
}

#[test]
fn a_known_name_with_another_key_is_pointed_out() {
    let [real, made_up] = [Friends::new(), Friends::new()];
    for friends in [&real, &made_up] {
        for mut player in friends.meet("--strategy paper --record game.json", "--strategy rock") {
            player.finish().ok();
        }
    }
    real.ann.write("made-up.json", made_up.ann.read("game.json"));
    let [own, other] = ["game.json", "made-up.json"].map(|file| real.ann.json(&format!("verify {file}")));
    assert_eq!([&own["unexpected_keys"], &other["unexpected_keys"]], [&json!([]), &json!(["Ann", "Ben"])]);
    assert_ne!(own["keys"], other["keys"]);
    real.ann.run("verify made-up.json").ok().says("This is not the Ann whom you know");
    assert_eq!(Home::new().json(&format!("verify {}", real.ann.path("game.json").display()))["keys"], own["keys"]);
}

#[test]
fn a_large_file_that_is_no_record_is_refused_within_a_small_memory() {
    let home = Home::new();
    let list = format!("[{}0]", r#"{"a":0},"#.repeat(1_500_000));
    for text in [
        format!(r#"{{"version": 1, "game": "series", "turns": {list}}}"#),
        list,
        format!("\"{}\"", "a".repeat(12 << 20)),
    ] {
        home.write("export.json", text);
        home.sh("ulimit -d 300000; exec rps verify export.json").exits(1).says("not a game record");
    }
}

#[test]
fn a_recorded_card_game_is_one_json_document_and_can_be_verified_from_a_pipe() {
    let home = Home::new();
    assert_eq!(home.json("cards --players greedy,random --record game.json")["games"], 1);
    home.sh("cat game.json | rps verify /dev/stdin").ok();
}
