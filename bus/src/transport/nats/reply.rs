//! JetStream's replies, as far as they are used. The server leaves out many fields that are zero.

use std::collections::BTreeMap;
use std::time::SystemTime;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use tuplewire::{Nanos, Timestamp};

/// A time, in the server's own spelling.
#[derive(Clone, PartialEq, Eq, Deserialize, Serialize)]
pub(super) struct Time(pub String);

impl Time {
    pub fn get(&self) -> Option<SystemTime> {
        self.0.parse::<Timestamp<Nanos>>().ok()?.try_into().ok()
    }

    /// Returns whether it is the zero of the server's clock, which stands for no time.
    pub fn is_unset(&self) -> bool {
        self.0.starts_with("0001-01-01")
    }
}

/// A bound, which is off if it is zero or negative.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
pub(super) struct Limit(i64);

impl Limit {
    pub fn get(self) -> Option<u64> {
        u64::try_from(self.0).ok().filter(|&limit| limit > 0)
    }

    pub fn is_set(self) -> bool {
        self.get().is_some()
    }

    /// Returns `wanted`, or this bound if it is lower.
    pub fn clamp(self, wanted: u64) -> u64 {
        self.get().map_or(wanted, |limit| limit.min(wanted))
    }
}

/// The description of a stream or a consumer.
pub(super) trait Info {
    fn created(&self) -> &Time;
}

/// One page of a list of streams or consumers.
#[derive(Deserialize)]
pub(super) struct Page<T> {
    #[serde(rename = "streams", alias = "consumers")]
    pub items: Option<Vec<T>>,
    pub total: usize,
    /// The names of those that did not answer in time.
    #[serde(default)]
    pub missing: Vec<String>,
    /// Those that the server cannot run, each with the reason.
    #[serde(default)]
    pub offline: BTreeMap<String, String>,
}

/// All of the settings of a stream or a consumer, to be sent back with a change.
#[derive(Deserialize)]
pub(super) struct WholeConfig {
    pub config: serde_json::Map<String, Value>,
}

#[derive(Deserialize)]
pub(super) struct StreamInfo {
    pub created: Time,
    pub config: StreamConfig,
    pub state: StreamState,
    #[serde(default)]
    pub cluster: Cluster,
    /// How many subjects match, if they were asked for.
    #[serde(default)]
    pub total: usize,
}

impl Info for StreamInfo {
    fn created(&self) -> &Time {
        &self.created
    }
}

#[derive(Default, Deserialize)]
pub(super) struct Cluster {
    pub name: Option<String>,
    pub leader: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct StreamState {
    pub messages: u64,
    pub first_seq: u64,
    pub first_ts: Time,
    pub last_seq: u64,
    pub consumer_count: u64,
    #[serde(default)]
    pub subjects: BTreeMap<String, u64>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct StreamConfig {
    pub name: String,
    pub subjects: Vec<String>,
    pub retention: RetentionPolicy,
    pub storage: Storage,
    pub num_replicas: u64,
    pub max_age: Limit,
    pub max_msgs: Limit,
    pub max_bytes: Limit,
    pub max_msgs_per_subject: Limit,
    pub max_msg_size: Limit,
    pub no_ack: bool,
    pub sealed: bool,
    pub deny_purge: bool,
    pub subject_transform: Option<Transform>,
    pub consumer_limits: ConsumerLimits,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum RetentionPolicy {
    #[default]
    Limits,
    Interest,
    WorkQueue,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Storage {
    #[default]
    File,
    Memory,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Transform {
    pub src: String,
    pub dest: String,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct ConsumerLimits {
    pub inactive_threshold: Limit,
}

#[derive(Deserialize)]
pub(super) struct ConsumerInfo {
    pub stream_name: String,
    pub name: String,
    pub created: Time,
    pub config: ConsumerConfig,
    pub delivered: Sequences,
    pub ack_floor: Sequences,
    pub num_pending: u64,
    pub num_ack_pending: u64,
    pub num_waiting: u64,
    #[serde(default)]
    pub push_bound: bool,
    #[serde(default)]
    pub paused: bool,
}

impl Info for ConsumerInfo {
    fn created(&self) -> &Time {
        &self.created
    }
}

impl ConsumerInfo {
    /// Returns `STREAM.CONSUMER`, as requests name it.
    pub fn path(&self) -> String {
        format!("{}.{}", self.stream_name, self.name)
    }

    /// Names the consumer in a message.
    pub fn title(&self) -> String {
        let (name, stream) = (self.name.escape_debug(), self.stream_name.escape_debug());
        format!("consumer `{name}` of stream `{stream}`")
    }

    pub fn has_delivered(&self) -> bool {
        self.delivered.consumer_seq > 0
    }

    pub fn first_offered(&self) -> u64 {
        self.config.opt_start_seq.max(1)
    }

    /// Returns the server's idea of the position: every earlier message is acked or removed.
    pub fn first_unacked(&self) -> u64 {
        self.ack_floor.stream_seq.saturating_add(1).max(self.first_offered())
    }

    /// Counts the messages that are yet to be delivered or acked.
    pub fn unfinished(&self) -> u64 {
        self.num_pending.saturating_add(self.num_ack_pending)
    }

    /// Returns the patterns of the subjects that the consumer is given.
    pub fn filters(&self) -> Vec<&str> {
        let all = self.config.filter_subjects.iter().chain(&self.config.filter_subject);
        let filters: Vec<_> = all.map(String::as_str).filter(|filter| !filter.is_empty()).collect();
        if filters.is_empty() { vec![">"] } else { filters }
    }

    /// Returns whether the consumer is given the messages of `topic`.
    pub fn reads(&self, topic: &str) -> bool {
        self.filters().iter().any(|filter| super::covers(filter, topic))
    }
}

#[derive(Deserialize)]
pub(super) struct Sequences {
    pub consumer_seq: u64,
    pub stream_seq: u64,
}

#[derive(Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct ConsumerConfig {
    pub durable_name: Option<String>,
    pub deliver_policy: DeliverPolicy,
    pub deliver_subject: Option<String>,
    pub opt_start_seq: u64,
    pub filter_subject: Option<String>,
    pub filter_subjects: Vec<String>,
    pub ack_policy: AckPolicy,
    /// In nanoseconds, like the other times.
    pub ack_wait: u64,
    pub max_deliver: Limit,
    pub max_ack_pending: Limit,
    pub max_batch: Limit,
    pub max_bytes: Limit,
    pub max_expires: Limit,
    pub inactive_threshold: Limit,
    pub headers_only: bool,
    pub mem_storage: bool,
    pub num_replicas: u64,
    pub priority_groups: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum DeliverPolicy {
    #[default]
    All,
    ByStartSequence,
    ByStartTime,
    New,
    Last,
    LastPerSubject,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum AckPolicy {
    #[default]
    None,
    All,
    Explicit,
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
pub(super) struct MessageReply {
    pub message: StoredMessage,
}

/// A message as its stream keeps it.
#[derive(Deserialize)]
pub(super) struct StoredMessage {
    pub seq: u64,
    pub time: Time,
    #[serde(default, rename = "hdrs", deserialize_with = "base64")]
    pub headers: Vec<u8>,
    #[serde(default, rename = "data", deserialize_with = "base64")]
    pub payload: Vec<u8>,
}

fn base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)
}

/// Words a refusal of one `setting` in `config`. `expected` completes "expected `setting` …".
pub(super) fn complaint(config: &impl Serialize, setting: &str, expected: &str) -> String {
    let found = match &serde_json::to_value(config).unwrap_or_default()[setting] {
        Value::Null => "none".to_owned(),
        found => found.to_string(),
    };
    format!("expected `{setting}` {expected}, found {found}")
}
