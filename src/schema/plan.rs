//! Each declaration as flat lists of small operations, which the walker and the JSON parser follow.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;

use super::json_key::{Key, NameTable};
use super::model::{Decl, Id, Kind, Member, Position, Ty, TypeSet};
use crate::precision::power_of_ten;

/// The operations of one declaration.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// The levels that a tuple and its fixed-size fields take.
    pub(crate) depth: u32,
    pub(crate) fixed: FixedChecks,
    /// What validates the variable-size fields, in order.
    pub(crate) checks: Box<[Check]>,
    /// If every variable-size field is text: a bit for each that is optional.
    pub(crate) only_text: Option<u64>,
    /// Made on first use, since most types of a large load are never read.
    operations: OnceLock<Box<[Operation]>>,
    pub(super) names: OnceLock<NameTable>,
    /// The member whose key came first, the last time that the JSON parser met this tuple.
    #[cfg_attr(not(feature = "json"), allow(dead_code, reason = "only JSON has keys"))]
    pub(crate) first_key: AtomicU32,
}

/// The fixed-size fields that can be invalid, sorted by how they are checked.
#[derive(Debug, Default)]
pub(crate) struct FixedChecks {
    /// Whether there are any but `bytes`.
    pub(crate) has_more: bool,
    /// Bools and one-byte enums: the offset and the greatest value.
    pub(crate) bytes: Vec<(u32, u8)>,
    /// Optional scalars whose value lies in one word of the fixed-size fields.
    pub(crate) optionals: Vec<Presence>,
    /// Decimals of 8 bytes: the offset and the least magnitude that is too great.
    pub(crate) decimals: Vec<(u32, u64)>,
    /// The others, by offset.
    pub(crate) others: Vec<(u32, Ty)>,
}

/// Where an optional scalar lies.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Presence {
    /// The offset of the presence byte.
    pub(crate) flag: u32,
    /// The offset of 8 bytes that hold the value, and its bits among theirs.
    pub(crate) word: u32,
    pub(crate) mask: u64,
}

/// Validates one variable-size field, or a run of them.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Check {
    /// Adjacent `string` and `string?` fields. `optional` has a bit for each of the latter.
    Text { count: u32, optional: u64 },
    /// A list whose elements have this size and these levels, and nothing to check.
    PlainList { size: u32, levels: u32 },
    /// A list of this fixed-size tuple, which has this size and these levels.
    FixedTuples { id: Id, size: u32, levels: u8 },
    /// A `list<bool>`.
    Bools,
    /// Any other list, by the type of its elements.
    List(Id),
    /// Any other field, by its type without the `?`.
    Field { ty: Ty, is_optional: bool },
}

/// Reads or writes one member.
#[derive(Debug)]
pub struct Operation {
    pub(crate) code: Code,
    pub(crate) is_optional: bool,
    /// A fixed-size field's offset, or the index of a variable-size field among those.
    pub(crate) at: u32,
    /// For the first of adjacent text fields, how many there are. Otherwise zero.
    pub(crate) run: u32,
    /// The member's type without the `?`.
    pub(crate) ty: Ty,
    #[cfg_attr(not(feature = "json"), allow(dead_code, reason = "only JSON has keys"))]
    pub(crate) key: Key,
}

/// The commonest types have a code each, so that one jump finds what to do with them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Code {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I32,
    I64,
    F32,
    F64,
    /// Any other scalar, and any optional one.
    Scalar,
    /// A fixed-size tuple or an array.
    Fixed,
    /// `string` or `string?`.
    Text,
    /// Any other variable-size type.
    Variable,
}

impl Plan {
    /// Plans the validation of the tuple or map entry `decl`.
    pub(super) fn of(set: &TypeSet, decl: &Decl) -> Self {
        let inside = decl.members.iter().map(|field| field.ty.depth).max().unwrap_or(0);
        let (mut fixed, mut checks) = (FixedChecks::default(), Vec::new());
        if decl.members.is_empty() {
            fixed.bytes.push((0, 0));
        }
        for field in &decl.members {
            match field.position {
                Position::Fixed { offset, .. } => {
                    fixed.add(set, &field.ty, offset, decl.shape.fixed_len as u32);
                }
                Position::Variable { .. } => add_check(&mut checks, set, &field.ty),
            }
        }
        fixed.finish();
        let only_text = match *checks {
            [Check::Text { optional, .. }] => Some(optional),
            _ => None,
        };
        let depth = u32::from(inside) + 1;
        Self { depth, fixed, checks: checks.into(), only_text, ..Self::default() }
    }
}

impl FixedChecks {
    fn add(&mut self, set: &TypeSet, ty: &Ty, offset: u32, fixed_len: u32) {
        match ty.kind {
            _ if ty.plain => {}
            Kind::Bool => self.bytes.push((offset, 1)),
            Kind::Enum(id) if ty.fixed == 1 => {
                self.bytes.push((offset, (set.decl(id).members.len() - 1) as u8));
            }
            Kind::Decimal { precision, .. } if ty.fixed == 8 => {
                self.decimals.push((offset, power_of_ten(precision) as u64));
            }
            Kind::Optional(inner) if ty.fixed <= 9 && fixed_len >= 8 => {
                let (value, size) = (offset + 1, ty.fixed - 1);
                let word = value.min(fixed_len - 8);
                let mask = u64::MAX >> (64 - 8 * size) << (8 * (value - word));
                self.optionals.push(Presence { flag: offset, word, mask });
                self.add(set, set.ty(inner), value, fixed_len);
            }
            _ => self.others.push((offset, *ty)),
        }
    }

    /// Most lists are short, and a load can have very many, so none keeps spare room.
    fn finish(&mut self) {
        self.bytes.shrink_to_fit();
        self.optionals.shrink_to_fit();
        self.decimals.shrink_to_fit();
        self.others.shrink_to_fit();
        self.has_more = self.optionals.len() + self.decimals.len() + self.others.len() > 0;
    }
}

fn add_check(checks: &mut Vec<Check>, set: &TypeSet, ty: &Ty) {
    let (required, is_optional) = (*set.with(ty).required().ty, ty.is_optional());
    let is_text = required.kind == Kind::String;
    let check = match (checks.last_mut(), ty.kind) {
        (Some(Check::Text { count, optional }), _) if is_text && *count < u64::BITS => {
            *optional |= u64::from(is_optional) << *count;
            *count += 1;
            return;
        }
        _ if is_text => Check::Text { count: 1, optional: is_optional.into() },
        (_, Kind::List(id)) => match set.ty(id) {
            element if element.plain => {
                Check::PlainList { size: element.fixed, levels: element.depth.into() }
            }
            Ty { kind: Kind::Bool, .. } => Check::Bools,
            &Ty { kind: Kind::Tuple(id), fixed: size @ 1.., depth: levels, .. } => {
                Check::FixedTuples { id, size, levels }
            }
            _ => Check::List(id),
        },
        _ => Check::Field { ty: required, is_optional },
    };
    checks.push(check);
}

impl TypeSet {
    /// Returns an operation for each member of `decl`, in the schema's order.
    #[inline]
    pub(crate) fn operations<'s>(&'s self, decl: &'s Decl) -> &'s [Operation] {
        decl.plan.operations.get_or_init(|| self.plan_operations(decl))
    }

    #[cold]
    fn plan_operations(&self, decl: &Decl) -> Box<[Operation]> {
        let members = decl.members.iter().enumerate();
        let mut operations: Box<[_]> =
            members.map(|(index, member)| self.operation(member, Key::new(decl, index))).collect();
        let mut first_of_run = None;
        for index in 0..operations.len() {
            match operations[index].code {
                Code::Text => operations[*first_of_run.get_or_insert(index)].run += 1,
                Code::Variable => first_of_run = None,
                _ => {}
            }
        }
        operations
    }

    fn operation(&self, member: &Member, key: Key) -> Operation {
        let (ty, is_optional) = (*self.with(&member.ty).required().ty, member.ty.is_optional());
        let code = match ty.kind {
            Kind::String => Code::Text,
            _ if member.ty.fixed == 0 => Code::Variable,
            _ if !ty.scalar => Code::Fixed,
            _ if is_optional => Code::Scalar,
            Kind::Bool => Code::Bool,
            Kind::U8 => Code::U8,
            Kind::U16 => Code::U16,
            Kind::U32 => Code::U32,
            Kind::U64 => Code::U64,
            Kind::I32 => Code::I32,
            Kind::I64 => Code::I64,
            Kind::F32 => Code::F32,
            Kind::F64 => Code::F64,
            _ => Code::Scalar,
        };
        let (Position::Fixed { offset: at, .. } | Position::Variable { index: at }) =
            member.position;
        Operation { code, is_optional, at, run: 0, ty, key }
    }
}
