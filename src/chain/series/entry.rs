//! The journal's series, and their turns.

use alloy::primitives::{Address, B256, U256, Uint};
use alloy::signers::local::PrivateKeySigner;
use rusqlite::{Connection, Params, params};
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::Result;
use crate::chain::series::SeriesContract;
use crate::chain::stakes::{Contract, GameEntry, Settlement, Summary};
use crate::rules::call::Call;
use crate::rules::commitment::Secret;
use crate::rules::moves::Throw;
use crate::rules::series::bindings;
use crate::rules::series::bindings::ISeries;
use crate::rules::series::record::{SignedPlay, StakedRecord};
use crate::rules::series::state::{Contact, SeriesState, SeriesStatus, most_turns};
use crate::rules::series::transcript::{KEPT, Row, Transcript};
use crate::rules::series::turn::{Parties, Reveal, Role, Signature};
use crate::rules::sitting::WonBy;
use crate::rules::terms::Terms;
use crate::store::journal::{GameRef, Journal, Scope, optional, required, text, unreadable};

#[derive(Clone, PartialEq)]
pub struct SeriesEntry {
    pub row: i64,
    /// The scope names the match contract, and `contract` is the series contract beside it.
    pub scope: Scope,
    pub origin: B256,
    pub contract: Address,
    pub id: u64,
    pub role: Role,
    pub key: PrivateKeySigner,
    pub endpoint_key: B256,
    pub host_key: Address,
    pub stake: U256,
    pub wins: u8,
    /// Whom a host admits, or zero.
    pub against: Address,
    /// The last block in which the stake can be mined. For a host, it is also the last in which a guest can join.
    pub mine_by: u64,
    pub contact: Contact,
    pub relays: Vec<String>,
    /// The contract has been seen to hold the stake.
    pub was_seen: bool,
    pub opponent: Option<Address>,
    /// Set once the join is confirmed.
    pub opponent_key: Option<Address>,
    /// The opponent's signed admission that they have lost.
    pub concession: Option<Signature>,
    /// The host's move in the last throw, if no turn followed that throw.
    pub last_reveal: Option<Reveal>,
    pub ending: Option<SeriesEnding>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SeriesEnding {
    /// The stake never reached the contract.
    Void,
    Settled {
        status: SeriesStatus,
        payout: U256,
    },
}

impl SeriesEnding {
    pub fn result(self, role: Role) -> crate::Status {
        match self {
            Self::Void => crate::Status::Bad,
            Self::Settled { status, .. } => status.result(role),
        }
    }
}

impl SeriesEntry {
    /// `None` if the series never began.
    pub fn record(&self, rows: &[Row], contract: &SeriesContract) -> Option<StakedRecord> {
        let (_, transcript) = self.replay(rows.to_vec(), contract.moves.count())?;
        let has_lost = transcript.winner() == Some(self.role.other());
        let signed = SignedPlay {
            turns: rows.iter().map(|row| row.turn.clone()).collect(),
            // A reader could not check a reveal that has no salt.
            reveal: transcript.reveal().filter(|reveal| reveal.salt.is_some()),
            concession: has_lost.then(|| transcript.parties.concession().sign(&self.key)).or(self.concession),
        };
        Some(StakedRecord::new(transcript.parties, contract.first_owner, &contract.terms, self.wins, signed))
    }

    /// The ending that a final status gives this player.
    pub fn settled_as(&self, status: SeriesStatus, terms: &Terms) -> SeriesEnding {
        SeriesEnding::Settled { status, payout: status.payout(self.role, self.stake, terms) }
    }

    /// An empty transcript for this series. `None` until the join is confirmed.
    pub fn transcript(&self, move_count: usize) -> Option<Transcript> {
        let [host_key, guest_key] = self.role.own_first([self.key.address(), self.opponent_key?]);
        let chain_id = self.scope.chain_id;
        let contract = self.contract;
        let id = self.id;
        Some(Transcript::new(Parties { chain_id, contract, id, host_key, guest_key }, self.role, self.wins, move_count))
    }

    /// The throws that `rows` show, and the transcript after them.
    pub fn replay(&self, rows: Vec<Row>, move_count: usize) -> Option<(Vec<Throw>, Transcript)> {
        let mut transcript = self.transcript(move_count)?;
        let mut throws: Vec<Throw> = rows.into_iter().filter_map(|row| transcript.push(row)).collect();
        if self.last_reveal.clone().is_some_and(|reveal| transcript.learn(reveal)) {
            throws.extend(transcript.last_throw());
        }
        Some((throws, transcript))
    }

    /// The score, with the player's own wins first, and how the winner of that status won.
    pub fn how_it_ended(&self, rows: Vec<Row>, move_count: usize, status: SeriesStatus) -> ([u8; 2], WonBy) {
        let transcript = self.replay(rows, move_count).map(|(_, transcript)| transcript);
        let score = transcript.as_ref().map_or([0, 0], Transcript::score);
        let winners_score = status.winner().map_or(0, |winner| winner.own_first(score)[0]);
        let how = match self.wins.saturating_sub(winners_score) {
            _ if status.is_forfeit() => WonBy::Forfeit,
            0 => WonBy::Score,
            1 if transcript.is_some_and(|transcript| transcript.awaits_reveal()) => WonBy::UnseenThrow,
            _ => WonBy::Resignation,
        };
        (self.role.own_first(score), how)
    }

    fn read(row: &rusqlite::Row) -> rusqlite::Result<Self> {
        let ending = match row.get::<_, Option<String>>("result")?.as_deref() {
            None => None,
            Some("void") => Some(SeriesEnding::Void),
            Some(name) => {
                let status = SeriesStatus::ALL.into_iter().find(|status| status.name() == name);
                Some(SeriesEnding::Settled {
                    status: status.ok_or_else(|| unreadable("result"))?,
                    payout: required(row, "payout")?,
                })
            }
        };
        Ok(Self {
            row: row.get("id")?,
            scope: Scope::read(row)?,
            origin: required(row, "origin")?,
            contract: required(row, "series_contract")?,
            id: required(row, "series_id")?,
            role: if row.get("is_host")? { Role::Host } else { Role::Guest },
            key: required(row, "key")?,
            endpoint_key: required(row, "endpoint_key")?,
            host_key: required(row, "host_key")?,
            stake: required(row, "stake")?,
            wins: row.get("wins")?,
            against: required(row, "against")?,
            mine_by: required(row, "mine_by")?,
            contact: Contact { endpoint: required(row, "contact")?, route: required(row, "route")? },
            relays: row.get::<_, String>("relays")?.lines().map(String::from).collect(),
            was_seen: row.get("was_seen")?,
            opponent: optional(row, "opponent")?,
            opponent_key: optional(row, "opponent_key")?,
            concession: from_json(row, "concession")?,
            last_reveal: from_json(row, "last_reveal")?,
            ending,
        })
    }

    /// Up to `most` of the latest turns after this number, oldest first.
    fn turns_after(&self, database: &Connection, number: u32, most: i64) -> rusqlite::Result<Vec<Row>> {
        let read = |row: &rusqlite::Row| {
            let hidden = Option::zip(row.get("hidden_move")?, row.get("hidden_nonce")?);
            let turn = from_json(row, "turn")?.ok_or_else(|| unreadable("turn"))?;
            Ok(Row { turn, secret: hidden.map(|(choice, salt)| Secret { choice, salt }) })
        };
        let query = "SELECT * FROM (SELECT * FROM turns WHERE series = ? AND opponent_key = ? AND number > ?
                     ORDER BY number DESC LIMIT ?) ORDER BY number";
        let values = params![self.row, self.opponent_key.map(text), number, most];
        database.prepare(query)?.query_map(values, read)?.collect()
    }
}

impl GameEntry for SeriesEntry {
    type State = SeriesState;

    fn game_ref(&self) -> GameRef {
        GameRef::new(GameRef::SERIES, self.row)
    }

    fn stake_call(&self) -> Call {
        let Self { id, wins, host_key, contact, .. } = *self;
        let block = Uint::saturating_from(self.mine_by);
        let open = ISeries::openCall {
            id,
            hostKey: host_key,
            guest: self.against,
            wins,
            joinBy: block,
            contact: contact.endpoint,
            route: contact.route,
        };
        let join = ISeries::joinCall { id, hostKey: host_key, guestKey: self.key.address(), wins, mineBy: block };
        match self.role {
            Role::Host => bindings::call(self.contract, &open).paying(self.stake),
            Role::Guest => bindings::call(self.contract, &join).paying(self.stake),
        }
    }

    fn is_live_in(&self, state: &SeriesState) -> bool {
        let [player, _] = self.role.own_first(state.players);
        let [key, _] = self.role.own_first(state.keys);
        state.status.is_live()
            && (player, key, state.keys[0]) == (self.scope.player, self.key.address(), self.host_key)
            && (state.stake, state.wins) == (self.stake, self.wins)
    }

    fn summary(&self) -> Summary {
        let Self { scope, stake, against, opponent, ending, .. } = *self;
        let settlement = match ending {
            Some(SeriesEnding::Settled { status, payout }) => {
                Some(Settlement { payout: Some(payout), had_opponent: status != SeriesStatus::Cancelled })
            }
            Some(SeriesEnding::Void) | None => None,
        };
        Summary {
            scope,
            stake,
            wins: self.wins,
            index: None,
            against,
            opponent,
            is_closed: ending.is_some(),
            settlement,
        }
    }

    fn mark_live(&mut self, _: &SeriesState) {
        self.was_seen = true;
        self.ending = None;
    }

    fn insert(self, journal: &Journal) -> Result<Self> {
        journal.reserve_space(most_turns(self.wins))?;
        let row = journal.write(|database| {
            database.execute(
                "INSERT INTO series (chain_id, origin, contract, series_contract, player, series_id, is_host, key,
                 endpoint_key, host_key, stake, wins, against, mine_by, contact, route, relays)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                params![
                    text(self.scope.chain_id),
                    text(self.origin),
                    text(self.scope.contract),
                    text(self.contract),
                    text(self.scope.player),
                    text(self.id),
                    self.role == Role::Host,
                    text(self.key.to_bytes()),
                    text(self.endpoint_key),
                    text(self.host_key),
                    text(self.stake),
                    self.wins,
                    text(self.against),
                    text(self.mine_by),
                    text(self.contact.endpoint),
                    text(self.contact.route),
                    self.relays.join("\n"),
                ],
            )?;
            Ok(database.last_insert_rowid())
        })?;
        Ok(Self { row, ..self })
    }

    fn update(&self, database: &Connection) -> rusqlite::Result<()> {
        let (result, payout) = match self.ending {
            None => (None, None),
            Some(SeriesEnding::Void) => (Some("void"), None),
            Some(SeriesEnding::Settled { status, payout }) => (Some(status.name()), Some(text(payout))),
        };
        let concession = self.concession.map(|signature| text(json!(signature)));
        let last_reveal = self.last_reveal.as_ref().map(|reveal| text(json!(reveal)));
        let opponent = self.opponent.map(text);
        let opponent_key = self.opponent_key.map(text);
        database.execute(
            "UPDATE series SET was_seen = was_seen OR ?, opponent = coalesce(?, opponent),
             opponent_key = coalesce(?, opponent_key), concession = coalesce(?, concession),
             last_reveal = coalesce(?, last_reveal), result = ?, payout = ?, mine_by = ? WHERE id = ?",
            params![
                self.was_seen,
                opponent,
                opponent_key,
                concession,
                last_reveal,
                result,
                payout,
                text(self.mine_by),
                self.row
            ],
        )?;
        Ok(())
    }

    fn abandon(&self, database: &Connection) -> rusqlite::Result<()> {
        let abandon = "UPDATE series SET result = 'void' WHERE id = ?1 AND NOT was_seen
                       AND NOT EXISTS (SELECT * FROM transactions WHERE owner = 'series:' || ?1)";
        database.execute(abandon, [self.row]).map(drop)
    }

    fn unfinished(journal: &Journal) -> Result<Vec<Self>> {
        journal.series("INDEXED BY unfinished_series WHERE result IS NULL ORDER BY id", [])
    }

    fn candidates(journal: &Journal, scope: Scope, state: &SeriesState) -> Result<Vec<Self>> {
        journal.series_with_id(scope, state.id)
    }
}

fn from_json<T: DeserializeOwned>(row: &rusqlite::Row, column: &str) -> rusqlite::Result<Option<T>> {
    let text: Option<String> = row.get(column)?;
    text.map(|text| serde_json::from_str(&text).map_err(|_| unreadable(column))).transpose()
}

impl Journal {
    /// Adds `rows` after turn `number`, and gives the turns that now follow it. If another process has added turns first,
    /// those are given instead, and `rows` must never be sent.
    pub(crate) fn add_turns(&self, entry: &SeriesEntry, number: u32, rows: &[Row]) -> Result<Vec<Row>> {
        self.write_with_reserve(|database| {
            let others = entry.turns_after(database, number, KEPT as i64)?;
            if !others.is_empty() {
                return Ok(others);
            }
            for Row { turn, secret } in rows {
                let (choice, salt) = secret.as_ref().map(|secret| (secret.choice, &secret.salt)).unzip();
                let opponent_key = entry.opponent_key.map(text);
                database.execute(
                    "INSERT INTO turns VALUES (?, ?, ?, ?, ?, ?)",
                    params![entry.row, opponent_key, turn.number, text(json!(turn)), choice, salt],
                )?;
            }
            Ok(rows.to_vec())
        })
    }

    pub(crate) fn latest_turns(&self, entry: &SeriesEntry, after: u32) -> Result<Vec<Row>> {
        self.read(|database| entry.turns_after(database, after, KEPT as i64))
    }

    pub(crate) fn all_turns(&self, entry: &SeriesEntry) -> Result<Vec<Row>> {
        self.read(|database| entry.turns_after(database, 0, i64::MAX))
    }

    /// The player's latest series, newest first.
    pub(crate) fn latest_series(&self, scope: Scope, limit: u32) -> Result<Vec<SeriesEntry>> {
        self.series(
            "WHERE chain_id = ? AND contract = ? AND player = ? ORDER BY id DESC LIMIT ?",
            params![text(scope.chain_id), text(scope.contract), text(scope.player), limit],
        )
    }

    pub(crate) fn series_in_row(&self, row: i64) -> Result<SeriesEntry> {
        self.read(|database| database.query_row("SELECT * FROM series WHERE id = ?", [row], SeriesEntry::read))
    }

    /// The player's tries at this id, newest first.
    pub(crate) fn series_with_id(&self, scope: Scope, id: u64) -> Result<Vec<SeriesEntry>> {
        self.series(
            "WHERE chain_id = ? AND contract = ? AND player = ? AND series_id = ? ORDER BY id DESC",
            params![text(scope.chain_id), text(scope.contract), text(scope.player), text(id)],
        )
    }

    /// The one of those tries that the contract took, on the chain as it is now.
    pub(crate) fn staked_series(&self, contract: &Contract, player: Address, id: u64) -> Result<Option<SeriesEntry>> {
        let was_staked = |entry: &SeriesEntry| {
            entry.was_seen && entry.ending != Some(SeriesEnding::Void) && entry.origin == contract.chain.origin()
        };
        Ok(self.series_with_id(contract.scope(player), id)?.into_iter().find(was_staked))
    }

    fn series(&self, clause: &'static str, values: impl Params) -> Result<Vec<SeriesEntry>> {
        self.read(|database| {
            database.prepare(&format!("SELECT * FROM series {clause}"))?.query_map(values, SeriesEntry::read)?.collect()
        })
    }
}
