//! `history`.

use std::time::Duration;

use alloy::primitives::{I256, U256};
use serde_json::json;

use crate::Result;
use crate::cli::context::Context;
use crate::cli::ui::layout::table;
use crate::cli::ui::results::raw_name;
use crate::engine::receipts;
use crate::store::journal::Scope;
use crate::util::amount::{difference, ether, rough_ether, signed_ether};
use crate::util::text::grouped;
use crate::wager::Ending;
use crate::wager::records::catch_up;

#[derive(clap::Args)]
pub struct Args {
    /// How many of the latest to list
    #[arg(long, default_value_t = 1000)]
    limit: u32,
}

pub async fn run(context: &mut Context, Args { limit }: Args) -> Result<()> {
    let (target, contract) = context.contract().await?;
    let (journal, confirmations) = (context.journal(&target)?, context.confirmations(&target).await?);
    let scope =
        Scope { chain_id: contract.chain.id(), contract: contract.address, player: context.address(&target).await? };
    let (mut json, mut rows, mut total, mut total_gas) = (Vec::new(), Vec::new(), I256::ZERO, U256::ZERO);
    for mut entry in journal.latest_matches(scope, limit)?.into_iter().rev() {
        let seat = match entry.ending {
            None => catch_up(&contract, &journal, &mut entry, confirmations).await?,
            Some(_) => None,
        };
        let (result, own, other, net) = match (entry.ending, seat) {
            (Some(Ending::Settled { result, opponent_move, payout }), _) => {
                (result.name(), Some(entry.secret.choice), opponent_move, Some(difference(payout, entry.stake)))
            }
            (None, Some(seat)) => (seat.own.status.name(), seat.own.shown, seat.other.shown, None),
            (None, _) => ("pending", None, None, None),
            (Some(Ending::Void), _) => ("not_staked", None, None, Some(I256::ZERO)),
        };
        let (gas, gas_cost) =
            receipts::book(&contract.chain, &journal, scope.player, entry.owner(), Duration::ZERO).await?;
        (total, total_gas) = (total + net.unwrap_or_default(), total_gas + gas_cost);
        json.push(json!({
            "index": entry.index, "result": result, "move": raw_name(&contract.moves, own), "opponent_move": raw_name(&contract.moves, other),
            "opponent": entry.opponent.map(|opponent| opponent.to_string()), "stake": entry.stake.to_string(),
            "net": net.map(|net| net.to_string()), "gas": gas, "gas_cost": gas_cost.to_string(),
        }));
        let cell = |text: Option<String>| text.unwrap_or("-".into());
        let [own, other] = [own, other].map(|choice| cell(choice.map(|choice| contract.moves.name(choice.into()))));
        let opponent = entry
            .opponent
            .map(|who| target.nickname(who).map_or_else(|| who.to_string()[..8].to_owned(), String::from));
        rows.push([
            cell(entry.index.map(|index| index.to_string())),
            ether(entry.stake),
            own,
            cell(opponent),
            other,
            result.into(),
            cell(net.map(signed_ether)),
            grouped(gas),
        ]);
    }
    let text = match rows.is_empty() {
        true => "No matches yet.".into(),
        false => {
            let header = ["Index", "Stake", "You", "Opponent", "Played", "Result", "Net", "Gas"];
            format!("{}\nNet {}, and {} for gas.", table(header, rows), signed_ether(total), rough_ether(total_gas))
        }
    };
    context.answer(json!({"matches": json}), text);
    Ok(())
}
