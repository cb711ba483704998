//! The `rps` program: arguments, the shell, prompts, text and JSON. Nothing outside this module prints.

mod commands;
mod context;
mod guesses;
mod help;
mod id;
mod ignored;
mod report;
mod shell;
mod sitting;
mod staking;
mod ui;
mod values;
mod words;

use std::process::ExitCode;
use std::time::Duration;

use self::context::Context;
use self::context::signals::Signals;
use self::ui::Ui;
use crate::cli::context::choices::Choices;
use crate::{Error, ErrorKind, Result};

/// The size of alloy's cache of keccak hashes, enough for the simulator's storage slots. The default size takes 16 MB,
/// which every command would have to fill first.
const CACHED_HASHES: usize = 4096;

/// Runs the program with this process's arguments.
pub fn main() -> ExitCode {
    _ = alloy_primitives::utils::init_keccak_cache(CACHED_HASHES);
    let ui = Ui::start();
    let outcome = run(&ui).inspect_err(|error| ui.print_error(error));
    ui.flush();
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.kind() == ErrorKind::Usage => ExitCode::from(2),
        Err(_) => ExitCode::from(1),
    }
}

fn run(ui: &Ui) -> Result<()> {
    let words = std::env::args_os()
        .skip(1)
        .map(|word| word.into_string().map_err(|_| Error::usage("an argument is not valid UTF-8")));
    let words: Vec<String> = words.collect::<Result<_>>()?;
    ui.set_json_errors(words.iter().any(|word| word == "--json"));
    let cli = words::parse(words).unwrap_or_else(|error| {
        ui.explain_usage(&error);
        std::process::exit(error.exit_code())
    });
    ui::log::start(ui, cli.options.verbose);
    if let Some(command) = &cli.command {
        ignored::refuse_common(command, &cli.options)?;
    }
    let choices = Choices::check(cli.options)?;
    // Engines run on the worker threads, so they go on while this thread is busy with an offline game or a password.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().map_err(Error::failed)?;
    let outcome = runtime.block_on(async {
        let mut context = Context::new(choices, ui.clone());
        let signals = Signals::listen(ui.clone(), context.accounts.clone())?;
        context.stop = signals.next_command();
        context.ending = signals.process.clone();
        let outcome = match cli.command {
            Some(command) => commands::dispatch(&mut context, command).await,
            None => shell::run(&mut context, &signals).await,
        };
        signals.restore_terminal();
        outcome
    });
    // A thread may still be waiting for a line that will never come.
    runtime.shutdown_timeout(Duration::from_millis(100));
    outcome
}
