//! Telling the player how a match goes. It never says a move that is still hidden.

use super::results::{match_name, verdict};
use crate::cli::context::Network;
use crate::cli::ui::risk::at_risk;
use crate::cli::ui::{Spinner, Ui};
use crate::single::seat::Seat;
use crate::single::step::{Awaited, Observation, Step};
use crate::single::{Entry, Player, Progress};
use crate::util::amount::{as_argument, ether};
use crate::util::text::count;

pub struct Narrator {
    pub ui: Ui,
    pub network: Network,
    pub player: Player,
    pub spinner: Option<Spinner>,
    /// Whether to print the friend's command.
    pub invites: bool,
    last: Option<Progress>,
    /// The blocks left when they were last mentioned.
    countdown: u64,
    stall_explained: bool,
    /// The block at which the ending was first seen.
    ended_at: Option<u64>,
    has_told_winner: bool,
}

impl Narrator {
    pub fn new(ui: &Ui, network: &Network, player: &Player) -> Self {
        let ui = ui.clone();
        let network = network.clone();
        let player = player.clone();
        let (spinner, invites, last, countdown, stall_explained, ended_at, has_told_winner) = Default::default();
        Self { ui, network, player, spinner, invites, last, countdown, stall_explained, ended_at, has_told_winner }
    }

    pub fn tell(&mut self, progress: &Progress) {
        let Progress { entry, seen, step, .. } = progress;
        if self.last.take_if(|last| last.entry.id != entry.id).is_some() {
            self.ui.news("That stake did not get in: staking afresh.");
        }
        let last = self.last.replace(progress.clone());
        let seat = seen.seat();
        self.tell_changes(entry, seen, last.as_ref().and_then(|last| last.seen.seat()), seat);
        self.tell_winner(progress);
        let left = seat.map_or(0, |seat| seat.deadline.saturating_sub(seen.block));
        if let Some(doing) = self.doing(entry, *step, seat, left) {
            self.tell_step(progress, &doing, last.is_none_or(|last| last.step != *step), left);
        }
        if seen.stalled && *step != Step::Finish && !std::mem::replace(&mut self.stall_explained, true) {
            let is_confirming = matches!(step, Step::Wait(Awaited::Confirmations | Awaited::Finality));
            self.ui.explain_stall(if is_confirming { self.player.confirmations - 1 } else { left + 1 });
        }
    }

    fn tell_step(&mut self, Progress { entry, step, .. }: &Progress, doing: &str, is_new: bool, left: u64) {
        let waiting = matches!(step, Step::Wait(_));
        if is_new {
            self.ui.news(doing);
            self.countdown = left;
            self.stall_explained = false;
            if self.invites && *step == Step::Wait(Awaited::Opponent) {
                self.ui.news(format!("Your friend types:\n{}", self.invitation(entry)));
            }
        } else if waiting && self.spinner.is_none() && left > 0 && left <= self.countdown / 2 {
            self.ui.news(doing);
            self.countdown = left;
        }
        if let Some(spinner) = &self.spinner {
            spinner.show(if waiting && left > 0 { format!("{} left", count(left, "block")) } else { String::new() });
        }
    }

    /// As soon as both moves are known, which can be half a minute before the ending is confirmed.
    fn tell_winner(&mut self, Progress { entry, seen, step, .. }: &Progress) {
        let needed = self.player.confirmations;
        let was_told = self.has_told_winner;
        let Some(seat) = seen.seat().filter(|_| needed > 1 && *step != Step::Finish) else { return };
        let is_own_move_out = seat.own.shown.is_some() || matches!(step, Step::Reveal(_));
        let words = seat
            .other
            .shown
            .filter(|_| is_own_move_out)
            .map(|other| verdict(&self.player.contract.moves, entry.secret.choice, other));
        self.has_told_winner = words.is_some();
        self.ended_at = self.ended_at.or(Some(seen.block)).filter(|_| seat.is_settled());
        let name = match_name(seat.index);
        let Some(ended_at) = self.ended_at else {
            return words.filter(|_| !was_told).into_iter().for_each(|words| self.ui.news(format!("{name}. {words}.")));
        };
        let words = words.unwrap_or("It has ended".into());
        let so_far = (seen.block.saturating_sub(ended_at) + 1).min(needed - 1);
        let line = format!("{name}. {words}. Confirmed in {so_far} of {needed} blocks.");
        match &self.spinner {
            Some(spinner) if so_far > 1 => spinner.show(line),
            _ if so_far == 1 || so_far.is_multiple_of(needed.div_ceil(4)) => self.ui.news(line),
            _ => {}
        }
    }

    /// After an error, says what is still at risk.
    pub async fn warn_if_unfinished(&mut self) {
        let Some(Progress { entry, risk: Some(risk), .. }) = self.last.take() else { return };
        if self.player.account.is_at_risk(&entry.game_ref()).await {
            self.ui.warn(at_risk(&risk));
        }
    }

    /// What has happened on the chain since the last look.
    fn tell_changes(&self, entry: &Entry, seen: &Observation, before: Option<Seat>, now: Option<Seat>) {
        let undone = before.is_some_and(|before| {
            now.is_none_or(|now| now.index != before.index || before.is_paired() && now.is_offer())
        });
        if undone {
            self.ui.warn("a reorg has changed this match; following it by its commitment");
        }
        let Some(now) = now else { return };
        let new_pairing = now.is_paired()
            && before.is_none_or(|before| !before.is_paired() || before.other.commitment != now.other.commitment);
        if new_pairing {
            let left = count(now.deadline.saturating_sub(seen.block), "block");
            self.ui.news(format!(
                "{}: paired with {}.\nBoth must reveal by block {}: {left} left.",
                match_name(now.index),
                self.network.describe(now.other.player),
                now.deadline
            ));
            if entry.exposed_to.is_some_and(|opponent| opponent != now.other.commitment) {
                self.ui.warn(
                    "after a reorg this is a new opponent, who may have seen your move; revealing still saves the bond",
                );
            }
        }
        if let Some(choice) =
            now.other.shown.filter(|_| now.is_paired() && before.is_none_or(|before| before.other.shown.is_none()))
        {
            self.ui.news(format!(
                "{}: your opponent has revealed {}.",
                match_name(now.index),
                self.player.contract.moves.name(choice.into())
            ));
        }
    }

    fn doing(&self, entry: &Entry, step: Step, seat: Option<Seat>, left: u64) -> Option<String> {
        const EXPOSED: &str = "warning: a reorg undid the pairing after your move went out";
        let left = count(left, "block");
        let what = match step {
            Step::Finish | Step::Leave | Step::Abandon | Step::Wait(Awaited::Finality) => return None,
            Step::Stake => return Some(format!("Staking {} on your hidden move.", ether(entry.stake))),
            Step::Retract => format!("{EXPOSED}: taking back the stake"),
            Step::Cancel(_) if entry.exposed_to.is_some() => format!("{EXPOSED}: cancelling the offer"),
            Step::Cancel(_) => "cancelling the offer (Ctrl-C leaves at once)".into(),
            Step::Reveal(_) => "revealing your move".into(),
            Step::Claim(_) if seat?.is_offer() => "nobody came: claiming the stake back".into(),
            Step::Claim(_) => "the deadline has passed: claiming".into(),
            Step::Wait(Awaited::Opponent) => format!("waiting for an opponent at {}, {left} left", ether(entry.stake)),
            Step::Wait(Awaited::Confirmations) => format!(
                "waiting for {} before revealing, {left} left",
                count(self.player.confirmations, "confirmation")
            ),
            Step::Wait(Awaited::Reveal) => format!("waiting for your opponent to reveal, {left} left"),
        };
        Some(seat.map_or(format!("{what}."), |seat| format!("{}: {what}.", match_name(seat.index))))
    }

    pub fn invitation(&self, entry: &Entry) -> String {
        self.network.invitation(vec![format!("--stake {}", as_argument(entry.stake))], entry.scope, entry.against)
    }
}
