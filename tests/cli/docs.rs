//! The commands of the manual, taken from its pages.

use alloy::primitives::Address;
use serde_json::{Value, json};

use crate::support::*;

/// The fenced blocks of one language.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(checkout().join(page)).unwrap();
    text.split(&format!("```{language}\n")).skip(1).map(|rest| rest.split_once("```").unwrap().0.to_owned()).collect()
}

fn commands(page: &str) -> Vec<String> {
    let joined = blocks(page, "console").concat().replace("\\\n", "");
    joined.lines().filter_map(|line| line.strip_prefix("$ ")).map(String::from).collect()
}

#[test]
fn the_commands_that_need_nothing_run() {
    for page in ["README.md", "docs/simulator.md", "docs/offline-games.md"] {
        let (home, commands) = (Home::new(), commands(page));
        assert!(commands.len() > 2, "{page}");
        std::os::unix::fs::symlink(checkout().join("examples"), home.path("examples")).unwrap();
        for command in &commands {
            home.sh(command).exits(command.contains("audit --artifact").into());
        }
    }
}

#[test]
fn the_manual_shows_the_naive_contracts_audit_and_chart_as_they_are() {
    let home = Home::new();
    std::os::unix::fs::symlink(checkout().join("examples"), home.path("examples")).unwrap();
    let session = blocks("docs/simulator.md", "console").remove(0);
    let (command, table) = session.split_once('\n').unwrap();
    let audit = home.sh(&command[2..]).stdout;
    assert!(table.lines().all(|shown| shown == "..." || audit.lines().any(|line| line == shown)), "{audit}");
    assert_eq!(home.json("audit")["checks"].as_array().unwrap().len(), 15);
    home.run(&shown("docs/simulator.md", "sim --artifact")).ok();
    assert!(home.read("bankrolls.svg") == std::fs::read_to_string(checkout().join("docs/bankrolls.svg")).unwrap());
}

#[test]
fn the_other_side_is_played_with_viem() {
    let mut table = Table::new("");
    table.home.variables.push(("KEY", ALICE_KEY.into()));
    table.write("play.mjs", std::fs::read(checkout().join("examples/play.mjs")).unwrap());
    std::os::unix::fs::symlink(checkout().join(".tools/node_modules"), table.path("node_modules")).unwrap();
    let mut bob = table.start(&format!("play {ROCK} --account bob"));
    table.sh("node play.mjs").ok().says("result: win");
    bob.finish().ok();
    table.expect_one_win();
}

/// The README's three terminals.
fn on_anvil() -> String {
    blocks("README.md", "sh").into_iter().find(|block| block.starts_with("rps node")).unwrap()
}

#[test]
fn the_playing_guide_runs() {
    let (home, guide) = (Home::new(), commands("docs/playing.md"));
    home.sh(&guide[0]).ok().says("practice table").says("Match 0.").says("series 1 against the bot");

    let terminals = on_anvil();
    let [node, alice, bob] = terminals.lines().collect::<Vec<_>>()[..] else { panic!("{terminals}") };
    let start = |line: &str| Process::piped(home.command(&format!("exec {line}")));
    // The usual port may be in use on this machine.
    let mut node = start(&node.replace("rps node", "rps node --port 0"));
    node.expect("Ctrl-C");
    for mut player in [alice, bob].map(start) {
        player.finish().ok().says("paper");
    }
    node.signal(Signal::SIGINT).finish().ok();

    let table = Table::new("");
    for command in guide[1..].iter() {
        table.sh(command).ok();
    }
    table.expect_money(-9, 8, 0);
}

#[test]
fn the_guides_to_series_and_to_watching_run() {
    let (home, terminals) = (Home::new(), on_anvil().replace("rock", "--best-of 5").replace("paper", "--best-of 5"));
    let [node, alice, bob] = terminals.lines().collect::<Vec<_>>()[..] else { panic!("{terminals}") };
    let start = |line: &str| Process::piped(home.command(&format!("exec {line}")));
    let mut node = start(&node.replace("rps node", "rps node --port 0"));
    node.expect("Ctrl-C");
    let mut players = [alice, bob].map(start);
    for (player, choice) in players.iter_mut().zip(["p\n", "r\n"]) {
        player.send(&choice.repeat(3));
    }
    players[0].finish().ok().says("You won series 1 against bob, 3-0");
    players[1].finish().ok();

    home.run(&format!("make {ROCK}")).ok();
    for command in commands("docs/watching.md").iter() {
        home.sh(command).ok().says("ETH");
    }
    node.signal(Signal::SIGINT).finish().ok();
}

/// The first command of a page's terminal sessions that starts in this way, without `rps`.
fn shown(page: &str, start: &str) -> String {
    let sessions = [blocks(page, "text"), blocks(page, "console")].concat().concat();
    sessions.lines().filter_map(|line| line.strip_prefix("$ rps ")).find(|line| line.starts_with(start)).unwrap().into()
}

#[test]
fn the_invitation_in_the_readme_plays_as_it_is_shown() {
    let relay = Relay::start(0);
    let Friends { ann, ben } = Friends::new();
    let session = blocks("README.md", "text").remove(0);
    let mut ann = ann.start(&format!("{} {ANN} --relay {}", shown("README.md", "invite"), relay.url));
    let mut ben = ben.start(&format!("join {} {BEN} --yes", ann.ticket()));
    for throw in session.lines().filter(|line| line.starts_with("Throw")) {
        let words: Vec<&str> = throw.split_whitespace().collect();
        ann.send(&format!("{}\n", words[2]));
        ben.send(&format!("{}\n", words[4]));
    }
    let mut said = ann.finish().ok();
    // A pipe is not shown the menu of moves, or asked to play again.
    let is_for_a_terminal = |line: &&str| line.starts_with("Moves:") || line.starts_with("Again?");
    for line in session.lines().skip_while(|line| !line.starts_with("Waiting")).filter(|line| !is_for_a_terminal(line))
    {
        said = said.says(line);
    }
}

#[test]
fn the_guide_to_hosting_a_class_runs() {
    let teacher = Home::new();
    let invite = shown("docs/rooms.md", "invite").replace("24", "5");
    let mut organiser = teacher.start(&format!("{invite} {ANN} --port 0"));
    let ticket = organiser.ticket();
    let pupils = [(); 5].map(|()| Home::new());
    let playing = pupils.each_ref().map(|home| home.start(&format!("join {ticket} --name Sam --strategy random")));
    organiser.finish().ok().says("Semi-finals").says("is the champion");
    drop(playing);
    teacher.run("verify final.json").ok().says("a knock-out of 5 players");
}

#[test]
fn the_evening_of_the_testnet_guide_is_rehearsed() {
    let (_anvil, node) = start_anvil(&format!("{SEPOLIA} --block-time 1"));
    let relay = Relay::start(0);
    let Friends { ann, ben } = Friends::new();
    let step = |start| shown("docs/testnets.md", start);
    // From here on the preset's name leads to this node, and never to its public URL.
    for home in [&ann, &ben] {
        home.run(&step("network add").replace("$MY_RPC_URL", &node.url)).ok();
    }
    let address: Address = ann.feed(&step("wallet new"), "plum\n").ok().after("me:").parse().unwrap();
    node.set_balance(address, 20 * FINNEY);
    ann.run(&step("wallet balance")).ok().says("has 0.02 ETH on sepolia");

    let mut ann = ann.start(&format!("{} {ANN} --relay {}", step("invite"), relay.url));
    // The password, two deployments, the stake and the gift.
    ann.send("plum\ny\ny\ny\ny\npaper\npaper\n");
    let mut ben = ben.start(&format!("join {} {BEN}", ann.ticket()));
    // The relay, and the stake.
    ben.send("y\ny\nrock\nrock\n");
    ann.finish().ok().says("Stake 0.001 ETH on the best of 3").says("Give Ben").says("Your winnings: +0.0009 ETH");
    ben.finish().ok().says("has gone back");
}

#[test]
fn the_other_side_is_played_by_cast_alone() {
    for cast_offers in [true, false] {
        let mut table = Table::new("");
        table.home.variables.push(("KEY", ALICE_KEY.into()));
        let cast = || Process::piped(table.command(&format!("set -e\n{}", blocks("docs/contract.md", "sh")[0])));
        let rps = || table.start(&format!("play {ROCK} --account bob"));
        let mut host = if cast_offers { cast() } else { rps() };
        eventually(|| "the offer".into(), || host.has_ended() || table.live().len() == 1);
        let mut guest = if cast_offers { rps() } else { cast() };
        guest.finish().ok();
        host.finish().ok();
        table.expect_one_win();
    }
}

#[test]
fn the_testnet_guide_is_rehearsed_word_for_word() {
    let (_anvil, node) = start_anvil(&format!("{SEPOLIA} --block-time 1"));
    let proxy = Proxy::start(&node, Request::forward);
    let guide = commands("docs/testnets.md");
    let [new_wallet, own_endpoint, balance, _invite, deploy, play] = &guide[..] else { panic!("{guide:?}") };
    let type_in = |home: &Home, command: &str, answers: &str| {
        let mut process = Process::piped(home.command(command));
        process.send(answers);
        process
    };
    let [(me, my_address), (friend, friends_address)] = ["mine", "theirs"].map(|password| {
        let mut home = Home::new();
        home.variables.push(("MY_RPC_URL", proxy.url.clone()));
        let address: Address =
            type_in(&home, new_wallet, &format!("{password}\n")).finish().ok().after("me:").parse().unwrap();
        // From here on the preset's name leads to the proxy, and never to its public URL.
        home.sh(own_endpoint).ok();
        (home, address)
    });

    type_in(&me, deploy, "mine\ny\n").finish().exits(1).says(&my_address.to_string()).says("faucets");
    for address in [my_address, friends_address] {
        node.set_balance(address, FUNDS);
    }
    me.sh(balance).ok().says("10000 ETH");
    type_in(&me, deploy, "mine\nn\n").finish().exits(1).says("Spend about").says("on sepolia");
    assert!(node.receipts().is_empty());
    let deployed = type_in(&me, deploy, "mine\ny\n")
        .finish()
        .ok()
        .says("https://sepolia.etherscan.io/address/0x")
        .never_says(API_KEY);
    assert_eq!(me.json("info")["reveal_blocks"], 600);

    let mut mine = type_in(&me, play, "mine\npaper\ny\n");
    let invitation = deployed.stdout.lines().last().unwrap();
    type_in(&friend, invitation, "theirs\nrock\ny\n").finish().ok().says("Stake 0.001 ETH on sepolia");
    mine.finish().ok().says("paper beats rock").never_says(API_KEY);
    let contract: Address = deployed.after("Contract:").parse().unwrap();
    assert_eq!(
        (node.gains([my_address, friends_address]), node.balance(contract)),
        ([8 * FINNEY / 10, -9 * FINNEY / 10], FINNEY / 10)
    );

    let compiled: Value = me.sh("solc --standard-json < verification/standard-input.json").json();
    let code =
        compiled["contracts"]["contracts/RockPaperScissors.sol"]["RockPaperScissors"]["evm"]["bytecode"]["object"]
            .as_str()
            .unwrap();
    let deployment = node.rpc("eth_getTransactionByHash", json!([node.receipts()[0]["transactionHash"]]));
    assert!(deployment["input"] == format!("0x{:064}{code}{}", 0, me.read("verification/constructor-arguments.txt")));
    assert!(
        blocks("docs/testnets.md", "sh")[0]
            .contains(me.sh("solc --version").after("Version:").trim_end_matches(".Linux.g++"))
    );
}
