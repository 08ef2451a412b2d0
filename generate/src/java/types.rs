//! The Java type and the layout of each type of a schema.

use tuplewire::dynamic::{TypeKind, TypeRef};

use super::class::Class;
use crate::layout::has_payloads;

/// A type that Java holds in a primitive.
#[derive(Clone, Copy)]
pub struct Primitive {
    pub keyword: &'static str,
    boxed: &'static str,
    list: &'static str,
}

pub fn primitive(ty: TypeRef<'_>) -> Option<Primitive> {
    let (keyword, boxed, list) = match ty.kind() {
        TypeKind::Bool => ("boolean", "Boolean", "BooleanList"),
        TypeKind::I8 => ("byte", "Byte", "Bytes"),
        TypeKind::U8 | TypeKind::I16 => ("short", "Short", "ShortList"),
        TypeKind::U16 | TypeKind::I32 => ("int", "Integer", "IntList"),
        TypeKind::U32 | TypeKind::I64 | TypeKind::U64 => ("long", "Long", "LongList"),
        TypeKind::F32 => ("float", "Float", "FloatList"),
        TypeKind::F64 => ("double", "Double", "DoubleList"),
        _ => return None,
    };
    Some(Primitive { keyword, boxed, list })
}

/// Returns the elements of a type that is an unboxed list.
pub fn packed(ty: TypeRef<'_>) -> Option<Primitive> {
    match ty.kind() {
        TypeKind::Bytes => Some(Primitive { keyword: "byte", boxed: "Byte", list: "Bytes" }),
        TypeKind::List(element) | TypeKind::Array(element, _) => primitive(element),
        _ => None,
    }
}

/// Tells whether `ty` is stored as its bytes: `bytes`, or a list of numbers, bools or plain enums,
/// which may be optional.
fn is_compact(ty: TypeRef<'_>) -> bool {
    let (TypeKind::List(element) | TypeKind::Array(element, _)) = ty.kind() else {
        return matches!(ty.kind(), TypeKind::Bytes);
    };
    let element = if let TypeKind::Optional(inner) = element.kind() { inner } else { element };
    primitive(element).is_some()
        || matches!(element.kind(), TypeKind::Enum) && !has_payloads(element)
}

/// Tells whether users see `ty` as another class than the one that it is stored in.
pub fn is_wrapped(ty: TypeRef<'_>) -> bool {
    match ty.kind() {
        TypeKind::Optional(inner) => is_wrapped(inner),
        TypeKind::Bytes | TypeKind::List(_) | TypeKind::Array(..) | TypeKind::Map(..) => true,
        _ => false,
    }
}

/// Where a value stands in generated code.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// What the field of a value or builder holds, where a list or map is a bare array.
    Stored,
    Owned,
    View,
    /// What a user passes in, where any list will do.
    Given,
}

impl Class<'_> {
    /// Returns the Java type, which is a primitive where there is one.
    pub fn java(&self, ty: TypeRef<'_>, role: Role) -> String {
        primitive(ty).map_or_else(|| self.boxed(ty, role), |primitive| primitive.keyword.into())
    }

    pub fn boxed(&self, ty: TypeRef<'_>, role: Role) -> String {
        let inside = |ty: TypeRef<'_>| {
            let java = self.boxed(ty, role);
            if role == Role::Given && java.ends_with('>') {
                format!("? extends {java}")
            } else {
                java
            }
        };
        let lang = |primitive: Primitive| self.import(&format!("java.lang.{}", primitive.boxed));
        let list = || self.import("java.util.List");
        if let Some(primitive) = primitive(ty) {
            return lang(primitive);
        } else if let TypeKind::Optional(inner) = ty.kind() {
            return self.boxed(inner, role);
        } else if role == Role::Stored && is_wrapped(ty) {
            return self.lang("Object") + if is_compact(ty) { "" } else { "[]" };
        } else if let Some(element) = packed(ty) {
            return match role == Role::Given && !matches!(ty.kind(), TypeKind::Bytes) {
                true => format!("{}<{}>", list(), lang(element)),
                false => self.unboxed_list(element),
            };
        }
        match ty.kind() {
            TypeKind::Uuid => self.import("java.util.UUID"),
            TypeKind::Date => self.import("java.time.LocalDate"),
            TypeKind::Timestamp(_) => self.import("java.time.Instant"),
            TypeKind::Duration(_) => self.import("java.time.Duration"),
            TypeKind::Decimal { .. } => self.import("java.math.BigDecimal"),
            TypeKind::String => self.import("java.lang.String"),
            TypeKind::List(element) | TypeKind::Array(element, _) => {
                format!("{}<{}>", list(), inside(element))
            }
            TypeKind::Map(key, value) => {
                format!("{}<{}, {}>", self.import("java.util.Map"), inside(key), inside(value))
            }
            _ => {
                let class = self.import(&self.names.get(ty).qualified());
                let is_own_view = matches!(ty.kind(), TypeKind::Enum) && ty.size().is_some();
                if role == Role::View && !is_own_view { format!("{class}.View") } else { class }
            }
        }
    }

    pub fn unboxed_list(&self, element: Primitive) -> String {
        self.import(&format!("tuplewire.{}", element.list))
    }

    /// Returns the constant that holds all the values of a plain enum.
    pub fn variants(&self, ty: TypeRef<'_>) -> String {
        let class = self.boxed(ty, Role::Owned);
        self.constant(format!("{class}[]"), format!("{class}.values()"))
    }

    /// Returns the constant that holds the layout of `ty`.
    pub fn layout(&self, ty: TypeRef<'_>) -> String {
        let layouts = self.runtime("Layouts");
        let list = |element, len| {
            let maker = if is_compact(ty) { "compactList" } else { "list" };
            format!("{maker}({}, {len})", self.layout(element))
        };
        let call = match ty.kind() {
            TypeKind::Timestamp(unit) => format!("timestamp({})", unit.per_second()),
            TypeKind::Duration(unit) => format!("duration({})", unit.per_second()),
            TypeKind::Decimal { precision, scale } => format!("decimal({precision}, {scale})"),
            TypeKind::Optional(inner) => format!("optional({})", self.layout(inner)),
            TypeKind::List(element) => list(element, 0),
            TypeKind::Array(element, len) => list(element, len),
            TypeKind::Map(key, value) => {
                format!("map({}, {})", self.layout(key), self.layout(value))
            }
            _ if ty.name() == Some(self.described.name()) => "named(TYPE)".into(),
            TypeKind::Tuple | TypeKind::Enum => {
                format!("named({}.TYPE)", self.boxed(ty, Role::Owned))
            }
            _ => return format!("{layouts}.{}", ty.to_string().to_ascii_uppercase()),
        };
        let classes = [Role::Stored, Role::Owned, Role::View].map(|role| self.boxed(ty, role));
        let java = format!("{}<{}>", self.runtime("Layout"), classes.join(", "));
        self.constant(java, format!("{layouts}.{call}"))
    }
}
