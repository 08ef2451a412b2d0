//! Tuples, lists and maps while they are being written.
//!
//! Frames own field order, missing and repeated fields, map sorting and depth.
//! They note where each variable part starts, which is where the one before
//! ends, so a caller has nothing to do after writing a part.

use super::{Place, Sink};
use crate::error::{Error, fail};
use crate::name::Name;
use crate::schema::model::{Decl, Kind, Member, Position, Ty};
#[cfg(feature = "json")]
use crate::schema::plan::{Code, Operation};
use crate::wire::rules::{self, KeyOrder};
use crate::wire::{table, validated};

impl<'s> Sink<'s, '_> {
    /// Opens a tuple; `found` describes what the caller has, should `place` be no tuple.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn tuple(&mut self, place: Place<'s>, found: &str) -> Result<TupleFrame<'s>, Error> {
        let place = self.present(place)?;
        let Kind::Tuple(id) = place.ty.kind else { return Err(self.wrong(place, &found)) };
        let (decl, depth) = (self.set.decl(id), place.inside()?);
        let mut start = place.at;
        if place.ty.fixed == 0 {
            start = self.out.len();
            self.out.put_zeros(decl.shape.fixed_len)?;
        }
        let base = self.scratch.starts.len();
        Ok(TupleFrame { decl, in_order: &decl.members, start, base, depth, next: 0, marks: None })
    }

    /// Opens a list or an array.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn list(&mut self, place: Place<'s>, found: &str) -> Result<ListFrame<'s>, Error> {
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

    /// Opens a map.
    #[inline]
    pub(crate) fn map(&mut self, place: Place<'s>, found: &str) -> Result<MapFrame<'s>, Error> {
        let place = self.present(place)?;
        let Kind::Map(entry) = place.ty.kind else { return Err(self.wrong(place, &found)) };
        let (start, base) = (self.out.len(), self.scratch.starts.len());
        Ok(MapFrame {
            entry: self.set.decl(entry),
            start,
            base,
            depth: place.inside()?,
            count: 0,
            open: None,
        })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn note_start(&mut self, parent: usize) {
        self.scratch.starts.push((self.out.len() - parent) as u32);
    }

    /// Writes the offsets noted from index `first` on as a table, and drops all from `base` on.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_table(&mut self, parent: usize, base: usize, first: usize) -> Result<(), Error> {
        if first < self.scratch.starts.len() {
            self.write_entries(parent, first)?;
        }
        self.scratch.starts.truncate(base);
        Ok(())
    }

    #[inline(never)]
    fn write_entries(&mut self, parent: usize, first: usize) -> Result<(), Error> {
        table::write(&mut self.out, parent, &self.scratch.starts[first..])
    }

    /// Returns the place of `member` in the tuple or map entry that starts at `start`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn place_of(member: &'s Member, start: usize, depth: u32) -> Place<'s> {
        match member.position {
            Position::Fixed { offset, .. } => {
                Place::new(&member.ty, start + offset as usize, depth)
            }
            Position::Variable { .. } => Place::new(&member.ty, start, depth),
        }
    }

    /// Rewrites the parts whose bounds are noted from `base` on, in the order of
    /// the marks from `marks` on. A mark is a part's number plus one, or zero for
    /// an empty part. Notes the new bounds after the old, and returns where.
    fn reorder(&mut self, parent: usize, base: usize, marks: usize) -> usize {
        let super::Scratch { starts, marks: all_marks, bytes } = &mut *self.scratch;
        let (order, value) = (&all_marks[marks..], &mut self.out.written()[parent..]);
        let moves = !order.iter().filter(|&&mark| mark != 0).is_sorted();
        if moves {
            bytes.clear();
            bytes.extend_from_slice(value);
        }
        let (new_base, mut end) = (starts.len(), starts[base]);
        starts.push(end);
        for &mark in order {
            if mark != 0 {
                let part = starts[base + mark as usize - 1] as usize
                    ..starts[base + mark as usize] as usize;
                if moves {
                    value[end as usize..][..part.len()].copy_from_slice(&bytes[part.clone()]);
                }
                end += part.len() as u32;
            }
            starts.push(end);
        }
        new_base
    }
}

pub(crate) struct TupleFrame<'s> {
    pub(crate) decl: &'s Decl,
    /// All the fields while they come in order, and none after that.
    in_order: &'s [Member],
    start: usize,
    /// Where its offsets begin in the scratch space.
    base: usize,
    depth: u32,
    /// The field after the last that came.
    pub(crate) next: usize,
    /// Where its marks begin, once a field has come out of order.
    marks: Option<usize>,
}

impl<'s> TupleFrame<'s> {
    /// Returns the index of the field `name`, at once if it comes in order.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        match self.decl.members.get(self.next) {
            Some(member) if *member.name == *name => Some(self.next),
            _ => self.decl.find(name),
        }
    }

    /// Returns the field that comes next, if all so far have come in order.
    #[inline]
    pub(crate) fn expected(&self) -> Option<&'s Member> {
        self.in_order.get(self.next)
    }

    /// Tells whether all fields so far have come in order.
    #[cfg(feature = "json")]
    #[inline]
    pub(crate) fn is_in_order(&self) -> bool {
        self.marks.is_none()
    }

    /// Tells whether field `index` has come.
    #[cfg(feature = "json")]
    pub(crate) fn has(&self, sink: &Sink<'s, '_>, index: usize) -> bool {
        self.marks.map_or(index < self.next, |marks| sink.scratch.marks[marks + index] != 0)
    }

    /// Notes that field `index` comes now, and returns it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn take(
        &mut self,
        sink: &mut Sink<'s, '_>,
        index: usize,
    ) -> Result<&'s Member, Error> {
        let member = match self.expected() {
            Some(member) if index == self.next => member,
            _ => self.mark(sink, index)?,
        };
        self.next = index + 1;
        Ok(member)
    }

    /// Returns the place of the field just taken, which the caller fills before any other call.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn place(&self, sink: &mut Sink<'s, '_>, member: &'s Member) -> Place<'s> {
        if let Position::Variable { .. } = member.position {
            sink.note_start(self.start);
        }
        Sink::place_of(member, self.start, self.depth)
    }

    /// Takes field `index` and returns its place.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn field(
        &mut self,
        sink: &mut Sink<'s, '_>,
        index: usize,
    ) -> Result<Place<'s>, Error> {
        self.take(sink, index).map(|member| self.place(sink, member))
    }

    /// As `field`, by the field's operation, unless the field has come before. Returns the position
    /// of its place.
    #[cfg(feature = "json")]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn try_field(
        &mut self,
        sink: &mut Sink<'s, '_>,
        index: usize,
        operation: &Operation,
    ) -> Option<usize> {
        if index != self.next || self.marks.is_some() {
            self.try_mark(sink, index)?;
        }
        self.next = index + 1;
        if matches!(operation.code, Code::Text | Code::Variable) {
            sink.note_start(self.start);
        }
        Some(self.start + operation.at as usize)
    }

    /// Returns the place at the position that `try_field` gave.
    #[cfg(feature = "json")]
    #[inline]
    pub(crate) fn place_at(&self, index: usize, at: usize) -> Place<'s> {
        Place::new(&self.decl.members[index].ty, at, self.depth)
    }

    /// Fills field `index`, and adds its name to any error.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn fill<'o>(
        &mut self,
        sink: &mut Sink<'s, 'o>,
        index: usize,
        write: impl FnOnce(&mut Sink<'s, 'o>, Place<'s>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let written = self.field(sink, index).and_then(|place| write(sink, place));
        written.map_err(|error| error.in_field(&self.decl.members[index].name))
    }

    /// Returns where the marks begin: one a field, zero until it comes, and then
    /// for a variable field its number among those that came, plus one.
    #[inline]
    fn marks(&mut self, sink: &mut Sink<'s, '_>) -> usize {
        self.in_order = &[];
        *self
            .marks
            .get_or_insert_with(|| first_marks(&mut sink.scratch.marks, self.decl, self.next))
    }

    /// Notes that field `index` comes out of order, unless it has come before.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn try_mark(&mut self, sink: &mut Sink<'s, '_>, index: usize) -> Option<()> {
        let at = self.marks(sink) + index;
        let number = (sink.scratch.starts.len() - self.base) as u32 + 1;
        let mark = &mut sink.scratch.marks[at];
        (*mark == 0).then(|| *mark = number)
    }

    #[inline(never)]
    fn mark(&mut self, sink: &mut Sink<'s, '_>, index: usize) -> Result<&'s Member, Error> {
        match self.try_mark(sink, index) {
            Some(()) => Ok(&self.decl.members[index]),
            None => Err(fail!(Value, "expected this field once, found it twice")),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn finish(&mut self, sink: &mut Sink<'s, '_>) -> Result<(), Error> {
        if !self.is_whole() {
            return self.finish_out_of_order(sink);
        }
        self.finish_in_order(sink)
    }

    /// Ends a tuple of which every field is known to have come, in order.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn finish_in_order(&self, sink: &mut Sink<'s, '_>) -> Result<(), Error> {
        sink.write_table(self.start, self.base, self.base + 1)
    }

    /// Tells whether every field has come, in the schema's order.
    #[inline]
    pub(crate) fn is_whole(&self) -> bool {
        self.next == self.in_order.len()
    }

    #[inline(never)]
    fn finish_out_of_order(&mut self, sink: &mut Sink<'s, '_>) -> Result<(), Error> {
        let marks = self.marks(sink);
        let mut variable = marks;
        for (index, member) in self.decl.members.iter().enumerate() {
            let mark = sink.scratch.marks[marks + index];
            if mark == 0 && !member.ty.is_optional() {
                let error = fail!(
                    Value,
                    "missing field: expected {}, found nothing",
                    sink.set.with(&member.ty)
                );
                return Err(error.in_field(&member.name));
            }
            if let Position::Variable { .. } = member.position {
                sink.scratch.marks[variable] = mark;
                variable += 1;
            }
        }
        sink.scratch.marks.truncate(variable);
        if variable > marks {
            sink.note_start(self.start);
            let bounds = sink.reorder(self.start, self.base, marks);
            // The last field has no entry.
            sink.scratch.starts.pop();
            sink.write_table(self.start, self.base, bounds + 1)?;
        }
        sink.scratch.marks.truncate(marks);
        Ok(())
    }
}

/// Adds the marks of a tuple whose first `count` fields came in order, and returns where they begin.
#[inline(never)]
fn first_marks(marks: &mut Vec<u32>, decl: &Decl, count: usize) -> usize {
    let base = marks.len();
    marks.extend(decl.members[..count].iter().map(|member| match member.position {
        Position::Fixed { .. } => 1,
        Position::Variable { index } => index + 1,
    }));
    marks.resize(base + decl.members.len(), 0);
    base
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
    pub(crate) fn next(&mut self, sink: &mut Sink<'s, '_>) -> Result<Place<'s>, Error> {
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
        Ok(Place::new(self.element, at, self.depth))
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
        write: impl FnOnce(&mut Sink<'s, 'o>, Place<'s>) -> Result<(), Error>,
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

pub(crate) struct MapFrame<'s> {
    entry: &'s Decl,
    start: usize,
    base: usize,
    depth: u32,
    count: usize,
    /// The start of the entry that has its key and waits for its value.
    open: Option<usize>,
}

impl<'s> MapFrame<'s> {
    /// Starts an entry with its key.
    #[inline]
    pub(crate) fn key<'o>(
        &mut self,
        sink: &mut Sink<'s, 'o>,
        write: impl FnOnce(&mut Sink<'s, 'o>, Place<'s>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.open.is_some() {
            return Err(unpaired());
        }
        sink.note_start(self.start);
        let start = *self.open.insert(sink.out.len());
        sink.out.put_zeros(self.entry.shape.fixed_len)?;
        let place = Sink::place_of(&self.entry.members[0], start, self.depth);
        write(sink, place).map_err(|error| error.in_field("key").in_item(self.count))
    }

    /// Ends the entry with its value.
    #[inline]
    pub(crate) fn value<'o>(
        &mut self,
        sink: &mut Sink<'s, 'o>,
        write: impl FnOnce(&mut Sink<'s, 'o>, Place<'s>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let start = self.open.take().ok_or_else(unpaired)?;
        let key_end = (sink.out.len() - start) as u32;
        let place = Sink::place_of(&self.entry.members[1], start, self.depth);
        if let Err(error) = write(sink, place) {
            let written = &sink.out.written()[start..][..key_end as usize];
            let key = match self.entry.members[0].ty.size() {
                Some(size) => &written[..size],
                None => &written[self.entry.shape.fixed_len..],
            };
            return Err(under_key(error, self.entry.key_order(), key));
        }
        self.count += 1;
        match self.entry.shape.variable_count {
            2 => table::write(&mut sink.out, start, &[key_end]),
            _ => Ok(()),
        }
    }

    pub(crate) fn finish(&self, sink: &mut Sink<'s, '_>) -> Result<(), Error> {
        if self.open.is_some() {
            return Err(unpaired());
        }
        sink.note_start(self.start);
        let (entry, order) = (self.entry.entry(), self.entry.key_order());
        let (map, bounds) = (&sink.out.written()[self.start..], &sink.scratch.starts[self.base..]);
        let key =
            |mark: u32| {
                validated(entry.split(
                    &map[bounds[mark as usize - 1] as usize..bounds[mark as usize] as usize],
                ))
                .0
            };
        let ascends = |a: &&[u8], b: &&[u8]| order.compare(a, b).is_lt();
        let mut bounds_at = self.base;
        if !(1..=self.count as u32).map(key).is_sorted_by(ascends) {
            let marks = sink.scratch.marks.len();
            sink.scratch.marks.extend(1..=self.count as u32);
            let sorted = &mut sink.scratch.marks[marks..];
            sorted.sort_unstable_by(|&a, &b| order.compare(key(a), key(b)).then(a.cmp(&b)));
            if let Some(pair) = sorted.windows(2).find(|pair| key(pair[0]) == key(pair[1])) {
                return Err(under_key(Error::repeated_key(), order, key(pair[1])));
            }
            bounds_at = sink.reorder(self.start, self.base, marks);
            sink.scratch.marks.truncate(marks);
        }
        // Fixed-size entries have no table.
        let first = if entry.size().is_some() { usize::MAX } else { bounds_at + 1 };
        sink.write_table(self.start, self.base, first)
    }
}

#[cold]
pub(crate) fn unpaired() -> Error {
    fail!(Value, "expected a map's keys and values in turn, found one without the other")
}

/// Puts the encoded `key` of a map before the path of `error`, spelt as a path takes it.
#[cold]
pub(crate) fn under_key(error: Error, order: KeyOrder, key: &[u8]) -> Error {
    error.under(&match order {
        KeyOrder::Unsigned => format!("[{}]", rules::unsigned(key)),
        KeyOrder::Signed => format!("[{}]", rules::signed(key)),
        KeyOrder::Text => match Name(&String::from_utf8_lossy(key)).to_string() {
            quoted if quoted.starts_with('"') => format!("[{quoted}]"),
            word => format!("[\"{word}\"]"),
        },
    })
}
