//! Finding and creating topics.

use std::time::{Duration, Instant};

use rdkafka::ClientContext;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::client::Client;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

use super::errors::{Watch, kind_of};
use crate::error::Result;
use crate::threads::aside;
use crate::transport::SCHEMA_TOPIC;

/// Returns the topic's partitions, or `None` if there is no such topic.
pub(super) fn partitions<C: ClientContext>(
    client: &Client<C>,
    watch: &Watch,
    topic: &str,
) -> Result<Option<Vec<i32>>> {
    let metadata = client
        .fetch_metadata(Some(topic), watch.config.common.timeout)
        .map_err(|_| watch.silence())?;
    let Some(found) = metadata.topics().first() else { return Ok(None) };
    match found.error().map(Code::from) {
        None => Ok(Some(found.partitions().iter().map(|partition| partition.id()).collect())),
        Some(Code::UnknownTopicOrPartition | Code::LeaderNotAvailable) => Ok(None),
        Some(code) => Err(watch.classify(&KafkaError::MetadataFetch(code))),
    }
}

/// Creates the topic if it is missing, and waits until `client` knows of it.
pub(super) fn ensure<C: ClientContext>(
    client: &Client<C>,
    watch: &Watch,
    topic: &str,
) -> Result<()> {
    if partitions(client, watch, topic)?.is_some() {
        return Ok(());
    }
    create(watch, topic)?;
    let began = Instant::now();
    while partitions(client, watch, topic)?.is_none() {
        if began.elapsed() > watch.config.common.timeout {
            return Err(watch.silence());
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

pub(super) fn admin(watch: &Watch) -> Result<(AdminClient<Watch>, AdminOptions)> {
    let config = &watch.config;
    let admin = config.client(&[], &[]).create_with_context(Watch::new(config));
    let options = AdminOptions::new().request_timeout(Some(config.common.timeout));
    Ok((admin.map_err(|error| watch.classify(&error))?, options))
}

/// Waits for the answer to a request of the admin client.
pub(super) fn wait<T: Send>(answer: impl Future<Output = T> + Send) -> T {
    aside(|| futures_executor::block_on(answer))
}

fn create(watch: &Watch, topic: &str) -> Result<()> {
    let config = &watch.config;
    // -1 leaves a number to the broker, and as a retention means for good.
    let or_default = |number: Option<u16>| number.map_or(-1, i32::from);
    let replicas = TopicReplication::Fixed(or_default(config.common.replicas));
    let retention = config
        .common
        .retention_ms
        .of(topic)
        .map(|ms| if ms == 0 { "-1".to_owned() } else { ms.to_string() });
    let mut new = NewTopic::new(topic, or_default(config.partitions), replicas);
    if topic == SCHEMA_TOPIC {
        new.num_partitions = 1;
        new = new.set("cleanup.policy", "compact");
    } else if let Some(retention) = &retention {
        new = new.set("retention.ms", retention);
    }
    let (admin, options) = admin(watch)?;
    let results = wait(admin.create_topics([&new], &options));
    match results.map_err(|error| watch.classify(&error))?.pop() {
        Some(Err((_, code))) if code != Code::TopicAlreadyExists => {
            Err(config.error(kind_of(code), format_args!("cannot create topic `{topic}`: {code}")))
        }
        _ => Ok(()),
    }
}
