//! `wallet`: making, importing and listing keystores, and sending ether.

use std::io::IsTerminal;
use std::path::PathBuf;

use alloy::primitives::{Address, B256, U256};
use alloy::signers::local::PrivateKeySigner;
use serde::Serialize;
use zeroize::Zeroizing;

use super::chain;
use crate::chain::engine::{Account, Mined};
use crate::chain::games::release_ended;
use crate::chain::stakes::{reserve, transfer};
use crate::cli::context::Context;
use crate::cli::context::home::{foundry_wallets, own_wallets};
use crate::cli::context::identity::{KeyUse, find_wallet};
use crate::cli::ignored;
use crate::cli::ui::json::{AsString, Named};
use crate::cli::ui::layout::table;
use crate::cli::ui::text::quoted_flag;
use crate::cli::values::{amount, path};
use crate::rules::amount::{ether, rounded_ether};
use crate::rules::call::Call;
use crate::rules::error::{Problem, Remedy};
use crate::store::wallet::{self, Password};
use crate::system::waits::Wait;
use crate::{Error, Result};

#[derive(clap::Subcommand)]
pub enum Command {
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
    /// Change a wallet's password
    #[command(after_help = "Example:\n  rps wallet passwd me")]
    Passwd {
        /// [default: the default wallet]
        name: Option<String>,
        /// A file with the new password; --password-file has the old one
        #[arg(long, value_name = "FILE", value_parser = path)]
        new_password_file: Option<PathBuf>,
    },
    /// List the wallets, with their balances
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
        /// A sum with its unit, or `all` for everything but the gas and what live games need
        #[arg(value_parser = Sum::parse, allow_hyphen_values = true)]
        amount: Sum,
    },
}

#[derive(Clone, Copy)]
pub enum Sum {
    Wei(U256),
    All,
}

impl Sum {
    fn parse(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("all") { Ok(Self::All) } else { amount(text).map(Self::Wei) }
    }
}

#[derive(Serialize)]
struct SavedWallet<'a> {
    name: &'a str,
    address: AsString<Address>,
    path: &'a str,
}

#[derive(Serialize)]
struct WalletList {
    wallets: Vec<ListedWallet>,
}

#[derive(Serialize)]
struct ListedWallet {
    name: String,
    /// `None` if the keystore cannot be read, or does not name its address.
    address: Option<AsString<Address>>,
    #[serde(skip)]
    is_readable: bool,
    default: bool,
    /// `rps` or `foundry`.
    folder: &'static str,
    balance: Option<AsString<U256>>,
}

#[derive(Serialize)]
struct Transferred {
    transaction: B256,
}

pub async fn run(context: &mut Context, command: Command) -> Result<()> {
    match command {
        Command::New { name } => {
            require_free(&name)?;
            let password = new_password(context, context.password_from_file()?).await?;
            store(context, &name, &wallet::random_key()?, &password)
        }
        Command::Import { name, mnemonic_index } => import(context, &name, mnemonic_index).await,
        Command::Passwd { name, new_password_file } => change_password(context, name, new_password_file).await,
        Command::List => list(context).await,
        Command::Default { name } => {
            find_wallet(&name)?;
            context.home.save(|settings| settings.account = Some(name.clone()))?;
            if let Some(background) = &mut context.background {
                background.choices = background.choices.with_account(&name);
            }
            context.answer(Named { name: &name }, format!("{name} is now the default account."));
            Ok(())
        }
        Command::Remove { name } => remove(context, &name).await,
        Command::Balance => {
            let network = context.network().await?;
            chain::balance(context, &network, None).await
        }
        Command::Transfer { address, amount } => transfer(context, &address, amount).await,
    }
}

fn require_free(name: &str) -> Result<()> {
    match own_wallets()?.find(name)? {
        Some(_) => Err(Error::failed(format!("a wallet named {name} exists already"))
            .with_hint("choose another name; a key is never overwritten")),
        None => Ok(()),
    }
}

async fn new_password(context: &Context, from_file: Option<Password>) -> Result<Zeroizing<String>> {
    let password = match from_file {
        Some(from_file) if from_file.has_more_lines && from_file.for_new_keystore().is_empty() => {
            return Err(Error::failed("the password file starts with a blank line, so the key would have no password")
                .with_hint("put the password on its first line; nothing was saved"));
        }
        Some(from_file) => {
            if from_file.has_more_lines {
                context
                    .ui
                    .warn("only the password file's first line is the password; cast would take all of its lines");
            }
            from_file.for_new_keystore().clone()
        }
        None => context.until_typed_right(async || ask_twice(context).await).await?,
    };
    if password.is_empty() {
        context.ui.warn("the password is empty, so anyone who can read the wallet's file has its key");
    }
    Ok(password)
}

async fn ask_twice(context: &Context) -> Result<Zeroizing<String>> {
    let typed = context.ask_password("New password: ").await?;
    if std::io::stdin().is_terminal() && typed != context.ask_password("Once more: ").await? {
        return Err(Error::of(Problem::WrongPassword, "the two passwords differ").with_remedy(Remedy::RightPassword));
    }
    Ok(typed)
}

async fn import(context: &mut Context, name: &str, mnemonic_index: u32) -> Result<()> {
    require_free(name)?;
    let refuse_index =
        || ignored::refuse_given(&[("--mnemonic-index", mnemonic_index != 0)], "this key is no mnemonic");
    let (key, password) = if let Some(path) = &context.choices.keystore {
        refuse_index()?;
        let (key, password) = context.unlock(path).await?;
        let lacks_password = wallet::read_keystore(path)?.is_for_testnets;
        (key, if lacks_password { new_password(context, context.password_from_file()?).await? } else { password })
    } else {
        let typed = match &context.choices.private_key {
            Some(key) => Zeroizing::new(key.clone()),
            None => context.ui.ask_key_or_phrase(&context.stop).await?,
        };
        if wallet::parse_key(&typed).is_ok() {
            refuse_index()?;
        }
        (
            wallet::parse_key_or_phrase(&typed, mnemonic_index)?,
            new_password(context, context.password_from_file()?).await?,
        )
    };
    store(context, name, &key, &password)
}

fn store(context: &mut Context, name: &str, key: &PrivateKeySigner, password: &str) -> Result<()> {
    let wallets = own_wallets()?;
    context.home.settings()?;
    wallets.add(name, key, password)?;
    context.home.save(|settings| _ = settings.account.get_or_insert_with(|| name.to_owned()))?;
    let path = wallets.path(name)?;
    context.answer(
        SavedWallet { name, address: AsString(key.address()), path: &path.to_string_lossy() },
        format!("{name}: {}", key.address()),
    );
    context.ui.news(format!(
        "Saved in {}\nKeep a copy of that file, and its password: nothing else can recover the key.",
        path.display()
    ));
    Ok(())
}

async fn change_password(context: &mut Context, name: Option<String>, file: Option<PathBuf>) -> Result<()> {
    let name = name.or(context.choices.account.clone()).or(context.home.settings()?.account.clone());
    let name = name.ok_or_else(|| Error::usage("no wallet is named").with_hint("see `rps wallet list`"))?;
    let path = own_wallet(&name)?;
    let from_file = file.map(|file| Password::read(&file)).transpose()?;
    let (key, _) = context.unlock(&path).await?;
    own_wallets()?.replace(&name, &key, &new_password(context, from_file).await?)?;
    context.answer(
        Named { name: &name },
        format!("{name} has its new password. A copy of its old file still opens with the old one."),
    );
    Ok(())
}

fn own_wallet(name: &str) -> Result<PathBuf> {
    own_wallets()?.find(name)?.ok_or_else(|| {
        Error::failed(format!("rps's own folder has no wallet named {name}"))
            .with_hint("see `rps wallet list`; Foundry's keystores are never changed")
    })
}

/// Fills in the wallets' balances, and gives the network's name. The list is useful without balances, so a slow node is
/// given up on.
async fn add_balances(context: &mut Context, wallets: &mut [ListedWallet]) -> Option<String> {
    let read = async {
        let network = context.network().await.ok().filter(|network| !network.is_practice())?;
        let chain = network.chain.optional();
        let block = network.chain.head().await.ok()?.number;
        let balance = async |wallet: &ListedWallet| chain.balance(wallet.address?.0, block).await.ok();
        Some((network.name, futures_util::future::join_all(wallets.iter().map(balance)).await))
    };
    let (network_name, balances) = tokio::time::timeout(Wait::WalletBalances.duration(), read).await.ok()??;
    for (wallet, balance) in wallets.iter_mut().zip(balances) {
        wallet.balance = balance.map(AsString);
    }
    Some(network_name)
}

async fn list(context: &mut Context) -> Result<()> {
    let default = context.home.settings()?.account.clone();
    let mut wallets = Vec::new();
    for (folder, label) in [(Some(own_wallets()?), "rps"), (foundry_wallets(), "foundry")] {
        for name in folder.iter().flat_map(wallet::Wallets::names) {
            let path = folder.as_ref().map(|folder| folder.0.join(&name)).unwrap_or_default();
            let is_default = default.as_ref() == Some(&name) && find_wallet(&name)? == path;
            let keystore = wallet::read_keystore(&path).ok();
            wallets.push(ListedWallet {
                name,
                is_readable: keystore.is_some(),
                address: keystore.and_then(|keystore| keystore.address).map(AsString),
                default: is_default,
                folder: label,
                balance: None,
            });
        }
    }
    let text = if wallets.is_empty() {
        "No wallets yet. Make one with `rps wallet new`.".into()
    } else {
        let balance_heading = add_balances(context, &mut wallets).await.map(|network| format!("On {network}"));
        table(["", "Name", "Address", &balance_heading.unwrap_or_default()], wallets.iter().map(ListedWallet::row))
    };
    context.answer(WalletList { wallets }, text);
    Ok(())
}

impl ListedWallet {
    fn row(&self) -> [String; 4] {
        let mark = if self.default { "*" } else { "" };
        let name = if self.folder == "rps" { self.name.clone() } else { format!("{} ({})", self.name, self.folder) };
        let address = match self.address {
            Some(AsString(address)) => address.to_string(),
            None if self.is_readable => "(shown once unlocked)".into(),
            None => "(unreadable)".into(),
        };
        let balance = self.balance.map(|AsString(balance)| rounded_ether(balance));
        [mark.into(), name, address, balance.unwrap_or_default()]
    }
}

async fn remove(context: &mut Context, name: &str) -> Result<()> {
    let path = own_wallet(name)?;
    let unchecked =
        |error: Error| error.and(format!("so {name} cannot be checked for unfinished matches, and is kept"));
    let stakes = context.home.journal().and_then(|journal| journal.stakes()).map_err(unchecked)?;
    let address = match wallet::read_keystore(&path).map(|keystore| keystore.address) {
        // cast leaves the address out of its files.
        Ok(None) if !stakes.is_empty() => Some(context.unlock(&path).await?.0.address()),
        address => address.ok().flatten(),
    };
    if stakes.iter().any(|stake| Some(stake.scope.player) == address) {
        return Err(Error::failed(format!("{name} has unfinished matches, whose money would be lost"))
            .with_hint(format!("finish them with `rps resume {}` first", quoted_flag("--account", name))));
    }
    if !context.choices.yes {
        context
            .ui
            .confirm(&format!("Delete {name}? Without a copy, its money is lost for ever."), &context.stop)
            .await?;
    }
    context.home.save(|settings| _ = settings.account.take_if(|default| default == name))?;
    std::fs::remove_file(&path).map_err(Error::file("remove", &path))?;
    context.keys.remove(&path);
    context.answer(Named { name }, format!("Removed {name}."));
    Ok(())
}

async fn transfer(context: &mut Context, to: &str, sum: Sum) -> Result<()> {
    let network = context.network().await?;
    let to = network.parse_person(to)?;
    if to.is_zero() {
        return Err(Error::usage("ether sent to the zero address is lost").with_hint("check the address"));
    }
    let account = context.account(&network, KeyUse::Player).await?;
    let cut_short = match sum {
        Sum::Wei(amount) => {
            let call = Call::transfer(to, amount);
            let earlier = account.cut_short(&call).await?;
            (!earlier.is_empty()).then_some((call, earlier))
        }
        Sum::All => transfer::cut_short_sweep(&account, to).await?,
    };
    let (call, earlier) = match cut_short {
        Some(cut_short) => {
            context.ui.news("The same transfer was cut short earlier: seeing that one through, and sending no other.");
            cut_short
        }
        None => {
            let (call, how_much) = new_transfer(&account, to, sum).await?;
            context.confirm_spending(&network, format!("Send {how_much} to {to}")).await?;
            (call, Vec::new())
        }
    };
    let Mined { hash, value, .. } = account.resume_or_send(call, earlier).await?;
    let text = format!("Sent {} to {}.", ether(value), network.describe(to));
    context.answer_with(&network, &[hash], Transferred { transaction: hash }, text);
    Ok(())
}

/// Checks the balance. Gives the call, and its sum in words.
async fn new_transfer(account: &Account, to: Address, sum: Sum) -> Result<(Call, String)> {
    let Sum::Wei(amount) = sum else {
        release_ended(account).await?;
        let (call, amount) = transfer::sweep(account, to, U256::MAX).await?;
        return Ok((call, format!("everything, about {},", rounded_ether(amount))));
    };
    let call = Call::transfer(to, amount);
    reserve::retry_after_release(account, release_ended, || transfer::check_funds(account, &call)).await?;
    Ok((call, ether(amount)))
}
