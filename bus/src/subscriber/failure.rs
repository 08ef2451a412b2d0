//! What becomes of an attempt that fails: a replay, a dead letter, or the end of reading.

use super::shared::SharedRecord;
use super::state::{State, Ticket};
use super::tracker::Tracker;
use crate::error::{Error, ErrorKind};
use crate::threads::after;
use crate::transport::Record;

/// What a holder asks for when it does not ack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Retry,
    /// Another attempt would end alike.
    Reject,
    /// Leave it for the next run.
    Abandon,
}

/// A message on its way to the dead-letter topic.
pub(super) struct Burial {
    pub ticket: Ticket,
    pub record: SharedRecord,
    pub attempts: u32,
    pub reason: Error,
}

impl Tracker {
    /// Fails attempts that are among `suspects` messages, any one of which may be the cause.
    ///
    /// Suspects are replayed in batches half the size, and are blamed only once they fail alone.
    pub(super) fn fail(
        &self,
        mut tickets: Vec<Ticket>,
        suspects: usize,
        verdict: Verdict,
        reason: &Error,
    ) {
        let is_outage = self.is_outage();
        let mut state = self.state.lock();
        tickets.sort_by_cached_key(|&ticket| state.slot(ticket).map(|slot| slot.serial));
        for ticket in tickets {
            state.stamps += 1;
            let next = Ticket { stamp: state.stamps, ..ticket };
            let Some(slot) = state.slot(ticket) else { continue };
            slot.stamp = next.stamp;
            let suspects = suspects.min(slot.batch_limit);
            if verdict == Verdict::Abandon {
                state.remove(next);
                state.tally.left += 1;
            } else if !self.options.tracking && (verdict == Verdict::Retry || suspects > 1) {
                tracing::warn!(
                    "dropping {}, as tracking is off: {reason}",
                    self.place(&slot.record)
                );
                state.remove(next);
                state.tally.dropped += 1;
            } else if suspects > 1 {
                slot.batch_limit = suspects / 2;
                state.ready.push_back(next);
                state.tally.replayed += 1;
            } else {
                // What fails during an outage may be failing because of it.
                slot.failures += u32::from(verdict == Verdict::Reject || !is_outage);
                if verdict == Verdict::Reject || slot.failures >= self.options.max_attempts {
                    self.give_up(&mut state, next, reason);
                } else {
                    tracing::debug!("replaying {}: {reason}", self.place(&slot.record));
                    let due = after(self.options.retry_delay.saturating_mul(slot.failures.max(1)));
                    state.delayed.push((due, next));
                    state.tally.replayed += 1;
                }
            }
        }
        self.readable.notify_all();
        self.announce_removal(state);
    }

    fn give_up(&self, state: &mut State, ticket: Ticket, reason: &Error) {
        let Some(slot) = state.slot(ticket) else { return };
        let (record, serial, attempts) = (slot.record.clone(), slot.serial, slot.failures);
        if self.options.dead_letter.is_some() {
            state.burying += 1;
            self.burials.extend([Burial { ticket, record, attempts, reason: reason.clone() }]);
        } else {
            // Earlier messages may still finish; this one and the later ones stay uncommitted.
            state.leave(|slot| slot.serial >= serial);
            let kind = if reason.kind() == ErrorKind::Mismatch {
                ErrorKind::Mismatch
            } else {
                ErrorKind::Undeliverable
            };
            self.stop(
                state,
                Error::new(kind, reason).at(format_args!("stopped at {}", self.place(&record))),
            );
        }
    }

    pub(super) fn place(&self, record: &Record) -> String {
        format!("topic `{}`, partition {}, offset {}", self.topic, record.partition, record.offset)
    }

    /// Takes the receipt for a dead letter.
    pub(super) fn buried(&self, ticket: Ticket) {
        self.state.lock().tally.dead += 1;
        self.finish(ticket);
        self.state.lock().burying -= 1;
        self.stepped.notify_all();
    }
}
