//! The table of who beats whom, fitted to a terminal.

use comfy_table::Table;
use comfy_table::presets::ASCII_FULL_CONDENSED;
use console::{measure_text_width, truncate_str};

use crate::rules::moves::{Moves, Verdict};

const CORNER: &str = "You \\ Other";
/// A bar and a space on each side of a cell's text.
const CELL_FRAME: usize = 3;

/// A caption, then the table in pages of as many columns as fit in `width`. Each page is built when it is asked for.
pub fn pages(moves: &Moves, width: usize) -> impl Iterator<Item = String> {
    let longest = (width.saturating_sub(1) / 2).saturating_sub(CELL_FRAME).max(4);
    let label = |(index, name): (usize, String)| {
        if measure_text_width(&name) > longest {
            // The menu number tells apart names that are cut to the same.
            truncate_str(&format!("{} {name}", index + 1), longest, "…").into_owned()
        } else {
            name
        }
    };
    let labels: Vec<String> = moves.names().enumerate().map(label).collect();
    let corner = if longest < CORNER.len() { "You" } else { CORNER };
    let cell_width = |label: &String| measure_text_width(label).max(4) + CELL_FRAME;
    let room =
        width.saturating_sub(1 + labels.iter().map(cell_width).max().unwrap_or(0).max(corner.len() + CELL_FRAME));

    let mut next = 0;
    let tables = std::iter::from_fn(move || {
        let first = next;
        let mut used = cell_width(labels.get(next)?);
        next += 1;
        while let Some(wider) = labels.get(next).map(|label| used + cell_width(label)).filter(|wider| *wider <= room) {
            used = wider;
            next += 1;
        }
        let mut table = Table::new();
        table.load_style(ASCII_FULL_CONDENSED);
        table.set_header([corner].into_iter().chain(labels[first..next].iter().map(String::as_str)));
        for (own, label) in labels.iter().enumerate() {
            table.add_row(
                [label.as_str()].into_iter().chain((first..next).map(|other| word(moves.verdict(own, other)))),
            );
        }
        Some(table.to_string())
    });
    let caption = if width < 72 {
        "Your view: you\nplay the row."
    } else {
        "Results are from your view: you play the row, your opponent the column."
    };
    [caption.to_owned()].into_iter().chain(tables)
}

fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Win => "Win",
        Verdict::Lose => "Lose",
        Verdict::Draw => "Draw",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::rules::seeded())]

        #[test]
        fn every_cell_is_shown_within_the_width(half in 1usize..8, name in "[a-c石🙂 ]{0,50}", width in 20usize..120) {
            let count = 2 * half + 1;
            let moves = Moves::new((0..count).map(|i| format!("{}{i}", name.repeat(i % 2))).collect()).unwrap();
            let text = pages(&moves, width).collect::<Vec<_>>().join("\n");
            assert!(text.lines().all(|line| measure_text_width(line) <= width), "{text}");
            assert_eq!(["Win", "Lose", "Draw"].map(|word| text.matches(word).count()), [count * half, count * half, count]);
        }
    }
}
