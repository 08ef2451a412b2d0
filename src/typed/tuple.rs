//! The steps that a generated tuple is made of.

use super::{Decode, Encode, Hint, Type, size_of};
use crate::wire::table::Shape;
use crate::wire::{rules, text, validated};

/// Returns a tuple's bytes, after the one test of their length that its accessors then share.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn tuple(bytes: &[u8], fixed_len: usize) -> &[u8] {
    validated((bytes.len() >= fixed_len).then_some(bytes))
}

/// Reads the fixed-size field at `offset`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn fixed<T: Type>(tuple: &[u8], offset: usize) -> T::View<'_> {
    T::read(validated(tuple.get(offset..offset + size_of::<T>())))
}

/// Reads variable field number `index`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn variable<T: Type>(tuple: &[u8], shape: Shape, index: usize) -> T::View<'_> {
    T::read(shape.open_valid(
        tuple,
        #[cfg_attr(not(debug_assertions), inline(always))]
        |table| validated(table.part(index)),
    ))
}

/// Checks the fixed-size field at `offset`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn faults<T: Type>(tuple: &[u8], offset: usize) -> u64 {
    tuple.get(offset..offset + size_of::<T>()).map_or(1, T::faults)
}

/// Checks a tuple with no fields (one choice), or an enum without payloads.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn choice_faults(bytes: &[u8], choices: usize) -> u64 {
    rules::choice_faults(bytes, choices)
}

/// Writes the fixed-size field at `offset`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn put<T: Type>(tuple: &mut [u8], offset: usize, value: &(impl Encode<T> + ?Sized)) {
    value.put(&mut tuple[offset..offset + size_of::<T>()]);
}

/// Copies a value out of its blob.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn own<T: Type, O: Decode<T>>(view: T::View<'_>) -> O {
    O::decode(view)
}

/// A tuple with `N` variable fields, its whole table read under one branch.
pub struct Fields<'a, const N: usize> {
    content: &'a [u8],
    fixed_len: usize,
    ends: [usize; N],
}

impl<'a, const N: usize> Fields<'a, N> {
    /// Reads the table, if there is one. The entries may be unsound.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn open(bytes: &'a [u8], fixed_len: usize) -> Option<Self> {
        Shape::new(fixed_len, N).open(
            bytes,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |table| {
                let table = table.ok()?;
                let mut ends = [table.content.len(); N];
                for (index, end) in ends.iter_mut().enumerate().take(N - 1) {
                    *end = table.end(index);
                }
                Some(Self { content: table.content, fixed_len, ends })
            },
        )
    }

    /// Reads the table of a validated tuple.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of(bytes: &'a [u8], fixed_len: usize) -> Self {
        validated(Self::open(bytes, fixed_len))
    }

    /// Returns the fields from `first` to `last`, together.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn span(&self, first: usize, last: usize) -> Option<&'a [u8]> {
        self.content.get(self.start(first)..self.ends[last])
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(self.fixed_len, |before| self.ends[before])
    }

    /// Checks one field and its entry.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn check<T: Type>(&self, index: usize, depth: u32) -> bool {
        let Some(bytes) = self.span(index, index) else { return false };
        match T::HINT {
            Hint::BoolList => {
                depth > 0 && text::ends_in_bools(&self.content[..self.ends[index]], bytes.len())
            }
            _ => T::check(bytes, depth),
        }
    }

    /// Checks the entries and the text of adjacent `string` and `string?` fields.
    ///
    /// A presence byte is ASCII, so it does not break the run.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn check_text(&self, first: usize, last: usize) -> bool {
        let start = self.start(first);
        let ordered = (first..last + 1).fold(true, |ok, at| ok & (self.start(at) <= self.ends[at]));
        let cuts = self.ends[first..last].iter().map(|end| end - start);
        ordered && self.span(first, last).is_some_and(|run| text::is_utf8_run(run, cuts))
    }

    /// Checks the presence byte of a `string?` in a run of text.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn check_presence(&self, index: usize) -> bool {
        self.span(index, index).and_then(rules::optional).is_some()
    }

    /// Copies one field of a validated tuple out of its blob.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn own<T: Type, O: Decode<T>>(&self, index: usize) -> O {
        O::decode(T::read(validated(self.span(index, index))))
    }
}
