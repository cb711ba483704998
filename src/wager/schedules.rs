//! The engine with several matches at once, under seeded schedules of crashes, delays, unclear replies and reorgs, on
//! the embedded chain and a paused clock.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use alloy::consensus::transaction::SignerRecoverable;
use alloy::consensus::{Transaction, TxEnvelope};
use alloy::eips::Decodable2718;
use alloy::primitives::{Address, B256, Bytes, U64, U256};
use alloy::sol_types::SolCall;
use futures_util::future::join_all;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::bindings::{self, Rps};
use super::seat::Status;
use super::{Contract, Ending, Goal, Player, Start, Wager};
use crate::engine::Account;
use crate::eth::embedded::Embedded;
use crate::eth::{Chain, Fault, Reply, Transport, create2, dev_accounts};
use crate::game::commitment::Secret;
use crate::game::terms::Terms;
use crate::store::journal::Journal;
use crate::util::lock;
use crate::util::tasks::Stop;

/// Each player has this many matches at once, each at a stake of its own.
const MATCHES: u64 = 3;
const CONFIRMATIONS: u64 = 3;
const BLOCK_TIME: Duration = Duration::from_millis(300);

/// The embedded chain behind a pool and a bad endpoint.
struct FaultyNode {
    chain: Embedded,
    contract: Address,
    state: Mutex<State>,
}

struct State {
    rng: ChaCha8Rng,
    /// By sender and nonce.
    pool: BTreeMap<(Address, u64), Bytes>,
    /// The last blocks' transactions, newest last.
    recent: VecDeque<Option<Bytes>>,
    highest: u64,
    reorgs: u64,
    behaves: bool,
    /// The commitments whose pairing has had its confirmations at some time.
    confirmed: BTreeSet<B256>,
}

impl FaultyNode {
    fn number(&self, method: &str, params: Value, field: Option<&str>) -> u64 {
        let answer = self.chain.answer(method, &params).unwrap();
        serde_json::from_value::<U64>(field.map_or(answer.clone(), |field| answer[field].clone())).unwrap().to()
    }

    fn head(&self) -> u64 {
        self.number("eth_getBlockByNumber", json!(["latest"]), Some("number"))
    }

    fn mined(&self, sender: Address) -> u64 {
        self.number("eth_getTransactionCount", json!([sender, "latest"]), None)
    }

    fn accept(state: &mut State, signed: Bytes) {
        let transaction = TxEnvelope::decode_2718_exact(&signed).unwrap();
        state.pool.insert((transaction.recover_signer().unwrap(), transaction.nonce()), signed);
    }

    /// One block, perhaps after a reorg that is shallower than the confirmations.
    fn tick(&self) {
        let state = &mut *lock(&self.state);
        let misbehaves = |state: &mut State, odds| !state.behaves && state.rng.random_ratio(1, odds);
        if self.head() == state.highest && misbehaves(state, 6) {
            let depth = state.rng.random_range(1..CONFIRMATIONS).min(state.recent.len() as u64);
            self.chain.roll_back(depth);
            state.reorgs += 1;
            for signed in state.recent.split_off(state.recent.len() - depth as usize).into_iter().flatten() {
                if state.rng.random() {
                    Self::accept(state, signed);
                }
            }
        }
        state.pool.retain(|(sender, nonce), _| *nonce >= self.mined(*sender));
        let ready: Vec<_> =
            state.pool.keys().copied().filter(|(sender, nonce)| *nonce == self.mined(*sender)).collect();
        let chosen =
            (!ready.is_empty() && !misbehaves(state, 3)).then(|| ready[state.rng.random_range(0..ready.len())]);
        let signed = chosen.and_then(|key| state.pool.remove(&key)).filter(|_| !misbehaves(state, 8));
        let mined = signed.filter(|signed| self.chain.answer("eth_sendRawTransaction", &json!([signed])).is_ok());
        if mined.is_none() {
            self.chain.answer("anvil_mine", &json!(["0x1"])).unwrap();
        }
        state.recent.push_back(mined);
        state.highest = state.highest.max(self.head());
    }

    fn paired_with_confirmations(&self) -> Vec<B256> {
        let call = bindings::call(self.contract, &Rps::liveMatchesCall { cursor: 0, limit: 9 });
        let params = json!([{"to": self.contract, "data": call.data}, U64::from(self.head() + 1 - CONFIRMATIONS)]);
        let answer: Bytes = serde_json::from_value(self.chain.answer("eth_call", &params).unwrap()).unwrap();
        let live = Rps::liveMatchesCall::abi_decode_returns(&answer).unwrap().page;
        live.iter().filter(|found| found.seat(0).is_paired()).flat_map(|found| found.commitments).collect()
    }

    /// The salt that a transaction or an estimate carries.
    fn salt_in(request: &Value) -> Option<String> {
        let signed =
            || Some(TxEnvelope::decode_2718_exact(&request.as_str()?.parse::<Bytes>().ok()?).ok()?.input().clone());
        let data = request["data"].as_str().and_then(|data| data.parse().ok()).or_else(signed)?;
        Some(Rps::showMyMoveCall::abi_decode(&data).ok()?.nonce)
    }

    fn answer(&self, method: &str, mut params: Value) -> Result<Value, Fault> {
        let state = &mut *lock(&self.state);
        if let Some(salt) = Self::salt_in(&params[0]) {
            let is_confirmed = |choice| state.confirmed.contains(&Secret { choice, salt: salt.clone() }.commitment());
            assert!([0, 1].into_iter().any(is_confirmed), "a salt left before the pairing had its confirmations");
        }
        let fault = if state.behaves { u32::MAX } else { state.rng.random_range(0..20) };
        let answer = match method {
            _ if fault == 0 => return Err(Fault::Unanswered("lost on the way there".into())),
            "eth_getTransactionReceipt" if fault < 6 => Ok(Value::Null),
            "eth_getBlockByNumber" if fault < 4 && params[0] == "latest" => {
                params[0] = json!(U64::from(self.head() - 2));
                self.chain.answer(method, &params)
            }
            "eth_getTransactionCount" if params[1] == "pending" => {
                let sender = serde_json::from_value(params[0].clone()).unwrap();
                let pooled = (self.mined(sender)..).find(|nonce| !state.pool.contains_key(&(sender, *nonce))).unwrap();
                Ok(json!(U64::from(match fault {
                    2 => self.mined(sender).saturating_sub(1),
                    3 => pooled + 2,
                    _ => pooled,
                })))
            }
            "eth_sendRawTransaction" if fault == 2 => Err(Fault::Rejected("words that nobody knows".into())),
            "eth_sendRawTransaction" => {
                Self::accept(state, serde_json::from_value(params[0].clone()).unwrap());
                if fault == 3 { Err(Fault::Rejected("relayed, and then this".into())) } else { Ok(Value::Null) }
            }
            _ => self.chain.answer(method, &params),
        };
        if fault == 1 { Err(Fault::Unanswered("lost on the way back".into())) } else { answer }
    }
}

impl Transport for FaultyNode {
    fn request(&self, method: &'static str, params: Value) -> Reply<'_> {
        Box::pin(async move {
            // The pauses are where a crash can fall: before the node acts, and after.
            sleep(Duration::from_millis(20)).await;
            let answer = self.answer(method, params);
            sleep(Duration::from_millis(20)).await;
            answer
        })
    }

    fn name(&self) -> String {
        "the faulty node".into()
    }
}

fn stake_of(number: u64) -> U256 {
    U256::from((number + 1) * 10u64.pow(16))
}

/// A new process: a new engine, with nothing but the journal.
async fn start(contract: &Contract, account: usize, journal: &Journal) -> Player {
    let account = Account::with_key(contract.chain.clone(), dev_accounts::key(account), journal.clone()).unwrap();
    let mut player = Player::at(account, contract.clone()).await.unwrap();
    player.confirmations = CONFIRMATIONS;
    player
}

/// Plays until a crash, then resumes until nothing is unfinished. Gives the number of crashes.
async fn survive(contract: &Contract, account: usize, journal: &Journal, mut rng: ChaCha8Rng) -> u64 {
    let wager = |number| Wager {
        choice: account as u8 - 1,
        salt: None,
        stake: stake_of(number),
        against: Address::ZERO,
        join_only: false,
    };
    let (mut crashes, mut starts): (u64, Vec<Start>) = (0, (0..MATCHES).map(wager).map(Start::New).collect());
    loop {
        let (life, stop) = (Duration::from_millis(rng.random_range(0..5000 + 200 * crashes)), Stop::default());
        if rng.random_ratio(1, 20) {
            stop.request();
        }
        let player = start(contract, account, journal).await;
        starts.extend(
            player.unfinished().await.unwrap().into_iter().map(|unfinished| Start::Resume(Box::new(unfinished))),
        );
        if starts.is_empty() {
            return crashes;
        }
        let matches = starts.drain(..).map(|start| player.run(start, Goal::Ended, &stop, |_| {}));
        crashes += u64::from(timeout(life, join_all(matches)).await.is_err());
    }
}

/// Gives how many crashes, reorgs and decided matches the schedule had.
async fn run_schedule(seed: u64) -> [u64; 3] {
    let terms = Terms { reveal_blocks: 300, offer_blocks: 60, ..Terms::default() };
    let address = create2::address(&bindings::creation_code(dev_accounts::addresses()[0], &terms));
    let rng = |stream| ChaCha8Rng::seed_from_u64(seed * 3 + stream);
    let (pool, recent, highest, reorgs, confirmed) = Default::default();
    let state = State { rng: rng(2), pool, recent, highest, reorgs, behaves: true, confirmed };
    let node = Arc::new(FaultyNode { chain: Embedded::new(), contract: address, state: Mutex::new(state) });
    let miner = node.clone();
    let mining = tokio::spawn(async move {
        loop {
            miner.tick();
            if !lock(&miner.state).behaves {
                let confirmed = miner.paired_with_confirmations();
                lock(&miner.state).confirmed.extend(confirmed);
            }
            sleep(BLOCK_TIME).await;
        }
    });

    let connect = async || Chain::over(vec![node.clone()], Arc::new(|_| {})).await.unwrap();
    let journals = [(); 3].map(|()| Journal::in_memory().unwrap());
    Account::with_key(connect().await, dev_accounts::key(0), journals[0].clone())
        .unwrap()
        .deploy(&terms)
        .await
        .unwrap();
    sleep(BLOCK_TIME * 6).await;
    let open = async || Contract::open(connect().await, address).await.unwrap();
    let (contract, other) = (open().await, open().await);

    lock(&node.state).behaves = false;
    let both =
        async { tokio::join!(survive(&contract, 1, &journals[1], rng(0)), survive(&other, 2, &journals[2], rng(1))) };
    let crashes = timeout(Duration::from_secs(900), both).await.unwrap_or_else(|_| panic!("seed {seed} never ends"));
    // Whatever is still in the pool gets its chance to do harm.
    lock(&node.state).behaves = true;
    sleep(BLOCK_TIME * 12).await;

    let head = contract.chain.head().await.unwrap();
    assert!(contract.live_seats(head).await.unwrap().found.is_empty(), "seed {seed} forgot a stake");
    let (mut decided, mut fees) = (0, U256::ZERO);
    for stake in (0..MATCHES).map(stake_of) {
        let tenth = stake / U256::from(10);
        let was_decided = |(account, result, tenths): (usize, Status, u64)| {
            let scope = super::records::scope(&contract, dev_accounts::addresses()[account]);
            let entries =
                journals[account].latest_matches(scope, 99).unwrap().into_iter().filter(|entry| entry.stake == stake);
            let endings: Vec<_> =
                entries.map(|entry| entry.ending).filter(|ending| *ending != Some(Ending::Void)).collect();
            match endings[..] {
                [] | [Some(Ending::Settled { result: Status::Refunded, .. })] => false,
                [Some(Ending::Settled { result: actual, opponent_move: Some(_), payout })] => {
                    assert_eq!((actual, payout), (result, tenth * U256::from(tenths)), "seed {seed}");
                    true
                }
                _ => panic!("seed {seed} ended in {endings:?}"),
            }
        };
        let [rock, paper] = [(1, Status::Lose, 1), (2, Status::Win, 18)].map(was_decided);
        assert_eq!(rock, paper, "seed {seed}: the journals disagree");
        (decided, fees) = (decided + u64::from(rock), fees + tenth * U256::from(rock));
    }
    assert_eq!(contract.chain.balance(address, head.number).await.unwrap(), fees, "seed {seed}");
    assert!(!mining.is_finished());
    [crashes.0 + crashes.1, lock(&node.state).reorgs, decided]
}

fn run_schedules(seeds: std::ops::Range<u64>) {
    let run = |seed| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
        runtime.unwrap().block_on(run_schedule(seed))
    };
    let count = seeds.end - seeds.start;
    let [crashes, reorgs, decided] =
        seeds.into_par_iter().map(run).reduce(|| [0; 3], |a, b| [0, 1, 2].map(|i| a[i] + b[i]));
    println!("{count} schedules: {crashes} crashes, {reorgs} reorgs, {decided} decided matches");
    assert!(crashes > 2 * count && reorgs > 2 * count && decided > count * MATCHES / 3);
}

#[test]
fn no_schedule_loses_forgets_or_doubles_a_stake() {
    run_schedules(0..100);
}

#[test]
#[ignore = "long"]
fn nor_do_two_thousand_more() {
    run_schedules(100..2100);
}
