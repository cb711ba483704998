//! Tables and bars.

use comfy_table::Table;
use comfy_table::presets::NOTHING;
use console::Term;
use indicatif::{ProgressBar, ProgressStyle};

use crate::cli::report::move_table;
use crate::rules::moves::Moves;

/// The bar is drawn only if stderr is a terminal.
pub fn progress_bar(length: u64, things: &str) -> ProgressBar {
    let style =
        ProgressStyle::with_template(&format!("{{wide_bar}} {{human_pos}}/{{human_len}} {things}, {{eta}} left"))
            .expect("the template is valid");
    ProgressBar::new(length).with_style(style).with_finish(indicatif::ProgressFinish::AndClear)
}

pub fn width() -> usize {
    let declared = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    Term::stdout().size_checked().map(|(_, columns)| columns.into()).or(declared).unwrap_or(80)
}

/// Aligned columns. A header whose cells are all empty is left out.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    table_of(header.map(String::from).into(), rows.into_iter().map(Vec::from))
}

/// The same, for any number of columns.
pub fn table_of(header: Vec<String>, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(NOTHING).add_rows(rows);
    if header.iter().any(|title| !title.is_empty()) {
        table.set_header(header);
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, 1));
    }
    table.trim_fmt()
}

pub fn win_table(moves: &Moves) -> String {
    move_table::pages(moves, width()).collect::<Vec<_>>().join("\n")
}
