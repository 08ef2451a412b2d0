//! The items that tuples and enums both get. All text here is whole lines.

use super::docs;
use super::types::{DEFAULT, RustMember, Scope, V2, bytes_literal, literal};
use crate::schema::annotations::Literal;

/// Leave for what the schema's author chose in names, sizes, nesting and comments.
const ALLOWED: &str = "dead_code, missing_docs, unreachable_pub, rustdoc::all, clippy::pedantic, \
                       clippy::doc_lazy_continuation, clippy::type_complexity";
const ALLOWED_IN_TYPES: &str = "clippy::enum_variant_names, clippy::large_enum_variant, \
                                clippy::upper_case_acronyms, clippy::vec_box";
const ALLOWED_IN_IMPLS: &str = "clippy::len_without_is_empty, clippy::new_ret_no_self, \
                                clippy::wrong_self_convention, clippy::inherent_to_string, \
                                clippy::should_implement_trait, clippy::redundant_closure";

/// Returns `head`, and then `lines` between braces.
pub(super) fn block(head: &str, lines: impl IntoIterator<Item = String>) -> String {
    let body: String = lines.into_iter().collect();
    let body: String = body.lines().flat_map(|line| ["    ", line, "\n"]).collect();
    format!("{head} {{\n{body}}}\n")
}

pub(super) fn listed(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn line_if(condition: bool, line: &str) -> &str {
    if condition { line } else { "" }
}

impl RustMember<'_> {
    /// The doc comment, and the mark of `@deprecated`.
    pub(super) fn attributes(&self) -> String {
        docs::comment(self.member.doc.as_deref())
            + line_if(self.member.annotations.deprecated, "#[deprecated]\n")
    }
}

impl Scope<'_> {
    /// Other schemas get no leave to use what is deprecated, so that their code compiles under
    /// `forbid(deprecated)`.
    fn allowed(self, more: &str) -> String {
        let deprecated = line_if(self.facts().reaches_deprecated, "deprecated, ");
        format!("#[allow({deprecated}{ALLOWED}, {more})]\n")
    }

    /// What the owned type, the view and the parts all have after their doc comment.
    pub(super) fn type_attributes(self, derives: &str) -> String {
        let deprecated = line_if(self.schema.ty().is_deprecated(), "#[deprecated]\n");
        format!("#[derive({derives})]\n{deprecated}{}", self.allowed(ALLOWED_IN_TYPES))
    }

    /// The doc comment, derives and attributes of the owned type.
    pub(super) fn owned_attributes(self, derives_default: bool) -> String {
        let (facts, decl) = (self.facts(), self.schema.decl());
        let derives = [
            "Clone, ",
            line_if(facts.is_copy, "Copy, "),
            "Debug, ",
            line_if(derives_default, "Default, "),
            "PartialEq",
            line_if(!facts.has_floats, ", Eq, Hash"),
            line_if(self.schema.ty().ty.scalar, ", PartialOrd, Ord"),
        ];
        let serde = format!(
            "#[derive({V2}::serde::Serialize, {V2}::serde::Deserialize)]\n\
             #[serde(crate = \"{V2}::serde\")]\n"
        );
        docs::comment(decl.doc.as_deref())
            + &self.type_attributes(&derives.concat())
            + line_if(self.config.serde, &serde)
            + &self.config.attributes(decl, None)
    }

    /// The doc comment and attributes of a member of the owned type.
    pub(super) fn member_attributes(self, member: &RustMember<'_>, is_variant: bool) -> String {
        member.attributes()
            + &self.serde_attribute(member, is_variant)
            + &self.config.attributes(self.schema.decl(), Some(&member.member.name))
    }

    /// An expression for the default that the schema gives a field, unless `Default` gives the same.
    pub(super) fn declared_default(self, field: &RustMember<'_>) -> Option<String> {
        let (literal, _) = field.member.annotations.default.as_ref()?;
        let is_empty = matches!(literal, Literal::Brackets | Literal::Braces);
        match literal {
            Literal::Null => None,
            _ if is_empty && !field.ty.ty.is_optional() => None,
            // In `{}` every field has its default, as in the tuple's own `Default`.
            _ if is_empty => Some(format!("v2::Option::Some({DEFAULT})")),
            _ => {
                let bytes = bytes_literal(&field.member.default.as_ref()?.bytes);
                Some(format!("v2::stored_default::<{}, _>({bytes})", self.marker(field.ty)))
            }
        }
    }

    /// `Default` for the owned type, where it cannot be derived.
    pub(super) fn default_impl(self, value: String) -> String {
        let head = format!("impl ::core::default::Default for {}", self.item(""));
        block(&head, [block("fn default() -> Self", [value])])
    }

    fn fingerprint(self) -> String {
        let bytes = bytes_literal(&self.schema.fingerprint().to_bytes());
        format!("::tuplewire::Fingerprint::from_bytes(*{bytes})")
    }

    /// Stops the build unless the type at `path` is this one.
    pub(super) fn same_fingerprint(self, path: &str) -> String {
        let message = format!("the extern path of `{}` has another version", self.schema.name());
        format!(
            "const _: () = ::core::assert!({V2}::is_version::<{path}>({}), {});\n",
            self.fingerprint(),
            literal(&message),
        )
    }

    /// Puts `impls` and that of `Message` in a block where `v2` is in scope. `forms` names the
    /// view and the parts for `v2::message!`.
    pub(super) fn implementations(self, impls: String, forms: &str) -> String {
        let text = |name, text| format!("const {name}: &'static str = {};\n", literal(text));
        let (canonical, annotated) = (self.schema.canonical(), self.schema.annotated().ok());
        let annotated = annotated.as_deref().filter(|text| *text != canonical);
        let message = [
            format!("self::{}{forms};\n", self.item("")),
            text("NAME", self.schema.name()),
            format!("const FINGERPRINT: ::tuplewire::Fingerprint = {};\n", self.fingerprint()),
            text("CANONICAL", &canonical),
            annotated.map(|annotated| text("__ANNOTATED", annotated)).unwrap_or_default(),
        ];
        let items = [format!("use {V2};\n"), impls, block("v2::message!", message)];
        format!("{}{};\n", self.allowed(ALLOWED_IN_IMPLS), block("const _: () =", items).trim_end())
    }
}
