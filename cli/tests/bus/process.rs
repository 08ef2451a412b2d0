//! Runs the real program in a site's scratch folder, with its output in files.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::LazyLock;

use rustix::process::{Pid, Signal, kill_process};
use tuplewire::{Registry, Schema, json};
use tuplewire_testkit::{Site, eventually};

pub const ROW: &str = "tuple Row { id: u32, text: string }";
pub const WORKER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../bus/python/tuplewire_worker.py");

pub fn row(id: usize) -> String {
    format!(r#"{{"id":{id},"text":"a\nb\u0000c"}}"#)
}

pub fn lines(rows: &[String]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

/// Returns the rows of a blob of [`ROW`].
pub fn rows_of(payload: &[u8]) -> Vec<String> {
    static SCHEMA: LazyLock<Schema> =
        LazyLock::new(|| Registry::from_text(ROW).unwrap().schema("Row").unwrap());
    SCHEMA.views(payload).unwrap().map(|row| json::Printer::new().to_string(row).unwrap()).collect()
}

/// Dropping it sends SIGKILL.
pub struct Process {
    child: Child,
    input: Option<ChildStdin>,
    stdout: PathBuf,
    stderr: PathBuf,
}

impl Process {
    /// Starts `tuplewire` with the arguments of `line`, in which `BUS` stands for the site's
    /// address. The file `row.tw` holds [`ROW`].
    pub fn start(site: &Site, line: &str) -> Self {
        Self::with_env(site, line, &[])
    }

    pub fn with_env(site: &Site, line: &str, variables: &[(&str, &str)]) -> Self {
        Self::of(env!("CARGO_BIN_EXE_tuplewire"), site, line, variables)
    }

    /// Starts any program in that way.
    pub fn of(program: &str, site: &Site, line: &str, variables: &[(&str, &str)]) -> Self {
        if !site.path("row.tw").exists() {
            fs::write(site.path("row.tw"), ROW).unwrap();
        }
        let name = fastrand::u64(..);
        let (stdout, stderr) =
            (site.path(&format!("{name}.out")), site.path(&format!("{name}.err")));
        let arguments = shlex::split(line)
            .unwrap()
            .into_iter()
            .map(|word| if word == "BUS" { site.address() } else { word });
        let mut command = Command::new(program);
        // The settings of whoever runs the tests are not meant for these servers.
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("TUPLEWIRE_"))
        {
            command.env_remove(name);
        }
        let mut child = command
            .args(arguments)
            .envs(variables.iter().copied())
            .current_dir(site.path(""))
            .stdin(Stdio::piped())
            .stdout(File::create(&stdout).unwrap())
            .stderr(File::create(&stderr).unwrap())
            .spawn()
            .unwrap();
        Self { input: child.stdin.take(), child, stdout, stderr }
    }

    pub fn feed(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        // A program that fails early closes the pipe; its status and message are the result.
        let _ = self.input.as_ref().unwrap().write_all(bytes.as_ref());
        self
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        assert!(self.is_running(), "it ended by itself:\n{}", self.log());
        kill_process(Pid::from_child(&self.child), signal).unwrap();
        self
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into_owned()
    }

    /// Returns the latest figure that the log gives for `name`, or 0.
    pub fn count(&self, name: &str) -> usize {
        let log = self.log();
        let whole_lines = log.rsplit_once('\n').map_or("", |(lines, _)| lines);
        whole_lines
            .split_whitespace()
            .rev()
            .find_map(|word| word.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
            .unwrap_or(0)
    }

    #[track_caller]
    pub fn wait_until(&mut self, what: &str, condition: impl Fn(&Self) -> bool) -> &mut Self {
        eventually(what, || {
            assert!(self.is_running(), "it ended before {what}:\n{}", self.log());
            condition(self)
        });
        self
    }

    /// Returns the whole answer of a bridge's metrics server.
    pub fn get(&mut self, path: &str) -> String {
        let log = self.wait_until("it listens", |bridge| bridge.log().contains("/metrics")).log();
        let address = log.split_once("http://").unwrap().1.split_once('/').unwrap().0;
        let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_string(&mut answer).unwrap();
        answer
    }

    /// Waits until a bridge's metrics have all of `lines`.
    #[track_caller]
    pub fn shows(&mut self, lines: &[&str]) {
        eventually(&format!("the metrics have {lines:?}"), || {
            let text = self.get("/metrics");
            lines.iter().all(|line| text.contains(&format!("\ntuplewire_{line}\n")))
        });
    }

    /// Waits for the end, and checks the status and that the log has each of `words`. Returns the
    /// output. The input stays open.
    #[track_caller]
    pub fn exits(&mut self, status: i32, words: &[&str]) -> Vec<u8> {
        eventually("the program ends", || !self.is_running());
        let log = self.log();
        assert_eq!(self.child.wait().unwrap().code(), Some(status), "{log}");
        assert!(words.iter().all(|word| log.contains(word)), "not all of {words:?} are in:\n{log}");
        fs::read(&self.stdout).unwrap()
    }

    /// Closes the input, and goes on as [`Process::exits`].
    #[track_caller]
    pub fn ends(&mut self, status: i32, words: &[&str]) -> String {
        self.input = None;
        String::from_utf8_lossy(&self.exits(status, words)).into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
        if std::thread::panicking() {
            let log = self.log();
            let last: Vec<_> = log.lines().rev().take(15).collect();
            eprintln!(
                "the log of process {} ends, last line first:\n{}",
                self.child.id(),
                last.join("\n")
            );
        }
    }
}
