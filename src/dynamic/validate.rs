//! The fast validator for run-time schemas, which answers yes or no.

use crate::schema::model::{Decl, Kind, Ty, TypeSet};
use crate::schema::plan::{Plan, Step};
use crate::wire::table::Table;
use crate::wire::{rules, text};

/// Tells whether `bytes` is a value of `ty` with at most `depth` levels.
#[inline]
pub(crate) fn check(set: &TypeSet, ty: &Ty, bytes: &[u8], depth: u32) -> bool {
    match ty.kind {
        Kind::String => text::is_utf8(bytes),
        Kind::Bytes => true,
        _ if ty.fixed != 0 => {
            bytes.len() == ty.fixed as usize
                && depth >= ty.depth.into()
                && faults(set, ty, bytes) == 0
        }
        Kind::Tuple(id) => check_tuple(set, set.decl(id), bytes, depth),
        Kind::List(element) => depth > 0 && check_all(set, set.ty(element), bytes, depth - 1),
        _ => check_other(set, ty, bytes, depth),
    }
}

fn check_other(set: &TypeSet, ty: &Ty, bytes: &[u8], depth: u32) -> bool {
    match ty.kind {
        Kind::Optional(inner) => rules::optional(bytes)
            .is_some_and(|value| value.is_none_or(|value| check(set, set.ty(inner), value, depth))),
        Kind::Map(entry) => {
            let entry = set.decl(entry);
            let [key_ty, value_ty] = [0, 1].map(|side| &entry.members[side].ty);
            depth > 0
                && entry.entry().check_all(bytes, entry.key_order(), |key, value| {
                    check(set, key_ty, key, 0) && check(set, value_ty, value, depth - 1)
                })
        }
        Kind::Enum(id) => {
            let variants = &set.decl(id).members;
            let Some((index, payload)) = rules::variant(bytes, variants.len()) else {
                return false;
            };
            variants.get(index).is_some_and(|variant| match variant.ty.kind {
                Kind::Bare => payload.is_empty(),
                _ => depth > 0 && check(set, &variant.ty, payload, depth - 1),
            })
        }
        _ => false,
    }
}

/// Tells whether `bytes` is a list of values with at most `depth` levels each.
pub(crate) fn check_all(set: &TypeSet, element: &Ty, bytes: &[u8], depth: u32) -> bool {
    match (element.kind, element.size()) {
        (Kind::Bool, _) => text::are_bools(bytes),
        (Kind::String, _) => Table::of_list(bytes).is_ok_and(Table::check_strings),
        (_, Some(size)) => {
            is_whole(bytes, size)
                && (depth >= element.depth.into() || bytes.is_empty())
                && faults_of_all(set, element, bytes) == 0
        }
        (Kind::Tuple(id), _) => {
            let decl = set.decl(id);
            Table::of_list(bytes).is_ok_and(|table| {
                table.check_all(|item| check_tuple_inline(set, decl, item, depth))
            })
        }
        _ => Table::of_list(bytes)
            .is_ok_and(|table| table.check_all(|item| check(set, element, item, depth))),
    }
}

/// Most sizes are powers of two, which need no division.
#[inline(always)]
fn is_whole(bytes: &[u8], size: usize) -> bool {
    if size & (size - 1) == 0 {
        bytes.len() & (size - 1) == 0
    } else {
        bytes.len().is_multiple_of(size)
    }
}

fn check_tuple(set: &TypeSet, decl: &Decl, bytes: &[u8], depth: u32) -> bool {
    check_tuple_inline(set, decl, bytes, depth)
}

#[inline(always)]
fn check_tuple_inline(set: &TypeSet, decl: &Decl, bytes: &[u8], depth: u32) -> bool {
    let Ok(mut table) = decl.shape.table(bytes) else { return false };
    if depth < decl.plan.depth || plan_faults(set, &decl.plan, bytes) != 0 {
        return false;
    }
    let depth = depth - 1;
    for step in &decl.plan.steps {
        let valid = match *step {
            Step::Text { count, optional } => check_text(&mut table, count, optional),
            Step::PlainList { size, levels } => table.next_field().is_some_and(|list| {
                is_whole(list, size as usize) && (depth > levels || depth > 0 && list.is_empty())
            }),
            Step::Field(ref ty) => {
                table.next_field().is_some_and(|field| check(set, ty, field, depth))
            }
        };
        if !valid {
            return false;
        }
    }
    true
}

/// Checks the next `count` fields, which are `string` or, by the bits of `optional`, `string?`.
#[inline(always)]
fn check_text(table: &mut Table<'_>, count: u32, optional: u64) -> bool {
    let mut again = *table;
    for index in 0..count {
        match table.next_field() {
            Some(field) if optional >> index & 1 == 0 || rules::optional(field).is_some() => {}
            _ => return false,
        }
    }
    let start = again.start;
    let cuts = (1..count).map_while(|_| Some(again.next_end()? - start));
    table.content.get(start..table.start).is_some_and(|run| text::is_utf8_run(run, cuts))
}

/// Checks the fixed-size fields at the start of `tuple`.
#[inline(always)]
fn plan_faults(set: &TypeSet, plan: &Plan, tuple: &[u8]) -> u64 {
    let field =
        |offset: u32, size: u32| tuple.get(offset as usize..offset as usize + size as usize);
    let mut found = 0;
    for &(offset, greatest) in &plan.bytes {
        found |= u64::from(tuple.get(offset as usize).is_none_or(|&byte| byte > greatest));
    }
    for &(offset, size) in &plan.optionals {
        found |= field(offset, size).map_or(1, rules::presence_faults);
    }
    for (offset, ty) in &plan.others {
        found |= field(*offset, ty.fixed).map_or(1, |bytes| faults(set, ty, bytes));
    }
    found
}

/// Checks a fixed-size value. The schema's limit on nesting bounds the recursion.
fn faults(set: &TypeSet, ty: &Ty, bytes: &[u8]) -> u64 {
    match ty.kind {
        _ if ty.plain => 0,
        Kind::Bool => rules::choice_faults(bytes, 2),
        Kind::Enum(id) => rules::choice_faults(bytes, set.decl(id).members.len()),
        Kind::Decimal { precision, .. } => rules::decimal_faults(bytes, precision),
        Kind::Optional(inner) => {
            rules::presence_faults(bytes)
                | bytes.get(1..).map_or(1, |value| faults(set, set.ty(inner), value))
        }
        Kind::Array(element, _) => faults_of_all(set, set.ty(element), bytes),
        Kind::Tuple(id) => plan_faults(set, &set.decl(id).plan, bytes),
        _ => 1,
    }
}

#[inline]
fn faults_of_all(set: &TypeSet, element: &Ty, bytes: &[u8]) -> u64 {
    if element.plain {
        return 0;
    }
    bytes
        .chunks_exact(element.fixed as usize)
        .fold(0, |found, item| found | faults(set, element, item))
}
