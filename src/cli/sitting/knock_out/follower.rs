//! Following a knock-out: checking what its organiser announces, and showing it.

use std::collections::BTreeMap;

use alloy::primitives::{Address, U64};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::chain::series::SeriesContract;
use crate::cli::report::bracket::NamedKnockOut;
use crate::cli::sitting::table::Stop;
use crate::cli::ui::{Stream, Ui, layout};
use crate::net::Link;
use crate::rules::invitation::{Foul, Message, Seating};
use crate::rules::knock_out::{Entry, Event, KnockOut, Proof};
use crate::rules::series::turn::Role;
use crate::system::waits::Wait;

const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

pub struct Follower {
    pub ui: Ui,
    pub stop: CancellationToken,
    pub link: Link<Message>,
    pub knock_out: KnockOut,
    /// Where staked results are checked. `None` for the organiser, who has read them from there.
    pub contract: Option<SeriesContract>,
    /// The saved contacts, whose names win over those that players claim.
    pub contacts: BTreeMap<Address, String>,
    /// The whole screen is the bracket, for a projector.
    pub fills_screen: bool,
    /// What this player sent, which the draw must include. `None` if there is nothing to check.
    pub entry: Option<Entry>,
    /// This player's number, once they have one.
    pub player: Option<usize>,
}

impl Follower {
    pub fn names(&self) -> Vec<String> {
        self.knock_out.names(|person| self.contacts.get(&person.key).cloned().unwrap_or(person.name.to_string()))
    }

    pub fn bracket_in_words(&self) -> String {
        NamedKnockOut { knock_out: &self.knock_out, names: &self.names() }.in_words(layout::width())
    }

    /// It is safe to cancel.
    pub async fn receive(&mut self) -> Result<Message, Stop> {
        tokio::select! {
            biased;
            () = self.stop.cancelled() => Err(Stop::Left),
            message = self.link.receive() => message.map_err(Stop::Link),
        }
    }

    /// Takes a message while the player has no series. Gives the one that they are to play now, if any.
    pub async fn take(&mut self, message: Message) -> Result<Option<(usize, Seating)>, Stop> {
        match message {
            Message::Start { game, seating } => return Ok(Some((game, seating))),
            Message::Event(event) => {
                self.apply(event.clone()).await?;
                self.show(&event);
            }
            Message::Seated { player, is_back } => {
                self.player = player;
                self.check_own_entry()?;
                if player.is_none() {
                    self.ui.news("The draw was made without you, so you can only watch.");
                } else if is_back {
                    self.ui.news("You have your place again.");
                }
            }
            // It can cross with the end of its game.
            Message::Play { .. } => {}
            _ => return Err(Stop::Foul(Foul::out_of_place())),
        }
        Ok(None)
    }

    /// Carries one game's messages between the organiser and `game_link`, until the organiser has announced its result.
    pub async fn relay(&mut self, game: usize, mut game_link: Link<Message>) -> Result<(), Stop> {
        let mut is_playing = true;
        let mut outcome = Ok(());
        while outcome.is_ok() && self.knock_out.due(game).is_some() {
            tokio::select! {
                biased;
                message = game_link.receive(), if is_playing => match message {
                    Ok(message) => self.link.send(Message::Play { game, message: Box::new(message) }),
                    Err(_) => is_playing = false,
                },
                message = self.receive() => match message {
                    Ok(Message::Play { game: its_game, message }) if its_game == game => game_link.send(*message),
                    Ok(Message::Play { .. }) => {}
                    Ok(Message::Event(event)) => outcome = self.apply(event).await,
                    Ok(_) => outcome = Err(Stop::Foul(Foul::out_of_place())),
                    Err(stop) => outcome = Err(stop),
                },
            }
        }
        game_link.close(Wait::Goodbye.duration()).await;
        outcome
    }

    async fn apply(&mut self, event: Event) -> Result<(), Stop> {
        if let Event::Decided { game, winner, proof: Proof::Chain { series } } = &event {
            let is_host = self.knock_out.due(*game).is_some_and(|[host, _]| host == *winner);
            if !self.chain_shows(*series, if is_host { Role::Host } else { Role::Guest }).await? {
                return Err(broke_a_rule("a result is not the one that the chain shows"));
            }
        }
        self.knock_out.apply(event).map_err(broke_a_rule)?;
        self.check_own_entry()
    }

    /// This needs both the draw and the player's number, which can come in either order.
    fn check_own_entry(&self) -> Result<(), Stop> {
        let (Some(player), Some(sent), Some(_)) = (self.player, &self.entry, &self.knock_out.bracket) else {
            return Ok(());
        };
        // A player who comes back may give another name.
        let is_as_sent = |entry: &Entry| entry.person.key == sent.person.key && entry.value == sent.value;
        if self.knock_out.entries.get(player).is_some_and(is_as_sent) {
            return Ok(());
        }
        Err(broke_a_rule("your entry was changed"))
    }

    /// This player's endpoint may be behind the organiser's, so it gets time to catch up.
    async fn chain_shows(&self, series: U64, winner: Role) -> Result<bool, Stop> {
        let Some(contract) = &self.contract else { return Ok(true) };
        let timing = contract.chain.timing().await?;
        let deadline = Instant::now() + timing.time_to_land();
        loop {
            let status = contract.state(series.to(), contract.chain.head().await?.number).await?.found.status;
            if status.is_final() || Instant::now() >= deadline {
                return Ok(status.advancer() == Some(winner));
            }
            sleep(timing.poll() / 4).await;
        }
    }

    fn show(&self, event: &Event) {
        let names = self.names();
        match event {
            Event::Entered(_) => {
                let newest = names.last().cloned().unwrap_or_default();
                self.ui.news(format!("{newest} has arrived ({} of {}).", names.len(), self.knock_out.terms.players));
            }
            Event::Drawn { .. } | Event::Decided { .. } if self.fills_screen => {
                self.ui.write(Stream::News, CLEAR_SCREEN.into());
                // The last bracket is the command's result.
                if self.knock_out.champion().is_none() {
                    self.ui.news(self.bracket_in_words());
                }
            }
            Event::Drawn { .. } => self.ui.news(format!("\nThe draw is made.\n{}", self.bracket_in_words())),
            Event::Decided { game, .. } => {
                self.ui.news(NamedKnockOut { knock_out: &self.knock_out, names: &names }.game_in_words(*game) + ".");
            }
        }
    }
}

fn broke_a_rule(why: &str) -> Stop {
    Stop::Foul(Foul(format!("has broken the knock-out's rules: {why}")))
}
