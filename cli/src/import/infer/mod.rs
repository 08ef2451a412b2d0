//! A schema from JSON samples, under which those samples pack and come back with their values.

mod declare;
mod maps;
mod scalars;
mod shape;

use std::collections::HashSet;
use std::io::{self, BufRead, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use struson::reader::{JsonReader, ReaderError, ValueType};

use super::model::{Declaration, Id};
use super::names::{self, shown};
use super::render::Renderer;
use super::{assemble, json, unmarked_utf16};
use declare::Declarer;
use shape::{Objects, Shape, see};

/// What `pack` takes by default. A top-level array of samples is one level more.
const MAX_DEPTH: u32 = 128;

/// Why there is no schema.
#[derive(Debug)]
pub enum InferError {
    /// The name that was asked for can't be a type's.
    Name(String),
    /// The samples can't be read, or no schema takes them all.
    Samples(String),
}

impl From<ReaderError> for InferError {
    fn from(error: ReaderError) -> Self {
        Self::Samples(json::message(&error))
    }
}

impl From<io::Error> for InferError {
    fn from(error: io::Error) -> Self {
        Self::Samples(super::io_message(&error))
    }
}

/// Returns a schema file that declares `full_name` for the samples in `input`: a run of JSON
/// values, or an array of them.
pub fn infer(full_name: &str, mut input: impl BufRead) -> Result<String, InferError> {
    let (namespace, name) = match full_name.rsplit_once('.') {
        Some((namespace, name)) => (Some(namespace), name),
        None => (None, full_name),
    };
    let empty = [Declaration { name: name.to_owned(), ..Declaration::default() }];
    if !names::is_type_name(full_name) || render(&empty, namespace).is_err() {
        return Err(InferError::Name(format!(
            "{} can't be a type's name; expected one such as `Order` or `market.Order`",
            shown(full_name)
        )));
    }
    let encoding = unmarked_utf16(input.fill_buf()?);
    let text = DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(input);
    let model =
        Declarer::default().root(&read_samples(text)?, name).map_err(InferError::Samples)?;
    render(&model.declarations, namespace).map_err(|cause| {
        InferError::Samples(format!("the samples need a schema that is not allowed: {cause}"))
    })
}

/// Writes the last declaration first, then the others in the order of their first use.
fn render(declarations: &[Declaration], namespace: Option<&str>) -> Result<String, String> {
    let mut order = Vec::new();
    let mut seen = HashSet::new();
    let mut pending: Vec<Id> = declarations.len().checked_sub(1).into_iter().collect();
    while let Some(id) = pending.pop() {
        if seen.insert(id) {
            order.push(id);
            pending.extend(declarations[id].references().rev());
        }
    }
    let (body, _) = Renderer::new(declarations, None).file(&order);
    let text = namespace.map(|name| format!("namespace {name};\n\n")).unwrap_or_default() + &body;
    match assemble::objections(&text).into_iter().next() {
        Some((_, message)) => Err(message),
        None => Ok(text),
    }
}

fn read_samples(text: impl Read) -> Result<Shape, InferError> {
    let mut reader = json::values(text, MAX_DEPTH + 1)?;
    let mut samples = Shape::default();
    while reader.has_next()? {
        if reader.peek()? == ValueType::Array {
            observe_elements(&mut reader, &mut samples, 1)?;
        } else {
            observe(&mut reader, &mut samples, 1)?;
        }
    }
    if samples.count == 0 {
        return Err(InferError::Samples("expected JSON samples, found none".to_owned()));
    }
    Ok(samples)
}

fn observe(reader: &mut impl JsonReader, shape: &mut Shape, depth: u32) -> Result<(), InferError> {
    let kind = reader.peek()?;
    let line = || json::line(reader);
    if depth > MAX_DEPTH && matches!(kind, ValueType::Array | ValueType::Object) {
        return Err(InferError::Samples(format!(
            "line {}: JSON is nested more than {MAX_DEPTH} deep",
            line()
        )));
    }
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
        ValueType::Number => see(&mut shape.numbers, line).observe(reader.next_number_as_str()?),
        ValueType::String => see(&mut shape.strings, line).observe(reader.next_str()?),
        ValueType::Array => {
            let element = see(&mut shape.elements, line);
            observe_elements(reader, element, depth + 1)?;
        }
        ValueType::Object => {
            let objects = see(&mut shape.objects, line);
            observe_object(reader, objects, depth)?;
        }
    }
    Ok(())
}

fn observe_elements(
    reader: &mut impl JsonReader,
    element: &mut Shape,
    depth: u32,
) -> Result<(), InferError> {
    reader.begin_array()?;
    while reader.has_next()? {
        observe(reader, element, depth)?;
    }
    Ok(reader.end_array()?)
}

fn observe_object(
    reader: &mut impl JsonReader,
    objects: &mut Objects,
    depth: u32,
) -> Result<(), InferError> {
    objects.count += 1;
    let (this, mut len) = (objects.count, 0);
    // A field remembers the last object that had it. These are the keys that have no field.
    let mut merged_keys = HashSet::new();
    reader.begin_object()?;
    while reader.has_next()? {
        let (known, merged) = (objects.fields.len(), objects.values.is_some());
        let key = reader.next_name()?;
        let shape = objects.entry(key);
        let repeated = if merged {
            !merged_keys.insert(key.to_owned())
        } else {
            std::mem::replace(&mut shape.last_object, this) == this
        };
        if repeated {
            let (key, line) = (shown(key), json::line(reader));
            return Err(InferError::Samples(format!("line {line}: the key {key} is repeated")));
        }
        observe(reader, shape, depth + 1)?;
        // A sample itself is a tuple, however many keys it has: a map can't be a blob's root.
        if depth > 1 && objects.fields.len() > known {
            let ours = objects.limit_keys().filter(|(_, shape)| shape.last_object == this);
            merged_keys.extend(ours.map(|(key, _)| key));
        }
        len += 1;
    }
    objects.not_single |= len != 1;
    Ok(reader.end_object()?)
}
