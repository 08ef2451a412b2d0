//! Making sure that a worker's answer is about the whole batch.
//!
//! A worker that is written for single mode and run with batches answers for the first message,
//! and that answer looks like one for them all. What gives it away is input that it has not read
//! yet, and the answers that follow.

use std::fmt::Write;
use std::time::Duration;

use super::process::Process;
use crate::error::{Error, ErrorKind};
use crate::pipeline::{BatchMode, Emitter};
use crate::subscriber::Finished;

/// The bounds of the one wait for a second answer, which is otherwise twice as long as the first took.
const SHORTEST_WATCH: Duration = Duration::from_millis(100);
const LONGEST_WATCH: Duration = Duration::from_secs(2);

/// What a program has shown of how it counts batches.
#[derive(Default)]
pub(super) struct Audit {
    /// Whether it has given one answer to several messages, and then kept quiet.
    was_watched: bool,
    /// Whether such an answer has had several parts, as that for one message seldom has.
    has_answered_for_several: bool,
}

/// An answer that finishes a batch.
pub(super) struct Claim {
    pub mode: BatchMode,
    /// What may be unread: a worker that counts messages need not wait for the end of the batch.
    pub slack: usize,
    pub messages: usize,
    pub parts: usize,
    pub took: Duration,
}

impl Audit {
    /// Returns whether `claim` may be believed. If not, the pipeline has been stopped.
    pub fn admits(&mut self, claim: &Claim, process: &Process, out: &Emitter) -> bool {
        let has_read = process.await_reading(claim.slack, out.tracker.options.message_timeout, out);
        if claim.mode == BatchMode::Supervisor && claim.messages > 1 {
            if !has_read && !process.turn.has_alarmed() {
                stop(out, claim.mode, "finished a batch that it had not read");
                return false;
            }
            if !std::mem::replace(&mut self.was_watched, true) {
                process.watch(LONGEST_WATCH.min(SHORTEST_WATCH + claim.took * 2));
            }
            self.has_answered_for_several |= claim.parts > 1;
        }
        !process.turn.has_alarmed()
    }

    /// Returns whether a process that is slow to exit may be at work on a batch that it has finished.
    pub fn is_in_doubt(&self) -> bool {
        self.was_watched && !self.has_answered_for_several
    }
}

pub(super) fn name_of(mode: BatchMode) -> &'static str {
    match mode {
        BatchMode::Single => "single",
        BatchMode::Supervisor => "supervisor",
        BatchMode::Worker => "worker",
    }
}

/// Stops the pipeline because of a worker that is out of step. `what` completes "the worker …".
pub(super) fn stop(out: &Emitter, mode: BatchMode, what: &str) {
    let rule = match mode {
        BatchMode::Single => "it must answer once for each message",
        BatchMode::Supervisor => {
            "it must answer once for each batch, at its end; a worker that answers for each message \
             needs the batch mode `single`"
        }
        BatchMode::Worker => "it must answer once for each message, and once for an end of batch",
    };
    out.tracker.abort_with(|finished| {
        let (mode, advice) = (name_of(mode), advice(&out.tracker.topic, finished));
        let text = format_args!("the worker {what}; in the batch mode `{mode}` {rule}; {advice}");
        Error::new(ErrorKind::Worker, text)
    });
}

/// Nothing tells since when the worker has been out of step, so this names all of the run.
fn advice(topic: &str, finished: &Finished) -> String {
    if finished.is_empty() {
        return "this run has committed nothing".to_owned();
    }
    let mut text = format!(
        "this run may have committed messages without their outputs, so read these of `{topic}` again, \
         with a new group:"
    );
    for ((partition, span), index) in finished.iter().zip(0..) {
        let (comma, first, last) = (if index == 0 { "" } else { "," }, span.start(), span.end());
        let _ = write!(text, "{comma} offsets {first} to {last} of partition {partition}");
    }
    text
}
