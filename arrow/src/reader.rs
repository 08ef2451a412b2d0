//! A stream of blobs as a stream of record batches.

use std::fmt;
use std::io::Read;
use std::iter::FusedIterator;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use tuplewire::dynamic::Items;
use tuplewire::{Blob, BlobKind, Error, Fingerprint, Limits, Migrator, Registry, Schema, stream};

use crate::converter::{Converter, DEFAULT_ROWS};
use crate::external;

/// The options of a [`Reader`]. See [the crate](crate) for an example.
#[derive(Clone, Debug)]
pub struct ReaderBuilder {
    schema: Option<Schema>,
    senders: Senders,
    limits: Limits,
    batch_rows: usize,
}

impl ReaderBuilder {
    /// Returns the options for a stream that embeds its schema, under the default limits.
    pub fn new() -> Self {
        let senders = Senders::Refused(Box::default());
        Self { schema: None, senders, limits: Limits::new(), batch_rows: DEFAULT_ROWS }
    }

    /// Sets the type of the rows.
    ///
    /// Without it, the type is that of the first blob that is no embedded schema, or else that of
    /// the first embedded schema. With a migrator, it is the type which that blob migrates to.
    #[must_use]
    pub fn schema(mut self, schema: &Schema) -> Self {
        self.schema = Some(schema.clone());
        self
    }

    /// Sets where the first blob's type is looked up. It also explains a mismatch, field by field.
    ///
    /// This replaces a [`migrator`](ReaderBuilder::migrator), which has a registry of its own.
    #[must_use]
    pub fn registry(mut self, registry: Registry) -> Self {
        self.senders = Senders::Refused(Box::new(registry));
        self
    }

    /// Migrates blobs of other versions, which are otherwise refused as a mismatch.
    ///
    /// This replaces a [`registry`](ReaderBuilder::registry).
    #[must_use]
    pub fn migrator(mut self, migrator: Migrator) -> Self {
        self.senders = Senders::Migrated(Box::new(migrator));
        self
    }

    /// Sets the limits of every blob.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// As [`Converter::batch_rows`].
    #[must_use]
    pub fn batch_rows(mut self, rows: usize) -> Self {
        self.batch_rows = rows;
        self
    }

    /// Returns a reader of `input`, which needs no buffering.
    ///
    /// If no type is set, this reads as far as the first value.
    ///
    /// # Errors
    /// Fails as [`Converter::new`] does. If no type is set, it also fails for an empty stream, and
    /// with a [`cause`](crate::cause) if the first blob is refused or its type is unknown.
    pub fn build<R: Read>(self, input: R) -> Result<Reader<R>, ArrowError> {
        let Self { schema, mut senders, limits, batch_rows } = self;
        let mut blobs = stream::Reader::new(input).limits(limits);
        let (schema, pending) = match schema {
            Some(schema) => (schema, None),
            None => first_type(&mut blobs, &mut senders, limits)?,
        };
        let converter = Converter::new(&schema)?.batch_rows(batch_rows);
        Ok(Reader { blobs, limits, schema, senders, converter, pending, state: State::Reading })
    }
}

impl Default for ReaderBuilder {
    fn default() -> Self {
        Self::new()
    }
}

/// Reads up to the first blob that has values, and returns the type of the rows and those values.
fn first_type(
    blobs: &mut stream::Reader<impl Read>,
    senders: &mut Senders,
    limits: Limits,
) -> Result<(Schema, Option<Pending>), ArrowError> {
    let mut embedded = None;
    while let Some(blob) = blobs.next_blob().map_err(external)? {
        if blob.kind() != BlobKind::Schema {
            let first =
                senders.reader_of(blob.fingerprint()).map_err(external).and_then(|schema| {
                    let pending = senders.open(blob, &schema, limits)?;
                    Ok((schema, pending))
                });
            return first.map_err(|error| locate(blobs, error));
        }
        embedded.get_or_insert(blob.fingerprint());
        senders.learn(blob).map_err(|error| external(blobs.locate(error)))?;
    }
    let empty = || ArrowError::SchemaError("the stream is empty, so its type must be given".into());
    Ok((senders.reader_of(embedded.ok_or_else(empty)?).map_err(external)?, None))
}

self_cell::self_cell!(
    /// A blob of the reader's own, and those of its values that are not yet rows.
    struct Pending {
        owner: Piece,
        #[covariant]
        dependent: Unread,
    }
);
type Unread<'a> = Items<'a, 'a>;

struct Piece {
    schema: Schema,
    blob: Vec<u8>,
    /// If migration makes a batch outgrow the limit on a body: the batch as it was sent, and the
    /// first of its rows that `blob` does not hold.
    rest: Option<(Vec<u8>, usize)>,
}

fn copied(blob: Blob<'_>) -> Result<Vec<u8>, ArrowError> {
    let (len, mut bytes) = (blob.as_bytes().len(), Vec::new());
    let no_memory = |_| ArrowError::MemoryError(format!("no memory for {len} bytes"));
    bytes.try_reserve_exact(len).map_err(no_memory)?;
    bytes.extend_from_slice(blob.as_bytes());
    Ok(bytes)
}

/// The schemas that are known, and what becomes of a blob of another one than the reader's.
#[derive(Clone, Debug)]
enum Senders {
    Refused(Box<Registry>),
    Migrated(Box<Migrator>),
}

impl Senders {
    fn registry(&self) -> &Registry {
        match self {
            Self::Refused(registry) => registry,
            Self::Migrated(migrator) => migrator.registry(),
        }
    }

    fn learn(&mut self, blob: Blob<'_>) -> Result<(), Error> {
        match self {
            Self::Refused(registry) => registry.learn(blob).map(drop),
            Self::Migrated(migrator) => migrator.views_blob(blob).map(drop),
        }
    }

    /// Returns the type that blobs of `sender` are read as.
    fn reader_of(&mut self, sender: Fingerprint) -> Result<Schema, Error> {
        match self {
            Self::Refused(registry) => registry.by_fingerprint(sender),
            Self::Migrated(migrator) => migrator.reader_of(sender).cloned(),
        }
    }

    /// Validates `blob` and returns its values as those of `schema`. An embedded schema is learnt.
    fn open(
        &mut self,
        blob: Blob<'_>,
        schema: &Schema,
        limits: Limits,
    ) -> Result<Option<Pending>, ArrowError> {
        let (blob, rest) = match self {
            _ if blob.kind() == BlobKind::Schema => {
                return self.learn(blob).map(|()| None).map_err(external);
            }
            Self::Migrated(migrator) if blob.fingerprint() != schema.fingerprint() => {
                let mut migrated = Vec::new();
                match migrator.migrate_piece_into(blob, 0, &mut migrated).map_err(external)? {
                    Some(row) => (migrated, Some((copied(blob)?, row))),
                    None => (migrated, None),
                }
            }
            _ => (copied(blob)?, None),
        };
        let piece = Piece { schema: schema.clone(), blob, rest };
        self.values_of(piece, limits).map(Some).map_err(external)
    }

    /// Returns the values that follow `piece` in the blob that it came from, if there are any.
    fn after(&mut self, piece: Piece, limits: Limits) -> Result<Option<Pending>, Error> {
        let Piece { schema, mut blob, rest } = piece;
        let (Self::Migrated(migrator), Some((sent, row))) = (&mut *self, rest) else {
            return Ok(None);
        };
        blob.clear();
        let next = migrator.migrate_piece_into(Blob::parse_with(&sent, limits)?, row, &mut blob)?;
        self.values_of(Piece { schema, blob, rest: next.map(|row| (sent, row)) }, limits).map(Some)
    }

    fn values_of(&self, piece: Piece, limits: Limits) -> Result<Pending, Error> {
        Pending::try_new(piece, |Piece { schema, blob, .. }| {
            let values = Blob::parse_with(blob, limits).and_then(|blob| schema.views_blob(blob));
            values.map_err(|error| self.explain(error, schema))
        })
    }

    #[cold]
    fn explain(&self, error: Error, schema: &Schema) -> Error {
        let mut known = self.registry().clone();
        known.add(schema).err().unwrap_or_else(|| known.explain(error))
    }
}

/// Reads single values, batches and embedded schemas, and gives their rows in order.
///
/// It holds one blob and one record batch at a time, however long the stream is. At an error it
/// gives the rows before it, then the error, and then ends. Make one with a [`ReaderBuilder`].
pub struct Reader<R> {
    blobs: stream::Reader<R>,
    limits: Limits,
    schema: Schema,
    senders: Senders,
    converter: Converter,
    pending: Option<Pending>,
    state: State,
}

enum State {
    Reading,
    /// Nothing more is read. The error, if any, has yet to be given.
    Ended(Option<ArrowError>),
}

impl<R: Read> Reader<R> {
    /// Returns how many variants a migration has turned into an `@other` one so far.
    pub fn other_count(&self) -> u64 {
        match &self.senders {
            Senders::Refused(_) => 0,
            Senders::Migrated(migrator) => migrator.other_count(),
        }
    }

    /// Returns the next full batch, or `None` at the end of the stream.
    fn fill(&mut self) -> Result<Option<RecordBatch>, ArrowError> {
        loop {
            if let Some(batch) = self.converter.pop_full() {
                return Ok(Some(batch));
            }
            let pushed = self.pending.as_mut().and_then(|pending| {
                pending.with_dependent_mut(|_, values| Some(self.converter.push(values.next()?)))
            });
            if let Some(pushed) = pushed {
                pushed.map_err(|error| locate(&self.blobs, error))?;
                continue;
            }
            if let Some(finished) = self.pending.take() {
                let next = self.senders.after(finished.into_owner(), self.limits);
                self.pending = next.map_err(|error| external(self.blobs.locate(error)))?;
                continue;
            }
            if !self.read_blobs()? {
                return Ok(None);
            }
        }
    }

    /// Reads until a batch is full or a blob is pending. Returns `false` at the end of the stream.
    fn read_blobs(&mut self) -> Result<bool, ArrowError> {
        let own = self.schema.fingerprint();
        while !self.converter.has_full() {
            // With `map_err`, the blob would be copied in pieces that stall the processor.
            let blob = match self.blobs.next_blob() {
                Ok(Some(blob)) => blob,
                Ok(None) => return Ok(false),
                Err(error) => return Err(external(error)),
            };
            if blob.kind() != BlobKind::Value || blob.fingerprint() != own {
                let opened = self.senders.open(blob, &self.schema, self.limits);
                self.pending = opened.map_err(|error| locate(&self.blobs, error))?;
                break;
            }
            // One value never outlasts a batch, so it needs no copy.
            self.converter.push_blob(blob).map_err(|error| locate(&self.blobs, error))?;
        }
        Ok(true)
    }
}

/// Adds the place of the last blob to an error about it.
#[cold]
fn locate(blobs: &stream::Reader<impl Read>, error: ArrowError) -> ArrowError {
    match error {
        ArrowError::ExternalError(cause) => match cause.downcast() {
            Ok(error) => external(blobs.locate(*error)),
            Err(other) => ArrowError::ExternalError(other),
        },
        ArrowError::MemoryError(message) => {
            ArrowError::MemoryError(format!("byte {}: {message}", blobs.offset()))
        }
        other => other,
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        if let State::Ended(error) = &mut self.state {
            return error.take().map(Err);
        }
        match self.fill() {
            Ok(Some(batch)) => return Some(Ok(batch)),
            end => self.state = State::Ended(end.err()),
        }
        self.converter.cut().transpose().or_else(|| self.next())
    }
}

impl<R: Read> FusedIterator for Reader<R> {}

impl<R: Read> RecordBatchReader for Reader<R> {
    fn schema(&self) -> SchemaRef {
        self.converter.schema()
    }
}

impl<R> fmt::Debug for Reader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader")
            .field("schema", &self.schema)
            .field("blobs", &self.blobs)
            .finish_non_exhaustive()
    }
}
