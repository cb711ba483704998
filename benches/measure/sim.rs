use alloy::primitives::{Bytes, TxKind};
use alloy::sol_types::SolValue;
use revm::context::TxEnv;
use revm::database::InMemoryDB;
use revm::state::AccountInfo;
use revm::{Context, ExecuteEvm, MainBuilder, MainContext};

use super::*;

pub fn speed() {
    let run = |games: u32| measure(&Home::new(), &format!("rps sim --games {games} --players random,learner --seed 1"));
    let short = run(100_000);
    let long = run(1_000_000);
    let rate = 1e6 / long.time.as_secs_f64();
    let cores = long.cpu.div_duration_f64(long.time);
    println!("100,000 matches in {:.2?}, and a million in {:.2?}", short.time, long.time);
    println!("{rate:.0} matches a second on {cores:.2} cores, in {} MB", long.megabytes);

    let threads = std::thread::available_parallelism().unwrap().get();
    let bare: f64 = std::thread::scope(|scope| {
        (0..threads)
            .map(|_| scope.spawn(on_bare_revm))
            .collect::<Vec<_>>()
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .sum()
    });
    println!("bare revm on {threads} threads, with the calls made beforehand: {bare:.0} a second");

    // anvil signs, and nothing is estimated.
    let one_by_one = Table::new("");
    let in_blocks = Table::new("");
    let matches = 500;
    let send = |call| {
        assert_eq!(one_by_one.node.rpc("eth_sendTransactionSync", transaction(&one_by_one, &call))["status"], "0x1")
    };
    let times =
        [timed(|| (0..matches).flat_map(match_calls).for_each(send)), timed(|| play_in_blocks(&in_blocks, 0..matches))];
    for (way, time) in ["one transaction at a time", "fifty transactions to a block"].into_iter().zip(times) {
        let anvil = matches as f64 / time.as_secs_f64();
        println!("anvil, {way}: {anvil:.0} a second, so the simulator is {:.0} times as fast", rate / anvil);
    }
}

/// Matches a second, of which two in three are decided, as in the simulator.
fn on_bare_revm() -> f64 {
    let matches = 200_000;
    let mut database = InMemoryDB::default();
    for who in [ALICE, BOB].into_iter() {
        database.insert_account_info(who, AccountInfo::from_balance(U256::from(u128::MAX)));
    }
    let mut evm = Context::mainnet()
        .with_db(database)
        .modify_cfg_chained(|rules| rules.disable_nonce_check = true)
        .build_mainnet();
    let mut send = |caller, kind, data: Bytes, value| {
        let result =
            evm.transact_one(TxEnv { caller, kind, data, value, gas_limit: 1 << 24, ..TxEnv::default() }).unwrap();
        assert!(result.is_success());
        result.created_address()
    };
    let code = alloy::hex::decode(include_str!("../../contracts/built/RockPaperScissors.hex").trim()).unwrap();
    let settings =
        (DEPLOYER, vec!["rock", "paper", "scissors"], 500u16, 1000u16, 50u32, 50u32, 1u64).abi_encode_params();
    let contract = TxKind::Call(send(ALICE, TxKind::Create, [code, settings].concat().into(), U256::ZERO).unwrap());

    let salt = |side: u64| format!("{side:064}");
    let stake = |choice: u64, side| {
        Rps::makeAmoveCall {
            hash: alloy::primitives::keccak256([&[(choice % 3) as u8], salt(side).as_bytes()].concat()),
        }
        .abi_encode()
    };
    let reveal = |number: u64, side| {
        Rps::showMyMoveCall { index: U256::from(2 * number + side), nonce: salt(side) }.abi_encode()
    };
    let calls =
        |number| [stake(number, 0), stake(number / 3, 1), reveal(number, 0), reveal(number, 1)].map(Bytes::from);
    let calls = (0..matches).map(calls).collect::<Vec<_>>();
    let values = [FINNEY, FINNEY, 0, 0].map(U256::from);
    let time = timed(|| {
        for (step, data) in calls.into_iter().flat_map(|calls| calls.into_iter().enumerate()) {
            send([ALICE, BOB][step % 2], contract, data, values[step]);
        }
    });
    matches as f64 / time.as_secs_f64()
}

/// What it adds to a simulation, which is on one thread.
pub fn predictor() {
    let run =
        |player: &str, games: u32| measure(&Home::new(), &format!("rps sim --games {games} --players {player},random"));
    for games in [20_000, 200_000] {
        let with = run("predictor", games);
        let without = run("random", games);
        println!("{games} throws: {:.0?} each, in {} MB", with.cpu.saturating_sub(without.cpu) / games, with.megabytes);
    }
}

pub fn artifact() {
    let home = Home::new();
    home.write("Changed.json", changed_contract().to_string());
    let report = |line: &str| {
        let mut runs: Vec<Usage> = (0..5).map(|_| measure(&home, line)).collect();
        runs.sort_by_key(|run| run.time);
        println!("{line}: {:.0?}, in {} MB", runs[2].time, runs[2].megabytes);
    };
    report("rps audit");
    report("rps sim --artifact Changed.json --games 10000");
    for games in [50_000, 500_000] {
        report(&format!("rps sim --games {games} --plot chart.svg"));
        println!("  The chart has {} KB", home.read("chart.svg").len() / 1000);
    }
}
