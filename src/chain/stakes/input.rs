//! Where a player's moves and wishes go into a running game, and where the player learns that a move is wanted.

use std::collections::VecDeque;
use std::time::Duration;

use alloy::primitives::Address;
use tokio::sync::{Mutex, watch};
use tokio::time::timeout;

use crate::chain::engine::Wakeup;
use crate::rules::moves::{Ask, Throw};
use crate::system::chooser::MoveChooser;
use crate::{Error, Result};

/// The player holds one clone, and the game's driver another.
#[derive(Clone, Default)]
pub struct PlayerInput(watch::Sender<Shared>);

#[derive(Default)]
struct Shared {
    /// Chosen, and not yet played.
    moves: VecDeque<u8>,
    intent: PlayerIntent,
    ask: Option<Ask>,
    wakeup: Option<Wakeup>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PlayerIntent {
    /// The next move to play.
    pub choice: Option<u8>,
    /// No more moves will come, so they are to be made at random.
    pub is_away: bool,
    pub resigns: bool,
    /// A person is typing the moves.
    pub is_person: bool,
}

// The player's side
impl PlayerInput {
    /// Waits until the game wants a move.
    pub async fn wanted(&self) -> Ask {
        self.wait_for(|shared| shared.ask).await
    }

    /// Waits until the game wants something other than `known`.
    pub async fn ask_other_than(&self, known: Option<Ask>) -> Option<Ask> {
        self.wait_for(|shared| (shared.ask != known).then_some(shared.ask)).await
    }

    /// Waits until one request for a move has gone unanswered for this long.
    pub async fn unanswered_for(&self, patience: Duration) {
        loop {
            let ask = self.wanted().await;
            let answered = self.wait_for(|shared| (shared.ask != Some(ask)).then_some(()));
            if timeout(patience, answered).await.is_err() {
                return;
            }
        }
    }

    /// Supplies a strategy's moves. It returns only if the strategy fails, and the player then counts as away.
    pub async fn play_by(&self, chooser: &Mutex<MoveChooser>, name_of: impl Fn(Address) -> String) -> Error {
        loop {
            let ask = self.wanted().await;
            let mut chooser = chooser.lock().await;
            if let Some(opponent) = ask.opponent {
                chooser.meet(&name_of(opponent));
            }
            if let Some(Throw { own, other }) = ask.last {
                chooser.observe(own, Some(other));
            }
            if let Some(score) = ask.score {
                chooser.set_score(score);
            }
            match chooser.choose_off_thread().await {
                Ok(choice) => self.choose(choice),
                Err(error) => {
                    self.go_away();
                    return if ask.opponent.is_some() { error.and("random moves finish the series") } else { error };
                }
            }
        }
    }

    /// A move that is chosen early is kept until it is wanted.
    pub fn choose(&self, choice: u8) {
        self.change(|shared| shared.moves.push_back(choice));
    }

    pub fn go_away(&self) {
        self.change(|shared| shared.intent.is_away = true);
    }

    pub fn start_typing(&self) {
        self.0.send_modify(|shared| shared.intent.is_person = true);
    }

    pub fn resign(&self) {
        self.change(|shared| shared.intent.resigns = true);
    }

    fn change(&self, change: impl FnOnce(&mut Shared)) {
        self.0.send_modify(|shared| {
            change(shared);
            shared.ask = None;
            if let Some(wakeup) = &shared.wakeup {
                wakeup.notify_one();
            }
        });
    }

    async fn wait_for<T>(&self, find: impl Fn(&Shared) -> Option<T>) -> T {
        let mut changes = self.0.subscribe();
        loop {
            if let Some(found) = find(&changes.borrow_and_update()) {
                return found;
            }
            changes.changed().await.expect("this sender keeps the channel open");
        }
    }
}

// The game's side
impl PlayerInput {
    /// For a game whose move goes with the stake. The move is not used up, so a stake that is tried afresh has the same.
    pub async fn first_move(&self) -> Result<u8> {
        self.ask(Some(Ask { throw: 1, last: None, score: None, opponent: None }));
        let answer = |shared: &Shared| match shared.moves.front() {
            Some(choice) => Some(Ok(*choice)),
            None => shared.intent.is_away.then(|| Err(Error::failed("no move was chosen, so nothing was staked"))),
        };
        self.wait_for(answer).await
    }

    /// What the player wants now. Any later change notifies `wakeup`.
    pub fn intent(&self, wakeup: &Wakeup) -> PlayerIntent {
        self.0.send_if_modified(|shared| {
            shared.wakeup = Some(wakeup.clone());
            false
        });
        let shared = self.0.borrow();
        PlayerIntent { choice: shared.moves.front().copied(), ..shared.intent }
    }

    /// Sets or clears the request for a move. Gives what the player is really asked, which is nothing while a chosen
    /// move is waiting or the player is away.
    pub fn ask(&self, ask: Option<Ask>) -> Option<Ask> {
        self.0.send_if_modified(|shared| {
            let ask = ask.filter(|_| shared.moves.is_empty() && !shared.intent.is_away);
            std::mem::replace(&mut shared.ask, ask) != ask
        });
        self.0.borrow().ask
    }

    /// The oldest chosen move has been played.
    pub fn spend_choice(&self) {
        self.0.send_modify(|shared| _ = shared.moves.pop_front());
    }
}
