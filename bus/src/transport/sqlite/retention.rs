//! Retention, which is recorded in the file and applied by whoever writes a topic.

use rusqlite::{OptionalExtension, Params, Transaction};

use super::file::{Sql, Topic};
use crate::error::Result;
use crate::transport::retention::{MESSAGES, MILLISECONDS, Retention};

/// A file has this table only once a topic has had a setting of its own.
const TOPIC_SETTINGS: &str = "
CREATE TABLE IF NOT EXISTS topic_settings (
    topic TEXT NOT NULL,
    name TEXT NOT NULL,
    value INTEGER NOT NULL,
    PRIMARY KEY (topic, name)
) STRICT";

pub(super) fn record(transaction: &Transaction<'_>, retention: &Retention) -> Result<()> {
    if let Some(value) = retention.general {
        let insert = "INSERT OR REPLACE INTO settings VALUES (?, ?)";
        transaction.execute(insert, (retention.key, value.cast_signed())).sql()?;
    }
    for (topic, value) in &retention.by_topic {
        transaction.execute_batch(TOPIC_SETTINGS).sql()?;
        let insert = "INSERT OR REPLACE INTO topic_settings VALUES (?, ?, ?)";
        transaction.execute(insert, (topic, retention.key, value.cast_signed())).sql()?;
    }
    Ok(())
}

/// Makes the general settings pass `topic` by. Settings that name it still hold.
pub(super) fn exempt(transaction: &Transaction<'_>, topic: &str) -> Result<()> {
    transaction.execute_batch(TOPIC_SETTINGS).sql()?;
    let insert = "INSERT OR IGNORE INTO topic_settings VALUES (?1, ?2, 0), (?1, ?3, 0)";
    transaction.execute(insert, [topic, MILLISECONDS, MESSAGES]).map(drop).sql()
}

/// Removes the oldest messages of the topic called `name`, as far as the file's settings ask.
pub(super) fn trim(
    transaction: &Transaction<'_>,
    name: &str,
    topic: &mut Topic,
    now: i64,
) -> Result<()> {
    let query = "SELECT 1 FROM sqlite_schema WHERE name = 'topic_settings'";
    let may_have_its_own = number(transaction, query, [])?.is_some();
    let limit = |key: &str| -> Result<Option<i64>> {
        let query = "SELECT value FROM topic_settings WHERE topic = ? AND name = ?";
        let own = if may_have_its_own { number(transaction, query, [name, key])? } else { None };
        let general = number(transaction, "SELECT value FROM settings WHERE name = ?", [key])?;
        Ok(own.or(general).filter(|&limit| limit > 0))
    };
    let mut first = topic.first;
    if let Some(count) = limit(MESSAGES)? {
        first = first.max(topic.next - count);
    }
    if let Some(age) = limit(MILLISECONDS)? {
        // The scan stops at the first message to keep; the one just appended is such a message.
        let query = "SELECT offset FROM messages WHERE topic = ? AND stored_ms >= ? ORDER BY offset LIMIT 1";
        first = first.max(number(transaction, query, (topic.id, now - age))?.unwrap_or(first));
    }
    if first > topic.first {
        let delete = "DELETE FROM messages WHERE topic = ? AND offset < ?";
        transaction.prepare_cached(delete).sql()?.execute((topic.id, first)).sql()?;
        topic.first = first;
    }
    Ok(())
}

fn number(
    transaction: &Transaction<'_>,
    query: &str,
    parameters: impl Params,
) -> Result<Option<i64>> {
    transaction
        .prepare_cached(query)
        .sql()?
        .query_row(parameters, |row| row.get(0))
        .optional()
        .sql()
}
