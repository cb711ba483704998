//! The flags that name a contract of the user's own, which `sim`, `demo`, `audit`, `deploy` and `node` share.

use std::path::PathBuf;
use std::sync::Arc;

use alloy::primitives::U256;

use super::terms::TermsArgs;
use crate::Result;
use crate::chain::artifact::Artifact;
use crate::cli::ignored::refuse_given;
use crate::cli::report::terms::warn_of_misorder;
use crate::cli::ui::Ui;
use crate::cli::ui::text::{quoted, quoted_flag};
use crate::cli::values::{amount, path};
use crate::lab::table::rehearse_deployment;
use crate::rules::amount::as_argument;
use crate::rules::terms::{Terms, USUAL_STAKE};

#[derive(clap::Args)]
pub struct ArtifactArgs {
    /// Use your own contract, as forge or Hardhat built it
    #[arg(long, value_name = "FILE", value_parser = path)]
    pub artifact: Option<PathBuf>,
    /// For a constructor that is not like ours, as `forge create` takes them
    #[arg(long, value_name = "VALUE", num_args = 1.., requires = "artifact", allow_negative_numbers = true)]
    constructor_args: Vec<String>,
}

/// The contract and the stake of `demo` and `audit`.
#[derive(clap::Args)]
pub struct TrialArgs {
    #[command(flatten)]
    pub contract: ArtifactArgs,
    /// Each player's stake
    #[arg(long, value_name = "AMOUNT", value_parser = amount, default_value = "0.01ether", allow_hyphen_values = true)]
    pub stake: U256,
    #[command(flatten)]
    terms: TermsArgs,
}

impl ArtifactArgs {
    /// `term_flags` says which flags of the terms were given, since only a constructor like ours heeds them.
    pub fn read(&self, term_flags: &[(&str, bool)]) -> Result<Arc<Artifact>> {
        let Some(path) = &self.artifact else { return Ok(Artifact::built_in()) };
        let artifact = Artifact::read(path, &self.constructor_args)?;
        if !artifact.takes_terms() {
            refuse_given(term_flags, &format!("the constructor of {} does not get rps's terms", artifact.name))?;
        }
        Ok(Arc::new(artifact))
    }
}

/// A contract that `deploy` or `node` is to put on a chain.
#[derive(clap::Args)]
pub struct NewContractArgs {
    #[command(flatten)]
    contract: ArtifactArgs,
    #[command(flatten)]
    terms: TermsArgs,
}

pub struct NewContract {
    pub artifact: Arc<Artifact>,
    /// What the constructor is given, if it takes terms.
    pub given_terms: Terms,
    /// What the contract will state. A changed one may not state what it was given.
    pub terms: Terms,
}

impl NewContractArgs {
    pub fn read(&self, default_window: u32) -> Result<NewContract> {
        let given_terms = self.terms.terms(default_window)?;
        let artifact = self.contract.read(&[self.terms.given(), vec![("MOVE", self.terms.names_moves())]].concat())?;
        artifact.check_playable()?;
        let terms =
            if artifact.is_release() { given_terms.clone() } else { rehearse_deployment(&artifact, &given_terms)? };
        Ok(NewContract { artifact, given_terms, terms })
    }
}

impl TrialArgs {
    pub fn read(&self, ui: &Ui) -> Result<(Arc<Artifact>, Terms)> {
        let terms = self.terms.terms(Terms::default().reveal_blocks)?;
        warn_of_misorder(ui, &terms.check()?);
        let artifact = self.contract.read(&self.terms.given())?;
        let terms = artifact.assumed_terms(terms);
        Ok((artifact, terms))
    }

    /// What to type, after a space, to give another command the same contract and stake.
    pub fn as_flags(&self) -> String {
        let ArtifactArgs { artifact, constructor_args } = &self.contract;
        let mut words = Vec::new();
        if !constructor_args.is_empty() {
            words.push("--constructor-args".into());
            words.extend(constructor_args.iter().map(|value| quoted(value)));
        }
        words.extend(artifact.iter().map(|path| quoted_flag("--artifact", &path.to_string_lossy())));
        words.extend((self.stake != USUAL_STAKE).then(|| quoted_flag("--stake", &as_argument(self.stake))));
        words.extend(self.terms.as_words());
        words.iter().map(|word| format!(" {word}")).collect()
    }
}
