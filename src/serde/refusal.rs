//! A record of the errors that Rust types raise while they are read.
//!
//! A flattened `Option` and an untagged enum swallow errors. Serde builds even
//! those through our error type, whose constructors can reach only the thread.

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash, Hasher};

use ::serde::de::Unexpected;

/// What a Rust type refused.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Found {
    /// A null, or an unknown field, which may be one.
    Null,
    /// The lack of a field.
    Nothing,
    Integer,
    Float,
    Text,
    Bytes,
    Sequence,
    Map,
    /// A value that has one form alone.
    Plain,
    /// A character or a newtype, which the codec gives only as a probe.
    Probe,
    /// Anything, for a 128-bit integer: serde cannot fill one from what it has gathered.
    Unsupported,
    /// The error does not say.
    Unknown,
}

impl Found {
    pub(super) fn of(found: Unexpected<'_>) -> Self {
        match found {
            Unexpected::Unit | Unexpected::Option => Self::Null,
            Unexpected::Signed(_) | Unexpected::Unsigned(_) => Self::Integer,
            Unexpected::Float(_) => Self::Float,
            Unexpected::Str(_) => Self::Text,
            Unexpected::Bytes(_) => Self::Bytes,
            Unexpected::Seq => Self::Sequence,
            Unexpected::Map => Self::Map,
            Unexpected::Char(_) | Unexpected::NewtypeStruct => Self::Probe,
            Unexpected::Other(_) => Self::Unknown,
            _ => Self::Plain,
        }
    }

    /// Serde itself reports two kinds of refusal by a message alone.
    pub(super) fn of_message(message: &str) -> Self {
        match message {
            "i128 is not supported" | "u128 is not supported" => Self::Unsupported,
            _ if message.starts_with("unknown field") => Self::Null,
            _ => Self::Unknown,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Refusal {
    pub(super) found: Found,
    /// A hash of what the type expected, which tells one type from another.
    pub(super) by: u64,
}

thread_local! {
    static RECORD: RefCell<Option<Vec<Refusal>>> = const { RefCell::new(None) };
}

/// A thread that is ending records nothing.
fn with_record<R: Default>(work: impl FnOnce(&mut Option<Vec<Refusal>>) -> R) -> R {
    RECORD.try_with(|record| work(&mut record.borrow_mut())).unwrap_or_default()
}

/// Notes a refusal, if a [`Watch`] is open.
pub(super) fn note(found: Found, expected: &str) {
    with_record(|record| {
        if let Some(record) = record {
            let mut hasher = DefaultHasher::new();
            expected.hash(&mut hasher);
            record.push(Refusal { found, by: hasher.finish() });
        }
    });
}

/// Records the thread's refusals until it is dropped.
pub(super) struct Watch {
    /// The record of an unpacking that this one is inside.
    outer: Option<Vec<Refusal>>,
}

impl Watch {
    pub(super) fn open() -> Self {
        Self { outer: with_record(|record| record.replace(Vec::new())) }
    }

    pub(super) fn look<R: Default>(&self, look: impl FnOnce(&[Refusal]) -> R) -> R {
        with_record(|record| record.as_deref().map(look).unwrap_or_default())
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        with_record(|record| *record = self.outer.take());
    }
}
