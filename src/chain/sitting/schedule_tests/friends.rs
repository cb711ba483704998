//! Two friends, at a series, at cards, or for stakes. Either may be killed, suspended or cut off, lose what it has saved, or
//! type anything, and one may lie, repeat itself or go silent. The chain reorgs, and its prices change.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use alloy::primitives::{B256, I256, U256};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use tokio::time::{sleep, timeout};

use super::computer::{Computer, Fate};
use super::wire::{Door, GUEST, HOST, Tamper, Wire};
use super::{STAKE, fork, start_chain, up_to};
use crate::chain::node::embedded::faulty::{self, FaultyNode};
use crate::chain::sitting::{Closing, PlantedFault};
use crate::rules::amount::difference;
use crate::rules::invitation::cards::SignedCardGame;
use crate::rules::invitation::message::{Resume, Wallet};
use crate::rules::invitation::record::InvitationRecord;
use crate::rules::invitation::{CardTerms, Meeting, Message, Proposal, SeriesTerms, StakeTerms};
use crate::rules::machine::Save;
use crate::rules::sitting::orders::Order;
use crate::rules::sitting::{Event, Input, Outcome, Part, Question, WonBy};
use crate::store::journal::Scope;
use crate::system::tasks::spawn_owned;

/// The rules that must hold after every run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Rule {
    EachPaymentHasItsYes,
    NoStepHasTwoSignatures,
    HonestPlayersAgree,
    TheTotalIsTheWalletsChange,
    EveryGiftIsAccountedFor,
    EveryRunEnds,
}

/// Finished games, resumed games, games lost for want of their state, stakes, gifts and reorgs.
type Counts = [u64; 6];

/// Takes a game's next step, or says why it cannot follow.
type Judge = Box<dyn FnMut(&Message) -> Result<(), &'static str>>;

struct Evening {
    computers: [Computer; 2],
    /// Of each side's last process.
    closings: [Option<Closing>; 2],
    has_lost_state: bool,
    liar: Option<usize>,
}

fn require(holds: bool, rule: Rule, what: impl FnOnce() -> String) -> Result<(), (Rule, String)> {
    if holds { Ok(()) } else { Err((rule, what())) }
}

/// Now and then one of the liar's messages is repeated, swapped for an earlier one, or changed. From some point on it may
/// say nothing at all.
fn lies_of(liar: Option<usize>, mut rng: ChaCha8Rng) -> Tamper {
    let mut earlier = Vec::new();
    let mut is_silent = false;
    Box::new(move |side, message| {
        earlier.push(message.clone());
        if Some(side) != liar || !is_silent && !rng.random_ratio(1, 6) {
            return vec![message];
        }
        is_silent |= rng.random_ratio(1, 4);
        match (rng.random_range(0..3), message) {
            _ if is_silent => Vec::new(),
            (0, message) => vec![message.clone(), message],
            (1, _) => Vec::from_iter(earlier.choose(&mut rng).cloned()),
            (_, Message::Wallet(wallet)) => {
                let lacks = Some(STAKE * U256::from(rng.random_range(1..30)));
                vec![Message::Wallet(Wallet { is_short: true, lacks, ..wallet }), Message::Gift { amount: STAKE }]
            }
            (_, Message::Turn(turn)) => {
                vec![Message::Turn(crate::rules::series::turn::Turn { choice: turn.choice ^ 1, ..turn })]
            }
            (_, Message::Resume(_)) => vec![Message::Resume(Default::default())],
            (_, Message::Offer(offer)) => {
                vec![Message::Offer(crate::rules::series::state::AgreedOffer { join_by: 1 << 20, ..offer })]
            }
            (_, message) => vec![message, Message::Ready { value: B256::new(rng.random()) }],
        }
    })
}

/// Runs a side's processes one after another. The last is left alone, but for a person who gives up after a quarter of an
/// hour in which a liar keeps them waiting.
async fn live(computer: &mut Computer, pace: u64, may_lose_state: bool, has_liar: bool) -> (Option<Closing>, bool) {
    let mut rng = fork(&mut computer.rng);
    let games = *[None, Some(1), Some(2)].choose(&mut rng).unwrap();
    let mut has_lost_state = false;
    for _ in 0..rng.random_range(0..4) {
        let pause = rng.random_ratio(1, 4).then(|| (up_to(pace, &mut rng), up_to(30, &mut rng)));
        if let Some(closing) = computer.run(games, Fate { killed_after: Some(up_to(pace, &mut rng)), pause }).await {
            return (Some(closing), has_lost_state);
        }
        sleep(Duration::from_millis(100) + up_to(8, &mut rng)).await;
        if may_lose_state && rng.random_ratio(1, 4) {
            computer.lose_saved_state();
            has_lost_state = true;
        }
    }
    // A host waits for a first guest for ever, and so does anyone for a move.
    let may_wait_for_ever = has_liar || !matches!(computer.part, Part::Guest);
    let killed_after = may_wait_for_ever.then_some(Duration::from_secs(900));
    (computer.run(games, Fate { killed_after, pause: None }).await, has_lost_state)
}

async fn run(seed: u64, fault: Option<PlantedFault>) -> Result<Counts, (Rule, String)> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let chain = if seed % 4 >= 2 { Some(start_chain(fork(&mut rng), seed % 4 == 3).await) } else { None };
    let terms = match &chain {
        Some((_, terms, _)) => Proposal::Stake(terms.clone()),
        None if seed % 8 == 1 => Proposal::Cards(CardTerms { penalties: 1 }),
        None => Proposal::Series(SeriesTerms { moves: crate::Terms::default().moves, wins: 2 }),
    };
    let liar = rng.random_ratio(1, 4).then(|| rng.random_range(0..2));
    let (wire, door) = (Wire::new(lies_of(liar, fork(&mut rng))), Door::default());
    let mut computers = [Part::Host(terms.clone()), Part::Guest].map(|part| {
        let number = u8::from(part == Part::Guest);
        let mut computer = Computer::new(number, terms.clone(), part, wire.clone(), door.clone(), fork(&mut rng));
        computer.node = chain.as_ref().map(|(node, ..)| node.clone());
        computer.is_steady = rng.random();
        computer.fault = fault;
        computer
    });
    let mut opening = [U256::ZERO; 2];
    if let Some((node, terms, _)) = &chain {
        for (computer, opening) in computers.iter().zip(&mut opening).take(if terms.fund { 1 } else { 2 }) {
            node.connect().await.give_play_money(computer.wallet.address()).await.unwrap();
            *opening = node.balance(computer.wallet.address());
        }
        // No reorg may reach the block in which the wallets were filled.
        sleep(Duration::from_secs(5)).await;
        node.behave(false);
    }

    let pace = if chain.is_some() { 70 } else { 12 };
    let _weather = spawn_owned(weather(wire.clone(), pace, fork(&mut rng)));
    let _calming =
        chain.as_ref().map(|(node, ..)| spawn_owned(calm_for_return(node.clone(), computers[GUEST].journal.clone())));
    let [host, guest] = &mut computers;
    let living =
        async { tokio::join!(live(host, pace, false, liar.is_some()), live(guest, pace, true, liar.is_some())) };
    let ended = timeout(Duration::from_secs(4000), Box::pin(living)).await;
    let ((hosts, _), (guests, has_lost_state)) =
        ended.map_err(|_| (Rule::EveryRunEnds, "the guest never ends".to_owned()))?;
    let mut evening = Evening { computers, closings: [hosts, guests], has_lost_state, liar };
    let has_begun = evening.computers[HOST].events.iter().any(|event| matches!(event, Event::Began { .. }));
    require(evening.closings[HOST].is_some() || liar.is_some() || !has_begun, Rule::EveryRunEnds, || {
        "the host never ends".into()
    })?;

    let mut counts = evening.count_games();
    match &chain {
        Some((node, terms, _)) => {
            node.behave(true);
            [counts[3], counts[4]] = Box::pin(evening.check_money(node, terms, opening)).await?;
            counts[5] = node.reorgs();
        }
        None => {
            evening.check_signatures(&terms, &wire.sent())?;
            evening.check_records()?;
        }
    }
    Ok(counts)
}

async fn weather(wire: Wire, pace: u64, mut rng: ChaCha8Rng) {
    for _ in 0..rng.random_range(0..3) {
        sleep(up_to(pace, &mut rng)).await;
        wire.cut(up_to(20, &mut rng));
    }
}

/// Like any transfer, a gift's return is not watched once it is mined. A real chain's reorg puts it back in the pool, but this
/// one may drop it.
async fn calm_for_return(node: std::sync::Arc<FaultyNode>, journal: crate::store::journal::Journal) {
    while !journal.debts().unwrap().iter().any(|debt| debt.progress.returning_after.is_some()) {
        sleep(Duration::from_millis(200)).await;
    }
    node.behave(true);
}

fn are_opposite(first: Outcome, second: Outcome) -> bool {
    use Outcome::*;
    matches!((first, second), (Win, Lose) | (Lose, Win) | (Draw, Draw) | (Unfinished, _) | (_, Unfinished))
}

impl Evening {
    fn count_games(&self) -> Counts {
        let count = |counts: fn(&Event) -> bool| {
            self.computers[HOST].events.iter().filter(|event| counts(event)).count() as u64
        };
        let finished = count(|event| matches!(event, Event::Over(result) if result.outcome != Outcome::Unfinished));
        let resumed = count(|event| matches!(event, Event::Began { is_resumed: true, .. }));
        [
            finished,
            resumed,
            count(|event| matches!(event, Event::Over(result) if result.how == WonBy::LostState)),
            0,
            0,
            0,
        ]
    }

    /// All the different steps that were ever sent for one game must make one valid line of play.
    fn check_signatures(&self, terms: &Proposal, sent: &[(usize, Message)]) -> Result<(), (Rule, String)> {
        let mut latest = [B256::ZERO; 2];
        let mut values = [BTreeSet::new(), BTreeSet::new()];
        let mut steps: Vec<(usize, B256, &Message)> = Vec::new();
        for (side, message) in sent {
            match message {
                Message::Ready { value } => {
                    latest[*side] = *value;
                    values[*side].insert(*value);
                }
                Message::Turn(_) | Message::Step(_) => steps.push((*side, latest[*side], message)),
                // A step that was saved just before a crash first leaves in this way.
                Message::Resume(Resume { game: Some(game), ready }) => {
                    // A player who is ready has ended that game, and can begin the next with no further `ready`.
                    latest[*side] = ready.unwrap_or(game.values[*side]);
                    values[*side].extend([game.values[*side], latest[*side]]);
                    let signed = game.steps.iter().filter(|step| !matches!(step, Message::Concede(_)));
                    steps.extend(signed.map(|step| (*side, game.values[*side], step)));
                }
                _ => {}
            }
        }
        for pair in values[HOST].iter().flat_map(|host| values[GUEST].iter().map(move |guest| [*host, *guest])) {
            let meeting =
                Meeting { players: self.computers.each_ref().map(|computer| computer.identity.person()), values: pair };
            let mut accept: Judge =
                match terms {
                    Proposal::Series(terms) => {
                        let mut seen = terms.onlooker(&meeting);
                        Box::new(move |step| {
                            if let Message::Turn(turn) = step { seen.accept(turn.clone()) } else { Err("no turn") }
                        })
                    }
                    _ => {
                        let mut table = SignedCardGame::new(CardTerms { penalties: 1 }, &meeting);
                        Box::new(move |step| {
                            if let Message::Step(step) = step { table.apply(*step).map(drop) } else { Err("no step") }
                        })
                    }
                };
            let mut known = Vec::new();
            for (_, _, step) in steps.iter().filter(|(side, value, _)| pair[*side] == *value) {
                match if known.contains(step) { Ok(()) } else { accept(step) } {
                    Ok(()) => known.push(*step),
                    // These two values were never one game's.
                    Err(_) if known.is_empty() => break,
                    Err(why) => return Err((Rule::NoStepHasTwoSignatures, format!("{why}: {step:?}"))),
                }
            }
        }
        Ok(())
    }

    /// A game's record follows its result.
    fn check_records(&self) -> Result<(), (Rule, String)> {
        let [hosts, guests] = self.computers.each_ref().map(|computer| {
            let results = computer.events.windows(2).filter_map(|pair| match pair {
                [Event::Over(result), Event::Record(record)] => match &**record {
                    InvitationRecord::Series(record) => Some((record.meeting.values, result.outcome)),
                    InvitationRecord::Cards(record) => Some((record.meeting.values, result.outcome)),
                    InvitationRecord::KnockOut(_) => None,
                },
                _ => None,
            });
            results.collect::<BTreeMap<_, _>>()
        });
        self.check_agreement(&hosts, &guests)
    }

    fn check_agreement<K: Ord>(
        &self,
        hosts: &BTreeMap<K, Outcome>,
        guests: &BTreeMap<K, Outcome>,
    ) -> Result<(), (Rule, String)> {
        let differs = hosts
            .iter()
            .filter_map(|(game, own)| Some((*own, *guests.get(game)?)))
            .find(|(own, other)| !are_opposite(*own, *other));
        require(differs.is_none() || self.liar.is_some(), Rule::HonestPlayersAgree, || format!("{differs:?}"))
    }

    /// Gives how many stakes and gifts there were.
    async fn check_money(
        &mut self,
        node: &FaultyNode,
        terms: &StakeTerms,
        opening: [U256; 2],
    ) -> Result<[u64; 2], (Rule, String)> {
        sleep(Duration::from_secs(20)).await;
        let wallets = self.computers.each_ref().map(|computer| computer.wallet.address());
        let transfers = |from: usize| node.transfers(wallets[from], wallets[1 - from]);
        let change_apart_from_gifts = |side: usize| {
            let [sent, received] = [side, 1 - side].map(|from| transfers(from).into_iter().sum::<U256>());
            difference(node.balance(wallets[side]) + sent, opening[side] + received)
        };
        let changes = [HOST, GUEST].map(change_apart_from_gifts);
        let [host, guest] = &mut self.computers;
        let left_a_stake = <[bool; 2]>::from(tokio::join!(host.resume(terms), guest.resume(terms)));

        let mut outcomes = [BTreeMap::new(), BTreeMap::new()];
        let mut stakes = 0;
        for (side, computer) in self.computers.iter().enumerate() {
            let scope = Scope { chain_id: terms.chain_id, contract: terms.contract, player: wallets[side] };
            let made =
                computer.journal.latest_series(scope, 1000).unwrap().iter().filter(|entry| entry.was_seen).count()
                    as u64;
            require(made <= computer.stake_yeses, Rule::EachPaymentHasItsYes, || {
                format!("side {side} made {made} stakes")
            })?;
            stakes += made;
            let Some(Closing { results, books, .. }) = &self.closings[side] else { continue };
            for result in results {
                let entry = computer.journal.series_in_row(result.stake.unwrap().row).unwrap();
                outcomes[side].insert((entry.id, entry.host_key), result.outcome);
            }
            // A sitting that was forgotten has no total, and one that failed has sent its player to `resume`.
            if let Some(Ok(books)) =
                books.as_ref().filter(|_| !(side == GUEST && self.has_lost_state || left_a_stake[side]))
            {
                let total: I256 = books.total();
                require(total == changes[side], Rule::TheTotalIsTheWalletsChange, || {
                    format!("side {side}: {total} for {}", changes[side])
                })?;
            }
        }
        self.check_agreement(&outcomes[HOST], &outcomes[GUEST])?;

        let mut yeses = self.computers[HOST].gift_yeses.clone();
        for gift in transfers(HOST) {
            let yes = yeses.iter().position(|amount| *amount == gift).map(|place| yeses.remove(place));
            require(yes.is_some(), Rule::EachPaymentHasItsYes, || format!("a gift of {gift}"))?;
        }
        let [given, returned] = [HOST, GUEST].map(|from| transfers(from).into_iter().sum::<U256>());
        let kept = node.balance(wallets[GUEST]);
        // A return keeps back the most that the gas of the guest's unmined calls could cost.
        let is_all_back =
            returned == given || returned < given && (kept < STAKE / U256::from(5) || self.liar == Some(GUEST));
        require(is_all_back, Rule::EveryGiftIsAccountedFor, || {
            format!("{returned} of {given} went back, and {kept} was kept")
        })?;
        Ok([stakes, transfers(HOST).len() as u64])
    }
}

fn run_schedules(seeds: std::ops::Range<u64>) {
    let count = seeds.end - seeds.start;
    let counts = faulty::run_schedules(seeds, async |seed| {
        Box::pin(run(seed, None)).await.unwrap_or_else(|(rule, what)| panic!("seed {seed} breaks {rule:?}: {what}"))
    });
    let [finished, resumed, lost, stakes, gifts, reorgs] = counts;
    println!(
        "{count} schedules: {finished} games, {resumed} resumed, {lost} lost; {stakes} stakes, {gifts} gifts, {reorgs} reorgs"
    );
    assert!(finished > count / 2 && counts.iter().all(|seen| *seen > count / 100));
}

#[test]
fn the_rules_of_a_sitting_hold_whatever_befalls_it() {
    run_schedules(0..96);
}

#[test]
#[ignore = "long"]
fn also_in_two_thousand_more() {
    run_schedules(96..2096);
}

#[test]
fn a_planted_fault_of_each_kind_is_found() {
    fn is_put_in(save: &Save, wanted: &str) -> bool {
        matches!(save, Save::Put { list, .. } if list == wanted)
    }
    // Each has the kind of game that it needs, as the remainder of a seed.
    let faults: [(Rule, u64, PlantedFault); 6] = [
        (Rule::EachPaymentHasItsYes, 3, |outputs, inputs| {
            let is_about_money =
                |event: &mut Event| matches!(event, Event::Asked(Some(Question::Again(..4) | Question::Give { .. })));
            for event in outputs.events.extract_if(.., is_about_money) {
                let Event::Asked(Some(question)) = event else { unreachable!() };
                inputs.push_back(Input::Answer(question, true));
            }
        }),
        (Rule::NoStepHasTwoSignatures, 0, |outputs, _| outputs.saves.retain(|save| !is_put_in(save, "steps"))),
        (Rule::HonestPlayersAgree, 0, |outputs, _| {
            for event in &mut outputs.events {
                if let Event::Over(result) = event {
                    result.outcome = Outcome::Win;
                }
            }
        }),
        (Rule::TheTotalIsTheWalletsChange, 2, |outputs, _| outputs.saves.retain(|save| !is_put_in(save, "results"))),
        (Rule::EveryGiftIsAccountedFor, 3, |outputs, _| {
            outputs.orders.retain(|order| !matches!(order, Order::ExpectGift { .. }))
        }),
        (Rule::EveryRunEnds, 2, |outputs, _| outputs.orders.retain(|order| !matches!(order, Order::Resume { .. }))),
    ];
    for (rule, kind, fault) in faults {
        let finds_it = |seed: u64| {
            let check = async |seed| {
                [u64::from(matches!(Box::pin(run(seed, Some(fault))).await, Err((broken, _)) if broken == rule))]
            };
            faulty::run_schedules(seed..seed + 1, check) == [1]
        };
        assert!((0..400).map(|number| 4 * number + kind).any(finds_it), "{rule:?}");
    }
}
