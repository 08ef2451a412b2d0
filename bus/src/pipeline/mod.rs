//! One source, any number of stages, one sink.

mod batching;
mod control;
mod runner;
mod sink;
mod stage;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

pub use self::batching::{BatchMode, Batching};
pub use self::control::{Control, Counts};
use self::runner::Runner;
use self::sink::Sink;
use self::stage::Item;
pub use self::stage::{Emitter, Input, Stage};
use crate::bus::checked_name;
use crate::catalog::Relay;
use crate::courier::Courier;
use crate::queue::Queue;
use crate::subscriber::{Handle, Issued, Verdict};
use crate::threads::{HANG_UP, Task, after};
use crate::{Bus, Catalog, Error, ErrorKind, Result, Subscriber};

/// How soon the intake notices a stop.
const BEAT: Duration = Duration::from_millis(20);
const IDLE_CHECK: Duration = Duration::from_millis(100);
/// How long the stages get to end, a worker process to exit for instance, once all is settled.
const WIND_DOWN: Duration = Duration::from_secs(5);

/// Moves messages from a [`Subscriber`] through stages to a topic, at least once.
///
/// A source message is done when everything anchored to it has been acked by a stage or stored by
/// the sink. The subscriber's options set the bounds, timeouts, attempts and commits. With no
/// stage, messages are forwarded as they are.
#[must_use = "a pipeline does nothing until it is run"]
pub struct Pipeline {
    control: Control,
    sink_bus: Bus,
    sink_topic: Arc<str>,
    catalog: Catalog,
    steps: Vec<(Batching, Vec<Box<dyn Stage>>)>,
    until_idle: Option<Duration>,
}

impl Pipeline {
    /// Makes a pipeline from `source` to `topic` on `sink`.
    ///
    /// # Errors
    /// Fails if `topic` is not a valid name, or is the source's own at the same address.
    pub fn new(source: Subscriber, sink: &Bus, topic: &str) -> Result<Self> {
        if *source.tracker.topic == *topic && source.bus.to_string() == sink.to_string() {
            return Err(Error::config(format_args!(
                "this pipeline would feed `{topic}` into itself"
            )));
        }
        source.tracker.depend_on(sink.health.clone());
        Ok(Self {
            sink_topic: checked_name("topic", topic)?,
            sink_bus: sink.clone(),
            catalog: Catalog::new(&source.bus),
            control: Control {
                source: Arc::new(source),
                sent: Arc::default(),
                stopping: Arc::default(),
            },
            steps: Vec::new(),
            until_idle: None,
        })
    }

    /// Adds a stage that takes single messages.
    pub fn stage(self, stage: impl Stage + 'static) -> Self {
        self.stages(Batching::default(), [stage])
    }

    /// Adds a step whose `instances` work in parallel, each on batches of its own. More than one
    /// instance gives up the order of messages.
    pub fn stages<S: Stage + 'static>(
        mut self,
        batching: Batching,
        instances: impl IntoIterator<Item = S>,
    ) -> Self {
        self.steps
            .push((batching, instances.into_iter().map(|stage| Box::new(stage) as _).collect()));
        self
    }

    /// Sets where the sink finds the schemas of its outputs, to announce them on its bus. By
    /// default that is the schema topic of the source, which lacks a type that only a stage makes.
    pub fn catalog(mut self, catalog: &Catalog) -> Self {
        self.catalog = catalog.clone();
        self
    }

    /// Stops once nothing has been pending or left to read for `idle`.
    pub fn until_idle(mut self, idle: Duration) -> Self {
        self.until_idle = Some(idle);
        self
    }

    /// Returns a handle for other threads.
    pub fn control(&self) -> Control {
        self.control.clone()
    }

    /// Runs until it is stopped, is idle or fails, and then flushes, drains and commits.
    ///
    /// Messages that no stage has started by half the shutdown timeout are left for the next run.
    ///
    /// # Errors
    /// Fails as [`Subscriber::recv`] does, if a stage or the sink's bus fails for good, or if the
    /// shutdown timeout passes. Whatever is not done stays uncommitted.
    pub fn run(self) -> Result<Counts> {
        let Self { control, sink_bus, sink_topic, catalog, steps, until_idle } = self;
        let tracker = &control.source.tracker;
        let queues: Vec<Arc<Queue<Item>>> = (0..=steps.len()).map(|_| Arc::default()).collect();
        let sink = Sink {
            courier: Courier::new(&sink_bus, "write to the sink"),
            relay: Relay::new(catalog, &sink_bus),
            topic: sink_topic,
            items: queues[steps.len()].clone(),
            tracker: tracker.clone(),
            sent: control.sent.clone(),
        };
        let mut tasks = Vec::new();
        let sink = start(steps, sink, &queues, &mut tasks).map_err(|error| tracker.abort(error));
        let intake = Intake { control: &control, queues: &queues };
        intake.run(until_idle);
        let deadline = after(tracker.options.shutdown_timeout);
        let left = intake.drain(deadline);
        control.source.remember_lag();
        let closed = control.source.close_by(deadline);
        queues.iter().for_each(|queue| queue.close());
        let wind_down = after(WIND_DOWN);
        tasks.iter().for_each(|task| _ = task.wait(wind_down));
        sink.iter().for_each(|sink| _ = sink.wait(after(HANG_UP)));
        closed?;
        if left > 0 {
            let text = format_args!(
                "the shutdown timeout passed with {left} messages unfinished; they stay uncommitted"
            );
            return Err(Error::new(ErrorKind::Deadline, text));
        }
        Ok(control.counts())
    }
}

/// Adds the stages' threads to `tasks`, and returns the sink's.
fn start(
    steps: Vec<(Batching, Vec<Box<dyn Stage>>)>,
    sink: Sink,
    queues: &[Arc<Queue<Item>>],
    tasks: &mut Vec<Task>,
) -> Result<Task> {
    for ((batching, instances), ends) in steps.into_iter().zip(queues.windows(2)) {
        if instances.is_empty() {
            return Err(Error::config("a step of the pipeline has no stage"));
        }
        for stage in instances {
            let out = Emitter {
                next: ends[1].clone(),
                sink: sink.items.clone(),
                tracker: sink.tracker.clone(),
            };
            let runner = Runner { stage, batching, inputs: ends[0].clone(), out };
            tasks.push(Task::spawn("stage", move || _ = runner.run())?);
        }
    }
    Task::spawn("sink", move || sink.run())
}

/// The calling thread's part: from the source into the first queue.
struct Intake<'a> {
    control: &'a Control,
    /// One before each step, and the sink's.
    queues: &'a [Arc<Queue<Item>>],
}

impl Intake<'_> {
    fn run(&self, until_idle: Option<Duration>) {
        let source = &self.control.source;
        let mut idle_since = None;
        let mut checked = Instant::now();
        while !self.control.stopping.load(Ordering::Relaxed) && source.tracker.error().is_none() {
            if self.step() || source.tracker.tally().pending > 0 {
                idle_since = None;
            } else if let Some(idle) = until_idle.filter(|_| checked.elapsed() >= IDLE_CHECK) {
                idle_since = source.is_caught_up().then(|| idle_since.unwrap_or_else(Instant::now));
                checked = Instant::now();
                if idle_since.is_some_and(|since| since.elapsed() >= idle) {
                    return;
                }
            }
        }
    }

    /// Moves what is ready, and returns whether there was any.
    fn step(&self) -> bool {
        let (source, tracker) = (&self.control.source, &self.control.source.tracker);
        if !source.commit_if_sync(Instant::now()).unwrap_or(false) {
            return false;
        }
        let mut wait = BEAT;
        let issued =
            std::iter::from_fn(|| tracker.issue(std::mem::take(&mut wait), false).ok().flatten());
        let issued: Vec<_> = issued.take(tracker.options.max_pending).collect();
        let (moved, received) = (!issued.is_empty(), Instant::now());
        let input = |issued: Issued| {
            let handle = Handle::root(tracker, &issued);
            Input { message: issued.record.message, handle, received }
        };
        let items: Vec<_> =
            issued.into_iter().map(|issued| Item { input: input(issued), topic: None }).collect();
        let hurry = |hurry| self.queues.iter().for_each(|queue| queue.set_hurry(hurry));
        if moved {
            hurry(false);
            self.queues[0].extend(items);
        }
        // Not right after new input, which the earlier stages have yet to pass on.
        hurry(!moved && tracker.is_saturated());
        moved
    }

    /// Lets what has been read finish, and returns how many messages did not by `deadline`.
    fn drain(&self, deadline: Instant) -> u64 {
        let tracker = &self.control.source.tracker;
        // What was read before the source failed is as good as any other message.
        if tracker.error().is_none() {
            tracker.drain();
        }
        let halfway = after(tracker.options.shutdown_timeout / 2);
        let reason = Error::new(ErrorKind::Deadline, "the pipeline is stopping");
        loop {
            let pending = tracker.tally().pending;
            if pending == 0 || Instant::now() >= deadline {
                return pending;
            }
            self.step();
            // With tracking off these are committed already, so leaving them would lose them.
            if tracker.options.tracking && Instant::now() >= halfway {
                let waiting =
                    self.queues[..self.queues.len() - 1].iter().flat_map(|queue| queue.take());
                waiting.for_each(|item| item.input.handle.fail(Verdict::Abandon, &reason));
            }
        }
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Pipeline")
            .field("source", &self.control.source)
            .field("sink", &(&self.sink_bus, &self.sink_topic))
            .finish_non_exhaustive()
    }
}
