//! What goes into a sitting, and what comes out. All of it is data: a front end has the words.

use std::time::Duration;

use alloy::primitives::{Address, U256};
use serde::{Deserialize, Serialize};

use super::orders::{Order, Report};
use crate::Error;
use crate::rules::cards::game::CardGame;
use crate::rules::invitation::cards::CardEvent;
use crate::rules::invitation::message::Excuse;
use crate::rules::invitation::record::InvitationRecord;
use crate::rules::invitation::{Foul, Identity, Person, Proposal};
use crate::rules::knock_out::Bracket;
use crate::rules::machine::{FromPeer, Hangup, PeerId, Save, ToPeer};
use crate::rules::moves::{Ask, Throw};
use crate::rules::series::turn::Role;

/// What the player asked for in starting this process. None of it is saved, so a restart is never a yes.
#[derive(Clone)]
pub struct Setup {
    pub identity: Identity,
    pub part: Part,
    /// How many games the player has said yes to. With `None` that is one, and they are asked about each further game.
    pub games: Option<u64>,
    /// That yes covers those games' gifts too.
    pub gives_unasked: bool,
    /// A person is choosing the moves.
    pub is_person: bool,
    pub wants_record: bool,
    pub patience: Patience,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Part {
    Host(Proposal),
    Guest,
    /// A guest who takes no seat in a knock-out.
    Watcher,
    /// A knock-out's organiser, who plays in it as a guest of their own.
    Organiser,
}

#[derive(Clone, Copy)]
pub struct Patience {
    /// For a message that needs no choice.
    pub formality: Duration,
    /// For a friend's connection to come back.
    pub friend: Duration,
    /// The same, if the friend is in a browser.
    pub browser: Duration,
    /// The same for an organiser's. `None` is for ever.
    pub organiser: Option<Duration>,
}

#[derive(Debug)]
pub enum Input {
    /// Only time has passed.
    Tick,
    Peer(PeerId, FromPeer),
    Chain(Report),
    /// The player accepts the terms, and can play on them. `time_to_land` is how long a transaction may take.
    Prepared {
        time_to_land: Duration,
        /// With a stake, the wallet's signature of `Wallet::claim`.
        wallet_proof: Option<crate::rules::signing::Signature>,
    },
    /// A move in a series. One that comes early is kept for its throw.
    Move(u8),
    /// A place in the opponent's wall, from 0.
    Attack(u8),
    Resign,
    /// It counts only if that question is still being asked.
    Answer(Question, bool),
    /// The player's strategy has failed, or their input has ended.
    NoMoreMoves(Error),
    /// Leave, once no stake or gift is live.
    Quit,
    Failed(Error),
}

/// A driver carries these out in the order of the fields. Nothing may leave unless the saves have succeeded.
#[derive(Default)]
pub struct Outputs {
    pub saves: Vec<Save>,
    /// Finished games with no stake, to be added to the all-time scores together with the saves.
    pub scores: Vec<(Person, Outcome)>,
    pub orders: Vec<Order>,
    pub sends: Vec<(PeerId, ToPeer)>,
    pub events: Vec<Event>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Question {
    Move(Ask),
    Attack(CardGame),
    /// Another game, after this many?
    Again(usize),
    Give {
        amount: U256,
        to: Address,
    },
}

#[derive(Debug, Clone)]
pub enum Event {
    /// It takes the place of any earlier question.
    Asked(Option<Question>),

    /// A conversation with this friend, or organiser, has begun.
    Met(Person),
    /// The host's terms. The sitting waits for `Input::Prepared`.
    Proposed(Proposal),
    /// No game had begun, so the ticket works again.
    SeatFreed(Stop),
    ConnectionBroke,
    ConnectionMended,
    /// This player wants another game, and the friend has not said so yet.
    AwaitingAnswer,

    /// A game begins, or goes on after a restart. `game` is its number in a knock-out.
    Began {
        role: Role,
        opponent: Person,
        game: usize,
        is_resumed: bool,
    },
    OpponentHasChosen(bool),
    /// Throws count from 1.
    Thrown {
        number: u32,
        throw: Throw,
        score: [u8; 2],
    },
    /// After too many ties, a random move took the place of the strategy's.
    MovedToEndTies,
    Cards(CardEvent, CardGame),
    /// The opponent is choosing a place to attack.
    Defending(CardGame),
    Over(GameResult),
    /// A reorg has changed a result that was told before.
    Corrected(GameResult),
    Record(Box<InvitationRecord>),
    /// Something has gone wrong that does not end the sitting.
    Setback(Stop),

    AwaitingGift,
    /// The host is sending a gift that needed no question.
    Giving(U256),
    GiftReceived(U256),
    /// The host's offer was not there to join. The guest waits for another.
    StakeMissed,
    /// No more games will be played, but stakes are still being settled.
    Settling,

    /// Everyone who has a seat before the draw, each with the number of their arrival.
    Lobby(Vec<(u64, Person)>),
    /// The player has no seat, or has theirs again.
    Seated {
        has_seat: bool,
    },
    /// The player's number in the draw.
    Placed(usize),
    /// The players are in the order of their numbers.
    Drawn {
        people: Vec<Person>,
        bracket: Bracket,
    },
    /// The game of this number has ended, or else a running score has changed.
    Bracket {
        bracket: Bracket,
        ended: Option<usize>,
    },
    /// The organiser has given a walkover in a series that this player saw to another end.
    Overruled,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Win,
    Lose,
    Draw,
    Unfinished,
}

impl Outcome {
    pub fn of(winner: Option<Role>, own: Role) -> Self {
        winner.map_or(Self::Unfinished, |winner| if winner == own { Self::Win } else { Self::Lose })
    }
}

/// How a game came to have a winner.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WonBy {
    Score,
    /// A last throw that was played on the chain, and that the guest has not seen.
    UnseenThrow,
    Resignation,
    Forfeit,
    /// The loser came back without what they had saved of the game.
    LostState,
    Walkover,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GameResult {
    /// Its number in a knock-out. Between two friends it is 0.
    pub game: usize,
    pub opponent: Person,
    pub outcome: Outcome,
    pub how: WonBy,
    /// The player's own wins first. `None` at cards.
    pub score: Option<[u8; 2]>,
    /// The player's own move first in each. A staked series has them in the journal.
    pub throws: Vec<[u8; 2]>,
    pub stake: Option<super::orders::Settlement>,
}

/// Why a sitting, or one game of it, stopped.
#[derive(Debug, Clone)]
pub enum Stop {
    /// The games that were wanted have been played, or the knock-out is over.
    Done,
    /// This player chose to leave.
    Left,
    Hangup(Hangup),
    /// The guest said why they left.
    Excused(Excuse),
    /// The connection did not come back.
    Lost,
    /// A message that needs no choice did not come.
    Silent,
    Foul(Foul),
    /// This player was shown their own signature on a step that they had not saved.
    UnsavedStep,
    /// A series for a stake was taken back, or one of its players never moved.
    Unplayed,
    /// A reorg has taken the stakes out of the contract.
    Undone,
    /// Stakes that got no game have cost all the gas that they may.
    TooManyMisses,
    /// Another process has taken this sitting over, or the journal cannot be written.
    Failed(Error),
}

/// How a sitting ended.
#[derive(Debug, Clone)]
pub struct Ending {
    pub stop: Stop,
    pub interrupted: Interrupted,
    /// The peer may yet need the last turn of a finished game, which is worth waiting for a broken connection.
    pub owes_last_turn: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Interrupted {
    Nothing,
    /// A game with no stake, in which the next message was this player's or the opponent's.
    Game {
        was_own_turn: bool,
    },
    /// A series on which this player had yet to stake.
    Agreement,
    /// A series on which they had staked, and which had not begun.
    Offer,
    /// A knock-out in which the player was still in.
    KnockOut,
}

impl From<Foul> for Stop {
    fn from(foul: Foul) -> Self {
        Self::Foul(foul)
    }
}

impl Stop {
    /// `what` completes the sentence "Ben ...".
    pub(super) fn foul(what: &str) -> Self {
        Self::Foul(Foul(what.into()))
    }
}
