//! A child process and its three pipes. Each pipe has a thread, so a full one blocks no other.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStderr, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::answer::{Answer, Fault};
use crate::threads::{Task, after};
use crate::{Emitter, Error, ErrorKind, Result};

/// How long a worker gets to exit once a pipe to it is closed.
const GRACE: Duration = Duration::from_secs(2);
const GLANCE: Duration = Duration::from_millis(50);
const LONGEST_LOG_LINE: u64 = 1024;
const LOG_LINES_A_SECOND: u32 = 50;

pub(super) type Reader = fn(&mut BufReader<ChildStdout>) -> Result<Answer, Fault>;

/// Dropping it kills the process.
pub(super) struct Process {
    child: Child,
    started: Instant,
    input: Option<Sender<Vec<u8>>>,
    answers: Receiver<Result<Answer, Fault>>,
    last_words: Arc<Mutex<String>>,
    logging: Option<Task>,
}

impl Process {
    pub fn spawn(mut command: Command, read: Reader) -> Result<Self> {
        // Ctrl-C at a terminal then reaches the supervisor alone, which can still drain.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let child = child.map_err(|error| {
            Error::new(
                ErrorKind::Worker,
                format_args!(
                    "cannot run the worker `{}`: {error}",
                    command.get_program().display()
                ),
            )
        })?;
        let (input, inputs) = mpsc::channel::<Vec<u8>>();
        let (answer, answers) = mpsc::sync_channel(1);
        let mut process = Self {
            child,
            started: Instant::now(),
            input: Some(input),
            answers,
            last_words: Arc::default(),
            logging: None,
        };
        let child = &mut process.child;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(Error::new(ErrorKind::Worker, "the worker has no pipes"));
        };
        // A failed write shows as an exit or a timeout on the reading side.
        Task::spawn("stdin", move || {
            _ = inputs.iter().try_for_each(|bytes| stdin.write_all(&bytes))
        })?;
        Task::spawn("stdout", move || {
            let mut stdout = BufReader::new(stdout);
            loop {
                let result = read(&mut stdout);
                let is_last = result.is_err();
                if answer.send(result).is_err() || is_last {
                    break;
                }
            }
        })?;
        let (id, last_words) = (child.id(), process.last_words.clone());
        process.logging = Some(Task::spawn("stderr", move || log(id, stderr, &last_words))?);
        tracing::debug!("started worker {id}");
        Ok(process)
    }

    pub fn send(&self, bytes: Vec<u8>) {
        if let Some(input) = &self.input {
            let _ = input.send(bytes);
        }
    }

    pub fn age(&self) -> Duration {
        self.started.elapsed()
    }

    /// Returns `None` if the worker says nothing within `wait`, or before the pipeline ends.
    pub fn answer(&self, wait: Duration, out: &Emitter) -> Option<Result<Answer, Fault>> {
        let deadline = after(wait);
        loop {
            let answer = self.answer_within(GLANCE);
            if answer.is_some() || Instant::now() >= deadline || out.is_closed() {
                return answer;
            }
        }
    }

    pub fn answer_now(&self) -> Option<Result<Answer, Fault>> {
        self.answer_within(Duration::ZERO)
    }

    fn answer_within(&self, wait: Duration) -> Option<Result<Answer, Fault>> {
        match self.answers.recv_timeout(wait) {
            Ok(answer) => Some(answer),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => Some(Err(Fault::Closed)),
        }
    }

    /// Closes the worker's input, and returns its status if it exits in time.
    pub fn finish(&mut self) -> Option<ExitStatus> {
        self.input = None;
        let deadline = after(GRACE);
        while Instant::now() < deadline {
            if let Some(status) = self.child.try_wait().ok()? {
                self.logging.as_ref().map(|task| task.wait(deadline));
                return Some(status);
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        None
    }

    /// Says how a worker that closed its output ended, with the last line of its standard error.
    pub fn obituary(&mut self) -> String {
        let ending = self
            .finish()
            .map_or("closed its output".to_owned(), |status| format!("ended with {status}"));
        match &**self.last_words.lock() {
            "" => ending,
            words => format!("{ending}: {words}"),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Until the child is reaped, its id cannot name any other group.
        #[cfg(unix)]
        if let Ok(None) = self.child.try_wait() {
            use rustix::process::{Pid, Signal, kill_process_group};
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Reads standard error to its end, and logs as much of it as a person could read.
fn log(id: u32, stderr: ChildStderr, last_words: &Mutex<String>) {
    let mut stderr = BufReader::new(stderr);
    let mut line = Vec::new();
    let (mut second, mut lines) = (Instant::now(), 0_u32);
    while stderr
        .by_ref()
        .take(LONGEST_LOG_LINE)
        .read_until(b'\n', &mut line)
        .is_ok_and(|length| length > 0)
    {
        let text = String::from_utf8_lossy(line.trim_ascii()).replace(char::is_control, " ");
        line.clear();
        if text.is_empty() {
            continue;
        }
        if second.elapsed() >= Duration::from_secs(1) {
            (second, lines) = (Instant::now(), 0);
        }
        lines = lines.saturating_add(1);
        if lines <= LOG_LINES_A_SECOND {
            tracing::info!("worker {id}: {text}");
        } else if lines == LOG_LINES_A_SECOND + 1 {
            tracing::info!("worker {id}: skipping the rest of this second's standard error");
        }
        *last_words.lock() = text;
    }
}
