//! Gathering values one at a time into a batch blob.

use std::fmt;

use super::builder::{Slot, fill};
use super::value::Value;
use super::writer::Sink;
use crate::error::{Error, fail};
use crate::limits::Limits;
use crate::schema::Schema;
use crate::wire::blob::{Blob, BlobKind, HEADER_LEN};
use crate::wire::blob_writer::Framing;
use crate::wire::table::{self, Width};

/// Values of one schema that wait to become one batch blob.
///
/// ```
/// use tuplewire::{Registry, dynamic::Batch};
///
/// let schema = Registry::from_text("enum Side { buy, sell }")?.schema("Side")?;
/// let mut batch = Batch::new(&schema);
/// for side in ["buy", "sell", "buy"] {
///     batch.push_with(|slot| slot.set(side))?;
/// }
/// let mut blob = Vec::new();
/// batch.finish_into(&mut blob)?;
/// assert_eq!(schema.views(&blob)?.len(), 3);
/// # Ok::<(), tuplewire::Error>(())
/// ```
#[derive(Clone)]
pub struct Batch {
    schema: Schema,
    framing: Framing,
    content: Vec<u8>,
    /// Empty if the values are fixed-size.
    ends: Vec<u32>,
    len: usize,
    /// Where `push_with` builds a value.
    draft: Vec<u8>,
}

impl Batch {
    /// Returns an empty batch with the default limits and no checksum.
    pub fn new(schema: &Schema) -> Self {
        Self {
            schema: schema.clone(),
            framing: Framing::DEFAULT,
            content: Vec::new(),
            ends: Vec::new(),
            len: 0,
            draft: Vec::new(),
        }
    }

    /// Sets whether the blob ends in a CRC-32C.
    #[must_use]
    pub fn checksum(mut self, checksum: bool) -> Self {
        self.framing.checksum = checksum;
        self
    }

    /// Sets the limits past which a value is refused. Call it before any `push`.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.framing.limits = limits;
        self
    }

    /// Returns the number of values.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Tells whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Returns the length that the blob's body has so far.
    pub fn body_len(&self) -> usize {
        body_len(self.content.len(), self.ends.len())
    }

    /// Adds a copy of `value`.
    ///
    /// # Errors
    /// Fails for a value of another schema, and with [`ErrorKind::Limit`](crate::ErrorKind::Limit)
    /// if the blob would pass a limit. The batch is then as it was.
    pub fn push(&mut self, value: Value<'_, '_>) -> Result<(), Error> {
        let Some(value) = value.present().filter(|value| value.ty == self.schema.ty()) else {
            return Err(fail!(
                Value,
                "expected a value of {}, found one of another type, {}",
                self.schema,
                value.ty
            ));
        };
        value.expect_depth(self.framing.limits.depth)?;
        self.push_bytes(value.bytes)
    }

    /// Adds the value that `build` puts in its slot, as [`Builder::pack_into`](super::Builder::pack_into)
    /// takes it.
    ///
    /// # Errors
    /// Fails, naming the field, if the value does not fit the schema, and otherwise as
    /// [`push`](Batch::push). The batch is then as it was.
    pub fn push_with(
        &mut self,
        build: impl FnOnce(Slot<'_, '_, '_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mut blob, framing) = (std::mem::take(&mut self.draft), self.framing);
        blob.clear();
        let framing = Framing { limits: framing.limits.require_checksum(false), checksum: false };
        let built =
            Sink::value(&self.schema, framing, &mut blob, |sink, place| fill(sink, place, build));
        let pushed = built.and_then(|()| self.push_bytes(&blob[HEADER_LEN..]));
        self.draft = blob;
        pushed
    }

    fn push_bytes(&mut self, value: &[u8]) -> Result<(), Error> {
        let is_variable = self.schema.ty().size().is_none();
        let size =
            body_len(self.content.len() + value.len(), self.ends.len() + usize::from(is_variable));
        let limit = self.framing.limits.body;
        if size > limit as usize {
            return Err(fail!(
                Limit,
                "the batch would have {size} bytes, but the limit is {limit}"
            ));
        }
        self.content.extend_from_slice(value);
        if is_variable {
            self.ends.push(self.content.len() as u32);
        }
        self.len += 1;
        Ok(())
    }

    /// Validates `blob` and adds a copy of each of its values.
    ///
    /// # Errors
    /// As [`Schema::views`] and [`push`](Batch::push). The batch is then as it was.
    pub fn push_blob(&mut self, blob: Blob<'_>) -> Result<(), Error> {
        let (schema, before) = (self.schema.clone(), (self.content.len(), self.len));
        schema
            .views_blob(blob)?
            .try_for_each(|value| self.push(value))
            .inspect_err(|_| self.truncate(before))
    }

    fn truncate(&mut self, (bytes, values): (usize, usize)) {
        self.content.truncate(bytes);
        self.ends.truncate(values);
        self.len = values;
    }

    /// Appends the blob to `buffer` and empties the batch, which keeps its memory.
    ///
    /// # Errors
    /// Fails only if memory runs out or the limits were lowered after a `push`.
    pub fn finish_into(&mut self, buffer: &mut Vec<u8>) -> Result<(), Error> {
        self.framing.append(buffer, BlobKind::Batch, self.schema.fingerprint(), |out| {
            let start = out.len();
            out.put(&self.content)?;
            table::write(out, start, &self.ends)
        })?;
        self.truncate((0, 0));
        Ok(())
    }
}

fn body_len(content: usize, entries: usize) -> usize {
    content.saturating_add(entries.saturating_mul(Width::to_write(content, entries).bytes()))
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch")
            .field("schema", &self.schema)
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}
