//! A match's row in the journal. The row holds the secret, and is on disk before the stake is signed.

use alloy::primitives::{Address, B256, U256};
use rusqlite::{Connection, Params, Row, params};

use super::bindings;
use super::seat::Seat;
use crate::chain::stakes::{GameEntry, Settlement, Summary};
use crate::rules::call::Call;
use crate::rules::commitment::Secret;
use crate::rules::error::Remedy;
use crate::rules::status::Status;
use crate::store::journal::{GameRef, Journal, Scope, optional, required, text, unreadable};
use crate::{Error, Result};

#[derive(Clone, PartialEq, Eq)]
pub struct MatchEntry {
    pub id: i64,
    pub scope: Scope,
    pub origin: B256,
    pub secret: Secret,
    pub stake: U256,
    pub against: Address,
    pub mine_by: u64,
    pub offer_blocks: u32,
    /// Where the match was last seen. Only the commitment says whether it still is there.
    pub index: Option<u64>,
    pub opponent: Option<Address>,
    /// The opponent's commitment when the salt first left this machine.
    pub exposed_to: Option<B256>,
    pub ending: Option<MatchEnding>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MatchEnding {
    /// The stake never reached the contract.
    Void,
    Settled {
        result: Status,
        opponent_move: Option<u8>,
        /// See [`Settlement::payout`].
        payout: Option<U256>,
    },
}

impl MatchEntry {
    pub fn note_seat(&mut self, seat: &Seat) {
        self.index = Some(seat.index);
        if seat.is_paired() {
            self.opponent = Some(seat.other.player);
        }
    }

    /// A settled seat keeps no commitment, so this alone does not make it ours.
    pub fn could_have_ended_as(&self, seat: &Seat) -> bool {
        seat.is_settled() && seat.own.shown.is_none_or(|shown| shown == self.secret.choice)
    }

    fn read(row: &Row) -> rusqlite::Result<Self> {
        let secret = Secret { choice: row.get("move")?, salt: row.get("nonce")? };
        if secret.commitment() != required::<B256>(row, "commitment")? {
            return Err(unreadable("nonce"));
        }
        let ending = match row.get::<_, Option<String>>("result")?.as_deref() {
            None => None,
            Some("void") => Some(MatchEnding::Void),
            Some(name) => Some(MatchEnding::Settled {
                result: Status::ALL
                    .into_iter()
                    .find(|status| status.name() == name)
                    .ok_or_else(|| unreadable("result"))?,
                opponent_move: row.get("opponent_move")?,
                payout: optional(row, "payout")?,
            }),
        };
        Ok(Self {
            id: row.get("id")?,
            scope: Scope::read(row)?,
            origin: required(row, "origin")?,
            secret,
            stake: required(row, "stake")?,
            against: required(row, "against")?,
            mine_by: required(row, "mine_by")?,
            offer_blocks: row.get("offer_blocks")?,
            index: optional(row, "seat")?,
            opponent: optional(row, "opponent")?,
            exposed_to: optional(row, "exposed_to")?,
            ending,
        })
    }
}

impl GameEntry for MatchEntry {
    type State = Seat;

    fn game_ref(&self) -> GameRef {
        GameRef::new("match", self.id)
    }

    fn summary(&self) -> Summary {
        let Self { scope, stake, against, opponent, ending, .. } = *self;
        let settlement = match ending {
            Some(MatchEnding::Settled { payout, .. }) => Some(Settlement { payout, had_opponent: opponent.is_some() }),
            Some(MatchEnding::Void) | None => None,
        };
        Summary { scope, stake, wins: 0, index: self.index, against, opponent, is_closed: ending.is_some(), settlement }
    }

    fn stake_call(&self) -> Call {
        bindings::stake(
            self.scope.contract,
            self.stake,
            self.secret.commitment(),
            self.against,
            self.mine_by,
            self.offer_blocks,
        )
    }

    fn is_live_in(&self, seat: &Seat) -> bool {
        (seat.is_offer() || seat.is_paired())
            && seat.own.player == self.scope.player
            && seat.own.commitment == self.secret.commitment()
    }

    fn mark_live(&mut self, seat: &Seat) {
        self.note_seat(seat);
        self.ending = None;
    }

    fn insert(self, journal: &Journal) -> Result<Self> {
        let id = journal.write(|database| {
            let inserted = database.execute(
                "INSERT INTO matches (chain_id, contract, player, origin, commitment, move, nonce, stake, against, mine_by,
                 offer_blocks) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                params![
                    text(self.scope.chain_id), text(self.scope.contract), text(self.scope.player), text(self.origin),
                    text(self.secret.commitment()), self.secret.choice, self.secret.salt, text(self.stake),
                    text(self.against), text(self.mine_by), self.offer_blocks,
                ],
            )?;
            Ok((inserted == 1).then(|| database.last_insert_rowid()))
        })?;
        let reused = || {
            Error::usage("this secret was used before, and could give the move away").with_remedy(Remedy::RandomSalt)
        };
        Ok(Self { id: id.ok_or_else(reused)?, ..self })
    }

    /// It never forgets that a salt went out, or who the opponent was.
    fn update(&self, database: &Connection) -> rusqlite::Result<()> {
        let (result, opponent_move, payout) = match self.ending {
            None => (None, None, None),
            Some(MatchEnding::Void) => (Some("void"), None, None),
            Some(MatchEnding::Settled { result, opponent_move, payout }) => {
                (Some(result.name()), opponent_move, payout.map(text))
            }
        };
        let index = self.index.map(text);
        let opponent = self.opponent.map(text);
        let exposed_to = self.exposed_to.map(text);
        database.execute(
            "UPDATE matches SET seat = coalesce(?, seat), opponent = coalesce(?, opponent), exposed_to = coalesce(exposed_to, ?),
             result = ?, opponent_move = ?, payout = ? WHERE id = ?",
            params![index, opponent, exposed_to, result, opponent_move, payout, self.id],
        )?;
        Ok(())
    }

    fn abandon(&self, database: &Connection) -> rusqlite::Result<()> {
        let abandon = "UPDATE matches SET result = 'void' WHERE id = ?1 AND seat IS NULL
                       AND NOT EXISTS (SELECT * FROM transactions WHERE owner = 'match:' || ?1)";
        database.execute(abandon, [self.id]).map(drop)
    }

    fn unfinished(journal: &Journal) -> Result<Vec<Self>> {
        journal.unfinished_matches()
    }

    fn candidates(journal: &Journal, _: Scope, seat: &Seat) -> Result<Vec<Self>> {
        Ok(Vec::from_iter(journal.match_with(seat.own.commitment)?))
    }
}

impl Journal {
    pub(crate) fn unfinished_matches(&self) -> Result<Vec<MatchEntry>> {
        self.entries("INDEXED BY unfinished_matches WHERE result IS NULL ORDER BY id", [])
    }

    pub(crate) fn match_with(&self, commitment: B256) -> Result<Option<MatchEntry>> {
        Ok(self.entries("WHERE commitment = ?", [text(commitment)])?.pop())
    }

    /// The matches that were last seen at this index, on any chain, newest first.
    pub(crate) fn matches_at(&self, contract: Address, index: u64) -> Result<Vec<MatchEntry>> {
        self.entries("WHERE contract = ? AND seat = ? ORDER BY id DESC", [text(contract), text(index)])
    }

    /// Newest first.
    pub(crate) fn latest_matches(&self, scope: Scope, limit: u32) -> Result<Vec<MatchEntry>> {
        self.entries(
            "WHERE chain_id = ? AND contract = ? AND player = ? ORDER BY id DESC LIMIT ?",
            params![text(scope.chain_id), text(scope.contract), text(scope.player), limit],
        )
    }

    fn entries(&self, clause: &'static str, values: impl Params) -> Result<Vec<MatchEntry>> {
        self.read(|database| {
            database.prepare(&format!("SELECT * FROM matches {clause}"))?.query_map(values, MatchEntry::read)?.collect()
        })
    }
}
