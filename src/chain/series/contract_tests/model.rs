//! A model written from the interface's manual, with none of the contract's storage tricks, against which random
//! calls are replayed. Each call is near to a valid one, and often has one thing wrong.

use std::collections::BTreeMap;

use ISeries::{Info, Status, Turn};
use alloy::sol_types::SolError;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::*;

const MOVES: u8 = 5;
const FEE_BPS: u128 = 333;
const BOND_BPS: u128 = 1234;
const WINDOW: u64 = 12;
const MIN_STAKE: u128 = 1000;
const SALT: &str = "salt";

/// The selectors of every rule that a call breaks. The contract may name any of them.
#[derive(Default)]
struct Broken(Vec<String>);

impl Broken {
    fn unless<E: SolError>(&mut self, holds: bool) -> &mut Self {
        self.0.extend((!holds).then(|| hex::encode(E::SELECTOR)));
        self
    }
}

struct Run {
    bench: Bench,
    rng: ChaCha8Rng,
    keys: [PrivateKeySigner; 3],
    series: BTreeMap<u64, Info>,
    gains: BTreeMap<Address, i128>,
    fees: u128,
}

fn blank(status: Status) -> Info {
    let (host, guest, host_key, guest_key, stake, wins, deadline, turn, contact, route) = Default::default();
    Info { status, host, guest, hostKey: host_key, guestKey: guest_key, stake, wins, deadline, turn, contact, route }
}

fn is_live(info: &Info) -> bool {
    matches!(info.status, Status::Offered | Status::Playing)
}

impl Run {
    fn slips(&mut self) -> bool {
        self.rng.random_ratio(1, 14)
    }

    fn info(&self, id: u64) -> Info {
        self.series.get(&id).cloned().unwrap_or(blank(Status::Unknown))
    }

    fn has_expired(&self, info: &Info) -> bool {
        !info.deadline.is_zero() && self.bench.machine.block() > info.deadline.to()
    }

    /// The ids that could be opened, by table.
    fn vacancies(&self) -> Vec<u64> {
        let latest: BTreeMap<u64, u64> = self.series.keys().map(|id| (id >> 32, *id)).collect();
        let reused = latest.values().filter(|id| !is_live(&self.series[id])).map(|id| id + 1);
        reused.chain([(latest.len() as u64) << 32 | 1]).collect()
    }

    /// Whether it went through, as it must exactly if it breaks no rule.
    fn send(&mut self, from: u8, call: &impl SolCall, value: u128, broken: &Broken) -> bool {
        match self.bench.send(from, call, value) {
            Ok(_) => assert!(broken.0.is_empty(), "it should have been refused with {:?}", broken.0),
            Err(error) => assert!(broken.0.contains(&error.to_string()), "{error} is not among {:?}", broken.0),
        }
        *self.gains.entry(player(from)).or_default() -= if broken.0.is_empty() { value as i128 } else { 0 };
        broken.0.is_empty()
    }

    fn end(&mut self, id: u64, status: Status) {
        let Info { host, guest, stake, .. } = self.series.insert(id, blank(status)).unwrap();
        let stake: u128 = stake.to();
        let fee = 2 * stake * FEE_BPS / 10_000;
        let bond = stake * BOND_BPS / 10_000;
        let payouts = match status {
            Status::HostWon => [2 * stake - fee - bond, bond],
            Status::GuestWon => [bond, 2 * stake - fee - bond],
            Status::HostWonByForfeit => [2 * stake - fee, 0],
            Status::GuestWonByForfeit => [0, 2 * stake - fee],
            Status::HostAbsent => [stake - bond, stake + bond],
            Status::GuestAbsent => [stake + bond, stake - bond],
            _ => [stake, 0],
        };
        self.fees +=
            if matches!(status, Status::Cancelled | Status::HostAbsent | Status::GuestAbsent) { 0 } else { fee };
        for (account, payout) in [host, guest].into_iter().zip(payouts) {
            *self.gains.entry(account).or_default() += payout as i128;
        }
    }

    fn open(&mut self, from: u8) {
        let vacancies = self.vacancies();
        assert_eq!(self.bench.read(ISeries::nextIdCall { table: 0 }), vacancies[0]);
        let id = vacancies[0] + if self.slips() { [1, 1 << 32][self.rng.random_range(0..2)] } else { 0 };
        let stake = MIN_STAKE + if self.slips() { 0 } else { self.rng.random_range(1..9999) } - 1;
        let guest = if self.rng.random_ratio(1, 4) { player(self.rng.random_range(0..PLAYERS)) } else { Address::ZERO };
        let wins = if self.slips() { 0 } else { self.rng.random_range(1..3) };
        let join_by = self.bench.block_after(self.rng.random_range(0..20)) - Uint::ONE;
        let host_key = self.keys[0].address();
        let contact = keccak256(id.to_be_bytes());
        let route = [from; 6].into();
        let mut broken = Broken::default();
        broken
            .unless::<ISeries::IdTaken>(vacancies.contains(&id))
            .unless::<ISeries::BadTerms>(stake >= MIN_STAKE && wins > 0)
            .unless::<ISeries::NotAllowed>(guest != player(from))
            .unless::<ISeries::TooLate>(self.bench.machine.block() <= join_by.to());
        if self.send(
            from,
            &ISeries::openCall { id, hostKey: host_key, guest, wins, joinBy: join_by, contact, route },
            stake,
            &broken,
        ) {
            let host = player(from);
            let stake = Uint::from(stake);
            self.series.insert(
                id,
                Info {
                    host,
                    guest,
                    hostKey: host_key,
                    stake,
                    wins,
                    deadline: join_by,
                    contact,
                    route,
                    ..blank(Status::Offered)
                },
            );
        }
    }

    fn join(&mut self, from: u8, id: u64, info: Info) {
        let stake = info.stake.to::<u128>() + u128::from(self.slips());
        let wins = info.wins + u8::from(self.slips());
        let guest_key = usize::from(!self.slips());
        let is_late = self.slips();
        let guest_key = self.keys[guest_key].address();
        let mine_by = self.bench.block_after(0) - Uint::from(is_late);
        let mut broken = Broken::default();
        broken
            .unless::<ISeries::WrongStatus>(info.status == Status::Offered)
            .unless::<ISeries::TooLate>(!is_late && !self.has_expired(&info))
            .unless::<ISeries::NotAllowed>(
                player(from) != info.host && [Address::ZERO, player(from)].contains(&info.guest),
            )
            .unless::<ISeries::BadTerms>(stake == info.stake.to::<u128>() && wins == info.wins)
            .unless::<ISeries::BadKey>(guest_key != info.hostKey);
        if self.send(
            from,
            &ISeries::joinCall { id, hostKey: info.hostKey, guestKey: guest_key, wins, mineBy: mine_by },
            stake,
            &broken,
        ) {
            self.series.insert(
                id,
                Info {
                    status: Status::Playing,
                    guest: player(from),
                    guestKey: guest_key,
                    deadline: Uint::ZERO,
                    ..info
                },
            );
        }
    }

    fn in_play(&self, info: &Info) -> Broken {
        let mut broken = Broken::default();
        broken
            .unless::<ISeries::WrongStatus>(info.status == Status::Playing)
            .unless::<ISeries::TooLate>(!self.has_expired(info));
        broken
    }

    fn play(&mut self, from: u8, id: u64, info: Info) {
        let number = info.turn.number + self.rng.random_range(0..4);
        let [host_move, guest_move] =
            [(); 2].map(|()| if self.slips() { MOVES } else { self.rng.random_range(0..MOVES) });
        let score = [(); 2].map(|()| if number > 2 { self.rng.random_range(0..info.wins.max(1)) } else { 0 });
        let is_guests = number % 2 == 1;
        let (last_move, next_move) = if is_guests { (host_move, guest_move) } else { (guest_move, host_move) };
        let mut due = score;
        if number > 2 && !is_guests && host_move != guest_move {
            let host_wins = (1..=MOVES / 2).any(|steps| (guest_move + steps) % MOVES == host_move);
            due[usize::from(!host_wins)] += 1;
        }

        let [skips, invents, recommits, wrong_salt, last_forged, next_forged] = [(); 6].map(|()| self.slips());
        let commitment = seal(host_move, SALT);
        let last = Turn {
            number: number.wrapping_sub(1 + 2 * u32::from(skips)),
            hostWins: score[0],
            guestWins: score[1],
            r#move: last_move,
            commitment,
            ..Turn::default()
        };
        let commitment = if recommits { B256::repeat_byte(7) } else { commitment };
        let next = Turn {
            number,
            hostWins: due[0],
            guestWins: due[1] + u8::from(invents),
            r#move: next_move,
            commitment,
            ..Turn::default()
        };
        let parties = (id, info.hostKey, info.guestKey);
        let sign = |turn: Turn, forged: bool| {
            self.bench.sign_turn(&self.keys[(turn.number % 2 + u32::from(forged)) as usize], parties, turn)
        };
        let last = sign(last, last_forged);
        let next = sign(next, next_forged);

        let mut broken = self.in_play(&info);
        broken
            .unless::<ISeries::StaleTurn>(number > info.turn.number)
            .unless::<ISeries::BadSignature>(!next_forged)
            .unless::<ISeries::BadTurn>(next_move < MOVES && !invents);
        if number > 2 {
            broken
                .unless::<ISeries::BadSignature>(!last_forged)
                .unless::<ISeries::BadTurn>(!skips && last_move < MOVES && !(is_guests && recommits))
                .unless::<ISeries::WrongNonce>(is_guests || !wrong_salt);
        }
        let nonce = if wrong_salt { "pepper" } else { SALT }.into();
        if self.send(from, &ISeries::playCall { id, last, next: next.clone(), nonce }, 0, &broken) {
            let deadline = self.bench.block_after(WINDOW);
            let (contact, route) = Default::default();
            match due.iter().position(|wins| *wins == info.wins) {
                Some(winner) => self.end(id, [Status::HostWon, Status::GuestWon][winner]),
                None => _ = self.series.insert(id, Info { turn: next, deadline, contact, route, ..info }),
            }
        }
    }

    fn try_to_end(&mut self, from: u8, id: u64, info: Info) {
        let mut broken = Broken::default();
        let caller = player(from);
        let (ended, status) = match self.rng.random_range(0..8) {
            0 => {
                let signer = self.rng.random_range(0..3);
                let (r, vs) = self.bench.concede(&self.keys[signer], (id, info.hostKey, info.guestKey));
                broken = self.in_play(&info);
                broken.unless::<ISeries::BadSignature>(signer < 2);
                (
                    self.send(from, &ISeries::closeCall { id, r, vs }, 0, &broken),
                    if signer == 0 { Status::GuestWon } else { Status::HostWon },
                )
            }
            1 => {
                broken = self.in_play(&info);
                broken.unless::<ISeries::NotAllowed>([info.host, info.guest].contains(&caller));
                (
                    self.send(from, &ISeries::resignCall { id }, 0, &broken),
                    if caller == info.host { Status::GuestWon } else { Status::HostWon },
                )
            }
            2 | 3 => {
                broken
                    .unless::<ISeries::WrongStatus>(info.status == Status::Offered)
                    .unless::<ISeries::NotAllowed>(caller == info.host || self.has_expired(&info));
                (self.send(from, &ISeries::cancelCall { id }, 0, &broken), Status::Cancelled)
            }
            _ => {
                broken
                    .unless::<ISeries::WrongStatus>(info.status == Status::Playing)
                    .unless::<ISeries::TooEarly>(self.has_expired(&info));
                let status = match info.turn.number {
                    1 => Status::HostAbsent,
                    2 => Status::GuestAbsent,
                    number if number % 2 == 1 => Status::GuestWonByForfeit,
                    _ => Status::HostWonByForfeit,
                };
                (self.send(from, &ISeries::claimCall { id }, 0, &broken), status)
            }
        };
        if ended {
            self.end(id, status);
        }
    }

    fn step(&mut self) {
        let live: Vec<u64> = self.series.iter().filter(|(_, info)| is_live(info)).map(|(id, _)| *id).collect();
        let from = self.rng.random_range(0..PLAYERS);
        if live.len() < self.rng.random_range(1..4) {
            return self.open(from);
        }
        let id = live[self.rng.random_range(0..live.len())] - u64::from(self.slips());
        match (self.rng.random_range(0..8), self.info(id)) {
            (0 | 1, info) => self.join(from, id, info),
            (2 | 3, info) => self.play(from, id, info),
            (4 | 5, info) => self.try_to_end(from, id, info),
            _ => self.bench.machine.pass(self.rng.random_range(1..5)),
        }
    }

    fn audit(&mut self) {
        let live: (Vec<u64>, Vec<Info>) = self.series.clone().into_iter().filter(|(_, info)| is_live(info)).unzip();
        let listed = self.bench.read(ISeries::liveSeriesCall { cursor: 0, limit: 99 });
        assert_eq!((listed.ids, listed.page), live);
        assert_eq!(self.bench.read(ISeries::ownerCollectCall {}), U256::from(self.fees));
        for account in (0..PLAYERS).map(player) {
            let gain = self.gains.get(&account).copied().unwrap_or(0);
            assert_eq!(self.bench.machine.balance(account), U256::from(FUNDS.strict_add_signed(gain)));
        }
    }
}

#[test]
fn random_calls_do_to_the_contract_what_they_do_to_the_model() {
    let moves = (0..MOVES).map(|number| number.to_string()).collect();
    let fee_bps = FEE_BPS as u16;
    let bond_bps = BOND_BPS as u16;
    let min_stake = U256::from(MIN_STAKE);
    let terms = Terms { moves, fee_bps, bond_bps, reveal_blocks: WINDOW as u32, min_stake, ..Terms::default() };
    let mut endings = BTreeMap::new();
    for seed in 0..4 {
        let bench = Bench::new(Fork::Osaka, &terms);
        let rng = ChaCha8Rng::seed_from_u64(seed);
        let (series, gains, fees) = Default::default();
        let mut run = Run { bench, rng, keys: [0, 1, 2].map(key), series, gains, fees };
        for _ in 0..5000 {
            run.step();
            run.audit();
        }
        for (id, info) in run.series {
            assert_eq!(run.bench.read(ISeries::getSeriesCall { id }).info, info);
            *endings.entry(info.status as u8).or_insert(0) += 1;
        }
    }
    assert!((Status::Cancelled as u8..=Status::GuestAbsent as u8).all(|status| endings[&status] > 5), "{endings:?}");
}
