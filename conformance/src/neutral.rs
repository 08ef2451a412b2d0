//! The protocol's spelling of types and values.

use serde_json::{Value as Json, json};
use test_dice::Model;
use tuplewire::dynamic::{Data, TypeKind, TypeRef, Value};
use tuplewire::{Schema, Uuid};

use crate::{Outcome, hex, items, text, unhex};

/// Returns the `types` of a schema in a `load` request.
pub fn describe(schema: &Schema) -> Json {
    let declaration = |ty: TypeRef<'_>| {
        let keyword = if matches!(ty.kind(), TypeKind::Enum) { "enum" } else { "tuple" };
        let members = ty.members().map(|member| json!([member.name(), member.ty().map(mention)]));
        (ty.to_string(), json!([keyword, members.collect::<Json>()]))
    };
    schema.types().map(declaration).collect()
}

fn mention(ty: TypeRef<'_>) -> Json {
    match ty.kind() {
        TypeKind::Timestamp(unit) => json!(["timestamp", unit.to_string()]),
        TypeKind::Duration(unit) => json!(["duration", unit.to_string()]),
        TypeKind::Decimal { precision, scale } => json!(["decimal", precision, scale]),
        TypeKind::Optional(inner) => json!(["optional", mention(inner)]),
        TypeKind::List(element) => json!(["list", mention(element)]),
        TypeKind::Array(element, len) => json!(["array", mention(element), len]),
        TypeKind::Map(key, value) => json!(["map", mention(key), mention(value)]),
        TypeKind::Tuple | TypeKind::Enum => json!(["named", ty.name()]),
        _ => json!([ty.to_string()]),
    }
}

/// Returns the spelling of `value`, with the entries of its maps in key order or its reverse.
pub fn spell(value: Value<'_, '_>, reversed: bool) -> Json {
    let float = |number: f64| match number.is_nan() {
        true => "NaN".into(),
        false => hex(&number.to_be_bytes()),
    };
    let inner = |value| spell(value, reversed);
    match value.get() {
        Data::Null => Json::Null,
        Data::Bool(truth) => truth.into(),
        Data::Unsigned(number) => number.to_string().into(),
        Data::Signed(count) | Data::Timestamp(count, _) | Data::Duration(count, _) => {
            count.to_string().into()
        }
        Data::Date(date) => date.days().to_string().into(),
        Data::Decimal(mantissa, _) => mantissa.to_string().into(),
        Data::F32(number) => float(number.into()),
        Data::F64(number) => float(number),
        Data::Uuid(uuid) => uuid.to_string().into(),
        Data::String(text) => text.into(),
        Data::Bytes(bytes) => hex(bytes),
        Data::List(elements) => elements.map(inner).collect(),
        Data::Map(entries) => {
            let mut pairs: Vec<Json> =
                entries.map(|(key, value)| Json::from([inner(key), inner(value)])).collect();
            if reversed {
                pairs.reverse();
            }
            pairs.into()
        }
        Data::Tuple(fields) => fields.map(|(_, field)| inner(field)).collect(),
        Data::Variant(name, payload) => {
            [name.into()].into_iter().chain(payload.map(inner)).collect()
        }
        other => unreachable!("the protocol has no spelling for {other:?}"),
    }
}

/// Returns the value of type `ty` that `json` spells.
pub(crate) fn understand(json: &Json, ty: TypeRef<'_>) -> Outcome<Model> {
    let wrong = || format!("expected the spelling of {ty}, found {json}");
    let float = || -> Outcome<f64> {
        Ok(f64::from_be_bytes(unhex(json)?.try_into().map_err(|_| wrong())?))
    };
    Ok(match ty.kind() {
        TypeKind::Optional(_) if json.is_null() => Model::Null,
        TypeKind::Optional(inner) => understand(json, inner)?,
        TypeKind::Bool => Model::Bool(json.as_bool().ok_or_else(wrong)?),
        TypeKind::F32 if json == "NaN" => Model::F32(f32::from_bits(0x7FC0 << 16)),
        TypeKind::F64 if json == "NaN" => Model::F64(f64::from_bits(0x7FF8 << 48)),
        TypeKind::F32 => Model::F32(float()? as f32),
        TypeKind::F64 => Model::F64(float()?),
        TypeKind::Uuid => Model::Uuid(text(json)?.parse::<Uuid>()?.to_bytes()),
        TypeKind::Decimal { scale, .. } => Model::Decimal(text(json)?.parse()?, scale),
        TypeKind::String => Model::Text(text(json)?.into()),
        TypeKind::Bytes => Model::Bytes(unhex(json)?),
        TypeKind::List(element) | TypeKind::Array(element, _) => {
            let elements = items(json)?.iter().map(|json| understand(json, element));
            Model::List(elements.collect::<Outcome<_>>()?)
        }
        TypeKind::Map(key, value) => {
            let entry =
                |pair: &Json| Ok((understand(&pair[0], key)?, understand(&pair[1], value)?));
            Model::Map(items(json)?.iter().map(entry).collect::<Outcome<_>>()?)
        }
        TypeKind::Tuple => {
            let fields = ty.members().zip(items(json)?);
            let fields = fields.map(|(field, json)| {
                Ok((
                    field.name().into(),
                    understand(json, field.ty().ok_or("a field has a type")?)?,
                ))
            });
            Model::Tuple(fields.collect::<Outcome<_>>()?)
        }
        TypeKind::Enum => {
            let variant = ty.member_named(text(&json[0])?).ok_or_else(wrong)?;
            let payload = variant.ty().map(|ty| understand(&json[1], ty)).transpose()?;
            Model::Variant(variant.name().into(), payload.map(Box::new))
        }
        _ => Model::Integer(text(json)?.parse()?),
    })
}
