//! The player's own name, and what to call the people whom they meet.

use crate::cli::context::home::change_profile;
use crate::cli::context::{Context, home};
use crate::cli::ui::text::quoted;
use crate::cli::ui::{Stream, keyboard};
use crate::rules::invitation::{Identity, Name, Person};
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

/// What to call someone who has just connected. A contact's name wins over the one that they claim.
pub fn meet(context: &Context, person: &Person) -> String {
    if let Some(contact) = context.names().contact_name_of(person.key) {
        return contact;
    }
    let has_contacts_name = context.names().is_contact_name(person.name.as_str());
    let name = person.name.as_str();
    tracing::debug!(name, identity = %person.key, "met");
    let mut is_new = false;
    match change_profile(|profile| is_new = profile.remember(name, person.key)) {
        Ok(profile) if profile.knows_as_someone_else(name, person.key) => context.ui.warn(format!(
            "this is not the {name} whom you met before: the name has come with another key. If it is them on another \
             machine, type:\n  rps contact add {} {}",
            quoted(&name.replace(' ', "-")),
            person.key
        )),
        // A contact may be saved by their wallet, which a game with no stake never shows. So this is said only once.
        Ok(_) if is_new && has_contacts_name => context
            .ui
            .warn(format!("this may not be your contact {name}: they have not come with the key that you saved")),
        Ok(_) => {}
        Err(error) => context.ui.warn_of(&error.and("so this name was not checked against those you have met")),
    }
    name.to_owned()
}

/// Whether this home knows the person's name, but only with other keys.
pub fn has_unexpected_key(context: &Context, person: &Person) -> bool {
    let profile = home::path("profile.json").and_then(|path| Profile::read(&path)).ok().flatten();
    let mut expected = profile.map(|profile| profile.keys_named(person.name.as_str())).unwrap_or_default();
    let names = context.names();
    expected.extend(names.address_of(person.name.as_str()).filter(|_| names.is_contact_name(person.name.as_str())));
    !expected.is_empty() && !expected.contains(&person.key) && names.contact_name_of(person.key).is_none()
}
