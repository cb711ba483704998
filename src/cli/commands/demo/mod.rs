//! `demo`: one scenario, narrated. Every figure is read from the contract as it runs.

mod narration;
mod series;

use alloy::primitives::{U256, hex};
use clap::builder::{PossibleValue, PossibleValuesParser};
use serde::Serialize;

use self::narration::Narration;
use super::artifact::TrialArgs;
use super::audit::Check;
use crate::Result;
use crate::chain::node::embedded::GAS_PRICE;
use crate::cli::context::Context;
use crate::cli::ignored::refuse_given;
use crate::cli::ui::json::AsString;
use crate::cli::ui::layout::table;
use crate::lab::scenarios::stage::{Actor, Stage, Step};
use crate::lab::scenarios::{CHECKS, LESSONS, Runner, Scenario};
use crate::rules::amount::{ether, gwei};
use crate::rules::commitment::Secret;
use crate::rules::moves::Moves;
use crate::rules::status::Status;
use crate::rules::text::grouped;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value = "win", value_parser = scenario_names())]
    scenario: String,
    #[command(flatten)]
    trial: TrialArgs,
}

/// How one player came out of a demo.
struct Ending {
    who: Actor,
    /// `None` for a player with no seat.
    result: Option<&'static str>,
    staked: U256,
    payout: U256,
    gas: u64,
}

/// Each pair has Alice first.
#[derive(Serialize)]
struct DemoResult<'a> {
    results: [Option<&'static str>; 2],
    payouts: [AsString<U256>; 2],
    fee: AsString<U256>,
    gas: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    check: Option<Check<'a>>,
}

fn scenarios() -> impl Iterator<Item = &'static Scenario> {
    CHECKS.iter().chain(&LESSONS)
}

fn scenario_names() -> PossibleValuesParser {
    let series = PossibleValue::new("series").help("A best of three, in which the loser tries to cheat");
    PossibleValuesParser::new(
        scenarios().map(|scenario| PossibleValue::new(scenario.name).help(scenario.tried)).chain([series]),
    )
}

pub fn run(context: &Context, Args { scenario, trial }: Args) -> Result<()> {
    let (artifact, terms) = trial.read(&context.ui)?;
    let Some(scenario) = scenarios().find(|known| known.name == scenario) else {
        refuse_given(&[("--artifact", trial.contract.artifact.is_some())], "a series has a contract of its own")?;
        let (narration, endings) = series::play(&terms, trial.stake)?;
        conclude(context, narration, &endings, None);
        return Ok(());
    };
    let (mut stage, verdict) = Runner::new(&artifact, &terms, trial.stake)?.play(scenario)?;
    let narration = narrate(&stage, &terms.check()?);
    let endings = Actor::ALL.map(|who| Ending {
        who,
        result: stage.status(who).map(Status::name),
        staked: stage.paid_in(who),
        payout: stage.payout(who),
        gas: stage.gas(who),
    });
    conclude(context, narration, &endings, Some(Check::new(scenario, &verdict)));
    Ok(())
}

fn narrate(stage: &Stage, moves: &Moves) -> Narration {
    let mut narration = Narration::new(stage.table.contract.address);
    let name = |choice: &u8| moves.name((*choice).into());
    let mut has_shown_bytes = false;
    for step in &stage.steps {
        match step {
            Step::Chapter(title) => narration.chapter(title),
            Step::Remark(text) => narration.say(text),
            Step::Committed { who, secret: Secret { choice, salt }, commitment } => {
                let nonce = if salt.is_empty() { "no nonce".into() } else { format!("the nonce\n  {salt}") };
                narration.say(format!(
                    "In private, {} picks {}, which is move {choice}, and {nonce}",
                    who.name(),
                    name(choice)
                ));
                if stage.table.contract.has_own_hash() {
                    narration.say(format!("The contract's makeMoveHash gives the commitment:\n  {commitment}"));
                    continue;
                }
                if !std::mem::replace(&mut has_shown_bytes, true) {
                    let rows: Vec<String> = salt.as_bytes().chunks(32).map(hex::encode).collect();
                    narration.say("The bytes hashed are the move's number, then the nonce as text:");
                    narration.say(format!("  {choice:02x} {}", rows.join("\n     ")));
                }
                narration.say(format!("Their keccak256 is the commitment:\n  {commitment}"));
            }
            Step::Sent { block, transaction } => narration.transaction(*block, transaction),
            Step::Revealed { choice } => {
                narration.say(format!("The contract hashes the nonce with each move, and finds {}.", name(choice)));
            }
            Step::DeadlinePassed => narration.say("A year goes by, which is past any deadline."),
            Step::Guessed { tries, secret } => narration.say(format!(
                "Try {} gives her commitment: she played {}. He plays what beats it.",
                grouped(*tries),
                name(&secret.choice)
            )),
        }
    }
    narration
}

/// `endings` starts with Alice's and Bob's.
fn conclude(context: &Context, mut narration: Narration, endings: &[Ending], check: Option<Check>) {
    let (alice, bob) = (&endings[0], &endings[1]);
    let fee = (alice.staked + bob.staked).saturating_sub(endings.iter().map(|ending| ending.payout).sum());
    let gas = alice.gas + bob.gas;

    narration.chapter("Who ends with what");
    let rows = endings.iter().filter(|ending| ending.gas > 0 || !ending.payout.is_zero()).map(|ending| {
        let result = ending.result.unwrap_or("-");
        [ending.who.name().into(), result.into(), ether(ending.staked), ether(ending.payout), grouped(ending.gas)]
    });
    narration.say(table(["", "Result", "Staked", "Payout", "Gas"], rows));
    narration.say(format!("The contract keeps {} of Alice's and Bob's stakes.", ether(fee)));
    narration.say(format!(
        "Their calls took {} gas: {} at {}. A contract's first game is often its dearest.",
        grouped(gas),
        ether(U256::from(gas) * U256::from(GAS_PRICE)),
        gwei(GAS_PRICE.into())
    ));
    if let Some(check) = &check {
        narration.say(format!("The verdict is {}: {}.", check.result, check.detail));
    }
    let text = format!(
        "{}\n\n`rps help demo` lists the other scenarios, and `rps audit` runs them all.",
        narration.into_text()
    );
    let payouts = [AsString(alice.payout), AsString(bob.payout)];
    context.answer(DemoResult { results: [alice.result, bob.result], payouts, fee: AsString(fee), gas, check }, text);
}
