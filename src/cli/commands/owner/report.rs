//! `owner report`: the books, from the events, checked against the contracts' own totals.

use alloy::primitives::U256;
use serde::Serialize;

use crate::Result;
use crate::chain::history::ledger::GameRecord;
use crate::chain::history::standings::{Totals, totals};
use crate::chain::history::{Extent, History};
use crate::chain::node::Head;
use crate::chain::single::MatchContract;
use crate::cli::context::{Context, Network};
use crate::cli::report::missing::Completeness;
use crate::cli::ui::json::AsString;
use crate::cli::ui::layout::table;
use crate::cli::ui::text::date;
use crate::rules::amount::ether;
use crate::rules::text::{count, grouped};

const MOST_PERIODS: u64 = 12;
/// The lengths that the chart's periods can have, in seconds: from a minute to a year.
const PERIODS: [u64; 10] = [60, 300, 900, 3600, 3 * 3600, 6 * 3600, 86_400, 7 * 86_400, 30 * 86_400, 365 * 86_400];
const BAR_WIDTH: u64 = 16;

#[derive(Serialize)]
struct OwnerReport {
    #[serde(flatten)]
    business: Business,
    players: u64,
    collected: AsString<U256>,
    uncollected: AsString<U256>,
    periods: Vec<Period>,
}

#[derive(Serialize)]
struct Period {
    /// The Unix time at which the period starts.
    time: u64,
    #[serde(flatten)]
    business: Business,
}

/// The totals that the report gives both for all time and for each period.
#[derive(Serialize)]
struct Business {
    matches: u64,
    series: u64,
    volume: AsString<U256>,
    fees: AsString<U256>,
}

impl From<&Totals> for Business {
    fn from(totals: &Totals) -> Self {
        Self {
            matches: totals.matches,
            series: totals.series,
            volume: AsString(totals.volume),
            fees: AsString(totals.fees),
        }
    }
}

/// `held` is the sum of the fees that the contracts still hold at `head`.
pub async fn run(context: &Context, network: &Network, contract: &MatchContract, head: Head, held: U256) -> Result<()> {
    let history = context.history(network, contract, head, Extent::Books { fees_held: held }).await?;
    let History { ledger, missing, .. } = history.without_partial_games();
    let played = ledger.played();
    let collected = ledger.collected;
    let overall = totals(&played);
    let Totals { matches, series, players, volume, fees } = overall;
    let facts = [
        ["Played".into(), format!("{} and {}", count(matches, "match"), count(series, "series"))],
        ["Players".into(), grouped(players)],
        ["Staked".into(), ether(volume)],
        ["Fees earned".into(), ether(fees)],
        ["Collected".into(), ether(collected)],
        ["To collect".into(), ether(held)],
    ];
    let periods = over_time(&played);
    let report = OwnerReport {
        business: Business::from(&overall),
        players,
        collected: AsString(collected),
        uncollected: AsString(held),
        periods: periods.iter().map(|(start, totals)| Period { time: *start, business: totals.into() }).collect(),
    };
    let chart = (!periods.is_empty()).then(|| format!("\n\n{}", chart(&periods)));
    context.answer(Completeness::of(missing.as_ref()).with(report), table([""; 2], facts) + &chart.unwrap_or_default());
    Ok(())
}

/// Each period's start, and the totals of the games that ended in that period.
fn over_time(played: &[&GameRecord]) -> Vec<(u64, Totals)> {
    let times = || played.iter().map(|record| record.latest().time);
    let Some((first, last)) = times().min().zip(times().max()) else { return Vec::new() };
    let length = PERIODS
        .into_iter()
        .find(|length| last / length - first / length < MOST_PERIODS)
        .unwrap_or((last - first) / 10 + 1);
    let period = |number: u64| {
        let records: Vec<&GameRecord> =
            played.iter().copied().filter(|record| record.latest().time / length == number).collect();
        (number * length, totals(&records))
    };
    (first / length..=last / length).map(period).collect()
}

fn chart(periods: &[(u64, Totals)]) -> String {
    let most = periods.iter().map(|(_, totals)| totals.volume).max().unwrap_or_default().max(U256::ONE);
    let row = |(start, totals): &(u64, Totals)| {
        let bar = "█".repeat(totals.volume.saturating_mul(U256::from(BAR_WIDTH)).div_ceil(most).saturating_to());
        [
            date(*start).chars().take(16).collect(),
            grouped(totals.matches + totals.series),
            ether(totals.fees),
            ether(totals.volume),
            bar,
        ]
    };
    table(["From (UTC)", "Games", "Fees", "Staked", ""], periods.iter().map(row))
}
