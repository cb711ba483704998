//! What a signal means. No signal but a repeated Ctrl-C ever makes rps leave a stake.
//!
//! To *wind down* is to stake nothing new, take back offers, and play out the games that have begun.

use std::io::stdin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use nix::libc;
use nix::sys::termios::{SetArg, Termios, tcgetattr, tcsetattr};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::Accounts;
use crate::cli::ui::Ui;
use crate::cli::ui::hidden::is_in_foreground;
use crate::cli::ui::risk::at_risk;
use crate::system::lock;
use crate::{Error, Result};

/// The signals that a person sends from the keyboard: Ctrl-C and Ctrl-\.
const INTERRUPTS: [SignalKind; 2] = [SignalKind::interrupt(), SignalKind::quit()];
/// The signals of `kill` and of a closed terminal. One event can bring several of them.
const TERMINATIONS: [SignalKind; 2] = [SignalKind::terminate(), SignalKind::hangup()];

#[derive(Debug, PartialEq, Eq)]
enum Meaning {
    /// The present command winds down. A shell then shows its prompt again.
    EndCommand,
    /// Everything winds down, and nobody is there to choose moves.
    EndProcess,
    LeaveAtOnce,
}

/// `was_interrupted` holds once the present command has had an interrupt.
fn meaning(signal: SignalKind, was_interrupted: bool) -> Meaning {
    if TERMINATIONS.contains(&signal) {
        Meaning::EndProcess
    } else if was_interrupted {
        Meaning::LeaveAtOnce
    } else {
        Meaning::EndCommand
    }
}

#[derive(Default)]
struct RunningCommand {
    stop: CancellationToken,
    was_interrupted: bool,
}

#[derive(Clone)]
pub struct Signals {
    command: Arc<Mutex<RunningCommand>>,
    /// Cancelled when the whole process is to wind down.
    pub process: CancellationToken,
    terminal: Arc<Mutex<Option<Termios>>>,
    ui: Ui,
    accounts: Accounts,
}

impl Signals {
    pub fn listen(ui: Ui, accounts: Accounts) -> Result<Self> {
        let terminal = Arc::new(Mutex::new(tcgetattr(stdin()).ok()));
        let signals = Self { command: Arc::default(), process: CancellationToken::new(), terminal, ui, accounts };
        // A process that was started under nohup, or in a script's background, is meant to play on.
        for kind in INTERRUPTS.into_iter().chain(TERMINATIONS).filter(|kind| !is_ignored(*kind)) {
            let mut received =
                signal(kind).map_err(|why| Error::failed(format!("cannot listen for signals: {why}")))?;
            let signals = signals.clone();
            tokio::spawn(async move {
                while received.recv().await.is_some() {
                    signals.handle(kind);
                }
            });
        }
        Ok(signals)
    }

    fn handle(&self, signal: SignalKind) {
        let mut command = lock(&self.command);
        match meaning(signal, command.was_interrupted) {
            Meaning::EndCommand => command.was_interrupted = true,
            Meaning::EndProcess => self.process.cancel(),
            Meaning::LeaveAtOnce => self.leave(),
        }
        command.stop.cancel();
        tracing::debug!("asked to stop");
    }

    fn leave(&self) -> ! {
        // The spinner's line would stay on the screen.
        drop(self.ui.spinner());
        let risks: Vec<String> = self.accounts.risks_of_leaving().iter().map(at_risk).collect();
        if !risks.is_empty() {
            self.ui.print_error(&Error::failed("left before the game ended").with_hint(risks.join("\n")));
        }
        self.ui.flush_within(Duration::from_secs(1));
        self.restore_terminal();
        std::process::exit(1);
    }

    /// Gives the token that the next signal cancels. The count of interrupts starts afresh.
    pub fn next_command(&self) -> CancellationToken {
        let mut command = lock(&self.command);
        if !self.process.is_cancelled() {
            *command = RunningCommand::default();
        }
        command.stop.clone()
    }

    /// A prompt that a signal cut short leaves the terminal raw.
    pub fn restore_terminal(&self) {
        if let Some(saved) = &*lock(&self.terminal)
            && tcgetattr(stdin()).is_ok_and(|now| now.local_flags != saved.local_flags)
            && is_in_foreground()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_second_interrupt_leaves() {
        let meanings = |signal| [false, true].map(|was_interrupted| meaning(signal, was_interrupted));
        for signal in INTERRUPTS {
            assert_eq!(meanings(signal), [Meaning::EndCommand, Meaning::LeaveAtOnce]);
        }
        for signal in TERMINATIONS {
            assert_eq!(meanings(signal), [Meaning::EndProcess, Meaning::EndProcess]);
        }
    }
}
