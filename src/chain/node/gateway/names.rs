//! The names that players give in a room. The gateway keeps them, since the contracts know only addresses.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use alloy::primitives::Address;
use alloy::signers::local::PrivateKeySigner;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Result;
use crate::chain::node::Chain;
use crate::rules::name::{Name, told_apart};
use crate::rules::signing::{Digest, Signature};
use crate::store::versioned::Versioned;
use crate::system::lock;

pub(super) const NAMES_METHOD: &str = "rps_names";
pub(super) const SET_NAME_METHOD: &str = "rps_setName";
const MOST_NAMES: usize = 1000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Member {
    address: Address,
    name: Name,
}

/// The wallet signs its name, so that nobody can rename another player.
#[derive(Serialize, Deserialize)]
pub struct Claim {
    #[serde(flatten)]
    member: Member,
    #[serde(flatten)]
    signature: Signature,
}

fn digest(name: &Name) -> Digest {
    Digest::tagged("rps room name/1", name.as_str().as_bytes())
}

#[derive(Serialize, Deserialize)]
struct NamesFile {
    /// In the order in which they came.
    members: Vec<Member>,
}

impl Versioned for NamesFile {
    const IF_DAMAGED: &str = "move it aside";
}

pub struct RoomNames {
    path: PathBuf,
    members: Mutex<Vec<Member>>,
}

impl RoomNames {
    pub fn open(path: &Path) -> Result<Self> {
        let members = NamesFile::read(path)?.map(|file| file.members).unwrap_or_default();
        Ok(Self { path: path.to_owned(), members: Mutex::new(members) })
    }

    pub(super) fn list(&self) -> Vec<Member> {
        lock(&self.members).clone()
    }

    pub(super) fn set(&self, Claim { member, signature }: Claim) -> Result<(), &'static str> {
        if !digest(&member.name).is_signed_by(member.address, signature) {
            return Err("the name is not signed by that address");
        }
        let mut members = lock(&self.members);
        let is_full = members.len() >= MOST_NAMES;
        match members.iter_mut().find(|known| known.address == member.address) {
            Some(known) if known.name == member.name => return Ok(()),
            Some(known) => *known = member,
            None if is_full => return Err("this room has as many names as it keeps"),
            None => members.push(member),
        }
        NamesFile { members: members.clone() }.write(&self.path).map_err(|_| "the name could not be saved")
    }
}

impl Chain {
    /// Each player's name in this room, all different. It is empty if this is no room.
    pub(crate) async fn room_names(&self) -> Vec<(String, Address)> {
        let members: Vec<Member> =
            if self.is_dev() { self.ask_room(NAMES_METHOD).await.unwrap_or_default() } else { Vec::new() };
        let members = &members[..members.len().min(MOST_NAMES)];
        let names = told_apart(members.iter().map(|member| member.name.to_string()));
        names.into_iter().zip(members.iter().map(|member| member.address)).collect()
    }

    pub(crate) async fn set_room_name(&self, name: Name, key: &PrivateKeySigner) -> Result<()> {
        let claim = Claim { signature: digest(&name).sign(key), member: Member { address: key.address(), name } };
        self.optional().ask(SET_NAME_METHOD, json!([claim])).await
    }
}
