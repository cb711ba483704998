//! `lobby`, `top`, `history`, `info` and `rules`: commands that only look.

use alloy::primitives::{I256, U256};
use indicatif::HumanDuration;
use serde_json::{Value, json};

use crate::Result;
use crate::cli::context::App;
use crate::cli::context::identity::{describe, nickname};
use crate::cli::ui::output::{self, table};
use crate::cli::ui::results::raw_name;
use crate::game::rules::{Moves, Verdict};
use crate::game::terms::USUAL_STAKE;
use crate::offline::duel;
use crate::store::journal::{Ending, Scope};
use crate::util::amount::{difference, ether, rough_ether, signed_ether};
use crate::util::text::{count, grouped};
use crate::wager::bindings::Rps;
use crate::wager::step::Place;
use crate::wager::{catch_up, gas_spent};

pub async fn lobby(app: &mut App) -> Result<()> {
    let (target, game) = app.game().await?;
    // Anyone may look, with or without an account.
    let me = app.address(&target).await.ok();
    let seats = game.live_seats(game.chain.head().await?).await?;
    let (mut json, mut rows) = (Vec::new(), Vec::new());
    for offer in seats.found.iter().filter(|seat| seat.is_offer() && seats.next_block <= seat.deadline) {
        let against = Some(offer.other.player).filter(|named| !named.is_zero());
        let kind = match against {
            _ if Some(offer.own.player) == me => "yours",
            None => "open",
            named if named == me => "to you",
            _ => continue,
        };
        let left = offer.deadline - seats.block;
        json.push(json!({
            "index": offer.index, "player": offer.own.player.to_string(), "stake": offer.stake.to_string(),
            "against": against.map(|named| named.to_string()), "blocks_left": left,
        }));
        rows.push([
            offer.index.to_string(),
            ether(offer.stake),
            offer.own.player.to_string(),
            kind.into(),
            left.to_string(),
        ]);
    }
    let text = match rows.is_empty() {
        true => "No live offers. Make one with `rps play --stake AMOUNT`.".into(),
        false => table(["Index", "Stake", "Player", "Offer", "Blocks"], rows),
    };
    app.answer(json!({"offers": json}), text);
    Ok(())
}

pub async fn top(app: &mut App) -> Result<()> {
    let (target, game) = app.game().await?;
    let board = game.read(Rps::topTenCall {}, game.chain.head().await?.number).await?;
    let scores =
        || board.players.iter().zip(&board.points).map(|(player, points)| (*player, points.saturating_to::<u64>()));
    let json: Vec<Value> =
        scores().map(|(player, points)| json!({"address": player.to_string(), "points": points})).collect();
    let rows = scores()
        .zip(1..)
        .map(|((player, points), place)| [format!("{place}."), points.to_string(), describe(player, &target)]);
    let text = if json.is_empty() { "Nobody has scored yet.".into() } else { table(["", "Points", "Player"], rows) };
    app.answer(json!({"players": json}), text);
    Ok(())
}

pub async fn history(app: &mut App, limit: u32) -> Result<()> {
    let (target, game) = app.game().await?;
    let (journal, confirmations) = (app.journal(&target)?, app.confirmations(&target).await?);
    let scope = Scope { chain_id: game.chain.id(), contract: game.address, player: app.address(&target).await? };
    let (mut json, mut rows, mut total, mut total_gas) = (Vec::new(), Vec::new(), I256::ZERO, U256::ZERO);
    for mut entry in journal.history(scope, limit)?.into_iter().rev() {
        let place = match entry.ending {
            None => Some(catch_up(&game, &journal, &mut entry, confirmations).await?),
            Some(_) => None,
        };
        let (result, own, other, net) = match (entry.ending, place) {
            (Some(Ending::Settled { result, opponent_move, payout }), _) => {
                (result.name(), Some(entry.secret.choice), opponent_move, Some(difference(payout, entry.stake)))
            }
            (None, Some(Place::Seated(seat))) => (seat.own.status.name(), seat.own.shown, seat.other.shown, None),
            (None, _) => ("pending", None, None, None),
            (Some(Ending::Void), _) => ("not_staked", None, None, Some(I256::ZERO)),
        };
        let (gas, gas_cost) = gas_spent(&game.chain, &journal, &entry).await?;
        (total, total_gas) = (total + net.unwrap_or_default(), total_gas + gas_cost);
        json.push(json!({
            "index": entry.index, "result": result, "move": raw_name(&game.moves, own), "opponent_move": raw_name(&game.moves, other),
            "opponent": entry.opponent.map(|opponent| opponent.to_string()), "stake": entry.stake.to_string(),
            "net": net.map(|net| net.to_string()), "gas": gas, "gas_cost": gas_cost.to_string(),
        }));
        let cell = |text: Option<String>| text.unwrap_or("-".into());
        let [own, other] = [own, other].map(|choice| cell(choice.map(|choice| game.moves.name(choice.into()))));
        let opponent = entry
            .opponent
            .map(|who| nickname(who, &target).map_or_else(|| who.to_string()[..8].to_owned(), String::from));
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
    app.answer(json!({"matches": json}), text);
    Ok(())
}

pub async fn info(app: &mut App, stake: Option<U256>) -> Result<()> {
    let (target, game) = app.game().await?;
    let (terms, chain) = (&game.terms, &game.chain);
    let stake = stake.unwrap_or(USUAL_STAKE.max(terms.min_stake));
    terms.check_stake(stake)?;
    let (head, timing, confirmations) = (chain.head().await?, chain.timing().await?, app.confirmations(&target).await?);
    let owner = game.read(Rps::ownerCall {}, head.number).await?;

    let window = |blocks: u32| {
        format!("{}, about {}", count(blocks.into(), "block"), HumanDuration(timing.time_of(blocks.into())))
    };
    let percent = |bps: u16| format!("{}%", f64::from(bps) / 100.0);
    let facts = [
        ("Network", format!("{} (chain {}), at block {}", target.name, chain.id(), head.number)),
        ("Node", target.endpoint.as_ref().map_or("embedded, with play money".into(), |endpoint| endpoint.host())),
        ("Contract", game.address.to_string()),
        (
            "Code",
            if game.genuine { "a released version, as its address proves" } else { "NOT a released version" }.into(),
        ),
        ("Owner", describe(owner, &target)),
        ("Moves", crate::util::text::excerpt(&terms.moves.join(", "))),
        ("Fee", format!("{} of a decided pot", percent(terms.fee_bps))),
        ("Bond", format!("{} of a stake, back to a loser who reveals", percent(terms.bond_bps))),
        ("Reveal", format!("within {}, after {}", window(terms.reveal_blocks), count(confirmations, "confirmation"))),
        ("Offers", format!("wait {}", window(terms.offer_blocks))),
        ("Minimum", ether(terms.min_stake)),
    ];
    let decided = |revealed| {
        let split = terms.split(stake, revealed);
        [split.prize, split.bond, split.fee]
    };
    let endings =
        [("both revealed", decided(true)), ("forfeit", decided(false)), ("tie or refund", [stake, stake, U256::ZERO])];
    let rows =
        endings.map(|(ending, [winner, loser, owner])| [ending.into(), ether(winner), ether(loser), ether(owner)]);
    let heading = format!("Staking {}", ether(stake));
    let text = format!(
        "{}\n\n{}",
        table([""; 2], facts.map(|(label, fact)| [label.into(), fact])),
        table([&heading, "Winner", "Loser", "Owner"], rows)
    );
    app.answer(
        json!({
            "network": target.name, "chain_id": chain.id(), "block": head.number, "address": game.address.to_string(),
            "released": game.genuine, "owner": owner.to_string(), "moves": terms.moves, "fee_bps": terms.fee_bps,
            "bond_bps": terms.bond_bps, "reveal_blocks": terms.reveal_blocks, "offer_blocks": terms.offer_blocks,
            "min_stake": terms.min_stake.to_string(), "confirmations": confirmations,
        }),
        text,
    );
    Ok(())
}

pub async fn rules(app: &mut App) -> Result<()> {
    let (_, game) = app.game().await?;
    let moves = &game.moves;
    let beaten_by = |own| {
        (0..moves.count())
            .filter(|other| moves.verdict(own, *other) == Verdict::Win)
            .map(|other| &moves.raw()[other])
            .collect::<Vec<_>>()
    };
    let json: Vec<Value> =
        moves.raw().iter().enumerate().map(|(own, name)| json!({"name": name, "beats": beaten_by(own)})).collect();
    app.answer(json!({"moves": json}), win_table(moves));
    Ok(())
}

pub fn win_table(moves: &Moves) -> String {
    duel::table::pages(moves, output::width()).collect::<Vec<_>>().join("\n")
}
