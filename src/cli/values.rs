//! Parsers for the values that flags take.

use std::path::PathBuf;

use alloy::primitives::U256;

use crate::rules::amount::parse_amount;
use crate::store::output::OutputFile;
use crate::store::records;
use crate::system::files::expand_home;

pub fn amount(text: &str) -> Result<U256, String> {
    parse_amount(text).map_err(|error| format!("{error}; {}", error.hint().unwrap_or_default()))
}

/// Expands a leading `~`, which no shell has done if the path was typed at rps's own prompt or after an equals sign.
pub fn path(text: &str) -> Result<PathBuf, String> {
    expand_home(text).ok_or("there is no home folder for ~ to mean".into())
}

/// Hundredths of a percent, given as such or as a percentage: `250` and `2.5%` are the same.
pub fn basis_points(text: &str) -> Result<u16, String> {
    let digits = match text.strip_suffix('%') {
        Some(percent) => {
            let (whole, fraction) = percent.trim_end().split_once('.').unwrap_or((percent.trim_end(), ""));
            let hundredths = fraction.trim_end_matches('0');
            let is_exact = percent.contains(|c: char| c.is_ascii_digit()) && hundredths.len() <= 2;
            is_exact.then(|| format!("{whole}{hundredths:0<2}"))
        }
        None => Some(text.to_owned()),
    };
    let number = digits.and_then(|digits| digits.parse().ok());
    number.ok_or("give whole hundredths of a percent, such as 250, or a percentage, such as 2.5%".into())
}

/// The file of `--record`, once it is known that a record may be written there.
pub fn record_file(path: Option<PathBuf>) -> crate::Result<Option<OutputFile>> {
    path.map(|path| OutputFile::claim(path, records::FORMAT)).transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentage_is_read_exactly_or_refused() {
        let read = ["250", "2%", "2.5%", ".01 %", "10.000%"].map(basis_points);
        assert_eq!(read, [250, 200, 250, 1, 1000].map(Ok));
        for text in ["%", ".%", "2.5", "0.001%", "-1%", "2,5%", "700%"] {
            assert!(basis_points(text).is_err(), "{text}");
        }
    }
}
