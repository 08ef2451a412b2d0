//! The lasting record that a group has been placed on a topic.
//!
//! A broker forgets a group's positions with their topic, and Kafka does so after an idle week.
//! Without a record, such a group would pass for a new one, and skip to its start again.
//! `docs/bus-transports.md` gives the stored form.

use std::sync::Arc;

use super::admin::{Offsets, Spans};
use super::{Creator, GROUPS_TOPIC, Outgoing, Producer, Purpose, Transport, scan};
use crate::error::{Error, Result};
use crate::message::Message;

/// How often a write may be reported as stalled, which Kafka does once a second.
const MOST_STALLS: u32 = 10;

/// Where the record of one group on one topic is. Each call tries once, on a connection of its
/// own, because a request that the account may not make ends a connection.
pub(crate) struct Placement<'a> {
    pub transport: &'a dyn Transport,
    pub address: &'a Arc<str>,
    pub topic: &'a str,
    pub group: &'a str,
}

impl Placement<'_> {
    fn key(&self) -> String {
        format!("{} {}", self.topic, self.group)
    }

    /// Returns how many partitions the topic had when the group was placed, if it ever was.
    pub fn read(&self) -> Result<Option<usize>> {
        // A record that cannot be understood still says that the group was placed.
        let count = |payload: &[u8]| String::from_utf8_lossy(payload).parse().unwrap_or(usize::MAX);
        let (key, mut found) = (self.key(), None);
        scan(self.transport, self.address, GROUPS_TOPIC, &mut |record| {
            if record.message.key() == Some(key.as_bytes()) {
                found = record.message.payload().map(count);
            }
        })?;
        Ok(found)
    }

    /// Returns a group's starts in the partitions that were added since its topic had `count`. It
    /// has read nothing of those, and must notice if their first messages are gone.
    pub fn starts_since(count: usize, spans: &Spans) -> Offsets {
        spans.keys().skip(count).map(|&added| (added, 0)).collect()
    }

    pub fn write(&self, partitions: usize) -> Result<()> {
        self.store(Message::new(partitions.to_string()).with_key(self.key()))
    }

    pub fn remove(&self) -> Result<()> {
        self.store(Message::tombstone(self.key()))
    }

    fn store(&self, message: Message) -> Result<()> {
        let mut producer = Creator::new(self.transport, self.address, Purpose::Rows);
        let (batch, mut stored, mut stalls) = ([Outgoing::new(GROUPS_TOPIC.into(), message)], 0, 0);
        let mut stalled = |error| {
            stalls += 1;
            if stalls < MOST_STALLS { Ok(()) } else { Err(error) }
        };
        while stored == 0 {
            producer.store(&batch, &mut stored, &mut stalled)?;
        }
        Ok(())
    }

    /// Says that the group must do without its record.
    pub fn warn(&self, error: &Error) {
        tracing::warn!(
            "cannot use `{GROUPS_TOPIC}`, so group `{}` will pass for a new one if the broker \
             forgets its position in `{}`: {error}",
            self.group.escape_debug(),
            self.topic
        );
    }
}
