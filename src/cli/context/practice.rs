//! The practice table: the embedded chain, play money and a bot. Nothing of it is saved.

use alloy::primitives::Address;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::Result;
use crate::chain::engine::Account;
use crate::chain::games::Players;
use crate::chain::node::{Chain, dev_accounts};
use crate::chain::single::MatchContract;
use crate::chain::stakes::bot::{Bot, Limits, Seeks};
use crate::cli::ui::Ui;
use crate::rules::terms::Terms;
use crate::store::journal::Journal;
use crate::system::chooser::MoveChooser;
use crate::system::tasks::spawn_owned;

pub struct Practice {
    pub journal: Journal,
    pub chain: Chain,
    pub contract: Address,
    pub strategy: String,
    /// It has a journal of its own, so that `secret` cannot show the bot's moves. A new strategy takes its games over.
    bot_account: Account,
    bot: Option<AbortOnDropHandle<()>>,
}

impl Practice {
    pub const NAME: &str = "practice";

    pub async fn open(ui: &Ui) -> Result<Self> {
        let chain = Chain::embedded().await?;
        let journal = Journal::in_memory()?;
        let owner = Account::with_key(chain.clone(), dev_accounts::key(dev_accounts::DEPLOYER), journal.clone())?;
        let contract = owner.deploy(&Terms::default()).await?;
        let bot_key = dev_accounts::key(dev_accounts::PRACTICE_BOT);
        let bot_account = Account::with_key(chain.clone(), bot_key, Journal::in_memory()?)?;
        let mut practice = Self { journal, chain, contract, strategy: String::new(), bot_account, bot: None };
        practice.seat_bot(contract, "random".into(), ui).await?;
        Ok(practice)
    }

    /// Moves the table, and the bot with it, to this contract.
    pub async fn seat_bot(&mut self, contract: Address, strategy: String, ui: &Ui) -> Result<()> {
        let matches = MatchContract::open(self.chain.clone(), contract).await?;
        let players = Players::new(self.bot_account.clone(), matches, None, true).await?;
        let has_series = players.matches.contract.is_release;
        let chooser = MoveChooser::for_play(&strategy, &players.matches.contract.moves)?;
        let limits = Limits::default();
        let series = Bot { player: players.series, chooser: chooser.clone(), seeks: Seeks::AnyOffer, limits };
        let matches = Bot { player: players.matches, chooser, seeks: Seeks::AnyOffer, limits };
        if let Some(earlier) = self.bot.take() {
            earlier.abort();
            let _ = earlier.await;
            // The engine counts the earlier bot's games as running until its next round.
            self.bot_account.after_a_round().await?;
        }
        let ui = ui.clone();
        self.contract = contract;
        self.strategy = strategy;
        self.bot = Some(spawn_owned(async move {
            let stop = CancellationToken::new();
            let series = async { if has_series { series.run(&stop, |_| {}).await.map(drop) } else { Ok(()) } };
            if let Err(error) = tokio::try_join!(matches.run(&stop, |_| {}), series) {
                ui.warn(format!("the bot has left the table: {error}"));
            }
        }));
        Ok(())
    }
}
