//! An operator's work on Kafka.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use rdkafka::consumer::{BaseConsumer, Consumer as _};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::{Offset, TopicPartitionList};

use super::assignment::{absolute, list};
use super::consumer::KafkaConsumer;
use super::errors::{Watch, serve_events};
use super::native::{self, Event, Inquiry};
use super::shape::POLICY;
use super::{Config, Shape, UNJOINED_GROUP, identity, topics};
use crate::error::{Error, ErrorKind, Result};
use crate::transport::Subscription;
use crate::transport::admin::{Admin, Offsets, Readers, Spans, busy, millis_from};

/// The topics that the broker keeps for itself.
const INTERNAL: [&str; 3] = ["__consumer_offsets", "__transaction_state", "__share_group_state"];

/// A reader stops at the start of an open transaction, but that is not the end of the topic.
const RULES: &[(&str, &str)] = &[("isolation.level", "read_uncommitted")];

pub(super) struct KafkaAdmin {
    /// It joins no group, and reads nothing.
    client: Arc<BaseConsumer<Watch>>,
    /// The positions in the whole cluster, by topic and group, once they have been asked for.
    groups: Option<BTreeMap<String, BTreeMap<String, Offsets>>>,
}

impl KafkaAdmin {
    pub fn new(config: &Arc<Config>) -> Result<Self> {
        // A client without a group crashes if a coordinator refuses to list a group's offsets.
        let client = config
            .client(&[("group.id", UNJOINED_GROUP)], RULES)
            .create_with_context(Watch::new(config));
        let client = client.map_err(|error| Watch::new(config).classify(&error))?;
        Ok(Self { client: Arc::new(client), groups: None })
    }

    /// Describes a topic. If the account may not see its settings, only its partitions are known.
    pub fn shape(&mut self, topic: &str) -> Result<Shape> {
        let partitions = self.spans(topic)?.and_then(|spans| spans.len().try_into().ok());
        Ok(Shape { partitions, ..topics::settings(self.watch(), topic)? })
    }

    fn watch(&self) -> &Watch {
        self.client.context()
    }

    fn timeout(&self) -> Duration {
        self.watch().config.common.timeout
    }

    /// Says why the broker was not reached, which only polling tells.
    fn explain(&self, error: Error) -> Error {
        serve_events(&self.client);
        self.watch().check().err().unwrap_or(if error.is_outage() {
            self.watch().silence()
        } else {
            error
        })
    }

    /// Asks until the answer is no longer that a new leader or coordinator is getting ready.
    fn insist<T>(&self, ask: impl Fn() -> Result<T, KafkaError>) -> Result<T, KafkaError> {
        use Code::*;
        let began = Instant::now();
        loop {
            let answer = ask();
            let code = answer.as_ref().err().and_then(KafkaError::rdkafka_error_code);
            let is_early = matches!(
                code,
                Some(
                    NotLeaderForPartition
                        | LeaderNotAvailable
                        | UnknownPartition
                        | UnknownTopicOrPartition
                        | NotCoordinator
                        | CoordinatorNotAvailable
                        | CoordinatorLoadInProgress
                        | WaitingForCoordinator
                )
            );
            if !is_early || began.elapsed() >= self.timeout() {
                return answer;
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    fn inquire<T>(
        &self,
        start: impl Fn() -> Result<Inquiry<Watch>, Code>,
        read: fn(&Event) -> Result<T, Code>,
    ) -> Result<T, KafkaError> {
        let ask = || read(&start()?.answer(self.timeout() * 2).ok_or(Code::OperationTimedOut)?);
        self.insist(|| ask().map_err(KafkaError::MetadataFetch))
    }

    /// Asks for the offset that `time` stands for in each partition. One with no such message is left out.
    fn look_up(&self, topic: &str, partitions: &[u32], time: Offset) -> Result<Offsets> {
        let ask = || {
            let list =
                list(topic, partitions.iter().map(|&partition| (partition.cast_signed(), time)))?;
            let found = self.client.offsets_for_times(list, self.timeout())?;
            found.elements().iter().try_for_each(|entry| entry.error()).map(|()| found.clone())
        };
        let found = self.insist(ask).map_err(|error| self.watch().classify(&error))?;
        let entries = found.elements();
        Ok(entries
            .iter()
            .filter_map(|entry| {
                Some((entry.partition().cast_unsigned(), absolute(entry.offset())?))
            })
            .collect())
    }

    /// Asks for a group's positions in `partitions`, or else in all, and sorts them by topic.
    fn positions_in(
        &self,
        group: &str,
        partitions: Option<&TopicPartitionList>,
    ) -> Result<BTreeMap<String, Offsets>> {
        let start = || native::list_offsets(&self.client, group, partitions, self.timeout());
        let found = self.inquire(start, Event::group_offsets);
        let mut positions: BTreeMap<_, Offsets> = BTreeMap::new();
        for (topic, partition, offset) in found.map_err(|error| self.watch().classify(&error))? {
            if let Ok(offset) = offset.try_into() {
                positions.entry(topic).or_default().insert(partition.cast_unsigned(), offset);
            }
        }
        Ok(positions)
    }

    /// Sorts the broker's refusal to change a group.
    fn refusal(&self, group: &str, error: &KafkaError) -> Error {
        use Code::*;
        match error.rdkafka_error_code() {
            Some(
                UnknownMemberId
                | IllegalGeneration
                | RebalanceInProgress
                | StaleMemberEpoch
                | GroupSubscribedToTopic
                | NonEmptyGroup,
            ) => busy(group),
            _ => self.watch().classify(error),
        }
    }
}

fn all_of(topic: &str, spans: &Spans) -> TopicPartitionList {
    let mut list = TopicPartitionList::new();
    spans.keys().for_each(|partition| _ = list.add_partition(topic, partition.cast_signed()));
    list
}

impl Admin for KafkaAdmin {
    fn topics(&mut self) -> Result<Vec<String>> {
        let metadata = self.client.fetch_metadata(None, self.timeout());
        let metadata = metadata.map_err(|error| self.explain(self.watch().classify(&error)))?;
        let names = metadata.topics().iter().map(|topic| topic.name().to_owned());
        Ok(names.filter(|name| !INTERNAL.contains(&name.as_str())).collect())
    }

    fn spans(&mut self, topic: &str) -> Result<Option<Spans>> {
        let partitions = topics::partitions(self.client.client(), self.watch(), topic);
        let Some(partitions) = partitions.map_err(|error| self.explain(error))? else {
            return Ok(None);
        };
        let partitions: Vec<_> = partitions.into_iter().map(i32::cast_unsigned).collect();
        let firsts = self.look_up(topic, &partitions, Offset::Beginning)?;
        let ends = self.look_up(topic, &partitions, Offset::End)?;
        let span =
            |partition: &u32| Some((*partition, *firsts.get(partition)?..*ends.get(partition)?));
        partitions
            .iter()
            .map(span)
            .collect::<Option<_>>()
            .map(Some)
            .ok_or_else(|| self.watch().silence())
    }

    fn offsets_at(&mut self, topic: &str, spans: &Spans, time: SystemTime) -> Result<Offsets> {
        let partitions: Vec<_> = spans.keys().copied().collect();
        let found = self.look_up(topic, &partitions, Offset::Offset(millis_from(time)))?;
        Ok(spans
            .iter()
            .map(|(partition, span)| (*partition, *found.get(partition).unwrap_or(&span.end)))
            .collect())
    }

    fn groups(&mut self, topic: &str) -> Result<BTreeMap<String, Offsets>> {
        if self.groups.is_none() {
            let start = || native::list_groups(&self.client, self.timeout());
            let names = self.inquire(start, Event::group_names);
            let mut all: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
            for group in names.map_err(|error| self.watch().classify(&error))? {
                for (topic, positions) in self.positions_in(&group, None)? {
                    all.entry(topic).or_default().insert(group.clone(), positions);
                }
            }
            self.groups = Some(all);
        }
        Ok(self.groups.as_ref().and_then(|all| all.get(topic)).cloned().unwrap_or_default())
    }

    fn positions(&mut self, topic: &str, group: &str, spans: &Spans) -> Result<Offsets> {
        Ok(self.positions_in(group, Some(&all_of(topic, spans)))?.remove(topic).unwrap_or_default())
    }

    /// The broker takes a commit from outside a group only while the group has no member.
    fn seek(&mut self, topic: &str, group: &str, to: &Offsets, _: bool) -> Result<()> {
        let subscription =
            Subscription { group: Some(group.into()), ..Subscription::glance(topic) };
        let client = KafkaConsumer::new(self.watch().config.clone(), subscription).connect()?;
        identity::confirm(&client)?;
        let offsets = || to.iter().map(|(&partition, &offset)| (partition, offset));
        self.insist(|| client.context().commit(&client, offsets()))
            .map_err(|error| self.refusal(group, &error))
    }

    /// An account that may not describe the cluster is told only of the groups that it may describe.
    fn check_purge(&mut self, topic: &str) -> Result<Readers> {
        let shape = topics::settings(self.watch(), topic)?;
        if shape.has_policy("compact") && !shape.has_policy("delete") {
            let text = format_args!(
                "topic `{topic}` is compacted, and cannot be purged: expected `{POLICY}` to include \
                 `delete`, found `compact`"
            );
            return Err(self.watch().config.error(ErrorKind::Config, text));
        }
        let start = || native::describe_cluster(&self.client, self.timeout());
        let sees_all = self.inquire(start, Event::may_describe_cluster).unwrap_or(false);
        Ok(Readers { may_hide_groups: !sees_all, ..Readers::default() })
    }

    fn purge(&mut self, topic: &str, before: &Offsets) -> Result<()> {
        let (admin, options) = topics::admin(self.watch())?;
        let purge = || {
            let entry = |(&partition, offset): (&u32, &u64)| {
                (partition.cast_signed(), Offset::Offset(offset.cast_signed()))
            };
            let answer = topics::wait(
                admin.delete_records(&list(topic, before.iter().map(entry))?, &options),
            )?;
            answer.elements().iter().try_for_each(|entry| entry.error())
        };
        self.insist(purge).map_err(|error| self.watch().classify(&error))
    }

    /// Only the offsets go, since the group may read other topics too.
    fn delete_group(&mut self, topic: &str, group: &str, spans: &Spans) -> Result<()> {
        let start =
            || native::delete_offsets(&self.client, group, &all_of(topic, spans), self.timeout());
        self.inquire(start, Event::group_offsets)
            .map(drop)
            .map_err(|error| self.refusal(group, &error))
    }
}
