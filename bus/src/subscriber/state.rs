//! The state of every message that is read and not done.
//!
//! A message waits in `ready`, is out with a holder, waits in `delayed`, or is being
//! dead-lettered. Each failure gives it a new stamp, so whatever an earlier attempt still does
//! finds no slot and is ignored. A slot that is removed without being finished stays unfinished
//! in `positions`, and is read again after a restart.

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;
use std::time::Instant;

use slab::Slab;

use super::latency::Uncommitted;
use super::phase::Phase;
use super::positions::Positions;
use super::shared::SharedRecord;
use super::timeouts::Timeouts;
use crate::error::Error;
use crate::transport::Record;

/// One attempt at one message.
#[derive(Clone, Copy)]
pub(super) struct Ticket {
    pub slot: usize,
    pub stamp: u64,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub received: u64,
    pub replayed: u64,
    pub dead: u64,
    pub dropped: u64,
    pub pending: u64,
    /// The messages that were read, and are left for the next run.
    pub left: u64,
}

pub(super) struct Slot {
    pub record: SharedRecord,
    /// The order of arrival.
    pub serial: u64,
    pub stamp: u64,
    pub failures: u32,
    pub batch_limit: usize,
    pub was_issued: bool,
}

/// The lowest and the highest offset that were finished in each partition.
pub(crate) type Finished = BTreeMap<u32, RangeInclusive<u64>>;

pub(super) struct State {
    pub slots: Slab<Slot>,
    pub bytes: usize,
    pub stamps: u64,
    pub ready: VecDeque<Ticket>,
    pub delayed: Vec<(Instant, Ticket)>,
    pub timeouts: Timeouts,
    pub tally: Tally,
    pub positions: Positions,
    pub finished: Finished,
    /// Kept only if somebody asks for the latency.
    pub uncommitted: Option<Uncommitted>,
    pub phase: Phase,
    pub error: Option<Error>,
    /// How many messages have arrived, and how many polls have ended.
    pub arrivals: u64,
    pub polls: u64,
    pub burying: usize,
}

impl State {
    pub fn new(positions: Positions, is_timed: bool) -> Self {
        Self {
            slots: Slab::new(),
            bytes: 0,
            stamps: 0,
            ready: VecDeque::new(),
            delayed: Vec::new(),
            timeouts: Timeouts::new(),
            tally: Tally::default(),
            positions,
            finished: Finished::new(),
            uncommitted: is_timed.then(Uncommitted::default),
            phase: Phase::Reading,
            error: None,
            arrivals: 0,
            polls: 0,
            burying: 0,
        }
    }

    /// Makes a new message ready.
    pub fn insert(&mut self, record: SharedRecord) {
        self.positions.read(&record);
        self.bytes += record.message.size();
        self.arrivals += 1;
        self.stamps += 1;
        let (serial, stamp) = (self.arrivals, self.stamps);
        let slot =
            Slot { record, serial, stamp, failures: 0, batch_limit: usize::MAX, was_issued: false };
        self.ready.push_back(Ticket { slot: self.slots.insert(slot), stamp });
    }

    pub fn slot(&mut self, ticket: Ticket) -> Option<&mut Slot> {
        self.slots.get_mut(ticket.slot).filter(|slot| slot.stamp == ticket.stamp)
    }

    pub fn remove(&mut self, ticket: Ticket) -> Option<Slot> {
        self.slot(ticket)?;
        let slot = self.slots.remove(ticket.slot);
        self.bytes -= slot.record.message.size();
        Some(slot)
    }

    pub fn count_as_done(&mut self, record: &Record) {
        self.positions.finish(record);
        self.uncommitted.iter_mut().for_each(|uncommitted| uncommitted.add(record));
        let span = self.finished.entry(record.partition).or_insert(record.offset..=record.offset);
        *span = record.offset.min(*span.start())..=record.offset.max(*span.end());
    }

    pub fn forget(&mut self, unwanted: impl Fn(&Slot) -> bool) {
        self.slots.retain(|_, slot| !unwanted(slot));
        self.bytes = self.slots.iter().map(|(_, slot)| slot.record.message.size()).sum();
    }

    /// Forgets messages that the next run will read again.
    pub fn leave(&mut self, unwanted: impl Fn(&Slot) -> bool) {
        let before = self.slots.len();
        self.forget(unwanted);
        self.tally.left += (before - self.slots.len()) as u64;
    }
}
