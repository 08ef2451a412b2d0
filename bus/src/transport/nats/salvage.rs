//! Getting past a message whose headers the client cannot read.
//!
//! The client drops its connection at such a message, and says no more than that. So after a lost
//! connection, the messages that were on their way are fetched by number, as JSON. If one of them is
//! to blame, they are all handed out that way, and acked by number.

use std::ops::Range;
use std::time::SystemTime;

use async_nats::Subject;

use super::headers;
use super::membership::Membership;
use super::reply::StoredMessage;
use super::session::{LARGEST_PULL, reply_subject};
use crate::error::Result;
use crate::message::Message;

/// A message's offset and time, the subject that takes its ack, and the message.
type Salvaged = (u64, Option<SystemTime>, Subject, Message);

/// The offsets that are still to be fetched by number.
pub(super) struct Salvage(Range<u64>);

impl Salvage {
    /// Looks for a message that may have ended the last connection. `reached` is past the last one
    /// that arrived, and `is_here` knows those that need not be looked at.
    pub fn find(
        member: &Membership,
        reached: Option<u64>,
        is_here: &dyn Fn(u64) -> bool,
    ) -> Result<Option<Self>> {
        let floor = member.joined.first_unacked();
        let end = match member.is_shared() {
            true => member.joined.delivered.stream_seq.saturating_add(1),
            false => member.stream.end,
        };
        // A new message is the likelier cause, and else one that was delivered again.
        let middle = reached.unwrap_or(floor).max(floor).min(end);
        for span in [middle..end, floor..middle] {
            let mut search = Self(span.clone());
            for _ in 0..LARGEST_PULL {
                let Some(stored) = search.fetch(member, is_here)? else { break };
                if !headers::is_readable(&stored.headers) {
                    tracing::warn!(
                        "topic `{}`, offset {}: its headers are malformed or not UTF-8; fetching it by number",
                        member.subscription.topic,
                        stored.seq
                    );
                    let enough = stored.seq.saturating_add(LARGEST_PULL as u64);
                    return Ok(Some(Self(span.start..span.end.min(enough))));
                }
            }
        }
        Ok(None)
    }

    /// Returns the next message.
    pub fn next(
        &mut self,
        member: &Membership,
        is_here: &dyn Fn(u64) -> bool,
    ) -> Result<Option<Salvaged>> {
        Ok(self.fetch(member, is_here)?.map(
            |StoredMessage { seq: offset, time, headers, payload }| {
                let subject = reply_subject(&member.path, offset, 0);
                (offset, time.get(), subject, headers::decode_stored(&headers, payload.into()))
            },
        ))
    }

    fn fetch(
        &mut self,
        member: &Membership,
        is_here: &dyn Fn(u64) -> bool,
    ) -> Result<Option<StoredMessage>> {
        let Membership { link, stream, subscription, .. } = member;
        while let Some(from) = self.0.find(|&offset| !is_here(offset)) {
            let message = stream.message_from(link, &subscription.topic, from)?;
            let Some(message) = message.filter(|message| message.seq < self.0.end) else { break };
            self.0.start = message.seq + 1;
            if !is_here(message.seq) {
                return Ok(Some(message));
            }
        }
        Ok(None)
    }
}
