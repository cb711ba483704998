//! Output, input and narration.

pub mod card_table;
pub mod input;
pub mod mentions;
pub mod narrator;
pub mod output;
pub mod results;
