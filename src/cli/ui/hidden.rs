//! Reading from a terminal without echo. A paste is read to its end, so that no part of it reaches the user's shell and
//! its history.

use std::cell::OnceCell;
use std::fs::OpenOptions;
use std::io::{Stdin, Write, stderr, stdin};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::termios::{LocalFlags, SetArg, SpecialCharacterIndices, Termios, tcgetattr, tcsetattr};
use nix::unistd::{getpgrp, tcgetpgrp};
use tokio_util::sync::CancellationToken;
use zeroize::Zeroizing;

/// A paste is over after this much quiet.
const QUIET: Duration = Duration::from_millis(100);
/// How often the terminal's settings are checked while no key comes.
const BETWEEN_CHECKS: Duration = Duration::from_millis(10);
const MAX_BYTES: usize = 1 << 16;
const CTRL_D: u8 = 4;
const CTRL_U: u8 = 21;
const BACKSPACES: [u8; 2] = [8, 127];

pub enum Key {
    Byte(u8),
    /// No key came in time.
    None,
    Closed,
}

/// Keeps the terminal's echo off until it is dropped.
pub struct HiddenInput {
    terminal: Stdin,
    /// The terminal's flags that are turned off.
    turned_off: LocalFlags,
    /// The settings to restore. They are taken when this process first has the terminal.
    saved: OnceCell<Termios>,
    stop: CancellationToken,
}

impl HiddenInput {
    /// `None` if stdin is not a terminal.
    pub fn open(stop: CancellationToken) -> Option<Self> {
        Self::without(LocalFlags::ECHO | LocalFlags::ICANON, stop)
    }

    /// Like `open`, but Ctrl-C and Ctrl-Z arrive as keys.
    pub fn open_for_screen() -> Option<Self> {
        Self::without(LocalFlags::ECHO | LocalFlags::ICANON | LocalFlags::ISIG, CancellationToken::new())
    }

    /// Leaves the echo on. Unlike a plain read, reading from this can be stopped.
    pub fn open_visible(stop: CancellationToken) -> Option<Self> {
        Self::without(LocalFlags::empty(), stop)
    }

    fn without(turned_off: LocalFlags, stop: CancellationToken) -> Option<Self> {
        let input = Self { terminal: stdin(), turned_off, saved: OnceCell::new(), stop };
        input.hide().ok().map(|()| input)
    }

    /// This is repeated before every read, since the user's shell turns the echo back on after Ctrl-Z.
    fn hide(&self) -> nix::Result<()> {
        let mut settings = tcgetattr(&self.terminal)?;
        if !is_in_foreground() || !settings.local_flags.intersects(self.turned_off) {
            return Ok(());
        }
        self.saved.get_or_init(|| settings.clone());
        settings.local_flags -= self.turned_off;
        settings.control_chars[SpecialCharacterIndices::VMIN as usize] = 1;
        settings.control_chars[SpecialCharacterIndices::VTIME as usize] = 0;
        tcsetattr(&self.terminal, SetArg::TCSANOW, &settings)
    }

    /// Waits up to `patience` for one byte.
    pub fn key_within(&self, patience: Duration) -> Key {
        if self.hide().is_err() {
            return Key::Closed;
        }
        let timeout = PollTimeout::try_from(patience).unwrap_or(PollTimeout::MAX);
        if poll(&mut [PollFd::new(self.terminal.as_fd(), PollFlags::POLLIN)], timeout) != Ok(1) {
            return Key::None;
        }
        if !is_in_foreground() {
            // The keys are for whichever program has the terminal now.
            std::thread::sleep(patience);
            return Key::None;
        }
        let mut byte = [0];
        match nix::unistd::read(&self.terminal, &mut byte) {
            Ok(1) => Key::Byte(byte[0]),
            Err(Errno::EINTR) => Key::None,
            Ok(_) | Err(_) => Key::Closed,
        }
    }

    /// Gives a line with its ending, and whatever was pasted along with it. `None` if the user gives up.
    pub fn ask(&self, prompt: &str) -> Option<Zeroizing<String>> {
        show(prompt);
        let typed = self.read(QUIET);
        show("\n");
        typed
    }

    /// Gives a line as soon as it ends, for a reader who will go on to read the rest of any paste.
    pub fn next_line(&self) -> Option<Zeroizing<String>> {
        self.read(Duration::ZERO)
    }

    /// Reads until a line has ended, and then no key has come for `quiet`.
    fn read(&self, quiet: Duration) -> Option<Zeroizing<String>> {
        let mut typed = Zeroizing::new(Vec::with_capacity(MAX_BYTES));
        let mut last_key = Instant::now();
        while !self.stop.is_cancelled() {
            if typed.contains(&b'\n') && last_key.elapsed() >= quiet {
                return Some(Zeroizing::new(String::from_utf8_lossy(&typed).into_owned()));
            }
            let key = match self.key_within(BETWEEN_CHECKS) {
                Key::Byte(key) => key,
                Key::None => continue,
                Key::Closed => return None,
            };
            last_key = Instant::now();
            match key {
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
        if let Some(saved) = self.saved.get().filter(|_| is_in_foreground()) {
            // TCSAFLUSH also discards any input that has not been read.
            let _ = tcsetattr(&self.terminal, SetArg::TCSAFLUSH, saved);
        }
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
