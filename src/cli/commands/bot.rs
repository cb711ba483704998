//! `bot`.

use std::sync::Arc;

use alloy::primitives::Address;
use serde_json::json;

use crate::cli::args::BotArgs;
use crate::cli::context::App;
use crate::cli::ui::narrator::Narrator;
use crate::cli::ui::output::news;
use crate::cli::ui::results;
use crate::game::strategy::Strategy;
use crate::util::amount::{ether, rough_ether, signed_ether};
use crate::util::text::count;
use crate::wager::bot::Bot;
use crate::wager::step::Step;
use crate::wager::{Event, Stopped};
use crate::{Error, Result};

pub async fn run(app: &mut App, args: BotArgs) -> Result<()> {
    let (target, game) = app.game().await?;
    let strategy = Strategy::named(&args.strategy, &game.moves)?;
    if strategy.may_hide() {
        return Err(
            Error::usage("the bot always reveals, so it cannot play that strategy").with_hint("try it in `rps sim`")
        );
    }
    if args.max_loss.is_some_and(|most| most < args.stake) {
        return Err(Error::usage("--max-loss is less than one stake, so the bot could never play")
            .with_hint("raise it, or lower --stake"));
    }
    let player = app.player(&target, game).await?;
    player.check(args.stake, Address::ZERO).await?;
    app.confirm_spending(&target, format!("Stake {} again and again", ether(args.stake))).await?;
    news(format!("Playing whoever stakes {}. Ctrl-C stops once the running matches are safe.", ether(args.stake)));

    let timing = target.chain.timing().await?;
    let bot = Bot {
        player: player.clone(),
        strategy,
        stake: Some(args.stake),
        max_games: args.max_games,
        max_loss: args.max_loss,
    };
    let watchers = Arc::new(move || {
        let (mut narrator, player) = (Narrator::new(&target, &player, timing), player.clone());
        Box::new(move |event: Event| {
            narrator.tell(&event);
            if let Event::Step(entry, sight, Step::Finish) = event
                && let Ok((_, text)) = results::ending(&player, &Stopped { entry: entry.clone(), sight: *sight })
            {
                news(text);
            }
        }) as Box<dyn FnMut(Event) + Send>
    });
    let tally = bot.run(&app.stop, watchers).await?;
    app.answer(
        json!({"games": tally.games, "net": tally.net.to_string(), "gas_cost": tally.gas_cost.to_string()}),
        format!(
            "Played {}: {}, and {} for gas.",
            count(tally.games, "match"),
            signed_ether(tally.net),
            rough_ether(tally.gas_cost)
        ),
    );
    if tally.unfinished > 0 {
        news(format!("{} not over: run `rps resume`.", count(tally.unfinished, "match")));
    }
    Ok(())
}
