//! Reading blobs of other versions of a schema: `--migrate`, and why a blob was refused.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use clap::Args;
use tuplewire::dynamic::Items;
use tuplewire::{
    Blob, BlobKind, Error, Fingerprint, Limits, Migration, Migrator, Registry, Schema,
};

use crate::blobs::Stop;
use crate::failure::Failure;
use crate::{json, report};

#[derive(Args, Clone, Copy)]
pub struct MigrateArgs {
    /// Convert other known versions to the type of -t, or to their current one
    #[arg(long, requires = "schemas")]
    migrate: bool,
    /// With --migrate, drop the fields that the reader's version does not have
    #[arg(long, requires = "migrate")]
    ignore_unknown: bool,
}

/// Adds to a mismatch the fields that differ and, between versions of one type, the way across.
pub fn explain(error: Error, registry: &Registry) -> Failure {
    let known = |fingerprint| registry.by_fingerprint(fingerprint).ok();
    let sender = error.found().and_then(known);
    let reader = error.expected().and_then(|(_, fingerprint)| known(fingerprint));
    let unknown_sender = error.found().is_some() && sender.is_none();
    // A mismatch with a path is that of a folded payload, which no flag converts.
    let versions = sender.zip(reader).filter(|_| error.path().is_empty());
    let failure = Failure::from(registry.explain(error));
    match versions {
        Some((from, to)) if Migration::new(&from, &to).is_ok() => {
            failure.hint("`unpack --migrate` converts this version")
        }
        Some((from, to)) if Migration::dropping_unknown(&from, &to).is_ok() => {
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
pub enum Opener {
    Expecting(Schema),
    Each(PerSchema<Schema>),
    /// With the schema for each version that needs no migration.
    Migrating(Box<Migrator>, PerSchema<Option<Schema>>),
}

impl Opener {
    pub fn new(
        expected: Option<Schema>,
        options: MigrateArgs,
        registry: &Registry,
    ) -> Result<Self, Error> {
        let migrator = match expected {
            Some(expected) if options.migrate => Migrator::new(&expected, registry.clone()),
            None if options.migrate => Migrator::to_current(registry.clone()),
            Some(expected) => return json::printable(expected).map(Self::Expecting),
            None => return Ok(Self::Each(PerSchema::new())),
        };
        let migrator = migrator.ignore_unknown(options.ignore_unknown);
        let migrator = migrator.on_warning(|effect| report::warning(effect));
        Ok(Self::Migrating(Box::new(migrator), PerSchema::new()))
    }

    /// Validates `blob`, and gives its values to `take`. They come in pieces if a migration makes
    /// a batch grow past `limits`. An embedded schema, of any type, has none.
    pub fn read(
        &mut self,
        (blob, limits): (Blob<'_>, Limits),
        registry: &Registry,
        mut take: impl FnMut(Items<'_, '_>) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let schema = match (self, blob.kind()) {
            (Self::Migrating(migrator, _), BlobKind::Schema) => {
                return Ok(migrator.add(&registry.schema_of(blob)?)?);
            }
            (_, BlobKind::Schema) => return Ok(()),
            (Self::Expecting(schema), _) => &*schema,
            (Self::Each(schemas), _) => {
                schemas.get(blob, || json::printable(registry.schema_of(blob)?))?
            }
            (Self::Migrating(migrator, unchanged), kind) => {
                let as_it_is = || match migrator.plan(blob.fingerprint())? {
                    Some(_) => Ok(None),
                    None => {
                        json::printable(migrator.reader_of(blob.fingerprint())?.clone()).map(Some)
                    }
                };
                match unchanged.get(blob, as_it_is)? {
                    Some(schema) => schema,
                    None if kind == BlobKind::Value => return take(migrator.views_blob(blob)?),
                    None => return in_pieces(migrator, (blob, limits), take),
                }
            }
        };
        take(schema.views_blob(blob)?)
    }

    /// Says how many variants have become an `@other` one.
    pub fn report_others(&self) {
        if let Self::Migrating(migrator, _) = self {
            report::others(migrator.other_count());
        }
    }
}

fn in_pieces(
    migrator: &mut Migrator,
    (batch, limits): (Blob<'_>, Limits),
    mut take: impl FnMut(Items<'_, '_>) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let (mut piece, mut next) = (Vec::new(), Some(0));
    while let Some(first_row) = next {
        piece.clear();
        next = migrator.migrate_piece_into(batch, first_row, &mut piece)?;
        take(
            migrator
                .reader_of(batch.fingerprint())?
                .views_blob(Blob::parse_with(&piece, limits)?)?,
        )?;
    }
    Ok(())
}
