//! Output, input and narration.

pub mod board;
pub mod card_table;
mod hidden;
mod hints;
pub mod input;
pub mod keyboard;
pub mod layout;
pub mod log;
pub mod mentions;
pub mod narrator;
mod printer;
pub mod records;
pub mod results;
pub mod series_narrator;
pub mod series_results;
pub mod spreadsheet;

pub use self::printer::{Spinner, Stream, Ui};
