//! Rust code from schema files, in pure Rust and with no outside program.
//!
//! ```no_run
//! // In `main` of build.rs:
//! tuplewire::codegen::compile(["schemas/market.tw"])?;
//! # Ok::<(), tuplewire::SchemaError>(())
//! ```
//!
//! The crate then calls [`include_schemas!`](crate::include_schemas). For each type
//! `Order` it gets the owned `Order`, the borrowed `OrderView` and, to pack from
//! borrowed data, `OrderParts`. A namespace becomes a module.

mod analysis;
mod docs;
mod enums;
mod names;
mod shared;
mod tuples;
mod types;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use self::analysis::Analysis;
use self::names::Names;
use self::types::Scope;
use crate::registry;
use crate::schema::Schema;
use crate::schema::diagnostic::SchemaError;
use crate::schema::model::{Kind, TypeSet};

/// Generates code for the schema files or folders at `paths`, and all that they import.
///
/// For `build.rs`; the same as `Config::new().compile(paths)`.
///
/// # Errors
/// As [`Config::compile`].
pub fn compile(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<(), SchemaError> {
    Config::new().compile(paths)
}

/// Options for generating code.
#[derive(Clone, Debug)]
pub struct Config {
    serde: bool,
    file_name: String,
    renames: BTreeMap<String, String>,
}

impl Default for Config {
    fn default() -> Self {
        Self { serde: false, file_name: "tuplewire_schemas.rs".into(), renames: BTreeMap::new() }
    }
}

impl Config {
    /// Returns the defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets whether owned types derive `Serialize` and `Deserialize`, under the schema's own names.
    ///
    /// The crate that includes them needs this crate's feature `serde`, and not serde itself.
    #[must_use]
    pub fn serde(mut self, derive: bool) -> Self {
        self.serde = derive;
        self
    }

    /// Sets the file in `OUT_DIR`, for a crate that compiles more than one set of
    /// schemas: two versions of one, say. Pass the same name to `include_schemas!`.
    #[must_use]
    pub fn file_name(mut self, name: &str) -> Self {
        self.file_name = name.into();
        self
    }

    /// Derives a Rust name from `new_name` instead of the schema's, for names that would collide.
    ///
    /// `what` is a type's full name, or `TYPE:MEMBER` for a field or variant. Fingerprints, bytes
    /// and the names that serde sees stay as they are.
    ///
    /// ```no_run
    /// let config = tuplewire::codegen::Config::new();
    /// config.rename("web.PageView", "Visit").rename("web.Page:@type", "at_type").compile(["web.tw"])?;
    /// # Ok::<(), tuplewire::SchemaError>(())
    /// ```
    #[must_use]
    pub fn rename(mut self, what: &str, new_name: &str) -> Self {
        self.renames.insert(what.into(), new_name.into());
        self
    }

    /// Returns the code. It depends on nothing but the schemas and these options.
    ///
    /// # Errors
    /// Returns all the mistakes in the files, and any names that collide in Rust.
    pub fn generate(
        &self,
        paths: impl IntoIterator<Item: AsRef<Path>>,
    ) -> Result<String, SchemaError> {
        self.emit(&load(paths)?)
    }

    /// Writes the code to `OUT_DIR` if it has changed, and tells Cargo which files it rests on.
    ///
    /// # Errors
    /// As [`generate`](Config::generate), or if the file cannot be written.
    pub fn compile(&self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<(), SchemaError> {
        let Some(folder) = env::var_os("OUT_DIR") else {
            return Err(SchemaError::whole_file(
                &self.file_name,
                "OUT_DIR is not set; outside `build.rs`, use `Config::generate`",
            ));
        };
        let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().into()).collect();
        let set = load(&paths)?;
        for path in paths.iter().chain(set.sources.iter().filter_map(|source| source.path.as_ref()))
        {
            println!("cargo::rerun-if-changed={}", path.display());
        }
        let (code, file) = (self.emit(&set)?, Path::new(&folder).join(&self.file_name));
        if fs::read(&file).is_ok_and(|old| old == code.as_bytes()) {
            return Ok(());
        }
        fs::write(&file, code).map_err(|error| SchemaError::whole_file(file.display(), error))
    }

    fn emit(&self, set: &std::sync::Arc<TypeSet>) -> Result<String, SchemaError> {
        let (names, analysis) = (Names::of(set, &self.renames)?, Analysis::of(set));
        let mut ids: Vec<_> = set.named().collect();
        ids.sort_by_key(|&id| (names.module(id), &set.decl(id).name));

        let mut code = Modules::default();
        for id in ids {
            let decl = set.decl(id);
            let invalid = |error: &dyn std::fmt::Display| {
                SchemaError::whole_file(decl.span.place(&set.sources), error)
            };
            let schema = Schema::new(set, id).map_err(|error| invalid(&error))?;
            let scope =
                Scope { schema: &schema, names: &names, analysis: &analysis, serde: self.serde };
            let tokens = match set.ty(id).kind {
                Kind::Enum(_) => enums::generate(scope),
                _ => tuples::generate(scope),
            };
            let file = syn::parse2(tokens)
                .map_err(|error| invalid(&format_args!("tuplewire bug: {error}")))?;
            code.add(names.module(id), &prettyplease::unparse(&file));
        }
        code.move_to(&[]);
        Ok(format!("// @generated by tuplewire from schema files. Do not edit.\n{}", code.text))
    }
}

fn load(
    paths: impl IntoIterator<Item: AsRef<Path>>,
) -> Result<std::sync::Arc<TypeSet>, SchemaError> {
    match registry::load_paths(paths)? {
        (set, locks) if locks.is_empty() => Ok(set),
        _ => Err(SchemaError::whole_file(
            "a lock file is among the paths",
            "code is generated from schema files alone",
        )),
    }
}

/// Nests items in modules as text, so that no depth of namespaces needs recursion.
#[derive(Default)]
struct Modules<'a> {
    text: String,
    open: Vec<&'a str>,
}

impl<'a> Modules<'a> {
    fn line(&mut self, line: &str) {
        let indent = if line.is_empty() { 0 } else { self.open.len() };
        self.text.extend(std::iter::repeat_n("    ", indent).chain([line, "\n"]));
    }

    fn move_to(&mut self, module: &'a [String]) {
        let shared =
            self.open.iter().zip(module).take_while(|(open, wanted)| open == wanted).count();
        while self.open.len() > shared {
            self.open.pop();
            self.line("}");
        }
        for name in &module[shared..] {
            self.line("");
            self.line(&format!(
                "/// The types under the name `{}`.",
                name.trim_start_matches("r#")
            ));
            self.line("#[allow(unreachable_pub, clippy::module_inception)]");
            self.line(&format!("pub mod {name} {{"));
            self.open.push(name);
        }
    }

    fn add(&mut self, module: &'a [String], items: &str) {
        self.move_to(module);
        self.line("");
        items.lines().for_each(|line| self.line(line));
    }
}
