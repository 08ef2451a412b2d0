//! The visitor that spells each value as JSON.

use super::text::Text;
use crate::dynamic::visitor::{Step, Visitor};
use crate::error::{Error, ErrorKind, fail};
use crate::scalar::time::{Date, TimeUnit};
use crate::scalar::uuid::Uuid;
use crate::scalar::{calendar, decimal};
use crate::schema::json_key::Key;
use crate::schema::json_shape::JsonShape;
use crate::schema::member::MemberRef;
use crate::schema::plan::Operation;
use crate::schema::type_ref::TypeRef;
use crate::wire::validated;

/// An `f64` holds every integer up to this one.
const MOST_EXACT: u64 = 1 << f64::MANTISSA_DIGITS;

type Printed = Result<(), Error>;

/// The printing of one value. If `PRETTY`, each field and element gets a line of its own.
pub(super) struct Printing<'w, const PRETTY: bool> {
    pub(super) text: Text<'w>,
    quote_64: bool,
    next: Next,
    /// Whether the object that is open has a tag, and will get no fields.
    has_lone_tag: bool,
    /// How many brackets are open, which matters only if `PRETTY`.
    level: usize,
}

/// What is special about the next value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    Usual,
    /// It is a map's key, so an integer goes in quotes.
    Key,
    /// It is a scalar in an untagged enum. A reader tells the variant by the kind of JSON, so it
    /// must have the kind that is usual for its type.
    Untagged,
    /// It is a tuple whose fields stand beside a tag, in an object that is already open.
    BesideTag,
}

fn is_positional(ty: TypeRef<'_>) -> bool {
    matches!(ty.json_shape(), Some(JsonShape::Positional))
}

impl<'w, const PRETTY: bool> Printing<'w, PRETTY> {
    #[inline]
    pub(super) fn new(text: Text<'w>, quote_64: bool) -> Self {
        Self { text, quote_64, next: Next::Usual, has_lone_tag: false, level: 0 }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn open(&mut self, bracket: u8) -> Printed {
        self.level += usize::from(PRETTY);
        self.text.put_byte(bracket)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn close(&mut self, bracket: u8, is_empty: bool) -> Printed {
        self.level -= usize::from(PRETTY);
        if !is_empty {
            self.new_line()?;
        }
        self.text.put_byte(bracket)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn new_line(&mut self) -> Printed {
        if PRETTY {
            self.text.put_byte(b'\n')?;
            self.text.put_spaces(2 * self.level)?;
        }
        Ok(())
    }

    /// Starts an element of an array, or a member of an object.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn item(&mut self, is_first: bool) -> Printed {
        self.text.put_start(b",", usize::from(!is_first))?;
        self.new_line()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn colon(&mut self) -> Printed {
        self.text.put_start(b": ", 1 + usize::from(PRETTY))
    }

    /// Starts a member of an object.
    #[inline(never)]
    fn key(&mut self, name: &str, is_first: bool) -> Printed {
        self.item(is_first)?;
        self.text.put_string(name.as_bytes())?;
        self.colon()
    }

    /// Opens an object whose first member is `tag`, with the name of `variant`.
    fn tag(&mut self, tag: &str, variant: MemberRef<'_>) -> Printed {
        self.open(b'{')?;
        self.key(tag, true)?;
        self.text.put_string(variant.name().as_bytes())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn integer(&mut self, is_negative: bool, magnitude: u64, is_64_bits: bool) -> Printed {
        if self.next == Next::Key || is_64_bits && self.quote_64 {
            return self.quoted_integer(is_negative, magnitude);
        }
        self.text.put_integer(is_negative, magnitude)
    }

    #[inline(never)]
    fn quoted_integer(&mut self, is_negative: bool, magnitude: u64) -> Printed {
        match self.next {
            Next::Untagged if magnitude > MOST_EXACT => Err(fail!(
                Value,
                "an untagged enum cannot put an integer in quotes, and a reader that holds numbers \
                 as floats would round this one, which is beyond 2^53"
            )),
            Next::Untagged => self.text.put_integer(is_negative, magnitude),
            _ => self.in_quotes(|text| text.put_integer(is_negative, magnitude)),
        }
    }

    fn in_quotes(&mut self, put: impl FnOnce(&mut Text<'w>) -> Printed) -> Printed {
        self.text.put_byte(b'"')?;
        put(&mut self.text)?;
        self.text.put_byte(b'"')
    }

    #[inline(never)]
    fn finite(&mut self, number: impl zmij::Float) -> Printed {
        self.text.put(zmij::Buffer::new().format_finite(number).as_bytes())
    }

    #[cold]
    fn not_finite(&mut self, number: f64) -> Printed {
        let word: &[u8] = match number {
            f64::INFINITY => b"Infinity",
            f64::NEG_INFINITY => b"-Infinity",
            _ => b"NaN",
        };
        match self.next {
            Next::Untagged => self.text.put(word),
            _ => self.in_quotes(|text| text.put(word)),
        }
    }
}

impl<'s, const PRETTY: bool> Visitor<'s, '_> for Printing<'_, PRETTY> {
    type Error = Error;
    const NEEDS_STR: bool = false;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn null(&mut self) -> Printed {
        self.text.put_start(b"null", 4)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn bool(&mut self, value: bool) -> Printed {
        const WORDS: [[u8; 8]; 2] = [*b"false   ", *b"true    "];
        self.text.put_start(&WORDS[usize::from(value)], 5 - usize::from(value))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn u32(&mut self, value: u32) -> Printed {
        self.integer(false, value.into(), false)
    }

    #[inline]
    fn u64(&mut self, value: u64) -> Printed {
        self.integer(false, value, true)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn i32(&mut self, value: i32) -> Printed {
        self.integer(value < 0, value.unsigned_abs().into(), false)
    }

    #[inline]
    fn i64(&mut self, value: i64) -> Printed {
        self.integer(value < 0, value.unsigned_abs(), true)
    }

    #[inline]
    fn f32(&mut self, value: f32) -> Printed {
        if value.is_finite() { self.finite(value) } else { self.not_finite(value.into()) }
    }

    #[inline]
    fn f64(&mut self, value: f64) -> Printed {
        if value.is_finite() { self.finite(value) } else { self.not_finite(value) }
    }

    #[inline(never)]
    fn uuid(&mut self, value: Uuid) -> Printed {
        self.text.put_quoted(&value.text())
    }

    #[inline(never)]
    fn date(&mut self, value: Date) -> Printed {
        let (days, is_untagged) = (value.days().into(), self.next == Next::Untagged);
        match if is_untagged { calendar::four_digit_date(days) } else { calendar::date_text(days) }
        {
            Some(text) => self.text.put_quoted(&text),
            None if is_untagged => Err(fail!(
                Value,
                "an untagged enum cannot write a date outside the years 0 to 9999, which is a \
                 number and no string"
            )),
            None => self.i32(value.days()),
        }
    }

    #[inline(never)]
    fn timestamp(&mut self, count: i64, unit: TimeUnit) -> Printed {
        match calendar::timestamp_text(count, unit) {
            Some(text) => self.text.put_quoted(&text),
            None if self.next == Next::Untagged => {
                self.in_quotes(|text| text.put_integer(count < 0, count.unsigned_abs()))
            }
            None => self.i64(count),
        }
    }

    #[inline]
    fn duration(&mut self, count: i64, _: TimeUnit) -> Printed {
        self.i64(count)
    }

    #[inline(never)]
    fn decimal(&mut self, mantissa: i128, scale: u8) -> Printed {
        self.text.put_quoted(&decimal::text(mantissa, scale))
    }

    #[inline]
    fn utf8(&mut self, text: &[u8]) -> Printed {
        self.text.put_string(text)
    }

    #[inline]
    fn bytes(&mut self, bytes: &[u8]) -> Printed {
        self.text.put_base64(bytes)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn begin_tuple(&mut self, ty: TypeRef<'s>) -> Printed {
        if self.next != Next::BesideTag {
            return self.open(if is_positional(ty) { b'[' } else { b'{' });
        }
        self.next = Next::Usual;
        self.has_lone_tag = ty.members().len() == 0;
        self.text.put_start(b",", usize::from(!self.has_lone_tag))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn planned_field(&mut self, field: MemberRef<'s>, operation: &'s Operation) -> Printed {
        let (key, is_first) = (&operation.key, field.index() == 0);
        match key.printed_len {
            len @ ..=Key::BLOCK if !PRETTY => self.text.put_start(&key.printed, len),
            _ if is_positional(field.owner) => self.item(is_first),
            _ => self.key(field.name(), is_first),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn end_tuple(&mut self, ty: TypeRef<'s>) -> Printed {
        let is_empty = PRETTY && ty.members().len() == 0 && !std::mem::take(&mut self.has_lone_tag);
        self.close(if is_positional(ty) { b']' } else { b'}' }, is_empty)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn begin_list(&mut self, _: usize) -> Printed {
        self.open(b'[')
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn element(&mut self, index: usize) -> Printed {
        self.item(index == 0)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn end_list(&mut self, len: usize) -> Printed {
        self.close(b']', len == 0)
    }

    fn begin_map(&mut self, _: usize) -> Printed {
        self.open(b'{')
    }

    #[inline]
    fn map_key(&mut self, index: usize) -> Printed {
        self.next = Next::Key;
        self.item(index == 0)
    }

    #[inline]
    fn map_value(&mut self) -> Printed {
        self.next = Next::Usual;
        self.colon()
    }

    fn end_map(&mut self, len: usize) -> Printed {
        self.close(b'}', len == 0)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn variant(&mut self, variant: MemberRef<'s>) -> Printed {
        let decl = validated(variant.owner.decl());
        let key = &variant.owner.set.operations(decl)[variant.index()].key;
        match &decl.json.shape {
            JsonShape::Tagged(tag) | JsonShape::Adjacent(tag, _) => {
                self.tag(tag, variant)?;
                self.close(b'}', false)
            }
            _ if key.printed_len <= Key::BLOCK => {
                self.text.put_start(&key.printed, key.printed_len)
            }
            _ => self.text.put_string(variant.name().as_bytes()),
        }
    }

    fn begin_variant(&mut self, variant: MemberRef<'s>) -> Printed {
        match validated(variant.owner.json_shape()) {
            JsonShape::Tagged(tag) => {
                self.tag(tag, variant)?;
                self.next = Next::BesideTag;
            }
            JsonShape::Adjacent(tag, data) => {
                self.tag(tag, variant)?;
                self.key(data, false)?;
            }
            JsonShape::Untagged if variant.member.ty.scalar => self.next = Next::Untagged,
            JsonShape::Untagged => {}
            _ => {
                self.open(b'{')?;
                self.key(variant.name(), true)?;
            }
        }
        Ok(())
    }

    fn end_variant(&mut self, variant: MemberRef<'s>) -> Printed {
        self.next = Next::Usual;
        match validated(variant.owner.json_shape()) {
            // The payload of a tagged variant has closed their object.
            JsonShape::Tagged(_) | JsonShape::Untagged => Ok(()),
            _ => self.close(b'}', false),
        }
    }

    /// An output that is full or has failed has no path.
    #[cold]
    fn within(error: Error, step: Step<'_>) -> Error {
        if error.kind() == ErrorKind::Value { step.before(error) } else { error }
    }
}
