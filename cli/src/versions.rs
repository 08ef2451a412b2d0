//! Reading blobs of other versions of a schema: `--migrate`, and why a blob was refused.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use clap::Args;
use tuplewire::dynamic::Items;
use tuplewire::{Blob, BlobKind, Error, Fingerprint, Limits, Migration, Registry, Schema};

use crate::failure::Failure;

#[derive(Args, Clone, Copy)]
pub struct MigrateArgs {
    /// Convert other known versions to the type of -t, or to their current one, if nothing is lost
    #[arg(long, requires = "schemas")]
    migrate: bool,
    /// With --migrate, drop the fields that the reader's version does not have
    #[arg(long, requires = "migrate")]
    ignore_unknown: bool,
}

/// Whether blobs of one version can become blobs of another.
pub enum Way {
    Lossless,
    /// Only if the fields that the reader lacks are dropped.
    Dropping,
    Refused(Error),
}

impl Way {
    pub fn between(from: &Schema, to: &Schema) -> Self {
        match Migration::new(from, to) {
            Ok(_) => Self::Lossless,
            Err(_) => {
                Migration::dropping_unknown(from, to).map_or_else(Self::Refused, |_| Self::Dropping)
            }
        }
    }
}

/// Adds to a mismatch the fields that differ and, between versions of one type, the way across.
pub fn explain(error: Error, registry: &Registry) -> Failure {
    let known = |fingerprint| registry.by_fingerprint(fingerprint).ok();
    let sender = error.found().and_then(known);
    let reader = error.expected().and_then(|(_, fingerprint)| known(fingerprint));
    let unknown_sender = error.found().is_some() && sender.is_none();
    // A mismatch with a path is that of a folded payload, which no flag converts.
    let versions =
        sender.zip(reader).filter(|(from, to)| from.name() == to.name() && error.path().is_empty());
    let failure = Failure::from(registry.explain(error));
    match versions.map(|(from, to)| Way::between(&from, &to)) {
        Some(Way::Lossless) => {
            failure.hint("`unpack --migrate` converts this version with nothing lost")
        }
        Some(Way::Dropping) => {
            failure.hint("`unpack --migrate --ignore-unknown` converts it, but drops fields")
        }
        None if unknown_sender => {
            failure.hint("`-s PATH` loads schemas; `pack --embed-schema` embeds one")
        }
        _ => failure,
    }
}

/// What a command works out once for each schema that it meets.
pub struct PerSchema<T>(BTreeMap<Fingerprint, T>);

impl<T> PerSchema<T> {
    pub fn new() -> Self {
        Self(BTreeMap::new())
    }

    pub fn get(
        &mut self,
        blob: Blob<'_>,
        make: impl FnOnce() -> Result<T, Error>,
    ) -> Result<&T, Error> {
        Ok(match self.0.entry(blob.fingerprint()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(make()?),
        })
    }
}

/// Opens each blob under the expected schema or, if there is none, under its own.
pub struct Opener {
    expected: Option<Schema>,
    options: MigrateArgs,
    limits: Limits,
    plans: PerSchema<(Schema, Option<Migration>)>,
    migrated: Vec<u8>,
}

impl Opener {
    pub fn new(expected: Option<Schema>, options: MigrateArgs, limits: Limits) -> Self {
        Self { expected, options, limits, plans: PerSchema::new(), migrated: Vec::new() }
    }

    /// Returns the validated values of `blob`; `None` for an embedded schema, of any type.
    pub fn values<'a>(
        &'a mut self,
        blob: Blob<'a>,
        registry: &Registry,
    ) -> Result<Option<Items<'a, 'a>>, Error> {
        if blob.kind() == BlobKind::Schema {
            return Ok(None);
        }
        let (schema, migration) =
            self.plans.get(blob, || plan(self.expected.as_ref(), self.options, blob, registry))?;
        let Some(migration) = migration else { return schema.views_blob(blob).map(Some) };
        self.migrated.clear();
        migration.migrate_into(blob, &mut self.migrated)?;
        schema.views_blob(Blob::parse_with(&self.migrated, self.limits)?).map(Some)
    }
}

/// Returns the schema to read `blob` under, and the migration that leads there.
fn plan(
    expected: Option<&Schema>,
    options: MigrateArgs,
    blob: Blob<'_>,
    registry: &Registry,
) -> Result<(Schema, Option<Migration>), Error> {
    let sender = registry.schema_of(blob);
    let reader = match expected {
        Some(expected) => expected.clone(),
        None if options.migrate => registry.schema(registry.schema_of(blob)?.name())?,
        None => return Ok((sender?, None)),
    };
    // With no migration, the reader's schema refuses the blob and names both fingerprints.
    let migration = match sender {
        Ok(sender) if options.ignore_unknown && sender != reader => {
            Some(Migration::dropping_unknown(&sender, &reader)?)
        }
        Ok(sender) if options.migrate && sender != reader => {
            Some(Migration::new(&sender, &reader)?)
        }
        _ => None,
    };
    Ok((reader, migration))
}
