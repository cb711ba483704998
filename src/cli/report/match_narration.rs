//! What a player is told while a match goes on. The `Narrator` decides when.

use super::match_results::{self, MatchDocument, match_name};
use super::narrator::{Activity, Narrated, Narrator};
use super::results::throw_in_words;
use crate::Error;
use crate::chain::single::seat::Seat;
use crate::chain::single::step::{MatchStep, MatchWait};
use crate::chain::single::{MatchContract, MatchEntry};
use crate::chain::stakes;
use crate::chain::stakes::Stopped;
use crate::cli::context::Network;
use crate::cli::ui::risk::at_risk;
use crate::rules::amount::{as_argument, ether};
use crate::rules::moves::{Moves, Throw};
use crate::rules::text::count;

type Progress = stakes::Progress<MatchContract>;

#[derive(Default)]
pub struct Memory {
    has_told_winner: bool,
    /// The block at which the ending was first seen.
    ended_at: Option<u64>,
}

impl Narrated for MatchContract {
    type Memory = Memory;
    type Document = MatchDocument;

    fn why_again(_: &Progress) -> &'static str {
        "That stake did not get in: staking afresh."
    }

    fn tell_changes(narrator: &mut Narrator<Self>, now: &Progress, before: Option<&Progress>) {
        if before.is_none_or(|before| before.detail.step != now.detail.step) {
            narrator.forget_activity();
        }
        let seat_before = before.and_then(|before| before.detail.seen.seat());
        let was_reset = now.entry.origin != narrator.player.contract.chain.origin();
        if seat_before.is_some_and(|before| is_undone(&before, now.detail.seen.seat())) && !was_reset {
            narrator.ui.warn("a reorg has changed this match; following it by its commitment");
        }
        if let Some(seat) = now.detail.seen.seat() {
            tell_opponent(narrator, now, &seat, seat_before);
            tell_winner(narrator, now, &seat);
        }
    }

    fn activity(narrator: &Narrator<Self>, now: &Progress) -> Option<Activity> {
        const EXPOSED: &str = "warning: a reorg undid the pairing after your move went out";
        let step = now.detail.step;
        let seat = now.detail.seen.seat();
        let stake = ether(now.entry.stake);
        let doing = match step {
            MatchStep::Finish | MatchStep::Leave | MatchStep::Abandon | MatchStep::Wait(MatchWait::Finality) => {
                return None;
            }
            MatchStep::Stake => format!("Staking {stake} on your hidden move"),
            MatchStep::Retract => format!("{EXPOSED}: taking back the stake"),
            MatchStep::Cancel(_) if now.entry.exposed_to.is_some() => format!("{EXPOSED}: cancelling the offer"),
            MatchStep::Cancel(_) => "cancelling the offer (a second Ctrl-C leaves at once)".into(),
            MatchStep::Reveal(_) => "revealing your move".into(),
            MatchStep::Claim(_) if seat?.is_offer() => "nobody came: claiming the stake back".into(),
            MatchStep::Claim(_) => "the deadline has passed: claiming".into(),
            MatchStep::Wait(MatchWait::Opponent) => format!("waiting for an opponent at {stake}"),
            MatchStep::Wait(MatchWait::Confirmations) => {
                format!("waiting for {} before revealing", count(narrator.player.confirmations, "confirmation"))
            }
            MatchStep::Wait(MatchWait::Reveal) => "waiting for your opponent to reveal".into(),
        };
        Some(Activity {
            text: seat.map_or(doing.clone(), |seat| format!("{}: {doing}", match_name(seat.index))),
            blocks_left: matches!(step, MatchStep::Wait(_)).then(|| blocks_left(now)),
            awaits_opponent: step == MatchStep::Wait(MatchWait::Opponent),
        })
    }

    fn status_line(narrator: &Narrator<Self>, now: &Progress) -> Option<String> {
        let left = Self::activity(narrator, now)?.blocks_left.filter(|left| *left > 0);
        Some(left.map(|left| format!("{} left", count(left, "block"))).unwrap_or_default())
    }

    fn blocks_to_mine(narrator: &Narrator<Self>, now: &Progress) -> Option<u64> {
        match now.detail.step {
            MatchStep::Finish => None,
            MatchStep::Wait(MatchWait::Confirmations | MatchWait::Finality) => Some(narrator.player.confirmations - 1),
            _ => Some(blocks_left(now) + 1),
        }
    }

    fn name_of(entry: &MatchEntry) -> String {
        entry.index.map_or("a new match".into(), |index| match_name(index).to_lowercase())
    }

    fn terms_as_flags(_: &Network, entry: &MatchEntry) -> Vec<String> {
        vec![format!("--stake {}", as_argument(entry.stake))]
    }

    fn result(_: &Network, moves: &Moves, stopped: &Stopped<Self>) -> (MatchDocument, String) {
        match_results::ending(moves, stopped)
    }

    fn left_unfinished(last: &Progress) -> Error {
        let safe = "your stake is safe: `rps resume` collects what you are owed, at any time";
        Error::failed("left before the match ended").with_hint(last.risk.as_ref().map_or(safe.into(), at_risk))
    }

    fn unknown_to_journal(seat: &Seat) -> Option<String> {
        let index = seat.index;
        seat.must_reveal().then(|| {
            format!(
                "index {index} is yours, but this journal lacks its secret: `rps show {index}` asks for it, and reveals"
            )
        })
    }
}

fn blocks_left(now: &Progress) -> u64 {
    let seen = now.detail.seen;
    seen.seat().map_or(0, |seat| seat.deadline.saturating_sub(seen.block))
}

fn is_undone(before: &Seat, now: Option<Seat>) -> bool {
    now.is_none_or(|now| now.index != before.index || before.is_paired() && now.is_offer())
}

/// Tells of a new pairing, and of the opponent's reveal.
fn tell_opponent(narrator: &Narrator<MatchContract>, now: &Progress, seat: &Seat, before: Option<Seat>) {
    if !seat.is_paired() {
        return;
    }
    let ui = &narrator.ui;
    let name = match_name(seat.index);
    if before.is_none_or(|before| !before.is_paired() || before.other.commitment != seat.other.commitment) {
        let opponent = narrator.network.describe(seat.other.player);
        let left = count(blocks_left(now), "block");
        ui.news(format!("{name}: paired with {opponent}.\nBoth must reveal by block {}: {left} left.", seat.deadline));
        if now.entry.exposed_to.is_some_and(|earlier| earlier != seat.other.commitment) {
            ui.warn(
                "after a reorg this is a new opponent, who may have seen your move; revealing still saves the bond",
            );
        }
    }
    if let Some(choice) = seat.other.shown
        && before.is_none_or(|before| before.other.shown.is_none())
    {
        ui.news(format!("{name}: your opponent has revealed {}.", narrator.player.contract.moves.name(choice.into())));
    }
}

/// Tells both moves as soon as they are known. That can be half a minute before the ending is confirmed, and until then
/// a reorg could drop the reveal, so it is not called a win yet.
fn tell_winner(narrator: &mut Narrator<MatchContract>, now: &Progress, seat: &Seat) {
    let needed = narrator.player.confirmations;
    if needed == 1 || now.detail.step == MatchStep::Finish {
        return;
    }
    let name = match_name(seat.index);
    let block = now.detail.seen.block;
    let is_own_move_out = seat.own.shown.is_some() || matches!(now.detail.step, MatchStep::Reveal(_));
    let other_move = seat.other.shown.filter(|_| is_own_move_out);
    let own = now.entry.secret.choice;
    let words = other_move.map(|other| throw_in_words(&narrator.player.contract.moves, Throw { own, other }));
    let memory = &mut narrator.memory;
    let was_told = memory.has_told_winner;
    memory.has_told_winner = words.is_some();

    if !seat.is_settled() {
        memory.ended_at = None;
        if let Some(words) = words.filter(|_| !was_told) {
            narrator.ui.news(format!("{name}: {words}. Stay until that is confirmed."));
        }
        return;
    }
    let ended_at = *memory.ended_at.get_or_insert(block);
    let so_far = (block.saturating_sub(ended_at) + 1).min(needed - 1);
    let words = words.unwrap_or("it has ended".into());
    let line = format!("{name}: {words}. Confirmed in {so_far} of {needed} blocks; stay for the rest.");
    if let Some(spinner) = narrator.spinner.as_ref().filter(|_| so_far > 1) {
        spinner.show(line);
    } else if so_far == 1 || so_far.is_multiple_of(needed.div_ceil(4)) {
        narrator.ui.news(line);
    }
}
