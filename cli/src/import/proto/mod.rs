//! Protocol Buffers schemas (`.proto`). Two parties must get one fingerprint from a file, so the
//! rules, which `docs/import.md` lists, do not change.

mod budget;
mod files;
mod left_out;
mod members;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use indexmap::IndexSet;
use protox::prost_reflect::{DynamicMessage, FileDescriptor, Kind as ProtoKind, MessageDescriptor};

use super::Files;
use super::assemble::avoid_built_in;
use super::model::{Declaration, Id, Kind, Member, Model};
use super::names;
use files::{Labels, Linker};

/// Tells a `.proto` file by its name, or else by its first word after any comments.
pub fn is_proto(path: &Path, text: &str) -> bool {
    const FIRST_WORDS: [&str; 7] =
        ["syntax", "edition", "package", "import", "option", "message", "service"];
    let mut rest = text.trim_start();
    while let Some(end) = [("//", "\n"), ("/*", "*/")].iter().find(|it| rest.starts_with(it.0)) {
        rest = rest.split_once(end.1).map_or("", |(_, after)| after.trim_start());
    }
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("proto"))
        || FIRST_WORDS.iter().any(|word| rest.starts_with(word))
}

pub struct Importer<'a> {
    files: &'a dyn Files,
    folders: &'a [PathBuf],
    labels: Labels,
    /// The absolute path and the text of each file.
    added: Vec<(PathBuf, String)>,
}

impl<'a> Importer<'a> {
    pub fn new(files: &'a dyn Files, folders: &'a [PathBuf]) -> Self {
        Self { files, folders, labels: Labels::default(), added: Vec::new() }
    }

    pub fn add(&mut self, path: &Path, text: String) {
        let absolute = self.files.locate(path).unwrap_or_else(|| path.to_owned());
        self.labels.add(&absolute, path);
        self.added.push((absolute, text));
    }

    /// Converts one file at a time, since a linked file takes far more memory than its types do.
    pub fn finish(self, model: &mut Model) {
        let (ids, comments, pending) = Default::default();
        let mut converter = Converter { labels: &self.labels, model, ids, comments, pending };
        let (mut left_out, mut where_from) = (BTreeSet::new(), IndexSet::new());
        for (path, text) in self.added {
            let label = self.labels.of(&path.display().to_string());
            match Linker::new(self.files, self.folders).link(&path, &text, &self.labels) {
                Ok((file, found)) => {
                    converter.file(&file);
                    where_from.extend(found.kinds().next().map(|_| label));
                    left_out.extend(found.kinds());
                }
                Err(cause) => converter.model.failures.push(format!("{label}: {cause}")),
            }
        }
        if !left_out.is_empty() {
            let (files, kinds) = (Vec::from_iter(where_from), Vec::from_iter(left_out));
            model.notes.push(format!("{}: {} are left out", files.join(", "), kinds.join(" and ")));
        }
    }
}

/// Returns the messages and enums of a file, each before those inside it.
fn declared_types(file: &FileDescriptor) -> Vec<ProtoKind> {
    fn add(message: MessageDescriptor, types: &mut Vec<ProtoKind>) {
        types.push(ProtoKind::Message(message.clone()));
        types.extend(message.child_enums().map(ProtoKind::Enum));
        message.child_messages().for_each(|inner| add(inner, types));
    }
    let mut types = Vec::new();
    file.messages().for_each(|message| add(message, &mut types));
    types.extend(file.enums().map(ProtoKind::Enum));
    types
}

fn is_map_entry(ty: &ProtoKind) -> bool {
    ty.as_message().is_some_and(MessageDescriptor::is_map_entry)
}

fn is_deprecated(options: &DynamicMessage) -> bool {
    options.get_field_by_name("deprecated").and_then(|value| value.as_bool()) == Some(true)
}

struct Converter<'a> {
    labels: &'a Labels,
    model: &'a mut Model,
    /// The declaration of each type, by its file and its full name.
    ids: HashMap<(String, String), Id>,
    /// The leading comments of each file, by the path of what they describe.
    comments: HashMap<String, HashMap<Vec<i32>, String>>,
    /// Declarations that have no members yet. Chains of types have no limit, so nothing recurses.
    pending: Vec<(Id, ProtoKind)>,
}

impl Converter<'_> {
    /// Adds the types of `file` to the model as roots, with all that they refer to.
    fn file(&mut self, file: &FileDescriptor) {
        let roots = self.model.roots.len();
        for ty in &declared_types(file) {
            if let Some(id) = self.declare(ty).filter(|_| !is_map_entry(ty)) {
                self.model.roots.push(id);
            }
        }
        if self.model.roots.len() == roots {
            let label = self.labels.of(file.name());
            self.model.notes.push(format!("{label}: it declares no message or enum"));
        }
        while let Some((id, ty)) = self.pending.pop() {
            self.define(id, &ty);
        }
    }

    fn comment(&mut self, file: &FileDescriptor, path: &[i32]) -> String {
        let comments = self.comments.entry(file.name().to_owned()).or_insert_with(|| {
            let info = file.file_descriptor_proto().source_code_info.iter();
            let locations = info.flat_map(|info| &info.location);
            locations
                .filter_map(|it| Some((it.path.clone(), it.leading_comments.clone()?)))
                .collect()
        });
        comments.get(path).cloned().unwrap_or_default()
    }

    /// Returns the declaration of a message or enum, and `None` for a scalar.
    fn declare(&mut self, ty: &ProtoKind) -> Option<Id> {
        let (kind, file, name, path, options) = match ty {
            ProtoKind::Message(it) => {
                (Kind::Tuple, it.parent_file(), it.full_name(), it.path(), it.options())
            }
            ProtoKind::Enum(it) => {
                (Kind::Enum, it.parent_file(), it.full_name(), it.path(), it.options())
            }
            _ => return None,
        };
        let key = (file.name().to_owned(), name.to_owned());
        if let Some(&id) = self.ids.get(&key) {
            return Some(id);
        }
        let mut declaration = Declaration {
            name: name.to_owned(),
            origin: self.labels.of(file.name()),
            kind,
            doc: self.comment(&file, path),
            marks: Vec::from_iter(is_deprecated(&options).then(|| "@deprecated".to_owned())),
            ..Declaration::default()
        };
        let pool = file.parent_pool();
        avoid_built_in(&mut declaration, |name| {
            pool.get_message_by_name(name).is_some() || pool.get_enum_by_name(name).is_some()
        });
        let id = self.model.add(declaration);
        self.ids.insert(key, id);
        self.pending.push((id, ty.clone()));
        Some(id)
    }

    fn define(&mut self, id: Id, ty: &ProtoKind) {
        let (members, reserved): (Vec<Member>, IndexSet<&str>) = match ty {
            ProtoKind::Message(it) => (self.fields(it), it.reserved_names().collect()),
            ProtoKind::Enum(it) => (self.variants(it), it.reserved_names().collect()),
            _ => return,
        };
        // A oneof may have the name of a field that it replaced.
        let in_use: BTreeSet<_> = members
            .iter()
            .flat_map(|it| it.extras.was.iter().chain([&it.name]))
            .map(String::as_str)
            .collect();
        let is_free = |name: &&str| names::is_member_name(name) && !in_use.contains(name);
        let removed: Vec<_> = reserved.into_iter().filter(is_free).map(names::member).collect();
        let declaration = &mut self.model.declarations[id];
        if !removed.is_empty() {
            declaration.marks.insert(0, format!("@removed({})", removed.join(", ")));
        }
        declaration.members = members.into_iter().map(Rc::new).collect();
    }
}
