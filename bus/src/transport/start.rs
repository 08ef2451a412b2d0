//! Starting somewhere else than at the oldest message.
//!
//! A group's start is stored as its position before the first message is read. Otherwise a member
//! that started at `latest`, and was killed before its first commit, would skip to a later end.

use std::sync::Arc;
use std::time::Duration;

use super::admin::{Admin, Offsets, Spans, no_topic};
use super::{Consumer, Event, Progress, Room, Subscription, Transport};
use crate::error::{ErrorKind, Result};
use crate::offsets::NextOffset;
use crate::place::Place;

/// A consumer whose first poll settles where it starts.
struct Placed {
    consumer: Arc<dyn Consumer>,
    transport: Arc<dyn Transport>,
    subscription: Subscription,
    place: Place,
}

/// Makes a consumer that starts at `place`, unless its group has a position.
pub(crate) fn consumer_at(
    transport: &Arc<dyn Transport>,
    subscription: Subscription,
    place: Place,
) -> Arc<dyn Consumer> {
    let consumer = transport.consumer(subscription.clone());
    match place {
        Place::Earliest => consumer,
        _ => Arc::new(Placed { consumer, transport: transport.clone(), subscription, place }),
    }
}

impl Placed {
    /// Returns the starts that the consumer must take by itself, as they are stored nowhere.
    fn settle(&self) -> Result<Offsets> {
        let Subscription { topic, group, commits, strict_order, .. } = &self.subscription;
        let admin = &mut *self.transport.admin()?;
        let mut spans = admin.spans(topic)?;
        let is_new = spans.is_none();
        if is_new && *commits {
            self.subscription.warn_of_no_topic();
            admin.create(topic)?;
            spans = admin.spans(topic)?;
        }
        let is_named = matches!(self.place, Place::Offset(_) | Place::Offsets(_));
        let Some(spans) = spans else {
            // All that the topic will ever have comes after this moment.
            return if is_named { Err(no_topic(topic)) } else { Ok(Offsets::new()) };
        };
        if self.has_position(admin, &spans)? {
            return Ok(Offsets::new());
        }
        let place = if is_new && !is_named { &Place::Earliest } else { &self.place };
        let starts = admin.resolve_kept(topic, &spans, place)?;
        let Some(group) = group.as_ref().filter(|_| *commits) else { return Ok(starts) };
        match admin.seek(topic, group, &starts, *strict_order) {
            // Most likely another member came first, and has said where the group starts.
            Err(error) if error.kind() == ErrorKind::Busy => {
                if !self.has_position(admin, &spans)? {
                    tracing::warn!(
                        "group `{group}` starts at the oldest message of `{topic}`: another start \
                         cannot be stored while it has members that are running"
                    );
                }
            }
            sought => sought?,
        }
        Ok(Offsets::new())
    }

    fn has_position(&self, admin: &mut dyn Admin, spans: &Spans) -> Result<bool> {
        let Subscription { topic, group, store, .. } = &self.subscription;
        let Some(group) = group else { return Ok(false) };
        if let Some(store) = store {
            for &partition in spans.keys() {
                if store.load(topic, group, partition)?.is_some() {
                    return Ok(true);
                }
            }
        }
        Ok(!admin.positions(topic, group, spans)?.is_empty())
    }
}

impl Consumer for Placed {
    fn poll(&self, room: Room, wait: Duration, events: &mut Vec<Event>) -> Result<()> {
        if self.subscription.starts.get().is_none() {
            let starts = self.settle()?;
            self.subscription.starts.get_or_init(|| starts);
        }
        self.consumer.poll(room, wait, events)
    }

    fn acks_singly(&self) -> bool {
        self.consumer.acks_singly()
    }

    fn keeps_what_is_acked(&self) -> bool {
        self.consumer.keeps_what_is_acked()
    }

    fn commit(&self, progress: &Progress) -> Result<Vec<NextOffset>> {
        self.consumer.commit(progress)
    }

    fn backlog(&self) -> Result<Option<u64>> {
        self.subscription.starts.get().map_or(Ok(None), |_| self.consumer.backlog())
    }

    fn close(&self) {
        self.consumer.close();
    }
}
