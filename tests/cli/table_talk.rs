//! What people type by nature, and what they are told.

use serde_json::{Value, json};

use crate::support::*;

fn documents(output: &Output) -> Vec<Value> {
    output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn in_the_shell_a_move_alone_plays_at_the_last_stake() {
    let script = "rock\np\nplay scissors\nplay rock 0.02ether\nS\nrock 3 finney\nrematch paper\nbalance\n";
    let played = documents(&Home::new().feed("--json", script).ok());
    let summary: Vec<String> = played[..7]
        .iter()
        .map(|game| {
            format!(
                "{} {}",
                game["move"].as_str().unwrap(),
                game["stake"].as_str().unwrap().parse::<i128>().unwrap() / FINNEY
            )
        })
        .collect();
    assert_eq!(summary, ["rock 10", "paper 10", "scissors 10", "rock 20", "scissors 20", "rock 3", "paper 3"]);
    assert!(played[7]["balance"].is_string());

    let clashing = "deploy top spock spark\ntop\nsp\nspo\nclear\n";
    Home::new()
        .feed("", clashing)
        .exits(1)
        .says("Nobody has scored")
        .says("several moves start so")
        .says("Match 0.")
        .says("1 command failed");
    Home::new().feed("--yes", "rock\n").exits(1).says("no stake was given");
}

#[test]
fn real_money_is_never_staked_on_a_guess() {
    let mut table = Table::public(77, "");
    table.run(&format!("make {ROCK}")).ok();
    table.run("cancel 0").ok();
    table.run("play rock").exits(2).says("--stake");
    table.home.flags = format!("--private-key {DANA_KEY}");
    table.feed("", "paper\nn\n").exits(1).says("with 9999.9").says("Stake 0.01 ETH on").says("not confirmed");
    assert_eq!(table.stakes_of(DANA), 1);
}

#[test]
fn join_and_rematch_of_both_kinds_with_a_running_score() {
    let pair = Pair::new("");
    pair.run("rematch rock").exits(1).says("no opponent");
    let mut host = pair.start(&format!("play {PAPER}"));
    host.expect("waiting for an opponent");
    pair.run("join 0 rock").exits(1).says("your own offer");
    pair.other.run("join 0 r").ok().says("Match 0. You lose: rock loses to paper");
    host.finish().ok().says("Match 0. You win").says("Against bob so far: 1 won, 0 lost, 0 tied");
    pair.other.run("join 0 rock").exits(1).says("not on offer");

    let mut again = pair.start("rematch rock");
    again.expect("waiting for an opponent");
    pair.other
        .start("play rock --stake 0.05ether")
        .expect("alice (")
        .expect("challenges you")
        .expect("`rps join 2`")
        .expect("Staking")
        .expect("waiting")
        .signal(Signal::SIGINT)
        .finish()
        .ok();
    pair.other.run("rematch rock").ok().says("0 won, 1 lost, 1 tied");
    again.finish().ok();

    let mut host = pair.start(&format!("{BEST_OF_3} --strategy paper --chain-only"));
    host.expect("waiting for an opponent");
    assert_eq!(pair.other.json("join 1 --strategy rock")["series"], "1");
    host.finish().ok();
    let mut again = pair.start("rematch --strategy paper");
    again.expect("--best-of 3 --stake 0.01ether --chain-only");
    pair.other.run("rematch --strategy scissors").ok().says("1 won, 2 lost, 1 tied");
    again.finish().ok().says("2 won, 1 lost, 1 tied");
}

#[test]
fn the_winner_is_told_before_the_ending_is_confirmed_and_no_hash_is() {
    let table = Table::new("");
    table.stake(BOB, 10);
    let mut play = table.start(&format!("play {PAPER} --confirmations 3"));
    play.expect("going offline").expect("Staking").expect("Match 0: waiting for 3 confirmations");
    table.node.mine(2);
    play.expect("waiting for your opponent to reveal");
    table.reveal(BOB, 0);
    play.expect("Match 0: paper beats rock. Confirmed in 1 of 3");
    assert!(!play.text().contains("You win"));
    table.node.mine(1);
    play.expect("2 of 3");
    table.node.mine(1);
    let output = play.finish().ok();
    assert!(!format!("{output:?}").split(|c: char| !c.is_ascii_hexdigit()).any(|digits| digits.len() >= 64));
}

#[test]
fn a_guest_reveals_by_the_number_that_both_see() {
    let table = Table::new("");
    table.stake(BOB, 10);
    table.run(&format!("make {PAPER}")).ok().says("Match 0:");
    assert_eq!(table.json("secret 0")["move"], "paper");
    assert_eq!(table.json("show 0")["index"], 1);
    table.run("see 0").ok().says("alice has revealed paper, and bob has not").never_says("showed");
}

#[test]
fn nothing_breaks_inside_a_word_at_80_columns_and_a_long_command_can_be_pasted() {
    let table = Table::new("");
    table.tie(0);
    let mut host = table.start_at_terminal(&format!("{BEST_OF_3} --against bob --strategy paper"));
    host.expect("Your friend types:\r\n").expect("--contract").expect("\n");
    let invitation = host.text().split_once("types:\r\n").unwrap().1.replace('\r', "");
    let invitation: Vec<&str> = invitation.lines().take_while(|line| line.starts_with("  ")).collect();
    Home::new().sh(&format!("yes rock | {}", invitation.join("\n"))).ok();
    let mut said = host.finish().ok().stdout;
    for command in [
        "see 0",
        "see s1",
        "history",
        "history --all",
        "top --all",
        "info",
        "owner report",
        "deploy",
        "network list",
        "--help",
        "play -h",
    ] {
        said += &table.start_at_terminal(command).finish().ok().stdout;
    }
    for line in console::strip_ansi_codes(&said).lines() {
        assert!(line.trim_end().chars().count() <= 80, "{line}");
    }
}

#[test]
fn names_stand_for_addresses() {
    let table = Table::new("");
    table.write("password", "x");
    table.run(&format!("contact add Carol {CAROL}")).ok();
    table.run(&format!("wallet import dana --private-key {DANA_KEY} --password-file password")).ok();
    table.run("wallet transfer dana 2ether --account alice").ok().says("to dana (");
    table.run("wallet list").ok().says("2 ETH");
    table.tie(0);
    table.run("history --player carol").ok().says("bob tied with Carol");
    table.run("make rock --stake 0.01ether --against carol --account alice").ok();
    assert_eq!(table.live()[0].players[1], CAROL);
    assert_eq!(table.json("contact list"), json!({"contacts": [{"name": "Carol", "address": CAROL.to_string()}]}));
    table.run(&format!("contact add dana {BOB}")).exits(1).says("already");
    table.run(&format!("contact add {BOB} bobby")).exits(2).says("the name comes first");
    table.run("contact remove Carol").ok();
    table.run("balance carol").exits(2).says("rps contact add");
}

#[test]
fn a_password_is_changed_and_a_network_removed() {
    let mut table = Table::public(77, "");
    table.run(&format!("make {ROCK}")).ok();
    let name = table.json("info")["network"].as_str().unwrap().to_owned();
    table.run(&format!("network remove {name}")).exits(1).says("unfinished");
    table.run("cancel 0 --confirmations 1").ok();
    table.run(&format!("network remove {name}")).ok().says(&table.contract.to_string());
    table.run("network list").ok().never_says(&name);

    table.home.flags.clear();
    table.feed(&format!("wallet import me --private-key {DANA_KEY}"), "old\n").ok();
    table.feed("wallet passwd me", "wrong\nnew\n").exits(1);
    table.feed("wallet passwd", "old\nnew\n").ok();
    table.sh("cast wallet address --keystore rps/keystores/me --password new").ok().says(&DANA.to_string());
}

#[test]
fn deploy_shows_the_table_before_it_asks_and_warns_of_an_order_that_changes_a_known_game() {
    let mut table = Table::public(77, "");
    table.home.flags = format!("--private-key {DANA_KEY}");
    let declined = table
        .feed("deploy rock paper scissors lizard Spock", "n\n")
        .exits(1)
        .says("scissors beats rock")
        .says("  rock Spock paper lizard scissors");
    assert!(declined.stdout.contains("lizard") && declined.stdout.contains("Draw"));
    table.feed("deploy rock Spock paper lizard scissors", "n\n").never_says("well-known");
}

#[test]
fn help_is_grouped_and_lists_only_what_a_command_uses() {
    let home = Home::new();
    home.run("--help").ok().says("Play:").says("Host a table:").says(", rematch");
    home.run("sim -h").ok().says("--json").never_says("--rpc-url").never_says("--account");
    home.run("see -h").ok().says("--contract").never_says("--private-key").never_says("--yes");
    home.run("wallet transfer -h").ok().says("--max-fee").never_says("--contract");
    home.run("demo --account alice --yes").ok();
    home.run("lobby --network practice").exits(1).says("`rps --network practice`");
}

#[test]
fn with_json_an_error_is_a_line_of_json_too_and_the_duel_takes_a_name() {
    let home = Home::new();
    for (command, code, cause) in
        [("lobby", 1, "no network"), ("see x", 2, "give a number"), ("play --best-of 2", 2, "odd")]
    {
        let failed = home.run(&format!("{command} --json")).exits(code);
        let error: Value = serde_json::from_str(failed.stderr.lines().last().unwrap()).unwrap();
        assert!(
            failed.stdout.is_empty() && error["error"].as_str().unwrap().contains(cause) && error["hint"].is_string()
        );
    }
    let duel = home.feed("duel rock paper scissors --json", "Paper\n").json();
    assert_eq!(duel["move"], "paper");
    home.run(&format!("verify --hmac {} --key {} --move {}", duel["hmac"], duel["key"], duel["opponent_move"])).ok();
}

#[test]
fn a_friend_who_only_pasted_the_invitation_needs_no_flags_afterwards() {
    let table = Table::new("");
    let place = format!("--rpc-url {} --contract {}", table.node.url, table.contract);
    let (friend, script) = (Home::new(), Home::new());
    table.stake(BOB, 10);
    friend.start_at_terminal(&format!("make {PAPER} {place}")).expect("is now selected").finish().ok();
    table.reveal(BOB, 0);
    friend.run("resume").ok().says("You win");

    script.run(&format!("make {PAPER} --account bob {place}")).ok().never_says("selected");
    table.stake(CAROL, 10);
    table.reveal(CAROL, 3);
    script.run("resume").ok().says("You win");
}

#[test]
fn the_command_that_is_given_for_a_game_elsewhere_finishes_it() {
    let table = Table::new("");
    table.run(&format!("make {ROCK} --account bob")).ok();
    table.stake(CAROL, 10);
    table.reveal(CAROL, 1);
    let command = table.run("resume --account alice").ok().stderr.split_once("  rps ").unwrap().1.trim().to_owned();
    assert_eq!(table.json(&command)["matches"][0]["result"], "tie");
}
