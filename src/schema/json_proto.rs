//! What the keys and numbers in Protocol Buffers' JSON mean to one declaration.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::claims::Claim;
use super::json_key::{Key, NameTable, fold_case, proto_name};
use super::model::{Decl, Id, Kind, TypeSet};
use super::type_ref::TypeRef;

/// The types of `google.protobuf` that stay tuples or enums in an import, and have their own JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WellKnown {
    Any,
    FieldMask,
    ListValue,
    NullValue,
    Struct,
    Value,
}

impl WellKnown {
    #[inline]
    pub(crate) fn of(ty: TypeRef<'_>) -> Option<Self> {
        ty.set.proto_names(ty.decl()?).well_known
    }

    fn named(decl: &Decl) -> Option<Self> {
        let (known, members): (_, &[&str]) = match decl.name.strip_prefix("google.protobuf.")? {
            "Any" => (Self::Any, &["type_url", "value"]),
            "FieldMask" => (Self::FieldMask, &["paths"]),
            "ListValue" => (Self::ListValue, &["values"]),
            "NullValue" => (Self::NullValue, &["NULL_VALUE"]),
            "Struct" => (Self::Struct, &["fields"]),
            "Value" => (Self::Value, &["kind"]),
            _ => return None,
        };
        decl.names().eq(members.iter().copied()).then_some(known)
    }
}

/// What a key stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Target {
    Field(usize),
    /// A field that is a oneof, and one of its variants.
    Variant(usize, usize),
    /// A field that was removed.
    Nothing,
    Several,
}

/// The kinds of name. If two members answer to a key, the one with the earlier kind takes it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Json,
    Declared,
    Former,
    /// Any name of a oneof itself, which Protocol Buffers never prints.
    Oneof,
    Removed,
}

#[derive(Debug)]
pub(crate) struct ProtoNames {
    pub(crate) well_known: Option<WellKnown>,
    /// The index of the member that has each `@number`.
    pub(crate) numbers: BTreeMap<i32, usize>,
    /// For each field, the keys under which a quick lane may read it. A duration has none, since
    /// a lane would take a bare number for one.
    pub(crate) quick_keys: Vec<Vec<Key>>,
    /// Sorted.
    keys: Vec<(String, Target)>,
    table: NameTable,
    /// The keys without letter case, `_` and `-`. Sorted, and made on first use.
    folded: OnceLock<Vec<(String, Target)>>,
}

impl ProtoNames {
    #[inline]
    pub(crate) fn find(&self, key: &str) -> Option<Target> {
        let quickly = self.table.get(key.as_bytes(), |index| &self.keys[index].0);
        let found =
            quickly.or_else(|| self.keys.binary_search_by(|(name, _)| name.as_str().cmp(key)).ok());
        found.map(|index| self.keys[index].1)
    }

    /// As `find`, for a key that may differ in letter case, `_` and `-`.
    pub(crate) fn find_alike(&self, key: &str) -> Option<Target> {
        let folded = self.folded.get_or_init(|| {
            let keys = self.keys.iter().map(|(key, target)| (fold_case(key).collect(), *target));
            let mut folded: Vec<(String, _)> = keys.collect();
            folded.sort_unstable();
            folded.dedup_by(|later, kept| {
                // A member that has the key counts for more than one that was removed.
                if later.0 == kept.0 && ![kept.1, Target::Nothing].contains(&later.1) {
                    kept.1 = Target::Several;
                }
                later.0 == kept.0
            });
            folded
        });
        let index = folded.binary_search_by(|(name, _)| name.chars().cmp(fold_case(key))).ok()?;
        Some(folded[index].1)
    }
}

impl TypeSet {
    #[inline]
    pub(crate) fn proto_names<'s>(&'s self, decl: &'s Decl) -> &'s ProtoNames {
        decl.json.proto.get_or_init(|| {
            let well_known = WellKnown::named(decl);
            let keys = match well_known {
                Some(WellKnown::Any) => vec![("@type".into(), Target::Field(0))],
                _ => self.proto_keys(decl),
            };
            let numbers = decl.members.iter().enumerate();
            let numbers = numbers.filter_map(|(index, it)| Some((it.annotations.number?, index)));
            let table = NameTable::new(keys.iter().map(|(key, _)| key.as_str()));
            let mut quick_keys = Vec::from_iter(decl.members.iter().map(|_| Vec::new()));
            for (key, target) in &keys {
                if let Target::Field(index) = *target
                    && !matches!(
                        self.with(&decl.members[index].ty).required().ty.kind,
                        Kind::Duration(_) | Kind::Bare
                    )
                {
                    quick_keys[index].push(Key::spelt(decl, index, key));
                }
            }
            let (numbers, folded) = (numbers.collect(), OnceLock::new());
            Box::new(ProtoNames { well_known, numbers, quick_keys, keys, table, folded })
        })
    }

    fn proto_keys(&self, decl: &Decl) -> Vec<(String, Target)> {
        let mut all = Vec::new();
        self.add_names(decl, Target::Field, &mut all);
        let removed = decl.claims.iter().filter(|(_, claim)| *claim == Claim::Removed);
        let removed = removed.flat_map(|(name, _)| [proto_name(name), name.to_string()]);
        all.extend(removed.map(|key| (key, Rank::Removed, Target::Nothing)));

        // The variants of an enum that two fields have would not say which field they fill.
        let mut oneofs = BTreeMap::<Id, Option<usize>>::new();
        for (index, field) in decl.members.iter().enumerate() {
            if let Kind::Enum(id) = self.with(&field.ty).required().ty.kind
                && self.decl(id).annotations.oneof
            {
                oneofs.entry(id).and_modify(|field| *field = None).or_insert(Some(index));
            }
        }
        for (id, field) in oneofs.into_iter().filter_map(|(id, field)| Some((id, field?))) {
            self.add_names(self.decl(id), |variant| Target::Variant(field, variant), &mut all);
        }

        all.sort_unstable();
        all.dedup();
        all.dedup_by(|later, kept| {
            if (&later.0, later.1) == (&kept.0, kept.1) {
                kept.2 = Target::Several;
            }
            later.0 == kept.0
        });
        all.into_iter().map(|(key, _, target)| (key, target)).collect()
    }

    /// Adds every name that a member of `decl` has or had.
    fn add_names(
        &self,
        decl: &Decl,
        target: impl Fn(usize) -> Target,
        all: &mut Vec<(String, Rank, Target)>,
    ) {
        for (index, member) in decl.members.iter().enumerate() {
            let is_oneof = self.with(&member.ty).required().is_oneof();
            let mut add = |name: String, rank| {
                all.push((name, if is_oneof { Rank::Oneof } else { rank }, target(index)))
            };
            let json_name = member.annotations.json_name.as_deref();
            add(json_name.map_or_else(|| proto_name(&member.name), Into::into), Rank::Json);
            add((*member.name).into(), Rank::Declared);
            for old in &member.annotations.was {
                add(proto_name(&old.name), Rank::Former);
                add((*old.name).into(), Rank::Former);
            }
        }
    }
}
