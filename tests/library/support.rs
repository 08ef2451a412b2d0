//! What several test modules share.

use std::path::Path;
use std::{fs, io};

use example_messages::market::Order;
use tempfile::TempDir;
use tuplewire::{Error, ErrorKind, Registry, Schema, json};

/// Returns the type `T` of a schema text.
pub fn schema(text: &str) -> Schema {
    named(text, "T")
}

pub fn named(text: &str, name: &str) -> Schema {
    Registry::from_text(text).unwrap().schema(name).unwrap()
}

pub fn try_pack(schema: &Schema, text: &str) -> Result<Vec<u8>, Error> {
    let mut blob = Vec::new();
    json::Parser::new(schema).time_unit(json::EpochUnit::Field).pack_into(text, &mut blob)?;
    Ok(blob)
}

pub fn pack(schema: &Schema, text: &str) -> Vec<u8> {
    try_pack(schema, text).unwrap()
}

pub fn to_json(schema: &Schema, blob: &[u8]) -> String {
    json::Printer::new().to_string(schema.view(blob).unwrap()).unwrap()
}

pub fn unhex(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

/// Returns the error's kind and message.
pub fn failure<T: std::fmt::Debug>(result: Result<T, Error>) -> (ErrorKind, String) {
    let error = result.unwrap_err();
    (error.kind(), error.to_string())
}

/// Asserts that `result` failed with `kind` and a message that holds `words`.
#[track_caller]
pub fn assert_fails<T: std::fmt::Debug>(result: Result<T, Error>, kind: ErrorKind, words: &str) {
    let (found, message) = failure(result);
    assert!(found == kind && message.contains(words), "{found:?}: {message}");
}

/// Returns the first order of the examples, as a blob.
pub fn order_blob() -> Vec<u8> {
    let orders = include_str!("../../examples/data/orders.jsonl");
    pack(&Schema::of::<Order>().unwrap(), orders.lines().next().unwrap())
}

/// Returns a new folder that holds `files`.
pub fn folder<N: AsRef<Path>, C: AsRef<[u8]>>(files: impl IntoIterator<Item = (N, C)>) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

/// Hands out its bytes one at a time, and is interrupted before each.
pub struct Trickle<'a>(pub &'a [u8], pub bool);

impl io::Read for Trickle<'_> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        self.1 = !self.1;
        if self.1 { Err(io::ErrorKind::Interrupted.into()) } else { self.0.read(&mut target[..1]) }
    }
}

/// Returns the messages of a schema text that is refused.
pub fn messages(text: &str) -> Vec<String> {
    let error = Registry::from_text(text).unwrap_err();
    error.diagnostics().iter().map(|diagnostic| diagnostic.message().into()).collect()
}

/// Returns a registry that knows these versions, none of them as the current one.
pub fn knowing<'a>(schemas: impl IntoIterator<Item = &'a Schema>) -> Registry {
    let mut registry = Registry::new();
    schemas.into_iter().for_each(|schema| registry.add(schema).unwrap());
    registry
}
