//! The one error type. Code tests an error's [`ErrorKind`] or its [`Problem`]. Its cause, its hint and its [`Remedy`] are
//! only for a person to read.

use std::fmt;

use super::invitation::greeting::Rejection;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, in words for the person at the keyboard. It never holds a key, a secret or an RPC URL's path.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{cause}")]
pub struct Error {
    kind: ErrorKind,
    problem: Option<Problem>,
    cause: String,
    hint: Option<String>,
    remedy: Option<Remedy>,
}

/// What sort of failure an [`Error`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is wrong.
    Usage,
    /// The node gave no usable answer. It may on another try.
    Unreachable,
    /// The node will not take the request.
    Refused,
    /// The contract rejects the call.
    Reverted,
    /// The journal cannot be read or written.
    Journal,
    /// Anything else.
    Failed,
}

/// A failure that some caller handles in a way of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Problem {
    /// The node gave no answer, and has had its tries.
    Outage,
    NoContract,
    LackOfFunds,
    /// This machine does not know the salt that opens a commitment.
    NoSalt,
    WrongPassword,
    /// The journal is sound, but it is locked, or its disk is full or read-only.
    UnwritableJournal,
    /// A stake got no game, and is still the player's.
    StakeMissed,
    /// A claim would be taken after this many more blocks.
    BeforeDeadline(u64),
    /// The user was asked whether to go on, and said no.
    Declined,
    /// The host of an invitation has turned this guest away.
    Rejected(Rejection),
    /// A ticket or its terms are those of a later release.
    NewerRelease,
}

/// A next step that a front end can put in its own terms, such as a flag or a command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Remedy {
    ReachNode,
    OtherEndpoint,
    RaiseCeiling,
    OwnKey,
    OtherAccount,
    OtherRecipient,
    /// On a dev chain, where the named accounts have plenty.
    PlayMoney,
    /// On any other chain.
    MoreFunds,
    Deploy,
    DeploySeries,
    TrustContract,
    LongerWindow,
    RandomSalt,
    GiveSalt,
    NameFriend,
    KnownNetwork,
    RightPassword,
    RestoreJournal,
    FreeDisk,
    /// The setting with this name, as `Terms` or `Simulation` spells it.
    Change(&'static str),
    FindIndex,
    Resume,
    See(u64),
    Claim(u64),
    Cancel(u64),
    Confirm,
}

impl Remedy {
    fn words(self) -> &'static str {
        match self {
            Self::ReachNode => "check the URL and your connection",
            Self::OtherEndpoint => "if the cause lies with the endpoint, use another",
            Self::RaiseCeiling => "wait, or raise the ceiling",
            Self::OwnKey => "make a key of your own",
            Self::OtherAccount => "choose the right account",
            Self::OtherRecipient => "name another recipient",
            Self::PlayMoney => "send it play money",
            Self::MoreFunds => "send it more",
            Self::Deploy => "check the address and the network, or deploy a contract",
            Self::DeploySeries => "anyone can deploy it",
            Self::TrustContract => "check the address",
            Self::LongerWindow => "use a contract with a longer reveal window",
            Self::RandomSalt => "use a fresh, random one",
            Self::GiveSalt | Self::FindIndex => "check the index",
            Self::NameFriend => "name your friend's address",
            Self::KnownNetwork => "check its name",
            Self::RightPassword => "try again",
            Self::RestoreJournal => "it was left as it is. Restore a copy, or move it aside",
            Self::FreeDisk => "free some space or fix its permissions",
            Self::Change(_) => "change that setting",
            Self::Confirm => "confirm it",
            Self::Resume => "resume the match",
            Self::See(_) => "look at how the match stands",
            Self::Claim(_) => "claim, to settle it",
            Self::Cancel(_) => "cancel the offer instead",
        }
    }
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, cause: impl fmt::Display) -> Self {
        Self { kind, problem: None, cause: cause.to_string(), hint: None, remedy: None }
    }

    pub(crate) fn of(problem: Problem, cause: impl fmt::Display) -> Self {
        let kind = match problem {
            Problem::Outage => ErrorKind::Unreachable,
            Problem::UnwritableJournal => ErrorKind::Journal,
            _ => ErrorKind::Failed,
        };
        Self::new(kind, cause).with_problem(problem)
    }

    pub(crate) fn with_problem(self, problem: Problem) -> Self {
        Self { problem: Some(problem), ..self }
    }

    pub(crate) fn usage(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Usage, cause)
    }

    pub(crate) fn failed(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Failed, cause)
    }

    /// For `map_err` on a file operation: "cannot `verb` `path`: why".
    pub(crate) fn file<E: fmt::Display>(verb: &str, path: &std::path::Path) -> impl FnOnce(E) -> Self {
        move |why| Self::failed(format!("cannot {verb} {}: {why}", crate::rules::text::typed(&path.to_string_lossy())))
    }

    /// The same error, as the reason why rps cannot `verb` a file.
    pub(crate) fn about_file(self, verb: &str, path: &std::path::Path) -> Self {
        Self { cause: Self::file(verb, path)(&self.cause).cause, ..self }
    }

    pub(crate) fn with_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    pub(crate) fn with_hint(self, hint: impl fmt::Display) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }

    pub(crate) fn with_remedy(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }

    /// The same error, with more said after its cause.
    pub(crate) fn and(self, more: impl fmt::Display) -> Self {
        Self { cause: format!("{}; {more}", self.cause), ..self }
    }

    pub(crate) fn remedy(&self) -> Option<Remedy> {
        self.remedy
    }

    pub(crate) fn problem(&self) -> Option<Problem> {
        self.problem
    }

    pub(crate) fn is(&self, problem: Problem) -> bool {
        self.problem == Some(problem)
    }

    /// Whether another try, or another endpoint, may do better.
    pub(crate) fn lies_with_node(&self) -> bool {
        matches!(self.kind, ErrorKind::Unreachable | ErrorKind::Refused)
    }

    /// What sort of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What to do next, if there is more to say than the cause.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref().or(self.remedy.map(Remedy::words))
    }
}
