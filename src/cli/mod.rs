//! The `rps` program: arguments, the shell, prompts, text and JSON. Nothing outside this module prints.

mod args;
mod commands;
mod context;
mod shell;
mod ui;
mod words;

use std::process::ExitCode;

use self::context::App;
use self::context::signals::Signals;
use self::ui::output;
use crate::{Error, ErrorKind, Result};

/// Runs the program with this process's arguments.
pub fn main() -> ExitCode {
    let Err(error) = start() else { return ExitCode::SUCCESS };
    output::complain(&error);
    ExitCode::from(if error.kind() == ErrorKind::Usage { 2 } else { 1 })
}

fn start() -> Result<()> {
    let words = std::env::args_os()
        .skip(1)
        .map(|word| word.into_string().map_err(|_| Error::usage("an argument is not valid UTF-8")));
    let cli = words::parse(words.collect::<Result<_>>()?).unwrap_or_else(|error| error.exit());
    // Matches run on the workers, so a game or a password at the shell's prompt never holds one up.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().map_err(Error::failed)?;
    let outcome = runtime.block_on(async {
        let signals = Signals::listen()?;
        let mut app = App::new(cli.options, signals.next_command());
        let outcome = match cli.command {
            Some(command) => commands::dispatch(&mut app, command).await,
            None => shell::run(&mut app, &signals).await,
        };
        signals.restore_terminal();
        outcome
    });
    // A thread may still be waiting for a line that will never come.
    runtime.shutdown_timeout(std::time::Duration::from_millis(100));
    outcome
}
