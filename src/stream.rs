//! Blobs end to end, over `Read` and `Write`, in memory that the largest blob bounds.
//!
//! ```
//! use example_messages::market::Line;
//! use tuplewire::{prelude::*, stream};
//!
//! let mut writer = stream::Writer::new(Vec::new());
//! writer.write(&Line { qty: 2, ..Line::default() })?;
//! writer.write_batch([Line { qty: 3, ..Line::default() }].iter())?;
//!
//! let file = writer.into_inner();
//! let (mut reader, mut units) = (stream::Reader::new(file.as_slice()), 0);
//! while let Some(blob) = reader.next_blob()? {
//!     units += Line::views_blob(blob)?.map(|line| line.qty()).sum::<u32>();
//! }
//! assert_eq!(units, 5);
//! # Ok::<(), tuplewire::Error>(())
//! ```

use std::fmt;
use std::io::{self, Read, Write};

use crate::error::{Error, fail};
use crate::limits::Limits;
use crate::typed::message::Message;
use crate::typed::packer::{Pack, Packer};
use crate::wire::blob::{Blob, BlobKind, HEADER_LEN, Header};
use crate::wire::read_buffer::ReadBuffer;

/// Cuts a stream into blobs. It buffers its input, and never waits for more than the next blob.
pub struct Reader<R> {
    input: R,
    limits: Limits,
    buffer: ReadBuffer,
    /// How much of the buffer has been handed out.
    used: usize,
    last: Position,
    /// The offset of the next blob.
    next: u64,
    /// How many blobs have been read, apart from embedded schemas.
    records: u64,
}

/// Where a blob is in its stream.
#[derive(Clone, Copy, Default)]
struct Position {
    offset: u64,
    /// An embedded schema is no record.
    record: Option<u64>,
}

impl Position {
    fn locate(self, error: Error) -> Error {
        self.record.into_iter().fold(error.shifted(self.offset), Error::in_record)
    }
}

impl<R: Read> Reader<R> {
    /// Returns a reader with the default limits.
    pub fn new(input: R) -> Self {
        Self {
            input,
            limits: Limits::new(),
            buffer: ReadBuffer::default(),
            used: 0,
            last: Position::default(),
            next: 0,
            records: 0,
        }
    }

    /// Sets the limits of every blob.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Returns the next blob, or `None` at the end of the stream.
    ///
    /// Memory is allocated only for bytes that have arrived, whatever a header says.
    ///
    /// # Errors
    /// As [`Blob::parse`], with the record's number and an offset in the stream. A
    /// stream that stops inside a blob is truncated. After a wrong checksum the
    /// next call reads the next blob; after any other error it tries the same one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn next_blob(&mut self) -> Result<Option<Blob<'_>>, Error> {
        let mut at = Position { offset: self.next, record: Some(self.records + 1) };
        if self.fill(HEADER_LEN as u64).map_err(|error| at.locate(error))?.is_empty() {
            return Ok(None);
        }
        let header = Header::parse(&self.buffer.data()[self.used..], self.limits)
            .map_err(|error| at.locate(error))?;
        if header.kind == BlobKind::Schema {
            at.record = None;
        }
        let (len, locate) = (header.blob_len(), move |error| at.locate(error));
        let arrived = self.fill(len).map_err(locate)?.len();
        let bytes = self.used..self.used + arrived;
        if arrived as u64 == len {
            (self.used, self.last, self.next) = (bytes.end, at, at.offset + len);
            self.records += u64::from(at.record.is_some());
        }
        Blob::parse_with(&self.buffer.data()[bytes], self.limits).map(Some).map_err(locate)
    }

    /// Returns the next `len` bytes, or fewer at the end of the stream.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn fill(&mut self, len: u64) -> Result<&[u8], Error> {
        let len = usize::try_from(len).unwrap_or(usize::MAX);
        while self.buffer.data().len() - self.used < len
            && self.buffer.refill(std::mem::take(&mut self.used), &mut self.input)?
        {}
        let rest = &self.buffer.data()[self.used..];
        Ok(rest.get(..len).unwrap_or(rest))
    }

    /// Returns the offset in the stream of the last blob that was read.
    pub fn offset(&self) -> u64 {
        self.last.offset
    }

    /// Makes the offset of an error about the last blob count from the start of the stream, and adds
    /// the blob's record number. Embedded schemas have none, and are not counted.
    #[must_use]
    pub fn locate(&self, error: Error) -> Error {
        self.last.locate(error)
    }
}

impl<R> fmt::Debug for Reader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("offset", &self.next).finish_non_exhaustive()
    }
}

/// Packs generated types to a stream, with one write for each blob.
///
/// Wrap a file or socket in a `BufWriter`. Blobs that are already packed need no
/// writer: write their bytes.
///
/// # Errors
/// Each method fails as [`Packer`] does, having written nothing, or if the output fails.
/// If the output fails inside a blob, every later call fails too, since no reader could get past it.
pub struct Writer<W> {
    output: W,
    /// Whether the output ends inside a blob.
    is_torn: bool,
    packer: Packer,
    buffer: Vec<u8>,
}

#[allow(clippy::missing_errors_doc, reason = "said once, on the type")]
impl<W: Write> Writer<W> {
    /// Returns a writer with the default limits and no checksums.
    pub fn new(output: W) -> Self {
        Self::with_packer(output, Packer::new())
    }

    /// Returns a writer with the options of `packer`.
    pub fn with_packer(output: W, packer: Packer) -> Self {
        Self { output, is_torn: false, packer, buffer: Vec::new() }
    }

    fn emit(
        &mut self,
        pack: impl FnOnce(&mut Packer, &mut Vec<u8>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.expect_whole()?;
        self.buffer.clear();
        pack(&mut self.packer, &mut self.buffer)?;
        // Unlike `write_all`, one `write` that fails has written nothing, and can be tried again.
        let written = match self.output.write(&self.buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => 0,
            written => written.map_err(Error::io)?,
        };
        self.is_torn = true;
        self.output.write_all(&self.buffer[written..]).map_err(Error::io)?;
        self.is_torn = false;
        Ok(())
    }

    fn expect_whole(&self) -> Result<(), Error> {
        if self.is_torn {
            return Err(fail!(Io, "an earlier write failed, and the stream ends inside its blob"));
        }
        Ok(())
    }

    /// Writes a blob of one value.
    pub fn write(&mut self, value: &impl Pack) -> Result<(), Error> {
        self.emit(|packer, buffer| packer.pack_into(value, buffer))
    }

    /// Writes one batch blob of all `values`.
    pub fn write_batch(&mut self, values: impl IntoIterator<Item: Pack>) -> Result<(), Error> {
        self.emit(|packer, buffer| packer.pack_batch_into(values, buffer))
    }

    /// Writes the blob that embeds `T`'s schema.
    pub fn write_schema<T: Message>(&mut self) -> Result<(), Error> {
        self.emit(|packer, buffer| packer.pack_schema_into::<T>(buffer))
    }

    /// Flushes the output.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.output.flush().map_err(Error::io)?;
        self.expect_whole()
    }

    /// Returns the output, without flushing it.
    pub fn into_inner(self) -> W {
        self.output
    }
}

impl<W> fmt::Debug for Writer<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").finish_non_exhaustive()
    }
}
