//! NATS JetStream. A topic is a subject, kept by a stream; a group is a durable pull consumer.

mod admin;
mod audit;
mod consumer;
mod group;
mod headers;
mod link;
mod membership;
mod note;
mod presence;
mod producer;
mod reactor;
mod recall;
mod reply;
mod salvage;
mod session;
mod stream;

use std::sync::Arc;
use std::time::Duration;

use super::admin::Admin;
use super::broker::{self, Common};
use super::retention::{MESSAGES, Retention};
use super::{Consumer, Producer, Subscription, Transport};
use crate::error::Result;
use crate::settings::Properties;

pub(super) struct Nats(Arc<Config>);

struct Config {
    hosts: Vec<String>,
    common: Common,
    token: Option<String>,
    nkey: Option<String>,
    credentials_file: Option<String>,
    client_name: String,
    inbox_prefix: Option<String>,
    ping_interval: Duration,
    /// The subject under which JetStream takes requests.
    api: String,
    retention_messages: Retention,
}

impl Nats {
    pub fn new(hosts: &str, mut properties: Properties) -> Result<Self> {
        let config = Config {
            hosts: broker::hosts(hosts)?,
            common: Common::take(&mut properties)?,
            token: properties.text("token"),
            nkey: properties.text("nkey"),
            credentials_file: broker::readable_file(&mut properties, "credentials.file")?,
            client_name: properties.text("client.id").unwrap_or_else(|| "tuplewire".to_owned()),
            inbox_prefix: properties.text("inbox.prefix"),
            ping_interval: properties.millis("ping.interval.ms", Duration::from_secs(20))?,
            api: properties
                .text("domain")
                .map_or("$JS.API".to_owned(), |domain| format!("$JS.{domain}.API")),
            retention_messages: Retention::take(&mut properties, MESSAGES)?,
        };
        properties.finish()?;
        let has_secret = config.common.login.is_some() || config.token.is_some();
        if has_secret && !config.common.tls {
            broker::warn_of_clear_text(format_args!("nats://{}", config.hosts.join(",")));
        }
        Ok(Self(Arc::new(config)))
    }
}

impl Transport for Nats {
    fn admin(&self) -> Result<Box<dyn Admin>> {
        Ok(Box::new(admin::NatsAdmin::new(&self.0)?))
    }

    fn producer(&self) -> Box<dyn Producer> {
        Box::new(producer::NatsProducer::new(self.0.clone()))
    }

    fn consumer(&self, subscription: Subscription) -> Arc<dyn Consumer> {
        Arc::new(consumer::NatsConsumer::new(self.0.clone(), subscription))
    }

    /// One server can hold a topic of this name for each account, so the stream must tell.
    fn locate(&self, topic: &str) -> Result<Option<String>> {
        let stream = stream::Stream::find(&link::Link::for_writing(&self.0)?, topic)?;
        Ok(stream.map(|stream| format!("{} {}", stream.name, stream.incarnation.id)))
    }
}

/// Returns the name of a topic's stream or a group's consumer, in which NATS allows no dot.
fn undotted(name: &str) -> String {
    name.replace('.', "~")
}

/// Returns whether `subject` matches `pattern`, which may have wildcards.
fn covers(pattern: &str, subject: &str) -> bool {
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
