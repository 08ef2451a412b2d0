//! Looking at topics and groups from outside, and changing them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::SystemTime;

use crate::error::{Error, ErrorKind, Result};
use crate::place::Place;

/// An offset in each of some partitions.
pub(crate) type Offsets = BTreeMap<u32, u64>;

/// The offsets that each partition of a topic keeps.
pub(crate) type Spans = BTreeMap<u32, Range<u64>>;

/// What [`Admin::groups`] does not tell about the readers of a topic.
#[derive(Default)]
pub(crate) struct Readers {
    /// The positions of readers that are not groups. Nothing tells them of a removal.
    pub others: BTreeMap<String, Offsets>,
    /// Whether the groups cannot notice a removal either.
    pub groups_skip: bool,
    /// Whether there may be groups that this account cannot see.
    pub may_hide_groups: bool,
}

/// Each call tries once. Those that take a topic expect it to exist, unless they say otherwise.
pub(crate) trait Admin {
    /// May list names that no topic of ours can have.
    fn topics(&mut self) -> Result<Vec<String>>;

    /// Returns `None` if there is no such topic.
    fn spans(&mut self, topic: &str) -> Result<Option<Spans>>;

    /// Counts the messages from the start of `tail` to the partition's end, which is that of `tail`.
    fn count(&mut self, _topic: &str, tail: Range<u64>) -> Result<u64> {
        Ok(tail.end.saturating_sub(tail.start))
    }

    /// Counts what a group has yet to finish, given the offsets from its position to the end.
    fn lag(&mut self, _topic: &str, _group: &str, tail: Range<u64>) -> Result<u64> {
        Ok(tail.end.saturating_sub(tail.start))
    }

    /// Finds in each partition the first message of `time` or later, or else the end.
    fn offsets_at(&mut self, topic: &str, spans: &Spans, time: SystemTime) -> Result<Offsets>;

    /// Lists the groups that have a position in `topic`, with those positions.
    fn groups(&mut self, topic: &str) -> Result<BTreeMap<String, Offsets>>;

    /// Returns whether positions can go while the bus stays, as they do with a deleted topic.
    fn can_forget_groups(&self) -> bool {
        true
    }

    /// Returns no offsets for a group that has no position.
    fn positions(&mut self, topic: &str, group: &str, spans: &Spans) -> Result<Offsets>;

    /// Sets a group's positions, unless a member is running. A new group is made for members that
    /// read in `strict_order`, or not.
    fn seek(&mut self, topic: &str, group: &str, to: &Offsets, strict_order: bool) -> Result<()>;

    /// Fails if the topic cannot be purged. Otherwise says whom a purge would reach.
    fn check_purge(&mut self, _topic: &str) -> Result<Readers> {
        Ok(Readers::default())
    }

    /// Removes the messages before these offsets, each of which is past its partition's first.
    fn purge(&mut self, topic: &str, before: &Offsets) -> Result<()>;

    /// Counts the messages that the bus may remove if the group is deleted.
    fn kept_only_for(&mut self, _topic: &str, _group: &str) -> Result<u64> {
        Ok(0)
    }

    /// Forgets the positions of a group that has some, unless a member is running.
    fn delete_group(&mut self, topic: &str, group: &str, spans: &Spans) -> Result<()>;
}

impl dyn Admin + '_ {
    /// Returns the offsets that `place` stands for. One that it names may be before the oldest.
    pub fn resolve(&mut self, topic: &str, spans: &Spans, place: &Place) -> Result<Offsets> {
        let each = |pick: &mut dyn FnMut(Range<u64>) -> Result<u64>| -> Result<Offsets> {
            spans.iter().map(|(&partition, span)| Ok((partition, pick(span.clone())?))).collect()
        };
        match place {
            Place::Earliest => each(&mut |span| Ok(span.start)),
            Place::Latest => each(&mut |span| Ok(span.end)),
            Place::Last(count) => each(&mut |span| self.start_of_last(topic, span, *count)),
            Place::Time(time) => self.offsets_at(topic, spans, *time),
            Place::Offset(offset) if spans.len() == 1 => named(topic, spans, &[(0, *offset)]),
            Place::Offset(_) => Err(Error::config(format_args!(
                "topic `{topic}` has {} partitions: expected `PARTITION:OFFSET`, found an offset alone",
                spans.len()
            ))),
            Place::Offsets(pairs) => named(topic, spans, pairs),
        }
    }

    /// As `resolve`, for a reader, which cannot go on from an offset that has been removed.
    pub fn resolve_kept(&mut self, topic: &str, spans: &Spans, place: &Place) -> Result<Offsets> {
        let offsets = self.resolve(topic, spans, place)?;
        for (partition, span) in spans {
            if let Some(&offset) = offsets.get(partition).filter(|&&offset| offset < span.start) {
                return Err(outside(topic, *partition, span, offset));
            }
        }
        Ok(offsets)
    }

    /// Counts the messages at `offsets`, in a partition that keeps `span`.
    pub fn count_in(&mut self, topic: &str, span: &Range<u64>, offsets: Range<u64>) -> Result<u64> {
        let start = offsets.start.max(span.start);
        if start >= offsets.end {
            return Ok(0);
        }
        let later = self.count(topic, offsets.end..span.end)?;
        Ok(self.count(topic, start..span.end)?.saturating_sub(later))
    }

    fn start_of_last(&mut self, topic: &str, span: Range<u64>, count: u64) -> Result<u64> {
        let guess = span.end.saturating_sub(count).max(span.start);
        if self.count(topic, guess..span.end)? == span.end - guess {
            return Ok(guess);
        }
        // Other topics have offsets in between.
        first_where(span.start..guess, |offset| Ok(self.count(topic, offset..span.end)? <= count))
    }
}

fn named(topic: &str, spans: &Spans, pairs: &[(u32, u64)]) -> Result<Offsets> {
    let mut offsets = Offsets::new();
    for &(partition, offset) in pairs {
        let refuse =
            |what| Error::config(format_args!("topic `{topic}`: partition {partition} {what}"));
        let span = spans.get(&partition).ok_or_else(|| refuse("does not exist"))?;
        if offset > span.end {
            return Err(outside(topic, partition, span, offset));
        }
        if offsets.insert(partition, offset).is_some() {
            return Err(refuse("is named twice"));
        }
    }
    Ok(offsets)
}

fn outside(topic: &str, partition: u32, span: &Range<u64>, offset: u64) -> Error {
    let Range { start, end } = span;
    Error::config(format_args!(
        "topic `{topic}`, partition {partition}: expected an offset from {start} to {end}, found {offset}"
    ))
}

/// Returns the first offset from which on `holds` does, or else the end of `span`.
pub(super) fn first_where(
    mut span: Range<u64>,
    mut holds: impl FnMut(u64) -> Result<bool>,
) -> Result<u64> {
    while !span.is_empty() {
        let middle = span.start.midpoint(span.end);
        span = if holds(middle)? { span.start..middle } else { middle + 1..span.end };
    }
    Ok(span.start)
}

/// Returns the first whole millisecond since 1970 that is not before `time`.
pub(super) fn millis_from(time: SystemTime) -> i64 {
    let since = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    i64::try_from(since.as_nanos().div_ceil(1_000_000)).unwrap_or(i64::MAX)
}

pub(crate) fn no_topic(topic: &str) -> Error {
    Error::config(format_args!("there is no topic `{topic}`"))
}

pub(super) fn busy(group: &str) -> Error {
    let group = group.escape_debug();
    Error::new(
        ErrorKind::Busy,
        format_args!("group `{group}` has a member that is running; stop it first"),
    )
}
