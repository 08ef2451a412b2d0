//! Reading a worker's standard output, and telling answers from what nobody asked for.
//!
//! Each question allows one answer. A further one shows that the worker and the supervisor count
//! batches differently, so that earlier answers were taken for more than they were. That raises the
//! alarm from this thread, because the stage's own may be waiting for input for a long time.

use std::io::{BufRead, BufReader, Read};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::Sender;

use super::answer::{Answer, Began, Fault, LARGEST_ANSWER};

/// How many stray lines or frames are searched for an answer behind them.
const MOST_STRAYS: usize = 1000;

pub(super) type Reader = fn(&mut dyn BufRead, usize, Began<'_>) -> Result<Answer, Fault>;

/// What the supervisor and the listener of one process share.
#[derive(Default)]
pub(super) struct Turn {
    /// Whether an answer is owed, and has not begun.
    pub is_asked: AtomicBool,
    /// Whether the worker's input is closed.
    pub is_ending: AtomicBool,
    pub alarm: OnceLock<Box<dyn Fn() + Send + Sync>>,
    has_alarmed: AtomicBool,
}

impl Turn {
    pub fn raise_alarm(&self) {
        if let Some(alarm) = self.alarm.get() {
            alarm();
            self.has_alarmed.store(true, SeqCst);
        }
    }

    pub fn has_alarmed(&self) -> bool {
        self.has_alarmed.load(SeqCst)
    }
}

/// Sends each answer that was asked for, and then why there are no more.
pub(super) fn listen(
    output: impl Read,
    read: Reader,
    turn: &Turn,
    answers: &Sender<Result<Answer, Fault>>,
) {
    let mut output = BufReader::new(output);
    let (mut has_answered, mut has_taken_leave, mut strays) = (false, false, 0);
    let fault = loop {
        let mut was_asked = false;
        let result = read(&mut output, LARGEST_ANSWER, &mut || {
            was_asked = turn.is_asked.swap(false, SeqCst);
            // Among stray text and last words, only a whole answer counts as one.
            let may_go_on = was_asked || strays > 0 || turn.is_ending.load(SeqCst);
            if may_go_on { Ok(()) } else { Err(Fault::Unasked) }
        });
        match result {
            Ok(answer) if was_asked => {
                has_answered = true;
                // What came with the answer must not pass for the next one.
                let next = read(&mut output.buffer(), LARGEST_ANSWER, &mut || Err(Fault::Unasked));
                if next == Err(Fault::Unasked) && !turn.is_ending.load(SeqCst) {
                    break Fault::Unasked;
                }
                if answers.send(Ok(answer)).is_err() {
                    return;
                }
            }
            // Many a program finishes its batch at the end of its input, even an empty one.
            Ok(Answer::Done { parts, .. })
                if parts.is_empty() && turn.is_ending.load(SeqCst) && !has_taken_leave =>
            {
                has_taken_leave = true;
            }
            Ok(_) => break Fault::Unasked,
            Err(stray @ Fault::Violation(_)) if !was_asked && strays < MOST_STRAYS => {
                strays += 1;
                if strays == 1 && answers.send(Err(stray)).is_err() {
                    return;
                }
            }
            Err(fault) => break fault,
        }
    };
    if fault == Fault::Unasked && has_answered {
        turn.raise_alarm();
    }
    let _ = answers.send(Err(fault));
}
