//! `demo`: one game, narrated. Every figure is read from the contract as it runs.

mod series;
mod single;
mod state;

use alloy::primitives::U256;
use clap::ValueEnum;
use serde::Serialize;

use self::state::{ALICE, BOB, Demo, NAMES, OWNER, PLAYERS};
use crate::Result;
use crate::chain::node::embedded::GAS_PRICE;
use crate::chain::single::bindings;
use crate::chain::single::bindings::Rps;
use crate::cli::context::Context;
use crate::cli::ui::json::AsString;
use crate::cli::ui::layout::table;
use crate::rules::amount::{ether, gwei};
use crate::rules::terms::{Terms, USUAL_STAKE as STAKE};
use crate::rules::text::grouped;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_enum, default_value = "win")]
    scenario: Scenario,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Scenario {
    /// Both reveal, and one wins
    Win,
    /// Both play the same move
    Tie,
    /// The loser never reveals
    Silent,
    /// The second player copies the first one's commitment
    Copied,
    /// The loser tries to reveal another move
    Changed,
    /// A best of three, in which the loser tries to cheat
    Series,
}

/// Each pair has Alice first.
#[derive(Serialize)]
struct DemoResult {
    results: [&'static str; 2],
    payouts: [AsString<U256>; 2],
    fee: AsString<U256>,
    gas: u64,
}

pub fn run(context: &Context, Args { scenario }: Args) -> Result<()> {
    let is_series = scenario == Scenario::Series;
    let terms = Terms::default();
    let creation_code = if is_series { crate::rules::series::bindings::creation_code } else { bindings::creation_code };
    let mut demo = Demo::new(&creation_code(OWNER, &terms), terms)?;
    let results = if is_series { demo.play_series()? } else { demo.play_match(scenario)? };

    let fee = demo.machine.read(demo.contract, &Rps::ownerCollectCall {})?;
    let payouts = PLAYERS.map(|player| demo.machine.balance(player));
    demo.section("The contract has paid");
    let rows = [ALICE, BOB]
        .map(|who| [NAMES[who].into(), results[who].into(), ether(STAKE), ether(payouts[who]), grouped(demo.gas[who])]);
    demo.narrate(table(["", "Result", "Staked", "Payout", "Gas"], rows));
    let gas = demo.gas[ALICE] + demo.gas[BOB];
    demo.narrate(format!(
        "The owner's fee is {}.\nAll that took {} gas: {} at {}. A contract's\nfirst game is its dearest, since later ones reuse its storage.",
        ether(fee), grouped(gas), ether(U256::from(gas * GAS_PRICE)), gwei(GAS_PRICE.into())
    ));
    demo.narration.push("\nOther endings: rps demo --scenario win|tie|silent|copied|changed|series".into());
    context.answer(
        DemoResult { results, payouts: payouts.map(AsString), fee: AsString(fee), gas },
        demo.narration.join("\n").trim_start(),
    );
    Ok(())
}
