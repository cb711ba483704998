//! What can befall a player's process during a seeded schedule, in any game.

use std::time::Duration;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::PlayerInput;
use crate::store::journal::Journal;
use crate::system::tasks::spawn_owned;

/// Lasts until it is dropped.
pub type Mishap = AbortOnDropHandle<()>;

fn up_to(longest: Duration, rng: &mut ChaCha8Rng) -> Duration {
    longest.mul_f64(rng.random())
}

/// Now and then the journal takes no writes, for up to an eighth of a window.
pub fn full_disk(journal: &Journal, window: Duration, seed: u64) -> Mishap {
    let journal = journal.clone();
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    spawn_owned(async move {
        loop {
            sleep(up_to(window, &mut rng)).await;
            set_full(&journal, true);
            sleep(up_to(window / 8, &mut rng)).await;
            set_full(&journal, false);
        }
    })
}

fn set_full(journal: &Journal, is_full: bool) {
    journal.read(|database| database.pragma_update(None, "query_only", is_full)).unwrap();
}

/// One process in eight gets SIGTERM at some time in its life.
pub fn signal(stop: &CancellationToken, input: &PlayerInput, life: Duration, rng: &mut ChaCha8Rng) -> Option<Mishap> {
    let delay = up_to(life, rng);
    let stop = stop.clone();
    let input = input.clone();
    rng.random_ratio(1, 8).then(|| {
        spawn_owned(async move {
            sleep(delay).await;
            stop.cancel();
            input.go_away();
        })
    })
}

/// One process in eight is not killed but suspended, and so keeps its games' locks for up to two windows.
pub fn suspension(journal: &Journal, window: Duration, rng: &mut ChaCha8Rng) -> Option<Mishap> {
    let length = up_to(window * 2, rng);
    if !rng.random_ratio(1, 8) {
        return None;
    }
    let locks: Vec<_> = journal.stakes().unwrap().iter().filter_map(|stake| journal.lock_game(&stake.game)).collect();
    Some(spawn_owned(async move {
        sleep(length).await;
        drop(locks);
    }))
}
