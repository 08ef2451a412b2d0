//! The stage that gives each row a message of its own.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;

use tuplewire::dynamic::Builder;
use tuplewire::{BlobKind, Fingerprint, Path, Schema};

use crate::catalog::Catalog;
use crate::error::{Error, ErrorKind, Result};
use crate::pipeline::{Emitter, Input, Stage};
use crate::rows;

/// A [`Stage`] that turns each envelope into one message for each of its rows.
///
/// Each keeps the envelope's key, headers and checksum. Tombstones and schema blobs pass unchanged.
pub struct Split {
    catalog: Catalog,
    key_path: Option<String>,
    resolved: HashMap<Fingerprint, (Schema, Option<Path>)>,
    /// How many rows it has keyed, and whether one of them got a key that its source lacked.
    keyed: u64,
    has_other_keys: bool,
}

impl Split {
    /// Makes a stage for any type that `catalog` knows.
    pub fn new(catalog: &Catalog) -> Self {
        let (catalog, resolved) = (catalog.clone(), HashMap::new());
        Self { catalog, key_path: None, resolved, keyed: 0, has_other_keys: false }
    }

    /// Also keys each row by the field at `path`, as
    /// [`PublisherOptions::key_path`](crate::PublisherOptions::key_path) does. A type that lacks
    /// the field is rejected. So is a tombstone, once the rows have shown that the source is keyed
    /// by something else, since it would delete nothing.
    #[must_use]
    pub fn key_path(mut self, path: impl Into<String>) -> Self {
        self.key_path = Some(path.into());
        self
    }

    fn split(&mut self, input: &Input, out: &Emitter) -> Result<()> {
        if self.has_other_keys && input.message.payload().is_none() {
            let text = "this tombstone would delete nothing, since the rows get other keys than \
                        the source gave them";
            return Err(Error::new(ErrorKind::Undeliverable, text));
        }
        let blob = rows::values_of(&input.message)?;
        let Some(blob) =
            blob.filter(|blob| blob.kind() == BlobKind::Batch || self.key_path.is_some())
        else {
            return out.emit([input], input.message.clone());
        };
        let (schema, key_path) = match self.resolved.entry(blob.fingerprint()) {
            Entry::Occupied(resolved) => resolved.into_mut(),
            Entry::Vacant(place) => {
                let schema = self.catalog.require(blob, input.received, &|_| !out.is_closed())?;
                let path = self.key_path.as_deref().map(|path| schema.path(path)).transpose();
                let lacks_it = |error| Error::new(ErrorKind::Undeliverable, error).at("the key");
                place.insert((schema, path.map_err(lacks_it)?))
            }
        };
        let builder = Builder::new(schema).checksum(blob.has_checksum());
        for row in schema.views_blob(blob)? {
            let mut single = Vec::new();
            builder.pack_into(&mut single, |slot| slot.set(row))?;
            let mut message = input.message.clone().with_payload(single);
            if let Some(path) = key_path {
                message.key = rows::text(path.get_in(row)?)?.map(|key| key.into_owned().into());
                // Looking at the sources is slow, so ever fewer rows are compared.
                self.keyed += 1;
                self.has_other_keys |=
                    self.keyed.is_power_of_two() && input.handle.lacks_source_key(message.key());
            }
            out.emit([input], message)?;
            // One envelope can become very many messages.
            out.await_room();
        }
        Ok(())
    }
}

impl Stage for Split {
    fn makes_keys(&self) -> bool {
        self.key_path.is_some()
    }

    fn process(&mut self, input: Input, out: &Emitter) -> Result<()> {
        // This stage waits for nothing but the bus and the sink, and that is no fault of the message.
        input.handle.stop_clock();
        match self.split(&input, out) {
            Ok(()) => input.ack(),
            Err(error) => input.refuse(error)?,
        }
        Ok(())
    }
}

impl fmt::Debug for Split {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Split").field("key_path", &self.key_path).finish_non_exhaustive()
    }
}
