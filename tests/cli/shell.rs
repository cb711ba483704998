use crate::support::*;

const PROMPT: &str = "alice@local> ";
const PRACTICE: &str = "alice@practice> ";

#[test]
fn it_completes_takes_commands_while_a_match_runs_and_forgets_secrets() {
    let table = Table::new("");
    let mut shell = table.start_at_terminal("--account alice");
    shell.expect(PROMPT).send("pl\t").expect("play ").send("pa\t").expect("paper ").send("--sta\t").expect("--stake ");
    shell.send("0.01 ETH\r").expect("waiting for an opponent");
    shell.send("lobby\r").expect("yours").expect(PROMPT).send("help\r").expect("withdraw").expect(PROMPT);

    // The news comes above a half-typed line, which is then drawn again.
    shell.send("to");
    table.run(&format!("play {ROCK} --account bob")).ok();
    shell.expect("paper beats rock").expect(&format!("{PROMPT}to")).send("p\r").expect("Points").expect(PROMPT);
    shell.send(&format!("info --private-key {ALICE_KEY}\r")).expect("Minimum").expect(PROMPT);
    shell
        .send("plya rock\r")
        .expect("neither a move nor a command")
        .expect("`play`?")
        .expect(PROMPT)
        .send("\x04")
        .finish()
        .ok();
    table.expect_one_win();
    assert_eq!(table.read("rps/history"), "play --stake 0.01ether\nlobby\ntop\n");

    let mut shell = table.start_at_terminal("--account alice");
    shell
        .expect(PROMPT)
        .send("\x1b[A")
        .expect("top")
        .send("\x03")
        .expect("Type `exit`")
        .expect(PROMPT)
        .send("exit\r")
        .finish()
        .ok();
}

#[test]
fn it_warns_before_exit_and_then_takes_the_offer_back() {
    let table = Table::new("");
    let mut shell = table.start_at_terminal("");
    shell
        .expect(PROMPT)
        .send("play --stake 0.01ether\r")
        .expect("(hidden): ")
        .send("scissors\r")
        .expect("waiting for an opponent");
    shell.send("exit\r").expect("0.01 ETH is at risk").expect(PROMPT);
    assert_eq!(table.live().len(), 1);
    assert_eq!(shell.text().matches("scissors").count(), 1, "only the menu names it");
    shell.send("exit\r").finish().ok().says("refunded");
    table.expect_money(0, 0, 0);
}

#[test]
fn ctrl_c_at_a_hidden_prompt_gives_the_shell_its_terminal_back() {
    let table = Table::new("");
    let mut shell = table.start_at_terminal("");
    shell.expect(PROMPT).send("wallet import me\r").expect("(hidden): ").send("test test\x03").expect("no answer");
    // Completion works only in the mode that the prompt sets.
    shell.expect(PROMPT).send("lob\t").expect("lobby ").send("\r").expect("No live offers").expect(PROMPT);
    shell.send("exit\r").finish().ok().never_says("test");
}

#[test]
fn it_picks_up_an_unfinished_match() {
    let table = Table::new("");
    table.run(&format!("make {PAPER}")).ok();
    table.stake(BOB, 10);
    let mut shell = table.start_at_terminal("");
    shell.expect("Looking after").expect("waiting for your opponent to reveal");
    table.reveal(BOB, 1);
    shell.expect("paper beats rock").send("exit\r").finish().ok();
    table.expect_one_win();
}

#[test]
fn a_piped_script_is_played_to_its_end() {
    let table = Table::new("");
    let mut shell = table.start("");
    shell.send(&format!("# a comment\r\n\nrps play {PAPER}\nsee 0\n")).expect("Match 0: alice waits");
    table.against_bob(|| shell.finish().ok().says("paper beats rock"));
    table.expect_one_win();
    table.feed("", "see x\nsee 'y\nsee 0\n").exits(1).says("2 commands failed").says("Match 0: alice beat bob");
}

#[test]
fn a_process_keeps_the_selection_that_it_started_with() {
    let mut table = Table::new("");
    table.home.variables.clear();
    let mut shell = table.start("");
    shell.send("info\n").expect("rock, paper, scissors");
    table.run("deploy a b c").ok();
    shell.send("info\n").expect("rock, paper, scissors").send("deploy x y z\ninfo\n").expect("x, y, z").finish().ok();
}

#[test]
fn with_nothing_configured_it_is_a_practice_table_that_saves_nothing() {
    let home = Home::new();
    let mut shell = home.start_at_terminal("");
    shell.expect("practice table").expect("rps node").expect("alice@practice> ");
    shell.send("play rock --stake 3ether\r").expect("paired with the bot").expect("Staked 3 ETH").expect("practice> ");
    shell
        .send("make rock --stake 1ether --against bob\r")
        .expect("practice> ")
        .send("chain mine 51\r")
        .expect("practice> ");
    shell.send("claim 2\r").expect("the stake is back").expect("practice> ");
    shell.send("duel a b c\r").expect("Enter your move: ").send("\x03").expect("practice> ");
    shell
        .send("cards\r")
        .expect("shuffle: ")
        .send("x\r")
        .expect("Attack which")
        .send("\x04")
        .expect("Seed:")
        .expect("practice> ");
    shell.send("exit\r").finish().ok();
    assert!(!home.path("rps").exists());
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let mut home = Home::new();
    home.start_at_terminal("demo").finish().ok().says("\x1b[1m");
    home.run("demo").ok().never_says("\x1b");
    home.variables.push(("NO_COLOR", "1".into()));
    home.start_at_terminal("demo").finish().ok().never_says("\x1b");
}

#[test]
fn long_messages_are_wrapped_for_terminals_alone() {
    let mut home = Home::new();
    home.variables.push(("NO_COLOR", "1".into()));
    let command = format!("sim --players random,{}", "x".repeat(70));
    let widest = |process: &mut Process| {
        process.finish().exits(2);
        process.text().lines().map(|line| line.chars().count()).max().unwrap()
    };
    assert!(widest(&mut home.start_at_terminal(&command)) <= 80);
    assert!(widest(&mut home.start(&command)) > 80);
}

#[test]
fn a_new_practice_opponent_takes_over_an_unfinished_series() {
    let home = Home::new();
    let mut shell = home.start_at_terminal("");
    shell.expect(PRACTICE).send("play --best-of 3\r").expect("Your move").send("\x03").expect("Type a move");
    shell.send("resign\r").expect(PRACTICE).send("opponent rock\r").expect("plays `rock`").expect(PRACTICE);
    shell.send("resume --strategy paper\r").expect("You won series 1").expect(PRACTICE).send("exit\r").finish().ok();
}

#[test]
fn a_byte_that_is_not_utf8_ends_neither_the_shell_nor_a_game() {
    let home = Home::new();
    let mut shell = home.start_at_terminal("");
    shell.expect(PRACTICE).send_bytes(b"\xfc").expect("not UTF-8").expect(PRACTICE).send("duel a b c\r");
    shell.expect("Enter your move: ").send_bytes(b"\xfc").expect("not UTF-8").expect("Enter your move: ");
    shell.send("1\r").expect("HMAC key").expect(PRACTICE).send("exit\r").finish().ok();
}

#[test]
fn what_rps_prints_can_be_pasted_back() {
    let table = Table::new("");
    let saved = table.run(&format!("network add --rpc-url {} -- -lab", table.node.url)).ok().after("Select it with `");
    let mut shell = table.start_at_terminal("");
    let paste = format!("$ rps rules && rps lobby\nrps chain \\\n  block —json\n{}\n", saved.trim_end_matches("`."));
    shell.expect(PROMPT).send(&format!("\x1b[200~{paste}\x1b[201~")).send("\r");
    shell.expect("| Draw").expect("No live offers").expect("{\"block\":").expect("alice@-lab> ");
    shell.send("exit\r").finish().ok().never_says("error");
}
