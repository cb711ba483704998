//! A model written from the interface's manual, with none of the contract's storage tricks and none of the client's
//! rules, against which random calls are replayed.

use std::collections::{BTreeMap, HashMap};

use alloy::primitives::B256;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::*;

const CROWD: u8 = 16;
const MOVES: u8 = 5;
const FEE_BPS: u128 = 333;
const BOND_BPS: u128 = 1234;
const REVEAL_BLOCKS: u64 = 6;
const MIN_STAKE: u128 = 1000;

#[derive(Default)]
struct Match {
    seats: Vec<(u8, Secret)>,
    named: Option<u8>,
    stake: u128,
    deadline: u64,
    shown: [Option<u8>; 2],
    results: Option<[Status; 2]>,
}

#[derive(Default)]
struct Model {
    block: u64,
    matches: Vec<Match>,
    gains: HashMap<u8, i128>,
    points: BTreeMap<u8, u64>,
    fees: u128,
}

/// Each call gives `None` if the contract must refuse it.
impl Model {
    fn stake(
        &mut self,
        who: u8,
        secret: Secret,
        stake: u128,
        named: Option<u8>,
        mine_by: u64,
        offer_blocks: u64,
    ) -> Option<()> {
        (self.block <= mine_by && named != Some(who) && stake >= MIN_STAKE).then_some(())?;
        let ends = |host: u8, named: Option<u8>| named.map(|named| (host.min(named), host.max(named)));
        let block = self.block;
        let offer = self.matches.iter_mut().find(|m| {
            m.seats.len() == 1
                && m.results.is_none()
                && block <= m.deadline
                && m.stake == stake
                && ends(m.seats[0].0, m.named) == ends(who, named)
        });
        if let Some(offer) = offer {
            (offer.seats[0].0 != who && offer.seats[0].1 != secret).then_some(())?;
            offer.seats.push((who, secret));
            offer.deadline = block + REVEAL_BLOCKS;
        } else {
            (offer_blocks > 0).then_some(())?;
            self.matches.push(Match {
                seats: vec![(who, secret)],
                named,
                stake,
                deadline: block + offer_blocks,
                ..Match::default()
            });
        }
        *self.gains.entry(who).or_default() -= stake as i128;
        Some(())
    }

    fn live(&mut self, index: usize) -> Option<&mut Match> {
        self.matches.get_mut(index / 2).filter(|m| m.results.is_none() && index % 2 < m.seats.len())
    }

    fn reveal(&mut self, index: usize, nonce: &str) -> Option<()> {
        let block = self.block;
        let m =
            self.live(index).filter(|m| m.seats.len() == 2 && block <= m.deadline && m.shown[index % 2].is_none())?;
        let secret = &m.seats[index % 2].1;
        (secret.salt == nonce && secret.choice < MOVES).then_some(())?;
        m.shown[index % 2] = Some(secret.choice);
        if !m.shown.contains(&None) {
            self.settle(index / 2);
        }
        Some(())
    }

    fn claim(&mut self, index: usize) -> Option<()> {
        let block = self.block;
        self.live(index).filter(|m| block > m.deadline)?;
        self.settle(index / 2);
        Some(())
    }

    fn cancel(&mut self, who: u8, index: usize) -> Option<()> {
        self.live(index).filter(|m| m.seats.len() == 1 && m.seats[0].0 == who)?;
        self.settle(index / 2);
        Some(())
    }

    fn settle(&mut self, id: usize) {
        let m = &mut self.matches[id];
        let follows = |a: u8, b: u8| (1..=MOVES / 2).any(|steps| (b + steps) % MOVES == a);
        let results = match m.shown {
            [None, None] => [Status::Refunded, if m.seats.len() == 2 { Status::Refunded } else { Status::Bad }],
            [Some(a), Some(b)] if a == b => [Status::Tie; 2],
            [Some(a), b] if b.is_none_or(|b| follows(a, b)) => [Status::Win, Status::Lose],
            _ => [Status::Lose, Status::Win],
        };
        let fee = if results.contains(&Status::Win) { 2 * m.stake * FEE_BPS / 10_000 } else { 0 };
        let bond = if m.shown.contains(&None) { 0 } else { m.stake * BOND_BPS / 10_000 };
        for ((who, _), result) in m.seats.iter().zip(results) {
            let (payout, points) = match result {
                Status::Win => (2 * m.stake - fee - bond, 2),
                Status::Lose => (bond, 0),
                Status::Tie => (m.stake, 1),
                _ => (m.stake, 0),
            };
            *self.gains.entry(*who).or_default() += payout as i128;
            *self.points.entry(*who).or_default() += points;
        }
        self.fees += fee;
        m.results = Some(results);
    }

    fn see(&self, index: usize) -> Status {
        match self.matches.get(index / 2) {
            Some(Match { results: Some(results), .. }) => results[index % 2],
            Some(m) if m.seats.len() == 2 && m.shown[1 - index % 2].is_some() => Status::NotShowed,
            Some(m) if m.seats.len() == 2 => Status::OpponentNotShowed,
            Some(_) if index.is_multiple_of(2) => Status::Wait,
            _ => Status::Bad,
        }
    }

    /// The board must hold the ten best scores, and may drop a player only for one who has more.
    fn check_board(&self, before: &[Address], now: &Rps::topTenReturn) {
        let points_of = |address: &Address| {
            self.points.iter().find(|(who, _)| player(**who) == *address).map_or(0, |(_, points)| *points)
        };
        let mut best: Vec<u64> = self.points.values().copied().filter(|points| *points > 0).collect();
        best.sort_unstable_by(|a, b| b.cmp(a));
        best.truncate(10);
        assert_eq!(now.points.iter().map(|points| points.to::<u64>()).collect::<Vec<_>>(), best);
        assert_eq!(now.players.iter().map(points_of).collect::<Vec<_>>(), best);
        assert_eq!(now.players.iter().collect::<std::collections::HashSet<_>>().len(), best.len());
        for dropped in before.iter().filter(|listed| !now.players.contains(listed)) {
            assert!(
                now.players
                    .iter()
                    .filter(|listed| !before.contains(listed))
                    .all(|newcomer| points_of(newcomer) > points_of(dropped))
            );
        }
    }
}

/// One random call, made on the model and given back for the contract, with whether it must succeed.
fn random_call(model: &mut Model, bench: &mut Bench, rng: &mut ChaCha8Rng) -> (u8, Call, bool) {
    let who = rng.random_range(0..CROWD);
    let contract = bench.contract;
    let index = (2 * model.matches.len() + 1).saturating_sub(rng.random_range(0..10));
    let seat = model.matches.get(index / 2).and_then(|m| m.seats.get(index % 2)).cloned();
    match rng.random_range(0..20) {
        0..5 => {
            let choices = if rng.random_ratio(1, 20) { 255 } else { MOVES };
            let fresh = bench.secret(rng.random_range(0..choices));
            let secret = seat.map(|(_, copied)| copied).filter(|_| rng.random_ratio(1, 10)).unwrap_or(fresh);
            let stake = [MIN_STAKE - 1, MIN_STAKE, 10_007, 10_007, 10_007, 10_007][rng.random_range(0..6)];
            let named = rng.random_ratio(1, 5).then(|| who ^ rng.random_range(0..2));
            let mine_by = model.block + 3 - rng.random_range(0..5);
            let offer_blocks = rng.random_range(0..9);
            let (value, hash): (U256, B256) = (U256::from(stake), secret.commitment());
            let call =
                bindings::stake(contract, value, hash, named.map(player).unwrap_or_default(), mine_by, offer_blocks);
            (who, call, model.stake(who, secret, stake, named, mine_by, offer_blocks.into()).is_some())
        }
        5..17 => {
            let nonce = seat.filter(|_| rng.random_ratio(19, 20)).map(|(_, secret)| secret.salt).unwrap_or_default();
            (who, bindings::reveal(contract, index as u64, &nonce), model.reveal(index, &nonce).is_some())
        }
        17..19 => (who, bindings::claim(contract, index as u64), model.claim(index).is_some()),
        _ => {
            let who = seat.filter(|_| rng.random()).map_or(who, |(host, _)| host);
            (who, bindings::cancel(contract, index as u64), model.cancel(who, index).is_some())
        }
    }
}

#[test]
fn random_calls_do_to_the_contract_what_they_do_to_the_model() {
    let terms = Terms {
        fee_bps: FEE_BPS as u16,
        bond_bps: BOND_BPS as u16,
        reveal_blocks: REVEAL_BLOCKS as u32,
        min_stake: U256::from(MIN_STAKE),
        ..with_moves(MOVES.into())
    };
    let mut evictions = 0;
    for seed in 0..20 {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut bench = Bench::new(Fork::Osaka, &terms);
        let mut model = Model::default();
        let funds = bench.machine.balance(player(0));
        let mut board = Vec::new();
        for step in 0..1500 {
            bench.machine.pass(rng.random_ratio(1, 4).into());
            model.block = bench.machine.block();
            let (who, call, allowed) = random_call(&mut model, &mut bench, &mut rng);
            assert_eq!(bench.machine.send(player(who), &call).is_ok(), allowed, "seed {seed}, step {step}");

            for who in 0..CROWD {
                let gain = bench.machine.balance(player(who)).to::<i128>() - funds.to::<i128>();
                assert_eq!(gain, model.gains.get(&who).copied().unwrap_or(0), "seed {seed}, step {step}");
            }
            let issued = 2 * model.matches.len();
            for index in [rng.random_range(0..issued + 2), (issued + 1).saturating_sub(rng.random_range(0..10))] {
                let seen = bench.machine.read(bench.contract, &Rps::seeAmoveCall { index: U256::from(index) }).unwrap();
                assert_eq!(Status::ALL[seen as usize], model.see(index), "seed {seed}, step {step}");
            }
            let top = bench.machine.read(bench.contract, &Rps::topTenCall {}).unwrap();
            model.check_board(&board, &top);
            evictions += board.iter().filter(|listed| !top.players.contains(listed)).count();
            board = top.players;
        }
        assert_eq!(bench.machine.read(bench.contract, &Rps::ownerCollectCall {}).unwrap(), U256::from(model.fees));
    }
    assert!(evictions > 100, "the calls hardly exercise the cut: {evictions}");
}
