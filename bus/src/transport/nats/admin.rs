//! An operator's work on JetStream.

use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::{Value, json};

use super::group::{Group, first_unacked};
use super::link::{Link, number, time_in};
use super::membership::{consumer_config, create};
use super::note::{self, Note};
use super::stream::{Stream, covers, filters};
use super::{Config, presence};
use crate::error::{ErrorKind, Result};
use crate::transport::admin::{Admin, Offsets, Spans, busy, first_where, no_topic};

pub(super) struct NatsAdmin(Link);

impl NatsAdmin {
    pub fn new(config: &Arc<Config>) -> Result<Self> {
        Link::for_writing(config).map(Self)
    }

    fn stream(&self, topic: &str) -> Result<Stream> {
        Stream::find(&self.0, topic)?.ok_or_else(|| no_topic(topic))
    }

    /// Lists the subjects that the stream called `name` has messages of.
    fn subjects_in(&self, name: &str) -> Result<Vec<String>> {
        let mut subjects = Vec::new();
        loop {
            let request = json!({ "subjects_filter": ">", "offset": subjects.len() });
            let page =
                self.0.request(&format!("STREAM.INFO.{name}"), &request)?.unwrap_or_default();
            let before = subjects.len();
            subjects.extend(
                page["state"]["subjects"]
                    .as_object()
                    .into_iter()
                    .flat_map(|page| page.keys().cloned()),
            );
            if subjects.len() == before || subjects.len() as u64 >= number(&page["total"]) {
                return Ok(subjects);
            }
        }
    }

    /// Returns the topic's first message from `offset` on.
    fn message_from(&self, stream: &Stream, topic: &str, offset: u64) -> Result<Option<Value>> {
        let filter = if stream.is_exclusive { ">" } else { topic };
        let request = json!({ "seq": offset, "next_by_subj": filter });
        let reply = self.0.request(&format!("STREAM.MSG.GET.{}", stream.name), &request)?;
        Ok(reply.map(|mut reply| reply["message"].take()))
    }

    /// At any purge, an early 2.9 server forgets all that its consumers have not acked, and moves
    /// those of several subjects on. They would never get messages that the purge had kept.
    fn would_skip_after_a_purge(&self, stream: &Stream) -> Result<bool> {
        if self.0.client.is_server_compatible(2, 9, 25) {
            return Ok(false);
        }
        let consumers = self.0.list(&format!("CONSUMER.LIST.{}", stream.name), "consumers")?;
        let is_at_work =
            |info: &Value| number(&info["num_ack_pending"]) + number(&info["num_waiting"]) > 0;
        Ok(consumers.iter().any(|info| !stream.is_exclusive || is_at_work(info)))
    }

    fn delete_singly(&self, stream: &Stream, topic: &str, before: u64) -> Result<()> {
        let mut offset = stream.first;
        while let Some(message) = self.message_from(stream, topic, offset)? {
            offset = number(&message["seq"]);
            if !(stream.first..before).contains(&offset) {
                break;
            }
            let request = json!({ "seq": offset, "no_erase": true });
            self.0.request(&format!("STREAM.MSG.DELETE.{}", stream.name), &request)?;
            offset += 1;
        }
        Ok(())
    }

    fn delete_consumer(&self, stream: &Stream, name: &str) -> Result<()> {
        self.0.request(&format!("CONSUMER.DELETE.{}.{name}", stream.name), &Value::Null).map(drop)
    }

    /// Deletes the consumer called `name`, unless a member of its `group` is running.
    fn retire(&self, stream: &Stream, name: &str, group: &str) -> Result<()> {
        if presence::has_member(&self.0, &format!("{}.{name}", stream.name))? {
            return Err(busy(group));
        }
        self.delete_consumer(stream, name)
    }
}

impl Admin for NatsAdmin {
    fn topics(&mut self) -> Result<Vec<String>> {
        let mut topics = Vec::new();
        for info in self.0.list("STREAM.LIST", "streams")? {
            let name = info["config"]["name"].as_str().unwrap_or_default();
            let patterns = info["config"]["subjects"].as_array().into_iter().flatten();
            let patterns: Vec<_> = patterns.filter_map(Value::as_str).collect();
            if name != note::STREAM && patterns.iter().any(|pattern| pattern.contains(['*', '>'])) {
                topics.append(&mut self.subjects_in(name)?);
            }
            topics.extend(patterns.into_iter().map(str::to_owned));
        }
        Ok(topics)
    }

    fn spans(&mut self, topic: &str) -> Result<Option<Spans>> {
        Ok(Stream::find(&self.0, topic)?.map(|stream| [(0, stream.first..stream.end)].into()))
    }

    fn create(&mut self, topic: &str) -> Result<()> {
        Stream::find_or_create(&self.0, topic).map(drop)
    }

    /// Only a consumer can count one subject's part of a stream, so one is made for the moment.
    fn count(&mut self, topic: &str, tail: Range<u64>) -> Result<u64> {
        let stream = self.stream(topic)?;
        if stream.is_exclusive || stream.is_work_queue() || tail.is_empty() {
            return Ok(tail.end.saturating_sub(tail.start));
        }
        let config = consumer_config(&self.0, &stream, topic, None, false);
        let info = create(&self.0, &stream, config, tail.start)?;
        self.delete_consumer(&stream, info["name"].as_str().unwrap_or_default())?;
        Ok(number(&info["num_pending"]))
    }

    fn lag(&mut self, topic: &str, group: &str, tail: Range<u64>) -> Result<u64> {
        let stream = self.stream(topic)?;
        if stream.is_log {
            return Ok(tail.end.saturating_sub(tail.start));
        }
        let found = Group::find(&self.0, &stream, group, topic)?.1;
        Ok(found.map_or(0, |Group { info, .. }| {
            number(&info["num_pending"]) + number(&info["num_ack_pending"])
        }))
    }

    fn offsets_at(&mut self, topic: &str, _: &Spans, time: SystemTime) -> Result<Offsets> {
        let stream = self.stream(topic)?;
        let offset = first_where(stream.first..stream.end, |offset| {
            let message = self.message_from(&stream, topic, offset)?;
            Ok(message.is_none_or(|message| time_in(&message["time"]) >= Some(time)))
        })?;
        Ok([(0, offset)].into())
    }

    fn groups(&mut self, topic: &str) -> Result<Vec<String>> {
        let stream = self.stream(topic)?;
        let mut groups = Vec::new();
        for info in self.0.list(&format!("CONSUMER.LIST.{}", stream.name), "consumers")? {
            let Some(name) = info["config"]["durable_name"].as_str() else { continue };
            let filters = filters(&info);
            if filters == [topic]
                || (stream.is_exclusive && filters.iter().any(|filter| covers(filter, topic)))
            {
                groups
                    .push(name.split_once("~~").map_or(name, |(group, _)| group).replace('~', "."));
            }
        }
        Ok(groups)
    }

    fn positions(&mut self, topic: &str, group: &str, _: &Spans) -> Result<Offsets> {
        let stream = self.stream(topic)?;
        let found = Group::find(&self.0, &stream, group, topic)?.1;
        let position = |found: Group| {
            found.position(&stream).unwrap_or(first_unacked(&found.info).max(stream.first))
        };
        Ok(found.map(|found| (0, position(found))).into_iter().collect())
    }

    /// A consumer cannot be moved, so another with the same settings takes its place.
    fn seek(&mut self, topic: &str, group: &str, to: &Offsets, strict_order: bool) -> Result<()> {
        let (link, stream) = (&self.0, self.stream(topic)?);
        let Some(&start) = to.get(&0) else { return Ok(()) };
        let (name, found) = Group::find(link, &stream, group, topic)?;
        if stream.is_work_queue() || (found.is_some() && stream.config["retention"] != "limits") {
            return Err(stream.refusal(
                link,
                "retention",
                "to be `limits`, for a group to be moved",
            ));
        }
        let config = match found {
            Some(Group { mut info, .. }) => {
                self.retire(&stream, &name, group)?;
                let mut config = info["config"].take();
                config.as_object_mut().map(|config| config.remove("opt_start_time"));
                config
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
            let note = Note::of(&format!("{}.{name}", stream.name), &info);
            note.write(link, &stream, &note.read(link)?, &std::iter::once(0..start).collect())?;
        }
        Ok(())
    }

    fn purge(&mut self, topic: &str, before: &Offsets) -> Result<()> {
        let stream = self.stream(topic)?;
        let Some(before) = before.get(&0) else { return Ok(()) };
        if stream.config["deny_purge"] == true {
            return Err(stream.refusal(&self.0, "deny_purge", "to be false"));
        }
        if self.would_skip_after_a_purge(&stream)? {
            return self.delete_singly(&stream, topic, *before);
        }
        let mut request = json!({ "seq": before });
        if !stream.is_exclusive {
            request["filter"] = json!(topic);
        }
        self.0.request(&format!("STREAM.PURGE.{}", stream.name), &request).map(drop)
    }

    fn delete_group(&mut self, topic: &str, group: &str, _: &Spans) -> Result<()> {
        let stream = self.stream(topic)?;
        self.retire(&stream, &Group::find(&self.0, &stream, group, topic)?.0, group)
    }
}
