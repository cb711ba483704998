//! Flags that a command would ignore, although whoever typed them expects another result.
//!
//! Every command accepts the common options, so that one set of flags serves a whole script. These are the exceptions.

use super::commands::Command;
use super::context::options::Options;
use crate::{Error, Result};

/// `options` are those on the command's own line, and not the shell's.
pub fn refuse_common(command: &Command, options: &Options) -> Result<()> {
    let chain_flags = [
        ("--rpc-url", options.rpc_url.is_some()),
        ("--backup-url", !options.backup_url.is_empty()),
        ("--network", options.network.is_some()),
        ("--contract", options.contract.is_some()),
    ];
    match command {
        Command::Sim(_) | Command::Demo(_) | Command::Audit(_) => {
            let why = "this runs on a chain inside the process, and not on a network";
            refuse_given(&chain_flags, why)?;
            refuse_given(&[("--max-fee", options.max_fee.is_some())], why)
        }
        Command::Node(_) => refuse_given(&chain_flags, "`node` starts a chain of its own, and deploys on that"),
        Command::Invite(args) if args.stake.is_none() && !args.resume => {
            refuse_given(&chain_flags, "a game with no --stake is played on no chain")
        }
        Command::Network(_) => refuse_given(&[("--max-fee", options.max_fee.is_some())], "a network saves no ceiling"),
        _ => Ok(()),
    }
}

/// Fails if any of the flags was given. `why` says why it would have no effect.
pub fn refuse_given(flags: &[(&str, bool)], why: &str) -> Result<()> {
    match flags.iter().find(|(_, is_given)| *is_given) {
        Some((flag, _)) => Err(Error::usage(format!("{flag} would be ignored: {why}")).with_hint("leave it out")),
        None => Ok(()),
    }
}
