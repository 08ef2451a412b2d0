//! Waiting out an outage, and telling the clocks that one is on.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crate::error::Error;

const FIRST_DELAY: Duration = Duration::from_millis(10);
const LONGEST_DELAY: Duration = Duration::from_millis(500);
const REMINDER: Duration = Duration::from_secs(10);

/// Counts the operations on one bus that are waiting out an outage.
#[derive(Default)]
pub(crate) struct Health {
    waiting: AtomicUsize,
    retries: AtomicU64,
}

impl Health {
    pub fn is_down(&self) -> bool {
        self.waiting.load(Ordering::Relaxed) > 0
    }

    pub fn retries(&self) -> u64 {
        self.retries.load(Ordering::Relaxed)
    }
}

/// The retries of one operation. The bus is down from the first failure until [`Retry::succeeded`].
pub(crate) struct Retry {
    health: Arc<Health>,
    doing: &'static str,
    outage: Option<Outage>,
}

struct Outage {
    began: Instant,
    logged: Instant,
    delay: Duration,
}

impl Retry {
    /// `doing` completes the sentence "cannot …".
    pub fn new(health: &Arc<Health>, doing: &'static str) -> Self {
        Self { health: health.clone(), doing, outage: None }
    }

    /// Notes a failure, and returns how long the outage has lasted.
    pub fn failed(&mut self, error: &Error) -> Duration {
        let now = Instant::now();
        self.health.retries.fetch_add(1, Ordering::Relaxed);
        let is_new = self.outage.is_none();
        if is_new {
            self.health.waiting.fetch_add(1, Ordering::Relaxed);
        }
        let outage =
            self.outage.get_or_insert(Outage { began: now, logged: now, delay: FIRST_DELAY });
        if is_new || now - outage.logged >= REMINDER {
            outage.logged = now;
            tracing::warn!("cannot {}, retrying: {error}", self.doing);
        }
        now - outage.began
    }

    /// Sleeps before the next try, longer each time.
    pub fn pause(&mut self) {
        if let Some(outage) = &mut self.outage {
            std::thread::sleep(outage.delay);
            outage.delay = LONGEST_DELAY.min(outage.delay * 2);
        }
    }

    pub fn succeeded(&mut self) {
        if let Some(lasted) = self.end() {
            tracing::info!("can {} again after {lasted:.1?}", self.doing);
        }
    }

    /// Stops counting as an outage, and returns how long it lasted.
    pub fn end(&mut self) -> Option<Duration> {
        let outage = self.outage.take()?;
        self.health.waiting.fetch_sub(1, Ordering::Relaxed);
        Some(outage.began.elapsed())
    }
}

impl Drop for Retry {
    fn drop(&mut self) {
        self.end();
    }
}
