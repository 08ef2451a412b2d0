//! Validated values into serde's data model.

use std::sync::atomic::Ordering::Relaxed;

use ::serde::de::value::{SeqDeserializer, StrDeserializer};
use ::serde::de::{self, Visitor};

use super::access::{Elements, Entries, InOrder, Named, Variant};
use super::error::Failure;
use super::guess::{Attempt, Guess};
use super::own_scalars;
use crate::dynamic::{Data, Value};
use crate::error::{Error, fail};
use crate::name::Name;
use crate::scalar::serde::{DATE, duration_name, timestamp_name};
use crate::scalar::{Text, calendar, decimal};
use crate::schema::diagnostic::closest;
use crate::schema::model::{Decl, Id, Kind, Ty};
use crate::wire::{first, raw, validated};

/// Four whole words: one is made for every value, and often passed through memory.
#[derive(Clone, Copy)]
pub(super) struct Deserializer<'a, 'b> {
    pub(super) ty: &'a Ty,
    pub(super) bytes: &'b [u8],
    pub(super) attempt: &'a Attempt<'a>,
}

impl<'a, 'b> Deserializer<'a, 'b> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn new(value: Value<'a, 'b>, attempt: &'a Attempt<'a>) -> Self {
        Self { ty: value.ty.ty, bytes: value.bytes, attempt }
    }

    /// The value never goes to a writer, so its depth does not matter.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn value(&self) -> Value<'a, 'b> {
        Value { ty: self.attempt.set.with(self.ty), bytes: self.bytes, depth: u32::MAX }
    }

    /// Looks through an optional that is not null.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn unwrapped(self) -> Self {
        self.value().present().map_or(self, |value| Self::new(value, self.attempt))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn kind(&self) -> Kind {
        self.ty.kind
    }

    /// Runs `read`, the way for a value that is not of the very type asked for.
    ///
    /// That takes this deserializer in pieces. Passed whole, it would be built in
    /// memory before the test that makes the call unnecessary.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn unusual<R>(self, read: impl FnOnce(Self) -> R) -> R {
        #[cold]
        #[inline(never)]
        fn call<'a, 'b, R>(
            ty: &'a Ty,
            bytes: &'b [u8],
            attempt: &'a Attempt<'a>,
            read: impl FnOnce(Deserializer<'a, 'b>) -> R,
        ) -> R {
            read(Deserializer { ty, bytes, attempt })
        }
        call(self.ty, self.bytes, self.attempt, read)
    }

    /// For a visitor of integers, where the value is of another type than it asked for.
    #[inline(never)]
    fn integer<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.value().get() {
            Data::Date(date) => visitor.visit_i64(date.days().into()),
            Data::Timestamp(count, _) | Data::Duration(count, _) => visitor.visit_i64(count),
            Data::Decimal(mantissa, _) if self.attempt.bare.get() => match mantissa.try_into() {
                Ok(narrow) => visitor.visit_i64(narrow),
                Err(_) => visitor.visit_i128(mantissa),
            },
            _ => de::Deserializer::deserialize_any(self, visitor),
        }
    }

    fn time<V: Visitor<'b>>(
        &self,
        name: &str,
        text: Option<Text>,
        count: i64,
        visitor: V,
    ) -> Result<V::Value, Failure> {
        match text.filter(|_| self.attempt.guess(Guess::TimesAreText)) {
            Some(text) => visitor.visit_str(text.as_str()),
            None => {
                self.attempt.offers.add(name);
                visitor.visit_i64(count)
            }
        }
    }

    /// Returns the bytes of `bytes`, or of a list or array of `u8`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn as_bytes(&self) -> Option<&'b [u8]> {
        match self.kind() {
            Kind::List(element) | Kind::Array(element, _)
                if self.attempt.set.ty(element).kind == Kind::U8 =>
            {
                Some(self.bytes)
            }
            Kind::Bytes => Some(self.bytes),
            _ => None,
        }
    }

    fn byte_sequence<V: Visitor<'b>>(&self, visitor: V) -> Result<V::Value, Failure> {
        de::Deserializer::deserialize_any(SeqDeserializer::new(self.bytes.iter().copied()), visitor)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn by_name<V: Visitor<'b>>(
        self,
        id: Id,
        wanted: Option<&'static [&'static str]>,
        visitor: V,
    ) -> Result<V::Value, Failure> {
        visitor.visit_map(Named::new(self, id, wanted))
    }
}

/// Tells whether `fields` are the tuple's, in order; after the first time, by their address.
#[cfg_attr(not(debug_assertions), inline(always))]
fn in_order(decl: &Decl, fields: &'static [&'static str]) -> Result<bool, Error> {
    let known = |slot: usize| decl.known_fields[slot].load(Relaxed) == fields.as_ptr().addr();
    if known(0) && fields.len() == decl.members.len() {
        return Ok(true);
    }
    if known(1) { Ok(false) } else { learn_fields(decl, fields) }
}

/// A struct may leave fields out and have defaults for others. But one that
/// does both with like names has a slip, which would read as `None` for good.
#[inline(never)]
fn learn_fields(decl: &Decl, fields: &'static [&'static str]) -> Result<bool, Error> {
    let in_order = decl.names().eq(fields.iter().copied());
    for name in fields.iter().filter(|name| decl.find(name).is_none()) {
        if let Some(meant) = closest(name, decl.names().filter(|name| !fields.contains(name))) {
            return Err(fail!(
                Value,
                "{} has no field `{}`; did you mean `{}`?",
                decl.name,
                Name(name),
                Name(meant)
            ));
        }
    }
    decl.known_fields[usize::from(!in_order)].store(fields.as_ptr().addr(), Relaxed);
    Ok(in_order)
}

macro_rules! numbers {
    ($($method:ident $visit:ident $type:ident $kind:ident $other:ident;)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn $method<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Failure> {
            match self.kind() {
                Kind::$kind => visitor.$visit($type::from_le_bytes(first(self.bytes))),
                _ => self.unusual(|this| this.$other(visitor)),
            }
        }
    )*};
}

macro_rules! same_as {
    ($($method:ident($($ignored:ty),*) $other:ident;)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn $method<V: Visitor<'b>>(self, $(_: $ignored,)* visitor: V) -> Result<V::Value, Failure> {
            self.$other(visitor)
        }
    )*};
}

impl<'b> de::Deserializer<'b> for Deserializer<'_, 'b> {
    type Error = Failure;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_human_readable(&self) -> bool {
        !self.attempt.bare.get()
    }

    /// Follows the schema, in the forms of the JSON mapping.
    #[inline(never)]
    fn deserialize_any<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Failure> {
        let this = self.unwrapped();
        if let Kind::Tuple(id) = this.kind() {
            return this.by_name(id, None, visitor);
        }
        match this.value().get() {
            Data::Bool(value) => visitor.visit_bool(value),
            Data::Unsigned(value) => visitor.visit_u64(value),
            Data::Signed(value) => visitor.visit_i64(value),
            Data::Duration(count, unit) => self.time(duration_name(unit), None, count, visitor),
            Data::F32(value) => visitor.visit_f32(value),
            Data::F64(value) => visitor.visit_f64(value),
            Data::Uuid(uuid) => visitor.visit_str(uuid.text().as_str()),
            Data::Date(date) => {
                let days = date.days().into();
                self.time(DATE, calendar::date_text(days), days, visitor)
            }
            Data::Timestamp(count, unit) => self.time(
                timestamp_name(unit),
                calendar::timestamp_text(count, unit),
                count,
                visitor,
            ),
            Data::Decimal(mantissa, scale) => {
                visitor.visit_str(decimal::text(mantissa, scale).as_str())
            }
            Data::String(text) => visitor.visit_borrowed_str(text),
            Data::Bytes(_) | Data::List(_) if this.as_bytes().is_some() => {
                match self.attempt.guess(Guess::BytesAreSequences) {
                    true => this.byte_sequence(visitor),
                    false => visitor.visit_borrowed_bytes(this.bytes),
                }
            }
            Data::List(_) => this.deserialize_seq(visitor),
            Data::Map(entries) => visitor.visit_map(Entries::new(entries, self.attempt)),
            Data::Variant(name, None) => visitor.visit_str(name),
            Data::Variant(name, payload) => {
                visitor.visit_map(Variant::new(name, payload, self.attempt))
            }
            _ => visitor.visit_unit(),
        }
    }

    numbers! {
        deserialize_u8 visit_u8 u8 U8 integer;
        deserialize_u16 visit_u16 u16 U16 integer;
        deserialize_u32 visit_u32 u32 U32 integer;
        deserialize_u64 visit_u64 u64 U64 integer;
        deserialize_i8 visit_i8 i8 I8 integer;
        deserialize_i16 visit_i16 i16 I16 integer;
        deserialize_i32 visit_i32 i32 I32 integer;

        deserialize_f64 visit_f64 f64 F64 float;
        deserialize_f32 visit_f32 f32 F32 narrowed;
    }

    same_as! {
        deserialize_i128() integer;
        deserialize_u128() integer;
        deserialize_char() deserialize_str;
        deserialize_string() deserialize_str;
        deserialize_identifier() deserialize_str;
        deserialize_byte_buf() deserialize_bytes;
        deserialize_unit_struct(&'static str) deserialize_unit;
        deserialize_tuple(usize) positional;
        deserialize_tuple_struct(&'static str, usize) positional;
    }

    /// This is also the bare form of times and of most decimals.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_i64<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Failure> {
        let fits = match self.kind() {
            Kind::I64 | Kind::Timestamp(_) | Kind::Duration(_) => true,
            Kind::Decimal { precision: ..=18, .. } => self.attempt.bare.get(),
            _ => false,
        };
        match fits {
            true => visitor.visit_i64(i64::from_le_bytes(first(self.bytes))),
            false => self.unusual(|this| this.integer(visitor)),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_bool<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.kind() {
            Kind::Bool => visitor.visit_bool(first(self.bytes) != [0]),
            _ => self.unusual(|this| this.deserialize_any(visitor)),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_str<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.kind() {
            Kind::String => visitor.visit_borrowed_str(validated(raw::to_str(self.bytes))),
            // Text was asked for, so no other attempt's guess may stand in for it.
            _ => self.unusual(|this| {
                Deserializer { attempt: &Attempt::new(this.attempt.set), ..this }
                    .deserialize_any(visitor)
            }),
        }
    }

    #[inline]
    fn deserialize_bytes<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Failure> {
        let this = self.unwrapped();
        match this.as_bytes().or((this.kind() == Kind::Uuid).then_some(this.bytes)) {
            Some(bytes) => visitor.visit_borrowed_bytes(bytes),
            None => this.deserialize_any(visitor),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_option<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.value().present() {
            Some(value) => visitor.visit_some(Self::new(value, self.attempt)),
            None => visitor.visit_none(),
        }
    }

    fn deserialize_unit<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.value().get() {
            Data::Tuple(fields) if fields.len() == 0 => visitor.visit_unit(),
            _ => self.deserialize_any(visitor),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_newtype_struct<V: Visitor<'b>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Failure> {
        let bare = &self.attempt.bare;
        bare.set(own_scalars::is_bare(name, self.value().ty)?);
        let value = visitor.visit_newtype_struct(self);
        bare.set(false);
        value
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_seq<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Failure> {
        let this = self.unwrapped();
        match this.kind() {
            Kind::List(element) | Kind::Array(element, _) => {
                Elements::visit(this, element, visitor)
            }
            _ => this.unusual(|this| match this.kind() {
                Kind::Bytes => this.byte_sequence(visitor),
                _ => this.deserialize_any(visitor),
            }),
        }
    }

    #[inline]
    fn deserialize_map<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.kind() {
            Kind::Map(entry) => {
                visitor.visit_map(Entries::new(self.value().entries(entry), self.attempt))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_struct<V: Visitor<'b>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Failure> {
        let this = self.unwrapped();
        let Kind::Tuple(id) = this.kind() else {
            return this.unusual(|this| this.not_a_sequence(visitor));
        };
        if in_order(this.attempt.set.decl(id), fields)?
            && !self.attempt.has_refused_any()
            && self.attempt.guess(Guess::StructsTakeSequences)
        {
            return InOrder::visit(this, id, visitor);
        }
        this.unusual(|this| this.by_name(id, Some(fields), visitor))
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'b>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Failure> {
        let this = self.unwrapped();
        match this.kind() {
            Kind::Enum(id) => {
                let (_, variant, payload) = this.value().variant(id);
                visitor.visit_enum(Variant::new(&variant.name, payload, self.attempt))
            }
            Kind::String => {
                visitor.visit_enum(StrDeserializer::new(validated(this.value().as_str())))
            }
            _ => this.deserialize_any(visitor),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_ignored_any<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Failure> {
        visitor.visit_unit()
    }
}

impl<'b> Deserializer<'_, 'b> {
    /// Serde would round an `f64` for an `f32` without a word.
    #[inline(never)]
    fn narrowed<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.value().get() {
            Data::F64(value) if f64::from(value as f32) != value && !value.is_nan() => {
                Err(fail!(Value, "expected an f32, found an f64 that would need rounding").into())
            }
            _ => self.float(visitor),
        }
    }

    /// A decimal goes to serde as text, which its error would then call a string.
    #[inline(never)]
    fn float<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.value().get() {
            Data::Decimal(..) => {
                let found = "a decimal, which is read as text or into a decimal type";
                Err(de::Error::invalid_type(de::Unexpected::Other(found), &visitor))
            }
            _ => de::Deserializer::deserialize_any(self, visitor),
        }
    }

    /// Serde would fill a struct's fields from a list by position.
    #[cold]
    fn not_a_sequence<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.kind() {
            Kind::List(_) | Kind::Array(..) | Kind::Bytes => {
                Err(de::Error::invalid_type(de::Unexpected::Seq, &visitor))
            }
            _ => de::Deserializer::deserialize_any(self, visitor),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn positional<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Failure> {
        let this = self.unwrapped();
        match this.kind() {
            Kind::Tuple(id) => InOrder::visit(this, id, visitor),
            _ => de::Deserializer::deserialize_seq(this, visitor),
        }
    }
}
