//! A newcomer's first guesses do what was meant, or name the command that does.

use crate::support::*;

#[test]
fn an_everyday_word_names_its_command() {
    let home = Home::new();
    for (guess, command) in [
        ("again", "rematch"),
        ("commit", "make MOVE --stake AMOUNT"),
        ("makeAmove 0x12", "make MOVE --stake AMOUNT"),
        ("reveal 0", "show INDEX"),
        ("showMyMove", "show INDEX"),
        ("claimAnExpiredMove", "claim INDEX"),
        ("seeAmove", "see INDEX"),
        ("score", "history"),
        ("stats", "history"),
        ("series", "play --best-of 5"),
        ("best of 7", "play --best-of 7"),
        ("host", "invite"),
        ("tournament", "invite --players 8"),
        ("send bob 1ether", "wallet transfer ADDRESS AMOUNT"),
        ("whoami", "wallet balance"),
        ("wallet address", "wallet balance"),
        ("owner fee", "owner funds"),
        ("owner withdraw", "owner collect"),
        ("collect", "owner collect"),
        ("wallet faucet", "faucet"),
    ] {
        home.run(guess).exits(2).says(&format!("`rps {command}`"));
        home.feed("", &format!("{guess}\n")).exits(1).says(&format!("{command}`"));
    }
}

#[test]
fn a_duel_needs_no_list_of_moves_and_takes_the_start_of_a_name() {
    let home = Home::new();
    home.feed("duel", "r\n").ok().says("Your move: rock");
    home.feed("duel", "quit\nr\n").ok().never_says("HMAC key");
}

#[test]
fn a_contact_is_added_by_the_shortened_address_that_rps_showed() {
    let table = Table::new("");
    table.stake(BOB, 10);
    let bob = table.json("balance bob")["address"].clone();
    assert_eq!(table.json(&format!("contact add sam {}", &bob.as_str().unwrap()[..8]))["address"], bob);
    table.run("contact add kim 0x123456").exits(1).says("no player's address");
}

#[test]
fn no_is_an_answer_but_silence_is_an_error() {
    let home = Home::new();
    home.feed("wallet new me", "plum\n").ok();
    home.start_at_terminal("wallet remove me").expect("[y/N]").send("n\r").finish().ok().never_says("error");
    home.feed("wallet remove me", "n\n").exits(1).says("not confirmed").never_says("error");
    home.run("wallet remove me").exits(1).says("--yes");
    assert_eq!(home.json("wallet list")["wallets"][0]["name"], "me");
}
