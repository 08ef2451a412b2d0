//! Waking whoever waits for a change under a lock: a thread, or a task of any async runtime.

use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::task::{Context, Poll};

use event_listener::{Event, EventListener};
use parking_lot::Condvar;

/// A condition variable that tasks can wait for too.
#[derive(Default)]
pub(crate) struct Signal {
    threads: Condvar,
    tasks: Event,
}

impl Signal {
    pub fn notify_all(&self) {
        self.threads.notify_all();
        self.tasks.notify(usize::MAX);
    }

    /// Returns a future that the next notification ends. Make it before the last look at the state.
    pub fn listen(&self) -> EventListener {
        self.tasks.listen()
    }
}

/// For the threads' ways to wait.
impl Deref for Signal {
    type Target = Condvar;

    fn deref(&self) -> &Condvar {
        &self.threads
    }
}

/// Makes a task that always finds work give way now and then, so that others on its thread run.
#[derive(Default)]
pub(crate) struct Fairness(AtomicU32);

impl Fairness {
    const STREAK: u32 = 128;

    pub fn poll(&self, context: &Context<'_>) -> Poll<()> {
        // A count that is lost between threads only makes one streak longer.
        let count = self.0.load(Relaxed) + 1;
        self.0.store(count % Self::STREAK, Relaxed);
        if count < Self::STREAK {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    }
}
