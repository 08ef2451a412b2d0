//! Values to JSON text.

use std::io::Write;

use ::base64::Engine;

use crate::dynamic::writer::containers::under_key;
use crate::dynamic::{Data, Fields, Value};
use crate::error::{Error, ErrorKind, fail};
use crate::json_text;
use crate::scalar::base64;
use crate::scalar::{Text, calendar, decimal};
use crate::schema::json_shape::JsonShape;
use crate::schema::model::Decl;
use crate::wire::validated;

/// How much text waits before it is written out. A multiple of 3, so that
/// pieces of base64 this long need no padding.
const PIECE: usize = 3 << 14;

/// An `f64` holds every integer up to this one.
const MOST_EXACT: u64 = 1 << f64::MANTISSA_DIGITS;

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
        let mut run = Run {
            style: self.style,
            text: &mut self.pending,
            full: PIECE,
            overflow: Overflow::Write(output),
            level: 0,
        };
        run.root(value)?;
        run.make_room()
    }

    /// Appends `value` to `buffer`, with no newline after it.
    ///
    /// # Errors
    /// Fails past [`max_len`](Printer::max_len), if memory runs out, and on the payloads that
    /// [`write`](Self::write) refuses. `buffer` is then as it was.
    pub fn write_into(&self, value: Value<'_, '_>, buffer: &mut Vec<u8>) -> Result<(), Error> {
        let start = buffer.len();
        let limit = start.saturating_add(self.max_len);
        let (full, overflow) = (limit.min(start + PIECE), Overflow::Grow { limit });
        let written = Run { style: self.style, text: buffer, full, overflow, level: 0 }.root(value);
        written.inspect_err(|_| buffer.truncate(start))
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

struct Run<'a, 'w> {
    style: Style,
    text: &'a mut Vec<u8>,
    /// Past this length, the text overflows.
    full: usize,
    overflow: Overflow<'w>,
    level: usize,
}

enum Overflow<'w> {
    Write(&'w mut dyn Write),
    /// The buffer grows, up to this length.
    Grow {
        limit: usize,
    },
}

impl Run<'_, '_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push(&mut self, bytes: &[u8]) {
        self.text.extend_from_slice(bytes);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check_room(&mut self) -> Result<(), Error> {
        if self.text.len() > self.full { self.make_room() } else { Ok(()) }
    }

    fn make_room(&mut self) -> Result<(), Error> {
        /// More than is written between two checks, which is at most a piece with all of it escaped.
        const SLACK: usize = 7 * PIECE;
        let len = self.text.len();
        match &mut self.overflow {
            Overflow::Write(output) => {
                output.write_all(self.text).map_err(Error::io)?;
                self.text.clear();
            }
            Overflow::Grow { limit } if len > *limit => {
                return Err(fail!(Limit, "the JSON would be longer than the limit allows"));
            }
            // Growing here, ahead of need, makes a lack of memory an error and not an abort.
            Overflow::Grow { limit } => {
                self.text.try_reserve(SLACK + PIECE).map_err(|_| {
                    fail!(Limit, "there is no memory for more than {len} bytes of JSON")
                })?;
                self.full = (self.text.capacity() - SLACK).min(*limit);
            }
        }
        Ok(())
    }

    #[inline]
    fn root(&mut self, value: Value<'_, '_>) -> Result<(), Error> {
        let name = || value.ty.required().name().unwrap_or_default();
        self.value(value).map_err(|error| placed(error, |error| error.under(name())))
    }

    fn value(&mut self, value: Value<'_, '_>) -> Result<(), Error> {
        let quoted = self.style.quote_64 && value.ty.required().size() == Some(8);
        match value.get() {
            Data::Null => self.push(b"null"),
            Data::Bool(value) => self.push(if value { b"true" } else { b"false" }),
            Data::Unsigned(number) => self.integer(number, quoted),
            Data::Signed(number) | Data::Duration(number, _) => self.integer(number, quoted),
            Data::F32(number) if number.is_finite() => {
                self.push(zmij::Buffer::new().format_finite(number).as_bytes())
            }
            Data::F64(number) if number.is_finite() => {
                self.push(zmij::Buffer::new().format_finite(number).as_bytes())
            }
            Data::F32(number) => self.quoted(float_word(number.into())),
            Data::F64(number) => self.quoted(float_word(number)),
            Data::Uuid(uuid) => self.quoted(uuid.text().as_bytes()),
            Data::Date(date) => {
                self.time(calendar::date_text(date.days().into()), date.days().into(), false)
            }
            Data::Timestamp(count, unit) => {
                self.time(calendar::timestamp_text(count, unit), count, quoted)
            }
            Data::Decimal(mantissa, scale) => {
                self.quoted(decimal::text(mantissa, scale).as_bytes())
            }
            Data::String(text) => self.string(text.as_bytes())?,
            Data::Bytes(bytes) => self.bytes(bytes)?,
            Data::List(items) => self.each(*b"[]", items.enumerate(), |run, (index, item)| {
                run.value(item).map_err(|error| placed(error, |error| error.in_item(index)))
            })?,
            Data::Tuple(fields) => match value.ty.required().json_shape() {
                Some(JsonShape::Positional) => self.positional(fields)?,
                _ => self.each(*b"{}", fields, Self::member)?,
            },
            Data::Variant(name, payload) => {
                self.variant(validated(value.ty.required().decl()), name, payload)?
            }
            Data::Map(entries) => self.each(*b"{}", entries, |run, (key, value)| {
                match key.integer() {
                    Some(number) => run.integer(number, true),
                    None => run.string(key.bytes)?,
                }
                run.after_key(value).map_err(|error| in_entry(error, key))
            })?,
        }
        self.check_room()
    }

    #[inline(never)]
    fn variant(
        &mut self,
        decl: &Decl,
        name: &str,
        payload: Option<Value<'_, '_>>,
    ) -> Result<(), Error> {
        match (&decl.json.shape, payload) {
            (JsonShape::Tagged(tag), _) => {
                let fields = payload.and_then(|tuple| Some(tuple.fields(tuple.ty.named_id()?)));
                self.tagged((tag, name), fields.into_iter().flatten())
            }
            (JsonShape::Adjacent(tag, data), _) => {
                self.tagged((tag, name), payload.map(|payload| (&**data, payload)).into_iter())
            }
            (_, None) => self.string(name.as_bytes()),
            (JsonShape::Untagged, Some(payload)) => {
                self.untagged(payload).map_err(|error| in_member(error, name))
            }
            (_, Some(payload)) => self.each(*b"{}", [(name, payload)], Self::member),
        }
    }

    #[inline(never)]
    fn positional(&mut self, fields: Fields<'_, '_>) -> Result<(), Error> {
        self.each(*b"[]", fields, |run, (name, value)| {
            run.value(value).map_err(|error| in_member(error, name))
        })
    }

    /// Writes a payload as the kind of JSON that is usual for its type, since a reader takes any
    /// other kind for another variant.
    fn untagged(&mut self, payload: Value<'_, '_>) -> Result<(), Error> {
        match payload.get() {
            Data::Unsigned(number) => self.untagged_integer(number, number)?,
            Data::Signed(number) | Data::Duration(number, _) => {
                self.untagged_integer(number, number.unsigned_abs())?
            }
            Data::F32(number) if !number.is_finite() => self.push(float_word(number.into())),
            Data::F64(number) if !number.is_finite() => self.push(float_word(number)),
            Data::Date(date) => match calendar::four_digit_date(date.days().into()) {
                Some(text) => self.quoted(text.as_bytes()),
                None => {
                    return Err(fail!(
                        Value,
                        "an untagged enum cannot write a date outside the years 0 to 9999, which \
                         is a number and no string"
                    ));
                }
            },
            Data::Timestamp(count, unit) => {
                self.time(calendar::timestamp_text(count, unit), count, true)
            }
            _ => self.value(payload)?,
        }
        Ok(())
    }

    fn untagged_integer(&mut self, number: impl itoa::Integer, size: u64) -> Result<(), Error> {
        if self.style.quote_64 && size > MOST_EXACT {
            return Err(fail!(
                Value,
                "an untagged enum cannot put an integer in quotes, and a reader that holds numbers \
                 as floats would round this one, which is beyond 2^53"
            ));
        }
        self.integer(number, false);
        Ok(())
    }

    /// Writes an object of a tag with its variant's name, and then `members`.
    fn tagged<'s, 'b>(
        &mut self,
        (tag, name): (&str, &str),
        members: impl Iterator<Item = (&'s str, Value<'s, 'b>)>,
    ) -> Result<(), Error> {
        self.each(*b"{}", [None].into_iter().chain(members.map(Some)), |run, member| {
            let Some(member) = member else {
                run.string(tag.as_bytes())?;
                run.colon();
                return run.string(name.as_bytes());
            };
            run.member(member)
        })
    }

    #[inline]
    fn quoted(&mut self, plain: &[u8]) {
        self.text.push(b'"');
        self.push(plain);
        self.text.push(b'"');
    }

    #[inline]
    fn integer(&mut self, number: impl itoa::Integer, quoted: bool) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(number).as_bytes();
        if quoted { self.quoted(digits) } else { self.push(digits) }
    }

    fn time(&mut self, text: Option<Text>, count: i64, quoted: bool) {
        match text {
            Some(text) => self.quoted(text.as_bytes()),
            None => self.integer(count, quoted),
        }
    }

    #[inline]
    fn string(&mut self, text: &[u8]) -> Result<(), Error> {
        self.text.push(b'"');
        for mut piece in text.chunks(PIECE) {
            loop {
                let (plain, rest) = piece.split_at(json_text::plain_len(piece));
                self.push(plain);
                let Some((&special, rest)) = rest.split_first() else { break };
                json_text::push_escape(special, self.text);
                piece = rest;
            }
            self.check_room()?;
        }
        self.text.push(b'"');
        Ok(())
    }

    fn bytes(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.text.push(b'"');
        for piece in bytes.chunks(PIECE) {
            let start = self.text.len();
            self.text.resize(start + piece.len().div_ceil(3) * 4, 0);
            validated(base64::WRITER.encode_slice(piece, &mut self.text[start..]).ok());
            self.check_room()?;
        }
        self.text.push(b'"');
        Ok(())
    }

    #[inline]
    fn member(&mut self, (name, value): (&str, Value<'_, '_>)) -> Result<(), Error> {
        self.string(name.as_bytes())?;
        self.after_key(value).map_err(|error| in_member(error, name))
    }

    #[inline]
    fn after_key(&mut self, value: Value<'_, '_>) -> Result<(), Error> {
        self.colon();
        self.value(value)
    }

    #[inline]
    fn colon(&mut self) {
        self.text.push(b':');
        if self.style.pretty {
            self.text.push(b' ');
        }
    }

    #[inline]
    fn new_line(&mut self) {
        if self.style.pretty {
            self.text.push(b'\n');
            self.text.resize(self.text.len() + 2 * self.level, b' ');
        }
    }

    fn each<T>(
        &mut self,
        [open, close]: [u8; 2],
        items: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Self, T) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.text.push(open);
        self.level += 1;
        let mut any = false;
        for item in items {
            if std::mem::replace(&mut any, true) {
                self.text.push(b',');
            }
            self.new_line();
            write(self, item)?;
        }
        self.level -= 1;
        if any {
            self.new_line();
        }
        self.text.push(close);
        Ok(())
    }
}

/// Returns the word for a float that is not finite.
fn float_word(number: f64) -> &'static [u8] {
    match number {
        f64::INFINITY => b"Infinity",
        f64::NEG_INFINITY => b"-Infinity",
        _ => b"NaN",
    }
}

/// Lets `step` add to the path of an error in a value. A full or failed output has no path.
#[cold]
fn placed(error: Error, step: impl FnOnce(Error) -> Error) -> Error {
    if error.kind() == ErrorKind::Value { step(error) } else { error }
}

#[cold]
fn in_member(error: Error, name: &str) -> Error {
    placed(error, |error| error.in_field(name))
}

#[cold]
fn in_entry(error: Error, key: Value<'_, '_>) -> Error {
    placed(error, |error| under_key(error, validated(key.ty.ty.kind.key_order()), key.bytes))
}
