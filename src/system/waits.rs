//! Every fixed wait, in one table. Waits that follow from a chain's pace are in `chain::node::Timing`.

use std::sync::LazyLock;
use std::time::Duration;

/// Declares the enum, and each variant's duration beside it.
macro_rules! waits {
    ($($(#[$doc:meta])* $name:ident = $unit:ident($count:literal),)*) => {
        /// How long rps waits, and for what.
        #[derive(Debug, Clone, Copy)]
        pub enum Wait {
            $($(#[$doc])* $name,)*
        }

        impl Wait {
            fn usual(self) -> Duration {
                match self {
                    $(Self::$name => Duration::$unit($count),)*
                }
            }
        }
    };
}

waits! {
    // A series
    /// For the opponent's next turn, before our own latest turn goes to the chain.
    SilentOpponent = from_secs(120),
    /// For the host's reveal of a throw that may decide the series. An honest host reveals at once.
    DecidingReveal = from_secs(8),
    /// For a connection, before the series goes on through the chain.
    NoConnection = from_secs(30),
    /// For the loser's concession. An honest loser concedes as soon as they know.
    Concession = from_secs(5),
    /// With no new turn, before the player is told what is being waited for.
    BeforeExplaining = from_secs(15),
    /// For a move, when half of the player's clock has gone by the time that they are asked.
    LateChoice = from_secs(1),
    /// For the account's nonce and the contract to agree. They can differ while a node is making a block.
    ReadsToAgree = from_secs(5),
    /// For a turn to reach the disk, before the disk counts as failing.
    TurnWrite = from_secs(3),
    /// Between a waiting host's searches for an earlier offer on the same terms.
    BetweenRivalScans = from_millis(200),

    // A connection between players
    /// For a connection and its handshake, and for any sign of life on it afterwards.
    Peer = from_secs(5),
    /// Before a guest dials again.
    BeforeRedial = from_millis(250),
    /// For a round of iroh's probes, which it gives three seconds, to find a relay.
    RelayProbe = from_millis(3500),
    /// Before an endpoint uses a relay again that has failed.
    FailedRelay = from_secs(10),
    /// For a relay to take a new endpoint.
    Relay = from_secs(20),
    /// For the same, before rps finds out whether the relay can be reached at all.
    BeforeRelayCheck = from_millis(500),
    /// For the host of an offer to answer, before a guest stakes without knowing that they can.
    HostOfOffer = from_secs(3),
    /// For the host of a ticket to answer.
    Host = from_secs(12),
    /// For a broken connection to be made again in a game with no clock, before the other player counts as gone. iroh
    /// takes up to 20 seconds to notice that a relay has gone silent.
    Reconnection = from_secs(30),
    /// The same, for a person at a terminal, who can press Ctrl-C. It is also the wait for a browser, and by one.
    ReconnectionAtTerminal = from_secs(120),
    /// The same for a knock-out's organiser, unless a person is at a terminal.
    Organiser = from_secs(600),
    /// For a friend's message that needs no choice, while the connection is up.
    Formality = from_secs(10),
    /// For the other player to hear a goodbye, if they lack nothing else.
    Goodbye = from_secs(1),

    /// For a browser to ask for a file of the page, and to read it.
    PageClient = from_secs(60),

    // Strategies, the bot, and other processes
    /// For a strategy program's answer.
    ProgramAnswer = from_secs(5),
    /// For a strategy program to save and end, once its input has.
    ProgramEnd = from_secs(2),
    /// Before the bot stakes again after a failure.
    BotAfterFailure = from_millis(500),
    /// Between the bot's reads of the offers.
    BetweenOfferReads = from_millis(50),
    /// Between tries for the lock of a game that another process owns.
    BetweenLockTries = from_millis(100),

    // The engine
    /// For the disk or the signing lock, within one round.
    DiskInRound = from_millis(500),
    /// For the signing lock in all. A process that holds the lock for longer is suspended.
    SigningLock = from_secs(20),
    /// Before a failed write to the journal is tried again.
    AfterFailedWrite = from_secs(1),
    /// At most, for a backup endpoint to catch up. One that has stopped must not cost the stake.
    LaggingBackup = from_secs(60),
    /// For another process to send a transaction that it has signed. Its nonce counts as taken meanwhile.
    OtherProcessToSend = from_secs(10),
    /// Added to the pause before a transaction is tried again, with each failure.
    BackoffStep = from_millis(200),
    /// At most, before a transaction is tried again.
    LongestBackoff = from_secs(2),
    /// For reads to work again, before even a task with no stake at risk fails.
    FailingReads = from_secs(3),
    /// Before a failed read of the chain is tried again.
    AfterFailedRead = from_millis(500),
    /// For a mined transaction's receipt. Endpoints often answer null for a while.
    Receipt = from_secs(4),
    /// For a receipt that should exist already, before the blocks are searched for its transaction.
    PromptReceipt = from_millis(200),
    /// At most, between requests for a receipt.
    BetweenReceiptReads = from_secs(1),
    /// At least, for reads to work again while a stake is at risk, however near its deadline seems.
    FailingReadsWithStake = from_secs(30),
    /// Between checks that a newly deployed contract has appeared.
    BetweenCodeReads = from_millis(500),
    /// After signing, before a missing receipt is no longer asked for.
    LostReceipt = from_secs(3600),

    // Endpoints
    /// For a reply at first, so that a lost request costs little of a window. Each time-out doubles it.
    FirstReply = from_secs(5),
    /// At most, for a reply.
    LongestReply = from_secs(60),
    /// For all the tries of one request.
    AllRetries = from_secs(12),
    /// For the first endpoint to take a transaction, if there are backups. A reveal may be queued behind it.
    SendWithBackups = from_secs(3),
    /// For another endpoint to take an urgent transaction that one has refused.
    SendAfterRefusal = from_secs(1),
    /// For a reply that a reveal can do without, on top of a few times the endpoint's usual delay.
    OptionalReply = from_secs(1),
    /// At most, that a background request yields to urgent ones, so that it is slowed but never starved.
    BackgroundYield = from_secs(1),
    /// At most, when an endpoint asks for a pause, since a reveal may be due.
    LongestRetryAfter = from_secs(30),
    /// For a request from a client of a room's gateway.
    GatewayClient = from_secs(30),

    // The journal
    /// For a locked journal to open. It is short, since a reveal may be due and a copy serves for that.
    JournalOpen = from_secs(1),
    /// For the same journal to open before a write. SQLite locks the whole file while its last user closes it.
    JournalReopen = from_secs(3),
    /// For a locked journal to take a write.
    JournalWrite = from_secs(10),
    /// For another process to finish a write, before it is taken to be suspended and is woken.
    SuspendedWriter = from_millis(300),

    // The command line
    /// For a match with the practice bot to end, before the shell shows its prompt again.
    PracticeMatch = from_secs(2),
    /// For a node that is down, while a stake may be at risk. No deadline can be read, so this is the usual window.
    NodeToReturn = from_secs(600),
    /// For the node, before `secret` answers from the journal alone.
    NodeForSecret = from_secs(6),
    /// For the balances in `wallet list`, which is of use without them.
    WalletBalances = from_secs(2),
    /// For the list of challenges to the player, before a stake goes ahead without it.
    Challenges = from_secs(2),
    /// For a move that is on its way through a pipe, once the process has been told to end.
    LastMove = from_millis(200),
    /// Before strangers' offers are mentioned. A friend who is already typing joins sooner.
    BeforeOtherOffers = from_millis(500),
    /// Before the board tries again to read older games.
    BoardAfterFailure = from_secs(5),
    /// Between `watch`'s checks that it has missed no event.
    BetweenAudits = from_secs(60),
    /// For the cache of events, while another process has it.
    Cache = from_secs(2),
    /// Before the same warning is printed again.
    BetweenRepeats = from_secs(15),
}

impl Wait {
    pub fn duration(self) -> Duration {
        self.shortened_for_tests().unwrap_or(self.usual())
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
