//! The driver's process. A thread does all that can block, so that every wait has a deadline.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::Duration;

use serde_json::Value as Json;
use tuplewire_conformance::{Outcome, parse};
use wait_timeout::ChildExt;

use crate::report::shortened;

/// Far above the length of any right answer.
const LONGEST_LINE: u64 = 256 << 20;

/// A running driver, which is killed when this is dropped.
pub struct Driver {
    process: Child,
    requests: Option<Sender<String>>,
    /// A line for each request, and one more once the input is closed. It is empty at the end.
    lines: Receiver<io::Result<Vec<u8>>>,
}

impl Driver {
    pub fn start(program: &OsString, arguments: &[OsString]) -> Outcome<Self> {
        let mut process = Command::new(program)
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| format!("cannot start {}: {error}", program.display()))?;
        let pipes = process.stdin.take().zip(process.stdout.take());
        let (mut input, output) = pipes.ok_or("the driver has no pipes")?;
        let ((requests, unsent), (answers, lines)) = (channel::<String>(), channel());
        thread::spawn(move || {
            let mut output = BufReader::new(output);
            for request in unsent {
                let sent = input.write_all(request.as_bytes());
                answers.send(sent.and_then(|()| read_line(&mut output)))?;
            }
            drop(input);
            answers.send(read_line(&mut output))
        });
        Ok(Self { process, requests: Some(requests), lines })
    }

    /// Sends `line` and returns the answer. After an error the driver is of no more use.
    pub fn ask(&mut self, line: String, timeout: Duration) -> Outcome<Json> {
        self.requests.as_ref().ok_or("the driver's input is closed")?.send(line)?;
        match self.lines.recv_timeout(timeout) {
            Ok(Ok(line)) if !line.is_empty() => parse(&line).map_err(|error| {
                let line = shortened(&format!("{:?}", String::from_utf8_lossy(&line)));
                format!("expected a line of JSON, found {line}: {error}").into()
            }),
            Ok(_) => Err(match self.process.wait_timeout(timeout)? {
                Some(status) => format!("the driver ended with no answer ({status})").into(),
                None => "the driver closed a pipe, and gave no answer".into(),
            }),
            Err(_) => Err(format!("no answer came in {timeout:?}; does the driver flush?").into()),
        }
    }

    /// Closes the driver's input, and expects it to exit with status 0 and say no more.
    pub fn finish(mut self, timeout: Duration) -> Outcome<()> {
        self.requests = None;
        let late = || format!("the driver still runs {timeout:?} after its input ended");
        if !self.lines.recv_timeout(timeout).map_err(|_| late())??.is_empty() {
            return Err("the driver wrote more lines than it got requests".into());
        }
        let status = self.process.wait_timeout(timeout)?.ok_or_else(late)?;
        if status.success() { Ok(()) } else { Err(format!("the driver failed ({status})").into()) }
    }
}

fn read_line(output: &mut BufReader<ChildStdout>) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    output.take(LONGEST_LINE).read_until(b'\n', &mut line).map(|_| line)
}

impl Drop for Driver {
    fn drop(&mut self) {
        // Either fails only if the process is gone already.
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
