//! `node`: anvil in the foreground, with the contract on it.

mod log;

use std::net::{IpAddr, Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde::Serialize;
use tokio::process::{Child, Command};

use super::artifact::{NewContract, NewContractArgs};
use super::deploy::{ContractAddresses, Deployed, deploy};
use crate::chain::abi;
use crate::chain::node::gateway::{Gateway, RoomNames};
use crate::chain::node::{RpcUrl, Timing, dev_accounts};
use crate::cli::context::identity::KeySource;
use crate::cli::context::names::Names;
use crate::cli::context::{Backend, Context, Network, home};
use crate::net::own_addresses;
use crate::rules::amount::as_argument;
use crate::rules::networks::DEV_CHAIN_ID;
use crate::rules::terms::USUAL_STAKE;
use crate::rules::text::excerpt;
use crate::store::room_key;
use crate::store::saved_chain::SavedChain;
use crate::store::settings::SavedNetwork;
use crate::system::files;
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    /// 0 picks a free one
    #[arg(long, default_value_t = 8545)]
    port: u16,
    /// Let other machines play, through a gateway at this address of yours; 0.0.0.0 is all of them
    #[arg(long, value_name = "ADDRESS")]
    host: Option<Ipv4Addr>,
    /// Start a new chain instead of the saved one
    #[arg(long)]
    reset: bool,
    #[command(flatten)]
    contract: NewContractArgs,
}

#[derive(Serialize)]
struct RunningNode {
    rpc_url: String,
    #[serde(flatten)]
    contracts: ContractAddresses,
    #[serde(flatten)]
    room: Option<Room>,
}

/// The keys that only `--host` adds.
#[derive(Serialize)]
struct Room {
    /// The line that a newcomer types.
    join: String,
    /// Every URL at which the gateway can be reached.
    urls: Vec<String>,
    anvil_url: String,
}

pub async fn run(context: &mut Context, Args { port, host, reset, contract }: Args) -> Result<()> {
    let contract = contract.read(Timing::of(DEV_CHAIN_ID, None).default_window())?;
    let anvil = find_anvil()?;
    // With --host the gateway takes --port. Only this machine then talks to anvil, which can use any free port.
    let gateway = host.map(|host| listen(host, port)).transpose()?;
    if gateway.is_some() {
        files::allow_many_open()?;
    }
    let port = listen(Ipv4Addr::LOCALHOST, if gateway.is_some() { 0 } else { port })?
        .local_addr()
        .map_err(Error::failed)?
        .port();
    let in_use =
        || Error::failed("another `rps node` is using this saved chain").with_hint("stop it, or set another RPS_HOME");
    let saved = SavedChain::open(&home::path("node")?, reset)?.ok_or_else(in_use)?;

    let log = saved.state.with_file_name("anvil.log");
    let mut child = start(&anvil, port, &saved.state, &log)?;
    let stop = context.stop.clone();
    let outcome = tokio::select! {
        biased;
        () = stop.cancelled() => Ok(()),
        _ = child.wait() => {
            let said = std::fs::read_to_string(&log).unwrap_or_default();
            Err(Error::failed(format!("anvil stopped: {}", excerpt(said.lines().next().unwrap_or("it gave no reason"))))
                .with_hint("if its saved chain is damaged, `rps node --reset` starts a new one"))
        }
        failure = serve(context, port, gateway, &contract) => failure,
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

fn listen(host: Ipv4Addr, port: u16) -> Result<TcpListener> {
    TcpListener::bind((host, port)).map_err(|why| {
        let hint = match why.kind() {
            std::io::ErrorKind::AddrNotAvailable => {
                "--host takes an address of this machine, or 0.0.0.0 for all of them"
            }
            _ => "stop what is using it, or choose another with --port",
        };
        Error::failed(format!("cannot listen on port {port} of {host}: {why}")).with_hint(hint)
    })
}

fn find_anvil() -> Result<PathBuf> {
    let on_path = std::env::var_os("PATH").unwrap_or_default();
    let foundry = dirs::home_dir().map(|home| home.join(".foundry/bin"));
    // If this binary is in a checkout's target/PROFILE, the checkout's pinned tools are two folders up.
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
    // In a process group of its own, anvil does not get the terminal's Ctrl-C, so rps decides how it stops.
    command.process_group(0);
    #[cfg(target_os = "linux")]
    // SAFETY: prctl is safe between fork and exec. The signal stops anvil even if this process is killed outright.
    unsafe {
        command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGTERM)?));
    }
    command.spawn().map_err(Error::file("run", anvil))
}

/// Deploys the contracts once anvil listens, says how to join, and runs the gateway. Returns only on failure.
async fn serve(context: &mut Context, port: u16, gateway: Option<TcpListener>, contract: &NewContract) -> Result<()> {
    while TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err() {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    let endpoint = RpcUrl::parse(&format!("http://127.0.0.1:{port}"))?;
    let chain = context.connect(&endpoint, &[]).await?;
    chain.refresh_origin().await?;
    let all_public = gateway.as_ref().map(public_endpoints).transpose()?.unwrap_or(vec![endpoint.clone()]);
    let public = &all_public[0];
    if gateway.is_some() {
        crate::cli::report::mentions::wsl_nat(&context.ui, "open the room on another machine");
    }
    let names = gateway.is_some().then(|| RoomNames::open(&home::path("node/names.json")?)).transpose()?;
    let owner = if gateway.is_some() {
        // Everyone in the room has anvil's well-known keys, so the owner needs a key of its own.
        let owner = room_key::read_or_create(&home::path(home::ROOM_KEY)?)?;
        chain.give_play_money(owner.address()).await?;
        KeySource::Key(Box::new(owner))
    } else {
        KeySource::Dev(dev_accounts::DEPLOYER)
    };
    let network = Network {
        saved: SavedNetwork::new(public.expose(), chain.id()),
        chain: chain.clone(),
        name: if gateway.is_some() { home::ROOM } else { home::LOCAL }.into(),
        backend: Backend::Node { endpoint: endpoint.clone(), backups: Vec::new() },
        names: context.names(),
        room_names: Names::default(),
        key: Some(owner),
    };
    let Deployed { address, series_address, .. } = deploy(context, &network, contract, true).await?;
    let first_block = chain.head().await?.number;

    let urls = all_public.iter().map(RpcUrl::host).collect();
    let room = gateway.is_some().then(|| Room {
        join: format!("rps join {}", public.host()),
        urls,
        anvil_url: endpoint.host(),
    });
    let text = format!(
        "A local chain is running at {}, with a block each second.\nContract: {address}\n\n{}\nCtrl-C stops the chain.",
        public.host(),
        how_to_play(contract, room.as_ref()),
    );
    let addresses = ContractAddresses::new(address, series_address);
    context.answer(RunningNode { rpc_url: public.host(), contracts: addresses, room }, text);
    let mut contracts = vec![(address, &contract.artifact.abi)];
    contracts.extend(series_address.map(|address| (address, &*abi::SERIES)));
    let log = log::follow(context, &network, &contracts, first_block);
    let Some((listener, names)) = gateway.zip(names) else { match log.await {} };
    let listener = listener
        .set_nonblocking(true)
        .and_then(|()| tokio::net::TcpListener::from_std(listener))
        .map_err(Error::failed)?;
    let gateway = Gateway::new(endpoint, chain, address, names)?;
    tokio::select! {
        never = gateway.serve(listener) => match never {},
        never = log => match never {},
    }
}

fn how_to_play(contract: &NewContract, room: Option<&Room>) -> String {
    let stake = as_argument(contract.terms.min_stake.max(USUAL_STAKE));
    let (trust, series) = if contract.artifact.is_release() {
        ("", "Add `--best-of 5` to both for a series. ")
    } else {
        (" --trust-contract", "")
    };
    let Some(Room { join, urls, anvil_url }) = room else {
        return format!(
            "In a second terminal:  rps play --stake {stake} --account alice\n\
             In a third terminal:   rps play --stake {stake} --account bob\n\n\
             {series}`rps watch` shows the board."
        );
    };
    let mut others: String = urls[1..].iter().map(|url| format!("\n  rps join {url}")).collect();
    if !others.is_empty() {
        others.insert_str(0, "\nIf that one does not work, this machine is also on other networks:");
    }
    format!(
        "A newcomer types this line, and then `rps play --stake {stake}{trust}`:\n  {join}{others}\n\n\
         Here, `rps watch` shows the board, and `rps owner report` the books.\n\
         anvil itself is at {anvil_url}, for this machine alone."
    )
}

/// The gateway's URLs for other machines, the likeliest first. 0.0.0.0 stands for each address of this machine.
fn public_endpoints(gateway: &TcpListener) -> Result<Vec<RpcUrl>> {
    let bound = gateway.local_addr().map_err(Error::failed)?;
    let mut addresses = if bound.ip().is_unspecified() { own_addresses() } else { vec![bound.ip()] };
    addresses.retain(IpAddr::is_ipv4);
    if addresses.is_empty() {
        addresses.push(Ipv4Addr::LOCALHOST.into());
    }
    addresses.into_iter().map(|address| RpcUrl::parse(&format!("http://{address}:{}", bound.port()))).collect()
}
