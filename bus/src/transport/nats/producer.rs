//! Publishing to JetStream, with many receipts outstanding.
//!
//! Each message has an id that no other has, and keeps it when it is resent, so the server drops
//! the copy if only the receipt was lost. An id is never reused for a replayed output, which may
//! differ from the first. A message that its stream will refuse goes alone, so that none can pass it.

use std::collections::{HashMap, VecDeque};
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
}

impl NatsProducer {
    pub fn new(config: Arc<Config>) -> Self {
        Self { config, link: None, topics: HashMap::new(), name: None, serial: 0 }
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

    fn publish(&mut self, link: &Link, batch: &[Outgoing], stored: &mut usize) -> Result<()> {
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
            let mut receipts = VecDeque::new();
            let mut unsent = Ok(());
            for (item, serial) in batch.iter().zip(self.serial..) {
                confirm(link, &mut receipts, WINDOW - 1, stored).await?;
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
                    Ok(receipt) => receipts.push_back(receipt),
                    Err(error) => {
                        unsent = Err(classify(link, &error));
                        break;
                    }
                }
                if is_risky {
                    confirm(link, &mut receipts, 0, stored).await?;
                }
            }
            confirm(link, &mut receipts, 0, stored).await.and(unsent)
        })
    }
}

/// Waits for the oldest receipts until only `keep` are outstanding.
async fn confirm(
    link: &Link,
    receipts: &mut VecDeque<PublishAckFuture>,
    keep: usize,
    stored: &mut usize,
) -> Result<()> {
    while receipts.len() > keep {
        let Some(receipt) = receipts.pop_front() else { break };
        // A 2.10 leader that has lost its followers calls a resent message a duplicate of number 0.
        if receipt.await.map_err(|error| classify(link, &error))?.sequence == 0 {
            return Err(link.outage("the stream has the message, but has not stored it"));
        }
        *stored += 1;
    }
    Ok(())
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
        let mut confirmed = 0;
        let link = self.take_link()?;
        let result = self.publish(&link, batch, &mut confirmed);
        *stored += confirmed;
        self.serial += confirmed as u64;
        match &result {
            Ok(()) => {}
            Err(error) if error.kind() == ErrorKind::Refused => self.serial += 1,
            Err(_) => return result,
        }
        self.link = Some(link);
        result
    }
}
