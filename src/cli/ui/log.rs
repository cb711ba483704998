//! The debug log of requests and decisions.

use std::io::Write;

use tracing::Level;
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::fmt::time::uptime;
use tracing_subscriber::prelude::*;

use super::Ui;
use super::printer::Stream;

struct LogWriter(Ui);

impl Write for LogWriter {
    fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
        self.0.write(Stream::News, String::from_utf8_lossy(line).into_owned());
        Ok(line.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Starts the log if `verbose` or RUST_LOG asks for it. The log then stays on until the process ends.
pub fn start(ui: &Ui, verbose: bool) {
    let asked = || std::env::var("RUST_LOG").ok().filter(|levels| !levels.is_empty())?.parse().ok();
    let Some(levels) = verbose.then(|| Targets::new().with_default(Level::DEBUG)).or_else(asked) else { return };
    // Only rps's own lines are logged, because a library's can hold a URL with its API key.
    let ours = filter_fn(|event| event.target().starts_with("rps"));
    let ui = ui.clone();
    let lines = tracing_subscriber::fmt::layer()
        .with_ansi(false)
        .with_timer(uptime())
        .with_writer(move || LogWriter(ui.clone()));
    let _ = tracing_subscriber::registry().with(lines.with_filter(levels).with_filter(ours)).try_init();
}
