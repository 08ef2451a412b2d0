//! The code of a tuple.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::analysis::has_parts;
use super::types::{self, RustMember, Scope, is_text_or_bytes, number};
use crate::schema::model::{Kind, Position};
use crate::schema::plan::Step;

pub(super) fn generate(scope: Scope<'_>) -> TokenStream {
    let tuple = Tuple { scope, fields: scope.members() };
    let (owned, view) = (scope.item(""), scope.item("View"));
    let (definition, default) = tuple.owned();
    let (parts, parts_impls) = tuple.parts().unwrap_or_default();
    let (view_doc, allowed) = (
        format!(" A [`{owned}`], read in place. Two are equal if their bytes are."),
        scope.type_attributes(),
    );

    let copy = match scope.schema.ty().size() {
        Some(_) => quote!(
            #[inline]
            fn put(&self, slot: &mut [u8]) {
                slot.copy_from_slice(self.bytes);
            }
        ),
        None => quote! {
                #[inline]
                fn encode(&self, writer: &mut v1::Writer<'_>, depth: u32) -> v1::Step {
                writer.copy::<self::#owned>(self.bytes, depth)
            }
        },
    };
    let impls = scope.implementations(&TokenStream::from_iter([
        default,
        tuple.accessors(),
        tuple.type_impl(),
        tuple.decode(),
        scope.owned_from_view(),
        scope.packable(&quote!(), &quote!(#owned), &tuple.encode()),
        scope.packable(&quote!(), &quote!(#view<'_>), &copy),
        parts_impls,
    ]));
    quote! {
        #definition
        #[doc = #view_doc]
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #allowed
        pub struct #view<'a> {
            bytes: &'a [u8],
        }
        #parts
        #impls
    }
}

/// Code is a statement a field, never a chain, so a wide tuple nests no deeper than a narrow one.
struct Tuple<'a> {
    scope: Scope<'a>,
    fields: Vec<RustMember<'a>>,
}

impl<'a> Tuple<'a> {
    /// Returns the fixed-size fields, each with its offset.
    fn fixed(&self) -> impl Iterator<Item = (&RustMember<'a>, Literal)> {
        self.fields.iter().filter_map(|field| match field.member.position {
            Position::Fixed { offset, .. } => Some((field, number(offset))),
            Position::Variable { .. } => None,
        })
    }

    /// Returns the variable fields, each with its index among those.
    fn variable(&self) -> impl Iterator<Item = (&RustMember<'a>, Literal)> {
        self.fields.iter().filter_map(|field| match field.member.position {
            Position::Fixed { .. } => None,
            Position::Variable { index } => Some((field, number(index))),
        })
    }

    /// Returns the definition and, unless it is derived, `Default`.
    fn owned(&self) -> (TokenStream, TokenStream) {
        let (scope, owned) = (self.scope, self.scope.item(""));
        let special = |field| {
            scope.declared_default(field).or_else(|| scope.special_default(field.ty, false))
        };
        let specials: Vec<_> = self.fields.iter().map(special).collect();
        let derives_default = specials.iter().all(Option::is_none);
        let attributes = scope.owned_attributes(derives_default);
        let fields = self.fields.iter().map(|field| {
            let (doc, serde) = (field.attributes(), scope.serde_attributes(field, false));
            let (ident, ty) = (&field.ident, scope.owned(field.ty, false));
            quote!(#doc #serde pub #ident: #ty)
        });
        let (idents, values) = (self.fields.iter().map(|field| &field.ident), specials.into_iter());
        let values = values.map(|special| special.unwrap_or_else(types::default));
        let default = (!derives_default).then(|| {
            quote! {
                impl ::core::default::Default for #owned {
                    fn default() -> Self {
                        Self { #(#idents: #values),* }
                    }
                }
            }
        });
        (quote!(#attributes pub struct #owned { #(#fields),* }), quote!(#default))
    }

    /// Returns the definition and the implementations.
    fn parts(&self) -> Option<(TokenStream, TokenStream)> {
        let (scope, parts) = (self.scope, self.scope.item("Parts"));
        if !has_parts(&scope.schema.set, scope.schema.id) {
            return None;
        }
        let (mut fields, mut parameters, mut bounds) = (Vec::new(), Vec::new(), Vec::new());
        for field in &self.fields {
            let ty = scope.simple_part(field.ty).unwrap_or_else(|| {
                let (parameter, marker) =
                    (format_ident!("P{}", parameters.len()), scope.marker(field.ty));
                bounds.push(quote!(#parameter: ::tuplewire::Encode<#marker>));
                parameters.push(parameter.clone());
                quote!(#parameter)
            });
            let (doc, ident) = (field.attributes(), &field.ident);
            fields.push(quote!(#doc pub #ident: #ty));
        }
        let borrows = self.fields.iter().any(|field| is_text_or_bytes(field.ty));
        let (named, elided) =
            if borrows { (quote!('a,), quote!('_,)) } else { (quote!(), quote!()) };
        let doc = format!(
            " A [`{}`] to pack from borrowed data; each `P` is any `Encode` of its field.",
            scope.item("")
        );
        let allowed = scope.type_attributes();
        let definition = quote! {
            #[doc = #doc]
            #[derive(Clone, Copy, Debug)]
            #allowed
            pub struct #parts<#named #(#parameters),*> { #(#fields),* }
        };
        let generics = if bounds.is_empty() { quote!() } else { quote!(<#(#bounds),*>) };
        Some((
            definition,
            scope.packable(&generics, &quote!(#parts<#elided #(#parameters),*>), &self.encode()),
        ))
    }

    fn accessors(&self) -> TokenStream {
        let (scope, view, shape) =
            (self.scope, self.scope.item("View"), self.scope.schema.decl().shape);
        let (fixed_len, count) = (number(shape.fixed_len), number(shape.variable_count));
        let accessors = self.fields.iter().map(|field @ RustMember { member, ident, ty }| {
            let (doc, result, marker) = (field.attributes(), scope.view(*ty), scope.marker(*ty));
            let read = match member.position {
                Position::Fixed { offset, .. } => {
                    let offset = number(offset);
                    quote!(v1::fixed::<#marker>(self.bytes, #offset))
                }
                Position::Variable { index } => {
                    let index = number(index);
                    quote!(v1::variable::<#marker>(self.bytes, Self::SHAPE, #index))
                }
            };
            quote!(#doc #[inline] pub fn #ident(self) -> #result { #read })
        });
        let shape = (shape.variable_count > 0)
            .then(|| quote!(const SHAPE: v1::Shape = v1::Shape::new(#fixed_len, #count);));
        let borrows = self.fields.iter().any(|field| scope.analysis.view_borrows(field.ty));
        let target = if borrows { quote!(<'a> #view<'a>) } else { quote!(#view<'_>) };
        let shown = self.fields.iter().map(|RustMember { ident, .. }| {
            let name = ident.to_string();
            let name = name.trim_start_matches("r#");
            quote!(fields.field(#name, &Self::#ident(*self));)
        });
        let name = scope.item("").to_string();
        quote! {
            impl #target {
                #shape
                #(#accessors)*
            }
            impl ::core::fmt::Debug for #view<'_> {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    let mut fields = f.debug_struct(#name);
                    #(#shown)*
                    fields.finish()
                }
            }
        }
    }

    fn type_impl(&self) -> TokenStream {
        let scope = self.scope;
        let (owned, view, layout, describe) =
            (scope.item(""), scope.item("View"), scope.layout(), scope.describe(&self.fields));
        let faults: Vec<_> = self
            .fixed()
            .filter(|(field, _)| !field.ty.ty.plain)
            .map(|(field, offset)| {
                let marker = scope.marker(field.ty);
                quote!(faults |= v1::faults::<#marker>(bytes, #offset);)
            })
            .collect();
        let faults_method = match self.fields.len() {
            0 => quote!(
                #[inline]
                fn faults(bytes: &[u8]) -> u64 {
                    v1::choice_faults(bytes, 1)
                }
            ),
            _ if faults.is_empty() => quote!(),
            _ => {
                quote!(#[inline] fn faults(bytes: &[u8]) -> u64 { let mut faults = 0; #(#faults)* faults })
            }
        };
        let fixed_len = number(scope.schema.decl().shape.fixed_len);
        let check = scope.schema.ty().size().is_none().then(|| self.check(!faults.is_empty()));
        quote! {
            impl ::tuplewire::Type for #owned {
                type View<'a> = #view<'a>;
                #layout
                #faults_method
                #check
                #[inline]
                fn read(bytes: &[u8]) -> #view<'_> {
                    #view { bytes: v1::tuple(bytes, #fixed_len) }
                }
                #describe
            }
        }
    }

    /// A small tuple with no other inside it belongs in the loop of its list.
    fn inline(&self) -> TokenStream {
        let is_leaf = |(field, _): (&RustMember<'_>, _)| match field.ty.required().ty.kind {
            Kind::List(element) => field.ty.set.ty(element).scalar,
            kind => matches!(kind, Kind::String | Kind::Bytes),
        };
        if self.fields.len() <= 16 && self.variable().count() <= 2 && self.variable().all(is_leaf) {
            quote!(#[cfg_attr(not(debug_assertions), inline(always))])
        } else {
            quote!(#[inline])
        }
    }

    /// Unrolls the plan that the run-time validator interprets.
    fn check(&self, has_faults: bool) -> TokenStream {
        let decl = self.scope.schema.decl();
        let (mut variable, mut checks) = (self.variable(), Vec::new());
        for step in &decl.plan.steps {
            let count = if let Step::Text { count, .. } = *step { count as usize } else { 1 };
            let run: Vec<_> = variable.by_ref().take(count).collect();
            let ((field, first), (_, last)) = (&run[0], &run[count - 1]);
            let marker = self.scope.marker(field.ty);
            if count == 1 {
                checks.push(quote!(fields.check::<#marker>(#first, depth - 1)));
                continue;
            }
            checks.push(quote!(fields.check_text(#first, #last)));
            let optional = run.iter().filter(|(field, _)| field.ty.ty.is_optional());
            checks.extend(optional.map(|(_, index)| quote!(fields.check_presence(#index))));
        }
        let (fixed_len, count, depth) = (
            number(decl.shape.fixed_len),
            number(decl.shape.variable_count),
            number(decl.plan.depth),
        );
        let inline = self.inline();
        let faults = has_faults.then(|| quote!(&&<Self as ::tuplewire::Type>::faults(bytes) == 0));
        quote! {
            #inline
            fn check(bytes: &[u8], depth: u32) -> bool {
                let v1::Option::Some(fields) = v1::Fields::<#count>::open(bytes, #fixed_len) else { return false };
                let mut valid = depth >= #depth #faults;
                #(valid = valid && #checks;)*
                valid
            }
        }
    }

    fn decode(&self) -> TokenStream {
        let (scope, shape) = (self.scope, self.scope.schema.decl().shape);
        let (owned, view) = (scope.item(""), scope.item("View"));
        let (fixed_len, count) = (number(shape.fixed_len), number(shape.variable_count));
        let table = (shape.variable_count > 0)
            .then(|| quote!(let fields = v1::Fields::<#count>::of(view.bytes, #fixed_len);));
        let fields = self.fields.iter().map(|RustMember { member, ident, ty }| {
            let marker = scope.marker(*ty);
            match member.position {
                Position::Fixed { .. } => {
                    quote!(#ident: v1::own::<#marker, _>(#view::#ident(view)))
                }
                Position::Variable { index } => {
                    let index = number(index);
                    quote!(#ident: fields.own::<#marker, _>(#index))
                }
            }
        });
        let inline = self.inline();
        let argument = if self.fields.is_empty() { quote!(_) } else { quote!(view) };
        quote! {
            impl v1::Decode<Self> for #owned {
                #inline
                fn decode(#argument: #view<'_>) -> Self {
                    #table
                    Self { #(#fields),* }
                }
            }
        }
    }

    /// The method of `Encode` for the owned type, and for the parts, which have the same fields.
    fn encode(&self) -> TokenStream {
        let (scope, decl) = (self.scope, self.scope.schema.decl());
        let puts = self.fixed().map(|(RustMember { ident, ty, .. }, offset)| {
            let marker = scope.marker(*ty);
            quote!(v1::put::<#marker>(slot, #offset, &self.#ident);)
        });
        let slot = if decl.shape.fixed_len == 0 { quote!(_) } else { quote!(slot) };
        if scope.schema.ty().size().is_some() {
            return quote!(#[inline] fn put(&self, #slot: &mut [u8]) { #(#puts)* });
        }
        let ends = self.variable().map(|(RustMember { member, ident, ty }, _)| {
            let (name, marker) = (&*member.name, scope.marker(*ty));
            quote!(writer.field::<#marker>(#name, &self.#ident, depth)?)
        });
        let (fixed_len, depth) = (number(decl.shape.fixed_len), number(decl.plan.depth));
        let inline = self.inline();
        quote! {
            #inline
            fn encode(&self, writer: &mut v1::Writer<'_>, depth: u32) -> v1::Step {
                let depth = v1::enter(depth, #depth)?;
                let start = writer.begin(#fixed_len, |#slot| { #(#puts)* })?;
                let ends = [#(#ends),*];
                writer.end(start, ends)
            }
        }
    }
}
