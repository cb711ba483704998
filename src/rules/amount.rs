//! Sums of ether as people type and read them.

use alloy::primitives::utils::format_units;
use alloy::primitives::{I256, U256};

use super::text::{trim_pasted, typed};
use crate::{Error, Result};

const UNITS: [(&str, usize); 6] = [("ether", 18), ("eth", 18), ("finney", 15), ("szabo", 12), ("gwei", 9), ("wei", 0)];

/// Whether `word` names a unit, so that `0.01 ETH` can be typed without quotes.
pub fn is_unit(word: &str) -> bool {
    UNITS.iter().any(|(name, _)| name.eq_ignore_ascii_case(word))
}

/// Reads a sum with its unit, such as `0.01ether` or `10000000 gwei`, as wei. It never rounds.
pub fn parse_amount(text: &str) -> Result<U256> {
    let refuse = |why: &str| {
        Error::usage(format!("the amount `{}` {why}", typed(text)))
            .with_hint("write it like 0.01ether, 10finney, 5gwei or 100wei")
    };
    let trimmed = trim_pasted(text);
    if trimmed.contains(',') {
        return Err(refuse("has a comma: use a point for decimals, and no separators"));
    }
    if trimmed.starts_with(['+', '-']) {
        return Err(refuse("has a sign"));
    }
    let (number, unit) =
        trimmed.split_at(trimmed.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(trimmed.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.len() + fraction.len() == 0 || fraction.contains('.') {
        return Err(refuse("does not start with a decimal number"));
    }
    if unit.is_empty() {
        return Err(refuse("has no unit"));
    }
    let (_, decimals) = UNITS
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(unit.trim_start()))
        .ok_or_else(|| refuse("has an unknown unit"))?;
    // alloy's parse_units drops excess decimals without a word.
    let fraction = fraction.trim_end_matches('0');
    if fraction.len() > *decimals {
        return Err(refuse("has a part that is less than a wei"));
    }
    U256::from_str_radix(&format!("0{whole}{fraction:0<decimals$}"), 10).map_err(|_| refuse("is too large"))
}

fn decimal(wei: U256, decimals: u8) -> String {
    let digits = format_units(wei, decimals).expect("9 and 18 are valid units");
    digits.trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// `0.01 ETH`, exactly.
pub fn ether(wei: U256) -> String {
    format!("{} ETH", decimal(wei, 18))
}

/// `0.000234 ETH`: three digits, rounded up. The price of gas has many more than anyone wants to read.
pub fn rough_ether(wei: U256) -> String {
    ether(rough(wei))
}

/// The sum that `rough_ether` shows.
pub fn rough(wei: U256) -> U256 {
    let unit = U256::from(10).pow(U256::from(wei.checked_log10().unwrap_or(0).saturating_sub(2)));
    wei.div_ceil(unit).saturating_mul(unit)
}

/// `9999.991 ETH`: to the millionth, rounded down, for a balance at a glance. Less than that is shown exactly, and not as 0.
pub fn rounded_ether(wei: U256) -> String {
    let millionth = U256::from(10u64.pow(12));
    ether(if wei < millionth { wei } else { wei - wei % millionth })
}

/// `+0.01 ETH` or `-0.01 ETH`.
pub fn signed_ether(wei: I256) -> String {
    let sign = if wei.is_positive() {
        "+"
    } else if wei.is_negative() {
        "-"
    } else {
        ""
    };
    format!("{sign}{}", ether(wei.unsigned_abs()))
}

/// `1.5 gwei`, exactly.
pub fn gwei(wei: u128) -> String {
    format!("{} gwei", decimal(U256::from(wei), 9))
}

/// `0.01ether`: one word, for a command line.
pub fn as_argument(wei: U256) -> String {
    format!("{}ether", decimal(wei, 18))
}

/// `gained - spent`, for sums far under 2^255.
pub fn difference(gained: U256, spent: U256) -> I256 {
    I256::from_raw(gained.wrapping_sub(spent))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_the_same_sum() {
        for text in
            ["0.01ether", "0.01 ETH", ".01eth", "10finney", "10000000 gwei", "10000000000000000wei", "10.Finney"]
        {
            assert_eq!(parse_amount(text).unwrap(), U256::from(10u64.pow(16)), "{text}");
        }
    }

    #[test]
    fn a_refusal_names_the_cause() {
        for (text, cause) in [
            ("1", "no unit"),
            ("0,01ether", "comma"),
            ("-1ether", "sign"),
            ("+1ether", "sign"),
            ("0.5wei", "less than a wei"),
            ("1.0000000000000000001ether", "less than a wei"),
            ("1e18wei", "unknown unit"),
            ("1.2.3eth", "decimal number"),
            (".eth", "decimal number"),
            ("", "decimal number"),
            (&format!("{}ether", "9".repeat(70)), "too large"),
        ] {
            assert!(parse_amount(text).unwrap_err().to_string().contains(cause), "{text}");
        }
    }

    #[test]
    fn a_rough_sum_is_never_too_low() {
        let shown = [0, 999, 233_020_072_818_882, 10u64.pow(18)].map(|wei| rough_ether(U256::from(wei)));
        assert_eq!(shown, ["0 ETH", "0.000000000000000999 ETH", "0.000234 ETH", "1 ETH"]);
    }

    #[test]
    fn signs_are_shown() {
        let shown = [(3, 1), (1, 1), (1, 3)].map(|(a, b)| signed_ether(difference(U256::from(a), U256::from(b))));
        assert_eq!(shown, ["+0.000000000000000002 ETH", "0 ETH", "-0.000000000000000002 ETH"]);
    }

    proptest::proptest! {
        #![proptest_config(crate::rules::seeded())]

        #[test]
        fn what_is_shown_reads_back(wei: u128, shift in 0usize..128) {
            let wei = U256::from(wei) >> shift;
            assert_eq!(parse_amount(&ether(wei)).unwrap(), wei);
            assert_eq!(parse_amount(&as_argument(wei)).unwrap(), wei);
        }

        #[test]
        fn any_text_is_read_or_refused_as_usage(text in "[0-9.,eE +-]{0,9}\\PC{0,2}(eth|wei)?") {
            if let Err(error) = parse_amount(&text) {
                assert_eq!(error.kind(), crate::ErrorKind::Usage);
            }
        }
    }
}
