//! Games in words and as JSON: narration, results, records and the board.

pub mod board;
pub mod mentions;
pub mod narrator;
pub mod records;
pub mod results;
pub mod series_narrator;
pub mod series_results;
pub mod spreadsheet;
