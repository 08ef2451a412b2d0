//! `unsafe` that is sound by the lines around it: writing to uninitialised memory, text that
//! was just checked, and links between statics.
//!
//! Every function here is safe to call with any arguments. Nothing rests on
//! the validator or on generated code.

#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::{ptr, slice};

use super::{scan, utf8};
use crate::error::{Error, fail};

/// Returns `bytes` as a string if they are UTF-8.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn to_str(bytes: &[u8]) -> Option<&str> {
    if scan::is_ascii(bytes) {
        // SAFETY: `bytes` must be UTF-8. The line above found it to be ASCII.
        return Some(unsafe { core::str::from_utf8_unchecked(bytes) });
    }
    to_str_beyond_ascii(bytes)
}

#[inline(never)]
pub(super) fn to_str_beyond_ascii(bytes: &[u8]) -> Option<&str> {
    if bytes.len() >= 64 {
        return simdutf8::basic::from_utf8(bytes).ok();
    }
    // SAFETY: `bytes` must be UTF-8, which `is_valid` has just found.
    utf8::is_valid(bytes).then(|| unsafe { core::str::from_utf8_unchecked(bytes) })
}

/// An append-only cursor over a `Vec`'s spare capacity, a slice, or nothing.
///
/// One comparison per write covers both the capacity and the size limit.
///
/// Invariants:
/// 1. `len` and `cap` are at most `limit`, which is at most `isize::MAX`.
/// 2. `base` is valid for `cap` bytes, borrowed exclusively for `'a`. Unless the
///    target is `Count`, `len <= cap` and the first `len` bytes are initialised.
/// 3. If the target is `Count`, `cap` is 0 and `base` is dangling.
/// 4. A target `Vec` keeps its own length, at most `len`, until `commit`. So
///    an error or a panic leaves it as it was. An error leaves a `BytesMut` as it was.
pub(crate) struct Out<'a> {
    base: *mut u8,
    len: usize,
    cap: usize,
    limit: usize,
    target: Target<'a>,
}

enum Target<'a> {
    Vec(&'a mut Vec<u8>),
    /// With its own length at the start. `reserve` can panic, and then leaves another.
    #[cfg(feature = "bytes")]
    Bytes(&'a mut bytes::BytesMut, usize),
    Slice(usize, PhantomData<&'a mut [u8]>),
    Count,
}

impl<'a> Out<'a> {
    /// Appends up to `room` bytes to `buffer`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn vec(buffer: &'a mut Vec<u8>, room: usize) -> Self {
        let len = buffer.len();
        let limit = clamp(len.saturating_add(room));
        let cap = buffer.capacity().min(limit);
        Self { base: buffer.as_mut_ptr(), len, cap, limit, target: Target::Vec(buffer) }
    }

    /// Appends up to `room` bytes to `buffer`.
    #[cfg(feature = "bytes")]
    #[inline]
    pub(crate) fn bytes(buffer: &'a mut bytes::BytesMut, room: usize) -> Self {
        // Its own slice does not reach its spare capacity, so the cursor starts after it.
        let (limit, committed, spare) = (clamp(room), buffer.len(), buffer.spare_capacity_mut());
        let (base, cap) = (spare.as_mut_ptr().cast(), spare.len().min(limit));
        Self { base, len: 0, cap, limit, target: Target::Bytes(buffer, committed) }
    }

    /// Writes up to `room` bytes to the start of `buffer`.
    #[inline]
    pub(crate) fn slice(buffer: &'a mut [u8], room: usize) -> Self {
        let (size, limit) = (buffer.len(), clamp(room));
        let target = Target::Slice(size, PhantomData);
        Self { base: buffer.as_mut_ptr(), len: 0, cap: size.min(limit), limit, target }
    }

    /// Counts up to `room` bytes and stores none.
    #[inline]
    pub(crate) fn count(room: usize) -> Self {
        let base = ptr::dangling_mut();
        Self { base, len: 0, cap: 0, limit: clamp(room), target: Target::Count }
    }

    /// Returns the position of the next byte in the target.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Allows `extra` more bytes than were allowed.
    pub(crate) fn raise_limit(&mut self, extra: usize) {
        self.limit = clamp(self.limit.saturating_add(extra));
    }

    /// Fails if `size` more bytes would pass the limit.
    #[inline]
    pub(crate) fn ensure_allowed(&self, size: usize) -> Result<(), Error> {
        if size > self.limit - self.len {
            return Err(Error::past_body_limit());
        }
        Ok(())
    }

    /// Returns all of the target so far; nothing when only counting.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn written(&mut self) -> &mut [u8] {
        if matches!(self.target, Target::Count) {
            return &mut [];
        }
        // SAFETY: the memory must be valid, exclusive and initialised: invariant 2.
        unsafe { slice::from_raw_parts_mut(self.base, self.len) }
    }

    /// Makes what was written part of a target `Vec`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn commit(&mut self) {
        match &mut self.target {
            // SAFETY: `len` bytes must be allocated and initialised: invariants 1 and 2.
            Target::Vec(buffer) => unsafe { buffer.set_len(self.len) },
            #[cfg(feature = "bytes")]
            // SAFETY: the same, for the `len` bytes after the buffer's own.
            Target::Bytes(buffer, committed) => unsafe { buffer.set_len(*committed + self.len) },
            Target::Slice(..) | Target::Count => {}
        }
    }

    /// Overwrites `N` bytes of a target that stores them, from position `at` on.
    #[cfg(feature = "std")]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn patch<const N: usize>(&mut self, at: usize, bytes: [u8; N]) {
        debug_assert!(at + N <= self.len);
        assert!(at.checked_add(N).is_some_and(|end| end <= self.cap));
        // SAFETY: `N` bytes at `at` must be valid and exclusive. The line above
        // found them below `cap`: invariant 2. An array of bytes needs no alignment.
        unsafe { self.base.wrapping_add(at).cast::<[u8; N]>().write(bytes) };
    }

    /// Appends `size` bytes, all of which `write` must initialise, unless they are only counted.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn append(
        &mut self,
        size: usize,
        write: impl FnOnce(&mut [MaybeUninit<u8>]),
    ) -> Result<(), Error> {
        // The sum cannot wrap, and a `size` that is cut is still above any `cap`: invariant 1.
        let (len, end) = (self.len, self.len + size.min(1 << (usize::BITS - 1)));
        if end > self.cap && !self.grow(size)? {
            return Ok(());
        }
        // SAFETY: `size` bytes at `len` must be valid and exclusive. The test
        // above, or `grow`, put them below `cap`: invariant 2.
        write(unsafe { slice::from_raw_parts_mut(self.base.wrapping_add(len).cast(), size) });
        // Adding to `self.len` would load it again, since any write might have changed it.
        self.len = end;
        Ok(())
    }

    /// Raises `cap` to `len + size` at least, or counts `size` and returns `false`.
    #[cold]
    #[inline(never)]
    fn grow(&mut self, size: usize) -> Result<bool, Error> {
        self.ensure_allowed(size)?;
        let needed = self.len + size;
        match &mut self.target {
            Target::Vec(buffer) => {
                let committed = buffer.len();
                // SAFETY: `len` bytes must be allocated and initialised: invariants
                // 1 and 2. This makes `try_reserve` carry them over.
                unsafe { buffer.set_len(self.len) };
                let reserved = buffer.try_reserve(size);
                buffer.truncate(committed);
                self.cap = buffer.capacity().min(self.limit);
                self.base = buffer.as_mut_ptr();
                reserved.map_err(|_| fail!(Limit, "no memory for a buffer of {needed} bytes"))?;
                Ok(true)
            }
            #[cfg(feature = "bytes")]
            Target::Bytes(buffer, committed) => {
                let committed = *committed;
                // SAFETY: the `len` bytes after the buffer's own must be allocated and
                // initialised: invariants 1 and 2. This makes `reserve` carry them over.
                unsafe { buffer.set_len(committed + self.len) };
                buffer.reserve(size);
                buffer.truncate(committed);
                let spare = buffer.spare_capacity_mut();
                (self.base, self.cap) = (spare.as_mut_ptr().cast(), spare.len().min(self.limit));
                Ok(true)
            }
            Target::Slice(size, _) if needed <= *size => {
                self.cap = self.limit.min(*size);
                Ok(true)
            }
            Target::Slice(size, _) => {
                Err(fail!(BufferTooSmall, "the blob needs more than the buffer's {size} bytes"))
            }
            Target::Count => {
                self.len = needed;
                Ok(false)
            }
        }
    }

    /// Appends `bytes`, whose length is a constant or likely large.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn put(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.append(
            bytes.len(),
            #[cfg_attr(not(debug_assertions), inline(always))]
            |room| copy(room, bytes),
        )
    }

    /// Appends `bytes`, which are likely short.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn put_short(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.append(
            bytes.len(),
            #[cfg_attr(not(debug_assertions), inline(always))]
            |room| copy_short(room, bytes),
        )
    }

    /// Appends `size` zeros and lets `fill` overwrite them.
    #[cfg(feature = "std")]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn put_with(
        &mut self,
        size: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<(), Error> {
        self.append(
            size,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |room| fill(zeroed(room)),
        )
    }

    /// Appends `size` zeros, a constant number, and lets `fill` overwrite them.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn put_slot(
        &mut self,
        size: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<(), Error> {
        self.append(
            size,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |room| fill_slot(room, fill),
        )
    }

    /// Appends the first `size` bytes of `block`.
    ///
    /// It may write the rest of the block after them, so it is not for a caller's slice.
    #[cfg(feature = "std")]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn put_start<const N: usize>(
        &mut self,
        block: &[u8; N],
        size: usize,
    ) -> Result<(), Error> {
        let len = self.len;
        if size > N || len + N > self.cap {
            return self.put_exactly(*block, size);
        }
        // SAFETY: `N` bytes at `len` must be valid and exclusive. The test above found them below
        // `cap`: invariant 2. An array of bytes needs no alignment.
        unsafe { self.base.wrapping_add(len).cast::<[u8; N]>().write(*block) };
        self.len = len + size;
        Ok(())
    }

    /// Appends `size` bytes, which are those of `block` and then zeros.
    #[cfg(feature = "std")]
    #[inline(never)]
    fn put_exactly<const N: usize>(&mut self, block: [u8; N], size: usize) -> Result<(), Error> {
        self.put_with(size, |room| room[..size.min(N)].copy_from_slice(&block[..size.min(N)]))
    }

    /// Appends `size` zeros, where `size` is no constant and likely small. It is not for a
    /// caller's slice either.
    #[cfg(feature = "std")]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn put_zeros(&mut self, size: usize) -> Result<(), Error> {
        self.put_start(&[0; 32], size)
    }

    /// Drops what was appended to a target `Vec` from position `len` on.
    #[cfg(feature = "json")]
    #[inline]
    pub(crate) fn rewind(&mut self, len: usize) {
        assert!(
            matches!(&self.target, Target::Vec(buffer) if (buffer.len()..=self.len).contains(&len))
        );
        self.len = len;
    }

    /// Appends a slot of `size` zeros for each item and lets `fill` overwrite
    /// it, with one capacity check for all.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn put_each<T>(
        &mut self,
        size: usize,
        items: &[T],
        mut fill: impl FnMut(&mut [u8], &T),
    ) -> Result<(), Error> {
        self.append(
            size.saturating_mul(items.len()),
            #[cfg_attr(not(debug_assertions), inline(always))]
            |room| {
                // `room` holds exactly one chunk for each item.
                for (slot, item) in room.chunks_exact_mut(size).zip(items) {
                    fill_slot(
                        slot,
                        #[cfg_attr(not(debug_assertions), inline(always))]
                        |slot| fill(slot, item),
                    );
                }
            },
        )
    }
}

/// Appends `size` zeros, a constant number, and lets `fill` overwrite them, if `buffer` has room.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn append_slot(buffer: &mut Vec<u8>, size: usize, fill: impl FnOnce(&mut [u8])) -> bool {
    let len = buffer.len();
    let Some(room) = buffer.spare_capacity_mut().get_mut(..size) else { return false };
    fill_slot(room, fill);
    // SAFETY: `size` more bytes must be allocated and initialised, which the lines above saw to.
    unsafe { buffer.set_len(len + size) };
    true
}

/// Initialises `room`, whose length is a constant, with what `fill` makes of as many zeros.
#[cfg_attr(not(debug_assertions), inline(always))]
fn fill_slot(room: &mut [MaybeUninit<u8>], fill: impl FnOnce(&mut [u8])) {
    // A draft lives in registers. Unlike `room`, it cannot overlap what `fill` reads,
    // so the compiler drops its zeros and joins the copies of adjacent fields.
    let mut draft = [0; 128];
    let fits = room.len() <= draft.len();
    fill(if fits { &mut draft[..room.len()] } else { zeroed(room) });
    if fits {
        copy(room, &draft[..room.len()]);
    }
}

/// Overlapping pieces beat a call to `memcpy`, and few size classes mean few
/// mispredicted branches.
#[cfg_attr(not(debug_assertions), inline(always))]
fn copy_short(to: &mut [MaybeUninit<u8>], from: &[u8]) {
    let size = from.len();
    if size > 16 {
        if size <= 64 { copy_in_quarters::<16>(to, from) } else { copy(to, from) }
    } else if size >= 4 {
        copy_in_quarters::<4>(to, from);
    } else if size > 0 {
        for at in [0, size / 2, size - 1] {
            to[at].write(from[at]);
        }
    }
}

#[inline]
fn clamp(limit: usize) -> usize {
    limit.min(isize::MAX.cast_unsigned())
}

#[inline]
fn copy(to: &mut [MaybeUninit<u8>], from: &[u8]) {
    assert_eq!(to.len(), from.len());
    // SAFETY: both must be valid for the length, which was just compared, and
    // must not overlap, which `&mut` rules out.
    unsafe { ptr::copy_nonoverlapping(from.as_ptr(), to.as_mut_ptr().cast(), from.len()) };
}

/// Copies `N` to `4 * N` bytes as four pieces that may overlap.
#[cfg_attr(not(debug_assertions), inline(always))]
fn copy_in_quarters<const N: usize>(to: &mut [MaybeUninit<u8>], from: &[u8]) {
    assert!(to.len() == from.len() && (N..=4 * N).contains(&from.len()));
    for at in quarters::<N>(from.len()) {
        let (source, target) = (from.as_ptr().wrapping_add(at), to.as_mut_ptr().wrapping_add(at));
        // SAFETY: `at + N` must be within both slices, which `quarters` ensures
        // for the lengths asserted above; `&mut` rules out an overlap.
        unsafe { ptr::copy_nonoverlapping(source, target.cast(), N) };
    }
}

/// Returns four pieces of `N` bytes that cover `bytes`, which has `N` to `4 * N`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn load_quarters<const N: usize>(bytes: &[u8]) -> [[u8; N]; 4] {
    assert!((N..=4 * N).contains(&bytes.len()));
    let load = |at: usize| {
        // SAFETY: `at + N` must be within `bytes`, which `quarters` ensures for
        // the lengths asserted above. An array of bytes needs no alignment.
        unsafe { bytes.as_ptr().wrapping_add(at).cast::<[u8; N]>().read() }
    };
    let [a, b, c, d] = quarters::<N>(bytes.len());
    [load(a), load(b), load(c), load(d)]
}

/// For `N <= len <= 4 * N`, returns the starts, each at most `len - N`, of four
/// pieces of `N` bytes that cover `0..len`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn quarters<const N: usize>(len: usize) -> [usize; 4] {
    let step = if len > 2 * N { N } else { 0 };
    [0, step, len - N - step, len - N]
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn zeroed(room: &mut [MaybeUninit<u8>]) -> &mut [u8] {
    room.fill(MaybeUninit::new(0));
    // SAFETY: every byte must be initialised, which the line above did.
    unsafe { slice::from_raw_parts_mut(room.as_mut_ptr().cast(), room.len()) }
}

/// A bounded stack of offsets in memory that needs no clearing first.
///
/// Invariant: the first `len` slots exist and are initialised.
pub(crate) struct Offsets<'a> {
    slots: &'a mut [MaybeUninit<u32>],
    len: usize,
}

impl<'a> Offsets<'a> {
    #[inline]
    pub(crate) fn new(slots: &'a mut [MaybeUninit<u32>]) -> Self {
        Self { slots, len: 0 }
    }

    /// Adds `offset`, or returns `false` if there is no slot left.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn push(&mut self, offset: u32) -> bool {
        let Some(slot) = self.slots.get_mut(self.len) else { return false };
        slot.write(offset);
        self.len += 1;
        true
    }

    /// Empties the stack and returns what it held.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn take(&mut self) -> &[u32] {
        let len = core::mem::take(&mut self.len);
        // SAFETY: `len` slots must exist and be initialised: the invariant.
        unsafe { slice::from_raw_parts(self.slots.as_ptr().cast(), len) }
    }
}

/// A reference to a static that the compiler does not follow when it evaluates a constant.
///
/// With a plain reference, the description of a recursive type would be a cycle of constants.
#[derive(Debug)]
pub struct Link<T: 'static>(*const T);

// SAFETY: a `Link<T>` is a `&'static T`, which is `Sync` if `T` is.
unsafe impl<T: Sync> Sync for Link<T> {}

impl<T> Link<T> {
    /// Links to `target`.
    pub const fn to(target: &'static T) -> Self {
        Self(target)
    }

    /// Returns the target.
    pub const fn get(self) -> &'static T {
        // SAFETY: the pointer must be valid for ever, and `to` made it from such a reference.
        unsafe { &*self.0 }
    }
}

impl<T> Clone for Link<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Link<T> {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::ErrorKind;

    #[test]
    fn short_copies_are_exact_at_every_length() {
        let source: Vec<u8> = (1..=100).collect();
        for size in 0..=source.len() {
            let mut target = [0xEE; 101];
            let mut out = Out::slice(&mut target, usize::MAX);
            out.put_short(&source[..size]).unwrap();
            assert_eq!(out.len(), size);
            assert_eq!(target[..size], source[..size]);
            assert!(target[size..].iter().all(|&byte| byte == 0xEE));
        }
    }

    #[test]
    fn a_vec_grows_and_changes_only_at_commit() {
        let mut buffer = alloc::vec![1, 2];
        let mut out = Out::vec(&mut buffer, 1001);
        out.put(&[3]).unwrap();
        out.put(&[4; 1000]).unwrap();
        assert_eq!(out.written()[..4], [1, 2, 3, 4]);
        assert_eq!(out.put(&[5]).unwrap_err().kind(), ErrorKind::Limit);
        assert_eq!(buffer, [1, 2]);

        let mut out = Out::vec(&mut buffer, 4);
        out.put_each(2, &[7, 8], |slot, &item| slot[0] = item).unwrap();
        out.commit();
        assert_eq!(buffer, [1, 2, 7, 0, 8, 0]);
    }
}
