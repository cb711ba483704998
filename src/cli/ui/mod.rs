//! The terminal: output and input. It knows no command, network or account.

pub mod card_display;
pub mod hidden;
mod hints;
pub mod input;
pub mod json;
pub mod keyboard;
pub mod layout;
pub mod log;
mod printer;
pub mod risk;
pub mod screen;
pub mod status;
pub mod text;

pub use self::printer::{Spinner, Stream, Ui, is_dumb_terminal};
