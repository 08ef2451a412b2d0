//! Tuples with variable-size fields.
//!
//! A visitor that reads is shown each field by its operation. The validator follows the plan's
//! shorter list of checks, which leaves out the fields that cannot be invalid.

use super::fixed::{are_fields_valid, are_tuples_valid};
use super::{Run, Walk, Walked, found, require};
use crate::dynamic::visitor::{Step, Visitor};
use crate::schema::member::MemberRef;
use crate::schema::model::{Decl, Id, Ty, TypeSet};
use crate::schema::plan::{Check, Code, Operation};
use crate::wire::elements::is_whole;
use crate::wire::table::Table;
use crate::wire::{raw, rules, scan};

impl<'s, 'b, V: Visitor<'s, 'b>, const CHECKS: bool> Walk<V, CHECKS> {
    /// Walks a tuple that may have `depth` levels.
    #[inline(never)]
    pub(super) fn tuple(
        visitor: &mut V,
        set: &'s TypeSet,
        id: Id,
        bytes: &'b [u8],
        depth: u32,
    ) -> Walked<V::Error> {
        let decl = set.decl(id);
        require(!CHECKS || depth >= decl.plan.depth)?;
        match decl.plan.only_text {
            Some(optional) if !V::READS => require(is_text_tuple(set, decl, optional, bytes)),
            _ => Self::any_tuple(visitor, set, id, bytes, Self::inside(depth)?),
        }
    }

    /// Walks a list of tuples, and chooses the loop once for all of them.
    #[inline(never)]
    pub(super) fn tuples(
        visitor: &mut V,
        set: &'s TypeSet,
        id: Id,
        list: Table<'b>,
        depth: u32,
    ) -> Walked<V::Error> {
        let decl = set.decl(id);
        if CHECKS && depth < decl.plan.depth {
            return require(list.len() == 0);
        }
        let (plan, shape, depth) = (&decl.plan, decl.shape, Self::inside(depth)?);
        match plan.only_text.filter(|_| !V::READS) {
            // A tuple with one string has no table.
            Some(0) if shape.variable_count == 1 => require(list.check_all(
                #[cfg_attr(not(debug_assertions), inline(always))]
                |item| {
                    matches!(item.get(shape.fixed_len..), Some(text) if scan::is_utf8(text))
                        && are_fields_valid(set, &plan.fixed, item)
                },
            )),
            Some(optional) => require(list.check_all(
                #[cfg_attr(not(debug_assertions), inline(always))]
                |item| is_text_tuple(set, decl, optional, item),
            )),
            None => Self::each(
                visitor,
                list,
                #[cfg_attr(not(debug_assertions), inline(always))]
                |visitor, item| Self::any_tuple(visitor, set, id, item, depth),
            ),
        }
    }

    /// Walks a tuple whose fields may have `depth` levels.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn any_tuple(
        visitor: &mut V,
        set: &'s TypeSet,
        id: Id,
        bytes: &'b [u8],
        depth: u32,
    ) -> Walked<V::Error> {
        // Most tuples have entries of one byte, and a loop of their own keeps those in registers.
        match set.decl(id).shape.narrow_table(bytes) {
            Some(table) => Self::fields(visitor, set, id, table, depth),
            None => Self::wide_tuple(visitor, set, id, bytes, depth),
        }
    }

    #[inline(never)]
    fn wide_tuple(
        visitor: &mut V,
        set: &'s TypeSet,
        id: Id,
        bytes: &'b [u8],
        depth: u32,
    ) -> Walked<V::Error> {
        set.decl(id).shape.open(
            bytes,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |table| {
                let table = found(table.ok().filter(|table| table.width.bytes() > 1))?;
                Self::fields(visitor, set, id, table, depth)
            },
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn fields(
        visitor: &mut V,
        set: &'s TypeSet,
        id: Id,
        mut table: Table<'b>,
        depth: u32,
    ) -> Walked<V::Error> {
        let decl = set.decl(id);
        require(!CHECKS || are_fields_valid(set, &decl.plan.fixed, table.content))?;
        if !V::READS {
            for check in &decl.plan.checks {
                Self::check(visitor, set, check, &mut table, depth)?;
            }
            return Ok(());
        }
        let (owner, mut run) = (set.get(id), Run::EMPTY);
        visitor.begin_tuple(owner)?;
        for (index, (operation, member)) in
            set.operations(decl).iter().zip(&decl.members).enumerate()
        {
            visitor.planned_field(MemberRef { owner, member, index }, operation)?;
            match operation.code {
                Code::Text => Self::text_field(visitor, operation, &mut table, &mut run),
                Code::Variable => {
                    let (field, is_optional) = (found(table.next_field())?, operation.is_optional);
                    Self::nested(visitor, set, (&operation.ty, is_optional), field, depth)
                }
                _ => Self::fixed_field(visitor, set, operation, table.content).map_err(Into::into),
            }
            .map_err(|stop| Self::within(stop, Step::Member(&member.name)))?;
        }
        Ok(visitor.end_tuple(owner)?)
    }

    /// Adjacent strings are tested together, at the first of them.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn text_field(
        visitor: &mut V,
        operation: &Operation,
        table: &mut Table<'b>,
        run: &mut Run<'b>,
    ) -> Walked<V::Error> {
        if (CHECKS || V::NEEDS_STR) && operation.run > 0 {
            let text =
                found(table.content.get(table.start..table.end(operation.run as usize - 1)))?;
            match V::NEEDS_STR {
                true => run.text = found(raw::to_str(text))?,
                false => require(scan::is_ascii(text) || is_run_beyond_ascii(text, *table))?,
            }
        }
        run.show_next(visitor, found(table.next_field())?, operation.is_optional)
    }

    /// Walks a variable-size field, given its type without the `?` and whether it has one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn nested(
        visitor: &mut V,
        set: &'s TypeSet,
        (ty, is_optional): (&'s Ty, bool),
        mut field: &'b [u8],
        depth: u32,
    ) -> Walked<V::Error> {
        if is_optional {
            let Some(value) = found(rules::optional(field))? else { return Ok(visitor.null()?) };
            field = value;
        }
        Self::value(visitor, set, ty, field, depth)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check(
        visitor: &mut V,
        set: &'s TypeSet,
        check: &'s Check,
        table: &mut Table<'b>,
        depth: u32,
    ) -> Walked<V::Error> {
        if let Check::Text { count, optional } = *check {
            let before = *table;
            let run = found(text_run(table, count, optional))?;
            return require(scan::is_ascii(run) || is_run_beyond_ascii(run, before));
        }
        let field = found(table.next_field())?;
        match *check {
            Check::PlainList { size, levels } => require(
                is_whole(field, size as usize) && (depth > levels || depth > 0 && field.is_empty()),
            ),
            Check::FixedTuples { id, size, levels } => require(
                are_tuples_valid(set, id, size, field)
                    && (depth > levels.into() || depth > 0 && field.is_empty()),
            ),
            Check::Bools => require(
                depth > 0 && scan::ends_in_bools(&table.content[..table.start], field.len()),
            ),
            Check::List(element) => Self::list(visitor, set, element, field, depth),
            Check::Field { ref ty, is_optional } => {
                Self::nested(visitor, set, (ty, is_optional), field, depth)
            }
            Check::Text { .. } => require(false),
        }
    }
}

/// Checks a tuple whose variable-size fields are one run of text.
#[cfg_attr(not(debug_assertions), inline(always))]
fn is_text_tuple(set: &TypeSet, decl: &Decl, optional: u64, bytes: &[u8]) -> bool {
    let count = decl.shape.variable_count as u32;
    let text = decl.shape.open(
        bytes,
        #[cfg_attr(not(debug_assertions), inline(always))]
        |table| text_run(&mut table.ok()?, count, optional),
    );
    matches!(text, Some(run) if scan::is_ascii(run) || is_all_text_beyond_ascii(decl, bytes))
        && are_fields_valid(set, &decl.plan.fixed, bytes)
}

#[inline(never)]
fn is_all_text_beyond_ascii(decl: &Decl, bytes: &[u8]) -> bool {
    let table = decl.shape.table_of_valid(bytes);
    table.content.get(table.start..).is_some_and(|run| is_run_beyond_ascii(run, table))
}

/// Takes the next `count` fields, which are `string` or, by the bits of `optional`, `string?`.
/// Returns them together, if their entries and presence bytes are sound.
#[cfg_attr(not(debug_assertions), inline(always))]
fn text_run<'a>(table: &mut Table<'a>, count: u32, mut optional: u64) -> Option<&'a [u8]> {
    let start = table.start;
    for _ in 0..count {
        let field = table.next_field()?;
        if optional & 1 != 0 {
            rules::optional(field)?;
        }
        optional >>= 1;
    }
    table.content.get(start..table.start)
}

/// Checks the text of the fields that come next in `table` and fill `run`.
#[inline(never)]
fn is_run_beyond_ascii(run: &[u8], mut table: Table<'_>) -> bool {
    let start = table.start;
    let cuts = std::iter::from_fn(|| table.next_end()?.checked_sub(start));
    scan::is_utf8_run_beyond_ascii(run, cuts.take_while(|&cut| cut < run.len()))
}
