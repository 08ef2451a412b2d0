//! Publishing to JetStream, with many receipts outstanding.
//!
//! Each message has an id that no other has, and keeps it when it is resent, so the server drops
//! the copy if only the receipt was lost. An id is never reused for a replayed output, which may
//! differ from the first. A message that its stream will refuse goes alone, so that none can pass it.
//!
//! Other failures cannot be foreseen: a full stream may refuse a large message and take the small one
//! behind it. The receipt for the resent small one then shows that it was stored too early. It and
//! all later messages get new ids and are stored again, so that each key ends with its last message.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::error::Error as _;
use std::sync::Arc;

use async_nats::header::NATS_MESSAGE_ID;
use async_nats::jetstream::context::{PublishAckFuture, PublishError, PublishErrorKind};
use async_nats::jetstream::{self, ErrorCode};

use super::link::Link;
use super::stream::Stream;
use super::{Config, headers};
use crate::error::{Error, ErrorKind, Result};
use crate::transport::creation::gone;
use crate::transport::{Outgoing, Producer, Purpose};

/// Under the client's own bound on outstanding receipts, at which it would wait for us.
const WINDOW: usize = 4096;

pub(super) struct NatsProducer {
    config: Arc<Config>,
    link: Option<Link>,
    /// The topics known to have a stream, with the largest message that it takes.
    topics: HashMap<Arc<str>, Option<u64>>,
    /// The random part of every id.
    name: Option<String>,
    /// The number of the first message of the next batch.
    serial: u64,
    receipts: Receipts,
}

/// What the receipts so far have shown.
struct Receipts {
    /// The sequence number of each topic's last confirmed message.
    latest: BTreeMap<Arc<str>, u64>,
    /// How many receipts may be outstanding. It is 1 after an outage and grows with each receipt, so
    /// that few messages pass one that fails again, and take the room that it waits for.
    window: usize,
}

/// A topic, and the receipt for a message that was sent to it.
type Awaited<'a> = (&'a Arc<str>, PublishAckFuture);

/// Why the next message is not confirmed.
enum Setback {
    /// It is stored, but before a message that it should follow.
    Misplaced,
    Failed(Error),
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl NatsProducer {
    pub fn new(config: Arc<Config>) -> Self {
        let receipts = Receipts { latest: BTreeMap::new(), window: WINDOW };
        Self { config, link: None, topics: HashMap::new(), name: None, serial: 0, receipts }
    }

    /// Takes the link, or makes one. The caller puts it back if it is still of use.
    fn take_link(&mut self) -> Result<Link> {
        // A connection lost while idle is no outage yet.
        let is_lost = |link: &Link| link.check().is_err_and(|error| error.is_outage());
        if let Some(link) = self.link.take().filter(|link| !is_lost(link)) {
            return Ok(link);
        }
        self.topics.clear();
        Link::for_writing(&self.config)
    }

    fn publish(
        &mut self,
        link: &Link,
        batch: &[Outgoing],
        stored: &mut usize,
    ) -> Result<(), Setback> {
        for run in batch.chunk_by(|a, b| a.topic == b.topic) {
            if let Some(item) = run.first().filter(|item| !self.topics.contains_key(&item.topic)) {
                let stream = Stream::find(link, &item.topic)?;
                let stream = stream.ok_or_else(|| link.outage(gone(&item.topic)))?;
                stream.check_for_writing(link, &item.topic)?;
                self.topics.insert(item.topic.clone(), stream.config.max_msg_size.get());
            }
        }
        let name = self.name.get_or_insert_with(|| {
            link.client.new_inbox().rsplit('.').next().unwrap_or_default().to_owned()
        });
        let has_limits = self.topics.values().any(Option::is_some);
        link.runtime.block_on(async {
            let mut awaited = VecDeque::new();
            let mut unsent = Ok(());
            for (item, serial) in batch.iter().zip(self.serial..) {
                self.receipts.confirm(link, &mut awaited, self.receipts.window - 1, stored).await?;
                let mut headers = headers::encode(&item.message);
                headers.insert(NATS_MESSAGE_ID, format!("{name}{serial}"));
                let payload = item.message.payload.clone().unwrap_or_default();
                let limit =
                    if has_limits { self.topics.get(&item.topic).copied().flatten() } else { None };
                let is_risky = limit
                    .is_some_and(|limit| (headers::size(&headers) + payload.len()) as u64 > limit);
                match link
                    .jetstream
                    .publish_with_headers(item.topic.to_string(), headers, payload)
                    .await
                {
                    Ok(receipt) => awaited.push_back((&item.topic, receipt)),
                    Err(error) => {
                        unsent = Err(classify(link, &error).into());
                        break;
                    }
                }
                if is_risky {
                    self.receipts.confirm(link, &mut awaited, 0, stored).await?;
                }
            }
            self.receipts.confirm(link, &mut awaited, 0, stored).await.and(unsent)
        })
    }
}

impl Receipts {
    /// Waits for the oldest receipts until only `keep` are outstanding.
    async fn confirm(
        &mut self,
        link: &Link,
        awaited: &mut VecDeque<Awaited<'_>>,
        keep: usize,
        stored: &mut usize,
    ) -> Result<(), Setback> {
        while awaited.len() > keep {
            let Some((topic, receipt)) = awaited.pop_front() else { break };
            let receipt = receipt.await.map_err(|error| classify(link, &error))?;
            // A 2.10 leader that has lost its followers calls a resent message a duplicate of number 0.
            if receipt.sequence == 0 {
                return Err(link
                    .outage("the stream has the message, but has not stored it")
                    .into());
            }
            match self.latest.get_mut(topic) {
                // The receipt for a duplicate has the number of the first copy.
                Some(latest) if receipt.duplicate && receipt.sequence < *latest => {
                    return Err(Setback::Misplaced);
                }
                Some(latest) => *latest = receipt.sequence,
                None => {
                    self.latest.insert(topic.clone(), receipt.sequence);
                }
            }
            self.window = WINDOW.min(self.window + 1);
            *stored += 1;
        }
        Ok(())
    }
}

fn classify(link: &Link, error: &PublishError) -> Error {
    let code =
        error.source().and_then(|source| source.downcast_ref()).map(jetstream::Error::error_code);
    let is_too_large = error.kind() == PublishErrorKind::MaxPayloadExceeded
        || matches!(
            code,
            Some(
                ErrorCode::STREAM_MESSAGE_EXCEEDS_MAXIMUM
                    | ErrorCode::STREAM_HEADER_EXCEEDS_MAXIMUM
            )
        );
    if is_too_large { link.error(ErrorKind::Refused, error) } else { link.outage(error) }
}

impl Producer for NatsProducer {
    fn ensure(&mut self, topic: &str, purpose: &Purpose) -> Result<bool> {
        let link = self.take_link()?;
        let is_new = Stream::ensure(&link, topic, purpose)?;
        self.link = Some(link);
        Ok(is_new)
    }

    fn store(
        &mut self,
        batch: &[Outgoing],
        stored: &mut usize,
        _: &mut dyn FnMut(Error) -> Result<()>,
    ) -> Result<()> {
        let link = self.take_link()?;
        let mut rest = batch;
        let result = loop {
            let mut confirmed = 0;
            let result = self.publish(&link, rest, &mut confirmed);
            *stored += confirmed;
            self.serial += confirmed as u64;
            rest = &rest[confirmed..];
            match result {
                Ok(()) => break Ok(()),
                // The link stays, so that the new copies follow the old ones that are under way.
                Err(Setback::Misplaced) => self.name = None,
                Err(Setback::Failed(error)) if error.kind() == ErrorKind::Refused => {
                    self.serial += 1;
                    break Err(error);
                }
                Err(Setback::Failed(error)) => {
                    self.receipts.window = 1;
                    return Err(error);
                }
            }
        };
        self.link = Some(link);
        result
    }
}
