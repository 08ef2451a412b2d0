//! One source, any number of stages, one sink.

mod batching;
mod control;
mod intake;
mod loops;
mod runner;
mod sink;
mod stage;

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

pub use self::batching::{BatchMode, Batching};
pub use self::control::{Control, Counts};
use self::intake::{End, Intake};
use self::loops::Suspicion;
use self::runner::Runner;
use self::sink::Sink;
use self::stage::Item;
pub use self::stage::{Emitter, Input, Stage};
use crate::bus::Bus;
use crate::catalog::{Catalog, Relay};
use crate::courier::Courier;
use crate::error::{Error, ErrorKind, Result};
use crate::name::writable_topic;
use crate::queue::Queue;
use crate::subscriber::Subscriber;
use crate::threads::{HANG_UP, Task, after};
use crate::transport::Purpose;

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
    /// The sink's topic, and those that stages are said to write.
    topics: Vec<String>,
    catalog: Catalog,
    steps: Vec<(Batching, Vec<Box<dyn Stage>>)>,
    last_stage: Option<Box<dyn Stage>>,
    until_idle: Option<Duration>,
    keep_time: bool,
}

impl Pipeline {
    /// Makes a pipeline from `source` to `topic` on `sink`.
    ///
    /// # Errors
    /// Fails if `topic` is not a valid name, or is the source's own at the same address.
    pub fn new(source: Subscriber, sink: &Bus, topic: &str) -> Result<Self> {
        loops::refuse_plain(&source, sink, topic)?;
        source.tracker.depend_on(sink.health.clone());
        Ok(Self {
            sink_topic: writable_topic("topic", topic)?,
            sink_bus: sink.clone(),
            topics: vec![topic.to_owned()],
            catalog: Catalog::new(&source.bus),
            control: Control {
                source: Arc::new(source),
                gauges: Arc::default(),
                stopping: Arc::default(),
            },
            steps: Vec::new(),
            last_stage: None,
            until_idle: None,
            keep_time: false,
        })
    }

    /// Adds a stage that takes single messages.
    pub fn stage(self, stage: impl Stage + 'static) -> Self {
        self.stages(Batching::default(), [stage])
    }

    /// Adds a step whose `instances` work in parallel, each on batches of its own. Messages
    /// with one key go to one instance, and so stay in order. Others do not.
    pub fn stages<S: Stage + 'static>(
        mut self,
        batching: Batching,
        instances: impl IntoIterator<Item = S>,
    ) -> Self {
        self.steps
            .push((batching, instances.into_iter().map(|stage| Box::new(stage) as _).collect()));
        self
    }

    /// Sets the stage that comes after all others, and that even messages for another topic than the
    /// sink's go through. What it emits goes to the topic of the input that it was given last.
    pub fn last_stage(mut self, stage: impl Stage + 'static) -> Self {
        self.last_stage = Some(Box::new(stage));
        self
    }

    /// Sets where the sink finds the schemas of its outputs, to announce them on its bus. By
    /// default that is the schema topic of the source, which lacks a type that only a stage makes.
    pub fn catalog(mut self, catalog: &Catalog) -> Self {
        self.catalog = catalog.clone();
        self
    }

    /// Says that a stage, such as a [`Router`](crate::Router), sends messages to `topic` on the
    /// sink's bus, so that [`Pipeline::run`] checks it as it checks the sink's own topic.
    pub fn routes_to(mut self, topic: impl Into<String>) -> Self {
        self.topics.push(topic.into());
        self
    }

    /// Sets whether a Kafka sink gives each record the [time](crate::Input::time) of its source message
    /// as its timestamp. Kafka's retention runs on that timestamp, so old rows can expire at once.
    /// The other transports always store the present time.
    pub fn keep_time(mut self, keep_time: bool) -> Self {
        self.keep_time = keep_time;
        self
    }

    /// Stops once nothing has been pending or left to read for `idle`. If it is stopped earlier,
    /// with messages left, the run fails.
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
    /// shutdown timeout passes. Whatever is not done stays uncommitted. It fails before it moves a
    /// message if the sink's topic, under any address, is the source or the dead-letter topic.
    pub fn run(self) -> Result<Counts> {
        let Self {
            control,
            sink_bus,
            sink_topic,
            topics,
            catalog,
            mut steps,
            last_stage,
            until_idle,
            keep_time,
        } = self;
        for topic in &topics {
            writable_topic("topic", topic)?;
            loops::refuse_plain(&control.source, &sink_bus, topic)?;
        }
        let routed_to = steps.len();
        steps.extend(last_stage.map(|stage| (Batching::default(), vec![stage])));
        let tracker = &control.source.tracker;
        let makes_keys =
            |(_, stages): &(_, Vec<Box<dyn Stage>>)| stages.iter().any(|it| it.makes_keys());
        if let Some(last) = steps.iter().rposition(makes_keys) {
            if steps[..=last].iter().any(|(_, instances)| instances.len() > 1) {
                return Err(Error::config(
                    "workers that run in parallel cannot keep the order of keys that are made \
                     after them; use one worker, or key the source and keep its keys",
                ));
            }
            tracker.keep_all_in_order();
        }
        // Half, because the sink holds as much again while it stores.
        let queue = || Queue::bounded(tracker.options.max_pending_bytes / 2, Item::weight);
        let readers = steps.iter().map(|(_, instances)| instances.len()).chain([1]);
        let shared =
            |readers| Arc::new(queue().shared_by(readers, |item| item.input.message.key()));
        let queues: Vec<_> = readers.map(shared).collect();
        let overtime = Arc::new(Mutex::new(Instant::now()));
        let suspicion = Arc::new(Suspicion::of(&control.source, &sink_bus, &topics));
        let purpose = Purpose::Sink {
            source: control.source.bus.transport.clone(),
            topic: tracker.topic.clone(),
            keeps_keys: steps.iter().flat_map(|(_, stages)| stages).all(|it| it.keeps_keys()),
        };
        let sink = Sink {
            suspicion: suspicion.clone(),
            courier: Courier::with_purpose(&sink_bus, "write to the sink", purpose),
            relay: Relay::new(catalog, &sink_bus),
            topic: sink_topic,
            topics,
            keep_time,
            items: queues[steps.len()].clone(),
            tracker: tracker.clone(),
            gauges: control.gauges.clone(),
        };
        let mut tasks = Vec::new();
        let sink = start(steps, sink, &queues, routed_to, &overtime, &mut tasks)
            .map_err(|error| tracker.abort(error));
        let intake = Intake { control: &control, queues: &queues };
        let end = match intake.rule_out(&suspicion, until_idle) {
            None => intake.run(until_idle),
            Some(end) => {
                tracker.drain();
                end
            }
        };
        let deadline = after(tracker.options.shutdown_timeout);
        let left = intake.drain(deadline);
        control.source.remember_lag();
        let closed = control.source.close_by(deadline);
        queues.iter().for_each(|queue| queue.close());
        let wind_down = after(WIND_DOWN);
        let overtime = || *overtime.lock();
        tasks.iter().for_each(|task| _ = task.wait(wind_down) || task.wait(overtime()));
        sink.iter().for_each(|sink| _ = sink.wait(after(HANG_UP)));
        closed?;
        // A worker can show, as it ends, that its answers were not sound.
        tracker.error().filter(|error| error.kind() == ErrorKind::Worker).map_or(Ok(()), Err)?;
        if left > 0 {
            let text = format_args!(
                "the shutdown timeout passed with {left} messages unfinished; they stay uncommitted"
            );
            return Err(Error::new(ErrorKind::Deadline, text));
        }
        if until_idle.is_some() && end == End::Early {
            refuse_unfinished(&control)?;
        }
        Ok(control.counts())
    }
}

/// Fails unless a run that was to go on until it was idle has left nothing to do.
fn refuse_unfinished(control: &Control) -> Result<()> {
    let left = match control.lag().map(|lag| lag + control.counts().pending()) {
        Some(0) => return Ok(()),
        Some(count) => count.to_string(),
        None => "an unknown number".to_owned(),
    };
    let text = format_args!("stopped before the end of the topic; messages left to do: {left}");
    Err(Error::new(ErrorKind::Deadline, text))
}

/// Adds the stages' threads to `tasks`, and returns the sink's. What is routed to another topic
/// skips to the queue `routed_to`.
fn start(
    steps: Vec<(Batching, Vec<Box<dyn Stage>>)>,
    sink: Sink,
    queues: &[Arc<Queue<Item>>],
    routed_to: usize,
    overtime: &Arc<Mutex<Instant>>,
    tasks: &mut Vec<Task>,
) -> Result<Task> {
    for (step, (batching, instances)) in steps.into_iter().enumerate() {
        if instances.is_empty() {
            return Err(Error::config("a step of the pipeline has no stage"));
        }
        for (number, stage) in instances.into_iter().enumerate() {
            let out = Emitter {
                next: queues[step + 1].clone(),
                exit: queues[routed_to.max(step + 1)].clone(),
                topic: None,
                tracker: sink.tracker.clone(),
                gauges: sink.gauges.clone(),
                overtime: overtime.clone(),
            };
            let runner = Runner { stage, batching, inputs: queues[step].clone(), number, out };
            tasks.push(Task::spawn("stage", move || _ = runner.run())?);
        }
    }
    Task::spawn("sink", move || sink.run())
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
