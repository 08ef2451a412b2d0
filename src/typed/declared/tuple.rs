//! Checking, copying and printing a declared tuple.

use core::fmt;
use core::str::SplitWhitespace;

use super::members::{Fields, Slot, Spot, Visitor};
use super::{Declared, Kind};
use crate::typed::checked::Opened;
use crate::typed::describe::Description;
use crate::typed::tuple_table::{Borrowed, Ends, Spans};
use crate::typed::{Checked, Hint, Type, check_fixed, size_of};
use crate::wire::table::Shape;
use crate::wire::{rules, validated};

/// The [`Declared::Kind`] of a [`Tuple`].
#[derive(Debug)]
pub enum AsTuple {}

/// Declares a tuple.
pub trait Tuple: Declared<Kind = AsTuple> {
    /// An array with at least one element for each variable field.
    type Ends: Ends;
    /// The fields.
    const FIELDS: &'static Fields;

    /// Shows `visitor` every field, in order.
    fn each_field<V: Visitor<Self>>(visitor: &mut V);
}

/// What follows from a tuple's fields. Unlike a part of [`Tuple`], it cannot be overridden.
pub(in crate::typed) trait Laid: Tuple {
    const SHAPE: Shape = Self::FIELDS.shape;
    const FIELD_COUNT: usize = Self::FIELDS.members.len();
    const IS_FIXED: bool = Self::SHAPE.variable_count == 0;
    const IS_NESTED: bool = Self::FIELDS.nested;
    /// A small tuple with no other inside it belongs in the loop of its list.
    const IS_SMALL: bool =
        Self::FIELD_COUNT <= 16 && Self::SHAPE.variable_count <= 2 && !Self::IS_NESTED;
}

impl<T: Tuple> Laid for T {}

impl<T: Tuple> Kind<T> for AsTuple {
    const SIZE: Option<usize> = if T::IS_FIXED { Some(T::SHAPE.fixed_len) } else { None };
    const PLAIN: bool = T::FIELDS.plain;
    const REFINED: bool = T::FIELDS.refined;
    const LEAST: usize = T::SHAPE.fixed_len;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn faults(bytes: &[u8]) -> u64 {
        if const { T::FIELDS.plain || !T::IS_FIXED } {
            return (!T::IS_FIXED).into();
        }
        if T::FIELD_COUNT == 0 {
            return rules::choice_faults(bytes, 1);
        }
        let mut faults = Faults { bytes, found: 0 };
        T::each_field(&mut faults);
        faults.found
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check(bytes: &[u8], depth: u32) -> bool {
        if T::IS_FIXED {
            check_fixed::<T>(bytes, depth)
        } else if T::IS_SMALL {
            check_variable::<T>(bytes, depth)
        } else {
            check_large::<T>(bytes, depth)
        }
    }

    fn describe() -> Description {
        Description::tuple::<T>(&T::FIELDS.members)
    }
}

/// Reads the fixed-size field at `offset`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(in crate::typed) fn fixed<T: Type>(tuple: &[u8], offset: usize) -> T::View<'_> {
    T::read(validated(tuple.get(offset..offset + size_of::<T>())))
}

/// Checks the fixed-size field at `offset`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn faults<T: Type>(tuple: &[u8], offset: usize) -> u64 {
    tuple.get(offset..offset + size_of::<T>()).map_or(1, T::faults)
}

struct Faults<'a> {
    bytes: &'a [u8],
    found: u64,
}

impl<T> Visitor<T> for Faults<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn visit<F: Type>(&mut self, slot: Slot<T, F>) {
        if !F::PLAIN {
            self.found |= faults::<F>(self.bytes, slot.spot.at);
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn check_variable<T: Tuple>(bytes: &[u8], depth: u32) -> bool {
    match Spans::<T::Ends>::read(bytes, T::SHAPE) {
        Some(spans) => check_fields::<T>(spans.borrowed(), depth, false),
        None => false,
    }
}

#[inline]
fn check_large<T: Tuple>(bytes: &[u8], depth: u32) -> bool {
    check_variable::<T>(bytes, depth)
}

/// Checks the fields of a variable tuple; if `shallow`, all but the nested ones.
#[inline]
pub(in crate::typed) fn check_fields<T: Tuple>(
    spans: Borrowed<'_, '_>,
    depth: u32,
    shallow: bool,
) -> bool {
    let Some(depth) = depth.checked_sub(1) else { return false };
    let mut checker = Checker { spans, depth, shallow, faults: 0, valid: true, seen: 0 };
    T::each_field(&mut checker);
    checker.valid && checker.faults == 0 && checker.seen == T::FIELD_COUNT
}

struct Checker<'s, 'a> {
    spans: Borrowed<'s, 'a>,
    depth: u32,
    shallow: bool,
    faults: u64,
    valid: bool,
    /// How many fields were checked, in order and to the end. The proof rests on this count.
    seen: usize,
}

impl<T> Visitor<T> for Checker<'_, '_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn visit<F: Type>(&mut self, slot: Slot<T, F>) {
        self.check(slot.spot);
    }
}

impl Checker<'_, '_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check<F: Type>(&mut self, spot: Spot<F>) {
        let (spans, at) = (&self.spans, spot.at);
        if const { F::SIZE.is_some() } {
            if !F::PLAIN {
                self.faults |= faults::<F>(spans.content(), at);
            }
            self.faults |= u64::from(self.depth < F::DEPTH);
        } else if const { F::HINT.is_text() } {
            if let Some(first) = spot.ends_text {
                self.valid = self.valid && spans.check_text(first, at);
            }
            if const { matches!(F::HINT, Hint::OptionalText) } {
                self.valid &= spans.check_presence(at);
            }
        } else if const { F::HINT.is_flat() } || !self.shallow {
            self.valid = self.valid && spans.check::<F>(at, self.depth);
        }
        self.seen += usize::from(spot.index == self.seen);
    }
}

/// An owned value that is made of the fields of `T`.
pub trait FromFields<T: Tuple>: Sized {
    /// Takes every field, and gives up at an invalid one.
    fn from_fields<const SHALLOW: bool>(fields: &Opened<'_, T, SHALLOW>) -> Option<Self>;
}

/// Is `Decode::decode` for a tuple.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn decode<T: Tuple, O: FromFields<T>>(tuple: Checked<'_, T>) -> O {
    if T::IS_SMALL { decode_small(tuple) } else { decode_large(tuple) }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn decode_small<T: Tuple, O: FromFields<T>>(tuple: Checked<'_, T>) -> O {
    validated(O::from_fields(&tuple.open()))
}

#[inline]
fn decode_large<T: Tuple, O: FromFields<T>>(tuple: Checked<'_, T>) -> O {
    decode_small(tuple)
}

/// Is `Decode::check_and_decode` for a tuple.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn unpack<T: Tuple, O: FromFields<T>>(bytes: &[u8], depth: u32) -> Option<O> {
    if T::IS_FIXED {
        Some(decode(Checked::<T>::new(bytes, depth)?))
    } else if T::IS_SMALL {
        O::from_fields(&Opened::check(bytes, depth)?)
    } else {
        unpack_large(bytes, depth)
    }
}

#[inline]
fn unpack_large<T: Tuple, O: FromFields<T>>(bytes: &[u8], depth: u32) -> Option<O> {
    O::from_fields(&Opened::check(bytes, depth)?)
}

/// Is `Debug::fmt` for a view. `names` has the Rust name of the tuple, and then of each field.
///
/// # Errors
/// Fails if the formatter does.
pub fn debug<T: Tuple>(
    tuple: Checked<'_, T>,
    names: &str,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let mut names = names.split_whitespace();
    let mut printer = Printer { tuple, fields: f.debug_struct(next_name(&mut names)), names };
    T::each_field(&mut printer);
    printer.fields.finish()
}

fn next_name<'n>(names: &mut SplitWhitespace<'n>) -> &'n str {
    names.next().unwrap_or_default().trim_start_matches("r#")
}

struct Printer<'a, 'f, 'g, T> {
    tuple: Checked<'a, T>,
    fields: fmt::DebugStruct<'f, 'g>,
    names: SplitWhitespace<'a>,
}

impl<T: Tuple> Visitor<T> for Printer<'_, '_, '_, T> {
    fn visit<F: Type>(&mut self, slot: Slot<T, F>) {
        self.fields.field(next_name(&mut self.names), &self.tuple.field(slot));
    }
}
