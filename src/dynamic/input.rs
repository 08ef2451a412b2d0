//! The Rust values that a slot takes whole.

use super::builder::Slot;
use super::value::Value;
use crate::error::Error;
use crate::scalar::decimal::Decimal;
use crate::scalar::time::{Date, Duration, Timestamp, Unit};
use crate::scalar::uuid::Uuid;
use crate::schema::model::Kind;

/// A Rust value that can fill a [`Slot`]. Nothing is ever rounded or cut.
///
/// | Value | Fills |
/// |---|---|
/// | an integer | any integer in whose range it is; a date, timestamp or duration, as a count of its unit |
/// | `f32`, `f64` | a float that holds the same number |
/// | `&str` | a `string`; a uuid, date, timestamp, decimal or bare variant that it spells |
/// | `&[u8]` | `bytes`, a list or array of `u8`, a uuid |
/// | `bool`, [`Uuid`], [`Date`], [`Timestamp`], [`Duration`] | that very type |
/// | [`Decimal`] | any decimal that holds the number |
/// | [`Value`] | its own type, with one copy |
/// | `Option` | an optional; `Some` also fills what its value does |
///
/// Implement it to let a type of your own fill a slot.
pub trait Input {
    /// Writes the value into `slot`.
    ///
    /// # Errors
    /// Fails if the value does not fit the slot's type.
    fn fill(self, slot: Slot<'_, '_, '_>) -> Result<(), Error>;
}

macro_rules! inputs {
    ($([$($generics:tt)*] $type:ty: |$value:ident, $sink:ident, $place:ident| $write:expr;)*) => {$(
        impl<$($generics)*> Input for $type {
            #[inline]
            fn fill(self, slot: Slot<'_, '_, '_>) -> Result<(), Error> {
                let $value = self;
                slot.write(|$sink, $place| $write)
            }
        }
    )*};
}

/// A number in a slot of its own type needs no conversion.
macro_rules! numbers {
    ($($type:ty, $kind:ident, $convert:ident as $wide:ty;)*) => {
        inputs!($([] $type: |value, sink, place| match place.ty.kind {
            Kind::$kind => sink.exactly(place, Kind::$kind, value.to_le_bytes()),
            _ => sink.$convert(place, value as $wide),
        };)*);
    };
}
numbers! {
    u8, U8, integer as i128;
    u16, U16, integer as i128;
    u32, U32, integer as i128;
    u64, U64, integer as i128;
    i8, I8, integer as i128;
    i16, I16, integer as i128;
    i32, I32, integer as i128;
    i64, I64, integer as i128;
    f32, F32, f32 as f32;
    f64, F64, f64 as f64;
}

inputs! {
    [] bool: |value, sink, place| sink.exactly(place, Kind::Bool, [value.into()]);
    [] usize: |value, sink, place| sink.integer(place, value as i128);
    [] &str: |value, sink, place| sink.text(place, value, None);
    [] &String: |value, sink, place| sink.text(place, value, None);
    [] &[u8]: |value, sink, place| sink.bytes(place, value);
    [] &Vec<u8>: |value, sink, place| sink.bytes(place, value);
    [const N: usize] &[u8; N]: |value, sink, place| sink.bytes(place, value);
    [] Uuid: |value, sink, place| sink.exactly(place, Kind::Uuid, value.to_bytes());
    [] Date: |value, sink, place| sink.exactly(place, Kind::Date, value.days().to_le_bytes());
    [U: Unit] Timestamp<U>: |value, sink, place| sink.exactly(place, Kind::Timestamp(U::UNIT), value.count().to_le_bytes());
    [U: Unit] Duration<U>: |value, sink, place| sink.exactly(place, Kind::Duration(U::UNIT), value.count().to_le_bytes());
    [const P: u8, const S: u8] Decimal<P, S>: |value, sink, place| sink.decimal(place, value.mantissa(), S);
    [] Value<'_, '_>: |value, sink, place| sink.embed(place, value);
}

impl<I: Input> Input for Option<I> {
    #[inline]
    fn fill(self, slot: Slot<'_, '_, '_>) -> Result<(), Error> {
        match self {
            Some(value) => slot.set(value),
            None => slot.null(),
        }
    }
}
