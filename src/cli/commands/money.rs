//! `withdraw`, `owner` and `chain`.

use alloy::primitives::Address;
use serde_json::json;

use crate::cli::args::{ChainCommand, OwnerCommand};
use crate::cli::context::identity::{Role, describe, parse_recipient};
use crate::cli::context::{App, Target};
use crate::engine::Account;
use crate::util::amount::{ether, gwei};
use crate::wager::bindings::{Call, Rps};
use crate::{Error, Result};

pub async fn withdraw(app: &mut App, to: Option<String>) -> Result<()> {
    let (target, game) = app.game().await?;
    let to = to.map(|text| parse_recipient(&text, &target)).transpose()?;
    let account = app.account(&target, Role::Player).await?;
    let credit = game.credit(account.address(), game.chain.head().await?).await?;
    let recipient = to.unwrap_or(account.address());
    let text = if credit.is_zero() {
        "This account has no credit to withdraw.".into()
    } else {
        app.confirm_spending(&target, format!("Send {} of credit to {recipient}", ether(credit))).await?;
        account.complete(Call::new(game.address, &Rps::withdrawCall { to: recipient })).await?;
        format!("Withdrew {} to {recipient}.", ether(credit))
    };
    app.answer(json!({"amount": credit.to_string()}), text);
    Ok(())
}

pub async fn owner(app: &mut App, command: OwnerCommand) -> Result<()> {
    let (target, game) = app.game().await?;
    let block = game.chain.head().await?.number;
    let (mut owner, mut pending, fees) = tokio::try_join!(
        game.read(Rps::ownerCall {}, block),
        game.read(Rps::pendingOwnerCall {}, block),
        game.read(Rps::ownerCollectCall {}, block)
    )?;
    match command {
        OwnerCommand::Who => {}
        OwnerCommand::Funds => {
            app.answer(json!({"amount": fees.to_string()}), format!("Fees gathered: {}", ether(fees)));
            return Ok(());
        }
        OwnerCommand::Collect => {
            let account = acting_as(app, &target, owner, "the owner").await?;
            if !fees.is_zero() {
                account.complete(Call::new(game.address, &Rps::collectCall {})).await?;
            }
            app.answer(json!({"amount": fees.to_string()}), format!("Collected {}.", ether(fees)));
            return Ok(());
        }
        OwnerCommand::Transfer { address } => {
            pending = parse_recipient(&address, &target)?;
            let account = acting_as(app, &target, owner, "the owner").await?;
            app.confirm_spending(&target, format!("Offer the contract and its {} of fees to {pending}", ether(fees)))
                .await?;
            account.complete(Call::new(game.address, &Rps::transferOwnershipCall { newOwner: pending })).await?;
        }
        OwnerCommand::Accept if app.account(&target, Role::Owner).await?.address() == owner && pending.is_zero() => {}
        OwnerCommand::Accept => {
            let account = acting_as(app, &target, pending, "the proposed owner").await?;
            account.complete(Call::new(game.address, &Rps::acceptOwnershipCall {})).await?;
            (owner, pending) = (pending, Address::ZERO);
        }
    }
    let pending = Some(pending).filter(|pending| !pending.is_zero());
    let proposal =
        pending.map(|pending| format!("\nProposed: {}, who types `rps owner accept`", describe(pending, &target)));
    app.answer(
        json!({"owner": owner.to_string(), "pending_owner": pending.map(|pending| pending.to_string())}),
        format!("Owner: {}{}", describe(owner, &target), proposal.unwrap_or_default()),
    );
    Ok(())
}

async fn acting_as(app: &mut App, target: &Target, required: Address, title: &str) -> Result<Account> {
    let account = app.account(target, Role::Owner).await?;
    if account.address() == required {
        return Ok(account);
    }
    let holder = if required.is_zero() { "nobody".into() } else { describe(required, target) };
    Err(Error::failed(format!("only {title} may do that, and that is {holder}"))
        .with_hint("choose that account with --account"))
}

pub async fn chain(app: &mut App, command: ChainCommand) -> Result<()> {
    let target = app.target().await?;
    let chain = &target.chain;
    match command {
        ChainCommand::Block => {}
        ChainCommand::Mine { blocks } if chain.is_dev() => chain.mine(blocks).await?,
        ChainCommand::Mine { .. } => {
            return Err(Error::failed(format!("{} is not a dev chain, so it cannot be told to mine", target.name))
                .with_hint("wait for its blocks"));
        }
        ChainCommand::GasPrice => {
            let head = chain.head().await?;
            let price = head.base_fee.saturating_add(chain.tip(head).await?);
            app.answer(json!({"gas_price": price.to_string()}), gwei(price));
            return Ok(());
        }
        ChainCommand::Balance { address } => return balance(app, &target, address).await,
    }
    let block = chain.head().await?.number;
    app.answer(json!({"block": block}), block);
    Ok(())
}

pub async fn balance(app: &mut App, target: &Target, address: Option<String>) -> Result<()> {
    let address = match address {
        Some(text) => parse_recipient(&text, target)?,
        None => app.address(target).await?,
    };
    let balance = target.chain.balance(address, target.chain.head().await?.number).await?;
    let text = format!("{} has {} on {}.", describe(address, target), ether(balance), target.name);
    app.answer(json!({"address": address.to_string(), "balance": balance.to_string()}), text);
    Ok(())
}
