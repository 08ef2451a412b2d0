//! Where one subscriber's messages come from: the topic's tail, or a reader of its own.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::timeout;
use tuplewire_bus::{Delivery, Error, Place, SubscriberOptions};

use super::entry::{Cursor, Entry};
use super::reader::{PAGE_BYTES, Reader};
use super::refusal::Answer;
use super::tail::{self, Tail, Topic};

/// A reader with no group is closed while its client takes longer than this over a page.
const STALL: Duration = Duration::from_secs(2);

pub enum News {
    /// The start is settled. Without a group, it is this place.
    Subscribed(Option<String>),
    Page(Vec<(Arc<Entry>, Option<Loan>)>),
}

/// A group's message in the hands of a client. Only the client's ack finishes it.
pub struct Loan {
    delivery: Delivery,
    _counted: Arc<()>,
}

impl Loan {
    pub fn ack(self) {
        self.delivery.ack();
    }
}

pub struct Supply {
    topic: Arc<Topic>,
    news: mpsc::Sender<Answer<News>>,
    reader: Option<Reader>,
}

impl Supply {
    pub fn new(topic: Arc<Topic>, news: mpsc::Sender<Answer<News>>) -> Self {
        Self { topic, news, reader: None }
    }

    /// Sends news until it is dropped. A failure is the last of them.
    pub async fn run(&mut self, group: Option<&str>, start: Place, window: usize) -> Infallible {
        let Err(refusal) = match group {
            Some(group) => self.as_member(group, start, window).await,
            None => self.without_group(start).await,
        };
        _ = self.news.send(Err(refusal)).await;
        std::future::pending().await
    }

    /// Commits what the client has acked.
    pub async fn close(&mut self) -> Result<(), Error> {
        match self.reader.take() {
            Some(reader) => reader.close().await,
            None => Ok(()),
        }
    }

    async fn tell(&self, news: News) {
        // The receiver outlives `run`.
        _ = self.news.send(Ok(news)).await;
    }

    async fn without_group(&mut self, start: Place) -> Answer<Infallible> {
        let tail = self.topic.tail().await?;
        let mut cursor = self.topic.readers.resolve(&self.topic.name, start).await?;
        self.tell(News::Subscribed(Some(cursor.to_text()))).await;
        loop {
            let first = {
                let ring = tail.borrow();
                cursor.has_reached(&ring.floor).then_some(ring.first)
            };
            match first {
                Some(first) => self.follow(&tail, first, &mut cursor).await?,
                None => self.catch_up(&tail, &mut cursor).await?,
            }
        }
    }

    /// Sends the tail's entries from `number` on, until the client falls behind them.
    async fn follow(&mut self, tail: &Tail, mut number: u64, cursor: &mut Cursor) -> Answer {
        self.reader = None;
        loop {
            tail::reach(tail, number).await?;
            let (mut page, mut bytes) = (Vec::new(), 0);
            {
                let ring = tail.borrow();
                let Some(mut entries) = ring.since(number) else { return Ok(()) };
                while bytes < PAGE_BYTES
                    && let Some(entry) = entries.next()
                {
                    number += 1;
                    if cursor.pass(entry) {
                        bytes += entry.frame.len();
                        page.push((entry.clone(), None));
                    }
                }
            }
            self.tell(News::Page(page)).await;
        }
    }

    /// Sends one page from a reader of the client's own.
    async fn catch_up(&mut self, tail: &Tail, cursor: &mut Cursor) -> Answer {
        if timeout(STALL, self.news.reserve()).await.is_err() {
            self.reader = None;
            _ = self.news.reserve().await;
        }
        let reader = match &mut self.reader {
            Some(reader) => reader,
            none => none.insert(self.topic.readers.open_at(&self.topic.name, cursor).await?),
        };
        let entries = reader.entries().await?;
        if entries.is_empty() {
            // The offsets just before the tail may hold no message.
            let floor = tail.borrow().floor.clone();
            if reader.subscriber.is_caught_up().await {
                cursor.advance_to(&floor);
            }
            return Ok(());
        }
        let unread = entries.into_iter().filter(|entry| cursor.pass(entry));
        let page = unread.map(|entry| (entry, None)).collect();
        self.tell(News::Page(page)).await;
        Ok(())
    }

    /// Reads as a member of `group`. In a crowd, a member that has nothing to do leaves the group,
    /// and joins it again when the tail shows a new message.
    async fn as_member(&mut self, group: &str, start: Place, window: usize) -> Answer<Infallible> {
        // Twice the window, so that the next messages are ready when an ack comes.
        let options = SubscriberOptions::new().group(group).start(start).max_pending(2 * window);
        let (topic, loans) = (self.topic.clone(), Arc::new(()));
        let (mut has_told, mut kept_tail) = (false, None);
        loop {
            let reader = match &mut self.reader {
                Some(reader) => reader,
                none => none.insert(topic.readers.open(&topic.name, options.clone()).await?),
            };
            let deliveries = reader.deliveries().await?;
            if reader.has_joined(!deliveries.is_empty()).await && !has_told {
                has_told = true;
                _ = self.news.send(Ok(News::Subscribed(None))).await;
            }
            if !deliveries.is_empty() {
                let lend =
                    |(entry, delivery)| (entry, Some(Loan { delivery, _counted: loans.clone() }));
                self.tell(News::Page(deliveries.into_iter().map(lend).collect())).await;
            } else if has_told
                && Arc::strong_count(&loans) == 1
                && topic.readers.is_crowded()
                && let Ok(tail) = topic.tail().await
            {
                // This comes first, so that any message which the check misses has a later number.
                let end = tail.borrow().end();
                let tail = kept_tail.insert(tail);
                if reader.subscriber.is_caught_up().await {
                    // A close that is cut short would leave the last commit to nobody.
                    reader.subscriber.commit().await?;
                    self.close().await?;
                    tail::reach(tail, end).await?;
                }
            }
        }
    }
}
