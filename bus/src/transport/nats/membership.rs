//! A consumer on the server: finding or creating it, and where it stands.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rangemap::RangeSet;
use serde_json::{Value, json};

use super::group::{self, Group};
use super::link::Link;
use super::note::Note;
use super::reply::{AckPolicy, ConsumerInfo, DeliverPolicy};
use super::session::Mark;
use super::stream::Stream;
use crate::error::{Error, Result};
use crate::threads::after;
use crate::transport::Subscription;
use crate::transport::creation::gone;

/// How long a cluster gets to correct a stream's end: a new leader may answer before it has caught up.
const CATCHING_UP: Duration = Duration::from_secs(3);
/// How long after a look at the stream it is taken to be the same one.
const FRESH: Duration = Duration::from_millis(100);
/// How long the server keeps the consumer of a reader that only looks, once that stops asking.
const LOOKER_LIFETIME: Duration = Duration::from_secs(60);

pub(super) struct Membership {
    pub link: Arc<Link>,
    pub subscription: Subscription,
    pub stream: Stream,
    /// `STREAM.CONSUMER`, as requests name it.
    pub path: String,
    /// Set for the group's consumer, which wants acks, and not for a private one.
    pub note: Option<Note>,
    /// The consumer, as it was on joining.
    pub joined: ConsumerInfo,
    /// Whether the consumer was paused when it was last asked about.
    is_paused: AtomicBool,
    pub ack_wait: Duration,
    /// When the stream was last found to be the one that is read.
    confirmed: Mutex<Instant>,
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
        let Some(mut stream) = Stream::find(&link, topic)? else {
            if subscription.group.is_some() {
                return Err(link.outage(gone(topic)));
            }
            subscription.warn_of_no_topic();
            return Ok(None);
        };
        let confirmed = Mutex::new(Instant::now());
        subscription.recognize(Some(stream.incarnation.clone()))?;
        stream.check_subjects(&link, topic)?;
        let find = |group: &str| Group::find(&link, &stream, group, topic);
        let (durable, group) = subscription.group.as_deref().map(find).transpose()?.unzip();
        let (durable, group) = (durable.filter(|_| subscription.commits), group.flatten());
        if durable.is_none() && stream.is_work_queue() {
            let expected =
                "to keep what is read, for a reader that has no group or does not commit";
            return Err(stream.refusal(&link, "retention", expected));
        }

        let stored = subscription.stored(0)?;
        let committed = group.as_ref().and_then(|group| group.position(&stream));
        let position =
            subscription.later(0, stored, committed).max(reached.filter(|_| durable.is_none()));
        let patience =
            after(if stream.config.num_replicas > 1 { CATCHING_UP } else { Duration::ZERO });
        while let Some(wanted) = position.max(reached).filter(|&wanted| wanted > stream.end) {
            if Instant::now() >= patience {
                return Err(Error::beyond_end(topic, wanted, stream.end));
            }
            std::thread::sleep(FRESH);
            stream = look_again(&link, subscription, &stream)?;
        }
        let start = position.unwrap_or(stream.first).max(1);
        let (info, mut done) = match group.filter(|_| durable.is_some()) {
            // The audit decides whether it is overtaken, as other members may know better.
            Some(group) => (group.info, group.noted.done),
            None if stream.is_log && start < stream.first => {
                return Err(Error::overtaken(topic, start, stream.first));
            }
            None => {
                if durable.is_some() && reached.is_some() && position.is_none() {
                    subscription.warn_of_no_position();
                }
                let config = consumer_config(
                    &link,
                    &stream,
                    topic,
                    durable.as_deref(),
                    subscription.strict_order,
                );
                (create(&link, &stream, config, start)?, RangeSet::new())
            }
        };
        done.insert(0..start);

        if durable.is_some() {
            group::check(&link, &stream, topic, &info)?;
        }
        Ok(Some(Self {
            subscription: subscription.clone(),
            note: durable.map(|_| Note::of(&info)),
            ack_wait: Duration::from_nanos(info.config.ack_wait),
            confirmed,
            joined_at: (position.is_some() || start == stream.end).then(|| Mark {
                stream: info.delivered.stream_seq.max(info.first_offered() - 1),
                consumer: info.delivered.consumer_seq,
                time: None,
            }),
            done,
            done_before: stored.unwrap_or(0),
            is_paused: AtomicBool::new(false),
            path: info.path(),
            joined: info,
            stream,
            link,
        }))
    }

    pub fn is_shared(&self) -> bool {
        self.note.is_some()
    }

    /// Asks about the consumer, and fails if its settings have become unsound.
    pub fn info(&self) -> Result<ConsumerInfo> {
        let info = self.link.consumer(&self.path)?;
        let info = info.ok_or_else(|| self.link.outage("the consumer is gone"))?;
        let was_paused = self.is_paused.swap(info.paused, Ordering::Relaxed);
        if info.paused && !was_paused {
            tracing::warn!("{} is paused, so it gives no messages until it resumes", info.title());
        }
        if self.is_shared() && info.config != self.joined.config {
            group::check(&self.link, &self.stream, &self.subscription.topic, &info)?;
        }
        Ok(info)
    }

    /// Asks for the oldest offset that the stream keeps, and fails if the stream was replaced.
    pub fn oldest(&self) -> Result<u64> {
        let asked = Instant::now();
        let stream = look_again(&self.link, &self.subscription, &self.stream)?;
        *self.confirmed.lock() = asked;
        Ok(stream.first)
    }

    /// Fails if the stream was replaced, unless it was looked at just now. Deliveries and acks name
    /// a stream and a number, and so would pass for those of its successor.
    pub fn confirm(&self) -> Result<()> {
        let is_fresh = self.confirmed.lock().elapsed() < FRESH;
        if is_fresh { Ok(()) } else { self.oldest().map(drop) }
    }
}

fn look_again(link: &Link, subscription: &Subscription, known: &Stream) -> Result<Stream> {
    let stream = Stream::called(link, &known.name, &subscription.topic)?;
    let stream = stream.ok_or_else(|| link.outage(gone(&subscription.topic)))?;
    subscription.recognize(Some(stream.incarnation.clone()))?;
    if (stream.is_exclusive, stream.is_log) != (known.is_exclusive, known.is_log) {
        return Err(link.outage("the stream's settings have changed"));
    }
    Ok(stream)
}

/// Returns the settings of a new consumer, but for its start. With no `durable` name it is private.
pub(super) fn consumer_config(
    link: &Link,
    stream: &Stream,
    topic: &str,
    durable: Option<&str>,
    strict_order: bool,
) -> Value {
    let nanos = |time: Duration| u64::try_from(time.as_nanos()).unwrap_or(u64::MAX);
    let mut config = match durable {
        Some(name) => json!({
            "durable_name": name,
            "ack_policy": AckPolicy::Explicit,
            "ack_wait": nanos(link.config.common.takeover),
            // Each member bounds what it holds, and counts attempts, for itself.
            "max_ack_pending": if strict_order { 1 } else { -1 },
        }),
        None => json!({
            "ack_policy": AckPolicy::None,
            "inactive_threshold": stream.config.consumer_limits.inactive_threshold.clamp(nanos(LOOKER_LIFETIME)),
            "mem_storage": true,
        }),
    };
    if !stream.is_exclusive {
        config["filter_subject"] = json!(topic);
    }
    config
}

/// Creates a consumer that starts at the offset `start`, and describes it.
pub(super) fn create(
    link: &Link,
    stream: &Stream,
    mut config: Value,
    start: u64,
) -> Result<ConsumerInfo> {
    // A work queue holds only what is not done, and allows no other start.
    if stream.is_work_queue() {
        config["deliver_policy"] = json!(DeliverPolicy::All);
    } else {
        config["deliver_policy"] = json!(DeliverPolicy::ByStartSequence);
        config["opt_start_seq"] = json!(start);
    }
    let subject = match config["durable_name"].as_str() {
        Some(name) => format!("CONSUMER.DURABLE.CREATE.{}.{name}", stream.name),
        None => format!("CONSUMER.CREATE.{}", stream.name),
    };
    // Without the action, this would change a consumer that another reader has just created.
    let request = json!({ "stream_name": stream.name, "config": config, "action": "create" });
    let info = match link.request::<ConsumerInfo>(&subject, &request)? {
        Some(info) if info.created.is_unset() => link.consumer(&info.path())?,
        info => info,
    };
    info.ok_or_else(|| link.outage("the stream is gone"))
}
