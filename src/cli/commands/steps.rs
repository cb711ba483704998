//! `show`, `claim`, `cancel` and `see`: one index each.

use crate::cli::context::Context;
use crate::cli::context::identity::Role;
use crate::cli::ui::results::standing;
use crate::util::text::count;
use crate::wager::Action;
use crate::wager::step::{Awaited, Step};
use crate::{ErrorKind, Result};

#[derive(clap::Args)]
pub struct Args {
    pub index: u64,
}

#[derive(clap::Args)]
pub struct ShowArgs {
    pub index: u64,
    /// The nonce, if this journal does not have it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub secret: Option<String>,
}

pub async fn act(context: &mut Context, index: u64, action: Action) -> Result<()> {
    let (target, contract) = context.contract().await?;
    let account = match context.account(&target, Role::Player).await {
        // Whoever has the secret, or needs none, must not be held up by the journal.
        Err(error) if error.kind() == ErrorKind::Journal && !matches!(action, Action::Show(None)) => {
            context.ui.warn(error.and("going on without it"));
            context.account_without_journal(&target).await
        }
        account => account,
    }?;
    let player = context.player_with(&target, contract, account).await?;
    let confirmations = count(player.confirmations, "confirmation");
    let narrate = |step| match step {
        Step::Wait(Awaited::Confirmations) => {
            context.ui.news(format!("Index {index}: waiting for {confirmations} before revealing."))
        }
        Step::Wait(Awaited::Finality) => {
            context.ui.news(format!("Index {index}: revealed; waiting for {confirmations}."))
        }
        _ => {}
    };
    let view = player.act(index, action, narrate).await?;
    let (json, text) = standing(&player.contract.moves, &view.found, view.block);
    context.answer(json, text);
    Ok(())
}

pub async fn see(context: &mut Context, index: u64) -> Result<()> {
    let (_, contract) = context.contract().await?;
    let view = contract.seat(index, contract.chain.head().await?.number).await?;
    let (json, text) = standing(&contract.moves, &view.found, view.block);
    context.answer(json, text);
    Ok(())
}
