//! Waiting while something that a worker depends on is down.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::process::GLANCE;
use crate::error::Error;
use crate::outage::Retry;
use crate::pipeline::Emitter;
use crate::threads::after;

/// Keeps a delay of 0 from starting processes as fast as the machine can.
const SHORTEST_DELAY: Duration = Duration::from_millis(10);
/// The delay grows to this many times the first.
const MOST_STEPS: u32 = 10;

pub(super) struct Downtime {
    /// It only logs: the worker's messages have no clock, and no other message is affected.
    retry: Retry,
    failures: u32,
}

impl Downtime {
    pub fn new() -> Self {
        Self { retry: Retry::new(&Arc::default(), "use the worker"), failures: 0 }
    }

    /// Waits before the next try. Returns `false` if there is to be none, as the pipeline stops.
    pub fn wait(&mut self, what: &str, out: &Emitter) -> bool {
        let (tracker, options) = (&out.tracker, &out.tracker.options);
        self.retry.failed(&Error::unavailable(format_args!("it {what}")));
        self.failures = MOST_STEPS.min(self.failures + 1);
        let due = after(options.retry_delay.max(SHORTEST_DELAY).saturating_mul(self.failures));
        // With tracking off the messages are committed already, so leaving them would lose them.
        while !(out.is_closed() || options.tracking && tracker.is_stopping()) {
            match due.checked_duration_since(Instant::now()) {
                Some(left) => std::thread::sleep(left.min(GLANCE)),
                None => return true,
            }
        }
        false
    }

    pub fn end(&mut self) {
        self.failures = 0;
        self.retry.succeeded();
    }
}
