//! The CSV file of `sim --csv`, with each bankroll after each match.

use std::fs::File;
use std::io::Write;

use alloy::primitives::I256;
use csv::{QuoteStyle, Writer, WriterBuilder};

use crate::cli::report::spreadsheet::header_of;
use crate::store::output::Format;

pub const FORMAT: Format = Format { noun: "a spreadsheet of bankrolls", recognises };

fn recognises(file: File) -> bool {
    let header = header_of(file).unwrap_or_default();
    let is_player = |(heading, number): (&String, u32)| heading.starts_with(&format!("{number} "));
    header.len() > 2 && header[0] == "game" && header[1..].iter().zip(1..).all(is_player)
}

pub struct BankrollFile<'a>(Writer<&'a mut dyn Write>);

impl<'a> BankrollFile<'a> {
    /// Writes the header, such as `game,"1 paper","2 rock"`.
    pub fn start(file: &'a mut dyn Write, players: &[String]) -> csv::Result<Self> {
        // The released format quotes the players' headings and no other cell. A writer has only one style of quoting,
        // so those headings get a writer of their own.
        file.write_all(b"game,")?;
        let mut headings = WriterBuilder::new().quote_style(QuoteStyle::Always).from_writer(file);
        // The leading number keeps a spreadsheet from reading a name as a formula.
        headings.write_record(players.iter().zip(1..).map(|(name, number)| format!("{number} {name}")))?;
        let file = headings.into_inner().map_err(csv::IntoInnerError::into_error)?;
        Ok(Self(Writer::from_writer(file)))
    }

    pub fn add_row(&mut self, game: u64, bankrolls: impl Iterator<Item = I256>) -> csv::Result<()> {
        self.0.write_field(game.to_string())?;
        self.0.write_record(bankrolls.map(|bankroll| bankroll.to_string()))
    }

    pub fn flush(&mut self) -> csv::Result<()> {
        Ok(self.0.flush()?)
    }
}
