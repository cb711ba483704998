//! The picture of `sim --plot`: bankrolls on one pair of axes, as SVG.

use std::fs::File;
use std::io::Read;

use plotters::prelude::*;

use super::curves::{Point, bounds, thinned};
use crate::rules::text::{excerpt, grouped};
use crate::store::output::Format;
use crate::{Error, Result};

pub const FORMAT: Format = Format { noun: "a chart of bankrolls", recognises };

/// The file's first line, by which rps knows that it may replace it.
const MARK: &str = "<!-- Drawn by rps sim -->\n";
/// For all lines together, which keeps the file under 200 KB.
const MOST_POINTS: usize = 10_000;
const CHART_WIDTH: u32 = 760;
const LEAST_HEIGHT: u32 = 460;
const LEGEND_WIDTH: u32 = 300;
const LEGEND_ROW: i32 = 20;
const LEGEND_TOP: i32 = 50;
const FONT: &str = "sans-serif";

fn recognises(mut file: File) -> bool {
    let mut start = [0; MARK.len()];
    file.read_exact(&mut start).is_ok() && start == MARK.as_bytes()
}

/// Each line has its label, which must be printable.
pub fn svg(title: &str, lines: Vec<(String, Vec<Point>)>) -> Result<String> {
    let mut text = MARK.to_owned();
    draw(&mut text, title, &lines).map_err(|why| Error::failed(format!("cannot draw the chart: {why}")))?;
    Ok(text)
}

fn draw(text: &mut String, title: &str, lines: &[(String, Vec<Point>)]) -> Result<(), Box<dyn std::error::Error>> {
    let height = LEAST_HEIGHT.max((2 * LEGEND_TOP + LEGEND_ROW * lines.len() as i32).cast_unsigned());
    let page = SVGBackend::with_string(text, (CHART_WIDTH + LEGEND_WIDTH, height)).into_drawing_area();
    page.fill(&WHITE)?;
    // The legend has its own column, where it hides no line.
    let (left, legend) = page.split_horizontally(CHART_WIDTH);
    let games = lines.iter().filter_map(|(_, points)| points.last()).map(|(games, _)| *games).max().unwrap_or(1);
    let (low, high) = bounds(lines);
    let room = (high - low) / 20.0;
    let mut chart = ChartBuilder::on(&left)
        .caption(title, (FONT, 22))
        .margin(16)
        .margin_right(32)
        .x_label_area_size(48)
        .y_label_area_size(80)
        .build_cartesian_2d(0..games, low - room..high + room)?;
    chart
        .configure_mesh()
        .max_light_lines(1)
        .light_line_style(TRANSPARENT)
        .bold_line_style(BLACK.mix(0.1))
        .x_labels(6)
        .x_label_formatter(&|games| grouped(*games))
        // The ticks are sums of steps, so zero can come out as a tiny negative number.
        .y_label_formatter(&|ether| ((ether * 1e12).round() / 1e12 + 0.0).to_string())
        .label_style((FONT, 15))
        .x_desc("Matches")
        .y_desc("ETH after gas")
        .draw()?;
    for (number, (label, points)) in lines.iter().enumerate() {
        let stroke = colour(number, lines.len()).stroke_width(2);
        chart.draw_series(LineSeries::new(thinned(points, MOST_POINTS / lines.len()), stroke))?;
        let row = LEGEND_TOP + LEGEND_ROW * number as i32;
        legend.draw(&PathElement::new([(0, row + 6), (20, row + 6)], stroke))?;
        legend.draw(&Text::new(excerpt(label), (28, row), (FONT, 15)))?;
    }
    Ok(page.present()?)
}

/// Hues that are as far apart as they can be, and dark enough for a white page.
fn colour(number: usize, count: usize) -> HSLColor {
    let lightness = if count > 8 && number % 2 == 1 { 0.3 } else { 0.45 };
    HSLColor((0.58 + number as f64 / count as f64).fract(), 0.75, lightness)
}
