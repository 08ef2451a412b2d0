//! Delivery reports, which come in any order across partitions.

use std::collections::VecDeque;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rdkafka::ClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::KafkaError;
use rdkafka::message::DeliveryResult;
use rdkafka::producer::ProducerContext;

use super::errors::Watch;
use crate::error::{Error, Result};

/// How long no report may come before that counts as an outage.
const STALL: Duration = Duration::from_secs(1);

/// Messages are known by numbers that count up, and wrap.
pub(super) struct Reports {
    pub watch: Watch,
    tally: Mutex<Tally>,
    reached: Condvar,
}

#[derive(Default)]
struct Tally {
    /// The number of the first message that has no report.
    next: usize,
    /// Whether each message from that one on has its report.
    later: VecDeque<bool>,
    failures: Vec<(usize, KafkaError)>,
    /// The value of `next` at which to wake the producer.
    awaited: usize,
}

impl Reports {
    pub fn new(watch: Watch) -> Self {
        Self { watch, tally: Mutex::default(), reached: Condvar::new() }
    }

    pub fn note(&self, number: usize, failure: Option<&KafkaError>) {
        let tally = &mut *self.tally.lock();
        tally.failures.extend(failure.map(|error| (number, error.clone())));
        let place = number.wrapping_sub(tally.next);
        if tally.later.len() <= place {
            tally.later.resize(place + 1, false);
        }
        tally.later[place] = true;
        while tally.later.front() == Some(&true) {
            tally.later.pop_front();
            tally.next = tally.next.wrapping_add(1);
            if tally.next == tally.awaited {
                self.reached.notify_one();
            }
        }
    }

    /// Waits for the reports of `count` messages from `first` on. Returns how many from there have
    /// theirs, or `None` if any message has failed.
    pub fn wait(
        &self,
        first: usize,
        count: usize,
        stalled: &mut dyn FnMut(Error) -> Result<()>,
    ) -> Result<Option<usize>> {
        let mut tally = self.tally.lock();
        tally.awaited = first.wrapping_add(count);
        loop {
            let reported = tally.next.wrapping_sub(first);
            if reported >= count {
                return Ok(tally.failures.is_empty().then_some(reported));
            }
            let timed_out = self.reached.wait_for(&mut tally, STALL).timed_out();
            self.watch.check()?;
            if timed_out && tally.next.wrapping_sub(first) == reported {
                stalled(self.watch.silence())?;
            }
        }
    }

    /// Returns the failures by their distance from `first`, in order, once every report is in.
    pub fn take_failures(&self, first: usize) -> Vec<(usize, KafkaError)> {
        let mut failures = std::mem::take(&mut self.tally.lock().failures);
        failures.iter_mut().for_each(|(number, _)| *number = number.wrapping_sub(first));
        failures.sort_by_key(|(index, _)| *index);
        failures
    }

    /// Has the next message be `number`. No report may be due.
    pub fn restart_at(&self, number: usize) {
        self.tally.lock().next = number;
    }
}

impl ClientContext for Reports {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, line: &str) {
        self.watch.log(level, facility, line);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.watch.error(error, reason);
    }
}

impl ProducerContext for Reports {
    type DeliveryOpaque = usize;

    fn delivery(&self, result: &DeliveryResult<'_>, number: usize) {
        self.note(number, result.as_ref().err().map(|(error, _)| error));
    }
}
