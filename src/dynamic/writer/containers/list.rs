//! A list or an array that is being written.

use crate::dynamic::writer::{Destination, Sink};
use crate::error::{Error, fail};
use crate::schema::model::{Kind, Ty};

impl<'s> Sink<'s, '_> {
    /// Opens a list or an array.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn list(
        &mut self,
        place: Destination<'s>,
        found: &str,
    ) -> Result<ListFrame<'s>, Error> {
        let place = self.present(place)?;
        match place.ty.kind {
            Kind::List(element) => Ok(self.rows(self.set.ty(element), place.inside()?)),
            Kind::Array(element, len) => {
                let list = self.rows(self.set.ty(element), place.inside()?);
                Ok(ListFrame { start: place.at, array_len: len as usize, stride: 0, ..list })
            }
            _ => Err(self.wrong(place, &found)),
        }
    }

    /// Opens a list that is no level of its own.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn rows(&mut self, element: &'s Ty, depth: u32) -> ListFrame<'s> {
        ListFrame {
            element,
            start: self.out.len(),
            base: self.scratch.starts.len(),
            depth,
            count: 0,
            array_len: 0,
            stride: element.fixed as usize,
        }
    }
}

pub(crate) struct ListFrame<'s> {
    pub(crate) element: &'s Ty,
    start: usize,
    base: usize,
    depth: u32,
    pub(crate) count: usize,
    /// Zero for a list.
    array_len: usize,
    /// The size of the elements of a list, if it is fixed; else zero.
    stride: usize,
}

impl<'s> ListFrame<'s> {
    /// Returns the place of the next element, which the caller fills before any other call.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn next(&mut self, sink: &mut Sink<'s, '_>) -> Result<Destination<'s>, Error> {
        let index = self.count;
        self.count += 1;
        let mut at = sink.out.len();
        if self.stride != 0 {
            sink.out.put_zeros(self.stride)?;
        } else if self.array_len == 0 {
            // Empty elements take no room until their table is written.
            sink.out.ensure_allowed(self.count)?;
            sink.note_start(self.start);
        } else if index < self.array_len {
            at = self.start + index * self.element.fixed as usize;
        } else {
            return Err(wrong_length(index, &"more"));
        }
        Ok(Destination::new(self.element, at, self.depth))
    }

    /// Lets `write` fill the next element, given its position. If there is none, or `write` gives
    /// up, the list stays as it was. `write` must then have written nothing.
    #[cfg(feature = "json")]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn try_element<'o>(
        &mut self,
        sink: &mut Sink<'s, 'o>,
        write: impl FnOnce((&mut Sink<'s, 'o>, usize)) -> Option<()>,
    ) -> Option<()> {
        let (count, len, starts) = (self.count, sink.out.len(), sink.scratch.starts.len());
        let written = self.next(sink).ok().and_then(|place| write((sink, place.at)));
        if written.is_none() {
            self.count = count;
            sink.out.rewind(len);
            sink.scratch.starts.truncate(starts);
        }
        written
    }

    /// Fills the next element, and adds its index to any error.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn fill<'o>(
        &mut self,
        sink: &mut Sink<'s, 'o>,
        write: impl FnOnce(&mut Sink<'s, 'o>, Destination<'s>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let written = self.next(sink).and_then(|place| write(sink, place));
        written.map_err(|error| error.in_item(self.count - 1))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn finish(&self, sink: &mut Sink<'s, '_>) -> Result<(), Error> {
        if self.count < self.array_len {
            let found = self.count;
            return Err(wrong_length(self.array_len, &found));
        }
        if self.element.fixed != 0 {
            return Ok(());
        }
        sink.note_start(self.start);
        sink.write_table(self.start, self.base, self.base + 1)
    }
}

#[cold]
fn wrong_length(expected: usize, found: &dyn std::fmt::Display) -> Error {
    fail!(Value, "expected {expected} elements, found {found}")
}
