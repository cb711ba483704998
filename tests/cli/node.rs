use serde_json::json;

use crate::support::*;

#[test]
fn three_terminals_and_a_restart() {
    let home = Home::new();
    let (mut process, node) = start_node(&home, "--reveal-blocks 60");
    let mut alice = home.start_at_terminal("--account alice");
    alice.expect("alice@local> ").send("play rock --stake 0.01ether\r").expect("waiting for an opponent");
    home.run("play paper --stake 0.01ether --account bob").ok().says("You win: paper beats rock");
    alice.expect("rock loses to paper").send("exit\r").finish().ok();
    assert_eq!(node.gains([ALICE, BOB]), [-9 * FINNEY, 8 * FINNEY]);

    let block = node.block();
    eventually(|| "a block with nobody sending".into(), || node.block() > block);
    home.run("node --port 0").exits(1).says("another `rps node`");
    home.run(&format!("node --port {}", node.url.rsplit(':').next().unwrap())).exits(1).says("--port");
    process.signal(Signal::SIGINT).finish().ok();
    assert_eq!(node.reply("eth_blockNumber", &json!([])), None);
    // A network that is down is never a reason to practise instead.
    home.run("").exits(1).says("cannot reach").never_says("practice table");

    let (mut process, _) = start_node(&home, "--reveal-blocks 60");
    assert_eq!(home.json("see 1")["result"], "win");
    process.signal(Signal::SIGTERM).finish().ok();

    let (mut process, node) = start_node(&home, "--reveal-blocks 60 --reset");
    assert_eq!(home.json("see 1")["result"], "bad");
    process.signal(if cfg!(target_os = "linux") { Signal::SIGKILL } else { Signal::SIGTERM });
    eventually(|| "anvil to stop".into(), || node.reply("eth_blockNumber", &json!([])).is_none());
}

#[test]
fn a_match_outlasts_restarts() {
    let home = Home::new();
    let (mut process, _) = start_node(&home, "");
    for command in [format!("make {PAPER}"), format!("make {ROCK} --account bob"), "show 0".into()] {
        home.run(&command).ok();
    }
    home.run("show 1 --account bob").ok();
    // Each start adds a block 0 to the saved chain, and anvil serves any one of them.
    for _ in 0..4 {
        std::thread::sleep(std::time::Duration::from_secs(1));
        process.signal(Signal::SIGINT).finish().ok();
        process = start_node(&home, "").0;
    }
    home.run("resume").ok().says("paper beats rock");
}

#[test]
fn a_chain_that_starts_at_a_later_block_is_played_on() {
    let table = Table::on("--number 1000", "");
    table.against_bob(|| table.run(&format!("play {PAPER}")).ok());
    table.expect_one_win();
}

#[test]
fn anvil_is_found_in_foundrys_folder_or_else_explained() {
    let mut home = Home::new();
    // Away from the checkout, and so from its pinned tools.
    home.sh("mkdir -p a/b/bin && cp \"$(command -v rps)\" a/b/bin/").ok();
    home.variables.push(("PATH", home.path("a/b/bin").display().to_string()));
    home.run("node --port 0").exits(1).says("getfoundry.sh");

    std::fs::create_dir_all(home.path(".foundry/bin")).unwrap();
    std::os::unix::fs::symlink(tool("anvil"), home.path(".foundry/bin/anvil")).unwrap();
    start_node(&home, "").0.signal(Signal::SIGHUP).finish().ok();
}

#[test]
fn the_chain_is_small_at_rest_and_one_that_anvil_saved_plain_still_opens() {
    let home = Home::new();
    let (mut process, node) = start_node(&home, "");
    home.run("chain mine 600").ok();
    let blocks = node.block();
    process.signal(Signal::SIGINT).finish().ok();
    let bytes: i128 = home.sh("find . -type f -exec cat {} + | wc -c").ok().stdout.trim().parse().unwrap();
    let fixed: i128 = home.sh("cat rps/journal* | wc -c").ok().stdout.trim().parse().unwrap();
    assert!(blocks > 600 && (bytes - fixed) * 86_400 / blocks < 50_000_000, "{bytes} bytes for {blocks} blocks");

    home.sh("gunzip rps/node/state.json.gz").ok();
    assert!(start_node(&home, "").1.block() >= blocks);
}

#[test]
fn a_missing_deployer_is_added() {
    let table = Table::on("--disable-default-create2-deployer", "");
    table.against_bob(|| table.run(&format!("play {PAPER}")).ok());
    table.expect_one_win();

    // Off dev chains, by the one transaction that creates it anywhere.
    let (_anvil, node) = start_anvil("--disable-default-create2-deployer --chain-id 77");
    node.set_balance(DANA, FUNDS);
    let deploy = format!("deploy --private-key {DANA_KEY} --rpc-url {}", node.url);
    Home::new().feed(&deploy, "n\n").exits(1).says("Spend 0.01 ETH");
    assert_eq!(node.block(), 0);
    Home::new().feed(&deploy, "y\ny\n").ok().says("Contract: 0x");
    assert_eq!(node.gains([DANA]), [-10 * FINNEY]);
}

#[test]
fn a_failed_deployment_names_its_cause() {
    for (anvil, cause) in [("--hardfork shanghai", "older than the Cancun"), ("--gas-limit 2000000", "gas cap")] {
        let (_anvil, node) = start_anvil(anvil);
        Home::new().run(&format!("deploy --rpc-url {}", node.url)).exits(1).says(cause);
        assert_eq!(node.block(), 0);
    }
}
