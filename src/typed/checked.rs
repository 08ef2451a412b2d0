//! The proof that bytes were checked, which lets a string be read without a second test.
//!
//! Invariant: if a `Checked<T>` is `proven`, then every string that can be reached from it is
//! UTF-8. Debug builds assert this for each string that is read. No safe code can break it:
//!
//! 1. Only this file sets `proven`. It starts a proof after `T::check` has accepted the bytes,
//!    and the bytes cannot change: they are borrowed, or [`Held`] in one of a closed list of
//!    buffers. `Type::read`, which anyone may call on any bytes, gets no proof.
//! 2. [`Type`] is sealed, so every `check` is this crate's own.
//! 3. A proof passes only from a value to one of its parts, by the functions below. The `check` of
//!    the whole found that part by the same constants and the same `wire` functions, and checked
//!    it as the same type. Values of a fixed size hold no string, and get no proof.
//! 4. Other crates only declare their members, through [`Declared`]. A [`Slot`] ties each member
//!    to one type and one place, and the check fails unless it is shown every slot. A declaration
//!    gets the checker only as a type parameter that is not `'static`, so it cannot keep one, or
//!    swap it for that of another value.
//! 5. All types here are invariant in `T`, so subtyping cannot relabel a proof.
//!
//! The proof rests on the files below, so read this argument again when you change one of them.
//!
//! | Files under `src` | What the proof needs from them |
//! |---|---|
//! | `typed/mod.rs`, `typed/declared/mod.rs` | `Type` and `Kind` are sealed, and `check_all` checks every element |
//! | `typed/primitive.rs` | `String` accepts only UTF-8, and no other type has the hint `Text` |
//! | `typed/optional.rs`, `typed/list.rs`, `typed/map.rs` | Each checks all of its parts. Only `string?` has the hint `OptionalText` |
//! | `typed/declared/members.rs` | A slot has its member's true place, and each text field is in one run |
//! | `typed/declared/tuple.rs`, `typed/tuple_table.rs` | Every field and every run of text is checked |
//! | `typed/declared/enums.rs` | The payload is checked as the type of the variant that the index names |
//! | `typed/declared/convert.rs` | A conversion is checked as the type that it is stored as |
//! | `wire/blob.rs`, `wire/table.rs`, `wire/elements.rs`, `wire/rules.rs` | Checking and reading cut a value at the same places |
//! | `wire/scan.rs`, `wire/utf8.rs`, `wire/raw.rs` | Text that passes is UTF-8, and a run is cut only between characters |
//!
//! [`Declared`]: super::declared::Declared

#![allow(unsafe_code)]

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::TypeId;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;

use super::declared::convert::Converted;
use super::declared::enums::{Counted, Variants};
use super::declared::members::Slot;
use super::declared::tuple::{self, Laid, Tuple};
use super::map::{Key, entry};
use super::tuple_table::{Borrowed, Spans};
use super::{Decode, Type};
use crate::wire::blob::{BlobKind, HEADER_LEN, Rows};
use crate::wire::elements::Elements;
use crate::wire::{raw, rules, validated};

pub(super) type Invariant<T> = PhantomData<fn(T) -> T>;

/// The bytes of a value of `T`. If they are not proven and turn out to be invalid, reading panics.
pub struct Checked<'a, T> {
    bytes: &'a [u8],
    /// It is 0 or 1. A `bool` would leave padding, and moving that stalls the processor.
    proven: usize,
    of: Invariant<T>,
}

#[inline]
fn part<T: Type>(bytes: &[u8], proven: bool) -> Checked<'_, T> {
    Checked { bytes, proven: usize::from(proven && T::SIZE.is_none()), of: PhantomData }
}

impl<'a, T> Checked<'a, T> {
    /// Wraps bytes without a proof. The caller believes them to be valid.
    #[inline]
    pub(super) fn unproven(bytes: &'a [u8]) -> Self {
        Self { bytes, proven: 0, of: PhantomData }
    }

    #[inline]
    fn is_proven(self) -> bool {
        self.proven != 0
    }

    #[inline]
    pub(super) fn bytes(self) -> &'a [u8] {
        self.bytes
    }
}

impl<'a, T: Type> Checked<'a, T> {
    /// Checks that `bytes` is a value of at most `depth` levels.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn new(bytes: &'a [u8], depth: u32) -> Option<Self> {
        T::check(bytes, depth).then_some(part(bytes, true))
    }

    /// Checks that `bytes` is a list of values of at most `depth` levels each.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn all(bytes: &'a [u8], depth: u32) -> Option<Checked<'a, Vec<T>>> {
        T::check_all(bytes, depth).then_some(part(bytes, true))
    }

    /// Returns the view.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn view(self) -> T::View<'a> {
        T::read_checked(self)
    }
}

impl<'a> Checked<'a, String> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn text(self) -> &'a str {
        if !self.is_proven() {
            return tested(self.bytes);
        }
        debug_assert!(core::str::from_utf8(self.bytes).is_ok(), "a proven string is not UTF-8");
        // SAFETY: the bytes must be UTF-8, which is the invariant of this module.
        unsafe { core::str::from_utf8_unchecked(self.bytes) }
    }
}

#[inline(never)]
fn tested(bytes: &[u8]) -> &str {
    validated(raw::to_str(bytes))
}

impl<'a, T: Type> Checked<'a, Option<T>> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn present(self) -> Option<Checked<'a, T>> {
        let value = rules::present(self.bytes)?;
        Some(part(value, self.is_proven() && !T::SCALAR))
    }
}

impl<'a, T: Converted> Checked<'a, T> {
    /// Returns the same bytes as the type that they are stored as.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn stored(self) -> Checked<'a, T::Stored> {
        part(self.bytes, self.is_proven())
    }
}

impl<'a, T: Variants> Checked<'a, T> {
    /// Returns the payload. It panics if the value is of another variant.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn payload<F: Type>(self, slot: Slot<T, F>) -> Checked<'a, F> {
        let found = rules::variant(self.bytes, T::COUNT).filter(|found| found.0 == slot.spot.index);
        part(validated(found).1, self.is_proven())
    }
}

impl<'a, T: Tuple> Checked<'a, T> {
    /// Returns the view of one field.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn field<F: Type>(self, slot: Slot<T, F>) -> F::View<'a> {
        if const { F::SIZE.is_some() } {
            return tuple::fixed::<F>(self.bytes, slot.spot.at);
        }
        part::<F>(T::SHAPE.field_of_valid(self.bytes, slot.spot.at), self.is_proven()).view()
    }

    /// Reads the whole table, to copy every field.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn open(self) -> Opened<'a, T, false> {
        let spans = validated(Spans::read(self.bytes, T::SHAPE));
        Opened { spans, proven: self.is_proven(), depth: 0, of: PhantomData }
    }
}

/// A tuple whose table has been read. If `SHALLOW` is true, its nested fields have not been checked
/// yet.
pub struct Opened<'a, T: Tuple, const SHALLOW: bool> {
    spans: Spans<'a, T::Ends>,
    proven: bool,
    /// The levels that are left for a nested field.
    depth: u32,
    of: Invariant<T>,
}

impl<'a, T: Tuple> Opened<'a, T, true> {
    /// Checks a variable-size tuple, except for its nested fields.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn check(bytes: &'a [u8], depth: u32) -> Option<Self> {
        let spans = Spans::<T::Ends>::read(bytes, T::SHAPE)?;
        if !tuple::check_fields::<T>(spans.borrowed(), depth, true) {
            return None;
        }
        Some(Self { spans, proven: true, depth: depth - 1, of: PhantomData })
    }
}

impl<T: Tuple, const SHALLOW: bool> Opened<'_, T, SHALLOW> {
    /// Copies a field that is not nested.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn own<F: Type, O: Decode<F>>(&self, slot: Slot<T, F>) -> O {
        const { assert!(F::SIZE.is_some() || F::HINT.is_flat(), "a nested field needs `take`") };
        own::<F, O>(self.spans.borrowed(), slot.spot.at, self.proven)
    }

    /// Copies any field, and checks it first if it needs that. Returns `None` if it is invalid.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn take<F: Type, O: Decode<F>>(&self, slot: Slot<T, F>) -> Option<O> {
        if const { SHALLOW && F::SIZE.is_none() && !F::HINT.is_flat() } {
            O::check_and_decode(self.spans.field(slot.spot.at)?, self.depth)
        } else {
            Some(own::<F, O>(self.spans.borrowed(), slot.spot.at, self.proven))
        }
    }
}

impl<T: Tuple> Opened<'_, T, false> {
    /// Copies a field over `target`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn refill<F: Type, O: Decode<F>>(&self, slot: Slot<T, F>, target: &mut O) {
        target.decode_into(view::<F>(self.spans.borrowed(), slot.spot.at, self.proven));
    }
}

/// Copies a field that has been checked. It is compiled once for all tuples.
#[cfg_attr(not(debug_assertions), inline(always))]
fn own<F: Type, O: Decode<F>>(spans: Borrowed<'_, '_>, at: usize, proven: bool) -> O {
    O::decode(view::<F>(spans, at, proven))
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn view<'a, F: Type>(spans: Borrowed<'_, 'a>, at: usize, proven: bool) -> F::View<'a> {
    if const { F::SIZE.is_some() } {
        tuple::fixed::<F>(spans.content(), at)
    } else {
        part::<F>(validated(spans.field(at)), proven).view()
    }
}

/// A buffer with a checked blob in it.
///
/// It keeps the proof only if `B` is one of the few types whose bytes cannot change while it is
/// not borrowed mutably, and whose clone has the same bytes. It never lends the buffer mutably.
pub(super) struct Held<T, B> {
    buffer: B,
    body_end: usize,
    kind: BlobKind,
    proven: bool,
    of: Invariant<T>,
}

/// Tells whether `B` is one of the buffer types that keep the proof. The comparison ignores
/// lifetimes.
#[inline]
fn is_unchanging<B>() -> bool {
    let is = |id| typeid::of::<B>() == id;
    #[cfg(feature = "bytes")]
    if is(TypeId::of::<bytes::Bytes>()) {
        return true;
    }
    #[cfg(target_has_atomic = "ptr")]
    if is(TypeId::of::<alloc::sync::Arc<[u8]>>()) {
        return true;
    }
    is(TypeId::of::<Vec<u8>>()) || is(TypeId::of::<Box<[u8]>>()) || is(TypeId::of::<&[u8]>())
}

impl<T: Type, B: AsRef<[u8]>> Held<T, B> {
    /// Checks the body of the blob in `buffer`, and gives the buffer back if that is invalid.
    #[inline]
    pub(super) fn new(buffer: B, kind: BlobKind, body_len: usize, depth: u32) -> Result<Self, B> {
        let (body_end, proven) = (HEADER_LEN + body_len, is_unchanging::<B>());
        let held = Self { buffer, body_end, kind, proven, of: PhantomData };
        let is_valid = match held.rows() {
            Rows { one: Some(one), .. } => T::check(one, depth),
            Rows { many, .. } => T::check_all(many, depth),
        };
        if is_valid { Ok(held) } else { Err(held.buffer) }
    }

    #[inline]
    fn rows(&self) -> Rows<'_> {
        Rows::of(self.kind, &self.buffer.as_ref()[HEADER_LEN..self.body_end])
    }

    /// Returns the one value of the blob if it is no batch, and the values of a batch.
    #[inline]
    pub(super) fn values(&self) -> (Option<Checked<'_, T>>, Checked<'_, Vec<T>>) {
        let Rows { one, many } = self.rows();
        (one.map(|one| part(one, self.proven)), part(many, self.proven))
    }
}

impl<T, B> Held<T, B> {
    #[inline]
    pub(super) fn buffer(&self) -> &B {
        &self.buffer
    }

    pub(super) fn into_buffer(self) -> B {
        self.buffer
    }
}

impl<T, B: Clone> Clone for Held<T, B> {
    fn clone(&self) -> Self {
        Self { buffer: self.buffer.clone(), ..*self }
    }
}

/// The remaining elements of a list, or the remaining entries of a map.
pub(super) struct Items<'a, T> {
    elements: Elements<'a>,
    proven: bool,
    of: Invariant<T>,
}

impl<'a, T: Type> Checked<'a, Vec<T>> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn items(self) -> Items<'a, Vec<T>> {
        let elements = Elements::of_valid(self.bytes, T::SIZE);
        Items { elements, proven: self.is_proven(), of: PhantomData }
    }
}

impl<'a, T: Type> Items<'a, Vec<T>> {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.elements.len(T::SIZE)
    }

    /// For elements of a fixed size, returns the bytes of all that are left.
    #[inline]
    pub(super) fn fixed_bytes(&self) -> &'a [u8] {
        self.elements.content()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn get(&self, index: usize) -> Option<Checked<'a, T>> {
        Some(part(self.elements.get(index, T::SIZE)?, self.proven))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn next(&mut self) -> Option<Checked<'a, T>> {
        Some(part(self.elements.next(T::SIZE)?, self.proven))
    }

    #[inline]
    pub(super) fn next_back(&mut self) -> Option<Checked<'a, T>> {
        Some(part(self.elements.next_back(T::SIZE)?, self.proven))
    }

    #[inline]
    pub(super) fn skip(&mut self, count: usize) {
        self.elements.skip(count, T::SIZE);
    }
}

impl<'a, K: Key, V: Type> Checked<'a, BTreeMap<K, V>> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn items(self) -> Items<'a, BTreeMap<K, V>> {
        let elements = Elements::of_valid(self.bytes, entry::<K, V>().size());
        Items { elements, proven: self.is_proven(), of: PhantomData }
    }
}

impl<'a, K: Key, V: Type> Items<'a, BTreeMap<K, V>> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn len(&self) -> usize {
        self.elements.len(entry::<K, V>().size())
    }

    #[inline]
    pub(super) fn find(&self, key: K::View<'_>) -> Option<Checked<'a, V>> {
        let found = entry::<K, V>().find(self.elements, |stored| K::compare(stored, key));
        Some(part(validated(found.ok())?, self.proven))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn next(&mut self) -> Option<(Checked<'a, K>, Checked<'a, V>)> {
        let entry = entry::<K, V>();
        let (key, value) = validated(entry.split(self.elements.next(entry.size())?));
        Some((part(key, self.proven), part(value, self.proven)))
    }
}

impl<T> Clone for Items<'_, T> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<T> Clone for Checked<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Checked<'_, T> {}

impl<T> PartialEq for Checked<'_, T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl<T> Eq for Checked<'_, T> {}

impl<T> Hash for Checked<'_, T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bytes.hash(state);
    }
}
