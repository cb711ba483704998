//! `wallet`.

use alloy::primitives::U256;
use alloy::signers::local::PrivateKeySigner;
use serde_json::json;
use zeroize::Zeroizing;

use crate::cli::args::WalletCommand;
use crate::cli::commands::money;
use crate::cli::context::App;
use crate::cli::context::identity::{Role, describe, find_wallet, foundry_wallets, own_wallets, parse_recipient};
use crate::cli::ui::input;
use crate::cli::ui::output::{news, table};
use crate::engine::fees::gas_limit;
use crate::store::wallet;
use crate::util::amount::ether;
use crate::wager::bindings::Call;
use crate::wager::reserve;
use crate::{Error, Result};

pub async fn run(app: &mut App, command: WalletCommand) -> Result<()> {
    match command {
        WalletCommand::New { name } => {
            require_free(&name)?;
            let password = new_password(app).await?;
            store(app, &name, &wallet::random_key()?, &password)
        }
        WalletCommand::Import { name, mnemonic_index } => import(app, &name, mnemonic_index).await,
        WalletCommand::List => list(app),
        WalletCommand::Default { name } => {
            find_wallet(&name)?;
            app.save(|settings| settings.account = Some(name.clone()))?;
            if let Some(background) = &mut app.background {
                let options = &mut background.options;
                (options.account, options.keystore, options.private_key) = (Some(name.clone()), None, None);
            }
            app.answer(json!({"name": name}), format!("{name} is now the default account."));
            Ok(())
        }
        WalletCommand::Remove { name } => remove(app, &name).await,
        WalletCommand::Balance => {
            let target = app.target().await?;
            money::balance(app, &target, None).await
        }
        WalletCommand::Transfer { address, amount } => transfer(app, &address, amount).await,
    }
}

fn require_free(name: &str) -> Result<()> {
    match own_wallets()?.find(name)? {
        Some(_) => Err(Error::failed(format!("a wallet named {name} exists already"))
            .with_hint("choose another name; a key is never overwritten")),
        None => Ok(()),
    }
}

async fn new_password(app: &App) -> Result<Zeroizing<String>> {
    if let Some(password) = app.filed_password()? {
        return Ok(password);
    }
    let password = app.ask_password("New password: ").await?;
    if std::io::IsTerminal::is_terminal(&std::io::stdin()) && password != app.ask_password("Once more: ").await? {
        return Err(Error::failed("the two passwords differ").with_hint("nothing was saved; try again"));
    }
    Ok(password)
}

async fn import(app: &mut App, name: &str, mnemonic_index: u32) -> Result<()> {
    require_free(name)?;
    let (key, password) = if let Some(path) = &app.options.keystore {
        app.unlock(path).await?
    } else {
        let typed = match &app.options.private_key {
            Some(key) => Zeroizing::new(key.clone()),
            None => {
                input::ask_hidden(
                    "Private key or mnemonic (hidden): ",
                    "type it, or give a file with --keystore",
                    &app.stop,
                )
                .await?
            }
        };
        (wallet::parse_key_or_phrase(&typed, mnemonic_index)?, new_password(app).await?)
    };
    store(app, name, &key, &password)
}

fn store(app: &mut App, name: &str, key: &PrivateKeySigner, password: &str) -> Result<()> {
    let wallets = own_wallets()?;
    app.settings()?;
    wallets.add(name, key, password)?;
    app.save(|settings| _ = settings.account.get_or_insert_with(|| name.to_owned()))?;
    let path = wallets.path(name)?;
    app.answer(
        json!({"name": name, "address": key.address().to_string(), "path": path.to_string_lossy()}),
        format!("{name}: {}", key.address()),
    );
    news(format!(
        "Saved in {}\nKeep a copy of that file, and its password: nothing else can recover the key.",
        path.display()
    ));
    Ok(())
}

fn list(app: &App) -> Result<()> {
    let default = &app.settings()?.account;
    let (mut json, mut rows) = (Vec::new(), Vec::new());
    for (wallets, folder) in [(Some(own_wallets()?), "rps"), (foundry_wallets(), "foundry")] {
        for name in wallets.iter().flat_map(wallet::Wallets::names) {
            let path = wallets.as_ref().map(|wallets| wallets.0.join(&name)).unwrap_or_default();
            let address =
                wallet::read_keystore(&path).map(|keystore| keystore.address.map(|address| address.to_string()));
            let is_default = default.as_ref() == Some(&name) && find_wallet(&name)? == path;
            json.push(json!({"name": name, "address": address.clone().ok().flatten(), "default": is_default, "folder": folder}));
            let address =
                address.map_or("(unreadable)".into(), |address| address.unwrap_or("(shown once unlocked)".into()));
            rows.push([if is_default { "*" } else { "" }.into(), name, address, folder.into()]);
        }
    }
    let text = if rows.is_empty() {
        "No wallets yet. Make one with `rps wallet new`.".into()
    } else {
        table(["", "Name", "Address", "Folder"], rows)
    };
    app.answer(json!({"wallets": json}), text);
    Ok(())
}

async fn remove(app: &mut App, name: &str) -> Result<()> {
    let path = own_wallets()?.find(name)?.ok_or_else(|| {
        Error::failed(format!("rps's own folder has no wallet named {name}"))
            .with_hint("see `rps wallet list`; Foundry's keystores are never removed")
    })?;
    let address = wallet::read_keystore(&path).ok().and_then(|keystore| keystore.address);
    let unfinished = app.saved_journal().and_then(|journal| journal.unfinished()).unwrap_or_default();
    if unfinished.iter().any(|entry| Some(entry.scope.player) == address) {
        return Err(Error::failed(format!("{name} has unfinished matches, whose money would be lost"))
            .with_hint("finish them with `rps resume` first"));
    }
    if !app.options.yes {
        input::confirm(&format!("Delete {name}? Without a copy, its money is lost for ever."), &app.stop).await?;
    }
    app.save(|settings| _ = settings.account.take_if(|default| default == name))?;
    std::fs::remove_file(&path).map_err(Error::file("remove", &path))?;
    app.keys.remove(&path);
    app.answer(json!({"name": name}), format!("Removed {name}."));
    Ok(())
}

async fn transfer(app: &mut App, to: &str, amount: U256) -> Result<()> {
    let target = app.target().await?;
    let to = parse_recipient(to, &target)?;
    if to.is_zero() {
        return Err(Error::usage("ether sent to the zero address is lost").with_hint("check the address"));
    }
    let account = app.account(&target, Role::Player).await?;
    let call = Call::transfer(to, amount);
    if account.is_carrying(&call)? {
        news("The same transfer was cut short earlier: seeing that one through, and sending no other.");
    } else {
        let head = target.chain.head().await?;
        let fees = account.fees_to_start(head).await?;
        let gas = fees.cost(gas_limit(21_000, 0)) + reserve(&account, fees)?;
        account
            .require_funds(
                amount.saturating_add(gas),
                "the transfer, with gas for it and for any reveals still due,",
                head,
            )
            .await?;
        app.confirm_spending(&target, format!("Send {} to {to}", ether(amount))).await?;
    }
    let hash = account.complete(call).await?.transaction_hash;
    app.answer(
        json!({"transaction": hash}),
        format!("Sent {} to {}.\nTransaction: {hash}", ether(amount), describe(to, &target)),
    );
    Ok(())
}
