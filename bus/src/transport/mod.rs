//! What the three transports have in common.
//!
//! A transport tries once and classifies the failure. Retrying, ordering, tracking and deciding
//! what to commit happen above it, once for all three.

mod address;
pub(crate) mod admin;
#[cfg(any(feature = "nats", feature = "kafka"))]
mod broker;
mod creation;
mod incarnation;
#[cfg(feature = "kafka")]
mod kafka;
#[cfg(feature = "nats")]
mod nats;
mod placement;
mod retention;
mod scan;
mod sqlite;
mod start;

use std::sync::{Arc, Once, OnceLock};
use std::time::{Duration, SystemTime};

pub(crate) use self::address::Address;
use self::admin::{Admin, Offsets};
pub(crate) use self::creation::{Creator, Purpose};
use self::incarnation::{Incarnation, Witness};
pub(crate) use self::placement::Placement;
pub(crate) use self::scan::scan;
pub(crate) use self::start::consumer_at;
use crate::error::{Error, Result};
use crate::message::Message;
use crate::offsets::{NextOffset, OffsetStore};
use crate::settings::Settings;

/// The topic on which publishers announce schemas. Retention spares it.
pub(crate) const SCHEMA_TOPIC: &str = "tuplewire.schemas";

/// The topic that records which groups have been placed. Retention spares it.
pub(crate) const GROUPS_TOPIC: &str = "tuplewire.groups";

/// Returns whether `topic` is one of the two above, which keep the last message of each key forever.
pub(crate) fn is_internal(topic: &str) -> bool {
    topic == SCHEMA_TOPIC || topic == GROUPS_TOPIC
}

pub(crate) fn open(address: &str, settings: &Settings) -> Result<Arc<dyn Transport>> {
    let address = Address::parse(address)?;
    let properties = settings.resolve(address.transport());
    match address {
        Address::File(path) => Ok(Arc::new(sqlite::Sqlite::open(path, properties)?)),
        #[cfg(feature = "nats")]
        Address::Broker { scheme: "nats", hosts } => {
            Ok(Arc::new(nats::Nats::new(hosts, properties)?))
        }
        #[cfg(feature = "kafka")]
        Address::Broker { scheme: "kafka", hosts } => {
            Ok(Arc::new(kafka::Kafka::new(hosts, properties)?))
        }
        Address::Broker { scheme, .. } => Err(Error::config(format_args!(
            "this build has no `{scheme}://` transport; build it with `--features {scheme}`"
        ))),
    }
}

/// Makes clients, which connect when they are first used and again after each failure.
pub(crate) trait Transport: Send + Sync {
    fn producer(&self) -> Box<dyn Producer>;
    fn consumer(&self, subscription: Subscription) -> Arc<dyn Consumer>;
    fn admin(&self) -> Result<Box<dyn Admin>>;

    /// Returns a text that another bus returns too only if it reaches the very same topic, under
    /// whichever address. `None` if there is no such topic.
    fn locate(&self, topic: &str) -> Result<Option<String>>;

    /// Describes a Kafka topic, for a new one to be modelled on. Other transports return `None`.
    #[cfg(feature = "kafka")]
    fn shape(&self, _topic: &str) -> Result<Option<kafka::Shape>> {
        Ok(None)
    }
}

/// A message on its way to a topic.
pub(crate) struct Outgoing {
    pub topic: Arc<str>,
    pub message: Message,
    /// The time to store it with, in place of the present. Only Kafka can.
    #[cfg_attr(not(feature = "kafka"), expect(dead_code))]
    pub time: Option<SystemTime>,
}

impl Outgoing {
    pub fn new(topic: Arc<str>, message: Message) -> Self {
        Self { topic, message, time: None }
    }
}

pub(crate) trait Producer: Send {
    /// Creates `topic` if it is missing, and returns whether it was. Nothing else creates topics.
    fn ensure(&mut self, topic: &str, purpose: &Purpose) -> Result<bool>;

    /// Stores a prefix of `batch`, in order, and adds its length to `stored`.
    ///
    /// An error is about the first message not stored. The next batch starts with that message,
    /// or after a refusal with the one behind it, and holds all the rest. So a producer can number
    /// messages by counting, and can return while the rest is under way. A producer that waits
    /// for long calls `stalled` now and then, and returns the error that it gets back.
    fn store(
        &mut self,
        batch: &[Outgoing],
        stored: &mut usize,
        stalled: &mut dyn FnMut(Error) -> Result<()>,
    ) -> Result<()>;
}

/// What a consumer reads, and as whom.
#[derive(Clone)]
pub(crate) struct Subscription {
    pub address: Arc<str>,
    pub topic: Arc<str>,
    pub group: Option<Arc<str>>,
    pub store: Option<Arc<dyn OffsetStore>>,
    /// Whether anything will ever be committed.
    pub commits: bool,
    /// Whether the group must finish each message before it is given the next.
    pub strict_order: bool,
    /// Whether anybody looks at the positions that a commit returns.
    #[cfg_attr(not(feature = "nats"), expect(dead_code))]
    pub reports_positions: bool,
    /// Where to start in a partition that has no stored position, if not at the oldest message.
    pub starts: Arc<OnceLock<Offsets>>,
    pub warned: Arc<Once>,
    pub stood_by: Arc<Once>,
    pub witness: Arc<Witness>,
}

impl Subscription {
    /// Makes a subscription for a client that only asks about `topic`.
    fn glance(topic: &str) -> Self {
        Self {
            address: Arc::default(),
            topic: topic.into(),
            group: None,
            store: None,
            commits: false,
            strict_order: false,
            reports_positions: false,
            starts: Arc::default(),
            warned: Arc::new(Once::new()),
            stood_by: Arc::new(Once::new()),
            witness: Arc::default(),
        }
    }

    fn start_in(&self, partition: u32) -> Option<u64> {
        self.starts.get()?.get(&partition).copied()
    }

    /// Says, once, that other members have all of the work.
    fn stand_by(&self) {
        let (topic, group) = (&self.topic, self.group.as_deref().unwrap_or_default());
        self.stood_by.call_once(|| {
            tracing::info!(
                "standing by: other members of group `{group}` are reading all of `{topic}`"
            );
        });
    }

    /// Says that a group which has been placed before starts again.
    fn warn_of_no_position(&self) {
        let (topic, group) = (&self.topic, self.group.as_deref().unwrap_or_default());
        tracing::warn!(
            "group `{group}` has lost its position in `{topic}`: the broker has forgotten it, or the \
             topic was replaced; it starts at the oldest message, whatever start it was given"
        );
    }

    /// Says, once, that the topic is not there. It may be yet to come, or be a slip of the pen.
    fn warn_of_no_topic(&self) {
        let Self { address, topic, .. } = self;
        if !is_internal(topic) {
            self.warned.call_once(|| tracing::warn!("{address} has no topic `{topic}` yet"));
        }
    }
}

/// A message as it was read.
pub(crate) struct Record {
    pub partition: u32,
    pub offset: u64,
    /// The assignment under which it was read.
    pub epoch: u64,
    /// The broker's time for it.
    pub time: Option<SystemTime>,
    pub message: Message,
}

/// Reads a broker's count of milliseconds since 1970.
fn time_of(millis: i64) -> Option<SystemTime> {
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(millis.try_into().ok()?))
}

pub(crate) enum Event {
    Record(Record),
    /// The partition may be another member's now.
    #[cfg_attr(not(any(test, feature = "kafka")), expect(dead_code))]
    Revoked(u32),
    /// There is no message between the last one read and this position.
    #[cfg_attr(not(feature = "kafka"), expect(dead_code))]
    Passed(NextOffset),
    /// The broker sends no more messages while this many are not acked.
    #[cfg_attr(not(feature = "nats"), expect(dead_code))]
    AckWindow(usize),
}

/// How much more a subscriber or a transaction can hold. The last message may exceed `bytes`.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub count: usize,
    pub bytes: usize,
}

impl Room {
    pub const NONE: Self = Self { count: 0, bytes: 0 };

    pub fn is_full(self) -> bool {
        self.count == 0 || self.bytes == 0
    }

    pub fn take(&mut self, message: &Message) {
        self.count = self.count.saturating_sub(1);
        self.bytes = self.bytes.saturating_sub(message.size());
    }
}

/// Finished work that the broker has not been told of.
#[derive(Default)]
pub(crate) struct Progress {
    /// The end of each partition's done prefix.
    pub positions: Vec<NextOffset>,
    /// The offset of each done message, for a consumer that acks singly.
    pub singles: Vec<u64>,
}

impl Progress {
    pub fn is_empty(&self) -> bool {
        self.positions.is_empty() && self.singles.is_empty()
    }
}

/// One thread polls and closes; others may commit and measure meanwhile.
pub(crate) trait Consumer: Send + Sync {
    /// Appends what has happened, waiting up to about `wait` for it. Events count even if an
    /// error follows them. With no room it only keeps the membership alive.
    fn poll(&self, room: Room, wait: Duration, events: &mut Vec<Event>) -> Result<()>;

    /// Returns whether the broker takes an ack for each message instead of a position.
    fn acks_singly(&self) -> bool {
        false
    }

    /// Returns whether the topic still has a message once it is acked. It is known by the time
    /// that the first message is read.
    fn keeps_what_is_acked(&self) -> bool {
        true
    }

    /// Stores progress and returns the positions that the broker now has, without those of
    /// revoked partitions.
    fn commit(&self, progress: &Progress) -> Result<Vec<NextOffset>>;

    /// Counts the messages that `poll` has yet to return, or that another member could give
    /// back. `None` until the consumer has joined.
    fn backlog(&self) -> Result<Option<u64>>;

    /// Gives up the membership and whatever is not committed.
    fn close(&self);
}
