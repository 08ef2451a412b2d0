//! Reading from Kafka: as a member of a group, or with no group from every partition.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use parking_lot::Mutex;
use rdkafka::consumer::{CommitMode, Consumer as _};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::message::{BorrowedMessage, Headers};
use rdkafka::{Message as _, Offset, TopicPartitionList};

use super::assignment::{Change, Client, Member, Owned, assign};
use super::{CONSUMER_DEFAULTS, CONSUMER_RULES, Config, extents, topics};
use crate::transport::{Consumer, Event, Progress, Record, Room, Subscription};
use crate::{Error, ErrorKind, Message, NextOffset, Result};

/// Pausing discards what the client has fetched, so a short lack of room is simply waited out.
const PAUSE_AFTER: Duration = Duration::from_secs(1);
/// How often a reader with no group looks for new partitions.
const LOOK_AGAIN: Duration = Duration::from_secs(3);
/// Lets the subscriber start on these while more are read.
const LARGEST_POLL: usize = 1024;

pub(super) struct KafkaConsumer {
    config: Arc<Config>,
    subscription: Subscription,
    epochs: Arc<AtomicU64>,
    client: Mutex<Option<Arc<Client>>>,
    /// Whether the broker has said that the topic, which this reader only looks at, is missing.
    no_topic: AtomicBool,
    poller: Mutex<Poller>,
}

/// What the polling thread alone uses.
#[derive(Default)]
struct Poller {
    started: bool,
    offered: Option<Vec<i32>>,
    /// A copy of the assignment, read for each message.
    owned: BTreeMap<i32, Owned>,
    /// When a reader with no group last asked for the partitions.
    looked: Option<Instant>,
    full_since: Option<Instant>,
    paused: bool,
    /// Whether a connection has failed, and the broker has not answered since.
    in_doubt: bool,
    arena: Arena,
}

impl KafkaConsumer {
    pub fn new(config: Arc<Config>, subscription: Subscription) -> Self {
        Self {
            config,
            subscription,
            epochs: Arc::default(),
            client: Mutex::default(),
            no_topic: AtomicBool::new(false),
            poller: Mutex::default(),
        }
    }

    fn connect(&self) -> Result<Arc<Client>> {
        let mut slot = self.client.lock();
        if let Some(client) = &*slot {
            return Ok(client.clone());
        }
        let takeover = self.config.common.takeover.as_millis();
        let (session, heartbeat) = (takeover.to_string(), (takeover / 10).max(1).to_string());
        let mut defaults = CONSUMER_DEFAULTS.to_vec();
        // The client wants a group even to read without one. That group is never joined.
        defaults.push(("group.id", self.subscription.group.as_deref().unwrap_or("tuplewire")));
        defaults
            .extend([("session.timeout.ms", &*session), ("heartbeat.interval.ms", &*heartbeat)]);
        let member = Member::new(&self.config, self.subscription.clone(), self.epochs.clone());
        let client = self.config.client(&defaults, CONSUMER_RULES).create_with_context(member);
        let client =
            client.map_err(|error| super::errors::Watch::new(&self.config).classify(&error))?;
        Ok(slot.insert(Arc::new(client)).clone())
    }

    /// Subscribes or assigns. Returns `false` if there is nothing to look at yet.
    fn start(&self, client: &Client, poller: &mut Poller) -> Result<bool> {
        let (watch, topic) = (&client.context().watch, &*self.subscription.topic);
        let partitions = topics::partitions(client.client(), watch, topic)?;
        if partitions.is_none() {
            self.subscription.warn_of_no_topic();
        }
        if self.subscription.group.is_some() {
            if partitions.is_none() {
                topics::ensure(client.client(), watch, topic)?;
            }
            client.subscribe(&[topic]).map_err(|error| watch.classify(&error))?;
            return Ok(true);
        }
        poller.offered = partitions;
        poller.looked = Some(Instant::now());
        self.no_topic.store(poller.offered.is_none(), Ordering::Relaxed);
        Ok(poller.offered.is_some())
    }

    fn read(
        &self,
        client: &Client,
        poller: &mut Poller,
        mut room: Room,
        wait: Duration,
        events: &mut Vec<Event>,
    ) -> Result<()> {
        let member = client.context();
        let classify = |error| member.watch.classify(&error);
        if !poller.started {
            // Only polling delivers the reason why a connection failed.
            let started = self
                .start(client, poller)
                .inspect_err(|_| while client.poll(Duration::from_millis(10)).is_some() {});
            member.watch.check()?;
            poller.started = started?;
            if !poller.started {
                std::thread::sleep(wait);
                return Ok(());
            }
        }
        if poller.offered.is_none() && poller.looked.is_some_and(|at| at.elapsed() >= LOOK_AGAIN) {
            let all = topics::partitions(client.client(), &member.watch, &self.subscription.topic)?;
            let mut new = all.unwrap_or_default();
            new.retain(|partition| !poller.owned.contains_key(partition));
            poller.offered = (!new.is_empty()).then_some(new);
            poller.looked = Some(Instant::now());
        }
        if let Some(offered) = &poller.offered {
            member.take(client, offered)?;
            poller.offered = None;
            poller.owned = member.owned.lock().clone().unwrap_or_default();
            // A partition stays paused across a rebalance, and beside new ones.
            client.assignment().and_then(|all| client.resume(&all)).map_err(classify)?;
            poller.paused = false;
        }
        if !throttle(client, poller, room).map_err(classify)? {
            return Ok(());
        }
        room.count = room.count.clamp(1, LARGEST_POLL);
        let mut wait = wait;
        let mut result = Ok(());
        while let Some(polled) = client.poll(std::mem::take(&mut wait)) {
            match polled {
                Ok(message) => {
                    poller.in_doubt = false;
                    if let Some(owned) = poller.owned.get(&message.partition()) {
                        let record = record(&message, owned.epoch, &mut poller.arena);
                        room.take(&record.message);
                        events.push(Event::Record(record));
                    }
                }
                Err(error) => result = self.explain(client, poller, &error),
            }
            if room.is_full() || result.is_err() {
                break;
            }
        }
        // A rebalance ends the loop above, so every record read belongs before it.
        for change in std::mem::take(&mut *member.changes.lock()) {
            match change {
                Change::Offered(partitions) => poller.offered = Some(partitions),
                Change::Revoked(partitions) => {
                    poller.owned.retain(|partition, _| !partitions.contains(partition));
                    events.extend(
                        partitions
                            .iter()
                            .map(|partition| Event::Revoked(partition.cast_unsigned())),
                    );
                }
            }
        }
        result?;
        if poller.in_doubt {
            topics::partitions(client.client(), &member.watch, &self.subscription.topic)?;
            poller.in_doubt = false;
        }
        Ok(())
    }

    /// Decides what an error from polling means. Most are about one connection, and pass.
    fn explain(&self, client: &Client, poller: &mut Poller, error: &KafkaError) -> Result<()> {
        let watch = &client.context().watch;
        if matches!(
            error.rdkafka_error_code(),
            Some(Code::AutoOffsetReset | Code::OffsetOutOfRange)
        ) {
            for extent in extents::owned(client)?.unwrap_or_default() {
                let topic = &self.subscription.topic;
                if extent.next < extent.first {
                    return Err(Error::overtaken(topic, extent.next, extent.first));
                } else if extent.next > extent.end {
                    return Err(Error::beyond_end(topic, extent.next, extent.end));
                }
            }
        }
        match (error, watch.classify(error)) {
            (KafkaError::MessageConsumptionFatal(_), error) => Err(Error::config(error)),
            (_, error) if error.kind() == ErrorKind::Refused => {
                Err(Error::new(ErrorKind::Corrupt, error))
            }
            (KafkaError::MessageConsumption(Code::AutoOffsetReset), _) => {
                // The partition has stopped, and only an assignment starts it again.
                poller.started = false;
                Err(watch.silence())
            }
            (_, error) if error.is_outage() => {
                poller.in_doubt = true;
                Ok(())
            }
            (_, error) => Err(error),
        }
    }
}

/// Pauses or resumes fetching, and returns whether to poll. A member that does not poll for long
/// is expelled from its group.
fn throttle(client: &Client, poller: &mut Poller, room: Room) -> Result<bool, KafkaError> {
    if !room.is_full() {
        poller.full_since = None;
        if poller.paused {
            client.resume(&client.assignment()?)?;
            poller.paused = false;
        }
        return Ok(true);
    }
    if !poller.paused && poller.full_since.get_or_insert_with(Instant::now).elapsed() >= PAUSE_AFTER
    {
        client.pause(&client.assignment()?)?;
        poller.paused = true;
    }
    Ok(poller.paused)
}

/// Copies small messages out of the client side by side. One allocation each, freed on another
/// thread, would cost more than reading them.
#[derive(Default)]
struct Arena(BytesMut);

impl Arena {
    /// Also the most that a small message can keep alive.
    const CHUNK: usize = 8 << 10;

    fn copy(&mut self, bytes: &[u8]) -> Bytes {
        if bytes.len() > Self::CHUNK / 8 {
            return Bytes::copy_from_slice(bytes);
        }
        if self.0.capacity() < bytes.len() {
            self.0 = BytesMut::with_capacity(Self::CHUNK);
        }
        self.0.extend_from_slice(bytes);
        self.0.split().freeze()
    }
}

fn record(message: &BorrowedMessage<'_>, epoch: u64, arena: &mut Arena) -> Record {
    let mut headers = Vec::new();
    if let Some(found) = message.headers() {
        for index in 0..found.count() {
            // The client panics on a name that is not UTF-8, which Kafka's protocol forbids.
            match catch_unwind(AssertUnwindSafe(|| found.try_get(index))) {
                Ok(Some(header)) => {
                    headers.push((
                        header.key.to_owned(),
                        Bytes::copy_from_slice(header.value.unwrap_or_default()),
                    ));
                }
                _ => tracing::warn!(
                    "offset {}: dropping a header whose name is not UTF-8",
                    message.offset()
                ),
            }
        }
    }
    Record {
        partition: message.partition().cast_unsigned(),
        offset: message.offset().cast_unsigned(),
        epoch,
        message: Message {
            payload: message.payload().map(|payload| arena.copy(payload)),
            key: message.key().map(|key| arena.copy(key)),
            headers,
        },
    }
}

impl Consumer for KafkaConsumer {
    fn poll(&self, room: Room, wait: Duration, events: &mut Vec<Event>) -> Result<()> {
        let client = self.connect()?;
        let mut poller = self.poller.lock();
        let was_started = poller.started;
        let result = self.read(&client, &mut poller, room, wait, events);
        if was_started && !poller.started {
            events.extend(
                poller.owned.keys().map(|partition| Event::Revoked(partition.cast_unsigned())),
            );
            drop(poller);
            self.close();
        }
        result
    }

    fn commit(&self, progress: &Progress) -> Result<Vec<NextOffset>> {
        let Some(client) = self.client.lock().clone() else { return Ok(Vec::new()) };
        let member = client.context();
        let _no_revocation = member.committing.lock();
        let owned = member.owned.lock().clone().unwrap_or_default();
        let mut positions = progress.positions.clone();
        positions.retain(|next| {
            owned.get(&next.partition.cast_signed()).is_some_and(|owned| owned.epoch == next.epoch)
        });
        if !positions.is_empty() {
            let offset = |next: &NextOffset| {
                (next.partition.cast_signed(), Offset::Offset(next.offset.cast_signed()))
            };
            let list = member.list(positions.iter().map(offset))?;
            client
                .commit(&list, CommitMode::Sync)
                .map_err(|error| member.watch.classify(&error))?;
        }
        Ok(positions)
    }

    fn backlog(&self) -> Result<Option<u64>> {
        let Some(client) = self.client.lock().clone() else { return Ok(None) };
        if self.no_topic.load(Ordering::Relaxed) {
            let partitions = topics::partitions(
                client.client(),
                &client.context().watch,
                &self.subscription.topic,
            )?;
            return Ok(partitions.is_none().then_some(0));
        }
        extents::backlog(&client)
    }

    fn close(&self) {
        let poller = std::mem::take(&mut *self.poller.lock());
        let Some(client) = self.client.lock().take() else { return };
        client.context().closing.store(true, Ordering::Relaxed);
        if poller.offered.is_some() {
            // Leaving waits for the answer to an open offer.
            let _ = assign(&client, &TopicPartitionList::new());
        }
    }
}
