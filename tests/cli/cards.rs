use serde_json::{Value, json};

use crate::support::*;

/// The first player's wins, draws and losses, in percent.
fn rates(players: &str, games: u32) -> [f64; 3] {
    let score = Home::new().json(&format!("cards --players {players} --games {games} --seed 1"));
    ["wins", "draws", "losses"].map(|key| score[key].as_f64().unwrap() * 100.0 / f64::from(games))
}

#[test]
fn the_simple_players_have_their_known_strength() {
    for (player, known) in
        [("random", [13.5, 30.2, 56.3]), ("greedy", [29.9, 40.2, 29.9]), ("heuristic", [73.5, 13.6, 12.9])]
    {
        let measured = rates(&format!("{player},greedy"), 20_000);
        assert!(
            measured.iter().zip(known).all(|(measured, known)| (measured - known).abs() < 1.0),
            "{player}: {measured:?}"
        );
    }
}

/// The benchmark plays the 20,000 games that give its exact strength.
#[test]
#[ignore = "long"]
fn search_beats_the_heuristic() {
    let [wins, _, losses] = rates("search,heuristic", 200);
    assert!(wins >= 69.0 && wins > 2.0 * losses, "{wins} to {losses}");
}

#[test]
fn a_tournament_is_the_same_on_any_number_of_cores() {
    let run = |cores| {
        Home::new()
            .sh(&format!(
                "RAYON_NUM_THREADS={cores} rps cards --players random,heuristic --games 501 --penalties 1 --json"
            ))
            .json()
    };
    assert_eq!(run(1), run(3));
}

#[test]
fn a_game_is_committed_to_played_recorded_and_any_change_is_named() {
    let home = Home::new();
    let mut game = home.start("cards --record game.json --seed 3");
    assert!(!game.expect("Commitment: ").expect("shuffle: ").text().contains("Seed"));
    let output = game.send(&format!("my words\n7\n?\n{}", "1\n2\n3\n".repeat(500))).finish().ok();
    let output = output
        .says("No card stands there")
        .says("A 0 also captures a 4")
        .says("penalties 0 of 3")
        .says("Computer: ")
        .never_says("unfinished");
    home.run("verify game.json").ok().says(&output.after("Commitment:")).says(&output.after("Digest:"));

    let record: Value = serde_json::from_str(&home.read("game.json")).unwrap();
    assert_eq!([&record["seed"], &record["text"]], [&output.after("Seed:"), "my words"]);
    let other = |field: &str| json!((record.pointer(field).unwrap().as_u64().unwrap() + 1) % 2);
    let shortened = json!(record["attacks"].as_array().unwrap()[..3]);
    for (field, value, named) in [
        ("/seed", json!("00"), "the seed"),
        ("/commitment", json!("00"), "the commitment"),
        ("/text", json!("other words"), "the player's text"),
        ("/penalties", json!(4), "the penalty limit"),
        ("/deal/decks/1/19", json!(9), "the deal"),
        ("/deal/first_attacker", other("/deal/first_attacker"), "the deal"),
        ("/attacks/2/player", other("/attacks/2/player"), "attack 3 "),
        ("/attacks/4/place", json!(3), "attack 5 "),
        ("/attacks", shortened, "the result"),
        ("/result", json!("unfinished"), "the result"),
        ("/players/1", json!("greedy"), "the players"),
        ("/version", json!(2), "version is 2"),
    ] {
        let mut altered = record.clone();
        *altered.pointer_mut(field).unwrap() = value;
        home.write("altered.json", altered.to_string());
        home.run("verify altered.json").exits(1).says(named);
    }
}

#[test]
fn a_game_left_early_still_shows_its_seed_and_verifies() {
    let home = Home::new();
    home.feed("cards --players human,greedy --record game.json", "x\n").ok().says("unfinished").says("Seed:");
    home.run("verify game.json").ok();
    home.start("cards").expect("shuffle").signal(Signal::SIGINT).finish().ok();
    home.run("cards --games 5").exits(2).says("computers only");
    home.run("cards --players search").exits(2).says("exactly two");
    home.run("cards --record missing/game.json").exits(1).never_says("Commitment");
}

/// The method of docs/offline-games.md, written again in another language.
#[test]
fn the_deal_follows_the_documented_method() {
    let home = Home::new();
    home.feed("cards --record game.json --penalties 2", "naïve text\n").ok();
    home.write("deal.js", r#"
        const crypto = require("crypto"), {seed, text, penalties} = require("./game.json");
        let bytes = [], block = 0;
        const below = (n) => {
            if (!bytes.length) bytes = [...crypto.createHmac("sha256", seed).update(`wall-to-wall/1/${penalties}/${block++}/${text}`).digest()];
            const byte = bytes.shift();
            return byte < 256 - 256 % n ? byte % n : below(n);
        };
        const shuffle = () => {
            const deck = [0, 1, 2, 3, 4].flatMap((rank) => [rank, rank, rank, rank]);
            for (let i = 19; i > 0; i--) { const j = below(i + 1); [deck[i], deck[j]] = [deck[j], deck[i]]; }
            return deck;
        };
        console.log(JSON.stringify({decks: [shuffle(), shuffle()], first_attacker: below(2)}));
    "#);
    assert_eq!(home.sh("node deal.js").json(), serde_json::from_str::<Value>(&home.read("game.json")).unwrap()["deal"]);
}

#[test]
fn the_rules_come_before_a_first_game_only() {
    let home = Home::new();
    home.run("cards").ok().says("Each player has 20 cards");
    home.run("cards").ok().never_says("Each player has 20 cards");
}
