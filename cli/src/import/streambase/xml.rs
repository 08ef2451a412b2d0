//! What one StreamBase file says, with no name resolved yet.

use roxmltree::{Document, Node};

use super::super::names::{self, shown};
use super::STREAM_PREFIX;

/// Inline tuples and lists within each other. No blob could hold a deeper value by default.
const MAX_DEPTH: usize = 128;

const STREAM_TAGS: [&str; 4] =
    ["stream", "output-stream", "error-input-stream", "error-output-stream"];

/// A position in [`Module::schemas`].
pub type SchemaIndex = usize;

#[derive(Debug, Default)]
pub struct Module {
    pub imports: Vec<Import>,
    /// Named, stream and inline schemas alike.
    pub schemas: Vec<Schema>,
}

#[derive(Debug)]
pub struct Import {
    pub from: String,
    prefix: String,
    postfix: String,
    /// Names, each with its alias. If there are none, the import brings every name.
    items: Vec<(String, Option<String>)>,
}

impl Import {
    /// Returns what the imported file calls the schema that this import brings as `local`.
    pub fn original<'a>(&'a self, local: &'a str) -> Option<&'a str> {
        let bare =
            local.strip_prefix(&self.prefix).and_then(|rest| rest.strip_suffix(&self.postfix));
        if self.items.is_empty() {
            return bare;
        }
        let known_as = |spelling| {
            self.items
                .iter()
                .find(|(name, alias)| Some(alias.as_deref().unwrap_or(name)) == spelling)
        };
        let aliased = self.items.iter().find(|(_, alias)| alias.as_deref() == Some(local));
        aliased.or_else(|| known_as(bare)).map(|(name, _)| name.as_str())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Named,
    Stream,
    Inline,
}

#[derive(Debug)]
pub struct Schema {
    pub name: String,
    pub role: Role,
    pub line: usize,
    pub doc: String,
    /// Fields and parents in document order, or why they can't be read.
    pub parts: Result<Vec<Part>, String>,
}

#[derive(Debug)]
pub enum Part {
    Parent(String),
    Field { name: String, doc: String, ty: FieldType },
}

#[derive(Debug)]
pub enum FieldType {
    Plain(&'static str),
    Named(String),
    Inline(SchemaIndex),
    List(Box<FieldType>),
}

pub fn parse(text: &str) -> Result<Module, String> {
    // XML allows nothing before its declaration, but files pasted into an editor have blank lines there.
    let body = text.trim_start();
    let skipped_lines = text[..text.len() - body.len()].matches('\n').count();
    let document = Document::parse(body).map_err(|error| match error {
        roxmltree::Error::DtdDetected => "expected StreamBase XML, found a `<!DOCTYPE>`".to_owned(),
        _ => format!("the XML is not well-formed: {error}"),
    })?;
    let mut reader = Reader {
        module: Module::default(),
        line_ends: body.match_indices('\n').map(|(at, _)| at).collect(),
        skipped_lines,
    };
    let root = document.root_element();
    // An interface holds its declarations itself; an application has them under `<modify><add>`.
    let sections = std::iter::once(root).chain(children(root, "add"));
    for node in sections.flat_map(|section| section.children()) {
        reader.declaration(node);
    }
    let tag = root.tag_name().name();
    if reader.module.schemas.is_empty() && !matches!(tag, "application" | "modify") {
        return Err(format!(
            "expected StreamBase XML, whose root element is `application` or `modify`, found {}",
            shown(tag)
        ));
    }
    Ok(reader.module)
}

fn children<'a, 'i>(node: Node<'a, 'i>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |child| child.tag_name().name() == tag)
}

fn attribute(node: Node<'_, '_>, name: &str) -> String {
    node.attribute(name).unwrap_or_default().to_owned()
}

/// Studio writes a description as an attribute or as a property, depending on the element.
fn description(node: Node<'_, '_>) -> Option<String> {
    let property = || {
        let mut properties = children(node, "gui.metadata")
            .chain([node])
            .flat_map(|holder| children(holder, "property"));
        properties
            .find(|property| property.attribute("name") == Some("description"))?
            .attribute("value")
    };
    node.attribute("description").or_else(property).map(str::to_owned)
}

struct Reader {
    module: Module,
    line_ends: Vec<usize>,
    skipped_lines: usize,
}

impl Reader {
    fn declaration(&mut self, node: Node<'_, '_>) {
        match node.tag_name().name() {
            "import" => {
                let item = |item: Node<'_, '_>| {
                    let alias = item.attribute("alias").filter(|alias| !alias.is_empty());
                    (attribute(item, "name"), alias.map(str::to_owned))
                };
                self.module.imports.push(Import {
                    from: attribute(node, "from"),
                    prefix: attribute(node, "prefix"),
                    postfix: attribute(node, "postfix"),
                    items: children(node, "item").map(item).collect(),
                });
            }
            "named-schemas" => {
                for schema in children(node, "schema") {
                    self.schema(schema, attribute(schema, "name"), Role::Named, 1);
                }
            }
            tag if STREAM_TAGS.contains(&tag) => {
                if let Some(schema) = children(node, "schema").next() {
                    let name = names::identifier(&attribute(node, "name"));
                    let index =
                        self.schema(schema, format!("{STREAM_PREFIX}.{name}"), Role::Stream, 1);
                    if let Some(doc) = description(schema).or_else(|| description(node)) {
                        self.module.schemas[index].doc = doc;
                    }
                }
            }
            _ => {}
        }
    }

    fn schema(
        &mut self,
        node: Node<'_, '_>,
        name: String,
        role: Role,
        depth: usize,
    ) -> SchemaIndex {
        let parts = self.parts(node, &name, depth);
        let line = self.line_ends.partition_point(|&end| end < node.range().start);
        self.module.schemas.push(Schema {
            name,
            role,
            line: line + self.skipped_lines + 1,
            doc: description(node).unwrap_or_default(),
            parts,
        });
        self.module.schemas.len() - 1
    }

    fn parts(
        &mut self,
        schema: Node<'_, '_>,
        owner: &str,
        depth: usize,
    ) -> Result<Vec<Part>, String> {
        let parent = |node| Part::Parent(attribute(node, "name"));
        let mut parts = Vec::new();
        for node in schema.children() {
            match node.tag_name().name() {
                "parent-schemas" => parts.extend(children(node, "parent-schema").map(parent)),
                "parent-schema" => parts.push(parent(node)),
                "field" => {
                    let name = attribute(node, "name");
                    let ty = self.field_type(node, (owner, &name), depth);
                    let ty = ty.map_err(|cause| format!("field {}: {cause}", shown(&name)))?;
                    parts.push(Part::Field {
                        name,
                        doc: description(node).unwrap_or_default(),
                        ty,
                    });
                }
                _ => {}
            }
        }
        Ok(parts)
    }

    /// Reads the type of a `<field>` or `<element-type>` that stands at `(owner, field)`.
    fn field_type(
        &mut self,
        node: Node<'_, '_>,
        place: (&str, &str),
        depth: usize,
    ) -> Result<FieldType, String> {
        if depth > MAX_DEPTH {
            return Err(format!("tuples and lists are nested more than {MAX_DEPTH} deep"));
        }
        Ok(match node.attribute("type").ok_or("expected a `type` attribute")? {
            "bool" => FieldType::Plain("bool"),
            "int" => FieldType::Plain("i32"),
            "long" => FieldType::Plain("i64"),
            "double" => FieldType::Plain("f64"),
            "string" => FieldType::Plain("string"),
            "blob" => FieldType::Plain("bytes"),
            "timestamp" => FieldType::Plain("timestamp<ms>"),
            "list" => {
                let element = children(node, "element-type").next();
                let element = element.ok_or("expected an `<element-type>` in a list")?;
                FieldType::List(Box::new(self.field_type(element, place, depth + 1)?))
            }
            "tuple" => match node.attribute("value").filter(|name| !name.is_empty()) {
                Some(name) => FieldType::Named(name.to_owned()),
                None => {
                    let schema = children(node, "schema").next();
                    let schema =
                        schema.ok_or("expected a `value` attribute or a `<schema>` in a tuple")?;
                    let named = schema.attribute("name").filter(|name| !name.is_empty());
                    if let (Some(name), None) = (named, schema.first_element_child()) {
                        let name = shown(name);
                        return Err(format!(
                            "the `<schema>` {name} has no fields; a `value` attribute refers to a schema"
                        ));
                    }
                    let name = names::nested(place.0, place.1)?;
                    FieldType::Inline(self.schema(schema, name, Role::Inline, depth + 1))
                }
            },
            kind @ ("capture" | "function") => {
                return Err(format!("a `{kind}` field has no counterpart"));
            }
            other => return Err(format!("unknown type {}", shown(other))),
        })
    }
}
