//! Which life of a topic a position belongs to.
//!
//! A topic that is deleted and created again keeps its name and counts its offsets anew, so a
//! position in the old one would skip messages of the new one. Each transport says what tells the
//! two apart, and this file alone compares that: with what a subscriber has seen so far, and with
//! what its offset store remembers.

use std::sync::{Arc, Once};

use parking_lot::Mutex;

use super::Subscription;
use crate::error::{Error, ErrorKind, Result};

/// One life of a topic.
#[derive(Clone)]
pub(crate) struct Incarnation {
    /// One word: a Kafka topic's id, the time at which a NATS stream was created, a SQLite file's id.
    pub id: Arc<str>,
    /// Whether the topic is known to be older than this id, and so may have had another.
    pub was_renamed: bool,
}

impl Incarnation {
    pub fn new(id: impl Into<Arc<str>>) -> Self {
        Self { id: id.into(), was_renamed: false }
    }

    fn succeeds(&self, id: &str) -> bool {
        *self.id != *id && !self.was_renamed
    }
}

/// The incarnation that a subscriber reads, from the first time that it sees one.
pub(crate) struct Witness {
    seen: Mutex<Option<Incarnation>>,
    warned: Once,
}

impl Default for Witness {
    fn default() -> Self {
        Self { seen: Mutex::default(), warned: Once::new() }
    }
}

impl Subscription {
    /// Takes the topic's present incarnation, or `None` if the bus cannot tell. Fails if this
    /// subscriber has been reading another.
    pub(super) fn recognize(&self, found: Option<Incarnation>) -> Result<()> {
        let Self { address, topic, witness, .. } = self;
        let Some(found) = found else {
            witness.warned.call_once(|| {
                tracing::warn!(
                    "{address} gives topic `{topic}` no id, so a reader cannot notice if it is \
                     deleted and created again"
                );
            });
            return Ok(());
        };
        let mut seen = witness.seen.lock();
        if let Some(seen) = seen.as_ref().filter(|seen| found.succeeds(&seen.id)) {
            let advice = "it was deleted and created again while it was read; start again to read the new one";
            return Err(self.replaced(&seen.id, &found, advice));
        }
        *seen = Some(found);
        Ok(())
    }

    /// Returns what [`Subscription::recognize`] last took.
    pub(super) fn incarnation(&self) -> Option<Incarnation> {
        self.witness.seen.lock().clone()
    }

    /// Returns the later of the broker's position and the offset store's, or else the start.
    pub(super) fn resume_at(&self, partition: u32, committed: Option<u64>) -> Result<Option<u64>> {
        Ok(self.later(partition, self.stored(partition)?, committed))
    }

    /// As [`Subscription::resume_at`], for a caller that has asked the store itself.
    pub(super) fn later(
        &self,
        partition: u32,
        stored: Option<u64>,
        committed: Option<u64>,
    ) -> Option<u64> {
        if let Some(stored) = stored.filter(|&stored| stored > committed.unwrap_or(0)) {
            let committed = committed.map_or("none".to_owned(), |offset| offset.to_string());
            tracing::warn!(
                "topic `{}`, partition {partition}: the offset store's position is {stored} and the \
                 broker's is {committed}; going on from {stored}",
                self.topic
            );
        }
        stored.max(committed).or_else(|| self.start_in(partition))
    }

    /// Returns the offset store's position, and fails if it belongs to an earlier incarnation. One
    /// that names none is taken to belong to this one.
    pub(super) fn stored(&self, partition: u32) -> Result<Option<u64>> {
        let (Some(store), Some(group)) = (&self.store, &self.group) else { return Ok(None) };
        let saved = store.load(&self.topic, group, partition)?;
        if let Some(present) = self.incarnation() {
            let id = store.load_topic_id(&self.topic, group, partition)?;
            if let (Some(id), Some(offset @ 1..)) = (id.as_deref(), saved)
                && present.succeeds(id)
            {
                let advice = format!(
                    "the offset store's position {offset} in partition {partition} belongs to the old \
                     one; remove the group's positions from the store, as `tuplewire bus seek` with \
                     `--offset-store` does, or use a new group"
                );
                return Err(self.replaced(id, &present, &advice));
            }
            if self.commits && id.as_deref() != Some(&present.id) {
                store.save_topic_id(&self.topic, group, partition, &present.id)?;
            }
        }
        Ok(saved)
    }

    fn replaced(&self, expected: &str, found: &Incarnation, advice: &str) -> Error {
        let (topic, expected, found) = (&self.topic, expected.escape_debug(), &found.id);
        let text = format_args!(
            "topic `{topic}` was replaced: expected the id {expected}, found {found}; {advice}"
        );
        Error::new(ErrorKind::Replaced, text)
    }
}
