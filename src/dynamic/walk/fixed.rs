//! Fixed-size values. They are checked in bulk first, so reading them needs no checks.
//!
//! The schema's limit on the nesting of fixed-size types bounds the recursion here.

use super::Walk;
use crate::dynamic::visitor::{Step, Visitor};
use crate::scalar::time::Date;
use crate::scalar::uuid::Uuid;
use crate::schema::member::MemberRef;
use crate::schema::model::{Id, Kind, Ty, TypeSet};
use crate::schema::plan::{Code, FixedChecks, Operation, Presence};
use crate::wire::{first, not_validated, rules, scan, validated};

#[inline]
pub(super) fn is_valid(set: &TypeSet, ty: &Ty, bytes: &[u8], depth: u32) -> bool {
    bytes.len() == ty.fixed as usize && depth >= ty.depth.into() && faults(set, ty, bytes) == 0
}

/// Checks the fixed-size fields at the start of `tuple`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn are_fields_valid(set: &TypeSet, checks: &FixedChecks, tuple: &[u8]) -> bool {
    field_faults(set, checks, tuple) == Some(0)
}

/// Checks that `list` is a whole number of the tuple `id`, which has `size`. It takes no division,
/// which would cost a short list more than its checks.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn are_tuples_valid(set: &TypeSet, id: Id, size: u32, mut list: &[u8]) -> bool {
    let (checks, mut is_valid) = (&set.decl(id).plan.fixed, true);
    while let Some(tuple) = list.split_off(..size as usize) {
        is_valid &= are_fields_valid(set, checks, tuple);
    }
    is_valid && list.is_empty()
}

/// Returns `None` if `tuple` is too short.
#[cfg_attr(not(debug_assertions), inline(always))]
fn field_faults(set: &TypeSet, checks: &FixedChecks, tuple: &[u8]) -> Option<u64> {
    let word = |at: u32| {
        Some(u64::from_le_bytes(*tuple.get(at as usize..at as usize + 8)?.first_chunk()?))
    };
    let mut found = 0;
    for &(offset, greatest) in &checks.bytes {
        found |= u64::from(*tuple.get(offset as usize)? > greatest);
    }
    if !checks.has_more {
        return Some(found);
    }
    for &Presence { flag, word: at, mask } in &checks.optionals {
        found |= rules::flag_faults(*tuple.get(flag as usize)?, word(at)? & mask);
    }
    for &(offset, too_great) in &checks.decimals {
        found |= u64::from(word(offset)?.cast_signed().unsigned_abs() >= too_great);
    }
    for (offset, ty) in &checks.others {
        found |= faults(set, ty, tuple.get(*offset as usize..)?.get(..ty.fixed as usize)?);
    }
    Some(found)
}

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
        Kind::Tuple(id) => field_faults(set, &set.decl(id).plan.fixed, bytes).unwrap_or(1),
        _ => 1,
    }
}

/// Checks a whole number of elements.
pub(super) fn faults_of_all(set: &TypeSet, element: &Ty, bytes: &[u8]) -> u64 {
    match (element.kind, element.fixed) {
        _ if element.plain => 0,
        (Kind::Bool, _) => (!scan::are_bools(bytes)).into(),
        (Kind::Enum(id), 1) => {
            scan::any_above(bytes, (set.decl(id).members.len() - 1) as u8).into()
        }
        (Kind::Optional(inner), 2) if set.ty(inner).plain => {
            rules::presence_faults_of_all(bytes, 2)
        }
        (Kind::Optional(inner), 3) if set.ty(inner).plain => {
            rules::presence_faults_of_all(bytes, 3)
        }
        (Kind::Optional(inner), 5) if set.ty(inner).plain => {
            rules::presence_faults_of_all(bytes, 5)
        }
        (Kind::Optional(inner), 9) if set.ty(inner).plain => {
            rules::presence_faults_of_all(bytes, 9)
        }
        (Kind::Tuple(id), size) => (!are_tuples_valid(set, id, size, bytes)).into(),
        (_, size) => bytes
            .chunks_exact(size as usize)
            .fold(0, |found, item| found | faults(set, element, item)),
    }
}

impl<'s, 'b, V: Visitor<'s, 'b>, const CHECKS: bool> Walk<V, CHECKS> {
    /// Shows the valid fixed-size value at the start of `bytes`.
    pub(super) fn fixed(
        visitor: &mut V,
        set: &'s TypeSet,
        ty: &'s Ty,
        bytes: &'b [u8],
    ) -> Result<(), V::Error> {
        match ty.kind {
            _ if !V::READS => Ok(()),
            Kind::Optional(_) if bytes[0] == 0 => visitor.null(),
            Kind::Optional(inner) => Self::fixed(visitor, set, set.ty(inner), &bytes[1..]),
            Kind::Tuple(id) => Self::fixed_tuple(visitor, set, id, bytes),
            Kind::Array(element, _) => {
                Self::fixed_list(visitor, set, set.ty(element), &bytes[..ty.fixed as usize])
            }
            kind => Self::scalar(visitor, set, kind, bytes),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scalar(
        visitor: &mut V,
        set: &'s TypeSet,
        kind: Kind,
        bytes: &'b [u8],
    ) -> Result<(), V::Error> {
        match kind {
            Kind::Bool => visitor.bool(first::<1>(bytes)[0] & 1 == 1),
            Kind::U8 => visitor.u32(u8::from_le_bytes(first(bytes)).into()),
            Kind::U16 => visitor.u32(u16::from_le_bytes(first(bytes)).into()),
            Kind::U32 => visitor.u32(u32::from_le_bytes(first(bytes))),
            Kind::U64 => visitor.u64(u64::from_le_bytes(first(bytes))),
            Kind::I8 => visitor.i32(i8::from_le_bytes(first(bytes)).into()),
            Kind::I16 => visitor.i32(i16::from_le_bytes(first(bytes)).into()),
            Kind::I32 => visitor.i32(i32::from_le_bytes(first(bytes))),
            Kind::I64 => visitor.i64(i64::from_le_bytes(first(bytes))),
            Kind::F32 => visitor.f32(f32::from_le_bytes(first(bytes))),
            Kind::F64 => visitor.f64(f64::from_le_bytes(first(bytes))),
            Kind::Uuid => visitor.uuid(Uuid::from_bytes(first(bytes))),
            Kind::Date => visitor.date(Date::from_days(i32::from_le_bytes(first(bytes)))),
            Kind::Timestamp(unit) => visitor.timestamp(i64::from_le_bytes(first(bytes)), unit),
            Kind::Duration(unit) => visitor.duration(i64::from_le_bytes(first(bytes)), unit),
            Kind::Decimal { precision, scale } => {
                visitor.decimal(rules::mantissa(bytes, precision), scale)
            }
            Kind::Enum(id) => {
                let variants = &set.decl(id).members;
                let (index, _) = validated(rules::variant(bytes, variants.len()));
                visitor.variant(MemberRef { owner: set.get(id), member: &variants[index], index })
            }
            _ => not_validated(),
        }
    }

    /// Shows the fixed-size field of `operation`, in the valid `tuple`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn fixed_field(
        visitor: &mut V,
        set: &'s TypeSet,
        operation: &'s Operation,
        tuple: &'b [u8],
    ) -> Result<(), V::Error> {
        macro_rules! by_code {
            ($($code:ident)*) => {
                match operation.code {
                    $(Code::$code => {
                        Self::scalar(visitor, set, Kind::$code, &tuple[operation.at as usize..])
                    })*
                    Code::Scalar => {
                        let (bytes, skip) = (&tuple[operation.at as usize..], u8::from(operation.is_optional));
                        // One comparison, so that no branch depends on the value of a required field.
                        match bytes[0] < skip {
                            true => visitor.null(),
                            false => Self::scalar(visitor, set, operation.ty.kind, &bytes[skip.into()..]),
                        }
                    }
                    _ => Self::fixed(visitor, set, &operation.ty, &tuple[operation.at as usize..]),
                }
            };
        }
        by_code!(Bool U8 U16 U32 U64 I32 I64 F32 F64)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn fixed_tuple(
        visitor: &mut V,
        set: &'s TypeSet,
        id: Id,
        bytes: &'b [u8],
    ) -> Result<(), V::Error> {
        let (owner, decl) = (set.get(id), set.decl(id));
        visitor.begin_tuple(owner)?;
        for (index, (operation, member)) in
            set.operations(decl).iter().zip(&decl.members).enumerate()
        {
            visitor.planned_field(MemberRef { owner, member, index }, operation)?;
            Self::fixed_field(visitor, set, operation, bytes)
                .map_err(|error| V::within(error, Step::Member(&member.name)))?;
        }
        visitor.end_tuple(owner)
    }

    /// Shows a valid list or array of fixed-size elements. The common types have a loop each.
    #[inline(never)]
    pub(super) fn fixed_list(
        visitor: &mut V,
        set: &'s TypeSet,
        element: &'s Ty,
        bytes: &'b [u8],
    ) -> Result<(), V::Error> {
        let (required, size) = (set.with(element).required().ty, element.fixed as usize);
        if element.scalar && visitor.scalars(set.with(element), bytes)? {
            return Ok(());
        }
        macro_rules! each {
            ($size:expr, |$item:ident| $show:expr) => {{
                let items = bytes.chunks_exact($size);
                let len = items.len();
                visitor.begin_list(len)?;
                for (index, $item) in (0..len).zip(items) {
                    visitor.element(index)?;
                    $show.map_err(|error| V::within(error, Step::Element(index)))?;
                }
                visitor.end_list(len)
            }};
        }
        macro_rules! by_kind {
            ($($kind:ident $size:literal)*) => {
                match (required.kind, element.is_optional()) {
                    $((Kind::$kind, false) => {
                        each!($size, |item| Self::scalar(visitor, set, Kind::$kind, item))
                    }
                    // A null is all zeros. Testing the value too lets the compiler avoid a branch.
                    (Kind::$kind, true) => each!(1 + $size, |item| match (item[0] == 0) & (first(&item[1..]) == [0; $size]) {
                        true => visitor.null(),
                        _ => Self::scalar(visitor, set, Kind::$kind, &item[1..]),
                    }),)*
                    (kind @ Kind::Enum(_), false) if size == 1 => {
                        each!(1, |item| Self::scalar(visitor, set, kind, item))
                    }
                    (Kind::Tuple(id), _) => each!(size, |item| Self::fixed_tuple(visitor, set, id, item)),
                    _ => each!(size, |item| Self::fixed(visitor, set, element, item)),
                }
            };
        }
        by_kind!(Bool 1 U8 1 U16 2 U32 4 U64 8 I8 1 I16 2 I32 4 I64 8 F32 4 F64 8)
    }
}
