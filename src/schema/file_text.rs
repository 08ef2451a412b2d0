//! Schemas as a schema file for people to read.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::Schema;
use super::model::{Id, Kind, TypeSet};
use crate::error::{Error, fail};
use crate::name::Name;

impl Schema {
    /// Returns a schema file that declares `schemas` and every type that they reach, in the order
    /// of their names, with their doc comments, defaults and annotations.
    ///
    /// ```
    /// /// A place.
    /// #[derive(tuplewire::Message)]
    /// struct Point {
    ///     #[tuplewire(default = 1)]
    ///     x: i32,
    /// }
    ///
    /// let text = tuplewire::Schema::file_text(&[tuplewire::Schema::of::<Point>()?])?;
    /// assert_eq!(text, "/// A place.\ntuple Point {\n    x: i32 = 1,\n}\n");
    /// # Ok::<(), tuplewire::Error>(())
    /// ```
    ///
    /// # Errors
    /// Fails if two different types have one name, or if schema files disagree on annotations.
    pub fn file_text(schemas: &[Self]) -> Result<String, Error> {
        let mut found = BTreeMap::new();
        for schema in schemas {
            schema.annotated()?;
            let set = &*schema.set;
            for id in set.reached(schema.id) {
                let name = &set.decl(id).name;
                let (other_set, other) = *found.entry(name).or_insert((set, id));
                if other_set.annotated_line(other) != set.annotated_line(id) {
                    return Err(fail!(Schema, "expected one type named {name}, found two"));
                }
            }
        }
        Ok(found.values().map(|&(set, id)| declaration(set, id)).collect::<Vec<_>>().join("\n"))
    }
}

fn comment(doc: Option<&str>, indent: &str, text: &mut String) {
    for line in doc.into_iter().flat_map(str::lines) {
        text.extend([indent, "///", if line.is_empty() { "" } else { " " }, line, "\n"]);
    }
}

fn declaration(set: &TypeSet, id: Id) -> String {
    let (decl, mut text) = (set.decl(id), String::new());
    let keyword = if matches!(set.ty(id).kind, Kind::Enum(_)) { "enum" } else { "tuple" };
    comment(decl.doc.as_deref(), "", &mut text);
    decl.annotations.write_prefix(true, &mut text);
    if text.ends_with(' ') {
        text.replace_range(text.len() - 1.., "\n");
    }
    text.extend([keyword, " ", &decl.name, " {\n"]);
    for member in &decl.members {
        comment(member.doc.as_deref(), "    ", &mut text);
        text += "    ";
        member.annotations.write_prefix(false, &mut text);
        // Writing to a `String` cannot fail.
        let _ = write!(text, "{}", Name(&member.name));
        if member.ty.kind != Kind::Bare {
            let _ = write!(text, ": {}", set.with(&member.ty));
        }
        if let Some((literal, _)) = &member.annotations.default {
            let _ = write!(text, " = {literal}");
        }
        text += ",\n";
    }
    text + "}\n"
}
