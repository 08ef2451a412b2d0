//! Which partitions a member owns, and where it starts in each.
//!
//! Every assignment has a new epoch. A commit holds the lock on the assignment from its check of
//! the epochs to the broker's answer, so no partition is revoked in between.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{
    BaseConsumer, CommitMode, Consumer as _, ConsumerContext, RebalanceProtocol,
};
use rdkafka::error::KafkaError;
use rdkafka::types::RDKafkaRespErr;
use rdkafka::{ClientContext, Offset, TopicPartitionList};

use super::Config;
use super::errors::Watch;
use super::identity::Stamp;
use crate::error::Result;
use crate::transport::Subscription;

pub(super) type Client = BaseConsumer<Member>;

#[derive(Clone, Copy)]
pub(super) struct Owned {
    pub epoch: u64,
    /// `None` for the oldest message.
    pub start: Option<u64>,
}

pub(super) enum Change {
    /// The group gave us these, and waits for [`Member::take`].
    Offered(Vec<i32>),
    Revoked(Vec<i32>),
}

pub(super) struct Member {
    pub watch: Watch,
    pub subscription: Subscription,
    /// `None` until the group has answered, and again during a rebalance.
    pub owned: Mutex<Option<BTreeMap<i32, Owned>>>,
    pub committing: Mutex<()>,
    /// What rebalances have left for the polling thread.
    pub changes: Mutex<Vec<Change>>,
    pub closing: AtomicBool,
    /// The client leaks a little each time that it is asked for this.
    pub cluster_id: OnceLock<Option<String>>,
    epochs: Arc<AtomicU64>,
}

impl Member {
    pub fn new(config: &Arc<Config>, subscription: Subscription, epochs: Arc<AtomicU64>) -> Self {
        Self {
            watch: Watch::new(config),
            subscription,
            owned: Mutex::default(),
            committing: Mutex::default(),
            changes: Mutex::default(),
            closing: AtomicBool::new(false),
            cluster_id: OnceLock::new(),
            epochs,
        }
    }

    pub fn list(
        &self,
        partitions: impl IntoIterator<Item = (i32, Offset)>,
    ) -> Result<TopicPartitionList> {
        list(&self.subscription.topic, partitions).map_err(|error| self.watch.classify(&error))
    }

    /// Asks for the group's position in each of `partitions`. Kafka forgets positions with their
    /// topic, and one that was committed too late for that is forgotten here.
    pub fn committed(
        &self,
        client: &Client,
        partitions: &[i32],
    ) -> Result<BTreeMap<i32, Option<u64>>> {
        let classify = |error| self.watch.classify(&error);
        let mut list =
            self.list(partitions.iter().map(|&partition| (partition, Offset::Invalid)))?;
        if self.subscription.group.is_some() && !partitions.is_empty() {
            list = client
                .committed_offsets(list, self.watch.config.common.timeout)
                .map_err(classify)?;
        }
        let stamp = Stamp::of(client);
        let mut positions = BTreeMap::new();
        for entry in list.elements() {
            entry.error().map_err(classify)?;
            // The client panics on another program's metadata if that is not UTF-8.
            let metadata = catch_unwind(AssertUnwindSafe(|| entry.metadata())).unwrap_or_default();
            let is_outdated = stamp.as_ref().is_some_and(|stamp| stamp.outdates(metadata));
            positions.insert(entry.partition(), absolute(entry.offset()).filter(|_| !is_outdated));
        }
        Ok(positions)
    }

    /// Stores the group's positions, each with the topic's id.
    pub fn commit(
        &self,
        client: &Client,
        positions: impl Iterator<Item = (u32, u64)>,
    ) -> Result<(), KafkaError> {
        let entry = |(partition, offset): (u32, u64)| {
            (partition.cast_signed(), Offset::Offset(offset.cast_signed()))
        };
        let list = list(&self.subscription.topic, positions.map(entry))?;
        if let Some(stamp) = Stamp::of(client).map(|stamp| stamp.text()) {
            list.elements().iter_mut().for_each(|entry| entry.set_metadata(&stamp));
        }
        client.commit(&list, CommitMode::Sync)
    }

    /// Starts reading `partitions`, each at its stored position or else at its oldest message.
    pub fn take(&self, client: &Client, partitions: &[i32]) -> Result<()> {
        let classify = |error| self.watch.classify(&error);
        let epoch = self.epochs.fetch_add(1, Ordering::Relaxed) + 1;
        let mut taken = BTreeMap::new();
        for (partition, committed) in self.committed(client, partitions)? {
            let start = self.subscription.resume_at(partition.cast_unsigned(), committed)?;
            taken.insert(partition, Owned { epoch, start });
        }
        let list = self.list(taken.iter().map(|(&partition, owned)| {
            (
                partition,
                owned.start.map_or(Offset::Beginning, |start| Offset::Offset(start.cast_signed())),
            )
        }))?;
        assign(client, &list).map_err(classify)?;
        self.owned.lock().get_or_insert_default().append(&mut taken);
        Ok(())
    }
}

pub(super) fn list(
    topic: &str,
    entries: impl IntoIterator<Item = (i32, Offset)>,
) -> Result<TopicPartitionList, KafkaError> {
    let mut list = TopicPartitionList::new();
    for (partition, offset) in entries {
        list.add_partition_offset(topic, partition, offset)?;
    }
    Ok(list)
}

pub(super) fn absolute(offset: Offset) -> Option<u64> {
    match offset {
        Offset::Offset(offset) => u64::try_from(offset).ok(),
        _ => None,
    }
}

fn is_cooperative(client: &Client) -> bool {
    matches!(client.rebalance_protocol(), RebalanceProtocol::Cooperative)
}

/// Answers an offer. The group does nothing more for this member until it has.
pub(super) fn assign(client: &Client, list: &TopicPartitionList) -> Result<(), KafkaError> {
    let adds = is_cooperative(client) || client.context().subscription.group.is_none();
    if adds { client.incremental_assign(list) } else { client.assign(list) }
}

impl ClientContext for Member {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, line: &str) {
        self.watch.log(level, facility, line);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.watch.error(error, reason);
    }
}

impl ConsumerContext for Member {
    fn rebalance(&self, client: &Client, event: RDKafkaRespErr, list: &mut TopicPartitionList) {
        let partitions: Vec<i32> = list.elements().iter().map(|entry| entry.partition()).collect();
        let result = if event != RDKafkaRespErr::RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS {
            let _no_commit_in_flight = self.committing.lock();
            let mut owned = self.owned.lock();
            let is_cooperative = is_cooperative(client);
            match &mut *owned {
                Some(owned) if is_cooperative => {
                    owned.retain(|partition, _| !partitions.contains(partition))
                }
                _ => *owned = None,
            }
            self.changes.lock().push(Change::Revoked(partitions));
            if is_cooperative { client.incremental_unassign(list) } else { client.unassign() }
        } else if self.closing.load(Ordering::Relaxed) {
            assign(client, &TopicPartitionList::new())
        } else {
            // Finding the positions can fail, so the polling thread does it, and tries again.
            self.changes.lock().push(Change::Offered(partitions));
            Ok(())
        };
        if let Err(error) = result {
            tracing::warn!("rebalance: {}", self.watch.classify(&error));
        }
    }
}
