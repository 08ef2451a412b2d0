//! Planning a migration: which value goes where, and with what effects.
//!
//! A plan is made whether or not it can be followed. Which effects are obstacles is for its user
//! to say.

use std::borrow::Cow;
use std::collections::HashMap;

use super::effect::{Effect, EffectKind, Remark, Remedy};
use crate::dynamic::splice::{Becomes, Fields, Recipe, Step, Variant};
use crate::name::{Name, Shortened};
use crate::schema::Schema;
use crate::schema::claims::Claim;
use crate::schema::model::{Decl, Kind, Member};
use crate::schema::pairs::{Findings, Pairs, Spot};
use crate::schema::type_ref::TypeRef;
use crate::wire::{rules, validated};

/// The way from one root to another.
#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub(super) step: Step,
    findings: Findings<Remark>,
}

/// Makes plans, which share the pairs of declarations that they have in common.
#[derive(Clone, Debug, Default)]
pub(super) struct Planner {
    pairs: Pairs<Remark>,
    /// One for each pair.
    pub(super) recipes: Vec<Recipe>,
}

impl Planner {
    pub(super) fn plan(&mut self, from: &Schema, to: &Schema) -> Plan {
        let mut explorer = self.pairs.explorer();
        let step = step(&mut explorer, &Spot::default(), from.ty(), to.ty());
        let findings = explorer.finish(|explorer, [old, new]| {
            let map = if matches!(old.ty.kind, Kind::Enum(_)) { map_variants } else { map_fields };
            self.recipes.push(map(explorer, old, new));
        });
        Plan { step, findings }
    }

    /// Returns the first `most` effects of `plan` that are `wanted`, and how many more there are.
    pub(super) fn effects(
        &self,
        (from, plan): (&Schema, &Plan),
        most: usize,
        wanted: impl Fn(&Remark) -> bool,
    ) -> (Vec<Effect>, usize) {
        let (mut effects, mut more) = (Vec::new(), 0);
        self.pairs.walk((from.name(), &plan.findings), 1, |remark, path| match wanted(remark) {
            true if effects.len() < most => {
                effects.push(Effect { path: path(), remark: remark.clone() })
            }
            true => more += 1,
            false => {}
        });
        (effects, more)
    }
}

type Explorer<'p, 's> = crate::schema::pairs::Explorer<'p, 's, Remark>;

fn remark(kind: EffectKind, text: impl Into<Cow<'static, str>>, remedy: Option<Remedy>) -> Remark {
    Remark { kind, text: text.into(), remedy }
}

fn step<'s>(
    explorer: &mut Explorer<'_, 's>,
    spot: &Spot,
    old: TypeRef<'s>,
    new: TypeRef<'s>,
) -> Step {
    let impossible = |why: String, remedy| remark(EffectKind::Impossible, why, Some(remedy));
    let (why, remedy) = match (old.ty.kind, new.ty.kind) {
        _ if old == new => return Step::Copy,
        (_, Kind::Optional(_)) => {
            let inner = Box::new(step(explorer, spot, old.required(), new.required()));
            return Step::Optional { from: *old.ty, null_size: new.ty.fixed, inner };
        }
        (Kind::Optional(_), _) => {
            let why = format!("{old} may be null, which {new} cannot hold");
            explorer.found(spot, impossible(why, Remedy::KeepType));
            // What is inside matters still, to a check of the other direction.
            return step(explorer, spot, old.required(), new);
        }
        (Kind::List(a), Kind::List(b)) | (Kind::Array(a, _), Kind::Array(b, _))
            if old.same_outside(new) =>
        {
            let (from, to) = (old.set.get(a), new.set.get(b));
            let inner = Box::new(step(explorer, &spot.element(), from, to));
            if let Step::CheckedCopy(_) = *inner {
                return Step::CheckedCopy(*old.ty);
            }
            let is_fixed = to.size().is_some();
            return Step::Elements { size: old.size(), element_size: from.size(), is_fixed, inner };
        }
        (Kind::Map(a), Kind::Map(b)) => {
            let (from, to) = (old.set.decl(a), new.set.decl(b));
            let (old, new) = (old.key_and_value(a), new.key_and_value(b));
            let sides = [0, 1].map(|side| step(explorer, &spot.element(), old[side], new[side]));
            let (order, inner) = (from.key_order(), Box::new(sides));
            return Step::Entries { from: from.entry(), to: to.entry(), order, inner };
        }
        (Kind::Tuple(a), Kind::Tuple(b)) | (Kind::Enum(a), Kind::Enum(b)) => {
            let (name, reader) = (&old.set.decl(a).name, new.set.decl(b));
            if *name != reader.name && reader.was(name) {
                let text = format!("the type {old} was renamed to {new}");
                let remedy = (!old.set.decl(a).was(&reader.name)).then_some(Remedy::Announce);
                explorer.found(spot, remark(EffectKind::Renamed, text, remedy));
            }
            if *name == reader.name || reader.was(name) {
                let recipe = explorer.descend(spot, [old, new]);
                return match only_gains_variants(old, new) {
                    true => Step::CheckedCopy(*old.ty),
                    false => Step::Recipe(recipe),
                };
            }
            (format!("no lossless step leads from {old} to {new}"), Remedy::ClaimType)
        }
        (a, b) if widens(a, b) => return Step::Widen { from: *old.ty, to: *new.ty },
        (Kind::Tuple(_), Kind::Enum(_)) => {
            (format!("the tuple {old} cannot become the enum {new}"), Remedy::KeepType)
        }
        (Kind::Enum(_), Kind::Tuple(_)) => {
            (format!("the enum {old} cannot become the tuple {new}"), Remedy::KeepType)
        }
        _ => (format!("no lossless step leads from {old} to {new}"), Remedy::KeepType),
    };
    explorer.found(spot, impossible(why, remedy));
    Step::Copy
}

/// Plans the way between two members that match, by their names or through `@was`.
fn matched<'s>(
    explorer: &mut Explorer<'_, 's>,
    spot: &Spot,
    (old, sent): (TypeRef<'s>, &'s Member),
    (new, read): (TypeRef<'s>, &'s Member),
) -> Step {
    if sent.name != read.name {
        let text = format!("`{}` was renamed to `{}`", Name(&sent.name), Name(&read.name));
        let sender = validated(old.decl());
        let is_announced = sender.claim(&read.name) == sender.claim(&sent.name);
        let remedy = (!is_announced).then_some(Remedy::Announce);
        explorer.found(spot, remark(EffectKind::Renamed, text, remedy));
    }
    match (old.payload(sent), new.payload(read)) {
        (Some(old), Some(new)) => step(explorer, spot, old, new),
        (None, None) => Step::Copy,
        _ => {
            let why = "the variant has a payload on one side only";
            explorer.found(spot, remark(EffectKind::Impossible, why, Some(Remedy::KeepType)));
            Step::Copy
        }
    }
}

/// Tells whether two enums of one byte give each variant of `old` the same index.
fn only_gains_variants(old: TypeRef<'_>, new: TypeRef<'_>) -> bool {
    let [sender, reader] = [old, new].map(|ty| validated(ty.decl()));
    [old, new].iter().all(|ty| ty.ty.scalar && ty.size() == Some(1))
        && sender.names().eq(reader.names().take(sender.members.len()))
}

fn map_variants<'s>(explorer: &mut Explorer<'_, 's>, old: TypeRef<'s>, new: TypeRef<'s>) -> Recipe {
    let (sender, reader) = (validated(old.decl()), validated(new.decl()));
    let mut becomes = |variant: &'s Member| {
        let spot = Spot::of(&variant.name);
        let remedy = match reader.claim(&variant.name) {
            Some(Claim::Member(index)) => {
                let read = (new, &reader.members[index as usize]);
                return Becomes::Variant(
                    index as usize,
                    matched(explorer, &spot, (old, variant), read),
                );
            }
            Some(Claim::Removed) => reader.other.is_none().then_some(Remedy::Other),
            None => Some(Remedy::ClaimVariant),
        };
        let (kind, text) = match reader.other {
            Some(_) => (
                EffectKind::BecomesOther,
                "the reader has no such variant, so it becomes the `@other` one",
            ),
            None => {
                (EffectKind::UnknownVariant, "the reader has no such variant, and no `@other` one")
            }
        };
        explorer.found(&spot, remark(kind, text, remedy));
        reader.other.map_or(Becomes::Refused, |other| Becomes::Other(other as usize))
    };
    let variants = sender.members.iter().map(|variant| Variant {
        name: variant.name.clone(),
        payload: variant.ty,
        becomes: becomes(variant),
    });
    let (to_name, index_size) =
        (reader.name.as_str().into(), rules::index_size(reader.members.len()));
    Recipe::Enum { to_name, index_size, variants: variants.collect() }
}

fn map_fields<'s>(explorer: &mut Explorer<'_, 's>, old: TypeRef<'s>, new: TypeRef<'s>) -> Recipe {
    let (sender, reader) = (validated(old.decl()), validated(new.decl()));
    let source = |field: &Member| {
        let former = field.annotations.was.iter().map(|old| &old.name);
        [&field.name].into_iter().chain(former).find_map(|name| sender.find(name))
    };
    let sources: Vec<_> = reader.members.iter().map(source).collect();
    let mut fields = Fields::default();
    let dropped = unread_fields(explorer, (sender, reader), &sources, &mut fields);

    let mut filled = Vec::new();
    for (field, source) in reader.members.iter().zip(sources) {
        let spot = Spot::of(&field.name);
        match source.map(|index| &sender.members[index]) {
            Some(sent) => {
                fields.convert(sent, field, matched(explorer, &spot, (old, sent), (new, field)))
            }
            None => {
                explorer.found(&spot, filling(new, field));
                fields.fill(field);
                filled.push(field);
            }
        }
    }
    suggest_renames(explorer, (old, &dropped), (new, &filled));
    Recipe::Tuple { size: old.size(), shape: sender.shape, fields }
}

/// Drops each field of the sender that is none of the `sources`, with a remark, and returns the unknown ones.
fn unread_fields<'s>(
    explorer: &mut Explorer<'_, '_>,
    (sender, reader): (&'s Decl, &Decl),
    sources: &[Option<usize>],
    fields: &mut Fields,
) -> Vec<&'s Member> {
    let (mut is_read, mut unknown) = (vec![false; sender.members.len()], Vec::new());
    sources.iter().flatten().for_each(|&index| is_read[index] = true);
    for (field, _) in sender.members.iter().zip(is_read).filter(|(_, is_read)| !is_read) {
        fields.drop(field);
        let found = match reader.claim(&field.name) {
            Some(Claim::Removed) => {
                remark(EffectKind::Removed, "the reader has removed this field", None)
            }
            Some(Claim::Member(_)) => {
                let text = "the sender has two names of one field, and this one loses";
                remark(EffectKind::Dropped, text, Some(Remedy::OneName))
            }
            None => {
                unknown.push(field);
                remark(
                    EffectKind::Dropped,
                    "the reader has no such field",
                    Some(Remedy::ClaimField),
                )
            }
        };
        explorer.found(&Spot::of(&field.name), found);
    }
    unknown
}

/// Says what becomes of a field of the tuple `reader` that the sender lacks.
fn filling(reader: TypeRef<'_>, field: &Member) -> Remark {
    const LACKS: &str = "the sender has no such field";
    match &field.annotations.default {
        Some((literal, _)) => {
            let text = format!("{LACKS}, so it is {}", Shortened(&literal.to_string()));
            remark(EffectKind::FilledWithDefault, text, None)
        }
        None if field.ty.is_optional() => {
            remark(EffectKind::FilledWithNull, format!("{LACKS}, so it is null"), None)
        }
        None => {
            let ty = reader.set.with(&field.ty);
            let text = format!("{LACKS}, and {ty} is not optional and has no default");
            remark(EffectKind::Impossible, text, Some(Remedy::Default))
        }
    }
}

/// Remarks on each dropped field that has the type of a filled one, give or take a `?`.
fn suggest_renames(
    explorer: &mut Explorer<'_, '_>,
    (old, dropped): (TypeRef<'_>, &[&Member]),
    (new, filled): (TypeRef<'_>, &[&Member]),
) {
    const MOST_SUGGESTIONS: usize = 100;
    const MOST_CANDIDATES: usize = 3;
    if dropped.is_empty() || filled.is_empty() {
        return;
    }
    let type_of =
        |owner: TypeRef<'_>, field: &Member| owner.set.with(&field.ty).required().to_string();
    let mut by_type = HashMap::<_, Vec<_>>::new();
    for field in filled {
        by_type.entry(type_of(new, field)).or_default().push(Name(&field.name));
    }
    let suspects =
        dropped.iter().filter_map(|field| Some((field, by_type.get(&type_of(old, field))?)));
    for (field, candidates) in suspects.take(MOST_SUGGESTIONS) {
        let names: Vec<_> = candidates.iter().take(MOST_CANDIDATES).map(Name::to_string).collect();
        let (name, names) = (Name(&field.name), names.join("` or `"));
        let text = format!(
            "`{name}` is dropped while `{names}`, of the same type, gets no value from the sender; \
             if that is a rename, put `@was({name})` before the new name"
        );
        explorer.found(&Spot::of(&field.name), remark(EffectKind::PossibleRename, text, None));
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
