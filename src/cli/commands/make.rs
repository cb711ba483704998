//! `make`.

use std::time::Duration;

use serde_json::json;

use super::play::{self, left_unfinished, prepare};
use crate::Result;
use crate::cli::context::Context;
use crate::cli::report::results;
use crate::cli::ui::risk::at_risk;
use crate::single::reconcile::Unfinished;
use crate::single::{Goal, Progress, Start};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    pub wager: play::WagerArgs,
    /// Your own nonce: 32 characters or more, never used before
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    secret: Option<String>,
}

pub async fn run(context: &mut Context, args: Args) -> Result<()> {
    let request = args.wager.request(context).await?;
    let (mut narrator, wager) = prepare(context, request, args.secret, None).await?;
    let ui = &context.ui;
    let network = narrator.network.clone();
    let player = narrator.player.clone();
    let seated = player.run(Start::New(wager), Goal::Seated, &context.stop, |progress| narrator.tell(&progress)).await;
    if seated.is_err() {
        narrator.warn_if_unfinished().await;
    }
    let Progress { entry, seen, risk, .. } = seated?.last;
    let Some(seat) = seen.seat() else { return Err(left_unfinished(risk)) };
    let standing = match seat.is_paired() {
        true => format!("paired with {}", network.describe(seat.other.player)),
        false => format!("an offer, live through block {}", seat.deadline),
    };
    let commitment = entry.secret.commitment();
    let spending = player.account.spending_on(entry.game_ref(), Duration::ZERO).await;
    context.answer_with(
        &network,
        &spending.transactions,
        json!({"index": seat.index, "commitment": commitment}),
        format!("{}: {standing}.\nCommitment:  {commitment}", results::match_name(seat.index)),
    );
    risk.iter().for_each(|risk| ui.warn(at_risk(risk)));
    if seat.is_offer() && !network.is_practice() {
        ui.news(format!("Your friend types:\n{}", narrator.invitation(&entry)));
    }
    if context.stop.is_cancelled() && seat.is_offer() {
        let offer = Start::Resume(Box::new(Unfinished { entry, attempts: Vec::new() }));
        let stopped = player.run(offer, Goal::Ended, &context.stop, |progress| narrator.tell(&progress)).await?;
        if stopped.last.entry.ending.is_none() {
            return Err(left_unfinished(stopped.last.risk));
        }
        ui.news(results::ending(&player.contract.moves, &stopped).1);
    }
    Ok(())
}
