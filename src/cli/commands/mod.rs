//! From a parsed command to the code that runs it.

mod bot;
mod cards;
mod demo;
mod deploy;
mod duel;
mod money;
mod network;
mod node;
mod play;
pub mod resume;
mod sim;
mod steps;
mod views;
mod wallet;

use clap::CommandFactory;

use crate::cli::args::{Cli, Command};
use crate::cli::context::App;
use crate::cli::ui::output;
use crate::wager::single::Action;
use crate::{Error, Result};

pub async fn dispatch(app: &mut App, command: Command) -> Result<()> {
    // These heed Ctrl-C themselves, having something to wind down. Any other can simply be dropped.
    let winds_down = matches!(
        command,
        Command::Play(_)
            | Command::Make { .. }
            | Command::Resume
            | Command::Bot(_)
            | Command::Node { .. }
            | Command::Duel { .. }
            | Command::Cards(_)
    );
    let stop = app.stop.clone();
    tokio::select! {
        biased;
        outcome = Box::pin(run(app, command)) => outcome,
        () = stop.wait(), if !winds_down => {
            Err(Error::failed("interrupted").with_hint("if a transaction was on its way, the same command sees it through"))
        }
    }
}

async fn run(app: &mut App, command: Command) -> Result<()> {
    match command {
        Command::Play(args) => play::play(app, args).await,
        Command::Resume => resume::run(app).await,
        Command::Make { wager, secret } => play::make(app, wager, secret).await,
        Command::Show { index, secret } => steps::act(app, index, Action::Show(secret)).await,
        Command::Claim { index } => steps::act(app, index, Action::Claim).await,
        Command::Cancel { index } => steps::act(app, index, Action::Cancel).await,
        Command::See { index } => steps::see(app, index).await,
        Command::Secret { index } => steps::secret(app, index).await,
        Command::Lobby => views::lobby(app).await,
        Command::Top => views::top(app).await,
        Command::History { limit } => views::history(app, limit).await,
        Command::Info { stake } => views::info(app, stake).await,
        Command::Rules => views::rules(app).await,
        Command::Withdraw { to } => money::withdraw(app, to).await,
        Command::Node { port, reset, terms } => node::run(app, port, reset, terms).await,
        Command::Deploy { terms, verification } => deploy::run(app, terms, verification.as_deref()).await,
        Command::Owner(command) => money::owner(app, command).await,
        Command::Wallet(command) => wallet::run(app, command).await,
        Command::Network(command) => network::run(app, command).await,
        Command::Chain(command) => money::chain(app, command).await,
        Command::Bot(args) => bot::run(app, args).await,
        Command::Demo { scenario } => demo::run(app, scenario),
        Command::Sim(args) => sim::run(app, args),
        Command::Duel { moves, hash } => duel::duel(app, moves, hash.into()).await,
        Command::Cards(args) => cards::run(app, args).await,
        Command::Verify(args) => duel::verify(app, args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "rps", &mut script);
            output::say(String::from_utf8_lossy(&script));
            Ok(())
        }
    }
}
