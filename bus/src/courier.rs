//! Storing a batch whatever it takes: the one place where messages are sent again.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use crate::bus::Bus;
use crate::error::{Error, ErrorKind, Result};
use crate::outage::Retry;
use crate::transport::{Creator, Outgoing, Producer, Purpose};

/// What became of part of a batch.
pub(crate) enum Outcome {
    Stored(Range<usize>),
    Refused(usize, Error),
}

pub(crate) struct Courier {
    producer: Creator,
    retry: Retry,
}

impl Courier {
    /// `doing` completes the sentence "cannot …".
    pub fn new(bus: &Bus, doing: &'static str) -> Self {
        Self::with_purpose(bus, doing, Purpose::Rows)
    }

    /// `purpose` decides the settings of a topic that has to be created.
    pub fn with_purpose(bus: &Bus, doing: &'static str, purpose: Purpose) -> Self {
        Self { producer: bus.producer(purpose), retry: Retry::new(&bus.health, doing) }
    }

    /// Tries once to create `topic` now, before a reader creates it for no purpose. If that fails,
    /// the first delivery tries again and says why.
    pub fn prepare(&mut self, topic: &Arc<str>) {
        _ = self.producer.provide(topic);
    }

    /// Stores `batch` in order, and tells `settled` of each part as soon as its fate is known.
    ///
    /// An outage is waited out for as long as `patient`, given its length so far, agrees. An error
    /// from `settled` ends the delivery. After any error the courier must not be used again.
    pub fn deliver(
        &mut self,
        batch: &[Outgoing],
        patient: impl Fn(Duration) -> bool,
        mut settled: impl FnMut(Outcome) -> Result<()>,
    ) -> Result<()> {
        let mut next = 0;
        while next < batch.len() {
            next = self.advance(batch, next, &patient, &mut settled)?;
        }
        Ok(())
    }

    /// Settles one message or more from `first` on, as [`Courier::deliver`] does, and returns the
    /// place of the next. The following call must start with that one, and may have more behind.
    pub fn advance(
        &mut self,
        batch: &[Outgoing],
        first: usize,
        patient: impl Fn(Duration) -> bool,
        mut settled: impl FnMut(Outcome) -> Result<()>,
    ) -> Result<usize> {
        let mut next = first;
        while next == first {
            let mut wait =
                |error: Error| if patient(self.retry.failed(&error)) { Ok(()) } else { Err(error) };
            let mut stored = 0;
            let result = self.producer.store(&batch[next..], &mut stored, &mut wait);
            if stored > 0 {
                self.retry.succeeded();
                settled(Outcome::Stored(next..next + stored))?;
                next += stored;
            }
            match result {
                Ok(()) => {}
                Err(error) if error.kind() == ErrorKind::Refused => {
                    self.retry.succeeded();
                    settled(Outcome::Refused(next, error))?;
                    next += 1;
                }
                Err(error) if error.is_outage() && patient(self.retry.failed(&error)) => {
                    self.retry.pause()
                }
                Err(error) => return Err(error),
            }
        }
        Ok(next)
    }

    /// Stores one message, and fails if it is refused.
    pub fn deliver_one(
        &mut self,
        item: Outgoing,
        patient: impl Fn(Duration) -> bool,
    ) -> Result<()> {
        self.deliver(&[item], patient, |outcome| match outcome {
            Outcome::Stored(_) => Ok(()),
            Outcome::Refused(_, error) => Err(error),
        })
    }
}
