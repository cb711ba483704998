//! How a match stands or ended, as JSON and in words.

use alloy::primitives::{Address, I256, U256};
use console::style;
use serde::Serialize;

use super::results::{Money, NamedMoves, money_in_words, throw_in_words};
use crate::chain::single::seat::Seat;
use crate::chain::single::step::StakeLocation;
use crate::chain::single::{MatchContract, MatchEnding};
use crate::chain::stakes::{Stopped, View};
use crate::cli::context::Network;
use crate::cli::ui::json::AsString;
use crate::rules::amount::ether;
use crate::rules::moves::{Moves, Throw, Verdict};
use crate::rules::status::Status;
use crate::rules::text::count;

/// One of the player's own matches.
#[derive(Serialize)]
pub struct MatchDocument {
    pub index: Option<u64>,
    pub result: &'static str,
    #[serde(flatten)]
    pub moves: NamedMoves,
    pub opponent: Option<AsString<Address>>,
    #[serde(flatten)]
    pub money: Money,
}

/// Any match, as the contract shows it from one seat.
#[derive(Serialize)]
pub struct SeatDocument {
    index: u64,
    result: &'static str,
    #[serde(flatten)]
    moves: NamedMoves,
}

/// Both players call it by the host's index.
pub fn match_name(index: u64) -> String {
    format!("Match {}", index & !1)
}

/// For anyone, player or not.
pub fn standing(network: &Network, moves: &Moves, view: &View<Seat>) -> (SeatDocument, String) {
    let seat = &view.found;
    let Seat { index, deadline, own, other, .. } = *seat;
    let document =
        SeatDocument { index, result: own.status.name(), moves: NamedMoves::new(moves, [own.shown, other.shown]) };
    let time = match deadline.checked_sub(view.block) {
        Some(left) => format!("{} left", count(left, "block")),
        None => format!("the deadline has passed, and `rps claim {}` settles it", index & !1),
    };
    let Seat { own: host, other: guest, .. } = if index % 2 == 0 { *seat } else { seat.opposite() };
    let [hosts, guests] = [(host, "the host"), (guest, "the guest")].map(|(side, role)| {
        if seat.is_settled() || side.player.is_zero() { role.into() } else { network.short_name(side.player) }
    });
    let name = |choice: u8| moves.name(choice.into());
    let detail = match (host.status, host.shown.map(name), guest.shown.map(name)) {
        (Status::Bad, ..) => "there is no such match".into(),
        (Status::Wait, ..) => format!("{hosts} waits for an opponent; {time}"),
        (Status::Tie, Some(both), _) => format!("a tie, since both played {both}"),
        (Status::Win, Some(won), Some(lost)) => format!("{hosts} won, since {won} beats {lost}"),
        (Status::Lose, Some(lost), Some(won)) => format!("{guests} won, since {won} beats {lost}"),
        (Status::Win, ..) => format!("{hosts} won by forfeit, since {guests} never revealed"),
        (Status::Lose, ..) => format!("{guests} won by forfeit, since {hosts} never revealed"),
        (Status::Refunded, ..) if guest.status == Status::Bad => {
            "the offer was cancelled or lapsed, and the stake is back".into()
        }
        (Status::Refunded, ..) => "neither player revealed, and the stakes are back".into(),
        (_, Some(shown), _) => format!("{hosts} has revealed {shown}, and {guests} has not yet; {time}"),
        (_, _, Some(shown)) => format!("{guests} has revealed {shown}, and {hosts} has not yet; {time}"),
        _ => format!("neither {hosts} nor {guests} has revealed yet; {time}"),
    };
    (document, format!("{}: {detail}.", match_name(index)))
}

/// For the player, once both moves are known.
fn verdict(moves: &Moves, own: u8, other: u8) -> String {
    let throw = throw_in_words(moves, Throw { own, other });
    match moves.verdict(own.into(), other.into()) {
        Verdict::Win => format!("You win: {throw}"),
        Verdict::Lose => format!("You lose: {throw}"),
        Verdict::Draw => format!("A tie: {throw}"),
    }
}

/// For a match that the driver has finished.
pub fn ending(moves: &Moves, stopped: &Stopped<MatchContract>) -> (MatchDocument, String) {
    let entry = &stopped.last.entry;
    let location = stopped.last.detail.seen.location;
    let document = |index, result: Status, other_move, payout| MatchDocument {
        index,
        result: result.name(),
        moves: NamedMoves::new(moves, [Some(entry.secret.choice), other_move]),
        opponent: entry.opponent.map(AsString),
        money: Money::new(entry.stake, payout, Some(&stopped.spending)),
    };
    let (StakeLocation::Seated(seat), Some(MatchEnding::Settled { payout, .. })) = (location, entry.ending) else {
        let why = match location {
            StakeLocation::Absent(absence) => absence.explain().to_string(),
            _ => "it was not mined".into(),
        };
        let mut document = document(None, Status::Bad, None, Some(U256::ZERO));
        document.money.net = Some(AsString(I256::ZERO));
        return (document, format!("A stake of {} is not in the contract: {why}.", ether(entry.stake)));
    };
    let words = match (seat.own.status, seat.own.shown, seat.other.shown) {
        (_, Some(own), Some(other)) => verdict(moves, own, other),
        (Status::Win, ..) => "You win by forfeit: your opponent never revealed".into(),
        (Status::Lose, ..) => "You lose by forfeit: your move was not revealed in time".into(),
        _ => {
            let had_no_guest = seat.other.status == Status::Bad;
            let why = if had_no_guest { "the offer was cancelled or lapsed" } else { "neither player revealed" };
            format!("Your stake is refunded: {why}")
        }
    };
    let headline = style(format!("{}. {words}.", match_name(seat.index))).bold();
    let headline = match seat.own.status {
        Status::Win => headline.green(),
        Status::Lose => headline.red(),
        _ => headline,
    };
    let text = format!("{headline}\n{}", money_in_words(stopped, payout));
    (document(Some(seat.index), seat.own.status, seat.other.shown, payout), text)
}
