//! The state of every message that is read and not done.
//!
//! A message waits in `ready`, is out with a holder, waits in `delayed`, or is being
//! dead-lettered. Each failure gives it a new stamp, so whatever an earlier attempt still does
//! finds no slot and is ignored. A slot that is removed without being finished stays unfinished
//! in `positions`, and is read again after a restart.

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use slab::Slab;

use super::positions::Positions;
use super::tree::Node;
use crate::outage::Health;
use crate::queue::Queue;
use crate::threads::after;
use crate::transport::{Event, Record, Room};
use crate::{CommitMode, Error, ErrorKind, Result, SubscriberOptions};

/// One attempt at one message.
#[derive(Clone, Copy)]
pub(super) struct Ticket {
    slot: usize,
    stamp: u64,
}

/// What a holder asks for when it does not ack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Retry,
    /// Another attempt would end alike.
    Reject,
    /// Leave it for the next run.
    Abandon,
}

/// A message that is handed out. Whoever takes it must finish or fail its ticket.
pub(crate) struct Issued {
    pub record: Record,
    pub attempt: u32,
    pub(super) ticket: Ticket,
    pub(super) batch_limit: usize,
}

/// A message on its way to the dead-letter topic.
pub(super) struct Burial {
    pub ticket: Ticket,
    pub record: Record,
    pub attempts: u32,
    pub reason: Error,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    Reading,
    /// No more is read, and what is out may finish.
    Draining,
    /// The last commit is due.
    Closing,
    Closed,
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

struct Slot {
    record: Record,
    /// The order of arrival.
    serial: u64,
    stamp: u64,
    failures: u32,
    batch_limit: usize,
    was_issued: bool,
}

/// The lowest and the highest offset that were finished in each partition.
pub(crate) type Finished = BTreeMap<u32, RangeInclusive<u64>>;

pub(super) struct State {
    slots: Slab<Slot>,
    bytes: usize,
    stamps: u64,
    ready: VecDeque<Ticket>,
    delayed: Vec<(Instant, Ticket)>,
    /// What stages hold.
    watched: Vec<Weak<Node>>,
    /// What readers hold, each with its deadline.
    lent: Vec<(u64, Ticket)>,
    /// Milliseconds without an outage, from 1.
    clock: u64,
    tally: Tally,
    pub positions: Positions,
    finished: Finished,
    pub phase: Phase,
    pub error: Option<Error>,
    /// How many messages have arrived, and how many polls have ended.
    pub arrivals: u64,
    pub polls: u64,
    pub burying: usize,
}

pub(crate) struct Tracker {
    pub topic: Arc<str>,
    pub options: SubscriberOptions,
    pub(super) state: Mutex<State>,
    /// Signals a message to hand out, an error, and for a sync commit or a drain, one finished.
    readable: Condvar,
    pub(super) roomy: Condvar,
    /// Signals a finished message or a later phase.
    pub(super) progressed: Condvar,
    /// Signals the end of a poll or of a burial, a pressing commit, or a later phase.
    pub(super) stepped: Condvar,
    pub(super) burials: Queue<Burial>,
    healths: Mutex<Vec<Arc<Health>>>,
}

impl State {
    fn slot(&mut self, ticket: Ticket) -> Option<&mut Slot> {
        self.slots.get_mut(ticket.slot).filter(|slot| slot.stamp == ticket.stamp)
    }

    fn remove(&mut self, ticket: Ticket) -> Option<Slot> {
        self.slot(ticket)?;
        let slot = self.slots.remove(ticket.slot);
        self.bytes -= slot.record.message.size();
        Some(slot)
    }

    fn count_as_done(&mut self, record: &Record) {
        self.positions.finish(record);
        let span = self.finished.entry(record.partition).or_insert(record.offset..=record.offset);
        *span = record.offset.min(*span.start())..=record.offset.max(*span.end());
    }

    fn forget(&mut self, unwanted: impl Fn(&Slot) -> bool) {
        self.slots.retain(|_, slot| !unwanted(slot));
        self.bytes = self.slots.iter().map(|(_, slot)| slot.record.message.size()).sum();
    }

    /// Forgets messages that the next run will read again.
    fn leave(&mut self, unwanted: impl Fn(&Slot) -> bool) {
        let before = self.slots.len();
        self.forget(unwanted);
        self.tally.left += (before - self.slots.len()) as u64;
    }

    fn deadline(&self, timeout: Duration) -> u64 {
        self.clock.saturating_add(u64::try_from(timeout.as_millis()).unwrap_or(u64::MAX))
    }

    fn lend(&mut self, ticket: Ticket, timeout: Duration) {
        if self.lent.last().copied().is_some_and(|(_, last)| self.slot(last).is_none()) {
            self.lent.pop();
        }
        self.lent.push((self.deadline(timeout), ticket));
    }

    fn watch(&mut self, node: &Arc<Node>, timeout: Duration) {
        node.deadline.store(self.deadline(timeout), Relaxed);
        // Most holders finish one message before they take the next.
        if self.watched.last().is_some_and(|last| last.strong_count() == 0) {
            self.watched.pop();
        }
        self.watched.push(Arc::downgrade(node));
    }
}

impl Tracker {
    pub(super) fn new(
        topic: Arc<str>,
        options: SubscriberOptions,
        positions: Positions,
        health: Arc<Health>,
    ) -> Self {
        let state = State {
            slots: Slab::new(),
            bytes: 0,
            stamps: 0,
            ready: VecDeque::new(),
            delayed: Vec::new(),
            watched: Vec::new(),
            lent: Vec::new(),
            clock: 1,
            tally: Tally::default(),
            positions,
            finished: Finished::new(),
            phase: Phase::Reading,
            error: None,
            arrivals: 0,
            polls: 0,
            burying: 0,
        };
        Self {
            topic,
            options,
            state: Mutex::new(state),
            readable: Condvar::new(),
            roomy: Condvar::new(),
            progressed: Condvar::new(),
            stepped: Condvar::new(),
            burials: Queue::default(),
            healths: Mutex::new(vec![health]),
        }
    }

    /// Also stops the clock and the attempt counts while `health` is down.
    pub fn depend_on(&self, health: Arc<Health>) {
        self.healths.lock().push(health);
    }

    fn is_outage(&self) -> bool {
        self.healths.lock().iter().any(|health| health.is_down())
    }

    pub(super) fn room(&self, state: &State) -> Room {
        if state.phase > Phase::Reading {
            return Room::NONE;
        }
        Room {
            count: self.options.max_pending.saturating_sub(state.slots.len()),
            bytes: self.options.max_pending_bytes.saturating_sub(state.bytes),
        }
    }

    /// Returns whether there is enough room to make a poll worth its cost.
    pub(super) fn is_roomy(&self, state: &State) -> bool {
        let room = self.room(state);
        room.count > self.options.max_pending / 2 && room.bytes > self.options.max_pending_bytes / 2
    }

    /// Returns whether nothing more can be handed out until something is finished.
    pub fn is_saturated(&self) -> bool {
        let state = self.state.lock();
        state.ready.is_empty() && self.room(&state).is_full()
    }

    /// Takes what one poll brought.
    pub(super) fn admit(&self, events: impl Iterator<Item = Event>) {
        let arrived = Some(Instant::now());
        let mut state = self.state.lock();
        for event in events {
            match event {
                Event::Record(_) | Event::Passed(_) if state.phase > Phase::Reading => {}
                Event::Passed(next) => {
                    state.positions.pass(next);
                    self.progressed.notify_all();
                    self.readable.notify_all();
                }
                Event::AckWindow(window) => state.positions.fit(window),
                Event::Record(mut record) => {
                    record.message.arrived = arrived;
                    state.positions.read(&record);
                    state.bytes += record.message.size();
                    state.arrivals += 1;
                    state.stamps += 1;
                    let (serial, stamp) = (state.arrivals, state.stamps);
                    let slot = Slot {
                        record,
                        serial,
                        stamp,
                        failures: 0,
                        batch_limit: usize::MAX,
                        was_issued: false,
                    };
                    let slot = state.slots.insert(slot);
                    state.ready.push_back(Ticket { slot, stamp });
                }
                Event::Revoked(partition) => {
                    state.positions.revoke(partition);
                    state.forget(|slot| slot.record.partition == partition);
                }
            }
        }
        state.polls += 1;
        if !state.ready.is_empty() {
            self.readable.notify_all();
        }
        self.stepped.notify_all();
    }

    /// Hands out the next message, if one is ready within `wait`. With `held`, its clock starts.
    ///
    /// It returns early when a sync commit falls due or a drain ends. Once the subscriber has
    /// stopped, it fails as soon as nothing is ready.
    pub fn issue(&self, wait: Duration, held: bool) -> Result<Option<Issued>> {
        let mut state = self.state.lock();
        let has_news = !state.ready.is_empty() || (held && state.error.is_some());
        if !has_news && !wait.is_zero() && !self.needs_reader(&state) {
            self.readable.wait_until(&mut state, after(wait));
        }
        while let Some(ticket) = state.ready.pop_front() {
            let Some(slot) = state.slot(ticket) else { continue };
            let (record, attempt) = (slot.record.clone(), slot.failures + 1);
            let batch_limit = slot.batch_limit;
            if !std::mem::replace(&mut slot.was_issued, true) {
                state.tally.received += 1;
            }
            if !self.options.tracking {
                state.count_as_done(&record);
                self.progressed.notify_all();
            }
            if held {
                state.lend(ticket, self.options.message_timeout);
            }
            return Ok(Some(Issued { record, attempt, ticket, batch_limit }));
        }
        match &state.error {
            Some(error) if held => Err(error.clone()),
            _ => Ok(None),
        }
    }

    fn needs_reader(&self, state: &State) -> bool {
        (self.options.commit_mode == CommitMode::Sync && state.positions.is_due())
            || (state.phase > Phase::Reading && state.slots.is_empty())
    }

    pub(super) fn watch(&self, node: &Arc<Node>) {
        self.state.lock().watch(node, self.options.message_timeout);
    }

    pub(super) fn is_live(&self, ticket: Ticket) -> bool {
        self.state.lock().slot(ticket).is_some()
    }

    /// Takes the end of an attempt whose whole tree was acked.
    pub(super) fn finish(&self, ticket: Ticket) {
        let mut state = self.state.lock();
        let Some(slot) = state.remove(ticket) else { return };
        if self.options.tracking {
            state.count_as_done(&slot.record);
        }
        self.announce_removal(state);
    }

    /// Takes the receipt for a dead letter.
    pub(super) fn buried(&self, ticket: Ticket) {
        self.state.lock().tally.dead += 1;
        self.finish(ticket);
        self.state.lock().burying -= 1;
        self.stepped.notify_all();
    }

    fn announce_removal(&self, state: MutexGuard<'_, State>) {
        let (is_roomy, needs_reader) = (self.is_roomy(&state), self.needs_reader(&state));
        let is_pressing = state.positions.has_just_become_pressing();
        drop(state);
        self.progressed.notify_all();
        if is_pressing {
            self.stepped.notify_all();
        }
        if is_roomy {
            self.roomy.notify_one();
        }
        if needs_reader {
            self.readable.notify_all();
        }
    }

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

    /// Moves the clock on, fails what has timed out, and readies the replays that are due.
    pub(super) fn tick(&self, elapsed: Duration) {
        let is_outage = self.is_outage();
        let mut state = self.state.lock();
        state.clock += if is_outage { 0 } else { elapsed.as_millis() as u64 };
        let (clock, now) = (state.clock, Instant::now());
        let State { delayed, ready, .. } = &mut *state;
        for (_, ticket) in delayed.extract_if(.., |(due, _)| *due <= now) {
            ready.push_back(ticket);
            self.readable.notify_all();
        }
        let mut lent = std::mem::take(&mut state.lent);
        lent.retain(|&(_, ticket)| state.slot(ticket).is_some());
        let overdue: Vec<_> = lent.extract_if(.., |(deadline, _)| *deadline < clock).collect();
        state.lent = lent;
        // A node's last reference may be the one taken here, and its drop takes the lock.
        let mut watched = std::mem::take(&mut state.watched);
        drop(state);
        let too_late = || {
            let text = format_args!("it was not acked within {:?}", self.options.message_timeout);
            Error::new(ErrorKind::Undeliverable, text)
        };
        for (_, ticket) in overdue {
            self.fail(vec![ticket], 1, Verdict::Retry, &too_late());
        }
        watched.retain(|node| {
            let Some(node) = node.upgrade() else { return false };
            let deadline = node.deadline.load(Relaxed);
            if (1..clock).contains(&deadline) {
                node.fail(Verdict::Retry, &too_late(), true);
            }
            deadline >= clock
        });
        self.state.lock().watched.append(&mut watched);
    }

    fn stop(&self, state: &mut State, error: Error) {
        // What was read may still finish, but its offsets mean nothing any more.
        if error.kind() == ErrorKind::Replaced {
            state.positions = Positions::Off;
        }
        state.error.get_or_insert(error);
        self.advance(state, Phase::Draining);
    }

    /// Reads no more because of `error`. What has been read may still finish.
    pub(super) fn halt(&self, error: Error) {
        self.stop(&mut self.state.lock(), error);
    }

    /// Stops because of `error`, after which nothing can finish and no message is to blame.
    pub fn abort(&self, error: Error) {
        self.abort_with(|_| error);
    }

    /// Aborts with an error that can say which messages are finished, and so may be committed.
    pub fn abort_with(&self, error: impl FnOnce(&Finished) -> Error) {
        let mut state = self.state.lock();
        let error = error(&state.finished);
        state.leave(|_| true);
        self.stop(&mut state, error);
    }

    /// Reads no more, and forgets the messages that nobody has seen.
    pub fn drain(&self) {
        let mut state = self.state.lock();
        state.leave(|slot| !slot.was_issued);
        self.advance(&mut state, Phase::Draining);
    }

    /// Forgets every message, so that nothing more is finished or failed.
    pub(super) fn enter(&self, phase: Phase) {
        let mut state = self.state.lock();
        state.leave(|_| true);
        self.advance(&mut state, phase);
    }

    fn advance(&self, state: &mut State, phase: Phase) {
        state.phase = state.phase.max(phase);
        for signal in [&self.readable, &self.roomy, &self.progressed, &self.stepped] {
            signal.notify_all();
        }
    }

    /// Returns whether reading has ended, for a stop or for an error.
    pub fn is_stopping(&self) -> bool {
        self.phase() > Phase::Reading
    }

    pub(super) fn phase(&self) -> Phase {
        self.state.lock().phase
    }

    pub fn error(&self) -> Option<Error> {
        self.state.lock().error.clone()
    }

    pub fn tally(&self) -> Tally {
        let state = self.state.lock();
        Tally { pending: state.slots.len() as u64, ..state.tally }
    }

    /// Returns whether a message waits to be handed out, now or after a delay.
    pub(super) fn has_waiting(&self) -> bool {
        let state = self.state.lock();
        !state.ready.is_empty() || !state.delayed.is_empty()
    }
}
