//! From the evidence to where a series' stake is. It does no I/O.

use crate::chain::series::SeriesEntry;
use crate::chain::stakes::{GameEntry, StakeState, View};
use crate::rules::series::state::{SeriesState, SeriesStatus};
use crate::rules::series::turn::Role;
use crate::store::journal::Attempt;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "each is a separate fact, and the tests vary them one by one")]
pub struct Evidence {
    /// The contract shows the series as live, with this player's wallet, key and terms.
    pub is_ours: bool,
    pub has_guest: bool,
    /// The series with this id has ended. An ending keeps no names, so it may have been someone else's.
    pub has_ended: bool,
    /// The stake is not in the contract, and the contract would refuse it now.
    pub is_shut_out: bool,
    /// The journal says that the contract once held the stake. A reorg may have undone that since.
    pub was_seen: bool,
    /// This process saw the series in play, with its join confirmed, until it ended.
    pub has_watched_play: bool,
    pub nonce: Nonce,
    pub receipt: StakeReceipt,
}

/// The nonce of the stake's transaction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nonce {
    Unsigned,
    Unspent,
    Spent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StakeReceipt {
    NotAsked,
    /// The node will not say what became of the transaction.
    Unavailable,
    Succeeded,
    Reverted,
    /// Another transaction took its nonce.
    Displaced,
}

/// What is needed before the player may rely on a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Certainty {
    NotNeeded,
    /// The stake is still waiting, so there is nothing to rely on.
    NotYet,
    /// The contract's state must have its confirmations.
    Confirmations,
    /// The finding is a guess until the stake's receipt has been asked for.
    Receipt,
    /// The nonce disagrees with the contract. One odd reply could cause that, so it must last for a while.
    Time,
}

impl Evidence {
    /// With nothing known yet of the stake's transaction.
    pub fn from_contract(entry: &SeriesEntry, view: &View<SeriesState>) -> Self {
        let state = &view.found;
        let is_ours = entry.is_live_in(state);
        Self {
            is_ours,
            has_guest: state.status == SeriesStatus::Playing,
            has_ended: state.status.is_final(),
            is_shut_out: !is_ours && is_shut_out(entry, state, view.block),
            was_seen: entry.was_seen,
            has_watched_play: false,
            nonce: Nonce::Unsigned,
            receipt: StakeReceipt::NotAsked,
        }
    }
}

impl Nonce {
    pub fn of(stake: &Attempt, mined_count: u64) -> Self {
        if mined_count > stake.nonce() { Self::Spent } else { Self::Unspent }
    }
}

/// Whether a stake that is not in the contract has missed its last block, or has lost its place to someone else.
pub fn is_shut_out(entry: &SeriesEntry, state: &SeriesState, block: u64) -> bool {
    let is_joinable = entry.role == Role::Guest
        && state.is_open_to(entry.scope.player, block)
        && (state.keys[0], state.stake, state.wins) == (entry.host_key, entry.stake, entry.wins);
    block > entry.mine_by || state.status.is_live() && !is_joinable
}

pub fn classify(evidence: &Evidence) -> (StakeState, Certainty) {
    if evidence.is_ours {
        return if evidence.has_guest {
            (StakeState::Playing, Certainty::Confirmations)
        } else {
            (StakeState::Offered, Certainty::NotYet)
        };
    }
    if (evidence.nonce, evidence.receipt, evidence.was_seen) == (Nonce::Spent, StakeReceipt::Reverted, false) {
        return (StakeState::Missed, Certainty::NotNeeded);
    }
    if evidence.has_ended {
        return classify_ending(evidence);
    }
    match (evidence.is_shut_out, evidence.nonce) {
        (true, Nonce::Unsigned) => (StakeState::Missed, Certainty::NotNeeded),
        (true, _) => (StakeState::Missed, Certainty::Confirmations),
        (false, Nonce::Unsigned) => (StakeState::Unsigned, Certainty::NotYet),
        (false, Nonce::Unspent) => (StakeState::Pending, Certainty::NotYet),
        (false, Nonce::Spent) => (StakeState::Missed, Certainty::Time),
    }
}

/// Decides whether a series that has ended was this player's.
fn classify_ending(evidence: &Evidence) -> (StakeState, Certainty) {
    if evidence.has_watched_play {
        return (StakeState::Ended, Certainty::Confirmations);
    }
    let by_journal = if evidence.was_seen { StakeState::Ended } else { StakeState::Missed };
    match (evidence.nonce, evidence.receipt) {
        (Nonce::Unsigned, _) if !evidence.was_seen => (StakeState::Missed, Certainty::NotNeeded),
        // A reorg has taken the stake out again, and someone else has played in its place.
        (Nonce::Unspent, _) if evidence.was_seen => (StakeState::Missed, Certainty::Time),
        (Nonce::Unspent, _) | (_, StakeReceipt::Reverted | StakeReceipt::Displaced) => {
            (StakeState::Missed, Certainty::Confirmations)
        }
        (_, StakeReceipt::Succeeded) => (StakeState::Ended, Certainty::Confirmations),
        (_, StakeReceipt::Unavailable) => (by_journal, Certainty::Confirmations),
        (_, StakeReceipt::NotAsked) => (by_journal, Certainty::Receipt),
    }
}

#[cfg(test)]
mod tests {
    use super::Nonce::{Spent, Unsigned, Unspent};
    use super::StakeReceipt::{Displaced, NotAsked, Reverted, Succeeded, Unavailable};
    use super::*;

    const ABSENT: Evidence = Evidence {
        is_ours: false,
        has_guest: false,
        has_ended: false,
        is_shut_out: false,
        was_seen: false,
        has_watched_play: false,
        nonce: Unsigned,
        receipt: NotAsked,
    };

    #[test]
    fn a_stake_on_its_way_in() {
        for (evidence, state, proof) in [
            (ABSENT, StakeState::Unsigned, Certainty::NotYet),
            (Evidence { nonce: Unspent, ..ABSENT }, StakeState::Pending, Certainty::NotYet),
            (Evidence { nonce: Spent, ..ABSENT }, StakeState::Missed, Certainty::Time),
            (Evidence { is_shut_out: true, ..ABSENT }, StakeState::Missed, Certainty::NotNeeded),
            (Evidence { is_shut_out: true, nonce: Unspent, ..ABSENT }, StakeState::Missed, Certainty::Confirmations),
            (Evidence { nonce: Spent, receipt: Reverted, ..ABSENT }, StakeState::Missed, Certainty::NotNeeded),
            (Evidence { is_ours: true, ..ABSENT }, StakeState::Offered, Certainty::NotYet),
            (Evidence { is_ours: true, has_guest: true, ..ABSENT }, StakeState::Playing, Certainty::Confirmations),
        ] {
            assert_eq!(classify(&evidence), (state, proof), "{evidence:?}");
        }
    }

    #[test]
    fn an_ending_is_the_players_only_if_their_stake_was_mined() {
        for (was_seen, nonce, receipt, state, proof) in [
            (false, Unsigned, NotAsked, StakeState::Missed, Certainty::NotNeeded),
            (false, Unspent, NotAsked, StakeState::Missed, Certainty::Confirmations),
            (true, Unspent, NotAsked, StakeState::Missed, Certainty::Time),
            (true, Spent, NotAsked, StakeState::Ended, Certainty::Receipt),
            (true, Spent, Displaced, StakeState::Missed, Certainty::Confirmations),
            (true, Spent, Reverted, StakeState::Missed, Certainty::Confirmations),
            (false, Spent, Succeeded, StakeState::Ended, Certainty::Confirmations),
            (true, Spent, Unavailable, StakeState::Ended, Certainty::Confirmations),
            (false, Spent, Unavailable, StakeState::Missed, Certainty::Confirmations),
        ] {
            let evidence = Evidence { has_ended: true, was_seen, nonce, receipt, ..ABSENT };
            assert_eq!(classify(&evidence), (state, proof), "{evidence:?}");
            let watched = Evidence { has_watched_play: true, ..evidence };
            assert_eq!(classify(&watched), (StakeState::Ended, Certainty::Confirmations));
        }
    }
}
