//! Values as plain trees, with an encoder that shares no code with the library's.

use serde::ser::{Serialize, SerializeMap, Serializer};
use tuplewire::Error;
use tuplewire::dynamic::{Data, Slot, TypeKind, TypeRef, Value};

use crate::dice::Dice;

/// A value of any type; an optional that is present is its value.
#[derive(Clone, Debug, PartialEq)]
pub enum Model {
    Null,
    Bool(bool),
    Integer(i128),
    F32(f32),
    F64(f64),
    Uuid([u8; 16]),
    Decimal(i128, u8),
    Text(String),
    Bytes(Vec<u8>),
    List(Vec<Model>),
    Map(Vec<(Model, Model)>),
    Tuple(Vec<(String, Model)>),
    Variant(String, Option<Box<Model>>),
}

fn with_table(mut content: Vec<u8>, ends: &[usize]) -> Vec<u8> {
    let (c, n) = (content.len(), ends.len());
    let width = if c + n <= 255 {
        1
    } else if c + 2 * n <= 65_535 {
        2
    } else {
        4
    };
    content.extend(ends.iter().flat_map(|&end| (end as u32).to_le_bytes().into_iter().take(width)));
    content
}

fn encode_tuple(fields: &[(TypeRef<'_>, &Model)]) -> Vec<u8> {
    let (fixed, variable): (Vec<_>, Vec<_>) =
        fields.iter().partition(|(ty, _)| ty.size().is_some());
    let mut content: Vec<u8> = fixed.iter().flat_map(|&&(ty, value)| value.encode(ty)).collect();
    let mut ends = Vec::new();
    for &(ty, value) in variable {
        content.extend(value.encode(ty));
        ends.push(content.len());
    }
    ends.pop();
    if fields.is_empty() { vec![0] } else { with_table(content, &ends) }
}

pub fn encode_list(is_fixed: bool, elements: impl Iterator<Item = Vec<u8>>) -> Vec<u8> {
    let (mut content, mut ends) = (Vec::new(), Vec::new());
    for element in elements {
        content.extend(element);
        ends.push(content.len());
    }
    if is_fixed { content } else { with_table(content, &ends) }
}

fn decimal_text(mantissa: i128, scale: u8) -> String {
    format!("{mantissa}e-{scale}")
}

impl Model {
    pub fn encode(&self, ty: TypeRef<'_>) -> Vec<u8> {
        match (self, ty.kind()) {
            (Self::Null, _) => vec![0; ty.size().unwrap_or(0)],
            (_, TypeKind::Optional(inner)) => [vec![1], self.encode(inner)].concat(),
            (Self::Bool(value), _) => vec![u8::from(*value)],
            (Self::Integer(value) | Self::Decimal(value, _), _) => {
                value.to_le_bytes()[..ty.size().unwrap()].into()
            }
            (Self::F32(value), TypeKind::F64) => f64::from(*value).to_le_bytes().into(),
            (Self::F32(value), _) => value.to_le_bytes().into(),
            (Self::F64(value), _) => value.to_le_bytes().into(),
            (Self::Uuid(bytes), _) => bytes.into(),
            (Self::Text(text), _) => text.as_bytes().into(),
            (Self::Bytes(bytes), _) => bytes.clone(),
            (Self::List(items), TypeKind::List(of) | TypeKind::Array(of, _)) => {
                encode_list(of.size().is_some(), items.iter().map(|item| item.encode(of)))
            }
            (Self::Map(entries), TypeKind::Map(k, v)) => {
                let entries =
                    entries.iter().map(|(key, value)| encode_tuple(&[(k, key), (v, value)]));
                encode_list(k.size().and(v.size()).is_some(), entries)
            }
            (Self::Tuple(fields), _) => {
                let value_of = |name| {
                    fields
                        .iter()
                        .find(|field| field.0 == name)
                        .map_or(&Self::Null, |field| &field.1)
                };
                encode_tuple(
                    &ty.members()
                        .map(|it| (it.ty().unwrap(), value_of(it.name())))
                        .collect::<Vec<_>>(),
                )
            }
            (Self::Variant(name, payload), _) => {
                let variant = ty.members().find(|variant| variant.name() == name).unwrap();
                let (index, of) = (variant.index(), variant.ty());
                let index = &index.to_le_bytes()[..if ty.members().len() > 256 { 2 } else { 1 }];
                [index, &payload.as_ref().map_or(Vec::new(), |payload| payload.encode(of.unwrap()))]
                    .concat()
            }
            _ => unreachable!(),
        }
    }

    pub fn read(value: Value<'_, '_>) -> Self {
        match value.get() {
            Data::Null => Self::Null,
            Data::Bool(value) => Self::Bool(value),
            Data::Unsigned(value) => Self::Integer(value.into()),
            Data::Signed(value) | Data::Timestamp(value, _) | Data::Duration(value, _) => {
                Self::Integer(value.into())
            }
            Data::Date(date) => Self::Integer(date.days().into()),
            Data::F32(value) => Self::F32(value),
            Data::F64(value) => Self::F64(value),
            Data::Uuid(uuid) => Self::Uuid(uuid.to_bytes()),
            Data::Decimal(mantissa, scale) => Self::Decimal(mantissa, scale),
            Data::String(text) => Self::Text(text.into()),
            Data::Bytes(bytes) => Self::Bytes(bytes.into()),
            Data::List(items) => Self::List(items.map(Self::read).collect()),
            Data::Map(entries) => Self::Map(
                entries.map(|(key, value)| (Self::read(key), Self::read(value))).collect(),
            ),
            Data::Tuple(fields) => {
                Self::Tuple(fields.map(|(name, value)| (name.into(), Self::read(value))).collect())
            }
            Data::Variant(name, payload) => {
                Self::Variant(name.into(), payload.map(|payload| Box::new(Self::read(payload))))
            }
            _ => unreachable!(),
        }
    }

    /// Returns the same value with fields and entries in any order, and some nulls left out.
    pub fn jumbled(&self, dice: &mut Dice) -> Self {
        match self {
            Self::List(items) => Self::List(items.iter().map(|item| item.jumbled(dice)).collect()),
            Self::Map(entries) => Self::Map(
                dice.shuffled(entries)
                    .iter()
                    .map(|(key, value)| (key.clone(), value.jumbled(dice)))
                    .collect(),
            ),
            Self::Tuple(fields) => {
                let mut fields = dice.shuffled(fields);
                fields.retain(|field| field.1 != Self::Null || dice.below(2) == 0);
                Self::Tuple(
                    fields
                        .iter()
                        .map(|(name, value)| (name.clone(), value.jumbled(dice)))
                        .collect(),
                )
            }
            Self::Variant(name, Some(payload)) => {
                Self::Variant(name.clone(), Some(Box::new(payload.jumbled(dice))))
            }
            other => other.clone(),
        }
    }

    pub fn build(&self, slot: Slot<'_, '_, '_>) -> Result<(), Error> {
        match self {
            Self::Map(entries) => slot.map(|map| {
                entries.iter().try_for_each(|(key, value)| map.with(key, |slot| value.build(slot)))
            }),
            Self::List(items) => {
                slot.list(|list| items.iter().try_for_each(|item| list.push(item)))
            }
            Self::Tuple(fields) => slot
                .tuple(|tuple| fields.iter().try_for_each(|(name, value)| tuple.set(name, value))),
            Self::Variant(name, Some(payload)) => slot.variant(name, |slot| payload.build(slot)),
            Self::Variant(text, None) | Self::Text(text) => slot.set(text),
            Self::Null => slot.null(),
            Self::Bool(value) => slot.set(*value),
            Self::Integer(value) if *value < 0 => slot.set(*value as i64),
            Self::Integer(value) => slot.set(*value as u64),
            Self::F32(value) => slot.set(*value),
            Self::F64(value) => slot.set(*value),
            Self::Uuid(bytes) => slot.set(tuplewire::Uuid::from_bytes(*bytes)),
            Self::Decimal(mantissa, scale) => slot.decimal(*mantissa, *scale),
            Self::Bytes(bytes) => slot.set(bytes),
        }
    }

    /// Returns JSON in forms that are read but not written, where there are any.
    pub fn json(&self) -> String {
        let quoted = |text: &str| serde_json::to_string(text).unwrap();
        let object = |members: Vec<(String, &Self)>| {
            let members: Vec<_> = members
                .iter()
                .map(|(name, value)| format!("{} : {}", quoted(name), value.json()))
                .collect();
            format!("{{ {} }}", members.join(",\r\n"))
        };
        match self {
            Self::Null => "null".into(),
            Self::Bool(value) => value.to_string(),
            Self::Integer(value) => value.to_string(),
            Self::F32(value) if value.is_infinite() => Self::F64((*value).into()).json(),
            Self::F64(value) if value.is_infinite() => {
                quoted(if *value > 0.0 { "Infinity" } else { "-Infinity" })
            }
            Self::F32(value) => format!("{value:e}"),
            Self::F64(value) => format!("{value:E}"),
            Self::Uuid(bytes) => format!("\"{:032X}\"", u128::from_be_bytes(*bytes)),
            Self::Decimal(mantissa, scale) => decimal_text(*mantissa, *scale),
            Self::Text(text) | Self::Variant(text, None) => quoted(text),
            Self::Bytes(bytes) => quoted(&base64::Engine::encode(
                &base64::engine::general_purpose::URL_SAFE_NO_PAD,
                bytes,
            )),
            Self::List(items) => {
                format!("[{}]", items.iter().map(Self::json).collect::<Vec<_>>().join(", "))
            }
            Self::Map(entries) => {
                let key =
                    |key: &Self| if let Self::Text(text) = key { text.clone() } else { key.json() };
                object(entries.iter().map(|(name, value)| (key(name), value)).collect())
            }
            Self::Tuple(fields) => {
                object(fields.iter().map(|(name, value)| (name.clone(), value)).collect())
            }
            Self::Variant(name, Some(payload)) => object(vec![(name.clone(), payload)]),
        }
    }
}

impl tuplewire::dynamic::Input for &Model {
    fn fill(self, slot: Slot<'_, '_, '_>) -> Result<(), Error> {
        self.build(slot)
    }
}

impl Serialize for Model {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_none(),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Integer(value) if *value < 0 => serializer.serialize_i64(*value as i64),
            Self::Integer(value) => serializer.serialize_u64(*value as u64),
            Self::F32(value) => serializer.serialize_f32(*value),
            Self::F64(value) => serializer.serialize_f64(*value),
            Self::Uuid(bytes) => uuid::Uuid::from_bytes(*bytes).serialize(serializer),
            Self::Decimal(mantissa, scale) => {
                serializer.serialize_str(&decimal_text(*mantissa, *scale))
            }
            Self::Text(text) | Self::Variant(text, None) => serializer.serialize_str(text),
            Self::Bytes(bytes) => serializer.collect_seq(bytes),
            Self::List(items) => serializer.collect_seq(items),
            Self::Map(entries) => {
                serializer.collect_map(entries.iter().map(|(key, value)| (key, value)))
            }
            Self::Tuple(fields) => {
                let mut map = serializer.serialize_map(None)?;
                fields.iter().try_for_each(|(name, value)| map.serialize_entry(name, value))?;
                map.end()
            }
            Self::Variant(name, Some(payload)) => {
                serializer.serialize_newtype_variant("", 0, name.clone().leak(), payload)
            }
        }
    }
}
