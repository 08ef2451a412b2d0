//! Moving and deleting a group.

use super::{spans_of, with_added_partitions};
use crate::bus::Bus;
use crate::error::{Error, ErrorKind, Result};
use crate::name::checked_name;
use crate::offsets::{NextOffset, OffsetStore};
use crate::place::Place;
use crate::transport::admin::{Admin, Offsets, Spans, no_topic};

/// What a seek does to a group in one partition.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Move {
    /// The partition.
    pub partition: u32,
    /// The old position, if there was one. It is the later of the bus's and the offset store's.
    pub from: Option<u64>,
    /// The new position.
    pub to: u64,
    /// How many kept messages the group will never read.
    pub skipped: u64,
    /// How many messages it will read again.
    pub replayed: u64,
    /// How many offsets retention or a purge had removed before the group read them.
    pub lost: u64,
}

/// The most partitions that the record of a group is believed to count.
const MOST_PARTITIONS: usize = 100_000;

impl Bus {
    /// Says what [`Bus::move_group`] would do now, and changes nothing. A member may be running.
    ///
    /// # Errors
    /// Fails if the topic does not exist or does not have the place, and as [`Bus::topics`] does.
    pub fn preview_seek(
        &self,
        topic: &str,
        group: &str,
        place: &Place,
        store: Option<&dyn OffsetStore>,
    ) -> Result<Vec<Move>> {
        let admin = &mut *self.transport.admin()?;
        let spans = spans_of(admin, topic)?;
        moves(self, admin, topic, group, &spans, place, store)
    }

    /// Moves `group` to `place`, on the bus and in `store`, and says what that skips or replays.
    /// A group that does not exist is created there.
    ///
    /// # Errors
    /// Fails with [`ErrorKind::Busy`] while a member is running, and as
    /// [`Bus::preview_seek`] does.
    pub fn move_group(
        &self,
        topic: &str,
        group: &str,
        place: &Place,
        store: Option<&dyn OffsetStore>,
    ) -> Result<Vec<Move>> {
        let admin = &mut *self.transport.admin()?;
        let spans = spans_of(admin, topic)?;
        let moves = moves(self, admin, topic, group, &spans, place, store)?;
        let offsets: Offsets = moves.iter().map(|step| (step.partition, step.to)).collect();
        admin.seek(topic, group, &offsets, false)?;
        if let Some(store) = store {
            (offsets.keys().try_for_each(|&partition| store.forget(topic, group, partition)))
                .and_then(|()| store.save(topic, group, &positions(&moves)))
                .map_err(|error| {
                    error.at("the group was moved on the bus, but not in the offset store")
                })?;
        }
        if admin.can_forget_groups() {
            let placement = self.placement(topic, group);
            let recorded = placement.read().and_then(|found| match found {
                Some(_) => Ok(()),
                None => placement.write(spans.len()),
            });
            recorded.unwrap_or_else(|error| placement.warn(&error));
        }
        Ok(moves)
    }

    /// Does what [`Bus::move_group`] does, and returns only the new positions.
    ///
    /// # Errors
    /// As [`Bus::move_group`].
    pub fn seek(
        &self,
        topic: &str,
        group: &str,
        place: &Place,
        store: Option<&dyn OffsetStore>,
    ) -> Result<Vec<NextOffset>> {
        Ok(positions(&self.move_group(topic, group, place, store)?))
    }

    /// Forgets the positions of `group` in `topic`, on the bus and in `store`, and that it was ever
    /// placed there. It is then a new group again.
    ///
    /// # Errors
    /// Fails with [`ErrorKind::Busy`] while a member is running, and with
    /// [`ErrorKind::Refused`] if messages would be removed with the
    /// group. Also fails if there is no such group, and as [`Bus::topics`] does.
    pub fn delete_group(
        &self,
        topic: &str,
        group: &str,
        store: Option<&dyn OffsetStore>,
    ) -> Result<()> {
        self.delete(topic, group, store, false).map(drop)
    }

    /// Does what [`Bus::delete_group`] does, even on a NATS stream with interest retention, which
    /// then removes the group's backlog. Returns how many messages may go in that way.
    ///
    /// # Errors
    /// As [`Bus::delete_group`], whatever messages are removed.
    pub fn delete_group_and_backlog(
        &self,
        topic: &str,
        group: &str,
        store: Option<&dyn OffsetStore>,
    ) -> Result<u64> {
        self.delete(topic, group, store, true)
    }

    fn delete(
        &self,
        topic: &str,
        group: &str,
        store: Option<&dyn OffsetStore>,
        may_remove: bool,
    ) -> Result<u64> {
        let admin = &mut *self.transport.admin()?;
        // The record of a group outlives its topic.
        let spans = admin.spans(&checked_name("topic", topic)?)?.unwrap_or_default();
        // Other clients choose names that we would not.
        if let Err(error) = checked_name("group", group)
            && (spans.is_empty() || !admin.groups(topic)?.contains_key(group))
        {
            return Err(error);
        }
        let placement = self.placement(topic, group);
        let recorded = match admin.can_forget_groups().then(|| placement.read()).transpose() {
            Err(error) if error.kind() == ErrorKind::Denied => {
                tracing::warn!("the record of the group stays, if it has one: {error}");
                None
            }
            found => found?.flatten(),
        };
        let is_recorded = recorded.is_some();
        // A topic that is gone, or was replaced, may have had more partitions.
        let former = (0..).take(recorded.unwrap_or(0).clamp(1, MOST_PARTITIONS));
        let stored = stored(store, topic, group, former.chain(spans.keys().copied()))?;
        let name = group.escape_debug();
        let mut backlog = 0;
        if !spans.is_empty() && !admin.positions(topic, group, &spans)?.is_empty() {
            backlog = admin.kept_only_for(topic, group)?;
            if backlog > 0 && !may_remove {
                let s = if backlog == 1 { "" } else { "s" };
                let text = format_args!(
                    "deleting group `{name}` would remove up to {backlog} message{s} of `{topic}`, \
                     which keeps a message only while a consumer is waiting for it"
                );
                return Err(Error::new(ErrorKind::Refused, text));
            }
            admin.delete_group(topic, group, &spans)?;
        } else if spans.is_empty() && stored.is_empty() && !is_recorded {
            return Err(no_topic(topic));
        } else if stored.is_empty() && !is_recorded {
            return Err(Error::config(format_args!(
                "group `{name}` has no position in topic `{topic}`"
            )));
        }
        if let Some(store) = store {
            stored
                .keys()
                .try_for_each(|&partition| store.forget(topic, group, partition))
                .map_err(|error| {
                    error.at("the group was deleted on the bus, but not in the offset store")
                })?;
        }
        // Last, because a group that still has its record skips nothing.
        if is_recorded {
            placement.remove().map_err(|error| error.at("the group's record was not deleted"))?;
        }
        Ok(backlog)
    }
}

fn moves(
    bus: &Bus,
    admin: &mut dyn Admin,
    topic: &str,
    group: &str,
    spans: &Spans,
    place: &Place,
    store: Option<&dyn OffsetStore>,
) -> Result<Vec<Move>> {
    checked_name("group", group)?;
    let on_bus = admin.positions(topic, group, spans)?;
    let on_bus = with_added_partitions(bus.placement(topic, group), spans, on_bus);
    let stored = stored(store, topic, group, spans.keys().copied())?;
    let mut offsets = admin.resolve_kept(topic, spans, place)?;
    if on_bus.is_empty() && stored.is_empty() {
        // Without a position in these, the new group would not notice what retention removes there.
        for (&partition, span) in spans {
            offsets.entry(partition).or_insert(span.start);
        }
    }
    let mut moves = Vec::new();
    for (partition, to) in offsets {
        let span = &spans[&partition];
        let from = on_bus.get(&partition).max(stored.get(&partition)).copied();
        let old = from.unwrap_or(span.start).min(span.end);
        moves.push(Move {
            partition,
            from,
            to,
            skipped: admin.count_in(topic, span, old..to)?,
            replayed: admin.count_in(topic, span, to..old)?,
            lost: span.start.saturating_sub(old),
        });
    }
    Ok(moves)
}

fn positions(moves: &[Move]) -> Vec<NextOffset> {
    moves.iter().map(|step| NextOffset::new(step.partition, step.to)).collect()
}

/// Returns the group's positions in `store`.
fn stored(
    store: Option<&dyn OffsetStore>,
    topic: &str,
    group: &str,
    partitions: impl Iterator<Item = u32>,
) -> Result<Offsets> {
    let Some(store) = store else { return Ok(Offsets::new()) };
    let mut offsets = Offsets::new();
    for partition in partitions {
        offsets.extend(store.load(topic, group, partition)?.map(|offset| (partition, offset)));
    }
    Ok(offsets)
}
