//! What the machines of sittings and knock-outs have saved, and the all-time scores against friends.

use std::time::Duration;

use alloy::primitives::{Address, B256};
use rusqlite::{Connection, OptionalExtension, params};

use super::{GameLock, GameRef, Journal, required, text};
use crate::rules::invitation::{Name, Person};
use crate::rules::machine::{Save, Saved};
use crate::rules::sitting::Outcome;
use crate::system::clock;
use crate::{Error, Result};

/// A sitting that nobody has opened for this long is deleted.
const LONGEST_KEPT: Duration = Duration::from_secs(30 * 24 * 3600);

/// One machine's saves. Only the process that opened them last can add to them, so two windows never both sign a step.
pub struct SittingStore {
    journal: Journal,
    id: i64,
    owner: i64,
    /// Shows other processes that this one is running.
    lock: Option<GameLock>,
}

pub struct FriendsScore {
    pub key: Address,
    pub name: String,
    pub wins: u32,
    pub losses: u32,
    pub draws: u32,
}

fn lock_name(id: i64) -> GameRef {
    GameRef::new("sitting", id)
}

impl Journal {
    pub(crate) fn new_sitting(&self, ticket: B256, is_host: bool, name: &Name) -> Result<SittingStore> {
        let now = seconds_now();
        let id = self.write_lightly(|database| {
            let oldest = now - LONGEST_KEPT.as_secs().cast_signed();
            database.execute(
                "DELETE FROM sitting_items WHERE sitting IN (SELECT id FROM sittings WHERE opened_at < ?)",
                [oldest],
            )?;
            database.execute("DELETE FROM sittings WHERE opened_at < ?", [oldest])?;
            let row = params![text(ticket), is_host, name.as_str(), now];
            database.execute("INSERT INTO sittings VALUES (NULL, ?, ?, ?, 0, ?)", row)?;
            Ok(database.last_insert_rowid())
        })?;
        Ok(SittingStore { journal: self.clone(), id, owner: 0, lock: self.lock_game(&lock_name(id)) })
    }

    /// What this home has saved as a guest of the ticket, or else a new store. Two players who share a home are told apart by
    /// their names, for as long as both are running.
    pub(crate) fn guests_sitting(&self, ticket: B256, name: &Name) -> Result<(SittingStore, Saved)> {
        let query = "SELECT id, name = ?2 AS has_name FROM sittings WHERE ticket = ?1 AND NOT is_host
                     ORDER BY has_name DESC, id DESC";
        let earlier: Vec<(i64, bool)> = self.read(|database| {
            database.prepare(query)?.query_map(params![text(ticket), name.as_str()], |row| row.try_into())?.collect()
        })?;
        match earlier.into_iter().find(|(id, has_name)| *has_name || !self.is_owned(&lock_name(*id))) {
            Some((id, _)) => self.take_over_sitting(id),
            None => Ok((self.new_sitting(ticket, false, name)?, Saved::default())),
        }
    }

    /// The latest of this home's own invitations that is unfinished, and that no process is running.
    pub(crate) fn unfinished_invitation(&self) -> Result<Option<(SittingStore, Saved)>> {
        let query = "SELECT id FROM sittings WHERE is_host ORDER BY id DESC";
        let ids: Vec<i64> =
            self.read(|database| database.prepare(query)?.query_map([], |row| row.get(0))?.collect())?;
        ids.into_iter().find(|id| !self.is_owned(&lock_name(*id))).map(|id| self.take_over_sitting(id)).transpose()
    }

    fn take_over_sitting(&self, id: i64) -> Result<(SittingStore, Saved)> {
        let (owner, saved) = self.write_lightly(|database| {
            let take = "UPDATE sittings SET owner = owner + 1, opened_at = ? WHERE id = ? RETURNING owner";
            let owner = database.query_row(take, [seconds_now(), id], |row| row.get(0))?;
            let mut saved = Saved::default();
            let mut items = database.prepare("SELECT list, place, item FROM sitting_items WHERE sitting = ?")?;
            for item in items.query_map([id], |row| <(String, u32, String)>::try_from(row))? {
                let (list, place, item) = item?;
                saved.apply(Save::Put { list, place: place as usize, item });
            }
            Ok((owner, saved))
        })?;
        Ok((SittingStore { journal: self.clone(), id, owner, lock: self.lock_game(&lock_name(id)) }, saved))
    }

    /// Those with the most games first.
    pub(crate) fn friends(&self) -> Result<Vec<FriendsScore>> {
        let query = "SELECT * FROM friends ORDER BY wins + losses + draws DESC, name";
        self.read(|database| database.prepare(query)?.query_map([], read_score)?.collect())
    }

    pub(crate) fn score_against(&self, key: Address) -> Result<Option<FriendsScore>> {
        self.read(|database| {
            database.query_row("SELECT * FROM friends WHERE key = ?", [text(key)], read_score).optional()
        })
    }

    pub(crate) fn name_friend_of_series(&self, row: i64, name: &Name) -> Result<()> {
        let update = "UPDATE series SET friend = ? WHERE id = ?";
        self.write_lightly(|database| database.execute(update, params![name.as_str(), row]).map(drop))
    }

    pub(crate) fn friend_of_series(&self, row: i64) -> Result<Option<String>> {
        self.read(|database| database.query_row("SELECT friend FROM series WHERE id = ?", [row], |row| row.get(0)))
    }
}

impl SittingStore {
    /// All of it outlasts this process, or none of it.
    pub async fn save(&self, saves: Vec<Save>, scores: Vec<(Person, Outcome)>) -> Result<()> {
        if saves.is_empty() && scores.is_empty() {
            return Ok(());
        }
        let Self { id, owner, .. } = *self;
        let write = move |database: &Connection| {
            if !is_owner(database, id, owner)? {
                return Ok(false);
            }
            saves.iter().try_for_each(|save| apply(database, id, save))?;
            scores.iter().try_for_each(|(friend, outcome)| add_score(database, friend, *outcome))?;
            Ok(true)
        };
        let is_saved = self.journal.off_thread(|journal| journal.write_lightly(write)).await?;
        if is_saved { Ok(()) } else { Err(Error::failed("you have joined again from another window")) }
    }

    /// For a sitting that no later process could go on with. One that cannot be deleted now is deleted when it is old.
    pub fn delete(self) {
        let deleted = self.journal.write_lightly(|database| {
            let is_own = is_owner(database, self.id, self.owner)?;
            if is_own {
                database.execute("DELETE FROM sitting_items WHERE sitting = ?", [self.id])?;
                database.execute("DELETE FROM sittings WHERE id = ?", [self.id])?;
            }
            Ok(is_own)
        });
        if let (Ok(true), Some(lock)) = (deleted, self.lock) {
            lock.remove();
        }
    }
}

fn is_owner(database: &Connection, id: i64, owner: i64) -> rusqlite::Result<bool> {
    database.prepare("SELECT 1 FROM sittings WHERE id = ? AND owner = ?")?.exists([id, owner])
}

fn apply(database: &Connection, id: i64, save: &Save) -> rusqlite::Result<()> {
    match save {
        Save::Put { list, place, item } => database.execute(
            "INSERT OR REPLACE INTO sitting_items VALUES (?, ?, ?, ?)",
            params![id, list, *place as u32, item],
        ),
        Save::Clear { list } => {
            database.execute("DELETE FROM sitting_items WHERE sitting = ? AND list = ?", params![id, list])
        }
    }
    .map(drop)
}

fn add_score(database: &Connection, friend: &Person, outcome: Outcome) -> rusqlite::Result<()> {
    let [wins, losses, draws] = [Outcome::Win, Outcome::Lose, Outcome::Draw].map(|kind| kind == outcome);
    let add = "INSERT INTO friends VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
               SET name = ?2, wins = wins + ?3, losses = losses + ?4, draws = draws + ?5";
    database.execute(add, params![text(friend.key), friend.name.as_str(), wins, losses, draws]).map(drop)
}

fn read_score(row: &rusqlite::Row) -> rusqlite::Result<FriendsScore> {
    Ok(FriendsScore {
        key: required(row, "key")?,
        name: row.get("name")?,
        wins: row.get("wins")?,
        losses: row.get("losses")?,
        draws: row.get("draws")?,
    })
}

fn seconds_now() -> i64 {
    clock::since_epoch().as_secs().cast_signed()
}
