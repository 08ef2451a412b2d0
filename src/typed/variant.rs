//! The steps that a generated enum is made of.

use core::fmt;
use core::marker::PhantomData;

use super::writer::{Writer, enter};
use super::{Encode, Type};
use crate::error::Error;
use crate::wire::{not_validated, rules};

/// Returns the index and the payload; an index out of range if there is none.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn variant(bytes: &[u8], variants: usize) -> (usize, &[u8]) {
    rules::variant(bytes, variants).unwrap_or((usize::MAX, bytes))
}

/// Stands for an index that validation has ruled out.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn no_variant() -> ! {
    not_validated()
}

/// Checks a payload, which is a level of its own.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn check_payload<T: Type>(payload: &[u8], depth: u32) -> bool {
    depth > 0 && T::check(payload, depth - 1)
}

/// Writes the index of an enum without payloads.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn put_index(slot: &mut [u8], index: usize) {
    rules::store(slot, index as i128);
}

#[allow(clippy::missing_errors_doc, reason = "each fails when a limit or the buffer ends")]
impl Writer<'_> {
    /// Appends a variant without a payload.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn bare(&mut self, index: usize, variants: usize) -> Result<(), Error> {
        self.out.put_slot(rules::index_size(variants), |slot| put_index(slot, index))
    }

    /// Appends a variant and its payload.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn variant<T: Type>(
        &mut self,
        index: usize,
        variants: usize,
        name: &'static str,
        payload: &(impl Encode<T> + ?Sized),
        depth: u32,
    ) -> Result<(), Error> {
        self.bare(index, variants)?;
        self.field(name, payload, enter(depth, 1)?).map(drop)
    }
}

/// The payload of an enum's view that would otherwise contain itself.
pub struct Lazy<'a, T> {
    bytes: &'a [u8],
    payload: PhantomData<fn() -> T>,
}

/// Defers reading a checked payload.
#[inline]
pub fn lazy<T: Type>(bytes: &[u8]) -> Lazy<'_, T> {
    Lazy { bytes, payload: PhantomData }
}

impl<'a, T: Type> Lazy<'a, T> {
    /// Returns the payload's view.
    #[inline]
    pub fn get(&self) -> T::View<'a> {
        T::read(self.bytes)
    }
}

impl<T: Type> Encode<T> for Lazy<'_, T> {
    #[inline]
    fn put(&self, slot: &mut [u8]) {
        slot.copy_from_slice(self.bytes);
    }

    #[inline]
    fn encode(&self, writer: &mut Writer<'_>, depth: u32) -> Result<(), Error> {
        writer.copy::<T>(self.bytes, depth)
    }
}

impl<T> Clone for Lazy<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Lazy<'_, T> {}

/// Compares the bytes, and so floats by their bits.
impl<T> PartialEq for Lazy<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl<T> Eq for Lazy<'_, T> {}

impl<T: Type> fmt::Debug for Lazy<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}
