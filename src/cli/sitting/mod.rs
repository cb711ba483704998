//! A sitting at the terminal. The protocol is in `rules::sitting`: this starts its driver, renders its events on the
//! `screen`, and passes on what the `player` types.

mod closing;
mod entrance;
pub mod hosting;
mod knock_out;
pub mod people;
mod player;
pub mod prepare;
mod screen;
mod words;

use std::time::Duration;

use alloy::primitives::U256;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use self::knock_out::KnockOutScreen;
pub use self::knock_out::STANDINGS;
use self::player::Player;
use self::prepare::{Prepared, Side};
use self::screen::Screen;
use super::context::Context;
use super::ui::{Ui, keyboard};
use crate::chain::sitting::{Command, Driver, Shown};
use crate::net::{self, RelayUrl, Route, Switchboard, name_relays};
use crate::rules::invitation::{Identity, Ticket};
use crate::rules::sitting::{Event, Input, Part, Patience, Setup};
use crate::store::output::OutputFile;
use crate::system::randomness::Randomness;
use crate::system::waits::Wait;
use crate::{Error, Result};

/// What the player has asked for, on either side.
#[derive(Clone)]
pub struct Preferences {
    pub identity: Identity,
    pub route: Route,
    pub strategy: Option<String>,
    pub record: Option<OutputFile>,
    /// For a knock-out's standings.
    pub csv: Option<OutputFile>,
    /// How many games to play without being asked.
    pub games: Option<u64>,
    /// The only stake that a guest accepts.
    pub stake: Option<U256>,
    /// Follow a knock-out, and take no seat.
    pub watches: bool,
}

impl Preferences {
    fn setup(&self, context: &Context, part: Part) -> Setup {
        let is_at_terminal = keyboard::is_present();
        let patience = Patience {
            formality: Wait::Formality.duration(),
            friend: reconnection_wait(),
            browser: Wait::ReconnectionAtTerminal.duration(),
            organiser: (!is_at_terminal).then(|| Wait::Organiser.duration()),
        };
        Setup {
            identity: self.identity.clone(),
            part: if self.watches { Part::Watcher } else { part },
            // A pipe holds moves, so it cannot be asked about another game.
            games: self.games.or((!is_at_terminal).then_some(1)),
            gives_unasked: context.choices.yes,
            is_person: is_at_terminal && self.strategy.is_none(),
            wants_record: self.record.is_some(),
            patience,
        }
    }
}

pub async fn join(context: &mut Context, ticket: Ticket, preferences: &Preferences) -> Result<()> {
    let Preferences { identity, route, .. } = preferences;
    let journal = context.home.journal()?;
    // A watcher must not take over the seat that this home has in another window.
    let saved = if preferences.watches {
        (journal.new_sitting(alloy::primitives::B256::ZERO, false, &identity.name)?, Default::default())
    } else {
        journal.guests_sitting(ticket.endpoint, &identity.name)?
    };
    let (switchboard, exchange) = Switchboard::new();
    let driver = Driver::open(preferences.setup(context, Part::Guest), saved, switchboard, &Randomness::System).await?;
    let _dialling = net::dial(identity, driver.seat_secret(), &ticket, route, exchange).await?;
    attend(context, preferences, driver, None, None).await
}

/// Runs a sitting to its end. A host has `prepared` already, and an organiser has its `knock_out` screen.
async fn attend(
    context: &mut Context,
    preferences: &Preferences,
    driver: Driver,
    mut prepared: Option<Prepared>,
    knock_out: Option<KnockOutScreen>,
) -> Result<()> {
    let (commands, to_driver) = mpsc::unbounded_channel();
    let (to_screen, mut shown) = mpsc::unbounded_channel();
    let running = AbortOnDropHandle::new(tokio::spawn(driver.run(to_driver, to_screen)));
    let is_host = prepared.is_some() && knock_out.is_none();
    let mut screen = Screen::new(context, preferences, is_host, knock_out);
    let mut player = Player::new(context, commands.clone());
    if let Some(prepared) = prepared.take_if(|_| is_host) {
        begin(prepared, &mut screen, &mut player, &commands);
    }
    let stop = context.stop.clone();
    let mut has_been_stopped = false;
    loop {
        tokio::select! {
            biased;
            () = stop.cancelled(), if !has_been_stopped => {
                has_been_stopped = true;
                player.quit(&mut screen);
            }
            item = shown.recv() => match item {
                None => break,
                Some(Shown::Event(Event::Proposed(terms))) => {
                    player.let_go_of_keyboard();
                    let host = screen.opponent().to_owned();
                    let outcome = match prepared.take() {
                        Some(prepared) => Ok(prepared),
                        None => prepare::for_terms(context, &terms, preferences, Side::Guest { host: &host }).await,
                    };
                    match outcome {
                        Ok(prepared) => begin(prepared, &mut screen, &mut player, &commands),
                        Err(error) => _ = commands.send(Command::Input(Input::Failed(error))),
                    }
                }
                Some(item) => {
                    player.before(&item);
                    screen.show(context, &item);
                    player.after(&item, &screen);
                }
            },
            line = player.next_line(screen.takes_commands()) => player.take(line, &mut screen),
        }
    }
    drop(player);
    let closing = running.await.map_err(Error::failed)?;
    closing::report(context, screen, closing).await
}

fn begin(prepared: Prepared, screen: &mut Screen, player: &mut Player, commands: &mpsc::UnboundedSender<Command>) {
    let Prepared { terms, moves, chooser, staking, equipment } = prepared;
    player.equip(moves.clone(), chooser);
    screen.equip(terms, moves, staking, player.types_moves());
    let _ = commands.send(Command::Prepared(Box::new(equipment)));
}

/// A relay that is the host's own tells nobody anything new.
pub fn say_who_learns_address(ui: &Ui, route: &Route, is_hosts_own: impl Fn(&RelayUrl) -> bool) {
    if route.is_direct {
        ui.news("The connection is direct, so each player learns the other's IP address.");
    }
    let mut relays = route.relays_in_use();
    relays.retain(|relay| !is_hosts_own(relay));
    if !relays.is_empty() {
        ui.news(format!("Whoever runs {} learns both players' IP addresses.", name_relays(&relays)));
    }
}

fn reconnection_wait() -> Duration {
    if keyboard::is_present() { Wait::ReconnectionAtTerminal.duration() } else { Wait::Reconnection.duration() }
}
