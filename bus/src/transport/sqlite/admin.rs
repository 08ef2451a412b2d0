//! An operator's work on a bus file.

use std::collections::BTreeMap;
use std::time::SystemTime;

use rusqlite::{Connection, Row};

use super::file::{BusFile, Sql, Topic, begin};
use super::groups::{self, GroupLock};
use super::session::Session;
use crate::error::Result;
use crate::transport::admin::{Admin, Offsets, Spans, busy, millis_from};

/// How many messages one transaction removes. A longer one would keep the writers waiting.
const PURGE_STEP: i64 = 10_000;

pub(super) struct SqliteAdmin {
    file: BusFile,
    session: Session,
}

impl SqliteAdmin {
    pub fn new(file: &BusFile) -> Self {
        Self { file: file.clone(), session: Session::new(file) }
    }

    /// Runs `change` on the group's id, while no member can start.
    fn change_group(
        &mut self,
        topic: &str,
        group: &str,
        change: impl FnOnce(&Connection, i64) -> rusqlite::Result<usize>,
    ) -> Result<()> {
        let changed = self.session.run(|connection| {
            let transaction = begin(connection)?;
            let topic = Topic::get(&transaction, topic)?;
            let (id, _) = groups::register(&transaction, &topic, group, topic.first)?;
            let Some(_lock) = GroupLock::take(&self.file, id)? else { return Ok(false) };
            change(&transaction, id).sql()?;
            transaction.commit().sql().map(|()| true)
        })?;
        if changed { Ok(()) } else { Err(busy(group)) }
    }
}

impl Admin for SqliteAdmin {
    fn topics(&mut self) -> Result<Vec<String>> {
        self.session.run(|connection| {
            let mut query = connection.prepare("SELECT name FROM topics").sql()?;
            query.query_map([], |row| row.get(0)).and_then(Iterator::collect).sql()
        })
    }

    fn spans(&mut self, topic: &str) -> Result<Option<Spans>> {
        let topic = self.session.run(|connection| Topic::find(connection, topic))?;
        Ok(topic.map(|topic| [(0, topic.first.cast_unsigned()..topic.next.cast_unsigned())].into()))
    }

    /// It scans, since the machine's clock may have been set back.
    fn offsets_at(&mut self, topic: &str, _: &Spans, time: SystemTime) -> Result<Offsets> {
        self.session.run(|connection| {
            let topic = Topic::get(connection, topic)?;
            let query = "SELECT coalesce((SELECT offset FROM messages WHERE topic = ? AND stored_ms >= ? \
                         ORDER BY offset LIMIT 1), ?)";
            let parameters = (topic.id, millis_from(time), topic.next);
            let offset: i64 = connection.query_row(query, parameters, |row| row.get(0)).sql()?;
            Ok([(0, offset.cast_unsigned())].into())
        })
    }

    fn groups(&mut self, topic: &str) -> Result<BTreeMap<String, Offsets>> {
        self.session.run(|connection| {
            let query = "SELECT name, max(next_offset, 0) FROM groups \
                         WHERE topic = (SELECT id FROM topics WHERE name = ?)";
            let group = |row: &Row<'_>| {
                Ok((row.get(0)?, [(0, row.get::<_, i64>(1)?.cast_unsigned())].into()))
            };
            connection
                .prepare(query)
                .sql()?
                .query_map([topic], group)
                .and_then(Iterator::collect)
                .sql()
        })
    }

    /// A group's row lasts as long as the file, and so is its own record.
    fn can_forget_groups(&self) -> bool {
        false
    }

    fn positions(&mut self, topic: &str, group: &str, _: &Spans) -> Result<Offsets> {
        let group = self.session.run(|connection| groups::find(connection, topic, group))?;
        Ok(group.map(|group| (0, group.next.cast_unsigned())).into_iter().collect())
    }

    fn seek(&mut self, topic: &str, group: &str, to: &Offsets, _: bool) -> Result<()> {
        let Some(next) = to.get(&0).map(|next| next.cast_signed()) else { return Ok(()) };
        self.change_group(topic, group, |connection, id| {
            connection.execute("UPDATE groups SET next_offset = ? WHERE id = ?", (next, id))
        })
    }

    fn purge(&mut self, topic: &str, before: &Offsets) -> Result<()> {
        let before = before.get(&0).map_or(0, |before| before.cast_signed());
        let step = |connection: &mut Connection| {
            let transaction = begin(connection)?;
            let topic = Topic::get(&transaction, topic)?;
            let first = before.clamp(topic.first, topic.first + PURGE_STEP);
            let delete = "DELETE FROM messages WHERE topic = ? AND offset < ?";
            transaction.execute(delete, (topic.id, first)).sql()?;
            let update = "UPDATE topics SET first_offset = ? WHERE id = ?";
            transaction.execute(update, (first, topic.id)).sql()?;
            transaction.commit().sql().map(|()| first)
        };
        while self.session.run(step)? < before {
            self.session.shorten_log();
        }
        Ok(())
    }

    fn delete_group(&mut self, topic: &str, group: &str, _: &Spans) -> Result<()> {
        self.change_group(topic, group, |connection, id| {
            connection.execute("DELETE FROM groups WHERE id = ?", [id])
        })
    }
}
