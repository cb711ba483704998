//! The words for each [`Notice`], and printing them without repeats.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use console::style;
use indicatif::HumanDuration;

use crate::Error;
use crate::chain::notice::{Coping, Notice, Notify};
use crate::cli::ui::Ui;
use crate::rules::amount::gwei;
use crate::rules::error::Remedy;
use crate::rules::text::count;
use crate::system::lock;
use crate::system::waits::Wait;

enum Words {
    Progress(String),
    Warning(Error),
}

/// A callback that prints a chain's notices, skipping any that it printed recently.
pub fn printer(ui: &Ui) -> Notify {
    let ui = ui.clone();
    let said = Mutex::<HashMap<String, Instant>>::default();
    Arc::new(move |notice| {
        let words = in_words(notice);
        let text = match &words {
            Words::Progress(news) => news.clone(),
            Words::Warning(error) => error.to_string(),
        };
        let mut said = lock(&said);
        said.retain(|_, when| when.elapsed() < Wait::BetweenRepeats.duration());
        if let Entry::Vacant(unsaid) = said.entry(text) {
            unsaid.insert(Instant::now());
            match words {
                Words::Progress(news) => ui.news(style(news).for_stderr().dim()),
                Words::Warning(error) => ui.warn_of(&error),
            }
        }
    })
}

fn in_words(notice: Notice) -> Words {
    use Words::{Progress, Warning};
    let warning = |cause: String, hint: &str| Warning(Error::failed(cause).with_hint(hint));
    let unmined = |nonce: u64| format!("transaction with nonce {nonce} is not mined");
    match notice {
        Notice::Survived(error, coping) => Warning(coped_with(error, coping)),
        Notice::RetryingRequest { node, reason } => Progress(format!("Retrying {node}: {reason}")),
        Notice::NoNewBlocks { node, silence } => {
            let time = HumanDuration(silence);
            let cause = format!(
                "{node} has had no new block for {time}: it has stopped following the chain, or the chain has stopped"
            );
            Warning(Error::failed(cause).with_remedy(Remedy::OtherEndpoint))
        }
        Notice::BackupDisagrees { node, block } => warning(
            format!("the endpoints disagree about block {block}: {node} has it otherwise"),
            "what they disagree on is not confirmed; leave out the one that is wrong",
        ),
        Notice::OldStatePruned { node, confirmations } => {
            let blocks = count(confirmations, "block");
            warning(
                format!("{node} keeps no state {blocks} deep, so confirmations count from when rps sees the pairing"),
                &format!("if you leave, come back {blocks} sooner"),
            )
        }
        Notice::CacheInUse => {
            Progress("Another rps is using the cache of events, so this one reads them afresh.".into())
        }
        Notice::RetryingTransaction { nonce, refusal } => {
            Progress(format!("Retrying the transaction with nonce {nonce}: {refusal}"))
        }
        Notice::Resending { nonce } => Progress(format!("The {} yet: sending it again.", unmined(nonce))),
        Notice::Repricing { nonce, fee_cap } => {
            Progress(format!("The {}: replacing it, at up to {}.", unmined(nonce), gwei(fee_cap)))
        }
        Notice::AtCeiling { nonce, ceiling } => {
            let cause = format!("the {}, and its fee is at the ceiling of {}", unmined(nonce), gwei(ceiling));
            Warning(Error::failed(cause).with_remedy(Remedy::RaiseCeiling))
        }
        Notice::SendingBlank { nonce } => {
            Progress(format!("Nonce {nonce} holds things up: filling it with a blank transaction."))
        }
        Notice::BehindOtherApp { nonce } => warning(
            format!("another program's transaction from this account, with nonce {nonce}, is not mined yet"),
            "rps waits for it; speed it up or cancel it in that program",
        ),
        Notice::AwaitingRematchOffer { patience } => {
            let time = HumanDuration(patience);
            Progress(format!("Waiting up to {time} for your opponent's offer, so that you do not both make one."))
        }
        Notice::FinishingGift => {
            Progress("An earlier gift was cut short: seeing that one through, and sending no other.".into())
        }
        Notice::Queued { ahead } => {
            let ahead = count(ahead as u64, "player");
            Progress(format!("Others want the same series, so you take turns. Ahead of you: {ahead}."))
        }
        Notice::PairingUndone => Warning(Error::failed("a reorg undid the pairing after your move went out")),
        Notice::RevertedStakeLetIn => warning(
            "a reorg has let in a stake that had reverted, so rps takes it back, or plays it out at random".into(),
            "`rps history` will show how it ended",
        ),
    }
}

fn coped_with(error: Error, coping: Coping) -> Error {
    match coping {
        Coping::Retrying => error.and("this goes on trying"),
        Coping::TryingOtherWays => error.and("this goes on trying in other ways"),
        Coping::DoingWithout => error.and("going on without it"),
        Coping::SendingUnsaved => error.and("sending from memory"),
        Coping::HoldingTurns => error.and("no new turn is signed until it can be saved, and this goes on trying"),
        Coping::RebuildingCache => error.and("it is damaged, and is being built afresh"),
        Coping::DoingWithoutCache => error.and("going on without a cache"),
        Coping::CatchingUpLater => error.and("this goes on trying, and will miss nothing"),
        Coping::NotRechecking => {
            error.and("so a stake that reverted was not checked again").with_remedy(Remedy::Resume)
        }
    }
}
