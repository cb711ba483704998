//! The player's side of a series: where their moves and wishes go in, and where they learn that a move is wanted.

use std::collections::VecDeque;

use tokio::sync::watch;

use crate::Error;
use crate::chooser::MoveChooser;
use crate::engine::Wakeup;
use crate::game::rules::Throw;

/// Clones share it.
#[derive(Clone, Default)]
pub struct PlayerInput(watch::Sender<Held>);

#[derive(Default)]
struct Held {
    moves: VecDeque<u8>,
    intent: PlayerIntent,
    ask: Option<Ask>,
    wakeup: Option<Wakeup>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PlayerIntent {
    pub choice: Option<u8>,
    /// No more moves will come.
    pub is_away: bool,
    pub resigns: bool,
    pub leaves: bool,
}

/// A move is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ask {
    /// From 1.
    pub throw: u32,
    pub last: Option<Throw>,
}

impl PlayerInput {
    pub async fn wanted(&self) -> Ask {
        let mut held = self.0.subscribe();
        let ask = held.wait_for(|held| held.ask.is_some()).await.ok().and_then(|held| held.ask);
        ask.expect("this sender keeps the channel open")
    }

    /// Gives a mind's moves. It ends only if the mind fails, and random moves then finish the series.
    pub async fn play_by(&self, chooser: &mut MoveChooser) -> Error {
        loop {
            if let Some(Throw { own, other }) = self.wanted().await.last {
                chooser.observe(own, Some(other));
            }
            match chooser.choose_off_thread().await {
                Ok(choice) => self.choose(choice),
                Err(error) => {
                    self.go_away();
                    return error.and("random moves finish the series");
                }
            }
        }
    }

    /// Moves that come early wait their turn.
    pub fn choose(&self, choice: u8) {
        self.change(|held| held.moves.push_back(choice));
    }

    /// Moves are made at random from now on.
    pub fn go_away(&self) {
        self.change(|held| held.intent.is_away = true);
    }

    pub fn resign(&self) {
        self.change(|held| held.intent.resigns = true);
    }

    pub fn leave(&self) {
        self.change(|held| held.intent.leaves = true);
    }

    fn change(&self, change: impl FnOnce(&mut Held)) {
        self.0.send_modify(|held| {
            change(held);
            held.ask = None;
            held.wakeup.iter().for_each(|wakeup| wakeup.notify_one());
        });
    }

    /// Any later change wakes the engine.
    pub fn intent(&self, wakeup: &Wakeup) -> PlayerIntent {
        let mut intent = PlayerIntent::default();
        self.0.send_if_modified(|held| {
            held.wakeup = Some(wakeup.clone());
            intent = PlayerIntent { choice: held.moves.front().copied(), ..held.intent };
            false
        });
        intent
    }

    /// Gives what the player is now being asked, which is nothing while a move is waiting.
    pub fn ask(&self, ask: Option<Ask>) -> Option<Ask> {
        self.0.send_if_modified(|held| {
            let ask = ask.filter(|_| held.moves.is_empty() && !held.intent.is_away);
            std::mem::replace(&mut held.ask, ask) != ask
        });
        self.0.borrow().ask
    }

    pub fn spend_choice(&self) {
        self.0.send_modify(|held| _ = held.moves.pop_front());
    }
}
