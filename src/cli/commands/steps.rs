//! `show`, `claim`, `cancel`, `see` and `secret`: one index each.

use serde_json::json;

use crate::cli::context::App;
use crate::cli::ui::output::warn;
use crate::cli::ui::results::{raw_name, standing};
use crate::store::journal::{Entry, Journal};
use crate::util::text::printable;
use crate::wager::single::Action;
use crate::{Error, ErrorKind, Result};

pub async fn act(app: &mut App, index: u64, action: Action) -> Result<()> {
    let (target, game) = app.game().await?;
    let attempt =
        async |app: &mut App, journal| app.player_with(&target, game.clone(), journal).await?.act(index, &action).await;
    let view = match async {
        let journal = app.journal(&target)?;
        attempt(app, journal).await
    }
    .await
    {
        // Whoever has the secret, or needs none, must not be held up by the journal.
        Err(error) if error.kind() == ErrorKind::Journal && !matches!(action, Action::Show(None)) => {
            warn(format!("{error}; going on without it"));
            attempt(app, Journal::in_memory()?).await
        }
        view => view,
    }?;
    let (json, text) = standing(&game.moves, &view.found, view.block);
    app.answer(json, text);
    Ok(())
}

pub async fn see(app: &mut App, index: u64) -> Result<()> {
    let (_, game) = app.game().await?;
    let view = game.seat(index, game.chain.head().await?).await?;
    let (json, text) = standing(&game.moves, &view.found, view.block);
    app.answer(json, text);
    Ok(())
}

pub async fn secret(app: &mut App, index: u64) -> Result<()> {
    let missing = || {
        Error::failed(format!("the journal has no secret for index {index}")).with_hint("find yours with `rps history`")
    };
    let (Entry { secret, .. }, moves) = match app.game().await {
        Ok((target, game)) => {
            let (journal, seat) = (app.journal(&target)?, game.seat(index, game.chain.head().await?).await?.found);
            // While the match is live, its commitment says whose it is.
            let entry = if seat.is_settled() {
                journal.entry_at(game.address, index)?
            } else {
                journal.entry_of(seat.own.commitment)?
            };
            (entry.ok_or_else(missing)?, Some(game.moves))
        }
        // A dead node is when the secret is needed elsewhere.
        Err(error) if error.kind() == ErrorKind::Unreachable => {
            warn(format!("{error}; this is from the journal alone, which has the move's number only"));
            let contract = app.contract_offline()?.ok_or(error)?;
            (app.saved_journal()?.entry_at(contract, index)?.ok_or_else(missing)?, None)
        }
        Err(error) => return Err(error),
    };
    let name =
        moves.map_or(json!((u16::from(secret.choice) + 1).to_string()), |moves| raw_name(&moves, Some(secret.choice)));
    let text = format!("move:  {}\nnonce: {}", printable(name.as_str().unwrap_or_default()), printable(&secret.nonce));
    app.answer(json!({"move": name, "nonce": secret.nonce}), text);
    Ok(())
}
