//! Following one match from round to round: where its stake is, and whether that has its confirmations.

use super::search::{SearchResult, StakeSearch};
use super::seat::Seat;
use super::step::{Absence, Observation, StakeLocation};
use super::{MatchContract, MatchEntry};
use crate::Result;
use crate::chain::engine::{BackgroundJob, Confirmations, Halt, Round};
use crate::chain::stakes::{GameEntry, Staker, View};
use crate::store::journal::Journal;

pub struct Observer {
    contract: MatchContract,
    journal: Journal,
    needed_confirmations: u64,
    confirmations: Confirmations<Seat>,
    /// Where to look first. It is only a hint, since a reorg can renumber a match.
    index: Option<u64>,
    last: Option<Observation>,
    pairing_was_confirmed: bool,

    searching: Option<BackgroundJob<(StakeSearch, Result<SearchResult>)>>,
    /// The poll at which the last search began. There is at most one search for each.
    searched_at: Option<u64>,
    found: Option<SearchResult>,
    /// The block at which a search first found the stake absent.
    absent_since: Option<u64>,
}

impl Observer {
    pub fn new(player: &Staker<MatchContract>, index: Option<u64>) -> Self {
        Self {
            contract: player.contract.clone(),
            journal: player.account.journal.clone(),
            needed_confirmations: player.confirmations,
            confirmations: player.track_confirmations(),
            index,
            last: None,
            pairing_was_confirmed: false,
            searching: None,
            searched_at: None,
            found: None,
            absent_since: None,
        }
    }

    /// `None` while a search for the stake is under way.
    pub fn observe(&mut self, round: &mut Round, entry: &MatchEntry) -> Result<Option<Observation>, Halt> {
        self.collect_search(round)?;
        let view = self.contract.seat_in(round, self.index.unwrap_or(0))?;
        let Some(location) = self.locate(round, entry, &view)? else { return Ok(None) };
        let confirmed = self.is_confirmed(round, entry, location)?;
        let seen = Observation::new(round, &view, location, confirmed);
        self.pairing_was_confirmed = seen.has_been_paired() && (confirmed || self.pairing_was_confirmed);
        self.last = Some(seen);
        Ok(Some(seen))
    }

    fn locate(
        &mut self,
        round: &mut Round,
        entry: &MatchEntry,
        view: &View<Seat>,
    ) -> Result<Option<StakeLocation>, Halt> {
        if entry.is_live_in(&view.found) {
            self.found = None;
            self.searching = None;
        }
        if self.is_seated(entry, view.found) {
            return Ok(Some(StakeLocation::Seated(view.found)));
        }
        let nonce = round.delivery(&entry.stake_call()).nonce();
        let is_spent = match nonce {
            Some(nonce) => round.mined_count()? > nonce,
            None => false,
        };
        if !is_spent && self.is_not_yet_mined(entry, view) {
            return Ok(Some(if nonce.is_some() { StakeLocation::Pending } else { StakeLocation::Unsigned }));
        }
        Ok(self.missing(round, entry, view.found, is_spent).map(StakeLocation::Absent))
    }

    /// A settled seat keeps no commitment, so it counts as the player's only if there is other evidence.
    fn is_seated(&self, entry: &MatchEntry, seat: Seat) -> bool {
        // A pairing with several confirmations keeps its index, and an ending with as many is read twice.
        let ended_as_watched = self.pairing_was_confirmed && self.needed_confirmations > 1 && seat.own.shown.is_some();
        let was_found_ended = matches!(self.found, Some(SearchResult::Ended(ended)) if ended == seat);
        entry.is_live_in(&seat) || entry.could_have_ended_as(&seat) && (ended_as_watched || was_found_ended)
    }

    fn is_not_yet_mined(&self, entry: &MatchEntry, view: &View<Seat>) -> bool {
        let is_known_unmined = self.was_never_seen(entry) || matches!(self.found, Some(SearchResult::NotMined));
        is_known_unmined && view.next_block <= entry.mine_by
    }

    fn was_never_seen(&self, entry: &MatchEntry) -> bool {
        self.index.is_none() && entry.origin == self.contract.chain.origin()
    }

    /// For a stake that is not where it was expected. It keeps searching until an absence is confirmed, and gives the
    /// absence that the last search found.
    fn missing(&mut self, round: &Round, entry: &MatchEntry, seat: Seat, is_spent: bool) -> Option<Absence> {
        let absence = match self.found {
            // An expired stake that was mined after all may have been in time, on another branch.
            Some(SearchResult::Absent { why: Absence::Expired, .. }) if is_spent => None,
            Some(SearchResult::Absent { why, .. }) => Some(why),
            _ => None,
        };
        let is_certain = absence.is_some() && self.absence_is_confirmed(round);
        if !is_certain && self.searching.is_none() && self.searched_at != Some(round.poll) {
            let was_just_mined = is_spent && self.was_never_seen(entry) && self.searched_at.is_none();
            self.start_search(round, entry, seat, was_just_mined);
        }
        absence
    }

    fn start_search(&mut self, round: &Round, entry: &MatchEntry, seat: Seat, was_just_mined: bool) {
        // No reveal is due in a match that seems to have ended, so its search can give way to others.
        let seems_ended = seat.is_settled() && self.index.is_some();
        let contract = if seems_ended { self.contract.in_background() } else { self.contract.clone() };
        let mut search = StakeSearch::new(contract, self.journal.clone(), entry.clone(), self.needed_confirmations);
        search.attempts = round.delivery(&entry.stake_call()).attempts;
        search.was_seen_live = self.last.is_some_and(|last| last.seat().is_some());
        let head = round.head;
        self.searched_at = Some(round.poll);
        self.searching = Some(round.spawn(async move {
            if search.attempts.is_empty() {
                // Another process may have signed the stake. If the journal fails, the search does without.
                let _ = search.load_attempts().await;
            }
            let found =
                if was_just_mined { search.by_receipt_first(head).await } else { search.thoroughly(head).await };
            (search, found)
        }));
    }

    fn collect_search(&mut self, round: &mut Round) -> Result<(), Halt> {
        let Some((search, found)) = BackgroundJob::collect(&mut self.searching) else { return Ok(()) };
        if let Some(receipt) = search.receipt {
            round.save(move |database| {
                search.attempts.iter().try_for_each(|attempt| attempt.close(database, Some(receipt.gas_paid())))
            });
        }
        round.eventful = true;
        let found = found.map_err(Halt::Retry)?;
        if let SearchResult::Live(index) | SearchResult::Ended(Seat { index, .. }) = found {
            self.index = Some(index);
        }
        self.absent_since = match found {
            SearchResult::Absent { .. } => self.absent_since.or(Some(round.head.number)),
            _ => None,
        };
        self.found = Some(found);
        Ok(())
    }

    fn is_confirmed(&mut self, round: &mut Round, entry: &MatchEntry, location: StakeLocation) -> Result<bool, Halt> {
        let milestone = location.seat().and_then(Seat::milestone);
        self.confirmations.note(round.head, milestone);
        let Some(seat) = milestone else {
            return Ok(matches!(location, StakeLocation::Absent(_)) && self.absence_is_confirmed(round));
        };
        // Once the salt is out, asking again whether the same state is confirmed would only spend requests.
        let was_confirmed =
            self.last.is_some_and(|last| last.confirmed && last.seat().and_then(Seat::milestone) == milestone);
        if was_confirmed && entry.exposed_to.is_some() {
            return Ok(true);
        }
        self.contract.is_confirmed(round, &mut self.confirmations, seat.index)
    }

    /// An old block's state confirms an absence. Where the node has pruned that state, the blocks since then do.
    fn absence_is_confirmed(&self, round: &Round) -> bool {
        let Some(SearchResult::Absent { confirmed, .. }) = self.found else { return false };
        let has_lasted =
            self.absent_since.is_some_and(|since| round.head.number >= since + 2 * self.needed_confirmations);
        let no_block_is_coming = round.stalled && round.timing.on_demand;
        confirmed || has_lasted || no_block_is_coming
    }
}

impl Observation {
    pub(super) fn new(round: &Round, view: &View<Seat>, location: StakeLocation, confirmed: bool) -> Self {
        let stalled = round.stalled && round.timing.dev;
        Self { block: view.block, next_block: view.next_block, location, confirmed, stalled }
    }
}
