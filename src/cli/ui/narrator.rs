//! Telling the player how a match goes. It never says a move that is still hidden.

use std::collections::BTreeMap;
use std::sync::Mutex;

use alloy::primitives::B256;
use indicatif::HumanDuration;

use crate::cli::context::Target;
use crate::cli::context::identity::{describe, nickname};
use crate::cli::ui::output::{Spinner, complain, news, warn};
use crate::eth::networks::Timing;
use crate::lock;
use crate::store::journal::Entry;
use crate::util::amount::{as_argument, ether};
use crate::util::text::count;
use crate::wager::seat::Seat;
use crate::wager::step::{Awaited, Place, Sight, Step};
use crate::wager::{Event, Player};

/// The matches being driven, by commitment, and what leaving each now would risk.
static DRIVEN: Mutex<BTreeMap<B256, Option<String>>> = Mutex::new(BTreeMap::new());

pub fn is_driven(entry: &Entry) -> bool {
    lock(&DRIVEN).contains_key(&entry.secret.commitment())
}

pub fn risks() -> Vec<String> {
    lock(&DRIVEN).values().flatten().cloned().collect()
}

pub fn warn_of_risks() {
    risks().into_iter().for_each(warn);
}

pub struct Narrator {
    target: Target,
    player: Player,
    timing: Timing,
    pub spinner: Option<Spinner>,
    /// Whether to print the friend's command.
    pub invites: bool,
    commitment: Option<B256>,
    last: Option<(Step, Option<Seat>)>,
    /// The blocks left when they were last mentioned.
    countdown: u64,
    stall_explained: bool,
}

impl Narrator {
    pub fn new(target: &Target, player: &Player, timing: Timing) -> Self {
        let (target, player) = (target.clone(), player.clone());
        Self {
            target,
            player,
            timing,
            spinner: None,
            invites: false,
            commitment: None,
            last: None,
            countdown: 0,
            stall_explained: false,
        }
    }

    pub fn tell(&mut self, event: &Event) {
        let (entry, sight, step) = match *event {
            Event::Step(entry, sight, step) => (entry, sight, step),
            Event::Trouble(error) => {
                complain(error);
                return news("This goes on trying for as long as a stake is at risk.");
            }
        };
        let commitment = entry.secret.commitment();
        if let Some(replaced) = self.commitment.replace(commitment).filter(|before| *before != commitment) {
            lock(&DRIVEN).remove(&replaced);
            news("That stake did not get in: staking afresh.");
            self.last = None;
        }
        lock(&DRIVEN).insert(commitment, self.risk(entry, sight));

        let seat = match sight.place {
            Place::Seated(seat) => Some(seat),
            _ => None,
        };
        let (last_step, last_seat) = self.last.replace((step, seat)).unzip();
        self.tell_changes(entry, sight, last_seat.flatten(), seat);
        let left = seat.map_or(0, |seat| seat.deadline.saturating_sub(sight.block));
        let Some(doing) = self.doing(entry, step, seat, left) else { return };
        let waiting = matches!(step, Step::Wait(_));
        if last_step != Some(step) {
            news(&doing);
            (self.countdown, self.stall_explained) = (left, false);
            if self.invites && step == Step::Wait(Awaited::Opponent) {
                news(format!("Your friend types:\n  {}", self.invitation(entry)));
            }
        } else if waiting && self.spinner.is_none() && left > 0 && left <= self.countdown / 2 {
            news(&doing);
            self.countdown = left;
        }
        if let Some(spinner) = &self.spinner {
            spinner.show(if waiting && left > 0 { format!("{} left", count(left, "block")) } else { String::new() });
        }
        if sight.stalled && self.target.chain.is_dev() && !std::mem::replace(&mut self.stall_explained, true) {
            let blocks =
                if step == Step::Wait(Awaited::Confirmations) { self.player.confirmations - 1 } else { left + 1 };
            news(format!(
                "This chain mines only on demand, so no deadline is coming by itself.\n`rps chain mine {blocks}` moves it on."
            ));
        }
    }

    /// What has happened on the chain since the last look.
    fn tell_changes(&self, entry: &Entry, sight: &Sight, before: Option<Seat>, now: Option<Seat>) {
        let undone = before.is_some_and(|before| {
            now.is_none_or(|now| now.index != before.index || before.is_paired() && now.is_offer())
        });
        if undone {
            warn("a reorg has changed this match; following it by its commitment");
        }
        let Some(now) = now else { return };
        let new_pairing = now.is_paired()
            && before.is_none_or(|before| !before.is_paired() || before.other.commitment != now.other.commitment);
        if new_pairing {
            let left = count(now.deadline.saturating_sub(sight.block), "block");
            news(format!(
                "Index {}: paired with {}.\nBoth must reveal by block {}: {left} left.",
                now.index,
                describe(now.other.player, &self.target),
                now.deadline
            ));
            if entry.exposed_to.is_some_and(|opponent| opponent != now.other.commitment) {
                warn(
                    "after a reorg this is a new opponent, who may have seen your move; revealing still saves the bond",
                );
            }
        }
        if let Some(choice) =
            now.other.shown.filter(|_| now.is_paired() && before.is_none_or(|before| before.other.shown.is_none()))
        {
            news(format!(
                "Index {}: your opponent has revealed {}.",
                now.index,
                self.player.game.moves.name(choice.into())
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

    /// After an error, says what is still at risk.
    pub fn warn_if_unfinished(&self) {
        let Some(commitment) = self.commitment else { return };
        let ended = self
            .player
            .account
            .journal
            .entry_of(commitment)
            .is_ok_and(|entry| entry.is_some_and(|entry| entry.ending.is_some()));
        let risk = lock(&DRIVEN).get(&commitment).cloned().flatten();
        risk.filter(|_| !ended).into_iter().for_each(warn);
    }

    pub fn invitation(&self, entry: &Entry) -> String {
        let mut command = format!("rps play --stake {}", as_argument(entry.stake));
        if !entry.against.is_zero() {
            command += &format!(" --against {}", entry.scope.player);
        }
        let friend = match nickname(entry.scope.player, &self.target) {
            _ if !entry.against.is_zero() => nickname(entry.against, &self.target),
            Some("bob") => Some("alice"),
            _ => self.target.chain.is_dev().then_some("bob"),
        };
        command.extend(friend.map(|name| format!(" --account {name}")));
        format!("{command} {}", self.target.flags(entry.scope.contract))
    }

    /// By when the player must be back, counting from the earliest possible pairing.
    pub fn risk(&self, entry: &Entry, sight: &Sight) -> Option<String> {
        let window = u64::from(self.player.game.terms.reveal_blocks);
        let (what, deadline) = match sight.place {
            Place::Unsigned | Place::Pending => ("a stake that may yet be mined".to_owned(), sight.next_block + window),
            Place::Seated(seat) if !seat.must_reveal() || sight.block > seat.deadline => return None,
            Place::Seated(seat) => {
                (format!("index {}", seat.index), if seat.is_offer() { sight.block + window } else { seat.deadline })
            }
            Place::Gone(_) => return None,
        };
        let time = HumanDuration(self.timing.time_of(deadline - sight.block));
        Some(format!(
            "{} is at risk in {what}: run `rps resume` well before block {deadline}, about {time} from now",
            ether(entry.stake)
        ))
    }
}

impl Drop for Narrator {
    fn drop(&mut self) {
        self.commitment.and_then(|commitment| lock(&DRIVEN).remove(&commitment));
    }
}
