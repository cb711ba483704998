//! A password, and the ways in which the programs that write keystores read one.

use std::path::Path;

use unicode_normalization::UnicodeNormalization;
use zeroize::Zeroizing;

use crate::rules::error::Remedy;
use crate::system::files;
use crate::system::files::decode;
use crate::{Error, Result};

pub struct Password {
    /// The ways to read the password. A new keystore uses the first.
    readings: Vec<Zeroizing<String>>,
    /// A file had text after its first line.
    pub has_more_lines: bool,
}

impl Password {
    pub fn typed(text: Zeroizing<String>) -> Self {
        Self { readings: vec![text], has_more_lines: false }
    }

    pub fn read(path: &Path) -> Result<Self> {
        // The variable is often set to the password itself, so the path must not be shown.
        files::read_small(path).and_then(|bytes| Self::filed(&bytes)).map_err(|why| {
            Error::failed(format!("cannot read the password file: {why}")).with_remedy(Remedy::RightPassword)
        })
    }

    fn filed(bytes: &[u8]) -> Result<Self> {
        let text = decode(bytes)?;
        let first_line = text.lines().next().unwrap_or_default();
        // rps 0.1 kept a line's trailing blanks. cast takes the whole file, byte-order mark and all, without them.
        let as_cast_reads = str::from_utf8(bytes).unwrap_or(&text).trim_end();
        let readings = [first_line.trim_end(), first_line, text.trim_end(), as_cast_reads];
        let has_more_lines = text.trim_end() != first_line.trim_end();
        Ok(Self { readings: readings.map(|reading| Zeroizing::new(reading.to_owned())).into(), has_more_lines })
    }

    /// Whether some of a typed password's bytes were not UTF-8. Each such byte is read as the same character, so many
    /// passwords are then one.
    pub fn is_garbled(text: &str) -> bool {
        text.contains(char::REPLACEMENT_CHARACTER)
    }

    pub fn for_new_keystore(&self) -> &Zeroizing<String> {
        &self.readings[0]
    }

    /// Each reading as it stands, and then in the NFKC form that ethers encrypts with. No reading comes twice, since a
    /// try takes a second.
    pub fn readings(&self) -> Vec<Zeroizing<String>> {
        let normalised = self.readings.iter().map(|reading| Zeroizing::new(reading.nfkc().collect()));
        let mut distinct = Vec::new();
        for reading in self.readings.iter().cloned().chain(normalised) {
            if !distinct.contains(&reading) {
                distinct.push(reading);
            }
        }
        distinct
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_as_each_program_reads_it() {
        let readings = |text: &str| -> Vec<String> {
            Password::filed(text.as_bytes()).unwrap().readings().iter().map(|reading| reading.to_string()).collect()
        };
        assert_eq!(readings("plum\r\n"), ["plum"]);
        assert_eq!(readings("plum \r\n"), ["plum", "plum "]);
        assert_eq!(readings("\u{feff}plum\n"), ["plum", "\u{feff}plum"]);
        assert_eq!(readings("\nplum\n"), ["", "\nplum"]);
        assert_eq!(readings("m²"), ["m²", "m2"]);
    }
}
