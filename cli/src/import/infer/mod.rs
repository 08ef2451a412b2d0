//! A schema from JSON samples, under which those samples pack and come back with their values.

mod declare;
mod maps;
mod observe;
mod scalars;
mod shape;

use std::collections::HashSet;
use std::io::{self, BufRead};

use struson::reader::ReaderError;

use super::model::{Declaration, Id};
use super::names::{self, shown};
use super::render::Renderer;
use super::{assemble, json};
use declare::Declarer;
use observe::read_samples;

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
pub fn infer(full_name: &str, input: impl BufRead) -> Result<String, InferError> {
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
    let text = tuplewire::as_utf8(input);
    let model = Declarer::default().root(read_samples(text)?, name).map_err(InferError::Samples)?;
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
