//! Watching and stopping a pipeline from another thread.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crate::error::Result;
use crate::outage::Health;
use crate::subscriber::Subscriber;

/// What the stages and the sink tell of their work.
#[derive(Default)]
pub(crate) struct Gauges {
    pub sent: AtomicU64,
    pub filtered: AtomicU64,
    pub skipped: AtomicU64,
    /// The outages of all workers. They stop no clock, as no other stage waits for them.
    pub workers: Arc<Health>,
}

/// A handle to a [`Pipeline`](crate::Pipeline), for any thread, before, during and after its run.
#[derive(Clone)]
pub struct Control {
    pub(super) source: Arc<Subscriber>,
    pub(super) gauges: Arc<Gauges>,
    pub(super) stopping: Arc<AtomicBool>,
}

impl Control {
    /// Asks the pipeline to stop its intake, flush, drain and commit. This does not wait.
    pub fn stop(&self) {
        self.stopping.store(true, Ordering::Relaxed);
    }

    /// Commits what is done by now; see [`Subscriber::commit`].
    ///
    /// # Errors
    /// Fails if the broker or the offset store refuses, or if something is left to commit after
    /// the run, when the source has left its group.
    pub fn commit(&self) -> Result<()> {
        self.source.commit()
    }

    /// Returns the counts so far.
    pub fn counts(&self) -> Counts {
        let tally = self.source.tracker.tally();
        Counts {
            received: tally.received,
            sent: self.gauges.sent.load(Ordering::Relaxed),
            filtered: self.gauges.filtered.load(Ordering::Relaxed),
            skipped: self.gauges.skipped.load(Ordering::Relaxed),
            replayed: tally.replayed,
            dead: tally.dead,
            dropped: tally.dropped,
            pending: tally.pending + tally.left,
        }
    }

    /// Asks the source how far behind the pipeline is; see [`Subscriber::lag`]. After the run,
    /// it is the lag at its end.
    pub fn lag(&self) -> Option<u64> {
        self.source.lag()
    }

    /// Asks the source how far the group's position is from the end, which is the lag that
    /// [`Bus::groups`](crate::Bus::groups) gives. Unlike [`Control::lag`], it counts what this
    /// pipeline has read and not finished.
    pub fn group_lag(&self) -> Option<u64> {
        Some(self.lag()? + self.source.tracker.read_ahead())
    }

    /// Returns whether the pipeline has stopped reading, or has been asked to.
    pub fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::Relaxed) || self.source.tracker.is_stopping()
    }

    /// Returns whether a [`Worker`](crate::Worker) is waiting out an outage that it has reported.
    pub fn is_worker_down(&self) -> bool {
        self.gauges.workers.is_down()
    }

    /// Returns how many tries, by all workers together, have met an outage.
    pub fn worker_retries(&self) -> u64 {
        self.gauges.workers.retries()
    }
}

impl fmt::Debug for Control {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Control").field("source", &self.source).finish_non_exhaustive()
    }
}

/// How many messages a pipeline has moved. An envelope of many rows is one message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    received: u64,
    sent: u64,
    replayed: u64,
    dead: u64,
    dropped: u64,
    filtered: u64,
    skipped: u64,
    pending: u64,
}

impl Counts {
    /// Returns the messages taken from the source, without replays.
    pub fn received(&self) -> u64 {
        self.received
    }

    /// Returns the messages that the sink has stored.
    pub fn sent(&self) -> u64 {
        self.sent
    }

    /// Returns the replays, those that split a failed batch included.
    pub fn replayed(&self) -> u64 {
        self.replayed
    }

    /// Returns the dead letters stored.
    pub fn dead(&self) -> u64 {
        self.dead
    }

    /// Returns the messages that failed with tracking off, and were lost.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    /// Returns the rows that a [`Router`](crate::Router) dropped. Each row of an envelope counts.
    pub fn filtered(&self) -> u64 {
        self.filtered
    }

    /// Returns the messages that [`FromJson::skip_bad`](crate::FromJson::skip_bad) dropped.
    pub fn skipped(&self) -> u64 {
        self.skipped
    }

    /// Returns the messages that are read and not done. After a run, those that it left.
    pub fn pending(&self) -> u64 {
        self.pending
    }
}

/// Shows `in=… out=… replayed=… dead=… pending=…`, and each other count unless it is 0.
impl fmt::Display for Counts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { received, sent, replayed, dead, dropped, filtered, skipped, pending } = *self;
        write!(
            formatter,
            "in={received} out={sent} replayed={replayed} dead={dead} pending={pending}"
        )?;
        for (name, count) in [("dropped", dropped), ("filtered", filtered), ("skipped", skipped)] {
            if count > 0 {
                write!(formatter, " {name}={count}")?;
            }
        }
        Ok(())
    }
}
