//! `opponent`: chooses the strategy of the practice table's bot.

use serde::Serialize;

use crate::cli::context::Context;
use crate::rules::text::typed;
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    /// random, cycle, learner, predictor, a move, a program's file, or exec:COMMAND
    strategy: Option<String>,
}

#[derive(Serialize)]
struct Opponent<'a> {
    strategy: &'a str,
}

pub async fn run(context: &mut Context, Args { strategy }: Args) -> Result<()> {
    let is_practising = context.background.is_some() && context.network().await?.is_practice();
    let Some(practice) = context.connections.practice.as_mut().filter(|_| is_practising) else {
        return Err(Error::failed("only the practice table has a bot of its own")
            .with_hint("open it with `rps --network practice`, or seat one elsewhere with `rps bot --strategy`"));
    };
    if let Some(strategy) = strategy {
        practice.seat_bot(practice.contract, strategy, &context.ui).await?;
    }
    let strategy = practice.strategy.clone();
    context.answer(Opponent { strategy: &strategy }, format!("The bot plays `{}`.", typed(&strategy)));
    Ok(())
}
