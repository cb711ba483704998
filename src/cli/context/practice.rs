//! The practice table: the embedded chain, play money and a bot. Nothing of it is saved.

use std::sync::Arc;

use alloy::primitives::Address;
use tokio::task::JoinHandle;

use crate::Result;
use crate::cli::ui::output;
use crate::engine::Account;
use crate::eth::Chain;
use crate::eth::dev_accounts;
use crate::game::strategy::Strategy;
use crate::game::terms::Terms;
use crate::store::journal::Journal;
use crate::wager::bot::Bot;
use crate::wager::{Player, Stop};

pub struct Practice {
    pub journal: Journal,
    pub chain: Chain,
    pub contract: Address,
    bot: Option<JoinHandle<()>>,
}

impl Practice {
    pub const NAME: &str = "practice";

    pub async fn open() -> Result<Self> {
        let (chain, journal) = (Chain::embedded().await?, Journal::in_memory()?);
        let owner = Account::with_key(chain.clone(), dev_accounts::key(dev_accounts::DEPLOYER), journal.clone())?;
        let contract = owner.deploy(&Terms::default()).await?;
        let mut practice = Self { journal, chain, contract, bot: None };
        practice.seat_bot(contract).await?;
        Ok(practice)
    }

    /// Moves the table, and the bot with it, to this contract.
    pub async fn seat_bot(&mut self, contract: Address) -> Result<()> {
        // With its own journal, so that `secret` cannot show its moves.
        let account = Account::with_key(
            self.chain.clone(),
            dev_accounts::key(dev_accounts::PRACTICE_BOT),
            Journal::in_memory()?,
        )?;
        let player = Player::new(account, contract).await?;
        let bot = Bot { player, strategy: Strategy::Random, stake: None, max_games: None, max_loss: None };
        let running = tokio::spawn(async move {
            if let Err(error) = bot.run(&Stop::default(), Arc::new(|| Box::new(|_| {}))).await {
                output::warn(format!("the bot has left the table: {error}"));
            }
        });
        self.contract = contract;
        self.bot.replace(running).inspect(|previous| previous.abort());
        Ok(())
    }
}
