//! What the code below `cli` reports while it works. Each notice is data, and `cli/report/notices.rs` has its words.

use std::sync::Arc;
use std::time::Duration;

use crate::Error;

/// Receives each notice. It must not block.
pub type Notify = Arc<dyn Fn(Notice) + Send + Sync>;

/// Fees are in wei for a unit of gas, and `node` names an endpoint without its key.
pub enum Notice {
    /// Something failed, and the work goes on in the way that is given.
    Survived(Error, Coping),

    // The node
    RetryingRequest {
        node: String,
        reason: String,
    },
    NoNewBlocks {
        node: String,
        silence: Duration,
    },
    BackupDisagrees {
        node: String,
        block: u64,
    },
    /// The node cannot show a block this deep, so confirmations count only while this process runs.
    OldStatePruned {
        node: String,
        confirmations: u64,
    },
    /// Another process has the cache of events.
    CacheInUse,

    // Transactions
    RetryingTransaction {
        nonce: u64,
        refusal: Error,
    },
    Resending {
        nonce: u64,
    },
    Repricing {
        nonce: u64,
        fee_cap: u128,
    },
    AtCeiling {
        nonce: u64,
        ceiling: u128,
    },
    SendingBlank {
        nonce: u64,
    },
    /// Another wallet app's transaction has this nonce, and is left alone.
    BehindOtherApp {
        nonce: u64,
    },

    // Games
    /// A gift that an earlier run left unmined is being seen through.
    FinishingGift,
    AwaitingRematchOffer {
        patience: Duration,
    },
    /// Others want the same series, and this many players will stake first.
    Queued {
        ahead: usize,
    },
    /// A reorg undid a pairing after the player's move had gone out.
    PairingUndone,
    RevertedStakeLetIn,
}

/// How the work goes on after a failure.
#[derive(Clone, Copy)]
pub enum Coping {
    Retrying,
    /// With another price, gas limit or endpoint.
    TryingOtherWays,
    /// Without the journal or the endpoint that failed.
    DoingWithout,
    SendingUnsaved,
    HoldingTurns,
    RebuildingCache,
    DoingWithoutCache,
    /// A later read gives whatever this one has missed.
    CatchingUpLater,
    /// A stake that reverted is not looked at again, though a reorg could let it in.
    NotRechecking,
}
