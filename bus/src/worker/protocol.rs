//! All that differs between the two protocols.

use bytes::Bytes;
use tuplewire::{Blob, Schema};

use super::listener::Reader;
use super::times::LinePacker;
use super::{frames, markers};
use crate::catalog::Catalog;
use crate::error::{Error, Result};
use crate::pipeline::{Emitter, Input};
use crate::rows;

/// The JSON at which a batch ends, since a few bytes of blob can stand for very much of it.
const MOST_JSON: usize = 128 << 20;

/// The messages of the protocol that one payload becomes.
pub(super) type Contents<'a> = Box<dyn Iterator<Item = Result<Bytes>> + 'a>;

pub(super) trait Protocol: Send + Sync {
    /// Returns the value of `TUPLEWIRE_PROTOCOL`.
    fn name(&self) -> &'static str;

    fn reader(&self) -> Reader;

    /// Takes note of the outputs' type, before the first message.
    fn expect(&self, _out_type: &Schema) -> Result<()> {
        Ok(())
    }

    /// Returns the schema that is needed to send `blob`, if one is.
    fn schema_of(&self, input: &Input, blob: Blob<'_>, out: &Emitter) -> Result<Option<Schema>>;

    /// Splits the payload of `input`, which is `blob`, and has the `schema` found above.
    fn contents<'a>(
        &self,
        input: &Input,
        blob: Blob<'a>,
        schema: Option<&'a Schema>,
    ) -> Result<Contents<'a>>;

    /// Returns what goes before a message of so many bytes.
    fn header(&self, batch: u32, length: usize) -> Option<Bytes>;

    fn end_of_batch(&self, batch: u32) -> Bytes;

    /// Returns how many bytes at the end of a batch a worker may answer without having read.
    fn slack(&self) -> usize;

    /// Returns the bytes at which a batch ends, whatever the batching says.
    fn most_bytes(&self) -> usize;

    /// Turns an output into a checked blob.
    fn decode(
        &self,
        output: &mut Vec<u8>,
        ty: Option<&Schema>,
        lines: &LinePacker<'_>,
    ) -> Result<()>;
}

/// A row is a line of JSON, by the schemas of this catalog.
pub(super) struct Markers(pub Catalog);

impl Protocol for Markers {
    fn name(&self) -> &'static str {
        "markers"
    }

    fn reader(&self) -> Reader {
        markers::read
    }

    fn expect(&self, out_type: &Schema) -> Result<()> {
        self.0.add(out_type)
    }

    fn schema_of(&self, input: &Input, blob: Blob<'_>, out: &Emitter) -> Result<Option<Schema>> {
        let sender = self.0.require(blob, input.received, &|_| !out.is_closed())?;
        self.0.printable(&sender).map(Some)
    }

    fn contents<'a>(
        &self,
        _: &Input,
        blob: Blob<'a>,
        schema: Option<&'a Schema>,
    ) -> Result<Contents<'a>> {
        let rows = schema.map(|schema| schema.views_blob(blob)).transpose()?;
        Ok(Box::new(rows.into_iter().flatten().map(|row| {
            let mut line = rows::to_json(row)?;
            line.push(markers::END_OF_MESSAGE);
            Ok(line.into())
        })))
    }

    fn header(&self, _: u32, _: usize) -> Option<Bytes> {
        None
    }

    fn end_of_batch(&self, _: u32) -> Bytes {
        Bytes::from_static(markers::END_OF_BATCH)
    }

    fn slack(&self) -> usize {
        markers::END_OF_BATCH.len() + 1
    }

    fn most_bytes(&self) -> usize {
        MOST_JSON
    }

    fn decode(
        &self,
        output: &mut Vec<u8>,
        ty: Option<&Schema>,
        lines: &LinePacker<'_>,
    ) -> Result<()> {
        let ty = ty.ok_or_else(|| Error::config("the outputs have no type"))?;
        *output = lines.pack(output, ty)?;
        Ok(())
    }
}

/// A blob goes as it is, in a frame.
pub(super) struct Frames;

impl Protocol for Frames {
    fn name(&self) -> &'static str {
        "frames"
    }

    fn reader(&self) -> Reader {
        frames::read
    }

    fn schema_of(&self, _: &Input, _: Blob<'_>, _: &Emitter) -> Result<Option<Schema>> {
        Ok(None)
    }

    fn contents<'a>(
        &self,
        input: &Input,
        _: Blob<'a>,
        _: Option<&'a Schema>,
    ) -> Result<Contents<'a>> {
        Ok(Box::new(input.message.payload.clone().map(Ok).into_iter()))
    }

    fn header(&self, batch: u32, length: usize) -> Option<Bytes> {
        // A valid blob is far shorter than the longest frame.
        let length = u32::try_from(length).unwrap_or(u32::MAX);
        Some(frames::header(frames::MESSAGE, batch, length).into())
    }

    fn end_of_batch(&self, batch: u32) -> Bytes {
        frames::header(frames::END_OF_BATCH, batch, 0).into()
    }

    fn slack(&self) -> usize {
        frames::HEADER
    }

    fn most_bytes(&self) -> usize {
        usize::MAX
    }

    fn decode(&self, output: &mut Vec<u8>, ty: Option<&Schema>, _: &LinePacker<'_>) -> Result<()> {
        match ty {
            Some(schema) => _ = schema.views(output)?,
            None => _ = Blob::parse(output)?,
        }
        Ok(())
    }
}
