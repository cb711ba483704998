//! `show`, `claim`, `cancel` and `resign`: one step each.

use serde_json::json;

use crate::cli::context::identity::Role;
use crate::cli::context::{Context, Network};
use crate::cli::id::{Found, Id};
use crate::cli::report::results::{match_name, standing};
use crate::cli::report::series_results::status_in_words;
use crate::series::state::State;
use crate::series::{self, SeriesPlayer, turn};
use crate::single::step::{Awaited, Step};
use crate::single::{Action, MatchContract, Player};
use crate::stakes::View;
use crate::util::amount::ether;
use crate::util::text::count;
use crate::{ErrorKind, Result};

#[derive(clap::Args)]
pub struct Args {
    /// A match's number, or a series' id; s4 always means series 4
    pub id: Id,
}

#[derive(clap::Args)]
pub struct ShowArgs {
    pub index: u64,
    /// The nonce, if this journal does not have it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub secret: Option<String>,
}

pub async fn show(context: &mut Context, ShowArgs { index, secret }: ShowArgs) -> Result<()> {
    let (network, contract) = context.contract().await?;
    let player = player(context, &network, contract, secret.is_none()).await?;
    act_on_match(context, &network, &player, index, Action::Show(secret)).await
}

pub async fn act(context: &mut Context, id: Id, action: series::one_step::Action) -> Result<()> {
    use series::one_step::Action::{Cancel, Resign};
    let (network, contract) = context.contract().await?;
    let player = player(context, &network, contract, false).await?;
    let id = if let (Id::Either(number), Resign) = (id, action) { Id::Series(number) } else { id };
    let is_due = |view: &View<State>| matches!(action.is_due(view, player.account.address()), Ok(true));
    let view = match id.find(&player.contract, is_due).await? {
        Found::Series(view) => view,
        Found::Match(index) => {
            let action = if action == Cancel { Action::Cancel } else { Action::Claim };
            return act_on_match(context, &network, &player, index, action).await;
        }
    };
    let State { id, stake, players, .. } = view.found;
    if action == Resign && is_due(&view) {
        let lost = stake - player.contract.terms.split(stake, true).bond;
        context.confirm_spending(&network, format!("Resign, and lose {}", ether(lost))).await?;
    }
    let (status, sent) = SeriesPlayer::beside(&player).act(&view, action).await?;
    let role = [turn::Role::Host, turn::Role::Guest]
        .into_iter()
        .find(|role| role.own_first(players)[0] == player.account.address());
    let result = role.filter(|_| status.is_final()).map(|role| status.result(role).name());
    let names = if view.found.status.is_live() {
        players.map(|player| network.short_name(player))
    } else {
        ["the host", "the guest"].map(String::from)
    };
    let text = format!("Series {id}: {}.", status_in_words(status, [&names[0], &names[1]]));
    let json = json!({"series": id.to_string(), "status": status.name(), "result": result});
    context.answer_with(&network, sent.as_slice(), json, text);
    Ok(())
}

async fn player(
    context: &mut Context,
    network: &Network,
    contract: MatchContract,
    needs_journal: bool,
) -> Result<Player> {
    let account = match context.account(network, Role::Player).await {
        // Whoever has the secret, or needs none, must not be held up by the journal.
        Err(error) if error.kind() == ErrorKind::Journal && !needs_journal => {
            context.ui.warn(error.and("going on without it"));
            context.account_without_journal(network).await
        }
        account => account,
    }?;
    context.player_with(network, contract, account).await
}

async fn act_on_match(context: &Context, network: &Network, player: &Player, index: u64, action: Action) -> Result<()> {
    let confirmations = count(player.confirmations, "confirmation");
    let narrate = |step| match step {
        Step::Wait(Awaited::Confirmations) => {
            context.ui.news(format!("{}: waiting for {confirmations} before revealing.", match_name(index)))
        }
        Step::Wait(Awaited::Finality) => {
            context.ui.news(format!("{}: revealed; waiting for {confirmations}.", match_name(index)))
        }
        _ => {}
    };
    let (view, sent) = player.act(index, action, narrate).await?;
    let (json, text) = standing(network, &player.contract.moves, &view.found, view.block);
    context.answer_with(network, sent.as_slice(), json, text);
    Ok(())
}
