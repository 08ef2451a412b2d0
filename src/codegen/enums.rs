//! The code of an enum.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::analysis::has_parts;
use super::types::{self, RustMember, Scope, number};
use crate::schema::model::Kind;

pub(super) fn generate(scope: Scope<'_>) -> TokenStream {
    let this = Enum { scope, variants: scope.members() };
    let (definition, default) = this.owned();
    let (others, impls) = if scope.schema.ty().ty.scalar {
        (quote!(), this.bare_impls())
    } else {
        this.with_payloads()
    };
    let impls = scope.implementations(&quote!(#default #impls));
    quote!(#definition #others #impls)
}

fn is_bare(variant: &RustMember<'_>) -> bool {
    variant.ty.ty.kind == Kind::Bare
}

struct Enum<'a> {
    scope: Scope<'a>,
    variants: Vec<RustMember<'a>>,
}

impl Enum<'_> {
    /// Lists the variants, each with the attributes and the payload's type that `form` gives.
    fn list(
        &self,
        form: impl Fn(usize, &RustMember<'_>) -> (TokenStream, TokenStream),
    ) -> TokenStream {
        let variants = self.variants.iter().enumerate().map(|(index, variant)| {
            let (doc, ident, (attributes, payload)) =
                (variant.attributes(), &variant.ident, form(index, variant));
            if is_bare(variant) {
                quote!(#doc #attributes #ident)
            } else {
                quote!(#doc #attributes #ident(#payload))
            }
        });
        quote!({ #(#variants),* })
    }

    /// Returns the definition and, unless it is derived, `Default`: the first
    /// variant without a payload, or else one that has a finite value.
    fn owned(&self) -> (TokenStream, TokenStream) {
        let (scope, owned) = (self.scope, self.scope.item(""));
        let bare = self.variants.iter().position(is_bare);
        let attributes = scope.owned_attributes(bare.is_some());
        let variants = self.list(|index, variant| {
            let (default, serde) = (
                (bare == Some(index)).then(|| quote!(#[default])),
                scope.serde_attributes(variant, true),
            );
            (quote!(#default #serde), scope.owned(variant.ty, true))
        });
        let RustMember { ident, ty, .. } = &self.variants[scope.schema.decl().finite_variant];
        let payload = scope.special_default(*ty, true).unwrap_or_else(types::default);
        let default = bare.is_none().then(|| {
            quote! {
                impl ::core::default::Default for #owned {
                    fn default() -> Self {
                        Self::#ident(#payload)
                    }
                }
            }
        });
        (quote!(#attributes pub enum #owned #variants), quote!(#default))
    }

    /// An enum without payloads is its own view.
    fn bare_impls(&self) -> TokenStream {
        let (scope, owned, count) = (self.scope, self.scope.item(""), number(self.variants.len()));
        let (layout, describe, read) =
            (scope.layout(), scope.describe(&self.variants), self.read(&owned));
        let put = quote!(
            #[inline]
            fn put(&self, slot: &mut [u8]) {
                v1::put_index(slot, *self as usize);
            }
        );
        let packable = scope.packable(&quote!(), &quote!(#owned), &put);
        quote! {
            impl ::tuplewire::Type for #owned {
                type View<'a> = Self;
                #layout
                #[inline]
                fn faults(bytes: &[u8]) -> u64 {
                    v1::choice_faults(bytes, #count)
                }
                #read
                #describe
            }
            impl v1::Decode<Self> for #owned {
                #[inline]
                fn decode(view: Self) -> Self {
                    view
                }
            }
            #packable
        }
    }

    fn is_lazy(&self, variant: &RustMember<'_>) -> bool {
        self.scope.analysis.is_lazy(self.scope.schema.id, variant.ty)
    }

    fn read(&self, view: &Ident) -> TokenStream {
        let arms = self.variants.iter().enumerate().map(|(index, variant)| {
            let (index, ident, marker) = (number(index), &variant.ident, self.scope.marker(variant.ty));
            match variant {
                _ if is_bare(variant) => quote!((#index, _) => #view::#ident),
                _ if self.is_lazy(variant) => quote!((#index, payload) => #view::#ident(v1::lazy(payload))),
                _ => quote!((#index, payload) => #view::#ident(<#marker as ::tuplewire::Type>::read(payload))),
            }
        });
        let count = number(self.variants.len());
        quote! {
            #[inline]
            fn read(bytes: &[u8]) -> <Self as ::tuplewire::Type>::View<'_> {
                match v1::variant(bytes, #count) {
                    #(#arms,)*
                    _ => v1::no_variant(),
                }
            }
        }
    }

    /// Returns the view and the parts, and all implementations.
    fn with_payloads(&self) -> (TokenStream, TokenStream) {
        let scope = self.scope;
        let (owned, view, parts, allowed) =
            (scope.item(""), scope.item("View"), scope.item("Parts"), scope.type_attributes());
        let (named, elided) = if scope.facts().view_borrows {
            (quote!(<'a>), quote!(<'_>))
        } else {
            (quote!(), quote!())
        };
        let variants = self.list(|_, variant| {
            let marker = scope.full_marker(variant.ty);
            (
                quote!(),
                if self.is_lazy(variant) {
                    quote!(::tuplewire::Lazy<'a, #marker>)
                } else {
                    scope.view(variant.ty)
                },
            )
        });
        let doc = format!(" A [`{owned}`], read in place.");
        let mut types = quote!(#[doc = #doc] #[derive(Clone, Copy, Debug, PartialEq)] #allowed pub enum #view #named #variants);
        let encode = self.encode();
        let mut impls = TokenStream::from_iter([
            self.type_impl(&quote!(#view #named)),
            self.decode(&quote!(#view #elided)),
            scope.owned_from_view(),
            scope.packable(&quote!(), &quote!(#owned), &encode),
            scope.packable(&quote!(), &quote!(#view #elided), &encode),
        ]);
        if has_parts(&scope.schema.set, scope.schema.id) {
            let variants = self.list(|_, variant| {
                let marker = scope.full_marker(variant.ty);
                (
                    quote!(),
                    scope
                        .simple_part(variant.ty)
                        .unwrap_or_else(|| quote!(&'a dyn ::tuplewire::Encode<#marker>)),
                )
            });
            let doc = format!(" A [`{owned}`] to pack from borrowed data.");
            types.extend(quote!(#[doc = #doc] #[derive(Clone, Copy)] #[allow(missing_debug_implementations)] #allowed pub enum #parts<'a> #variants));
            impls.extend(scope.packable(&quote!(), &quote!(#parts<'_>), &encode));
        }
        (types, impls)
    }

    fn type_impl(&self, view: &TokenStream) -> TokenStream {
        let (scope, owned, count) = (self.scope, self.scope.item(""), number(self.variants.len()));
        let (layout, describe, read) =
            (scope.layout(), scope.describe(&self.variants), self.read(&scope.item("View")));
        let checks = self.variants.iter().enumerate().map(|(index, variant)| {
            let (index, marker) = (number(index), scope.marker(variant.ty));
            let check = if is_bare(variant) {
                quote!(payload.is_empty())
            } else {
                quote!(v1::check_payload::<#marker>(payload, depth))
            };
            quote!((#index, payload) => #check)
        });
        quote! {
            impl ::tuplewire::Type for #owned {
                type View<'a> = #view;
                #layout
                #[inline]
                fn check(bytes: &[u8], depth: u32) -> bool {
                    match v1::variant(bytes, #count) {
                        #(#checks,)*
                        _ => false,
                    }
                }
                #read
                #describe
            }
        }
    }

    fn decode(&self, view_type: &TokenStream) -> TokenStream {
        let (owned, view) = (self.scope.item(""), self.scope.item("View"));
        let arms = self.variants.iter().map(|variant| {
            let (ident, marker) = (&variant.ident, self.scope.marker(variant.ty));
            let payload =
                if self.is_lazy(variant) { quote!(payload.get()) } else { quote!(payload) };
            match is_bare(variant) {
                true => quote!(#view::#ident => Self::#ident),
                false => {
                    quote!(#view::#ident(payload) => Self::#ident(v1::own::<#marker, _>(#payload)))
                }
            }
        });
        quote! {
            impl v1::Decode<Self> for #owned {
                #[inline]
                fn decode(view: #view_type) -> Self {
                    match view { #(#arms),* }
                }
            }
        }
    }

    /// The method of `Encode` for the owned type, the view and the parts alike.
    fn encode(&self) -> TokenStream {
        let count = number(self.variants.len());
        let arms = self.variants.iter().enumerate().map(|(index, variant)| {
            let (index, ident, name, marker) = (number(index), &variant.ident, &*variant.member.name, self.scope.marker(variant.ty));
            match is_bare(variant) {
                true => quote!(Self::#ident => writer.bare(#index, #count)),
                false => quote!(Self::#ident(payload) => writer.variant::<#marker>(#index, #count, #name, payload, depth)),
            }
        });
        quote! {
            #[inline]
            fn encode(&self, writer: &mut v1::Writer<'_>, depth: u32) -> v1::Step {
                match self { #(#arms),* }
            }
        }
    }
}
