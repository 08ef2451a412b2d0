//! Random schemas under random edits: whatever the check allows, every value crosses unharmed.
//!
//! The expected values come from a model in which each member has a serial number for life. It
//! never looks at a name or an annotation to tell what is the same field or variant.

use std::cell::Cell;

use test_dice::{Dice, Model, for_all};
use tuplewire::{Blob, Compatibility, Lock, Migrator, Registry, Schema};

use crate::support::knowing;

#[derive(Clone)]
enum Ty {
    Scalar(&'static str),
    /// The type of this index.
    Named(usize),
    Optional(Box<Ty>),
    List(Box<Ty>),
    Map(Box<Ty>),
}

/// Each scalar is narrower than the next of its chain.
const CHAINS: [&[&str]; 4] =
    [&["u8", "u16", "i32", "i64"], &["f32", "f64"], &["string"], &["bool"]];

#[derive(Clone)]
struct Member {
    serial: u64,
    name: String,
    was: Vec<String>,
    ty: Option<Ty>,
    default: Option<(&'static str, Model)>,
    is_other: bool,
}

#[derive(Clone)]
struct Decl {
    name: String,
    was: Vec<String>,
    removed: Vec<String>,
    is_enum: bool,
    members: Vec<Member>,
}

#[derive(Clone)]
struct Version {
    namespace: String,
    was: Vec<String>,
    /// The first is the root.
    decls: Vec<Decl>,
}

fn fresh_name(dice: &mut Dice) -> String {
    format!("n{:x}", dice.bits())
}

/// Only through `?`, a list or a map may a type reach itself or an earlier one.
fn ty(dice: &mut Dice, own: usize, count: usize) -> Ty {
    let any = Ty::Named(dice.below(count));
    let chain = dice.pick(&CHAINS);
    let plain = match dice.below(2) {
        0 if own + 1 < count => Ty::Named(own + 1 + dice.below(count - own - 1)),
        _ => Ty::Scalar(dice.pick(chain)),
    };
    let inner = Box::new(dice.pick(&[any, plain.clone(), plain.clone()]));
    dice.pick(&[
        plain.clone(),
        plain,
        Ty::Optional(inner.clone()),
        Ty::List(inner.clone()),
        Ty::Map(inner),
    ])
}

fn default(ty: &Ty) -> Option<(&'static str, Model)> {
    Some(match ty {
        Ty::Scalar("string") => ("\"é\"", Model::Text("é".into())),
        Ty::Scalar("bool") => ("true", Model::Bool(true)),
        Ty::Scalar("f32" | "f64") => ("1.5", Model::F32(1.5)),
        Ty::Scalar(_) => ("7", Model::Integer(7)),
        Ty::List(_) => ("[]", Model::List(Vec::new())),
        Ty::Map(_) => ("{}", Model::Map(Vec::new())),
        Ty::Optional(inner) => return default(inner),
        Ty::Named(_) => return None,
    })
}

fn member(dice: &mut Dice, is_enum: bool, own: usize, count: usize) -> Member {
    let ty = (!is_enum || dice.below(2) == 0).then(|| ty(dice, own, count));
    let default = ty.as_ref().filter(|_| !is_enum && dice.below(3) > 0).and_then(default);
    Member {
        serial: dice.bits(),
        name: fresh_name(dice),
        was: Vec::new(),
        ty,
        default,
        is_other: false,
    }
}

/// Renames something, and mostly says so.
fn rename(dice: &mut Dice, name: &mut String, was: &mut Vec<String>) {
    let old = std::mem::replace(name, fresh_name(dice));
    was.extend((dice.below(4) > 0).then_some(old));
}

fn retype(dice: &mut Dice, ty: &mut Ty) {
    match ty {
        Ty::Scalar(name) => {
            *name = dice.pick(CHAINS.iter().find(|chain| chain.contains(name)).unwrap())
        }
        Ty::Optional(inner) if dice.below(2) == 0 && !matches!(**inner, Ty::Named(_)) => {
            *ty = (**inner).clone()
        }
        Ty::Optional(inner) | Ty::List(inner) | Ty::Map(inner) => retype(dice, inner),
        Ty::Named(_) => {}
    }
}

impl Version {
    fn new(dice: &mut Dice) -> Self {
        let (count, namespace) = (1 + dice.below(3), fresh_name(dice));
        let decl = |own| {
            let is_enum = dice.below(3) == 0;
            let mut members: Vec<_> =
                (0..1 + dice.below(4)).map(|_| member(dice, is_enum, own, count)).collect();
            if is_enum && dice.below(2) == 0 {
                members.push(Member { ty: None, is_other: true, ..member(dice, true, own, count) });
            }
            Decl { name: fresh_name(dice), was: Vec::new(), removed: Vec::new(), is_enum, members }
        };
        Self { namespace, was: Vec::new(), decls: (0..count).map(decl).collect() }
    }

    fn edit(&mut self, dice: &mut Dice) {
        let (own, count) = (dice.below(self.decls.len()), self.decls.len());
        let decl = &mut self.decls[own];
        let (at, len) = (dice.below(decl.members.len()), decl.members.len());
        let Member { name, was, ty, default, .. } = &mut decl.members[at];
        match dice.below(14) {
            0..=3 => decl.members.insert(at, member(dice, decl.is_enum, own, count)),
            4 | 5 if len > 1 => {
                let gone = decl.members.remove(at).name;
                decl.removed.extend((dice.below(4) > 0).then_some(gone));
            }
            6 | 7 => rename(dice, name, was),
            8 => ty.iter_mut().for_each(|ty| retype(dice, ty)),
            9 if !matches!(ty, Some(Ty::Optional(_))) => {
                *ty = ty.take().map(|ty| Ty::Optional(ty.into()))
            }
            10 => rename(dice, &mut decl.name, &mut decl.was),
            11 => rename(dice, &mut self.namespace, &mut self.was),
            12 => *default = None,
            _ => decl.members.swap(at, len - 1),
        }
    }

    fn spell(&self, ty: &Ty) -> String {
        match ty {
            Ty::Scalar(name) => (*name).into(),
            Ty::Named(index) => self.decls[*index].name.clone(),
            Ty::Optional(inner) => format!("{}?", self.spell(inner)),
            Ty::List(inner) => format!("list<{}>", self.spell(inner)),
            Ty::Map(inner) => format!("map<string, {}>", self.spell(inner)),
        }
    }

    fn text(&self) -> String {
        let list = |word, names: &[String]| match names {
            [] => String::new(),
            _ => format!("@{word}({}) ", names.join(", ")),
        };
        let mut text = format!("{}namespace {};\n", list("was", &self.was), self.namespace);
        for Decl { name, was, removed, is_enum, members } in &self.decls {
            let keyword = if *is_enum { "enum" } else { "tuple" };
            text +=
                &format!("{}{}{keyword} {name} {{\n", list("was", was), list("removed", removed));
            for Member { name, was, ty, default, is_other, .. } in members {
                text += &format!(
                    "  {}{}{name}",
                    list("was", was),
                    if *is_other { "@other " } else { "" }
                );
                text.extend(ty.iter().map(|ty| format!(": {}", self.spell(ty))));
                text.extend(default.iter().map(|(literal, _)| format!(" = {literal}")));
                text += ",\n";
            }
            text += "}\n";
        }
        text
    }

    fn root(&self) -> Schema {
        Registry::from_text(&self.text()).unwrap().schema(&self.decls[0].name).unwrap()
    }

    /// Returns what `reader` must make of a value of this version.
    fn expected(&self, reader: &Self, ty: &Ty, value: &Model) -> Model {
        match (ty, value) {
            (_, Model::Null) | (Ty::Scalar(_), _) => value.clone(),
            (Ty::Optional(inner), _) => self.expected(reader, inner, value),
            (Ty::List(inner), Model::List(items)) => {
                Model::List(items.iter().map(|item| self.expected(reader, inner, item)).collect())
            }
            (Ty::Map(inner), Model::Map(entries)) => Model::Map(
                entries
                    .iter()
                    .map(|(key, value)| (key.clone(), self.expected(reader, inner, value)))
                    .collect(),
            ),
            (Ty::Named(index), Model::Tuple(fields)) => {
                let sent = || self.decls[*index].members.iter().zip(fields);
                let field =
                    |read: &Member| match sent().find(|(sent, _)| sent.serial == read.serial) {
                        Some((sent, (_, value))) => {
                            self.expected(reader, sent.ty.as_ref().unwrap(), value)
                        }
                        None => read.default.clone().map_or(Model::Null, |(_, value)| value),
                    };
                Model::Tuple(
                    reader.decls[*index]
                        .members
                        .iter()
                        .map(|read| (read.name.clone(), field(read)))
                        .collect(),
                )
            }
            (Ty::Named(index), Model::Variant(name, payload)) => {
                let sent =
                    self.decls[*index].members.iter().find(|sent| sent.name == *name).unwrap();
                let read = &reader.decls[*index].members;
                let Some(same) = read.iter().find(|read| read.serial == sent.serial) else {
                    return Model::Variant(
                        read.iter().find(|read| read.is_other).unwrap().name.clone(),
                        None,
                    );
                };
                let payload = payload.as_ref().zip(sent.ty.as_ref());
                Model::Variant(
                    same.name.clone(),
                    payload.map(|(value, ty)| self.expected(reader, ty, value).into()),
                )
            }
            _ => unreachable!(),
        }
    }

    fn assert_crosses_to(&self, reader: &Self, ignore_unknown: bool, dice: &mut Dice) {
        let (from, to) = (self.root(), reader.root());
        let mut migrator = Migrator::new(&to, knowing([&from])).ignore_unknown(ignore_unknown);
        for _ in 0..6 {
            let value = dice.value(from.ty(), 4);
            let (blob, mut migrated) =
                (test_fixtures::with_header(&from, 0, &value.encode(from.ty())), Vec::new());
            let result = migrator.migrate_into(Blob::parse(&blob).unwrap(), &mut migrated);
            let expected = self.expected(reader, &Ty::Named(0), &value).encode(to.ty());
            let is_right = migrated == test_fixtures::with_header(&to, 0, &expected);
            assert!(is_right, "{result:?}\nfrom:\n{}to:\n{}{value:?}", self.text(), reader.text());
        }
    }
}

#[test]
fn whatever_the_check_allows_crosses_with_the_right_values() {
    // How often each direction failed, and held.
    let verdicts: [[Cell<u32>; 2]; 2] = Default::default();
    for_all(600, |dice| {
        let (mut current, mut lock, mut released) = (Version::new(dice), Lock::new(), Vec::new());
        for _ in 0..1 + dice.below(2) {
            let schemas = Registry::from_text(&current.text()).unwrap().schemas().unwrap();
            schemas.iter().for_each(|schema| _ = lock.insert(schema));
            released.push(current.clone());
            (0..1 + dice.below(2)).for_each(|_| current.edit(dice));
        }
        let lock = Lock::from_text("x.lock", &lock.to_string()).unwrap();
        let registry = Registry::from_text(&current.text()).unwrap();
        let [backward, forward, full] =
            [Compatibility::Backward, Compatibility::Forward, Compatibility::Full]
                .map(|required| lock.check(&registry, required).unwrap().is_empty());
        assert_eq!(full, backward && forward);
        for old in &released {
            if backward {
                old.assert_crosses_to(&current, false, dice);
            }
            if forward {
                current.assert_crosses_to(old, true, dice);
            }
        }
        for (counts, holds) in verdicts.iter().zip([backward, forward]) {
            counts[usize::from(holds)].update(|count| count + 1);
        }
    });
    assert!(verdicts.iter().flatten().all(|count| count.get() > 100), "{verdicts:?}");
}
