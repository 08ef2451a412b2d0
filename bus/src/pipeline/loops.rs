//! Refusing a pipeline that would write to the topic which it reads, or to its dead letters.
//!
//! Two addresses can name one bus, and one address can name two, through two accounts. So where
//! two topics have one name, the buses are asked: before any message is read or, if the sink is
//! down at the start, before any is written to it.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::bus::Bus;
use crate::catalog::Patience;
use crate::error::{Error, ErrorKind, Result};
use crate::outage::Retry;
use crate::subscriber::Subscriber;

/// A suspicion that the source's bus is the sink's too.
pub(super) struct Suspicion {
    source: Bus,
    topic: Arc<str>,
    sink: Bus,
    /// What is wrong if it is. `None` once the buses are known to differ.
    error: Mutex<Option<Error>>,
}

/// How far a look at the two buses got.
#[derive(PartialEq, Eq)]
pub(super) enum Look {
    Cleared,
    /// The source is down, or its topic is yet to be created.
    NoSource,
    NoSink,
}

/// Fails if a topic that is written is plainly the one that is read.
pub(super) fn refuse_plain(source: &Subscriber, sink: &Bus, topic: &str) -> Result<()> {
    match *source.tracker.topic == *topic && source.bus.to_string() == sink.to_string() {
        true => Err(feeds_itself(topic)),
        false => Ok(()),
    }
}

fn feeds_itself(topic: &str) -> Error {
    Error::config(format_args!("the sink would feed `{topic}` into itself without end"))
}

impl Suspicion {
    /// There is none unless one of the sink's `topics` has the name of one of the source's.
    pub fn of(source: &Subscriber, sink: &Bus, topics: &[String]) -> Self {
        let topic = source.tracker.topic.clone();
        let dead = source.tracker.options.dead_letter.as_ref().filter(|dead| topics.contains(dead));
        let mixes = |dead| {
            Error::config(format_args!(
                "the dead-letter topic `{dead}` must differ from the sink's topics, whose readers \
                 would take its messages for sound ones"
            ))
        };
        let loops = topics.iter().any(|written| *written == *topic).then(|| feeds_itself(&topic));
        let error = Mutex::new(loops.or(dead.map(mixes)));
        Self { source: source.bus.clone(), topic, sink: sink.clone(), error }
    }

    /// Asks each bus once, and fails if they are one.
    pub fn look(&self) -> Result<Look> {
        self.ask(&mut |_| {})
    }

    /// Asks until the buses have answered, and fails if they are one.
    pub fn settle(&self, patient: Patience<'_>) -> Result<()> {
        let mut retry = Retry::new(&self.sink.health, "write to the sink");
        loop {
            let mut cause = None;
            if self.ask(&mut |outage| cause = Some(outage))? == Look::Cleared {
                return Ok(());
            }
            let cause = cause.unwrap_or_else(|| Error::unavailable("the source's topic is gone"));
            if !patient(retry.failed(&cause)) {
                return Err(cause);
            }
            retry.pause();
        }
    }

    fn ask(&self, outage: &mut dyn FnMut(Error)) -> Result<Look> {
        let mut suspected = self.error.lock();
        let Some(error) = &*suspected else { return Ok(Look::Cleared) };
        let mut locate = |bus: &Bus| match bus.transport.locate(&self.topic) {
            Err(error) if error.is_outage() => {
                outage(error);
                Ok(None)
            }
            // An account need not be allowed to look at a topic that it does not use.
            Err(error) if error.kind() == ErrorKind::Denied => Ok(Some(None)),
            place => place.map(Some),
        };
        let Some(Some(read)) = locate(&self.source)? else { return Ok(Look::NoSource) };
        let Some(written) = locate(&self.sink)? else { return Ok(Look::NoSink) };
        if written == Some(read) {
            return Err(error.clone());
        }
        *suspected = None;
        Ok(Look::Cleared)
    }
}
