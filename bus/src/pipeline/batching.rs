//! How a stage's inputs are grouped.

use std::time::Duration;

/// Who decides when a batch is complete.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BatchMode {
    /// There are no batches.
    #[default]
    Single,
    /// The pipeline does, by count, bytes or time.
    Supervisor,
    /// The stage does: it asks for more until it has enough.
    Worker,
}

/// A [`BatchMode`] and the bounds of one batch.
///
/// A batch also ends when the subscriber's bound on pending messages is reached, and at shutdown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Batching {
    mode: BatchMode,
    pub(crate) count: usize,
    pub(crate) bytes: usize,
    pub(crate) wait: Duration,
}

impl Batching {
    /// Makes the default bounds of `mode`: 16 MiB, 100 ms and, if the supervisor drives, 100
    /// messages.
    pub fn new(mode: BatchMode) -> Self {
        let count = match mode {
            BatchMode::Single => 1,
            BatchMode::Supervisor => 100,
            BatchMode::Worker => usize::MAX,
        };
        Self { mode, count, bytes: 16 << 20, wait: Duration::from_millis(100) }
    }

    /// Ends a batch at `count` messages, and at 1 if that is 0.
    pub fn max_count(mut self, count: usize) -> Self {
        if self.mode != BatchMode::Single {
            self.count = count.max(1);
        }
        self
    }

    /// Ends a batch once it holds `bytes`.
    pub fn max_bytes(mut self, bytes: usize) -> Self {
        self.bytes = bytes;
        self
    }

    /// Ends a batch `wait` after its first message or, if the worker drives, after its latest.
    pub fn max_wait(mut self, wait: Duration) -> Self {
        self.wait = wait;
        self
    }

    /// Returns the mode.
    pub fn mode(&self) -> BatchMode {
        self.mode
    }
}

impl Default for Batching {
    fn default() -> Self {
        Self::new(BatchMode::Single)
    }
}
