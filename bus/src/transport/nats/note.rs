//! What a group has truly finished, kept in a stream beside the topics.
//!
//! Each group has one note, and each member adds what it knows. A note names the time at which the
//! group's consumer was created, so that it does not vouch for the work of a later one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use async_nats::HeaderMap;
use async_nats::header::NATS_EXPECTED_LAST_SUBJECT_SEQUENCE;
use async_nats::jetstream::context::PublishErrorKind;
use rangemap::RangeSet;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Config;
use super::link::Link;
use super::reply::{ConsumerInfo, MessageReply, Time, WholeConfig};
use super::stream::Stream;
use crate::error::Result;

pub(super) const STREAM: &str = "tuplewire~positions";
const SUBJECTS: &str = "tuplewire.positions";
/// Keeps a note far under the largest message. The earliest runs are those that move a position.
const MOST_RUNS: usize = 4096;

/// Where one group's note is.
pub(super) struct Note {
    subject: String,
    created: Time,
    /// Whether the stream of the notes has been seen whole.
    has_stream: AtomicBool,
}

/// What a note says.
#[derive(Default)]
pub(super) struct Content {
    pub done: RangeSet<u64>,
    /// How many deliveries the consumer had made, if the writer left the group as it wrote this.
    pub deliveries: Option<u64>,
}

/// A note as it is stored.
#[derive(Deserialize, Serialize)]
struct Text {
    created: Time,
    /// The start of each run of offsets, and one past its end.
    done: Vec<(u64, u64)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    deliveries: Option<u64>,
}

/// A note as it was read.
#[derive(Default)]
struct Reading {
    content: Content,
    /// Whether it names this consumer's time of creation.
    is_ours: bool,
    /// Its number in the stream, or 0 if there is no note.
    sequence: u64,
}

/// Returns the first offset that is not in `done`.
pub(super) fn position(done: &RangeSet<u64>) -> u64 {
    done.get(&0).map_or(0, |run| run.end)
}

impl Note {
    pub fn of(info: &ConsumerInfo) -> Self {
        let subject = format!("{SUBJECTS}.{}", info.path());
        Self { subject, created: info.created.clone(), has_stream: false.into() }
    }

    fn read(&self, link: &Link) -> Result<Reading> {
        // A server of 2.9 crashes if it is asked for a message of a stream that it is still creating.
        if !self.has_stream.load(Relaxed) && Stream::called(link, STREAM, SUBJECTS)?.is_none() {
            return Ok(Reading::default());
        }
        self.has_stream.store(true, Relaxed);
        let request = json!({ "last_by_subj": self.subject });
        let reply = link.request(&format!("STREAM.MSG.GET.{STREAM}"), &request)?;
        let Some(MessageReply { message }) = reply else { return Ok(Reading::default()) };
        let mut reading = Reading { sequence: message.seq, ..Reading::default() };
        if let Ok(Text { created, done, deliveries }) = serde_json::from_slice(&message.payload) {
            let runs = done.into_iter().map(|(start, end)| start..end);
            reading.content =
                Content { done: runs.filter(|run| !run.is_empty()).collect(), deliveries };
            reading.is_ours = created == self.created;
        }
        Ok(reading)
    }

    /// Returns what is done, for a member that joins the consumer which `info` describes.
    ///
    /// Servers of 2.9 and 2.10 change a consumer's time of creation when they restart, so a note
    /// with another time may still be this consumer's. It counts as far as the server agrees: it
    /// can then stop a reader that was overtaken, and can never make one skip.
    pub fn recall(&self, link: &Link, info: &ConsumerInfo) -> Result<Content> {
        let Reading { mut content, is_ours, .. } = self.read(link)?;
        if is_ours || content.done.is_empty() {
            return Ok(content);
        }
        if !info.has_delivered() {
            return Ok(Content::default());
        }
        content.done.remove(info.first_unacked().min(u64::MAX - 1)..u64::MAX);
        content.done.insert(0..info.first_offered());
        Ok(content)
    }

    /// Adds `done` to the note, and the note to `done`. See [`Content::deliveries`].
    pub fn add(
        &self,
        link: &Link,
        topic: &Stream,
        done: &mut RangeSet<u64>,
        deliveries: Option<u64>,
    ) -> Result<()> {
        loop {
            let Reading { content, is_ours, sequence } = self.read(link)?;
            if is_ours {
                done.extend(content.done.iter().cloned());
                if *done == content.done && deliveries == content.deliveries {
                    return Ok(());
                }
            }
            if sequence == 0 {
                provide_stream(link, topic)?;
            }
            let runs = done.iter().take(MOST_RUNS).map(|run| (run.start, run.end));
            let text = Text { created: self.created.clone(), done: runs.collect(), deliveries };
            if self.replace(link, sequence, &text)? {
                return Ok(());
            }
        }
    }

    /// Replaces the note numbered `sequence`. Returns `false` if another member did so first.
    fn replace(&self, link: &Link, sequence: u64, text: &Text) -> Result<bool> {
        let mut headers = HeaderMap::new();
        headers.insert(NATS_EXPECTED_LAST_SUBJECT_SEQUENCE, sequence.to_string());
        let payload = json!(text).to_string().into();
        let sending = link.jetstream.publish_with_headers(self.subject.clone(), headers, payload);
        match link.wait(async { sending.await?.await })? {
            Ok(_) => Ok(true),
            Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => Ok(false),
            Err(error) => Err(link.outage(error)),
        }
    }
}

/// Creates the stream of the notes if it is missing, as safe as the stream of `topic`.
fn provide_stream(link: &Link, topic: &Stream) -> Result<()> {
    match Stream::called(link, STREAM, SUBJECTS)? {
        // Another group may have created it since this one joined.
        Some(notes) if notes.config.num_replicas < topic.config.num_replicas => secure(link, topic),
        Some(_) => Ok(()),
        None => {
            let config =
                json!({ "subjects": [format!("{SUBJECTS}.>")], "max_msgs_per_subject": 1 });
            Stream::create(link, STREAM, topic.config.num_replicas, config)?;
            tracing::info!("created the stream `{STREAM}`");
            Ok(())
        }
    }
}

/// Makes the notes as safe as the stream of `topic`, or warns that they are not.
pub(super) fn secure(link: &Link, topic: &Stream) -> Result<()> {
    let Some(notes) = Stream::called(link, STREAM, SUBJECTS)? else { return Ok(()) };
    notes.warn_of_expiry("a group that retention overtakes may not notice");
    let (found, wanted) = (notes.config.num_replicas, topic.config.num_replicas);
    if found < wanted
        && let Err(error) = set_replicas(&link.config, wanted)
    {
        tracing::warn!(
            "stream `{STREAM}`: expected `num_replicas` to be {wanted}, as for `{}`, found {found}, \
             and cannot raise it: {error}",
            topic.name
        );
    }
    Ok(())
}

/// Uses a connection of its own, because a request that the account may not make ends a link.
fn set_replicas(client: &Arc<Config>, count: u64) -> Result<()> {
    let link = Link::for_writing(client)?;
    let found = link.request(&format!("STREAM.INFO.{STREAM}"), &Value::Null)?;
    let Some(WholeConfig { mut config }) = found else { return Ok(()) };
    config.insert("num_replicas".to_owned(), json!(count));
    link.command(&format!("STREAM.UPDATE.{STREAM}"), &config.into())
}
