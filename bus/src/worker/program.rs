//! A worker's program: keeping one process of it running, and getting one answer to each question.

use std::ffi::OsString;
use std::process::Command;
use std::time::{Duration, Instant};

use bytes::Bytes;

use super::answer::{Answer, Fault, Part};
use super::audit::{self, Audit, Claim};
use super::open_batch::reason_text;
use super::process::{Ending, Process};
use super::protocol::Protocol;
use crate::error::{Error, ErrorKind, Result};
use crate::pipeline::{BatchMode, Emitter};
use crate::settings::is_secret_variable;
use crate::threads::{HANG_UP, after};

/// How long a worker that has never answered is watched for an exit that no message caused, beyond
/// twice the time that it took to fail.
const PROBATION: Duration = Duration::from_secs(2);

/// What comes of a question. Each text completes the sentence "the worker …".
pub(super) enum Reply {
    More,
    Done(Vec<Part>),
    /// Something that it depends on is down. It no longer has the batch.
    Outage(String),
    Failure(String),
    /// It is out of step, and the pipeline has been stopped.
    OutOfStep,
}

pub(super) struct Program {
    pub command: Vec<OsString>,
    pub protocol: Box<dyn Protocol>,
    pub mode: BatchMode,
    process: Option<Process>,
    /// Whether the program has shown that it can run.
    is_proven: bool,
    audit: Audit,
    /// The batch that this process finished last.
    finished: Option<u32>,
    /// Set by the first question.
    out: Option<Emitter>,
}

impl Program {
    pub fn new(command: Vec<OsString>, protocol: Box<dyn Protocol>) -> Self {
        Self {
            command,
            protocol,
            mode: BatchMode::Single,
            process: None,
            is_proven: false,
            audit: Audit::default(),
            finished: None,
            out: None,
        }
    }

    /// Starts a process, unless there is one.
    pub fn start(&mut self) -> Result<&mut Process> {
        let empty = match &mut self.process {
            Some(process) => return Ok(process),
            empty => empty,
        };
        let (program, arguments) = self
            .command
            .split_first()
            .ok_or_else(|| Error::config("the worker's command is empty"))?;
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os().filter(|(name, _)| is_secret_variable(name)) {
            command.env_remove(name);
        }
        command
            .args(arguments)
            .env("TUPLEWIRE_PROTOCOL", self.protocol.name())
            .env("TUPLEWIRE_BATCH_MODE", audit::name_of(self.mode));
        self.finished = None;
        Ok(empty.insert(Process::spawn(command, self.protocol.reader())?))
    }

    /// Makes sure, between batches, that a process runs and has said nothing unasked: that would
    /// pass for the answer to the next batch. `watch` waits for such a word.
    pub fn prepare(
        &mut self,
        watch: impl FnOnce(&Process) -> Option<Result<Answer, Fault>>,
    ) -> Result<()> {
        let is_proven = self.is_proven;
        let process = self.start()?;
        let Ending { text, is_outage } = match watch(process) {
            None => return Ok(()),
            Some(Err(Fault::Closed)) => process.ending(),
            Some(_) => {
                Ending { text: "wrote to its standard output unasked".to_owned(), is_outage: false }
            }
        };
        let was_killed = process.finish().is_some_and(|status| status.code().is_none());
        let has_alarmed = process.turn.has_alarmed();
        self.process = None;
        if has_alarmed {
            return Err(Error::new(ErrorKind::Worker, format_args!("the worker {text}")));
        }
        // If its outage lasts, the next question finds that out.
        if !is_outage {
            if !is_proven && !was_killed {
                let text = format_args!("before its first message, the worker {text}");
                return Err(Error::new(ErrorKind::Worker, text));
            }
            tracing::warn!("restarting the worker, which {text}");
        }
        self.start().map(drop)
    }

    /// Sends `pieces`, with which `batch` has so many `messages`, and waits for the answer.
    pub fn ask(&mut self, pieces: Vec<Bytes>, batch: u32, messages: usize, out: &Emitter) -> Reply {
        let Some(process) = &mut self.process else {
            return Reply::Failure("is not running".to_owned());
        };
        self.out.get_or_insert_with(|| out.clone());
        process.turn.alarm.get_or_init(|| {
            let (out, mode) = (out.clone(), self.mode);
            Box::new(move || audit::stop(&out, mode, "gave an answer that nobody had asked for"))
        });
        let (asked, timeout) = (Instant::now(), out.tracker.options.message_timeout);
        process.ask(pieces);
        let answer = match process.answer(timeout, out) {
            _ if process.turn.has_alarmed() => return Reply::OutOfStep,
            Some(Ok(answer)) => answer,
            Some(Err(Fault::Closed)) => {
                let Ending { text, is_outage } = process.ending();
                self.process.take_if(|_| is_outage);
                return if is_outage { Reply::Outage(text) } else { Reply::Failure(text) };
            }
            Some(Err(Fault::Violation(text))) => {
                return Reply::Failure(format!("broke the protocol: {text}"));
            }
            Some(Err(Fault::Unasked)) => {
                return Reply::Failure("wrote to its standard output unasked".to_owned());
            }
            None => return Reply::Failure(format!("gave no answer within {timeout:?}")),
        };
        let named = match answer {
            Answer::More { batch } | Answer::Done { batch, .. } => batch,
            Answer::Unavailable { batch, .. } => Some(batch),
        };
        if let Some(named) = named.filter(|&named| named != batch) {
            if self.finished != Some(named) {
                return Reply::Failure(format!(
                    "answered for batch {named} instead of batch {batch}"
                ));
            }
            process.turn.raise_alarm();
            return Reply::OutOfStep;
        }
        match answer {
            Answer::More { .. } => Reply::More,
            Answer::Unavailable { reason, .. } => {
                Reply::Outage(format!("reports an outage: {}", reason_text(&reason)))
            }
            Answer::Done { parts, .. } => {
                self.finished = Some(batch);
                let (mode, slack, took) = (self.mode, self.protocol.slack(), asked.elapsed());
                let claim = Claim { mode, slack, messages, parts: parts.len(), took };
                if self.audit.admits(&claim, process, out) {
                    Reply::Done(parts)
                } else {
                    Reply::OutOfStep
                }
            }
        }
    }

    /// Takes note of a sound answer.
    pub fn approve(&mut self) {
        self.is_proven = true;
    }

    /// Ends the process, which `what`. Fails if the program cannot run at all, as that must not
    /// send every message to the dead letters.
    pub fn dismiss(&mut self, what: &str, out: &Emitter) -> Result<()> {
        let age = self.process.take().map_or(Duration::ZERO, |process| process.age());
        if !out.is_closed() {
            tracing::warn!("restarting the worker, which {what}");
            if !self.is_proven {
                let wait = PROBATION + age.min(out.tracker.options.message_timeout) * 2;
                self.prepare(|process| process.answer(wait, out))?;
                self.is_proven = true;
            }
        }
        Ok(())
    }
}

/// Lets the program see the end of its input before it is killed.
impl Drop for Program {
    fn drop(&mut self) {
        let Some(process) = self.process.as_mut().filter(|process| !process.turn.has_alarmed())
        else {
            return;
        };
        let is_running = process.finish().is_none();
        if let Some(out) = self.out.as_ref().filter(|_| is_running && self.audit.is_in_doubt()) {
            let options = &out.tracker.options;
            let wait = options.message_timeout.min(options.shutdown_timeout / 2);
            *out.overtime.lock() = after(wait + HANG_UP);
            process.watch(wait);
        }
    }
}
