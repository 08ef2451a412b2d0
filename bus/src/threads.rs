//! Background threads that can be waited for with a deadline.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::error::Result;

/// As much as a main thread has: stages walk nested values.
const STACK: usize = 8 << 20;

/// How long a thread with nothing left to do gets to close its connection; it may be in an outage
/// instead. SQLite's last connection moves the log into the file, so an exit must not overtake it.
pub(crate) const HANG_UP: Duration = Duration::from_secs(1);

/// A named thread. Dropping this leaves it running: a client library can block for as long as its
/// broker is away, and a shutdown must not.
pub(crate) struct Task(Mutex<Receiver<()>>);

impl Task {
    pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<Self> {
        let (running, finished) = mpsc::channel();
        thread::Builder::new().name(format!("tuplewire-{name}")).stack_size(STACK).spawn(
            move || {
                let _running = running;
                work();
            },
        )?;
        Ok(Self(Mutex::new(finished)))
    }

    /// Returns whether the thread ended by `deadline`.
    pub fn wait(&self, deadline: Instant) -> bool {
        let left = deadline.saturating_duration_since(Instant::now());
        self.0.lock().recv_timeout(left) == Err(RecvTimeoutError::Disconnected)
    }
}

/// Runs `work` on another thread and waits for it. An executor panics if it is entered on a thread
/// that is running one already, as a caller's may be.
#[cfg(any(feature = "nats", feature = "kafka"))]
pub(crate) fn aside<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let outcome = thread::scope(|scope| scope.spawn(work).join());
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Returns the time `wait` from now. A wait too long for the clock is as good as none.
pub(crate) fn after(wait: Duration) -> Instant {
    const DECADE: Duration = Duration::from_secs(10 * 365 * 86_400);
    Instant::now() + wait.min(DECADE)
}
