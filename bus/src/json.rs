//! The stages that join a system which speaks plain JSON.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;

use tuplewire::json::{Parser, Printer, Tally};
use tuplewire::{Fingerprint, Registry, Schema};

use crate::catalog::Catalog;
use crate::error::{Error, ErrorKind, Result};
use crate::pipeline::{Emitter, Input, Stage};
use crate::rows;

/// A [`Stage`] that packs each message, which is one JSON value, into a blob.
///
/// Keys and headers are kept, and tombstones pass. A message that does not fit is rejected, with
/// its field and the reason. For the sink to announce the type, [`Catalog::add`] it to the catalog
/// of [`Pipeline::catalog`](crate::Pipeline::catalog).
///
/// It logs a warning for each time that seems to be in another unit. When it is dropped, it logs
/// the fields and variants that the parser was told to pass over.
pub struct FromJson {
    parser: Parser,
    skip_bad: bool,
    tally: Tally,
    /// How many of the tally's warnings have been logged.
    warned: usize,
    blob: Vec<u8>,
}

impl FromJson {
    /// Makes a stage that packs with the type and the options of `parser`.
    pub fn new(parser: Parser) -> Self {
        Self { parser, skip_bad: false, tally: Tally::new(), warned: 0, blob: Vec::new() }
    }

    /// Sets whether a message that does not fit is only logged, and so is lost.
    #[must_use]
    pub fn skip_bad(mut self, skip_bad: bool) -> Self {
        self.skip_bad = skip_bad;
        self
    }
}

impl Stage for FromJson {
    fn process(&mut self, mut input: Input, out: &Emitter) -> Result<()> {
        self.blob.clear();
        let pack = |text| self.parser.pack_tallied(text, &mut self.blob, &mut self.tally);
        match input.message.payload().map(pack) {
            None => out.pass(input),
            Some(Ok(())) => {
                input.message = input.message.with_payload(self.blob.as_slice());
                out.pass(input);
            }
            Some(Err(error)) if self.skip_bad => {
                tracing::warn!("skipping a message of `{}`: {error}", out.tracker.topic);
                input.ack();
            }
            Some(Err(error)) => input.reject(error),
        }
        for warning in self.tally.warnings().iter().skip(self.warned) {
            tracing::warn!("{warning}");
            self.warned += 1;
        }
        Ok(())
    }
}

impl Drop for FromJson {
    fn drop(&mut self) {
        let ignored = self
            .tally
            .ignored_fields()
            .map(|(name, count)| format!("{} ({count})", name.escape_debug()));
        let ignored = ignored.collect::<Vec<_>>().join(", ");
        if !ignored.is_empty() {
            tracing::warn!("unknown fields that were dropped: {ignored}");
        }
        rows::warn_of_others(self.tally.other_count());
    }
}

impl fmt::Debug for FromJson {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("FromJson").finish_non_exhaustive()
    }
}

/// A [`Stage`] that writes each row as one message of plain JSON, with its message's key and headers.
///
/// Tombstones pass, and schema blobs go no further. Give it to
/// [`Pipeline::last_stage`](crate::Pipeline::last_stage), so that routed messages pass it too.
///
/// Annotations decide the shape of the JSON, and a schema that is announced on a bus has none. So it
/// logs a warning, once, for each type that the catalog did not have when this stage was made.
pub struct ToJson {
    catalog: Catalog,
    /// The schemas that did not come from a bus.
    given: Registry,
    printer: Printer,
    schemas: HashMap<Fingerprint, Schema>,
}

impl ToJson {
    /// Makes a stage that prints with the options of `printer`, by the schemas of `catalog`.
    pub fn new(catalog: &Catalog, printer: Printer) -> Self {
        let (given, printer) = (catalog.registry(), printer.max_len(rows::MOST_JSON));
        Self { catalog: catalog.clone(), given, printer, schemas: HashMap::new() }
    }

    fn print(&mut self, input: &Input, out: &Emitter) -> Result<()> {
        let Some(blob) = rows::values_of(&input.message)? else { return Ok(()) };
        let schema = match self.schemas.entry(blob.fingerprint()) {
            Entry::Occupied(schema) => schema.into_mut(),
            Entry::Vacant(place) => place.insert(match self.given.by_fingerprint(blob.fingerprint()) {
                Ok(schema) => schema.check_json_shape().map(|()| schema)?,
                Err(_) => {
                    let schema = self.catalog.require(blob, input.received, &|_| !out.is_closed())?;
                    tracing::warn!(
                        "`{}@{}` is known only from the bus, so its JSON is written without the \
                         annotations that its schema file may have",
                        schema.name(),
                        schema.fingerprint()
                    );
                    schema
                }
            }),
        };
        for row in schema.views_blob(blob)? {
            let mut text = Vec::new();
            self.printer
                .write_into(row, &mut text)
                .map_err(|error| Error::new(ErrorKind::Undeliverable, error))?;
            out.emit([input], input.message.clone().with_payload(text))?;
            // One envelope can become very much text.
            out.await_room();
        }
        Ok(())
    }
}

impl Stage for ToJson {
    fn process(&mut self, input: Input, out: &Emitter) -> Result<()> {
        if input.message.payload().is_none() {
            out.pass(input);
            return Ok(());
        }
        // This stage waits for nothing but the bus and the sink, and that is no fault of the message.
        input.handle.stop_clock();
        match self.print(&input, out) {
            Ok(()) => input.ack(),
            Err(error) => input.refuse(error)?,
        }
        Ok(())
    }
}

impl fmt::Debug for ToJson {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ToJson").finish_non_exhaustive()
    }
}
