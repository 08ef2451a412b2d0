//! A consumer on the server: finding or creating it, and noticing when it skips.
//!
//! JetStream passes over messages that retention has removed and says nothing. Its counters give
//! it away: each first delivery advances the stream's sequence and the consumer's by one, and a
//! redelivery only the consumer's, so the stream's gains ground only by skipping.
//!
//! When retention removes a message that was delivered and given back, the server counts it as
//! acked. So the last member to leave notes the true position in the consumer's description.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::link::{Link, Stream, number};
use super::undotted;
use crate::transport::Subscription;
use crate::{Error, ErrorKind, Result};

/// How long the server keeps the consumer of a reader that only looks, once that stops asking.
const LOOKER_LIFETIME: Duration = Duration::from_secs(60);

const NOTE: &str = "tuplewire:";

/// The two sequence numbers of a first delivery.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub stream: u64,
    pub consumer: u64,
}

impl Mark {
    /// Returns whether messages were passed over between `earlier` and this.
    pub fn skips_from(self, earlier: Self) -> bool {
        self.stream.saturating_sub(earlier.stream) > self.consumer.saturating_sub(earlier.consumer)
    }
}

pub(super) struct Membership {
    pub link: Arc<Link>,
    pub stream: Stream,
    /// `STREAM.CONSUMER`, as requests name it.
    pub path: String,
    /// Whether this is the group's consumer, which wants acks, or a private one.
    pub is_shared: bool,
    pub ack_wait: Duration,
    /// The last delivery before joining.
    pub joined_at: Mark,
    /// Where reading goes on.
    pub floor: u64,
    /// The offset store's position. Messages before it are done, whatever the server thinks.
    pub done_before: u64,
}

impl Membership {
    /// Joins the group, or makes a private consumer that goes on at `resume`. Returns `None` if
    /// there is nothing to look at yet.
    pub fn join(
        link: Arc<Link>,
        subscription: &Subscription,
        resume: Option<u64>,
    ) -> Result<Option<Self>> {
        let topic = &*subscription.topic;
        let stream = match &subscription.group {
            Some(_) => link.find_or_create_stream(topic)?,
            None => match link.find_stream(topic)? {
                Some(stream) => stream,
                None => return Ok(None),
            },
        };
        let durable = subscription.group.as_deref().map(undotted);
        let existing = match &durable {
            Some(name) => {
                link.request(&format!("CONSUMER.INFO.{}.{name}", stream.name), &Value::Null)?
            }
            None => None,
        };
        let committed = existing
            .as_ref()
            .map(|info| noted_position(info).unwrap_or_else(|| first_unacked(info)));
        let durable = durable.filter(|_| subscription.commits);
        let resume = resume.filter(|_| durable.is_none());
        let floor =
            subscription.resume_at(0, committed)?.max(resume).unwrap_or(stream.first).max(1);
        if floor > stream.end {
            return Err(Error::beyond_end(topic, floor, stream.end));
        }
        if stream.exclusive && floor < stream.first {
            return Err(Error::overtaken(topic, floor, stream.first));
        }
        let info = match existing.filter(|_| durable.is_some()) {
            Some(info) => info,
            None => create(&link, &stream, subscription, durable.as_deref(), floor)?,
        };
        let config = &info["config"];
        if durable.is_some()
            && (config["ack_policy"] != "explicit" || config["deliver_subject"].is_string())
        {
            let text = "the group's consumer exists, but is no pull consumer with explicit acks";
            return Err(link.error(ErrorKind::Config, text));
        }
        let joined_at = Mark {
            stream: number(&info["delivered"]["stream_seq"]).max(start(&info) - 1),
            consumer: number(&info["delivered"]["consumer_seq"]),
        };
        Ok(Some(Self {
            path: format!("{}.{}", stream.name, info["name"].as_str().unwrap_or_default()),
            is_shared: durable.is_some(),
            ack_wait: Duration::from_nanos(number(&config["ack_wait"])),
            joined_at,
            floor,
            done_before: subscription.resume_at(0, None)?.unwrap_or(0),
            stream,
            link,
        }))
    }

    pub fn info(&self) -> Result<Value> {
        let info = self.link.request(&format!("CONSUMER.INFO.{}", self.path), &Value::Null)?;
        info.ok_or_else(|| self.link.outage("the consumer is gone"))
    }

    /// Notes that the group stands at `position`, if the `held` messages are all that is unacked.
    pub fn note_position(&self, position: u64, held: usize) -> Result<()> {
        let mut info = self.info()?;
        let description = info["config"]["description"].as_str();
        if number(&info["num_ack_pending"]) != held as u64
            || description.is_some_and(|text| !text.starts_with(NOTE))
        {
            return Ok(());
        }
        info["config"]["description"] = json!(format!("{}{position}", note_prefix(&info)));
        let request = json!({ "stream_name": self.stream.name, "config": info["config"] });
        self.link.request(&format!("CONSUMER.DURABLE.CREATE.{}", self.path), &request).map(drop)
    }

    /// Fails if retention explains a skip from `wanted`. A message deleted by hand does not.
    pub fn check_skip(&self, topic: &str, wanted: u64) -> Result<()> {
        match self.link.find_stream(topic)? {
            Some(stream) if stream.first > wanted => {
                Err(Error::overtaken(topic, wanted, stream.first))
            }
            _ => Ok(()),
        }
    }
}

/// A note is good until the next delivery, so it names the last one.
fn note_prefix(info: &Value) -> String {
    format!("{NOTE} after delivery {}, next offset ", number(&info["delivered"]["consumer_seq"]))
}

fn noted_position(info: &Value) -> Option<u64> {
    info["config"]["description"].as_str()?.strip_prefix(&note_prefix(info))?.parse().ok()
}

fn start(info: &Value) -> u64 {
    number(&info["config"]["opt_start_seq"]).max(1)
}

/// Returns a consumer's position: every earlier message is acked.
pub(super) fn first_unacked(info: &Value) -> u64 {
    number(&info["ack_floor"]["stream_seq"]).saturating_add(1).max(start(info))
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
    if !stream.exclusive {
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
