//! JSON text to blobs: one value, or a stream of them.

use std::fmt;
use std::io::Read;
use std::sync::OnceLock;

use super::epoch::EpochUnit;
use super::lexer::{Lexer, Position, Window};
use super::lines::Lines;
use super::pack::{Dialect, Options, Packing, Reading};
use super::records::Records;
use super::tally::Tally;
use crate::dynamic::writer::Sink;
use crate::encoding::AsUtf8;
use crate::error::{Error, ErrorKind};
use crate::limits::Limits;
use crate::scalar::calendar;
use crate::schema::Schema;
use crate::schema::json_proto::WellKnown;
use crate::schema::json_shape::JsonKind;
use crate::schema::type_ref::TypeRef;
use crate::wire::blob_writer::Framing;

/// Packs JSON text into blobs of one schema. See [the module](super) for an example.
#[derive(Clone, Debug)]
pub struct Parser {
    schema: Schema,
    framing: Framing,
    options: Options,
    /// Whether the schema holds a type from Protocol Buffers. Only an error asks.
    has_import: OnceLock<bool>,
}

impl Parser {
    /// Returns a strict parser with the default limits and no checksum.
    pub fn new(schema: &Schema) -> Self {
        let (options, has_import) = Default::default();
        Self { schema: schema.clone(), framing: Framing::DEFAULT, options, has_import }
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

    /// Sets whether a key that matches no field exactly may match the one field that differs from
    /// it only in letter case, underscores and hyphens.
    #[must_use]
    pub fn ignore_case(mut self, ignore: bool) -> Self {
        self.options.ignore_case = ignore;
        self
    }

    /// Sets whether the input is in Avro's JSON encoding, which wraps each branch of a union in an
    /// object, and spells bytes, `fixed` and decimals with a character for each byte.
    #[must_use]
    pub fn avro_json(self, is_avro: bool) -> Self {
        self.dialect(Dialect::Avro, is_avro)
    }

    /// Sets whether the input is the JSON that Protocol Buffers prints, for a schema that
    /// `schema import` made. Turning this on turns [`avro_json`](Self::avro_json) off, and the
    /// other way round.
    ///
    /// ```
    /// use tuplewire::{Registry, json};
    ///
    /// let schema = Registry::from_text("tuple T { max_age: duration<ms> }")?.schema("T")?;
    /// let mut blob = Vec::new();
    /// json::Parser::new(&schema).proto_json(true).pack_into(r#"{"maxAge": "1.5s"}"#, &mut blob)?;
    /// assert_eq!(json::Printer::new().to_string(schema.view(&blob)?)?, r#"{"max_age":1500}"#);
    /// # Ok::<(), tuplewire::Error>(())
    /// ```
    #[must_use]
    pub fn proto_json(self, is_proto: bool) -> Self {
        self.dialect(Dialect::Proto, is_proto)
    }

    fn dialect(mut self, dialect: Dialect, is_on: bool) -> Self {
        if is_on {
            self.options.dialect = dialect;
        } else if self.options.dialect == dialect {
            self.options.dialect = Dialect::Plain;
        }
        self
    }

    /// Sets whether the text of `bytes` is hex, in either letter case. By default it is base64.
    #[must_use]
    pub fn hex_bytes(mut self, is_hex: bool) -> Self {
        self.options.hex_bytes = is_hex;
        self
    }

    /// Sets whether a value may follow the prefix that Confluent's serializers write, which is a
    /// zero and four bytes of a schema's id. The prefix is dropped.
    #[must_use]
    pub fn strip_confluent(mut self, strip: bool) -> Self {
        self.options.strip_confluent = strip;
        self
    }

    /// Sets the unit of the numbers that stand for timestamps and dates. With any unit but
    /// [`Field`](EpochUnit::Field), they may have a fraction, and a date must be a midnight in UTC.
    ///
    /// By default a number counts its field's own unit. It is then refused if that gives a time
    /// outside the years 1971 to 2200, and another unit gives one inside them.
    #[must_use]
    pub fn time_unit(mut self, unit: EpochUnit) -> Self {
        self.options.time_unit = Some(unit);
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
        self.pack_text(text.as_ref(), buffer, None)
    }

    /// As [`pack_into`](Self::pack_into), and adds what it let pass to `tally`.
    ///
    /// # Errors
    /// As `pack_into`.
    pub fn pack_tallied(
        &self,
        text: &[u8],
        buffer: &mut Vec<u8>,
        tally: &mut Tally,
    ) -> Result<(), Error> {
        let packed = self.pack_text(text, buffer, Some(tally));
        tally.settle(packed.is_ok());
        packed
    }

    fn pack_text(
        &self,
        text: &[u8],
        buffer: &mut Vec<u8>,
        tally: Option<&mut Tally>,
    ) -> Result<(), Error> {
        self.check_annotations()?;
        let mut lexer = Lexer { source: text, position: Position::default(), longest: usize::MAX };
        let start = buffer.len();
        let packed = lexer.peek_past_marks().and_then(|_| self.pack(&mut lexer, buffer, tally));
        let packed = packed.and_then(|()| lexer.expect_end("input"));
        packed.map_err(|error| lexer.locate(error)).inspect_err(|_| buffer.truncate(start))
    }

    /// Fails if the annotations that this dialect reads are disputed.
    #[inline]
    fn check_annotations(&self) -> Result<(), Error> {
        match self.options.dialect {
            Dialect::Proto => self.schema.expect_undisputed(),
            _ => self.schema.check_json_shape(),
        }
    }

    fn pack(
        &self,
        lexer: &mut Lexer<impl Window>,
        buffer: &mut Vec<u8>,
        tally: Option<&mut Tally>,
    ) -> Result<(), Error> {
        if self.options.strip_confluent {
            lexer.skip_confluent_prefix()?;
        }
        let reading = Reading { schema: &self.schema, options: self.options, tally };
        let mut packing = Packing { lexer, reading };
        Sink::value(&self.schema, self.framing, buffer, |sink, place| packing.value(sink, place))
            .map_err(|error| self.suggest_dialect(error))
    }

    /// Says that the type is or holds an import, if another dialect might settle `error`.
    #[cold]
    fn suggest_dialect(&self, error: Error) -> Error {
        let is_imported =
            |ty: TypeRef<'_>| ty.is_oneof() || ty.members().any(|it| it.number().is_some());
        let may_help = self.options.dialect == Dialect::Plain
            && error.kind() == ErrorKind::Value
            && !error.message().contains("out of range")
            && *self.has_import.get_or_init(|| self.schema.types().any(is_imported));
        if !may_help {
            return error;
        }
        let message = format!("{}; the input may be Protocol Buffers' JSON", error.message());
        error.with_message(message)
    }

    /// Returns a reader of the values in `input`.
    pub fn reader<R: Read>(&self, input: R) -> Reader<R> {
        let (Limits { body, depth, .. }, root) = (self.framing.limits, self.schema.ty());
        // A string of the largest body, with every byte as a `\u` escape.
        let longest = (body as usize).saturating_mul(6).max(1 << 20);
        let is_array = root.set.is_written_as(root.ty.kind, JsonKind::Array)
            || self.options.dialect == Dialect::Proto
                && matches!(WellKnown::of(root), Some(WellKnown::Value | WellKnown::ListValue));
        let records = Records::new((longest, depth.saturating_add(1)), !is_array);
        Reader {
            input: AsUtf8::new(input),
            state: State { parser: self.clone(), records, tally: Tally::new(), skipped: 0 },
        }
    }
}

/// Packs a stream of JSON values one at a time. Of its text, it holds one token, or the part of an
/// object that comes before its tag.
///
/// The input is JSON Lines, any run of values, or an array of them, in UTF-8 or
/// UTF-16, with or without a byte-order mark. The reader buffers it, and never
/// waits for more than the next value. If the schema's type can be written as an
/// array, an array at the top is one value.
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
    input: AsUtf8<R>,
    state: State,
}

struct State {
    parser: Parser,
    records: Records,
    tally: Tally,
    skipped: u64,
}

impl<R: Read> Reader<R> {
    /// Sets whether the input is JSON Lines in which an error ends only its line. Call it before
    /// reading. Input whose first value spans lines, or is an array of records, is then refused.
    ///
    /// ```
    /// let schema = tuplewire::Registry::from_text("tuple T { n: u8 }")?.schema("T")?;
    /// let input = "restarting\n{\"n\": 1}\n".as_bytes();
    /// let mut reader = tuplewire::json::Parser::new(&schema).reader(input).skip_bad(true);
    /// assert!(reader.pack_next(&mut Vec::new()).is_err());
    /// assert_eq!(reader.rejected(), Some(&b"restarting\n"[..]));
    /// assert!(reader.pack_next(&mut Vec::new())?);
    /// # Ok::<(), tuplewire::Error>(())
    /// ```
    #[must_use]
    pub fn skip_bad(mut self, skip: bool) -> Self {
        self.state.records.lines =
            skip.then(|| Lines::new(self.state.parser.options.strip_confluent));
        self
    }

    /// Appends the next value's blob to `buffer`; returns `false` at the end of the input.
    ///
    /// # Errors
    /// As [`Parser::pack_into`], with the record's number too. Unless there is a
    /// [rejected](Self::rejected) line, an error ends the stream, since the start of the next value
    /// is then unknown.
    pub fn pack_next(&mut self, buffer: &mut Vec<u8>) -> Result<bool, Error> {
        self.state.pack_next(&mut self.input, buffer)
    }

    /// Returns the line that the last call failed on, as UTF-8 and with its line end, if
    /// [`skip_bad`](Self::skip_bad) lets the stream go on after it.
    pub fn rejected(&self) -> Option<&[u8]> {
        self.state.records.rejected.as_ref().map(|line| &*line.text)
    }

    /// Returns how many values have been packed.
    pub fn records(&self) -> u64 {
        self.state.records.count
    }

    /// Returns what was passed over, replaced or doubted in those values.
    pub fn tally(&self) -> &Tally {
        &self.state.tally
    }
}

impl State {
    fn pack_next(&mut self, input: &mut dyn Read, buffer: &mut Vec<u8>) -> Result<bool, Error> {
        let (Self { parser, records, tally, skipped }, start) = (self, buffer.len());
        parser.check_annotations()?;
        let packed = records.next(input, |lexer| parser.pack(lexer, buffer, Some(tally)));
        tally.settle(packed.is_ok());
        packed.map_err(|error| {
            buffer.truncate(start);
            // What is wrong with the schema is wrong for every line.
            records.rejected.take_if(|_| error.kind() == ErrorKind::Schema);
            *skipped += 1;
            error.in_record(records.count + *skipped)
        })
    }
}

impl<R> fmt::Debug for Reader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("parser", &self.state.parser).finish_non_exhaustive()
    }
}

/// Leaves out the quick lanes, for tests that compare the general parser with them.
#[must_use]
pub fn without_quick_lanes(mut parser: Parser) -> Parser {
    parser.options.is_general = true;
    parser
}
