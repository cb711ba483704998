//! Telling the player how a staked game goes. It never says a move that is still hidden.

use console::style;
use indicatif::HumanDuration;
use serde::Serialize;

use super::scoreboard::Scoreboard;
use crate::Error;
use crate::chain::stakes::{Game, GameEntry, News, Progress, Staker, Stopped};
use crate::cli::context::Network;
use crate::cli::ui::risk::at_risk;
use crate::cli::ui::{Spinner, Ui};
use crate::rules::moves::{Moves, Throw};
use crate::rules::text::count;

/// A game's own words. The [`Narrator`] decides when to say them.
pub trait Narrated: Game {
    /// What the game's narration remembers between calls.
    type Memory: Default + Send + Sync;
    /// The result in JSON.
    type Document: Serialize + Send + Sync;

    /// Why a new stake follows the `earlier` one.
    fn why_again(earlier: &Progress<Self>) -> &'static str;

    /// Tells what has happened since `before`.
    fn tell_changes(narrator: &mut Narrator<Self>, now: &Progress<Self>, before: Option<&Progress<Self>>);

    /// `None` if what is being done is not worth a line.
    fn activity(narrator: &Narrator<Self>, now: &Progress<Self>) -> Option<Activity>;

    /// The line at the foot of the terminal. `None` leaves it as it is.
    fn status_line(narrator: &Narrator<Self>, now: &Progress<Self>) -> Option<String>;

    /// How many blocks would end the present wait, on a chain whose blocks have stopped.
    fn blocks_to_mine(narrator: &Narrator<Self>, now: &Progress<Self>) -> Option<u64>;

    /// What a player calls the game, in lower case.
    fn name_of(entry: &Self::Entry) -> String;

    /// The flags of `play` that ask for the same terms.
    fn terms_as_flags(network: &Network, entry: &Self::Entry) -> Vec<String>;

    /// For a game that has ended: the result as JSON, and in words.
    fn result(network: &Network, moves: &Moves, stopped: &Stopped<Self>) -> (Self::Document, String);

    /// For a game that the player has left.
    fn left_unfinished(last: &Progress<Self>) -> Error;

    /// The warning about a live game of the player's that the journal lacks. `None` if nothing is at risk in it.
    fn unknown_to_journal(state: &Self::State) -> Option<String>;
}

/// For a game that another process owns.
pub fn standing_by<G: Narrated>(entry: &G::Entry) -> String {
    let name = G::name_of(entry);
    format!("Another rps process is playing {name}. This one steps in only if that ends, or the deadline comes near.")
}

/// What the player's client is doing or waiting for.
pub struct Activity {
    /// With no full stop.
    pub text: String,
    /// Until the deadline, if that is worth counting down.
    pub blocks_left: Option<u64>,
    pub awaits_opponent: bool,
}

/// In a sitting, the players have names, and the sitting itself tells the results.
#[derive(Clone)]
pub struct SittingNarration {
    /// The player's own first.
    pub names: [String; 2],
    /// An earlier game has given the warnings already.
    pub is_repeat: bool,
}

pub struct Narrator<G: Narrated> {
    pub ui: Ui,
    pub network: Network,
    pub player: Staker<G>,
    /// Whether to print the command with which a friend joins.
    pub invites: bool,
    /// Whether moves are being typed at a terminal.
    pub prompts: bool,
    pub spinner: Option<Spinner>,
    /// `None` unless the game is one of several on an invitation.
    pub sitting: Option<SittingNarration>,
    pub(super) memory: G::Memory,
    last: Option<Progress<G>>,
    last_activity: Option<String>,
    /// The blocks left when they were last mentioned.
    countdown: u64,
    has_explained_stall: bool,
}

impl<G: Narrated> Narrator<G> {
    pub fn new(ui: &Ui, network: &Network, player: &Staker<G>) -> Self {
        Self {
            ui: ui.clone(),
            network: network.clone(),
            player: player.clone(),
            invites: false,
            prompts: false,
            spinner: None,
            sitting: None,
            memory: G::Memory::default(),
            last: None,
            last_activity: None,
            countdown: 0,
            has_explained_stall: false,
        }
    }

    pub fn tell(&mut self, news: &News<G>) {
        match news {
            News::Progress(progress) => self.tell_progress(progress),
            News::Thrown { number, throw, score } => self.tell_throw(*number, *throw, *score),
            News::MovedToEndTies(number) => {
                self.ui
                    .news(format!("Throw {number}: the ties could go on for ever, so your move was made at random."));
            }
            News::MovedAtRandom(number) => {
                self.ui.news(format!("Throw {number}: none came from you, so your move was made at random."));
            }
        }
    }

    /// From now on a person types this game's moves.
    pub fn start_prompting(&mut self) {
        self.prompts = true;
        self.spinner = self.ui.spinner();
        self.show_status();
    }

    fn show_status(&self) {
        if let Some((spinner, now)) = self.spinner.as_ref().zip(self.last.as_ref())
            && let Some(line) = G::status_line(self, now)
        {
            spinner.show(line);
        }
    }

    /// After an error, says what is still at risk.
    pub async fn warn_if_unfinished(&mut self) {
        let Some(Progress { entry, risk: Some(risk), .. }) = self.last.take() else { return };
        if self.player.account.is_at_risk(&entry.game_ref()).await {
            self.ui.warn(at_risk(&risk));
        }
    }

    pub fn invite_friend(&self, entry: &G::Entry) {
        let summary = entry.summary();
        let flags = G::terms_as_flags(&self.network, entry);
        self.ui.news(format!("Your friend types:\n{}", self.network.invitation(flags, summary.scope, summary.against)));
    }

    pub(super) fn opponent(&self) -> String {
        if let Some(SittingNarration { names: [_, opponent], .. }) = &self.sitting {
            return opponent.clone();
        }
        let opponent = self.last.as_ref().and_then(|last| last.entry.summary().opponent);
        opponent.map_or("your opponent".into(), |opponent| self.network.short_name(opponent))
    }

    /// `3 confirmations (about 36 seconds)`
    pub(super) fn confirmations(&self) -> String {
        let Staker { confirmations, timing, .. } = self.player;
        let time = HumanDuration(timing.time_to_confirm(confirmations));
        format!("{} (about {time})", count(confirmations, "confirmation"))
    }

    /// Makes the next activity be told, even if its words are the same as the last one's.
    pub(super) fn forget_activity(&mut self) {
        self.last_activity = None;
    }

    fn tell_progress(&mut self, now: &Progress<G>) {
        let mut before = self.last.replace(now.clone());
        if let Some(earlier) = before.take_if(|before| before.entry.game_ref() != now.entry.game_ref()) {
            self.ui.news(G::why_again(&earlier));
        }
        // The next game's prompts may be on the screen while this one is being settled.
        if self.sitting.is_some() && G::is_decided(now) {
            self.spinner = None;
            return;
        }
        G::tell_changes(self, now, before.as_ref());
        if let Some(activity) = G::activity(self, now) {
            self.tell_activity(activity, &now.entry);
        }
        self.explain_stall(now);
        self.show_status();
    }

    /// An activity is told once. With no spinner to count down, it is told again whenever its time has halved.
    fn tell_activity(&mut self, Activity { text, blocks_left, awaits_opponent }: Activity, entry: &G::Entry) {
        let is_new = self.last_activity.as_ref() != Some(&text);
        let has_halved = blocks_left.is_some_and(|left| (1..=self.countdown / 2).contains(&left));
        if is_new || has_halved && self.spinner.is_none() {
            let time = |blocks| HumanDuration(self.player.timing.time_of(blocks));
            let left = blocks_left.map(|left| format!(", {} left (about {})", count(left, "block"), time(left)));
            self.ui.news(format!("{text}{}.", left.unwrap_or_default()));
            self.countdown = blocks_left.unwrap_or(0);
        }
        if is_new {
            self.last_activity = Some(text);
            self.has_explained_stall = false;
            if awaits_opponent && self.invites {
                self.invite_friend(entry);
            }
        }
    }

    fn explain_stall(&mut self, now: &Progress<G>) {
        if !now.stalled {
            self.has_explained_stall = false;
        } else if let Some(blocks) = G::blocks_to_mine(self, now).filter(|_| !self.has_explained_stall) {
            self.has_explained_stall = true;
            self.ui.news(format!(
                "This chain mines only on demand, so no deadline is coming by itself.\n\
                 `rps chain mine {blocks}` moves it on."
            ));
        }
    }

    pub(super) fn on_scoreboard(&self, line: impl FnOnce(&Scoreboard) -> String) -> String {
        let own = self.sitting.as_ref().map_or("You", |sitting| &sitting.names[0]);
        line(&Scoreboard { names: [own, &self.opponent()], moves: &self.player.contract.moves })
    }

    fn tell_throw(&self, number: u32, throw: Throw, [own, other]: [u8; 2]) {
        let opponent = self.opponent();
        self.ui.news(self.on_scoreboard(|board| board.throw(number, throw, [own, other])));
        let wins = self.last.as_ref().map_or(u8::MAX, |last| last.entry.summary().wins);
        if own >= wins && !self.ui.is_log() && self.sitting.as_ref().is_none_or(|sitting| !sitting.is_repeat) {
            let stay = style("Stay until it is settled: if you leave now, you can still lose.").for_stderr().bold();
            let verdict = format!("That throw decides the {} in your favour. ", G::KIND.name());
            self.ui.news(format!("{}{stay}", if self.sitting.is_none() { &verdict } else { "" }));
        } else if other >= wins && self.sitting.is_none() {
            self.ui.news(format!("The {} goes to {opponent}.", G::KIND.name()));
        }
    }
}
