//! Reading a saved game of any kind, from a file that may be anything at all, and saving one without losing a finished one.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use tempfile::SpooledTempFile;

use crate::rules::cards::record::SoloCardRecord;
use crate::rules::invitation::record::InvitationRecord;
use crate::rules::series::record::StakedRecord;
use crate::rules::text::excerpt;
use crate::store::output::{Format, OutputFile};
use crate::{Error, Result};

/// The version of every kind of record.
const VERSION: u64 = 1;
/// A series' record takes about a kilobyte for each throw.
const MOST_MIB: usize = 64;
/// More than a real record of that size has. Parsing takes memory for each value, however short it is.
const MOST_VALUES: usize = 2_000_000;
/// A longer file waits on disk until it is known to be a record.
const BYTES_IN_MEMORY: usize = 1 << 20;

pub const FORMAT: Format = Format { noun: "a game's record", recognises: |file| SavedGame::parse(file).is_ok() };

pub enum SavedGame {
    Invitation(InvitationRecord),
    Staked(StakedRecord),
    Cards(SoloCardRecord),
}

/// The keys that tell the kinds apart. Reading them keeps nothing else of the file.
#[derive(Deserialize)]
struct Heading {
    version: Option<u64>,
    game: Option<IgnoredAny>,
    series: Option<IgnoredAny>,
}

impl SavedGame {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(File::open(path).map_err(Error::file("read", path))?).map_err(Error::file("replay", path))
    }

    fn is_finished(&self) -> bool {
        match self {
            Self::Invitation(record) => record.is_finished(),
            Self::Staked(record) => record.replay().is_ok_and(|replay| replay.is_finished()),
            Self::Cards(_) => true,
        }
    }

    fn parse(file: File) -> Result<Self> {
        let text = &mut within_limits(file)?;
        let heading: Heading = from_start(text)?;
        if let Some(version) = heading.version.filter(|version| *version != VERSION) {
            return Err(Error::failed(format!("its version is {version}, and this rps knows version {VERSION}")));
        }
        match heading {
            Heading { version: None, .. } => Err(Error::failed("it is not a game record: it has no version")),
            Heading { game: Some(_), .. } => from_start(text).map(Self::Invitation),
            Heading { series: Some(_), .. } => from_start(text).map(Self::Staked),
            Heading { .. } => from_start(text).map(Self::Cards),
        }
    }
}

/// Only a finished game replaces the record of a finished game. A knock-out is saved after each result, so it moves such a
/// record aside instead, and this gives that record's new path.
pub fn save(file: &OutputFile, record: &InvitationRecord) -> Result<Option<PathBuf>> {
    let is_knock_out = matches!(record, InvitationRecord::KnockOut(_));
    if file.is_stream() && is_knock_out && !record.is_finished() {
        return Ok(None);
    }
    let earlier = if file.is_stream() { None } else { SavedGame::read(&file.path).ok() };
    let is_same_knock_out = |earlier: &SavedGame| match (earlier, record) {
        (SavedGame::Invitation(InvitationRecord::KnockOut(old)), InvitationRecord::KnockOut(new)) => {
            old.terms == new.terms
        }
        _ => false,
    };
    let mut moved = None;
    if earlier.is_some_and(|earlier| !is_same_knock_out(&earlier) && earlier.is_finished()) {
        if is_knock_out {
            moved = Some(file.copy_aside()?);
        } else if !record.is_finished() {
            return Ok(None);
        }
    }
    file.write_text(&record.to_text()).map(|()| moved)
}

/// The same for a series with a stake, of which only the chain may know that it `is_finished`.
pub fn save_staked(file: &OutputFile, record: &StakedRecord, is_finished: bool) -> Result<()> {
    let keeps_earlier =
        !is_finished && !file.is_stream() && SavedGame::read(&file.path).is_ok_and(|earlier| earlier.is_finished());
    if keeps_earlier { Ok(()) } else { file.write_text(&record.to_text()) }
}

/// A copy of the file in UTF-8. Unlike a pipe, the copy can be read twice.
fn within_limits(file: File) -> Result<SpooledTempFile> {
    let mut source = BufReader::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file));
    let mut copy = SpooledTempFile::new(BYTES_IN_MEMORY);
    let mut bytes = 0;
    let mut values = 0;
    while let chunk @ [_, ..] = source.fill_buf().map_err(Error::failed)? {
        let length = chunk.len();
        bytes += length;
        values += chunk.iter().filter(|byte| b",[{".contains(byte)).count();
        if bytes > MOST_MIB << 20 {
            return Err(Error::failed(format!("it is over {MOST_MIB} MiB")));
        }
        if values > MOST_VALUES {
            return Err(Error::failed("it is not a game record: it has over two million values"));
        }
        copy.write_all(chunk).map_err(Error::failed)?;
        source.consume(length);
    }
    Ok(copy)
}

fn from_start<T: DeserializeOwned>(text: &mut (impl Read + Seek)) -> Result<T> {
    text.rewind().map_err(Error::failed)?;
    serde_json::from_reader(BufReader::new(text))
        .map_err(|why| Error::failed(format!("it is not a game record in UTF-8: {}", excerpt(&why.to_string()))))
}
