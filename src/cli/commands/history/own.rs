//! One's own games: what the journal knows, with what only the chain does.

use std::collections::BTreeSet;
use std::time::Duration;

use alloy::primitives::{Address, I256, U256};
use serde_json::{Value, json};

use crate::Result;
use crate::cli::context::{Context, Network};
use crate::cli::report::records::{game_length, id_of, series_status};
use crate::cli::report::results::{MatchSummary, in_a_word};
use crate::cli::report::series_results;
use crate::cli::ui::layout::table;
use crate::engine::receipts;
use crate::history::event::GameId;
use crate::history::ledger::GameRecord;
use crate::series::turn::Role;
use crate::series::{self, SeriesContract};
use crate::single::{self, Ending, MatchContract};
use crate::store::journal::{Journal, Spending};
use crate::util::amount::{difference, ether, rough_ether, signed_ether};
use crate::util::text::grouped;

/// One game, for both forms of output.
struct Line {
    game: Option<GameId>,
    json: Value,
    stake: U256,
    opponent: Option<Address>,
    played: String,
    result: &'static str,
    payout: Option<U256>,
    /// `None` for a game that was played from another machine.
    spending: Option<Spending>,
}

struct Lister<'a> {
    contract: &'a MatchContract,
    journal: Journal,
    player: Address,
    confirmations: u64,
    /// The games that the journal has.
    listed: BTreeSet<GameId>,
}

pub async fn list(
    context: &mut Context,
    network: &Network,
    contract: &MatchContract,
    player: Address,
    records: &[&GameRecord],
    limit: u32,
) -> Result<()> {
    let journal = context.journal(network)?;
    let confirmations = context.confirmations(network).await?;
    let mut lister = Lister { contract, journal, player, confirmations, listed: BTreeSet::new() };
    let mut matches = lister.journalled_matches(limit).await?;
    let mut series = lister.journalled_series(limit).await?;
    for record in records.iter().filter(|record| !lister.listed.contains(&record.game)) {
        let lines = if record.game.is_series() { &mut series } else { &mut matches };
        let place = lines
            .iter()
            .rposition(|line| line.game.is_some_and(|game| game < record.game || !lister.listed.contains(&game)))
            .map_or(0, |before| before + 1);
        lines.insert(place, lister.played_elsewhere(record));
    }
    for lines in [&mut matches, &mut series] {
        lines.drain(..lines.len().saturating_sub(limit as usize));
    }

    let net = |line: &Line| line.payout.map(|payout| difference(payout, line.stake));
    let cell = |text: Option<String>| text.unwrap_or("-".into());
    let row = |line: &Line| {
        [
            cell(line.game.map(id_of)),
            ether(line.stake),
            cell(line.opponent.map(|opponent| network.short_name(opponent))),
            line.played.clone(),
            line.result.into(),
            cell(net(line).map(signed_ether)),
            cell(line.spending.as_ref().map(|spending| grouped(spending.gas))),
        ]
    };
    let all = || matches.iter().chain(&series);
    let (total, gas): (I256, U256) =
        (all().filter_map(net).sum(), all().filter_map(|line| Some(line.spending.as_ref()?.cost)).sum());
    let from_here = if all().any(|line| line.spending.is_none()) { " from this machine" } else { "" };
    let text = match all().next() {
        None => "No matches yet.".into(),
        Some(_) => {
            let rows = table(["ID", "Stake", "Opponent", "You and they", "Result", "Net", "Gas"], all().map(row));
            format!("{rows}\nNet {}, and {} for gas{from_here}.", signed_ether(total), rough_ether(gas))
        }
    };
    let [matches, series] = [matches, series].map(|lines| lines.into_iter().map(|line| line.json).collect::<Vec<_>>());
    context.answer(json!({"matches": matches, "series": series}), text);
    Ok(())
}

impl Lister<'_> {
    async fn journalled_matches(&mut self, limit: u32) -> Result<Vec<Line>> {
        let contract = self.contract;
        let mut lines = Vec::new();
        for mut entry in self.journal.latest_matches(contract.scope(self.player), limit)?.into_iter().rev() {
            let seat = match entry.ending {
                None => single::reconcile::catch_up(contract, &self.journal, &mut entry, self.confirmations).await?,
                Some(_) => None,
            };
            let (result, moves, payout) = match (entry.ending, seat) {
                (Some(Ending::Settled { result, opponent_move, payout }), _) => {
                    (result.name(), [Some(entry.secret.choice), opponent_move], Some(payout))
                }
                (None, Some(seat)) => (seat.own.status.name(), [seat.own.shown, seat.other.shown], None),
                (None, _) => ("pending", [None; 2], None),
                (Some(Ending::Void), _) => ("not_staked", [None; 2], Some(entry.stake)),
            };
            let spending =
                receipts::book(&contract.chain, &self.journal, self.player, entry.game_ref(), Duration::ZERO).await?;
            let is_on_this_chain = entry.origin == contract.chain.origin() && entry.ending != Some(Ending::Void);
            self.listed.extend(entry.index.filter(|_| is_on_this_chain).map(GameId::of_seat));
            let index = entry.index;
            let opponent = entry.opponent;
            let stake = entry.stake;
            lines.push(self.of_match(MatchSummary {
                index,
                result,
                moves,
                opponent,
                stake,
                payout,
                spending: Some(spending),
            }));
        }
        Ok(lines)
    }

    async fn journalled_series(&mut self, limit: u32) -> Result<Vec<Line>> {
        let contract = SeriesContract::for_match_contract(self.contract);
        let mut lines = Vec::new();
        for mut entry in self.journal.latest_series(self.contract.scope(self.player), limit)?.into_iter().rev() {
            let live = match entry.ending {
                None => {
                    series::reconcile::catch_up(&contract, &self.journal, &mut entry, self.confirmations).await?.status
                }
                Some(_) => Default::default(),
            };
            let spending =
                receipts::book(&contract.chain, &self.journal, self.player, entry.game_ref(), Duration::ZERO).await?;
            let (json, [own, other]) =
                series_results::as_json(&contract.moves, &entry, &self.journal.all_turns(&entry)?, live, &spending);
            let (game, payout) = match entry.ending {
                // Someone else got the table or the offer first, and this is only worth its gas.
                Some(series::Ending::Void) if spending.gas == 0 => continue,
                Some(series::Ending::Void) => (None, Some(entry.stake)),
                Some(series::Ending::Settled { payout, .. }) => (Some(GameId::Series(entry.id)), Some(payout)),
                None => (Some(GameId::Series(entry.id)), None),
            };
            self.listed.extend(game.filter(|_| entry.origin == contract.chain.origin()));
            let result = match entry.ending {
                Some(series::Ending::Settled { status, .. }) => series_in_a_word(status, entry.role),
                ending => ending.map_or("in play", |ending| in_a_word(ending.result(entry.role).name())),
            };
            let stake = entry.stake;
            let opponent = entry.opponent;
            let played = format!("{own}-{other}, {}", game_length(entry.wins));
            lines.push(Line { game, json, stake, opponent, played, result, payout, spending: Some(spending) });
        }
        Ok(lines)
    }

    fn played_elsewhere(&self, record: &GameRecord) -> Line {
        let side = record.side_of(self.player).unwrap_or(0);
        let opponent = record.is_paired().then_some(record.players[1 - side]);
        let stake = record.stake;
        let moves = [record.moves[side], record.moves[1 - side]];
        let payout = record.ending.map(|ending| ending.payouts[side]);
        let (id, result) = match (record.game, record.result(side)) {
            (GameId::Match(host), result) => {
                let live = match moves {
                    _ if opponent.is_none() => crate::Status::Wait,
                    [None, Some(_)] => crate::Status::NotShowed,
                    _ => crate::Status::OpponentNotShowed,
                };
                let index = Some(host + side as u64);
                let result = result.unwrap_or(live).name();
                return self.of_match(MatchSummary { index, result, moves, opponent, stake, payout, spending: None });
            }
            (GameId::Series(id), result) => (id, result.map(crate::Status::name)),
        };
        let mut json = json!({
            "series": id.to_string(), "result": result, "status": series_status(record).name(), "score": null, "throws": null,
            "best_of": series::state::best_of(record.wins), "opponent": opponent.map(|opponent| opponent.to_string()),
        });
        crate::cli::report::results::add_money(&mut json, stake, payout, None);
        let played = game_length(record.wins);
        let result =
            result.map_or("in play", |_| series_in_a_word(series_status(record), [Role::Host, Role::Guest][side]));
        Line { game: Some(record.game), json, stake, opponent, played, result, payout, spending: None }
    }

    fn of_match(&self, summary: MatchSummary) -> Line {
        let json = summary.as_json(&self.contract.moves);
        let MatchSummary { index, result, moves, opponent, stake, payout, spending } = summary;
        let [own, other] =
            moves.map(|choice| choice.map_or("-".into(), |choice| self.contract.moves.name(choice.into())));
        let game = index.map(GameId::of_seat);
        let played = format!("{own}, {other}");
        Line { game, json, stake, opponent, played, result: in_a_word(result), payout, spending }
    }
}

fn series_in_a_word(ending: series::state::Status, role: Role) -> &'static str {
    match ending.absentee() {
        Some(absentee) if absentee == role => "lost bond",
        Some(_) => "won bond",
        None => in_a_word(ending.result(role).name()),
    }
}
