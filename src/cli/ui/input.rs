//! Asking the user, at a terminal or through a pipe.

use std::io::{BufRead, ErrorKind, IsTerminal, Read, Write, stdin, stdout};

use nix::sys::termios::{FlushArg, tcflush};
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{DefaultEditor, Editor, Helper};
use tokio::sync::Mutex;
use tokio::task::{JoinHandle, spawn_blocking};
use tokio_util::sync::CancellationToken;
use zeroize::Zeroizing;

use super::Ui;
use super::hidden::{HiddenInput, is_in_foreground};
use super::printer::Stream;
use crate::rules::error::{Problem, Remedy};
use crate::store::wallet::{is_start_of_phrase, parse_key_or_phrase};
use crate::{Error, Result};

/// The rest of a longer line is dropped.
const MAX_LINE_BYTES: u64 = 1 << 16;

pub fn at_terminal() -> bool {
    stdin().is_terminal() && stdout().is_terminal()
}

/// Drops what has been typed at a terminal and not read yet, so that it cannot answer a question that nobody has seen.
pub fn drop_earlier_keys() {
    // A pipe's lines are a script's answers, and this fails on a pipe.
    if is_in_foreground() {
        let _ = tcflush(stdin(), FlushArg::TCIFLUSH);
    }
}

/// A line from stdin without its ending. `None` at the end of input, or once `stop` is cancelled.
pub async fn next_line(stop: &CancellationToken) -> Option<String> {
    // A blocking read cannot be cancelled. If its caller gives up, the read goes on, and the next caller gets the line.
    static READING: Mutex<Option<JoinHandle<Option<String>>>> = Mutex::const_new(None);
    let mut reading = READING.lock().await;
    let line = tokio::select! {
        biased;
        () = stop.cancelled() => return None,
        line = reading.get_or_insert_with(|| spawn_blocking(read_line)) => line.ok().flatten(),
    };
    *reading = None;
    line
}

fn read_line() -> Option<String> {
    let mut input = stdin().lock();
    let mut line = Zeroizing::new(Vec::with_capacity(256));
    let length = input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok().filter(|length| *length > 0)?;
    if length as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n") {
        input.skip_until(b'\n').ok()?;
    }
    Some(String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
}

/// Reads a line at a terminal. A line with bytes that are not UTF-8, as a Latin-1 terminal sends, is asked for again.
pub fn edit_line<H: Helper>(editor: &mut Editor<H, DefaultHistory>, prompt: &str) -> rustyline::Result<String> {
    loop {
        match editor.readline(prompt) {
            Err(ReadlineError::Io(error)) if error.kind() == ErrorKind::InvalidData => {
                let _ = writeln!(stdout(), "That line was dropped: it was not UTF-8. Set the terminal to UTF-8.");
            }
            line => return line,
        }
    }
}

impl Ui {
    pub async fn ask_on(&self, stream: Stream, prompt: &str, stop: &CancellationToken) -> Option<String> {
        if at_terminal() {
            self.flush();
            let prompt = prompt.to_owned();
            return blocking(stop, move || edit_line(&mut DefaultEditor::new().ok()?, &prompt).ok()).await;
        }
        self.write(stream, prompt.to_owned());
        if !self.flush() {
            return None;
        }
        let line = next_line(stop).await;
        // A pipe does not echo the user's Enter.
        if !stdin().is_terminal() || line.is_none() {
            self.write(stream, "\n".into());
        }
        line
    }

    /// Asks for one line without echo. If no answer comes, `instead` is the error's hint.
    pub async fn ask_hidden(&self, prompt: &str, instead: &str, stop: &CancellationToken) -> Result<Zeroizing<String>> {
        let first_line = |typed: Zeroizing<String>| Zeroizing::new(typed.lines().next().unwrap_or_default().to_owned());
        let answer = if stdin().is_terminal() {
            self.hidden(stop).and_then(|input| input.ask(prompt)).map(first_line)
        } else {
            self.ask_on(Stream::News, prompt, stop).await.map(Zeroizing::new)
        };
        answer.ok_or_else(|| Error::usage("no answer was given").with_hint(instead))
    }

    /// Asks for a key, or for a mnemonic phrase on any number of lines. A phrase that arrives in pieces must end with
    /// an empty line, because the first twelve words of a longer phrase can be a valid phrase too.
    pub async fn ask_key_or_phrase(&self, stop: &CancellationToken) -> Result<Zeroizing<String>> {
        const PROMPT: &str = "Private key or mnemonic (hidden): ";
        let at_terminal = |input: HiddenInput| {
            let mut text = input.ask(PROMPT)?;
            let mut is_whole =
                text.ends_with('\n') && (!is_start_of_phrase(&text) || parse_key_or_phrase(&text, 0).is_ok());
            while !is_whole {
                let more = input.ask("Go on, and end with an empty line (hidden): ")?;
                is_whole = more.trim().is_empty();
                text.push_str(&more);
            }
            Some(text)
        };
        let through_a_pipe = async {
            let mut text = Zeroizing::new(self.ask_on(Stream::News, PROMPT, stop).await?);
            let has_more_lines = is_start_of_phrase(&text) && parse_key_or_phrase(&text, 0).is_err();
            while has_more_lines
                && let Some(more) = next_line(stop).await.map(Zeroizing::new).filter(|more| !more.trim().is_empty())
            {
                text.extend(["\n", &more]);
            }
            Some(text)
        };
        let answer = if stdin().is_terminal() { self.hidden(stop).and_then(at_terminal) } else { through_a_pipe.await };
        answer.ok_or_else(|| Error::usage("no answer was given").with_hint("type it, or give a file with --keystore"))
    }

    /// Asks for a match's secret. The answer may be all that `rps secret` printed. `None` if there is no answer.
    pub async fn ask_secret(&self, stop: &CancellationToken) -> Option<Zeroizing<String>> {
        const PROMPT: &str = "The secret (hidden): ";
        let answer = if stdin().is_terminal() {
            self.hidden(stop)?.ask(PROMPT)
        } else {
            let first = self.ask_on(Stream::News, PROMPT, stop).await?;
            if first.starts_with("move:") { next_line(stop).await } else { Some(first) }.map(Zeroizing::new)
        };
        answer.filter(|answer| !answer.trim().is_empty())
    }

    /// Hidden input blocks this thread and checks `stop` itself, so that echo is back on before the shell's next
    /// prompt.
    fn hidden(&self, stop: &CancellationToken) -> Option<HiddenInput> {
        self.flush();
        HiddenInput::open(stop.clone())
    }

    pub async fn confirm(&self, question: &str, stop: &CancellationToken) -> Result<()> {
        self.flush();
        drop_earlier_keys();
        let answer = self.ask_on(Stream::News, &format!("{question} [y/N] "), stop).await;
        let said_no = match answer.map(|answer| answer.trim().to_lowercase()).as_deref() {
            Some("y" | "yes") => return Ok(()),
            Some("n" | "no") => true,
            Some("") => at_terminal(),
            _ => false,
        };
        let error = Error::failed("not confirmed, so rps stops here").with_remedy(Remedy::Confirm);
        Err(if said_no { error.with_problem(Problem::Declined) } else { error })
    }
}

pub async fn blocking<T: Send + 'static>(
    stop: &CancellationToken,
    read: impl FnOnce() -> Option<T> + Send + 'static,
) -> Option<T> {
    tokio::select! {
        biased;
        () = stop.cancelled() => None,
        answer = spawn_blocking(read) => answer.ok().flatten(),
    }
}
