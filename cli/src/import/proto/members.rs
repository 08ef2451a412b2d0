//! The fields of a message and the values of an enum.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use protox::prost_reflect::{
    Cardinality, EnumDescriptor, FieldDescriptor, Kind as ProtoKind, MessageDescriptor,
    OneofDescriptor,
};

use super::super::model::{Declaration, Extras, Kind, Member, Type};
use super::super::names::shown;
use super::{Converter, is_deprecated};

/// The well-known types that are scalars here.
const SCALARS: [(&str, &str); 11] = [
    ("Timestamp", "timestamp<ns>"),
    ("Duration", "duration<ns>"),
    ("BoolValue", "bool"),
    ("Int32Value", "i32"),
    ("Int64Value", "i64"),
    ("UInt32Value", "u32"),
    ("UInt64Value", "u64"),
    ("FloatValue", "f32"),
    ("DoubleValue", "f64"),
    ("StringValue", "string"),
    ("BytesValue", "bytes"),
];

/// The well-known types whose JSON differs from ours, and how Protocol Buffers writes each.
const OTHER_JSON: [(&str, &str); 7] = [
    ("Duration", "as text such as \"1.5s\", not as a count of nanoseconds"),
    ("Any", "as the fields of the message inside, with `@type`"),
    ("Struct", "as a plain object"),
    ("Value", "as a plain value"),
    ("ListValue", "as a plain array"),
    ("NullValue", "as null"),
    ("FieldMask", "as one string"),
];

/// Looks a message or enum up in a table of well-known types.
fn well_known(ty: &ProtoKind, table: &[(&str, &'static str)]) -> Option<&'static str> {
    let name =
        ty.as_message().map(|it| it.full_name()).or(ty.as_enum().map(|it| it.full_name()))?;
    let name = name.strip_prefix("google.protobuf.")?;
    table.iter().find(|(known, _)| *known == name).map(|(_, meaning)| *meaning)
}

fn scalar(ty: &ProtoKind) -> Option<&'static str> {
    Some(match ty {
        ProtoKind::Bool => "bool",
        ProtoKind::Int32 | ProtoKind::Sint32 | ProtoKind::Sfixed32 => "i32",
        ProtoKind::Int64 | ProtoKind::Sint64 | ProtoKind::Sfixed64 => "i64",
        ProtoKind::Uint32 | ProtoKind::Fixed32 => "u32",
        ProtoKind::Uint64 | ProtoKind::Fixed64 => "u64",
        ProtoKind::Float => "f32",
        ProtoKind::Double => "f64",
        ProtoKind::String => "string",
        ProtoKind::Bytes => "bytes",
        ProtoKind::Message(_) | ProtoKind::Enum(_) => return well_known(ty, &SCALARS),
    })
}

/// Returns the literal for the value of a proto3 field that is not set.
fn zero(ty: &ProtoKind) -> String {
    match ty {
        ProtoKind::Bool => "false".to_owned(),
        ProtoKind::String | ProtoKind::Bytes => "\"\"".to_owned(),
        ProtoKind::Enum(values) => match values.default_value().name() {
            word @ ("null" | "true" | "false") => format!("\"{word}\""),
            name => name.to_owned(),
        },
        _ => "0".to_owned(),
    }
}

impl Converter<'_> {
    pub(super) fn fields(&mut self, message: &MessageDescriptor) -> Vec<Member> {
        let (mut members, mut oneofs) = (Vec::new(), HashSet::new());
        for field in by_number(message.fields()) {
            match field.containing_oneof() {
                Some(oneof) if !field.field_descriptor_proto().proto3_optional() => {
                    if oneofs.insert(oneof.name().to_owned()) {
                        members.push(self.oneof(&oneof));
                    }
                }
                _ if message.is_map_entry() => members.push(self.bare(&field)),
                _ => members.push(self.field(&field)),
            }
        }
        members
    }

    fn ty(&mut self, ty: &ProtoKind, notes: &mut Vec<String>) -> Type {
        notes.extend(
            well_known(ty, &OTHER_JSON).map(|how| format!("Protocol Buffers' JSON has this {how}")),
        );
        match scalar(ty) {
            Some(name) => Type::plain(name),
            None => Type::Named(self.declare(ty).unwrap_or_default()),
        }
    }

    /// Returns a field with the type of one of its values.
    fn bare(&mut self, field: &FieldDescriptor) -> Member {
        let default = field.field_descriptor_proto().default_value.as_deref();
        let mut notes =
            Vec::from_iter(default.map(|it| format!("the default {} is not kept", shown(it))));
        let entry = field.kind().as_message().filter(|it| it.is_map_entry()).cloned();
        let key = entry.as_ref().and_then(|entry| scalar(&entry.map_entry_key_field().kind()));
        let ty = match entry.zip(key) {
            Some((_, "bool")) => {
                notes
                    .push("a map has no `bool` keys here, so this is a list of entries".to_owned());
                self.ty(&field.kind(), &mut notes)
            }
            Some((entry, key)) => {
                Type::Map(key, Box::new(self.ty(&entry.map_entry_value_field().kind(), &mut notes)))
            }
            None => self.ty(&field.kind(), &mut notes),
        };
        Member {
            name: field.name().to_owned(),
            ty: Some(ty),
            doc: self.comment(&field.parent_file(), field.path()),
            notes,
            extras: Extras { is_deprecated: is_deprecated(&field.options()), ..Extras::default() },
        }
    }

    fn field(&mut self, field: &FieldDescriptor) -> Member {
        let mut member = self.bare(field);
        let Some(ty) = member.ty.take() else { return member };
        let (ty, default) = match field.cardinality() {
            _ if matches!(ty, Type::Map(..)) => (ty, Some("{}".to_owned())),
            Cardinality::Repeated => (Type::List(Box::new(ty)), Some("[]".to_owned())),
            Cardinality::Required => (ty, None),
            Cardinality::Optional if field.supports_presence() => (ty.optional(), None),
            Cardinality::Optional => (ty, Some(zero(&field.kind()))),
        };
        (member.ty, member.extras.default) = (Some(ty), default);
        member
    }

    fn oneof(&mut self, oneof: &OneofDescriptor) -> Member {
        let file = oneof.parent_file();
        let members = by_number(oneof.fields()).map(|field| Rc::new(self.bare(&field))).collect();
        let id = self.model.add(Declaration {
            name: oneof.full_name().to_owned(),
            origin: self.labels.of(file.name()),
            kind: Kind::Enum,
            members,
            ..Declaration::default()
        });
        let note = "Protocol Buffers' JSON has the member of this oneof among the other fields";
        Member {
            name: oneof.name().to_owned(),
            ty: Some(Type::Named(id).optional()),
            doc: self.comment(&file, oneof.path()),
            notes: vec![note.to_owned()],
            ..Member::default()
        }
    }

    pub(super) fn variants(&mut self, values: &EnumDescriptor) -> Vec<Member> {
        // Of the names for one number, the first that is declared is the variant's own.
        let mut declared: Vec<_> = values.values().collect();
        declared.sort_by(|a, b| a.path().cmp(b.path()));
        let mut variants = BTreeMap::<_, Member>::new();
        for value in declared {
            let name = value.name().to_owned();
            if let Some(first) = variants.get_mut(&value.number()) {
                first.extras.was.push(name);
                continue;
            }
            let doc = self.comment(&values.parent_file(), value.path());
            let extras =
                Extras { is_deprecated: is_deprecated(&value.options()), ..Extras::default() };
            variants.insert(value.number(), Member { name, doc, extras, ..Member::default() });
        }
        variants.into_values().collect()
    }
}

fn by_number(
    fields: impl Iterator<Item = FieldDescriptor>,
) -> impl Iterator<Item = FieldDescriptor> {
    fields.map(|field| (field.number(), field)).collect::<BTreeMap<_, _>>().into_values()
}
