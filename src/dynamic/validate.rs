//! The fast validator for run-time schemas, which answers yes or no.

use crate::schema::checks::{Check, Plan, Presence};
use crate::schema::model::{Decl, Kind, Ty, TypeSet};
use crate::wire::elements::{self, is_whole};
use crate::wire::table::Table;
use crate::wire::{rules, scan};

/// Tells whether `bytes` is a value of `ty` with at most `depth` levels.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn check(set: &TypeSet, ty: &Ty, bytes: &[u8], depth: u32) -> bool {
    match ty.kind {
        Kind::Tuple(id) if ty.fixed == 0 => check_tuple(set, set.decl(id), bytes, depth),
        Kind::List(element) => depth > 0 && check_all(set, set.ty(element), bytes, depth - 1),
        _ => check_other(set, ty, bytes, depth),
    }
}

#[inline(never)]
fn check_other(set: &TypeSet, ty: &Ty, bytes: &[u8], depth: u32) -> bool {
    match ty.kind {
        Kind::String => scan::is_utf8(bytes),
        Kind::Bytes => true,
        _ if ty.fixed != 0 => {
            bytes.len() == ty.fixed as usize
                && depth >= ty.depth.into()
                && faults(set, ty, bytes) == 0
        }
        Kind::Optional(inner) => rules::optional(bytes)
            .is_some_and(|value| value.is_none_or(|value| check(set, set.ty(inner), value, depth))),
        Kind::Map(entry) => {
            let entry = set.decl(entry);
            let [key_ty, value_ty] = [0, 1].map(|side| &entry.members[side].ty);
            if key_ty.kind == Kind::String && value_ty.kind == Kind::String {
                return depth > 0 && elements::check_text_map(bytes);
            }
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
        (Kind::Bool, _) => scan::are_bools(bytes),
        (Kind::String, _) => Table::of_list(bytes).is_ok_and(Table::check_strings),
        (_, Some(size)) => {
            is_whole(bytes, size)
                && (depth >= element.depth.into() || bytes.is_empty())
                && faults_of_all(set, element, bytes) == 0
        }
        (Kind::Tuple(id), _) => check_tuples(set, set.decl(id), bytes, depth),
        _ => Table::of_list(bytes)
            .is_ok_and(|table| table.check_all(|item| check(set, element, item, depth))),
    }
}

/// Checks a list of tuples with variable fields, choosing the loop once for all.
#[inline(never)]
fn check_tuples(set: &TypeSet, decl: &Decl, bytes: &[u8], depth: u32) -> bool {
    let (Ok(list), plan, shape) = (Table::of_list(bytes), &decl.plan, decl.shape) else {
        return false;
    };
    if depth < plan.depth {
        return bytes.is_empty();
    }
    match plan.only_text {
        // One string, and so no table.
        Some(0) if shape.variable_count == 1 => list.check_all(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |item| {
                matches!(item.get(shape.fixed_len..), Some(text) if scan::is_utf8(text))
                    && has_no_faults(set, plan, item)
            },
        ),
        Some(optional) => list.check_all(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |item| check_text_tuple(set, decl, optional, item),
        ),
        None => list.check_all(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |item| check_steps(set, decl, item, depth - 1),
        ),
    }
}

#[inline(never)]
fn check_tuple(set: &TypeSet, decl: &Decl, bytes: &[u8], depth: u32) -> bool {
    depth >= decl.plan.depth
        && match decl.plan.only_text {
            Some(optional) => check_text_tuple(set, decl, optional, bytes),
            None => check_any_tuple(set, decl, bytes, depth - 1),
        }
}

#[inline(never)]
fn check_any_tuple(set: &TypeSet, decl: &Decl, bytes: &[u8], depth: u32) -> bool {
    check_steps(set, decl, bytes, depth)
}

/// Checks a tuple whose variable fields are one run of text.
#[cfg_attr(not(debug_assertions), inline(always))]
fn check_text_tuple(set: &TypeSet, decl: &Decl, optional: u64, bytes: &[u8]) -> bool {
    let count = decl.shape.variable_count as u32;
    let text = decl.shape.open(
        bytes,
        #[cfg_attr(not(debug_assertions), inline(always))]
        |table| text_run(&mut table.ok()?, count, optional),
    );
    matches!(text, Some(run) if scan::is_ascii(run) || check_all_text(decl, bytes))
        && has_no_faults(set, &decl.plan, bytes)
}

#[inline(never)]
fn check_all_text(decl: &Decl, bytes: &[u8]) -> bool {
    let table = decl.shape.table_of_valid(bytes);
    table.content.get(table.start..).is_some_and(|run| check_beyond_ascii(run, table))
}

/// Checks a tuple whose fields may have `depth` levels.
#[cfg_attr(not(debug_assertions), inline(always))]
fn check_steps(set: &TypeSet, decl: &Decl, bytes: &[u8], depth: u32) -> bool {
    // Nearly every tuple has entries of one byte; a loop of their own keeps them in registers.
    let steps = match decl.shape.narrow_table(bytes) {
        Some(table) => check_fields(set, &decl.plan, table, depth),
        None => check_wide_fields(set, decl, bytes, depth),
    };
    steps && has_no_faults(set, &decl.plan, bytes)
}

#[inline(never)]
fn check_wide_fields(set: &TypeSet, decl: &Decl, bytes: &[u8], depth: u32) -> bool {
    let Ok(table) = decl.shape.table(bytes) else { return false };
    check_fields(set, &decl.plan, table, depth)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn check_fields(set: &TypeSet, plan: &Plan, mut table: Table<'_>, depth: u32) -> bool {
    for step in &plan.steps {
        if !check_step(set, step, &mut table, depth) {
            return false;
        }
    }
    true
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn check_step(set: &TypeSet, step: &Check, table: &mut Table<'_>, depth: u32) -> bool {
    if let Check::Text { count, optional } = *step {
        let before = *table;
        let Some(run) = text_run(table, count, optional) else { return false };
        return scan::is_ascii(run) || check_beyond_ascii(run, before);
    }
    let Some(field) = table.next_field() else { return false };
    match *step {
        Check::PlainList { size, levels } => {
            is_whole(field, size as usize) && (depth > levels || depth > 0 && field.is_empty())
        }
        Check::Bools => {
            depth > 0 && scan::ends_in_bools(&table.content[..table.start], field.len())
        }
        Check::Field(ref ty) => check(set, ty, field, depth),
        Check::Text { .. } => false,
    }
}

/// Takes the next `count` fields, which are `string` or, by the bits of `optional`,
/// `string?`; returns them together if their entries and presence bytes are sound.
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
fn check_beyond_ascii(run: &[u8], mut table: Table<'_>) -> bool {
    let start = table.start;
    let cuts = std::iter::from_fn(|| table.next_end()?.checked_sub(start));
    scan::is_utf8_run(run, cuts.take_while(|&cut| cut < run.len()))
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn has_no_faults(set: &TypeSet, plan: &Plan, tuple: &[u8]) -> bool {
    !plan.has_faults || plan_faults(set, plan, tuple) == Some(0)
}

/// Checks the fixed-size fields at the start of `tuple`; `None` if it is too short.
#[cfg_attr(not(debug_assertions), inline(always))]
fn plan_faults(set: &TypeSet, plan: &Plan, tuple: &[u8]) -> Option<u64> {
    let word = |at: u32| {
        Some(u64::from_le_bytes(*tuple.get(at as usize..at as usize + 8)?.first_chunk()?))
    };
    let mut found = 0;
    for &(offset, greatest) in &plan.bytes {
        found |= u64::from(*tuple.get(offset as usize)? > greatest);
    }
    for &Presence { flag, word: at, mask } in &plan.optionals {
        found |= rules::flag_faults(*tuple.get(flag as usize)?, word(at)? & mask);
    }
    for &(offset, too_great) in &plan.decimals {
        found |= u64::from(word(offset)?.cast_signed().unsigned_abs() >= too_great);
    }
    for (offset, ty) in &plan.others {
        found |= faults(set, ty, tuple.get(*offset as usize..)?.get(..ty.fixed as usize)?);
    }
    Some(found)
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
        Kind::Tuple(id) => plan_faults(set, &set.decl(id).plan, bytes).unwrap_or(1),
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
