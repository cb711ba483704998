//! Reading from a terminal without echo. A paste is read to its end, so that no part of it reaches the user's shell and
//! its history.

use std::fs::OpenOptions;
use std::io::{Stdin, Write, stderr, stdin};
use std::os::fd::AsFd;

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::termios::{LocalFlags, SetArg, SpecialCharacterIndices, Termios, tcgetattr, tcsetattr};
use nix::unistd::{getpgrp, tcgetpgrp};
use tokio_util::sync::CancellationToken;
use zeroize::Zeroizing;

/// A paste is over after this many milliseconds of quiet.
const QUIET: u16 = 100;
const MAX_BYTES: usize = 1 << 16;
const CTRL_D: u8 = 4;
const CTRL_U: u8 = 21;
const BACKSPACES: [u8; 2] = [8, 127];

/// Turns the terminal's echo off until it is dropped.
pub struct HiddenInput {
    terminal: Stdin,
    saved: Termios,
    stop: CancellationToken,
}

impl HiddenInput {
    pub fn open(stop: CancellationToken) -> Option<Self> {
        let terminal = stdin();
        let saved = tcgetattr(stdin()).ok()?;
        let mut quiet = saved.clone();
        quiet.local_flags -= LocalFlags::ECHO | LocalFlags::ICANON;
        quiet.control_chars[SpecialCharacterIndices::VMIN as usize] = 1;
        quiet.control_chars[SpecialCharacterIndices::VTIME as usize] = 0;
        tcsetattr(&terminal, SetArg::TCSANOW, &quiet).ok()?;
        Some(Self { terminal, saved, stop })
    }

    /// Gives a line with its ending, and whatever was pasted along with it. `None` if the user gives up.
    pub fn ask(&self, prompt: &str) -> Option<Zeroizing<String>> {
        show(prompt);
        let typed = self.next();
        show("\n");
        typed
    }

    /// Like `ask`, with no prompt.
    pub fn next(&self) -> Option<Zeroizing<String>> {
        self.read().map(|bytes| Zeroizing::new(String::from_utf8_lossy(&bytes).into_owned()))
    }

    fn read(&self) -> Option<Zeroizing<Vec<u8>>> {
        let mut typed = Zeroizing::new(Vec::with_capacity(MAX_BYTES));
        let mut key = [0];
        while !self.stop.is_cancelled() {
            match poll(&mut [PollFd::new(self.terminal.as_fd(), PollFlags::POLLIN)], QUIET) {
                Ok(0) if typed.contains(&b'\n') => return Some(typed),
                Ok(0) | Err(nix::errno::Errno::EINTR) => continue,
                _ => nix::unistd::read(&self.terminal, &mut key).ok().filter(|length| *length == 1)?,
            };
            match key[0] {
                CTRL_D if typed.is_empty() => return None,
                CTRL_U => typed.clear(),
                // A backspace removes a whole UTF-8 character: its continuation bytes, and then its first byte.
                key if BACKSPACES.contains(&key) => while typed.pop().is_some_and(|byte| byte & 0xC0 == 0x80) {},
                b'\r' | b'\n' => typed.push(b'\n'),
                key if typed.len() < MAX_BYTES => typed.push(key),
                _ => {}
            }
        }
        None
    }
}

impl Drop for HiddenInput {
    fn drop(&mut self) {
        // TCSAFLUSH also discards any input that has not been read.
        let _ = tcsetattr(&self.terminal, SetArg::TCSAFLUSH, &self.saved);
    }
}

/// Writes to the terminal itself, so that a prompt is seen even if stderr is redirected.
fn show(text: &str) {
    let written = OpenOptions::new().write(true).open("/dev/tty").and_then(|mut tty| tty.write_all(text.as_bytes()));
    let _ = written.or_else(|_| stderr().write_all(text.as_bytes()));
}

/// A process in the background is suspended if it reads its terminal or changes its settings, and a suspended process
/// cannot look after a stake. A terminal that does not control this process has no background.
pub fn is_in_foreground() -> bool {
    tcgetpgrp(stdin()).map_or(true, |group| group == getpgrp())
}
