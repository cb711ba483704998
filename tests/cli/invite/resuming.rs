//! A host or an organiser who is killed, and goes on with `invite --resume`.

use serde_json::json;

use crate::support::*;

const PATIENT: &str = "Peer=1500,Reconnection=100000";

#[test]
fn a_killed_host_goes_on_from_the_last_throw_and_the_all_time_score_counts_the_game_once() {
    let friends = Friends::new().shorten_waits(PATIENT);
    friends.ann.run("invite --resume").exits(1).says("no unfinished invitation");
    let [mut host, mut guest] = friends.meet("--record game.json", "");
    guest.send("rock\n");
    host.send("paper\n").expect("Throw 1").signal(Signal::SIGKILL).finish();

    let mut host = friends.ann.start(&format!("invite --resume {ANN}"));
    guest.send("rock\n");
    host.send("paper\n").finish().ok().says("You beat Ben, 2-0").says("All time: Ann 1, Ben 0");
    guest.finish().ok().says("Ann beat you, 2-0");
    friends.ann.run("verify game.json").ok().says("Ann beat Ben");
    friends.ann.run("invite --resume").exits(1).says("no unfinished invitation");

    let key = friends.ann.json("verify game.json")["keys"][1].take();
    let ben = json!({"name": "Ben", "key": key, "wins": 1, "losses": 0, "draws": 0});
    assert_eq!(friends.ann.json("history --friends"), json!({"friends": [ben]}));
}

#[test]
fn an_organiser_who_is_killed_in_each_round_still_finds_the_champion() {
    let teacher = Home::new();
    let mut organiser =
        teacher.start("invite --direct --players 4 --watch --best-of 1 --record all.json --csv all.csv");
    let ticket = organiser.ticket();
    let homes = [(); 4].map(|()| {
        let mut home = Home::new();
        home.shorten_waits(PATIENT);
        home
    });
    let names = ["Ann", "Ben", "Cy", "Di"];
    let mut pupils = [0, 1, 2, 3].map(|number| homes[number].start(&format!("join {ticket} --name {}", names[number])));

    let mut still_in = vec![0, 1, 2, 3];
    for round in 1..=2 {
        let opponents: Vec<usize> = still_in
            .iter()
            .map(|number| {
                let text = pupils[*number].expect("You play ").expect(" | ").text();
                let opponent = text.rsplit("You play ").next().unwrap();
                names.iter().position(|name| opponent.starts_with(name)).unwrap()
            })
            .collect();
        organiser.signal(Signal::SIGKILL).finish();
        organiser = teacher.start("invite --resume --json");
        // The lower number wins each series.
        let mut winners = Vec::new();
        for (number, opponent) in still_in.into_iter().zip(opponents) {
            pupils[number].send(if number < opponent { "paper\n" } else { "rock\n" });
            winners.extend((number < opponent).then_some(number));
        }
        assert_eq!(winners.len(), 3 - round);
        still_in = winners;
    }
    assert_eq!(organiser.finish().never_says("(walkover)").json()["champion"], "Ann");
    for pupil in &mut pupils {
        pupil.finish().ok().says("Ann is the champion");
    }
    teacher.run("verify all.json").ok().says("Ann is the champion");
    let standings = teacher.read("all.csv");
    assert!(standings.lines().count() == 5 && standings.lines().any(|row| row == "Ann,2,2,0,2,0"), "{standings}");
}
