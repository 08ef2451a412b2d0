//! The messages that a worker has been sent and has not finished.

use std::fmt::Display;

use super::answer::{Part, PartKind};
use crate::subscriber::Verdict;
use crate::{Emitter, Error, ErrorKind, Input, Message};

const LONGEST_REASON: usize = 1024;

#[derive(Default)]
pub(super) struct OpenBatch(Vec<Input>);

impl OpenBatch {
    pub fn push(&mut self, input: Input) {
        self.0.push(input);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn fail(&mut self, reason: impl Display) {
        Input::fail_all(std::mem::take(&mut self.0), reason);
    }

    /// Applies a whole answer, or none of it. The error completes the sentence "the worker …".
    pub fn settle(&mut self, mut parts: Vec<Part>, out: &Emitter) -> Result<(), String> {
        let count = self.0.len();
        if let Some(anchor) =
            parts.iter().flat_map(|part| &part.anchors).find(|&&anchor| anchor as usize >= count)
        {
            return Err(format!("anchored to message {anchor} of a batch of {count}"));
        }
        let inputs = std::mem::take(&mut self.0);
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
                    continue;
                }
                PartKind::Fail => Verdict::Retry,
                PartKind::Reject => Verdict::Reject,
            };
            let reason = String::from_utf8_lossy(&content[..content.len().min(LONGEST_REASON)]);
            let reason = format!("the worker says: {}", reason.replace(char::is_control, " "));
            input.handle.fail(verdict, &Error::new(ErrorKind::Undeliverable, reason));
        }
        whole.ack();
        inputs.into_iter().for_each(Input::ack);
        Ok(())
    }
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
