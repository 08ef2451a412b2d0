//! The differences between two schemas, by field path.

use std::fmt;

use super::Schema;
use super::model::{Decl, Kind};
use super::pairs::{Explorer, Pairs, Spot};
use super::type_ref::TypeRef;
use crate::name::Name;
use crate::wire::validated;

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
        Differ::default().all(self, other)
    }
}

const MOST_PLACES: u8 = 8;
/// Unrelated schemas can pair each type of one with each of the other.
const MOST_MEMBERS: usize = 1 << 20;

type Sides = [String; 2];

fn not_compared() -> Sides {
    ["more types", "not compared"].map(String::from)
}

/// Finds differences, and remembers the pairs of declarations that it has compared.
#[derive(Clone, Debug, Default)]
pub(crate) struct Differ(Pairs<Sides>);

impl Differ {
    pub(crate) fn all(&mut self, old: &Schema, new: &Schema) -> Vec<Difference> {
        let (mut found, more) = self.diff(old, new, MOST_MEMBERS);
        found.extend(
            (more > 0).then(|| Difference { path: old.name().into(), sides: not_compared() }),
        );
        found
    }

    /// Returns the first `most` differences, and how many more there are.
    pub(crate) fn diff(
        &mut self,
        old: &Schema,
        new: &Schema,
        most: usize,
    ) -> (Vec<Difference>, usize) {
        let (mut explorer, mut compared) = (self.0.explorer(), 0);
        compare(&mut explorer, Spot::default(), [old.ty(), new.ty()]);
        let root = explorer.finish(|explorer, types| match compared {
            ..MOST_MEMBERS => {
                compared += types[0].members().len() + types[1].members().len();
                compare_members(explorer, types);
            }
            _ => explorer.found(&Spot::default(), not_compared()),
        });
        let (mut found, mut more) = (Vec::new(), 0);
        self.0.walk((old.name(), &root), MOST_PLACES, |sides, path| match found.len() < most {
            true => found.push(Difference { path: path(), sides: sides.clone() }),
            false => more += 1,
        });
        (found, more)
    }
}

fn compare<'s>(
    explorer: &mut Explorer<'_, 's, Sides>,
    mut spot: Spot,
    mut types: [TypeRef<'s>; 2],
) {
    if types[0] == types[1] {
        return;
    }
    let sides = types.map(|ty| ty.to_string());
    let look_alike = sides[0] == sides[1];
    if !look_alike {
        explorer.found(&spot, sides);
    }
    loop {
        types = types.map(TypeRef::required);
        let [Some(a), Some(b)] = types.map(TypeRef::inner) else { break };
        (spot, types) = (spot.element(), [a, b]);
    }
    if types.iter().any(|ty| ty.named_id().is_none()) {
        return;
    }
    if types[0].same_outside(types[1]) {
        explorer.descend(&spot, types);
    } else if look_alike {
        let sides = types.map(|ty| match ty.ty.kind {
            Kind::Enum(_) => format!("enum {ty}"),
            _ => format!("tuple {ty}"),
        });
        explorer.found(&spot, sides);
    }
}

fn compare_members<'s>(explorer: &mut Explorer<'_, 's, Sides>, types: [TypeRef<'s>; 2]) {
    let [old, new] = types.map(|ty| validated(ty.decl()));
    let absent = || "absent".to_owned();
    for member in &old.members {
        let (spot, before) = (Spot::of(&member.name), types[0].set.with(&member.ty));
        match new.member(&member.name) {
            Some(other) => compare(explorer, spot, [before, types[1].set.with(&other.ty)]),
            None => explorer.found(&spot, [before.to_string(), absent()]),
        }
    }
    for member in new.members.iter().filter(|member| old.find(&member.name).is_none()) {
        let after = types[1].set.with(&member.ty);
        explorer.found(&Spot::of(&member.name), [absent(), after.to_string()]);
    }
    fn shared<'d>(these: &'d Decl, those: &'d Decl) -> impl Iterator<Item = &'d str> {
        these.names().filter(|name| those.find(name).is_some())
    }
    if !shared(old, new).eq(shared(new, old)) {
        let orders = [shared(old, new), shared(new, old)].map(|names| {
            let names: Vec<_> = names.map(|name| Name(name).to_string()).collect();
            format!("in the order {}", names.join(", "))
        });
        explorer.found(&Spot::default(), orders);
    }
}
