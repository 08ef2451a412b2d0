//! Java classes from schemas: one file for each tuple and enum. `docs/java.md` is the manual.
//!
//! The code calls only `tuplewire.internal.v1` of `bindings/java/runtime`, which holds the rules of
//! the format. Its private names contain a `$` or end in `_`, so no schema's name can hide them.

mod builder;
mod class;
mod enums;
mod folder;
mod names;
mod text;
mod tuples;
mod types;

use std::path::Path;

use tuplewire::dynamic::{TypeKind, TypeRef};
use tuplewire::{Registry, Schema};

use self::class::Class;
use self::folder::File;
use self::names::Names;
pub use self::names::package;
use crate::failure::{Failure, Result, Status};

// A method has at most 64 KiB of code. These keep the longest of each class below that.
const MOST_FIELDS: usize = 1000;
const MOST_VARIANTS: usize = 2500;
const MOST_LAYOUTS: usize = 2500;
const MOST_DEFAULT_BYTES: usize = 16 << 20;

/// Writes a class for each type of the schema files under `root`, or nothing if any is refused.
pub fn write(
    registry: &Registry,
    package: &str,
    renames: &[(String, String)],
    root: &Path,
) -> Result {
    let schemas = &registry.current()?;
    if schemas.is_empty() {
        return Err(Failure::usage("no schema file declares a type"));
    }
    refuse_all(schemas.iter().filter_map(too_large).collect())?;
    let names = Names::of(schemas, package, renames)?;
    let mut plain = types::PlainTypes::default();
    let mut files = Vec::new();
    for schema in schemas {
        let class = Class::new(schema, &names);
        let code = match schema.ty().kind() {
            TypeKind::Tuple => tuples::generate(&class, plain.has(schema.ty())),
            _ if has_payloads(schema.ty()) => enums::with_payloads(&class),
            _ => enums::without_payloads(&class),
        };
        if class.layout_count() > MOST_LAYOUTS {
            let found = class.layout_count();
            return Err(Failure::usage(refusal(schema, "different types", MOST_LAYOUTS, found)));
        }
        files.push(File { schema, names: class.own, text: class.file(&code) });
    }
    folder::update(root, package, &files)
}

fn has_payloads(ty: TypeRef<'_>) -> bool {
    matches!(ty.kind(), TypeKind::Enum) && types::member_types(ty).next().is_some()
}

fn too_large(schema: &Schema) -> Option<String> {
    let ty = schema.ty();
    let defaults = ty.members().filter_map(|member| member.default());
    [
        match ty.kind() {
            TypeKind::Tuple => ("fields", MOST_FIELDS, ty.members().len()),
            _ => ("variants", MOST_VARIANTS, ty.members().len()),
        },
        ("bytes of defaults", MOST_DEFAULT_BYTES, defaults.map(|it| it.encoded().len()).sum()),
    ]
    .into_iter()
    .find(|(_, most, found)| found > most)
    .map(|(what, most, found)| refusal(schema, what, most, found))
}

fn refusal(schema: &Schema, what: &str, most: usize, found: usize) -> String {
    format!("`{}` has {found} {what}, but a Java class has room for {most}", schema.name())
}

fn refuse_all(messages: Vec<String>) -> Result {
    match messages.is_empty() {
        true => Ok(()),
        false => Err(Failure { messages, ..Failure::silent(Status::Usage) }),
    }
}
