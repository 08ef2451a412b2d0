//! The message timeout, for readers and stages alike, on a clock that stands still in an outage.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::failure::Verdict;
use super::state::{State, Ticket};
use super::tracker::Tracker;
use super::tree::Node;
use crate::error::{Error, ErrorKind};

pub(super) struct Timeouts {
    /// Milliseconds without an outage, from 1.
    clock: u64,
    /// What is out, each with its deadline. Some of it has been settled since.
    loans: Vec<(u64, Loan)>,
}

enum Loan {
    /// A reader holds a message itself, which spares it the allocation of a tree.
    Reader(Ticket),
    Stage(Weak<Node>),
}

impl Timeouts {
    pub fn new() -> Self {
        Self { clock: 1, loans: Vec::new() }
    }

    fn deadline(&self, timeout: Duration) -> u64 {
        self.clock.saturating_add(u64::try_from(timeout.as_millis()).unwrap_or(u64::MAX))
    }
}

impl Loan {
    /// Returns `false` once it is certain to be settled.
    fn may_be_open(&self, state: &mut State) -> bool {
        match self {
            Self::Reader(ticket) => state.slot(*ticket).is_some(),
            Self::Stage(node) => node.strong_count() > 0,
        }
    }
}

impl State {
    pub fn time_reader(&mut self, ticket: Ticket, timeout: Duration) {
        self.lend(self.timeouts.deadline(timeout), Loan::Reader(ticket));
    }

    fn lend(&mut self, deadline: u64, loan: Loan) {
        // Most holders finish one message before they take the next.
        let last = self.timeouts.loans.pop().filter(|(_, last)| last.may_be_open(self));
        self.timeouts.loans.extend(last);
        self.timeouts.loans.push((deadline, loan));
    }
}

impl Tracker {
    pub(super) fn time_stage(&self, node: &Arc<Node>) {
        let mut state = self.state.lock();
        let deadline = state.timeouts.deadline(self.options.message_timeout);
        node.deadline.store(deadline, Relaxed);
        state.lend(deadline, Loan::Stage(Arc::downgrade(node)));
    }

    /// Moves the clock on, fails what has timed out, and readies the replays that are due.
    pub(super) fn tick(&self, elapsed: Duration) {
        let is_outage = self.is_outage();
        let mut state = self.state.lock();
        state.timeouts.clock += if is_outage { 0 } else { elapsed.as_millis() as u64 };
        let (clock, now) = (state.timeouts.clock, Instant::now());
        let State { delayed, ready, .. } = &mut *state;
        for (_, ticket) in delayed.extract_if(.., |(due, _)| *due <= now) {
            ready.push_back(ticket);
            self.readable.notify_all();
        }
        let mut loans = std::mem::take(&mut state.timeouts.loans);
        loans.retain(|(_, loan)| loan.may_be_open(&mut state));
        let overdue: Vec<_> = loans.extract_if(.., |(deadline, _)| *deadline < clock).collect();
        state.timeouts.loans = loans;
        // A node's last reference may be the one taken below, and its drop takes the lock.
        drop(state);
        let too_late = || {
            let text = format_args!("it was not acked within {:?}", self.options.message_timeout);
            Error::new(ErrorKind::Undeliverable, text)
        };
        for (deadline, loan) in overdue {
            match loan {
                Loan::Reader(ticket) => self.fail(vec![ticket], 1, Verdict::Retry, &too_late()),
                Loan::Stage(node) => {
                    // Its clock may have been stopped, or started again by a later stage.
                    let is_held = |node: &Arc<Node>| node.deadline.load(Relaxed) == deadline;
                    if let Some(node) = node.upgrade().filter(is_held) {
                        node.fail(Verdict::Retry, &too_late(), true);
                    }
                }
            }
        }
    }
}
