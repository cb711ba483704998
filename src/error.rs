//! The one error type: a kind, a cause, and what to do next.

use std::fmt;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, in words for the person at the keyboard. It never holds a key, a secret or an RPC URL's path.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{cause}")]
pub struct Error {
    kind: ErrorKind,
    cause: String,
    hint: Option<String>,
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

impl Error {
    pub(crate) fn new(kind: ErrorKind, cause: impl fmt::Display) -> Self {
        Self { kind, cause: cause.to_string(), hint: None }
    }

    pub(crate) fn usage(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Usage, cause)
    }

    pub(crate) fn failed(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Failed, cause)
    }

    /// For `map_err` on a file operation: "cannot `verb` `path`: why".
    pub(crate) fn file<E: fmt::Display>(verb: &str, path: &std::path::Path) -> impl FnOnce(E) -> Self {
        move |why| Self::failed(format!("cannot {verb} {}: {why}", crate::util::text::typed(&path.to_string_lossy())))
    }

    pub(crate) fn with_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    pub(crate) fn with_hint(mut self, hint: impl fmt::Display) -> Self {
        self.hint = Some(hint.to_string());
        self
    }

    /// What sort of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What to do next, if there is more to say than the cause.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }
}
