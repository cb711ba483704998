//! Ctrl-C, a closed terminal and `kill` all ask the running command to wind down.

use std::io::stdin;
use std::sync::{Arc, Mutex};

use nix::sys::termios::{SetArg, Termios, tcgetattr, tcsetattr};
use tokio::signal::unix::{SignalKind, signal};

use crate::cli::ui::narrator;
use crate::wager::Stop;
use crate::{Error, Result, lock};

#[derive(Clone)]
pub struct Signals {
    command: Arc<Mutex<Stop>>,
    /// Asked by every signal but Ctrl-C, which in the shell ends one command only.
    pub process: Stop,
    terminal: Arc<Mutex<Option<Termios>>>,
}

impl Signals {
    pub fn listen() -> Result<Self> {
        let listen = |kind| signal(kind).map_err(|why| Error::failed(format!("cannot listen for signals: {why}")));
        let (mut interrupt, mut terminate, mut hangup) =
            (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?, listen(SignalKind::hangup())?);
        let signals = Self {
            command: Arc::default(),
            process: Stop::default(),
            terminal: Arc::new(Mutex::new(tcgetattr(stdin()).ok())),
        };
        let shared = signals.clone();
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    _ = interrupt.recv() => if lock(&shared.command).requested() {
                        narrator::warn_of_risks();
                        shared.restore_terminal();
                        std::process::exit(1);
                    },
                    _ = terminate.recv() => shared.process.request(),
                    _ = hangup.recv() => shared.process.request(),
                }
                lock(&shared.command).request();
            }
        });
        Ok(signals)
    }

    /// The next signal asks this stop. A Ctrl-C after that ends the process at once.
    pub fn next_command(&self) -> Stop {
        let stop = Stop::default();
        *lock(&self.command) = stop.clone();
        if self.process.requested() {
            stop.request();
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
