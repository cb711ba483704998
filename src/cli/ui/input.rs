//! Asking the user, at a terminal or through a pipe.

use std::io::{BufRead, IsTerminal, Read, Write, stderr, stdin, stdout};

use rustyline::DefaultEditor;
use tokio::task::spawn_blocking;
use zeroize::Zeroizing;

use crate::cli::ui::output::emit;
use crate::wager::Stop;
use crate::{Error, Result};

/// The rest of a longer line is dropped.
const MAX_LINE_BYTES: u64 = 1 << 16;

pub fn at_terminal() -> bool {
    stdin().is_terminal() && stdout().is_terminal()
}

/// A line from stdin without its ending. `None` at the end of input, or once `stop` is asked.
pub async fn next_line(stop: &Stop) -> Option<String> {
    blocking(stop, || {
        let (mut input, mut line) = (stdin().lock(), Zeroizing::new(Vec::with_capacity(256)));
        let length =
            input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok().filter(|length| *length > 0)?;
        if length as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n').ok()?;
        }
        Some(String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
    })
    .await
}

/// Asks as part of a game, whose prompts belong to its output.
pub async fn ask(prompt: &str, stop: &Stop) -> Option<String> {
    ask_on(&mut stdout(), prompt, stop).await
}

async fn ask_on(stream: &mut dyn Write, prompt: &str, stop: &Stop) -> Option<String> {
    if at_terminal() {
        let prompt = prompt.to_owned();
        return blocking(stop, move || DefaultEditor::new().ok()?.readline(&prompt).ok()).await;
    }
    if !emit(stream, prompt.to_owned()) {
        return None;
    }
    let line = next_line(stop).await;
    // A pipe does not echo the user's Enter.
    if !stdin().is_terminal() || line.is_none() {
        emit(stream, "\n".into());
    }
    line
}

/// Asks without echo. `instead` says how to give the answer where nobody can be asked.
pub async fn ask_hidden(prompt: &str, instead: &str, stop: &Stop) -> Result<Zeroizing<String>> {
    let answer = if stdin().is_terminal() {
        let prompt = prompt.to_owned();
        blocking(stop, move || rpassword::prompt_password(prompt).ok()).await
    } else {
        ask_on(&mut stderr(), prompt, stop).await
    };
    answer.map(Zeroizing::new).ok_or_else(|| Error::usage("no answer was given").with_hint(instead))
}

pub async fn confirm(question: &str, stop: &Stop) -> Result<()> {
    let answer = ask_on(&mut stderr(), &format!("{question} [y/N] "), stop).await.unwrap_or_default();
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Error::failed("not confirmed, so nothing was done").with_hint("answer y, or add --yes")),
    }
}

pub async fn blocking<T: Send + 'static>(stop: &Stop, read: impl FnOnce() -> Option<T> + Send + 'static) -> Option<T> {
    tokio::select! {
        biased;
        () = stop.wait() => None,
        answer = spawn_blocking(read) => answer.ok().flatten(),
    }
}
