//! A stage that is a child process.

mod answer;
mod downtime;
mod frames;
mod listener;
mod markers;
mod open_batch;
mod process;
mod program;
mod step;

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fmt;

use bytes::Bytes;
use tuplewire::{Blob, Schema, json};

use self::answer::{LARGEST_ANSWER, Part, PartKind};
use self::downtime::Downtime;
use self::open_batch::{OpenBatch, Unit};
use self::process::Process;
use self::program::{Program, Reply};
use crate::subscriber::Verdict;
use crate::{BatchMode, Batching, Catalog, Emitter, Error, Input, Result, Stage, rows};

/// The JSON at which a batch ends, since a few bytes of blob can stand for very much of it.
const MOST_JSON: usize = 128 << 20;

/// A [`Stage`] that runs a program in any language, as `docs/workers.md` specifies.
///
/// An exit, a broken protocol or a silence as long as the message timeout fails the open batch
/// and restarts the program. One that exits by itself before it has had any message stops the
/// pipeline instead, and so does one that gives an answer which nobody asked for. After exit status
/// 75 the batch is sent again, and no attempt is counted. Tombstones and schema blobs go past it
/// unchanged.
pub struct Worker {
    program: Program,
    /// Set for the marker protocol, which needs each input's schema.
    catalog: Option<Catalog>,
    out_type: Option<Schema>,
    batching: Batching,
    /// What is to join a batch next: a new message, or a batch that an outage has undone.
    waiting: VecDeque<Unit>,
    open: OpenBatch,
    /// The type of the open batch's rows, with markers.
    open_type: Option<Schema>,
    batch_id: u32,
    unsent: Vec<Bytes>,
    downtime: Downtime,
    /// Whether all further messages are left for the next run.
    has_retired: bool,
}

impl Worker {
    /// Makes a worker that is sent each row as a line of JSON, by the schemas of `catalog`.
    /// `command` is the program and its arguments.
    pub fn markers(
        command: impl IntoIterator<Item = impl Into<OsString>>,
        catalog: &Catalog,
    ) -> Self {
        let mut worker = Self::frames(command);
        worker.catalog = Some(catalog.clone());
        worker.program.is_framed = false;
        worker
    }

    /// Makes a worker that is sent each blob as it is, in a frame, and anchors each output itself.
    pub fn frames(command: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self {
            program: Program::new(command.into_iter().map(Into::into).collect()),
            catalog: None,
            out_type: None,
            batching: Batching::default(),
            waiting: VecDeque::new(),
            open: OpenBatch::default(),
            open_type: None,
            batch_id: 0,
            unsent: Vec::new(),
            downtime: Downtime::new(),
            has_retired: false,
        }
    }

    /// Sets the type of the outputs. By default a line is packed as the type of its inputs, and
    /// a frame may hold any blob.
    #[must_use]
    pub fn out_type(mut self, schema: &Schema) -> Self {
        self.out_type = Some(schema.clone());
        self
    }

    /// Adds one input's messages to the open batch, and takes each answer that falls due.
    fn add(&mut self, input: Input, out: &Emitter) -> Result<()> {
        // The worker's silence is timed per answer.
        input.handle.stop_clock();
        let blob = match rows::values_of(&input.message) {
            Ok(Some(blob)) => blob,
            Ok(None) => {
                self.end_batch(out)?;
                out.pass(input);
                return Ok(());
            }
            Err(error) => return input.refuse(error),
        };
        match self.add_rows(&input, blob, out) {
            Ok(()) => input.ack(),
            Err(error) => input.refuse(error)?,
        }
        Ok(())
    }

    fn add_rows(&mut self, input: &Input, blob: Blob<'_>, out: &Emitter) -> Result<()> {
        let unit =
            |content| Unit { input: Input::anchored_to([input], input.message.clone()), content };
        let Some(catalog) = &self.catalog else {
            self.waiting.extend(input.message.payload.clone().map(unit));
            return self.work(false, out);
        };
        let schema = catalog.require(blob, input.received, &|_| !out.is_closed())?;
        let values = schema.views_blob(blob)?;
        let open_type = self.open_type.as_ref().map(Schema::fingerprint);
        if self.out_type.is_none() && open_type != Some(schema.fingerprint()) {
            self.end_batch(out)?;
            self.open_type = Some(schema.clone());
        }
        for row in values.take_while(|_| input.handle.is_live()) {
            let mut line = rows::to_json(row)?;
            line.push(markers::END_OF_MESSAGE);
            self.waiting.push_back(unit(line.into()));
            self.work(false, out)?;
        }
        Ok(())
    }

    /// Sends what is waiting and, if the batch `must_end`, goes on until none is open.
    fn work(&mut self, must_end: bool, out: &Emitter) -> Result<()> {
        loop {
            let is_full = self.open.len() >= self.batching.count
                || (!self.program.is_framed && self.open.bytes() >= MOST_JSON);
            if is_full || (must_end && self.waiting.is_empty() && !self.open.is_empty()) {
                self.unsent.push(match self.program.is_framed {
                    true => frames::header(frames::END_OF_BATCH, self.batch_id, 0).into(),
                    false => Bytes::from_static(markers::END_OF_BATCH),
                });
                self.exchange(false, out)?;
            } else if let Some(unit) = self.waiting.pop_front() {
                self.send(unit, out)?;
            } else {
                return Ok(());
            }
        }
    }

    fn send(&mut self, unit: Unit, out: &Emitter) -> Result<()> {
        if self.has_retired || !unit.input.handle.is_live() {
            unit.input.handle.fail(Verdict::Abandon, &Error::unavailable("the worker has stopped"));
            return Ok(());
        }
        if self.open.is_empty() {
            self.program.prepare(Process::answer_now)?;
            self.batch_id = self.batch_id.wrapping_add(1);
        }
        if self.program.is_framed {
            // A valid blob is far shorter than the longest frame.
            let length = u32::try_from(unit.content.len()).unwrap_or(u32::MAX);
            self.unsent.push(frames::header(frames::MESSAGE, self.batch_id, length).into());
        }
        self.unsent.push(unit.content.clone());
        self.open.push(unit);
        match self.batching.mode() {
            BatchMode::Supervisor => Ok(()),
            mode => self.exchange(mode == BatchMode::Worker, out),
        }
    }

    /// Sends what is unsent, and acts on the answer.
    fn exchange(&mut self, may_ask_for_more: bool, out: &Emitter) -> Result<()> {
        let unsent = std::mem::take(&mut self.unsent);
        let settled = match self.program.ask(unsent, self.batch_id, self.open.len(), out) {
            Reply::More if may_ask_for_more => Ok(()),
            Reply::More => Err("asked for more when it had to finish the batch".to_owned()),
            Reply::Done(parts) => {
                self.downtime.end();
                self.settle(parts, out)
            }
            Reply::Failure(what) => Err(what),
            Reply::Outage(what) => {
                self.has_retired = !self.downtime.wait(&what, out);
                self.undo_batch();
                return Ok(());
            }
            Reply::OutOfStep => {
                self.has_retired = true;
                self.undo_batch();
                return Ok(());
            }
        };
        match settled {
            Ok(()) => self.program.approve(),
            Err(what) => {
                self.program.dismiss(&what, out)?;
                self.open.fail(format_args!("the worker {what}"));
            }
        }
        Ok(())
    }

    /// Has the open batch wait again, ahead of all else.
    fn undo_batch(&mut self) {
        self.open.take().into_iter().rev().for_each(|unit| self.waiting.push_front(unit));
    }

    /// The error completes the sentence "the worker …".
    fn settle(&mut self, mut parts: Vec<Part>, out: &Emitter) -> Result<(), String> {
        let outputs = parts.iter_mut().filter(|part| part.kind == PartKind::Output);
        let mut packed = 0;
        for (part, number) in outputs.zip(1_u64..) {
            self.decode(&mut part.content)
                .map_err(|error| format!("gave a bad output {number}: {error}"))?;
            packed += part.content.len();
            if packed > LARGEST_ANSWER {
                return Err(format!("gave outputs that pack to over {LARGEST_ANSWER} bytes"));
            }
        }
        self.open.settle(parts, out)
    }

    /// Turns an output into a checked blob.
    fn decode(&self, output: &mut Vec<u8>) -> Result<()> {
        match (self.out_type.as_ref().or(self.open_type.as_ref()), &self.catalog) {
            (Some(schema), Some(_)) => {
                json::Parser::new(schema).pack_into(std::mem::take(output), output)?
            }
            (Some(schema), None) => _ = schema.views(output)?,
            (None, _) => _ = Blob::parse(output)?,
        }
        Ok(())
    }
}

impl Stage for Worker {
    fn start(&mut self, batching: Batching) -> Result<()> {
        (self.batching, self.program.mode) = (batching, batching.mode());
        if let (Some(catalog), Some(schema)) = (&self.catalog, &self.out_type) {
            catalog.add(schema)?;
        }
        self.program.start().map(drop)
    }

    fn process(&mut self, input: Input, out: &Emitter) -> Result<()> {
        self.add(input, out)
    }

    fn process_batch(&mut self, batch: Vec<Input>, out: &Emitter) -> Result<()> {
        batch.iter().for_each(|input| input.handle.stop_clock());
        batch.into_iter().try_for_each(|input| self.add(input, out))?;
        self.end_batch(out)
    }

    fn wants_more(&self) -> bool {
        !self.open.is_empty()
    }

    fn end_batch(&mut self, out: &Emitter) -> Result<()> {
        self.work(true, out)
    }
}

impl fmt::Debug for Worker {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Worker")
            .field("program", &self.program.command.first())
            .finish_non_exhaustive()
    }
}
