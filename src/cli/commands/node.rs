//! `node`: anvil in the foreground, with the contract on it.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;
use tokio::process::{Child, Command};

use super::deploy::deploy;
use crate::cli::args::TermsArgs;
use crate::cli::context::options::Options;
use crate::cli::context::{Context, Target, Venue, home};
use crate::eth::networks::DEV_CHAIN_ID;
use crate::eth::{Endpoint, Timing, dev_accounts};
use crate::game::terms::{Terms, USUAL_STAKE};
use crate::store::saved_chain::SavedChain;
use crate::store::settings::Network;
use crate::util::amount::as_argument;
use crate::util::text::excerpt;
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    /// 0 picks a free one
    #[arg(long, default_value_t = 8545)]
    port: u16,
    /// Start a new chain instead of the saved one
    #[arg(long)]
    reset: bool,
    #[command(flatten)]
    terms: TermsArgs,
}

pub async fn run(context: &mut Context, Args { port, reset, terms }: Args) -> Result<()> {
    let terms = terms.terms(Timing::of(DEV_CHAIN_ID, None).default_window())?;
    let anvil = find_anvil()?;
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .and_then(|probe| probe.local_addr())
        .map(|free| free.port())
        .map_err(|why| {
            Error::failed(format!("cannot listen on port {port}: {why}"))
                .with_hint("stop what is using it, or choose another with --port")
        })?;
    let in_use =
        || Error::failed("another `rps node` is using this saved chain").with_hint("stop it, or set another RPS_HOME");
    let saved = SavedChain::open(&home::path("node")?, reset)?.ok_or_else(in_use)?;

    let log = saved.state.with_file_name("anvil.log");
    let mut child = start(&anvil, port, &saved.state, &log)?;
    let stop = context.stop.clone();
    let outcome = tokio::select! {
        biased;
        () = stop.wait() => Ok(()),
        _ = child.wait() => {
            let said = std::fs::read_to_string(&log).unwrap_or_default();
            Err(Error::failed(format!("anvil stopped: {}", excerpt(said.lines().next().unwrap_or("it gave no reason"))))
                .with_hint("if its saved chain is damaged, `rps node --reset` starts a new one"))
        }
        failure = serve(context, port, &terms) => failure,
    };
    // On SIGTERM anvil saves its chain before it exits.
    if let Some(id) = child.id() {
        let _ = kill(Pid::from_raw(id.cast_signed()), Signal::SIGTERM);
        let _ = child.wait().await;
        saved.put_away()?;
        context.ui.news("Stopped. The chain is saved.");
    }
    outcome
}

fn find_anvil() -> Result<PathBuf> {
    let on_path = std::env::var_os("PATH").unwrap_or_default();
    let foundry = dirs::home_dir().map(|home| home.join(".foundry/bin"));
    // A binary in a checkout's target/PROFILE has the pinned set two folders up.
    let checkout = std::env::current_exe().ok().and_then(|binary| Some(binary.ancestors().nth(3)?.to_owned()));
    let pinned = checkout.filter(|root| root.join("scripts/setup").exists()).map(|root| root.join(".tools/bin"));
    let folders = std::env::split_paths(&on_path).chain(foundry).chain(pinned);
    folders.map(|folder| folder.join("anvil")).find(|anvil| anvil.is_file()).ok_or_else(|| {
        Error::failed("anvil is not installed")
            .with_hint("install Foundry from https://getfoundry.sh, or run scripts/setup in a checkout of rps")
    })
}

fn start(anvil: &Path, port: u16, state: &Path, log: &Path) -> Result<Child> {
    let mut command = Command::new(anvil);
    command.args(["--host", "127.0.0.1", "--block-time", "1", "--mixed-mining", "--silent"]);
    // Unless told to prune them, anvil keeps every old state on disk.
    command.args(["--prune-history", "256", "--state-interval", "60"]);
    command.args(["--port", &port.to_string(), "--state"]).arg(state);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(std::fs::File::create(log).map_err(Error::file("write", log))?);
    // In a group of its own, it hears of Ctrl-C only from us.
    command.process_group(0);
    #[cfg(target_os = "linux")]
    // SAFETY: prctl is safe between fork and exec. It stops anvil even if this process is killed outright.
    unsafe {
        command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGTERM)?));
    }
    command.spawn().map_err(Error::file("run", anvil))
}

/// Returns only on failure.
async fn serve(context: &mut Context, port: u16, terms: &Terms) -> Result<()> {
    while TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err() {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    let endpoint = Endpoint::parse(&format!("http://127.0.0.1:{port}"))?;
    let chain = context.connect(&endpoint, &[]).await?;
    chain.refresh_origin().await?;
    let target = Target {
        network: Network::new(endpoint.expose(), chain.id()),
        chain,
        name: "local".into(),
        venue: Venue::Node { endpoint: endpoint.clone(), backups: Vec::new() },
    };
    context.options = Options {
        account: Some(dev_accounts::NAMES[dev_accounts::DEPLOYER].into()),
        json: context.options.json,
        ..Options::default()
    };
    let (_, address) = deploy(context, &target, terms).await?;

    let stake = as_argument(terms.min_stake.max(USUAL_STAKE));
    let text = format!(
        "A local chain is running at {}, with a block each second.\nContract: {address}\n\n\
         In a second terminal:  rps play --stake {stake} --account alice\n\
         In a third terminal:   rps play --stake {stake} --account bob\n\n\
         `rps --account alice` opens the shell instead. Ctrl-C stops the chain.",
        endpoint.host()
    );
    context.answer(json!({"rpc_url": endpoint.host(), "address": address.to_string()}), text);
    std::future::pending().await
}
