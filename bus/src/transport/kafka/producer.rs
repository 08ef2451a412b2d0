//! Publishing to Kafka. A message counts as stored only by its delivery report.
//!
//! The client retries for as long as an outage lasts, in order and without duplicates. A call
//! returns when half of what is under way is confirmed, so that the next can add more before the
//! client runs dry.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{BaseRecord, Producer as _, ThreadedProducer};

use super::errors::Watch;
use super::reports::Reports;
use super::{Config, PRODUCER_DEFAULTS, PRODUCER_RULES, topics};
use crate::transport::{Outgoing, Producer};
use crate::{Error, ErrorKind, Result};

pub(super) struct KafkaProducer {
    config: Arc<Config>,
    client: Option<ThreadedProducer<Reports>>,
    topics: HashSet<Arc<str>>,
    /// The number of the first message of the next batch.
    serial: u64,
    /// How many messages from that one on the client has been given.
    given: usize,
    /// Messages that were stored although an earlier one failed. They are not sent again.
    ahead: BTreeSet<u64>,
    /// Messages that the broker refused together. It refuses a whole request for one bad message,
    /// so each of these is tried alone.
    suspects: BTreeSet<u64>,
}

impl KafkaProducer {
    pub fn new(config: Arc<Config>) -> Self {
        Self {
            config,
            client: None,
            topics: HashSet::new(),
            serial: 0,
            given: 0,
            ahead: BTreeSet::new(),
            suspects: BTreeSet::new(),
        }
    }

    fn connect(config: &Arc<Config>) -> Result<ThreadedProducer<Reports>> {
        let reports = Reports::new(Watch::new(config));
        let client = config.client(PRODUCER_DEFAULTS, PRODUCER_RULES).create_with_context(reports);
        client.map_err(|error| Watch::new(config).classify(&error))
    }

    fn publish(
        &mut self,
        batch: &[Outgoing],
        stored: &mut usize,
        stalled: &mut dyn FnMut(Error) -> Result<()>,
    ) -> Result<()> {
        let client = match &mut self.client {
            Some(client) => client,
            empty => empty.insert(Self::connect(&self.config)?),
        };
        let reports = client.context();
        let first = self.serial;
        let count = match self.suspects.first() {
            Some(&suspect) => {
                batch.len().min(usize::try_from(suspect - first).unwrap_or(usize::MAX).max(1))
            }
            None => batch.len(),
        };
        let number = |index: usize| (first as usize).wrapping_add(index);
        let mut sent = std::mem::take(&mut self.given);
        if sent == 0 {
            reports.restart_at(number(0));
        }
        let mut unsent = Ok(());
        let mut known_topic = None;
        for (item, serial) in batch.iter().take(count).zip(first..).skip(sent) {
            if known_topic != Some(&item.topic) && !self.topics.contains(&item.topic) {
                unsent = topics::ensure(client.client(), &reports.watch, &item.topic);
                if unsent.is_err() {
                    break;
                }
                self.topics.insert(item.topic.clone());
            }
            known_topic = Some(&item.topic);
            if self.ahead.contains(&serial) {
                reports.note(number(sent), None);
            } else if let Err((error, _)) = client.send(record(item, number(sent))) {
                // A full queue only ends this round; it empties as the reports come in.
                if sent == 0 || error.rdkafka_error_code() != Some(Code::QueueFull) {
                    unsent = Err(reports.watch.classify(&error));
                }
                break;
            }
            sent += 1;
        }
        let enough = if unsent.is_ok() { sent.div_ceil(2) } else { sent };
        if let Some(confirmed) = reports.wait(number(0), enough, stalled)? {
            (*stored, self.given) = (confirmed, sent - confirmed);
            return unsent;
        }
        reports.wait(number(0), sent, stalled)?;
        let failures = reports.take_failures(number(0));
        let Some((index, error)) = failures.first() else { return Ok(()) };
        *stored = *index;
        let failed: BTreeSet<u64> =
            failures.iter().map(|(index, _)| first + *index as u64).collect();
        self.ahead.extend((first..first + sent as u64).filter(|serial| !failed.contains(serial)));
        match reports.watch.classify(error) {
            error if error.kind() == ErrorKind::Refused && failed.len() > 1 => {
                self.suspects.extend(failed);
                Ok(())
            }
            error => Err(error),
        }
    }
}

fn record(item: &Outgoing, number: usize) -> BaseRecord<'_, [u8], [u8], usize> {
    let mut record = BaseRecord::with_opaque_to(&item.topic, number);
    record.payload = item.message.payload();
    record.key = item.message.key();
    if !item.message.headers.is_empty() {
        let add = |headers: OwnedHeaders, (key, value)| {
            headers.insert(Header { key, value: Some(value) })
        };
        record.headers = Some(item.message.headers().fold(OwnedHeaders::new(), add));
    }
    record
}

impl Producer for KafkaProducer {
    fn store(
        &mut self,
        batch: &[Outgoing],
        stored: &mut usize,
        stalled: &mut dyn FnMut(Error) -> Result<()>,
    ) -> Result<()> {
        let mut confirmed = 0;
        let result = self.publish(batch, &mut confirmed, stalled);
        *stored += confirmed;
        self.serial += confirmed as u64;
        match &result {
            Ok(()) => {}
            Err(error) if error.kind() == ErrorKind::Refused => self.serial += 1,
            // A new client is the only cure for a fatal error, and forgets the reports still due.
            Err(_) => {
                self.client = None;
                self.topics.clear();
            }
        }
        self.ahead = self.ahead.split_off(&self.serial);
        self.suspects = self.suspects.split_off(&self.serial);
        result
    }
}
