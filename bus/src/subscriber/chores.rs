//! The background threads of a subscriber, besides the committer's.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::failure::Burial;
use super::phase::Phase;
use super::tracker::Tracker;
use crate::courier::{Courier, Outcome};
use crate::dead_letter;
use crate::error::{Error, ErrorKind};
use crate::outage::Retry;
use crate::transport::{Consumer, Outgoing};

const POLL_WAIT: Duration = Duration::from_millis(20);
/// How long a little room waits to become more.
const ROOM_WAIT: Duration = Duration::from_millis(10);
const TICK: Duration = Duration::from_millis(20);

/// Reads ahead as far as there is room, and keeps the membership alive to the last commit.
pub(super) fn poll(tracker: &Tracker, consumer: &dyn Consumer, mut retry: Retry) {
    let mut events = Vec::new();
    let mut has_failed = false;
    loop {
        let mut state = tracker.state.lock();
        if !tracker.is_roomy(&state) && state.phase < Phase::Closed {
            tracker.roomy.wait_for(&mut state, ROOM_WAIT);
        }
        if state.phase == Phase::Closed {
            break;
        }
        let room = tracker.room(&state);
        drop(state);
        if has_failed {
            continue;
        }
        let result = consumer.poll(
            room,
            if room.is_full() { Duration::ZERO } else { POLL_WAIT },
            &mut events,
        );
        tracker.admit(&mut events);
        match result {
            Ok(()) => retry.succeeded(),
            Err(error) if error.is_outage() => {
                retry.failed(&error);
                retry.pause();
            }
            Err(error) => {
                has_failed = true;
                tracker.halt(error);
            }
        }
    }
    consumer.close();
}

pub(super) fn keep_time(tracker: &Tracker) {
    let mut last = Instant::now();
    while tracker.phase() < Phase::Closing {
        std::thread::sleep(TICK);
        let now = Instant::now();
        // While this thread could not run, neither could a holder.
        tracker.tick((now - last).min(TICK * 10));
        last = now;
    }
}

/// Writes dead letters. Each finishes its message only with its receipt.
pub(super) fn bury(tracker: &Tracker, mut courier: Courier, topic: &Arc<str>) {
    let group = tracker.options.group.as_deref();
    while let Some(burials) = tracker.burials.pop_all() {
        let letter = |burial: &Burial| Outgoing {
            topic: topic.clone(),
            time: None,
            message: dead_letter::compose(
                &burial.record,
                &tracker.topic,
                group,
                burial.attempts,
                &burial.reason.to_string(),
            ),
        };
        let letters: Vec<_> = burials.iter().map(letter).collect();
        let patient = |_| tracker.phase() < Phase::Closing;
        let result = courier.deliver(&letters, patient, |outcome| match outcome {
            Outcome::Stored(range) => {
                for burial in &burials[range] {
                    tracing::warn!(
                        "dead-lettered {}: {}",
                        tracker.place(&burial.record),
                        burial.reason
                    );
                    tracker.buried(burial.ticket);
                }
                Ok(())
            }
            Outcome::Refused(index, error) => {
                let (place, reason) =
                    (tracker.place(&burials[index].record), &burials[index].reason);
                let text = format_args!(
                    "stopped at {place}: {reason}; the dead-letter topic refuses it too: {error}"
                );
                Err(Error::new(ErrorKind::Undeliverable, text))
            }
        });
        if let Err(error) = result {
            return tracker.abort(error);
        }
    }
}
