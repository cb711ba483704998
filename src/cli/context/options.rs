//! The options that every command takes, as they were typed. [`Choices`](super::choices::Choices) has them checked.

use std::path::PathBuf;

use alloy::primitives::U256;
use clap::Args;

use crate::cli::values::{amount, path};
use crate::rules::text::trim_pasted;

// Environment variables are read by hand. clap would print their values in the help, and could not let one option's
// flag outrank another option's variable.
#[derive(Args, Clone, Default, PartialEq, Eq)]
#[command(next_help_heading = "Common options")]
#[expect(clippy::struct_excessive_bools, reason = "each is a separate flag on the command line")]
pub struct Options {
    /// The node, over http or https [env: ETH_RPC_URL]
    #[arg(short, long, global = true, value_name = "URL")]
    pub rpc_url: Option<String>,
    /// A further node, to fail over to and to check against; it can be repeated
    #[arg(long, global = true, value_name = "URL")]
    pub backup_url: Vec<String>,
    /// A saved network or a preset
    #[arg(long, global = true, value_name = "NAME")]
    pub network: Option<String>,
    /// The contract [env: RPS_CONTRACT]
    #[arg(long, global = true, value_name = "ADDRESS")]
    pub contract: Option<String>,
    /// A wallet, or alice or bob on a dev chain [env: ETH_KEYSTORE_ACCOUNT]
    #[arg(long, global = true, value_name = "NAME")]
    pub account: Option<String>,
    /// A keystore file [env: ETH_KEYSTORE]
    #[arg(long, global = true, value_name = "FILE", value_parser = path)]
    pub keystore: Option<PathBuf>,
    /// A file with the keystore's password [env: ETH_PASSWORD]
    #[arg(long, global = true, value_name = "FILE", value_parser = path)]
    pub password_file: Option<PathBuf>,
    /// A raw key, which other users of this machine can see
    #[arg(long, global = true, value_name = "HEX")]
    pub private_key: Option<String>,
    /// Blocks that a pairing needs before the move is revealed
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=100_000))]
    pub confirmations: Option<u64>,
    /// The most to pay for a unit of gas [default: 500gwei]
    #[arg(long, global = true, value_name = "AMOUNT", value_parser = amount)]
    pub max_fee: Option<U256>,
    /// Stake on a contract whose code is not a released version
    #[arg(long, global = true)]
    pub trust_contract: bool,
    /// Do not ask before spending
    #[arg(short, long, global = true)]
    pub yes: bool,
    /// Print the result as one JSON document
    #[arg(long, global = true)]
    pub json: bool,
    /// Log requests and decisions to stderr [env: RUST_LOG]
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

/// An environment variable, without the quotes and the carriage return that a `.env` file can leave on it.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| trim_pasted(&value).to_owned()).filter(|value| !value.is_empty())
}

/// A path from an environment variable, trimmed and with `~` expanded. If the raw value names a path that exists, it is
/// used unchanged, because an earlier version may have put a journal there.
pub fn path_variable(name: &str) -> Option<PathBuf> {
    let given = std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)?;
    if given.exists() || given.to_str().is_none() { Some(given) } else { path(&variable(name)?).ok() }
}
