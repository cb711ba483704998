//! Seeded runs against an endpoint that prunes, lags, cuts replies short, limits ranges and rates, and reorgs.

use std::sync::{Arc, Mutex};

use alloy::primitives::{Address, B256, U64, U256, Uint};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::event::GameId;
use super::ledger::{GameRecord, Ledger};
use super::{Extent, HistoryReader};
use crate::chain::deployment::Deployment;
use crate::chain::engine::Account;
use crate::chain::node::embedded::Embedded;
use crate::chain::node::embedded::faulty::run_schedules;
use crate::chain::node::{Chain, Fault, Reply, Transport, dev_accounts};
use crate::chain::series::SeriesContract;
use crate::chain::single::{MatchContract, bindings};
use crate::rules::call::Call;
use crate::rules::commitment::Secret;
use crate::rules::series::bindings as series_bindings;
use crate::rules::series::bindings::ISeries;
use crate::rules::terms::Terms;
use crate::store::journal::Journal;
use crate::system::lock;

const STAKE: u64 = 10u64.pow(15);

/// How the endpoint answers `eth_getLogs`. The default is faultless.
#[derive(Default, Clone, Copy)]
struct Faults {
    keeps_from: u64,
    prunes_in_silence: bool,
    lags_by: u64,
    most_logs: Option<usize>,
    widest_range: Option<u64>,
    /// It refuses every so many queries.
    limits_every: Option<u32>,
    /// It takes two blocks back at the query with this number.
    reorgs_at: Option<u32>,
    queries: u32,
}

struct Endpoint {
    chain: Embedded,
    faults: Mutex<Faults>,
}

impl Endpoint {
    fn logs(&self, mut params: Value) -> Result<Value, Fault> {
        let mut faults = lock(&self.faults);
        faults.queries += 1;
        let [first, last] = ["fromBlock", "toBlock"].map(|end| number(&params[0][end]));
        if faults.reorgs_at == Some(faults.queries) {
            self.chain.roll_back(2);
            self.chain.answer("anvil_mine", &json!(["0x3"]))?;
        }
        if faults.limits_every.is_some_and(|every| faults.queries.is_multiple_of(every)) {
            return Err(Fault::Limited("slow down".into(), None));
        }
        if faults.widest_range.is_some_and(|widest| last - first >= widest)
            || first < faults.keeps_from && !faults.prunes_in_silence
        {
            return Err(Fault::Rejected("no".into()));
        }
        let head = number(&self.chain.answer("eth_getBlockByNumber", &json!(["latest", false]))?["number"]);
        params[0]["fromBlock"] = json!(U64::from(first.max(faults.keeps_from).min(head)));
        params[0]["toBlock"] = json!(U64::from(last.min(head.saturating_sub(faults.lags_by))));
        let mut logs: Vec<Value> = serde_json::from_value(self.chain.answer("eth_getLogs", &params)?).unwrap();
        logs.truncate(faults.most_logs.unwrap_or(usize::MAX));
        Ok(logs.into())
    }
}

fn number(quantity: &Value) -> u64 {
    serde_json::from_value::<U64>(quantity.clone()).unwrap().to()
}

impl Transport for Endpoint {
    fn request(&self, method: &'static str, params: Value) -> Reply<'_> {
        Box::pin(
            async move { if method == "eth_getLogs" { self.logs(params) } else { self.chain.answer(method, &params) } },
        )
    }

    fn name(&self) -> String {
        "the endpoint".into()
    }
}

struct World {
    endpoint: Arc<Endpoint>,
    chain: Chain,
    matches: MatchContract,
    series: SeriesContract,
    players: [Account; 2],
    rng: ChaCha8Rng,
}

impl World {
    async fn new(seed: u64) -> Self {
        let endpoint = Arc::new(Endpoint { chain: Embedded::new(), faults: Mutex::default() });
        let chain = Chain::over(vec![endpoint.clone()], Arc::new(|_| {})).await.unwrap();
        let account = |number| {
            Account::with_key(chain.clone(), dev_accounts::key(number), Journal::in_memory().unwrap()).unwrap()
        };
        let players = [1, 2].map(account);
        let terms = Terms { reveal_blocks: 20, offer_blocks: 5000, ..Terms::default() };
        let deployments = [bindings::creation_code, series_bindings::creation_code]
            .map(|code| Deployment::new(&players[0], code(players[0].address(), &terms)));
        for deployment in &deployments {
            deployment.ensure().await.unwrap();
        }
        // A reorg must not reach the deployments.
        chain.mine(2, drop).await.unwrap();
        let matches = MatchContract::open(chain.clone(), deployments[0].address()).await.unwrap();
        let series = SeriesContract::for_match_contract(&matches);
        Self { endpoint, chain, matches, series, players, rng: ChaCha8Rng::seed_from_u64(seed) }
    }

    /// A match or a series, taken to a random point: an offer, a game in play, or one of its endings.
    async fn play(&mut self) {
        let block = self.chain.head().await.unwrap().number;
        let value = U256::from(STAKE + self.rng.random_range(0..STAKE));
        let mut calls: Vec<(usize, Call)> = Vec::new();
        if self.rng.random() {
            let contract = self.matches.address;
            let index = 2 * self.matches.match_count(0, block).await.unwrap();
            let secrets =
                [0, 1].map(|side| Secret { choice: self.rng.random_range(0..3), salt: format!("{value} {side}") });
            calls.extend([0, 1].map(|side| (side, bindings::open_stake(contract, value, secrets[side].commitment()))));
            calls.extend(
                [0, 1].map(|side| (side, bindings::reveal(contract, index + side as u64, &secrets[side].salt))),
            );
            calls.truncate(self.rng.random_range(1..8));
            if calls.len() < 4 && self.rng.random() {
                let ending = if calls.len() == 1 { bindings::cancel } else { bindings::claim };
                calls.push((2, ending(contract, index)));
            }
        } else {
            let id = self.series.next_id(0, block).await.unwrap();
            let [host_key, guest_key] = [1, 2].map(Address::with_last_byte);
            let contract = self.series.address;
            let open = ISeries::openCall {
                id,
                hostKey: host_key,
                guest: Address::ZERO,
                wins: 1,
                joinBy: Uint::MAX,
                contact: B256::ZERO,
                route: Default::default(),
            };
            let join = ISeries::joinCall { id, hostKey: host_key, guestKey: guest_key, wins: 1, mineBy: Uint::MAX };
            calls.push((0, series_bindings::call(contract, &open).paying(value)));
            calls.push((1, series_bindings::call(contract, &join).paying(value)));
            calls.push((1, series_bindings::call(contract, &ISeries::resignCall { id })));
            calls.truncate(self.rng.random_range(1..6));
        }
        // Sender 2 is the host, after the deadline.
        for (sender, call) in calls {
            self.chain.mine(if sender == 2 { 30 } else { self.rng.random_range(0..4) }, drop).await.unwrap();
            self.players[sender % 2].complete(call).await.unwrap();
        }
    }

    fn draw_faults(&mut self, head: u64) -> Faults {
        let rng = &mut self.rng;
        let mut sometimes = |range: std::ops::Range<u64>| rng.random_bool(0.35).then(|| rng.random_range(range));
        Faults {
            keeps_from: sometimes(0..head).unwrap_or(0),
            prunes_in_silence: sometimes(0..1).is_some(),
            lags_by: sometimes(1..30).unwrap_or(0),
            most_logs: sometimes(1..12).map(|most| most as usize),
            widest_range: sometimes(1..40),
            limits_every: sometimes(2..6).map(|every| every as u32),
            reorgs_at: sometimes(1..20).map(|query| query as u32),
            queries: 0,
        }
    }

    /// Every log, from one faultless query.
    async fn truth(&self) -> Ledger {
        *lock(&self.endpoint.faults) = Faults::default();
        let source = super::Source::of(&self.matches);
        let logs = self.chain.logs(&source.filter(), 0..=self.chain.head().await.unwrap().number).await.unwrap();
        let mut decoder = super::event::Decoder::new(source.series);
        let mut ledger = Ledger::default();
        for event in logs.iter().filter_map(|log| decoder.decode(log)) {
            ledger.add(&event);
        }
        ledger
    }
}

fn facts(record: &GameRecord) -> impl PartialEq + std::fmt::Debug + use<> {
    (record.players, record.stake, record.moves, record.ending.map(|ending| ending.payouts), record.transactions())
}

/// Gives how many of its answers were complete, and how many were not.
async fn schedule(seed: u64) -> [u64; 2] {
    let mut world = World::new(seed).await;
    let cache = tempfile::tempdir().unwrap();
    let reader = HistoryReader::new(&world.matches, Some(cache.path()));
    let mut counts = [0, 0];
    for round in 0..4 {
        for _ in 0..world.rng.random_range(1..4) {
            world.play().await;
        }
        let head = world.chain.head().await.unwrap();
        let truth = world.truth().await;
        let mut games: Vec<GameId> = truth.games.keys().copied().collect();
        games.sort_by_key(|game| truth.games[game].offered.block);
        let is_last = round == 3;
        let (extent, wanted) = match world.rng.random_range(0..4) {
            0 if !is_last => (Extent::Game(games[0]), &games[..1]),
            1 if !is_last => (Extent::Latest { count: 2, player: None }, &games[games.len().saturating_sub(2)..]),
            _ => (Extent::All, &games[..]),
        };
        if !is_last {
            *lock(&world.endpoint.faults) = world.draw_faults(head.number);
        }

        let Ok(history) = reader.read(head, extent, |_, _| {}).await else {
            assert!(!is_last, "seed {seed}");
            continue;
        };
        let history = history.without_partial_games();
        counts[usize::from(history.missing.is_some())] += 1;
        assert!(!is_last || history.missing.is_none(), "seed {seed}");
        if history.missing.as_ref().is_some_and(|missing| missing.cause == super::Cause::Reorg) {
            continue;
        }
        for game in wanted {
            let is_named = history.missing.iter().flat_map(|missing| &missing.gaps).any(|gap| gap.games.contains(game));
            let expected = (!is_named).then(|| facts(&truth.games[game]));
            assert_eq!(history.ledger.games.get(game).map(facts), expected, "seed {seed}, {game:?}");
        }
        assert!(history.ledger.games.keys().all(|game| truth.games.contains_key(game)), "seed {seed}");
    }
    counts
}

#[test]
fn every_answer_is_true_or_names_what_it_lacks_and_a_good_endpoint_heals_the_cache() {
    let [complete, incomplete] = run_schedules(0..24, schedule);
    assert!(complete > 24 && incomplete > 12, "{complete} and {incomplete}");
}

#[test]
#[ignore = "long"]
fn the_same_over_a_thousand_seeds() {
    run_schedules(24..1024, schedule);
}
