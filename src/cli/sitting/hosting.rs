//! Starting a host's sitting or an organiser's knock-out, afresh or from what was saved.

use alloy::primitives::{B256, keccak256};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::entrance::Entrance;
use super::knock_out::{self, KnockOutScreen};
use super::prepare::{self, Prepared, Side};
use super::{Preferences, attend};
use crate::chain::organiser::OrganiserDriver;
use crate::chain::sitting::Driver;
use crate::chain::sitting::books::Opening;
use crate::cli::context::Context;
use crate::cli::ui::Stream;
use crate::cli::values::record_file;
use crate::net::page::{Page, PageServer, parse_site};
use crate::net::{Door, Route, Switchboard};
use crate::rules::invitation::{KnockOutTerms, Proposal, Ticket};
use crate::rules::knock_out::organiser::{Input, Organiser, Plan};
use crate::rules::machine::{Saved, Visitor};
use crate::rules::sitting::Part;
use crate::store::invitation::{SavedInvitation, SavedPage};
use crate::store::journal::SittingStore;
use crate::store::output::OutputFile;
use crate::system::randomness::Randomness;
use crate::system::tasks::spawn_owned;
use crate::{Error, Result};

/// `seed` is what a knock-out's terms commit to. `opening` is the wallet before any contract was deployed.
pub async fn invite(
    context: &mut Context,
    terms: Proposal,
    seed: B256,
    opening: Option<Opening>,
    page: Option<Page>,
    preferences: &Preferences,
) -> Result<()> {
    let prepared = prepare::for_terms(context, &terms, preferences, Side::Host { opening }).await?;
    let entrance = Entrance::open(context, Door::open(&preferences.route), page.as_ref(), &terms, preferences).await?;
    let door = &entrance.door;
    let absolute = |file: &Option<OutputFile>| file.as_ref().and_then(|file| std::path::absolute(&file.path).ok());
    let invitation = SavedInvitation {
        ticket: door.ticket.to_string(),
        endpoint_key: door.key,
        terms: terms.clone(),
        watches: preferences.watches,
        record: absolute(&preferences.record),
        csv: absolute(&preferences.csv),
        page: page.as_ref().map(|page| match page {
            Page::Served(server) => SavedPage::Port(server.port),
            Page::Published(url) => SavedPage::Url(url.to_string()),
        }),
    };
    let mut saves = vec![invitation.to_save()];
    if let Proposal::KnockOut(terms) = terms {
        saves.push(Organiser::first_save(&Plan { terms, seed }));
    }
    let store = context.home.journal()?.new_sitting(door.ticket.endpoint, true, &preferences.identity.name)?;
    store.save(saves.clone(), Vec::new()).await?;
    host(context, entrance, (store, saves.into_iter().collect()), prepared, preferences).await
}

pub async fn resume(context: &mut Context, mut preferences: Preferences) -> Result<()> {
    let nothing = || Error::failed("this home has no unfinished invitation").with_hint("begin one with `rps invite`");
    let (store, saved) = context.home.journal()?.unfinished_invitation()?.ok_or_else(nothing)?;
    let SavedInvitation { ticket, endpoint_key, terms, watches, record, csv, page } =
        SavedInvitation::among(&saved)?.ok_or_else(nothing)?;
    let ticket = Ticket::parse(&ticket)?;
    preferences.route = Route::of(&ticket);
    preferences.watches = watches;
    if preferences.record.is_none() {
        preferences.record = record_file(record)?;
    }
    if preferences.csv.is_none() {
        preferences.csv = csv.map(|path| OutputFile::claim(path, knock_out::STANDINGS)).transpose()?;
    }
    let prepared = prepare::for_terms(context, &terms, &preferences, Side::ReturningHost).await?;
    let page = match page {
        Some(SavedPage::Port(port)) => Some(Page::Served(PageServer::start(port).await?)),
        Some(SavedPage::Url(url)) => Some(Page::Published(parse_site(&url)?)),
        None => None,
    };
    let reopening = Door::reopen(ticket, endpoint_key);
    let entrance = Entrance::open(context, reopening, page.as_ref(), &terms, &preferences).await?;
    context.ui.news("Going on with the same ticket. Whoever is still waiting connects by themselves.");
    host(context, entrance, (store, saved), prepared, &preferences).await
}

async fn host(
    context: &mut Context,
    entrance: Entrance,
    saved: (SittingStore, Saved),
    prepared: Prepared,
    preferences: &Preferences,
) -> Result<()> {
    if let Proposal::KnockOut(terms) = prepared.terms.clone() {
        return Box::pin(organise(context, entrance, saved, terms, prepared, preferences)).await;
    }
    let (switchboard, exchange) = Switchboard::new();
    let setup = preferences.setup(context, Part::Host(prepared.terms.clone()));
    let driver = Driver::open(setup, saved, switchboard, &Randomness::System).await?;
    let _admitting = entrance.door.admit(&preferences.identity, exchange);
    context.ui.write(Stream::News, entrance.way_to_join());
    context.ui.news(format!("Waiting for your friend, to play {}.", prepared.describe()));
    attend(context, preferences, driver, Some(prepared), None).await
}

/// The organiser plays or watches as a guest of its own, inside this process.
async fn organise(
    context: &mut Context,
    entrance: Entrance,
    (store, saved): (SittingStore, Saved),
    terms: KnockOutTerms,
    mut prepared: Prepared,
    preferences: &Preferences,
) -> Result<()> {
    let identity = &preferences.identity;
    let door = &entrance.door;
    let machine = Organiser::new(&saved)?;
    let is_in_lobby = !machine.has_drawn();
    let (switchboard, exchange) = Switchboard::new();
    let reader = prepared.take_reader().await?;
    let organiser = OrganiserDriver { machine, store, switchboard, reader, is_offline: door.outage_test() };

    let (own_switchboard, own_exchange) = Switchboard::new();
    let own_saves = context.home.journal()?.guests_sitting(keccak256(door.ticket.endpoint), &identity.name)?;
    let setup = preferences.setup(context, Part::Organiser);
    let driver = Driver::open(setup, own_saves, own_switchboard, &Randomness::System).await?;
    let visitor = |seat| Visitor { seat, ..Visitor::new(identity.person()) };
    let as_guest = exchange.connect(visitor(Some(driver.seat_secret()))).await;
    let (commands, to_organiser) = mpsc::unbounded_channel();
    let _ = commands.send(Input::OwnClient(as_guest.id));
    let _splicing = spawn_owned(as_guest.splice(own_exchange.connect(visitor(None)).await));

    let organising = AbortOnDropHandle::new(tokio::spawn(organiser.run(to_organiser)));
    let _admitting = door.admit(identity, exchange);
    let screen =
        KnockOutScreen::for_organiser(context, preferences, &terms, entrance.way_to_join(), commands, is_in_lobby);
    let outcome = attend(context, preferences, driver, Some(prepared), Some(screen)).await;
    if !organising.await.map_err(Error::failed)?? {
        return outcome;
    }
    let paused = outcome.err().unwrap_or(Error::failed("you left"));
    Err(paused
        .and("the knock-out is unfinished")
        .with_hint("the players are waiting: `rps invite --resume` carries it on"))
}
