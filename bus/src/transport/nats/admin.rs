//! An operator's work on JetStream.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::{Value, json};

use super::group::{self, Group};
use super::link::Link;
use super::membership::{consumer_config, create};
use super::note::{self, Note};
use super::reply::{ConsumerInfo, RetentionPolicy, StreamInfo, WholeConfig};
use super::stream::Stream;
use super::{Config, presence};
use crate::error::{ErrorKind, Result};
use crate::transport::admin::{Admin, Offsets, Readers, Spans, first_where, no_topic};

pub(super) struct NatsAdmin {
    link: Link,
    /// The offsets of each topic that had to be counted one message at a time.
    counted: BTreeMap<String, Vec<u64>>,
}

impl NatsAdmin {
    pub fn new(config: &Arc<Config>) -> Result<Self> {
        Ok(Self { link: Link::for_writing(config)?, counted: BTreeMap::new() })
    }

    fn stream(&self, topic: &str) -> Result<Stream> {
        Stream::find(&self.link, topic)?.ok_or_else(|| no_topic(topic))
    }

    /// Lists the subjects that the stream called `name` has messages of.
    fn subjects_in(&self, name: &str) -> Result<Vec<String>> {
        let mut subjects = Vec::new();
        loop {
            let request = json!({ "subjects_filter": ">", "offset": subjects.len() });
            let page = self.link.request(&format!("STREAM.INFO.{name}"), &request)?;
            let Some(StreamInfo { state, total, .. }) = page else { return Ok(subjects) };
            let before = subjects.len();
            subjects.extend(state.subjects.into_keys());
            if subjects.len() == before || subjects.len() >= total {
                return Ok(subjects);
            }
        }
    }

    /// Lists the offsets of the topic's messages before `end`, with one request for each.
    fn offsets_before(&self, stream: &Stream, topic: &str, end: u64) -> Result<Vec<u64>> {
        let (mut offsets, mut next) = (Vec::new(), stream.first);
        while let Some(message) = stream.message_from(&self.link, topic, next)?
            && message.seq < end
        {
            offsets.push(message.seq);
            next = message.seq + 1;
        }
        Ok(offsets)
    }

    /// Has a consumer count the topic's messages from `start` on, which is the only quick way.
    /// Returns `None` if the stream takes no further consumer.
    fn count_by_consumer(&self, stream: &Stream, topic: &str, start: u64) -> Result<Option<u64>> {
        if !stream.keeps_what_is_acked() {
            return Ok(None);
        }
        let config = consumer_config(&self.link, stream, topic, None, false);
        match create(&self.link, stream, config, start) {
            Ok(info) => self.delete_consumer(&info).map(|()| Some(info.num_pending)),
            Err(error) if error.kind() == ErrorKind::Config => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// At any purge, an early 2.9 server forgets all that its consumers have not acked, and moves
    /// those of several subjects on. They would never get messages that the purge had kept.
    fn would_skip_after_a_purge(&self, stream: &Stream) -> Result<bool> {
        if self.link.client.is_server_compatible(2, 9, 25) {
            return Ok(false);
        }
        let is_at_work = |info: &ConsumerInfo| info.num_ack_pending > 0 || info.num_waiting > 0;
        Ok(stream
            .consumers(&self.link)?
            .iter()
            .any(|info| !stream.is_exclusive || is_at_work(info)))
    }

    /// Notes how far other clients have moved each group, which a purge would hide. It uses a
    /// connection of its own, because a request that the account may not make ends a link.
    fn note_positions(&self, stream: &Stream, topic: &str) -> Result<()> {
        let link = Link::for_writing(&self.link.config)?;
        for info in stream.consumers(&link)? {
            // Afterwards, so that what is kept was not removed when the floor passed it.
            let Some(stream) = Stream::called(&link, &stream.name, topic)? else { break };
            Group::of(&link, &stream, info)?.note_position(&link, &stream)?;
        }
        Ok(())
    }

    fn delete_consumer(&self, info: &ConsumerInfo) -> Result<()> {
        self.link.command(&format!("CONSUMER.DELETE.{}", info.path()), &Value::Null)
    }

    /// Deletes the consumer of `group`, unless a member is running.
    fn retire(&self, info: &ConsumerInfo, group: &str) -> Result<()> {
        presence::check_idle(&self.link, &info.path(), group)?;
        self.delete_consumer(info)
    }
}

fn position(group: &Group, stream: &Stream) -> Offsets {
    [(0, group.position(stream).unwrap_or(group.info.first_unacked().max(stream.first)))].into()
}

impl Admin for NatsAdmin {
    fn topics(&mut self) -> Result<Vec<String>> {
        let mut topics = Vec::new();
        for StreamInfo { mut config, .. } in self.link.list("STREAM.LIST")? {
            let has_wildcard = config.subjects.iter().any(|pattern| pattern.contains(['*', '>']));
            if has_wildcard && config.name != note::STREAM {
                topics.append(&mut self.subjects_in(&config.name)?);
            }
            topics.append(&mut config.subjects);
        }
        Ok(topics)
    }

    fn spans(&mut self, topic: &str) -> Result<Option<Spans>> {
        Ok(Stream::find(&self.link, topic)?.map(|stream| [(0, stream.first..stream.end)].into()))
    }

    fn count(&mut self, topic: &str, tail: Range<u64>) -> Result<u64> {
        if !self.counted.contains_key(topic) {
            let stream = self.stream(topic)?;
            if stream.is_exclusive || tail.is_empty() {
                return Ok(tail.end.saturating_sub(tail.start));
            }
            if let Some(count) = self.count_by_consumer(&stream, topic, tail.start)? {
                return Ok(count);
            }
            self.counted.insert(topic.to_owned(), self.offsets_before(&stream, topic, tail.end)?);
        }
        let offsets = &self.counted[topic];
        Ok((offsets.len() - offsets.partition_point(|&offset| offset < tail.start)) as u64)
    }

    fn lag(&mut self, topic: &str, group: &str, tail: Range<u64>) -> Result<u64> {
        let stream = self.stream(topic)?;
        if stream.is_log {
            return Ok(tail.end.saturating_sub(tail.start));
        }
        let (_, found) = Group::find(&self.link, &stream, group, topic)?;
        Ok(found.map_or(0, |found| found.info.unfinished()))
    }

    fn offsets_at(&mut self, topic: &str, _: &Spans, time: SystemTime) -> Result<Offsets> {
        let stream = self.stream(topic)?;
        let offset = first_where(stream.first..stream.end, |offset| {
            let message = stream.message_from(&self.link, topic, offset)?;
            Ok(message.is_none_or(|message| message.time.get() >= Some(time)))
        })?;
        Ok([(0, offset)].into())
    }

    fn groups(&mut self, topic: &str) -> Result<BTreeMap<String, Offsets>> {
        let stream = self.stream(topic)?;
        let mut groups = BTreeMap::new();
        for info in stream.consumers(&self.link)? {
            if let Some(name) = group::name_of(&stream, topic, &info) {
                groups.insert(name, position(&Group::of(&self.link, &stream, info)?, &stream));
            }
        }
        Ok(groups)
    }

    fn positions(&mut self, topic: &str, group: &str, _: &Spans) -> Result<Offsets> {
        let stream = self.stream(topic)?;
        let (_, found) = Group::find(&self.link, &stream, group, topic)?;
        Ok(found.map(|found| position(&found, &stream)).unwrap_or_default())
    }

    /// A consumer cannot be moved, so another with the same settings takes its place.
    fn seek(&mut self, topic: &str, group: &str, to: &Offsets, strict_order: bool) -> Result<()> {
        let (link, stream) = (&self.link, self.stream(topic)?);
        let Some(&start) = to.get(&0) else { return Ok(()) };
        let (name, found) = Group::find(link, &stream, group, topic)?;
        if stream.is_work_queue() || (found.is_some() && !stream.keeps_what_is_acked()) {
            let expected = "to be `limits`, for a group to be moved";
            return Err(stream.refusal(link, "retention", expected));
        }
        let config = match found {
            Some(Group { info, .. }) => {
                let old = link.request(&format!("CONSUMER.INFO.{}", info.path()), &Value::Null)?;
                let WholeConfig { mut config } =
                    old.ok_or_else(|| link.outage("the consumer is gone"))?;
                config.remove("opt_start_time");
                self.retire(&info, group)?;
                config.into()
            }
            None => consumer_config(link, &stream, topic, Some(&name), strict_order),
        };
        let info = create(link, &stream, config, start).map_err(|error| match error.kind() {
            ErrorKind::Unavailable => {
                error.at(format_args!("group `{group}` may have no position now"))
            }
            _ => error,
        })?;
        if stream.is_log {
            // The server would let retention pass the new position unnoticed.
            let mut done = std::iter::once(0..start).collect();
            Note::of(&info).add(link, &stream, &mut done, Some(info.delivered.consumer_seq))?;
        }
        Ok(())
    }

    fn check_purge(&mut self, topic: &str) -> Result<Readers> {
        let stream = self.stream(topic)?;
        if stream.config.deny_purge {
            return Err(stream.refusal(&self.link, "deny_purge", "to be false"));
        }
        let mut others = stream.consumers(&self.link)?;
        others.retain(|info| info.reads(topic) && group::name_of(&stream, topic, info).is_none());
        let position =
            |info: &ConsumerInfo| (info.name.clone(), [(0, info.first_unacked())].into());
        Ok(Readers {
            others: others.iter().map(position).collect(),
            groups_skip: !stream.is_log,
            ..Readers::default()
        })
    }

    fn purge(&mut self, topic: &str, before: &Offsets) -> Result<()> {
        let stream = self.stream(topic)?;
        let Some(&before) = before.get(&0) else { return Ok(()) };
        self.counted.clear();
        // A purge must work on a server that can store nothing more.
        if stream.is_log
            && let Err(error) = self.note_positions(&stream, topic)
        {
            tracing::debug!("cannot note the groups' positions: {error}");
        }
        if self.would_skip_after_a_purge(&stream)? {
            for offset in self.offsets_before(&stream, topic, before)? {
                let request = json!({ "seq": offset, "no_erase": true });
                self.link.command(&format!("STREAM.MSG.DELETE.{}", stream.name), &request)?;
            }
            return Ok(());
        }
        let mut request = json!({ "seq": before });
        if !stream.is_exclusive {
            request["filter"] = json!(topic);
        }
        self.link.command(&format!("STREAM.PURGE.{}", stream.name), &request)
    }

    /// Under interest retention, a message goes once no consumer is waiting for it.
    fn kept_only_for(&mut self, topic: &str, group: &str) -> Result<u64> {
        let stream = self.stream(topic)?;
        if stream.config.retention != RetentionPolicy::Interest {
            return Ok(0);
        }
        let (_, found) = Group::find(&self.link, &stream, group, topic)?;
        let Some(Group { info, .. }) = found else { return Ok(0) };
        let needs_them_too = |other: &ConsumerInfo| {
            let has_had_none = other.delivered.stream_seq < info.first_unacked();
            other.name != info.name && other.reads(topic) && has_had_none
        };
        let is_safe = stream.consumers(&self.link)?.iter().any(needs_them_too);
        Ok(if is_safe { 0 } else { info.unfinished() })
    }

    fn delete_group(&mut self, topic: &str, group: &str, _: &Spans) -> Result<()> {
        let (_, found) = Group::find(&self.link, &self.stream(topic)?, group, topic)?;
        found.map_or(Ok(()), |found| self.retire(&found.info, group))
    }
}
