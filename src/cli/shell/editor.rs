//! The shell's prompt at a terminal: editing, completion, history, and news above it.

use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};

use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Config, Context, ExternalPrinter};
use tokio_util::sync::CancellationToken;

use crate::cli::commands::{Cli, Command, play};
use crate::cli::help;
use crate::cli::ui::{Ui, input};
use crate::rules::amount::as_argument;
use crate::rules::text::looks_secret;
use crate::system::files;
use crate::{Error, Result};

const REMEMBERED: usize = 500;

pub struct Editor {
    /// `None` while a blocking thread has the editor and is reading a line.
    editor: Option<Box<rustyline::Editor<Completions, DefaultHistory>>>,
    printer: Option<Sender<String>>,
    history: Option<PathBuf>,
}

pub enum Typed {
    Line(String),
    Interrupt,
    End,
}

impl Editor {
    /// `history` is a file with a command on each line.
    pub fn new(history: Option<PathBuf>) -> Result<Self> {
        let config = Config::builder()
            .completion_type(CompletionType::List)
            .auto_add_history(true)
            .max_history_size(REMEMBERED)
            .map_err(Error::failed)?;
        let mut editor = rustyline::Editor::with_config(config.build()).map_err(Error::failed)?;
        if let Some(Ok(text)) = history.as_deref().map(std::fs::read_to_string) {
            for line in text.lines().filter(|line| !line.contains(char::is_control)) {
                let _ = editor.add_history_entry(line);
            }
        }
        // rustyline's printer can block until the next prompt, and that prompt first waits for rps's printing thread.
        // Calling the printer from a thread of its own avoids the deadlock.
        let printer = editor.create_external_printer().ok().map(|mut printer| {
            let (sender, receiver) = mpsc::channel();
            std::thread::spawn(move || {
                for text in receiver {
                    let _ = printer.print(text);
                }
            });
            sender
        });
        Ok(Self { editor: Some(Box::new(editor)), printer, history })
    }

    pub async fn read(&mut self, ui: &Ui, prompt: String, moves: Vec<String>, stop: &CancellationToken) -> Typed {
        let Some(mut editor) = self.editor.take() else { return Typed::End };
        editor.set_helper(Some(Completions { moves }));
        ui.print_above_prompt(self.printer.clone());
        let read = input::blocking(stop, move || Some((input::edit_line(&mut editor, &prompt), editor))).await;
        ui.print_above_prompt(None);
        let Some((line, editor)) = read else { return Typed::End };
        self.editor = Some(editor);
        match line {
            Ok(line) => Typed::Line(line),
            Err(ReadlineError::Interrupted) => Typed::Interrupt,
            Err(_) => Typed::End,
        }
    }

    /// Adds a parsed command to the history file, leaving out moves and anything else that could be secret.
    pub fn remember(&self, line: &str, cli: &Cli) {
        let wager = |verb: &str, wager: &play::WagerArgs| {
            wager.stake.or(wager.amount).map_or(verb.into(), |stake| format!("{verb} --stake {}", as_argument(stake)))
        };
        let safe = match &cli.command {
            Some(Command::Play(args)) => {
                wager("play", &args.wager)
                    + &args.best_of.map(|throws| format!(" --best-of {throws}")).unwrap_or_default()
            }
            Some(Command::Make(args)) => wager("make", &args.wager),
            Some(Command::Join(_)) => "join".into(),
            Some(Command::Rematch(_)) => "rematch".into(),
            Some(Command::Show(args)) => format!("show {}", args.index),
            _ => {
                if may_hold_a_secret(line, cli) {
                    return;
                }
                line.to_owned()
            }
        };
        if let Some(Ok(mut file)) = self.history.as_deref().map(files::open_private) {
            // No command depends on the history file, so a failed write is ignored.
            let _ = writeln!(file, "{safe}");
        }
    }
}

/// A node's URL counts as a secret, because it can hold an API key.
fn may_hold_a_secret(line: &str, Cli { options, .. }: &Cli) -> bool {
    options.rpc_url.is_some()
        || !options.backup_url.is_empty()
        || options.private_key.is_some()
        || options.password_file.is_some()
        || line.split_whitespace().any(looks_secret)
}

/// Completes commands, their flags, and this contract's moves.
struct Completions {
    moves: Vec<String>,
}

impl Completer for Completions {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..cursor].rfind(' ').map_or(0, |space| space + 1);
        let before = &line[..start];
        let typed = line[start..cursor].to_lowercase();
        let mut root = help::command();
        root.build();
        let command =
            before.split_whitespace().fold(&root, |command, word| command.find_subcommand(word).unwrap_or(command));
        let mut words: Vec<String> = if typed.starts_with('-') {
            command
                .get_arguments()
                .filter(|arg| !arg.is_hide_set())
                .filter_map(|arg| Some(format!("--{}", arg.get_long()?)))
                .collect()
        } else if matches!(command.get_name(), "play" | "make" | "rematch") {
            self.moves.clone()
        } else {
            command
                .get_subcommands()
                .map(|sub| sub.get_name().to_owned())
                .chain(
                    ["exit".into(), "clear".into()].into_iter().chain(self.moves.clone()).filter(|_| before.is_empty()),
                )
                .collect()
        };
        words.retain(|word| word.to_lowercase().starts_with(&typed));
        Ok((start, words.iter().filter_map(|word| Some(format!("{} ", shlex::try_quote(word).ok()?))).collect()))
    }
}

impl rustyline::hint::Hinter for Completions {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Completions {}
impl rustyline::validate::Validator for Completions {}
impl rustyline::Helper for Completions {}
