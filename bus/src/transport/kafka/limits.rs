//! What a topic's own settings mean for a producer.

use rdkafka::admin::ResourceSpecifier;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

use super::errors::Watch;
use super::topics;
use crate::error::Result;
use crate::message::Message;
use crate::transport::SCHEMA_TOPIC;

/// A broker's default for `max.message.bytes`, which bounds a whole batch of records.
const DEFAULT_BYTES: usize = 1_048_588;
/// More than the fields of a batch and of its one record take, and than those of a header do.
const RECORD_FIELDS: usize = 128;
const HEADER_FIELDS: usize = 10;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub bytes: usize,
    needs_keys: bool,
}

impl Limits {
    /// Asks the broker. An account that may not see the settings gets the defaults.
    pub fn of(watch: &Watch, topic: &str) -> Result<Self> {
        let (admin, options) = topics::admin(watch)?;
        let resource = ResourceSpecifier::Topic(topic);
        let asked = admin.describe_configs([&resource], &options);
        let found = match topics::wait(asked) {
            Err(error) if is_passing(&error) => return Err(watch.classify(&error)),
            found => found.ok().and_then(|mut found| found.pop()?.ok()),
        };
        let setting = |name| found.as_ref()?.get(name)?.value.as_deref();
        let policy = setting("cleanup.policy").unwrap_or_default();
        let expires =
            ["retention.ms", "retention.bytes"].iter().any(|name| setting(name) != Some("-1"));
        if topic == SCHEMA_TOPIC && policy.contains("delete") && expires {
            tracing::warn!(
                "topic `{topic}`: expected `cleanup.policy` to be `compact`, found `{policy}`; \
                 schemas will expire before their rows"
            );
        }
        let bytes = setting("max.message.bytes").and_then(|bytes| bytes.parse().ok());
        Ok(Self { bytes: bytes.unwrap_or(DEFAULT_BYTES), needs_keys: policy.contains("compact") })
    }

    /// Returns whether the broker may refuse `message`. It alone can tell, as it sees it compressed.
    pub fn may_refuse(self, message: &Message) -> bool {
        message.size() + RECORD_FIELDS + HEADER_FIELDS * message.headers.len() > self.bytes
            || (self.needs_keys && message.key.is_none())
    }
}

fn is_passing(error: &KafkaError) -> bool {
    matches!(error, KafkaError::AdminOp(Code::OperationTimedOut | Code::BrokerTransportFailure))
}
