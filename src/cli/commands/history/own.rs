//! One's own games: what the journal knows, with what only the chain does.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use alloy::primitives::{Address, I256, U256};
use serde::Serialize;

use crate::Result;
use crate::chain::engine::receipts;
use crate::chain::history::event::GameId;
use crate::chain::history::ledger::GameRecord;
use crate::chain::series::{SeriesContract, SeriesEnding};
use crate::chain::single::{MatchContract, MatchEnding};
use crate::chain::stakes::{Game, GameEntry, reconcile};
use crate::cli::context::{Context, Network};
use crate::cli::report::match_results::MatchDocument;
use crate::cli::report::records::{game_length, id_of, series_status};
use crate::cli::report::results::{Money, NamedMoves, in_a_word};
use crate::cli::report::series_results::{OwnPlay, SeriesDocument};
use crate::cli::ui::json::AsString;
use crate::cli::ui::layout::table;
use crate::rules::amount::{difference, ether, rough_ether, signed_ether};
use crate::rules::name::in_line;
use crate::rules::series::state::best_of;
use crate::rules::series::turn::Role;
use crate::rules::status::Status;
use crate::rules::text::{count, grouped, printable};
use crate::store::journal::{Journal, Spending};

const USUAL_LIMIT: u32 = 1000;

#[derive(Serialize)]
pub struct OwnGames {
    matches: Vec<Document>,
    series: Vec<Document>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Document {
    Match(MatchDocument),
    Series(SeriesDocument),
}

/// One game, for both forms of output.
struct ListedGame {
    /// `None` for a stake that never got in.
    game: Option<GameId>,
    /// For a stake that never got in, or has yet to, the last block in which it could.
    mine_by: Option<u64>,
    document: Document,
    played: String,
    result: &'static str,
    stake: OwnStake,
}

struct OwnStake {
    amount: U256,
    opponent: Option<Address>,
    /// What the opponent called themselves, on an invitation.
    friend: Option<String>,
    /// `None` until the end.
    payout: Option<U256>,
    /// `None` for a game that was played from another machine.
    spending: Option<Spending>,
}

impl OwnStake {
    fn net(&self) -> Option<I256> {
        self.payout.map(|payout| difference(payout, self.amount))
    }

    fn money(&self) -> Money {
        Money::new(self.amount, self.payout, self.spending.as_ref())
    }
}

struct Lister<'a> {
    contract: &'a MatchContract,
    journal: Journal,
    player: Address,
    confirmations: u64,
    /// What the chain's events say that each game paid, the host first.
    payouts: BTreeMap<GameId, [U256; 2]>,
    /// The games that the journal has.
    listed: BTreeSet<GameId>,
}

pub async fn list(
    context: &mut Context,
    network: &Network,
    contract: &MatchContract,
    player: Address,
    records: &[&GameRecord],
    chosen_limit: Option<u32>,
) -> Result<(OwnGames, String)> {
    let limit = chosen_limit.unwrap_or(USUAL_LIMIT);
    let journal = context.journal(network)?;
    let confirmations = context.confirmations(network).await?;
    let payouts = records.iter().filter_map(|record| Some((record.game, record.ending?.payouts))).collect();
    let mut lister = Lister { contract, journal, player, confirmations, payouts, listed: BTreeSet::new() };
    let matches = lister.journalled_matches(limit).await?;
    let series = lister.journalled_series(limit).await?;

    // Each game goes by the block of its offer. One whose offer was not read is older than those that were.
    let offers: BTreeMap<GameId, u64> = records.iter().map(|record| (record.game, record.offered.block)).collect();
    let mut games = Vec::new();
    for journalled in [matches, series] {
        let mut next_block = u64::MAX;
        for game in journalled.into_iter().rev() {
            let offered = game.game.filter(|id| lister.listed.contains(id)).and_then(|id| offers.get(&id).copied());
            next_block = offered.or(game.mine_by).unwrap_or(0).min(next_block);
            games.push((next_block, game));
        }
    }
    games.reverse();
    let elsewhere = records.iter().filter(|record| !lister.listed.contains(&record.game));
    games.extend(elsewhere.map(|record| (record.offered.block, lister.played_elsewhere(record))));
    games.sort_by_key(|(block, _)| *block);
    let older = games.drain(..games.len().saturating_sub(limit as usize)).count();
    if older > 0 && chosen_limit.is_none() {
        context.ui.news(format!("These are your latest {}. A higher --limit lists more.", count(limit.into(), "game")));
    }

    let text = as_table(network, &games.iter().map(|(_, game)| game).collect::<Vec<_>>());
    let documents = games.into_iter().map(|(_, game)| game.document);
    let (matches, series) = documents.partition(|document| matches!(document, Document::Match(_)));
    Ok((OwnGames { matches, series }, text))
}

fn as_table(network: &Network, games: &[&ListedGame]) -> String {
    if games.is_empty() {
        return "No matches yet.".into();
    }
    let cell = |text: Option<String>| text.unwrap_or("-".into());
    let row = |game: &&ListedGame| {
        [
            cell(game.game.map(id_of)),
            ether(game.stake.amount),
            cell(game.stake.opponent.map(|opponent| name_of(network, opponent, game.stake.friend.as_deref()))),
            game.played.clone(),
            game.result.into(),
            cell(game.stake.net().map(signed_ether)),
            cell(game.stake.spending.as_ref().map(|spending| grouped(spending.gas))),
        ]
    };
    let rows = table(["ID", "Stake", "Opponent", "You and they", "Result", "Net", "Gas"], games.iter().map(row));
    let net: I256 = games.iter().filter_map(|game| game.stake.net()).sum();
    let gas: U256 = games.iter().filter_map(|game| Some(game.stake.spending.as_ref()?.cost)).sum();
    let from_here = if games.iter().any(|game| game.stake.spending.is_none()) { " from this machine" } else { "" };
    format!("{rows}\nNet {}, and {} for gas{from_here}.", signed_ether(net), rough_ether(gas))
}

/// A friend's own name is only a claim, so it comes with the address, and never in place of a contact's.
fn name_of(network: &Network, opponent: Address, friend: Option<&str>) -> String {
    let short = network.short_name(opponent);
    match friend.filter(|_| network.names.contact_name_of(opponent).is_none()) {
        Some(friend) => format!("{} ({short})", in_line(&printable(friend))),
        None => short,
    }
}

impl Lister<'_> {
    /// Brings an entry up to date. Gives the contract's state too, unless the entry was closed already.
    async fn look_up<G: Game>(&self, contract: &G, entry: &mut G::Entry) -> Result<(Option<G::State>, OwnStake)> {
        let mut state = None;
        if !entry.summary().is_closed {
            state = reconcile::catch_up(contract, &self.journal, entry, self.confirmations).await?;
        }
        let spending =
            receipts::book(&contract.chain, &self.journal, self.player, entry.game_ref(), Duration::ZERO).await?;
        let summary = entry.summary();
        // A stake that never got in is still the player's.
        let payout =
            summary.settlement.map_or(summary.is_closed.then_some(summary.stake), |settlement| settlement.payout);
        Ok((
            state,
            OwnStake {
                amount: summary.stake,
                opponent: summary.opponent,
                friend: None,
                payout,
                spending: Some(spending),
            },
        ))
    }

    async fn journalled_matches(&mut self, limit: u32) -> Result<Vec<ListedGame>> {
        let contract = self.contract;
        let mut games = Vec::new();
        for mut entry in self.journal.latest_matches(contract.scope(self.player), limit)?.into_iter().rev() {
            let (seat, mut stake) = self.look_up(contract, &mut entry).await?;
            let (result, moves) = match (entry.ending, seat) {
                (Some(MatchEnding::Settled { result, opponent_move, .. }), _) => {
                    (result.name(), [Some(entry.secret.choice), opponent_move])
                }
                (Some(MatchEnding::Void), _) => ("not_staked", [None; 2]),
                (None, Some(seat)) => (seat.own.status.name(), [seat.own.shown, seat.other.shown]),
                (None, None) => ("pending", [None; 2]),
            };
            let is_on_this_chain = entry.origin == contract.chain.origin() && entry.ending != Some(MatchEnding::Void);
            if let Some(index) = entry.index.filter(|_| is_on_this_chain) {
                self.listed.insert(GameId::of_seat(index));
                // Earlier releases journalled what the terms implied, even on a contract with other code.
                if !contract.is_release && entry.ending.is_some() {
                    stake.payout = self.payouts.get(&GameId::of_seat(index)).map(|payouts| payouts[index as usize % 2]);
                }
            }
            let mine_by = entry.index.is_none().then_some(entry.mine_by);
            games.push(ListedGame { mine_by, ..self.listed_match(entry.index, result, moves, stake) });
        }
        Ok(games)
    }

    async fn journalled_series(&mut self, limit: u32) -> Result<Vec<ListedGame>> {
        let contract = SeriesContract::for_match_contract(self.contract);
        let mut games = Vec::new();
        for mut entry in self.journal.latest_series(contract.scope(self.player), limit)?.into_iter().rev() {
            let (state, mut stake) = self.look_up(&contract, &mut entry).await?;
            stake.friend = self.journal.friend_of_series(entry.row)?;
            let spending = stake.spending.clone().unwrap_or_default();
            let is_void = entry.ending == Some(SeriesEnding::Void);
            // Someone else got the table or the offer first. That is worth a line only if it cost gas.
            if is_void && spending.gas == 0 {
                continue;
            }
            let game = (!is_void).then_some(GameId::Series(entry.id));
            self.listed.extend(game.filter(|_| entry.origin == contract.chain.origin()));
            let turns = self.journal.all_turns(&entry)?;
            let status = state.unwrap_or_default().status;
            let is_on_chain = status != crate::rules::series::state::SeriesStatus::Unknown;
            let document = SeriesDocument::of_entry(&contract.moves, &entry, turns, status, &spending);
            let [own, other] = document.play.score.unwrap_or_default();
            let result = match entry.ending {
                Some(SeriesEnding::Settled { status, .. }) => series_in_a_word(status, entry.role),
                Some(SeriesEnding::Void) => "not staked",
                None => "in play",
            };
            let played = format!("{own}-{other}, {}", game_length(entry.wins));
            let is_unmined = is_void || entry.ending.is_none() && !is_on_chain;
            let mine_by = is_unmined.then_some(entry.mine_by);
            games.push(ListedGame { game, mine_by, document: Document::Series(document), played, result, stake });
        }
        Ok(games)
    }

    fn played_elsewhere(&self, record: &GameRecord) -> ListedGame {
        let side = record.side_of(self.player).unwrap_or(0);
        let stake = OwnStake {
            amount: record.stake,
            opponent: record.is_paired().then_some(record.players[1 - side]),
            friend: None,
            payout: record.ending.map(|ending| ending.payouts[side]),
            spending: None,
        };
        let result = record.result(side);
        match record.game {
            GameId::Match(host_index) => {
                let moves = [record.moves[side], record.moves[1 - side]];
                let live = match (stake.opponent, moves) {
                    (None, _) => Status::Wait,
                    (Some(_), [None, Some(_)]) => Status::NotShowed,
                    (Some(_), _) => Status::OpponentNotShowed,
                };
                self.listed_match(Some(host_index + side as u64), result.unwrap_or(live).name(), moves, stake)
            }
            GameId::Series(id) => {
                let status = series_status(record);
                let document = Document::Series(SeriesDocument {
                    series: AsString(id),
                    status: status.name(),
                    best_of: best_of(record.wins),
                    opponent: stake.opponent.map(AsString),
                    play: OwnPlay { result: result.map(Status::name), score: None, throws: None },
                    money: stake.money(),
                });
                let result = result.map_or("in play", |_| series_in_a_word(status, [Role::Host, Role::Guest][side]));
                ListedGame {
                    game: Some(record.game),
                    mine_by: None,
                    document,
                    played: game_length(record.wins),
                    result,
                    stake,
                }
            }
        }
    }

    /// `choices` has the player's own move first.
    fn listed_match(
        &self,
        index: Option<u64>,
        result: &'static str,
        choices: [Option<u8>; 2],
        stake: OwnStake,
    ) -> ListedGame {
        let moves = &self.contract.moves;
        let document = Document::Match(MatchDocument {
            index,
            result,
            moves: NamedMoves::new(moves, choices),
            opponent: stake.opponent.map(AsString),
            money: stake.money(),
        });
        let [own, other] = choices.map(|choice| choice.map_or("-".into(), |choice| moves.name(choice.into())));
        let played = format!("{own}, {other}");
        ListedGame {
            game: index.map(GameId::of_seat),
            mine_by: None,
            document,
            played,
            result: in_a_word(result),
            stake,
        }
    }
}

fn series_in_a_word(ending: crate::rules::series::state::SeriesStatus, role: Role) -> &'static str {
    match ending.absentee() {
        Some(absentee) if absentee == role => "lost bond",
        Some(_) => "won bond",
        None => in_a_word(ending.result(role).name()),
    }
}
