//! A tuple's whole table, read under one branch on its width, and the checks of its fields.

use super::{Hint, Type};
use crate::wire::table::Shape;
use crate::wire::{rules, scan};

/// Room for the end of each variable field. No other crate can name or implement it.
pub trait Ends: AsRef<[usize]> + AsMut<[usize]> {
    const ZEROS: Self;
}

impl<const N: usize> Ends for [usize; N] {
    const ZEROS: Self = [0; N];
}

/// Where the fields of a tuple lie. The entries may be unsound.
pub struct Spans<'a, E> {
    content: &'a [u8],
    fixed_len: usize,
    ends: E,
}

impl<'a, E: Ends> Spans<'a, E> {
    /// Reads the table, if there is one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn read(bytes: &'a [u8], shape: Shape) -> Option<Self> {
        shape.open(
            bytes,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |table| {
                let (table, mut ends) = (table.ok()?, E::ZEROS);
                for (index, end) in ends.as_mut()[..shape.variable_count].iter_mut().enumerate() {
                    let is_last = index + 1 == shape.variable_count;
                    *end = if is_last { table.content.len() } else { table.end(index) };
                }
                Some(Self { content: table.content, fixed_len: shape.fixed_len, ends })
            },
        )
    }

    /// Forgets the number of fields, so that code which takes the result serves every tuple.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn borrowed(&self) -> Borrowed<'_, 'a> {
        Spans { content: self.content, fixed_len: self.fixed_len, ends: self.ends.as_ref() }
    }
}

pub(super) type Borrowed<'s, 'a> = Spans<'a, &'s [usize]>;

impl<'a, E: AsRef<[usize]>> Spans<'a, E> {
    /// Returns the tuple without its table.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn content(&self) -> &'a [u8] {
        self.content
    }

    /// Returns variable field number `index`, if its entries are sound.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn field(&self, index: usize) -> Option<&'a [u8]> {
        self.content.get(self.start(index)..self.end(index))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn start(&self, index: usize) -> usize {
        if index == 0 { self.fixed_len } else { self.end(index - 1) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn end(&self, index: usize) -> usize {
        self.ends.as_ref()[index]
    }

    /// Checks one field and its entry.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn check<T: Type>(&self, index: usize, depth: u32) -> bool {
        let Some(bytes) = self.field(index) else { return false };
        if const { matches!(T::HINT, Hint::BoolList) } {
            return depth > 0 && scan::ends_in_bools(&self.content[..self.end(index)], bytes.len());
        }
        T::check(bytes, depth)
    }

    /// Checks the entries and the text of adjacent `string` and `string?` fields.
    ///
    /// A presence byte is ASCII, so it does not break the run.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn check_text(&self, first: usize, last: usize) -> bool {
        let start = self.start(first);
        let ordered = (first..last + 1).fold(true, |ok, at| ok & (self.start(at) <= self.end(at)));
        let cuts = self.ends.as_ref()[first..last].iter().map(|end| end - start);
        let run = self.content.get(start..self.end(last));
        ordered && run.is_some_and(|run| scan::is_utf8_run(run, cuts))
    }

    /// Checks the presence byte of a `string?` in a run of text.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn check_presence(&self, index: usize) -> bool {
        self.field(index).and_then(rules::optional).is_some()
    }
}
