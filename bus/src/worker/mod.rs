//! A stage that is a child process.

mod answer;
mod frames;
mod markers;
mod open_batch;
mod process;

use std::ffi::OsString;
use std::fmt;
use std::process::Command;
use std::time::Duration;

use tuplewire::{Blob, Schema, json};

use self::answer::{Answer, Fault, LARGEST_ANSWER, PartKind};
use self::open_batch::OpenBatch;
use self::process::{Process, Reader};
use crate::{BatchMode, Batching, Catalog, Emitter, Error, ErrorKind, Input, Result, Stage, rows};

/// How long a worker that has never answered is watched for an exit that no message caused, beyond
/// twice the time that it took to fail.
const PROBATION: Duration = Duration::from_secs(2);

/// A [`Stage`] that runs a program in any language, as `docs/workers.md` specifies.
///
/// An exit, a broken protocol or a silence as long as the message timeout fails the open batch
/// and restarts the program. One that exits by itself before it has had any message stops the
/// pipeline instead. Tombstones and schema blobs go past it unchanged.
pub struct Worker {
    command: Vec<OsString>,
    /// Set for the marker protocol, which needs each input's schema.
    catalog: Option<Catalog>,
    out_type: Option<Schema>,
    batching: Batching,
    process: Option<Process>,
    /// Whether the program has shown that it can run.
    is_proven: bool,
    open: OpenBatch,
    /// The type of the open batch's rows, with markers.
    open_type: Option<Schema>,
    batch_id: u32,
    unsent: Vec<u8>,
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
        worker
    }

    /// Makes a worker that is sent each blob as it is, in a frame, and anchors each output itself.
    pub fn frames(command: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self {
            command: command.into_iter().map(Into::into).collect(),
            catalog: None,
            out_type: None,
            batching: Batching::default(),
            process: None,
            is_proven: false,
            open: OpenBatch::default(),
            open_type: None,
            batch_id: 0,
            unsent: Vec::new(),
        }
    }

    /// Sets the type of the outputs. By default a line is packed as the type of its inputs, and
    /// a frame may hold any blob.
    #[must_use]
    pub fn out_type(mut self, schema: &Schema) -> Self {
        self.out_type = Some(schema.clone());
        self
    }

    fn spawn(&self) -> Result<Process> {
        let (program, arguments) = self
            .command
            .split_first()
            .ok_or_else(|| Error::config("the worker's command is empty"))?;
        let (protocol, reader): (_, Reader) = match self.catalog {
            Some(_) => ("markers", |input| markers::read(input, LARGEST_ANSWER)),
            None => ("frames", |input| frames::read(input, LARGEST_ANSWER)),
        };
        let mode = match self.batching.mode() {
            BatchMode::Single => "single",
            BatchMode::Supervisor => "supervisor",
            BatchMode::Worker => "worker",
        };
        let mut command = Command::new(program);
        command
            .args(arguments)
            .env("TUPLEWIRE_PROTOCOL", protocol)
            .env("TUPLEWIRE_BATCH_MODE", mode);
        Process::spawn(command, reader)
    }

    /// Makes sure, between batches, that a process runs and has said nothing unasked: that would
    /// pass for the answer to the next batch. `watch` waits for such a word.
    fn prepare(
        &mut self,
        watch: impl FnOnce(&Process) -> Option<Result<Answer, Fault>>,
    ) -> Result<()> {
        let mut process = self.process.take().map_or_else(|| self.spawn(), Ok)?;
        let Some(unasked) = watch(&process) else {
            self.process = Some(process);
            return Ok(());
        };
        let what = match unasked {
            Err(Fault::Closed) => process.obituary(),
            _ => "wrote to its standard output unasked".to_owned(),
        };
        let was_killed = process.finish().is_some_and(|status| status.code().is_none());
        if !self.is_proven && !was_killed {
            return Err(Error::new(
                ErrorKind::Worker,
                format_args!("before its first message, the worker {what}"),
            ));
        }
        tracing::warn!("restarting the worker, which {what}");
        self.process = Some(self.spawn()?);
        Ok(())
    }

    /// Adds one input's messages to the open batch, and takes each answer that falls due.
    fn add(&mut self, input: Input, out: &Emitter) -> Result<()> {
        // The worker's silence is timed per answer, in `await_answer`.
        input.handle.stop_clock();
        let (schema, units) = match self.encode(&input, out) {
            Ok(Some(encoded)) => encoded,
            Ok(None) => {
                self.end_batch(out)?;
                out.pass(input);
                return Ok(());
            }
            Err(error) => return input.refuse(error),
        };
        let fingerprint = |schema: &Option<Schema>| schema.as_ref().map(Schema::fingerprint);
        if self.out_type.is_none() && fingerprint(&schema) != fingerprint(&self.open_type) {
            self.end_batch(out)?;
            self.open_type = schema;
        }
        for unit in units {
            if !input.handle.is_live() {
                break;
            }
            if self.open.is_empty() {
                self.prepare(Process::answer_now)?;
                self.batch_id = self.batch_id.wrapping_add(1);
            }
            if self.catalog.is_some() {
                self.unsent.extend(unit.iter().chain(&[markers::END_OF_MESSAGE]));
            } else {
                // A valid blob is far shorter than the longest frame.
                frames::write(&mut self.unsent, frames::MESSAGE, self.batch_id, &unit);
            }
            self.open.push(Input::anchored_to([&input], input.message.clone()));
            if self.batching.mode() != BatchMode::Supervisor {
                self.exchange(self.batching.mode() == BatchMode::Worker, out)?;
            }
            if self.open.len() >= self.batching.count {
                self.end_batch(out)?;
            }
        }
        input.ack();
        Ok(())
    }

    /// Returns the protocol's messages for `input`, or `None` if it holds no value.
    fn encode(&self, input: &Input, out: &Emitter) -> Result<Option<Encoded>> {
        let Some(blob) = rows::values_of(&input.message)? else { return Ok(None) };
        let Some(catalog) = &self.catalog else {
            return Ok(Some((None, vec![blob.as_bytes().to_vec()])));
        };
        let schema = catalog.require(blob, input.received, &|_| !out.is_closed())?;
        let lines = rows::to_json(&schema, blob)?;
        Ok(Some((Some(schema), lines)))
    }

    /// Sends what is unsent, and acts on the answer.
    fn exchange(&mut self, may_ask_for_more: bool, out: &Emitter) -> Result<()> {
        let settled = self.await_answer(out).and_then(|answer| {
            let (Answer::More { batch } | Answer::Done { batch, .. }) = answer;
            if let Some(batch) = batch.filter(|&batch| batch != self.batch_id) {
                return Err(format!(
                    "answered for batch {batch} instead of batch {}",
                    self.batch_id
                ));
            }
            match answer {
                Answer::More { .. } if may_ask_for_more => Ok(()),
                Answer::More { .. } => {
                    Err("asked for more when it had to finish the batch".to_owned())
                }
                Answer::Done { mut parts, .. } => {
                    let outputs = parts.iter_mut().filter(|part| part.kind == PartKind::Output);
                    for (part, number) in outputs.zip(1_u64..) {
                        self.decode(&mut part.content)
                            .map_err(|error| format!("gave a bad output {number}: {error}"))?;
                    }
                    self.open.settle(parts, out)
                }
            }
        });
        let Err(what) = settled else {
            self.is_proven = true;
            return Ok(());
        };
        let age = self.process.take().map_or(Duration::ZERO, |process| process.age());
        if !out.is_closed() {
            tracing::warn!("restarting the worker, which {what}");
            // A program that cannot run at all must not send every message to the dead letters.
            if !self.is_proven {
                let wait = PROBATION + age.min(out.tracker.options.message_timeout) * 2;
                self.prepare(|process| process.answer(wait, out))?;
                self.is_proven = true;
            }
        }
        self.open.fail(format_args!("the worker {what}"));
        Ok(())
    }

    /// The error completes the sentence "the worker …".
    fn await_answer(&mut self, out: &Emitter) -> Result<Answer, String> {
        let unsent = std::mem::take(&mut self.unsent);
        let process = self.process.as_mut().ok_or("is not running")?;
        process.send(unsent);
        let timeout = out.tracker.options.message_timeout;
        match process.answer(timeout, out) {
            Some(Ok(answer)) => Ok(answer),
            Some(Err(Fault::Closed)) => Err(process.obituary()),
            Some(Err(Fault::Violation(text))) => Err(format!("broke the protocol: {text}")),
            None => Err(format!("gave no answer within {timeout:?}")),
        }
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

/// The type of some rows, with markers, and the protocol's message for each.
type Encoded = (Option<Schema>, Vec<Vec<u8>>);

impl Stage for Worker {
    fn start(&mut self, batching: Batching) -> Result<()> {
        self.batching = batching;
        if let (Some(catalog), Some(schema)) = (&self.catalog, &self.out_type) {
            catalog.add(schema)?;
        }
        self.prepare(Process::answer_now)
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
        if self.open.is_empty() {
            return Ok(());
        }
        match self.catalog {
            Some(_) => self.unsent.extend(markers::END_OF_BATCH),
            None => _ = frames::write(&mut self.unsent, frames::END_OF_BATCH, self.batch_id, &[]),
        }
        self.exchange(false, out)
    }
}

/// Lets the program see the end of its input before it is killed.
impl Drop for Worker {
    fn drop(&mut self) {
        self.process.as_mut().map(Process::finish);
    }
}

impl fmt::Debug for Worker {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Worker")
            .field("program", &self.command.first())
            .finish_non_exhaustive()
    }
}
