//! Writing a declared tuple: its fixed-size fields, its variable fields, and then its table.

use super::members::Slot;
use super::tuple::{Laid, Tuple};
use crate::error::Error;
use crate::typed::spans::Ends;
use crate::typed::writer::{Writer, enter};
use crate::typed::{Checked, Encode, Type, size_of};

/// A value that has all the fields of `T`.
pub trait ToFields<T> {
    /// Gives `sink` every field, in order.
    fn to_fields<S: Sink<T>>(&self, sink: &mut S);
}

/// Is given the fields of `T`, and takes those that it has a use for.
pub trait Sink<T> {
    /// Takes one field.
    fn field<F: Type>(&mut self, slot: Slot<T, F>, value: &(impl Encode<F> + ?Sized));
}

/// Writes the fixed-size field at `offset`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn put<T: Type>(tuple: &mut [u8], offset: usize, value: &(impl Encode<T> + ?Sized)) {
    value.put(&mut tuple[offset..offset + size_of::<T>()]);
}

struct Fixed<'a>(&'a mut [u8]);

impl<T> Sink<T> for Fixed<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn field<F: Type>(&mut self, slot: Slot<T, F>, value: &(impl Encode<F> + ?Sized)) {
        if const { F::SIZE.is_some() } {
            put(self.0, slot.at(), value);
        }
    }
}

/// Is `Encode::put` for a tuple.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn put_fields<T: Tuple>(value: &impl ToFields<T>, slot: &mut [u8]) {
    value.to_fields(&mut Fixed(slot));
}

struct Misfit(Result<(), Error>);

impl<T> Sink<T> for Misfit {
    #[inline]
    fn field<F: Type>(&mut self, slot: Slot<T, F>, value: &(impl Encode<F> + ?Sized)) {
        if const { F::SIZE.is_some() && F::REFINED } && self.0.is_ok() {
            self.0 = value.ensure_put().map_err(|error| error.in_field(slot.name()));
        }
    }
}

/// Is `Encode::ensure_put` for a tuple.
///
/// # Errors
/// Fails if a fixed-size field has a value that cannot be stored.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn ensure_fields<T: Tuple>(value: &impl ToFields<T>) -> Result<(), Error> {
    let mut misfit = Misfit(Ok(()));
    if T::REFINED {
        value.to_fields(&mut misfit);
    }
    misfit.0
}

struct Variable<'w, 'a, E> {
    writer: &'w mut Writer<'a>,
    /// The levels that are left for a field, and the most that a fixed-size one takes.
    depth: u32,
    needed: u32,
    ends: E,
    result: Result<(), Error>,
}

impl<T, E: Ends> Sink<T> for Variable<'_, '_, E> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn field<F: Type>(&mut self, slot: Slot<T, F>, value: &(impl Encode<F> + ?Sized)) {
        if const { F::SIZE.is_some() } {
            if F::DEPTH > self.needed {
                self.needed = F::DEPTH;
            }
        } else if self.result.is_ok() {
            match self.writer.field(slot.name(), value, self.depth) {
                Ok(end) => self.ends.as_mut()[slot.at()] = end,
                Err(error) => self.result = Err(error),
            }
        }
    }
}

/// Is `Encode::encode` for a tuple.
///
/// # Errors
/// Fails when a limit or the buffer ends, or a value cannot be stored.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn encode<T: Tuple>(
    value: &impl ToFields<T>,
    writer: &mut Writer<'_>,
    depth: u32,
) -> Result<(), Error> {
    if T::IS_SMALL {
        encode_small(value, writer, depth)
    } else {
        encode_large(value, writer, depth)
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn encode_small<T: Tuple>(
    value: &impl ToFields<T>,
    writer: &mut Writer<'_>,
    depth: u32,
) -> Result<(), Error> {
    let depth = enter(depth, 1)?;
    ensure_fields(value)?;
    let start = writer.begin(
        T::SHAPE.fixed_len,
        #[cfg_attr(not(debug_assertions), inline(always))]
        |slot| put_fields(value, slot),
    )?;
    let mut variable = Variable { writer, depth, needed: 0, ends: T::Ends::ZEROS, result: Ok(()) };
    value.to_fields(&mut variable);
    let Variable { needed, ends, result, .. } = variable;
    result?;
    if depth < needed {
        return Err(Error::too_deep());
    }
    writer.end_tuple(start, &ends.as_ref()[..T::SHAPE.variable_count])
}

#[inline]
fn encode_large<T: Tuple>(
    value: &impl ToFields<T>,
    writer: &mut Writer<'_>,
    depth: u32,
) -> Result<(), Error> {
    encode_small(value, writer, depth)
}

/// A view packs with one copy.
impl<T: Type> Encode<T> for Checked<'_, T> {
    #[inline]
    fn put(&self, slot: &mut [u8]) {
        slot.copy_from_slice(self.bytes());
    }

    #[inline]
    fn encode(&self, writer: &mut Writer<'_>, depth: u32) -> Result<(), Error> {
        writer.copy::<T>(self.bytes(), depth)
    }
}
