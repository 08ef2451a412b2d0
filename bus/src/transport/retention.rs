//! The settings that say how long messages are kept.

use std::collections::BTreeMap;

use crate::error::Result;
use crate::name::checked_name;
use crate::settings::Properties;

pub(super) const MILLISECONDS: &str = "retention.ms";
pub(super) const MESSAGES: &str = "retention.messages";

/// The values of one key, such as `retention.ms`, and of each `retention.ms.TOPIC`. 0 is no limit.
#[derive(Clone)]
pub(super) struct Retention {
    pub key: &'static str,
    pub general: Option<u64>,
    pub by_topic: BTreeMap<String, u64>,
}

impl Retention {
    pub fn take(properties: &mut Properties, key: &'static str) -> Result<Self> {
        let general = properties.number(key)?;
        let mut by_topic = BTreeMap::new();
        for own in Vec::from_iter(properties.left.keys().cloned()) {
            let topic = own.strip_prefix(key).and_then(|rest| rest.strip_prefix('.'));
            let Some(topic) = topic else { continue };
            checked_name("topic", topic)
                .map_err(|error| error.at(format_args!("setting `{key}.TOPIC`")))?;
            by_topic.extend(properties.number(&own)?.map(|value| (topic.to_owned(), value)));
        }
        Ok(Self { key, general, by_topic })
    }

    /// Returns the limit for a new topic, or `None` if nothing sets one.
    #[cfg(any(feature = "nats", feature = "kafka"))]
    pub fn of(&self, topic: &str, purpose: &super::Purpose) -> Option<u64> {
        let general = if purpose.keeps_everything() { Some(0) } else { self.general };
        let limit = self.by_topic.get(topic).copied().or(general);
        if super::is_internal(topic) { Some(0) } else { limit }
    }
}
