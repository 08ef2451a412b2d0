//! Removing messages, and saying beforehand who would miss them.

use super::{GroupInfo, groups_of, spans_of};
use crate::bus::Bus;
use crate::error::{Error, ErrorKind, Result};
use crate::place::Place;
use crate::transport::admin::{Admin, Offsets, Readers};
use crate::transport::is_internal;

/// What a purge removes from one partition.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Removal {
    /// The partition.
    pub partition: u32,
    /// The offset of the oldest message that goes.
    pub first: u64,
    /// The first offset that stays.
    pub before: u64,
    /// How many messages go.
    pub messages: u64,
    /// The groups, and on NATS the other consumers, that have not read all of them.
    pub unread_by: Vec<GroupInfo>,
    /// The names of those in `unread_by` that cannot notice the removal, and skip the messages. A
    /// subscriber of any other stops with an error until its group is moved.
    pub skipped_by: Vec<String>,
    /// Whether `unread_by` may lack groups, because the account may not see all of them.
    pub may_hide_groups: bool,
}

impl Bus {
    /// Says what [`Bus::purge`] would remove now, and removes nothing.
    ///
    /// # Errors
    /// As [`Bus::purge`].
    pub fn preview_purge(&self, topic: &str, before: &Place) -> Result<Vec<Removal>> {
        removals(self, &mut *self.transport.admin()?, topic, before)
    }

    /// Removes the messages before a place, whoever has not read them, and says what it removed.
    /// [`Place::Latest`] stands for all. Offsets go on counting from where they were.
    ///
    /// # Errors
    /// Fails if the topic does not exist, has not reached the place or cannot be purged, if the bus
    /// keeps any of the messages, and as [`Bus::topics`] does.
    pub fn purge(&self, topic: &str, before: &Place) -> Result<Vec<Removal>> {
        let admin = &mut *self.transport.admin()?;
        let removals = removals(self, admin, topic, before)?;
        let before: Offsets =
            removals.iter().map(|removal| (removal.partition, removal.before)).collect();
        if !before.is_empty() {
            admin.purge(topic, &before)?;
            confirm(admin, topic, &before)?;
        }
        Ok(removals)
    }
}

fn removals(bus: &Bus, admin: &mut dyn Admin, topic: &str, before: &Place) -> Result<Vec<Removal>> {
    if is_internal(topic) {
        return Err(Error::config(format_args!(
            "`{topic}` cannot be purged, as readers need all of its messages"
        )));
    }
    let spans = spans_of(admin, topic)?;
    let Readers { others, groups_skip, may_hide_groups } = admin.check_purge(topic)?;
    let groups = groups_of(bus, admin, topic, &spans)?;
    let mut removals = Vec::new();
    for (partition, before) in admin.resolve(topic, &spans, before)? {
        let span = &spans[&partition];
        let messages = admin.count_in(topic, span, 0..before)?;
        if messages == 0 {
            continue;
        }
        let groups = groups.iter().filter(|group| group.partition == partition);
        let mut readers: Vec<_> = groups.map(|group| (group.clone(), groups_skip)).collect();
        for (name, positions) in &others {
            let position = positions.get(&partition).map_or(span.start, |&at| at.max(span.start));
            let lag = admin.count(topic, position..span.end)?;
            let (group, topic) = (name.clone(), topic.to_owned());
            readers.push((GroupInfo { group, topic, partition, position, lag }, true));
        }
        let (mut unread_by, mut skipped_by) = (Vec::new(), Vec::new());
        for (reader, skips) in readers {
            if reader.lag > 0 && admin.count_in(topic, span, reader.position..before)? > 0 {
                skipped_by.extend(skips.then(|| reader.group.clone()));
                unread_by.push(reader);
            }
        }
        let first = span.start;
        removals.push(Removal {
            partition,
            first,
            before,
            messages,
            unread_by,
            skipped_by,
            may_hide_groups,
        });
    }
    Ok(removals)
}

/// Fails if the topic still has a message before these offsets.
fn confirm(admin: &mut dyn Admin, topic: &str, before: &Offsets) -> Result<()> {
    for (partition, span) in spans_of(admin, topic)? {
        let Some(&before) = before.get(&partition).filter(|&&before| before > span.start) else {
            continue;
        };
        // In this order, so that messages which arrive meanwhile do not count as left.
        let all = admin.count(topic, span.clone())?;
        let left = all.saturating_sub(admin.count(topic, before..span.end)?);
        if left > 0 {
            let text = format_args!(
                "topic `{topic}`, partition {partition}: expected no message before offset {before} \
                 after the purge, found {left}"
            );
            return Err(Error::new(ErrorKind::Refused, text));
        }
    }
    Ok(())
}
