//! The lock that says which process is playing a game.

use std::fs::{File, TryLockError};
use std::path::PathBuf;

use super::{GameRef, Journal};
use crate::system::{files, lock};

/// Marks a game as this process's, until it is dropped or the process dies.
pub struct GameLock {
    journal: Journal,
    game: GameRef,
    file: Option<(File, PathBuf)>,
}

impl Journal {
    /// `None` if the game has an owner already, in this process or another.
    pub(crate) fn lock_game(&self, game: &GameRef) -> Option<GameLock> {
        if !lock(&self.0.locked_games).insert(game.clone()) {
            return None;
        }
        let mut held = GameLock { journal: self.clone(), game: game.clone(), file: None };
        // If the file cannot be made, no other process can hold it either.
        if let Some(path) = self.lock_path(game)
            && let Ok(file) = files::open_private(&path)
        {
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                return None;
            }
            held.file = Some((file, path));
        }
        Some(held)
    }

    /// Whether any process, this one included, owns the game.
    pub(crate) fn is_owned(&self, game: &GameRef) -> bool {
        let file = self.lock_path(game).and_then(|path| File::open(path).ok());
        lock(&self.0.locked_games).contains(game)
            || file.is_some_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn lock_path(&self, game: &GameRef) -> Option<PathBuf> {
        Some(self.0.path.as_ref()?.with_file_name("games").join(game.0.replace(':', "-")))
    }
}

impl GameLock {
    /// For a game that has ended. Until then the file must stay, or two processes could lock two files of one name.
    pub fn remove(self) {
        if let Some((_, path)) = &self.file {
            let _ = std::fs::remove_file(path);
        }
    }
}

impl Drop for GameLock {
    fn drop(&mut self) {
        lock(&self.journal.0.locked_games).remove(&self.game);
    }
}
