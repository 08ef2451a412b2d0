//! The message timeout, for readers and stages alike, on a clock that stands still in an outage.

use std::sync::Weak;
use std::time::Duration;

use super::slots::{Slots, Ticket};
use crate::error::Error;

pub(super) struct Timeouts {
    /// Milliseconds without an outage, from 1.
    clock: u64,
    /// What is out, each with its deadline. Some of it has been settled since.
    loans: Vec<(u64, Loan)>,
}

pub(super) enum Loan {
    /// A reader holds a message itself, which spares it the allocation of a tree.
    Reader(Ticket),
    Stage(Weak<dyn Expire>),
}

/// What a stage holds.
pub(super) trait Expire: Send + Sync {
    /// Fails it, unless its clock was stopped or started again after it got this `deadline`.
    fn expire(&self, deadline: u64, reason: &Error);
}

impl Loan {
    /// Returns `false` once it is certain to be settled.
    fn may_be_open(&self, slots: &Slots) -> bool {
        match self {
            Self::Reader(ticket) => slots.is_live(*ticket),
            Self::Stage(held) => held.strong_count() > 0,
        }
    }
}

impl Timeouts {
    pub fn new() -> Self {
        Self { clock: 1, loans: Vec::new() }
    }

    /// Starts the clock of `loan`, and returns its deadline.
    pub fn lend(&mut self, loan: Loan, timeout: Duration, slots: &Slots) -> u64 {
        let millis = u64::try_from(timeout.as_millis()).unwrap_or(u64::MAX);
        let deadline = self.clock.saturating_add(millis);
        // Most holders finish one message before they take the next.
        self.loans.pop_if(|(_, last)| !last.may_be_open(slots));
        self.loans.push((deadline, loan));
        deadline
    }

    /// Moves the clock on, and returns the loans that are overdue, each with its deadline.
    pub fn advance(&mut self, elapsed: Duration, slots: &Slots) -> Vec<(u64, Loan)> {
        self.clock += elapsed.as_millis() as u64;
        self.loans.retain(|(_, loan)| loan.may_be_open(slots));
        self.loans.extract_if(.., |(deadline, _)| *deadline < self.clock).collect()
    }
}
