//! A `.proto` file and its imports, parsed and linked.
//!
//! Files are named by their absolute paths, so that a file has one name however it is reached.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use protox::file::{File, FileResolver, GoogleFileResolver};
use protox::prost_reflect::prost_types::FileDescriptorProto;
use protox::prost_reflect::{DescriptorPool, FileDescriptor};

use super::super::names::shown;
use super::super::{Files, decode, io_message};
use super::budget::{self, Budget};
use super::left_out::LeftOut;

/// Links one file with all that it imports, and with nothing else, so that its types do not depend
/// on the other files of the command.
pub struct Linker<'a> {
    files: &'a dyn Files,
    folders: &'a [PathBuf],
    budget: Budget,
    /// Where each import was found. The well-known types have no path.
    found: HashMap<String, Option<PathBuf>>,
}

impl<'a> Linker<'a> {
    pub fn new(files: &'a dyn Files, folders: &'a [PathBuf]) -> Self {
        Self { files, folders, budget: Budget::default(), found: HashMap::new() }
    }

    /// Returns the file at the absolute `path`, and what was taken out of it.
    pub fn link(
        mut self,
        path: &Path,
        text: &str,
        labels: &Labels,
    ) -> Result<(FileDescriptor, LeftOut), String> {
        let mut file = self.parse(path, text)?;
        let (root, left_out) = (file.name().to_owned(), LeftOut::take_from(&mut file));
        let within = |name: &str, cause: String| match name == root {
            true => cause,
            false => format!("in {}: {cause}", labels.of(name)),
        };
        let (mut pool, mut open) = (DescriptorPool::new(), HashSet::from([root.clone()]));
        // Each file on the way down, and how many of its imports are done.
        let mut way = vec![(file, 0)];
        while let Some((file, done)) = way.pop() {
            let name = file.name().to_owned();
            let Some(import) = file.dependency.get(done).cloned() else {
                pool.add_file_descriptor_proto(file).map_err(|error| {
                    let line = error.line().map(|line| format!("line {}: ", line + 1));
                    within(&name, format!("{}{error}", line.unwrap_or_default()))
                })?;
                open.remove(&name);
                continue;
            };
            if open.contains(&import) {
                let cause = format!("imports form a cycle through {}", labels.of(&import));
                return Err(within(&name, cause));
            }
            way.push((file, done + 1));
            if pool.get_file_by_name(&import).is_none() {
                let mut imported = self.read(&import).map_err(|cause| within(&import, cause))?;
                LeftOut::take_from(&mut imported);
                open.insert(import);
                way.push((imported, 0));
            }
        }
        let linked = pool.get_file_by_name(&root).ok_or("the file could not be linked")?;
        Ok((linked, left_out))
    }

    /// Parses an imported file.
    fn read(&mut self, name: &str) -> Result<FileDescriptorProto, String> {
        let Some(path) = self.found.get(name).cloned().flatten() else {
            let file = GoogleFileResolver::new().open_file(name);
            return file.map(Into::into).map_err(|error| error.to_string());
        };
        let bytes = self.files.read(&path).map_err(|error| io_message(&error))?;
        self.parse(&path, &decode(&bytes)?)
    }

    fn parse(&mut self, path: &Path, text: &str) -> Result<FileDescriptorProto, String> {
        self.budget.spend(text)?;
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let file = File::from_source("", &text).map_err(|error| syntax_message(&error, &text))?;
        let mut descriptor = FileDescriptorProto::from(file);
        budget::check_scopes(&descriptor)?;
        for import in &mut descriptor.dependency {
            *import = self.find(path, import)?;
        }
        descriptor.name = Some(path.display().to_string());
        Ok(descriptor)
    }

    /// Returns the name of the file that the one at `from` means by `import`.
    fn find(&mut self, from: &Path, import: &str) -> Result<String, String> {
        // To open a well-known file is to parse it, so that is not done for each mention.
        if self.found.get(import) == Some(&None)
            || GoogleFileResolver::new().open_file(import).is_ok()
        {
            self.found.insert(import.to_owned(), None);
            return Ok(import.to_owned());
        }
        let mut folders = self.folders.iter().map(PathBuf::as_path).chain(from.ancestors().skip(1));
        let path = folders.find_map(|folder| self.files.locate(&folder.join(import))).ok_or_else(
            || format!("cannot find the import {}; `-I FOLDER` says where to look", shown(import)),
        )?;
        let name = path.display().to_string();
        self.found.insert(name.clone(), Some(path));
        Ok(name)
    }
}

/// The paths that the user typed, by the names of their files.
#[derive(Default)]
pub struct Labels(HashMap<String, String>);

impl Labels {
    pub fn add(&mut self, absolute: &Path, typed: &Path) {
        self.0.insert(absolute.display().to_string(), typed.display().to_string());
    }

    /// Returns the path of a file for messages.
    pub fn of(&self, name: &str) -> String {
        self.0.get(name).map_or(name, String::as_str).to_owned()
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
