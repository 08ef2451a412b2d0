//! The thread of one stage instance: it forms batches and starts each input's clock.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use super::stage::Item;
use super::{BatchMode, Batching, Emitter, Input, Stage};
use crate::error::Result;
use crate::queue::Queue;
use crate::subscriber::postponing_drops;
use crate::threads::after;

pub(super) struct Runner {
    pub stage: Box<dyn Stage>,
    pub batching: Batching,
    pub inputs: Arc<Queue<Item>>,
    /// Which of its step's instances this is.
    pub number: usize,
    pub out: Emitter,
}

/// How full the open batch is.
struct Fill {
    count: usize,
    bytes: usize,
    /// The least of the batch's bound and of those of its members, which a failed batch lowers.
    limit: usize,
}

impl Fill {
    fn add(&mut self, input: &Input) {
        self.count += 1;
        self.bytes += input.message.size();
        self.limit = self.limit.min(input.handle.batch_limit());
    }
}

impl Runner {
    /// An error has stopped the pipeline by the time that it is returned.
    pub fn run(mut self) -> Result<()> {
        let batching = self.batching;
        self.call(|stage, _| stage.start(batching))?;
        while let Some(item) = self.inputs.pop(self.number) {
            self.out.topic.clone_from(&item.topic);
            let Some(first) = live(item) else { continue };
            let mut fill = Fill { count: 0, bytes: 0, limit: self.batching.count };
            fill.add(&first);
            match self.batching.mode() {
                BatchMode::Single => self.hand_over(first, 1)?,
                BatchMode::Supervisor => self.supervise(first, fill)?,
                BatchMode::Worker => self.feed(first, fill)?,
            }
            // Between batches, when no clock of this stage runs.
            self.out.await_room();
        }
        Ok(())
    }

    fn supervise(&mut self, first: Input, mut fill: Fill) -> Result<()> {
        let deadline = after(self.batching.wait);
        let mut batch = vec![first];
        batch.extend(std::iter::from_fn(|| self.next(&mut fill, deadline)));
        for input in &batch {
            input.handle.start_clock(&self.out.tracker, batch.len());
        }
        self.call(|stage, out| stage.process_batch(batch, out))
    }

    fn feed(&mut self, first: Input, mut fill: Fill) -> Result<()> {
        let options = &self.out.tracker.options;
        // A trickle must not keep a batch open until its first message times out.
        let (latest, max_pending) = (after(options.message_timeout / 2), options.max_pending);
        let mut input = first;
        loop {
            // How large the batch will be is not known yet, only how large it can be.
            self.hand_over(input, fill.limit.min(max_pending))?;
            if !self.stage.wants_more() {
                return Ok(());
            }
            let is_young = Instant::now() < latest;
            match is_young
                .then(|| self.next(&mut fill, latest.min(after(self.batching.wait))))
                .flatten()
            {
                Some(next) => input = next,
                None => return self.call(|stage, out| stage.end_batch(out)),
            }
        }
    }

    /// Returns the next member of the open batch, or `None` if the batch is complete.
    fn next(&self, fill: &mut Fill, deadline: Instant) -> Option<Input> {
        while fill.count < fill.limit && fill.bytes < self.batching.bytes {
            let item = self.inputs.pop_if(self.number, deadline, |item| {
                item.input.handle.batch_limit() > fill.count
            })?;
            if let Some(input) = live(item) {
                fill.add(&input);
                return Some(input);
            }
        }
        None
    }

    fn hand_over(&mut self, input: Input, peers: usize) -> Result<()> {
        input.handle.start_clock(&self.out.tracker, peers);
        self.call(|stage, out| stage.process(input, out))
    }

    /// A panic fails the inputs that it drops, and has been reported by the panic hook.
    fn call(&mut self, call: impl FnOnce(&mut dyn Stage, &Emitter) -> Result<()>) -> Result<()> {
        let call = AssertUnwindSafe(|| call(&mut *self.stage, &self.out));
        let (result, _dropped) = postponing_drops(|| catch_unwind(call).unwrap_or(Ok(())));
        // Before the dropped inputs fail, so that none is blamed.
        result.inspect_err(|error| self.out.tracker.abort(error.clone()))
    }
}

/// Skips work for attempts that have already failed.
pub(super) fn live(item: Item) -> Option<Input> {
    if item.input.handle.is_live() {
        return Some(item.input);
    }
    item.input.ack();
    None
}
