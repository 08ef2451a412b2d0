//! Reading all of a small topic once, without waiting out an outage.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::admin::Spans;
use super::{Consumer, Event, Record, Room, Subscription, Transport};
use crate::error::{Error, Result};

const ROOM: Room = Room { count: 8192, bytes: 16 << 20 };
const POLL_WAIT: Duration = Duration::from_millis(20);
/// How long no message may come before the bus is asked whether any is left.
const QUIET: Duration = Duration::from_secs(1);
/// How many such times in a row count as an outage.
const MOST_SILENCES: u32 = 30;
/// The topic has just answered, but a NATS cluster may put the reader on a node that has died.
const MOST_RETRIES: u32 = 3;

/// Gives `each` every message that `topic` has now. A missing topic has none.
pub(crate) fn scan(
    transport: &dyn Transport,
    address: &Arc<str>,
    topic: &str,
    each: &mut dyn FnMut(Record),
) -> Result<()> {
    let mut unread = transport.admin()?.spans(topic)?.unwrap_or_default();
    unread.retain(|_, span| !span.is_empty());
    let subscription = Subscription { address: address.clone(), ..Subscription::glance(topic) };
    let consumer = transport.consumer(subscription);
    let result = read(&*consumer, unread, each);
    consumer.close();
    result
}

fn read(consumer: &dyn Consumer, mut unread: Spans, each: &mut dyn FnMut(Record)) -> Result<()> {
    let (mut events, mut retries) = (Vec::new(), 0);
    let (mut heard, mut silences, mut seemed_over) = (Instant::now(), 0, false);
    while !unread.is_empty() {
        match consumer.poll(ROOM, POLL_WAIT, &mut events) {
            Err(error) if error.is_outage() && retries < MOST_RETRIES => retries += 1,
            polled => polled?,
        }
        for event in events.drain(..) {
            let Event::Record(record) = event else { continue };
            unread.retain(|&partition, span| {
                partition != record.partition || record.offset < span.end - 1
            });
            each(record);
            (heard, silences, seemed_over) = (Instant::now(), 0, false);
        }
        if heard.elapsed() < QUIET {
            continue;
        }
        // The last offsets may hold no message. One more quiet time must pass, because the bus
        // no longer counts the messages that are on their way.
        if seemed_over {
            break;
        }
        seemed_over = consumer.backlog()? == Some(0);
        (heard, silences) = (Instant::now(), silences + 1);
        if silences > MOST_SILENCES {
            return Err(Error::unavailable("the bus does not send the messages that it has"));
        }
    }
    Ok(())
}
