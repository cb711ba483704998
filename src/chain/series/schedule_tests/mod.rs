//! The honest client against a cheat, under seeded schedules of crashes, signals, suspended processes, full disks,
//! delays, broken connections and reorgs, on the embedded chain and a paused clock.

mod cheat;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use alloy::primitives::{Address, U256};
use alloy::sol_types::SolCall;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use self::cheat::{Cheat, ID};
use super::connection::{Connect, ConnectionOptions};
use super::driver::SeriesDriver;
use super::game::new_entry;
use super::message::SeriesMessage;
use super::{SeriesContract, SeriesEnding, SeriesEntry, SeriesOptions};
use crate::chain::engine::Account;
use crate::chain::games::Players;
use crate::chain::node::dev_accounts;
use crate::chain::node::embedded::faulty;
use crate::chain::node::embedded::faulty::{CONFIRMATIONS, FaultyNode};
use crate::chain::single::MatchContract;
use crate::chain::stakes::reconcile::stake_attempts;
use crate::chain::stakes::{GameEntry, Owned, PlayerInput, Request, Staker, Stopped, mishaps_for_tests as mishaps};
use crate::rules::create2;
use crate::rules::series::bindings;
use crate::rules::series::bindings::ISeries;
use crate::rules::series::state::Contact;
use crate::rules::series::turn::{Role, Turn};
use crate::rules::terms::Terms;
use crate::store::journal::Journal;
use crate::system::lock;
use crate::system::randomness::Randomness;
use crate::system::tasks::spawn_owned;

const MOVES: usize = 3;
const WINS: u8 = 2;
const STAKE: u64 = 10u64.pow(16);
const BLOCK_TIME: Duration = Duration::from_secs(1);
const WINDOW: Duration = Duration::from_secs(100);

type Shared = Arc<Mutex<Cheat>>;

fn connect_to(cheat: &Shared) -> Connect {
    let cheat = cheat.clone();
    Box::new(move |_, _, carrier| {
        let cheat = cheat.clone();
        spawn_owned(async move {
            loop {
                sleep(Duration::from_millis(250)).await;
                let is_up = lock(&cheat).memory.is_connected;
                carrier.set_connected(is_up);
                if is_up {
                    for message in carrier.outgoing().borrow().iter() {
                        lock(&cheat).observe(message.clone());
                    }
                    let messages = std::mem::take(&mut lock(&cheat).memory.to_send);
                    for message in messages {
                        carrier.deliver(message).await;
                    }
                }
            }
        })
    })
}

/// A new process: a new engine, with nothing but the journal.
async fn start(contract: &MatchContract, journal: &Journal, seed: u64) -> Staker<SeriesContract> {
    let account = Account::with_key(contract.chain.clone(), dev_accounts::key(1), journal.clone()).unwrap();
    let players = Players::new(account, contract.clone(), Some(CONFIRMATIONS), false).await.unwrap();
    Staker { randomness: Randomness::seeded(seed), ..players.series }
}

/// Gives what the player is told that gas can come to.
async fn enter(player: &Staker<SeriesContract>, contact: Contact) -> U256 {
    let connection = ConnectionOptions { path: contact.path(), relays: Vec::new(), own_address: [0; 4].into() };
    let options = SeriesOptions::new(WINS, connection);
    let request = Request { stake: U256::from(STAKE), against: Address::ZERO, only: None, options };
    let live = player.contract.live(player.contract.chain.head().await.unwrap().number).await.unwrap();
    let entry = new_entry(player, &request, live.found.first(), &live).unwrap();
    SeriesEntry { id: ID, contact, ..entry }.insert(&player.account.journal).unwrap();
    player.gas_budget(&request.options).await.unwrap().total()
}

/// Plays until a crash, and resumes, until the series is over. Gives the number of crashes too.
async fn survive(
    contract: &MatchContract,
    journal: &Journal,
    cheat: &Shared,
    mut rng: ChaCha8Rng,
) -> (Stopped<SeriesContract>, u64) {
    let _full_disk = mishaps::full_disk(journal, WINDOW, rng.random());
    let is_predictable = lock(cheat).seeks_ties;
    let mut suspended = Vec::new();
    for crashes in 0.. {
        let player = start(contract, journal, rng.random()).await;
        let input = PlayerInput::default();
        let stop = CancellationToken::new();
        let life = Duration::from_millis(rng.random_range(0..60_000) * rng.random_range(1..4));
        let _signal = mishaps::signal(&stop, &input, life, &mut rng);
        suspended.extend(mishaps::suspension(journal, WINDOW, &mut rng));
        let Owned { entry, attempts, lock: game_lock } = match player.unfinished().await.unwrap().pop() {
            Some(unfinished) => player.own(unfinished).await,
            // The last crash fell after the ending was saved.
            None => {
                let entry = journal.latest_series(player.scope(), 1).unwrap().remove(0);
                let attempts = stake_attempts(&player.contract, journal, &entry).await.unwrap();
                Owned { entry, attempts, lock: None }
            }
        };
        let driver = SeriesDriver::new(&player, entry, &input, connect_to(cheat), None);
        let thinking = async {
            loop {
                input.wanted().await;
                // At times the player is away for longer than a window.
                sleep(Duration::from_secs(if rng.random_ratio(1, 8) { 200 } else { rng.random_range(0..3) })).await;
                input.choose(if is_predictable { 0 } else { rng.random_range(0..MOVES as u8) });
            }
        };
        tokio::select! {
            biased;
            stopped = player.drive(driver, attempts, game_lock, &stop, |_| {}) => match stopped {
                Ok(stopped) => return (stopped, crashes),
                Err(_) => continue,
            },
            () = sleep(life) => {}
            () = thinking => {}
        }
    }
    unreachable!()
}

/// Counts crashes, reorgs, second turns, and the series that were played out, forfeited and lost by absence.
/// The node's fingerprint comes last.
async fn run_schedule(seed: u64) -> [u64; 7] {
    let rng = |stream| ChaCha8Rng::seed_from_u64(seed * 3 + stream);
    let terms = Terms { reveal_blocks: WINDOW.as_secs() as u32, offer_blocks: 200, ..Terms::default() };
    let address = create2::address(&bindings::creation_code(dev_accounts::addresses()[0], &terms));
    let role = Role::signer_of(seed as u32);
    let cheat = Arc::new(Mutex::new(Cheat::new(seed, rng(0), role.other(), address)));
    let contact = lock(&cheat).contact;
    let spy = cheat.clone();
    let node = FaultyNode::new(rng(1), move |data| {
        let Ok(ISeries::playCall { next, nonce, .. }) = SolCall::abi_decode(data) else { return };
        let turn = Turn { salt: Some(nonce).filter(|nonce| !nonce.is_empty()), ..Turn::from(&next) };
        lock(&spy).observe(SeriesMessage::Turn(turn));
    });
    let miner = node.clone();
    let acting = CancellationToken::new();
    let journal = Journal::in_memory().unwrap();
    let rival = cheat.clone();
    let may_act = acting.clone();
    let mining = tokio::spawn(async move {
        loop {
            miner.tick();
            if may_act.is_cancelled() {
                lock(&rival).act(&miner);
            }
            sleep(BLOCK_TIME).await;
        }
    });
    let owner = Account::with_key(node.connect().await, dev_accounts::key(0), Journal::in_memory().unwrap()).unwrap();
    let contract = MatchContract::open(node.connect().await, owner.deploy(&terms).await.unwrap()).await.unwrap();
    acting.cancel();
    sleep(BLOCK_TIME * 8).await;
    let gas_budget = enter(&start(&contract, &journal, seed).await, contact).await;

    node.behave(false);
    let playing = timeout(Duration::from_secs(6000), survive(&contract, &journal, &cheat, rng(2))).await;
    assert!(!mining.is_finished());
    let (Stopped { last, turns, .. }, crashes) = playing.unwrap_or_else(|_| panic!("seed {seed} never ends"));
    node.behave(true);
    sleep(BLOCK_TIME * 8).await;

    let spent = node.paid_for_gas(dev_accounts::addresses()[1]);
    assert!(spent <= gas_budget, "seed {seed}: gas came to {spent}, but the player was told {gas_budget}");
    let state = node.read(address, &ISeries::getSeriesCall { id: ID }, 0).info.state(ID);
    let Some(SeriesEnding::Settled { status, payout }) = last.entry.ending else {
        assert!(!last.entry.is_live_in(&state) && turns.is_empty(), "seed {seed} forgot a stake");
        return [crashes, node.reorgs(), 0, 0, 0, 0, node.fingerprint()];
    };
    let memory = &lock(&cheat).memory;
    let winner = last.entry.replay(turns, MOVES).and_then(|(_, transcript)| transcript.winner());
    let tenths = match (status.winner(), status.absentee()) {
        (Some(paid), _) if paid == role => 18 + u64::from(status.is_forfeit()),
        // A guest may not learn of the last throw, if the logs fail. The contract has judged it.
        (Some(_), _)
            if !status.is_forfeit() && (winner == Some(role.other()) || winner.is_none() && role == Role::Guest) =>
        {
            1
        }
        (None, None) => 10,
        (_, Some(absentee)) if absentee != role && !memory.has_seen_a_throw => 11,
        _ => panic!("seed {seed}: the honest {role:?} was cheated: {status:?}, where the turns give {winner:?}"),
    };
    assert_eq!((state.status, payout), (status, U256::from(STAKE / 10 * tenths)), "seed {seed}");
    let [played, forfeited, absent] = [matches!(tenths, 1 | 18), tenths == 19, tenths == 11].map(u64::from);
    [crashes, node.reorgs(), memory.second_turns, played, forfeited, absent, node.fingerprint()]
}

fn run_schedules(seeds: std::ops::Range<u64>) {
    let count = seeds.end - seeds.start;
    let [crashes, reorgs, second_turns, played, forfeited, absent, _] = faulty::run_schedules(seeds, run_schedule);
    println!(
        "{count} schedules: {crashes} crashes, {reorgs} reorgs, {second_turns} second turns; \
         {played} played out, {forfeited} forfeited, {absent} absent"
    );
    assert!([crashes, reorgs, second_turns].iter().all(|seen| *seen > count));
    assert!([played, forfeited, absent].iter().all(|seen| *seen > count / 20));
}

#[test]
fn no_cheat_gets_two_turns_for_one_number_or_more_than_fair_play_gives() {
    run_schedules(0..60);
}

#[test]
fn a_seed_replays_its_schedule_request_for_request() {
    assert_eq!(faulty::run_schedules(0..8, run_schedule), faulty::run_schedules(0..8, run_schedule));
}

#[test]
#[ignore = "long"]
fn nor_in_a_thousand_more() {
    run_schedules(60..1060);
}
