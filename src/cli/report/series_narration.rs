//! What a player is told while a series for a stake goes on. The `Narrator` decides when.

use std::time::Duration;

use indicatif::HumanDuration;

use super::narrator::{Activity, Narrated, Narrator};
use super::scoreboard::prompt;
use super::series_results::{self, SeriesDocument};
use crate::Error;
use crate::chain::series::step::{Clock, SeriesStep, SeriesWait};
use crate::chain::series::{ConnectionState, SeriesContract, SeriesDetail, SeriesEntry};
use crate::chain::stakes;
use crate::chain::stakes::{StakeState, Stopped};
use crate::cli::context::Network;
use crate::cli::ui::risk::at_risk;
use crate::cli::ui::text::quoted;
use crate::rules::amount::{as_argument, ether, rough_ether};
use crate::rules::moves::Moves;
use crate::rules::series::state::{Path, SeriesState, SeriesStatus, best_of};
use crate::rules::series::turn::Role;
use crate::rules::text::{count, excerpt};
use crate::system::waits::Wait;

type Progress = stakes::Progress<SeriesContract>;

#[derive(Default)]
pub struct Memory {
    /// How often the connection has been made.
    connections: u32,
    has_told_cut_off: bool,
}

impl Narrated for SeriesContract {
    type Memory = Memory;
    type Document = SeriesDocument;

    fn why_again(earlier: &Progress) -> &'static str {
        match earlier.state {
            StakeState::Missed | StakeState::Unsigned | StakeState::Pending => {
                "Another transaction got there first: looking again."
            }
            _ => "Another offer on the same terms came first: joining that instead.",
        }
    }

    fn tell_changes(narrator: &mut Narrator<Self>, now: &Progress, before: Option<&Progress>) {
        let playing_before = before.filter(|before| before.state == StakeState::Playing);
        let is_playing = now.state == StakeState::Playing;
        let was_reset = now.entry.origin != narrator.player.contract.chain.origin();
        if playing_before.is_some() && !is_playing && !now.detail.status.is_final() && !was_reset {
            narrator.ui.warn("a reorg has undone the join");
        }
        if is_playing && before.is_none_or(|before| before.entry.opponent != now.entry.opponent) {
            tell_start(narrator, &now.entry);
        }
        if narrator.sitting.is_some() {
            tell_staking(narrator, now, before);
        }
        tell_connection(narrator, now, before);
        if before.is_some_and(|before| before.detail.has_waited_long) && !now.detail.has_waited_long {
            narrator.forget_activity();
        }
        if is_playing && playing_before.is_none_or(|before| before.detail.clock == Clock::Stopped) {
            tell_clock(narrator, now);
        }
        // With no spinner to hold the prompt, it gets a line of its own.
        if let Some(ask) = now.detail.ask
            && narrator.prompts
            && narrator.spinner.is_none()
            && before.is_none_or(|before| before.detail.ask != now.detail.ask)
        {
            narrator.ui.news(prompt(ask));
        }
    }

    fn activity(narrator: &Narrator<Self>, now: &Progress) -> Option<Activity> {
        let SeriesEntry { id, role, stake, wins, .. } = now.entry;
        let terms = format!("the best of {} for {}", best_of(wins), ether(stake));
        let confirmations = narrator.player.confirmations;
        let doing = match now.detail.step {
            SeriesStep::Stake | SeriesStep::Wait(SeriesWait::Guest) if narrator.sitting.is_some() => return None,
            SeriesStep::Stake if role == Role::Guest => format!("joining {terms}"),
            SeriesStep::Stake => format!("offering {terms}"),
            SeriesStep::Cancel => "taking the offer back".into(),
            SeriesStep::Post(number) => format!("posting turn {number} on the chain"),
            SeriesStep::Close(_) => "settling".into(),
            SeriesStep::Resign => "resigning".into(),
            SeriesStep::Claim => "the deadline has passed: claiming".into(),
            SeriesStep::Wait(SeriesWait::Guest) => "waiting for an opponent".into(),
            SeriesStep::Wait(SeriesWait::Confirmations)
                if now.detail.score.is_none() && narrator.player.join_confirmations == 1 =>
            {
                return None;
            }
            SeriesStep::Wait(SeriesWait::Confirmations) if confirmations > 1 => {
                format!("waiting for {}", narrator.confirmations())
            }
            SeriesStep::Wait(SeriesWait::Finality) if now.state == StakeState::Ended && confirmations > 1 => {
                format!("settled; stay for {}", narrator.confirmations())
            }
            SeriesStep::Wait(SeriesWait::Opponent) => waiting_for_opponent(narrator, now)?,
            SeriesStep::Wait(SeriesWait::Closing) if now.detail.has_waited_long => {
                let time = HumanDuration(narrator.player.timing.time_to_land());
                format!("waiting up to {time} for {} to settle", narrator.opponent())
            }
            _ => return None,
        };
        let blocks_left = match (&now.detail.step, now.detail.clock) {
            (SeriesStep::Wait(_), Clock::Own(left) | Clock::Theirs(left)) => Some(left),
            _ => None,
        };
        let awaits_opponent = now.detail.step == SeriesStep::Wait(SeriesWait::Guest);
        Some(Activity { text: format!("Series {id}: {doing}"), blocks_left, awaits_opponent })
    }

    fn status_line(narrator: &Narrator<Self>, now: &Progress) -> Option<String> {
        let left = match now.detail.clock {
            Clock::Own(left) | Clock::Theirs(left) => {
                format!("({} left) ", HumanDuration(narrator.player.timing.time_of(left)))
            }
            Clock::Stopped => String::new(),
        };
        let awaited = match (now.detail.ask, &now.detail.step) {
            (Some(_), _) | (None, SeriesStep::Wait(SeriesWait::Opponent)) => {
                narrator.on_scoreboard(|board| board.status(now.detail.ask, now.detail.opponent_has_chosen))
            }
            (None, SeriesStep::Wait(SeriesWait::Guest)) if narrator.sitting.is_some() => {
                format!("Waiting for {}'s stake", narrator.opponent())
            }
            (None, SeriesStep::Wait(SeriesWait::Confirmations | SeriesWait::Closing | SeriesWait::Finality))
            | (
                None,
                SeriesStep::Stake
                | SeriesStep::Cancel
                | SeriesStep::Post(_)
                | SeriesStep::Close(_)
                | SeriesStep::Resign
                | SeriesStep::Claim,
            ) => "Waiting for the chain".into(),
            (None, _) => String::new(),
        };
        Some(left + &awaited)
    }

    fn blocks_to_mine(_: &Narrator<Self>, now: &Progress) -> Option<u64> {
        if let Clock::Theirs(left) = now.detail.clock { Some(left + 1) } else { None }
    }

    fn name_of(entry: &SeriesEntry) -> String {
        format!("series {}", entry.id)
    }

    fn terms_as_flags(network: &Network, entry: &SeriesEntry) -> Vec<String> {
        let mut flags =
            vec![format!("--best-of {}", best_of(entry.wins)), format!("--stake {}", as_argument(entry.stake))];
        match entry.contact.path() {
            Path::Chain => flags.push("--chain-only".into()),
            Path::Direct if !network.chain.is_dev() => flags.push("--direct".into()),
            Path::Direct | Path::Relay => {}
        }
        // A relay's URL can hold a key, as a node's can, so only its origin is shown.
        let origin = |url: &String| reqwest::Url::parse(url).ok().map(|url| url.origin().ascii_serialization());
        flags.extend(entry.relays.iter().filter_map(origin).map(|url| format!("--relay {}", quoted(&url))));
        flags
    }

    fn result(network: &Network, moves: &Moves, stopped: &Stopped<Self>) -> (SeriesDocument, String) {
        series_results::ending(network, moves, stopped)
    }

    fn left_unfinished(last: &Progress) -> Error {
        let SeriesEntry { id, wins, .. } = last.entry;
        if last.detail.score.is_some_and(|[_, other]| other >= wins) {
            let gas = rough_ether(last.detail.turn_cost);
            let cause = format!("you lost series {id}, and the winner has not settled it");
            return Error::failed(cause)
                .and(format!("settling would cost about {gas} in gas, which is more than the bond that it brings back"))
                .with_hint(format!("`rps resign {id}` settles it all the same"));
        }
        let mut hint = last.risk.as_ref().map_or("`rps resume` sees its ending confirmed".into(), at_risk);
        if last.detail.has_moved {
            hint += &format!("; or `rps resign {}` gives up, and gets the bond back", last.entry.id);
        } else if last.state == StakeState::Playing {
            hint += "; with no move made, staying away costs only that";
        }
        Error::failed("left before the series ended").with_hint(hint)
    }

    fn unknown_to_journal(state: &SeriesState) -> Option<String> {
        let id = state.id;
        let way_out = if state.status == SeriesStatus::Offered {
            format!("`rps cancel s{id}` takes the offer back")
        } else {
            format!("`rps resign s{id}` gives it up and saves the bond")
        };
        Some(format!(
            "series {id} is yours, but this journal lacks its key. Resume it on the machine that staked it; \
             if that journal is lost, {way_out}"
        ))
    }
}

/// `None` while the opponent's turn may come at any moment.
fn waiting_for_opponent(narrator: &Narrator<SeriesContract>, now: &Progress) -> Option<String> {
    let opponent = narrator.opponent();
    let SeriesDetail { clock, connection, has_waited_long, .. } = now.detail;
    if matches!(clock, Clock::Theirs(_)) && (has_waited_long || connection != ConnectionState::Up) {
        return Some(format!("waiting for {opponent} on the chain"));
    }
    if !has_waited_long {
        return None;
    }
    let starts_clock =
        |wait: Duration| format!("After {} in all, rps starts their clock on the chain", HumanDuration(wait));
    Some(match (clock, connection) {
        (Clock::Own(_) | Clock::Theirs(_), _) => format!("waiting for {opponent}, until half of your clock has gone"),
        (Clock::Stopped, ConnectionState::Up) => {
            format!("waiting for {opponent}. {}", starts_clock(Wait::SilentOpponent.duration()))
        }
        (Clock::Stopped, ConnectionState::Down) => {
            let time = HumanDuration(Wait::NoConnection.duration());
            format!("waiting for a connection. After {time} in all, play goes through the chain")
        }
        (Clock::Stopped, ConnectionState::CutOff) => {
            format!("waiting for {opponent}'s first turn. {}", starts_clock(narrator.player.timing.time_to_land()))
        }
    })
}

fn tell_start(narrator: &Narrator<SeriesContract>, entry: &SeriesEntry) {
    let Some(opponent) = entry.opponent else { return };
    if narrator.sitting.is_none() {
        let opponent = narrator.network.short_name(opponent);
        let wins = count(entry.wins.into(), "win");
        let stake = ether(entry.stake);
        narrator.ui.news(format!("Series {} is on: first to {wins} against {opponent}, for {stake} each.", entry.id));
        tell_moves(narrator);
    }
    narrator.ui.news(narrator.on_scoreboard(|board| board.heading()));
}

fn tell_moves(narrator: &Narrator<SeriesContract>) {
    if narrator.prompts {
        narrator.ui.news(format!("Moves: {}", excerpt(&super::results::menu(&narrator.player.contract.moves))));
    }
}

/// Two friends stake at the same moment, so neither needs to hear of offers and joins.
fn tell_staking(narrator: &Narrator<SeriesContract>, now: &Progress, before: Option<&Progress>) {
    if before.is_none() && now.state != StakeState::Playing {
        let early = if narrator.prompts { " You can type your first move now (hidden)." } else { "" };
        narrator.ui.news(format!("Staking {} each, in the next block.{early}", ether(now.entry.stake)));
    }
    if before.is_none() {
        tell_moves(narrator);
    }
    if before.is_some_and(|before| before.state == StakeState::Missed) && now.state == StakeState::Unsigned {
        narrator.ui.news(format!(
            "Your stake was mined before {}'s, and so came back. Sending it again.",
            narrator.opponent()
        ));
    }
}

/// When a clock starts, says what will come of it.
fn tell_clock(narrator: &Narrator<SeriesContract>, now: &Progress) {
    let opponent = narrator.opponent();
    match now.detail.clock {
        Clock::Own(_) if now.detail.connection != ConnectionState::CutOff => narrator.ui.news(format!(
            "{opponent} has posted a turn on the chain, so a clock now runs. When half of it has gone, your move is \
             made at random."
        )),
        Clock::Theirs(left) => {
            let prize = if now.detail.is_opening_posted { "their bond" } else { "the series by forfeit" };
            let time = HumanDuration(narrator.player.timing.time_of(left));
            narrator.ui.news(format!("Unless {opponent} answers within {time}, you win {prize}. Stay until then."));
        }
        Clock::Own(_) | Clock::Stopped => {}
    }
}

/// A connection that keeps breaking is reported once, so that warnings stay on the screen.
fn tell_connection(narrator: &mut Narrator<SeriesContract>, now: &Progress, before: Option<&Progress>) {
    let Narrator { ui, memory, sitting, .. } = narrator;
    let was = before.map_or(ConnectionState::Down, |before| before.detail.connection);
    let is = now.detail.connection;
    let is_undecided = now.detail.score.is_some_and(|score| score.iter().all(|won| *won < now.entry.wins));
    if is == was {
        return;
    }
    if is == ConnectionState::Up {
        memory.connections += 1;
        match memory.connections {
            1 if sitting.is_none() => ui.news("Connected."),
            2 => ui.news("Connected again. Further breaks will not be reported."),
            _ => {}
        }
    } else if is_undecided && was == ConnectionState::Up && memory.connections == 1 {
        ui.news("The connection broke. Trying again; your stake does not depend on it.");
    }
    let has_lost_its_connection = is == ConnectionState::CutOff && now.entry.contact.path() != Path::Chain;
    if is_undecided && has_lost_its_connection && !memory.has_told_cut_off {
        memory.has_told_cut_off = true;
        ui.warn(format!(
            "no connection, so play goes on through the chain: each throw costs each player a transaction, about {}",
            rough_ether(now.detail.turn_cost)
        ));
    }
}
