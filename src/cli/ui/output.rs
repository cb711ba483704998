//! All that reaches the terminal. A closed pipe or terminal is no reason to stop: a reveal may still be due.

use std::fmt::Display;
use std::io::{IsTerminal, Write, stderr, stdout};
use std::sync::Mutex;
use std::sync::mpsc::Sender;
use std::time::Duration;

use comfy_table::Table;
use comfy_table::presets::NOTHING;
use console::{Term, style};
use indicatif::{ProgressBar, ProgressStyle};

use crate::util::text::{printable_json, wrapped};
use crate::{Error, lock};

/// Set while the shell waits at its prompt, above which all else must appear.
static ABOVE_PROMPT: Mutex<Option<Sender<String>>> = Mutex::new(None);
static SPINNER: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// A result, on stdout. False if nobody reads it any more.
pub fn say(text: impl Display) -> bool {
    emit(&mut stdout(), format!("{text}\n"))
}

pub fn answer(as_json: bool, json: &serde_json::Value, text: impl Display) {
    if as_json {
        say(printable_json(json))
    } else {
        say(text)
    };
}

/// Progress, on stderr.
pub fn news(text: impl Display) {
    let text = format!("{text}\n");
    let terminal = Term::stderr().size_checked();
    emit(&mut stderr(), terminal.map(|(_, columns)| wrapped(&text, columns.into())).unwrap_or(text));
}

pub fn warn(text: impl Display) {
    news(format!("{} {text}", style("warning:").for_stderr().yellow().bold()));
}

pub fn complain(error: &Error) {
    news(format!("{} {error}", style("error:").for_stderr().red().bold()));
    if let Some(hint) = error.hint() {
        news(format!("{} {hint}", style(" hint:").for_stderr().cyan()));
    }
}

pub fn emit(stream: &mut dyn Write, text: String) -> bool {
    if let Some(printer) = &*lock(&ABOVE_PROMPT) {
        return printer.send(text).is_ok();
    }
    let mut write = || stream.write_all(text.as_bytes()).and_then(|()| stream.flush()).is_ok();
    match &*lock(&SPINNER) {
        Some(spinner) => spinner.suspend(write),
        None => write(),
    }
}

pub fn print_above_prompt(printer: Option<Sender<String>>) {
    *lock(&ABOVE_PROMPT) = printer;
}

/// A line that is rewritten in place, until this is dropped.
pub struct Spinner(ProgressBar);

impl Spinner {
    /// `None` off a terminal.
    pub fn start() -> Option<Self> {
        let bar = stderr().is_terminal().then(ProgressBar::new_spinner)?;
        bar.enable_steady_tick(Duration::from_millis(120));
        *lock(&SPINNER) = Some(bar.clone());
        Some(Self(bar))
    }

    pub fn show(&self, text: String) {
        self.0.set_message(text);
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.0.finish_and_clear();
        *lock(&SPINNER) = None;
    }
}

/// It draws nothing off a terminal.
pub fn progress_bar(games: u64) -> ProgressBar {
    let look = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} games, {eta} left")
        .expect("the template is valid");
    ProgressBar::new(games).with_style(look).with_finish(indicatif::ProgressFinish::AndClear)
}

pub fn width() -> usize {
    let declared = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    Term::stdout().size_checked().map(|(_, columns)| columns.into()).or(declared).unwrap_or(80)
}

/// Aligned columns, under a header if it has any text.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = Table::new();
    table.load_style(NOTHING).add_rows(rows);
    if header != [""; N] {
        table.set_header(header);
    }
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 1)));
    table.trim_fmt()
}
