//! The driver and its next-step function under seeded schedules of crashes, delays, lost replies and reorgs, on the
//! embedded chain and a paused clock.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use alloy::consensus::transaction::SignerRecoverable;
use alloy::consensus::{Transaction, TxEnvelope};
use alloy::eips::Decodable2718;
use alloy::primitives::{Bytes, U64, hex};
use alloy::sol_types::SolCall;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::*;
use crate::eth::dev_accounts;
use crate::eth::embedded::Embedded;
use crate::eth::{Chain, Fault, Reply, Transport};
use crate::game::terms::Terms;
use crate::lock;
use crate::wager::bindings::{self as abi, Call, Rps};

const SCHEDULES: u64 = 2000;
const CONFIRMATIONS: u64 = 3;
const BLOCK_TIME: Duration = Duration::from_millis(300);

/// The embedded chain behind a pool and a bad endpoint.
struct Weather {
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
    calm: bool,
    /// The pairing has had its confirmations at some time.
    confirmed: bool,
}

impl Weather {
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
        let stormy = |state: &mut State, odds| !state.calm && state.rng.random_ratio(1, odds);
        if self.head() == state.highest && stormy(state, 6) {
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
        let chosen = (!ready.is_empty() && !stormy(state, 3)).then(|| ready[state.rng.random_range(0..ready.len())]);
        let signed = chosen.and_then(|key| state.pool.remove(&key)).filter(|_| !stormy(state, 8));
        let mined = signed.filter(|signed| self.chain.answer("eth_sendRawTransaction", &json!([signed])).is_ok());
        if mined.is_none() {
            self.chain.answer("anvil_mine", &json!(["0x1"])).unwrap();
        }
        state.recent.push_back(mined);
        state.highest = state.highest.max(self.head());
    }

    fn paired_with_confirmations(&self) -> bool {
        let call = Call::new(self.contract, &Rps::liveMatchesCall { cursor: 0, limit: 9 });
        let params = json!([{"to": call.to, "data": call.data}, U64::from(self.head() + 1 - CONFIRMATIONS)]);
        let answer: Bytes = serde_json::from_value(self.chain.answer("eth_call", &params).unwrap()).unwrap();
        Rps::liveMatchesCall::abi_decode_returns(&answer).unwrap().page.iter().any(|found| found.seat(0).is_paired())
    }

    fn answer(&self, method: &str, mut params: Value) -> Result<Value, Fault> {
        let state = &mut *lock(&self.state);
        let reveals = params[0].to_string().contains(&hex::encode(Rps::showMyMoveCall::SELECTOR));
        // The deployment, in the calm at the start, holds the selector too.
        assert!(!reveals || state.confirmed || state.calm, "a nonce left before the pairing had its confirmations");
        let fault = if state.calm { u32::MAX } else { state.rng.random_range(0..20) };
        let answer = match method {
            _ if fault == 0 => return Err(Fault::Unanswered("lost on the way there".into())),
            "eth_getTransactionReceipt" if fault < 6 => Ok(Value::Null),
            "eth_getBlockByNumber" if fault < 4 && params[0] == "latest" => {
                params[0] = json!(U64::from(self.head() - 2));
                self.chain.answer(method, &params)
            }
            "eth_getTransactionCount" if params[1] == "pending" => {
                let sender = serde_json::from_value(params[0].clone()).unwrap();
                Ok(json!(U64::from(
                    (self.mined(sender)..).find(|nonce| !state.pool.contains_key(&(sender, *nonce))).unwrap()
                )))
            }
            "eth_sendRawTransaction" => {
                Self::accept(state, serde_json::from_value(params[0].clone()).unwrap());
                Ok(Value::Null)
            }
            _ => self.chain.answer(method, &params),
        };
        if fault == 1 { Err(Fault::Unanswered("lost on the way back".into())) } else { answer }
    }
}

impl Transport for Weather {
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
        "the weather".into()
    }
}

/// Plays until a crash, then resumes until nothing is unfinished. Gives the number of crashes.
async fn survive(player: &Player, wager: Wager, mut rng: ChaCha8Rng) -> u64 {
    let mut crashes = 0;
    let mut start = Some(Start::New(wager));
    loop {
        let life = Duration::from_millis(rng.random_range(0..4000 + 200 * crashes));
        let stop = Stop::default();
        if rng.random_ratio(1, 12) {
            stop.request();
        }
        let run = async {
            let start = match start.take() {
                Some(start) => start,
                None => Start::Resume(Box::new(player.account.journal.unfinished().unwrap().pop()?)),
            };
            Some(player.run(start, Goal::Ended, &stop, &mut |_| {}).await)
        };
        match timeout(life, run).await {
            Ok(None) => return crashes,
            Ok(Some(_)) => {}
            Err(_) => crashes += 1,
        }
    }
}

/// Gives how many crashes, reorgs and decided matches the schedule had.
async fn run_schedule(seed: u64) -> [u64; 3] {
    let terms = Terms { reveal_blocks: 200, offer_blocks: 40, ..Terms::default() };
    let (stake, contract) = (U256::from(10u64.pow(16)), abi::address(dev_accounts::addresses()[0], &terms));
    let rng = |stream| ChaCha8Rng::seed_from_u64(seed * 3 + stream);
    let state = State {
        rng: rng(2),
        pool: BTreeMap::new(),
        recent: VecDeque::new(),
        highest: 0,
        reorgs: 0,
        calm: true,
        confirmed: false,
    };
    let weather = Arc::new(Weather { chain: Embedded::new(), contract, state: Mutex::new(state) });
    let miner = weather.clone();
    let mining = tokio::spawn(async move {
        loop {
            miner.tick();
            if !lock(&miner.state).calm {
                let confirmed = miner.paired_with_confirmations();
                lock(&miner.state).confirmed |= confirmed;
            }
            sleep(BLOCK_TIME).await;
        }
    });

    let account = async |number| {
        let chain = Chain::over(weather.clone(), Arc::new(|_| {})).await.unwrap();
        Account::with_key(chain, dev_accounts::key(number), Journal::in_memory().unwrap()).unwrap()
    };
    account(0).await.deploy(&terms).await.unwrap();
    sleep(BLOCK_TIME * 6).await;
    let seat = async |number| Player {
        confirmations: CONFIRMATIONS,
        ..Player::new(account(number).await, contract).await.unwrap()
    };
    let players = [seat(1).await, seat(2).await];
    let wager = |choice| Wager { choice, nonce: None, stake, against: Address::ZERO, join_only: false };

    lock(&weather.state).calm = false;
    let both = async { tokio::join!(survive(&players[0], wager(0), rng(0)), survive(&players[1], wager(1), rng(1))) };
    let crashes = timeout(Duration::from_secs(600), both).await.unwrap_or_else(|_| panic!("seed {seed} never ends"));
    // Whatever is still in the pool gets its chance to do harm.
    lock(&weather.state).calm = true;
    sleep(BLOCK_TIME * 8).await;

    let (game, mut decided) = (&players[0].game, 0);
    let head = game.chain.head().await.unwrap();
    assert!(game.live_seats(head).await.unwrap().found.is_empty(), "seed {seed} forgot a stake");
    for (player, (result, payout)) in players.iter().zip([(Status::Lose, 1u64), (Status::Win, 18)]) {
        let mut staked = player.account.journal.history(player.scope(), 9).unwrap();
        staked.retain(|entry| entry.ending != Some(Ending::Void));
        match staked.iter().map(|entry| entry.ending).collect::<Vec<_>>()[..] {
            [] | [Some(Ending::Settled { result: Status::Refunded, .. })] => {}
            [Some(Ending::Settled { result: actual, opponent_move: Some(_), payout: paid })] => {
                assert_eq!((actual, paid), (result, U256::from(payout * 10u64.pow(15))), "seed {seed}");
                decided += 1;
            }
            ref endings => panic!("seed {seed} ended in {endings:?}"),
        }
    }
    let kept = game.chain.balance(contract, head.number).await.unwrap();
    assert!(
        [(0, 0), (2, 10u64.pow(15))].contains(&(decided, kept.to())),
        "seed {seed}: the journals disagree with the contract"
    );
    assert!(!mining.is_finished());
    [crashes.0 + crashes.1, lock(&weather.state).reorgs, decided / 2]
}

#[test]
fn no_schedule_loses_forgets_or_doubles_a_stake() {
    let run = |seed| {
        tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .start_paused(true)
            .build()
            .unwrap()
            .block_on(run_schedule(seed))
    };
    let [crashes, reorgs, decided] =
        (0..SCHEDULES).into_par_iter().map(run).reduce(|| [0; 3], |a, b| [0, 1, 2].map(|i| a[i] + b[i]));
    println!("{SCHEDULES} schedules: {crashes} crashes, {reorgs} reorgs, {decided} decided matches");
    assert!(crashes > 2 * SCHEDULES && reorgs > 2 * SCHEDULES && decided > SCHEDULES / 2);
}
