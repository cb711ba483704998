//! The whole terminal, for a display that is redrawn in place. The terminal may close at any moment, and that must
//! neither end the process nor keep it busy, because games may be running behind the screen.

use std::io::{Write, stdout};
use std::sync::mpsc;
use std::time::Duration;

use console::{Term, truncate_str};

use super::Ui;
use super::hidden::{HiddenInput, Key};
use crate::{Error, Result};

const CTRL_C: u8 = 3;
const ESCAPE: u8 = 27;

/// Switches to the alternate screen, and hides the cursor.
const ENTER: &str = "\x1b[?1049h\x1b[?25l";
const LEAVE: &str = "\x1b[?25h\x1b[?1049l";

/// Takes over the terminal until it is dropped. Meanwhile all other output is kept for `latest_notice`.
pub struct Screen<'a> {
    ui: &'a Ui,
    /// What was last written, so that an unchanged frame costs nothing.
    frame: String,
    keys: HiddenInput,
    notices: mpsc::Receiver<String>,
}

impl<'a> Screen<'a> {
    pub fn open(ui: &'a Ui) -> Result<Self> {
        let keys = HiddenInput::open_for_screen()
            .ok_or_else(|| Error::failed("cannot draw the screen: there is no terminal"))?;
        let (sender, notices) = mpsc::channel();
        ui.print_above_prompt(Some(sender));
        write(ENTER);
        Ok(Self { ui, frame: String::new(), keys, notices })
    }

    /// `render` is given the width and the height, and gives the lines. A terminal that reports no size counts as 80 by 24.
    pub fn draw(&mut self, render: impl FnOnce(usize, usize) -> Vec<String>) {
        let (height, width) = Term::stdout().size();
        let lines = render(width.into(), height.into());
        let at_row =
            |(row, line): (u16, &String)| format!("\x1b[{row};1H\x1b[2K{}", truncate_str(line, width.into(), ""));
        let frame: String = (1..=height).zip(&lines).map(at_row).collect();
        if frame != self.frame {
            write(&frame);
            self.frame = frame;
        }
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
        write(LEAVE);
        self.ui.print_above_prompt(None);
    }
}

/// A failed write means that the terminal has closed, which `wants_to_quit` reports.
fn write(text: &str) {
    let _ = stdout().write_all(text.as_bytes()).and_then(|()| stdout().flush());
}
