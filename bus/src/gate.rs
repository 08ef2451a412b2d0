//! The stage that lets only sound blobs of known types through.

use std::collections::HashSet;
use std::fmt;
use std::time::Instant;

use tuplewire::{Blob, BlobKind, EffectKind, Fingerprint, Migrator, Schema};

use crate::catalog::{Catalog, Patience};
use crate::error::{Error, ErrorKind, Result};
use crate::message::Message;
use crate::pipeline::{Emitter, Input, Stage};
use crate::rows;

/// A [`Stage`] that passes on valid blobs of the admitted types, and rejects the rest with the
/// explained mismatch.
///
/// With no admitted type it passes any blob whose header and checksum are sound. Tombstones pass.
/// The catalog learns each schema blob; with admitted types those go no further.
pub struct Gate {
    catalog: Catalog,
    types: Vec<Schema>,
    migrate: bool,
    ignore_unknown: bool,
    validate: bool,
    /// Made for the first blob that may need it.
    migrator: Option<Migrator>,
    /// The versions that have been migrated.
    senders: HashSet<Fingerprint>,
}

impl Gate {
    /// Makes a gate that finds the senders' schemas in `catalog`.
    pub fn new(catalog: &Catalog) -> Self {
        Self {
            catalog: catalog.clone(),
            types: Vec::new(),
            migrate: false,
            ignore_unknown: false,
            validate: true,
            migrator: None,
            senders: HashSet::new(),
        }
    }

    /// Admits one more type, and adds it to the catalog.
    ///
    /// # Errors
    /// Fails if the catalog has another schema with its fingerprint.
    pub fn admit(mut self, schema: &Schema) -> Result<Self> {
        self.catalog.add(schema)?;
        self.types.push(schema.clone());
        self.migrator = self.migrator.take().map(|migrator| migrator.or_reader(schema));
        Ok(self)
    }

    /// Sets whether other versions of an admitted name are migrated to the first one admitted.
    /// With no admitted type, each name that the catalog's schema files declare is migrated to that.
    /// A name in a type's `@was` counts too. A blob of an unknown type is rejected, since it may be
    /// such a version.
    ///
    /// The gate logs a warning for each rename that nobody seems to have declared. When it is
    /// dropped, it logs how many unknown variants became an `@other` one.
    #[must_use]
    pub fn migrate(mut self, migrate: bool) -> Self {
        self.migrate = migrate;
        self
    }

    /// Sets whether a migration may drop the fields that the admitted type lacks. The gate logs
    /// each such field when it first drops it.
    #[must_use]
    pub fn ignore_unknown(mut self, ignore_unknown: bool) -> Self {
        self.ignore_unknown = ignore_unknown;
        self.migrator = self.migrator.take().map(|kept| kept.ignore_unknown(ignore_unknown));
        self
    }

    /// With `false`, a blob of an admitted type passes on its header and checksum. That is for a
    /// caller of [`Gate::check`] which opens the rows next, and so validates them anyway.
    #[must_use]
    #[doc(hidden)] // For the program, which depends on an exact version.
    pub fn validate(mut self, validate: bool) -> Self {
        self.validate = validate;
        self
    }

    /// Checks one message outside a pipeline. Returns it, migrated if need be, or `None` for a
    /// schema blob that goes no further. If it has to ask the bus, it waits out an outage.
    ///
    /// # Errors
    /// Fails with [`ErrorKind::Mismatch`] or [`ErrorKind::Corrupt`] if the message is at fault.
    pub fn check(&mut self, message: &Message) -> Result<Option<Message>> {
        let (received, mut message) = (message.received(), message.clone());
        Ok(self.pass(&mut message, received, &|_| true)?.then_some(message))
    }

    /// Returns `blob` in the version that this gate wants, if it wants another.
    fn migrated(&mut self, sender: &Schema, blob: Blob<'_>) -> Result<Option<Vec<u8>>> {
        let migrator = self.migrator.get_or_insert_with(|| {
            let any = Migrator::to_current(self.catalog.registry());
            (self.types.iter().fold(any, Migrator::or_reader))
                .ignore_unknown(self.ignore_unknown)
                .on_warning(|effect| tracing::warn!("{effect}"))
        });
        if self.types.is_empty()
            && migrator.registry().successor(sender)?.is_none_or(|current| current == *sender)
        {
            return Ok(None);
        }
        migrator.add(sender)?;
        let mut migrated = Vec::new();
        migrator.migrate_into(blob, &mut migrated)?;
        if self.senders.insert(sender.fingerprint())
            && let Some(plan) = migrator.plan(sender.fingerprint())?
        {
            for effect in plan.effects().iter().filter(|it| it.kind() == EffectKind::Dropped) {
                rows::warn_of_dropped(format_args!("{} of {sender}", effect.path()));
            }
        }
        Ok(Some(migrated))
    }

    /// Returns whether `message` goes on.
    pub(crate) fn pass(
        &mut self,
        message: &mut Message,
        received: Instant,
        patient: Patience<'_>,
    ) -> Result<bool> {
        let Some(blob) = message.payload().map(Blob::parse).transpose()? else { return Ok(true) };
        if blob.kind() == BlobKind::Schema {
            self.catalog.learn(blob).map_err(|error| Error::new(ErrorKind::Corrupt, error))?;
            return Ok(self.types.is_empty());
        }
        if let Some(schema) =
            self.types.iter().find(|schema| schema.fingerprint() == blob.fingerprint())
        {
            if self.validate {
                schema.views_blob(blob)?;
            }
            return Ok(true);
        }
        let sender = match self.types.first() {
            Some(_) => self.catalog.find(blob.fingerprint(), received, patient)?,
            None if self.migrate => Some(self.catalog.require(blob, received, patient)?),
            None => None,
        };
        if let (Some(sender), true) = (&sender, self.migrate) {
            if let Some(migrated) = self.migrated(sender, blob)? {
                message.payload = Some(migrated.into());
            }
            return Ok(true);
        }
        let name = sender.as_ref().map(Schema::name);
        let namesake = self.types.iter().find(|ours| Some(ours.name()) == name);
        let Some(expected) = namesake.or(self.types.first()) else { return Ok(true) };
        // The fingerprints differ, so this is always the mismatch.
        expected.views_blob(blob).map(|_| true).map_err(|error| self.catalog.explain(error))
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        rows::warn_of_others(self.migrator.as_ref().map_or(0, Migrator::other_count));
    }
}

impl Stage for Gate {
    fn keeps_keys(&self) -> bool {
        true
    }

    fn process(&mut self, mut input: Input, out: &Emitter) -> Result<()> {
        // This stage waits for nothing but the bus, and that is no fault of the message.
        input.handle.stop_clock();
        match self.pass(&mut input.message, input.received, &|_| !out.is_closed()) {
            Ok(true) => out.pass(input),
            Ok(false) => input.ack(),
            Err(error) => return input.refuse(error),
        }
        Ok(())
    }
}

impl fmt::Debug for Gate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Gate")
            .field("types", &self.types)
            .field("migrate", &self.migrate)
            .finish_non_exhaustive()
    }
}
