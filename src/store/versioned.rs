//! The small JSON files of a home. Each has a `version`, and rps upgrades an older file as it reads it.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::rules::text::{json_file, typed};
use crate::system::files;
use crate::{Error, Result};

pub trait Versioned: Serialize + DeserializeOwned {
    /// The first takes a version 1 file to version 2, and so on.
    const MIGRATIONS: &[fn(&mut Value)] = &[];
    const VERSION: u64 = Self::MIGRATIONS.len() as u64 + 1;
    /// The hint for a file that cannot be understood.
    const IF_DAMAGED: &str;

    /// `None` if there is no such file.
    fn read(path: &Path) -> Result<Option<Self>> {
        if !path.exists() {
            return Ok(None);
        }
        let damaged =
            |why: &str| Error::file("read", path)(format!("it is damaged: {why}")).with_hint(Self::IF_DAMAGED);
        // serde's messages can quote a value, which may be a key, or a URL with one.
        let mut file: Value = serde_json::from_str(&files::read_text(path)?)
            .map_err(|why| damaged(&format!("it is not JSON near line {}", why.line())))?;
        let version =
            file.as_object_mut().and_then(|keys| keys.remove("version")?.as_u64()).filter(|version| *version > 0);
        let version = version.ok_or_else(|| damaged("its version is missing or malformed"))?;
        if version > Self::VERSION {
            let why = format!(
                "it is from a newer rps: its version is {version}, and this rps knows up to version {}",
                Self::VERSION
            );
            return Err(Error::file("read", path)(why).with_hint("upgrade rps; the file was not changed"));
        }
        for migrate in &Self::MIGRATIONS[version as usize - 1..] {
            migrate(&mut file);
        }
        serde_json::from_value(file).map_err(|why| {
            let why = why.to_string();
            let names_no_value = why.starts_with("missing field") || why.starts_with("unknown field");
            damaged(&if names_no_value { typed(&why) } else { "a value has the wrong form".into() })
        })
    }

    fn write(&self, path: &Path) -> Result<()> {
        files::replace(path, &json_file(self, Self::VERSION))
    }

    /// Applies a change to the file as it is now, so that another process's changes are kept. Gives the result.
    fn change(path: &Path, if_missing: impl FnOnce() -> Result<Self>, change: impl FnOnce(&mut Self)) -> Result<Self> {
        let lock_file = files::open_private(&path.with_extension("lock"))?;
        lock_file.lock().map_err(Error::file("lock", path))?;
        let saved = Self::read(path)?;
        let before = json!(saved);
        let mut value = saved.map_or_else(if_missing, Ok)?;
        change(&mut value);
        if json!(value) != before {
            value.write(path)?;
        }
        Ok(value)
    }
}
