//! Finding and creating topics.

use std::time::{Duration, Instant};

use rdkafka::ClientContext;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, ResourceSpecifier, TopicReplication};
use rdkafka::client::Client;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

use super::errors::{Watch, kind_of};
use super::shape::Shape;
use crate::error::Result;
use crate::threads::aside;
use crate::transport::Purpose;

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

/// Returns whether the broker says, at once, that there is no such topic.
pub(super) fn is_gone<C: ClientContext>(client: &Client<C>, topic: &str) -> bool {
    let Ok(metadata) = client.fetch_metadata(Some(topic), Duration::from_millis(100)) else {
        return false;
    };
    let error = metadata.topics().first().and_then(|found| found.error());
    error.map(Code::from) == Some(Code::UnknownTopicOrPartition)
}

/// Creates the topic if it is missing, and waits until `client` knows of it. Returns whether it did.
pub(super) fn ensure<C: ClientContext>(
    client: &Client<C>,
    watch: &Watch,
    topic: &str,
    purpose: &Purpose,
) -> Result<bool> {
    if partitions(client, watch, topic)?.is_some() {
        return Ok(false);
    }
    let is_new = create(watch, topic, &Shape::for_new(&watch.config, topic, purpose)?)?;
    let began = Instant::now();
    while partitions(client, watch, topic)?.is_none() {
        if began.elapsed() > watch.config.common.timeout {
            return Err(watch.silence());
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(is_new)
}

/// Asks for a topic's settings. An account that may not see them gets none.
pub(super) fn settings(watch: &Watch, topic: &str) -> Result<Shape> {
    let (admin, options) = admin(watch)?;
    let found = match wait(admin.describe_configs([&ResourceSpecifier::Topic(topic)], &options)) {
        Err(error) if is_passing(&error) => return Err(watch.classify(&error)),
        found => found.ok().and_then(|mut found| found.pop()?.ok()),
    };
    let entries = found.into_iter().flat_map(|found| found.entries);
    let settings = entries.filter_map(|entry| Some((entry.name, entry.value?))).collect();
    Ok(Shape { partitions: None, settings })
}

fn is_passing(error: &KafkaError) -> bool {
    matches!(error, KafkaError::AdminOp(Code::OperationTimedOut | Code::BrokerTransportFailure))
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

/// Returns `false` if another client has just created the topic.
fn create(watch: &Watch, topic: &str, shape: &Shape) -> Result<bool> {
    const BROKERS_CHOICE: i32 = -1;
    let config = &watch.config;
    let replicas =
        TopicReplication::Fixed(config.common.replicas.map_or(BROKERS_CHOICE, i32::from));
    let mut new = NewTopic::new(topic, shape.partitions.unwrap_or(BROKERS_CHOICE), replicas);
    for (name, value) in &shape.settings {
        new = new.set(name, value);
    }
    let (admin, options) = admin(watch)?;
    let results = wait(admin.create_topics([&new], &options));
    match results.map_err(|error| watch.classify(&error))?.pop() {
        Some(Err((_, Code::TopicAlreadyExists))) => Ok(false),
        Some(Err((_, code))) => {
            Err(config.error(kind_of(code), format_args!("cannot create topic `{topic}`: {code}")))
        }
        _ => Ok(true),
    }
}
