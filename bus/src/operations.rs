//! What an operator does to a bus: listing topics and groups, moving groups, and purging.

use std::collections::BTreeSet;

use crate::bus::Bus;
use crate::error::{Error, Result};
use crate::name::checked_name;
use crate::offsets::{NextOffset, OffsetStore};
use crate::place::Place;
use crate::transport::SCHEMA_TOPIC;
use crate::transport::admin::{Admin, Offsets, Spans, no_topic};

/// The offsets that one partition of a topic keeps.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PartitionInfo {
    /// The topic.
    pub topic: String,
    /// The partition, which is 0 on SQLite and NATS.
    pub partition: u32,
    /// The offset of the oldest message. It equals `next` if there is none.
    pub first: u64,
    /// The offset that the next message will get.
    pub next: u64,
}

/// Where a group stands in one partition.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GroupInfo {
    /// The group.
    pub group: String,
    /// The topic.
    pub topic: String,
    /// The partition.
    pub partition: u32,
    /// The offset that the group reads next. It is before the oldest if retention overtook the group.
    pub position: u64,
    /// How many messages the group has not committed.
    pub lag: u64,
}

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
    /// The groups that have not read all of them. Each stops with an error until it is moved.
    pub unread_by: Vec<GroupInfo>,
}

/// These calls block, and fail in an outage instead of waiting for its end.
impl Bus {
    /// Lists each partition of each topic, in order. It creates nothing.
    ///
    /// # Errors
    /// Fails if the bus cannot be reached, or refuses.
    pub fn topics(&self) -> Result<Vec<PartitionInfo>> {
        let admin = &mut *self.transport.admin()?;
        let mut all = Vec::new();
        for topic in usable(admin.topics()?) {
            for (partition, span) in admin.spans(&topic)?.unwrap_or_default() {
                all.push(PartitionInfo {
                    topic: topic.clone(),
                    partition,
                    first: span.start,
                    next: span.end,
                });
            }
        }
        Ok(all)
    }

    /// Lists where each group stands in `topic`, or in every topic, in order. It creates nothing.
    ///
    /// # Errors
    /// Fails if `topic` does not exist, or as [`Bus::topics`] does.
    pub fn groups(&self, topic: Option<&str>) -> Result<Vec<GroupInfo>> {
        let admin = &mut *self.transport.admin()?;
        let mut all = Vec::new();
        if let Some(topic) = topic {
            let spans = spans_of(admin, topic)?;
            return groups_of(admin, topic, &spans);
        }
        for topic in usable(admin.topics()?) {
            let Some(spans) = admin.spans(&topic)? else { continue };
            all.append(&mut groups_of(admin, &topic, &spans)?);
        }
        // Stable, so each group's topics and partitions stay in order.
        all.sort_by(|a, b| a.group.cmp(&b.group));
        Ok(all)
    }

    /// Moves `group` to `place`, on the bus and in `store`, and returns its new positions. A group
    /// that does not exist is created there.
    ///
    /// # Errors
    /// Fails with [`ErrorKind::Busy`](crate::ErrorKind::Busy) while a member is running. Also fails
    /// if the topic does not exist or does not have the place, and as [`Bus::topics`] does.
    pub fn seek(
        &self,
        topic: &str,
        group: &str,
        place: &Place,
        store: Option<&dyn OffsetStore>,
    ) -> Result<Vec<NextOffset>> {
        checked_name("group", group)?;
        let admin = &mut *self.transport.admin()?;
        let spans = spans_of(admin, topic)?;
        let offsets = admin.resolve_kept(topic, &spans, place)?;
        // A store that cannot be read must fail before anything is changed.
        stored(store, topic, group, &spans)?;
        admin.seek(topic, group, &offsets, false)?;
        let positions: Vec<_> = offsets
            .iter()
            .map(|(&partition, &offset)| NextOffset::new(partition, offset))
            .collect();
        if let Some(store) = store {
            (offsets.keys().try_for_each(|&partition| store.forget(topic, group, partition)))
                .and_then(|()| store.save(topic, group, &positions))
                .map_err(|error| {
                    error.at("the group was moved on the bus, but not in the offset store")
                })?;
        }
        Ok(positions)
    }

    /// Says what [`Bus::purge`] would remove now, and removes nothing.
    ///
    /// # Errors
    /// As [`Bus::purge`].
    pub fn preview_purge(&self, topic: &str, before: &Place) -> Result<Vec<Removal>> {
        removals(&mut *self.transport.admin()?, topic, before)
    }

    /// Removes the messages before a place, whoever has not read them, and says what it removed.
    /// [`Place::Latest`] stands for all. Offsets go on counting from where they were.
    ///
    /// # Errors
    /// Fails if the topic does not exist, has not reached the place or is the schema topic, and as
    /// [`Bus::topics`] does.
    pub fn purge(&self, topic: &str, before: &Place) -> Result<Vec<Removal>> {
        let admin = &mut *self.transport.admin()?;
        let removals = removals(admin, topic, before)?;
        let before: Offsets =
            removals.iter().map(|removal| (removal.partition, removal.before)).collect();
        if !before.is_empty() {
            admin.purge(topic, &before)?;
        }
        Ok(removals)
    }

    /// Forgets the positions of `group` in `topic`, on the bus and in `store`.
    ///
    /// # Errors
    /// Fails with [`ErrorKind::Busy`](crate::ErrorKind::Busy) while a member is running. Also fails
    /// if neither has such a group, and as [`Bus::topics`] does.
    pub fn delete_group(
        &self,
        topic: &str,
        group: &str,
        store: Option<&dyn OffsetStore>,
    ) -> Result<()> {
        checked_name("group", group)?;
        let admin = &mut *self.transport.admin()?;
        let spans = spans_of(admin, topic)?;
        let stored = stored(store, topic, group, &spans)?;
        if !admin.positions(topic, group, &spans)?.is_empty() {
            admin.delete_group(topic, group, &spans)?;
        } else if stored.is_empty() {
            return Err(Error::config(format_args!(
                "group `{group}` has no position in topic `{topic}`"
            )));
        }
        let forget = |store: &dyn OffsetStore| {
            stored.iter().try_for_each(|&partition| store.forget(topic, group, partition))
        };
        store.map_or(Ok(()), forget).map_err(|error| {
            error.at("the group was deleted on the bus, but not in the offset store")
        })
    }
}

/// Sorts names, and drops those that only other clients can use.
fn usable(names: Vec<String>) -> BTreeSet<String> {
    names.into_iter().filter(|name| checked_name("", name).is_ok()).collect()
}

fn spans_of(admin: &mut dyn Admin, topic: &str) -> Result<Spans> {
    admin.spans(&checked_name("topic", topic)?)?.ok_or_else(|| no_topic(topic))
}

/// Returns the partitions in which `store` has a position of the group.
fn stored(
    store: Option<&dyn OffsetStore>,
    topic: &str,
    group: &str,
    spans: &Spans,
) -> Result<Vec<u32>> {
    let Some(store) = store else { return Ok(Vec::new()) };
    let load = |&partition: &u32| Ok(store.load(topic, group, partition)?.map(|_| partition));
    spans.keys().map(load).filter_map(Result::transpose).collect()
}

fn groups_of(admin: &mut dyn Admin, topic: &str, spans: &Spans) -> Result<Vec<GroupInfo>> {
    let mut all = Vec::new();
    for group in BTreeSet::from_iter(admin.groups(topic)?) {
        let positions = admin.positions(topic, &group, spans)?;
        for (&partition, span) in spans.iter().filter(|_| !positions.is_empty()) {
            let position = positions.get(&partition).copied().unwrap_or(span.start);
            let lag = admin.lag(topic, &group, position..span.end)?;
            all.push(GroupInfo {
                group: group.clone(),
                topic: topic.to_owned(),
                partition,
                position,
                lag,
            });
        }
    }
    Ok(all)
}

fn removals(admin: &mut dyn Admin, topic: &str, before: &Place) -> Result<Vec<Removal>> {
    if topic == SCHEMA_TOPIC {
        return Err(Error::config(format_args!(
            "`{topic}` cannot be purged, as readers need its schemas"
        )));
    }
    let spans = spans_of(admin, topic)?;
    let (offsets, groups) =
        (admin.resolve(topic, &spans, before)?, groups_of(admin, topic, &spans)?);
    let mut removals = Vec::new();
    for (&partition, span) in &spans {
        let Some(&before) = offsets.get(&partition).filter(|&&before| before > span.start) else {
            continue;
        };
        let kept = admin.count(topic, before..span.end)?;
        let messages = admin.count(topic, span.clone())?.saturating_sub(kept);
        let is_behind = |group: &&GroupInfo| {
            group.partition == partition && group.position < before && group.lag > 0
        };
        let unread_by = groups.iter().filter(is_behind).cloned().collect();
        if messages > 0 {
            removals.push(Removal { partition, first: span.start, before, messages, unread_by });
        }
    }
    Ok(removals)
}
