//! What a topic's own settings mean for a producer.

use super::errors::Watch;
use super::shape::{AGE, NO_LIMIT, POLICY, SIZE};
use super::topics;
use crate::error::Result;
use crate::message::Message;
use crate::transport::is_internal;

/// A broker's default for `max.message.bytes`, which bounds a whole batch of records.
const DEFAULT_BYTES: usize = 1_048_588;
/// More than the fields of a batch and of its one record take, and than those of a header do.
const RECORD_FIELDS: usize = 128;
const HEADER_FIELDS: usize = 10;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub bytes: usize,
    needs_keys: bool,
}

impl Limits {
    /// Asks the broker. An account that may not see the settings gets the defaults.
    pub fn of(watch: &Watch, topic: &str) -> Result<Self> {
        let shape = topics::settings(watch, topic)?;
        let expires = [AGE, SIZE].iter().any(|name| shape.get(name) != Some(NO_LIMIT));
        if is_internal(topic) && shape.has_policy("delete") && expires {
            tracing::warn!(
                "topic `{topic}`: expected `{POLICY}` to be `compact`, found `{}`; its messages will \
                 expire while readers still need them",
                shape.get(POLICY).unwrap_or_default()
            );
        }
        let bytes = shape.get("max.message.bytes").and_then(|bytes| bytes.parse().ok());
        Ok(Self { bytes: bytes.unwrap_or(DEFAULT_BYTES), needs_keys: shape.has_policy("compact") })
    }

    /// Returns whether the broker may refuse `message`. It alone can tell, as it sees it compressed.
    pub fn may_refuse(self, message: &Message) -> bool {
        message.size() + RECORD_FIELDS + HEADER_FIELDS * message.headers.len() > self.bytes
            || (self.needs_keys && message.key.is_none())
    }
}
