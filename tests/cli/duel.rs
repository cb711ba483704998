use std::collections::HashSet;

use crate::support::*;

const MENU: &str = "Available moves:\n1 - rock\n2 - paper\n3 - scissors\n0 - exit\n? - help\nEnter your move: \n";
const HMAC: &str = "9ED68097B2D5D9A968E85BD7094C75D00F96680DC43CDD6918168A8F50DE8507";
const KEY: &str = "BD9BE48334BB9C5EC263953DA54727F707E95544739FCE7359C267E734E380A2";

#[test]
fn the_hmac_comes_first_and_another_implementation_confirms_it() {
    let home = Home::new();
    let (mut keys, mut moves) = (HashSet::new(), HashSet::new());
    while moves.len() < 3 || keys.len() < 4 {
        let hash = ["sha256", "sha3-256"][keys.len() % 2];
        let mut duel = home.start(&format!("duel rock paper scissors --hash {hash}"));
        assert!(!duel.expect("Enter your move: ").text().contains("key"));
        let output = duel.send("2\n").finish().ok();
        let [hmac, computer, key] = ["HMAC:", "Computer move:", "HMAC key:"].map(|label| output.after(label));
        let verdict = [("rock", "You win!"), ("paper", "Draw!"), ("scissors", "You lose!")]
            .iter()
            .find(|case| case.0 == computer)
            .unwrap()
            .1;
        assert_eq!(
            output.stdout,
            format!("HMAC: {hmac}\n{MENU}Your move: paper\nComputer move: {computer}\n{verdict}\nHMAC key: {key}\n")
        );

        let script = format!(
            "console.log(crypto.createHmac('{hash}', '{key}').update('{computer}').digest('hex').toUpperCase())"
        );
        assert_eq!(home.sh(&format!("node -e \"{script}\"")).ok().stdout.trim(), hmac);
        home.run(&format!("verify --hmac {hmac} --key {key} --move {computer} --hash {hash}")).ok();
        assert!(key.len() == 64 && keys.insert(key) && keys.len() < 100);
        moves.insert(computer);
    }
}

#[test]
fn any_other_input_shows_the_menu_again() {
    let output = Home::new()
        .feed("duel rock paper scissors", "\n4\nstone\n+1\n-1\n?\nhelp\n0\n")
        .ok()
        .says("your view")
        .never_says("HMAC key");
    assert_eq!(
        (output.stdout.matches(MENU).count(), output.stdout.matches("| paper       | Win  | Draw  | Lose ").count()),
        (8, 2)
    );
}

#[test]
fn any_text_is_a_move_and_there_may_be_many() {
    let home = Home::new();
    home.feed("duel 'paper plane' 石 -1", "2\r\n").ok().says("3 - -1").says("Your move: 石");
    home.feed("duel $(seq 301)", "301\n").ok().says("Your move: 301");
}

#[test]
fn the_end_of_input_and_ctrl_c_leave_cleanly() {
    let home = Home::new();
    home.run("duel a b c").ok();
    home.start("duel a b c").expect("Enter your move").signal(Signal::SIGINT).finish().ok();
    home.start_at_terminal("duel a b c").expect("Enter your move").send("\x03").finish().ok();
}

#[test]
fn a_bad_list_says_exactly_what_is_wrong() {
    for (moves, cause) in [("a", "too few"), ("a b c d", "even number"), ("a b a", "`a` is repeated")] {
        assert_eq!(
            Home::new().run(&format!("duel {moves}")).exits(2).says(cause).says("rps duel rock paper scissors").stdout,
            ""
        );
    }
}

#[test]
fn verify_takes_hex_as_people_paste_it() {
    let home = Home::new();
    let verify = |hmac: &str, key: &str, choice: &str| {
        home.run(&format!("verify --hmac '{hmac}' --key '{key}' --move {choice}"))
    };
    verify(HMAC, KEY, "rock").ok();
    verify(&format!(" {} {}\n", &HMAC[..9], HMAC[9..].to_lowercase()), &format!("{} ", KEY.to_lowercase()), "rock")
        .ok();
    verify(HMAC, KEY, "paper").exits(1).says("does not match");
    verify(HMAC, &KEY.replace('B', "C"), "rock").exits(1);
    verify(&HMAC[1..], KEY, "rock").exits(2).says("64 hex digits");
}

#[test]
fn a_move_may_be_typed_in_full_width_letters() {
    for typed in ["２", "ｐａｐｅｒ", "Ｐ"] {
        assert_eq!(Home::new().feed("duel --json", &format!("{typed}\n")).json()["move"], "paper");
        Home::new().feed("", &format!("play {typed} --stake 0.01ether\n")).ok().says("paper");
    }
}
