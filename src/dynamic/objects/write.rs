//! The loops for tuples and lists.
//!
//! The functions take the three parts of a destination one by one, which keeps them in registers.
//! For the same reason, they keep the entries of a table on the stack, and use no frame.

use std::mem::MaybeUninit;

use super::packing::{Packing, Step};
use super::{Objects, Parts, Written, scalars};
use crate::dynamic::builder::fill;
use crate::dynamic::writer::containers::missing_field;
use crate::dynamic::writer::{Destination, Sink};
use crate::error::{Error, fail};
use crate::schema::model::{Kind, Ty};
use crate::schema::plan::Code;
use crate::wire::raw::Offsets;
use crate::wire::rules::PRESENT;
use crate::wire::table;

/// Writes a value of any type.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn any<'s, O: Objects>(
    sink: &mut Sink<'s, '_>,
    objects: &O,
    object: &O::Object,
    ty: &'s Ty,
    at: usize,
    depth: u32,
) -> Written {
    match sink.set.with(ty).required().ty.kind {
        _ if ty.is_optional() && O::is_null(object) => Ok(()),
        Kind::Tuple(_) => tuple(sink, objects, object, ty, at, depth),
        Kind::List(_) | Kind::Array(..) => list(sink, objects, object, ty, at, depth),
        _ => leaf(sink, objects, object, ty, at, depth),
    }
}

#[inline(never)]
fn leaf<'s, O: Objects>(
    sink: &mut Sink<'s, '_>,
    objects: &O,
    object: &O::Object,
    ty: &'s Ty,
    at: usize,
    depth: u32,
) -> Written {
    let kind = sink.set.with(ty).required().ty.kind;
    if let Kind::String = kind
        && let Some(text) = O::string(object)
    {
        return put_text(sink, text, ty.is_optional());
    }
    if let Kind::Decimal { precision: ..=18, .. } = kind
        && let Some((mantissa, scale)) = objects.decimal(object)
    {
        return sink.decimal(Destination::new(ty, at, depth), mantissa.into(), scale);
    }
    other(sink, objects, object, ty, at, depth)
}

#[inline(never)]
fn other<'s, O: Objects>(
    sink: &mut Sink<'s, '_>,
    objects: &O,
    object: &O::Object,
    ty: &'s Ty,
    at: usize,
    depth: u32,
) -> Written {
    fill(sink, Destination::new(ty, at, depth), |slot| objects.fill(object, slot))
}

/// Returns the class of the tuple `ty`, unless no value of it fits in `depth` levels.
#[cfg_attr(not(debug_assertions), inline(always))]
fn class<'a, O: Objects>(
    objects: &'a O,
    ty: &Ty,
    depth: u32,
) -> Option<(&'a O::Class, &'a Packing)> {
    let Kind::Tuple(id) = ty.kind else { return None };
    objects.class(id as usize).filter(|(_, packing)| packing.depth <= depth)
}

#[inline(never)]
fn tuple<'s, O: Objects>(
    sink: &mut Sink<'s, '_>,
    objects: &O,
    object: &O::Object,
    ty: &'s Ty,
    at: usize,
    depth: u32,
) -> Written {
    if let Some((class, packing)) = class(objects, sink.set.with(ty).required().ty, depth)
        && let Some(parts) = O::fields(class, object)
    {
        let at = sink.present(Destination::new(ty, at, depth))?.at;
        return fields(sink, objects, parts, packing, at, depth - 1);
    }
    other(sink, objects, object, ty, at, depth)
}

/// Writes a tuple whose fields may have `depth` levels. One of a fixed size lies `at` its place.
#[cfg_attr(not(debug_assertions), inline(always))]
fn fields<O: Objects>(
    sink: &mut Sink<'_, '_>,
    objects: &O,
    parts: impl Parts<Object = O::Object>,
    packing: &Packing,
    mut at: usize,
    depth: u32,
) -> Written {
    if let Some(head) = packing.head {
        at = sink.out.len();
        sink.out.put_zeros(head)?;
    }
    let head = &mut sink.out.written()[at..];
    let steps = match scalars::fields(objects, parts, &packing.scalars, head) {
        Some(()) => &packing.rest,
        None => &packing.all,
    };
    if steps.is_empty() {
        return Ok(());
    }
    let mut room = Room::new();
    let mut ends = room.offsets(packing.entries)?;
    for step in steps {
        if step.has_entry {
            ends.push((sink.out.len() - at) as u32);
        }
        field(sink, objects, parts, (packing, step), at, depth)?;
    }
    match ends.take() {
        [] => Ok(()),
        ends => table::write_few(&mut sink.out, at, ends),
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn field<O: Objects>(
    sink: &mut Sink<'_, '_>,
    objects: &O,
    parts: impl Parts<Object = O::Object>,
    (packing, step): (&Packing, &Step),
    start: usize,
    depth: u32,
) -> Written {
    let (index, is_optional) = (step.part as usize, step.is_optional);
    let Some(part) = parts.get(index) else {
        return Err(missing_field(sink.set, sink.set.decl(packing.id), step.index as usize));
    };
    let written = if is_optional && O::is_null(&part) {
        Ok(())
    } else if step.code == Code::Text
        && let Some(text) = O::string(&part)
    {
        put_text(sink, text, is_optional)
    } else {
        match if step.code == Code::List { O::elements(&part) } else { None } {
            Some(parts) if parts.count() == 0 => Ok(()),
            Some(parts) => rows(sink, objects, parts, sink.set.ty(step.inner), depth - 1),
            None if step.code <= Code::Choice && scalar(sink, objects, parts, step, start) => {
                Ok(())
            }
            None => {
                let ty = &sink.set.decl(packing.id).members[step.index as usize].ty;
                any(sink, objects, &part, ty, start + step.at as usize, depth)
            }
        }
    };
    written.map_err(|error| in_field(error, sink, packing, step))
}

/// Tries one scalar of a tuple in which the loop has stopped at another.
#[cold]
#[inline(never)]
fn scalar<O: Objects>(
    sink: &mut Sink<'_, '_>,
    objects: &O,
    parts: impl Parts<Object = O::Object>,
    step: &Step,
    start: usize,
) -> bool {
    scalars::fields(objects, parts, &[*step], &mut sink.out.written()[start..]).is_some()
}

#[cold]
#[inline(never)]
fn in_field(error: Error, sink: &Sink<'_, '_>, packing: &Packing, step: &Step) -> Error {
    error.in_field(&sink.set.decl(packing.id).members[step.index as usize].name)
}

/// Writes a list or an array, optional or not.
#[inline(never)]
fn list<'s, O: Objects>(
    sink: &mut Sink<'s, '_>,
    objects: &O,
    object: &O::Object,
    ty: &'s Ty,
    at: usize,
    depth: u32,
) -> Written {
    let (set, place) = (sink.set, Destination::new(ty, at, depth));
    match (set.with(ty).required().ty.kind, O::elements(object), depth.checked_sub(1)) {
        (Kind::List(element), Some(parts), Some(depth)) => {
            sink.present(place)?;
            rows(sink, objects, parts, set.ty(element), depth)
        }
        (Kind::Array(element, len), Some(parts), Some(depth)) if parts.count() == len as usize => {
            let at = sink.present(place)?.at;
            in_place(sink, objects, parts, set.ty(element), at, depth)
        }
        _ => other(sink, objects, object, ty, at, depth),
    }
}

/// Appends a list of `ty`, whose elements may have `depth` levels.
#[cfg_attr(not(debug_assertions), inline(always))]
fn rows<'s, O: Objects>(
    sink: &mut Sink<'s, '_>,
    objects: &O,
    parts: impl Parts<Object = O::Object>,
    ty: &'s Ty,
    depth: u32,
) -> Written {
    let Some(size) = ty.size() else { return with_table(sink, objects, parts, ty, depth) };
    let start = sink.out.len();
    sink.out.put_zeros(parts.count().saturating_mul(size))?;
    in_place(sink, objects, parts, ty, start, depth)
}

/// Writes fixed-size elements, whose places begin at `start`.
#[inline(never)]
fn in_place<'s, O: Objects>(
    sink: &mut Sink<'s, '_>,
    objects: &O,
    parts: impl Parts<Object = O::Object>,
    ty: &'s Ty,
    start: usize,
    depth: u32,
) -> Written {
    let (count, size, element) = (parts.count(), ty.fixed as usize, sink.set.with(ty));
    let places = &mut sink.out.written()[start..start + count * size];
    match scalars::elements(objects, parts, element, places) {
        written if written == count => Ok(()),
        first => each(sink, objects, parts, (ty, depth), first, |_, index| start + index * size),
    }
}

/// Appends variable-size elements, and their table.
#[inline(never)]
fn with_table<'s, O: Objects>(
    sink: &mut Sink<'s, '_>,
    objects: &O,
    parts: impl Parts<Object = O::Object>,
    ty: &'s Ty,
    depth: u32,
) -> Written {
    let (start, count, mut room) = (sink.out.len(), parts.count(), Room::new());
    // Empty elements take no room until their table is written.
    sink.out.ensure_allowed(count)?;
    let mut starts = room.offsets(count + 1)?;
    each(sink, objects, parts, (ty, depth), 0, |len, _| {
        starts.push((len - start) as u32);
        len
    })?;
    starts.push((sink.out.len() - start) as u32);
    table::write_few(&mut sink.out, start, &starts.take()[1..])
}

/// Writes the elements from index `first` on. `begin` is given the length of the output and the
/// index of an element, and returns its position.
#[cfg_attr(not(debug_assertions), inline(always))]
fn each<'s, O: Objects>(
    sink: &mut Sink<'s, '_>,
    objects: &O,
    parts: impl Parts<Object = O::Object>,
    (ty, depth): (&'s Ty, u32),
    first: usize,
    mut begin: impl FnMut(usize, usize) -> usize,
) -> Written {
    let (count, class) = (parts.count(), class(objects, ty, depth));
    let mut next = parts.get(first);
    for index in first..count {
        // Taking an element early starts to load it, while the one before is written.
        let part = std::mem::replace(&mut next, parts.get(index + 1)).ok_or_else(changed)?;
        let at = begin(sink.out.len(), index);
        let written = if let Some((class, packing)) = class
            && let Some(parts) = O::fields(class, &part)
        {
            fields(sink, objects, parts, packing, at, depth - 1)
        } else if ty.code == Code::Text
            && let Some(text) = O::string(&part)
        {
            put_text(sink, text, false)
        } else {
            any(sink, objects, &part, ty, at, depth)
        };
        written.map_err(|error| error.in_item(index))?;
    }
    if parts.count() == count { Ok(()) } else { Err(changed()) }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn put_text(sink: &mut Sink<'_, '_>, text: &str, is_optional: bool) -> Written {
    if is_optional {
        sink.out.put(&[PRESENT])?;
    }
    sink.out.put_short(text.as_bytes())
}

#[cold]
fn changed() -> Error {
    fail!(Value, "expected a list, found that it changed while it was packed")
}

/// Memory for the entries of one table, which is on the stack if they are few.
struct Room {
    few: [MaybeUninit<u32>; 64],
    many: Vec<u32>,
}

impl Room {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn new() -> Self {
        Self { few: [const { MaybeUninit::uninit() }; 64], many: Vec::new() }
    }

    /// Returns a stack that takes `count` offsets.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn offsets(&mut self, count: usize) -> Result<Offsets<'_>, Error> {
        if count <= self.few.len() {
            return Ok(Offsets::new(&mut self.few));
        }
        let reserved = self.many.try_reserve_exact(count);
        reserved.map_err(|_| fail!(Limit, "no memory for a table of {count} entries"))?;
        Ok(Offsets::new(self.many.spare_capacity_mut()))
    }
}
