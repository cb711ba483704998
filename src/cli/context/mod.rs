//! What a command runs with: its checked options, the home, and the connections and keys that the shell keeps between
//! commands.

mod accounts;
pub mod choices;
pub mod events;
pub mod home;
pub mod identity;
mod invited;
pub mod names;
mod network;
pub mod options;
mod places;
pub mod practice;
pub mod selection;
pub mod signals;

use std::fmt::Display;

use alloy::primitives::B256;
use serde::Serialize;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

pub use self::accounts::Accounts;
use self::choices::Choices;
use self::home::Home;
use self::identity::UnlockedKeys;
pub use self::network::{Backend, Network};
use self::selection::Connections;
use super::ui::{Stream, Ui};
use crate::Result;

pub struct Context {
    pub choices: Choices,
    pub ui: Ui,
    /// Cancelled by Ctrl-C during the current command.
    pub stop: CancellationToken,
    /// Cancelled when the process is told to end.
    pub ending: CancellationToken,
    /// `None` outside the shell.
    pub background: Option<Background>,
    pub home: Home,
    pub connections: Connections,
    pub keys: UnlockedKeys,
    pub accounts: Accounts,
}

/// What the shell keeps between commands.
pub struct Background {
    /// Those that the shell was started with, and its user's selections since.
    pub choices: Choices,
    /// Cancelled when the shell takes no more commands.
    pub closing: CancellationToken,
    /// Cancelled when the shell's games are to wind down.
    pub stop: CancellationToken,
    /// The games that run behind the prompt. Each task gives whether it succeeded.
    pub matches: JoinSet<bool>,
}

impl Background {
    pub fn spawn(&mut self, ui: &Ui, task: impl Future<Output = Result<()>> + Send + 'static) {
        let ui = ui.clone();
        self.matches.spawn(async move { task.await.inspect_err(|error| ui.print_error(error)).is_ok() });
    }
}

impl Context {
    pub fn new(choices: Choices, ui: Ui) -> Self {
        Self {
            choices,
            ui,
            stop: CancellationToken::new(),
            ending: CancellationToken::new(),
            background: None,
            home: Home::open(),
            connections: Connections::default(),
            keys: UnlockedKeys::new(),
            accounts: Accounts::default(),
        }
    }

    /// Whether a person has pressed Ctrl-C. `kill` and a closed terminal do not count, since nobody has then chosen to
    /// put a stake at risk.
    pub fn is_interrupted(&self) -> bool {
        self.stop.is_cancelled() && !self.ending.is_cancelled()
    }

    /// Prints a command's result in the form that was asked for.
    pub fn answer(&self, document: impl Serialize, text: impl Display) {
        self.ui.answer(self.choices.json, &document, text);
    }

    /// Where an offline game is played out. With `--json`, stdout is for the result alone.
    pub fn game_stream(&self) -> Stream {
        if self.choices.json { Stream::News } else { Stream::Results }
    }

    /// Prints a line of an offline game, and waits until it is written. Gives false if the write failed.
    pub fn narrate(&self, text: impl Display) -> bool {
        self.ui.write(self.game_stream(), format!("{text}\n"));
        self.ui.flush()
    }

    /// Like `answer`, and adds the transactions that the command sent.
    pub fn answer_with(&self, network: &Network, sent: &[B256], document: impl Serialize, text: impl Display) {
        #[derive(Serialize)]
        struct WithTransactions<'a, T> {
            #[serde(flatten)]
            document: T,
            transactions: &'a [B256],
        }
        let lines: String =
            sent.iter().map(|hash| format!("\n{}", network.transaction("Transaction", *hash))).collect();
        self.answer(WithTransactions { document, transactions: sent }, format!("{text}{lines}"));
    }

    /// Asks the user to agree to a payment, except on a dev chain or with `--yes`.
    pub async fn confirm_spending(&self, network: &Network, what: impl Display) -> Result<()> {
        if network.chain.is_dev() || self.choices.yes {
            return Ok(());
        }
        self.ui.confirm(&format!("{what} on {} (chain {})?", network.name, network.chain.id()), &self.stop).await
    }
}
