mod anvil;
mod artifacts;
mod flavour;
mod game;
mod invitation;
mod process;
mod proxy;
mod relay;
mod series;
mod table;
mod wire;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use anvil::*;
pub use artifacts::*;
pub use flavour::*;
pub use game::*;
pub use invitation::*;
pub use process::*;
pub use proxy::*;
pub use relay::*;
pub use series::*;
pub use table::*;
pub use wire::*;

/// Long enough that only a hang reaches it.
const PATIENCE: Duration = Duration::from_secs(120);

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn tool(name: &str) -> PathBuf {
    let path = checkout().join(".tools/bin").join(name);
    assert!(path.exists(), "{name} is missing: run scripts/setup");
    path
}

#[track_caller]
pub fn eventually(what: impl Fn() -> String, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {}", what());
        std::thread::sleep(Duration::from_millis(5));
    }
}
