//! The journal's matches.

use alloy::primitives::{Address, B256, U256};
use rusqlite::{Params, Row, params};

use super::{Journal, optional, required, unreadable};
use crate::game::commitment::Secret;
use crate::wager::bindings::Call;
use crate::wager::seat::Status;
use crate::{Error, Result};

/// One account on one contract.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scope {
    pub chain_id: u64,
    pub contract: Address,
    pub player: Address,
}

#[derive(Clone)]
pub struct Entry {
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
    /// The opponent's commitment when the nonce first left this machine.
    pub exposed_to: Option<B256>,
    pub ending: Option<Ending>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// The stake never reached the contract.
    Void,
    Settled {
        result: Status,
        opponent_move: Option<u8>,
        payout: U256,
    },
}

impl Entry {
    pub fn stake_call(&self) -> Call {
        Call::stake(
            self.scope.contract,
            self.stake,
            self.secret.commitment(),
            self.against,
            self.mine_by,
            self.offer_blocks,
        )
    }

    fn read(row: &Row) -> rusqlite::Result<Self> {
        let secret = Secret { choice: row.get("move")?, nonce: row.get("nonce")? };
        if secret.commitment() != required::<B256>(row, "commitment")? {
            return Err(unreadable("nonce"));
        }
        let ending = match row.get::<_, Option<String>>("result")?.as_deref() {
            None => None,
            Some("void") => Some(Ending::Void),
            Some(name) => Some(Ending::Settled {
                result: Status::ALL
                    .into_iter()
                    .find(|status| status.name() == name)
                    .ok_or_else(|| unreadable("result"))?,
                opponent_move: row.get("opponent_move")?,
                payout: required(row, "payout")?,
            }),
        };
        Ok(Self {
            id: row.get("id")?,
            scope: Scope {
                chain_id: required(row, "chain_id")?,
                contract: required(row, "contract")?,
                player: required(row, "player")?,
            },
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

fn text(value: impl ToString) -> String {
    value.to_string()
}

impl Journal {
    /// Stores a new match, and gives it its id.
    pub(crate) fn begin(&self, entry: Entry) -> Result<Entry> {
        let id = self.with(|database| {
            let inserted = database.execute(
                "INSERT INTO matches (chain_id, contract, player, origin, commitment, move, nonce, stake, against, mine_by,
                 offer_blocks) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                params![
                    text(entry.scope.chain_id), text(entry.scope.contract), text(entry.scope.player), text(entry.origin),
                    text(entry.secret.commitment()), entry.secret.choice, entry.secret.nonce, text(entry.stake),
                    text(entry.against), text(entry.mine_by), entry.offer_blocks,
                ],
            )?;
            Ok((inserted == 1).then(|| database.last_insert_rowid()))
        })?;
        let reused = || {
            Error::usage("this secret was used before, and could give the move away")
                .with_hint("leave out --secret to get a fresh one")
        };
        Ok(Entry { id: id.ok_or_else(reused)?, ..entry })
    }

    /// Stores what has been learnt of a match. It never forgets that a nonce went out, or who the opponent was.
    pub(crate) fn update(&self, entry: &Entry) -> Result<()> {
        let (result, opponent_move, payout) = match entry.ending {
            None => (None, None, None),
            Some(Ending::Void) => (Some("void"), None, None),
            Some(Ending::Settled { result, opponent_move, payout }) => {
                (Some(result.name()), opponent_move, Some(text(payout)))
            }
        };
        self.with(|database| {
            database.execute(
                "UPDATE matches SET seat = ?, opponent = coalesce(?, opponent), exposed_to = coalesce(exposed_to, ?),
                 result = ?, opponent_move = ?, payout = ? WHERE id = ?",
                params![
                    entry.index.map(text),
                    entry.opponent.map(text),
                    entry.exposed_to.map(text),
                    result,
                    opponent_move,
                    payout,
                    entry.id
                ],
            )
        })?;
        Ok(())
    }

    pub(crate) fn unfinished(&self) -> Result<Vec<Entry>> {
        self.entries("INDEXED BY unfinished_matches WHERE result IS NULL ORDER BY id", [])
    }

    pub(crate) fn entry_of(&self, commitment: B256) -> Result<Option<Entry>> {
        Ok(self.entries("WHERE commitment = ?", [text(commitment)])?.pop())
    }

    /// The latest match that was seen at this index.
    pub(crate) fn entry_at(&self, contract: Address, index: u64) -> Result<Option<Entry>> {
        Ok(self
            .entries("WHERE contract = ? AND seat = ? ORDER BY id DESC LIMIT 1", [text(contract), text(index)])?
            .pop())
    }

    /// Newest first.
    pub(crate) fn history(&self, scope: Scope, limit: u32) -> Result<Vec<Entry>> {
        self.entries(
            "WHERE chain_id = ? AND contract = ? AND player = ? ORDER BY id DESC LIMIT ?",
            params![text(scope.chain_id), text(scope.contract), text(scope.player), limit],
        )
    }

    fn entries(&self, clause: &'static str, values: impl Params) -> Result<Vec<Entry>> {
        self.with(|database| {
            database.prepare(&format!("SELECT * FROM matches {clause}"))?.query_map(values, Entry::read)?.collect()
        })
    }
}
