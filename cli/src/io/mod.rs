//! A command's input and output: files or the standard streams.

mod files;
mod input;
mod output;
mod progress;
mod sniff;
mod terminal;

pub use files::{exclude_writers, is_same_file, refuse_overwrite};
pub use input::Input;
pub use output::Output;

/// What a stream is meant to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Blobs,
    /// JSON coming in; JSON or any other text going out.
    Text,
    /// Lines of any bytes, coming in.
    Lines,
}

/// The size of the input's and the output's buffer.
const BUFFER_LEN: usize = 128 << 10;

/// Opens a standard stream as a file, which has a length and no line buffer of its own.
#[cfg(unix)]
fn as_file(stream: &impl std::os::fd::AsFd) -> Option<std::fs::File> {
    stream.as_fd().try_clone_to_owned().ok().map(Into::into)
}

#[cfg(not(unix))]
fn as_file<T>(_: &T) -> Option<std::fs::File> {
    None
}
