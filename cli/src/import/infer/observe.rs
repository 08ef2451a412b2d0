//! Samples into a shape, in bounded memory.

use std::cell::Cell;
use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, Hasher, RandomState};
use std::io::{self, Read};

use struson::reader::{JsonReader, ValueType};

use super::super::json;
use super::super::names::{self, shown};
use super::shape::{Objects, Shape, see};
use super::{InferError, maps};

/// What `pack` takes by default. A top-level array of samples is one level more.
const MAX_DEPTH: u32 = 128;

/// The fields that a tuple can have, or the variants of an enum.
const MAX_FIELDS: usize = 65_536;

/// An object with more distinct keys than this is a map, if its values allow it.
const MANY_KEYS: usize = 4096;

/// So is one that looks like a map, once its keys and all below them weigh this much.
const HEAVY: usize = 64 << 20;

/// The most that all shapes may weigh.
const MAX_WEIGHT: usize = 256 << 20;

/// The keys of the maps that are open at one time. No blob of the default size holds as many.
const MAX_OPEN_KEYS: usize = 1 << 23;

/// The text of one key, string or number, which the JSON reader holds whole.
const MAX_TOKEN_LEN: usize = 64 << 20;

/// Returns the shape of the samples in `text`: a run of JSON values, or an array of them.
pub fn read_samples(text: impl Read) -> Result<Shape, InferError> {
    let token_len = Cell::new(0);
    let mut observer = Observer {
        reader: json::values(Metered { text, token_len: &token_len }, MAX_DEPTH + 1)?,
        token_len: &token_len,
        weight: 0,
        open_keys: 0,
        hasher: RandomState::new(),
    };
    let mut samples = Shape::default();
    while observer.reader.has_next()? {
        if observer.reader.peek()? == ValueType::Array {
            observer.elements(&mut samples, 1)?;
        } else {
            observer.value(&mut samples, 1)?;
        }
    }
    if samples.count == 0 {
        return Err(InferError::Samples("expected JSON samples, found none".to_owned()));
    }
    Ok(samples)
}

/// Fails once too much has been read with no value in it ending.
struct Metered<'a, R> {
    text: R,
    token_len: &'a Cell<usize>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        if self.token_len.get() > MAX_TOKEN_LEN {
            let most = MAX_TOKEN_LEN >> 20;
            let cause = format!("a key, string, number or gap is longer than {most} MiB");
            return Err(io::Error::other(cause));
        }
        let len = self.text.read(target)?;
        self.token_len.set(self.token_len.get() + len);
        Ok(len)
    }
}

/// The hasher of a set of hashes.
#[derive(Default)]
struct Hashed(u64);

impl Hasher for Hashed {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.first_chunk().map_or(0, |&hash| u64::from_ne_bytes(hash));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

struct Observer<'a, R> {
    reader: R,
    token_len: &'a Cell<usize>,
    /// What all shapes weigh.
    weight: usize,
    open_keys: usize,
    hasher: RandomState,
}

impl<R: JsonReader> Observer<'_, R> {
    fn refuse<T>(&self, cause: impl std::fmt::Display) -> Result<T, InferError> {
        Err(InferError::Samples(format!("line {}: {cause}", json::line(&self.reader))))
    }

    fn value(&mut self, shape: &mut Shape, depth: u32) -> Result<(), InferError> {
        self.token_len.set(0);
        let kind = self.reader.peek()?;
        if depth > MAX_DEPTH && matches!(kind, ValueType::Array | ValueType::Object) {
            return self.refuse(format_args!("JSON is nested more than {MAX_DEPTH} deep"));
        }
        let (reader, before) = (&mut self.reader, shape.own_weight());
        let line = || json::line(reader);
        shape.count += 1;
        match kind {
            ValueType::Null => {
                shape.null = true;
                reader.next_null()?;
            }
            ValueType::Boolean => {
                see(&mut shape.bools, line);
                reader.next_bool()?;
            }
            ValueType::Number => {
                see(&mut shape.numbers, line).observe(reader.next_number_as_str()?);
            }
            ValueType::String => see(&mut shape.strings, line).observe(reader.next_str()?),
            ValueType::Array => {
                let element = see(&mut shape.elements, line);
                self.elements(element, depth + 1)?;
            }
            ValueType::Object => {
                let objects = see(&mut shape.objects, line);
                self.object(objects, depth)?;
            }
        }
        self.token_len.set(0);
        self.weight = (self.weight + shape.own_weight()).saturating_sub(before);
        if self.weight > MAX_WEIGHT {
            return self.refuse(format_args!(
                "the samples have more distinct keys than {} MiB of memory can keep apart",
                MAX_WEIGHT >> 20
            ));
        }
        Ok(())
    }

    fn elements(&mut self, element: &mut Shape, depth: u32) -> Result<(), InferError> {
        self.reader.begin_array()?;
        while self.reader.has_next()? {
            self.value(element, depth)?;
        }
        Ok(self.reader.end_array()?)
    }

    fn object(&mut self, objects: &mut Objects, depth: u32) -> Result<(), InferError> {
        objects.count += 1;
        let (this, mut len) = (objects.count, 0);
        // A field remembers the last object that had it. Of the other keys, a hash is kept.
        let mut merged_keys = HashSet::<u64, BuildHasherDefault<Hashed>>::default();
        self.reader.begin_object()?;
        while self.reader.has_next()? {
            let (known, merged) = (objects.fields.len(), objects.values.is_some());
            let (before, grown) = (self.weight, objects.grown);
            let key = self.reader.next_name()?;
            let shape = objects.entry(key);
            let repeated = if merged {
                !merged_keys.insert(self.hasher.hash_one(key))
            } else {
                std::mem::replace(&mut shape.last_object, this) == this
            };
            if repeated {
                let key = shown(key);
                return self.refuse(format_args!("the key {key} is repeated"));
            }
            let is_new = !merged && shape.count == 0;
            let is_long = key.len() > names::MAX_LEN;
            self.weight += if is_new { Objects::key_weight(key) } else { 0 };
            self.open_keys += usize::from(merged);
            if self.open_keys > MAX_OPEN_KEYS {
                return self.refuse(format_args!("an object has more than {MAX_OPEN_KEYS} keys"));
            }
            self.value(shape, depth + 1)?;
            len += 1;
            if merged {
                continue;
            }
            objects.grown += self.weight.saturating_sub(before);

            // Merging takes a pass over the fields, so it is tried each time that they have doubled.
            let count = objects.fields.len();
            let is_many = count > known && count >= MANY_KEYS && count.is_power_of_two();
            let is_heavy = objects.grown >= HEAVY && objects.grown.ilog2() > (grown | 1).ilog2();
            // A sample itself is a tuple, however many keys it has: a map can't be a blob's root.
            if depth > 1
                && (is_many
                    || is_long
                    || count > MAX_FIELDS
                    || (is_heavy && count > 1 && maps::keyed_by_data(objects)))
                && let Some(values) = objects.common_values()
            {
                let ours = objects.fields.iter().filter(|(_, shape)| shape.last_object == this);
                merged_keys.extend(ours.map(|(key, _)| self.hasher.hash_one(key)));
                self.open_keys += merged_keys.len();
                self.weight = (self.weight + values.weight()).saturating_sub(objects.weight());
                objects.keep_only(values);
            } else if count > MAX_FIELDS || (is_long && depth > 1) {
                return self.refuse(neither_tuple_nor_map(objects, depth));
            }
        }
        self.open_keys -= merged_keys.len();
        objects.not_single |= len != 1;
        Ok(self.reader.end_object()?)
    }
}

fn neither_tuple_nor_map(objects: &Objects, depth: u32) -> String {
    let no_tuple = match objects.fields.len() > MAX_FIELDS {
        true => format!("have more distinct keys than the {MAX_FIELDS} fields of a tuple"),
        false => format!("have a key longer than the {} bytes of a field's name", names::MAX_LEN),
    };
    match objects.all_values().clash().filter(|_| depth > 1) {
        Some(clash) => format!("the objects here {no_tuple}, and are no map: {clash}"),
        None => format!(
            "the samples {no_tuple}, and a map can't be a blob's root; put each object in a field"
        ),
    }
}
