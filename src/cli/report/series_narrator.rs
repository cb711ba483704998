//! Telling the player how a series goes. It never says a move that is still hidden.

use console::style;
use indicatif::HumanDuration;

use super::series_results::throw_in_words;
use crate::cli::context::Network;
use crate::cli::ui::risk::at_risk;
use crate::cli::ui::{Spinner, Ui};
use crate::series::state::{Path, best_of};
use crate::series::step::{Awaited, Clock, Step};
use crate::series::turn::Role;
use crate::series::{Entry, News, Progress, SeriesPlayer};
use crate::stakes::StakeState;
use crate::util::amount::{as_argument, ether, rough_ether};
use crate::util::text::{count, excerpt, quoted};

pub struct SeriesNarrator {
    pub ui: Ui,
    pub network: Network,
    pub player: SeriesPlayer,
    /// Whether to print the friend's command.
    pub invites: bool,
    /// Whether moves are typed at a terminal.
    pub prompts: bool,
    status: Option<Spinner>,
    last: Option<Progress>,
    last_said: Option<String>,
    has_connected: bool,
}

impl SeriesNarrator {
    pub fn new(ui: &Ui, network: &Network, player: &SeriesPlayer) -> Self {
        let ui = ui.clone();
        let network = network.clone();
        let player = player.clone();
        let (invites, prompts, status, last, last_said, has_connected) = Default::default();
        Self { ui, network, player, invites, prompts, status, last, last_said, has_connected }
    }

    pub fn tell(&mut self, news: &News) {
        let opponent = self.opponent();
        match news {
            News::Progress(progress) => self.tell_progress(progress),
            News::Thrown { number, throw, score: [own, other] } => {
                let throw = throw_in_words(&self.player.contract.moves, *throw);
                self.ui.news(format!("Throw {number}: {throw}. You {own}, {opponent} {other}."));
                let wins = self.last.as_ref().map_or(u8::MAX, |last| last.entry.wins);
                if *own >= wins {
                    self.ui.news(style("You win the series!").for_stderr().green().bold());
                } else if *other >= wins {
                    self.ui.news(format!("The series goes to {opponent}."));
                }
            }
            News::MovedAtRandom(number) => {
                self.ui.news(format!("Throw {number}: none came from you, so your move was made at random."))
            }
        }
    }

    /// After an error, says what is still at risk.
    pub async fn warn_if_unfinished(&mut self) {
        let Some(Progress { entry, risk: Some(risk), .. }) = self.last.take() else { return };
        if self.player.player.account.is_at_risk(&entry.game_ref()).await {
            self.ui.warn(at_risk(&risk));
        }
    }

    fn opponent(&self) -> String {
        let opponent = self.last.as_ref().and_then(|last| last.entry.opponent);
        opponent.map_or("your opponent".into(), |opponent| self.network.short_name(opponent))
    }

    fn tell_progress(&mut self, now: &Progress) {
        let mut before = self.last.replace(now.clone());
        if let Some(earlier) = before.take_if(|before| before.entry.row != now.entry.row) {
            self.ui.news(match earlier.place {
                StakeState::Missed | StakeState::Unsigned | StakeState::Pending => {
                    "Another transaction got there first: looking again."
                }
                _ => "Another offer on the same terms came first: joining that instead.",
            });
        }
        let Entry { id, stake, wins, .. } = &now.entry;
        let before = before.as_ref();
        let was = |holds: fn(&Progress) -> bool| before.is_some_and(holds);
        if was(|before| before.place == StakeState::Playing)
            && !matches!(now.place, StakeState::Playing | StakeState::Ended)
        {
            self.ui.warn("a reorg has undone the join");
        }
        let is_new_opponent = before.is_none_or(|before| before.entry.opponent != now.entry.opponent);
        if let Some(opponent) = now.entry.opponent.filter(|_| is_new_opponent && now.place == StakeState::Playing) {
            let opponent = self.network.describe(opponent);
            let stake = ether(*stake);
            let wins = count((*wins).into(), "win");
            self.ui.news(format!("Series {id} is on: first to {wins} against {opponent}, for {stake} each."));
            if self.prompts {
                let menu: Vec<String> =
                    self.player.contract.moves.names().zip(1..).map(|(name, n)| format!("{n} {name}")).collect();
                self.ui.news(format!("Moves: {}", excerpt(&menu.join(", "))));
            }
        }
        self.tell_connection(now, before);
        if now.place == StakeState::Playing
            && !was(|before| before.place == StakeState::Playing && before.clock != Clock::Stopped)
        {
            self.tell_clock(now);
        }

        let doing = self.doing(now);
        if doing.is_some() && doing != self.last_said {
            self.ui.news(format!("Series {id}: {}.", doing.as_deref().unwrap_or_default()));
            if now.step == Step::Wait(Awaited::Guest) && self.invites {
                self.ui.news(format!("Your friend types:\n{}", self.invitation(&now.entry)));
            }
            self.last_said = doing;
        }
        if let Clock::Theirs(left) = now.clock
            && now.stalled
            && !was(|before| before.stalled)
        {
            self.ui.explain_stall(left + 1);
        }
        self.prompt(now, before);
    }

    /// When one starts, says what comes of it.
    fn tell_clock(&self, now: &Progress) {
        let opponent = self.opponent();
        match now.clock {
            Clock::Own(_) if !now.is_cut_off => self.ui.news(format!(
                "{opponent} has posted a turn on the chain, so a clock now runs. When half of it has gone, your move is \
                 made at random."
            )),
            Clock::Theirs(left) => {
                let prize = if now.is_opening_posted { "their bond" } else { "the series by forfeit" };
                let time = HumanDuration(self.player.player.timing.time_of(left));
                self.ui.news(format!("Unless {opponent} answers within {time}, you win {prize}. Stay until then."));
            }
            _ => {}
        }
    }

    fn tell_connection(&mut self, now: &Progress, before: Option<&Progress>) {
        let is_open = now.score.is_some_and(|score| score.iter().all(|won| *won < now.entry.wins));
        let (was_connected, was_cut_off) =
            before.map_or((false, false), |before| (before.is_connected, before.is_cut_off));
        if now.is_connected && !was_connected {
            let again = if std::mem::replace(&mut self.has_connected, true) { " again" } else { "" };
            self.ui.news(format!("Connected{again}."));
        } else if is_open && was_connected && !now.is_connected {
            self.ui.news("The connection broke. Trying again; your stake does not depend on it.");
        } else if is_open && now.is_cut_off && !was_cut_off && now.entry.contact.path() != Path::Chain {
            self.ui.warn(format!(
                "no connection, so play goes on through the chain: each throw costs each player a transaction, about {}",
                rough_ether(now.turn_cost)
            ));
        }
    }

    fn doing(&self, now: &Progress) -> Option<String> {
        let Entry { role, stake, wins, .. } = &now.entry;
        let opponent = self.opponent();
        let terms = format!("the best of {} for {}", best_of(*wins), ether(*stake));
        Some(match (&now.step, now.clock) {
            (Step::Stake, _) if *role == Role::Guest => format!("joining {terms}"),
            (Step::Stake, _) => format!("offering {terms}"),
            (Step::Cancel, _) => "taking the offer back".into(),
            (Step::Post(number), _) => format!("posting turn {number} on the chain"),
            (Step::Close(_), _) => "settling".into(),
            (Step::Resign, _) => "resigning".into(),
            (Step::Claim, _) => "the deadline has passed: claiming".into(),
            (Step::Wait(Awaited::Guest), _) => "waiting for an opponent".into(),
            (Step::Wait(Awaited::Confirmations), _) if self.player.player.confirmations > 1 => {
                format!("waiting for {}", count(self.player.player.confirmations, "confirmation"))
            }
            (Step::Wait(Awaited::Finality), _)
                if matches!(now.place, StakeState::Ended) && self.player.player.confirmations > 1 =>
            {
                "settled; waiting until that is confirmed".into()
            }
            (Step::Wait(Awaited::Opponent), Clock::Theirs(_)) if !now.is_connected => {
                format!("waiting for {opponent} on the chain")
            }
            _ => return None,
        })
    }

    /// One line at the foot of the terminal, which news scrolls past.
    fn prompt(&mut self, now: &Progress, before: Option<&Progress>) {
        if !self.prompts {
            return;
        }
        let asking = now.ask.map(|ask| format!("Throw {}. Your move (hidden):", ask.throw));
        self.status = self.status.take().or_else(|| self.ui.spinner());
        let Some(status) = &self.status else {
            return asking
                .filter(|_| before.is_none_or(|before| before.ask != now.ask))
                .into_iter()
                .for_each(|ask| self.ui.news(ask));
        };
        let left = match now.clock {
            Clock::Own(left) | Clock::Theirs(left) => format!("({} left) ", count(left, "block")),
            Clock::Stopped => String::new(),
        };
        let is_waiting = now.step == Step::Wait(Awaited::Opponent);
        let waiting = is_waiting.then(|| format!("Waiting for {}", self.opponent()));
        let is_on_chain = matches!(
            now.step,
            Step::Stake
                | Step::Cancel
                | Step::Post(_)
                | Step::Close(_)
                | Step::Resign
                | Step::Claim
                | Step::Wait(Awaited::Confirmations | Awaited::Closing | Awaited::Finality)
        );
        let mining = is_on_chain.then(|| "Waiting for the chain".to_owned());
        status.show(left + &asking.or(waiting).or(mining).unwrap_or_default());
    }

    fn invitation(&self, entry: &Entry) -> String {
        let mut flags =
            vec![format!("--best-of {}", best_of(entry.wins)), format!("--stake {}", as_argument(entry.stake))];
        match entry.contact.path() {
            Path::Chain => flags.push("--chain-only".into()),
            Path::Direct if !self.network.chain.is_dev() => flags.push("--direct".into()),
            _ => {}
        }
        // A relay's URL can hold a key, as a node's can.
        let shareable = |url: &String| reqwest::Url::parse(url).ok().map(|url| url.origin().ascii_serialization());
        flags.extend(entry.relays.iter().filter_map(shareable).map(|url| format!("--relay {}", quoted(&url))));
        self.network.invitation(flags, entry.scope, entry.against)
    }
}
