//! Reading from async code.

use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Instant;

use event_listener::EventListener;
use futures_core::Stream;

use super::blocking::Subscriber;
use super::delivery::Delivery;
use super::options::{CommitMode, SubscriberOptions};
use crate::blocking::Helper;
use crate::bus::Bus;
use crate::error::Result;
use crate::signal::Fairness;
use crate::threads::after;

/// A [`Subscriber`] for async code, on any runtime, and a `Stream` of its deliveries.
///
/// No call blocks its thread, and nor does a drop or the settling of a delivery. Receiving is
/// cancel-safe: a message is taken only in the poll that returns it. The stream ends after an
/// error, and not otherwise.
///
/// After a drop, a background thread makes the last commit, which the end of the process cuts
/// short. [`AsyncSubscriber::close`] waits for it.
pub struct AsyncSubscriber {
    pub(crate) subscriber: Helper<Subscriber>,
    news: Option<EventListener>,
    fairness: Fairness,
    has_ended: bool,
}

impl Bus {
    /// Starts reading `topic` from async code. It does not wait for the bus.
    ///
    /// # Errors
    /// As [`Bus::subscriber`].
    pub fn async_subscriber(
        &self,
        topic: &str,
        options: SubscriberOptions,
    ) -> Result<AsyncSubscriber> {
        let options = SubscriberOptions { is_async: true, ..options };
        let subscriber = Helper::new(self.subscriber(topic, options)?)?;
        Ok(AsyncSubscriber {
            subscriber,
            news: None,
            fairness: Fairness::default(),
            has_ended: false,
        })
    }
}

impl AsyncSubscriber {
    /// Waits for the next message, through any outage.
    ///
    /// # Errors
    /// As [`Subscriber::recv`].
    pub async fn recv(&mut self) -> Result<Delivery> {
        poll_fn(|context| self.poll_recv(context)).await
    }

    pub(crate) fn poll_recv(&mut self, context: &mut Context<'_>) -> Poll<Result<Delivery>> {
        let Subscriber { tracker, committer, .. } = &*self.subscriber;
        ready!(self.fairness.poll(context));
        loop {
            if let Some(news) = &mut self.news {
                ready!(Pin::new(news).poll(context));
                self.news = None;
            }
            let mut state = tracker.state.lock();
            let awaits_commit = tracker.options.commit_mode == CommitMode::Sync
                && state.positions.is_due()
                && state.error.is_none();
            if !awaits_commit && let Some(issued) = tracker.issue_from(&mut state, true)? {
                return Poll::Ready(Ok(Delivery::new(issued, committer.clone())));
            }
            self.news = Some(tracker.readable.listen());
        }
    }

    /// Does what [`Subscriber::commit`] does. If this is dropped, the commit may still be made.
    ///
    /// # Errors
    /// As [`Subscriber::commit`].
    pub async fn commit(&self) -> Result<()> {
        let commit = self.subscriber.run(|subscriber, is_wanted| {
            loop {
                match subscriber.commit_by(Some(Instant::now())) {
                    Err(error) if error.is_outage() && is_wanted() => {}
                    result => return result,
                }
            }
        });
        commit.await
    }

    /// Does what [`Subscriber::lag`] does.
    pub async fn lag(&self) -> Option<u64> {
        // A commit that waits out the outage would keep this waiting too.
        if self.subscriber.bus.health.is_down() {
            return None;
        }
        self.subscriber.run(|subscriber, _| Ok(subscriber.lag())).await.ok().flatten()
    }

    /// Does what [`Subscriber::is_caught_up`] does.
    pub async fn is_caught_up(&self) -> bool {
        let ask = || self.subscriber.run(|subscriber, _| Ok(subscriber.is_caught_up()));
        !self.subscriber.bus.health.is_down() && ask().await.unwrap_or(false)
    }

    /// Does what [`Subscriber::close`] does. If this is dropped, closing goes on in the background.
    ///
    /// # Errors
    /// As [`Subscriber::close`].
    pub async fn close(self) -> Result<()> {
        let deadline = after(self.subscriber.tracker.options.shutdown_timeout);
        self.subscriber.run(move |subscriber, _| subscriber.close_by(deadline)).await
    }
}

impl Stream for AsyncSubscriber {
    type Item = Result<Delivery>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if self.has_ended {
            return Poll::Ready(None);
        }
        let next = ready!(self.poll_recv(context));
        self.has_ended = next.is_err();
        Poll::Ready(Some(next))
    }
}

impl fmt::Debug for AsyncSubscriber {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("AsyncSubscriber").field(&*self.subscriber).finish()
    }
}
