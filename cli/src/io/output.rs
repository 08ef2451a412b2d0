//! The output of a command: standard output, or a file that changes only if the run succeeds.

use std::cell::RefCell;
use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::rc::Rc;

use anstream::{AutoStream, ColorChoice};
use atomic_write_file::AtomicWriteFile;

use super::files::replacement;
use super::terminal::Guarded;
use super::{BUFFER_LEN, Content, as_file};
use crate::failure::{Failure, Result, Status};
use crate::report::Palette;

/// A buffered writer. Clones share the buffer, so that the input can flush it.
#[derive(Clone)]
pub struct Output {
    writer: Rc<RefCell<BufWriter<Sink>>>,
    terminal: bool,
    colour: bool,
}

struct Sink {
    target: Target,
    /// The first failure, which would otherwise reach the command as its input's or the library's.
    error: Option<io::Error>,
}

enum Target {
    Stream(Box<dyn Write>),
    Replacement(AtomicWriteFile),
}

impl Output {
    /// Runs `work` with the file at `path`, or standard output for `None` or `-`.
    ///
    /// If `work` fails, a stream gets what was written until then and a file stays as it was.
    /// A reader that closes the pipe ends the run quietly.
    pub fn with(
        path: Option<&Path>,
        content: Content,
        work: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        let path = path.filter(|path| *path != Path::new("-"));
        let name =
            path.map_or_else(|| "to standard output".to_owned(), |path| path.display().to_string());
        let unwritable = |error| Failure::io(format_args!("write {name}"), &error);
        let mut output = Self::open(path).map_err(unwritable)?;
        if content == Content::Blobs && output.terminal {
            let failure = Failure::usage("blobs are not written to a terminal");
            return Err(failure.hint("use `-o FILE`, or pipe them to `tuplewire inspect`"));
        }
        let outcome = work(&mut output);
        let cut_short = output.writer.borrow().get_ref().error.is_some();
        let (target, error) = output.close();
        match (error, target) {
            // Only a failure that the closed pipe caused goes unreported.
            (Some(error), _) if error.kind() == io::ErrorKind::BrokenPipe => match outcome {
                Err(failure) if !cut_short || failure.status != Status::Data => Err(failure),
                _ => Err(Failure::silent(Status::Done)),
            },
            (Some(error), _) => Err(unwritable(error)),
            (None, Target::Replacement(file)) => {
                outcome.and_then(|()| file.commit().map_err(unwritable))
            }
            (None, Target::Stream(_)) => outcome,
        }
    }

    /// Writes `text` to the file at `path`, or to standard output.
    pub fn print(path: Option<&Path>, text: &str) -> Result {
        Self::with(path, Content::Text, |output| Ok(output.write_all(text.as_bytes())?))
    }

    pub fn is_terminal(&self) -> bool {
        self.terminal
    }

    /// Tells whether this is standard output, and the terminal and `NO_COLOR` allow colour.
    pub fn has_colour(&self) -> bool {
        self.colour
    }

    pub fn palette(&self) -> Palette {
        if self.colour { Palette::COLOUR } else { Palette::default() }
    }

    fn open(path: Option<&Path>) -> io::Result<Self> {
        let stdout = io::stdout();
        let colour = path.is_none() && AutoStream::choice(&stdout) != ColorChoice::Never;
        let (target, terminal) = match path {
            Some(path) if is_replaceable(path) => (Target::Replacement(replacement(path)?), false),
            Some(path) => stream(OpenOptions::new().append(true).open(path)?),
            None => as_file(&stdout).map_or_else(|| stream(stdout), stream),
        };
        let writer = BufWriter::with_capacity(BUFFER_LEN, Sink { target, error: None });
        Ok(Self { writer: Rc::new(RefCell::new(writer)), terminal, colour })
    }

    fn close(self) -> (Target, Option<io::Error>) {
        let closed = Sink { target: Target::Stream(Box::new(io::sink())), error: None };
        let mut writer = self.writer.replace(BufWriter::with_capacity(0, closed));
        let flushed = writer.flush();
        let (Sink { target, error }, _) = writer.into_parts();
        (target, error.or(flushed.err()))
    }
}

/// Returns the target for `stream`, and whether that is a terminal.
fn stream(stream: impl Write + IsTerminal + 'static) -> (Target, bool) {
    match stream.is_terminal() {
        true => (Target::Stream(Box::new(Guarded::new(stream))), true),
        false => (Target::Stream(Box::new(stream)), false),
    }
}

/// Whether `path` is a regular file or none, as against a device, a pipe or an open descriptor.
fn is_replaceable(path: &Path) -> bool {
    let descriptors = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    !descriptors.iter().any(|descriptor| path.starts_with(descriptor))
        && fs::metadata(path).map_or(true, |metadata| metadata.is_file())
}

impl Sink {
    fn attempt<T>(
        &mut self,
        action: impl FnOnce(&mut dyn Write) -> io::Result<T>,
    ) -> io::Result<T> {
        let result = match &mut self.target {
            Target::Stream(stream) => action(stream),
            Target::Replacement(file) => action(file),
        };
        result.map_err(|error| {
            let kind = error.kind();
            if kind != io::ErrorKind::Interrupted {
                self.error.get_or_insert(error);
            }
            kind.into()
        })
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|target| target.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|target| target.flush())
    }
}

impl Write for Output {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.borrow_mut().write(bytes)
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.writer.borrow_mut().write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.borrow_mut().flush()
    }
}
