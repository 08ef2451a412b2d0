//! Lists and maps.

use super::{Run, Stop, Walk, Walked, fixed, found, require};
use crate::dynamic::visitor::{Step, Visitor};
use crate::schema::model::{Id, Kind, Ty, TypeSet};
use crate::wire::elements::{self, Elements, is_whole};
use crate::wire::raw;
use crate::wire::table::Table;

impl<'s, 'b, V: Visitor<'s, 'b>, const CHECKS: bool> Walk<V, CHECKS> {
    /// Walks a list that may have `depth` levels.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn list(
        visitor: &mut V,
        set: &'s TypeSet,
        element: Id,
        bytes: &'b [u8],
        depth: u32,
    ) -> Walked<V::Error> {
        let depth = Self::inside(depth)?;
        if bytes.is_empty() {
            visitor.begin_list(0)?;
            return Ok(visitor.end_list(0)?);
        }
        Self::elements(visitor, set, set.ty(element), bytes, depth)
    }

    /// Walks a list whose elements may have `depth` levels each.
    #[inline(never)]
    pub(super) fn elements(
        visitor: &mut V,
        set: &'s TypeSet,
        element: &'s Ty,
        bytes: &'b [u8],
        depth: u32,
    ) -> Walked<V::Error> {
        if let Some(size) = element.size() {
            let is_valid = || match element.kind {
                Kind::Tuple(id) if !element.plain => {
                    fixed::are_tuples_valid(set, id, element.fixed, bytes)
                }
                _ => {
                    is_whole(bytes, size)
                        && (element.plain || fixed::faults_of_all(set, element, bytes) == 0)
                }
            };
            require(!CHECKS || (depth >= element.depth.into() || bytes.is_empty()) && is_valid())?;
            if V::READS {
                Self::fixed_list(visitor, set, element, bytes)?;
            }
            return Ok(());
        }
        let table = found(Table::of_list(bytes).ok())?;
        match element.kind {
            Kind::Tuple(id) => Self::tuples(visitor, set, id, table, depth),
            Kind::String => Self::strings(visitor, table),
            _ => Self::each(visitor, table, |visitor, item| {
                Self::value(visitor, set, element, item, depth)
            }),
        }
    }

    /// Shows a list of variable-size elements, and lets `walk` show each.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn each(
        visitor: &mut V,
        mut table: Table<'b>,
        mut walk: impl FnMut(&mut V, &'b [u8]) -> Walked<V::Error>,
    ) -> Walked<V::Error> {
        let (len, mut index) = (table.len(), 0);
        visitor.begin_list(len)?;
        while let Some(end) = table.next_end() {
            let item = found(table.content.get(std::mem::replace(&mut table.start, end)..end))?;
            visitor.element(index)?;
            walk(visitor, item).map_err(|stop| Self::within(stop, Step::Element(index)))?;
            index += 1;
        }
        Ok(visitor.end_list(len)?)
    }

    /// The strings of a list are adjacent, so one test covers them all.
    #[inline]
    fn strings(visitor: &mut V, table: Table<'b>) -> Walked<V::Error> {
        let mut run = Run::EMPTY;
        if V::NEEDS_STR {
            run.text = found(raw::to_str(table.content))?;
        } else {
            require(!CHECKS || table.check_strings())?;
        }
        if !V::READS {
            return Ok(());
        }
        Self::each(visitor, table, |visitor, item| run.show_next(visitor, item, false))
    }

    /// Walks a map whose values may have `depth` levels.
    pub(super) fn map(
        visitor: &mut V,
        set: &'s TypeSet,
        entry: Id,
        bytes: &'b [u8],
        depth: u32,
    ) -> Walked<V::Error> {
        let decl = set.decl(entry);
        let [key_ty, value_ty] = [0, 1].map(|side| &decl.members[side].ty);
        if !V::READS && key_ty.kind == Kind::String && value_ty.kind == Kind::String {
            return require(elements::check_text_map(bytes));
        }
        let (entry, order, mut last) = (decl.entry(), decl.key_order(), None);
        let mut entries = found(Elements::open(bytes, entry.size()))?;
        let len = entries.len(entry.size());
        visitor.begin_map(len)?;
        let side = |visitor: &mut V, ty: &'s Ty, bytes| match ty.kind {
            Kind::String => Self::text(visitor, bytes),
            _ => Self::value(visitor, set, ty, bytes, depth),
        };
        for index in 0..len {
            let Some((key, value)) = entries.next(entry.size()).and_then(|it| entry.split(it))
            else {
                return Err(Stop::Invalid);
            };
            visitor.map_key(index)?;
            side(visitor, key_ty, key)?;
            require(!CHECKS || order.ascends(&mut last, key))?;
            visitor.map_value()?;
            side(visitor, value_ty, value)
                .map_err(|stop| Self::within(stop, Step::Entry(order, key)))?;
        }
        Ok(visitor.end_map(len)?)
    }
}
