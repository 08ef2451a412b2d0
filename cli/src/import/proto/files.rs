//! `.proto` files and their imports, parsed once and linked.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use protox::file::{File, FileResolver, GoogleFileResolver};
use protox::prost_reflect::prost_types::FileDescriptorProto;
use protox::prost_reflect::{DescriptorPool, FileDescriptor};

use super::super::names::shown;
use super::super::{Files, decode, io_message};
use super::left_out::LeftOut;

/// A parsed file. It and its imports are named by their absolute paths, so that a file has one
/// name however it is reached.
struct Source {
    descriptor: FileDescriptorProto,
    /// Its path for messages.
    label: String,
    left_out: LeftOut,
}

pub struct Sources<'a> {
    files: &'a dyn Files,
    folders: &'a [PathBuf],
    parsed: HashMap<String, Source>,
    /// Files that an import has led to, but which are not parsed yet.
    found: HashMap<String, PathBuf>,
}

impl<'a> Sources<'a> {
    pub fn new(files: &'a dyn Files, folders: &'a [PathBuf]) -> Self {
        Self { files, folders, parsed: HashMap::new(), found: HashMap::new() }
    }

    pub fn label(&self, name: &str) -> String {
        self.parsed.get(name).map_or(name, |source| &source.label).to_owned()
    }

    pub fn left_out(&self, name: &str) -> LeftOut {
        self.parsed.get(name).map(|source| source.left_out).unwrap_or_default()
    }

    /// Links the file at `path` with all that it imports, and with nothing else, so that its
    /// types do not depend on the other files of the command.
    pub fn link(&mut self, path: &Path, text: &str) -> Result<FileDescriptor, String> {
        let absolute = self.files.locate(path).unwrap_or_else(|| path.to_owned());
        let root = absolute.display().to_string();
        self.parse(&absolute, path.display().to_string(), text)?;
        let (mut pool, mut open) = (DescriptorPool::new(), HashSet::from([root.clone()]));
        // Each file on the way down, and how many of its imports are done.
        let mut way = vec![(root.clone(), 0)];
        while let Some((name, done)) = way.pop() {
            let within = |sources: &Self, cause: String| match name == root {
                true => cause,
                false => format!("in {}: {cause}", sources.label(&name)),
            };
            self.read(&name).map_err(|cause| within(self, cause))?;
            let descriptor = &self.parsed[&name].descriptor;
            let Some(import) = descriptor.dependency.get(done).cloned() else {
                pool.add_file_descriptor_proto(descriptor.clone()).map_err(|error| {
                    let line = error.line().map(|line| format!("line {}: ", line + 1));
                    within(self, format!("{}{error}", line.unwrap_or_default()))
                })?;
                open.remove(&name);
                continue;
            };
            if open.contains(&import) {
                return Err(within(
                    self,
                    format!("imports form a cycle through {}", self.label(&import)),
                ));
            }
            way.push((name, done + 1));
            if pool.get_file_by_name(&import).is_none() {
                open.insert(import.clone());
                way.push((import, 0));
            }
        }
        pool.get_file_by_name(&root).ok_or_else(|| "the file could not be linked".to_owned())
    }

    /// Parses an imported file, unless that was done before.
    fn read(&mut self, name: &str) -> Result<(), String> {
        match self.found.get(name).cloned() {
            _ if self.parsed.contains_key(name) => Ok(()),
            Some(path) => {
                let bytes = self.files.read(&path).map_err(|error| io_message(&error))?;
                self.parse(&path, name.to_owned(), &decode(&bytes)?)
            }
            None => {
                let file =
                    GoogleFileResolver::new().open_file(name).map_err(|it| it.to_string())?;
                self.keep(file.into(), name.to_owned());
                Ok(())
            }
        }
    }

    fn parse(&mut self, path: &Path, label: String, text: &str) -> Result<(), String> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let file = File::from_source("", &text).map_err(|error| syntax_message(&error, &text))?;
        let mut descriptor = FileDescriptorProto::from(file);
        for import in &mut descriptor.dependency {
            *import = self.find(path, import)?;
        }
        descriptor.name = Some(path.display().to_string());
        self.keep(descriptor, label);
        Ok(())
    }

    fn keep(&mut self, mut descriptor: FileDescriptorProto, label: String) {
        let left_out = LeftOut::take_from(&mut descriptor);
        self.parsed.insert(descriptor.name().to_owned(), Source { descriptor, label, left_out });
    }

    /// Returns the name of the file that the one at `from` means by `import`.
    fn find(&mut self, from: &Path, import: &str) -> Result<String, String> {
        if GoogleFileResolver::new().open_file(import).is_ok() {
            return Ok(import.to_owned());
        }
        let mut folders = self.folders.iter().map(PathBuf::as_path).chain(from.ancestors().skip(1));
        let path = folders.find_map(|folder| self.files.locate(&folder.join(import))).ok_or_else(
            || format!("cannot find the import {}; `-I FOLDER` says where to look", shown(import)),
        )?;
        let name = path.display().to_string();
        self.found.insert(name.clone(), path);
        Ok(name)
    }
}

fn syntax_message(error: &protox::Error, text: &str) -> String {
    // For a file with no name, the debug text is `:line:column: cause`.
    let debug = format!("{error:?}");
    let mut numbers = debug.split(':').skip(1).map_while(|part| part.parse::<usize>().ok());
    let Some((line, column)) = numbers.next().zip(numbers.next()) else { return error.to_string() };
    let is_import =
        text.lines().nth(line.saturating_sub(1)).is_some_and(|it| it.contains("import"));
    let cause = match error.to_string() {
        // The parser has this message for a bad import too.
        cause if cause == "invalid group name" && is_import => {
            "an import is a relative path with no `.`, `..` or backslash".to_owned()
        }
        cause => cause,
    };
    format!("line {line}, column {column}: {cause}")
}
