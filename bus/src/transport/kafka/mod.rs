//! Apache Kafka, through librdkafka.

mod admin;
mod assignment;
mod consumer;
mod errors;
mod extents;
mod identity;
mod limits;
mod native;
mod producer;
mod records;
mod reports;
mod shape;
mod topics;

use std::sync::Arc;

use rdkafka::ClientConfig;

pub(super) use self::shape::Shape;
use super::admin::Admin;
use super::broker::{self, Common};
use super::{Consumer, Producer, Subscription, Transport};
use crate::error::{Error, ErrorKind, Result};
use crate::settings::Properties;

/// What delivery at least once rests on; settings cannot change these.
const PRODUCER_RULES: &[(&str, &str)] = &[
    ("enable.idempotence", "true"),
    ("acks", "all"),
    ("message.timeout.ms", "0"),
    ("delivery.report.only.error", "false"),
];
const CONSUMER_RULES: &[(&str, &str)] = &[
    ("enable.auto.commit", "false"),
    ("enable.auto.offset.store", "false"),
    ("enable.partition.eof", "false"),
    // A position outside the log is reported, not skipped. New groups are placed by `assignment`.
    ("auto.offset.reset", "error"),
];
/// A client wants a group even to read without one. This group is never joined.
const UNJOINED_GROUP: &str = "tuplewire";
/// Other names for the rules above, and what the address and the options say.
const RESERVED: &[&str] = &[
    "request.required.acks",
    "delivery.timeout.ms",
    "auto.commit.enable",
    "transactional.id",
    "group.id",
    "bootstrap.servers",
    "metadata.broker.list",
];

const DEFAULTS: &[(&str, &str)] = &[
    ("client.id", "tuplewire"),
    ("allow.auto.create.topics", "false"),
    ("reconnect.backoff.max.ms", "1000"),
];
const PRODUCER_DEFAULTS: &[(&str, &str)] = &[
    // Messages reach the client in batches already.
    ("linger.ms", "1"),
    // The topic's own limit decides. A broker hangs up on a request of over 100 MiB.
    ("message.max.bytes", "67108864"),
    // Puts a key where the Java client puts it.
    ("partitioner", "murmur2_random"),
];
const CONSUMER_DEFAULTS: &[(&str, &str)] = &[
    ("fetch.wait.max.ms", "100"),
    ("fetch.queue.backoff.ms", "10"),
    ("queued.max.messages.kbytes", "8192"),
];

pub(super) struct Kafka(Arc<Config>);

struct Config {
    hosts: String,
    common: Common,
    partitions: Option<u16>,
    /// The user's client properties, which win over the defaults.
    properties: Vec<(String, String)>,
}

impl Kafka {
    pub fn new(hosts: &str, mut properties: Properties) -> Result<Self> {
        let hosts = broker::hosts(hosts)?.join(",");
        let common = Common::take(&mut properties)?;
        let partitions = properties.parsed("partitions", "a number of partitions")?;
        for (key, value) in &properties.left {
            let rule = PRODUCER_RULES.iter().chain(CONSUMER_RULES).find(|(name, _)| name == key);
            if rule.is_some_and(|(_, fixed)| fixed != value) || RESERVED.contains(&key.as_str()) {
                return Err(Error::config(format_args!(
                    "setting `{key}`: tuplewire sets this itself"
                )));
            }
            // The client's own message would quote the value.
            if ClientConfig::new().set(key, value).create_native_config().is_err() {
                let text = format_args!(
                    "setting `{key}`: librdkafka does not know this key, or refuses its value"
                );
                return Err(Error::config(text));
            }
        }
        let properties = properties.left.into_iter().collect();
        let config = Config { hosts, common, partitions, properties };
        config.check_protocol()?;
        Ok(Self(Arc::new(config)))
    }
}

impl Config {
    /// Returns the `security.protocol` that clients use.
    fn protocol(&self) -> &'static str {
        const ALL: [&str; 4] = ["plaintext", "ssl", "sasl_plaintext", "sasl_ssl"];
        let chosen = self.property("security.protocol").unwrap_or_default();
        let implied = match (self.common.login.is_some(), self.common.tls) {
            (false, false) => "plaintext",
            (false, true) => "ssl",
            (true, false) => "sasl_plaintext",
            (true, true) => "sasl_ssl",
        };
        ALL.into_iter().find(|name| name.eq_ignore_ascii_case(chosen)).unwrap_or(implied)
    }

    fn check_protocol(&self) -> Result<()> {
        let protocol = self.protocol();
        if self.common.tls && protocol.ends_with("plaintext") {
            return Err(Error::config(format_args!(
                "setting `security.protocol`: expected `ssl` or `sasl_ssl`, as the `tls` settings ask \
                 for TLS, found `{protocol}`"
            )));
        }
        if protocol == "sasl_plaintext" {
            broker::warn_of_clear_text(format_args!("kafka://{}", self.hosts));
        }
        Ok(())
    }

    fn client(&self, defaults: &[(&str, &str)], rules: &[(&str, &str)]) -> ClientConfig {
        let common = &self.common;
        let mut pairs =
            vec![("bootstrap.servers", &*self.hosts), ("security.protocol", self.protocol())];
        if let Some((user, password)) = &common.login {
            pairs.extend([
                ("sasl.mechanism", "PLAIN"),
                ("sasl.username", user),
                ("sasl.password", password),
            ]);
        }
        pairs.extend(common.tls_ca.as_deref().map(|path| ("ssl.ca.location", path)));
        if let Some((certificate, key)) = &common.tls_identity {
            pairs.extend([("ssl.certificate.location", &**certificate), ("ssl.key.location", key)]);
        }
        pairs.extend(DEFAULTS.iter().chain(defaults));
        // The client applies its properties in no order, so an alias must replace our name for it.
        pairs.extend(self.properties.iter().map(|(key, value)| match &**key {
            "sasl.mechanisms" => ("sasl.mechanism", &**value),
            "queue.buffering.max.ms" => ("linger.ms", &**value),
            key => (key, &**value),
        }));
        pairs.extend(rules);
        let mut config = ClientConfig::new();
        for (key, value) in pairs {
            config.set(key, value);
        }
        config
    }

    fn property(&self, name: &str) -> Option<&str> {
        self.properties.iter().find(|(key, _)| key == name).map(|(_, value)| &**value)
    }

    fn error(&self, kind: ErrorKind, text: impl std::fmt::Display) -> Error {
        self.common.secrets.error(kind, text).at(format_args!("kafka://{}", self.hosts))
    }
}

impl Transport for Kafka {
    fn admin(&self) -> Result<Box<dyn Admin>> {
        Ok(Box::new(admin::KafkaAdmin::new(&self.0)?))
    }

    fn producer(&self) -> Box<dyn Producer> {
        Box::new(producer::KafkaProducer::new(self.0.clone()))
    }

    fn consumer(&self, subscription: Subscription) -> Arc<dyn Consumer> {
        Arc::new(consumer::KafkaConsumer::new(self.0.clone(), subscription))
    }

    fn locate(&self, topic: &str) -> Result<Option<String>> {
        consumer::KafkaConsumer::new(self.0.clone(), Subscription::glance(topic)).locate()
    }

    fn shape(&self, topic: &str) -> Result<Option<Shape>> {
        admin::KafkaAdmin::new(&self.0)?.shape(topic).map(Some)
    }
}
