//! `make`: stakes on a match and stops, so that the player reveals later with `show` or `resume`.

use std::time::Duration;

use alloy::primitives::B256;
use serde::Serialize;
use tokio::sync::watch;

use super::play;
use crate::Result;
use crate::chain::single::{Goal, MatchContract, MatchOptions};
use crate::chain::stakes::reconcile::Unfinished;
use crate::chain::stakes::{GameEntry, News, Start};
use crate::cli::context::Context;
use crate::cli::report::match_results::match_name;
use crate::cli::report::narrator::Narrated;
use crate::cli::staking;
use crate::cli::staking::flags::MoveArgs;
use crate::cli::ui::risk::at_risk;
use crate::rules::commitment::Secret;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    pub wager: play::WagerArgs,
    /// Your own nonce: 32 characters or more, never used before
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    secret: Option<String>,
}

#[derive(Serialize)]
struct Made {
    index: u64,
    commitment: B256,
}

pub async fn run(context: &mut Context, args: Args) -> Result<()> {
    let wanted = args.wager.wanted(context, None).await?;
    // A bad secret is refused before any question is asked.
    args.secret.clone().map(|salt| Secret::chosen(0, salt)).transpose()?;
    let options = MatchOptions { salt: args.secret, goal: Goal::Seated };
    let (runner, request) = staking::prepare::<MatchContract>(context, wanted, options, MoveArgs::default()).await?;
    let player = &runner.players.matches;
    let network = &runner.network;
    context.select_if_first(network, player.contract.address);

    let mut narrator = runner.narrator::<MatchContract>();
    // Once the stake is seated, the match's next step is not this command's to take.
    let tell_until_seated = |news: News<MatchContract>| {
        if !matches!(&news, News::Progress(progress) if progress.detail.seen.seat().is_some()) {
            narrator.tell(&news);
        }
    };
    let seated = player.run(Start::New(request), &runner.input(), &context.stop, tell_until_seated).await;
    if seated.is_err() {
        narrator.warn_if_unfinished().await;
    }
    let last = seated?.last;
    let Some(seat) = last.detail.seen.seat() else { return Err(MatchContract::left_unfinished(&last)) };

    let standing = if seat.is_paired() {
        format!("paired with {}", network.describe(seat.other.player))
    } else {
        format!("an offer, live through block {}", seat.deadline)
    };
    let commitment = last.entry.secret.commitment();
    let spending = player.account.spending_on(last.entry.game_ref(), Duration::ZERO).await;
    let text = format!("{}: {standing}.\nCommitment:  {commitment}", match_name(seat.index));
    context.answer_with(network, &spending.transactions, Made { index: seat.index, commitment }, text);
    if let Some(risk) = &last.risk {
        context.ui.warn(at_risk(risk));
    }
    if seat.is_offer() && !network.is_practice() {
        narrator.invite_friend(&last.entry);
    }
    // A player who has stopped the command may never have seen by when to come back.
    if context.stop.is_cancelled() {
        let game = Start::Resume(Box::new(player.own(Unfinished { entry: last.entry, attempts: Vec::new() }).await));
        let (_, text) = runner.in_foreground().follow(game, &watch::Sender::new(None)).await?;
        context.ui.news(text);
    }
    Ok(())
}
