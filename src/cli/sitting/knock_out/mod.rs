//! A knock-out, for a player or for whoever watches. Each series in it is played as in any sitting, over a link that leads
//! through the organiser.

mod follower;

use std::io::IsTerminal;
use std::net::SocketAddr;
use std::pin::pin;

use alloy::primitives::B256;
use indicatif::HumanDuration;
use serde::Serialize;
use tokio::sync::mpsc;

use self::follower::Follower;
use super::games::Games;
use super::results::{Outcome, Results};
use super::table::{Played, Stop, Table};
use super::{Preferences, invite, people, reconnection_wait, tell_breaks};
use crate::chain::knock_out::organiser::{Setup, organise};
use crate::chain::series::SeriesContract;
use crate::cli::commands::deploy::deploy_series;
use crate::cli::context::Context;
use crate::cli::context::identity::KeyUse as Acting;
use crate::cli::report::bracket::{BracketDocument, NamedKnockOut};
use crate::cli::ui::is_dumb_terminal;
use crate::cli::ui::keyboard::{self, Lines};
use crate::net::admission::Peer;
use crate::net::{Link, LinkState};
use crate::rules::invitation::record::{InvitationRecord, KnockOutRecord};
use crate::rules::invitation::{Foul, KnockOutTerms, Message, Proposal, Seating};
use crate::rules::knock_out::{Entry, FEWEST_TO_START, KnockOut, Proof};
use crate::rules::series::turn::Role;
use crate::rules::text::printable;
use crate::system::tasks::spawn_owned;
use crate::system::waits::Wait;
use crate::{Error, Result};

/// Everyone waits for the slowest series, so two strategies that tie are given little time.
const SPARE_TIES: u32 = 20;

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    results: &'a Results,
    #[serde(flatten)]
    bracket: BracketDocument,
}

struct Participant<'a> {
    context: &'a mut Context,
    preferences: &'a Preferences,
    follower: Follower,
    /// `None` for an organiser who only watches.
    games: Option<Games>,
    results: Results,
    /// `None` in the organiser's own process.
    organiser: Option<Organiser>,
}

struct Organiser {
    name: String,
    /// `None` through a relay.
    address: Option<SocketAddr>,
}

/// `seed` is the organiser's share in the draw, which the terms commit to.
pub async fn host(
    context: &mut Context,
    terms: KnockOutTerms,
    seed: B256,
    watches: bool,
    preferences: &Preferences,
) -> Result<()> {
    let games = if watches { None } else { Some(prepare(context, &terms, preferences, None).await?) };
    let contract = if let Proposal::Stake(_) = *terms.series { Some(deployed_contract(context).await?) } else { None };
    let seats = usize::from(terms.players) - usize::from(games.is_some());
    let invitation = invite(context, &preferences.identity, &preferences.route, seats, reconnection_wait()).await?;

    let [link, own_link] = Link::pair();
    let own_client = Peer { person: preferences.identity.person(), link: own_link, address: None };
    let (to_start, start_now) = mpsc::channel(1);
    let stop = context.stop.child_token();
    let setup = Setup { invitation, terms: terms.clone(), seed, own_client, contract, start_now, stop: stop.clone() };
    let organising = spawn_owned(organise(setup));

    let mut follower = follower_of(context, link, terms, None);
    follower.fills_screen = watches && std::io::stderr().is_terminal() && !is_dumb_terminal();
    let mut own = Participant { context, preferences, follower, games, results: Results::default(), organiser: None };
    let outcome = match own.gather(&to_start).await {
        Ok(()) => own.follow().await,
        Err(stop) => Err(stop),
    };
    stop.cancel();
    tokio::join!(own.finish(outcome), organising).0
}

/// `table` is the guest's connection to the organiser.
pub(super) async fn take_part(table: Table<'_>, terms: KnockOutTerms, preferences: &Preferences) -> Result<()> {
    let Table { context, peer, names: [_, name], .. } = table;
    let move_time = HumanDuration(std::time::Duration::from_secs(terms.move_time.into()));
    let rule = match *terms.series {
        Proposal::Stake(_) => format!("Whoever has not staked about {move_time} after their series is called loses."),
        _ => format!("Whoever is silent for {move_time} in their turn loses."),
    };
    context.ui.news(format!("This is a knock-out for up to {} players. {rule}", terms.players));
    let games = match prepare(context, &terms, preferences, Some(&name)).await {
        Ok(games) => games,
        Err(error) => {
            peer.link.close(Wait::Goodbye.duration()).await;
            return Err(error);
        }
    };
    let contract =
        if let Games::Staked(series) = &games { Some(series.player().contract.in_background()) } else { None };
    let _breaks = spawn_owned(tell_breaks(context.ui.clone(), peer.link.state()));
    let follower = follower_of(context, peer.link, terms, contract);
    let organiser = Some(Organiser { name, address: peer.address });
    let mut own =
        Participant { context, preferences, follower, games: Some(games), results: Results::default(), organiser };
    own.follower.entry = Some(own.enter());
    let outcome = own.follow().await;
    own.finish(outcome).await
}

async fn prepare(
    context: &mut Context,
    terms: &KnockOutTerms,
    preferences: &Preferences,
    host: Option<&str>,
) -> Result<Games> {
    // The record is of the whole knock-out, and not of one series.
    let preferences = Preferences { record: None, ..preferences.clone() };
    let mut games = Games::prepare(context, &terms.series, &preferences, host).await?;
    if let Games::Series(series) = &mut games {
        series.spare_ties = SPARE_TIES;
    }
    Ok(games)
}

/// An organiser who only watches needs a wallet only if the series contract is missing.
async fn deployed_contract(context: &mut Context) -> Result<SeriesContract> {
    let (network, matches) = context.contract().await?;
    let series = SeriesContract::for_match_contract(&matches);
    if SeriesContract::find(&matches, network.chain.head().await?.number).await?.is_none() {
        let account = context.account(&network, Acting::Player).await?;
        deploy_series(context, &network, &account, &series).await?;
    }
    Ok(series)
}

fn follower_of(
    context: &Context,
    link: Link<Message>,
    terms: KnockOutTerms,
    contract: Option<SeriesContract>,
) -> Follower {
    let contacts = context.home.settings().into_iter().flat_map(|settings| &settings.contacts);
    Follower {
        ui: context.ui.clone(),
        stop: context.stop.clone(),
        link,
        knock_out: KnockOut::new(terms),
        contract,
        contacts: contacts.map(|(name, key)| (*key, printable(name))).collect(),
        fills_screen: false,
        entry: None,
        player: None,
    }
}

impl Participant<'_> {
    fn enter(&self) -> Entry {
        let entry = Entry::of(&self.preferences.identity, &self.follower.knock_out.terms);
        self.follower.link.send(Message::Enter { value: entry.value, wants_record: self.preferences.record.is_some() });
        entry
    }

    /// The organiser's wait for the players. Enter starts the knock-out early.
    async fn gather(&mut self, start_now: &mpsc::Sender<()>) -> Result<(), Stop> {
        if self.games.is_some() {
            self.enter();
        }
        // A pipe that holds the organiser's moves must not be read yet.
        let mut can_read = keyboard::is_present() || self.games.is_none() || self.preferences.strategy.is_some();
        let early = if can_read { " Press Enter to start with fewer." } else { "" };
        self.context.ui.news(format!("Waiting for {} players.{early}", self.follower.knock_out.terms.players));
        let mut lines = Lines::visible();
        while self.follower.knock_out.bracket.is_none() {
            tokio::select! {
                message = self.follower.receive() => {
                    self.follower.take(message?).await?;
                }
                line = lines.next(), if can_read => match line {
                    None => can_read = false,
                    Some(_) if self.follower.knock_out.entries.len() < FEWEST_TO_START => {
                        self.context.ui.news("It takes two to start.");
                    }
                    Some(_) => _ = start_now.try_send(()),
                },
            }
        }
        Ok(())
    }

    /// Returns once there is a champion.
    async fn follow(&mut self) -> Result<(), Stop> {
        while self.follower.knock_out.champion().is_none() {
            let message = self.follower.receive().await?;
            if let Some((game, seating)) = self.follower.take(message).await? {
                self.play(game, seating).await?;
                self.show_standing();
            }
        }
        Ok(())
    }

    async fn play(&mut self, game: usize, seating: Seating) -> Result<(), Stop> {
        let knock_out = &self.follower.knock_out;
        let seat = knock_out.due(game).zip(self.follower.player).filter(|(players, own)| players.contains(own));
        let (Some((players, own)), Some(games)) = (seat, &mut self.games) else {
            return Err(Stop::Foul(Foul::out_of_place()));
        };
        let role = if players[0] == own { Role::Host } else { Role::Guest };
        let meeting = knock_out.meeting(game, players);
        let all_names = self.follower.names();
        let names = role.own_first(players).map(|player| all_names[player].clone());
        let [_, person] = role.own_first(meeting.players.clone());
        if person.name.as_str() == names[1] {
            people::meet(self.context, &person);
        }
        self.context.ui.ring_bell();
        self.context.ui.news(format!("\nYou play {}.", names[1]));

        let [link, far_end] = Link::pair();
        let peer = Peer { person, link, address: self.organiser.as_ref().and_then(|organiser| organiser.address) };
        let own_identity = &self.preferences.identity;
        let mut table = Table { context: self.context, own: own_identity, role, peer, names, seating, early: None };
        let is_organiser = self.organiser.is_none();
        let is_staked = matches!(games, Games::Staked(_));
        let (result, outcome) = {
            let playing = async {
                let Played { result, stop, .. } = games.play(&mut table, meeting).await;
                // The link ends when the organiser announces a walkover, and also when the organiser goes.
                let was_ended = matches!(*table.peer.link.state().borrow(), LinkState::Ended(_));
                // The organiser stays for everyone else's sake. A player whose staked series was not played may yet advance.
                let stays = is_organiser || is_staked && !matches!(stop, Some(Stop::Left));
                let error = stop.filter(|_| !was_ended).map(|stop| table.explain(stop));
                table.peer.link.close(Wait::Goodbye.duration()).await;
                if let Some(error) = error.as_ref().filter(|_| stays) {
                    table.context.ui.warn_of(error);
                }
                (result, error.filter(|_| !stays))
            };
            let mut playing = pin!(playing);
            let mut relaying = pin!(self.follower.relay(game, far_end));
            tokio::select! {
                outcome = &mut relaying => (playing.await.0, outcome),
                (result, error) = &mut playing => match error {
                    Some(error) => (result, Err(Stop::Failed(error))),
                    None => (result, relaying.await),
                },
            }
        };
        let has_result = result.is_some();
        self.results.games.extend(result);
        outcome?;
        if has_result { self.compare_with_announcement(game, own) } else { Ok(()) }
    }

    /// Only a walkover may differ from a series that this player has seen to its end. That can happen after an outage, or
    /// with a stake that came too late for the knock-out.
    fn compare_with_announcement(&mut self, game: usize, own: usize) -> Result<(), Stop> {
        let knock_out = &self.follower.knock_out;
        let announced = Outcome::for_winner(knock_out.bracket.as_ref().is_some_and(|bracket| !bracket.is_out(own)));
        let is_walkover = knock_out.proof_of(game) == Some(&Proof::Walkover);
        let Some(last) = self.results.games.last_mut() else { return Ok(()) };
        if last.result != announced && last.result != Outcome::Unfinished {
            if !is_walkover {
                return Err(Stop::Foul(Foul("has announced another result than your series had".into())));
            }
            self.context.ui.warn(
                "your series does not count: the organiser has given a walkover, which is right only if a move or a \
                 stake was late",
            );
        }
        // A staked series' result is that of its money.
        if last.stake.is_none() {
            last.result = announced;
        }
        Ok(())
    }

    fn show_standing(&self) {
        let Some((bracket, own)) = self.follower.knock_out.bracket.as_ref().zip(self.follower.player) else { return };
        if bracket.champion().is_none() {
            let advice = match (bracket.is_out(own), &self.organiser) {
                (false, _) => "You are through. Your next series starts as soon as your opponent is known.",
                (true, Some(_)) => "You are out. Stay to see who wins, or press Ctrl-C.",
                (true, None) => "You are out. Stay, since the knock-out ends if you leave.",
            };
            self.context.ui.news(format!("\n{}\n{advice}", self.follower.bracket_in_words()));
        }
    }

    async fn finish(mut self, outcome: Result<(), Stop>) -> Result<()> {
        let names = self.follower.names();
        let mut text = self.follower.bracket_in_words();
        let Follower { link, knock_out, player, .. } = self.follower;
        link.close(Wait::Goodbye.duration()).await;
        if let Some(file) = &self.preferences.record {
            let record = KnockOutRecord { terms: knock_out.terms.clone(), events: knock_out.events.clone() };
            if let Err(error) = file.write_text(&InvitationRecord::KnockOut(record).to_text()) {
                self.context.ui.warn_of(&error);
            }
        }
        let mut settled = Ok(());
        if let Some(games) = self.games {
            let money;
            (money, settled) = games.finish(self.context, &mut self.results).await;
            text += &money;
        }
        let bracket = NamedKnockOut { knock_out: &knock_out, names: &names }.document();
        let text = if knock_out.bracket.is_some() { text } else { "The knock-out never started.".into() };
        self.context.answer(Document { results: &self.results, bracket }, text);

        let is_still_in = knock_out.bracket.as_ref().zip(player).is_some_and(|(bracket, own)| !bracket.is_out(own));
        let outcome = match (outcome, &self.organiser) {
            (Ok(()), _) => Ok(()),
            (Err(Stop::Left), None) if knock_out.bracket.is_some() => {
                Err(Error::failed("you left, so the knock-out has no champion"))
            }
            (Err(Stop::Left), _) if !is_still_in => Ok(()),
            (Err(Stop::Left), _) => {
                Err(Error::failed("you left").with_hint("the same `rps join` line gives you your place again"))
            }
            (Err(stop), organiser) => {
                Err(stop.explain(organiser.as_ref().map_or("the organiser", |organiser| &organiser.name)))
            }
        };
        super::with_stakes_last(self.context, outcome, settled)
    }
}
