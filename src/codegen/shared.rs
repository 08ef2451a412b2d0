//! The items that tuples and enums both get.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::docs;
use super::types::{self, RustMember, Scope, number, v1};
use crate::schema::annotations::Literal as Declared;
use crate::schema::model::Kind;

impl RustMember<'_> {
    /// The doc comment, and the mark of `@deprecated`.
    pub(super) fn attributes(&self) -> TokenStream {
        let doc = docs::attributes(self.member.doc.as_deref());
        let deprecated = self.member.annotations.deprecated.then(|| quote!(#[deprecated]));
        quote!(#doc #deprecated)
    }
}

impl Scope<'_> {
    /// Lets generated code use what is deprecated. Other schemas get no such line, so that their
    /// code compiles under `forbid(deprecated)`.
    fn allow_deprecated(self) -> Option<TokenStream> {
        self.facts().reaches_deprecated.then(|| quote!(#[allow(deprecated)]))
    }

    /// What the owned type, the view and the parts all have: the mark of `@deprecated`, and leave
    /// for what the schema's author chose in names, sizes, nesting and comments.
    pub(super) fn type_attributes(self) -> TokenStream {
        let deprecated = self.schema.ty().is_deprecated().then(|| quote!(#[deprecated]));
        let allow_deprecated = self.allow_deprecated();
        quote! {
            #deprecated
            #allow_deprecated
            #[allow(dead_code, missing_docs, unreachable_pub, rustdoc::all, clippy::pedantic)]
            #[allow(clippy::doc_lazy_continuation, clippy::enum_variant_names, clippy::type_complexity)]
            #[allow(clippy::large_enum_variant, clippy::upper_case_acronyms, clippy::vec_box)]
        }
    }

    /// An expression for the default that the schema gives a field, unless `Default` gives the same.
    pub(super) fn declared_default(self, field: &RustMember<'_>) -> Option<TokenStream> {
        let (literal, _) = field.member.annotations.default.as_ref()?;
        let is_empty = matches!(literal, Declared::Brackets | Declared::Braces);
        let value = match literal {
            Declared::Null => return None,
            _ if is_empty && !field.ty.ty.is_optional() => return None,
            // In `{}` every field has its default, as in the tuple's own `Default`.
            _ if is_empty => {
                let default = types::default();
                quote!(v1::Option::Some(#default))
            }
            _ => {
                let bytes = Literal::byte_string(&field.member.default.as_ref()?.bytes);
                let marker = self.marker(field.ty);
                quote!(v1::own::<#marker, _>(<#marker as ::tuplewire::Type>::read(#bytes)))
            }
        };
        Some(value)
    }

    /// The doc comment, derives and attributes of the owned type.
    pub(super) fn owned_attributes(self, derives_default: bool) -> TokenStream {
        let (facts, v1, allowed) = (self.facts(), v1(), self.type_attributes());
        let doc = docs::attributes(self.schema.decl().doc.as_deref());
        let copy = facts.is_copy.then(|| quote!(Copy,));
        let default = derives_default.then(|| quote!(Default,));
        let eq = (!facts.has_floats).then(|| quote!(Eq, Hash,));
        let ord = self.schema.ty().ty.scalar.then(|| quote!(PartialOrd, Ord,));
        let serde = self.serde.then(|| {
            quote! {
                #[derive(#v1::serde::Serialize, #v1::serde::Deserialize)]
                #[serde(crate = "::tuplewire::__private::v1::serde")]
            }
        });
        quote!(#doc #[derive(Clone, #copy Debug, #default PartialEq, #eq #ord)] #serde #allowed)
    }

    /// The constants of `Type` that differ from their defaults.
    pub(super) fn layout(self) -> TokenStream {
        let ty = self.schema.ty().ty;
        let size = ty.size().map(number).map_or(quote!(None), |size| quote!(Some(#size)));
        let depth = number(self.facts().depth);
        let plain = ty.plain.then(|| {
            quote!(
                const PLAIN: bool = true;
            )
        });
        let scalar = ty.scalar.then(|| {
            quote!(
                const SCALAR: bool = true;
            )
        });
        quote! {
            const SIZE: v1::Option<usize> = v1::Option::#size;
            const DEPTH: u32 = #depth;
            #plain
            #scalar
        }
    }

    pub(super) fn describe(self, members: &[RustMember<'_>]) -> TokenStream {
        let members = members.iter().map(|RustMember { member, ty, .. }| {
            let (name, marker) = (&*member.name, self.marker(*ty));
            if ty.ty.kind == Kind::Bare {
                quote!(v1::Member::bare(#name))
            } else {
                quote!(v1::Member::of::<#marker>(#name))
            }
        });
        let form = if matches!(self.schema.ty().ty.kind, Kind::Enum(_)) {
            quote!(variants)
        } else {
            quote!(tuple)
        };
        quote! {
            fn describe() -> v1::Description {
                const MEMBERS: &[v1::Member] = &[#(#members),*];
                v1::Description::#form::<Self>(MEMBERS)
            }
        }
    }

    /// `Encode` and `Pack` for `source`, one of the forms of this type.
    pub(super) fn packable(
        self,
        generics: &TokenStream,
        source: &TokenStream,
        method: &TokenStream,
    ) -> TokenStream {
        let owned = self.item("");
        quote! {
            impl #generics ::tuplewire::Encode<self::#owned> for #source {
                #method
            }
            impl #generics ::tuplewire::Pack for #source {
                type Message = self::#owned;
            }
        }
    }

    /// `From<View>` for the owned type.
    pub(super) fn owned_from_view(self) -> TokenStream {
        let (owned, view) = (self.item(""), self.view(self.schema.ty()));
        let lifetime = self.facts().view_borrows.then(|| quote!(<'a>));
        quote! {
            impl #lifetime ::core::convert::From<#view> for #owned {
                #[inline]
                fn from(view: #view) -> Self {
                    v1::own::<Self, Self>(view)
                }
            }
        }
    }

    /// Puts `impls` and that of `Message` in a block where `v1` is in scope.
    pub(super) fn implementations(self, impls: &TokenStream) -> TokenStream {
        let (owned, v1, name, canonical) =
            (self.item(""), v1(), self.schema.name(), self.schema.canonical());
        let fingerprint = Literal::byte_string(&self.schema.fingerprint().to_bytes());
        let annotated = self.schema.annotated().ok().filter(|text| *text != canonical);
        let annotated = annotated.map(|text| quote!(const __ANNOTATED: &'static str = #text;));
        let allow_deprecated = self.allow_deprecated();
        quote! {
            #allow_deprecated
            #[allow(dead_code, missing_docs, unreachable_pub, rustdoc::all, clippy::pedantic)]
            #[allow(clippy::doc_lazy_continuation, clippy::redundant_closure, clippy::type_complexity)]
            #[allow(clippy::len_without_is_empty, clippy::new_ret_no_self, clippy::wrong_self_convention)]
            #[allow(clippy::inherent_to_string, clippy::octal_escapes, clippy::should_implement_trait)]
            const _: () = {
                use #v1;
                impl ::tuplewire::Message for #owned {
                    const NAME: &'static str = #name;
                    const FINGERPRINT: ::tuplewire::Fingerprint = ::tuplewire::Fingerprint::from_bytes(*#fingerprint);
                    const CANONICAL: &'static str = #canonical;
                    #annotated
                }
                #impls
            };
        }
    }
}
