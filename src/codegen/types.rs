//! Schema types as Rust types.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::analysis::{Analysis, Facts, is_by_value};
use super::names::{self, Names};
use crate::scalar::time::TimeUnit;
use crate::schema::Schema;
use crate::schema::model::{Id, Kind, Member};
use crate::schema::type_ref::TypeRef;

/// The longest array that `Default` and serde know.
const LONGEST_STD_ARRAY: u32 = 32;

pub(super) fn number(value: impl TryInto<u64>) -> Literal {
    Literal::u64_unsuffixed(value.try_into().unwrap_or(u64::MAX))
}

/// The type that code is being generated for.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub(super) schema: &'a Schema,
    pub(super) names: &'a Names,
    pub(super) analysis: &'a Analysis,
    pub(super) serde: bool,
}

/// A field or variant of that type.
pub(super) struct RustMember<'a> {
    pub(super) member: &'a Member,
    pub(super) ident: Ident,
    pub(super) ty: TypeRef<'a>,
}

impl<'a> Scope<'a> {
    pub(super) fn facts(self) -> &'a Facts {
        self.analysis.facts(self.schema.id)
    }

    pub(super) fn item(self, suffix: &str) -> Ident {
        self.names.item(self.schema.id, suffix)
    }

    pub(super) fn members(self) -> Vec<RustMember<'a>> {
        let members = self.schema.decl().members.iter().zip(self.names.members(self.schema.id));
        members
            .map(|(member, ident)| RustMember {
                member,
                ident,
                ty: self.schema.set.with(&member.ty),
            })
            .collect()
    }

    /// The path starts with `self` or `super`, so that nothing can shadow it.
    fn path(self, id: Id, suffix: &str) -> TokenStream {
        let (here, there) = (self.names.module(self.schema.id), self.names.module(id));
        let shared = here.iter().zip(there).take_while(|(a, b)| a == b).count();
        let up = if shared == here.len() {
            vec![quote!(self)]
        } else {
            vec![quote!(super); here.len() - shared]
        };
        let (down, item) =
            (there[shared..].iter().map(|name| names::ident(name)), self.names.item(id, suffix));
        quote!(#(#up::)* #(#down::)* #item)
    }

    fn scalar(self, ty: TypeRef<'_>) -> TokenStream {
        let unit = |unit| match unit {
            TimeUnit::Millis => quote!(::tuplewire::Millis),
            TimeUnit::Micros => quote!(::tuplewire::Micros),
            TimeUnit::Nanos => quote!(::tuplewire::Nanos),
        };
        match ty.ty.kind {
            Kind::Uuid => quote!(::tuplewire::Uuid),
            Kind::Date => quote!(::tuplewire::Date),
            Kind::Timestamp(of) | Kind::Duration(of) => {
                let (unit, is_instant) = (unit(of), matches!(ty.ty.kind, Kind::Timestamp(_)));
                if is_instant {
                    quote!(::tuplewire::Timestamp<#unit>)
                } else {
                    quote!(::tuplewire::Duration<#unit>)
                }
            }
            Kind::Decimal { precision, scale } => {
                let (precision, scale) = (number(precision), number(scale));
                quote!(::tuplewire::Decimal<#precision, #scale>)
            }
            Kind::Tuple(id) | Kind::Enum(id) => self.path(id, ""),
            kind => {
                kind.word().map(names::ident).map_or_else(TokenStream::new, |word| quote!(#word))
            }
        }
    }

    /// Spells a container from the prefix of `alloc`'s names and what is inside.
    fn spell(
        self,
        ty: TypeRef<'_>,
        v1: &TokenStream,
        inside: impl Fn(TypeRef<'_>) -> TokenStream,
    ) -> TokenStream {
        let inner = ty.inner().map(inside);
        match ty.ty.kind {
            Kind::String => quote!(#v1::String),
            Kind::Bytes => quote!(::tuplewire::Bytes),
            Kind::Optional(_) => quote!(#v1::Option<#inner>),
            Kind::List(_) => quote!(#v1::Vec<#inner>),
            Kind::Array(_, len) => {
                let len = number(len);
                quote!([#inner; #len])
            }
            Kind::Map(entry) => {
                let key = self.marker_at(ty.key_and_value(entry)[0], v1);
                quote!(#v1::BTreeMap<#key, #inner>)
            }
            _ => self.scalar(ty),
        }
    }

    fn marker_at(self, ty: TypeRef<'_>, v1: &TokenStream) -> TokenStream {
        self.spell(ty, v1, |inner| self.marker_at(inner, v1))
    }

    /// The `Type` of `ty`, where `v1` is in scope.
    pub(super) fn marker(self, ty: TypeRef<'_>) -> TokenStream {
        self.marker_at(ty, &quote!(v1))
    }

    /// The `Type` of `ty`, anywhere.
    pub(super) fn full_marker(self, ty: TypeRef<'_>) -> TokenStream {
        self.marker_at(ty, &v1())
    }

    pub(super) fn owned(self, ty: TypeRef<'_>, is_payload: bool) -> TokenStream {
        let v1 = v1();
        let unboxed = match ty.ty.kind {
            Kind::Bytes => quote!(#v1::Vec<u8>),
            _ => self.spell(ty, &v1, |inner| self.owned(inner, ty.ty.is_optional())),
        };
        if self.analysis.is_boxed(self.schema.id, ty, is_payload) {
            quote!(#v1::Box<#unboxed>)
        } else {
            unboxed
        }
    }

    pub(super) fn view(self, ty: TypeRef<'_>) -> TokenStream {
        let inner = ty.inner().map(|inner| self.full_marker(inner));
        match ty.ty.kind {
            Kind::String => quote!(&'a str),
            Kind::Bytes => quote!(&'a [u8]),
            Kind::Optional(inner) => {
                let inner = self.view(ty.set.get(inner));
                quote!(::core::option::Option<#inner>)
            }
            Kind::List(_) => quote!(::tuplewire::List<'a, #inner>),
            Kind::Array(_, len) => {
                let len = number(len);
                quote!(::tuplewire::Array<'a, #inner, #len>)
            }
            Kind::Map(entry) => {
                let key = self.full_marker(ty.key_and_value(entry)[0]);
                quote!(::tuplewire::Map<'a, #key, #inner>)
            }
            Kind::Tuple(id) | Kind::Enum(id) if !ty.ty.scalar => {
                let path = self.path(id, "View");
                if self.analysis.facts(id).view_borrows { quote!(#path<'a>) } else { path }
            }
            _ => self.scalar(ty),
        }
    }

    /// The type of a part that is a scalar, text or bytes, optional or not.
    pub(super) fn simple_part(self, ty: TypeRef<'_>) -> Option<TokenStream> {
        (is_by_value(ty) || is_text_or_bytes(ty)).then(|| self.view(ty))
    }

    /// An expression for the default, if `Default` does not give it.
    pub(super) fn special_default(self, ty: TypeRef<'_>, is_payload: bool) -> Option<TokenStream> {
        let Kind::Array(element, len) = ty.ty.kind else { return None };
        let element = match self.special_default(ty.set.get(element), false) {
            None if len <= LONGEST_STD_ARRAY => return None,
            special => special.unwrap_or_else(default),
        };
        Some(match self.analysis.is_boxed(self.schema.id, ty, is_payload) {
            true => quote!(v1::boxed_array(|| #element)),
            false => quote!(::core::array::from_fn(|_| #element)),
        })
    }

    fn serde_way(self, ty: TypeRef<'_>) -> Option<TokenStream> {
        let inner = ty.inner().and_then(|inner| self.serde_way(inner));
        let special = matches!(ty.ty.kind, Kind::Bytes)
            || matches!(ty.ty.kind, Kind::Array(_, len) if len > LONGEST_STD_ARRAY);
        let v1 = v1();
        (special || inner.is_some())
            .then(|| self.spell(ty, &v1, |_| inner.clone().unwrap_or_else(|| quote!(#v1::Same))))
    }

    /// Serde's attributes for a field or variant.
    pub(super) fn serde_attributes(self, member: &RustMember<'_>, is_variant: bool) -> TokenStream {
        if !self.serde {
            return TokenStream::new();
        }
        let (name, v1) = (&*member.member.name, v1());
        let rename = (member.ident.to_string().trim_start_matches("r#") != name)
            .then(|| quote!(#[serde(rename = #name)]));
        let Some(way) = self.serde_way(member.ty) else { return quote!(#rename) };
        let owned = self.owned(member.ty, is_variant);
        let through = |method: &str| {
            format!("{}::{method}", quote!(<#way as #v1::Way<#owned>>)).replace(" :: ", "::")
        };
        let (serialize, deserialize) = (through("serialize"), through("deserialize"));
        let default =
            (member.ty.ty.is_optional() && !is_variant).then(|| quote!(#[serde(default)]));
        quote!(#rename #default #[serde(serialize_with = #serialize, deserialize_with = #deserialize)])
    }
}

pub(super) fn is_text_or_bytes(ty: TypeRef<'_>) -> bool {
    matches!(ty.required().ty.kind, Kind::String | Kind::Bytes)
}

pub(super) fn v1() -> TokenStream {
    quote!(::tuplewire::__private::v1)
}

pub(super) fn default() -> TokenStream {
    quote!(::core::default::Default::default())
}
