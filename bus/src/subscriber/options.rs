//! How a subscriber reads, retries and commits.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::error::Error;
use crate::offsets::{NextOffset, OffsetStore};
use crate::place::Place;

/// When a group's position is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum CommitMode {
    /// In the background, one commit at a time, and once more at shutdown.
    #[default]
    Async,
    /// Before [`Delivery::ack`](crate::Delivery::ack) returns, and before another message is
    /// handed out. With an [`AsyncSubscriber`](crate::AsyncSubscriber), only the latter.
    Sync,
    /// Only by [`Subscriber::commit`](crate::Subscriber::commit) or
    /// [`Control::commit`](crate::Control::commit), and not at shutdown.
    Manual,
    /// Never. Reading starts at the group's position and leaves it there.
    None,
}

pub(super) type OnCommit = Arc<dyn Fn(Result<&[NextOffset], &Error>) + Send + Sync>;
type OnLatency = Arc<dyn Fn(Duration, u64) + Send + Sync>;

/// The options of a [`Subscriber`](crate::Subscriber).
#[derive(Clone)]
#[must_use]
pub struct SubscriberOptions {
    pub(crate) group: Option<String>,
    pub(super) start: Place,
    pub(crate) commit_mode: CommitMode,
    pub(crate) commit_interval: Duration,
    pub(super) on_commit: Option<OnCommit>,
    pub(super) on_latency: Option<OnLatency>,
    pub(crate) offset_store: Option<Arc<dyn OffsetStore>>,
    pub(crate) max_pending: usize,
    pub(crate) max_pending_bytes: usize,
    pub(crate) max_attempts: u32,
    pub(crate) message_timeout: Duration,
    pub(crate) retry_delay: Duration,
    pub(crate) dead_letter: Option<String>,
    pub(crate) tracking: bool,
    pub(crate) shutdown_timeout: Duration,
    /// Whether the caller is async, so that even a sync commit is made in the background.
    pub(super) is_async: bool,
}

impl Default for SubscriberOptions {
    fn default() -> Self {
        Self {
            group: None,
            start: Place::Earliest,
            commit_mode: CommitMode::Async,
            commit_interval: Duration::from_millis(100),
            on_commit: None,
            on_latency: None,
            offset_store: None,
            max_pending: 8192,
            max_pending_bytes: 64 << 20,
            max_attempts: 5,
            message_timeout: Duration::from_secs(30),
            retry_delay: Duration::from_millis(100),
            dead_letter: None,
            tracking: true,
            shutdown_timeout: Duration::from_secs(30),
            is_async: false,
        }
    }
}

impl SubscriberOptions {
    /// Makes the options of a reader with no group: it starts at the oldest message and commits
    /// nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads as a member of `group`, from its position. A new group starts at the oldest message.
    pub fn group(mut self, group: impl Into<String>) -> Self {
        self.group = Some(group.into());
        self
    }

    /// Starts at `place` if there is no group, or if the group has no position in any partition.
    /// The default is the oldest message. A group that commits stores its start at once.
    pub fn start(mut self, place: Place) -> Self {
        self.start = place;
        self
    }

    /// Sets when positions are stored. The default is [`CommitMode::Async`].
    pub fn commit_mode(mut self, mode: CommitMode) -> Self {
        self.commit_mode = mode;
        self
    }

    /// Sets the least time between two background commits. The default is 100 ms.
    ///
    /// NATS takes one ack a message, so there a commit also starts once some hundreds are due.
    pub fn commit_interval(mut self, interval: Duration) -> Self {
        self.commit_interval = interval;
        self
    }

    /// Calls `callback` after each commit, with the stored positions or the reason why it failed.
    ///
    /// Calls never overlap and come in the order of the commits. The callback must not commit.
    pub fn on_commit(
        mut self,
        callback: impl Fn(Result<&[NextOffset], &Error>) + Send + Sync + 'static,
    ) -> Self {
        self.on_commit = Some(Arc::new(callback));
        self
    }

    /// Calls `callback` after each commit that succeeds, with a time from read to commit and the
    /// number of messages that took so long. One commit can make several calls.
    pub fn on_latency(mut self, callback: impl Fn(Duration, u64) + Send + Sync + 'static) -> Self {
        self.on_latency = Some(Arc::new(callback));
        self
    }

    /// Also keeps the group's positions in `store`.
    pub fn offset_store(mut self, store: impl OffsetStore + 'static) -> Self {
        self.offset_store = Some(Arc::new(store));
        self
    }

    /// Bounds the messages that are read and not done. The default is 8,192; 1 is strict order.
    pub fn max_pending(mut self, count: usize) -> Self {
        self.max_pending = count;
        self
    }

    /// Stops reading while pending messages hold this many bytes. The default is 64 MiB.
    ///
    /// In a pipeline it bounds the outputs too: a stage gets no more input while half as many
    /// bytes wait for the next stage or for the sink.
    pub fn max_pending_bytes(mut self, bytes: usize) -> Self {
        self.max_pending_bytes = bytes;
        self
    }

    /// Gives a message up once it has failed alone this many times. The default is 5.
    pub fn max_attempts(mut self, attempts: u32) -> Self {
        self.max_attempts = attempts;
        self
    }

    /// Fails a message that a reader or a stage holds for this long. The default is 30 s.
    ///
    /// Time in a queue, at the sink or in an outage does not count.
    pub fn message_timeout(mut self, timeout: Duration) -> Self {
        self.message_timeout = timeout;
        self
    }

    /// Sets the wait before a replay, which is multiplied by the failures so far. The default is
    /// 100 ms. A [`Worker`](crate::Worker) that reports an outage waits alike, up to ten times this.
    pub fn retry_delay(mut self, delay: Duration) -> Self {
        self.retry_delay = delay;
        self
    }

    /// Sends what is given up to `topic`, on the same bus. Without one, the subscriber stops at
    /// such a message with an error.
    pub fn dead_letter(mut self, topic: impl Into<String>) -> Self {
        self.dead_letter = Some(topic.into());
        self
    }

    /// With `false`, a message counts as done when it is handed out and is never replayed, so a
    /// failure or a crash loses it.
    pub fn tracking(mut self, tracking: bool) -> Self {
        self.tracking = tracking;
        self
    }

    /// Sets how long a shutdown may take. The default is 30 s.
    pub fn shutdown_timeout(mut self, timeout: Duration) -> Self {
        self.shutdown_timeout = timeout;
        self
    }

    /// Returns whether whoever acks or asks for a message makes the commit that is due.
    pub(super) fn caller_commits(&self) -> bool {
        self.commit_mode == CommitMode::Sync && !self.is_async
    }

    /// Returns whether positions are stored without being asked for.
    pub(super) fn commits_by_itself(&self) -> bool {
        matches!(self.commit_mode, CommitMode::Async | CommitMode::Sync)
    }
}

impl fmt::Debug for SubscriberOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("SubscriberOptions")
            .field("group", &self.group)
            .field("commit_mode", &self.commit_mode)
            .field("max_pending", &self.max_pending)
            .field("dead_letter", &self.dead_letter)
            .finish_non_exhaustive()
    }
}
