//! Structs, newtypes, and the tuples that Rust tuples and variants with fields become.

use proc_macro2::{Literal, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Error, Fields, Ident, Result};

use crate::members::{self, Field, FieldList};
use crate::names::TypeName;
use crate::options::Options;
use crate::{Output, outline};

pub fn numbers(count: usize) -> Vec<Literal> {
    (0..count).map(Literal::usize_unsuffixed).collect()
}

pub fn locals(count: usize) -> Vec<Ident> {
    (0..count).map(|index| format_ident!("__field{index}")).collect()
}

/// Defines the view of `tuple`, and returns the declaration.
fn declare(
    output: &mut Output<'_>,
    (tuple, name): (&Ident, &TypeName),
    options: &Options,
    fields: &[Field],
) -> Result<TokenStream> {
    let members: Vec<_> = fields.iter().map(|field| &field.member).collect();
    let outline = outline::declare(output, name, options, false, &members)?;
    let Output { root, v2, visibility, allowed, code, .. } = output;
    let (rust, view, count) = (name.rust(), name.view(), Literal::usize_unsuffixed(fields.len()));
    let doc = format!("A `{}`, read in place. Two are equal if their bytes are.", name.full);
    code.extend(quote! {
        #[doc = #doc]
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #allowed
        #visibility struct #view<'a> { checked: #v2::Checked<'a, #tuple> }
    });
    let accessors = fields.iter().zip(numbers(fields.len())).map(|(field, index)| {
        let Field { member, method, visibility, .. } = field;
        let (attributes, name, marker) = (member.attributes(), &member.name, &member.marker);
        quote! {
            #attributes
            #visibility fn #method -> <#marker as #root::Type>::View<'a> = #index #name: #marker;
        }
    });
    Ok(quote! {
        #outline
        #v2::tuple! {
            #rust = #tuple, #view<'a>, levels __MEASURE.levels, count #count;
            #(#accessors)*
        }
    })
}

pub fn message(
    output: &mut Output<'_>,
    name: &TypeName,
    options: &Options,
    fields: &Fields,
) -> Result<()> {
    let FieldList { fields, skipped } =
        FieldList::of(output, name, fields, options.rename_all, false)?;
    let declaration = declare(output, (output.ident, name), options, &fields)?;
    let (Output { ident, v2, .. }, view) = (&*output, name.view());
    let (indexes, accesses) = (numbers(fields.len()), fields.iter().map(|field| &field.access));
    let (accesses, locals): (Vec<_>, _) = (accesses.collect(), locals(fields.len()));
    let numbered = quote!(#(#indexes #accesses),*);
    let message = outline::message(output, name, &quote!(, from #view<'a>));
    let items = quote! {
        #declaration
        #v2::encode_fields! { [] #ident as #ident { #numbered } }
        #v2::decode_fields! {
            [] #ident as #ident { #(#indexes #locals take[?]),* } => Self { #(#accesses: #locals,)* #(#skipped),* },
            reuses { #numbered } resets { #(#skipped),* }
        }
        #message
    };
    output.block(&items);
    Ok(())
}

/// Declares a tuple whose owned value is a Rust tuple, and returns its `Type`.
pub fn anonymous(
    output: &mut Output<'_>,
    name: &TypeName,
    options: &Options,
    fields: &[Field],
) -> Result<Ident> {
    let tuple = output.marker();
    let declaration = declare(output, (&tuple, name), options, fields)?;
    let (Output { root, v2, .. }, indexes) = (&*output, numbers(fields.len()));
    let items: Vec<_> = (0..fields.len()).map(|index| format_ident!("__P{index}")).collect();
    let locals = locals(fields.len());
    let markers: Vec<_> = fields.iter().map(|field| &field.member.marker).collect();
    let items = quote! {
        #declaration
        #v2::encode_fields! {
            [#(#items: #root::Encode<#markers>),*] (#(#items,)*) as #tuple { #(#indexes #indexes),* }
        }
        #v2::decode_fields! {
            [#(#items: #v2::Decode<#markers>),*] (#(#items,)*) as #tuple { #(#indexes #locals take[?]),* }
            => (#(#locals,)*), reuses { #(#indexes #indexes),* } resets {}
        }
        impl #v2::Described for #tuple {
            const OUTLINE: #v2::Outline = __OUTLINE;
            type Viewed = Self;
        }
    };
    output.block(&items);
    Ok(tuple)
}

fn mentions(tokens: TokenStream, owner: &Ident) -> bool {
    let mut is_inside_path = false;
    tokens.into_iter().any(|tree| {
        let found = match &tree {
            TokenTree::Ident(ident) => ident == "Self" || ident == owner && !is_inside_path,
            TokenTree::Group(group) => mentions(group.stream(), owner),
            _ => false,
        };
        is_inside_path = matches!(&tree, TokenTree::Punct(mark) if mark.as_char() == ':');
        found
    })
}

/// A newtype is stored as what it holds, and has no name in the schema.
pub fn newtype(output: &mut Output<'_>, name: &TypeName, fields: &Fields) -> Result<()> {
    let span = output.ident.span();
    let (ty, marker) = members::payload(output, fields, &|| name.inside("0", "_0", &[], span))?;
    if mentions(ty.to_token_stream(), output.ident) {
        let message =
            "a newtype has no name in the schema, so it cannot hold itself; name its field";
        return Err(Error::new_spanned(ty, message));
    }
    let Output { ident, v2, .. } = &*output;
    let items = quote!(#v2::newtype!(#ident as #marker););
    output.block(&items);
    Ok(())
}
