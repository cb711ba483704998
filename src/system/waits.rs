//! Every fixed wait, in one table. Waits that follow from a chain's pace are in `eth::Timing`.

use std::sync::LazyLock;
use std::time::Duration;

/// How long rps waits, and for what.
#[derive(Debug, Clone, Copy)]
pub enum Wait {
    // A series
    /// For the opponent's next turn, before our own latest turn goes to the chain.
    SilentOpponent,
    /// For the host's reveal of a throw that may decide the series. An honest host reveals at once.
    DecidingReveal,
    /// For a connection, before the series goes on through the chain.
    NoConnection,
    /// For the loser's concession. An honest loser concedes as soon as they know.
    Concession,
    /// With no new turn, before the player is told what is being waited for.
    BeforeExplaining,
    /// For a move, when half of the player's clock has gone by the time that they are asked.
    LateChoice,
    /// For the account's nonce and the contract to agree. They can differ while a node is making a block.
    ReadsToAgree,
    /// For a turn to reach the disk, before the disk counts as failing.
    TurnWrite,
    /// Between a waiting host's searches for an earlier offer on the same terms.
    BetweenRivalScans,

    // A connection between players
    /// For a connection and its handshake, and for any sign of life on it afterwards.
    Peer,
    /// Before a guest dials again.
    BeforeRedial,
    /// Before a host uses a relay again that has failed.
    FailedRelay,
    /// For a relay to take a new endpoint.
    Relay,
    /// For the same, before rps finds out whether the relay can be reached at all.
    BeforeRelayCheck,
    /// For the host of an offer to answer, before a guest stakes without knowing that they can.
    HostOfOffer,
    /// For the host of a ticket to answer.
    Host,
    /// For a broken connection to be made again in a game with no clock, before the other player counts as gone.
    Reconnection,
    /// The same, for a person at a terminal, who can press Ctrl-C.
    ReconnectionAtTerminal,
    /// For the other player to hear a goodbye, if they lack nothing else.
    Goodbye,

    // Strategies, the bot, and other processes
    /// For a strategy program's answer.
    ProgramAnswer,
    /// For a strategy program to save and end, once its input has.
    ProgramEnd,
    /// Before the bot stakes again after a failure.
    BotAfterFailure,
    /// Between the bot's reads of the offers.
    BetweenOfferReads,
    /// Between tries for the lock of a game that another process owns.
    BetweenLockTries,

    // The engine
    /// For the disk or the signing lock, within one round.
    DiskInRound,
    /// For the signing lock in all. A process that holds the lock for longer is suspended.
    SigningLock,
    /// Before a failed write to the journal is tried again.
    AfterFailedWrite,
    /// At most, for a backup endpoint to catch up. One that has stopped must not cost the stake.
    LaggingBackup,
    /// For another process to send a transaction that it has signed. Its nonce counts as taken meanwhile.
    OtherProcessToSend,
    /// Added to the pause before a transaction is tried again, with each failure.
    BackoffStep,
    /// At most, before a transaction is tried again.
    LongestBackoff,
    /// For reads to work again, before even a task with no stake at risk fails.
    FailingReads,
    /// Before a failed read of the chain is tried again.
    AfterFailedRead,
    /// For a mined transaction's receipt. Endpoints often answer null for a while.
    Receipt,
    /// For a receipt that should exist already, before the blocks are searched for its transaction.
    PromptReceipt,
    /// At most, between requests for a receipt.
    BetweenReceiptReads,
    /// At least, for reads to work again while a stake is at risk, however near its deadline seems.
    FailingReadsWithStake,
    /// Between checks that a newly deployed contract has appeared.
    BetweenCodeReads,
    /// After signing, before a missing receipt is no longer asked for.
    LostReceipt,

    // Endpoints
    /// For a reply at first, so that a lost request costs little of a window. Each time-out doubles it.
    FirstReply,
    /// At most, for a reply.
    LongestReply,
    /// For all the tries of one request.
    AllRetries,
    /// For the first endpoint to take a transaction, if there are backups. A reveal may be queued behind it.
    SendWithBackups,
    /// For another endpoint to take an urgent transaction that one has refused.
    SendAfterRefusal,
    /// For a reply that a reveal can do without, on top of a few times the endpoint's usual delay.
    OptionalReply,
    /// At most, that a background request yields to urgent ones, so that it is slowed but never starved.
    BackgroundYield,
    /// At most, when an endpoint asks for a pause, since a reveal may be due.
    LongestRetryAfter,
    /// For a request from a client of a room's gateway.
    GatewayClient,

    // The journal
    /// For a locked journal to open. It is short, since a reveal may be due and a copy serves for that.
    JournalOpen,
    /// For the same journal to open before a write. SQLite locks the whole file while its last user closes it.
    JournalReopen,
    /// For a locked journal to take a write.
    JournalWrite,
    /// For another process to finish a write, before it is taken to be suspended and is woken.
    SuspendedWriter,

    // The command line
    /// For a match with the practice bot to end, before the shell shows its prompt again.
    PracticeMatch,
    /// For a node that is down, while a stake may be at risk. No deadline can be read, so this is the usual window.
    NodeToReturn,
    /// For the node, before `secret` answers from the journal alone.
    NodeForSecret,
    /// For the balances in `wallet list`, which is of use without them.
    WalletBalances,
    /// For the list of challenges to the player, before a stake goes ahead without it.
    Challenges,
    /// For a move that is on its way through a pipe, once the process has been told to end.
    LastMove,
    /// Before strangers' offers are mentioned. A friend who is already typing joins sooner.
    BeforeOtherOffers,
    /// Before the board tries again to read older games.
    BoardAfterFailure,
    /// Between `watch`'s checks that it has missed no event.
    BetweenAudits,
    /// For the cache of events, while another process has it.
    Cache,
    /// Before the same warning is printed again.
    BetweenRepeats,
}

impl Wait {
    pub fn duration(self) -> Duration {
        self.shortened_for_tests().unwrap_or(self.usual())
    }

    fn usual(self) -> Duration {
        match self {
            Self::SilentOpponent => Duration::from_secs(120),
            Self::DecidingReveal => Duration::from_secs(8),
            Self::NoConnection => Duration::from_secs(30),
            Self::Concession => Duration::from_secs(5),
            Self::BeforeExplaining => Duration::from_secs(15),
            Self::LateChoice => Duration::from_secs(1),
            Self::ReadsToAgree => Duration::from_secs(5),
            Self::TurnWrite => Duration::from_secs(3),
            Self::BetweenRivalScans => Duration::from_millis(200),
            Self::Peer => Duration::from_secs(5),
            Self::BeforeRedial => Duration::from_millis(250),
            Self::FailedRelay => Duration::from_secs(10),
            Self::Relay => Duration::from_secs(8),
            Self::BeforeRelayCheck => Duration::from_millis(500),
            Self::HostOfOffer => Duration::from_secs(3),
            Self::Host => Duration::from_secs(12),
            Self::Reconnection => Duration::from_secs(13),
            Self::ReconnectionAtTerminal => Duration::from_secs(120),
            Self::Goodbye => Duration::from_secs(1),
            Self::ProgramAnswer => Duration::from_secs(5),
            Self::ProgramEnd => Duration::from_secs(2),
            Self::BotAfterFailure => Duration::from_millis(500),
            Self::BetweenOfferReads => Duration::from_millis(50),
            Self::BetweenLockTries => Duration::from_millis(100),
            Self::DiskInRound => Duration::from_millis(500),
            Self::SigningLock => Duration::from_secs(20),
            Self::AfterFailedWrite => Duration::from_secs(1),
            Self::LaggingBackup => Duration::from_secs(60),
            Self::OtherProcessToSend => Duration::from_secs(10),
            Self::BackoffStep => Duration::from_millis(200),
            Self::LongestBackoff => Duration::from_secs(2),
            Self::FailingReads => Duration::from_secs(3),
            Self::AfterFailedRead => Duration::from_millis(500),
            Self::Receipt => Duration::from_secs(4),
            Self::PromptReceipt => Duration::from_millis(200),
            Self::BetweenReceiptReads => Duration::from_secs(1),
            Self::FailingReadsWithStake => Duration::from_secs(30),
            Self::BetweenCodeReads => Duration::from_millis(500),
            Self::LostReceipt => Duration::from_secs(3600),
            Self::FirstReply => Duration::from_secs(5),
            Self::LongestReply => Duration::from_secs(60),
            Self::AllRetries => Duration::from_secs(12),
            Self::SendWithBackups => Duration::from_secs(3),
            Self::SendAfterRefusal => Duration::from_secs(1),
            Self::OptionalReply => Duration::from_secs(1),
            Self::BackgroundYield => Duration::from_secs(1),
            Self::LongestRetryAfter => Duration::from_secs(30),
            Self::GatewayClient => Duration::from_secs(30),
            Self::JournalOpen => Duration::from_secs(1),
            Self::JournalReopen => Duration::from_secs(3),
            Self::JournalWrite => Duration::from_secs(10),
            Self::SuspendedWriter => Duration::from_millis(300),
            Self::PracticeMatch => Duration::from_secs(2),
            Self::NodeToReturn => Duration::from_secs(600),
            Self::NodeForSecret => Duration::from_secs(6),
            Self::WalletBalances => Duration::from_secs(2),
            Self::Challenges => Duration::from_secs(2),
            Self::LastMove => Duration::from_millis(200),
            Self::BeforeOtherOffers => Duration::from_millis(500),
            Self::BoardAfterFailure => Duration::from_secs(5),
            Self::BetweenAudits => Duration::from_secs(60),
            Self::Cache => Duration::from_secs(2),
            Self::BetweenRepeats => Duration::from_secs(15),
        }
    }

    /// A debug build reads milliseconds from `RPS_TEST_WAITS`, as in `NoConnection=2000,Receipt=100`, so that tests of
    /// the real binary do not sit out real seconds. A release build never reads the variable.
    fn shortened_for_tests(self) -> Option<Duration> {
        static SETTING: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("RPS_TEST_WAITS").ok());
        if !cfg!(debug_assertions) {
            return None;
        }
        let mut pairs = SETTING.as_ref()?.split(',').filter_map(|pair| pair.split_once('='));
        let (_, milliseconds) = pairs.find(|(name, _)| *name == format!("{self:?}"))?;
        milliseconds.parse().ok().map(Duration::from_millis)
    }
}
