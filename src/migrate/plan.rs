//! Planning a migration, and finding all that stands in its way.

use std::collections::{HashMap, VecDeque};

use crate::error::{Error, fail};
use crate::schema::Schema;
use crate::schema::diff::extend;
use crate::schema::model::{Decl, Id, Kind};
use crate::schema::type_ref::TypeRef;

#[derive(Clone, Debug)]
pub(super) enum Step {
    Copy,
    Widen,
    /// Into an optional, from one or from a required value.
    Optional(Box<Step>),
    Elements(Box<Step>),
    Entries(Box<[Step; 2]>),
    /// A tuple or enum, by the number of its mappings.
    Members(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Mapping {
    /// The member's index in the other declaration.
    pub(super) other: usize,
    pub(super) step: Step,
}

#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub(super) root: Step,
    /// For a tuple, one for each new field; for an enum, one for each old variant.
    pub(super) mappings: Vec<Vec<Option<Mapping>>>,
}

impl Plan {
    pub(super) fn new(from: &Schema, to: &Schema, drop_unknown: bool) -> Result<Self, Error> {
        const MOST_LINES: usize = 100;
        let mut planner = Planner { drop_unknown, ..Planner::default() };
        let root = planner.step(from.name(), from.ty(), to.ty());
        let mut mappings = Vec::new();
        while let Some((path, old, new)) = planner.queue.pop_front() {
            mappings.push(planner.members(&path, old, new));
        }
        let mut obstacles = planner.obstacles;
        if obstacles.is_empty() {
            return Ok(Self { root, mappings });
        }
        if obstacles.len() > MOST_LINES {
            let more = obstacles.len() - MOST_LINES;
            obstacles.splice(MOST_LINES.., [format!("and {more} more")]);
        }
        Err(fail!(Incompatible, "cannot migrate {from} to {to}:\n  {}", obstacles.join("\n  ")))
    }
}

#[derive(Default)]
struct Planner<'s> {
    drop_unknown: bool,
    /// Pairs of named types, numbered in the order in which they are planned.
    numbers: HashMap<(Id, Id), usize>,
    queue: VecDeque<(String, TypeRef<'s>, TypeRef<'s>)>,
    obstacles: Vec<String>,
}

impl<'s> Planner<'s> {
    fn refuse(&mut self, path: &str, why: std::fmt::Arguments<'_>) -> Step {
        self.obstacles.push(format!("{path}: {why}"));
        Step::Copy
    }

    fn step(&mut self, path: &str, old: TypeRef<'s>, new: TypeRef<'s>) -> Step {
        let inside = format!("{path}[]");
        match (old.ty.kind, new.ty.kind) {
            _ if old == new => Step::Copy,
            (_, Kind::Optional(_)) => {
                Step::Optional(Box::new(self.step(path, old.required(), new.required())))
            }
            (Kind::Optional(_), _) => {
                self.refuse(path, format_args!("{old} may be null, which {new} cannot hold"))
            }
            (Kind::List(a), Kind::List(b)) | (Kind::Array(a, _), Kind::Array(b, _))
                if old.same_outside(new) =>
            {
                Step::Elements(Box::new(self.step(&inside, old.set.get(a), new.set.get(b))))
            }
            (Kind::Map(a), Kind::Map(b)) => {
                let (old, new) = (old.key_and_value(a), new.key_and_value(b));
                Step::Entries(Box::new([0, 1].map(|side| self.step(&inside, old[side], new[side]))))
            }
            (Kind::Tuple(a), Kind::Tuple(b)) | (Kind::Enum(a), Kind::Enum(b))
                if old.set.decl(a).name == new.set.decl(b).name =>
            {
                let next = self.numbers.len();
                Step::Members(*self.numbers.entry((a, b)).or_insert_with(|| {
                    self.queue.push_back((path.into(), old, new));
                    next
                }))
            }
            (a, b) if widens(a, b) => Step::Widen,
            (Kind::Tuple(_), Kind::Enum(_)) => {
                self.refuse(path, format_args!("the tuple {old} cannot become the enum {new}"))
            }
            (Kind::Enum(_), Kind::Tuple(_)) => {
                self.refuse(path, format_args!("the enum {old} cannot become the tuple {new}"))
            }
            _ => self.refuse(path, format_args!("no lossless step leads from {old} to {new}")),
        }
    }

    fn members(&mut self, path: &str, old: TypeRef<'s>, new: TypeRef<'s>) -> Vec<Option<Mapping>> {
        let (Some(from), Some(to)) = (old.decl(), new.decl()) else { return Vec::new() };
        let is_enum = matches!(old.ty.kind, Kind::Enum(_));
        for name in from.names().filter(|name| to.find(name).is_none()) {
            if is_enum {
                self.refuse(&extend(path, name), format_args!("the reader has no such variant"));
            } else if !self.drop_unknown {
                let why = format_args!(
                    "the reader has no such field, and dropping unknown fields was not asked for"
                );
                self.refuse(&extend(path, name), why);
            }
        }
        let (listed, other): (&Decl, &Decl) = if is_enum { (from, to) } else { (to, from) };
        let mappings = listed.members.iter().map(|member| {
            let path = extend(path, &member.name);
            let Some(index) = other.find(&member.name) else {
                if !is_enum && !member.ty.is_optional() {
                    let ty = new.set.with(&member.ty);
                    self.refuse(
                        &path,
                        format_args!("the sender has no such field, and {ty} is not optional"),
                    );
                }
                return None;
            };
            let (a, b) = if is_enum {
                (member, &other.members[index])
            } else {
                (&other.members[index], member)
            };
            let step = match (old.payload(a), new.payload(b)) {
                (Some(old), Some(new)) => self.step(&path, old, new),
                (None, None) => Step::Copy,
                _ => self.refuse(&path, format_args!("the variant has a payload on one side only")),
            };
            Some(Mapping { other: index, step })
        });
        mappings.collect()
    }
}

/// Tells whether every number of `old` is exactly one of `new`.
fn widens(old: Kind, new: Kind) -> bool {
    let exact_integers = match new {
        Kind::F32 => Some((-1 << f32::MANTISSA_DIGITS, 1 << f32::MANTISSA_DIGITS)),
        Kind::F64 => Some((-1 << f64::MANTISSA_DIGITS, 1 << f64::MANTISSA_DIGITS)),
        _ => new.integer_range(),
    };
    match (old, new) {
        (Kind::F32, Kind::F64) => true,
        (Kind::Decimal { precision, scale }, Kind::Decimal { precision: wide, scale: fine }) => {
            fine >= scale && wide - fine >= precision - scale
        }
        _ => old
            .integer_range()
            .zip(exact_integers)
            .is_some_and(|(old, new)| new.0 <= old.0 && old.1 <= new.1),
    }
}
