//! Ctrl-C, a closed terminal and `kill` all ask the running command to wind down.

use std::io::stdin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use nix::libc;
use nix::sys::termios::{SetArg, Termios, tcgetattr, tcsetattr};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::Accounts;
use crate::cli::ui::Ui;
use crate::cli::ui::risk::at_risk;
use crate::util::lock;
use crate::{Error, Result};

#[derive(Clone)]
pub struct Signals {
    command: Arc<Mutex<CancellationToken>>,
    /// Cancelled by every signal but Ctrl-C, which in the shell ends one command only.
    pub process: CancellationToken,
    terminal: Arc<Mutex<Option<Termios>>>,
}

impl Signals {
    pub fn listen(ui: Ui, accounts: Accounts) -> Result<Self> {
        let terminal = Arc::new(Mutex::new(tcgetattr(stdin()).ok()));
        let signals = Self { command: Arc::default(), process: CancellationToken::new(), terminal };
        for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
            // A process that was started under nohup, or in a script's background, is meant to play on.
            if is_ignored(kind) {
                continue;
            }
            let mut received =
                signal(kind).map_err(|why| Error::failed(format!("cannot listen for signals: {why}")))?;
            let signals = signals.clone();
            let ui = ui.clone();
            let accounts = accounts.clone();
            tokio::spawn(async move {
                while received.recv().await.is_some() {
                    if kind != SignalKind::interrupt() {
                        signals.process.cancel();
                    } else if lock(&signals.command).is_cancelled() {
                        // The spinner's line would stay on the screen.
                        drop(ui.spinner());
                        for risk in accounts.risks_of_leaving() {
                            ui.warn(at_risk(&risk));
                        }
                        ui.flush_within(Duration::from_secs(1));
                        signals.restore_terminal();
                        std::process::exit(1);
                    }
                    lock(&signals.command).cancel();
                    tracing::debug!("asked to stop");
                }
            });
        }
        Ok(signals)
    }

    /// Gives the token that the next signal cancels. A Ctrl-C after that ends the process at once.
    pub fn next_command(&self) -> CancellationToken {
        let stop = CancellationToken::new();
        *lock(&self.command) = stop.clone();
        if self.process.is_cancelled() {
            stop.cancel();
        }
        stop
    }

    /// A prompt that a signal cut short leaves the terminal raw.
    pub fn restore_terminal(&self) {
        if let Some(saved) = &*lock(&self.terminal)
            && tcgetattr(stdin()).is_ok_and(|now| now.local_flags != saved.local_flags)
            // From the background, setting it would suspend this process.
            && nix::unistd::tcgetpgrp(stdin()) == Ok(nix::unistd::getpgrp())
        {
            let _ = tcsetattr(stdin(), SetArg::TCSANOW, saved);
        }
    }
}

fn is_ignored(kind: SignalKind) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(kind.as_raw_value(), std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
