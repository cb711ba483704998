//! Games in words and as JSON: narration, results, records and the board.

pub mod board;
pub mod bracket;
mod match_narration;
pub mod match_results;
pub mod mentions;
pub mod missing;
pub mod move_table;
pub mod narrator;
pub mod notices;
pub mod records;
pub mod results;
pub mod scoreboard;
mod series_narration;
pub mod series_results;
pub mod spreadsheet;
pub mod terms;
pub mod transactions;
pub mod verified;
