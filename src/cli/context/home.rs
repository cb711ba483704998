//! The folder where settings, wallets and the journal are kept.

use std::path::PathBuf;

use super::options::path_variable;
use crate::store::journal::Journal;
use crate::store::own_contracts::OwnContracts;
use crate::store::profile::Profile;
use crate::store::settings::Settings;
use crate::store::versioned::Versioned;
use crate::store::wallet::Wallets;
use crate::{Error, Result};

/// The network that `rps node` selects.
pub const LOCAL: &str = "local";
/// The network that `rps node --host` selects, and the file with the key of its contracts' owner.
pub const ROOM: &str = "room";
pub const ROOM_KEY: &str = "node/owner.json";

pub struct Home {
    /// The settings as read at the start, with this process's own changes. If they could not be read, only the commands
    /// that need them fail.
    settings: Result<Settings>,
    journal: Option<Journal>,
}

pub fn path(name: &str) -> Result<PathBuf> {
    let folder = path_variable("RPS_HOME").or_else(|| Some(dirs::data_dir()?.join("rps")));
    Ok(folder.ok_or_else(|| Error::failed("there is no data folder").with_hint("set RPS_HOME"))?.join(name))
}

pub fn own_wallets() -> Result<Wallets> {
    path("keystores").map(Wallets)
}

pub fn own_contracts() -> Result<OwnContracts> {
    path("contracts").map(OwnContracts)
}

pub fn foundry_wallets() -> Option<Wallets> {
    Some(Wallets(dirs::home_dir()?.join(".foundry/keystores")))
}

pub fn change_profile(change: impl FnOnce(&mut Profile)) -> Result<Profile> {
    Profile::change(&path("profile.json")?, Profile::fresh, change)
}

impl Home {
    pub fn open() -> Self {
        let settings = path("settings.json").and_then(|path| Settings::read(&path)).map(Option::unwrap_or_default);
        Self { settings, journal: None }
    }

    pub fn settings(&self) -> Result<&Settings> {
        self.settings.as_ref().map_err(Error::clone)
    }

    pub fn save(&mut self, change: impl Fn(&mut Settings)) -> Result<()> {
        Settings::change(&path("settings.json")?, || Ok(Settings::default()), &change)?;
        if let Ok(settings) = &mut self.settings {
            change(settings);
        }
        Ok(())
    }

    pub fn journal(&mut self) -> Result<Journal> {
        let journal = match self.journal.take() {
            Some(journal) => journal,
            None => Journal::open(&path("journal.sqlite")?)?,
        };
        Ok(self.journal.insert(journal).clone())
    }
}
