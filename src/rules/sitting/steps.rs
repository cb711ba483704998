//! A series or a card game with no chain, as one list of *steps*: the signed messages of both players, in order.

use alloy::signers::local::PrivateKeySigner;
use serde::{Deserialize, Serialize};

use super::unstaked::Begun;
use super::{Outcome, Stop, WonBy};
use crate::Result;
use crate::rules::cards::game::CardGame;
use crate::rules::commitment::Secret;
use crate::rules::invitation::cards::{CardEvent, HashChain, SignedCardGame};
use crate::rules::invitation::record::{CardRecord, InvitationRecord, SeriesRecord};
use crate::rules::invitation::series::Series;
use crate::rules::invitation::{Foul, Meeting, Message, Proposal};
use crate::rules::machine::Saved;
use crate::rules::series::turn::Role;

/// A player saves the opponent's steps only when signing their own next, and so may lack this many after a crash. That is
/// a turn and a concession in a series, or a whole attack at cards.
const MOST_UNSAVED_TURNS: usize = 3;
const MOST_UNSAVED_CARD_STEPS: usize = 128;

pub enum SignedGame {
    Series(Box<Series>),
    Cards(Box<Cards>),
}

pub struct Cards {
    pub table: SignedCardGame,
    seat: usize,
    chain: HashChain,
    /// The place that the player has chosen to attack next.
    pub place: Option<u8>,
    /// What has happened and is not told yet, each with the game after it.
    pub untold: Vec<(CardEvent, CardGame)>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedStep {
    message: Message,
    /// With a host's latest turn: the move and the salt that open its commitment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    secret: Option<(u8, String)>,
}

impl SignedGame {
    /// `None` for terms with a stake.
    pub fn new(terms: &Proposal, begun: &Begun) -> Option<Self> {
        let Begun { role, meeting, seed, .. } = begun;
        match terms {
            Proposal::Series(terms) => Some(Self::Series(Box::new(Series::new(terms, meeting, *role)))),
            Proposal::Cards(terms) => Some(Self::Cards(Box::new(Cards {
                table: SignedCardGame::new(*terms, meeting),
                seat: role.own_first([0, 1])[0],
                chain: HashChain::from_seed(*seed),
                place: None,
                untold: Vec::new(),
            }))),
            _ => None,
        }
    }

    pub fn restore(terms: &Proposal, begun: &Begun, steps: Vec<SavedStep>) -> Result<Self> {
        let mut game = Self::new(terms, begun).ok_or_else(Saved::damaged)?;
        for SavedStep { message, secret } in steps {
            game.replay(message).map_err(|_| Saved::damaged())?;
            if let (Self::Series(series), Some((choice, salt))) = (&mut game, secret) {
                series.secret = Some(Secret { choice, salt });
            }
        }
        if let Self::Cards(cards) = &mut game {
            cards.untold.clear();
        }
        Ok(game)
    }

    pub fn step_count(&self) -> usize {
        match self {
            Self::Series(series) => series.seen.turns().len() + usize::from(series.seen.concession().is_some()),
            Self::Cards(cards) => cards.table.steps.len(),
        }
    }

    fn step(&self, place: usize) -> Option<Message> {
        match self {
            Self::Series(series) if place == series.seen.turns().len() => {
                Some(Message::Concede(series.seen.concession()?.1))
            }
            Self::Series(series) => series.seen.turns().get(place).cloned().map(Message::Turn),
            Self::Cards(cards) => cards.table.steps.get(place).copied().map(Message::Step),
        }
    }

    pub fn steps_from(&self, first: usize) -> impl Iterator<Item = Message> {
        (first..).map_while(|place| self.step(place))
    }

    pub fn to_save(&self, message: Message) -> SavedStep {
        let secret = match (self, &message) {
            (Self::Series(series), Message::Turn(turn)) if Role::signer_of(turn.number) == Role::Host => {
                series.secret.clone().filter(|secret| secret.commitment() == turn.commitment)
            }
            _ => None,
        };
        SavedStep { message, secret: secret.map(|Secret { choice, salt }| (choice, salt)) }
    }

    /// All that an honest opponent can lack, and how many steps come before that.
    pub fn last_steps(&self) -> (usize, Vec<Message>) {
        let most = if let Self::Series(_) = self { MOST_UNSAVED_TURNS } else { MOST_UNSAVED_CARD_STEPS };
        let skipped = self.step_count().saturating_sub(most);
        (skipped, self.steps_from(skipped).collect())
    }

    /// Takes whatever is new in someone else's copy of the steps.
    pub fn merge(&mut self, skipped: usize, steps: Vec<Message>) -> Result<(), Stop> {
        if skipped > self.step_count() {
            return Err(Stop::UnsavedStep);
        }
        for (step, place) in steps.into_iter().zip(skipped..) {
            match self.step(place) {
                Some(known) if known == step => {}
                Some(_) => return Err(Stop::foul("has other steps of this game than were signed here")),
                None if self.replay(step)? => return Err(Stop::UnsavedStep),
                None => {}
            }
        }
        Ok(())
    }

    /// Takes either player's next step, and gives whether it is this player's.
    fn replay(&mut self, step: Message) -> Result<bool, Foul> {
        let is_own_turn = self.is_own_turn();
        if let (Self::Series(series), Message::Concede(signature)) = (&mut *self, &step)
            && is_own_turn
            && series.seen.concede(series.role, *signature)
        {
            return Ok(true);
        }
        match (&mut *self, step) {
            (Self::Series(series), Message::Turn(turn)) if is_own_turn => {
                series.seen.accept(turn).map_err(|why| Foul(format!("sent a turn that is not valid: {why}")))?;
            }
            (Self::Cards(cards), Message::Step(step)) if is_own_turn => cards.apply(step)?,
            (_, step @ (Message::Turn(_) | Message::Concede(_) | Message::Step(_))) => {
                return self.receive(step).map(|()| false);
            }
            _ => return Err(Foul::out_of_place()),
        }
        Ok(true)
    }

    pub fn receive(&mut self, message: Message) -> Result<(), Foul> {
        let is_own_turn = self.is_own_turn();
        match (self, message) {
            (Self::Series(series), message) => series.receive(message),
            (Self::Cards(cards), Message::Step(step)) if !is_own_turn => cards.apply(step),
            (Self::Cards(_), _) => Err(Foul::out_of_place()),
        }
    }

    /// Signs whatever is due, and gives the messages to send.
    pub fn act(&mut self, key: &PrivateKeySigner) -> Vec<Message> {
        match self {
            Self::Series(series) => series.act(key),
            Self::Cards(cards) => std::iter::from_fn(|| cards.sign_next(key)).collect(),
        }
    }

    pub fn tell_again(&mut self) {
        if let Self::Series(series) = self {
            series.tell_again();
        }
    }

    pub fn is_own_turn(&self) -> bool {
        match self {
            Self::Series(series) => series.is_own_turn(),
            Self::Cards(cards) => cards.table.seat_to_move() == Some(cards.seat),
        }
    }

    /// No more steps are due from either player.
    pub fn is_over(&self) -> bool {
        match self {
            Self::Series(series) => series.seen.is_over(),
            Self::Cards(cards) => cards.table.seat_to_move().is_none(),
        }
    }

    /// Whether the opponent owes a step that needs no choice.
    pub fn awaits_formality(&self) -> bool {
        match self {
            Self::Series(series) => series.awaits_formality(),
            Self::Cards(cards) => !self.is_over() && !self.is_own_turn() && cards.awaiting_choice().is_none(),
        }
    }

    /// The result that the messages so far give.
    pub fn outcome(&self) -> (Outcome, WonBy) {
        match self {
            Self::Series(series) => {
                let Series { seen, role, .. } = &**series;
                let how = if seen.transcript().winner().is_some() { WonBy::Score } else { WonBy::Resignation };
                (Outcome::of(seen.winner(), *role), how)
            }
            Self::Cards(cards) => {
                let outcome = match cards.table.game.and_then(|game| game.end).map(|end| end.winner()) {
                    None => Outcome::Unfinished,
                    Some(None) => Outcome::Draw,
                    Some(Some(seat)) if seat == cards.seat => Outcome::Win,
                    Some(Some(_)) => Outcome::Lose,
                };
                (outcome, WonBy::Score)
            }
        }
    }

    pub fn record(&self, terms: &Proposal, meeting: Meeting) -> Option<InvitationRecord> {
        match (self, terms) {
            (Self::Series(series), Proposal::Series(terms)) => Some(InvitationRecord::Series(SeriesRecord {
                terms: terms.clone(),
                meeting,
                signed: series.seen.signed(),
            })),
            (Self::Cards(cards), Proposal::Cards(terms)) => {
                Some(InvitationRecord::Cards(CardRecord { terms: *terms, meeting, steps: cards.table.steps.clone() }))
            }
            _ => None,
        }
    }
}

impl Cards {
    /// The game, if its attacker has more than one place to choose from.
    pub fn awaiting_choice(&self) -> Option<CardGame> {
        self.table.awaiting_attack().copied().filter(|game| game.end.is_none() && game.forced_place().is_none())
    }

    fn apply(&mut self, step: crate::rules::invitation::cards::CardStep) -> Result<(), Foul> {
        let event = self.table.apply(step).map_err(|why| Foul(format!("sent a step that is not valid: {why}")))?;
        self.untold.extend(event.zip(self.table.game));
        Ok(())
    }

    fn sign_next(&mut self, key: &PrivateKeySigner) -> Option<Message> {
        self.table.seat_to_move().filter(|seat| *seat == self.seat)?;
        let place = match self.table.awaiting_attack() {
            Some(game) => Some(game.forced_place().map(|place| place as u8).or(self.place.take())?),
            None => None,
        };
        let step = self.table.sign(place, &self.chain, key);
        self.apply(step).ok().map(|()| Message::Step(step))
    }
}
