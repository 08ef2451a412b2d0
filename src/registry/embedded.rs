//! Schemas from canonical text: a generated type's, or one that came in a blob.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};

use super::load;
use crate::error::{Error, fail};
use crate::schema::Schema;
use crate::schema::budget::MAX_PARTS;
use crate::schema::model::Origin;
use crate::typed::message::Message;
use crate::wire::blob::{Blob, HEADER_LEN};

impl Schema {
    /// Returns the run-time schema of a generated or derived type, with its defaults and annotations.
    ///
    /// The first call for a type parses its text, and later ones share the result.
    ///
    /// # Errors
    /// Fails if a derived type has a default or an annotation that a schema file could not have.
    pub fn of<T: Message>() -> Result<Self, Error> {
        static KNOWN: RwLock<BTreeMap<TypeId, Schema>> = RwLock::new(BTreeMap::new());
        let id = TypeId::of::<T>();
        if let Some(known) = KNOWN.read().unwrap_or_else(PoisonError::into_inner).get(&id) {
            return Ok(known.clone());
        }
        let schema =
            load::first_declaration(T::NAME, &T::__source(), 0, Origin::Source, MAX_PARTS)?;
        Ok(KNOWN
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(id)
            .or_insert(schema)
            .clone())
    }

    /// Reads the body of a schema blob, which may have `most_parts`.
    pub(super) fn from_blob(blob: Blob<'_>, most_parts: usize) -> Result<Self, Error> {
        let text = std::str::from_utf8(blob.body()).map_err(|error| {
            fail!(Corrupt, "expected an embedded schema in UTF-8, found other bytes")
                .at(HEADER_LEN + error.valid_up_to())
        })?;
        let schema = load::first_declaration("", text, 0, Origin::Blob, most_parts).map_err(|error| {
            if error.too_large {
                return fail!(
                    Limit,
                    "embedded schemas would take more memory than a reader allows: this one has \
                     more than the {most_parts} parts (fields, variants and types) that are left"
                );
            }
            fail!(Corrupt, "bad embedded schema: {}", error.diagnostics()[0].message())
                .at(HEADER_LEN)
        })?;
        if schema.fingerprint() != blob.fingerprint() {
            let expected = blob.fingerprint();
            return Err(fail!(
                Corrupt,
                "expected an embedded schema with the fingerprint {expected}, found {schema}"
            )
            .at(HEADER_LEN));
        }
        blob.expect_text(&schema.canonical())?;
        Ok(schema)
    }
}
