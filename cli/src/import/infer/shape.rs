//! Everything that the samples have shown at one place, in a size that only new keys add to.
//!
//! The *weight* of a shape is an estimate, from above, of the memory that it takes.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::super::names;
use super::scalars::{Numbers, Strings};

/// One kind of value, and the line on which it was first seen.
#[derive(Clone, Debug)]
pub struct Seen<T> {
    pub line: u64,
    pub what: T,
}

#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// How many values stood here, nulls included.
    pub count: u64,
    /// For a field, the number of the last object that had it, counted from 1.
    pub last_object: u64,
    pub null: bool,
    pub bools: Option<Seen<()>>,
    pub numbers: Option<Seen<Numbers>>,
    pub strings: Option<Seen<Strings>>,
    pub elements: Option<Seen<Box<Shape>>>,
    pub objects: Option<Seen<Box<Objects>>>,
}

/// What the objects at one place held.
#[derive(Clone, Debug, Default)]
pub struct Objects {
    pub count: u64,
    /// Some object had no key, or more than one, so these are no variants of an enum.
    pub not_single: bool,
    pub keys: Keys,
    pub fields: IndexMap<String, Shape>,
    /// The values of all keys together, once there were too many keys to keep apart.
    pub values: Option<Shape>,
    /// The weight that has been added at and below the fields.
    pub grown: usize,
}

/// What rules out each type of map key.
#[derive(Clone, Copy, Debug, Default)]
pub struct Keys {
    not_i64: bool,
    not_u64: bool,
}

impl Keys {
    pub fn observe(&mut self, key: &str) {
        // `007` and `+7` would not come back as they were written.
        let is_plain = key == "0" || !key.trim_start_matches('-').starts_with(['0', '+']);
        let number = key.parse::<i128>().ok().filter(|_| is_plain);
        self.not_i64 |= number.is_none_or(|number| i64::try_from(number).is_err());
        self.not_u64 |= number.is_none_or(|number| u64::try_from(number).is_err());
    }

    pub fn ty(self) -> &'static str {
        match self {
            Self { not_i64: false, .. } => "i64",
            Self { not_u64: false, .. } => "u64",
            _ => "string",
        }
    }
}

/// Returns what is known about a kind, which is seen on `line` if it is new.
pub fn see<T: Default>(slot: &mut Option<Seen<T>>, line: impl FnOnce() -> u64) -> &mut T {
    &mut slot.get_or_insert_with(|| Seen { line: line(), what: T::default() }).what
}

fn merge_kind<T: Default>(
    into: &mut Option<Seen<T>>,
    from: &Option<Seen<T>>,
    merge: impl FnOnce(&mut T, &T),
) {
    if let Some(from) = from {
        merge(see(into, || from.line), &from.what);
    }
}

/// The one type that takes every value of a shape, null aside.
pub enum Form<'a> {
    Nothing,
    Bool,
    Number(&'a Numbers),
    String(&'a Strings),
    List(&'a Shape),
    Object(&'a Objects),
    /// Names alone, and objects with one key: the JSON of an enum.
    Variants(&'a BTreeSet<String>, &'a Objects),
}

impl Shape {
    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.null |= other.null;
        merge_kind(&mut self.bools, &other.bools, |(), ()| {});
        merge_kind(&mut self.numbers, &other.numbers, Numbers::merge);
        merge_kind(&mut self.strings, &other.strings, Strings::merge);
        merge_kind(&mut self.elements, &other.elements, |into, from| into.merge(from));
        merge_kind(&mut self.objects, &other.objects, |into, from| into.merge(from));
    }

    /// Returns the form, or the kinds that no type holds together.
    pub fn form(&self) -> Result<Form<'_>, String> {
        Ok(match (&self.bools, &self.numbers, &self.strings, &self.elements, &self.objects) {
            (None, None, None, None, None) => Form::Nothing,
            (Some(_), None, None, None, None) => Form::Bool,
            (None, Some(numbers), None, None, None) => Form::Number(&numbers.what),
            (None, Some(numbers), Some(strings), None, None) if strings.what.are_floats() => {
                Form::Number(&numbers.what)
            }
            (None, None, Some(strings), None, None) => Form::String(&strings.what),
            (None, None, None, Some(elements), None) => Form::List(&elements.what),
            (None, None, None, None, Some(objects)) => Form::Object(&objects.what),
            (None, None, Some(strings), None, Some(objects)) => match strings.what.distinct() {
                Some(bare) if objects.what.are_variants_beside(bare) => {
                    Form::Variants(bare, &objects.what)
                }
                _ => return Err(self.clashing_kinds()),
            },
            _ => return Err(self.clashing_kinds()),
        })
    }

    /// Names each kind of value seen here, with its first line.
    pub fn kinds(&self) -> Vec<String> {
        let mut kinds = [
            (self.bools.as_ref().map(|seen| seen.line), "a boolean"),
            (self.numbers.as_ref().map(|seen| seen.line), "a number"),
            (self.strings.as_ref().map(|seen| seen.line), "a string"),
            (self.elements.as_ref().map(|seen| seen.line), "an array"),
            (self.objects.as_ref().map(|seen| seen.line), "an object"),
        ];
        kinds.sort_by_key(|(line, _)| *line);
        kinds
            .iter()
            .filter_map(|(line, kind)| Some(format!("{kind} (line {})", (*line)?)))
            .collect()
    }

    fn clashing_kinds(&self) -> String {
        format!("no one type holds {}", self.kinds().join(" and "))
    }

    /// Says why some place in the shape has no type, if one has none.
    pub fn clash(&self) -> Option<String> {
        match self.form() {
            Err(clash) => Some(clash),
            Ok(Form::List(element)) => element.clash(),
            Ok(Form::Object(objects) | Form::Variants(_, objects)) => {
                objects.fields.values().chain(&objects.values).find_map(Self::clash)
            }
            Ok(_) => None,
        }
    }

    /// Returns the weight without that of the elements and keys.
    pub fn own_weight(&self) -> usize {
        // A table has room for a few keys from the start.
        const OBJECTS: usize = size_of::<Objects>() + 3 * size_of::<Shape>();
        self.strings.as_ref().map_or(0, |strings| strings.what.weight())
            + self.elements.as_ref().map_or(0, |_| size_of::<Self>())
            + self.objects.as_ref().map_or(0, |_| OBJECTS)
    }

    pub fn weight(&self) -> usize {
        self.own_weight()
            + self.elements.as_ref().map_or(0, |element| element.what.weight())
            + self.objects.as_ref().map_or(0, |objects| objects.what.weight())
    }
}

impl Objects {
    /// Returns the shape that the value of `key` belongs to.
    pub fn entry(&mut self, key: &str) -> &mut Shape {
        if let Some(index) = self.fields.get_index_of(key) {
            return &mut self.fields[index];
        }
        self.keys.observe(key);
        match &mut self.values {
            Some(values) => values,
            None => self.fields.entry(key.to_owned()).or_default(),
        }
    }

    /// Returns the weight of a field with nothing in it, in a table that may be half empty.
    pub fn key_weight(key: &str) -> usize {
        2 * size_of::<(u64, usize, String, Shape)>() + key.len()
    }

    pub fn weight(&self) -> usize {
        let fields = self.fields.iter().map(|(key, shape)| Self::key_weight(key) + shape.weight());
        fields.chain(self.values.as_ref().map(Shape::weight)).sum()
    }

    /// Stops keeping the keys apart. `values` is the shape of all of them.
    pub fn keep_only(&mut self, values: Shape) {
        (self.values, self.fields) = (Some(values), IndexMap::new());
    }

    fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.not_single |= other.not_single;
        self.keys.not_i64 |= other.keys.not_i64;
        self.keys.not_u64 |= other.keys.not_u64;
        if let Some(other_values) = &other.values {
            let mut values = self.all_values();
            values.merge(other_values);
            self.keep_only(values);
        }
        for (key, shape) in &other.fields {
            self.entry(key).merge(shape);
        }
    }

    pub fn all_values(&self) -> Shape {
        let mut all = Shape::default();
        self.fields.values().chain(&self.values).for_each(|shape| all.merge(shape));
        all
    }

    /// Returns the shape of all values together, if one type holds them.
    pub fn common_values(&self) -> Option<Shape> {
        Some(self.all_values()).filter(|values| values.clash().is_none())
    }

    fn are_variants_beside(&self, bare: &BTreeSet<String>) -> bool {
        !self.not_single
            && self.values.is_none()
            && bare.iter().all(|name| !self.fields.contains_key(name))
            && bare.iter().chain(self.fields.keys()).all(|name| names::is_member_name(name))
    }
}
