//! The command line, which is also the shell's language.

use std::path::PathBuf;

use alloy::primitives::U256;
use clap::{Args, Parser, Subcommand, ValueEnum};

use super::context::options::{Options, amount};
use crate::game::terms::Terms;

/// Provably fair two-player games. With no command it opens the shell.
#[derive(Parser)]
#[command(name = "rps", bin_name = "rps", version, max_term_width = 100)]
#[command(
    after_help = "Examples:\n  rps                   practise against a bot, with play money\n  rps node              start a local chain for two terminals\n  rps play rock --stake 0.01ether --account alice"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Subcommand)]
pub enum Command {
    /// Play a match: commit, wait, reveal, and settle or claim
    #[command(after_help = "Example:\n  rps play rock --stake 0.01ether --account alice")]
    Play(WagerArgs),
    /// Carry every unfinished match to its end
    #[command(after_help = "Example:\n  rps resume --account alice")]
    Resume,
    /// Commit only, and come back to reveal
    #[command(after_help = "Example:\n  rps make rock --stake 0.01ether")]
    Make {
        #[command(flatten)]
        wager: WagerArgs,
        /// Your own nonce: 32 characters or more, never used before
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        secret: Option<String>,
    },
    /// Reveal a move
    #[command(after_help = "Example:\n  rps show 0")]
    Show {
        index: u64,
        /// The nonce, if this journal does not have it
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        secret: Option<String>,
    },
    /// Settle a match whose deadline has passed
    #[command(after_help = "Example:\n  rps claim 0")]
    Claim { index: u64 },
    /// Take back an offer that nobody has joined
    #[command(after_help = "Example:\n  rps cancel 0")]
    Cancel { index: u64 },
    /// Show how a match stands
    #[command(after_help = "Example:\n  rps see 0")]
    See { index: u64 },
    /// Print a move and its nonce, to reveal from elsewhere
    #[command(after_help = "Example:\n  rps secret 0")]
    Secret { index: u64 },
    /// List the live offers, and challenges to you
    #[command(after_help = "Example:\n  rps lobby")]
    Lobby,
    /// Show the top ten
    #[command(after_help = "Example:\n  rps top")]
    Top,
    /// List your matches, with their net result and gas
    #[command(after_help = "Example:\n  rps history --limit 5")]
    History {
        /// How many of the latest to list
        #[arg(long, default_value_t = 1000)]
        limit: u32,
    },
    /// Show the chain, the settings and what each ending pays
    #[command(after_help = "Example:\n  rps info --stake 0.05ether")]
    Info {
        /// The stake to work out the endings for [default: 0.01ether]
        #[arg(long, value_name = "AMOUNT", value_parser = amount)]
        stake: Option<U256>,
    },
    /// Show which move beats which
    #[command(after_help = "Example:\n  rps rules")]
    Rules,
    /// Take out money that the contract could not deliver
    #[command(after_help = "Example:\n  rps withdraw")]
    Withdraw {
        /// Where to send it [default: this account]
        #[arg(long, value_name = "ADDRESS")]
        to: Option<String>,
    },
    /// Run a local chain with the contract on it (needs anvil)
    #[command(after_help = "Example:\n  rps node --reveal-blocks 30")]
    Node {
        /// 0 picks a free one
        #[arg(long, default_value_t = 8545)]
        port: u16,
        /// Start a new chain instead of the saved one
        #[arg(long)]
        reset: bool,
        #[command(flatten)]
        terms: TermsArgs,
    },
    /// Deploy the contract and select it
    #[command(after_help = "Example:\n  rps deploy rock Spock paper lizard scissors --fee-bps 100")]
    Deploy {
        #[command(flatten)]
        terms: TermsArgs,
        /// Write what Etherscan and Sourcify need into this folder
        #[arg(long, value_name = "DIR")]
        verification: Option<PathBuf>,
    },
    /// The contract's fees and ownership
    #[command(subcommand, after_help = "Example:\n  rps owner collect")]
    Owner(OwnerCommand),
    /// Encrypted keys, which cast reads too
    #[command(subcommand, after_help = "Example:\n  rps wallet new me")]
    Wallet(WalletCommand),
    /// Saved networks and presets
    #[command(subcommand, after_help = "Example:\n  rps network use sepolia")]
    Network(NetworkCommand),
    /// Ask the chain itself, or mine on a dev chain
    #[command(subcommand, after_help = "Example:\n  rps chain mine 601")]
    Chain(ChainCommand),
    /// Be an opponent for whoever comes
    #[command(after_help = "Example:\n  rps bot --stake 0.01ether --max-games 10 --account bob")]
    Bot(BotArgs),
    /// Learn commit-reveal from one narrated match
    #[command(after_help = "Example:\n  rps demo --scenario copied")]
    Demo {
        #[arg(long, value_enum, default_value = "win")]
        scenario: Scenario,
    },
    /// Simulate many matches on the real bytecode
    #[command(after_help = "Example:\n  rps sim --games 100000 --players learner,cycle,sore-loser --seed 1")]
    Sim(SimArgs),
    /// Play one round against the computer, proved fair by HMAC
    #[command(after_help = "Example:\n  rps duel rock paper scissors")]
    Duel {
        /// An odd number, 3 or more, of distinct moves
        #[arg(value_name = "MOVE", allow_negative_numbers = true)]
        moves: Vec<String>,
        #[arg(long, value_enum, default_value = "sha256")]
        hash: HashName,
    },
    /// Play the card game Wall to wall
    #[command(
        after_help = "Examples:\n  rps cards --record game.json\n  rps cards --players heuristic,greedy --games 1000 --seed 1"
    )]
    Cards(CardsArgs),
    /// Check a duel's HMAC, or replay a saved card game
    #[command(
        after_help = "Examples:\n  rps verify --hmac 9ED6...8507 --key BD9B...80A2 --move rock\n  rps verify game.json"
    )]
    Verify(VerifyArgs),
    /// Print tab completions for your shell
    #[command(after_help = "Example:\n  source <(rps completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct WagerArgs {
    /// A name or a number from 1. Left out, it is asked for unechoed
    #[arg(value_name = "MOVE")]
    pub choice: Option<String>,
    /// What each player stakes, with a unit
    #[arg(long, value_name = "AMOUNT", value_parser = amount, allow_hyphen_values = true)]
    pub stake: U256,
    /// Play only this friend, who must name you
    #[arg(long, value_name = "ADDRESS")]
    pub against: Option<String>,
}

#[derive(Args)]
pub struct TermsArgs {
    /// An odd number, 3 to 255; each beats the half before it [default: rock paper scissors]
    #[arg(value_name = "MOVE")]
    moves: Vec<String>,
    /// The owner's share of a decided pot, at most 1000 (10%) [default: 500]
    #[arg(long, value_name = "N")]
    fee_bps: Option<u16>,
    /// What a loser gets back by revealing, at most 5000 (50%) [default: 1000]
    #[arg(long, value_name = "N")]
    bond_bps: Option<u16>,
    /// Blocks to reveal in [default: ten minutes' worth]
    #[arg(long, value_name = "N")]
    reveal_blocks: Option<u32>,
    /// Blocks for which an offer waits [default: ten minutes' worth]
    #[arg(long, value_name = "N")]
    offer_blocks: Option<u32>,
    /// The smallest stake [default: 0.0001ether]
    #[arg(long, value_name = "AMOUNT", value_parser = amount, allow_hyphen_values = true)]
    min_stake: Option<U256>,
}

impl TermsArgs {
    pub fn terms(&self, default_window: u32) -> crate::Result<Terms> {
        let defaults = Terms::default();
        let terms = Terms {
            moves: if self.moves.is_empty() { defaults.moves } else { self.moves.clone() },
            fee_bps: self.fee_bps.unwrap_or(defaults.fee_bps),
            bond_bps: self.bond_bps.unwrap_or(defaults.bond_bps),
            reveal_blocks: self.reveal_blocks.unwrap_or(default_window),
            offer_blocks: self.offer_blocks.unwrap_or(default_window),
            min_stake: self.min_stake.unwrap_or(defaults.min_stake),
        };
        terms.check().map(|_| terms)
    }
}

#[derive(Subcommand)]
pub enum OwnerCommand {
    /// Show the owner
    #[command(after_help = "Example:\n  rps owner who")]
    Who,
    /// Show the fees gathered
    #[command(after_help = "Example:\n  rps owner funds")]
    Funds,
    /// Pay the fees to the owner
    #[command(after_help = "Example:\n  rps owner collect")]
    Collect,
    /// Propose a new owner, who must accept
    #[command(after_help = "Example:\n  rps owner transfer 0x70997970C51812dc3A010C7d01b50e0d17dc79C8")]
    Transfer { address: String },
    /// Become the owner, once proposed
    #[command(after_help = "Example:\n  rps owner accept --account alice")]
    Accept,
}

#[derive(Subcommand)]
pub enum WalletCommand {
    /// Make a key and encrypt it
    #[command(after_help = "Example:\n  rps wallet new me")]
    New {
        #[arg(default_value = "default")]
        name: String,
    },
    /// Take a key or a mnemonic at a hidden prompt, or the file of --keystore
    #[command(after_help = "Examples:\n  rps wallet import me\n  rps wallet import me --keystore key.json")]
    Import {
        #[arg(default_value = "default")]
        name: String,
        /// Which of the mnemonic's accounts
        #[arg(long, value_name = "N", default_value_t = 0)]
        mnemonic_index: u32,
    },
    /// List the wallets
    #[command(after_help = "Example:\n  rps wallet list")]
    List,
    /// Choose the wallet to use without --account
    #[command(after_help = "Example:\n  rps wallet default me")]
    Default { name: String },
    /// Delete a wallet from rps's own folder
    #[command(after_help = "Example:\n  rps wallet remove old")]
    Remove { name: String },
    /// Show the account's address and balance
    #[command(after_help = "Example:\n  rps wallet balance --account me")]
    Balance,
    /// Send ether
    #[command(after_help = "Example:\n  rps wallet transfer 0x70997970C51812dc3A010C7d01b50e0d17dc79C8 0.05ether")]
    Transfer {
        address: String,
        #[arg(value_parser = amount, allow_hyphen_values = true)]
        amount: U256,
    },
}

#[derive(Subcommand)]
pub enum NetworkCommand {
    /// Save --rpc-url, --contract and --confirmations under a name
    #[command(after_help = "Example:\n  rps network add sepolia --rpc-url https://rpc.example/KEY")]
    Add {
        name: String,
        /// The chain that the URL must serve [default: the preset's, or ask the node]
        #[arg(long, value_name = "ID")]
        chain_id: Option<u64>,
        /// A block explorer to link to
        #[arg(long, value_name = "URL")]
        explorer: Option<String>,
    },
    /// Select a network, and with --contract its contract; `practice` selects none
    #[command(after_help = "Example:\n  rps network use sepolia")]
    Use { name: String },
    /// List saved networks and presets
    #[command(after_help = "Example:\n  rps network list")]
    List,
}

#[derive(Subcommand)]
pub enum ChainCommand {
    /// Show the latest block's number
    #[command(after_help = "Example:\n  rps chain block")]
    Block,
    /// Show what a unit of gas costs now
    #[command(after_help = "Example:\n  rps chain gas-price")]
    GasPrice,
    /// Show an address's balance
    #[command(after_help = "Example:\n  rps chain balance 0x70997970C51812dc3A010C7d01b50e0d17dc79C8")]
    Balance {
        /// [default: this account]
        address: Option<String>,
    },
    /// Mine empty blocks on a dev chain, to reach a deadline
    #[command(after_help = "Example:\n  rps chain mine 601")]
    Mine {
        #[arg(default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=100_000))]
        blocks: u64,
    },
}

#[derive(Args)]
pub struct BotArgs {
    /// The stake that it offers and accepts
    #[arg(long, value_name = "AMOUNT", value_parser = amount, allow_hyphen_values = true)]
    pub stake: U256,
    /// random, cycle, learner, or a move
    #[arg(long, default_value = "random")]
    pub strategy: String,
    /// Stop after this many matches
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub max_games: Option<u64>,
    /// Stake no more once the loss, with the gas so far, could pass this
    #[arg(long, value_name = "AMOUNT", value_parser = amount, allow_hyphen_values = true)]
    pub max_loss: Option<U256>,
}

#[derive(Args)]
pub struct SimArgs {
    /// How many matches
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    pub games: u64,
    /// random, cycle, learner, sore-loser, rational, or a move
    #[arg(long, value_name = "A,B", value_delimiter = ',', default_value = "random,random")]
    pub players: Vec<String>,
    /// The same seed gives the same result
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Each player's stake in each match
    #[arg(long, value_name = "AMOUNT", value_parser = amount, default_value = "0.01ether", allow_hyphen_values = true)]
    pub stake: U256,
    /// The price of a unit of gas
    #[arg(long, value_name = "AMOUNT", value_parser = amount, default_value = "1gwei", allow_hyphen_values = true)]
    pub gas_price: U256,
    /// Whose gas prices apply
    #[arg(long, value_enum, default_value = "osaka")]
    pub fork: ForkName,
    /// Write each bankroll after each match, in wei after gas
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    #[command(flatten)]
    pub terms: TermsArgs,
}

#[derive(Args)]
pub struct CardsArgs {
    /// The penalty points that lose the game
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    pub penalties: u8,
    /// Who plays
    #[arg(long, value_name = "A,B", value_enum, value_delimiter = ',', default_value = "human,search")]
    pub players: Vec<CardPlayer>,
    /// Play a tournament of this many games between computers
    #[arg(long, value_name = "N", conflicts_with = "record", value_parser = clap::value_parser!(u64).range(1..=1_000_000_000))]
    pub games: Option<u64>,
    /// Repeat a tournament or a game. Whoever knows it can work out the deal
    #[arg(long)]
    pub seed: Option<u64>,
    /// Save the game, for `rps verify`
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
}

#[derive(Args)]
pub struct VerifyArgs {
    /// A card game saved with --record
    #[arg(conflicts_with_all = ["hmac", "key", "choice"], required_unless_present = "hmac")]
    pub file: Option<PathBuf>,
    /// The HMAC that the duel showed first
    #[arg(long, requires_all = ["key", "choice"])]
    pub hmac: Option<String>,
    /// The key that it showed last
    #[arg(long)]
    pub key: Option<String>,
    /// The computer's move
    #[arg(long = "move", value_name = "MOVE", allow_hyphen_values = true)]
    pub choice: Option<String>,
    #[arg(long, value_enum, default_value = "sha256")]
    pub hash: HashName,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Scenario {
    /// Both reveal, and one wins
    Win,
    /// Both play the same move
    Tie,
    /// The loser never reveals
    Silent,
    /// The second player copies the first one's commitment
    Copied,
    /// The loser tries to reveal another move
    Changed,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum HashName {
    Sha256,
    #[value(name = "sha3-256")]
    Sha3_256,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ForkName {
    Osaka,
    Amsterdam,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum CardPlayer {
    Human,
    Random,
    Greedy,
    Heuristic,
    Search,
}
