//! The differences between two schemas, by field path.

use std::collections::{HashMap, VecDeque};
use std::fmt;

use super::Schema;
use super::model::{Decl, Id, Kind};
use super::type_ref::TypeRef;
use crate::name::{Name, Shortened};

/// One way in which two schemas differ. It shows as `path: old -> new`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    path: String,
    sides: [String; 2],
}

impl Difference {
    /// Returns the path from the root, with `[]` for any element, as in `market.Order.lines[].qty`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Returns what the first schema has there: a type, `absent`, or an order of members.
    pub fn before(&self) -> &str {
        &self.sides[0]
    }

    /// Returns what the second schema has there.
    pub fn after(&self) -> &str {
        &self.sides[1]
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} -> {}", self.path, self.sides[0], self.sides[1])
    }
}

impl Schema {
    /// Lists how `other` differs from this schema, shallowest paths first.
    ///
    /// The list is empty exactly if the two are equal. A changed type that
    /// stands in many places is listed under the first eight.
    ///
    /// ```
    /// use tuplewire::Registry;
    ///
    /// let old = Registry::from_text("tuple T { n: u32 }")?.schema("T")?;
    /// let new = Registry::from_text("tuple T { n: u64 }")?.schema("T")?;
    /// assert_eq!(old.diff(&new)[0].to_string(), "T.n: u32 -> u64");
    /// # Ok::<(), tuplewire::Error>(())
    /// ```
    pub fn diff(&self, other: &Self) -> Vec<Difference> {
        let mut diff = Diff::default();
        if self != other {
            diff.compare(self.name().into(), [self.ty(), other.ty()], None);
        }
        while let Some(visit) = diff.queue.pop_front() {
            if diff.visits.len() > MOST_PAIRS {
                diff.add(&visit.path, ["more types", "not compared"].map(String::from));
                break;
            }
            diff.members(visit);
        }
        diff.found
    }
}

const MOST_PLACES: u32 = 8;
/// Unrelated schemas can pair each type of one with each of the other.
const MOST_PAIRS: usize = 1 << 20;

struct Visit<'s> {
    path: String,
    types: [TypeRef<'s>; 2],
    parent: Option<usize>,
}

#[derive(Default)]
struct Diff<'s> {
    found: Vec<Difference>,
    queue: VecDeque<Visit<'s>>,
    /// Each pair whose members were compared, and the visit that led to it.
    visits: Vec<([Id; 2], Option<usize>)>,
    places: HashMap<[Id; 2], u32>,
}

/// Extends a path, which stays short however long the chain of types is.
pub(crate) fn extend(path: &str, name: &str) -> String {
    format!("{}.{}", Shortened(path), Name(name))
}

impl<'s> Diff<'s> {
    fn add(&mut self, path: &str, sides: [String; 2]) {
        self.found.push(Difference { path: path.into(), sides });
    }

    fn compare(&mut self, mut path: String, mut types: [TypeRef<'s>; 2], parent: Option<usize>) {
        let mut sides = types.map(|ty| ty.to_string());
        if sides[0] != sides[1] {
            self.add(&path, sides.clone());
        }
        loop {
            types = types.map(TypeRef::required);
            let [Some(a), Some(b)] = types.map(TypeRef::inner) else { break };
            path.push_str("[]");
            types = [a, b];
        }
        let [Some(a), Some(b)] = types.map(|ty| ty.named_id()) else { return };
        if !types[0].same_outside(types[1]) {
            if sides[0] == sides[1] {
                sides = types.map(|ty| match ty.ty.kind {
                    Kind::Enum(_) => format!("enum {ty}"),
                    _ => format!("tuple {ty}"),
                });
                self.add(&path, sides);
            }
            return;
        }
        let ancestors = std::iter::successors(parent, |&visit| self.visits[visit].1);
        let places = self.places.get(&[a, b]).copied().unwrap_or(0);
        let repeats = places > 0 && ancestors.take(64).any(|visit| self.visits[visit].0 == [a, b]);
        if places < MOST_PLACES && !repeats {
            self.places.insert([a, b], places + 1);
            self.queue.push_back(Visit { path, types, parent });
        }
    }

    fn members(&mut self, Visit { path, types, parent }: Visit<'s>) {
        let [Some(a), Some(b)] = types.map(|ty| ty.named_id()) else { return };
        let (old, new) = (types[0].set.decl(a), types[1].set.decl(b));
        let this = Some(self.visits.len());
        self.visits.push(([a, b], parent));
        let absent = || "absent".to_owned();

        for member in &old.members {
            let (path, before) = (extend(&path, &member.name), types[0].set.with(&member.ty));
            match new.member(&member.name) {
                Some(other) => self.compare(path, [before, types[1].set.with(&other.ty)], this),
                None => self.add(&path, [before.to_string(), absent()]),
            }
        }
        for member in new.members.iter().filter(|member| old.find(&member.name).is_none()) {
            let after = types[1].set.with(&member.ty);
            self.add(&extend(&path, &member.name), [absent(), after.to_string()]);
        }
        let shared = |these: &Decl, those: &Decl| {
            let names = these.names().filter(|name| those.find(name).is_some());
            names.map(|name| Name(name).to_string()).collect::<Vec<_>>().join(", ")
        };
        let orders = [shared(old, new), shared(new, old)];
        if orders[0] != orders[1] {
            self.add(&path, orders.map(|order| format!("in the order {order}")));
        }
    }
}
