//! Runs the real program in a scratch folder that holds the example schemas and data.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_tuplewire");
pub const ORDERS: &str = "examples/data/orders.jsonl";

/// `scripts/test-release` puts the manual and examples of the last release in its place.
pub fn repository() -> PathBuf {
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
    std::env::var_os("TUPLEWIRE_TEST_MANUAL").unwrap_or(own.into()).into()
}

pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self(TempDir::new().unwrap());
        for folder in ["schemas", "examples"] {
            copy(&repository().join(folder), &scratch.path(folder));
        }
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// Prepares any program to run here, whatever colours the caller's environment asks for.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        for variable in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "COLUMNS"] {
            command.env_remove(variable);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Prepares `tuplewire` with the arguments in `line`, which is split as a shell would.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(PROGRAM);
        command.args(shlex::split(line).unwrap());
        command
    }

    pub fn run(&self, line: &str) -> Run {
        self.pipe(line, b"")
    }

    pub fn pipe(&self, line: &str, input: impl AsRef<[u8]>) -> Run {
        Run::of(&mut self.command(line), input.as_ref())
    }

    /// Returns the example orders as blobs, packed with `flags`.
    pub fn orders(&self, flags: &str) -> Vec<u8> {
        self.run(&format!("pack -s schemas -t market.Order {ORDERS} {flags}")).bytes()
    }
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if !entry.path().is_dir() {
            fs::copy(entry.path(), target).unwrap();
        } else if entry.file_name() != "target" {
            copy(&entry.path(), &target);
        }
    }
}

/// A finished run.
pub struct Run {
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // A program that fails early closes the pipe; its status and message are the result.
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        let stderr = String::from_utf8(output.stderr).unwrap();
        Self { status: output.status.code(), stdout: output.stdout, stderr }
    }

    /// Returns the output of a run that succeeded with nothing on standard error.
    #[track_caller]
    pub fn bytes(self) -> Vec<u8> {
        assert_eq!((self.status, self.stderr.as_str()), (Some(0), ""));
        self.stdout
    }

    #[track_caller]
    pub fn text(self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    /// Checks the status and that standard error has each of `words`; returns standard output.
    #[track_caller]
    pub fn ends(&self, status: i32, words: &[&str]) -> String {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        assert_has(&self.stderr, words);
        String::from_utf8_lossy(&self.stdout).into_owned()
    }
}

#[track_caller]
pub fn assert_has(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "no {word:?} in:\n{text}");
    }
}

pub fn json_values(text: &str) -> Vec<Value> {
    serde_json::Deserializer::from_str(text).into_iter().map(Result::unwrap).collect()
}

/// Returns `text` as editors and shells save it, each with a name for messages.
pub fn as_people_save(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let crlf = text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{crlf}");
    vec![
        ("CRLF", crlf.into_bytes()),
        ("CR", text.replace('\n', "\r").into_bytes()),
        ("UTF-8 mark", format!("\u{feff}{text}").into_bytes()),
        ("blank lines", format!("\n \n{}\n\n", text.replace('\n', "\n\n")).into_bytes()),
        ("no last line end", text.trim_end().into()),
        ("UTF-16LE", marked.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16BE", marked.encode_utf16().flat_map(u16::to_be_bytes).collect()),
    ]
}

/// Returns the canonical text of a type in `schema`, without its first line.
#[track_caller]
pub fn canonical(schema: &str, name: &str) -> String {
    let scratch = Scratch::new();
    let text =
        scratch.write("s.tw", schema).run(&format!("schema canonical -s s.tw -t {name}")).text();
    text.strip_prefix("// tuplewire 1\n").unwrap().trim_end().to_owned()
}
