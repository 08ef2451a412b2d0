//! The messages that a worker has been sent and has not finished.

use std::fmt::Display;

use bytes::Bytes;
use tuplewire::Schema;

use super::answer::{Part, PartKind};
use crate::error::{Error, ErrorKind};
use crate::message::Message;
use crate::pipeline::{Emitter, Input};
use crate::subscriber::Verdict;

const LONGEST_REASON: usize = 1024;
/// About what a unit takes beside its content.
const BOOKKEEPING: usize = 256;

/// One message of the protocol: a line of JSON, or a blob.
pub(super) struct Unit {
    pub input: Input,
    pub content: Bytes,
    /// The type of a line.
    pub schema: Option<Schema>,
    pub has_checksum: bool,
}

impl Unit {
    fn key(&self) -> Option<&[u8]> {
        self.input.message.key()
    }
}

#[derive(Default)]
pub(super) struct OpenBatch {
    units: Vec<Unit>,
    bytes: usize,
    /// Whether any unit has a checksum, and whether their keys differ.
    has_checksum: bool,
    mixes_keys: bool,
}

impl OpenBatch {
    pub fn push(&mut self, unit: Unit) {
        self.bytes += unit.content.len() + BOOKKEEPING;
        self.has_checksum |= unit.has_checksum;
        self.mixes_keys |= self.units.first().is_some_and(|first| first.key() != unit.key());
        self.units.push(unit);
    }

    pub fn units(&self) -> &[Unit] {
        &self.units
    }

    fn named<'a>(&'a self, part: &'a Part) -> impl Iterator<Item = &'a Unit> {
        part.anchors.iter().filter_map(|&anchor| self.units.get(anchor as usize))
    }

    /// Returns whether any message that `output` came from has a checksum.
    pub fn had_checksum(&self, output: &Part) -> bool {
        self.has_checksum
            && (output.anchors.is_empty() || self.named(output).any(|unit| unit.has_checksum))
    }

    /// Returns whether `part` is an output of messages whose keys differ, and so has no key.
    pub fn drops_keys(&self, part: &Part) -> bool {
        let mut keys = self.named(part).map(Unit::key);
        part.kind == PartKind::Output
            && self.mixes_keys
            && keys.next().is_none_or(|first| keys.any(|key| key != first))
    }

    pub fn len(&self) -> usize {
        self.units.len()
    }

    pub fn is_empty(&self) -> bool {
        self.units.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn take(&mut self) -> Vec<Unit> {
        std::mem::take(self).units
    }

    fn take_inputs(&mut self) -> Vec<Input> {
        self.take().into_iter().map(|unit| unit.input).collect()
    }

    pub fn fail(&mut self, reason: impl Display) {
        Input::fail_all(self.take_inputs(), reason);
    }

    /// Applies a whole answer, or none of it. The error completes the sentence "the worker …".
    pub fn settle(&mut self, mut parts: Vec<Part>, out: &Emitter) -> Result<(), String> {
        let count = self.len();
        if let Some(anchor) =
            parts.iter().flat_map(|part| &part.anchors).find(|&&anchor| anchor as usize >= count)
        {
            return Err(format!("anchored to message {anchor} of a batch of {count}"));
        }
        let inputs = self.take_inputs();
        let whole = join(inputs.iter());
        // Failures first: an output whose anchors have all failed is then never stored.
        parts.sort_by_key(|part| part.kind == PartKind::Output);
        for Part { kind, anchors, content } in parts {
            let input = match anchors.is_empty() {
                true => join([&whole].into_iter()),
                false => join(anchors.iter().filter_map(|&anchor| inputs.get(anchor as usize))),
            };
            let verdict = match kind {
                PartKind::Output => {
                    out.pass(Input { message: input.message.with_payload(content), ..input });
                    out.await_room();
                    continue;
                }
                PartKind::Fail => Verdict::Retry,
                PartKind::Reject => Verdict::Reject,
            };
            let reason = format!("the worker says: {}", reason_text(&content));
            input.handle.fail(verdict, &Error::new(ErrorKind::Undeliverable, reason));
        }
        whole.ack();
        inputs.into_iter().for_each(Input::ack);
        Ok(())
    }
}

/// Returns a worker's reason as one short line.
pub(super) fn reason_text(content: &[u8]) -> String {
    let reason = String::from_utf8_lossy(&content[..content.len().min(LONGEST_REASON)]);
    reason.replace(char::is_control, " ")
}

/// Returns an input anchored to all of `anchors`, with the key and the headers that they share.
fn join<'a>(anchors: impl Iterator<Item = &'a Input> + Clone) -> Input {
    let mut messages = anchors.clone().map(|anchor| &anchor.message);
    let mut shared = messages.next().cloned().unwrap_or_else(|| Message::new([]));
    for message in messages {
        shared.key.take_if(|key| message.key.as_ref() != Some(key));
        shared.headers.retain(|header| message.headers.contains(header));
    }
    Input::anchored_to(anchors, shared)
}
