//! Writing a declared tuple: its fixed-size fields, its variable fields, and then its table.

use super::members::Spot;
use super::tuple::{Laid, Tuple};
use crate::error::Error;
use crate::typed::tuple_table::Ends;
use crate::typed::writer::{Writer, enter};
use crate::typed::{Checked, Encode, Type, size_of};

/// A value that has all the fields of `T`.
pub trait ToFields<T> {
    /// Gives `sink` every field, in order.
    fn to_fields<S: Sink>(&self, sink: &mut S);
}

/// Is given the fields of a tuple, and takes those that it has a use for.
pub trait Sink {
    /// Takes one field.
    fn field<F: Type>(&mut self, spot: Spot<F>, value: &(impl Encode<F> + ?Sized));
}

struct Fixed<'a>(&'a mut [u8]);

impl Sink for Fixed<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn field<F: Type>(&mut self, spot: Spot<F>, value: &(impl Encode<F> + ?Sized)) {
        if const { F::SIZE.is_some() } {
            value.put(&mut self.0[spot.at..spot.at + size_of::<F>()]);
        }
    }
}

/// Is `Encode::put` for a tuple.
#[inline]
pub fn put_fields<T: Tuple>(value: &impl ToFields<T>, slot: &mut [u8]) {
    value.to_fields(&mut Fixed(slot));
}

struct Misfit(Result<(), Error>);

impl Sink for Misfit {
    #[inline]
    fn field<F: Type>(&mut self, spot: Spot<F>, value: &(impl Encode<F> + ?Sized)) {
        if const { F::SIZE.is_some() && F::REFINED } && self.0.is_ok() {
            self.0 = value.ensure_put().map_err(|error| error.in_field(spot.name));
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

struct Variable<'w, 'a> {
    writer: &'w mut Writer<'a>,
    /// The levels that are left for a field, and the most that a fixed-size one takes.
    depth: u32,
    needed: u32,
    ends: &'w mut [usize],
    result: Result<(), Error>,
}

impl Sink for Variable<'_, '_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn field<F: Type>(&mut self, spot: Spot<F>, value: &(impl Encode<F> + ?Sized)) {
        if const { F::SIZE.is_some() } {
            if F::DEPTH > self.needed {
                self.needed = F::DEPTH;
            }
        } else if self.result.is_ok() {
            match self.writer.field(spot.name, value, self.depth) {
                Ok(end) => self.ends[spot.at] = end,
                Err(error) => self.result = Err(error),
            }
        }
    }
}

impl Variable<'_, '_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn end(self, start: usize) -> Result<(), Error> {
        self.result?;
        if self.depth < self.needed {
            return Err(Error::too_deep());
        }
        self.writer.end_tuple(start, self.ends)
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
    let depth = enter(depth)?;
    if T::REFINED {
        ensure_fields(value)?;
    }
    let start = writer.begin(
        T::SHAPE.fixed_len,
        #[cfg_attr(not(debug_assertions), inline(always))]
        |slot| put_fields(value, slot),
    )?;
    let mut ends = T::Ends::ZEROS;
    let ends = &mut ends.as_mut()[..T::SHAPE.variable_count];
    let mut variable = Variable { writer, depth, needed: 0, ends, result: Ok(()) };
    value.to_fields(&mut variable);
    variable.end(start)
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
