//! Publishing to Kafka. A message counts as stored only by its delivery report.
//!
//! The client retries for as long as an outage lasts, in order and without duplicates.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rdkafka::ClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::message::{DeliveryResult, Header, OwnedHeaders};
use rdkafka::producer::{BaseRecord, Producer as _, ProducerContext, ThreadedProducer};

use super::errors::Watch;
use super::{Config, PRODUCER_DEFAULTS, PRODUCER_RULES, topics};
use crate::transport::{Outgoing, Producer};
use crate::{Error, ErrorKind, Result};

/// How long no report may come before that counts as an outage.
const STALL: Duration = Duration::from_secs(1);

pub(super) struct KafkaProducer {
    config: Arc<Config>,
    client: Option<ThreadedProducer<Reports>>,
    topics: HashSet<Arc<str>>,
    /// The number of the first message of the next batch.
    serial: u64,
    /// Messages that were stored although an earlier one failed. They are not sent again.
    ahead: BTreeSet<u64>,
    /// Messages that the broker refused together. It refuses a whole request for one bad message,
    /// so each of these is tried alone.
    suspects: BTreeSet<u64>,
}

struct Reports {
    watch: Watch,
    outstanding: AtomicUsize,
    /// The place in the batch of each message that failed.
    failures: Mutex<Vec<(usize, KafkaError)>>,
    all_in: Condvar,
}

impl ClientContext for Reports {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, line: &str) {
        self.watch.log(level, facility, line);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.watch.error(error, reason);
    }
}

impl ProducerContext for Reports {
    type DeliveryOpaque = usize;

    fn delivery(&self, result: &DeliveryResult<'_>, index: usize) {
        if let Err((error, _)) = result {
            self.failures.lock().push((index, error.clone()));
        }
        if self.outstanding.fetch_sub(1, Ordering::AcqRel) == 1 {
            let _waiter_is_parked = self.failures.lock();
            self.all_in.notify_one();
        }
    }
}

impl Reports {
    /// Waits for every report, and returns the failures in order.
    fn collect(
        &self,
        stalled: &mut dyn FnMut(Error) -> Result<()>,
    ) -> Result<Vec<(usize, KafkaError)>> {
        let mut failures = self.failures.lock();
        loop {
            let before = self.outstanding.load(Ordering::Acquire);
            if before == 0 {
                failures.sort_by_key(|(index, _)| *index);
                return Ok(std::mem::take(&mut failures));
            }
            let timed_out = self.all_in.wait_for(&mut failures, STALL).timed_out();
            self.watch.check()?;
            if timed_out && self.outstanding.load(Ordering::Acquire) == before {
                stalled(self.watch.silence())?;
            }
        }
    }
}

impl KafkaProducer {
    pub fn new(config: Arc<Config>) -> Self {
        Self {
            config,
            client: None,
            topics: HashSet::new(),
            serial: 0,
            ahead: BTreeSet::new(),
            suspects: BTreeSet::new(),
        }
    }

    fn connect(config: &Arc<Config>) -> Result<ThreadedProducer<Reports>> {
        let reports = Reports {
            watch: Watch::new(config),
            outstanding: AtomicUsize::new(0),
            failures: Mutex::default(),
            all_in: Condvar::new(),
        };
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
        let mut sent = 0;
        let mut unsent = Ok(());
        let mut known_topic = None;
        for (item, serial) in batch.iter().take(count).zip(first..) {
            if known_topic != Some(&item.topic) && !self.topics.contains(&item.topic) {
                unsent = topics::ensure(client.client(), &reports.watch, &item.topic);
                if unsent.is_err() {
                    break;
                }
                self.topics.insert(item.topic.clone());
            }
            known_topic = Some(&item.topic);
            if !self.ahead.contains(&serial) {
                reports.outstanding.fetch_add(1, Ordering::AcqRel);
                if let Err((error, _)) = client.send(record(item, sent)) {
                    reports.outstanding.fetch_sub(1, Ordering::AcqRel);
                    // A full queue only ends this round; it empties as the reports come in.
                    if sent == 0 || error.rdkafka_error_code() != Some(Code::QueueFull) {
                        unsent = Err(reports.watch.classify(&error));
                    }
                    break;
                }
            }
            sent += 1;
        }
        let failures = reports.collect(stalled)?;
        let Some((index, error)) = failures.first() else {
            *stored = sent;
            return unsent;
        };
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

fn record(item: &Outgoing, index: usize) -> BaseRecord<'_, [u8], [u8], usize> {
    let mut record = BaseRecord::with_opaque_to(&item.topic, index);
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
