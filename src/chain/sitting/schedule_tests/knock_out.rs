//! A knock-out of 3 to 16 machines. Any of them may restart, pause or lose its connection, some players leave for good, and
//! the organiser may be a cheat.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use alloy::primitives::{B256, U64, keccak256};
use futures_util::future::join_all;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::computer::{Computer, Fate, with_fate};
use super::wire::{Door, GUEST, HOST, Tamper, Wire};
use super::{fork, start_chain, up_to};
use crate::chain::node::embedded::faulty::{self, FaultyNode};
use crate::chain::organiser::{ChainReader, OrganiserDriver};
use crate::chain::series::SeriesContract;
use crate::chain::single::MatchContract;
use crate::net::Switchboard;
use crate::rules::invitation::{KnockOutTerms, Message, Proposal, SeriesTerms, StakeTerms};
use crate::rules::knock_out::organiser::{Organiser, Plan};
use crate::rules::knock_out::{self, Bracket, Proof};
use crate::rules::machine::Visitor;
use crate::rules::series::turn::Turn;
use crate::rules::sitting::{Event, Part, Stop};
use crate::store::journal::Journal;
use crate::system::lock;

/// Each of a player's mishaps is much shorter, so one who stays is never late.
const MOVE_TIME: u32 = 120;

/// The organiser changes moves and winners, names other series, and sets games back.
fn cheat(mut rng: ChaCha8Rng) -> Tamper {
    Box::new(move |side, mut message| {
        if side == HOST && rng.random_ratio(1, 8) {
            match &mut message {
                Message::Play { message, .. } => {
                    if let Message::Turn(turn) = &mut **message {
                        turn.choice = (turn.choice + 1) % 3;
                    }
                }
                Message::Start { seating, .. } => _ = seating.turns.pop(),
                Message::Event(knock_out::Event::Decided { proof: Proof::Chain { series, .. }, .. }) => {
                    *series += U64::ONE
                }
                Message::Event(knock_out::Event::Decided { winner, proof: Proof::Turns(_), .. }) => {
                    *winner ^= rng.random_range(1..4)
                }
                _ => {}
            }
        }
        vec![message]
    })
}

async fn reader(node: &Arc<FaultyNode>, terms: &StakeTerms) -> ChainReader {
    loop {
        let chain = node.connect().await;
        if let (Ok(timing), Ok(contract)) = (chain.timing().await, MatchContract::open(chain, terms.contract).await) {
            return ChainReader {
                contract: SeriesContract::for_match_contract(&contract),
                timing,
                stake: terms.stake,
                wins: 1,
            };
        }
    }
}

/// The organiser's pauses and absences are longer than a move's time.
async fn organise(
    plan: Plan,
    node: Option<Arc<FaultyNode>>,
    door: Door,
    wires: Vec<Wire>,
    host: Visitor,
    mut rng: ChaCha8Rng,
) {
    let journal = Journal::in_memory().unwrap();
    let store = journal.new_sitting(B256::ZERO, true, &host.person.name).unwrap();
    store.save(vec![Organiser::first_save(&plan)], Vec::new()).await.unwrap();
    drop(store);
    for lives_left in (0..=rng.random_range(0..3)).rev() {
        let (store, saved) = journal.unfinished_invitation().unwrap().unwrap();
        let reader = match (&node, &*plan.terms.series) {
            (Some(node), Proposal::Stake(terms)) => Some(reader(node, terms).await),
            _ => None,
        };
        let (switchboard, exchange) = Switchboard::new();
        *lock(&door) = Some((exchange, host.clone()));
        let driver = OrganiserDriver {
            machine: Organiser::new(&saved).unwrap(),
            store,
            switchboard,
            reader,
            is_offline: || false,
        };
        let (_commands, to_driver) = mpsc::unbounded_channel();
        let pause = rng.random::<bool>().then(|| (up_to(30, &mut rng), up_to(200, &mut rng)));
        let fate = Fate { killed_after: (lives_left > 0).then(|| up_to(30, &mut rng)), pause };
        let cut_all = |length| wires.iter().for_each(|wire| wire.cut(length));
        let ended = with_fate(Box::pin(driver.run(to_driver)), fate, cut_all).await;
        *lock(&door) = None;
        if let Some(can_go_on) = ended {
            return assert!(!can_go_on.unwrap());
        }
        sleep(up_to(200, &mut rng)).await;
    }
}

/// Gives how the player's last process stopped. One who `leaves` does so after the draw, and never comes back.
async fn take_part(computer: &mut Computer, leaves: bool) -> Option<Stop> {
    let mut rng = fork(&mut computer.rng);
    for lives_left in (0..=rng.random_range(0..3)).rev() {
        let pause = rng.random_ratio(1, 3).then(|| (up_to(20, &mut rng), up_to(15, &mut rng)));
        let killed_after = (lives_left > 0 || leaves).then(|| up_to(25, &mut rng));
        let mut closing = computer.run(None, Fate { killed_after, pause }).await;
        // A guest who has not yet heard that this is a knock-out gives up sooner, and pastes the line again.
        while closing.as_ref().is_some_and(|closing| matches!(closing.ending.stop, Stop::Lost)) {
            closing = computer.run(None, Fate { killed_after, pause: None }).await;
        }
        if let Some(closing) = closing {
            return Some(closing.ending.stop);
        }
        sleep(Duration::from_millis(100) + up_to(8, &mut rng)).await;
    }
    while !computer.events.iter().any(|event| matches!(event, Event::Drawn { .. })) {
        computer.run(None, Fate { killed_after: Some(Duration::from_secs(8)), pause: None }).await;
    }
    None
}

fn latest_bracket(computer: &Computer) -> Option<&Bracket> {
    computer.events.iter().rev().find_map(|event| match event {
        Event::Bracket { bracket, .. } | Event::Drawn { bracket, .. } => Some(bracket),
        _ => None,
    })
}

/// Counts champions, walkovers, abandoned games, staked results, and cheats that were caught.
async fn run(seed: u64) -> [u64; 5] {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let chain = if seed % 8 == 7 { Some(start_chain(fork(&mut rng), false).await) } else { None };
    let node = chain.as_ref().map(|(node, ..)| node.clone());
    let (series, players) = match &chain {
        Some((_, terms, _)) => (Proposal::Stake(terms.clone()), rng.random_range(3..=4)),
        None => {
            (Proposal::Series(SeriesTerms { moves: crate::Terms::default().moves, wins: 2 }), rng.random_range(3..=16))
        }
    };
    let plan_seed = B256::new(rng.random());
    let terms =
        KnockOutTerms { series: Box::new(series), players, commitment: keccak256(plan_seed), move_time: MOVE_TIME };
    let is_cheat = rng.random_ratio(1, 4);
    let door = Door::default();
    let mut computers: Vec<Computer> = (0..players)
        .map(|number| {
            let wire = Wire::new(if is_cheat { cheat(fork(&mut rng)) } else { Box::new(|_, message| vec![message]) });
            let mut computer = Computer::new(
                number,
                Proposal::KnockOut(terms.clone()),
                Part::Guest,
                wire,
                door.clone(),
                fork(&mut rng),
            );
            computer.node = node.clone();
            computer
        })
        .collect();
    // The machines of a lab may all have copies of one identity.
    if rng.random_ratio(1, 4) {
        let identity = computers[0].identity.clone();
        for computer in &mut computers {
            computer.identity = identity.clone();
        }
    }
    if let Some(node) = &node {
        for computer in &computers {
            node.connect().await.give_play_money(computer.wallet.address()).await.unwrap();
        }
        // No reorg may reach the block in which the wallets were filled.
        sleep(Duration::from_secs(5)).await;
    }

    let leavers: Vec<bool> = computers.iter().map(|_| seed.is_multiple_of(3) && rng.random_ratio(1, 3)).collect();
    let wires: Vec<Wire> = computers.iter().map(|computer| computer.wire.clone()).collect();
    let host = Visitor::new(computers[0].identity.person());
    let organising = organise(Plan { terms, seed: plan_seed }, node, door, wires, host, fork(&mut rng));
    let playing = join_all(computers.iter_mut().zip(&leavers).map(|(computer, leaves)| take_part(computer, *leaves)));
    let all = timeout(Duration::from_secs(8000), Box::pin(async { tokio::join!(organising, playing) }));
    let ((), stops) = all.await.unwrap_or_else(|_| panic!("seed {seed} never ends"));

    check(seed, &computers, &leavers, &stops, is_cheat)
}

/// Each game's winner and proof, as the organiser really sent them. No player may have signed two turns with one number.
fn read_wires(seed: u64, computers: &[Computer]) -> BTreeMap<usize, (Option<usize>, Proof)> {
    let mut announced = BTreeMap::new();
    for (number, computer) in computers.iter().enumerate() {
        let mut signed: BTreeMap<(usize, u32), Turn> = BTreeMap::new();
        for (side, message) in computer.wire.sent() {
            match (side, message) {
                (HOST, Message::Event(knock_out::Event::Decided { game, winner, proof, .. })) => {
                    announced.insert(game, (Some(winner), proof));
                }
                (HOST, Message::Event(knock_out::Event::Abandoned { game })) => {
                    announced.insert(game, (None, Proof::Walkover));
                }
                (GUEST, Message::Play { game, message }) => {
                    let Message::Turn(turn) = *message else { continue };
                    let first = signed.entry((game, turn.number)).or_insert_with(|| turn.clone());
                    assert!(*first == turn, "seed {seed}: player {number} signed turn {} twice", turn.number);
                }
                _ => {}
            }
        }
    }
    announced
}

fn check(seed: u64, computers: &[Computer], leavers: &[bool], stops: &[Option<Stop>], is_cheat: bool) -> [u64; 5] {
    let announced = read_wires(seed, computers);
    for (computer, leaves) in computers.iter().zip(leavers) {
        let Some(bracket) = latest_bracket(computer) else { continue };
        let own =
            computer.events.iter().find_map(|event| if let Event::Placed(own) = event { Some(*own) } else { None });
        for (number, game) in bracket.games().iter().enumerate().filter(|(_, game)| game.is_over) {
            let Some((winner, _)) = announced.get(&number) else { continue };
            assert_eq!(game.winner, *winner, "seed {seed}: an altered result of game {number} was accepted");
            let has_lost_it = own.is_some_and(|own| game.role_of(own).is_some() && game.winner != Some(own));
            assert!(
                !(game.is_walkover && has_lost_it) || *leaves || is_cheat,
                "seed {seed}: a walkover in game {number}"
            );
        }
    }
    let finishers = computers.iter().zip(stops).filter(|(_, stop)| matches!(stop, Some(Stop::Done)));
    let champions: Vec<_> = finishers.map(|(computer, _)| latest_bracket(computer).unwrap().champion()).collect();
    assert!(champions.windows(2).all(|pair| pair[0] == pair[1]), "seed {seed}: the champions are {champions:?}");
    let caught = stops.iter().filter(|stop| matches!(stop, Some(Stop::Foul(_)))).count() as u64;
    assert!(caught == 0 || is_cheat, "seed {seed}: an honest organiser is accused: {stops:?}");

    let count =
        |counts: fn(&(Option<usize>, Proof)) -> bool| announced.values().filter(|result| counts(result)).count() as u64;
    [
        champions.first().is_some_and(Option::is_some).into(),
        count(|result| matches!(result, (Some(_), Proof::Walkover))),
        count(|result| result.0.is_none()),
        count(|result| matches!(result.1, Proof::Chain { .. })),
        caught,
    ]
}

fn run_schedules(seeds: std::ops::Range<u64>) {
    let count = seeds.end - seeds.start;
    let counts = faulty::run_schedules(seeds, async |seed| Box::pin(run(seed)).await);
    let [champions, walkovers, abandoned, staked, caught] = counts;
    println!(
        "{count} knock-outs: {champions} champions, {walkovers} walkovers, {abandoned} abandoned, {staked} staked, {caught} cheats caught"
    );
    assert!(champions > count / 2 && counts.iter().all(|seen| *seen > count / 50));
}

#[test]
fn honest_players_agree_and_nobody_who_stays_gets_a_walkover() {
    run_schedules(0..24);
}

#[test]
#[ignore = "long"]
fn also_in_three_hundred_more() {
    run_schedules(24..324);
}
