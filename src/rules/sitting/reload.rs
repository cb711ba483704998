//! A page is reloaded without its player meaning anything by it. So it draws the whole position, where a terminal tells
//! each event, and its new machine must not take starting for a yes.

use super::{Begun, SignedGame, Sitting};

impl Sitting {
    /// Unless the player had said yes to another game already, they are asked first.
    pub fn after_reload(mut self) -> Self {
        if self.state.next_seed.is_none() && !self.results.is_empty() {
            self.yeses = 0;
        }
        self
    }

    /// The host's, once they have been heard.
    #[cfg(feature = "web")]
    pub fn terms(&self) -> Option<&crate::rules::invitation::Proposal> {
        self.state.terms.as_ref()
    }

    /// The latest game with no stake, whether or not it is over.
    pub fn latest_game(&self) -> Option<(&Begun, &SignedGame)> {
        Some((self.state.game.as_ref()?, &self.game.as_ref()?.signed))
    }
}
