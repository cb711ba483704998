//! The player's own name, and what to call the people whom they meet.

use alloy::primitives::Address;

use crate::cli::context::home::change_profile;
use crate::cli::context::{Context, home};
use crate::cli::ui::text::quoted;
use crate::cli::ui::{Stream, keyboard};
use crate::rules::invitation::{Identity, Name, Person};
use crate::rules::name::{in_line, told_apart};
use crate::store::profile::Profile;
use crate::store::versioned::Versioned;
use crate::{Error, Result};

/// `given` is the name from `--name`. With none, the saved name is used, and a person who has none is asked once.
pub async fn identity(context: &Context, given: Option<&str>) -> Result<Identity> {
    let given = given.map(Name::typed).transpose()?;
    let profile = change_profile(|profile| {
        if let Some(name) = &given {
            profile.remember_own_name(name.as_str());
        }
    })?;
    let key = profile.key()?;
    let name = match given.or(profile.name.and_then(|saved| Name::typed(&saved).ok())) {
        Some(name) => name,
        None if keyboard::is_present() => ask_name(context).await?,
        // A pipe holds moves, so it cannot be asked.
        None => Name::typed(&format!("Player {}", &key.address().to_string()[2..6]))?,
    };
    Ok(Identity { name, key })
}

async fn ask_name(context: &Context) -> Result<Name> {
    loop {
        let answer = context.ui.ask_on(Stream::News, "What should other players call you? ", &context.stop).await;
        let answer = answer.ok_or_else(|| Error::usage("no name was given").with_hint("give one with --name"))?;
        match Name::typed(&answer) {
            Ok(name) => return change_profile(|profile| profile.name = Some(name.to_string())).map(|_| name),
            Err(error) => context.ui.warn(error),
        }
    }
}

/// What someone is called here.
#[derive(Clone)]
pub struct Acquaintance {
    /// For JSON, and for a strategy.
    pub plain: String,
    /// For a line of the screen.
    pub shown: String,
    pub key: Option<Address>,
}

impl Acquaintance {
    pub fn called(name: &str) -> Self {
        Self {
            plain: name.into(),
            shown: told_apart([name.into()]).iter().map(|name| in_line(name)).collect(),
            key: None,
        }
    }
}

/// A contact's name wins over the one that they claim. A stranger who has a known name is marked on every visit.
pub fn meet(context: &Context, person: &Person) -> Acquaintance {
    let key = Some(person.key);
    if let Some(contact) = context.names().contact_name_of(person.key) {
        return Acquaintance { key, ..Acquaintance::called(&contact) };
    }
    let name = person.name.as_str();
    tracing::debug!(name, identity = %person.key, "met");
    let is_known_otherwise = match change_profile(|profile| profile.remember(name, person.key)) {
        Ok(profile) => profile.knows_as_someone_else(name, person.key),
        Err(error) => {
            context.ui.warn_of(&error.and("so this name was not checked against those you have met"));
            false
        }
    };
    let mut met = Acquaintance { key, ..Acquaintance::called(name) };
    let shown = &met.shown;
    if context.names().is_contact_name(name) {
        // The contact may be saved by their wallet, which a game with no stake never shows.
        context.ui.warn(format!(
            "this may not be your contact {shown}: they have not come with the key that you saved. Their key is {}",
            person.key
        ));
    } else if is_known_otherwise {
        context.ui.warn(format!(
            "this is not the {shown} whom you met before: the name has come with another key. If it is them on another \
             machine, type:\n  rps contact add {}{} {}",
            if name.starts_with('-') { "-- " } else { "" },
            quoted(name),
            person.key
        ));
    } else {
        return met;
    }
    met.shown += " (unknown)";
    met
}

/// Whether this home knows the person's name, but only with other keys.
pub fn has_unexpected_key(context: &Context, person: &Person) -> bool {
    let profile = home::path("profile.json").and_then(|path| Profile::read(&path)).ok().flatten();
    let mut expected = profile.map(|profile| profile.keys_named(person.name.as_str())).unwrap_or_default();
    let names = context.names();
    expected.extend(names.contacts_like(person.name.as_str()));
    !expected.is_empty() && !expected.contains(&person.key) && names.contact_name_of(person.key).is_none()
}
