//! What a player types or pipes in during a game. Unlike a prompt's, these reads can be given up at any moment, as when the
//! opponent leaves.

use std::io::{IsTerminal, stdin};
use std::thread::JoinHandle;

use tokio::sync::{Mutex, mpsc};
use tokio_util::sync::CancellationToken;

use super::Ui;
use super::hidden::HiddenInput;
use super::input::next_line;
use crate::chain::stakes::PlayerInput;
use crate::rules::moves::Moves;
use crate::rules::text::folded;

/// The right to read moves. Several series get it in turn, and each keeps it to its end.
pub async fn take() -> impl Sized {
    static KEYBOARD: Mutex<()> = Mutex::const_new(());
    KEYBOARD.lock().await
}

pub fn is_present() -> bool {
    stdin().is_terminal()
}

/// The lines of stdin. A terminal is read until this is dropped, so that a move typed early is hidden too.
pub struct Lines(Option<Typing>);

struct Typing {
    lines: mpsc::UnboundedReceiver<String>,
    stop: CancellationToken,
    reader: Option<JoinHandle<()>>,
}

impl Lines {
    pub fn hidden() -> Self {
        Self::start(HiddenInput::open)
    }

    pub fn visible() -> Self {
        Self::start(HiddenInput::open_visible)
    }

    fn start(open: fn(CancellationToken) -> Option<HiddenInput>) -> Self {
        let stop = CancellationToken::new();
        Self(open(stop.clone()).map(|input| {
            let (sender, lines) = mpsc::unbounded_channel();
            let reader = std::thread::spawn(move || {
                while let Some(line) = input.next_line() {
                    let _ = sender.send(line.trim_end_matches('\n').to_owned());
                }
            });
            Typing { lines, stop, reader: Some(reader) }
        }))
    }

    /// `None` at the end of the input.
    pub async fn next(&mut self) -> Option<String> {
        match &mut self.0 {
            Some(typing) => typing.lines.recv().await,
            None => next_line(&CancellationToken::new()).await,
        }
    }
}

/// The terminal must be as it was before the shell's prompt comes back.
impl Drop for Typing {
    fn drop(&mut self) {
        self.stop.cancel();
        if let Some(reader) = self.reader.take() {
            let _ = reader.join();
        }
    }
}

/// Why no more moves come from the player.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NoMoreMoves {
    InputEnded,
    Resigned,
    Quit,
}

/// A line that was typed in a series.
pub enum Typed {
    Move(u8),
    Last(NoMoreMoves),
    Unknown(crate::Error),
    Nothing,
}

impl Typed {
    /// A move wins over a word that is spelt the same.
    pub fn read(line: &str, moves: &Moves) -> Self {
        match (moves.find(line).or_else(|_| moves.guess(line.trim())), folded(line.trim()).as_str()) {
            (Ok(choice), _) => Self::Move(choice as u8),
            (_, "") => Self::Nothing,
            (_, "resign") => Self::Last(NoMoreMoves::Resigned),
            (_, "q" | "quit" | "exit") => Self::Last(NoMoreMoves::Quit),
            (Err(unknown), _) => Self::Unknown(unknown.and("nothing is lost, so give another, or `resign`")),
        }
    }
}

impl Ui {
    /// Passes on moves. A pipe is read only as far as moves are wanted, since a script's next command may follow them.
    pub async fn take_moves(&self, lines: &mut Lines, input: &PlayerInput, moves: &Moves) -> NoMoreMoves {
        if lines.0.is_some() {
            input.start_typing();
        }
        loop {
            if lines.0.is_none() {
                input.wanted().await;
            }
            let Some(line) = lines.next().await else { return NoMoreMoves::InputEnded };
            match Typed::read(&line, moves) {
                Typed::Move(choice) => input.choose(choice),
                Typed::Last(why) => return why,
                Typed::Unknown(error) => self.warn_of(&error),
                Typed::Nothing => {}
            }
        }
    }
}
