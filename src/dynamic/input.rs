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

macro_rules! integers {
    ($($type:ty)*) => {
        inputs!($([] $type: |value, sink, place| sink.integer(place, value as i128);)*);
    };
}
integers!(u8 u16 u32 u64 usize i8 i16 i32 i64);

inputs! {
    [] bool: |value, sink, place| sink.exactly(place, Kind::Bool, [value.into()]);
    [] f32: |value, sink, place| sink.f32(place, value);
    [] f64: |value, sink, place| sink.f64(place, value);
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
