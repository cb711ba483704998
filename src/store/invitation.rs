//! What `invite --resume` needs in place of the first command's flags. It is one of a host's saves in the journal.

use std::path::PathBuf;

use alloy::primitives::B256;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::rules::invitation::Proposal;
use crate::rules::machine::{Save, Saved};

const LIST: &str = "invitation";

#[derive(Serialize, Deserialize)]
pub struct SavedInvitation {
    pub ticket: String,
    pub endpoint_key: B256,
    pub terms: Proposal,
    pub watches: bool,
    pub record: Option<PathBuf>,
    pub csv: Option<PathBuf>,
    pub page: Option<SavedPage>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SavedPage {
    Port(u16),
    Url(String),
}

impl SavedInvitation {
    pub fn to_save(&self) -> Save {
        Save::put(LIST, 0, self)
    }

    pub fn among(saved: &Saved) -> Result<Option<Self>> {
        saved.one(LIST)
    }
}
