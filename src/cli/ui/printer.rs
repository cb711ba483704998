//! All output. A thread of its own does the writing, so a paused or closed terminal cannot delay a reveal.

use std::fmt::Display;
use std::io::{IsTerminal, Write, stderr, stdout};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use console::{Term, style};
use indicatif::ProgressBar;
use serde::Serialize;

use super::hints::hint;
use super::json;
use super::text::{date, wrapped};
use crate::Error;
use crate::rules::error::Problem;
use crate::system::clock;

/// Once this many outputs wait to be written, further news is dropped. Results are never dropped.
const MOST_QUEUED: usize = 10_000;

#[derive(Clone)]
pub struct Ui {
    queue: Sender<Output>,
    queued: Arc<AtomicUsize>,
    json_errors: Arc<AtomicBool>,
    is_log: Arc<AtomicBool>,
    /// What this copy's news is about.
    subject: Option<Arc<str>>,
}

#[derive(Clone, Copy)]
pub enum Stream {
    Results,
    News,
}

#[derive(Serialize)]
struct ErrorDocument<'a> {
    error: &'a str,
    hint: Option<String>,
}

enum Output {
    Text(Stream, String),
    /// Asks whether the last text was written.
    Flush(Sender<bool>),
    /// While the shell waits at its prompt, other output must appear above the prompt.
    AbovePrompt(Option<Sender<String>>),
    Spinner(Option<String>),
}

impl Ui {
    pub fn start() -> Self {
        let (queue, outputs) = mpsc::channel();
        let queued = Arc::<AtomicUsize>::default();
        let shared = queued.clone();
        std::thread::spawn(move || print(&outputs, &shared));
        Self { queue, queued, json_errors: Arc::default(), is_log: Arc::default(), subject: None }
    }

    /// A copy whose news starts with its subject, unless it names that anyway.
    pub fn about(&self, subject: String) -> Self {
        Self { subject: Some(subject.into()), ..self.clone() }
    }

    /// A log is read afterwards, so each piece of its news starts with the time.
    pub fn set_log(&self, is_log: bool) {
        self.is_log.store(is_log, Ordering::Relaxed);
    }

    pub fn is_log(&self) -> bool {
        self.is_log.load(Ordering::Relaxed)
    }

    fn push(&self, output: Output) {
        self.queued.fetch_add(1, Ordering::Relaxed);
        let _ = self.queue.send(output);
    }

    /// Waits until all earlier output is written. Gives false if the last write failed, as when a pipe was closed.
    pub fn flush(&self) -> bool {
        self.flush_within(Duration::MAX)
    }

    pub fn flush_within(&self, patience: Duration) -> bool {
        let (sender, answer) = mpsc::channel();
        self.push(Output::Flush(sender));
        answer.recv_timeout(patience).unwrap_or(false)
    }

    pub fn write(&self, stream: Stream, text: String) {
        if matches!(stream, Stream::Results) || self.queued.load(Ordering::Relaxed) < MOST_QUEUED {
            self.push(Output::Text(stream, text));
        }
    }

    /// Lines of a log. While nobody reads them they are dropped, so that they cannot fill the memory.
    pub fn log(&self, stream: Stream, lines: &str) {
        if !lines.is_empty() && self.queued.load(Ordering::Relaxed) < MOST_QUEUED {
            self.write(stream, lines.into());
        }
    }

    /// Prints a line of a game on stdout, and waits until it is written. Gives false if the write failed.
    pub fn say(&self, text: impl Display) -> bool {
        self.write(Stream::Results, format!("{text}\n"));
        self.flush()
    }

    /// A result, on stdout.
    pub fn answer(&self, as_json: bool, document: &impl Serialize, text: impl Display) {
        self.result(if as_json { json::to_line(document) } else { fitted(&Term::stdout(), text.to_string()) });
    }

    /// A result that is printed exactly as given, without wrapping.
    pub fn result(&self, text: String) {
        self.write(Stream::Results, text + "\n");
    }

    /// Progress, on stderr.
    pub fn news(&self, text: impl Display) {
        let mut text = format!("{text}\n");
        if let Some(subject) = self.subject.as_deref().filter(|subject| !text.to_lowercase().starts_with(subject)) {
            text = format!("[{subject}] {text}");
        }
        if self.is_log() {
            text = format!("{} {text}", date(clock::since_epoch().as_secs()));
        }
        self.write(Stream::News, fitted(&Term::stderr(), text));
    }

    pub fn warn(&self, text: impl Display) {
        self.news(format!("{} {text}", style("warning:").for_stderr().yellow().bold()));
    }

    /// Prints an error and its hint as a warning, for a command that goes on.
    pub fn warn_of(&self, error: &Error) {
        self.warn(error);
        self.hint(error);
    }

    pub fn print_error(&self, error: &Error) {
        if error.is(Problem::Declined) {
            self.news("You have not confirmed, so rps stops here.");
        } else {
            self.news(format!("{} {error}", style("error:").for_stderr().red().bold()));
            self.hint(error);
        }
        self.print_json_error(&error.to_string(), hint(error));
    }

    /// Prints clap's help or its usage error, which clap both returns as errors.
    pub fn explain_usage(&self, error: &clap::Error) {
        self.flush();
        if !error.use_stderr() {
            return drop(error.print());
        }
        let text = error.to_string();
        self.news(
            if console::colors_enabled_stderr() { error.render().ansi().to_string() } else { text.clone() }.trim_end(),
        );
        let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        self.print_json_error(&cause.split_whitespace().collect::<Vec<_>>().join(" "), Some("see `rps help`".into()));
        self.flush();
    }

    pub fn set_json_errors(&self, is_wanted: bool) {
        self.json_errors.store(is_wanted, Ordering::Relaxed);
    }

    fn print_json_error(&self, cause: &str, hint: Option<String>) {
        if self.json_errors.load(Ordering::Relaxed) {
            self.write(Stream::News, json::to_line(&ErrorDocument { error: cause, hint }) + "\n");
        }
    }

    fn hint(&self, error: &Error) {
        if let Some(hint) = hint(error) {
            self.news(format!("{} {hint}", style(" hint:").for_stderr().cyan()));
        }
    }

    pub fn print_above_prompt(&self, printer: Option<Sender<String>>) {
        self.flush();
        self.push(Output::AbovePrompt(printer));
    }

    /// `None` unless stderr is a terminal that can rewrite a line.
    pub fn spinner(&self) -> Option<Spinner> {
        let can_rewrite = stderr().is_terminal() && !is_dumb_terminal();
        can_rewrite.then(|| Spinner(self.clone())).inspect(|spinner| spinner.show(String::new()))
    }

    pub fn ring_bell(&self) {
        if stderr().is_terminal() {
            self.write(Stream::News, "\x07".into());
        }
    }
}

/// Whether the terminal can only print lines, and not move its cursor.
pub fn is_dumb_terminal() -> bool {
    std::env::var("TERM").map_or(true, |name| ["", "dumb", "unknown"].contains(&name.as_str()))
}

pub fn fitted(terminal: &Term, text: String) -> String {
    terminal.size_checked().map(|(_, columns)| wrapped(&text, columns.into())).unwrap_or(text)
}

/// A line that is rewritten in place. Dropping the spinner clears the line.
pub struct Spinner(Ui);

impl Spinner {
    pub fn show(&self, text: String) {
        self.0.push(Output::Spinner(Some(text)));
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.0.push(Output::Spinner(None));
    }
}

fn print(outputs: &Receiver<Output>, queued: &AtomicUsize) {
    let mut above_prompt = None::<Sender<String>>;
    let mut spinner = None::<ProgressBar>;
    let mut written = true;
    for output in outputs {
        queued.fetch_sub(1, Ordering::Relaxed);
        match output {
            Output::Text(stream, text) => {
                let write = |to: &mut dyn Write| to.write_all(text.as_bytes()).and_then(|()| to.flush()).is_ok();
                let write =
                    || if matches!(stream, Stream::Results) { write(&mut stdout()) } else { write(&mut stderr()) };
                written = match (&above_prompt, &spinner) {
                    (Some(printer), _) => printer.send(text.clone()).is_ok(),
                    (None, Some(spinner)) => spinner.suspend(write),
                    (None, None) => write(),
                };
            }
            Output::Flush(sender) => _ = sender.send(written),
            Output::AbovePrompt(printer) => above_prompt = printer,
            Output::Spinner(None) => {
                if let Some(spinner) = spinner.take() {
                    spinner.finish_and_clear();
                }
            }
            Output::Spinner(Some(text)) => {
                let spinner = spinner.get_or_insert_with(ProgressBar::new_spinner);
                spinner.enable_steady_tick(Duration::from_millis(120));
                spinner.set_message(text);
            }
        }
    }
}
