//! Rows with one type, key and set of headers, on their way to becoming one batch blob.

use std::time::Instant;

use tuplewire::dynamic::{Batch, Value};
use tuplewire::{Blob, Fingerprint, Schema};

use crate::error::Result;
use crate::message::Message;
use crate::rows;

/// The most that a row adds to a batch beside its own bytes.
const TABLE_ENTRY: usize = 4;

pub(super) struct Envelope {
    batch: Batch,
    /// The fingerprint, and whether there is a checksum.
    form: (Fingerprint, bool),
    /// The key and the headers.
    cover: Message,
    /// When it must be sent, full or not.
    pub due: Instant,
}

impl Envelope {
    /// Makes an envelope for rows like those of `blob`, with the key and headers of `cover`.
    pub fn new(schema: &Schema, blob: Blob<'_>, cover: &Message, due: Instant) -> Self {
        let batch = Batch::new(schema).checksum(blob.has_checksum());
        Self { batch, form: (blob.fingerprint(), blob.has_checksum()), cover: cover.clone(), due }
    }

    /// Returns whether `row` of `blob` belongs in here, and fits in `max_bytes`.
    pub fn takes(
        &self,
        row: Value<'_, '_>,
        blob: Blob<'_>,
        cover: &Message,
        max_bytes: usize,
    ) -> bool {
        let fits = self.batch.body_len() + row.encoded().len() + TABLE_ENTRY <= max_bytes;
        fits && self.form == (blob.fingerprint(), blob.has_checksum()) && self.cover == *cover
    }

    /// Returns how many rows there are now.
    pub fn push(&mut self, row: Value<'_, '_>) -> Result<usize> {
        self.batch.push(row)?;
        Ok(self.batch.len())
    }

    /// Returns the message and the number of its rows.
    pub fn seal(self) -> Result<(Message, u64)> {
        let count = self.batch.len() as u64;
        Ok((self.cover.with_payload(rows::finish(self.batch)?), count))
    }
}
