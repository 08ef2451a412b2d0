//! The one error of this crate.

use std::fmt;
use std::sync::Arc;

/// The result of a bus operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, as a caller would branch on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An address, a name, a setting or an option is not valid.
    Config,
    /// The bus cannot be reached or cannot store. This is retried, so a caller sees it only
    /// after a limit that it set itself, or from a source that is closed.
    Unavailable,
    /// The broker refused the credentials, or the client refused the broker's certificate.
    Denied,
    /// The bus will never store this message, because of its size for instance. An operator's
    /// call also fails so if it would remove other messages than it was asked to.
    Refused,
    /// Retention removed messages that this reader had not finished.
    Overtaken,
    /// A message can be neither processed nor dead-lettered.
    Undeliverable,
    /// A blob has another fingerprint than expected, or an unknown one.
    Mismatch,
    /// A blob, a bus file or an offset file is malformed.
    Corrupt,
    /// A worker process cannot be run.
    Worker,
    /// Work was still unfinished when the time for it ran out.
    Deadline,
    /// A file cannot be read or written, or a thread cannot be started.
    Io,
    /// A stage or an offset store has failed for a reason of its own.
    Other,
    /// The topic, or the bus file, is no longer the one that a position or a connection belongs
    /// to: it was removed, and perhaps created again.
    Replaced,
    /// A group cannot be moved or deleted, because one of its members is running.
    Busy,
}

/// A failure, with a message that never holds a secret or a payload.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: Arc<str>,
}

impl Error {
    /// Makes an error, for a [`Stage`](crate::Stage) or an [`OffsetStore`](crate::OffsetStore)
    /// to return.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string().into() }
    }

    /// Returns the kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn config(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Config, message)
    }

    pub(crate) fn unavailable(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    /// Reports that a reader needs `wanted`, but that the topic now starts at `oldest`.
    pub(crate) fn overtaken(topic: &str, wanted: u64, oldest: u64) -> Self {
        Self::new(
            ErrorKind::Overtaken,
            format_args!(
                "topic `{topic}`: retention overtook this reader: expected offset {wanted}, but the \
                 oldest kept is {oldest}; a new group starts at the oldest, and `tuplewire bus seek` \
                 moves this one"
            ),
        )
    }

    /// Reports a stored position that the topic has not reached.
    pub(crate) fn beyond_end(topic: &str, wanted: u64, end: u64) -> Self {
        Self::config(format_args!(
            "topic `{topic}`: the stored position is {wanted}, but the topic ends at {end}; \
             the position belongs to another topic, or to one that was deleted"
        ))
    }

    /// Puts the place where the failure happened before the message.
    pub(crate) fn at(self, place: impl fmt::Display) -> Self {
        Self::new(self.kind, format_args!("{place}: {}", self.message))
    }

    pub(crate) fn is_the_messages_fault(&self) -> bool {
        matches!(self.kind, ErrorKind::Mismatch | ErrorKind::Corrupt | ErrorKind::Undeliverable)
    }

    pub(crate) fn is_outage(&self) -> bool {
        self.kind == ErrorKind::Unavailable
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(ErrorKind::Io, error)
    }
}

impl From<tuplewire::Error> for Error {
    fn from(error: tuplewire::Error) -> Self {
        use tuplewire::ErrorKind as Core;
        let kind = match error.kind() {
            Core::Mismatch | Core::UnknownFingerprint | Core::Incompatible => ErrorKind::Mismatch,
            Core::Schema => ErrorKind::Config,
            Core::Io => ErrorKind::Io,
            _ => ErrorKind::Corrupt,
        };
        Self::new(kind, error)
    }
}
