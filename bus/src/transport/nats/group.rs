//! A group's durable consumer: which one it is, and whether its settings allow delivery.

use rangemap::RangeSet;

use super::link::Link;
use super::note::{self, Content, Note};
use super::reply::{AckPolicy, ConsumerInfo, DeliverPolicy, complaint};
use super::stream::Stream;
use super::undotted;
use crate::error::{Error, ErrorKind, Result};
use crate::transport::Subscription;

/// A group's consumer, as it was found.
pub(super) struct Group {
    pub info: ConsumerInfo,
    pub noted: Content,
}

impl Group {
    /// Returns the name of the group's consumer, and that consumer if it exists.
    ///
    /// It is named after the group. Where the group reads several topics of one stream, all but the
    /// first add their own name, after two tildes, which no group's name becomes.
    pub fn find(
        link: &Link,
        stream: &Stream,
        group: &str,
        topic: &str,
    ) -> Result<(String, Option<Self>)> {
        let ask = |name: &str| link.consumer(&format!("{}.{name}", stream.name));
        let mut name = undotted(group);
        let mut info = ask(&name)?;
        if !stream.is_exclusive && info.as_ref().is_none_or(|info| info.filters() != [topic]) {
            let own_name = format!("{name}~~{}", undotted(topic));
            let own = ask(&own_name)?;
            if own.is_some() || info.as_ref().is_some_and(|info| !info.reads(topic)) {
                (name, info) = (own_name, own);
            }
        }
        let Some(info) = info else { return Ok((name, None)) };
        check_filter(link, stream, topic, &info)?;
        Ok((name, Some(Self::of(link, stream, info)?)))
    }

    /// Adds to a consumer what its note says.
    pub fn of(link: &Link, stream: &Stream, info: ConsumerInfo) -> Result<Self> {
        let noted =
            if stream.is_log { Note::of(&info).recall(link, &info)? } else { Content::default() };
        Ok(Self { info, noted })
    }

    /// Returns `None` if the group has yet to be given a message, and starts at the oldest.
    pub fn position(&self, stream: &Stream) -> Option<u64> {
        let floor = self.info.first_unacked();
        if self.noted.done.is_empty() {
            return (self.info.has_delivered() || floor > stream.first).then_some(floor);
        }
        let noted = note::position(&self.noted.done);
        let is_floor_true = noted >= stream.first || self.was_moved_on(stream);
        Some(if is_floor_true { noted.max(floor) } else { noted })
    }

    /// Returns whether another client, which keeps no note, has read on since the last member left.
    ///
    /// A removal moves the ack floor only as far as the oldest message, so that client must have
    /// moved it further. It must also have been given enough messages to have missed none.
    fn was_moved_on(&self, stream: &Stream) -> bool {
        let floor = self.info.first_unacked();
        let Some(before) = self.noted.deliveries else { return false };
        let passed: u64 = self.noted.done.gaps(&(0..floor)).map(|gap| gap.end - gap.start).sum();
        floor > stream.first && self.info.delivered.consumer_seq.saturating_sub(before) >= passed
    }

    /// Brings the note up to the position, while the messages that vouch for it are still kept.
    pub fn note_position(&self, link: &Link, stream: &Stream) -> Result<()> {
        let Some(position) = self.position(stream) else { return Ok(()) };
        if self.noted.done.is_empty() || position <= note::position(&self.noted.done) {
            return Ok(());
        }
        let deliveries = self.noted.deliveries.map(|_| self.info.delivered.consumer_seq);
        let mut done: RangeSet<u64> = self.noted.done.clone();
        done.insert(0..position);
        Note::of(&self.info).add(link, stream, &mut done, deliveries)
    }
}

/// Returns the group that the consumer stands for, if it is one that reads `topic` alone.
pub(super) fn name_of(stream: &Stream, topic: &str, info: &ConsumerInfo) -> Option<String> {
    let name = info.config.durable_name.as_deref().filter(|_| reads_only(stream, topic, info))?;
    let suffix = format!("~~{}", undotted(topic));
    let name = name.strip_suffix(&suffix).filter(|_| !stream.is_exclusive).unwrap_or(name);
    Some(name.replace('~', "."))
}

fn reads_only(stream: &Stream, topic: &str, info: &ConsumerInfo) -> bool {
    info.filters() == [topic] || (stream.is_exclusive && info.reads(topic))
}

/// `expected` completes the sentence "expected `setting` …".
fn refusal(link: &Link, info: &ConsumerInfo, setting: &str, expected: &str) -> Error {
    let complaint = complaint(&info.config, setting, expected);
    link.error(ErrorKind::Config, format_args!("{}: {complaint}", info.title()))
}

fn check_filter(link: &Link, stream: &Stream, topic: &str, info: &ConsumerInfo) -> Result<()> {
    if reads_only(stream, topic, info) {
        return Ok(());
    }
    let has_several = !info.config.filter_subjects.is_empty();
    let setting = if has_several { "filter_subjects" } else { "filter_subject" };
    Err(refusal(link, info, setting, &format!("to be `{topic}` alone")))
}

/// Fails unless the consumer delivers each message of `topic` whole, until it is acked, and no other.
pub(super) fn check(link: &Link, stream: &Stream, topic: &str, info: &ConsumerInfo) -> Result<()> {
    check_filter(link, stream, topic, info)?;
    let config = &info.config;
    let starts_late = match config.deliver_policy {
        // A start that was chosen by number or time is a position, like any other that is stored.
        DeliverPolicy::All | DeliverPolicy::ByStartSequence | DeliverPolicy::ByStartTime => false,
        DeliverPolicy::New | DeliverPolicy::Last => info.delivered.stream_seq >= stream.first,
        DeliverPolicy::LastPerSubject | DeliverPolicy::Unknown => true,
    };
    let rules = [
        (
            "deliver_subject",
            config.deliver_subject.is_some(),
            "to be unset, as for a pull consumer",
        ),
        ("ack_policy", config.ack_policy != AckPolicy::Explicit, "to be `explicit`"),
        (
            "max_deliver",
            config.max_deliver.is_set(),
            "to be -1, so that no message is given up unseen",
        ),
        ("headers_only", config.headers_only, "to be false"),
        ("priority_groups", !config.priority_groups.is_empty(), "to be unset"),
        (
            "deliver_policy",
            starts_late && !info.has_delivered(),
            "to be `all`, or to name a start, so that no message is skipped",
        ),
    ];
    match rules.into_iter().find(|(_, is_broken, _)| *is_broken) {
        Some((setting, _, expected)) => Err(refusal(link, info, setting, expected)),
        None => Ok(()),
    }
}

/// Warns of the settings that lose nothing, but that a reader would not expect.
pub(super) fn warn(stream: &Stream, subscription: &Subscription, info: &ConsumerInfo) {
    let (config, name) = (&info.config, info.title());
    match (config.max_ack_pending.get() == Some(1), subscription.strict_order) {
        (true, false) => tracing::warn!(
            "{name}: its `max_ack_pending` is 1, as for a group that began in strict order, so the \
             group gets one message at a time"
        ),
        (false, true) => tracing::warn!(
            "{name}: its `max_ack_pending` is not 1, so the order is strict only while one member runs \
             and none is killed"
        ),
        _ => {}
    }
    let frailties = [
        ("inactive_threshold", config.inactive_threshold.is_set()),
        ("mem_storage", config.mem_storage),
        ("num_replicas", (1..stream.config.num_replicas).contains(&config.num_replicas)),
    ];
    for (setting, _) in frailties.into_iter().filter(|(_, is_so)| *is_so) {
        tracing::warn!("{name}: with its `{setting}`, the server can forget the group's position");
    }
}
