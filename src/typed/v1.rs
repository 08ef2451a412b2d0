//! The steps that code from the first release calls. That code checks and reads for itself, so
//! its bytes are never proven.

use super::declared::enums::Lazy;
use super::tuple_table::Spans;
use super::writer::Writer;
use super::{Checked, Decode, Type};
use crate::error::Error;
use crate::wire::table::Shape;
use crate::wire::{not_validated, rules, validated};

/// Reads variable field number `index`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn variable<T: Type>(tuple: &[u8], shape: Shape, index: usize) -> T::View<'_> {
    T::read(shape.field_of_valid(tuple, index))
}

/// Returns a tuple's bytes, after the one test of their length that its accessors then share.
#[inline]
pub fn tuple(bytes: &[u8], fixed_len: usize) -> &[u8] {
    validated((bytes.len() >= fixed_len).then_some(bytes))
}

/// Checks a tuple with no fields (one choice), or an enum without payloads.
#[inline]
pub fn choice_faults(bytes: &[u8], choices: usize) -> u64 {
    rules::choice_faults(bytes, choices)
}

/// Copies a value out of its blob.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn own<T: Type, O: Decode<T>>(view: T::View<'_>) -> O {
    O::decode(view)
}

/// A tuple with `N` variable fields.
pub type Fields<'a, const N: usize> = Spans<'a, [usize; N]>;

impl<'a, const N: usize> Fields<'a, N> {
    /// Reads the table, if there is one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn open(bytes: &'a [u8], fixed_len: usize) -> Option<Self> {
        Self::read(bytes, Shape::new(fixed_len, N))
    }

    /// Reads the table of a validated tuple.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of(bytes: &'a [u8], fixed_len: usize) -> Self {
        validated(Self::open(bytes, fixed_len))
    }

    /// Copies one field of a validated tuple out of its blob.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn own<T: Type, O: Decode<T>>(&self, index: usize) -> O {
        O::decode(T::read(validated(self.field(index))))
    }
}

/// Returns the index and the payload; an index out of range if there is none.
#[inline]
pub fn variant(bytes: &[u8], variants: usize) -> (usize, &[u8]) {
    rules::variant(bytes, variants).unwrap_or((usize::MAX, bytes))
}

/// Stands for an index that validation has ruled out.
#[inline]
pub fn no_variant() -> ! {
    not_validated()
}

/// Defers reading a checked payload.
#[inline]
pub fn lazy<T: Type>(bytes: &[u8]) -> Lazy<'_, T> {
    Checked::unproven(bytes).lazy()
}

impl Writer<'_> {
    /// Ends the tuple at `start`, given the ends of all its variable fields.
    ///
    /// # Errors
    /// Fails when a limit or the buffer ends.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn end<const N: usize>(&mut self, start: usize, ends: [usize; N]) -> Result<(), Error> {
        self.end_tuple(start, &ends)
    }
}
