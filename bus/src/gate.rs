//! The stage that lets only sound blobs of known types through.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;
use std::time::Instant;

use tuplewire::{Blob, BlobKind, Fingerprint, Migration, Schema};

use crate::catalog::Patience;
use crate::{Catalog, Emitter, Error, ErrorKind, Input, Message, Result, Stage};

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
    /// By the sender's fingerprint. The catalog bounds how many there can be.
    plans: HashMap<Fingerprint, Result<Migration>>,
}

impl Gate {
    /// Makes a gate that finds the senders' schemas in `catalog`.
    pub fn new(catalog: &Catalog) -> Self {
        Self {
            catalog: catalog.clone(),
            types: Vec::new(),
            migrate: false,
            ignore_unknown: false,
            plans: HashMap::new(),
        }
    }

    /// Admits one more type, and adds it to the catalog.
    ///
    /// # Errors
    /// Fails if the catalog has another schema with its fingerprint.
    pub fn admit(mut self, schema: &Schema) -> Result<Self> {
        self.catalog.add(schema)?;
        self.types.push(schema.clone());
        Ok(self)
    }

    /// Sets whether other versions of an admitted name are migrated to the first one admitted.
    /// With no admitted type, each name that the catalog's schema files declare is migrated to that.
    #[must_use]
    pub fn migrate(mut self, migrate: bool) -> Self {
        self.migrate = migrate;
        self
    }

    /// Sets whether a migration may drop the fields that the admitted type lacks.
    #[must_use]
    pub fn ignore_unknown(mut self, ignore_unknown: bool) -> Self {
        self.ignore_unknown = ignore_unknown;
        self
    }

    /// Checks one message outside a pipeline. Returns it, migrated if need be, or `None` for a
    /// schema blob that goes no further. If it has to ask the bus, it waits out an outage.
    ///
    /// # Errors
    /// Fails with [`ErrorKind::Mismatch`] or [`ErrorKind::Corrupt`] if the message is at fault.
    pub fn check(&mut self, message: &Message) -> Result<Option<Message>> {
        let mut message = message.clone();
        Ok(self.pass(&mut message, Instant::now(), &|_| true)?.then_some(message))
    }

    /// Returns the version of the sender's type that this gate wants instead.
    fn our_version(&self, sender: &Schema) -> Option<Schema> {
        if self.types.is_empty() {
            return self.catalog.current(sender.name()).filter(|current| current != sender);
        }
        self.types.iter().find(|ours| ours.name() == sender.name()).cloned()
    }

    /// Returns whether `message` goes on.
    fn pass(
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
            schema.views_blob(blob)?;
            return Ok(true);
        }
        if self.types.is_empty() && !self.migrate {
            return Ok(true);
        }
        let sender = self.catalog.find(blob.fingerprint(), received, patient)?;
        let namesake = sender.as_ref().and_then(|sender| self.our_version(sender));
        let (Some(sender), Some(target), true) = (&sender, &namesake, self.migrate) else {
            let Some(expected) = namesake.as_ref().or(self.types.first()) else { return Ok(true) };
            // The fingerprints differ, so this is always the mismatch.
            return expected
                .views_blob(blob)
                .map(|_| true)
                .map_err(|error| self.catalog.explain(error));
        };
        let plan = match self.plans.entry(blob.fingerprint()) {
            Entry::Occupied(plan) => plan.into_mut(),
            Entry::Vacant(place) => {
                let plan =
                    if self.ignore_unknown { Migration::dropping_unknown } else { Migration::new };
                place.insert(plan(sender, target).map_err(Error::from))
            }
        };
        let mut migrated = Vec::new();
        plan.as_ref().map_err(Error::clone)?.migrate_into(blob, &mut migrated)?;
        message.payload = Some(migrated.into());
        Ok(true)
    }
}

impl Stage for Gate {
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
