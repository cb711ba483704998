//! The driver that joins a sitting's machine to the connection and to the page. It decides nothing.

use std::time::Duration;

use alloy::signers::local::PrivateKeySigner;
use n0_future::time::{MissedTickBehavior, interval};
use tokio::sync::mpsc;

use super::ending::{Reason, Stopped};
use super::view::Observer;
use super::{Page, Request};
use crate::net::{self, RelayUrl, Route, Switchboard};
use crate::rules::invitation::ticket::parse_relay;
use crate::rules::invitation::{Identity, Proposal, Ticket};
use crate::rules::machine::{Save, TICK};
use crate::rules::sitting::{Event, Input, Outputs, Part, Patience, Question, Setup, Sitting};
use crate::system::clock;
use crate::system::randomness::entropy;
use crate::system::waits::Wait;
use crate::{Error, Result};

pub enum Tap {
    /// It names the question's number, so that a double tap cannot answer the next one too.
    Answer {
        question: u32,
        choice: u8,
    },
    Leave,
}

struct Driver<'a> {
    page: &'a Page,
    machine: Sitting,
    observer: Observer,
    switchboard: Switchboard,
}

pub async fn run(page: Page, request: Request, taps: mpsc::UnboundedReceiver<Tap>) {
    if let Err(stopped) = sit(&page, request, taps).await {
        page.draw(&Observer::default().draw(None, Some(stopped)));
    }
}

async fn sit(page: &Page, request: Request, taps: mpsc::UnboundedReceiver<Tap>) -> Result<(), Stopped> {
    let ticket = Ticket::parse(&request.ticket)?;
    let relays = match &request.relay {
        Some(relay) => vec![parse_relay(relay)?],
        None => Route::of(&ticket).relays_in_use().into_iter().map(without_last_dot).collect(),
    };
    let key = PrivateKeySigner::from_bytes(&request.identity_key).map_err(Error::failed)?;
    let identity = Identity { name: request.name, key };
    let setup = setup(identity.clone(), request.watches);
    let machine = Sitting::new(setup, &request.saved.into_iter().collect(), entropy()?)?.after_reload();
    let (switchboard, exchange) = Switchboard::new();
    let mut driver = Driver { page, observer: Observer::of(&machine), machine, switchboard };

    // The first save keeps the seat's secret, before anyone is told it.
    driver.handle(Input::Tick).await?;
    let route = Route { is_direct: false, port: 0, relays };
    let _dialling = net::dial(&identity, driver.machine.seat_secret(), &ticket, &route, exchange).await?;
    let stopped = driver.play(taps).await.unwrap_or_else(|stopped| stopped);
    page.draw(&driver.observer.draw(Some(&driver.machine), Some(stopped)));
    driver.switchboard.close(Wait::Reconnection.duration()).await;
    Ok(())
}

fn setup(identity: Identity, watches: bool) -> Setup {
    let for_a_person = Wait::ReconnectionAtTerminal.duration();
    Setup {
        identity,
        part: if watches { Part::Watcher } else { Part::Guest },
        games: None,
        gives_unasked: false,
        is_person: true,
        wants_record: true,
        patience: Patience {
            formality: Wait::Formality.duration(),
            friend: for_a_person,
            browser: for_a_person,
            organiser: Some(Wait::Organiser.duration()),
        },
    }
}

/// The public relays' names end in a dot, on which Safari is reported to fail.
fn without_last_dot(relay: RelayUrl) -> RelayUrl {
    let mut url = (*relay).clone();
    let _ = url.set_host(relay.host_str().map(|host| host.trim_end_matches('.')));
    url.into()
}

impl Driver<'_> {
    /// An error means that the page itself cannot go on, and so says no goodbye.
    async fn play(&mut self, mut taps: mpsc::UnboundedReceiver<Tap>) -> Result<Stopped, Stopped> {
        let mut ticks = interval(TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            if let Some(ending) = self.machine.ending() {
                return Ok(Stopped::from(&ending.stop));
            }
            let input = tokio::select! {
                biased;
                _ = ticks.tick() => Input::Tick,
                Some(tap) = taps.recv() => self.input_of(&tap),
                heard = self.switchboard.next() => heard.map_or_else(Input::Failed, |(id, news)| Input::Peer(id, news)),
            };
            match self.handle(input).await?.as_ref().map(Proposal::of_each_game) {
                // Whoever serves the page could alter it, so it holds no wallet.
                Some(Proposal::Stake(_)) => return self.handle(Input::Quit).await.map(|_| Reason::Stake.into()),
                Some(_) => {
                    _ = self.handle(Input::Prepared { time_to_land: Duration::ZERO, wallet_proof: None }).await?
                }
                None => {}
            }
        }
    }

    fn input_of(&self, tap: &Tap) -> Input {
        let Tap::Answer { question, choice } = *tap else { return Input::Quit };
        match self.observer.question_numbered(question) {
            Some(Question::Move(_)) => Input::Move(choice),
            Some(Question::Attack(_)) => Input::Attack(choice),
            Some(question) => Input::Answer(question, choice == 1),
            None => Input::Tick,
        }
    }

    /// Gives the host's terms, if they have just come.
    async fn handle(&mut self, input: Input) -> Result<Option<Proposal>, Stopped> {
        let Outputs { saves, sends, events, .. } = self.machine.handle(input, clock::since_epoch());
        self.save(&saves).await?;
        for (peer, reply) in sends {
            self.switchboard.send(peer, reply);
        }
        if events.is_empty() {
            return Ok(None);
        }
        let terms =
            events.iter().find_map(|event| if let Event::Proposed(terms) = event { Some(terms.clone()) } else { None });
        for event in events {
            self.observer.note(event);
        }
        self.page.draw(&self.observer.draw(Some(&self.machine), None));
        Ok(terms)
    }

    async fn save(&self, saves: &[Save]) -> Result<(), Reason> {
        if saves.is_empty() {
            return Ok(());
        }
        let is_saved = self.page.save(serde_json::json!(saves).to_string()).await.map_err(|_| Reason::Storage)?;
        if is_saved.is_truthy() { Ok(()) } else { Err(Reason::Elsewhere) }
    }
}
