//! Blocking work for async callers, on a thread that is no runtime's.

use std::ops::Deref;
use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll};

use futures_channel::oneshot;

use crate::error::{Error, ErrorKind, Result};
use crate::threads::Task;

/// Tells a job whether anybody still waits for it.
pub(crate) type IsWanted<'a> = &'a dyn Fn() -> bool;

type Job<T> = Box<dyn FnOnce(&T) + Send>;

/// A value, and a thread for those of its calls that block. That thread also drops the value.
pub(crate) struct Helper<T> {
    /// Before `jobs`: the thread holds the value until the channel closes, so this is never the
    /// last reference.
    value: Arc<T>,
    jobs: mpsc::Sender<Job<T>>,
}

impl<T: Send + Sync + 'static> Helper<T> {
    pub fn new(value: T) -> Result<Self> {
        let (value, (jobs, queue)) = (Arc::new(value), mpsc::channel::<Job<T>>());
        let held = value.clone();
        Task::spawn("async", move || queue.iter().for_each(|job| job(&held)))?;
        Ok(Self { value, jobs })
    }

    /// Queues `job`. If its outcome is dropped before its turn, it is passed over.
    pub fn run<R: Send + 'static>(
        &self,
        job: impl FnOnce(&T, IsWanted<'_>) -> Result<R> + Send + 'static,
    ) -> Outcome<R> {
        let (sender, receiver) = oneshot::channel();
        // If the thread has ended, this drops the sender, and the outcome says so.
        let _ = self.jobs.send(Box::new(move |value| {
            if !sender.is_canceled() {
                let result = job(value, &|| !sender.is_canceled());
                let _ = sender.send(result);
            }
        }));
        Outcome(receiver)
    }
}

impl<T> Deref for Helper<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// The result of a job, once it has run.
pub(crate) struct Outcome<R>(oneshot::Receiver<Result<R>>);

impl<R> Future for Outcome<R> {
    type Output = Result<R>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<R>> {
        let lost = |_| Err(Error::new(ErrorKind::Other, "a background thread has panicked"));
        Pin::new(&mut self.0).poll(context).map(|result| result.unwrap_or_else(lost))
    }
}
