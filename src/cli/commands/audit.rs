//! `audit`: tries the known cheats on a contract, and prints a table of verdicts.

use console::style;
use serde::Serialize;

use super::artifact::TrialArgs;
use crate::cli::context::Context;
use crate::cli::ui::layout::width;
use crate::lab::scenarios::{Runner, Scenario, Verdict};
use crate::rules::text::count;
use crate::{Error, Result};

/// The widths of the columns before the detail.
const NAME_WIDTH: usize = 16;
const RESULT_WIDTH: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    trial: TrialArgs,
}

#[derive(Serialize)]
struct Audit<'a> {
    checks: Vec<Check<'a>>,
}

#[derive(Serialize)]
pub struct Check<'a> {
    name: &'static str,
    pub result: &'static str,
    pub detail: &'a str,
}

impl<'a> Check<'a> {
    pub fn new(scenario: &Scenario, verdict: &'a Verdict) -> Self {
        Self { name: scenario.name, result: verdict.name(), detail: verdict.detail() }
    }
}

pub fn run(context: &Context, Args { trial }: Args) -> Result<()> {
    let (artifact, terms) = trial.read(&context.ui)?;
    let verdicts = Runner::new(&artifact, &terms, trial.stake)?.audit()?;

    let flags = trial.as_flags();
    let rows = verdicts.iter().map(|(scenario, verdict)| row(scenario, verdict, &flags));
    let text = format!(
        "{:NAME_WIDTH$}{:RESULT_WIDTH$}What was seen on {}\n{}\n\n\
         These are the known cheats. Passing them is no proof that a contract is safe.",
        "Check",
        "Result",
        artifact.name,
        rows.collect::<Vec<_>>().join("\n"),
    );
    let checks = verdicts.iter().map(|(scenario, verdict)| Check::new(scenario, verdict)).collect();
    context.answer(Audit { checks }, text);
    match verdicts.iter().filter(|(_, verdict)| verdict.is_unsafe()).count() {
        0 => Ok(()),
        failed => Err(Error::failed(format!("{} fails {}", artifact.name, count(failed as u64, "check")))),
    }
}

fn row(scenario: &Scenario, verdict: &Verdict, flags: &str) -> String {
    let margin = NAME_WIDTH + RESULT_WIDTH;
    let detail =
        textwrap::wrap(verdict.detail(), width().saturating_sub(margin).max(30)).join(&format!("\n{:margin$}", ""));
    let result = style(format!("{:RESULT_WIDTH$}", verdict.name()));
    let (result, demo) = match verdict {
        Verdict::Safe(_) => (result.green(), String::new()),
        Verdict::Skipped(_) => (result.dim(), String::new()),
        Verdict::Unsafe(_) => (result.red().bold(), format!("\n  rps demo --scenario {}{flags}", scenario.name)),
    };
    format!("{:NAME_WIDTH$}{result}{detail}{demo}", scenario.name)
}
