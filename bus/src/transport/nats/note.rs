//! What a group has truly finished, kept in a stream beside the topics.
//!
//! Each group has one note, and each member adds what it knows. A note names the time at which the
//! group's consumer was created, so it does not outlive that consumer.

use std::ops::Range;

use async_nats::HeaderMap;
use async_nats::header::NATS_EXPECTED_LAST_SUBJECT_SEQUENCE;
use async_nats::jetstream::context::PublishErrorKind;
use base64::prelude::{BASE64_STANDARD, Engine};
use rangemap::RangeSet;
use serde_json::{Value, json};

use super::link::{Link, number};
use crate::Result;

const STREAM: &str = "tuplewire~positions";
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
    /// Empty if the group has no note.
    pub done: RangeSet<u64>,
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
        Ok(Reading {
            done: self.parse(message).unwrap_or_default(),
            sequence: number(&message["seq"]),
        })
    }

    fn parse(&self, message: &Value) -> Option<RangeSet<u64>> {
        let bytes = BASE64_STANDARD.decode(message["data"].as_str()?).ok()?;
        let note: Value = serde_json::from_slice(&bytes).ok()?;
        let runs = note["done"].as_array().filter(|_| note["created"] == self.created)?;
        let runs = runs.iter().map(|run| number(&run[0])..number(&run[1]));
        Some(runs.filter(|run| !run.is_empty()).collect())
    }

    /// Replaces `last`. Returns `false` if another member did so first.
    pub fn write(&self, link: &Link, last: &Reading, done: &RangeSet<u64>) -> Result<bool> {
        if last.sequence == 0 && link.stream_called(STREAM, SUBJECTS)?.is_none() {
            let subjects = [format!("{SUBJECTS}.>")];
            link.create_stream(STREAM, json!({ "subjects": subjects, "max_msgs_per_subject": 1 }))?;
        }
        let pair = |run: &Range<u64>| [run.start, run.end];
        let runs: Vec<_> = done.iter().take(MOST_RUNS).map(pair).collect();
        let note = json!({ "created": self.created, "done": runs }).to_string();
        let mut headers = HeaderMap::new();
        headers.insert(NATS_EXPECTED_LAST_SUBJECT_SEQUENCE, last.sequence.to_string());
        let sending =
            link.jetstream.publish_with_headers(self.subject.clone(), headers, note.into());
        match link.runtime.block_on(async { sending.await?.await }) {
            Ok(_) => Ok(true),
            Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => Ok(false),
            Err(error) => Err(link.outage(error)),
        }
    }
}
