//! The live board: offers, games in play, the latest results and the standings.

use console::{Alignment, Color, Style, measure_text_width, pad_str, style};

use super::records::{game_length, id_of, summary};
use crate::chain::history::ledger::{GameRecord, Ledger};
use crate::chain::history::standings::standings;
use crate::chain::node::{Head, Timing};
use crate::chain::single::MatchContract;
use crate::cli::context::Network;
use crate::rules::amount::{ether, signed_ether};
use crate::rules::text::count;

/// A panel keeps only this many rows, which is more than any screen shows.
const MOST_ROWS: usize = 200;

/// What the board shows at one block.
pub struct Board {
    title: String,
    offers: Panel<5>,
    playing: Panel<5>,
    results: Panel<1>,
    standings: Panel<4>,
}

struct Panel<const N: usize> {
    title: &'static str,
    header: [&'static str; N],
    /// The column that shrinks on a narrow screen.
    flexible: usize,
    rows: Vec<[String; N]>,
    total: usize,
}

impl Board {
    pub fn new(network: &Network, contract: &MatchContract, ledger: &Ledger, head: Head, timing: Timing) -> Self {
        let name = |player| network.short_name(player);
        let window = u64::from(contract.terms.reveal_blocks);
        let live = || ledger.games.values().filter(|record| record.ending.is_none());
        let row = |record: &GameRecord, who: String, left: String| {
            [id_of(record.game), who, game_length(record.wins), ether(record.stake), left]
        };
        let offers =
            live().filter(|record| !record.is_paired() && record.offer_deadline > head.contract_block).map(|record| {
                let whom = if record.against.is_zero() {
                    String::new()
                } else {
                    format!(" challenges {}", name(record.against))
                };
                row(
                    record,
                    name(record.players[0]) + &whom,
                    count(record.offer_deadline - head.contract_block, "block"),
                )
            });
        let playing = live().filter(|record| record.is_paired()).map(|record| {
            let passed = record.clock_start().map(|start| {
                if head.contract_block == head.number {
                    head.number.saturating_sub(start.block)
                } else {
                    head.timestamp.saturating_sub(start.time) / timing.contract_block_time.as_secs().max(1)
                }
            });
            let left = passed.map_or("no clock".into(), |passed| {
                window.checked_sub(passed).map_or("overdue".into(), |left| count(left, "block"))
            });
            let [host, guest] = [0, 1].map(|side| {
                let shown = record.moves[side].map(|choice| format!(" ({})", contract.moves.name(choice.into())));
                name(record.players[side]) + &shown.unwrap_or_default()
            });
            let score = record.score();
            let between = if score == [0, 0] { "v".into() } else { format!("{}-{}", score[0], score[1]) };
            row(record, format!("{host} {between} {guest}"), left)
        });
        let played = ledger.played();
        let ranked = standings(ledger);
        let results = played.iter().rev().map(|record| [summary(network, &contract.moves, record)]);
        let ranked = ranked.iter().map(|standing| {
            let wins_and_losses = format!("{}-{}", standing.wins, standing.losses);
            let net = signed_ether(standing.net).replace(" ETH", "");
            [name(standing.player), standing.points.to_string(), wins_and_losses, net]
        });
        let games = ["ID", "Players", "Game", "Stake", "Left"];
        Self {
            title: format!(" rps on {}, block {}", network.name, head.number),
            offers: Panel::new(" Offers ", games, 1, offers),
            playing: Panel::new(" In play ", games, 1, playing),
            results: Panel::new(" Latest results ", [""], 0, results),
            standings: Panel::new(" Standings ", ["Player", "Pts", "W-L", "ETH"], 0, ranked),
        }
    }

    /// One line for each row of the screen.
    pub fn draw(&self, width: usize, height: usize, notice: &str) -> Vec<String> {
        const QUIT: &str = "q quits ";
        let most = height.saturating_sub(10) / 2;
        let height_of = |panel: &Panel<5>| if panel.total == 0 { 2 } else { (panel.total + 3).min(most) };
        let mut lines = vec![format!("{}{QUIT}", style(fit(&self.title, width.saturating_sub(QUIT.len()))).bold())];
        lines.extend(self.offers.draw(width, height_of(&self.offers), Color::Yellow));
        lines.extend(self.playing.draw(width, height_of(&self.playing), Color::Cyan));

        let height_left = height.saturating_sub(lines.len() + 1);
        let results = self.results.draw(width * 3 / 5, height_left, Color::Green);
        let standings = self.standings.draw(width - width * 3 / 5, height_left, Color::Magenta);
        lines.extend(results.into_iter().zip(standings).map(|(left, right)| left + &right));
        lines.push(notice.into());
        lines
    }
}

/// The text, padded or cut to exactly this width.
fn fit(text: &str, width: usize) -> String {
    pad_str(text, width, Alignment::Left, Some("")).into_owned()
}

impl<const N: usize> Panel<N> {
    fn new(
        title: &'static str,
        header: [&'static str; N],
        flexible: usize,
        mut rows: impl Iterator<Item = [String; N]>,
    ) -> Self {
        let shown: Vec<_> = rows.by_ref().take(MOST_ROWS).collect();
        Self { title, header, flexible, total: shown.len() + rows.count(), rows: shown }
    }

    /// The panel in its frame, with as many rows as fit.
    fn draw(&self, width: usize, height: usize, colour: Color) -> Vec<String> {
        let (width, height) = (width.saturating_sub(2), height.saturating_sub(2));
        let has_header = height > 0 && self.header.iter().any(|title| !title.is_empty());
        let rows = &self.rows[..self.rows.len().min(height - usize::from(has_header))];

        let widest_in = |column: usize| {
            let cells = rows.iter().map(|row| row[column].as_str()).chain([self.header[column]]);
            cells.map(measure_text_width).max().unwrap_or(0)
        };
        let mut widths: [usize; N] = std::array::from_fn(widest_in);
        widths[self.flexible] = 0;
        widths[self.flexible] = width.saturating_sub(widths.iter().sum::<usize>() + N - 1);
        let join = |cells: [&str; N]| {
            let cells: Vec<_> = cells.into_iter().zip(widths).map(|(cell, width)| fit(cell, width)).collect();
            fit(&cells.join(" "), width)
        };
        let mut body = Vec::from_iter(has_header.then(|| style(join(self.header)).bold().to_string()));
        body.extend(rows.iter().map(|row| join(row.each_ref().map(String::as_str))));
        body.resize(height, fit("", width));

        let frame = |text: String| Style::new().fg(colour).apply_to(text);
        let rule_beside = |label: &str| "─".repeat(width.saturating_sub(label.len()));
        let more = if self.total > rows.len() { format!(" and {} more ", self.total - rows.len()) } else { "".into() };
        let mut lines =
            vec![format!("{}{}{}", frame("┌".into()), style(self.title).bold(), frame(rule_beside(self.title) + "┐"))];
        lines.extend(body.iter().map(|row| format!("{bar}{row}{bar}", bar = frame("│".into()))));
        lines.push(frame(format!("└{}{more}┘", rule_beside(&more))).to_string());
        lines
    }
}
