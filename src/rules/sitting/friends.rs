//! A sitting of two. Each conversation opens with what both have saved, so that a game that has begun is played on or
//! lost. A new game begins once both are ready.

use alloy::primitives::B256;
use rand::RngExt;

use super::seat::Seat;
use super::{Event, GameResult, Outcome, Sitting, Stop, WonBy};
use crate::rules::invitation::cards::HashChain;
use crate::rules::invitation::message::{Resume, SavedGame};
use crate::rules::invitation::{Foul, Meeting, Message, Proposal};
use crate::rules::series::turn::Role;

impl Sitting {
    fn role(&self) -> Role {
        if self.is_host() { Role::Host } else { Role::Guest }
    }

    /// The value of this player's `ready`, once it has a seed. At cards it commits to their hash chain.
    fn own_value(&self) -> Option<B256> {
        let seed = self.state.next_seed?;
        Some(if let Some(Proposal::Cards(_)) = self.state.terms { HashChain::from_seed(seed).tip() } else { seed })
    }

    pub(super) fn say_what_is_saved(&mut self) {
        let game = self.state.game.as_ref().zip(self.game.as_ref()).map(|(begun, game)| {
            let (skipped, steps) = game.signed.last_steps();
            SavedGame { values: begun.meeting.values, is_over: begun.is_over, skipped, steps }
        });
        self.send_if_understood(Message::Resume(Resume { ready: self.own_value(), game }));
        if let Some(peer) = self.peer.as_mut().filter(|peer| !peer.visitor.is_current) {
            // Such a peer saves nothing.
            peer.has_resumed = true;
            self.win_for_lost_state();
        }
    }

    pub(super) fn receive_from_friend(&mut self, message: Message) -> Result<(), Stop> {
        let is_in_a_game = self.unfinished_game().is_some();
        let Some(peer) = &mut self.peer else { return Ok(()) };
        match message {
            Message::Resume(resume) if !peer.has_resumed => {
                peer.has_resumed = true;
                self.go_on_from(resume)
            }
            _ if !peer.has_resumed => Err(Foul::out_of_place().into()),
            // With a stake, the friend may see a series end before this player has seen it begin.
            Message::Ready { value } if peer.value.is_none() && !is_in_a_game => {
                peer.value = Some(value);
                Ok(())
            }
            message @ (Message::Wallet(_) | Message::Gift { .. } | Message::Offer(_)) => {
                self.receive_in_agreement(message)
            }
            message if is_in_a_game => self.receive_step(message),
            // These can cross with whatever ended the last game.
            Message::Chosen | Message::Turn(_) | Message::Reveal(_) | Message::Concede(_) => Ok(()),
            _ => Err(Foul::out_of_place().into()),
        }
    }

    fn go_on_from(&mut self, Resume { ready, game: theirs }: Resume) -> Result<(), Stop> {
        let role = self.role();
        if let Some([own, other]) = theirs.as_ref().map(|game| role.own_first(game.values))
            && self.own_value() == Some(own)
        {
            // The friend heard this player's `ready`, but theirs was lost.
            self.begin_with(other);
        }
        let own_values = self.state.game.as_ref().map(|game| game.meeting.values);
        let is_about_to_begin = ready.is_some() && own_values.map(|values| role.own_first(values)[1]) == ready;
        match theirs {
            Some(game) if Some(game.values) == own_values => self.merge_steps(game.skipped, game.steps)?,
            _ if is_about_to_begin => {}
            _ if self.unfinished_game().is_some() => self.win_for_lost_state(),
            // A host's saves are kept with its ticket, so only a guest can have lost them.
            Some(game) if !self.is_host() && !game.is_over && self.state.given_up != Some(game.values) => {
                self.lose_for_lost_state(&game);
            }
            _ => {}
        }
        Ok(())
    }

    fn win_for_lost_state(&mut self) {
        if self.unfinished_game().is_some() && !self.end_if_decided() {
            self.end_game(Outcome::Win, WonBy::LostState);
        }
    }

    /// This is only the host's word, so it stays out of the all-time score.
    fn lose_for_lost_state(&mut self, game: &SavedGame) {
        let Some(opponent) = self.peer.as_ref().map(|peer| peer.visitor.person.clone()) else { return };
        self.state.given_up = Some(game.values);
        self.yeses = self.yeses.saturating_sub(1);
        let score = matches!(self.state.terms, Some(Proposal::Series(_))).then_some([0, 0]);
        let (outcome, how) = (Outcome::Lose, WonBy::LostState);
        self.add_result(GameResult { game: 0, opponent, outcome, how, score, throws: Vec::new(), stake: None });
    }

    pub(super) fn agree_on_next_game(&mut self) -> Result<(), Stop> {
        if self.is_in_a_game() {
            return Ok(());
        }
        if self.yeses == 0 {
            return if self.setup.games.is_some() { Err(Stop::Done) } else { Ok(()) };
        }
        let Some(peer) = self.peer.as_mut().filter(|peer| peer.has_resumed) else { return Ok(()) };
        let theirs = peer.value;
        if !std::mem::replace(&mut peer.knows_we_are_ready, true) {
            self.state.next_seed.get_or_insert_with(|| B256::new(self.rng.random()));
            self.own_value().into_iter().for_each(|value| self.send(Message::Ready { value }));
            if theirs.is_none() && !self.has_first_yeses {
                self.tell(Event::AwaitingAnswer);
            }
        }
        if let Some(value) = theirs {
            self.begin_with(value);
        }
        Ok(())
    }

    fn begin_with(&mut self, opponents_value: B256) {
        let role = self.role();
        let (Some(value), Some(seed), Some(peer)) = (self.own_value(), self.state.next_seed, &mut self.peer) else {
            return;
        };
        peer.value = None;
        peer.knows_we_are_ready = false;
        self.state.next_seed = None;
        self.state.friend = Some(Seat::of(&peer.visitor));
        let opponent = peer.visitor.person.clone();
        if let Some(Proposal::Stake(_)) = self.state.terms {
            return self.begin_agreement(0, role, opponent, 0);
        }
        let players = role.own_first([self.setup.identity.person(), opponent]);
        self.begin_game(0, role, Meeting { players, values: role.own_first([value, opponents_value]) }, seed);
    }
}
