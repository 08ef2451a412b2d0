//! Declarations as the text of a schema file.

use super::model::{Declaration, Id, Kind, Member, Type};
use super::names;

const INDENT: &str = "    ";

/// Writes declarations, leaving a namespace off the names that lie in it.
pub struct Renderer<'a> {
    declarations: &'a [Declaration],
    namespace: Option<&'a str>,
}

impl<'a> Renderer<'a> {
    pub fn new(declarations: &'a [Declaration], namespace: Option<&'a str>) -> Self {
        Self { declarations, namespace }
    }

    /// Returns a whole file, and the line on which each of `ids` starts.
    pub fn file(&self, ids: &[Id]) -> (String, Vec<usize>) {
        let mut text =
            self.namespace.map(|name| format!("namespace {name};\n")).unwrap_or_default();
        let mut lines = text.lines().count();
        let mut starts = Vec::with_capacity(ids.len());
        for &id in ids {
            let from = text.len();
            if from > 0 {
                text.push('\n');
            }
            starts.push(lines + 1);
            self.declaration(id, &mut text);
            lines += text[from..].lines().count();
        }
        (text, starts)
    }

    fn declaration(&self, id: Id, out: &mut String) {
        let declaration = &self.declarations[id];
        comments("", &declaration.notes, &declaration.doc, out);
        out.push_str(match declaration.kind {
            Kind::Tuple => "tuple ",
            Kind::Enum => "enum ",
        });
        out.push_str(self.name(id));
        out.push_str(if declaration.members.is_empty() { " {" } else { " {\n" });
        for member in &declaration.members {
            comments(INDENT, &member.notes, &member.doc, out);
            out.push_str(INDENT);
            out.push_str(&self.member(member));
            out.push_str(",\n");
        }
        out.push_str("}\n");
    }

    /// Returns `name: type`, or the name alone for a bare variant.
    pub fn member(&self, member: &Member) -> String {
        let name = names::member(&member.name);
        match &member.ty {
            Some(ty) => format!("{name}: {}", self.ty(ty)),
            None => name.into_owned(),
        }
    }

    pub fn ty(&self, ty: &Type) -> String {
        match ty {
            Type::Plain(text) => text.clone(),
            Type::Named(id) => self.name(*id).to_owned(),
            Type::Optional(inner) => self.ty(inner) + "?",
            Type::List(element) => format!("list<{}>", self.ty(element)),
            Type::Map(key, value) => format!("map<{key}, {}>", self.ty(value)),
        }
    }

    fn name(&self, id: Id) -> &'a str {
        let name = self.declarations[id].name.as_str();
        let short = self.namespace.and_then(|space| name.strip_prefix(space)?.strip_prefix('.'));
        short.unwrap_or(name)
    }
}

fn comments(indent: &str, notes: &[String], doc: &str, out: &mut String) {
    let mut line = |marker: &str, text: &str| {
        let text: String = text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
        // Indented text would be taken for a code block, and run as a test, by rustdoc.
        out.push_str(format!("{indent}{marker} {}", text.trim()).trim_end());
        out.push('\n');
    };
    for note in notes {
        line("// note:", note);
    }
    for text in doc.trim().lines().flat_map(|text| text.split('\r')) {
        line("///", text);
    }
}
