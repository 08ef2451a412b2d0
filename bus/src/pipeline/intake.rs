//! Moving messages from the source into the first queue, until the run ends.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::loops::{Look, Suspicion};
use super::stage::Item;
use super::{Control, Input};
use crate::error::{Error, ErrorKind};
use crate::queue::Queue;
use crate::subscriber::{Handle, Issued, Subscriber, Verdict};
use crate::threads::after;

/// How soon the intake notices a stop.
const BEAT: Duration = Duration::from_millis(20);
/// How soon to look for the source's topic again while it has sent no message.
const LOOK_AGAIN: Duration = Duration::from_millis(500);
const IDLE_CHECK: Duration = Duration::from_millis(100);

/// For how long a pipeline has had nothing to do.
struct Idleness {
    limit: Option<Duration>,
    since: Option<Instant>,
    checked: Instant,
}

impl Idleness {
    fn new(limit: Option<Duration>) -> Self {
        Self { limit, since: None, checked: Instant::now() }
    }

    fn has_lasted(&mut self, source: &Subscriber, is_busy: bool) -> bool {
        self.since.take_if(|_| is_busy);
        let is_due = |_: &Duration| !is_busy && self.checked.elapsed() >= IDLE_CHECK;
        let Some(limit) = self.limit.filter(is_due) else { return false };
        self.since = source.is_caught_up().then(|| self.since.unwrap_or_else(Instant::now));
        self.checked = Instant::now();
        self.since.is_some_and(|since| since.elapsed() >= limit)
    }
}

/// Why reading ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Idle,
    /// A stop was asked for, or there was an error.
    Early,
}

/// The calling thread's part: from the source into the first queue.
pub(super) struct Intake<'a> {
    pub control: &'a Control,
    /// One before each step, and the sink's.
    pub queues: &'a [Arc<Queue<Item>>],
}

impl Intake<'_> {
    fn goes_on(&self) -> bool {
        let Control { stopping, source, .. } = self.control;
        !stopping.load(Ordering::Relaxed) && source.tracker.error().is_none()
    }

    /// Returns `None` once messages may move, unless the run ends before the source has shown itself.
    pub fn rule_out(&self, suspicion: &Suspicion, until_idle: Option<Duration>) -> Option<End> {
        let source = &self.control.source;
        let (mut idleness, mut due) = (Idleness::new(until_idle), Instant::now());
        while self.goes_on() {
            let has_messages = source.tracker.tally().pending > 0;
            let is_over = idleness.has_lasted(source, has_messages);
            if has_messages || is_over || Instant::now() >= due {
                match suspicion.look() {
                    Ok(_) if is_over => return Some(End::Idle),
                    Ok(Look::NoSource) => due = after(LOOK_AGAIN),
                    Ok(Look::Cleared | Look::NoSink) => return None,
                    Err(error) => source.tracker.abort(error),
                }
            }
            std::thread::sleep(BEAT);
        }
        Some(End::Early)
    }

    pub fn run(&self, until_idle: Option<Duration>) -> End {
        let source = &self.control.source;
        let mut idleness = Idleness::new(until_idle);
        while self.goes_on() {
            let is_busy = self.step() || source.tracker.tally().pending > 0;
            if idleness.has_lasted(source, is_busy) {
                return End::Idle;
            }
        }
        End::Early
    }

    /// Moves what is ready, and returns whether there was any.
    fn step(&self) -> bool {
        let (source, tracker) = (&self.control.source, &self.control.source.tracker);
        if !source.commit_if_sync(Instant::now()).unwrap_or(false) {
            return false;
        }
        let mut wait = BEAT;
        let issued =
            std::iter::from_fn(|| tracker.issue(std::mem::take(&mut wait), false).ok().flatten());
        let issued: Vec<_> = issued.take(tracker.options.max_pending).collect();
        let (moved, received) = (!issued.is_empty(), Instant::now());
        let input = |issued: Issued| {
            let handle = Handle::root(tracker, &issued);
            Input {
                message: issued.record.message.clone(),
                handle,
                received,
                time: issued.record.time,
            }
        };
        let items: Vec<_> =
            issued.into_iter().map(|issued| Item { input: input(issued), topic: None }).collect();
        let hurry = |hurry| self.queues.iter().for_each(|queue| queue.set_hurry(hurry));
        if moved {
            hurry(false);
            self.queues[0].extend(items);
        }
        // Not right after new input, which the earlier stages have yet to pass on.
        hurry(!moved && tracker.is_saturated());
        moved
    }

    /// Lets what has been read finish, and returns how many messages did not by `deadline`.
    pub fn drain(&self, deadline: Instant) -> u64 {
        let tracker = &self.control.source.tracker;
        // What was read before the source failed is as good as any other message.
        if tracker.error().is_none() {
            tracker.drain();
        }
        let halfway = after(tracker.options.shutdown_timeout / 2);
        let reason = Error::new(ErrorKind::Deadline, "the pipeline is stopping");
        loop {
            let pending = tracker.tally().pending;
            if pending == 0 || Instant::now() >= deadline {
                return pending;
            }
            self.step();
            // With tracking off these are committed already, so leaving them would lose them.
            if tracker.options.tracking && Instant::now() >= halfway {
                let waiting =
                    self.queues[..self.queues.len() - 1].iter().flat_map(|queue| queue.take());
                waiting.for_each(|item| item.input.handle.fail(Verdict::Abandon, &reason));
            }
        }
    }
}
