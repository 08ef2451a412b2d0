//! Waiting while something that a worker depends on is down.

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

#[derive(Default)]
pub(super) struct Downtime {
    retry: Option<Retry>,
    failures: u32,
}

impl Downtime {
    /// Waits before the next try. Returns `false` if there is to be none, as the pipeline stops.
    pub fn wait(&mut self, what: &str, out: &Emitter) -> bool {
        let (tracker, options) = (&out.tracker, &out.tracker.options);
        let new_retry = || Retry::new(&out.gauges.workers, "use the worker");
        self.retry
            .get_or_insert_with(new_retry)
            .failed(&Error::unavailable(format_args!("it {what}")));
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

    /// Takes an answer, which shows that the outage is over.
    pub fn end(&mut self) {
        self.retry.iter_mut().for_each(Retry::succeeded);
        self.forget();
    }

    /// Stops counting as an outage, because no message waits for its end any more.
    pub fn forget(&mut self) {
        *self = Self::default();
    }
}
