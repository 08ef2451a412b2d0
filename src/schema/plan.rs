//! A tuple's checks, compiled once into flat lists.
//!
//! The run-time validator interprets a plan; code generation unrolls it.

use super::model::{Decl, Kind, Ty, TypeSet};

#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// The levels that the tuple and its fixed-size fields take.
    pub(crate) depth: u32,
    /// Bools and one-byte enums: the offset and the greatest value.
    pub(crate) bytes: Vec<(u32, u8)>,
    /// Optional scalars: the offset and the size.
    pub(crate) optionals: Vec<(u32, u32)>,
    /// The other fixed-size values that can be invalid, by offset.
    pub(crate) others: Vec<(u32, Ty)>,
    /// The variable fields, in order.
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Step {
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
            if field.ty.fixed == 0 {
                plan.add_variable(set, &field.ty);
            } else {
                plan.add_fixed(set, &field.ty, field.place);
            }
        }
        plan
    }

    fn add_fixed(&mut self, set: &TypeSet, ty: &Ty, offset: u32) {
        match ty.kind {
            _ if ty.plain => {}
            Kind::Bool => self.bytes.push((offset, 1)),
            Kind::Enum(id) if ty.fixed == 1 => {
                self.bytes.push((offset, (set.decl(id).members.len() - 1) as u8));
            }
            Kind::Optional(inner) => {
                self.optionals.push((offset, ty.fixed));
                self.add_fixed(set, set.ty(inner), offset + 1);
            }
            _ => self.others.push((offset, *ty)),
        }
    }

    fn add_variable(&mut self, set: &TypeSet, ty: &Ty) {
        let is_text = set.with(ty).required().ty.kind == Kind::String;
        let bit = u64::from(ty.is_optional());
        match (self.steps.last_mut(), ty.kind) {
            (Some(Step::Text { count, optional }), _) if is_text && *count < u64::BITS => {
                *optional |= bit << *count;
                *count += 1;
            }
            _ if is_text => self.steps.push(Step::Text { count: 1, optional: bit }),
            (_, Kind::List(element)) if set.ty(element).plain => {
                let element = set.ty(element);
                self.steps
                    .push(Step::PlainList { size: element.fixed, levels: element.depth.into() });
            }
            _ => self.steps.push(Step::Field(*ty)),
        }
    }
}
