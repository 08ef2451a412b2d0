//! Schema types as Rust types.

use super::analysis::{Analysis, Facts, is_by_value};
use super::names::Names;
use super::options::Config;
use crate::scalar::time::TimeUnit;
use crate::schema::Schema;
use crate::schema::model::{Id, Kind, Member};
use crate::schema::type_ref::TypeRef;

/// The longest array that `Default` and serde know.
const LONGEST_STD_ARRAY: u32 = 32;

/// The runtime's path. In the block of a type's impls it is just `v2`.
pub(super) const V2: &str = "::tuplewire::__private::v2";
pub(super) const DEFAULT: &str = "::core::default::Default::default()";

/// The type that code is being generated for.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub(super) schema: &'a Schema,
    pub(super) names: &'a Names,
    pub(super) analysis: &'a Analysis,
    pub(super) config: &'a Config,
}

/// A field or variant of that type.
pub(super) struct RustMember<'a> {
    pub(super) index: usize,
    pub(super) member: &'a Member,
    pub(super) ident: &'a str,
    pub(super) ty: TypeRef<'a>,
}

impl<'a> Scope<'a> {
    pub(super) fn facts(self) -> &'a Facts {
        self.analysis.facts(self.schema.id)
    }

    pub(super) fn item(self, suffix: &str) -> String {
        self.names.item(self.schema.id, suffix)
    }

    pub(super) fn members(self) -> Vec<RustMember<'a>> {
        let members = self.schema.decl().members.iter().zip(self.names.members(self.schema.id));
        let members = members.enumerate().map(|(index, (member, ident))| RustMember {
            index,
            member,
            ident,
            ty: self.schema.set.with(&member.ty),
        });
        members.collect()
    }

    /// The path starts with `self` or `super`, so that nothing can shadow it.
    fn path(self, id: Id, suffix: &str) -> String {
        let (here, there) = (self.names.module(self.schema.id), self.names.module(id));
        let shared = here.iter().zip(there).take_while(|(a, b)| a == b).count();
        let up = match here.len() - shared {
            0 => "self::".into(),
            levels => "super::".repeat(levels),
        };
        let down: String = there[shared..].iter().flat_map(|name| [name, "::"]).collect();
        format!("{up}{down}{}", self.names.item(id, suffix))
    }

    fn leaf(self, ty: TypeRef<'_>) -> String {
        let unit = |unit| match unit {
            TimeUnit::Millis => "::tuplewire::Millis",
            TimeUnit::Micros => "::tuplewire::Micros",
            TimeUnit::Nanos => "::tuplewire::Nanos",
        };
        match ty.ty.kind {
            Kind::Uuid => "::tuplewire::Uuid".into(),
            Kind::Date => "::tuplewire::Date".into(),
            Kind::Timestamp(of) => format!("::tuplewire::Timestamp<{}>", unit(of)),
            Kind::Duration(of) => format!("::tuplewire::Duration<{}>", unit(of)),
            Kind::Decimal { precision, scale } => {
                format!("::tuplewire::Decimal<{precision}, {scale}>")
            }
            Kind::Tuple(id) | Kind::Enum(id) => {
                self.names.elsewhere(id).map_or_else(|| self.path(id, ""), Into::into)
            }
            kind => kind.word().unwrap_or_default().into(),
        }
    }

    /// Spells a container from the prefix of `alloc`'s names and what is inside.
    fn spell(self, ty: TypeRef<'_>, v2: &str, inside: impl Fn(TypeRef<'_>) -> String) -> String {
        let inner = ty.inner().map(inside).unwrap_or_default();
        match ty.ty.kind {
            Kind::String => format!("{v2}::String"),
            Kind::Bytes => "::tuplewire::Bytes".into(),
            Kind::Optional(_) => format!("{v2}::Option<{inner}>"),
            Kind::List(_) => format!("{v2}::Vec<{inner}>"),
            Kind::Array(_, len) => format!("[{inner}; {len}]"),
            Kind::Map(entry) => {
                let key = self.marker_at(ty.key_and_value(entry)[0], v2);
                format!("{v2}::BTreeMap<{key}, {inner}>")
            }
            _ => self.leaf(ty),
        }
    }

    fn marker_at(self, ty: TypeRef<'_>, v2: &str) -> String {
        self.spell(ty, v2, |inner| self.marker_at(inner, v2))
    }

    /// The `Type` of `ty`, where `v2` is in scope.
    pub(super) fn marker(self, ty: TypeRef<'_>) -> String {
        self.marker_at(ty, "v2")
    }

    /// The `Type` of `ty`, anywhere.
    pub(super) fn full_marker(self, ty: TypeRef<'_>) -> String {
        self.marker_at(ty, V2)
    }

    pub(super) fn owned(self, ty: TypeRef<'_>, is_payload: bool) -> String {
        let unboxed = match ty.ty.kind {
            Kind::Bytes => format!("{V2}::Vec<u8>"),
            _ => self.spell(ty, V2, |inner| self.owned(inner, ty.ty.is_optional())),
        };
        match self.analysis.is_boxed(self.schema.id, ty, is_payload) {
            true => format!("{V2}::Box<{unboxed}>"),
            false => unboxed,
        }
    }

    pub(super) fn view(self, ty: TypeRef<'_>) -> String {
        let inner = ty.inner().map(|inner| self.full_marker(inner)).unwrap_or_default();
        match ty.ty.kind {
            Kind::String => "&'a str".into(),
            Kind::Bytes => "&'a [u8]".into(),
            Kind::Optional(inner) => {
                format!("::core::option::Option<{}>", self.view(ty.set.get(inner)))
            }
            Kind::List(_) => format!("::tuplewire::List<'a, {inner}>"),
            Kind::Array(_, len) => format!("::tuplewire::Array<'a, {inner}, {len}>"),
            Kind::Map(entry) => {
                let key = self.full_marker(ty.key_and_value(entry)[0]);
                format!("::tuplewire::Map<'a, {key}, {inner}>")
            }
            Kind::Tuple(id) | Kind::Enum(id) if !ty.ty.scalar => {
                match (self.names.elsewhere(id), self.analysis.facts(id).view_borrows) {
                    (Some(path), true) => format!("<{path} as ::tuplewire::Type>::View<'a>"),
                    (Some(path), false) => format!("<{path} as ::tuplewire::Type>::View<'static>"),
                    (None, true) => self.path(id, "View") + "<'a>",
                    (None, false) => self.path(id, "View"),
                }
            }
            _ => self.leaf(ty),
        }
    }

    /// The type of a part that is a scalar, text or bytes, optional or not.
    pub(super) fn simple_part(self, ty: TypeRef<'_>) -> Option<String> {
        (is_by_value(ty) || is_text_or_bytes(ty)).then(|| self.view(ty))
    }

    /// An expression for the default, if `Default` does not give it.
    pub(super) fn special_default(self, ty: TypeRef<'_>, is_payload: bool) -> Option<String> {
        let Kind::Array(element, len) = ty.ty.kind else { return None };
        let element = match self.special_default(ty.set.get(element), false) {
            None if len <= LONGEST_STD_ARRAY => return None,
            special => special.unwrap_or_else(|| DEFAULT.into()),
        };
        Some(match self.analysis.is_boxed(self.schema.id, ty, is_payload) {
            true => format!("v2::boxed_array(|| {element})"),
            false => format!("::core::array::from_fn(|_| {element})"),
        })
    }

    fn serde_way(self, ty: TypeRef<'_>) -> Option<String> {
        let inner = ty.inner().and_then(|inner| self.serde_way(inner));
        let special = matches!(ty.ty.kind, Kind::Bytes)
            || matches!(ty.ty.kind, Kind::Array(_, len) if len > LONGEST_STD_ARRAY);
        (special || inner.is_some())
            .then(|| self.spell(ty, V2, |_| inner.clone().unwrap_or_else(|| format!("{V2}::Same"))))
    }

    /// Serde's attribute for a field or variant, as a line.
    pub(super) fn serde_attribute(self, member: &RustMember<'_>, is_variant: bool) -> String {
        let (name, mut settings) = (&*member.member.name, Vec::new());
        if member.ident.trim_start_matches("r#") != name {
            settings.push(format!("rename = {}", literal(name)));
        }
        if let Some(way) = self.serde_way(member.ty) {
            let way = format!("<{way} as {V2}::Way<{}>>", self.owned(member.ty, is_variant));
            settings.extend((member.ty.ty.is_optional() && !is_variant).then(|| "default".into()));
            settings.extend(
                ["serialize", "deserialize"].map(|method| {
                    format!("{method}_with = {}", literal(&format!("{way}::{method}")))
                }),
            );
        }
        match self.config.serde && !settings.is_empty() {
            true => format!("#[serde({})]\n", settings.join(", ")),
            false => String::new(),
        }
    }
}

pub(super) fn is_text_or_bytes(ty: TypeRef<'_>) -> bool {
    matches!(ty.required().ty.kind, Kind::String | Kind::Bytes)
}

/// Spells `text` in ASCII, so that it stays text whatever it holds.
pub(super) fn literal(text: &str) -> String {
    format!("\"{}\"", text.escape_default())
}

pub(super) fn bytes_literal(bytes: &[u8]) -> String {
    format!("b\"{}\"", bytes.escape_ascii())
}
