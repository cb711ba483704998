//! `watch`: follows the contracts' events, as a live board or as lines.

mod board;
mod lines;

use futures_util::future::{Fuse, FutureExt, LocalBoxFuture};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::sleep;

use crate::Result;
use crate::chain::history::event::{ContractEvent, EventKind};
use crate::chain::history::ledger::Ledger;
use crate::chain::history::{Change, Extent, Follower, History};
use crate::chain::node::{Head, Timing};
use crate::chain::notice::{Coping, Notice};
use crate::chain::single::MatchContract;
use crate::cli::context::events::refused_logs;
use crate::cli::context::{Context, Network};
use crate::cli::ui::{Ui, input, is_dumb_terminal};

/// A new head, and the events that it added or took back.
type HeadUpdate = (Head, Vec<Change>);

/// A read of the history that is checked against the contracts' state, as following the chain is not.
type Audit<'a> = Fuse<LocalBoxFuture<'a, Result<(Head, History)>>>;

pub async fn run(context: &mut Context) -> Result<()> {
    let (network, contract) = context.contract_with_names().await?;
    let head = contract.chain.head().await?;
    let timing = contract.chain.timing().await?;
    // An offer's window and a reveal's together reach back to the offer of every match that is not overdue.
    let windows = u64::from(contract.terms.offer_blocks) + u64::from(contract.terms.reveal_blocks);
    let blocks = timing.time_of(windows).as_millis() / timing.block_time.as_millis();
    let recent = Extent::Since(head.number.saturating_sub(blocks as u64));
    let History { ledger, census, .. } = tokio::select! {
        history = context.history(&network, &contract, head, recent) => history?,
        () = context.stop.cancelled() => return Ok(()),
    };
    let (sender, updates) = unbounded_channel();
    let watcher = Watcher { ui: &context.ui, network, contract: &contract, timing, head, ledger, updates };
    let showing = async {
        if input::at_terminal() && !is_dumb_terminal() && !context.choices.json {
            watcher.show_board().await
        } else {
            watcher.print_lines(census, context.choices.json).await
        }
    };
    tokio::select! {
        ended = showing => ended,
        () = follow(Follower::after(&contract, head, timing), &contract, sender) => Ok(()),
        () = context.stop.cancelled() => Ok(()),
    }
}

/// Polls the chain for ever. A failed poll is only a warning, since the next one catches up.
async fn follow(mut follower: Follower, contract: &MatchContract, updates: UnboundedSender<HeadUpdate>) {
    loop {
        sleep(follower.poll_interval()).await;
        let before = follower.head().hash;
        match follower.poll().await {
            Ok(changes) if follower.head().hash != before => _ = updates.send((follower.head(), changes)),
            Ok(_) => {}
            Err(error) => contract.chain.notify(Notice::Survived(refused_logs(error), Coping::CatchingUpLater)),
        }
    }
}

struct Watcher<'a> {
    ui: &'a Ui,
    network: Network,
    contract: &'a MatchContract,
    timing: Timing,
    head: Head,
    ledger: Ledger,
    updates: UnboundedReceiver<HeadUpdate>,
}

impl<'a> Watcher<'a> {
    /// Reads the history up to the present head. Following the chain goes on meanwhile.
    fn audit(&self, extent: Extent) -> Audit<'a> {
        let reader = self.network.reader(self.contract);
        let head = self.head;
        let reading = async move { Ok((head, reader.read(head, extent, |_, _| {}).await?)) };
        reading.boxed_local().fuse()
    }

    /// A room's newcomers give their names while `watch` runs.
    async fn learn_names(&mut self, changes: &[Change]) {
        let is_unnamed = |change: &Change| match change {
            Change::Happened(ContractEvent {
                kind: EventKind::Offered { host: player, .. } | EventKind::Paired { guest: player },
                ..
            }) => self.network.nickname(*player).is_none(),
            _ => false,
        };
        if changes.iter().any(is_unnamed) {
            self.network.load_room_names().await;
        }
    }
}
