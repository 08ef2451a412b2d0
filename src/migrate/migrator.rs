//! Reading every known version of a type as the reader's own.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use super::Migration;
use super::effect::{Effect, EffectKind};
use crate::dynamic::Items;
use crate::error::{Error, ErrorKind};
use crate::fingerprint::Fingerprint;
use crate::registry::{Registry, claimed_twice};
use crate::schema::Schema;
use crate::wire::blob::{Blob, BlobKind};
use crate::wire::{reserve, validated};

/// How many senders' plans are kept, and how many warnings are remembered.
const MOST_KEPT: usize = 1024;

/// Migrates blobs of any version that a registry knows. It plans once for each fingerprint that it
/// meets, and keeps up to 1,024 plans.
///
/// Unlike [`Migration::new`], it takes a sender with a variant that the reader lacks, and refuses
/// only the blobs that hold that variant. It learns each embedded schema that it is given.
///
/// ```
/// use tuplewire::{Blob, Migrator, Registry, dynamic::Builder};
///
/// let known = Registry::from_text("tuple T { n: u8 }")?;
/// let mut blob = Vec::new();
/// Builder::new(&known.schema("T")?).pack_into(&mut blob, |root| root.tuple(|t| t.set("n", 7)))?;
///
/// let reader = Registry::from_text("tuple T { @was(n) count: u32, unit: string = \"kg\" }")?;
/// let mut migrator = Migrator::new(&reader.schema("T")?, known);
/// for value in migrator.views_blob(Blob::parse(&blob)?)? {
///     assert_eq!(format!("{value:?}"), r#"Tuple({"count": Unsigned(7), "unit": String("kg")})"#);
/// }
/// # Ok::<(), tuplewire::Error>(())
/// ```
#[derive(Clone)]
pub struct Migrator {
    routes: Routes,
    migrated: Vec<u8>,
    others: u64,
}

#[derive(Clone)]
struct Routes {
    /// If there are none, the registry's current types are the readers.
    readers: Vec<Schema>,
    registry: Registry,
    ignore_unknown: bool,
    kept: HashMap<Fingerprint, Result<Route, (ErrorKind, String)>>,
    warn: Option<Warn>,
    warned: HashSet<String>,
}

type Warn = Arc<dyn Fn(&Effect) + Send + Sync>;

#[derive(Clone)]
struct Route {
    reader: Schema,
    /// None is needed for the reader's own version.
    migration: Option<Box<Migration>>,
}

impl Migrator {
    /// Returns a migrator to `reader`, which finds the senders' schemas in `registry`.
    pub fn new(reader: &Schema, registry: Registry) -> Self {
        Self::to_current(registry).or_reader(reader)
    }

    /// Returns a migrator that takes each blob to its [successor](Registry::successor). A type
    /// that has none is read as it is, if the registry has only one version of it.
    pub fn to_current(registry: Registry) -> Self {
        let routes = Routes {
            readers: Vec::new(),
            registry,
            ignore_unknown: false,
            kept: HashMap::new(),
            warn: None,
            warned: HashSet::new(),
        };
        Self { routes, migrated: Vec::new(), others: 0 }
    }

    /// Adds a type to read. A blob goes to the reader with its fingerprint, or else to the first
    /// with its name, or else to the only one with that name in its `@was`.
    #[must_use]
    pub fn or_reader(mut self, reader: &Schema) -> Self {
        self.routes.readers.push(reader.clone());
        self.routes.kept.clear();
        self
    }

    /// Sets whether fields that the reader does not know are dropped. By default they are an error.
    #[must_use]
    pub fn ignore_unknown(mut self, ignore: bool) -> Self {
        self.routes.ignore_unknown = ignore;
        self.routes.kept.clear();
        self
    }

    /// Calls `warn` once for each [possible rename](EffectKind::PossibleRename) in a plan.
    #[must_use]
    pub fn on_warning(mut self, warn: impl Fn(&Effect) + Send + Sync + 'static) -> Self {
        self.routes.warn = Some(Arc::new(warn));
        self
    }

    /// Returns the schemas that it knows.
    pub fn registry(&self) -> &Registry {
        &self.routes.registry
    }

    /// Adds the schema of a sender.
    ///
    /// # Errors
    /// As [`Registry::add`].
    pub fn add(&mut self, sender: &Schema) -> Result<(), Error> {
        self.routes.registry.add(sender)
    }

    /// Returns how many variants have become an `@other` one so far.
    pub fn other_count(&self) -> u64 {
        self.others
    }

    /// Returns the plan for blobs with this fingerprint, or `None` if they need no migration.
    ///
    /// # Errors
    /// Fails with a mismatch if the sender is unknown or is of another type, and as
    /// [`Migration::new`] if no value of that version can be migrated.
    pub fn plan(&mut self, sender: Fingerprint) -> Result<Option<&Migration>, Error> {
        Ok(self.routes.find(sender)?.migration.as_deref())
    }

    /// Returns the type that blobs with this fingerprint are read as.
    ///
    /// # Errors
    /// As [`plan`](Migrator::plan).
    pub fn reader_of(&mut self, sender: Fingerprint) -> Result<&Schema, Error> {
        Ok(&self.routes.find(sender)?.reader)
    }

    /// Validates a blob of any known version, and returns its values in the reader's version.
    ///
    /// A blob that needs no migration is read in place. An embedded schema holds no value.
    ///
    /// # Errors
    /// As [`plan`](Migrator::plan); if the blob is damaged; and with
    /// [`ErrorKind::Incompatible`] if it holds a variant that the reader has no place for.
    pub fn views_blob<'a>(&'a mut self, blob: Blob<'a>) -> Result<Items<'a, 'a>, Error> {
        let (reader, blob) = self.open(blob)?;
        reader.views_blob(blob)
    }

    /// As [`Migrator::views_blob`], but appends the result to `buffer` as a blob of the same
    /// kind. An embedded schema gives the reader's.
    ///
    /// # Errors
    /// As `views_blob`. `buffer` is then as it was.
    pub fn migrate_into(&mut self, blob: Blob<'_>, buffer: &mut Vec<u8>) -> Result<(), Error> {
        if blob.kind() == BlobKind::Schema {
            self.routes.registry.learn(blob)?;
        }
        let route = self.routes.find(blob.fingerprint())?;
        match &route.migration {
            Some(migration) => self.others += migration.count_into(blob, buffer)?,
            None => {
                route.reader.views_blob(blob)?;
                reserve(buffer, blob.as_bytes().len())?;
                buffer.extend(blob.as_bytes());
            }
        }
        Ok(())
    }

    /// Returns `blob` in the reader's version, not yet validated, and that schema. An embedded
    /// schema is learnt, and comes back as it is with itself.
    pub(super) fn open<'a>(&'a mut self, blob: Blob<'a>) -> Result<(&'a Schema, Blob<'a>), Error> {
        if blob.kind() == BlobKind::Schema {
            self.routes.registry.learn(blob)?;
            return Ok((self.routes.registry.find(blob.fingerprint())?, blob));
        }
        let route = self.routes.find(blob.fingerprint())?;
        let Some(migration) = &route.migration else { return Ok((&route.reader, blob)) };
        self.migrated.clear();
        self.others += migration.count_into(blob, &mut self.migrated)?;
        Ok((&route.reader, Blob::parse_with(&self.migrated, blob.limits)?))
    }
}

impl Routes {
    fn find(&mut self, sender: Fingerprint) -> Result<&Route, Error> {
        if !self.kept.contains_key(&sender) {
            // A sender that is unknown now may be known later, so that failure is not kept.
            let (from, reader) = self.ends(sender)?;
            let route =
                self.route(&from, reader).map_err(|error| (error.kind(), error.message().into()));
            if self.kept.len() >= MOST_KEPT {
                // The map's order is random, so no cycle of senders makes every look-up miss.
                let victim = *validated(self.kept.keys().next());
                self.kept.remove(&victim);
            }
            self.kept.insert(sender, route);
        }
        let route = self.kept[&sender].as_ref();
        route.map_err(|(kind, message)| Error::new(*kind, format_args!("{message}")))
    }

    /// Returns the sender's schema and the reader that takes it.
    fn ends(&mut self, fingerprint: Fingerprint) -> Result<(Schema, Schema), Error> {
        let Some(first) = self.readers.first() else {
            let sender = self.registry.by_fingerprint(fingerprint)?;
            let reader = match self.registry.successor(&sender)? {
                Some(reader) => reader,
                None => self.registry.schema(sender.name())?,
            };
            return Ok((sender, reader));
        };
        if let Some(own) = self.readers.iter().find(|own| own.fingerprint() == fingerprint) {
            return Ok((own.clone(), own.clone()));
        }
        let mismatch = || Error::mismatch(first.name(), first.fingerprint(), fingerprint);
        let Ok(sender) = self.registry.by_fingerprint(fingerprint) else { return Err(mismatch()) };
        let namesake = self.readers.iter().find(|own| own.name() == sender.name());
        let mut heirs = self.readers.iter().filter(|own| own.decl().was(sender.name()));
        let Some(reader) = namesake.or_else(|| heirs.next()) else {
            self.registry.add(first)?;
            return Err(self.registry.explain(mismatch()));
        };
        match heirs.find(|other| namesake.is_none() && other.name() != reader.name()) {
            Some(other) => Err(claimed_twice(&sender, reader, other)),
            None => Ok((sender, reader.clone())),
        }
    }

    fn route(&mut self, sender: &Schema, reader: Schema) -> Result<Route, Error> {
        if *sender == reader {
            return Ok(Route { reader, migration: None });
        }
        let refused: &[_] = if self.ignore_unknown { &[] } else { &[EffectKind::Dropped] };
        let migration = Migration::unless(sender, &reader, refused)?;
        if let Some(warn) = &self.warn {
            for effect in migration.possible_renames() {
                if self.warned.len() >= MOST_KEPT {
                    self.warned.clear();
                }
                if self.warned.insert(effect.to_string()) {
                    warn(&effect);
                }
            }
        }
        Ok(Route { reader, migration: Some(Box::new(migration)) })
    }
}

impl fmt::Debug for Migrator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Migrator")
            .field("readers", &self.routes.readers)
            .field("plans", &self.routes.kept.len())
            .finish_non_exhaustive()
    }
}
