//! A child process and its three pipes. Each pipe has a thread, so a full one blocks no other.

use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::process::{Child, ChildStderr, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use bytes::Bytes;
use parking_lot::Mutex;

use super::answer::{Answer, Fault};
use super::listener::{Reader, Turn, listen};
use crate::error::{Error, ErrorKind, Result};
use crate::pipeline::Emitter;
use crate::threads::{Task, after};

/// How long a worker gets to exit once a pipe to it is closed.
const GRACE: Duration = Duration::from_secs(2);
pub(super) const GLANCE: Duration = Duration::from_millis(50);
const LONGEST_LOG_LINE: u64 = 1024;
const LOG_LINES_A_SECOND: u32 = 50;

/// The status by which a worker says that something it depends on is down: `EX_TEMPFAIL`.
const TEMPORARY_FAILURE: i32 = 75;

/// How a worker that closed its output ended.
pub(super) struct Ending {
    /// Completes the sentence "the worker …", with the last line of its standard error.
    pub text: String,
    pub is_outage: bool,
}

/// Dropping it kills the process.
pub(super) struct Process {
    child: Child,
    started: Instant,
    /// The pipe closes when this and the thread that writes to it have let go.
    input: Option<(Sender<Vec<Bytes>>, Arc<ChildStdin>)>,
    pub turn: Arc<Turn>,
    answers: Receiver<Result<Answer, Fault>>,
    last_words: Arc<Mutex<String>>,
    listening: Option<Task>,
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
        let (input, inputs) = mpsc::channel::<Vec<Bytes>>();
        // It holds one answer for each question, and two faults at most.
        let (answer, answers) = mpsc::channel();
        let mut process = Self {
            child,
            started: Instant::now(),
            input: None,
            turn: Arc::default(),
            answers,
            last_words: Arc::default(),
            listening: None,
            logging: None,
        };
        let child = &mut process.child;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(Error::new(ErrorKind::Worker, "the worker has no pipes"));
        };
        let (stdin, turn) = (Arc::new(stdin), process.turn.clone());
        process.input = Some((input, stdin.clone()));
        // A failed write shows as an exit or a timeout on the reading side.
        Task::spawn("stdin", move || {
            let mut stdin = BufWriter::new(&*stdin);
            let _ = inputs.iter().try_for_each(|pieces| {
                pieces.iter().try_for_each(|piece| stdin.write_all(piece)).and(stdin.flush())
            });
        })?;
        process.listening =
            Some(Task::spawn("stdout", move || listen(stdout, read, &turn, &answer))?);
        let (id, last_words) = (child.id(), process.last_words.clone());
        process.logging = Some(Task::spawn("stderr", move || log(id, stderr, &last_words))?);
        tracing::debug!("started worker {id}");
        Ok(process)
    }

    /// Sends `pieces`, to which the worker owes one answer.
    pub fn ask(&self, pieces: Vec<Bytes>) {
        self.turn.is_asked.store(true, SeqCst);
        if let Some((input, _)) = &self.input {
            let _ = input.send(pieces);
        }
    }

    /// Waits until no more than `slack` bytes of its input are unread, and returns whether that
    /// came about within `wait`, and before the worker's output ended.
    pub fn await_reading(&self, slack: usize, wait: Duration, out: &Emitter) -> bool {
        let has_read = || self.input.as_ref().is_none_or(|(_, pipe)| unread(pipe) <= slack as u64);
        let deadline = after(wait);
        while !has_read() {
            if self.watch(Duration::from_millis(1)) || Instant::now() >= deadline || out.is_closed()
            {
                return has_read();
            }
        }
        true
    }

    /// Returns whether the worker's output ends, or raises the alarm, within `wait`.
    pub fn watch(&self, wait: Duration) -> bool {
        self.listening.as_ref().is_none_or(|task| task.wait(after(wait)))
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
        self.turn.is_ending.store(true, SeqCst);
        self.input = None;
        let deadline = after(GRACE);
        while Instant::now() < deadline {
            if let Some(status) = self.child.try_wait().ok()? {
                self.listening.iter().chain(&self.logging).for_each(|task| _ = task.wait(deadline));
                return Some(status);
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        None
    }

    pub fn ending(&mut self) -> Ending {
        let status = self.finish();
        let text =
            status.map_or("closed its output".to_owned(), |status| format!("ended with {status}"));
        Ending {
            text: match &**self.last_words.lock() {
                "" => text,
                words => format!("{text}: {words}"),
            },
            is_outage: status.and_then(|status| status.code()) == Some(TEMPORARY_FAILURE),
        }
    }
}

/// Returns how many bytes wait in `pipe`, or 0 on a system that does not tell its writer.
fn unread(pipe: &ChildStdin) -> u64 {
    #[cfg(unix)]
    return rustix::io::ioctl_fionread(pipe).unwrap_or(0);
    #[cfg(not(unix))]
    return (pipe, 0).1;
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
