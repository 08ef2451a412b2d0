//! Watching and stopping a pipeline from another thread.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crate::error::Result;
use crate::subscriber::Subscriber;

/// A handle to a [`Pipeline`](crate::Pipeline), for any thread, before, during and after its run.
#[derive(Clone, Debug)]
pub struct Control {
    pub(super) source: Arc<Subscriber>,
    pub(super) sent: Arc<AtomicU64>,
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
            sent: self.sent.load(Ordering::Relaxed),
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
}

/// How many messages a pipeline has moved. An envelope of many rows is one message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    received: u64,
    sent: u64,
    replayed: u64,
    dead: u64,
    dropped: u64,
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

    /// Returns the messages that are read and not done. After a run, those that it left.
    pub fn pending(&self) -> u64 {
        self.pending
    }
}

/// Shows `in=… out=… replayed=… dead=… pending=…`, and `dropped=…` if any were.
impl fmt::Display for Counts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { received, sent, replayed, dead, dropped, pending } = self;
        write!(
            formatter,
            "in={received} out={sent} replayed={replayed} dead={dead} pending={pending}"
        )?;
        if *dropped > 0 {
            write!(formatter, " dropped={dropped}")?;
        }
        Ok(())
    }
}
