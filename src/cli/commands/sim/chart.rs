//! Every bankroll on one scale, in the terminal.

use super::curves::{Point, bounds, thinned};
use crate::cli::ui::layout::width;

const ROWS: usize = 11;
const MARGIN: usize = 14;
/// One for each of the sixteen players.
const MARKS: [char; 16] = ['1', '2', '3', '4', '5', '6', '7', '8', '9', 'a', 'b', 'c', 'd', 'e', 'f', 'g'];
const OVERLAP: char = '*';

pub fn in_text(lines: &[(String, Vec<Point>)]) -> String {
    let columns = width().saturating_sub(MARGIN + 3).clamp(10, 100);
    let (low, high) = bounds(lines);
    let row_of = |bankroll: f64| ((high - bankroll) / (high - low) * (ROWS - 1) as f64).round() as usize;
    let mut grid = vec![vec![' '; columns]; ROWS];
    for ((_, points), mark) in lines.iter().zip(MARKS) {
        for (column, (_, bankroll)) in thinned(points, columns).enumerate() {
            let cell = &mut grid[row_of(bankroll)][column];
            *cell = if *cell == ' ' { mark } else { OVERLAP };
        }
    }
    let rows = grid.iter().enumerate().map(|(row, cells)| {
        let label = [high, low, 0.0].into_iter().find(|bankroll| row_of(*bankroll) == row);
        let label = label.map(|bankroll| format!("{bankroll:+.4}")).unwrap_or_default();
        format!("{label:>MARGIN$} │{}", String::from_iter(cells).trim_end())
    });
    let legend = lines.iter().zip(MARKS).map(|((name, _), mark)| format!("{mark:>MARGIN$}  Bankroll of {name}"));
    let all: Vec<String> = rows.chain(legend).collect();
    format!("ETH after gas, from the first match to the last. A {OVERLAP} is where lines meet.\n{}", all.join("\n"))
}
