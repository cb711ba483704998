//! The whole terminal, for a display that is redrawn in place. The terminal may close at any moment, and that must
//! neither end the process nor keep it busy, because games may be running behind the screen.

use std::io::{Write, stdout};
use std::sync::mpsc;
use std::time::Duration;

use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::execute;
use ratatui::crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::{Frame, Terminal};

use super::Ui;
use super::hidden::{HiddenInput, Key};
use crate::{Error, Result};

const CTRL_C: u8 = 3;
const ESCAPE: u8 = 27;

/// Takes over the terminal until it is dropped. Meanwhile all other output is kept for `latest_notice`.
pub struct Screen<'a> {
    ui: &'a Ui,
    terminal: Terminal<CrosstermBackend<LossyStdout>>,
    /// crossterm's own reader of keys would spin for ever on a closed terminal.
    keys: HiddenInput,
    notices: mpsc::Receiver<String>,
}

impl<'a> Screen<'a> {
    pub fn open(ui: &'a Ui) -> Result<Self> {
        let keys = HiddenInput::open_for_screen().ok_or_else(|| cannot_draw("there is no terminal"))?;
        let terminal = Terminal::new(CrosstermBackend::new(LossyStdout)).map_err(cannot_draw)?;
        let (sender, notices) = mpsc::channel();
        ui.print_above_prompt(Some(sender));
        let _ = execute!(LossyStdout, EnterAlternateScreen);
        Ok(Self { ui, terminal, keys, notices })
    }

    pub fn draw(&mut self, render: impl FnOnce(&mut Frame)) -> Result<()> {
        self.terminal.draw(render).map(drop).map_err(cannot_draw)
    }

    /// The last thing that was printed since the previous call, as one line.
    pub fn latest_notice(&self) -> Option<String> {
        self.notices.try_iter().last().map(|said| console::strip_ansi_codes(&said).replace('\n', " "))
    }

    /// Whether `q`, Esc or Ctrl-C has been pressed, or the terminal has closed.
    pub fn wants_to_quit(&self) -> bool {
        let mut last = None;
        loop {
            match self.keys.key_within(Duration::ZERO) {
                Key::Byte(b'q' | CTRL_C) | Key::Closed => return true,
                Key::Byte(byte) => last = Some(byte),
                // An arrow key sends Esc too, but with more bytes after it.
                Key::None => return last == Some(ESCAPE),
            }
        }
    }
}

impl Drop for Screen<'_> {
    fn drop(&mut self) {
        let _ = execute!(LossyStdout, LeaveAlternateScreen);
        self.ui.print_above_prompt(None);
    }
}

fn cannot_draw(why: impl std::fmt::Display) -> Error {
    Error::failed(format!("cannot draw the screen: {why}"))
}

/// Ignores failed writes. ratatui reports one with `eprintln!`, which panics on a closed terminal.
struct LossyStdout;

impl Write for LossyStdout {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let _ = stdout().write_all(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        let _ = stdout().flush();
        Ok(())
    }
}
