//! A *sitting* is all the games that two people play on one invitation. This admits the guest, agrees the terms, runs each
//! game and asks "Again?", whichever game it is.

mod cards;
mod games;
pub mod knock_out;
pub mod people;
mod results;
mod series;
pub mod stakes;
mod table;

use std::time::Duration;

use alloy::primitives::{B256, U256};
use tokio::sync::watch;

use self::games::Games;
use self::results::{Outcome, Results};
use self::table::{Played, Stop, Table};
use super::context::Context;
use super::ui::input::drop_earlier_keys;
use super::ui::keyboard::{self, Lines};
use super::ui::{Stream, Ui};
use crate::net::admission::{Invitation, Peer, Route};
use crate::net::{LinkEnding, LinkState, admission, name_relays};
use crate::rules::invitation::{Foul, Identity, Meeting, Message, Proposal, Seating, Ticket};
use crate::rules::series::turn::Role;
use crate::store::output::OutputFile;
use crate::system::tasks::spawn_owned;
use crate::system::waits::Wait;
use crate::{Error, Result};

/// What the player has asked for, on either side.
#[derive(Clone)]
pub struct Preferences {
    pub identity: Identity,
    pub route: Route,
    pub strategy: Option<String>,
    pub record: Option<OutputFile>,
    /// How many games to play without being asked.
    pub games: Option<u64>,
    /// The only stake that a guest accepts.
    pub stake: Option<U256>,
}

struct Sitting<'a> {
    preferences: &'a Preferences,
    results: Results,
}

pub async fn host(context: &mut Context, terms: Proposal, preferences: &Preferences) -> Result<()> {
    let mut games = Games::prepare(context, &terms, preferences, None).await?;
    let mut invitation = invite(context, &preferences.identity, &preferences.route, 1, reconnection_wait()).await?;
    context.ui.news(format!("Waiting for your friend, to play {}.", games.describe()));
    let mut sitting = Sitting { preferences, results: Results::default() };
    let mut outcome = Ok(());
    while let Some(Some((_, peer))) = context.stop.run_until_cancelled(invitation.arrivals.recv()).await {
        context.ui.ring_bell();
        let table = sitting.seat(context, Role::Host, peer);
        table.context.ui.news(format!("{} has joined.", table.names[1]));
        table.peer.link.send(Message::Terms(terms.clone()));
        outcome = sitting.play_and_leave(table, &mut games).await;
        // Only a guest who has restarted is waiting there.
        if invitation.arrivals.is_empty() || sitting.has_played_enough() {
            break;
        }
        if let Err(error) = &outcome {
            context.ui.warn(error);
        }
    }
    drop(invitation);
    sitting.finish(context, games, outcome).await
}

/// Opens an invitation, and prints the line that joins it.
async fn invite(
    context: &Context,
    host: &Identity,
    route: &Route,
    seats: usize,
    patience: Duration,
) -> Result<Invitation> {
    say_who_learns_address(&context.ui, route);
    let opening = context.stop.run_until_cancelled(Invitation::open(host, route, seats, patience));
    let invitation = opening.await.ok_or_else(|| Error::failed("interrupted"))?.map_err(|error| {
        error.with_hint("on one machine or one network, add --direct; or name another relay with --relay")
    })?;
    if invitation.ticket.addresses.iter().any(|address| address.ip().is_loopback()) {
        context.ui.warn("this machine is on no network, so the ticket works only on this machine");
    }
    context.ui.news(if seats == 1 { "Send your friend this line:" } else { "Send every player this line:" });
    // The line is never wrapped, so that it can be copied whole.
    context.ui.write(Stream::News, format!("\nrps join {}\n\n", invitation.ticket));
    Ok(invitation)
}

pub async fn join(context: &mut Context, ticket: Ticket, preferences: &Preferences) -> Result<()> {
    let joining = admission::join(&preferences.identity, &ticket, &preferences.route, reconnection_wait());
    let joined = context.stop.run_until_cancelled(joining).await;
    let (peer, _dialler) = joined.ok_or_else(|| Error::failed("interrupted"))??;
    let mut sitting = Sitting { preferences, results: Results::default() };
    let mut table = sitting.seat(context, Role::Guest, peer);
    let prepared = match hear_terms(&mut table).await {
        Ok(Proposal::KnockOut(terms)) => return Box::pin(knock_out::take_part(table, terms, preferences)).await,
        Ok(terms) => {
            Games::prepare(table.context, &terms, preferences, Some(&table.names[1])).await.map_err(Stop::Failed)
        }
        Err(stop) => Err(stop),
    };
    let mut games = match prepared {
        Ok(games) => games,
        Err(stop) => {
            let error = table.explain(stop);
            table.peer.link.close(Wait::Goodbye.duration()).await;
            return Err(error);
        }
    };
    let outcome = sitting.play_and_leave(table, &mut games).await;
    sitting.finish(context, games, outcome).await
}

async fn hear_terms(table: &mut Table<'_>) -> Result<Proposal, Stop> {
    let message = tokio::time::timeout(Wait::Host.duration(), table.receive()).await;
    let Message::Terms(terms) = message.map_err(|_| Stop::Foul(Foul("never said what the game is".into())))?? else {
        return Err(Stop::Foul(Foul::out_of_place()));
    };
    terms.check().map_err(|error| Stop::Foul(Foul(format!("proposed a game that cannot be played: {error}"))))?;
    Ok(terms)
}

pub fn say_who_learns_address(ui: &Ui, route: &Route) {
    if route.is_direct {
        ui.news("The connection is direct, so each player learns the other's IP address.");
    }
    let relays = route.relays_in_use();
    if !relays.is_empty() {
        ui.news(format!("Whoever runs {} learns both players' IP addresses.", name_relays(&relays)));
    }
}

fn reconnection_wait() -> Duration {
    if keyboard::is_present() { Wait::ReconnectionAtTerminal.duration() } else { Wait::Reconnection.duration() }
}

impl<'a> Sitting<'a> {
    fn seat<'b>(&self, context: &'b mut Context, role: Role, peer: Peer) -> Table<'b>
    where
        'a: 'b,
    {
        let own = &self.preferences.identity;
        let opponent = people::meet(context, &peer.person);
        let own_name = if own.name.as_str() == opponent { "You".into() } else { own.name.to_string() };
        Table { context, own, role, peer, names: [own_name, opponent], seating: Seating::default(), early: None }
    }

    /// It is an error if a game is left unfinished, or if the opponent breaks a rule.
    async fn play_and_leave(&mut self, mut table: Table<'_>, games: &mut Games) -> Result<()> {
        let breaks = spawn_owned(tell_breaks(table.context.ui.clone(), table.peer.link.state()));
        let outcome = self.play_games(&mut table, games).await;
        drop(breaks);
        // The last turn of a finished game is worth waiting for a broken connection.
        let patience = if outcome.is_ok() { Wait::Reconnection } else { Wait::Goodbye };
        let stop = table.context.stop.clone();
        let patience = if stop.is_cancelled() { Wait::Goodbye } else { patience };
        table.peer.link.close(patience.duration()).await;
        outcome
    }

    async fn play_games(&mut self, table: &mut Table<'_>, games: &mut Games) -> Result<()> {
        let mut is_first = true;
        loop {
            let meeting = match self.agree_on_game(table, games, is_first).await {
                Ok(meeting) => meeting,
                Err(Stop::Left) => return Ok(()),
                Err(stop @ Stop::Link(LinkEnding::Left | LinkEnding::Lost)) if !is_first => {
                    table.context.ui.news(format!("No more games: {}.", table.explain(stop)));
                    return Ok(());
                }
                Err(stop) => return Err(table.explain(stop)),
            };
            let Played { result, record, stop } = games.play(table, meeting).await;
            let is_unfinished = result.as_ref().is_some_and(|game| game.result == Outcome::Unfinished);
            self.results.games.extend(result);
            if let Some((file, record)) = self.preferences.record.as_ref().zip(record)
                && let Err(error) = file.write_text(&record.to_text())
            {
                table.context.ui.warn_of(&error);
            }
            if let Some(stop) = stop {
                let error = table.explain(stop);
                return Err(if is_unfinished { error.and("the game is unfinished") } else { error });
            }
            is_first = false;
        }
    }

    /// A game starts once both players have said that they want it.
    async fn agree_on_game(&self, table: &mut Table<'_>, games: &mut Games, is_first: bool) -> Result<Meeting, Stop> {
        let mut opponents_value = None;
        if !is_first {
            self.ask_again(table, &mut opponents_value).await?;
        }
        let value = games.fresh_value()?;
        table.peer.link.send(Message::Ready { value });
        if opponents_value.is_none() && !is_first && self.preferences.games.is_none() {
            table.context.ui.news(format!("Waiting for {} to answer.", table.names[1]));
        }
        let opponents_value = match opponents_value {
            Some(value) => value,
            None => hear_ready(table).await?,
        };
        let players = table.role.own_first([table.own.person(), table.peer.person.clone()]);
        Ok(Meeting { players, values: table.role.own_first([value, opponents_value]) })
    }

    /// `None` if the player is asked after each game.
    fn games_wanted(&self) -> Option<u64> {
        self.preferences.games.or((!keyboard::is_present()).then_some(1))
    }

    fn has_played_enough(&self) -> bool {
        self.games_wanted().is_some_and(|wanted| self.results.finished() >= wanted)
    }

    /// Gives `Stop::Left` for a no. The opponent may answer meanwhile, or leave.
    async fn ask_again(&self, table: &mut Table<'_>, opponents_value: &mut Option<B256>) -> Result<(), Stop> {
        if self.has_played_enough() {
            return Err(Stop::Left);
        }
        let ui = table.context.ui.clone();
        ui.news(self.results.in_words(&table.names[0]).unwrap_or_default());
        if self.games_wanted().is_some() {
            return Ok(());
        }
        let opponent = async {
            *opponents_value = Some(hear_ready(table).await?);
            // They have nothing more to say until this player has answered.
            table.receive().await.and(Err(Stop::Foul(Foul::out_of_place())))
        };
        tokio::select! {
            says_yes = ask_yes_or_no(&ui, "Again? [Y/n] ") => if says_yes { Ok(()) } else { Err(Stop::Left) },
            stop = opponent => stop,
        }
    }

    async fn finish(mut self, context: &Context, games: Games, outcome: Result<()>) -> Result<()> {
        let (money, settled) = games.finish(context, &mut self.results).await;
        let score = self.results.in_words(self.preferences.identity.name.as_str());
        let text = score.unwrap_or("No game was played.".into()) + &money;
        if context.choices.json && !money.is_empty() {
            context.ui.news(&text);
        }
        context.answer(&self.results, text);
        with_stakes_last(context, outcome, settled)
    }
}

/// A stake that is still at risk matters more than why the games stopped, so its error is the one that comes last.
fn with_stakes_last(context: &Context, outcome: Result<()>, settled: Result<()>) -> Result<()> {
    if let (Err(error), Err(_)) = (&outcome, &settled) {
        context.ui.print_error(error);
    }
    settled.and(outcome)
}

async fn hear_ready(table: &mut Table<'_>) -> Result<B256, Stop> {
    loop {
        match table.receive().await? {
            Message::Ready { value } => return Ok(value),
            // These can cross with whatever ended the last series.
            Message::Chosen | Message::Offer(_) | Message::Turn(_) | Message::Reveal(_) | Message::Concede(_) => {}
            _ => return Err(Stop::Foul(Foul::out_of_place())),
        }
    }
}

async fn ask_yes_or_no(ui: &Ui, question: &str) -> bool {
    drop_earlier_keys();
    let mut lines = Lines::visible();
    while let Some(answer) = ui.ask_in_game(&mut lines, question).await {
        match answer.trim().to_lowercase().as_str() {
            "" | "y" | "yes" | "again" => return true,
            "n" | "no" | "q" | "quit" | "exit" => return false,
            _ => {}
        }
    }
    false
}

/// Reports the first break and its repair. A connection that keeps breaking would otherwise fill the screen.
async fn tell_breaks(ui: Ui, mut state: watch::Receiver<LinkState>) {
    if state.wait_for(|state| *state == LinkState::Down).await.is_ok() {
        let patience = indicatif::HumanDuration(reconnection_wait());
        ui.news(format!("The connection broke. Trying again for {patience}."));
    }
    if state.wait_for(|state| *state == LinkState::Up).await.is_ok() {
        ui.news("Connected again. Further breaks will not be reported.");
    }
}
