//! What a class tells the runtime about its type: names, canonical text, annotations and defaults.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::class::Class;
use super::text::literal;
use crate::model::Type;

/// Returns the expression that makes the class's `Identity`.
pub fn identity(class: &Class<'_>) -> String {
    let Type { schema, ty, evolution, .. } = class.described;
    let names: Vec<_> = ty.members().map(|member| member.name()).collect();
    let mut code = format!(
        "new {}({}.class, {},\n\t0x{}L, {},\n\t{})",
        class.runtime("Identity"),
        class.own.class,
        literal(schema.name()),
        schema.fingerprint(),
        class.string(&names.join("\n")),
        class.string(&schema.canonical()),
    );
    let locked = evolution.versions.iter().map(|version| version.canonical().to_string()).collect();
    for (method, text) in [("notes", notes(class.described)), ("locked", locked)] {
        if !text.is_empty() {
            code += &format!("\n\t.{method}({})", class.string(&text));
        }
    }
    code
}

/// Returns the lines that the runtime's `Declaration` reads.
fn notes(described: &Type<'_>) -> String {
    let evolution = &described.evolution;
    let mut lines = String::new();
    let mut note = |key: &str, words: &[&str]| {
        if !words.is_empty() {
            lines += &format!("{key}\t{}\n", words.join("\t"));
        }
    };
    note("was", &evolution.former_names);
    note("removed", &evolution.removed_names);
    if let Some(index) = evolution.other {
        note("other", &[&index.to_string()]);
    }
    if described.ty.is_frozen() {
        note("frozen", &["true"]);
    }
    for member in &evolution.members {
        note(&format!("was {}", member.index), &member.former_names);
        if let Some(encoded) = member.default {
            note(&format!("default {}", member.index), &[&BASE64_STANDARD.encode(encoded)]);
        }
    }
    lines
}
