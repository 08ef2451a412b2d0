//! Values to JSON text.

mod text;
mod values;

use std::io::Write;

use self::text::{Overflow, Text};
use self::values::Printing;
use crate::dynamic::Value;
use crate::error::{Error, ErrorKind};
use crate::wire::validated;

/// Writes values as JSON. See [the module](super) for an example.
#[derive(Clone, Debug)]
pub struct Printer {
    style: Style,
    max_len: usize,
    pending: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Style {
    pretty: bool,
    quote_64: bool,
}

impl Default for Printer {
    fn default() -> Self {
        Self { style: Style::default(), max_len: 1 << 30, pending: Vec::new() }
    }
}

impl Printer {
    /// Returns a printer of one line a value, with bare integers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets whether each field and element gets an indented line of its own.
    #[must_use]
    pub fn pretty(mut self, pretty: bool) -> Self {
        self.style.pretty = pretty;
        self
    }

    /// Sets whether `u64`, `i64`, durations and timestamps that are written as counts go in
    /// quotes, for readers that hold numbers as floats. Quotes would change the variant of an
    /// untagged enum, so such a payload stays bare, and is an error if it is beyond 2<sup>53</sup>.
    #[must_use]
    pub fn quote_64(mut self, quote: bool) -> Self {
        self.style.quote_64 = quote;
        self
    }

    /// Sets the most text that one value may put in memory. The default is 1 GiB.
    #[must_use]
    pub fn max_len(mut self, bytes: usize) -> Self {
        self.max_len = bytes;
        self
    }

    /// Writes `value`, with no newline after it, in pieces and so with no limit.
    ///
    /// # Errors
    /// Fails if the output does, or if an untagged payload has no JSON of its own kind. That is so
    /// for a date outside the years 0 to 9999, and for an integer that [needs quotes](Self::quote_64).
    pub fn write(&mut self, value: Value<'_, '_>, output: &mut dyn Write) -> Result<(), Error> {
        self.pending.clear();
        self.style.print(value, &mut self.pending, Overflow::Write(output))
    }

    /// Appends `value` to `buffer`, with no newline after it.
    ///
    /// # Errors
    /// Fails past [`max_len`](Printer::max_len), if memory runs out, and on the payloads that
    /// [`write`](Self::write) refuses. `buffer` is then as it was.
    pub fn write_into(&self, value: Value<'_, '_>, buffer: &mut Vec<u8>) -> Result<(), Error> {
        let start = buffer.len();
        let overflow = Overflow::Grow { limit: start.saturating_add(self.max_len) };
        self.style.print(value, buffer, overflow).inspect_err(|_| buffer.truncate(start))
    }

    /// Returns `value` as text.
    ///
    /// # Errors
    /// As [`write_into`](Self::write_into).
    pub fn to_string(&self, value: Value<'_, '_>) -> Result<String, Error> {
        let mut text = Vec::new();
        self.write_into(value, &mut text)?;
        Ok(validated(String::from_utf8(text).ok()))
    }
}

impl Style {
    #[inline]
    fn print(
        self,
        value: Value<'_, '_>,
        buffer: &mut Vec<u8>,
        overflow: Overflow<'_>,
    ) -> Result<(), Error> {
        let printed = match self.pretty {
            true => self.print_in::<true>(value, buffer, overflow),
            false => self.print_in::<false>(value, buffer, overflow),
        };
        printed.map_err(|error| match error.kind() {
            ErrorKind::Value => error.under(value.ty.required().name().unwrap_or_default()),
            _ => error,
        })
    }

    #[inline]
    fn print_in<const PRETTY: bool>(
        self,
        value: Value<'_, '_>,
        buffer: &mut Vec<u8>,
        overflow: Overflow<'_>,
    ) -> Result<(), Error> {
        let text = Text::new(std::mem::take(buffer), 2 * value.bytes.len() + 128, overflow);
        let mut printing = Printing::<PRETTY>::new(text, self.quote_64);
        let printed = value.visit(&mut printing).and_then(|()| printing.text.finish());
        *buffer = printing.text.into_buffer();
        printed
    }
}
