//! The thread that fails what has timed out, and readies the replays that are due.

use std::time::{Duration, Instant};

use super::failure::Verdict;
use super::state::Phase;
use super::timeouts::Loan;
use super::tracker::Tracker;
use crate::error::{Error, ErrorKind};

const TICK: Duration = Duration::from_millis(20);

pub(super) fn run(tracker: &Tracker) {
    let mut last = Instant::now();
    while tracker.phase() < Phase::Closing {
        std::thread::sleep(TICK);
        let now = Instant::now();
        // While this thread could not run, neither could a holder.
        let elapsed = (now - last).min(TICK * 10);
        tick(tracker, now, if tracker.is_outage() { Duration::ZERO } else { elapsed });
        last = now;
    }
}

fn tick(tracker: &Tracker, now: Instant, elapsed: Duration) {
    // The lock is released first, because failing takes it, and so does dropping what a stage held.
    let overdue = {
        let state = &mut *tracker.state.lock();
        state.slots.ready_replays(now);
        if state.slots.has_ready() {
            tracker.readable.notify_all();
        }
        state.timeouts.advance(elapsed, &state.slots)
    };
    if overdue.is_empty() {
        return;
    }
    let text = format_args!("it was not acked within {:?}", tracker.options.message_timeout);
    let too_late = Error::new(ErrorKind::Undeliverable, text);
    for (deadline, loan) in overdue {
        match loan {
            Loan::Reader(ticket) => tracker.fail(vec![ticket], 1, Verdict::Retry, &too_late),
            Loan::Stage(held) => {
                if let Some(held) = held.upgrade() {
                    held.expire(deadline, &too_late);
                }
            }
        }
    }
}
