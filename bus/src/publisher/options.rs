//! How a publisher batches, commits and waits.

use std::time::Duration;

/// Whether sending waits for the receipt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PublishMode {
    /// Messages stream out in the background, and a commit waits for their receipts.
    #[default]
    Async,
    /// Each message, or each full envelope, is stored before the call that sends it returns.
    Sync,
}

/// The options of a [`Publisher`](crate::Publisher).
#[derive(Clone, Debug)]
#[must_use]
pub struct PublisherOptions {
    pub(super) mode: PublishMode,
    pub(super) key_path: Option<String>,
    pub(super) envelope_rows: usize,
    pub(super) envelope_bytes: usize,
    pub(super) commit_rows: u64,
    pub(super) commit_interval: Duration,
    pub(super) buffer_messages: usize,
    pub(super) buffer_bytes: usize,
    pub(super) give_up_after: Duration,
}

impl Default for PublisherOptions {
    fn default() -> Self {
        Self {
            mode: PublishMode::Async,
            key_path: None,
            envelope_rows: 1,
            envelope_bytes: 512 << 10,
            commit_rows: u64::MAX,
            commit_interval: Duration::from_millis(100),
            buffer_messages: 131_072,
            buffer_bytes: 32 << 20,
            give_up_after: Duration::MAX,
        }
    }
}

impl PublisherOptions {
    /// Makes the default options: async, one row a message, and no end to retries.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets whether sending waits for the receipt.
    pub fn mode(mut self, mode: PublishMode) -> Self {
        self.mode = mode;
        self
    }

    /// Keys each row by the field at `path`: a string's text, a variant's name, or else its JSON
    /// without quotes. A null or absent field is no key.
    pub fn key_path(mut self, path: impl Into<String>) -> Self {
        self.key_path = Some(path.into());
        self
    }

    /// Gathers up to `rows` consecutive rows of one type, key and headers into one batch blob.
    pub fn envelope_rows(mut self, rows: usize) -> Self {
        self.envelope_rows = rows;
        self
    }

    /// Closes an envelope before its rows would exceed `bytes`. The default, 512 KiB, is half of
    /// what NATS and Kafka take by default.
    pub fn envelope_bytes(mut self, bytes: usize) -> Self {
        self.envelope_bytes = bytes;
        self
    }

    /// Commits after every `rows` rows, in the call that sends the last of them.
    pub fn commit_every(mut self, rows: u64) -> Self {
        self.commit_rows = rows;
        self
    }

    /// Sends an envelope off at the latest `interval` after its first row. The default is 100 ms.
    pub fn commit_interval(mut self, interval: Duration) -> Self {
        self.commit_interval = interval;
        self
    }

    /// Bounds what is kept for resending; when it is full, sending waits. The default is 131,072
    /// messages and 32 MiB.
    pub fn buffer(mut self, messages: usize, bytes: usize) -> Self {
        (self.buffer_messages, self.buffer_bytes) = (messages, bytes);
        self
    }

    /// Fails once an outage has lasted for `limit`, instead of waiting for its end.
    pub fn give_up_after(mut self, limit: Duration) -> Self {
        self.give_up_after = limit;
        self
    }
}
