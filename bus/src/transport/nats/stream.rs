//! The stream that keeps a topic: finding it, creating it, and checking one that we did not create.

use serde_json::{Value, json};

use super::link::{Link, number, time_in};
use super::undotted;
use crate::error::{Error, ErrorKind, Result};
use crate::transport::{Incarnation, Purpose, SCHEMA_TOPIC};

#[derive(Clone)]
pub(super) struct Stream {
    pub name: String,
    pub config: Value,
    pub incarnation: Incarnation,
    /// Whether it keeps nothing but the topic.
    pub is_exclusive: bool,
    /// Whether it also keeps what is acked, so that only retention makes a reader skip.
    pub is_log: bool,
    consumers: u64,
    pub first: u64,
    /// One past the last sequence number.
    pub end: u64,
}

impl Stream {
    pub fn find(link: &Link, topic: &str) -> Result<Option<Self>> {
        let names = link.request("STREAM.NAMES", &json!({ "subject": topic }))?.unwrap_or_default();
        names["streams"][0].as_str().map_or(Ok(None), |name| Self::called(link, name, topic))
    }

    /// Describes the stream `name`, as the keeper of `topic`.
    pub fn called(link: &Link, name: &str, topic: &str) -> Result<Option<Self>> {
        let Some(mut info) = link.request(&format!("STREAM.INFO.{name}"), &Value::Null)? else {
            return Ok(None);
        };
        let (config, state, cluster) = (info["config"].take(), &info["state"], &info["cluster"]);
        // With no leader, any replica answers with whatever it has got to.
        if number(&config["num_replicas"]) > 1 && !cluster["leader"].is_string() {
            return Err(link.outage(format_args!("the stream `{name}` has no leader")));
        }
        let mut incarnation = Incarnation::new(info["created"].as_str().unwrap_or_default());
        // A lone server of 2.9 or 2.10 moves that time when it is restarted, the stream is updated,
        // and it is restarted again. A message from before its stream's creation shows that.
        incarnation.was_renamed = !cluster["name"].is_string()
            && number(&state["messages"]) > 0
            && time_in(&state["first_ts"])
                .is_some_and(|oldest| Some(oldest) < time_in(&info["created"]));
        let is_exclusive = config["subjects"] == json!([topic]);
        Ok(Some(Self {
            name: name.to_owned(),
            incarnation,
            is_exclusive,
            is_log: is_exclusive && config["retention"] == "limits",
            consumers: number(&state["consumer_count"]),
            first: number(&state["first_seq"]).max(1),
            end: number(&state["last_seq"]).saturating_add(1),
            config,
        }))
    }

    /// Creates a stream on disk, with `config` for the rest.
    pub fn create(link: &Link, name: &str, replicas: u64, mut config: Value) -> Result<()> {
        config["name"] = json!(name);
        config["storage"] = json!("file");
        config["num_replicas"] =
            json!(replicas.max(link.config.common.replicas.unwrap_or(1).into()));
        link.request(&format!("STREAM.CREATE.{name}"), &config).map(drop)
    }

    pub fn find_or_create(link: &Link, topic: &str) -> Result<Self> {
        Self::ensure(link, topic, &Purpose::Rows)?;
        Self::find(link, topic)?.ok_or_else(|| link.outage(crate::transport::creation::gone(topic)))
    }

    /// Creates a stream for `topic` unless one keeps it, and returns whether it did.
    pub fn ensure(link: &Link, topic: &str, purpose: &Purpose) -> Result<bool> {
        if Self::find(link, topic)?.is_some() {
            return Ok(false);
        }
        let name = undotted(topic);
        if let Some(stream) = Self::called(link, &name, topic)? {
            let mut subjects = stream.config["subjects"].as_array().into_iter().flatten();
            if subjects.any(|pattern| covers(pattern.as_str().unwrap_or_default(), topic)) {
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
        self.config["retention"] == "limits"
    }

    pub fn replicas(&self) -> u64 {
        number(&self.config["num_replicas"])
    }

    pub fn is_work_queue(&self) -> bool {
        self.config["retention"] == "workqueue"
    }

    /// Returns the size above which the stream refuses a message, with its headers.
    pub fn largest_message(&self) -> Option<u64> {
        self.config["max_msg_size"].as_u64().filter(|&bytes| bytes > 0)
    }

    /// `expected` completes the sentence "expected `setting` …".
    pub fn refusal(&self, link: &Link, setting: &str, expected: &str) -> Error {
        let (name, found) = (&self.name, &self.config[setting]);
        let text = format_args!("stream `{name}`: expected `{setting}` {expected}, found {found}");
        link.error(ErrorKind::Config, text)
    }

    /// Fails if a reader of the topic would not find the messages that were sent to it.
    pub fn check_subjects(&self, link: &Link, topic: &str) -> Result<()> {
        let transform = &self.config["subject_transform"];
        let source = transform["src"].as_str().filter(|source| !source.is_empty()).unwrap_or(">");
        if !self.is_exclusive && transform.is_object() && covers(source, topic) {
            return Err(self.refusal(
                link,
                "subject_transform",
                &format!("to leave `{topic}` alone"),
            ));
        }
        Ok(())
    }

    /// Fails if a receipt would not come, or would not mean that readers get the message.
    pub fn check_for_writing(&self, link: &Link, topic: &str) -> Result<()> {
        let (name, config) = (&self.name, &self.config);
        if let Some(setting) = ["no_ack", "sealed"].into_iter().find(|&key| config[key] == true) {
            return Err(self.refusal(link, setting, "to be false"));
        }
        self.check_subjects(link, topic)?;
        if config["retention"] == "interest" && !self.has_consumer_of(link, topic)? {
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
        if config["storage"] == "memory" {
            tracing::warn!(
                "stream `{name}`: its `storage` is `memory`, so a restart can lose confirmed messages"
            );
        }
        if topic == SCHEMA_TOPIC {
            self.warn_of_expiry("schemas can expire before their rows");
        }
        Ok(())
    }

    /// Warns if the stream removes messages by itself, where `consequence` follows from that.
    pub fn warn_of_expiry(&self, consequence: &str) {
        let limits = ["max_age", "max_msgs", "max_bytes"];
        if let Some(limit) = limits.into_iter().find(|&limit| number(&self.config[limit]) > 0) {
            tracing::warn!("stream `{}`: it has a `{limit}`, so {consequence}", self.name);
        }
    }

    fn has_consumer_of(&self, link: &Link, topic: &str) -> Result<bool> {
        if self.is_exclusive || self.consumers == 0 {
            return Ok(self.consumers > 0);
        }
        // A writer need not be allowed to list consumers, and a denial ends the link that gets it.
        match self.lists_consumer_of(&Link::for_writing(&link.config)?, topic) {
            Err(error) if error.kind() == ErrorKind::Denied => Ok(true),
            found => found,
        }
    }

    fn lists_consumer_of(&self, link: &Link, topic: &str) -> Result<bool> {
        let consumers = link.list(&format!("CONSUMER.LIST.{}", self.name), "consumers")?;
        Ok(consumers.iter().any(|info| filters(info).iter().any(|filter| covers(filter, topic))))
    }
}

/// Returns the subjects that the consumer with this `info` is given.
pub(super) fn filters(info: &Value) -> Vec<&str> {
    let config = &info["config"];
    let several = config["filter_subjects"].as_array().into_iter().flatten();
    let all = several.chain([&config["filter_subject"]]).filter_map(Value::as_str);
    let filters: Vec<_> = all.filter(|filter| !filter.is_empty()).collect();
    if filters.is_empty() { vec![">"] } else { filters }
}

/// Returns whether `subject` matches `pattern`, which may have wildcards.
pub(super) fn covers(pattern: &str, subject: &str) -> bool {
    let mut words = subject.split('.');
    for wanted in pattern.split('.') {
        match words.next() {
            Some(_) if wanted == ">" => return true,
            Some(word) if wanted == "*" || wanted == word => {}
            _ => return false,
        }
    }
    words.next().is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_stand_for_one_word_or_for_the_rest() {
        assert!(["a.b", "a.*", "*.b", ">", "a.>"].iter().all(|pattern| covers(pattern, "a.b")));
        assert!(!["a", "*", "a.c", "a.b.>", "a.b.*"].iter().any(|pattern| covers(pattern, "a.b")));
    }
}
