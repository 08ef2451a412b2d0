//! What a stage is given, and how it answers.

use std::fmt;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use parking_lot::Mutex;

use super::Batching;
use super::control::Gauges;
use crate::error::{Error, ErrorKind, Result};
use crate::message::Message;
use crate::name::writable_topic;
use crate::queue::Queue;
use crate::subscriber::{Handle, Tracker, Verdict, fail_postponed_drops};

/// One step of a [`Pipeline`](crate::Pipeline). Each instance runs on a thread of its own.
///
/// A stage emits its outputs anchored to its inputs, and then acks those. It may keep an input
/// and settle it later, on any thread. A panic fails the inputs that the call held, and the stage
/// goes on. An `Err` is for what no message is to blame for: it stops the pipeline.
///
/// Each key stays in order, through replays too, if the stage settles the inputs of a key in the
/// order in which it got them.
///
/// A closure `FnMut(Input, &Emitter) -> Result<()>` is a stage.
pub trait Stage: Send {
    /// Prepares for the first message.
    fn start(&mut self, _batching: Batching) -> Result<()> {
        Ok(())
    }

    /// Says whether each input gives a topic at most one output, under the input's key. A Kafka
    /// sink that has to be created is compacted like its source only if every stage says so.
    fn keeps_keys(&self) -> bool {
        false
    }

    /// Says whether outputs get keys that their inputs need not have had. Any two source messages
    /// may then give one key, so a replay holds back all later ones, and no step up to this one may
    /// have several instances.
    fn makes_keys(&self) -> bool {
        false
    }

    /// Takes one message.
    fn process(&mut self, input: Input, out: &Emitter) -> Result<()>;

    /// Takes a batch that the supervisor has completed. By default its messages go to
    /// [`Stage::process`] one by one.
    fn process_batch(&mut self, batch: Vec<Input>, out: &Emitter) -> Result<()> {
        batch.into_iter().try_for_each(|input| self.process(input, out))
    }

    /// Says, after each message of a worker-driven batch, whether the batch is still open.
    fn wants_more(&self) -> bool {
        false
    }

    /// Finishes an open worker-driven batch as it is.
    fn end_batch(&mut self, _out: &Emitter) -> Result<()> {
        Ok(())
    }
}

impl<F: FnMut(Input, &Emitter) -> Result<()> + Send> Stage for F {
    fn process(&mut self, input: Input, out: &Emitter) -> Result<()> {
        self(input, out)
    }
}

/// A message that a stage must settle. Dropping it, or holding it past the message timeout, fails
/// every source message that it stems from.
#[must_use = "an input that is dropped is replayed"]
pub struct Input {
    pub(crate) message: Message,
    pub(crate) handle: Handle,
    /// A time by which its source messages had arrived.
    pub(crate) received: Instant,
    pub(crate) time: Option<SystemTime>,
}

impl Input {
    /// Returns the message.
    pub fn message(&self) -> &Message {
        &self.message
    }

    /// Returns the [time](crate::Delivery::time) of its source message, or the latest of several.
    pub fn time(&self) -> Option<SystemTime> {
        self.time
    }

    /// Says that this stage is done with it. Outputs anchored to it keep its tree open.
    pub fn ack(self) {
        self.handle.ack();
    }

    /// Asks for a replay of its source messages.
    pub fn fail(self, reason: impl fmt::Display) {
        self.handle.fail(Verdict::Retry, &Error::new(ErrorKind::Undeliverable, reason));
    }

    /// Gives its source message up at once. If it stems from several, they are first replayed in
    /// smaller batches, to find the one to blame.
    pub fn reject(self, reason: impl fmt::Display) {
        self.handle.fail(Verdict::Reject, &Error::new(ErrorKind::Undeliverable, reason));
    }

    /// Fails a batch without knowing which input is to blame. It is replayed in halves until the
    /// bad message fails alone, and only then are attempts counted.
    pub fn fail_all(batch: Vec<Self>, reason: impl fmt::Display) {
        let whole = Handle::anchored_to(batch.iter().map(|input| &input.handle));
        whole.fail(Verdict::Retry, &Error::new(ErrorKind::Undeliverable, reason));
        batch.into_iter().for_each(Self::ack);
    }

    pub(crate) fn anchored_to<'a>(
        anchors: impl IntoIterator<Item = &'a Self>,
        message: Message,
    ) -> Self {
        let (mut latest, mut time) = (None, None);
        let anchors = anchors.into_iter().inspect(|anchor| {
            (latest, time) = (latest.max(Some(anchor.received)), time.max(anchor.time));
        });
        let handle = Handle::anchored_to(anchors.map(|anchor| &anchor.handle));
        Self { message, handle, received: latest.unwrap_or_else(Instant::now), time }
    }

    /// Rejects this for `error` if the message is at fault, and otherwise returns it.
    pub(crate) fn refuse(self, error: Error) -> Result<()> {
        if error.is_the_messages_fault() {
            self.handle.fail(Verdict::Reject, &error);
            return Ok(());
        }
        Err(error)
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Input").field(&self.message).finish()
    }
}

/// A message between stages, or on its way to the sink.
pub(crate) struct Item {
    pub input: Input,
    /// Another topic than the sink's.
    pub topic: Option<Arc<str>>,
}

impl Item {
    /// Returns about how much memory it takes on its way, with the node that tracks it.
    pub fn weight(&self) -> usize {
        const BOOKKEEPING: usize = 384;
        self.input.message.size() + BOOKKEEPING
    }
}

/// Where a stage's outputs go: to the next stage, or from the last one to the sink. It never
/// blocks, and its clones work on any thread. Instead, a stage gets no more input while too many
/// of its outputs wait.
#[derive(Clone)]
pub struct Emitter {
    pub(super) next: Arc<Queue<Item>>,
    /// Where a message for another topic goes: to the pipeline's last stage, or to the sink.
    pub(super) exit: Arc<Queue<Item>>,
    /// The topic of the input that the last stage is at work on.
    pub(super) topic: Option<Arc<str>>,
    pub(crate) tracker: Arc<Tracker>,
    pub(crate) gauges: Arc<Gauges>,
    /// Until when a stage has asked to be waited for, once the pipeline has ended.
    pub(crate) overtime: Arc<Mutex<Instant>>,
}

impl Emitter {
    /// Emits `message`. The source messages of all `anchors` are done only once it is too.
    ///
    /// # Errors
    /// Fails if there is no anchor: nothing would bound such an output, or replay it.
    pub fn emit<'a>(
        &self,
        anchors: impl IntoIterator<Item = &'a Input>,
        message: Message,
    ) -> Result<()> {
        self.pass(anchored(anchors, message)?);
        Ok(())
    }

    /// Emits `message` straight to `topic` on the sink's bus, past any later stages but the
    /// [last stage](crate::Pipeline::last_stage).
    ///
    /// # Errors
    /// Fails if there is no anchor, or if `topic` is not a valid name.
    pub fn emit_to<'a>(
        &self,
        topic: &str,
        anchors: impl IntoIterator<Item = &'a Input>,
        message: Message,
    ) -> Result<()> {
        let topic = Some(writable_topic("topic", topic)?);
        put(&self.exit, Item { input: anchored(anchors, message)?, topic });
        Ok(())
    }

    /// Passes `input` on unchanged, which also settles it for this stage.
    pub fn pass(&self, input: Input) {
        input.handle.stop_clock();
        put(&self.next, Item { input, topic: self.topic.clone() });
    }

    /// Waits while too many outputs wait for the next stage or for the sink.
    pub(crate) fn await_room(&self) {
        self.next.await_room();
        self.exit.await_room();
    }

    /// Returns whether the pipeline has ended, so that nothing more can finish.
    pub(crate) fn is_closed(&self) -> bool {
        self.exit.is_closed()
    }
}

fn put(queue: &Queue<Item>, item: Item) {
    fail_postponed_drops();
    queue.extend([item]);
}

fn anchored<'a>(anchors: impl IntoIterator<Item = &'a Input>, message: Message) -> Result<Input> {
    let mut anchors = anchors.into_iter().peekable();
    anchors.peek().ok_or_else(|| Error::config("a stage emitted a message with no anchor"))?;
    Ok(Input::anchored_to(anchors, message))
}

impl fmt::Debug for Emitter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Emitter").finish_non_exhaustive()
    }
}
