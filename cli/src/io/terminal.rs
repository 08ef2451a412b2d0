//! Keeping users' text from driving a terminal.

use std::io::{self, Write};

use crate::report::drives_terminal;

/// Writes as `\uXXXX` each character that JSON leaves bare, but that would drive a terminal.
///
/// In JSON such a character stands only in a string, so the text keeps its meaning. Characters
/// below the space pass: JSON escapes them itself, and colours are made of them.
pub(super) struct Guarded<W> {
    terminal: W,
    /// The start of a character whose end is in the next write.
    pending: Vec<u8>,
}

impl<W> Guarded<W> {
    pub(super) fn new(terminal: W) -> Self {
        Self { terminal, pending: Vec::new() }
    }
}

impl<W: Write> Write for Guarded<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = [&std::mem::take(&mut self.pending), bytes].concat();
        let mut shown = Vec::with_capacity(text.len());
        for chunk in text.utf8_chunks() {
            if !self.pending.is_empty() {
                shown.extend("\u{FFFD}".as_bytes());
            }
            for c in chunk.valid().chars() {
                match c {
                    ' '.. if drives_terminal(c) => write!(shown, "\\u{:04x}", u32::from(c))?,
                    _ => write!(shown, "{c}")?,
                }
            }
            self.pending = chunk.invalid().into();
        }
        self.terminal.write_all(&shown)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.terminal.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_may_be_cut_anywhere() {
        let mut guarded = Guarded::new(Vec::new());
        for byte in "é\u{9b}\u{202e}東\n".bytes() {
            guarded.write_all(&[byte]).unwrap();
        }
        assert_eq!(String::from_utf8(guarded.terminal).unwrap(), "é\\u009b\\u202e東\n");
    }
}
