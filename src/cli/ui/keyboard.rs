//! A series' moves, as they are typed unechoed or piped in.

use std::io::{IsTerminal, stdin};
use std::thread::JoinHandle;

use tokio::sync::{Mutex, mpsc};
use tokio_util::sync::CancellationToken;

use super::Ui;
use super::hidden::HiddenInput;
use super::input::next_line;
use crate::game::rules::Moves;
use crate::stakes::PlayerInput;

/// The right to read moves. Several series get it in turn, and each keeps it to its end.
pub async fn take() -> impl Sized {
    static KEYBOARD: Mutex<()> = Mutex::const_new(());
    KEYBOARD.lock().await
}

pub fn is_present() -> bool {
    stdin().is_terminal()
}

/// Reads the terminal until it is dropped, so that a move typed early is hidden too.
struct Typing {
    lines: mpsc::UnboundedReceiver<String>,
    stop: CancellationToken,
    reader: Option<JoinHandle<()>>,
}

impl Typing {
    fn start() -> Self {
        let (sender, lines) = mpsc::unbounded_channel();
        let stop = CancellationToken::new();
        let reader = HiddenInput::open(stop.clone()).map(|input| {
            std::thread::spawn(move || {
                while let Some(typed) = input.next() {
                    for line in typed.lines() {
                        let _ = sender.send(line.to_owned());
                    }
                }
            })
        });
        Self { lines, stop, reader }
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

impl Ui {
    /// Passes on moves until the input ends. A pipe is read only as far as moves are wanted, since a script's next
    /// command may follow them.
    pub async fn take_moves(&self, input: &PlayerInput, moves: &Moves) {
        let mut typing = is_present().then(Typing::start);
        if typing.is_some() {
            input.start_typing();
        }
        loop {
            let line = match &mut typing {
                Some(typing) => typing.lines.recv().await,
                None => {
                    input.wanted().await;
                    next_line(&CancellationToken::new()).await
                }
            };
            let Some(line) = line else { break };
            match moves.find(&line).or_else(|_| moves.guess(line.trim())) {
                Ok(choice) => input.choose(choice as u8),
                Err(_) if line.trim().is_empty() => {}
                Err(_) if line.trim().eq_ignore_ascii_case("resign") => return input.resign(),
                Err(error) => self.warn_of(&error.and("nothing is lost, so give another, or `resign`")),
            }
        }
        self.warn("the input has ended, so any further moves are made for you at random");
        input.go_away();
    }
}
