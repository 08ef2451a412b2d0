//! Shapes as declarations, named after the fields that hold them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;
use std::rc::Rc;

use heck::ToUpperCamelCase;

use super::super::model::{Declaration, Id, Kind, Member, Model, Type};
use super::super::names::{self, shown};
use super::maps;
use super::shape::{Form, Shape};

/// The longest name made from a key.
const MAX_NAME_LEN: usize = 60;

/// The longest canonical text, which has the name of every field.
const MAX_TEXT_LEN: usize = 16 << 20;

const ROOT_IS_NO_MAP: &str =
    "these keys look like data, but a map can't be a blob's root; put the object in a field";

/// What makes two declarations one: the name they would like, their kind and their members.
type Identity = (String, Kind, Vec<(String, Option<Type>)>);

/// Where a value stands.
struct Place<'a> {
    /// The place around it, and the last part of a path such as `Order.lines[].sku`.
    outer: Option<&'a Place<'a>>,
    step: String,
    /// The name for a type declared here, and that of the type around it.
    name: String,
    owner: &'a str,
}

impl Place<'_> {
    fn element(&self, brackets: &str) -> Place<'_> {
        let (step, name) = (brackets.to_owned(), singular(&self.name));
        Place { outer: Some(self), step, name, owner: self.owner }
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.outer.map_or(Ok(()), |outer| outer.fmt(f))?;
        f.write_str(&self.step)
    }
}

#[derive(Default)]
pub struct Declarer {
    model: Model,
    taken: HashSet<String>,
    known: HashMap<Identity, Id>,
    /// The length of the names of all members so far.
    names_len: usize,
}

impl Declarer {
    /// Declares the samples' type as `name`. It is the last declaration of the model.
    pub fn root(mut self, samples: Shape, name: &str) -> Result<Model, String> {
        take(&mut self.taken, name);
        let place = Place { outer: None, step: name.to_owned(), name: name.to_owned(), owner: "" };
        let mut notes = Vec::new();
        let (kind, bare) = match samples.form() {
            _ if samples.null => {
                return Err("expected each sample to be a JSON object, found null".to_owned());
            }
            Ok(Form::Object(objects)) => {
                if !objects.fields.is_empty() && maps::keyed_by_data(objects) {
                    notes.push(ROOT_IS_NO_MAP.to_owned());
                }
                (Kind::Tuple, BTreeSet::new())
            }
            Ok(Form::Variants(bare, _)) => (Kind::Enum, bare.clone()),
            _ => {
                let found = samples.kinds().join(" and ");
                return Err(format!("expected each sample to be a JSON object, found {found}"));
            }
        };
        let members = self.members(samples, &bare, &place)?;
        self.model.add(Declaration {
            name: name.to_owned(),
            kind,
            members,
            notes,
            ..Declaration::default()
        });
        Ok(self.model)
    }

    /// Uses the shape up, since the values of a map are a copy, at each level of maps.
    fn ty(
        &mut self,
        shape: Shape,
        place: &Place<'_>,
        notes: &mut Vec<String>,
    ) -> Result<Type, String> {
        let (at, null) = (|cause: String| format!("{place}: {cause}"), shape.null);
        let ty = match shape.form().map_err(at)? {
            Form::Nothing => {
                let what = if shape.null { "null" } else { "empty" };
                notes.push(format!("always {what} in the samples, so `string` is a guess"));
                Type::plain("string")
            }
            Form::Bool => Type::plain("bool"),
            Form::Number(numbers) => numbers.ty(shape.strings.is_some(), notes).map_err(at)?,
            Form::String(strings) => strings.ty(),
            Form::List(_) => {
                let element = shape.elements.map(|seen| *seen.what).unwrap_or_default();
                Type::List(Box::new(self.ty(element, &place.element("[]"), notes)?))
            }
            Form::Object(objects) => match maps::values(objects) {
                Some(values) => {
                    let key = if values.count == 0 { "string" } else { objects.keys.ty() };
                    drop(shape);
                    Type::Map(key, Box::new(self.ty(values, &place.element("[*]"), notes)?))
                }
                None => {
                    let members = self.members(shape, &BTreeSet::new(), place)?;
                    self.declare(Kind::Tuple, members, place)?
                }
            },
            Form::Variants(bare, _) => {
                let bare = bare.clone();
                let members = self.members(shape, &bare, place)?;
                self.declare(Kind::Enum, members, place)?
            }
        };
        Ok(if null { ty.optional() } else { ty })
    }

    /// Returns a tuple's fields or, if there are `bare` variants, all of an enum's.
    fn members(
        &mut self,
        shape: Shape,
        bare: &BTreeSet<String>,
        place: &Place<'_>,
    ) -> Result<Vec<Rc<Member>>, String> {
        let mut members = Vec::new();
        let objects = shape.objects.map(|seen| *seen.what).unwrap_or_default();
        for (key, shape) in objects.fields {
            if !names::is_member_name(&key) {
                let key = shown(&key);
                return Err(format!("{place}: the key {key} can't be the name of a field"));
            }
            let (step, name) = (format!(".{}", names::member(&key)), type_name(&key));
            let inner = Place { outer: Some(place), step, name, owner: &place.name };
            let (may_lack, mut notes) =
                (bare.is_empty() && shape.count < objects.count, Vec::new());
            let ty = self.ty(shape, &inner, &mut notes)?;
            let ty = if may_lack { ty.optional() } else { ty };
            members.push(Rc::new(Member { name: key, ty: Some(ty), notes, ..Member::default() }));
        }
        members.extend(
            bare.iter().map(|name| Rc::new(Member { name: name.clone(), ..Member::default() })),
        );
        Ok(members)
    }

    fn declare(
        &mut self,
        kind: Kind,
        members: Vec<Rc<Member>>,
        place: &Place<'_>,
    ) -> Result<Type, String> {
        let signature = members.iter().map(|member| (member.name.clone(), member.ty.clone()));
        let id = self.known.entry((place.name.clone(), kind, signature.collect())).or_insert_with(
            || {
                self.names_len += members.iter().map(|member| member.name.len()).sum::<usize>();
                let qualified = format!("{}{}", place.owner, place.name);
                let numbered = (self.model.declarations.len() + 2..)
                    .map(|number| format!("{qualified}{number}"));
                let mut candidates =
                    [place.name.clone(), qualified.clone()].into_iter().chain(numbered);
                let name = candidates.find(|name| take(&mut self.taken, name)).unwrap_or_default();
                self.model.add(Declaration { name, kind, members, ..Declaration::default() })
            },
        );
        if self.names_len > MAX_TEXT_LEN {
            return Err(format!(
                "{place}: the samples need a schema of more than {} MiB",
                MAX_TEXT_LEN >> 20
            ));
        }
        Ok(Type::Named(*id))
    }
}

/// Takes `name`, unless generated code would then have one Rust name twice.
fn take(taken: &mut HashSet<String>, name: &str) -> bool {
    let names = ["", "View", "Parts"].map(|suffix| name.to_upper_camel_case() + suffix);
    let is_free = !names.iter().any(|name| taken.contains(name));
    if is_free {
        taken.extend(names);
    }
    is_free
}

/// Makes `ShippingAddress` of `shipping_address`. The capital keeps it off the built-in names.
fn type_name(key: &str) -> String {
    let name = key.to_upper_camel_case();
    let name: String =
        name.chars().filter(char::is_ascii_alphanumeric).take(MAX_NAME_LEN).collect();
    if name.starts_with(|c: char| c.is_ascii_uppercase()) { name } else { format!("Item{name}") }
}

/// Names one element of a collection, as far as the regular English plurals go.
fn singular(name: &str) -> String {
    const ENDINGS: [(&str, &str); 9] = [
        ("ies", "y"),
        ("sses", "ss"),
        ("shes", "sh"),
        ("ches", "ch"),
        ("xes", "x"),
        ("ss", "ss"),
        ("us", "us"),
        ("is", "is"),
        ("s", ""),
    ];
    let changed = ENDINGS
        .iter()
        .find_map(|(plural, one)| Some(format!("{}{one}", name.strip_suffix(plural)?)));
    changed.unwrap_or_else(|| name.to_owned())
}
