//! Reading a topic of a bus file.

use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use parking_lot::Mutex;
use rusqlite::{Connection, Row};

use super::file::{BusFile, Sql, TRANSACTION_BYTES, Topic, begin, incarnation};
use super::groups::{self, GroupLock};
use super::headers;
use super::session::Session;
use crate::error::{Error, ErrorKind, Result};
use crate::message::Message;
use crate::offsets::NextOffset;
use crate::transport::{Consumer, Event, Progress, Record, Room, Subscription, time_of};

/// A member keeps its one partition until it closes.
const EPOCH: u64 = 1;
const SHORTEST_NAP: Duration = Duration::from_micros(500);
const LONGEST_NAP: Duration = Duration::from_millis(20);

pub(super) struct SqliteConsumer {
    subscription: Subscription,
    file: BusFile,
    /// Separate connections, so that reading goes on while a commit waits for the disk.
    reader: Mutex<Session>,
    writer: Mutex<Session>,
    membership: Mutex<Membership>,
    nap: Mutex<Duration>,
}

#[derive(Default)]
struct Membership {
    group_id: Option<i64>,
    lock: Option<GroupLock>,
    /// The offset to read next, once this member is active.
    next: Option<i64>,
}

impl SqliteConsumer {
    pub fn new(file: &BusFile, subscription: Subscription) -> Self {
        let reader = Session::new(file);
        Self {
            subscription,
            file: file.clone(),
            writer: Mutex::new(reader.twin()),
            reader: Mutex::new(reader),
            membership: Mutex::default(),
            nap: Mutex::new(SHORTEST_NAP),
        }
    }

    /// Becomes the group's active member, unless there is one.
    fn join(
        &self,
        connection: &mut Connection,
        membership: &mut Membership,
        group: &str,
    ) -> Result<()> {
        let (id, is_new) = match membership.group_id {
            Some(id) => (id, false),
            None => self.register(connection, group)?,
        };
        membership.group_id = Some(id);
        let Some(lock) = GroupLock::take(&self.file, id)? else {
            self.subscription.stand_by();
            return Ok(());
        };
        // The group may have been deleted while this member stood by.
        if groups::find(connection, &self.subscription.topic, group)?.map(|found| found.id)
            != Some(id)
        {
            membership.group_id = None;
            return Ok(());
        }
        // A new group starts at what is the oldest message when it reads, which a writer may change.
        let committed = (!is_new).then(|| committed(connection, id)).transpose()?;
        let next = self.subscription.resume_at(0, committed)?;
        membership.next = next.map(|next| i64::try_from(next).unwrap_or(i64::MAX));
        membership.lock = Some(lock);
        Ok(())
    }

    /// Returns the group's id, and whether the group is new.
    fn register(&self, connection: &mut Connection, group: &str) -> Result<(i64, bool)> {
        let transaction = begin(connection)?;
        let topic = Topic::get(&transaction, &self.subscription.topic)?;
        let first = self.subscription.start_in(0).map_or(topic.first, u64::cast_signed);
        let (id, is_new) = groups::register(&transaction, &topic, group, first)?;
        let incarnation = incarnation(&transaction)?;
        transaction.commit().sql()?;
        self.subscription.recognize(Some(incarnation))?;
        Ok((id, is_new))
    }

    fn fetch(
        &self,
        connection: &mut Connection,
        mut room: Room,
        events: &mut Vec<Event>,
    ) -> Result<()> {
        room.bytes = room.bytes.min(TRANSACTION_BYTES);
        let name = &self.subscription.topic;
        let mut membership = self.membership.lock();
        if let (Some(group), None) = (&self.subscription.group, &membership.lock) {
            self.join(connection, &mut membership, group)?;
            if membership.lock.is_none() {
                return Ok(());
            }
        }
        // One snapshot for the topic's range and its messages.
        let snapshot = connection.transaction().sql()?;
        let Some(topic) = Topic::find(&snapshot, name)? else {
            self.subscription.warn_of_no_topic();
            return Ok(());
        };
        let next = membership
            .next
            .get_or_insert(self.subscription.start_in(0).map_or(topic.first, u64::cast_signed));
        if *next < topic.first {
            return Err(Error::overtaken(name, next.cast_unsigned(), topic.first.cast_unsigned()));
        }
        if *next > topic.next {
            return Err(Error::beyond_end(name, next.cast_unsigned(), topic.next.cast_unsigned()));
        }
        let query = "SELECT offset, key, headers, payload, stored_ms FROM messages \
                     WHERE topic = ? AND offset >= ? ORDER BY offset";
        let mut query = snapshot.prepare_cached(query).sql()?;
        let mut rows = query.query((topic.id, *next)).sql()?;
        while *next < topic.next && !room.is_full() {
            let (message, time) =
                rows.next().sql()?.and_then(|row| message_at(row, *next)).ok_or_else(|| {
                    let text = format_args!(
                        "topic `{name}`: the message at offset {next} is missing or malformed"
                    );
                    Error::new(ErrorKind::Corrupt, text)
                })?;
            room.take(&message);
            let record =
                Record { partition: 0, offset: next.cast_unsigned(), epoch: EPOCH, time, message };
            events.push(Event::Record(record));
            *next += 1;
        }
        Ok(())
    }
}

fn committed(connection: &Connection, group_id: i64) -> Result<u64> {
    let query = "SELECT max(next_offset, 0) FROM groups WHERE id = ?";
    connection.query_row(query, [group_id], |row| row.get(0)).map(i64::cast_unsigned).sql()
}

fn message_at(row: &Row<'_>, offset: i64) -> Option<(Message, Option<SystemTime>)> {
    let column = |index| row.get_ref(index).ok()?.as_blob_or_null().ok();
    (row.get::<_, i64>(0).ok()? == offset).then_some(())?;
    let message = Message::from_parts(
        column(3)?.map(Bytes::copy_from_slice),
        column(1)?.map(Bytes::copy_from_slice),
        headers::decode(column(2)?.unwrap_or_default())?,
    );
    Some((message, time_of(row.get(4).ok()?)))
}

impl Consumer for SqliteConsumer {
    fn poll(&self, room: Room, wait: Duration, events: &mut Vec<Event>) -> Result<()> {
        if room.is_full() {
            return Ok(());
        }
        // No other process can wake this one, so look again: soon after a message, rarely when idle.
        let began = Instant::now();
        let mut nap = self.nap.lock();
        loop {
            self.reader.lock().run(|connection| self.fetch(connection, room, events))?;
            if !events.is_empty() {
                *nap = SHORTEST_NAP;
                return Ok(());
            }
            std::thread::sleep(*nap);
            *nap = LONGEST_NAP.min(*nap * 2);
            if began.elapsed() >= wait {
                return Ok(());
            }
        }
    }

    fn commit(&self, progress: &Progress) -> Result<Vec<NextOffset>> {
        let group_id = {
            let membership = self.membership.lock();
            membership.lock.as_ref().and(membership.group_id)
        };
        let (Some(id), Some(&next)) = (group_id, progress.positions.first()) else {
            return Ok(Vec::new());
        };
        self.writer.lock().run(|connection| {
            let update = "UPDATE groups SET next_offset = max(next_offset, ?) WHERE id = ?";
            connection.prepare_cached(update).sql()?.execute((next.offset.cast_signed(), id)).sql()
        })?;
        Ok(vec![next])
    }

    fn backlog(&self) -> Result<Option<u64>> {
        self.reader.lock().run(|connection| {
            let membership = self.membership.lock();
            let topic = Topic::find(connection, &self.subscription.topic)?;
            let (first, end) = topic.map_or((0, 0), |topic| (topic.first, topic.next));
            let next = match (membership.next, membership.group_id) {
                (Some(next), _) => next.cast_unsigned(),
                (None, Some(id)) => committed(connection, id)?,
                (None, None) if self.subscription.group.is_some() => return Ok(None),
                (None, None) => self.subscription.start_in(0).unwrap_or(first.cast_unsigned()),
            };
            Ok(Some(end.cast_unsigned().saturating_sub(next)))
        })
    }

    fn close(&self) {
        self.membership.lock().lock = None;
        self.reader.lock().disconnect();
        self.writer.lock().disconnect();
    }
}
