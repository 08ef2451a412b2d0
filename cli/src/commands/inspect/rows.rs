//! The rows of a dump: a range of the stream, its bytes, its field and its value.

use std::fmt::Display;
use std::io::{self, Write};
use std::ops::Range;

use crate::io::Output;
use crate::report::{Escaped, Palette};

const BYTES_A_ROW: usize = 8;
const HEX_WIDTH: usize = 3 * BYTES_A_ROW - 1;

/// A longer range is cut; its value says what is in it.
const MOST_ROWS: usize = 4;

/// A longer name pushes its own value to the right, not every other.
const MOST_NAME_WIDTH: usize = 40;

/// Lays out the bytes of one blob, or of what there is of it.
pub struct Rows<'a> {
    output: &'a mut Output,
    bytes: &'a [u8],
    /// The offset of `bytes` in the stream.
    start: u64,
    offset_width: usize,
    name_width: usize,
    /// How many of the bytes have been shown.
    shown: usize,
}

impl<'a> Rows<'a> {
    pub fn new(output: &'a mut Output, bytes: &'a [u8], start: u64, name_width: usize) -> Self {
        let offset_width = (start + bytes.len() as u64).to_string().len();
        Self {
            output,
            bytes,
            start,
            offset_width,
            name_width: name_width.min(MOST_NAME_WIDTH),
            shown: 0,
        }
    }

    /// Shows a field of the schema.
    pub fn field(&mut self, range: Range<usize>, name: &str, value: &str) -> io::Result<()> {
        let Palette { name: style, .. } = self.output.palette();
        self.range(
            range,
            format_args!("{style}{}{style:#}{}{}", Escaped(name), self.gap(name), Escaped(value)),
        )
    }

    /// Shows bytes that only serve to find or check the fields.
    pub fn structure(
        &mut self,
        range: Range<usize>,
        name: &str,
        what: impl Display,
    ) -> io::Result<()> {
        let Palette { faint, .. } = self.output.palette();
        self.range(range, format_args!("{faint}{}{}{what}{faint:#}", Escaped(name), self.gap(name)))
    }

    fn gap(&self, name: &str) -> String {
        " ".repeat(self.name_width.saturating_sub(name.chars().count()) + 2)
    }

    fn range(&mut self, range: Range<usize>, text: impl Display) -> io::Result<()> {
        let bytes = self.bytes.get(range.clone()).unwrap_or_default();
        let (from, to) = (self.start + range.start as u64, self.start + range.end as u64);
        let (width, indent) = (self.offset_width, self.indent());
        let mut rows = bytes.chunks(BYTES_A_ROW);
        let first = hex(rows.next().unwrap_or_default());
        let line = format!("  {from:>width$}..{to:<width$}  {first:HEX_WIDTH$}  {text}");
        writeln!(self.output, "{}", line.trim_end())?;
        for row in rows.by_ref().take(MOST_ROWS - 1) {
            writeln!(self.output, "{:indent$}{}", "", hex(row))?;
        }
        if rows.len() > 0 {
            writeln!(
                self.output,
                "{:indent$}… {} more",
                "",
                bytes.len() - MOST_ROWS * BYTES_A_ROW
            )?;
        }
        self.shown = range.end;
        Ok(())
    }

    /// The column in which the bytes start.
    fn indent(&self) -> usize {
        2 * self.offset_width + 6
    }

    /// Points at the byte at `offset` in the stream, or just past the last if it is missing.
    pub fn mark(&mut self, offset: u64, message: &str) -> io::Result<()> {
        let at = usize::try_from(offset.saturating_sub(self.start))
            .unwrap_or(usize::MAX)
            .min(self.bytes.len());
        let from = if at == self.bytes.len() {
            at.saturating_sub(BYTES_A_ROW - 1).max(self.shown.min(at))
        } else {
            at
        };
        if self.shown < from {
            self.structure(self.shown..from, "", "(not read)")?;
        }
        self.range(from..self.bytes.len().min(from + BYTES_A_ROW), "")?;
        let (Palette { bad, .. }, indent) =
            (self.output.palette(), self.indent() + 3 * (at - from));
        writeln!(self.output, "{:indent$}{bad}^^ {}{bad:#}", "", Escaped(message))
    }
}

fn hex(bytes: &[u8]) -> String {
    let digit = |value: u8| char::from(b"0123456789abcdef"[usize::from(value)]);
    bytes.iter().flat_map(|byte| [' ', digit(byte >> 4), digit(byte & 15)]).skip(1).collect()
}
