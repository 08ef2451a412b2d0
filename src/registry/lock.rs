//! Lock files: the canonical text of every released version of a schema.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use super::{files, load};
use crate::fingerprint::Fingerprint;
use crate::schema::budget::{MAX_LOAD, MAX_PARTS};
use crate::schema::diagnostic::SchemaError;
use crate::schema::{FIRST_LINE, Schema};

const MARK: &str = "// tuplewire lock ";
const VERSION: &str = "1";
const ADVICE: &str = "// One released version a line. In a merge, keep the lines of both sides.";

/// The released versions of a set of schemas.
///
/// It shows as the text of its file: one self-contained line a version, sorted,
/// so that it merges well. [`Registry::load`](crate::Registry::load) reads that file too.
///
/// ```
/// use tuplewire::{Lock, Registry};
///
/// let schema = Registry::from_text("tuple Point { x: i32 }")?.schema("Point")?;
/// let mut lock = Lock::new();
/// assert!(lock.insert(&schema));
/// assert!(Lock::from_text("example.lock", &lock.to_string())?.contains(&schema));
/// # Ok::<(), tuplewire::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Lock {
    versions: BTreeMap<(String, Fingerprint), Schema>,
}

fn key(schema: &Schema) -> (String, Fingerprint) {
    (schema.name().into(), schema.fingerprint())
}

impl Lock {
    /// Returns a lock with no versions.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a lock file.
    ///
    /// # Errors
    /// Fails if it cannot be read, or as [`Lock::from_text`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, SchemaError> {
        let name = path.as_ref().display().to_string();
        let text =
            files::read_text(path.as_ref()).map_err(|why| SchemaError::whole_file(&name, why))?;
        Self::from_text(&name, &text)
    }

    /// Reads the text of a lock file, which messages call `name`.
    ///
    /// Lines may come in any order and more than once, as a merge leaves them.
    ///
    /// # Errors
    /// Fails on another version, or on a line whose text has not its fingerprint.
    pub fn from_text(name: &str, text: &str) -> Result<Self, SchemaError> {
        if text.len() > MAX_LOAD {
            let message = format_args!("the file has more than {MAX_LOAD} bytes");
            return Err(SchemaError::whole_file(name, message));
        }
        let text = files::without_byte_order_mark(text);
        match text.trim_start().lines().next().and_then(|line| line.trim_end().strip_prefix(MARK)) {
            Some(VERSION) => {}
            Some(other) => {
                let message =
                    format!("expected lock file version {VERSION}, found {}", other.escape_debug());
                return Err(SchemaError::whole_file(name, message));
            }
            None => {
                let message = format!("expected a lock file, which starts with `{MARK}{VERSION}`");
                return Err(SchemaError::whole_file(name, message));
            }
        }
        let mut lock = Self::new();
        for (number, line) in (1..).zip(text.lines().map(str::trim)) {
            if !line.is_empty() && !line.starts_with("//") {
                lock.insert(&version(name, line).map_err(|error| error.in_line(number))?);
            }
        }
        Ok(lock)
    }

    pub(super) fn is_lock_text(text: &str) -> bool {
        files::without_byte_order_mark(text).trim_start().starts_with(MARK)
    }

    /// Adds a version, and tells whether it is new.
    pub fn insert(&mut self, schema: &Schema) -> bool {
        let count = self.versions.len();
        self.versions.entry(key(schema)).or_insert_with(|| schema.clone());
        self.versions.len() > count
    }

    /// Tells whether this very version is locked.
    pub fn contains(&self, schema: &Schema) -> bool {
        self.versions.get(&key(schema)) == Some(schema)
    }

    /// Returns every version, by name and then by fingerprint.
    pub fn schemas(&self) -> impl Iterator<Item = &Schema> {
        self.versions.values()
    }
}

/// Reads `NAME@FINGERPRINT` and the declarations after it.
fn version(file: &str, line: &str) -> Result<Schema, SchemaError> {
    if line.starts_with(['<', '=', '>', '|']) {
        return Err(SchemaError::whole_file(
            file,
            "found a merge conflict; keep the lines of both sides",
        ));
    }
    let label = line.split([' ', '\t']).next().unwrap_or(line);
    let schema = load::first_declaration(file, line, label.len(), MAX_PARTS)?;
    if schema.to_string() != label {
        let label = label.escape_debug();
        let message = format!(
            "the line says {label}, but declares {schema}; restore it from version control"
        );
        return Err(SchemaError::whole_file(file, message));
    }
    Ok(schema)
}

impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{MARK}{VERSION}\n{ADVICE}")?;
        // Git merges changes by itself only if a line that neither side touched parts them.
        self.schemas().try_for_each(|schema| {
            let declarations = schema.canonical()[FIRST_LINE.len()..].trim_end().replace('\n', " ");
            writeln!(f, "\n{schema} {declarations}")
        })
    }
}
