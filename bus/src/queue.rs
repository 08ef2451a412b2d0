//! A queue between threads, whose readers can look before they take.
//!
//! Adding to it never waits, since a message's clock may be running. A writer that can make much
//! out of little asks for room at a moment of its own choice.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

pub(crate) struct Queue<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
    weigh: fn(&T) -> usize,
    /// The weight of the items. It changes only under the lock.
    weight: AtomicUsize,
    /// The weight above which there is no room.
    bound: usize,
    roomy: Condvar,
}

struct State<T> {
    items: VecDeque<T>,
    /// Whether no more input can come until something is finished.
    hurry: bool,
    closed: bool,
}

/// Makes a queue that always has room.
impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self::bounded(usize::MAX, |_| 0)
    }
}

impl<T> Queue<T> {
    pub fn bounded(bound: usize, weigh: fn(&T) -> usize) -> Self {
        let state = Mutex::new(State { items: VecDeque::new(), hurry: false, closed: false });
        let (changed, roomy, weight) = Default::default();
        Self { state, changed, weigh, weight, bound, roomy }
    }

    /// Waits until the items are within the bound, as they are once the queue is closed.
    pub fn await_room(&self) {
        let is_full = || self.weight.load(Relaxed) > self.bound;
        if is_full() {
            self.roomy.wait_while(&mut self.state.lock(), |_| is_full());
        }
    }

    fn remove_first(&self, state: &mut State<T>) -> Option<T> {
        let item = state.items.pop_front()?;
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
        state.items.extend(items.into_iter().inspect(|item| weight += (self.weigh)(item)));
        self.weight.store(weight, Relaxed);
        self.changed.notify_all();
    }

    /// Waits for an item. Returns `None` once the queue is closed.
    pub fn pop(&self) -> Option<T> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| state.items.is_empty() && !state.closed);
        self.remove_first(&mut state)
    }

    /// Waits for an item, and takes all that there are. Returns `None` once the queue is closed.
    pub fn pop_all(&self) -> Option<Vec<T>> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| state.items.is_empty() && !state.closed);
        self.set_weight(0);
        (!state.items.is_empty()).then(|| state.items.drain(..).collect())
    }

    /// Takes the next item for an open batch, if it `fits` and comes by `deadline`. In a hurry it
    /// does not wait.
    pub fn pop_if(&self, deadline: Instant, fits: impl FnOnce(&T) -> bool) -> Option<T> {
        let mut state = self.state.lock();
        let waiting =
            |state: &mut State<T>| state.items.is_empty() && !state.closed && !state.hurry;
        self.changed.wait_while_until(&mut state, waiting, deadline);
        state.items.front().is_some_and(fits).then(|| self.remove_first(&mut state))?
    }

    pub fn set_hurry(&self, hurry: bool) {
        let mut state = self.state.lock();
        if std::mem::replace(&mut state.hurry, hurry) != hurry {
            self.changed.notify_all();
        }
    }

    /// Takes what is there now.
    pub fn take(&self) -> VecDeque<T> {
        let mut state = self.state.lock();
        self.set_weight(0);
        std::mem::take(&mut state.items)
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
