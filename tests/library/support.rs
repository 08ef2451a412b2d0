//! What several test modules share.

use tuplewire::{Error, Registry, Schema, json};

/// Returns the type `T` of a schema text.
pub fn schema(text: &str) -> Schema {
    named(text, "T")
}

pub fn named(text: &str, name: &str) -> Schema {
    Registry::from_text(text).unwrap().schema(name).unwrap()
}

pub fn try_pack(schema: &Schema, text: &str) -> Result<Vec<u8>, Error> {
    let mut blob = Vec::new();
    json::Parser::new(schema).pack_into(text, &mut blob)?;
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
