//! The rows inside a payload. Everything here is a call to the core crate.

use std::borrow::Cow;
use std::fmt::Display;

use tuplewire::dynamic::{Batch, Builder, Data, TypeKind, TypeRef, Value};
use tuplewire::json::{Parser, Printer};
use tuplewire::{Blob, BlobKind, Registry, Schema};

use crate::error::{Error, Result};
use crate::message::Message;

/// The most JSON that one row may become. A few bytes can stand for very many nulls.
pub(crate) const MOST_JSON: usize = 256 << 20;

/// Returns the blob of a message that holds rows, and `None` for a tombstone or a schema.
pub(crate) fn values_of(message: &Message) -> Result<Option<Blob<'_>>> {
    Ok(message
        .payload()
        .map(Blob::parse)
        .transpose()?
        .filter(|blob| blob.kind() != BlobKind::Schema))
}

pub(crate) fn to_json(row: Value<'_, '_>) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    Printer::new().max_len(MOST_JSON).write_into(row, &mut text)?;
    Ok(text)
}

/// Returns a field as keys and routes spell it, or `None` if it is null or absent.
pub(crate) fn text<'a>(value: Option<Value<'a, 'a>>) -> Result<Option<Cow<'a, str>>> {
    let Some(value) = value else { return Ok(None) };
    Ok(Some(match value.get() {
        Data::String(text) | Data::Variant(text, _) => text.into(),
        _ => Printer::new().to_string(value)?.trim_matches('"').to_owned().into(),
    }))
}

/// Returns the [`text`] of the value that a rule spells, for a field of `schema` whose type is `ty`.
pub(crate) fn text_of_spelling(
    schema: &Schema,
    ty: TypeRef<'_>,
    spelling: &str,
) -> Result<Option<String>> {
    if spelling == "null" {
        return Ok(None);
    }
    let ty = if let TypeKind::Optional(inner) = ty.kind() { inner } else { ty };
    let read = |ty: &dyn Display| read_as(schema, ty, spelling);
    match ty.kind() {
        TypeKind::String | TypeKind::Enum => {
            let text = if spelling.starts_with('"') {
                read(&"string")?
            } else {
                Some(spelling.to_owned())
            };
            let names: Vec<_> = ty.variants().map(|(name, _)| name).collect();
            if names.is_empty() || names.iter().any(|name| Some(*name) == text.as_deref()) {
                return Ok(text);
            }
            Err(Error::config(format_args!("expected one of `{}`", names.join("`, `"))))
        }
        _ => read(&ty),
    }
}

/// Reads JSON, or the inside of a JSON string, as the one field of a tuple made for that.
fn read_as(schema: &Schema, ty: &dyn Display, json: &str) -> Result<Option<String>> {
    const HOLDER: &str = "tuplewire.bus.Rule";
    let declarations = format!("{}\ntuple {HOLDER} {{ value: {ty} }}", schema.canonical());
    let holder = Registry::from_text(&declarations).map_err(Error::config)?.schema(HOLDER)?;
    let mut blob = Vec::new();
    let mut pack = |quote| {
        Parser::new(&holder).pack_into(format!("{{\"value\":{quote}{json}{quote}}}"), &mut blob)
    };
    pack("")
        .or_else(|_| pack("\""))
        .map_err(|_| Error::config(format_args!("expected a value of {ty}")))?;
    Ok(text(holder.view(&blob)?.field("value"))?.map(Cow::into_owned))
}

pub(crate) fn warn_of_others(count: u64) {
    if count > 0 {
        tracing::warn!("values of unknown variants that became the `@other` variant: {count}");
    }
}

pub(crate) fn finish(mut batch: Batch) -> Result<Vec<u8>> {
    let mut blob = Vec::new();
    batch.finish_into(&mut blob)?;
    Ok(blob)
}

pub(crate) fn schema_blob(schema: &Schema) -> Result<Vec<u8>> {
    let mut blob = Vec::new();
    Builder::new(schema).pack_schema_into(&mut blob)?;
    Ok(blob)
}
