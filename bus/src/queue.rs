//! A queue between threads, whose readers can look before they take.
//!
//! Adding to it never waits, since a message's clock may be running. A writer that can make much
//! out of little asks for room at a moment of its own choice.

use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

pub(crate) struct Queue<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
    weigh: fn(&T) -> usize,
    key_of: fn(&T) -> Option<&[u8]>,
    /// The weight of the items. It changes only under the lock.
    weight: AtomicUsize,
    /// The weight above which there is no room.
    bound: usize,
    roomy: Condvar,
}

struct State<T> {
    /// What any reader may take, and then each reader's own lane, if there are several readers.
    /// Each item has its number in the order of arrival.
    lanes: Vec<VecDeque<(u64, T)>>,
    arrivals: u64,
    /// Whether no more input can come until something is finished.
    hurry: bool,
    closed: bool,
}

impl<T> State<T> {
    /// Returns the oldest item that `reader` may take, and its lane.
    fn next(&self, reader: usize) -> Option<(usize, &T)> {
        let first = |lane: usize| Some((lane, self.lanes.get(lane)?.front()?));
        let firsts = first(0).into_iter().chain(first(1 + reader));
        firsts.min_by_key(|(_, (number, _))| *number).map(|(lane, (_, item))| (lane, item))
    }
}

/// Makes a queue that always has room.
impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self::bounded(usize::MAX, |_| 0)
    }
}

impl<T> Queue<T> {
    pub fn bounded(bound: usize, weigh: fn(&T) -> usize) -> Self {
        let lanes = vec![VecDeque::new()];
        let state = Mutex::new(State { lanes, arrivals: 0, hurry: false, closed: false });
        let (changed, roomy, weight) = Default::default();
        Self { state, changed, weigh, key_of: |_| None, weight, bound, roomy }
    }

    /// Shares the items among so many `readers` that all with one key go to the same.
    pub fn shared_by(mut self, readers: usize, key_of: fn(&T) -> Option<&[u8]>) -> Self {
        if readers > 1 {
            self.state.get_mut().lanes.resize_with(1 + readers, VecDeque::new);
            self.key_of = key_of;
        }
        self
    }

    /// Waits until the items are within the bound, as they are once the queue is closed.
    pub fn await_room(&self) {
        let is_full = || self.weight.load(Relaxed) > self.bound;
        if is_full() {
            self.roomy.wait_while(&mut self.state.lock(), |_| is_full());
        }
    }

    fn remove_all(&self, state: &mut State<T>) -> Vec<T> {
        self.set_weight(0);
        let mut items = Vec::new();
        state.lanes.iter_mut().for_each(|lane| items.extend(lane.drain(..).map(|(_, item)| item)));
        items
    }

    fn remove_next(&self, state: &mut State<T>, reader: usize) -> Option<T> {
        let (lane, _) = state.next(reader)?;
        let (_, item) = state.lanes[lane].pop_front()?;
        self.set_weight(self.weight.load(Relaxed) - (self.weigh)(&item));
        Some(item)
    }

    fn set_weight(&self, weight: usize) {
        self.weight.store(weight, Relaxed);
        if weight <= self.bound {
            self.roomy.notify_all();
        }
    }

    /// Appends items. A closed queue drops them.
    pub fn extend(&self, items: impl IntoIterator<Item = T>) {
        let mut state = self.state.lock();
        if state.closed {
            return drop(state);
        }
        let mut weight = self.weight.load(Relaxed);
        let State { lanes, arrivals, .. } = &mut *state;
        for item in items {
            let hash = |key| BuildHasherDefault::<DefaultHasher>::new().hash_one(key) as usize;
            let lane = (self.key_of)(&item).map_or(0, |key| 1 + hash(key) % (lanes.len() - 1));
            weight += (self.weigh)(&item);
            *arrivals += 1;
            lanes[lane].push_back((*arrivals, item));
        }
        self.weight.store(weight, Relaxed);
        self.changed.notify_all();
    }

    /// Waits for an item that `reader` may take. Returns `None` once the queue is closed.
    pub fn pop(&self, reader: usize) -> Option<T> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| state.next(reader).is_none() && !state.closed);
        self.remove_next(&mut state, reader)
    }

    /// Waits for an item, and takes all that there are. Returns `None` once the queue is closed.
    pub fn pop_all(&self) -> Option<Vec<T>> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| state.next(0).is_none() && !state.closed);
        Some(self.remove_all(&mut state)).filter(|items| !items.is_empty())
    }

    /// Takes the next item for an open batch, if it `fits` and comes by `deadline`. In a hurry it
    /// does not wait.
    pub fn pop_if(
        &self,
        reader: usize,
        deadline: Instant,
        fits: impl FnOnce(&T) -> bool,
    ) -> Option<T> {
        let mut state = self.state.lock();
        let waiting =
            |state: &mut State<T>| state.next(reader).is_none() && !state.closed && !state.hurry;
        self.changed.wait_while_until(&mut state, waiting, deadline);
        fits(state.next(reader)?.1).then(|| self.remove_next(&mut state, reader))?
    }

    pub fn set_hurry(&self, hurry: bool) {
        let mut state = self.state.lock();
        if std::mem::replace(&mut state.hurry, hurry) != hurry {
            self.changed.notify_all();
        }
    }

    /// Takes what is there now.
    pub fn take(&self) -> Vec<T> {
        self.remove_all(&mut self.state.lock())
    }

    /// Drops what is there, and wakes the readers for good.
    pub fn close(&self) {
        self.state.lock().closed = true;
        self.changed.notify_all();
        drop(self.take());
    }

    pub fn is_closed(&self) -> bool {
        self.state.lock().closed
    }
}
