//! A player's duties in a series, as one function of what they know. It does no I/O.

use std::time::Duration;

use super::input::PlayerIntent;
use super::state::{State, Status};
use super::transcript::Transcript;
use super::turn::{FIRST_MOVE, Role, Turn};
use crate::util::waits::Wait;

/// Where the stake is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Unsigned,
    Pending,
    /// It is not in the contract, and can no longer get in.
    Missed,
    Offered,
    Playing,
    Ended(Status),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    ChainOnly,
    Up,
    Down(Duration),
}

impl Link {
    pub fn is_given_up(self) -> bool {
        self == Self::ChainOnly || matches!(self, Self::Down(time) if time >= Wait::NoConnection.duration())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Disk {
    Ready,
    Busy,
    /// A write has failed or hangs.
    Failing,
}

/// In the contract's blocks, but for `loser_waits`.
#[derive(Debug, Clone, Copy)]
pub struct Margins {
    /// With this many left on their clock, a player posts.
    pub post_by: u64,
    /// With this many left, a transaction and one retry just fit.
    pub last_chance: u64,
    /// For the winner to close.
    pub loser_waits: Duration,
}

pub struct Situation<'a> {
    pub place: Place,
    pub state: &'a State,
    pub block: u64,
    pub next_block: u64,
    /// Whether the ending, the miss, or a posted turn of the opening has its confirmations.
    pub confirmed: bool,
    /// What the journal has. `None` until the join is confirmed.
    pub transcript: Option<&'a Transcript>,
    /// The next turn, if it has come over the connection.
    pub heard: Option<&'a Turn>,
    pub has_concession: bool,
    pub link: Link,
    /// Since the series last moved on.
    pub silence: Duration,
    pub disk: Disk,
    /// The journal has been read again since the posted turn came: another process may be playing too.
    pub has_recalled: bool,
    /// A turn of this number has gone to the node.
    pub posting: Option<u32>,
    pub intent: PlayerIntent,
    /// The player no longer wants a series that has not begun.
    pub withdraws: bool,
    pub margins: Margins,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    Stake,
    Abandon,
    Cancel,
    /// Journal the opponent's turn, or one's own, or both. With neither, read the journal again.
    Write {
        take: Option<Turn>,
        sign: Option<Signing>,
    },
    /// Post the transcript's turn of this number.
    Post(u32),
    /// With the concession of this role.
    Close(Role),
    Resign,
    Claim,
    Wait(Awaited),
    Leave,
    Finish,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signing {
    Ready,
    Chosen(u8),
    AtRandom,
    Deciding,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Awaited {
    Guest,
    Confirmations,
    Choice,
    Opponent,
    Disk,
    Closing,
    Deadline,
    Finality,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Clock {
    Stopped,
    /// With the blocks left.
    Own(u64),
    Theirs(u64),
}

pub fn next_step(now: &Situation) -> Step {
    let wait = |awaited| if now.intent.leaves { Step::Leave } else { Step::Wait(awaited) };
    let withdraws = now.withdraws || now.intent.resigns;
    match (now.place, now.transcript) {
        (Place::Unsigned, _) if withdraws => Step::Abandon,
        (Place::Unsigned | Place::Pending, _) => Step::Stake,
        (Place::Offered, transcript) => {
            // A reorg has undone the join, and whoever is losing could choose not to come back.
            let is_void = transcript.is_some_and(|transcript| transcript.number() >= FIRST_MOVE);
            if withdraws || is_void || now.is_past_deadline() { Step::Cancel } else { Step::Wait(Awaited::Guest) }
        }
        (Place::Playing, transcript) if now.state.deadline.is_some_and(|deadline| now.block > deadline) => {
            // Whoever has forfeited gets nothing for the gas, and so gives the winner time to claim.
            let has_forfeited =
                !now.is_opening_posted() && transcript.is_some_and(|transcript| now.clock(transcript) == Clock::Own(0));
            if has_forfeited && now.silence < now.margins.loser_waits { wait(Awaited::Closing) } else { Step::Claim }
        }
        (Place::Playing, _) if now.is_past_deadline() => wait(Awaited::Deadline),
        (Place::Playing, None) => wait(Awaited::Confirmations),
        (Place::Playing, Some(transcript)) => now.play(transcript),
        (Place::Missed | Place::Ended(_), _) if now.confirmed => Step::Finish,
        (Place::Missed | Place::Ended(_), _) => wait(Awaited::Finality),
    }
}

impl Situation<'_> {
    fn is_past_deadline(&self) -> bool {
        self.state.deadline.is_some_and(|deadline| self.next_block > deadline)
    }

    /// While it is, silence is only an absence: a cheat could see a throw, and let the clock run out if it lost.
    pub fn is_opening_posted(&self) -> bool {
        (1..FIRST_MOVE).contains(&self.state.posted_number())
    }

    pub fn clock(&self, transcript: &Transcript) -> Clock {
        let Some(deadline) = self.state.deadline else { return Clock::Stopped };
        let would_void_a_throw = self.is_opening_posted() && transcript.number() >= FIRST_MOVE;
        let is_own = Role::signer_of(self.state.posted_number()) != transcript.role || would_void_a_throw;
        let left = deadline.saturating_sub(self.block);
        if is_own { Clock::Own(left) } else { Clock::Theirs(left) }
    }

    fn is_due(&self, transcript: &Transcript) -> bool {
        matches!(self.clock(transcript), Clock::Own(left) if left <= self.margins.post_by)
    }

    /// Whether a turn that is ready goes to the chain now.
    fn must_post(&self, transcript: &Transcript) -> bool {
        match self.clock(transcript) {
            Clock::Own(_) => self.link != Link::Up || self.is_due(transcript) || self.is_opening_posted(),
            Clock::Stopped => self.link.is_given_up() || self.silence >= Wait::SilentOpponent.duration(),
            // They could otherwise drain this player's gas for free.
            Clock::Theirs(_) => false,
        }
    }

    fn play(&self, transcript: &Transcript) -> Step {
        let posted = self.state.posted_number();
        let clock = self.clock(transcript);
        // A second post would only waste the first one's gas.
        let is_latest = |number: u32| {
            [transcript.own_latest(), transcript.deciding_turn()].iter().flatten().any(|turn| turn.number == number)
        };
        if let Some(number) =
            self.posting.filter(|number| *number > posted && is_latest(*number) && !matches!(clock, Clock::Theirs(_)))
        {
            return Step::Post(number);
        }
        let is_open = transcript.winner().is_none() && !self.has_concession;
        if is_open && self.intent.resigns {
            // An absence costs less.
            return if transcript.has_moved() { Step::Resign } else { Step::Leave };
        }
        match (self.disk, self.writing(transcript)) {
            (Disk::Ready, Some(write)) => return write,
            (Disk::Busy, _) => return Step::Wait(Awaited::Disk),
            _ => {}
        }
        if let Some(ending) = self.ending(transcript) {
            return ending;
        }

        let is_stuck = self.disk == Disk::Failing && matches!(clock, Clock::Own(_));
        let latest = transcript.own_latest().map_or(0, |turn| turn.number);
        if latest > posted && self.must_post(transcript) && (!transcript.is_own_turn() || is_stuck) {
            return Step::Post(latest);
        }
        let is_behind = posted > transcript.number() + 1;
        match clock {
            _ if is_behind && !self.has_recalled && self.disk == Disk::Ready => Step::Write { take: None, sign: None },
            // It cannot answer, and this at least saves the bond.
            Clock::Own(left) if (is_behind || is_stuck) && posted >= FIRST_MOVE && left <= self.margins.last_chance => {
                Step::Resign
            }
            _ if self.intent.leaves => Step::Leave,
            _ if self.disk == Disk::Failing => Step::Wait(Awaited::Disk),
            _ if transcript.wants_move() && self.intent.choice.is_none() && !self.intent.is_away => {
                Step::Wait(Awaited::Choice)
            }
            Clock::Own(_) if transcript.number() < FIRST_MOVE && posted > 1 => Step::Wait(Awaited::Confirmations),
            _ => Step::Wait(Awaited::Opponent),
        }
    }

    fn writing(&self, transcript: &Transcript) -> Option<Step> {
        let take = self.turn_to_take(transcript).cloned();
        let mut after = transcript.clone();
        take.iter().for_each(|turn| after.push(turn.clone().into()));
        let posted = self.state.posted_number();
        let is_first_move = after.role == Role::Guest && after.number() + 1 == FIRST_MOVE;
        let would_be_void = is_first_move && (posted == 1 || posted > 1 && !self.confirmed);
        let sign = match self.intent.choice {
            _ if !after.is_own_turn() => {
                (after.number() == 0 && posted == 0 && self.must_post(&after)).then_some(Signing::Ready)
            }
            _ if after.winner().is_some() => Some(Signing::Deciding),
            _ if would_be_void || self.has_concession => None,
            Some(choice) => Some(Signing::Chosen(choice)),
            None => (self.intent.is_away || self.is_due(&after)).then_some(Signing::AtRandom),
        };
        (take.is_some() || sign.is_some()).then_some(Step::Write { take, sign })
    }

    fn turn_to_take(&self, transcript: &Transcript) -> Option<&Turn> {
        let posted = self.state.posted.as_ref();
        let is_opening = transcript.number() < FIRST_MOVE;
        let trusts_the_line = posted.is_none() || !is_opening && !self.is_opening_posted();
        // A reorg could take a first move back, and leave an opening turn's clock about to run out.
        let is_safe = self.confirmed || !is_opening;
        // That risks a throw, and waiting any longer the whole stake.
        let cannot_wait = !self.is_opening_posted()
            && matches!(self.clock(transcript), Clock::Own(left) if left <= self.margins.last_chance);
        let from_chain = posted.filter(|turn| transcript.admits_posted(turn) && (is_safe || cannot_wait));
        self.heard.filter(|_| trusts_the_line).or(from_chain)
    }

    /// `None` while the series is open, and for a guest who has won and has nothing to prove it with.
    fn ending(&self, transcript: &Transcript) -> Option<Step> {
        let role = transcript.role;
        if self.has_concession {
            return Some(Step::Close(role.other()));
        }
        let has_won = transcript.winner()? == role;
        let deciding = transcript.deciding_turn().map(|turn| turn.number);
        let patience = if has_won { Wait::Concession.duration() } else { self.margins.loser_waits };
        let has_waited = self.must_post(transcript) || self.link.is_given_up() || self.silence >= patience;
        // A guest who moved on the chain learns of the last throw only there.
        let guest_is_on_chain = role == Role::Host && deciding == Some(self.state.posted_number() + 1);
        match deciding.filter(|_| has_won || guest_is_on_chain) {
            None if has_won => None,
            _ if !has_waited => Some(Step::Wait(Awaited::Closing)),
            Some(number) => Some(Step::Post(number)),
            None => Some(Step::Close(role)),
        }
    }
}

#[cfg(test)]
mod tests;
