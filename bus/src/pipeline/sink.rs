//! The end of a pipeline: an output is acked by its receipt, and by nothing else.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::control::Gauges;
use super::loops::Suspicion;
use super::stage::Item;
use crate::catalog::Relay;
use crate::courier::{Courier, Outcome};
use crate::queue::Queue;
use crate::subscriber::{Tracker, Verdict};
use crate::transport::Outgoing;

pub(super) struct Sink {
    pub suspicion: Arc<Suspicion>,
    pub courier: Courier,
    pub relay: Relay,
    pub topic: Arc<str>,
    /// That topic, and those that stages are said to write.
    pub topics: Vec<String>,
    pub keep_time: bool,
    pub items: Arc<Queue<Item>>,
    pub tracker: Arc<Tracker>,
    pub gauges: Arc<Gauges>,
}

impl Sink {
    pub fn run(mut self) {
        self.topics.iter().for_each(|topic| self.courier.prepare(&topic.as_str().into()));
        while let Some(mut items) = self.items.pop_all() {
            items
                .extract_if(.., |item| !item.input.handle.is_live())
                .for_each(|item| item.input.ack());
            let split = |Item { input, topic }| {
                (
                    Outgoing {
                        topic: topic.unwrap_or_else(|| self.topic.clone()),
                        message: input.message,
                        time: input.time.filter(|_| self.keep_time),
                    },
                    input.handle,
                )
            };
            let (batch, handles): (Vec<_>, Vec<_>) = items.into_iter().map(split).unzip();
            let mut handles = handles.into_iter();
            let patient = |_| !self.items.is_closed();
            let announced = self
                .suspicion
                .settle(&patient)
                .and_then(|()| self.relay.announce(&batch, &patient));
            let result = announced.and_then(|()| {
                self.courier.deliver(&batch, patient, |outcome| {
                    match outcome {
                        Outcome::Stored(range) => {
                            self.gauges.sent.fetch_add(range.len() as u64, Ordering::Relaxed);
                            handles.by_ref().take(range.len()).for_each(|handle| handle.ack());
                        }
                        Outcome::Refused(_, error) => {
                            let reason = error.at("the sink refuses it");
                            handles
                                .by_ref()
                                .take(1)
                                .for_each(|handle| handle.fail(Verdict::Reject, &reason));
                            // The next run starts with this message, so no later one may pass it.
                            if self.tracker.options.dead_letter.is_none() {
                                return self.tracker.error().map_or(Ok(()), Err);
                            }
                        }
                    }
                    Ok(())
                })
            });
            // Before the handles are dropped, so that no message is blamed.
            if let Err(error) = result {
                return self.tracker.abort(error);
            }
        }
    }
}
