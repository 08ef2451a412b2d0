//! Appending to topics, and retention. Many messages share one transaction, and so one sync.

use std::time::SystemTime;

use rusqlite::{OptionalExtension, Transaction};

use super::file::{
    BusFile, RETENTION_MESSAGES, RETENTION_MS, Session, Sql, TRANSACTION_BYTES, Topic, begin,
};
use super::headers;
use crate::transport::{Outgoing, Producer, Room, SCHEMA_TOPIC};
use crate::{Error, ErrorKind, Result};

/// Under SQLite's limit for a row, so that one message cannot fail a whole transaction.
const MAX_MESSAGE: usize = 512 << 20;

pub(super) struct SqliteProducer {
    session: Session,
    /// Retention settings that are not in the file yet.
    unrecorded: Vec<(&'static str, i64)>,
}

impl SqliteProducer {
    pub fn new(file: &BusFile) -> Self {
        Self { session: Session::new(file), unrecorded: file.retention.clone() }
    }
}

impl Producer for SqliteProducer {
    fn store(
        &mut self,
        batch: &[Outgoing],
        stored: &mut usize,
        _: &mut dyn FnMut(Error) -> Result<()>,
    ) -> Result<()> {
        let mut room = Room { count: batch.len(), bytes: TRANSACTION_BYTES };
        let has_room = |item: &&Outgoing| {
            let had_room = !room.is_full();
            room.take(&item.message);
            had_room
        };
        let batch = &batch[..batch.iter().take_while(has_room).count()];
        let fitting = batch.iter().take_while(|item| item.message.size() <= MAX_MESSAGE).count();
        let (fitting, oversized) = batch.split_at(fitting);
        self.session.run(|connection| {
            let transaction = begin(connection)?;
            for setting in &self.unrecorded {
                transaction
                    .execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", *setting)
                    .sql()?;
            }
            let now = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as i64);
            for run in fitting.chunk_by(|a, b| a.topic == b.topic) {
                append(&transaction, run, now)?;
            }
            transaction.commit().sql()
        })?;
        self.unrecorded.clear();
        *stored += fitting.len();
        match oversized.first() {
            None => Ok(()),
            Some(item) => Err(Error::new(
                ErrorKind::Refused,
                format_args!(
                    "expected a message of up to {MAX_MESSAGE} bytes, found {}",
                    item.message.size()
                ),
            )),
        }
    }
}

/// Appends messages that all go to one topic.
fn append(transaction: &Transaction<'_>, run: &[Outgoing], now: i64) -> Result<()> {
    let Some(Outgoing { topic: name, .. }) = run.first() else { return Ok(()) };
    let mut topic = Topic::find_or_create(transaction, name)?;
    let mut insert =
        transaction.prepare_cached("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?)").sql()?;
    for Outgoing { message, .. } in run {
        let headers = headers::encode(message);
        insert
            .execute((topic.id, topic.next, now, message.key(), headers, message.payload()))
            .sql()?;
        topic.next += 1;
    }
    if &**name != SCHEMA_TOPIC {
        trim(transaction, &mut topic, now)?;
    }
    let update = "UPDATE topics SET first_offset = ?, next_offset = ? WHERE id = ?";
    transaction.prepare_cached(update).sql()?.execute((topic.first, topic.next, topic.id)).sql()?;
    Ok(())
}

/// Removes the oldest messages, as far as the file's retention settings ask.
fn trim(transaction: &Transaction<'_>, topic: &mut Topic, now: i64) -> Result<()> {
    let limit = |name: &str| -> Result<Option<i64>> {
        let query = "SELECT value FROM settings WHERE name = ? AND value > 0";
        transaction
            .prepare_cached(query)
            .sql()?
            .query_row([name], |row| row.get(0))
            .optional()
            .sql()
    };
    let mut first = topic.first;
    if let Some(count) = limit(RETENTION_MESSAGES)? {
        first = first.max(topic.next - count);
    }
    if let Some(age) = limit(RETENTION_MS)? {
        // The scan stops at the first message to keep; the one just appended is such a message.
        let query = "SELECT offset FROM messages WHERE topic = ? AND stored_ms >= ? ORDER BY offset LIMIT 1";
        let mut query = transaction.prepare_cached(query).sql()?;
        first = first.max(query.query_row((topic.id, now - age), |row| row.get(0)).sql()?);
    }
    if first > topic.first {
        let delete = "DELETE FROM messages WHERE topic = ? AND offset < ?";
        transaction.prepare_cached(delete).sql()?.execute((topic.id, first)).sql()?;
        topic.first = first;
    }
    Ok(())
}
