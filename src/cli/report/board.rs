//! The live board: offers, games in play, the latest results and the standings.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, Paragraph, Row, Table};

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

    pub fn draw(&self, frame: &mut Frame, notice: &str) {
        let most = frame.area().height.saturating_sub(10) / 2;
        let height =
            |rows: usize| Constraint::Length(if rows == 0 { 2 } else { (rows.min(MOST_ROWS) as u16 + 3).min(most) });
        let line = Constraint::Length(1);
        let [title, offers, playing, below, foot] =
            Layout::vertical([line, height(self.offers.total), height(self.playing.total), Constraint::Fill(1), line])
                .areas(frame.area());
        let [results, standings] = Layout::horizontal([Constraint::Fill(3), Constraint::Fill(2)]).areas(below);
        frame.render_widget(Paragraph::new(self.title.as_str()).bold(), title);
        frame.render_widget(Line::from("q quits ").right_aligned(), title);
        self.offers.draw(frame, offers, Color::Yellow);
        self.playing.draw(frame, playing, Color::Cyan);
        self.results.draw(frame, results, Color::Green);
        self.standings.draw(frame, standings, Color::Magenta);
        frame.render_widget(Paragraph::new(notice), foot);
    }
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

    fn draw(&self, frame: &mut Frame, area: Rect, colour: Color) {
        let header_height = if self.header.iter().all(|title| title.is_empty()) { 0 } else { 1 };
        let rows = &self.rows[..self.rows.len().min(area.height.saturating_sub(2 + header_height).into())];
        let widths = (0..N).map(|column| {
            let cells = rows.iter().map(|row| row[column].as_str()).chain([self.header[column]]);
            let widest = cells.map(console::measure_text_width).max().unwrap_or(0) as u16;
            if column == self.flexible { Constraint::Fill(1) } else { Constraint::Length(widest) }
        });
        let mut border = Block::bordered().title(self.title.bold());
        if console::colors_enabled() {
            border = border.border_style(colour);
        }
        if self.total > rows.len() {
            border = border.title_bottom(Line::from(format!(" and {} more ", self.total - rows.len())).right_aligned());
        }
        let table = Table::new(rows.iter().map(|row| Row::new(row.iter().map(String::as_str))), widths);
        frame.render_widget(table.header(Row::new(self.header).height(header_height).bold()).block(border), area);
    }
}
