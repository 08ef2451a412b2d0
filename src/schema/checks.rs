//! A tuple's checks, compiled once into flat lists.
//!
//! The run-time validator interprets a plan.

use super::model::{Decl, Kind, Position, Ty, TypeSet};
use crate::precision::power_of_ten;

#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// The levels that the tuple and its fixed-size fields take.
    pub(crate) depth: u32,
    /// Bools and one-byte enums: the offset and the greatest value.
    pub(crate) bytes: Vec<(u32, u8)>,
    /// Optional scalars whose value lies in one word of the fixed-size fields.
    pub(crate) optionals: Vec<Presence>,
    /// Decimals of 8 bytes: the offset and the least magnitude that is too great.
    pub(crate) decimals: Vec<(u32, u64)>,
    /// The other fixed-size values that can be invalid, by offset.
    pub(crate) others: Vec<(u32, Ty)>,
    /// The variable fields, in order.
    pub(crate) steps: Vec<Check>,
    /// Whether any fixed-size field can be invalid.
    pub(crate) has_faults: bool,
    /// If every variable field is text: a bit for each that is optional.
    pub(crate) only_text: Option<u64>,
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

#[derive(Clone, Copy, Debug)]
pub(crate) enum Check {
    /// Adjacent `string` and `string?` fields; `optional` has a bit for each of the latter.
    Text {
        count: u32,
        optional: u64,
    },
    /// A list whose elements have this size and these levels, and nothing to check.
    PlainList {
        size: u32,
        levels: u32,
    },
    /// A `list<bool>`.
    Bools,
    Field(Ty),
}

impl Plan {
    pub(super) fn of(set: &TypeSet, decl: &Decl) -> Self {
        let inside = decl.members.iter().map(|field| field.ty.depth).max().unwrap_or(0);
        let mut plan = Self { depth: u32::from(inside) + 1, ..Self::default() };
        if decl.members.is_empty() {
            plan.bytes.push((0, 0));
        }
        for field in &decl.members {
            match field.position {
                Position::Fixed { offset, .. } => {
                    plan.add_fixed(set, &field.ty, offset, decl.shape.fixed_len as u32)
                }
                Position::Variable { .. } => plan.add_variable(set, &field.ty),
            }
        }
        // Most lists are short, and a load can have very many.
        plan.bytes.shrink_to_fit();
        plan.optionals.shrink_to_fit();
        plan.decimals.shrink_to_fit();
        plan.others.shrink_to_fit();
        plan.steps.shrink_to_fit();
        plan.has_faults =
            plan.bytes.len() + plan.optionals.len() + plan.decimals.len() + plan.others.len() > 0;
        if let [Check::Text { optional, .. }] = *plan.steps {
            plan.only_text = Some(optional);
        }
        plan
    }

    fn add_fixed(&mut self, set: &TypeSet, ty: &Ty, offset: u32, fixed_len: u32) {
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
                self.add_fixed(set, set.ty(inner), value, fixed_len);
            }
            _ => self.others.push((offset, *ty)),
        }
    }

    fn add_variable(&mut self, set: &TypeSet, ty: &Ty) {
        let is_text = set.with(ty).required().ty.kind == Kind::String;
        let bit = u64::from(ty.is_optional());
        match (self.steps.last_mut(), ty.kind) {
            (Some(Check::Text { count, optional }), _) if is_text && *count < u64::BITS => {
                *optional |= bit << *count;
                *count += 1;
            }
            _ if is_text => self.steps.push(Check::Text { count: 1, optional: bit }),
            (_, Kind::List(element)) if set.ty(element).plain => {
                let element = set.ty(element);
                self.steps
                    .push(Check::PlainList { size: element.fixed, levels: element.depth.into() });
            }
            (_, Kind::List(element)) if set.ty(element).kind == Kind::Bool => {
                self.steps.push(Check::Bools)
            }
            _ => self.steps.push(Check::Field(*ty)),
        }
    }
}
