//! Copying a message out of the client.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bytes::{Bytes, BytesMut};
use rdkafka::Message as _;
use rdkafka::message::{BorrowedMessage, Headers};

use crate::message::Message;
use crate::transport::{Record, time_of};

/// Copies small messages out of the client side by side. One allocation each, freed on another
/// thread, would cost more than reading them.
#[derive(Default)]
pub(super) struct Arena(BytesMut);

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

pub(super) fn record(message: &BorrowedMessage<'_>, epoch: u64, arena: &mut Arena) -> Record {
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
        time: message.timestamp().to_millis().and_then(time_of),
        message: Message::from_parts(
            message.payload().map(|payload| arena.copy(payload)),
            message.key().map(|key| arena.copy(key)),
            headers,
        ),
    }
}
