//! `show`, `claim`, `cancel` and `resign`: one step each.

use alloy::primitives::B256;
use serde::Serialize;

use crate::chain::games::Players;
use crate::chain::series::SeriesContract;
use crate::chain::single::MatchContract;
use crate::chain::single::reveal::reveal;
use crate::chain::single::seat::Seat;
use crate::chain::single::step::{MatchStep, MatchWait};
use crate::chain::stakes::{Action, Game, Staker, View};
use crate::cli::context::home::ROOM;
use crate::cli::context::identity::KeyUse;
use crate::cli::context::{Context, Network};
use crate::cli::id::{Found, Id};
use crate::cli::report::match_results::{match_name, standing};
use crate::cli::report::series_results::standing_in_words;
use crate::cli::ui::json::AsString;
use crate::cli::ui::keyboard;
use crate::rules::amount::ether;
use crate::rules::error::Problem;
use crate::rules::series::state::SeriesState;
use crate::rules::series::turn;
use crate::rules::text::count;
use crate::{Error, ErrorKind, Result};

#[derive(clap::Args)]
pub struct Args {
    /// A match's number, or a series' id; s4 always means series 4
    pub id: Id,
}

#[derive(clap::Args)]
pub struct ShowArgs {
    pub index: u64,
    /// The nonce, which other users of this machine can then see. Left out, it comes from the journal, a hidden prompt or stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub secret: Option<String>,
}

#[derive(Serialize)]
struct SeriesAfterAction {
    series: AsString<u64>,
    status: &'static str,
    /// `null` unless the series has ended and this account played in it.
    result: Option<&'static str>,
}

pub async fn show(context: &mut Context, ShowArgs { index, secret }: ShowArgs) -> Result<()> {
    let (network, contract) = context.contract().await?;
    let players = players_with_or_without_journal(context, &network, contract).await?;
    let name = match_name(index);
    let confirmations = count(players.matches.confirmations, "confirmation");
    let narrate = |step| match step {
        MatchStep::Wait(MatchWait::Confirmations) => {
            context.ui.news(format!("{name}: waiting for {confirmations} before revealing."))
        }
        MatchStep::Wait(MatchWait::Finality) => {
            context.ui.news(format!("{name}: revealed; waiting for {confirmations}."))
        }
        _ => {}
    };
    // In a shell that is fed from a pipe, the next line is a command.
    let may_ask = context.background.is_none() || keyboard::is_present();
    let outcome = match reveal(&players.matches, index, secret, narrate).await {
        Err(lack) if lack.is(Problem::NoSalt) && may_ask => {
            context.ui.news(format!(
                "{name}: this machine cannot find the secret. `rps secret {index}` prints it on the one that staked."
            ));
            let typed = context.ui.ask_secret(&context.stop).await.ok_or(lack)?;
            reveal(&players.matches, index, Some(typed.to_string()), narrate).await?
        }
        outcome => outcome?,
    };
    answer_for_match(context, &network, &players.matches, outcome);
    Ok(())
}

pub async fn act(context: &mut Context, id: Id, action: Action) -> Result<()> {
    let (network, contract) = context.contract().await?;
    let Players { matches, series } = players_with_or_without_journal(context, &network, contract).await?;
    let id = match id {
        Id::Either(number) if action == Action::Resign => Id::Series(number),
        id => id,
    };
    let is_due = |view: &View<SeriesState>| {
        matches!(series.contract.call_for(action, view, series.account.address()), Ok(Some(_)))
    };
    let suggest_mining = |error: Error| match error.problem() {
        Some(Problem::BeforeDeadline(blocks)) if network.chain.is_dev() && network.name != ROOM => {
            error.and(format!("on this dev chain, `rps chain mine {blocks}` gets there at once"))
        }
        _ => error,
    };
    match id.find(&matches.contract, is_due).await? {
        Found::Match(index) => {
            let view = matches.contract.seat(index, network.chain.head().await?.number).await?;
            answer_for_match(context, &network, &matches, matches.act(view, action).await.map_err(suggest_mining)?);
        }
        Found::Series(view) => {
            if action == Action::Resign && is_due(&view) {
                confirm_resigning(context, &network, &series, &view.found).await?;
            }
            let before = view.found.clone();
            answer_for_series(
                context,
                &network,
                &series,
                &before,
                series.act(*view, action).await.map_err(suggest_mining)?,
            );
        }
    }
    Ok(())
}

/// Without the journal, the player is asked even on a dev chain.
async fn confirm_resigning(
    context: &Context,
    network: &Network,
    player: &Staker<SeriesContract>,
    state: &SeriesState,
) -> Result<()> {
    let lost = state.stake - player.contract.terms.split(state.stake, true).bond;
    let question = format!("Resign, and lose {}", ether(lost));
    if player.knows_turns_of(state).await {
        return context.confirm_spending(network, question).await;
    }
    context.ui.warn(
        "this machine has no journal of the series, so the score is unknown. If you have won it, or have yet to move, \
         resigning costs far more than `rps resume` on the machine that staked",
    );
    if context.choices.yes { Ok(()) } else { context.ui.confirm(&format!("{question}?"), &context.stop).await }
}

/// Whoever has the secret, or needs none, must not be held up by the journal.
async fn players_with_or_without_journal(
    context: &mut Context,
    network: &Network,
    contract: MatchContract,
) -> Result<Players> {
    let account = match context.account(network, KeyUse::Player).await {
        Err(error) if error.kind() == ErrorKind::Journal => {
            context.ui.warn(error.and("going on without it"));
            context.account_without_journal(network).await
        }
        account => account,
    }?;
    context.players_with(network, contract, account).await
}

fn answer_for_match(
    context: &Context,
    network: &Network,
    player: &Staker<MatchContract>,
    (view, sent): (View<Seat>, Option<B256>),
) {
    let (document, text) = standing(network, &player.contract.moves, &view);
    context.answer_with(network, sent.as_slice(), document, text);
}

fn answer_for_series(
    context: &Context,
    network: &Network,
    player: &Staker<SeriesContract>,
    before: &SeriesState,
    (after, sent): (View<SeriesState>, Option<B256>),
) {
    let status = after.found.status;
    let is_own = |role: &turn::Role| role.own_first(before.players)[0] == player.account.address();
    let role = [turn::Role::Host, turn::Role::Guest].into_iter().find(is_own);
    let result = role.filter(|_| status.is_final()).map(|role| status.result(role).name());
    let document = SeriesAfterAction { series: AsString(before.id), status: status.name(), result };
    context.answer_with(network, sent.as_slice(), document, format!("{}.", standing_in_words(network, status, before)));
}
