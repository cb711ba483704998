//! Whether a state that a contract shows is deep enough in the chain to act on.

use std::ops::Range;
use std::time::Duration;

use alloy::primitives::Address;
use alloy::sol_types::SolCall;
use tokio::time::Instant;

use super::{Halt, Round};
use crate::Result;
use crate::chain::node::{BackupAnswer, Chain, Head, Query};
use crate::chain::notice::Notice;
use crate::system::waits::Wait;

/// Follows one state `S` from poll to poll.
pub struct Confirmations<S> {
    chain: Chain,
    /// How many blocks must show the state, counting the one that it appeared in.
    needed: u64,
    wait_for_backup: Duration,
    sighting: Option<Sighting<S>>,
    last_head: Option<u64>,
}

/// A state that every poll has shown, with the head and the time of the first.
struct Sighting<S> {
    state: S,
    head: Head,
    time: Instant,
    /// The heads at which the state cannot yet be deep enough. Skipping these only saves requests.
    too_young: Range<u64>,
    /// The player has been warned that the endpoints disagree about this state.
    disputed: bool,
}

impl<S: PartialEq> Confirmations<S> {
    /// `window` is the time that there is to act in.
    pub fn new(chain: Chain, needed: u64, window: Duration) -> Self {
        let wait_for_backup = (window / 4).min(Wait::LaggingBackup.duration());
        Self { chain, needed, wait_for_backup, sighting: None, last_head: None }
    }

    /// For a game whose states do not all need the same depth.
    pub fn require(&mut self, needed: u64) {
        self.needed = needed;
    }

    /// Call this in every round, with `None` if there is nothing to confirm.
    pub fn note(&mut self, head: Head, state: Option<S>) {
        if self.sighting.as_ref().map(|sighting| &sighting.state) != state.as_ref() {
            // The last poll did not show this state, so it appeared in a later block.
            let before = self.last_head.filter(|last| *last < head.number);
            let too_young = before.map_or(0..0, |last| head.number..last.saturating_add(self.needed));
            let time = Instant::now();
            self.sighting = state.map(|state| Sighting { state, head, time, too_young, disputed: false });
        }
        self.last_head = Some(head.number);
    }

    /// Whether the state last noted has its confirmations, and no backup endpoint denies it. `state_of` finds the state
    /// in the answer to `call`.
    pub fn check<C: SolCall>(
        &mut self,
        round: &mut Round,
        contract: Address,
        call: &C,
        state_of: impl Fn(C::Return) -> Option<S>,
    ) -> Result<bool, Halt> {
        let Some(sighting) = &mut self.sighting else { return Ok(false) };
        let query = Query::new(contract, call);
        let head = round.head;
        let state = &sighting.state;
        let shows_it = |answer: &[u8]| query.decode::<C>(answer).ok().and_then(&state_of).as_ref() == Some(state);

        // Where blocks come on demand they may never come, and time stands in for them.
        let has_aged = round.timing.on_demand && sighting.time.elapsed() >= round.timing.time_to_confirm(self.needed);
        let block = if has_aged {
            head.number
        } else {
            match head.number.checked_sub(self.needed.saturating_sub(1)) {
                Some(block) if !sighting.too_young.contains(&head.number) => block,
                _ => return Ok(false),
            }
        };
        let is_deep = match round.reads.earlier_view(&query, block)? {
            Some(answer) => shows_it(&answer),
            // The node has pruned that state. It is enough that the block where we saw it is still in the chain.
            None if sighting.head.number <= block => match round.reads.hash_of(sighting.head.number)? {
                Some(hash) if hash != sighting.head.hash => {
                    sighting.head = head;
                    false
                }
                hash => hash.is_some(),
            },
            None => false,
        };
        if !is_deep || !self.chain.has_backups() {
            return Ok(is_deep);
        }

        let may_catch_up = sighting.time.elapsed() < self.wait_for_backup;
        for (backup, backup_answer) in round.reads.backup_answers(&query, block)? {
            match backup_answer {
                BackupAnswer::AtBlock(answer) if !shows_it(&answer) => {
                    if !sighting.disputed {
                        sighting.disputed = true;
                        self.chain.notify(Notice::BackupDisagrees { node: backup, block });
                    }
                    return Ok(false);
                }
                BackupAnswer::Behind(answer) if may_catch_up && !shows_it(&answer) => return Ok(false),
                _ => {}
            }
        }
        Ok(true)
    }
}
