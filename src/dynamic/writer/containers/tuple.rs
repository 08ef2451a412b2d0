//! A tuple that is being written, with its fields in any order.

use crate::dynamic::writer::{Destination, Sink};
use crate::error::{Error, fail};
use crate::schema::model::{Decl, Kind, Member, Position, TypeSet};
#[cfg(feature = "json")]
use crate::schema::plan::Operation;

impl<'s> Sink<'s, '_> {
    /// Opens a tuple; `found` describes what the caller has, should `place` be no tuple.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn tuple(
        &mut self,
        place: Destination<'s>,
        found: &str,
    ) -> Result<TupleFrame<'s>, Error> {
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
}

pub(crate) struct TupleFrame<'s> {
    pub(crate) decl: &'s Decl,
    /// All the fields while they come in order, and none after that.
    in_order: &'s [Member],
    start: usize,
    /// Where its offsets begin in the scratch space.
    base: usize,
    pub(crate) depth: u32,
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
    pub(crate) fn place(&self, sink: &mut Sink<'s, '_>, member: &'s Member) -> Destination<'s> {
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
    ) -> Result<Destination<'s>, Error> {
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
        if operation.code.is_variable() {
            sink.note_start(self.start);
        }
        Some(self.start + operation.at as usize)
    }

    /// Returns the place of field `index`, given its position.
    #[cfg(feature = "json")]
    #[inline]
    pub(crate) fn place_at(&self, index: usize, at: usize) -> Destination<'s> {
        Destination::new(&self.decl.members[index].ty, at, self.depth)
    }

    /// Fills field `index`, and adds its name to any error.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn fill<'o>(
        &mut self,
        sink: &mut Sink<'s, 'o>,
        index: usize,
        write: impl FnOnce(&mut Sink<'s, 'o>, Destination<'s>) -> Result<(), Error>,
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
                return Err(missing_field(sink.set, self.decl, index));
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

/// Returns the error for the absence of field `index`.
#[cold]
pub(crate) fn missing_field(set: &TypeSet, decl: &Decl, index: usize) -> Error {
    let field = &decl.members[index];
    let expected = set.with(&field.ty);
    fail!(Value, "missing field: expected {expected}, found nothing").in_field(&field.name)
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
