//! What a group has truly finished, kept in a stream beside the topics.
//!
//! Each group has one note, and each member adds what it knows. A note names the time at which the
//! group's consumer was created, so that it does not vouch for the work of a later one.

use std::ops::Range;
use std::sync::Arc;

use async_nats::HeaderMap;
use async_nats::header::NATS_EXPECTED_LAST_SUBJECT_SEQUENCE;
use async_nats::jetstream::context::PublishErrorKind;
use base64::prelude::{BASE64_STANDARD, Engine};
use rangemap::RangeSet;
use serde_json::{Value, json};

use super::Config;
use super::group::{first_offered, first_unacked, has_delivered};
use super::link::{Link, number};
use super::stream::Stream;
use crate::error::Result;

pub(super) const STREAM: &str = "tuplewire~positions";
const SUBJECTS: &str = "tuplewire.positions";
/// Keeps a note far under the largest message. The earliest runs are those that move a position.
const MOST_RUNS: usize = 4096;

/// Where one group's note is.
pub(super) struct Note {
    subject: String,
    created: Value,
}

/// A note as it was read.
pub(super) struct Reading {
    /// Empty if the group has no note that names its consumer.
    pub done: RangeSet<u64>,
    /// What a note says that names another time of creation.
    doubtful: RangeSet<u64>,
    sequence: u64,
}

impl Note {
    /// `path` is `STREAM.CONSUMER`, and `info` describes that consumer.
    pub fn of(path: &str, info: &Value) -> Self {
        Self { subject: format!("{SUBJECTS}.{path}"), created: info["created"].clone() }
    }

    pub fn read(&self, link: &Link) -> Result<Reading> {
        let request = json!({ "last_by_subj": self.subject });
        let reply = link.request(&format!("STREAM.MSG.GET.{STREAM}"), &request)?;
        let message = &reply.unwrap_or_default()["message"];
        let (created, runs) = parse(message).unwrap_or_default();
        let (done, doubtful) = match created == self.created {
            true => (runs, RangeSet::new()),
            false => (RangeSet::new(), runs),
        };
        Ok(Reading { done, doubtful, sequence: number(&message["seq"]) })
    }

    /// Returns what is done, for a member that joins the consumer which `info` describes.
    ///
    /// Servers of 2.9 and 2.10 change a consumer's time of creation when they restart, so a note
    /// with another time may still be this consumer's. It counts as far as the server agrees: it
    /// can then stop a reader that was overtaken, and can never make one skip.
    pub fn recall(&self, link: &Link, info: &Value) -> Result<RangeSet<u64>> {
        let Reading { done, mut doubtful, .. } = self.read(link)?;
        if doubtful.is_empty() || !has_delivered(info) {
            return Ok(done);
        }
        doubtful.remove(first_unacked(info).min(u64::MAX - 1)..u64::MAX);
        doubtful.insert(0..first_offered(info));
        Ok(doubtful)
    }

    /// Replaces `last`. Returns `false` if another member did so first.
    pub fn write(
        &self,
        link: &Link,
        topic: &Stream,
        last: &Reading,
        done: &RangeSet<u64>,
    ) -> Result<bool> {
        if last.sequence == 0 {
            match Stream::called(link, STREAM, SUBJECTS)? {
                // Another group may have created it since this one joined.
                Some(notes) if notes.replicas() < topic.replicas() => secure(link, topic)?,
                Some(_) => {}
                None => {
                    let subjects = [format!("{SUBJECTS}.>")];
                    let config = json!({ "subjects": subjects, "max_msgs_per_subject": 1 });
                    Stream::create(link, STREAM, topic.replicas(), config)?;
                }
            }
        }
        let pair = |run: &Range<u64>| [run.start, run.end];
        let runs: Vec<_> = done.iter().take(MOST_RUNS).map(pair).collect();
        let note = json!({ "created": self.created, "done": runs }).to_string();
        let mut headers = HeaderMap::new();
        headers.insert(NATS_EXPECTED_LAST_SUBJECT_SEQUENCE, last.sequence.to_string());
        let sending =
            link.jetstream.publish_with_headers(self.subject.clone(), headers, note.into());
        match link.wait(async { sending.await?.await })? {
            Ok(_) => Ok(true),
            Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => Ok(false),
            Err(error) => Err(link.outage(error)),
        }
    }
}

fn parse(message: &Value) -> Option<(Value, RangeSet<u64>)> {
    let bytes = BASE64_STANDARD.decode(message["data"].as_str()?).ok()?;
    let note: Value = serde_json::from_slice(&bytes).ok()?;
    let runs = note["done"].as_array()?.iter().map(|run| number(&run[0])..number(&run[1]));
    Some((note["created"].clone(), runs.filter(|run| !run.is_empty()).collect()))
}

/// Makes the notes as safe as the stream of `topic`, or warns that they are not.
pub(super) fn secure(link: &Link, topic: &Stream) -> Result<()> {
    let Some(mut notes) = Stream::called(link, STREAM, SUBJECTS)? else { return Ok(()) };
    notes.warn_of_expiry("a group that retention overtakes may not notice");
    let (found, wanted) = (notes.replicas(), topic.replicas());
    if found < wanted {
        notes.config["num_replicas"] = json!(wanted);
        if let Err(error) = update(&link.config, &notes.config) {
            tracing::warn!(
                "stream `{STREAM}`: expected `num_replicas` to be {wanted}, as for `{}`, found {found}, \
                 and cannot raise it: {error}",
                topic.name
            );
        }
    }
    Ok(())
}

/// Uses a connection of its own, because a request that the account may not make ends a link.
fn update(client: &Arc<Config>, config: &Value) -> Result<()> {
    Link::for_writing(client)?.request(&format!("STREAM.UPDATE.{STREAM}"), config).map(drop)
}
