//! Appending to topics. Many messages share one transaction, and so one sync.

use std::path::PathBuf;
use std::time::SystemTime;

use rusqlite::Transaction;

use super::file::{BusFile, Sql, TRANSACTION_BYTES, Topic, begin};
use super::session::Session;
use super::{headers, retention};
use crate::error::{Error, ErrorKind, Result};
use crate::transport::retention::Retention;
use crate::transport::{Outgoing, Producer, Purpose, Room, is_internal};

/// Under SQLite's limit for a row, so that one message cannot fail a whole transaction.
const MAX_MESSAGE: usize = 512 << 20;

pub(super) struct SqliteProducer {
    session: Session,
    path: PathBuf,
    /// Retention settings that are not in the file yet.
    unrecorded: Vec<Retention>,
}

impl SqliteProducer {
    pub fn new(file: &BusFile) -> Self {
        Self {
            session: Session::new(file),
            path: file.path.clone(),
            unrecorded: file.retention.to_vec(),
        }
    }
}

impl Producer for SqliteProducer {
    /// The general retention settings also reach topics that exist, so an exemption does too.
    fn ensure(&mut self, topic: &str, purpose: &Purpose) -> Result<bool> {
        self.session.run(|connection| {
            let transaction = begin(connection)?;
            let insert = "INSERT OR IGNORE INTO topics (name) VALUES (?)";
            let is_new = transaction.execute(insert, [topic]).sql()? > 0;
            if purpose.keeps_everything() {
                retention::exempt(&transaction, topic)?;
            }
            transaction.commit().sql().map(|()| is_new)
        })
    }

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
                retention::record(&transaction, setting)?;
            }
            let now = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as i64);
            for run in fitting.chunk_by(|a, b| a.topic == b.topic) {
                append(&transaction, run, now)?;
            }
            transaction.commit().sql()
        })?;
        for Retention { key, general, .. } in self.unrecorded.drain(..) {
            if let Some(value @ 1..) = general {
                tracing::warn!(
                    "{}: `{key} = {value}` now holds for every topic of this file but dead letters; \
                     `{key}.TOPIC` holds for one topic alone",
                    self.path.display()
                );
            }
        }
        self.session.shorten_log();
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
    let mut topic = Topic::get(transaction, name)?;
    let mut insert =
        transaction.prepare_cached("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?)").sql()?;
    for Outgoing { message, .. } in run {
        let headers = headers::encode(message);
        insert
            .execute((topic.id, topic.next, now, message.key(), headers, message.payload()))
            .sql()?;
        topic.next += 1;
    }
    if !is_internal(name) {
        retention::trim(transaction, name, &mut topic, now)?;
    }
    let update = "UPDATE topics SET first_offset = ?, next_offset = ? WHERE id = ?";
    transaction.prepare_cached(update).sql()?.execute((topic.first, topic.next, topic.id)).sql()?;
    Ok(())
}
