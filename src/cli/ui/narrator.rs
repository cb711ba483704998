//! Telling the player how a match goes. It never says a move that is still hidden.

use indicatif::HumanDuration;

use super::{Spinner, Ui};
use crate::cli::context::Target;
use crate::engine::Risk;
use crate::util::amount::{as_argument, ether};
use crate::util::text::count;
use crate::wager::seat::Seat;
use crate::wager::step::{Awaited, Observation, Step};
use crate::wager::{Entry, Player, Progress};

pub fn at_risk(Risk { amount, index, deadline, time_left }: &Risk) -> String {
    let what = index.map_or("a stake that may yet be mined".into(), |index| format!("index {index}"));
    let (amount, time) = (ether(*amount), HumanDuration(*time_left));
    format!("{amount} is at risk in {what}: run `rps resume` well before block {deadline}, about {time} from now")
}

pub struct Narrator {
    pub ui: Ui,
    pub target: Target,
    pub player: Player,
    pub spinner: Option<Spinner>,
    /// Whether to print the friend's command.
    pub invites: bool,
    last: Option<Progress>,
    /// The blocks left when they were last mentioned.
    countdown: u64,
    stall_explained: bool,
}

impl Narrator {
    pub fn new(ui: &Ui, target: &Target, player: &Player) -> Self {
        let (ui, target, player) = (ui.clone(), target.clone(), player.clone());
        Self { ui, target, player, spinner: None, invites: false, last: None, countdown: 0, stall_explained: false }
    }

    pub fn tell(&mut self, progress: &Progress) {
        let Progress { entry, seen, step, .. } = progress;
        if self.last.take_if(|last| last.entry.id != entry.id).is_some() {
            self.ui.news("That stake did not get in: staking afresh.");
        }
        let (last, seat) = (self.last.replace(progress.clone()), seen.seat());
        self.tell_changes(entry, seen, last.as_ref().and_then(|last| last.seen.seat()), seat);
        let left = seat.map_or(0, |seat| seat.deadline.saturating_sub(seen.block));
        let Some(doing) = self.doing(entry, *step, seat, left) else { return };
        let waiting = matches!(step, Step::Wait(_));
        if last.is_none_or(|last| last.step != *step) {
            self.ui.news(&doing);
            (self.countdown, self.stall_explained) = (left, false);
            if self.invites && *step == Step::Wait(Awaited::Opponent) {
                self.ui.news(format!("Your friend types:\n  {}", self.invitation(entry)));
            }
        } else if waiting && self.spinner.is_none() && left > 0 && left <= self.countdown / 2 {
            self.ui.news(&doing);
            self.countdown = left;
        }
        if let Some(spinner) = &self.spinner {
            spinner.show(if waiting && left > 0 { format!("{} left", count(left, "block")) } else { String::new() });
        }
        if seen.stalled && self.target.chain.is_dev() && !std::mem::replace(&mut self.stall_explained, true) {
            let blocks =
                if *step == Step::Wait(Awaited::Confirmations) { self.player.confirmations - 1 } else { left + 1 };
            self.ui.news(format!(
                "This chain mines only on demand, so no deadline is coming by itself.\n`rps chain mine {blocks}` moves it on."
            ));
        }
    }

    /// After an error, says what is still at risk.
    pub async fn warn_if_unfinished(&mut self) {
        let Some(Progress { entry, risk: Some(risk), .. }) = self.last.take() else { return };
        let listed = self.player.account.at_risk().await;
        if listed.map_or(true, |listed| listed.iter().any(|at_risk| at_risk.stake.owner == entry.owner())) {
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
                "Index {}: paired with {}.\nBoth must reveal by block {}: {left} left.",
                now.index,
                self.target.describe(now.other.player),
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
                "Index {}: your opponent has revealed {}.",
                now.index,
                self.player.contract.moves.name(choice.into())
            ));
        }
    }

    fn doing(&self, entry: &Entry, step: Step, seat: Option<Seat>, left: u64) -> Option<String> {
        const EXPOSED: &str = "warning: a reorg undid the pairing after your move went out";
        let left = count(left, "block");
        let what = match step {
            Step::Finish | Step::Leave | Step::Abandon => return None,
            Step::Stake => {
                return Some(format!(
                    "Staking {} on the commitment\n  {}",
                    ether(entry.stake),
                    entry.secret.commitment()
                ));
            }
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
            Step::Wait(Awaited::Finality) => "ended; waiting until that is confirmed".into(),
        };
        Some(seat.map_or(format!("{what}."), |seat| format!("Index {}: {what}.", seat.index)))
    }

    pub fn invitation(&self, entry: &Entry) -> String {
        let mut command = format!("rps play --stake {}", as_argument(entry.stake));
        if !entry.against.is_zero() {
            command += &format!(" --against {}", entry.scope.player);
        }
        let friend = match self.target.nickname(entry.scope.player) {
            _ if !entry.against.is_zero() => self.target.nickname(entry.against),
            Some("bob") => Some("alice"),
            _ => self.target.chain.is_dev().then_some("bob"),
        };
        command.extend(friend.map(|name| format!(" --account {name}")));
        format!("{command} {}", self.target.flags(entry.scope.contract))
    }
}
