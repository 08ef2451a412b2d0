//! A queue between threads, whose readers can look before they take.
//!
//! It has no bound of its own, so a writer never waits while a message's clock runs: what is in
//! it belongs to pending messages, and the tracker bounds those.

use std::collections::VecDeque;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

pub(crate) struct Queue<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
}

struct State<T> {
    items: VecDeque<T>,
    /// Whether no more input can come until something is finished.
    hurry: bool,
    closed: bool,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        let state = State { items: VecDeque::new(), hurry: false, closed: false };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }
}

impl<T> Queue<T> {
    /// Appends items. A closed queue drops them.
    pub fn extend(&self, items: impl IntoIterator<Item = T>) {
        let mut state = self.state.lock();
        if state.closed {
            return drop(state);
        }
        state.items.extend(items);
        self.changed.notify_all();
    }

    /// Waits for an item. Returns `None` once the queue is closed.
    pub fn pop(&self) -> Option<T> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| state.items.is_empty() && !state.closed);
        state.items.pop_front()
    }

    /// Waits for an item, and takes all that there are. Returns `None` once the queue is closed.
    pub fn pop_all(&self) -> Option<Vec<T>> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| state.items.is_empty() && !state.closed);
        (!state.items.is_empty()).then(|| state.items.drain(..).collect())
    }

    /// Takes the next item for an open batch, if it `fits` and comes by `deadline`. In a hurry it
    /// does not wait.
    pub fn pop_if(&self, deadline: Instant, fits: impl FnOnce(&T) -> bool) -> Option<T> {
        let mut state = self.state.lock();
        let waiting =
            |state: &mut State<T>| state.items.is_empty() && !state.closed && !state.hurry;
        self.changed.wait_while_until(&mut state, waiting, deadline);
        state.items.front().is_some_and(fits).then(|| state.items.pop_front())?
    }

    pub fn set_hurry(&self, hurry: bool) {
        let mut state = self.state.lock();
        if std::mem::replace(&mut state.hurry, hurry) != hurry {
            self.changed.notify_all();
        }
    }

    /// Takes what is there now.
    pub fn take(&self) -> VecDeque<T> {
        std::mem::take(&mut self.state.lock().items)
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
