//! The groups of a bus file.
//!
//! A group has one active member: the one that holds the group's lock file. The system frees that
//! lock when its holder dies, so a standby takes over at once and no lease has to run out.

use std::fs::{self, File, TryLockError};
use std::io;

use rusqlite::{Connection, OptionalExtension, Transaction};

use super::file::{BusFile, Sql, Topic};
use crate::error::{Error, Result};

pub(super) struct Group {
    pub id: i64,
    pub next: i64,
}

pub(super) fn find(connection: &Connection, topic: &str, group: &str) -> Result<Option<Group>> {
    let query = "SELECT groups.id, max(groups.next_offset, 0) FROM groups \
                 JOIN topics ON topics.id = groups.topic WHERE topics.name = ? AND groups.name = ?";
    let read = |row: &rusqlite::Row<'_>| Ok(Group { id: row.get(0)?, next: row.get(1)? });
    connection.query_row(query, [topic, group], read).optional().sql()
}

/// Adds a group at `first`, unless it is there. Returns its id, and whether it is new.
pub(super) fn register(
    transaction: &Transaction<'_>,
    topic: &Topic,
    group: &str,
    first: i64,
) -> Result<(i64, bool)> {
    let insert = "INSERT OR IGNORE INTO groups (topic, name, next_offset) VALUES (?, ?, ?)";
    let is_new = transaction.execute(insert, (topic.id, group, first)).sql()? > 0;
    let query = "SELECT id FROM groups WHERE topic = ? AND name = ?";
    Ok((transaction.query_row(query, (topic.id, group), |row| row.get(0)).sql()?, is_new))
}

/// The right to read as a group, or to change it.
pub(super) struct GroupLock(File);

impl GroupLock {
    /// Returns `None` if somebody else has it.
    pub fn take(file: &BusFile, group_id: i64) -> Result<Option<Self>> {
        let folder = file.beside("-locks");
        let lock = fs::create_dir_all(&folder)
            .and_then(|()| File::create(folder.join(group_id.to_string())))
            .map_err(|error| match error.kind() {
                io::ErrorKind::StorageFull => Error::unavailable(error),
                _ => Error::from(error).at("the group's lock file"),
            })?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(Self(lock))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }
}

impl Drop for GroupLock {
    fn drop(&mut self) {
        // A child process that is being spawned shares the descriptor, so closing is not enough.
        let _ = self.0.unlock();
    }
}
