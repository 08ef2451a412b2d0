//! Getting past a message whose headers the client cannot read.
//!
//! The client drops its connection at such a message, and says no more than that. So after a lost
//! connection, the messages that were on their way are fetched by number, as JSON. If one of them is
//! to blame, they are all handed out that way, and acked by number.

use std::ops::Range;
use std::time::SystemTime;

use async_nats::Subject;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::group::first_unacked;
use super::headers;
use super::link::{number, time_in};
use super::membership::Membership;
use super::session::LARGEST_PULL;
use crate::error::Result;
use crate::message::Message;

/// A message as the stream keeps it.
struct Stored {
    offset: u64,
    time: Option<SystemTime>,
    headers: Vec<u8>,
    payload: Vec<u8>,
}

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
        let (floor, info) = (first_unacked(&member.joined), &member.joined);
        let end = match member.is_shared() {
            true => number(&info["delivered"]["stream_seq"]).saturating_add(1),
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
                        stored.offset
                    );
                    let enough = stored.offset.saturating_add(LARGEST_PULL as u64);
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
        Ok(self.fetch(member, is_here)?.map(|Stored { offset, time, headers, payload }| {
            // The server goes by the stream's sequence number, and looks up the consumer's.
            let subject = format!("$JS.ACK.{}.1.{offset}.0.0.0", member.path);
            (offset, time, subject.into(), headers::decode_stored(&headers, payload.into()))
        }))
    }

    fn fetch(
        &mut self,
        member: &Membership,
        is_here: &dyn Fn(u64) -> bool,
    ) -> Result<Option<Stored>> {
        let Membership { link, stream, subscription, .. } = member;
        let filter = if stream.is_exclusive { ">" } else { &subscription.topic };
        while let Some(from) = self.0.find(|&offset| !is_here(offset)) {
            let request = json!({ "seq": from, "next_by_subj": filter });
            let reply = link.request(&format!("STREAM.MSG.GET.{}", stream.name), &request)?;
            let message = &reply.unwrap_or_default()["message"];
            let offset = number(&message["seq"]);
            if !(from..self.0.end).contains(&offset) {
                break;
            }
            self.0.start = offset + 1;
            let bytes = |text: &Value| {
                BASE64_STANDARD
                    .decode(text.as_str().unwrap_or_default())
                    .map_err(|error| link.outage(error))
            };
            if !is_here(offset) {
                let (headers, payload) = (bytes(&message["hdrs"])?, bytes(&message["data"])?);
                return Ok(Some(Stored {
                    offset,
                    time: time_in(&message["time"]),
                    headers,
                    payload,
                }));
            }
        }
        Ok(None)
    }
}
