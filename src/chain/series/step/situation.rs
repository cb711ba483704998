//! Everything that a player knows about a series at one moment: the input of the step.

use std::time::Duration;

use alloy::primitives::U256;
use alloy::signers::local::PrivateKeySigner;
use tokio::time::Instant;

use crate::chain::stakes::{PlayerIntent, StakeState};
use crate::rules::series::state::SeriesState;
use crate::rules::series::transcript::Transcript;
use crate::rules::series::turn::{FIRST_MOVE, Role, Signature, Turn};
use crate::system::waits::Wait;

pub struct Situation<'a> {
    pub now: Instant,

    // The chain
    pub stake: StakeState,
    /// The series as the contract has it, with the last posted turn and its deadline.
    pub state: &'a SeriesState,
    /// `block.number` as the contract sees it. On Arbitrum that is not the node's block number.
    pub block: u64,
    /// The contract's block number for a transaction sent now, at the earliest.
    pub next_block: u64,
    pub confirmed: Confirmed,
    /// The join reverted only because a block put it before the offer, and it could still get in.
    pub may_rejoin: bool,
    /// The number of a turn that this player has asked the engine to post, and that the contract does not show yet.
    pub posting: Option<u32>,
    pub margins: Margins,
    /// This is a dev chain that mines only on demand, and its blocks have stopped.
    pub stalled: bool,

    /// Roughly what a transaction that ends the series costs, in wei.
    pub gas_cost: U256,
    /// What a loser gets back if the series does not end by forfeit.
    pub bond: U256,

    // The journal
    pub role: Role,
    /// The turns that are on disk. `None` until the join is confirmed.
    pub transcript: Option<&'a Transcript>,
    /// The player's key for this series.
    pub key: &'a PrivateKeySigner,
    pub disk: Disk,
    /// The number of the posted turn when `Step::Reload` was last taken.
    pub reloaded_at: Option<u32>,

    // The opponent
    pub link: PeerLink,
    /// The opponent's next turn, if it has come over the connection, is valid, and is not yet in the transcript.
    pub received: Option<&'a Turn>,
    /// The opponent's signed admission that they have lost.
    pub concession: Option<Signature>,
    /// When the transcript last gained a turn or a reveal.
    pub last_progress: Instant,

    // The player
    pub intent: PlayerIntent,
    /// The player no longer wants a series that has not begun.
    pub withdraws: bool,
}

/// What the contract shows that is deep enough in the chain to act on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Confirmed {
    No,
    /// The join of an opponent whom the journal does not have yet.
    Join,
    /// A turn that was posted while the transcript lacks the guest's first move.
    PostedTurn,
    /// An ending, the player's own forfeit, or a stake that has missed.
    Ending,
}

/// The connection to the opponent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PeerLink {
    /// The series was offered with no connection.
    ChainOnly,
    Up,
    Down {
        since: Instant,
    },
}

/// Whether the journal can take a turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Disk {
    Ready,
    /// A write is under way.
    Busy,
    /// A write has failed or hangs.
    Failing,
}

/// How early to act, given the pace of the chain.
#[derive(Debug, Clone, Copy)]
pub struct Margins {
    /// A player posts when their clock has this many blocks left, which is about half the window.
    pub post_by: u64,
    /// With this many blocks left, a transaction and one retry only just fit.
    pub last_chance: u64,
    /// How long a transaction of the opponent's may take to appear. A player waits this long before sending one that the
    /// opponent's would make needless.
    pub time_to_land: Duration,
}

/// Posting a turn gives the other player one window in which to post a later one. That countdown is the clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Clock {
    /// No turn has been posted.
    Stopped,
    /// This player must post, within this many blocks.
    Own(u64),
    /// The opponent must.
    Theirs(u64),
}

impl Situation<'_> {
    /// How long the series has gone with no new turn.
    pub fn silence(&self) -> Duration {
        self.now.saturating_duration_since(self.last_progress)
    }

    /// There is no connection, and none is waited for any more.
    pub fn is_cut_off(&self) -> bool {
        self.time_cut_off().is_some()
    }

    /// How long the player has been cut off. In a series that never had a connection, that counts from the last turn.
    pub(super) fn time_cut_off(&self) -> Option<Duration> {
        match self.link {
            PeerLink::ChainOnly => Some(self.silence()),
            PeerLink::Up => None,
            PeerLink::Down { since } => {
                self.now.saturating_duration_since(since).checked_sub(Wait::NoConnection.duration())
            }
        }
    }

    /// The contract would accept a claim.
    pub(super) fn deadline_has_passed(&self) -> bool {
        self.state.deadline.is_some_and(|deadline| self.block > deadline)
    }

    /// A transaction sent now would miss the deadline. This is true one block before `deadline_has_passed`.
    pub(super) fn is_too_late_to_send(&self) -> bool {
        self.state.deadline.is_some_and(|deadline| self.next_block > deadline)
    }

    /// Whether the posted turn is 1 or 2. If that clock runs out, the contract calls it an absence and not a forfeit.
    pub fn is_opening_posted(&self) -> bool {
        (1..FIRST_MOVE).contains(&self.state.posted_number())
    }

    pub fn clock(&self, transcript: &Transcript) -> Clock {
        let Some(deadline) = self.state.deadline else { return Clock::Stopped };
        let left = deadline.saturating_sub(self.block);
        let opponent_posted_last = Role::signer_of(self.state.posted_number()) != transcript.role;
        // If an opening turn's clock ran out, the contract would call that an absence, and void any throw that has been
        // made. So this player must then post, even if the posted turn is their own.
        let throw_is_unprotected = self.is_opening_posted() && transcript.number() >= FIRST_MOVE;
        if opponent_posted_last || throw_is_unprotected { Clock::Own(left) } else { Clock::Theirs(left) }
    }
}
