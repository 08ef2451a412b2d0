//! From files, folders and text to schemas, found by name or fingerprint.

mod embedded;
mod files;
mod load;
pub(crate) mod lock;
mod resolve;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use self::load::Load;
use self::lock::Lock;
use crate::error::{Error, ErrorKind, fail};
use crate::fingerprint::Fingerprint;
use crate::schema::Schema;
use crate::schema::budget::{MAX_LOAD, MAX_PARTS};
use crate::schema::diagnostic::{SchemaError, closest, suggest};
use crate::schema::diff::Differ;
use crate::schema::model::{Id, TypeSet};
use crate::wire::blob::{Blob, BlobKind};

/// A set of schemas, which may hold several versions of one name.
///
/// A version from a schema file is *current*; one from a lock file, a blob or
/// [`add`](Registry::add) is not. Fingerprints are computed when first needed.
///
/// If it knows one version from several places, the annotations of a schema file or a generated
/// type win over those of a lock file, and a blob has none. If two schema files disagree, whatever
/// needs the annotations fails.
///
/// ```
/// let registry = tuplewire::Registry::load(["schemas"])?;
/// let order = registry.schema("market.Order")?;
/// assert_eq!(registry.by_fingerprint(order.fingerprint())?, order);
/// # Ok::<(), tuplewire::Error>(())
/// ```
#[derive(Clone)]
pub struct Registry {
    /// What schema files declare, by name.
    current: BTreeMap<String, Vec<(Arc<TypeSet>, Id)>>,
    /// For each name in a current type's `@was`, the types that claim it.
    former: HashMap<Arc<str>, BTreeSet<String>>,
    others: BTreeMap<String, Vec<Schema>>,
    /// More than one schema under a fingerprint is a collision.
    index: OnceLock<HashMap<Fingerprint, Vec<Schema>>>,
    files: Vec<PathBuf>,
    embedded_text: usize,
    embedded_parts: usize,
    max_embedded_text: usize,
}

impl Default for Registry {
    fn default() -> Self {
        Self {
            current: BTreeMap::new(),
            former: HashMap::new(),
            others: BTreeMap::new(),
            index: OnceLock::new(),
            files: Vec::new(),
            embedded_text: 0,
            embedded_parts: 0,
            max_embedded_text: MAX_LOAD,
        }
    }
}

type LockFiles = Vec<(PathBuf, Lock)>;

/// Loads the schema files at `paths` as one set, and each lock file among them.
pub(crate) fn load_paths(
    paths: impl IntoIterator<Item: AsRef<Path>>,
) -> Result<(Arc<TypeSet>, LockFiles), SchemaError> {
    let (mut load, mut locks) = (Load::default(), Vec::new());
    for path in paths {
        for file in files::schema_files(path.as_ref())? {
            if load.has_file(&file) {
                continue;
            }
            let text = files::read_text(&file)
                .map_err(|why| SchemaError::whole_file(file.display(), why))?;
            if Lock::is_lock_text(&text) {
                let lock = Lock::from_text(&file.display().to_string(), &text)?;
                locks.push((files::identity(&file), lock));
            } else {
                load.add_file(&file, text)?;
            }
        }
    }
    Ok((load.finish()?, locks))
}

impl Registry {
    /// Returns an empty registry.
    pub fn new() -> Self {
        Self::default()
    }

    /// Loads schema files with their imports, lock files, and the `.tw` files under folders.
    ///
    /// # Errors
    /// Returns all the mistakes found, each with its place.
    pub fn load(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Self, SchemaError> {
        let mut registry = Self::new();
        registry.add_paths(paths)?;
        Ok(registry)
    }

    /// Loads the text of one schema file that imports nothing.
    ///
    /// # Errors
    /// As [`Registry::load`].
    pub fn from_text(text: &str) -> Result<Self, SchemaError> {
        let mut registry = Self::new();
        registry.add_texts([("<text>", text)])?;
        Ok(registry)
    }

    /// Adds what [`Registry::load`] would load; after an error, nothing is added.
    ///
    /// # Errors
    /// As `load`.
    pub fn add_paths(
        &mut self,
        paths: impl IntoIterator<Item: AsRef<Path>>,
    ) -> Result<(), SchemaError> {
        let (set, locks) = load_paths(paths)?;
        self.add_set(&set);
        for (file, lock) in locks {
            lock.schemas().for_each(|schema| self.insert(schema));
            self.files.push(file);
        }
        Ok(())
    }

    /// Adds schema files given as pairs of name and text, as from `include_str!`.
    ///
    /// They can import each other by those names, and open no file.
    ///
    /// # Errors
    /// As [`Registry::load`]; after an error, nothing is added.
    pub fn add_texts<'a>(
        &mut self,
        texts: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<(), SchemaError> {
        let mut load = Load::default();
        for (name, text) in texts {
            load.add_text(name, text)?;
        }
        self.add_set(&load.finish()?);
        Ok(())
    }

    fn add_set(&mut self, set: &Arc<TypeSet>) {
        for id in set.named() {
            let decl = set.decl(id);
            push_exactly(self.current.entry(decl.name.clone()).or_default(), (Arc::clone(set), id));
            for old in &decl.annotations.was {
                self.former.entry(Arc::clone(&old.name)).or_default().insert(decl.name.clone());
            }
        }
        self.files.extend(set.sources.iter().filter_map(|source| source.path.clone()));
        self.index.take();
    }

    /// Returns the path of every file that was read, imported ones included, with links resolved.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    fn insert(&mut self, schema: &Schema) {
        push_exactly(self.others.entry(schema.name().into()).or_default(), schema.clone());
        if let Some(index) = self.index.get_mut() {
            add_version(index.entry(schema.fingerprint()).or_default(), schema.clone());
        }
    }

    /// Adds one version, unless the registry has it from a place whose annotations count as much.
    ///
    /// # Errors
    /// Fails if another schema has its fingerprint.
    pub fn add(&mut self, schema: &Schema) -> Result<(), Error> {
        match self.index().get(&schema.fingerprint()).map(Vec::as_slice) {
            Some([known]) if known == schema => {
                if schema.set.origin > known.set.origin {
                    self.insert(schema);
                }
            }
            Some([known, ..]) => return Err(collision(known, schema)),
            _ => self.insert(schema),
        }
        Ok(())
    }

    /// Adds the schema that `blob` embeds, and returns it. This opens no file.
    ///
    /// # Errors
    /// Fails unless the body is the canonical text of its first declaration, with the blob's
    /// fingerprint; as [`Registry::add`] does; and past the limit of
    /// [`max_embedded_text`](Registry::max_embedded_text).
    pub fn learn(&mut self, blob: Blob<'_>) -> Result<Schema, Error> {
        blob.expect_kind(BlobKind::Schema)?;
        if let Ok(known) = self.schema_of(blob)
            && blob.expect_text(&known.canonical()).is_ok()
        {
            return Ok(known.clone());
        }
        let (size, limit) =
            (self.embedded_text.saturating_add(blob.body().len()), self.max_embedded_text);
        if size > limit {
            return Err(fail!(
                Limit,
                "embedded schemas would take {size} bytes, but the limit is {limit}"
            ));
        }
        let most_parts = MAX_PARTS.max(limit / (MAX_LOAD / MAX_PARTS));
        let left = most_parts.saturating_sub(self.embedded_parts);
        let schema = Schema::from_blob(blob, left.min(MAX_PARTS))?;
        self.add(&schema)?;
        self.embedded_text = size;
        self.embedded_parts += schema.set.parts;
        Ok(schema)
    }

    /// Sets how much text [`learn`](Registry::learn) keeps in all. The default is 64 MiB.
    ///
    /// Those schemas may also have 2,097,152 parts in all, which bounds their memory to about
    /// 400 MiB. A limit above the default raises that number in proportion.
    #[must_use]
    pub fn max_embedded_text(mut self, bytes: usize) -> Self {
        self.max_embedded_text = bytes;
        self
    }

    /// Finds a schema by its full name, the last parts of it if they are
    /// unambiguous, or `NAME@FINGERPRINT`. A name alone prefers the current version.
    ///
    /// # Errors
    /// Fails if there is no such schema, or several; the message lists them.
    pub fn schema(&self, name: &str) -> Result<Schema, Error> {
        let (name, wanted) = match name.split_once('@') {
            None => (name, None),
            Some((name, hex)) => match Fingerprint::from_hex(hex) {
                None => {
                    return Err(fail!(Schema, "expected 16 hex digits after `@`, found `{hex}`"));
                }
                fingerprint => (name, fingerprint),
            },
        };
        let full = self.full_name(name)?;
        let mut versions =
            self.versions(full, wanted.is_some() || !self.current.contains_key(full))?;
        let listed = |versions: &[Schema]| {
            versions.iter().map(Schema::to_string).collect::<Vec<_>>().join(", ")
        };
        if let Some(wanted) = wanted {
            if !versions.iter().any(|version| version.fingerprint() == wanted) {
                return Err(fail!(
                    Schema,
                    "`{full}` has no version {wanted}; known: {}",
                    listed(&versions)
                ));
            }
            versions.retain(|version| version.fingerprint() == wanted);
        }
        match &versions[..] {
            [only] => Ok(only.clone()),
            [a, b, ..] if a.fingerprint() == b.fingerprint() => Err(collision(a, b)),
            _ => Err(fail!(
                Schema,
                "`{full}` has several versions; name one of {}",
                listed(&versions)
            )),
        }
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let others = self.others.keys().filter(|name| !self.current.contains_key(*name));
        self.current.keys().chain(others).map(String::as_str)
    }

    fn full_name<'a>(&'a self, name: &'a str) -> Result<&'a str, Error> {
        if self.current.contains_key(name) || self.others.contains_key(name) {
            return Ok(name);
        }
        let ends_with_name =
            |full: &&str| full.strip_suffix(name).is_some_and(|rest| rest.ends_with('.'));
        let mut found: Vec<&str> = self.names().filter(ends_with_name).collect();
        if found.iter().any(|&full| self.current.contains_key(full)) {
            found.retain(|&full| self.current.contains_key(full));
        }
        match found[..] {
            [only] => Ok(only),
            [] => {
                let short = self.names().filter_map(|full| full.rsplit('.').next());
                let hint = suggest(closest(name, self.names().chain(short)));
                Err(fail!(Schema, "unknown type `{name}`{hint}"))
            }
            _ => Err(fail!(Schema, "`{name}` is ambiguous; name one of {}", found.join(", "))),
        }
    }

    /// Returns the distinct versions of a name, by fingerprint.
    fn versions(&self, name: &str, with_others: bool) -> Result<Vec<Schema>, Error> {
        let current =
            self.current.get(name).into_iter().flatten().map(|(set, id)| Schema::new(set, *id));
        let others =
            self.others.get(name).into_iter().flatten().filter(|_| with_others).cloned().map(Ok);
        let mut versions = current.chain(others).collect::<Result<Vec<_>, _>>()?;
        versions.sort_by_key(Schema::fingerprint);
        versions.dedup_by(|later, kept| {
            let is_same = later == kept;
            if is_same {
                kept.merge(later);
            }
            is_same
        });
        Ok(versions)
    }

    /// Returns every version of every name, by name and then by fingerprint.
    ///
    /// # Errors
    /// Fails if two have one fingerprint, or a canonical text is too long.
    pub fn schemas(&self) -> Result<Vec<Schema>, Error> {
        let mut schemas = Vec::new();
        for name in self.names() {
            schemas.extend(self.versions(name, true)?);
        }
        schemas
            .iter()
            .try_for_each(|schema| self.by_fingerprint(schema.fingerprint()).map(drop))?;
        schemas.sort_by(|a, b| a.name().cmp(b.name()));
        Ok(schemas)
    }

    /// Returns the current versions, which schema files declare, by name and then by fingerprint.
    ///
    /// # Errors
    /// Fails if a canonical text is too long, or two files disagree on a version's annotations.
    pub fn current(&self) -> Result<Vec<Schema>, Error> {
        let mut schemas = Vec::new();
        for name in self.current.keys() {
            schemas.extend(self.versions(name, false)?);
        }
        schemas.iter().try_for_each(Schema::expect_undisputed)?;
        Ok(schemas)
    }

    /// Returns the current type that blobs of `sender` migrate to: the one with its full name, or
    /// else the one whose `@was` has that name.
    ///
    /// # Errors
    /// Fails if two types claim the name, or the type has several current versions.
    pub fn successor(&self, sender: &Schema) -> Result<Option<Schema>, Error> {
        let mut versions = Vec::new();
        for name in self.heirs(sender.name()) {
            versions.extend(self.versions(name, false)?);
        }
        match &versions[..] {
            _ if versions.contains(sender) => Ok(versions.into_iter().find(|own| own == sender)),
            [first, .., last] if first.name() != last.name() => {
                Err(claimed_twice(sender, first, last))
            }
            [first, ..] => self.schema(first.name()).map(Some),
            [] => Ok(None),
        }
    }

    /// Returns the current name `name`, or else those whose `@was` has it.
    pub(crate) fn heirs(&self, name: &str) -> Vec<&str> {
        match self.current.get_key_value(name) {
            Some((name, _)) => vec![name],
            None => self.former.get(name).into_iter().flatten().map(String::as_str).collect(),
        }
    }

    fn index(&self) -> &HashMap<Fingerprint, Vec<Schema>> {
        self.index.get_or_init(|| {
            // A type whose text is too long has no fingerprint, and so no blobs.
            let current =
                self.current.values().flatten().filter_map(|(set, id)| Schema::new(set, *id).ok());
            let mut index = HashMap::new();
            for schema in current.chain(self.others.values().flatten().cloned()) {
                add_version(index.entry(schema.fingerprint()).or_default(), schema);
            }
            index
        })
    }

    /// Finds a schema by its fingerprint. The first call computes all of them.
    ///
    /// # Errors
    /// Fails if no schema has it, or if two do.
    pub fn by_fingerprint(&self, fingerprint: Fingerprint) -> Result<Schema, Error> {
        self.find(fingerprint).cloned()
    }

    pub(crate) fn find(&self, fingerprint: Fingerprint) -> Result<&Schema, Error> {
        match self.index().get(&fingerprint).map(Vec::as_slice) {
            Some([only]) => Ok(only),
            Some([a, b, ..]) => Err(collision(a, b)),
            _ => Err(Error::unknown_fingerprint(fingerprint)),
        }
    }

    /// Finds the schema that `blob` was written with.
    ///
    /// # Errors
    /// As [`Registry::by_fingerprint`].
    pub fn schema_of(&self, blob: Blob<'_>) -> Result<Schema, Error> {
        self.by_fingerprint(blob.fingerprint())
    }

    /// Adds to a mismatch the sender's type and, if the registry has both
    /// schemas, each field that differs. Any other error comes back as it is.
    #[must_use]
    pub fn explain(&self, error: Error) -> Error {
        const MOST_LINES: usize = 100;
        let (ErrorKind::Mismatch, Some((name, expected)), Some(Ok(found))) =
            (error.kind(), error.expected(), error.found().map(|found| self.by_fingerprint(found)))
        else {
            return error;
        };
        let mut message = format!("schema mismatch: expected {name}@{expected}, found {found}");
        if let Ok(expected) = self.by_fingerprint(expected) {
            let (differences, more) = Differ::default().diff(&expected, &found, MOST_LINES);
            // Writing to a `String` cannot fail.
            for difference in differences {
                let (path, ours, theirs) =
                    (difference.path(), difference.before(), difference.after());
                let _ = write!(message, "\n  {path}: expected {ours}, found {theirs}");
            }
            if more > 0 {
                let _ = write!(message, "\n  and {more} more");
            }
            if may_be_renamed(&found, &expected) {
                let old = found.name();
                let _ = write!(
                    message,
                    "\n  if `{old}` was renamed, `@was({old})` before `{name}` lets it migrate"
                );
            }
        }
        error.with_message(message)
    }
}

/// Tells whether `reader` has most members of `sender`, but neither its name nor a `@was` for it.
fn may_be_renamed(sender: &Schema, reader: &Schema) -> bool {
    let (sender, reader) = (sender.decl(), reader.decl());
    let shared = sender.names().filter(|name| reader.claim(name).is_some()).count();
    sender.name != reader.name && !reader.was(&sender.name) && 2 * shared >= sender.members.len()
}

/// Adds `schema` to distinct versions, or merges it with its own.
fn add_version(versions: &mut Vec<Schema>, schema: Schema) {
    match versions.iter_mut().find(|known| **known == schema) {
        Some(known) => known.merge(&schema),
        None => push_exactly(versions, schema),
    }
}

/// Most of a registry's lists have one item, and it can have very many lists.
fn push_exactly<T>(list: &mut Vec<T>, item: T) {
    if list.is_empty() {
        list.reserve_exact(1);
    }
    list.push(item);
}

pub(crate) fn claimed_twice(sender: &Schema, a: &Schema, b: &Schema) -> Error {
    let (name, a, b) = (sender.name(), a.name(), b.name());
    fail!(
        Incompatible,
        "cannot migrate {sender}: both `{a}` and `{b}` have `{name}` in their `@was`"
    )
}

fn collision(a: &Schema, b: &Schema) -> Error {
    fail!(Schema, "two different schemas have one fingerprint: {a} and {b}; rename one")
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_digests_with_one_fingerprint_are_refused() {
        let mut registry = Registry::from_text("tuple A {}").unwrap();
        let a = registry.schema("A").unwrap();
        let b = Registry::from_text("tuple B {}").unwrap().schema("B").unwrap().colliding_with(&a);
        assert!(registry.add(&b).unwrap_err().to_string().contains("one fingerprint"));
        assert_eq!(registry.by_fingerprint(a.fingerprint()).unwrap(), a);

        // As a lock file adds its versions.
        registry.insert(&b);
        assert_eq!(registry.by_fingerprint(a.fingerprint()).unwrap_err().kind(), ErrorKind::Schema);
        assert!(registry.schemas().is_err());
    }
}
