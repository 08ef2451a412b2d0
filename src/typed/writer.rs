//! Writing a body in one pass: parts first, then their table at its final width.

use alloc::vec::Vec;
use core::mem::MaybeUninit;

use super::{Encode, Type};
use crate::error::Error;
use crate::wire::raw::{Offsets, Out};
use crate::wire::table;

/// How many ends of one list wait on the stack before they spill to the heap.
const INLINE_ENDS: usize = 256;

/// The target of one blob.
pub struct Writer<'a> {
    pub(super) out: Out<'a>,
    /// The ends of all long lists that are open, innermost last.
    pub(super) spill: &'a mut Vec<u32>,
}

/// Enters a level, and returns how many are left inside it.
#[inline]
pub(super) fn enter(depth: u32) -> Result<u32, Error> {
    depth.checked_sub(1).ok_or_else(Error::too_deep)
}

impl Writer<'_> {
    /// Starts a tuple with its `size` bytes of fixed-size fields; returns its start.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn begin(
        &mut self,
        size: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<usize, Error> {
        let start = self.out.len();
        self.out.put_slot(size, fill)?;
        Ok(start)
    }

    /// Appends a variable field; returns its end.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn field<T: Type>(
        &mut self,
        name: &'static str,
        value: &(impl Encode<T> + ?Sized),
        depth: u32,
    ) -> Result<usize, Error> {
        match value.encode(self, depth) {
            Ok(()) => Ok(self.out.len()),
            Err(error) => Err(error.in_field(name)),
        }
    }

    /// Ends the tuple at `start`, given the ends of all its variable fields.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn end_tuple(&mut self, start: usize, ends: &[usize]) -> Result<(), Error> {
        match ends.split_last() {
            Some((_, ends)) if !ends.is_empty() => {
                table::write_with(&mut self.out, start, ends, |end| (end - start) as u32)
            }
            _ => Ok(()),
        }
    }

    /// Appends the bytes of a view, which may be too deep for its new place.
    #[inline]
    pub(super) fn copy<T: Type>(&mut self, bytes: &[u8], depth: u32) -> Result<(), Error> {
        let fits = T::DEPTH <= depth && T::DEPTH != u32::MAX;
        if !fits && !T::check(bytes, depth) {
            return Err(Error::too_deep());
        }
        self.out.put(bytes)
    }

    /// Appends a list whose elements have `size`, calling `encode` for each.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn list<I>(
        &mut self,
        size: Option<usize>,
        items: impl IntoIterator<Item = I>,
        mut encode: impl FnMut(&mut Self, I) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (start, spilled) = (self.out.len(), self.spill.len());
        let mut slots = [const { MaybeUninit::uninit() }; INLINE_ENDS];
        let mut ends = Offsets::new(&mut slots);
        for (index, item) in items.into_iter().enumerate() {
            if let Err(error) = encode(self, item) {
                return Err(error.in_item(index));
            }
            let end = (self.out.len() - start) as u32;
            if size.is_none() && !ends.push(end) {
                self.spill(ends.take(), end, spilled)?;
            }
        }
        match ends.take() {
            _ if size.is_some() => Ok(()),
            ends if self.spill.len() == spilled => table::write(&mut self.out, start, ends),
            ends => self.end_long_list(start, spilled, ends),
        }
    }

    #[inline(never)]
    fn spill(&mut self, ends: &[u32], end: u32, spilled: usize) -> Result<(), Error> {
        // Empty elements take no room until their table is written.
        self.out.ensure_allowed(self.spill.len() - spilled)?;
        self.spill.extend_from_slice(ends);
        self.spill.push(end);
        Ok(())
    }

    #[inline(never)]
    fn end_long_list(&mut self, start: usize, spilled: usize, ends: &[u32]) -> Result<(), Error> {
        self.spill.extend_from_slice(ends);
        let written = table::write(&mut self.out, start, &self.spill[spilled..]);
        self.spill.truncate(spilled);
        written
    }
}
