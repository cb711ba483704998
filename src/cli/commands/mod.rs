//! The command line, which is also the shell's language. Each command's arguments are beside its handler.

mod artifact;
mod audit;
mod bot;
pub mod cards;
mod chain;
mod completions;
mod contact;
mod demo;
pub mod deploy;
mod duel;
mod faucet;
mod history;
mod info;
pub mod invite;
mod join;
mod lobby;
mod make;
mod network;
mod node;
mod opponent;
mod owner;
pub mod play;
pub mod resume;
pub mod room;
mod rules;
mod secret;
mod see;
mod sim;
mod steps;
mod terms;
mod top;
mod verify;
pub mod wallet;
mod watch;
mod withdraw;

use clap::{CommandFactory, Parser, Subcommand};

use super::context::Context;
use super::context::options::Options;
use super::ui::input;
use crate::chain::stakes::Action;
use crate::rules::error::Problem;
use crate::{Error, Result};

/// Rock-paper-scissors on a commit-reveal contract, with its simulator and client.
#[derive(Parser)]
#[command(name = "rps", bin_name = "rps", version, max_term_width = 80)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Subcommand)]
pub enum Command {
    /// Play one throw, or with --best-of a series
    #[command(
        after_help = "Examples:\n  rps play rock --stake 0.01ether --account alice\n  rps play --best-of 5 --stake 0.01ether --against sam"
    )]
    Play(play::Args),
    /// Play a friend from one pasted line
    #[command(
        after_help = "Examples:\n  rps invite --best-of 5\n  rps invite --cards --direct\n  rps invite --stake 0.001ether --fund --network sepolia\n  rps invite --players 24 --watch"
    )]
    Invite(invite::Args),
    /// Accept an invitation, enter a room, or take an offer
    #[command(after_help = "Examples:\n  rps join rps1...\n  rps join http://192.168.1.20:8545\n  rps join 4 rock")]
    Join(join::Args),
    /// Play your last opponent again, on the same terms
    #[command(after_help = "Example:\n  rps rematch")]
    Rematch(join::AgainArgs),
    /// Choose how the practice table's bot plays
    #[command(after_help = "Example, in the shell:\n  rps opponent predictor")]
    Opponent(opponent::Args),
    /// Show your address and balance
    #[command(after_help = "Example:\n  rps balance")]
    Balance(chain::BalanceArgs),
    /// Carry every unfinished game to its end
    #[command(after_help = "Example:\n  rps resume --account alice")]
    Resume(resume::Args),
    /// Commit only, and come back to reveal
    #[command(after_help = "Example:\n  rps make rock --stake 0.01ether")]
    Make(make::Args),
    /// Reveal a move
    #[command(after_help = "Example:\n  rps show 0")]
    Show(steps::ShowArgs),
    /// Settle a game whose deadline has passed
    #[command(after_help = "Example:\n  rps claim 0")]
    Claim(steps::Args),
    /// Take back an offer that nobody has joined
    #[command(after_help = "Example:\n  rps cancel 0")]
    Cancel(steps::Args),
    /// Give up a series, and get the bond back
    #[command(after_help = "Example:\n  rps resign 1")]
    Resign(steps::Args),
    /// Tell the whole story of a game, or explain a transaction
    #[command(after_help = "Examples:\n  rps see 0x5c50...2060\n  rps see 0")]
    See(see::Args),
    /// Print a move and its nonce, to reveal from elsewhere
    #[command(after_help = "Example:\n  rps secret 0")]
    Secret(secret::Args),
    /// List the live offers, and challenges to you
    #[command(after_help = "Example:\n  rps lobby")]
    Lobby,
    /// Show the top ten, or rank everyone
    #[command(after_help = "Example:\n  rps top")]
    Top(top::Args),
    /// Follow every game as it happens
    #[command(after_help = "Example:\n  rps watch")]
    Watch,
    /// List your games, or everyone's
    #[command(after_help = "Example:\n  rps history --limit 5")]
    History(history::Args),
    /// Show the chain, the settings and what each ending pays
    #[command(after_help = "Example:\n  rps info --stake 0.05ether")]
    Info(info::Args),
    /// Show which move beats which
    #[command(after_help = "Example:\n  rps rules")]
    Rules,
    /// Take out money that the contract could not deliver
    #[command(after_help = "Example:\n  rps withdraw")]
    Withdraw(withdraw::Args),
    /// Run a local chain, for this machine or for a room
    #[command(after_help = "Example:\n  rps node --reveal-blocks 30")]
    Node(node::Args),
    /// Deploy the contract and select it
    #[command(after_help = "Example:\n  rps deploy rock Spock paper lizard scissors --fee-bps 100")]
    Deploy(deploy::Args),
    /// The contracts' fees, books and ownership
    #[command(subcommand, after_help = "Example:\n  rps owner collect")]
    Owner(owner::Command),
    /// Encrypted keys, which cast reads too
    #[command(subcommand, after_help = "Example:\n  rps wallet new me")]
    Wallet(wallet::Command),
    /// Get play money on a dev chain
    #[command(after_help = "Example:\n  rps faucet")]
    Faucet(faucet::Args),
    /// Names for addresses
    #[command(subcommand, after_help = "Example:\n  rps contact list")]
    Contact(contact::Command),
    /// Saved networks and presets
    #[command(subcommand, after_help = "Example:\n  rps network use sepolia")]
    Network(network::Command),
    /// Ask the chain itself, or mine on a dev chain
    #[command(subcommand, after_help = "Example:\n  rps chain mine 601")]
    Chain(chain::Command),
    /// Be an opponent for whoever comes
    #[command(after_help = "Example:\n  rps bot --stake 0.01ether --max-games 10 --account bob")]
    Bot(bot::Args),
    /// Learn commit-reveal from one narrated game
    #[command(after_help = "Example:\n  rps demo --scenario copied")]
    Demo(demo::Args),
    /// Try the known cheats on the contract, or on your own
    #[command(after_help = "Examples:\n  rps audit\n  rps audit --artifact out/MyGame.sol/MyGame.json")]
    Audit(audit::Args),
    /// Simulate many matches on the contract, or on your own
    #[command(
        after_help = "Examples:\n  rps sim --games 100000 --players learner,cycle,sore-loser --seed 1\n  rps sim --artifact out/MyGame.sol/MyGame.json --plot bankrolls.svg"
    )]
    Sim(sim::Args),
    /// Play one round against the computer, proved fair by HMAC
    #[command(
        after_help = "To check the HMAC with a calculator, give it the key as text, and not as hex.\nThe message is the computer's move.\n\nExample:\n  rps duel rock paper scissors"
    )]
    Duel(duel::Args),
    /// Play the card game Wall to wall
    #[command(
        after_help = "Examples:\n  rps cards --record game.json\n  rps cards --players heuristic,greedy --games 1000 --seed 1"
    )]
    Cards(cards::Args),
    /// Check a duel's HMAC, or replay a saved game
    #[command(
        after_help = "Examples:\n  rps verify --hmac 9ED6...8507 --key BD9B...80A2 --move rock\n  rps verify game.json\n  rps verify game.json --network sepolia\n  rps verify s4"
    )]
    Verify(verify::Args),
    /// Print tab completions for your shell
    #[command(after_help = "Example:\n  source <(rps completions bash)")]
    Completions(completions::Args),
}

pub async fn dispatch(context: &mut Context, command: Command) -> Result<()> {
    use Command::*;
    // These heed Ctrl-C themselves, having something to wind down. Any other can simply be dropped.
    let winds_down = matches!(
        command,
        Play(_)
            | Invite(_)
            | Join(_)
            | Rematch(_)
            | Make(_)
            | Resume(_)
            | Bot(_)
            | Node(_)
            | Duel(_)
            | Cards(_)
            | Watch
    );
    // A stake depends on these, so only a person's Ctrl-C drops them.
    let guards_a_stake = matches!(command, Show(_) | Cancel(_) | Resign(_));
    let stop = context.stop.clone();
    let ending = context.ending.clone();
    let must_drop = async {
        stop.cancelled().await;
        !(winds_down || guards_a_stake && ending.is_cancelled())
    };
    let outcome = tokio::select! {
        biased;
        outcome = Box::pin(run(context, command)) => outcome,
        true = must_drop => {
            Err(Error::failed("interrupted").with_hint("if a transaction was on its way, the same command sees it through"))
        }
    };
    match outcome {
        // A person's no is not a failure. A script still gets status 1, since 0 would say that the command was carried out.
        Err(no) if no.is(Problem::Declined) && input::at_terminal() && !context.choices.json => {
            context.ui.print_error(&no);
            Ok(())
        }
        outcome => outcome,
    }
}

async fn run(context: &mut Context, command: Command) -> Result<()> {
    match command {
        Command::Play(args) => play::run(context, args).await,
        Command::Resume(args) => resume::run(context, args).await,
        Command::Invite(args) => invite::run(context, args).await,
        Command::Join(args) => join::join(context, args).await,
        Command::Rematch(args) => join::rematch(context, args).await,
        Command::Opponent(args) => opponent::run(context, args).await,
        Command::Balance(args) => chain::run(context, chain::Command::Balance(args)).await,
        Command::Make(args) => make::run(context, args).await,
        Command::Show(args) => steps::show(context, args).await,
        Command::Claim(args) => steps::act(context, args.id, Action::Claim).await,
        Command::Cancel(args) => steps::act(context, args.id, Action::Cancel).await,
        Command::Resign(args) => steps::act(context, args.id, Action::Resign).await,
        Command::See(args) => see::run(context, args).await,
        Command::Secret(args) => secret::run(context, args).await,
        Command::Lobby => lobby::run(context).await,
        Command::Top(args) => top::run(context, args).await,
        Command::Watch => watch::run(context).await,
        Command::Faucet(args) => faucet::run(context, args).await,
        Command::Contact(command) => contact::run(context, command).await,
        Command::History(args) => history::run(context, args).await,
        Command::Info(args) => info::run(context, args).await,
        Command::Rules => rules::run(context).await,
        Command::Withdraw(args) => withdraw::run(context, args).await,
        Command::Node(args) => node::run(context, args).await,
        Command::Deploy(args) => deploy::run(context, args).await,
        Command::Owner(command) => owner::run(context, command).await,
        Command::Wallet(command) => wallet::run(context, command).await,
        Command::Network(command) => network::run(context, command).await,
        Command::Chain(command) => chain::run(context, command).await,
        Command::Bot(args) => bot::run(context, args).await,
        Command::Demo(args) => demo::run(context, args),
        Command::Audit(args) => audit::run(context, args),
        Command::Sim(args) => sim::run(context, args),
        Command::Duel(args) => duel::run(context, args).await,
        Command::Cards(args) => cards::run(context, args).await,
        Command::Verify(args) => verify::run(context, args).await,
        Command::Completions(args) => {
            completions::run(context, args, Cli::command());
            Ok(())
        }
    }
}
