//! The stream that keeps a topic: finding it, creating it, and checking one that we did not create.

use serde_json::{Value, json};

use super::link::Link;
use super::reply::{
    ConsumerInfo, MessageReply, Page, RetentionPolicy, Storage, StoredMessage, StreamConfig,
    StreamInfo, complaint,
};
use super::{covers, undotted};
use crate::error::{Error, ErrorKind, Result};
use crate::transport::{Incarnation, Purpose, SCHEMA_TOPIC, is_internal};

#[derive(Clone)]
pub(super) struct Stream {
    pub name: String,
    pub config: StreamConfig,
    pub incarnation: Incarnation,
    /// Whether it keeps nothing but the topic.
    pub is_exclusive: bool,
    /// Whether it also keeps what is acked, so that only retention makes a reader skip.
    pub is_log: bool,
    consumer_count: u64,
    pub first: u64,
    /// One past the last sequence number.
    pub end: u64,
}

impl Stream {
    pub fn find(link: &Link, topic: &str) -> Result<Option<Self>> {
        let page: Option<Page<String>> =
            link.request("STREAM.NAMES", &json!({ "subject": topic }))?;
        let names = page.and_then(|page| page.items).unwrap_or_default();
        names.first().map_or(Ok(None), |name| Self::called(link, name, topic))
    }

    /// Describes the stream `name`, as the keeper of `topic`.
    pub fn called(link: &Link, name: &str, topic: &str) -> Result<Option<Self>> {
        let Some(StreamInfo { created, config, state, cluster, .. }) =
            link.describe(&format!("STREAM.INFO.{name}"))?
        else {
            return Ok(None);
        };
        // With no leader, any replica answers with whatever it has got to.
        if config.num_replicas > 1 && cluster.leader.is_none() {
            return Err(link.outage(format_args!("the stream `{name}` has no leader")));
        }
        // A lone server of 2.9 or 2.10 moves that time when it is restarted, the stream is updated,
        // and it is restarted again. A message from before its stream's creation shows that.
        let was_renamed = cluster.name.is_none()
            && state.messages > 0
            && state.first_ts.get().is_some_and(|oldest| Some(oldest) < created.get());
        let is_exclusive = config.subjects == [topic];
        Ok(Some(Self {
            name: name.to_owned(),
            incarnation: Incarnation { was_renamed, ..Incarnation::new(created.0) },
            is_exclusive,
            is_log: is_exclusive && config.retention == RetentionPolicy::Limits,
            consumer_count: state.consumer_count,
            first: state.first_seq.max(1),
            end: state.last_seq.saturating_add(1),
            config,
        }))
    }

    /// Creates a stream on disk, with `config` for the rest.
    pub fn create(link: &Link, name: &str, replicas: u64, mut config: Value) -> Result<()> {
        config["name"] = json!(name);
        config["storage"] = json!(Storage::File);
        config["num_replicas"] =
            json!(replicas.max(link.config.common.replicas.unwrap_or(1).into()));
        link.command(&format!("STREAM.CREATE.{name}"), &config)
    }

    /// Creates a stream for `topic` unless one keeps it, and returns whether it did.
    pub fn ensure(link: &Link, topic: &str, purpose: &Purpose) -> Result<bool> {
        if Self::find(link, topic)?.is_some() {
            return Ok(false);
        }
        let name = undotted(topic);
        if let Some(stream) = Self::called(link, &name, topic)? {
            if stream.config.subjects.iter().any(|pattern| covers(pattern, topic)) {
                return Ok(false);
            }
            return Err(stream.refusal(link, "subjects", &format!("to include `{topic}`")));
        }
        let config = json!({
            "subjects": [topic],
            "max_age": link.config.common.retention_ms.of(topic, purpose).unwrap_or(0) * 1_000_000,
            "max_msgs": link.config.retention_messages.of(topic, purpose).unwrap_or(0),
        });
        Self::create(link, &name, 1, config).map(|()| true)
    }

    pub fn keeps_what_is_acked(&self) -> bool {
        self.config.retention == RetentionPolicy::Limits
    }

    pub fn is_work_queue(&self) -> bool {
        self.config.retention == RetentionPolicy::WorkQueue
    }

    pub fn consumers(&self, link: &Link) -> Result<Vec<ConsumerInfo>> {
        link.list(&format!("CONSUMER.LIST.{}", self.name))
    }

    /// Returns the topic's first message from `offset` on.
    pub fn message_from(
        &self,
        link: &Link,
        topic: &str,
        offset: u64,
    ) -> Result<Option<StoredMessage>> {
        let filter = if self.is_exclusive { ">" } else { topic };
        let request = json!({ "seq": offset, "next_by_subj": filter });
        let reply = link.request(&format!("STREAM.MSG.GET.{}", self.name), &request)?;
        Ok(reply.map(|MessageReply { message }| message).filter(|message| message.seq >= offset))
    }

    /// `expected` completes the sentence "expected `setting` …".
    pub fn refusal(&self, link: &Link, setting: &str, expected: &str) -> Error {
        let complaint = complaint(&self.config, setting, expected);
        link.error(ErrorKind::Config, format_args!("stream `{}`: {complaint}", self.name))
    }

    /// Fails if a reader of the topic would not find the messages that were sent to it.
    pub fn check_subjects(&self, link: &Link, topic: &str) -> Result<()> {
        let mut transform = self.config.subject_transform.iter();
        if !self.is_exclusive && transform.any(|it| it.src.is_empty() || covers(&it.src, topic)) {
            let expected = format!("to leave `{topic}` alone");
            return Err(self.refusal(link, "subject_transform", &expected));
        }
        Ok(())
    }

    /// Fails if a receipt would not come, or would not mean that readers get the message.
    pub fn check_for_writing(&self, link: &Link, topic: &str) -> Result<()> {
        let (name, config) = (&self.name, &self.config);
        let drops_ours = is_internal(topic) && config.max_msgs_per_subject.is_set();
        let rules = [
            ("no_ack", config.no_ack, "to be false"),
            ("sealed", config.sealed, "to be false"),
            ("max_msgs_per_subject", drops_ours, "to be -1, as readers need every message"),
        ];
        if let Some((setting, _, expected)) = rules.into_iter().find(|(_, is_broken, _)| *is_broken)
        {
            return Err(self.refusal(link, setting, expected));
        }
        self.check_subjects(link, topic)?;
        if config.retention == RetentionPolicy::Interest && !self.has_consumer_of(link, topic)? {
            let expected = format!(
                "to keep messages while no consumer reads `{topic}`, or a group to have joined first"
            );
            let refusal = self.refusal(link, "retention", &expected);
            if topic != SCHEMA_TOPIC {
                return Err(refusal);
            }
            // Readers with the schema's file lose nothing.
            tracing::warn!("{refusal}");
        }
        if config.storage == Storage::Memory {
            tracing::warn!(
                "stream `{name}`: its `storage` is `memory`, so a restart can lose confirmed messages"
            );
        }
        if is_internal(topic) {
            self.warn_of_expiry("its messages can expire while readers still need them");
        }
        Ok(())
    }

    /// Warns if the stream removes messages by itself, where `consequence` follows from that.
    pub fn warn_of_expiry(&self, consequence: &str) {
        let StreamConfig { max_age, max_msgs, max_bytes, .. } = self.config;
        let limits = [("max_age", max_age), ("max_msgs", max_msgs), ("max_bytes", max_bytes)];
        if let Some((setting, _)) = limits.into_iter().find(|(_, limit)| limit.is_set()) {
            tracing::warn!("stream `{}`: it has a `{setting}`, so {consequence}", self.name);
        }
    }

    fn has_consumer_of(&self, link: &Link, topic: &str) -> Result<bool> {
        if self.is_exclusive || self.consumer_count == 0 {
            return Ok(self.consumer_count > 0);
        }
        // A writer need not be allowed to list consumers, and a denial ends the link that gets it.
        match self.consumers(&Link::for_writing(&link.config)?) {
            Err(error) if error.kind() == ErrorKind::Denied => Ok(true),
            consumers => Ok(consumers?.iter().any(|info| info.reads(topic))),
        }
    }
}
