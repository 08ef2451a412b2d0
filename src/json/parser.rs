//! JSON text to blobs: one value, or a stream of them.

use std::fmt;
use std::io::Read;

use super::lexer::{Lexer, Position, Source, Stream};
use super::pack::{Options, Packing};
use super::utf16::AnyUnicode;
use crate::dynamic::sink::Sink;
use crate::error::{Error, fail};
use crate::limits::Limits;
use crate::scalar::calendar;
use crate::schema::Schema;
use crate::wire::buffer::ReadBuffer;
use crate::wire::frame::Framing;

/// Packs JSON text into blobs of one schema. See [the module](super) for an example.
#[derive(Clone, Debug)]
pub struct Parser {
    schema: Schema,
    framing: Framing,
    options: Options,
}

impl Parser {
    /// Returns a strict parser with the default limits and no checksum.
    pub fn new(schema: &Schema) -> Self {
        Self { schema: schema.clone(), framing: Framing::DEFAULT, options: Options::default() }
    }

    /// Sets whether each blob ends in a CRC-32C.
    #[must_use]
    pub fn checksum(mut self, checksum: bool) -> Self {
        self.framing.checksum = checksum;
        self
    }

    /// Sets the limits past which a value is refused.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.framing.limits = limits;
        self
    }

    /// Sets whether a field that the schema lacks is passed over, and a variant that it lacks
    /// becomes the enum's `@other` one. By default both are errors.
    #[must_use]
    pub fn ignore_unknown(mut self, ignore: bool) -> Self {
        self.options.ignore_unknown = ignore;
        self
    }

    /// Sets the offset, such as `Z`, `+01:00` or `-0500`, of timestamps that name none.
    ///
    /// # Errors
    /// Fails if `offset` is of another form.
    pub fn zone(mut self, offset: &str) -> Result<Self, Error> {
        self.options.zone = Some(calendar::parse_offset(offset.as_bytes())?);
        Ok(self)
    }

    /// Appends to `buffer` the blob of the one JSON value in `text`, which is UTF-8.
    ///
    /// # Errors
    /// Fails, with the line, column and field path, if the text is not one value
    /// of the schema. `buffer` is then as it was.
    pub fn pack_into(&self, text: impl AsRef<[u8]>, buffer: &mut Vec<u8>) -> Result<(), Error> {
        self.pack_only(text.as_ref(), buffer)
    }

    fn pack_only(&self, text: &[u8], buffer: &mut Vec<u8>) -> Result<(), Error> {
        let mut lexer = Lexer { source: text, position: Position::default(), longest: usize::MAX };
        let start = buffer.len();
        let mut pack = || {
            lexer.peek_past_marks()?;
            self.pack(&mut lexer, buffer)?;
            match lexer.peek()? {
                None => Ok(()),
                Some(_) => Err(lexer.unexpected("the end of the input")),
            }
        };
        pack().map_err(|error| lexer.locate(error)).inspect_err(|_| buffer.truncate(start))
    }

    /// Returns how many unknown variants became an `@other` one.
    fn pack(&self, lexer: &mut Lexer<impl Source>, buffer: &mut Vec<u8>) -> Result<u64, Error> {
        let mut packing = Packing { lexer, schema: &self.schema, options: self.options, others: 0 };
        Sink::value(&self.schema, self.framing, buffer, |sink, place| packing.value(sink, place))?;
        Ok(packing.others)
    }

    /// Returns a reader of the values in `input`.
    pub fn reader<R: Read>(&self, input: R) -> Reader<R> {
        Reader {
            input: AnyUnicode::new(input),
            state: State { parser: self.clone(), progress: Progress::default() },
        }
    }
}

/// Packs a stream of JSON values one at a time, holding no more than one token of its text.
///
/// The input is JSON Lines, any run of values, or an array of them, in UTF-8 or
/// UTF-16, with or without a byte-order mark. The reader buffers it, and never
/// waits for more than the next value.
///
/// ```
/// let schema = tuplewire::Registry::from_text("tuple T { n: u8 }")?.schema("T")?;
/// let input = "{\"n\": 1}\n{\"n\": 300}\n".as_bytes();
/// let (mut reader, mut blobs) = (tuplewire::json::Parser::new(&schema).reader(input), Vec::new());
/// assert!(reader.pack_next(&mut blobs)?);
/// assert_eq!(
///     reader.pack_next(&mut blobs).unwrap_err().to_string(),
///     "record 2, line 2, column 7: T.n: expected u8, found 300, which is out of range"
/// );
/// # Ok::<(), tuplewire::Error>(())
/// ```
pub struct Reader<R> {
    input: AnyUnicode<R>,
    state: State,
}

struct State {
    parser: Parser,
    progress: Progress,
}

#[derive(Default)]
struct Progress {
    buffer: ReadBuffer,
    position: Position,
    /// Inside an array of values: whether none of them has come yet.
    array: Option<bool>,
    records: u64,
    others: u64,
    failed: bool,
}

impl<R: Read> Reader<R> {
    /// Appends the next value's blob to `buffer`; returns `false` at the end of the input.
    ///
    /// # Errors
    /// As [`Parser::pack_into`], with the record's number too. An error ends the
    /// stream, since the start of the next value is then unknown.
    pub fn pack_next(&mut self, buffer: &mut Vec<u8>) -> Result<bool, Error> {
        self.state.pack_next(&mut self.input, buffer)
    }

    /// Returns how many values have been packed.
    pub fn records(&self) -> u64 {
        self.state.progress.records
    }

    /// Returns how many unknown variants in those values became an `@other` one.
    pub fn other_count(&self) -> u64 {
        self.state.progress.others
    }
}

impl State {
    fn pack_next(&mut self, input: &mut dyn Read, buffer: &mut Vec<u8>) -> Result<bool, Error> {
        let Self { parser, progress } = self;
        if progress.failed {
            return Err(fail!(Syntax, "the input cannot be read past an error"));
        }
        // A string of the largest body, with every byte as a `\u` escape.
        let longest = (parser.framing.limits.body as usize).saturating_mul(6).max(1 << 20);
        let source = Stream { buffer: &mut progress.buffer, input };
        let mut lexer = Lexer { source, position: std::mem::take(&mut progress.position), longest };
        let packed = match find_record(&mut lexer, &mut progress.array) {
            Ok(true) => parser.pack(&mut lexer, buffer).map(|others| {
                progress.others += others;
                true
            }),
            other => other,
        };
        let packed = packed.map_err(|error| lexer.locate(error).in_record(progress.records + 1));
        progress.position = lexer.position;
        progress.failed = packed.is_err();
        progress.records += u64::from(matches!(packed, Ok(true)));
        packed
    }
}

/// Moves to the start of the next value. No root is a list, so a `[` here holds values.
fn find_record(lexer: &mut Lexer<impl Source>, array: &mut Option<bool>) -> Result<bool, Error> {
    loop {
        if let Some(first) = array
            && lexer.next_item(first, b']')?
        {
            return Ok(true);
        }
        *array = None;
        match lexer.peek_past_marks()? {
            Some(b'[') => lexer.bump(),
            next => return Ok(next.is_some()),
        }
        *array = Some(true);
    }
}

impl<R> fmt::Debug for Reader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("parser", &self.state.parser).finish_non_exhaustive()
    }
}
