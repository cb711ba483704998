//! Output, input and narration.

pub mod card_table;
mod hidden;
mod hints;
pub mod input;
pub mod layout;
pub mod log;
pub mod mentions;
pub mod narrator;
mod printer;
pub mod results;

pub use self::printer::{Spinner, Ui};
