//! The CSV file of `sim --csv`: after each match every bankroll, and then who played what.

use std::fs::File;
use std::io::Write;

use alloy::primitives::U256;
use csv::{QuoteStyle, Writer, WriterBuilder};

use crate::cli::report::spreadsheet::{as_text, header_of};
use crate::lab::sim::Simulation;
use crate::lab::sim::report::{PlayedMatch, Report};
use crate::rules::moves::Moves;
use crate::rules::text::printable;
use crate::store::output::Format;

pub const FORMAT: Format = Format { noun: "a spreadsheet of bankrolls", recognises };

const LAST_COLUMNS: [&str; 4] = ["host", "guest", "host_move", "guest_move"];

fn recognises(file: File) -> bool {
    let header = header_of(file).unwrap_or_default();
    let header = header.strip_suffix(&LAST_COLUMNS.map(String::from)).unwrap_or(&header);
    let is_player = |(heading, number): (&String, u32)| heading.starts_with(&format!("{number} "));
    header.len() > 2 && header[0] == "game" && header[1..].iter().zip(1..).all(is_player)
}

pub struct BankrollFile<'a> {
    writer: Writer<&'a mut dyn Write>,
    players: Vec<String>,
    moves: Vec<String>,
    gas_price: U256,
}

impl<'a> BankrollFile<'a> {
    /// Writes the header, which starts as in `game,"1 paper","2 rock"`.
    pub fn start(file: &'a mut dyn Write, simulation: &Simulation, moves: &Moves) -> csv::Result<Self> {
        // The leading number tells two players of one strategy apart, and keeps a name from being read as a formula.
        let players: Vec<_> =
            simulation.players.iter().zip(1..).map(|(name, number)| format!("{number} {}", printable(name))).collect();
        // The format quotes the players' headings and no other. A writer has only one style of quoting, so those
        // headings get a writer of their own.
        file.write_all(b"game,")?;
        let mut headings = WriterBuilder::new()
            .quote_style(QuoteStyle::Always)
            .terminator(csv::Terminator::Any(b','))
            .from_writer(file);
        headings.write_record(&players)?;
        let file = headings.into_inner().map_err(csv::IntoInnerError::into_error)?;
        writeln!(file, "{}", LAST_COLUMNS.join(","))?;
        let moves = (0..moves.count()).map(|choice| as_text(&moves.name(choice))).collect();
        Ok(Self { writer: Writer::from_writer(file), players, moves, gas_price: simulation.gas_price })
    }

    pub fn add_row(&mut self, report: &Report, game: &PlayedMatch) -> csv::Result<()> {
        self.writer.write_field(report.games.to_string())?;
        for player in &report.players {
            self.writer.write_field(player.after_gas(self.gas_price).to_string())?;
        }
        let players = game.players.map(|player| &self.players[usize::from(player)]);
        let moves = game.moves.map(|choice| &self.moves[usize::from(choice)]);
        self.writer.write_record(players.into_iter().chain(moves))
    }

    pub fn flush(&mut self) -> csv::Result<()> {
        Ok(self.writer.flush()?)
    }
}
