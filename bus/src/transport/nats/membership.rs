//! A consumer on the server: finding or creating it, and where it stands.

use std::sync::Arc;
use std::time::Duration;

use rangemap::RangeSet;
use serde_json::{Value, json};

use super::link::{Link, Stream, number};
use super::note::Note;
use super::session::Mark;
use super::{audit, undotted};
use crate::transport::Subscription;
use crate::{Error, ErrorKind, Result};

/// How long the server keeps the consumer of a reader that only looks, once that stops asking.
const LOOKER_LIFETIME: Duration = Duration::from_secs(60);

pub(super) struct Membership {
    pub link: Arc<Link>,
    pub topic: Arc<str>,
    pub stream: Stream,
    /// `STREAM.CONSUMER`, as requests name it.
    pub path: String,
    /// Set for the group's consumer, which wants acks, and not for a private one.
    pub note: Option<Note>,
    pub ack_wait: Duration,
    /// The last delivery before joining. `None` for a reader that has no position yet: it starts
    /// with whatever is the oldest message when it asks, which retention may change at any time.
    pub joined_at: Option<Mark>,
    /// What was done on joining.
    pub done: RangeSet<u64>,
    /// The offset store's position. Messages before it are done, whatever the server thinks.
    pub done_before: u64,
}

impl Membership {
    /// Joins the group, or makes a private consumer. `reached` is past the last message that this
    /// reader has had. Returns `None` if there is nothing to look at yet.
    pub fn join(
        link: Arc<Link>,
        subscription: &Subscription,
        reached: Option<u64>,
    ) -> Result<Option<Self>> {
        let topic = &subscription.topic;
        let mut stream = link.find_stream(topic)?;
        if stream.is_none() {
            subscription.warn_of_no_topic();
            stream = subscription
                .group
                .as_ref()
                .map(|_| link.find_or_create_stream(topic))
                .transpose()?;
        }
        let Some(stream) = stream else { return Ok(None) };
        let durable = subscription.group.as_deref().map(undotted);
        let group = durable.as_ref().map(|name| Group::find(&link, &stream, name));
        let group = group.transpose()?.flatten();
        let durable = durable.filter(|_| subscription.commits);

        let stored = subscription.resume_at(0, None)?;
        let committed = group.as_ref().and_then(|group| group.position(&stream));
        let position = stored.max(committed).max(reached.filter(|_| durable.is_none()));
        if let Some(wanted) = position.max(reached).filter(|&wanted| wanted > stream.end) {
            return Err(Error::beyond_end(topic, wanted, stream.end));
        }
        let start = position.unwrap_or(stream.first).max(1);
        let (info, mut done) = match group.filter(|_| durable.is_some()) {
            // The audit decides whether it is overtaken, as other members may know better.
            Some(group) => (group.info, group.noted),
            None if stream.is_log && start < stream.first => {
                return Err(Error::overtaken(topic, start, stream.first));
            }
            None => {
                (create(&link, &stream, subscription, durable.as_deref(), start)?, RangeSet::new())
            }
        };
        done.insert(0..start);

        let config = &info["config"];
        if durable.is_some()
            && (config["ack_policy"] != "explicit" || config["deliver_subject"].is_string())
        {
            let text = "the group's consumer exists, but is no pull consumer with explicit acks";
            return Err(link.error(ErrorKind::Config, text));
        }
        let path = format!("{}.{}", stream.name, info["name"].as_str().unwrap_or_default());
        Ok(Some(Self {
            topic: topic.clone(),
            note: durable.map(|_| Note::of(&path, &info)),
            ack_wait: Duration::from_nanos(number(&config["ack_wait"])),
            joined_at: (position.is_some() || start == stream.end).then(|| Mark {
                stream: number(&info["delivered"]["stream_seq"]).max(first_offered(&info) - 1),
                consumer: number(&info["delivered"]["consumer_seq"]),
            }),
            done,
            done_before: stored.unwrap_or(0),
            path,
            stream,
            link,
        }))
    }

    pub fn is_shared(&self) -> bool {
        self.note.is_some()
    }

    pub fn info(&self) -> Result<Value> {
        let info = self.link.request(&format!("CONSUMER.INFO.{}", self.path), &Value::Null)?;
        info.ok_or_else(|| self.link.outage("the consumer is gone"))
    }

    /// Asks for the oldest offset that the stream keeps.
    pub fn oldest(&self) -> Result<u64> {
        let stream = self.link.stream_called(&self.stream.name, &self.topic)?;
        stream.map(|stream| stream.first).ok_or_else(|| self.link.outage("the stream is gone"))
    }
}

/// A group's consumer, as it was found.
struct Group {
    info: Value,
    noted: RangeSet<u64>,
}

impl Group {
    fn find(link: &Link, stream: &Stream, name: &str) -> Result<Option<Self>> {
        let path = format!("{}.{name}", stream.name);
        let Some(info) = link.request(&format!("CONSUMER.INFO.{path}"), &Value::Null)? else {
            return Ok(None);
        };
        let mut noted = RangeSet::new();
        if stream.is_log {
            noted = Note::of(&path, &info).read(link)?.done;
        }
        Ok(Some(Self { info, noted }))
    }

    /// Returns `None` if the group has yet to be given a message.
    fn position(&self, stream: &Stream) -> Option<u64> {
        let floor = first_unacked(&self.info);
        if self.noted.is_empty() {
            return (number(&self.info["delivered"]["consumer_seq"]) > 0).then_some(floor);
        }
        let noted = audit::position(&self.noted);
        Some(if noted < stream.first { noted } else { noted.max(floor) })
    }
}

fn first_offered(info: &Value) -> u64 {
    number(&info["config"]["opt_start_seq"]).max(1)
}

/// Returns the server's idea of a consumer's position: every earlier message is acked or removed.
pub(super) fn first_unacked(info: &Value) -> u64 {
    number(&info["ack_floor"]["stream_seq"]).saturating_add(1).max(first_offered(info))
}

fn create(
    link: &Link,
    stream: &Stream,
    subscription: &Subscription,
    durable: Option<&str>,
    start: u64,
) -> Result<Value> {
    let nanos = |time: Duration| u64::try_from(time.as_nanos()).unwrap_or(u64::MAX);
    let mut config = json!({ "deliver_policy": "by_start_sequence", "opt_start_seq": start });
    if !stream.is_exclusive {
        config["filter_subject"] = json!(*subscription.topic);
    }
    let subject = match durable {
        Some(name) => {
            config["durable_name"] = json!(name);
            config["ack_policy"] = json!("explicit");
            config["ack_wait"] = json!(nanos(link.config.common.takeover));
            // Each member bounds what it holds, and counts attempts, for itself.
            config["max_ack_pending"] = json!(if subscription.strict_order { 1 } else { -1 });
            format!("CONSUMER.DURABLE.CREATE.{}.{name}", stream.name)
        }
        None => {
            config["ack_policy"] = json!("none");
            config["inactive_threshold"] = json!(nanos(LOOKER_LIFETIME));
            config["mem_storage"] = json!(true);
            format!("CONSUMER.CREATE.{}", stream.name)
        }
    };
    let info = link.request(&subject, &json!({ "stream_name": stream.name, "config": config }))?;
    info.ok_or_else(|| link.outage("the stream is gone"))
}
