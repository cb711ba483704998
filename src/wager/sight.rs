//! Finding a journal entry's match on the chain, with no log queries.

use std::ops::Range;

use alloy::primitives::U256;

use super::step::{Loss, Place, Sight};
use crate::Result;
use crate::engine::{find_receipt, insist_on_receipt};
use crate::eth::{Chain, Game, Head, Receipt, View};
use crate::store::journal::{Attempt, Ending, Entry, Journal};
use crate::wager::bindings::issued_index;
use crate::wager::seat::{Seat, Status};

/// Looks at one match again and again, and remembers what need not be asked twice.
pub struct Lookout<'a> {
    game: &'a Game,
    journal: &'a Journal,
    confirmations: u64,
    last: Option<Sight>,
    last_head: u64,
    /// The blocks at which the seat's latest change is too young to be confirmed.
    too_young: Range<u64>,
}

impl<'a> Lookout<'a> {
    pub fn new(game: &'a Game, journal: &'a Journal, confirmations: u64) -> Self {
        Self { game, journal, confirmations, last: None, last_head: 0, too_young: 0..0 }
    }

    /// Every read is pinned to `head`, or to a block counted back from it.
    pub async fn look(&mut self, entry: &Entry, head: Head) -> Result<Sight> {
        let hinted = self.game.seat(entry.index.unwrap_or(0), head).await?;
        let last_seat = match self.last {
            Some(Sight { place: Place::Seated(seat), confirmed, .. }) => Some((seat, confirmed)),
            _ => None,
        };
        let unchanged = last_seat.filter(|(seat, _)| *seat == hinted.found);
        let place = match unchanged.is_some() || holds(entry, &hinted.found) {
            true => Place::Seated(hinted.found),
            false => self.search(entry, &hinted, head).await?,
        };
        self.note_change(place, head);
        // Once the secret is out, asking again whether the same state is confirmed would only spend requests.
        let settled_before = unchanged.is_some_and(|(seat, confirmed)| confirmed && seat.own.shown.is_some());
        let confirmed = self.confirmations <= 1 || settled_before || self.is_confirmed(entry, place, head).await?;
        let sight = Sight { block: hinted.block, next_block: hinted.next_block, place, confirmed, stalled: false };
        (self.last, self.last_head) = (Some(sight), head.number);
        Ok(sight)
    }

    /// What the last look did not show came in a later block. This only saves requests: it never confirms anything.
    fn note_change(&mut self, place: Place, head: Head) {
        let (Some(last), Place::Seated(seat)) = (self.last, place) else { return };
        if head.number > self.last_head && !matches!(last.place, Place::Seated(old) if confirms(&old, &seat)) {
            self.too_young = head.number..self.last_head.saturating_add(self.confirmations);
        }
    }

    async fn search(&self, entry: &Entry, hinted: &View<Seat>, head: Head) -> Result<Place> {
        let chain = &self.game.chain;
        let known = chain.origin();
        let origin = if entry.index.is_some() { chain.refresh_origin().await? } else { known };
        if origin != entry.origin {
            let was_here = origin == known && matches!(self.last, Some(Sight { place: Place::Seated(_), .. }));
            if was_here && hinted.found.is_settled() {
                return Ok(Place::Seated(hinted.found));
            }
            return Ok(self.scan(entry, head).await?.map_or(Place::Gone(Loss::ChainReset), Place::Seated));
        }
        let attempts = stake_attempts(self.journal, entry)?;
        let spent = match attempts.last() {
            Some(last) => chain.nonce(entry.scope.player, Some(head.number)).await? > last.nonce(),
            None => false,
        };
        if !spent {
            return Ok(match attempts.is_empty() {
                _ if hinted.next_block > entry.mine_by => Place::Gone(Loss::Expired),
                true => Place::Unsigned,
                false => Place::Pending,
            });
        }

        if let Some(receipt) = find_receipt(chain, &attempts).await?
            && let Some(place) = self.follow(entry, &attempts, &receipt, hinted, head).await?
        {
            return Ok(place);
        }
        // The contract's list is the authority: a stake that is not on it is not at risk.
        if let Some(seat) = self.scan(entry, head).await? {
            return Ok(Place::Seated(seat));
        }
        Ok(match insist_on_receipt(chain, &attempts).await? {
            // If it still disagrees with the contract, a block or a reorg came between the reads. Look again.
            Some(receipt) => self.follow(entry, &attempts, &receipt, hinted, head).await?.unwrap_or(Place::Pending),
            // Endpoints forget old receipts. A revealed move shows that the settled match is this one.
            None if entry.index.is_some()
                && hinted.found.is_settled()
                && hinted.found.own.shown == Some(entry.secret.choice) =>
            {
                Place::Seated(hinted.found)
            }
            // Giving a stake up is the one conclusion that could cost it, so the newest block is asked as well.
            None if self.scan(entry, chain.head().await?).await?.is_some() => Place::Pending,
            None => Place::Gone(Loss::Displaced),
        })
    }

    /// Where the stake's receipt leads, unless the contract disagrees.
    async fn follow(
        &self,
        entry: &Entry,
        attempts: &[Attempt],
        receipt: &Receipt,
        hinted: &View<Seat>,
        head: Head,
    ) -> Result<Option<Place>> {
        if attempts.iter().any(|attempt| attempt.open) {
            self.journal.close(attempts, Some(receipt))?;
        }
        let Some(index) = issued_index(self.game.address, &receipt.logs) else {
            return Ok((!receipt.succeeded()).then_some(Place::Gone(Loss::Reverted)));
        };
        let seat = if index == hinted.found.index { hinted.found } else { self.game.seat(index, head).await?.found };
        let ended = seat.is_settled() && seat.own.shown.is_none_or(|shown| shown == entry.secret.choice);
        Ok((ended || holds(entry, &seat)).then_some(Place::Seated(seat)))
    }

    async fn scan(&self, entry: &Entry, head: Head) -> Result<Option<Seat>> {
        Ok(self.game.live_seats(head).await?.found.into_iter().find(|seat| holds(entry, seat)))
    }

    async fn is_confirmed(&self, entry: &Entry, place: Place, head: Head) -> Result<bool> {
        let earlier = async |index| self.game.confirmed_seat(index, head, self.confirmations).await;
        Ok(match place {
            Place::Unsigned | Place::Pending => false,
            Place::Seated(seat) if seat.is_offer() || self.too_young.contains(&head.number) => false,
            Place::Seated(seat) => earlier(seat.index).await?.is_some_and(|earlier| confirms(&earlier.found, &seat)),
            Place::Gone(Loss::ChainReset) => true,
            Place::Gone(Loss::Expired) => earlier(0).await?.is_some_and(|earlier| earlier.next_block > entry.mine_by),
            Place::Gone(Loss::Reverted | Loss::Displaced) => {
                let block = head.number.saturating_sub(self.confirmations - 1);
                let mined = self.game.chain.nonce(entry.scope.player, Some(block)).await?;
                stake_attempts(self.journal, entry)?.iter().all(|attempt| attempt.nonce() < mined)
            }
        })
    }

    /// Brings the journal up to date with a sight. `finished` also closes the entry.
    pub async fn record(&self, entry: &mut Entry, sight: &Sight, finished: bool) -> Result<()> {
        let before = (entry.index, entry.opponent, entry.ending);
        entry.ending = finished.then_some(Ending::Void);
        if let Place::Seated(seat) = sight.place {
            entry.index = Some(seat.index);
            entry.opponent = seat.is_paired().then_some(seat.other.player).or(entry.opponent);
            entry.ending = finished.then(|| self.ending(entry, &seat));
        }
        if finished {
            gas_spent(&self.game.chain, self.journal, entry).await?;
        }
        if before != (entry.index, entry.opponent, entry.ending) {
            self.journal.update(entry)?;
        }
        Ok(())
    }

    fn ending(&self, entry: &Entry, seat: &Seat) -> Ending {
        let split = self.game.terms.split(entry.stake, seat.own.shown.is_some() && seat.other.shown.is_some());
        let payout = match seat.own.status {
            Status::Win => split.prize,
            Status::Lose => split.bond,
            _ => entry.stake,
        };
        Ending::Settled { result: seat.own.status, opponent_move: seat.other.shown, payout }
    }
}

/// The gas that a match has used and its price, with the receipts that nobody waited for: the contract had already
/// shown their effect, or the match had ended.
pub async fn gas_spent(chain: &Chain, journal: &Journal, entry: &Entry) -> Result<(u64, U256)> {
    let (mut open, closed): (Vec<_>, Vec<_>) =
        journal.attempts_for(entry.id)?.into_iter().partition(|attempt| attempt.open);
    open.sort_by_key(Attempt::nonce);
    if !open.is_empty() && chain.origin() == entry.origin {
        let mined = chain.nonce(entry.scope.player, Some(chain.head().await?.number)).await?;
        for attempts in open.chunk_by(|a, b| a.nonce() == b.nonce()).filter(|attempts| attempts[0].nonce() < mined) {
            // A cancel whose nonce went to the reveal has no receipt to wait for.
            let receipt = match closed.iter().any(|other| other.nonce() == attempts[0].nonce()) {
                true => find_receipt(chain, attempts).await?,
                false => insist_on_receipt(chain, attempts).await?,
            };
            journal.close(attempts, receipt.as_ref())?;
        }
    }
    journal.gas_spent(entry.id)
}

pub fn stake_attempts(journal: &Journal, entry: &Entry) -> Result<Vec<Attempt>> {
    let intent = entry.stake_call().intent();
    Ok(journal.attempts_for(entry.id)?.into_iter().filter(|attempt| attempt.intent == intent).collect())
}

/// An index proves nothing: a reorg or a reset node can give it to another match.
pub fn holds(entry: &Entry, seat: &Seat) -> bool {
    (seat.is_offer() || seat.is_paired())
        && seat.own.player == entry.scope.player
        && seat.own.commitment == entry.secret.commitment()
}

/// Whether an earlier block already had this pairing, with this seat's reveal if there is one, or this ending.
pub fn confirms(earlier: &Seat, seat: &Seat) -> bool {
    let pairing =
        |seat: &Seat| (seat.own.player, seat.own.commitment, seat.own.shown, seat.other.player, seat.other.commitment);
    if seat.is_settled() { earlier == seat } else { earlier.is_paired() && pairing(earlier) == pairing(seat) }
}
