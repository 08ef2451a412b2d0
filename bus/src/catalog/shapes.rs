//! Deciding whether the rows of a type may be written as JSON.
//!
//! Annotations decide the shape of the JSON, and a schema that is announced on a bus has none. If
//! the reader's own files annotate a name, a version of it from the bus would come out in another
//! shape than whoever reads the JSON expects.

use std::collections::{HashMap, HashSet};

use tuplewire::dynamic::{JsonShape, TypeRef};
use tuplewire::{Fingerprint, Registry, Schema};

use crate::error::{Error, ErrorKind, Result};

pub(super) struct Shapes {
    /// The schemas that did not come from a bus.
    own: Registry,
    /// The names, former ones too, of the types in `own` whose JSON an annotation changes.
    annotated: Option<HashSet<String>>,
    verdicts: HashMap<Fingerprint, Result<Schema>>,
}

impl Shapes {
    pub fn new(own: Registry) -> Self {
        Self { own, annotated: None, verdicts: HashMap::new() }
    }

    pub fn add(&mut self, schema: &Schema) -> Result<()> {
        self.own.add(schema)?;
        self.annotated = None;
        self.verdicts.clear();
        Ok(())
    }

    pub fn is_own(&self, fingerprint: Fingerprint) -> bool {
        self.own.by_fingerprint(fingerprint).is_ok()
    }

    /// Returns the schema to print the rows of `sender` with.
    pub fn printable(&mut self, sender: &Schema) -> Result<Schema> {
        if let Some(verdict) = self.verdicts.get(&sender.fingerprint()) {
            return verdict.clone();
        }
        let verdict = self.judge(sender);
        self.verdicts.insert(sender.fingerprint(), verdict.clone());
        verdict
    }

    fn judge(&mut self, sender: &Schema) -> Result<Schema> {
        if self.is_own(sender.fingerprint()) {
            let printable = sender.printable()?;
            if sender.check_json_shape().is_err() {
                tracing::warn!(
                    "the lock file has several JSON shapes for {sender}, so its JSON is written \
                     without annotations"
                );
            }
            return Ok(printable);
        }
        let annotated = match &mut self.annotated {
            Some(names) => names,
            empty => empty.insert(annotated_names(&self.own)?),
        };
        match sender.types().filter_map(|ty| ty.name()).find(|name| annotated.contains(*name)) {
            None => Ok(sender.clone()),
            Some(name) => Err(Error::new(
                ErrorKind::Mismatch,
                format_args!(
                    "schema mismatch: expected a version from the schema files, whose annotations \
                     shape the JSON of `{name}`, found {sender}, which is known only from the bus \
                     and has none"
                ),
            )),
        }
    }
}

fn annotated_names(registry: &Registry) -> Result<HashSet<String>> {
    let is_annotated = |ty: &TypeRef<'_>| ty.json_shape().is_some_and(|it| *it != JsonShape::Plain);
    let mut names = HashSet::new();
    for schema in registry.schemas()? {
        for annotated in schema.types().filter(is_annotated) {
            for ty in [annotated, schema.ty()] {
                names.extend(ty.name().into_iter().chain(ty.former_names()).map(str::to_owned));
            }
        }
    }
    Ok(names)
}
