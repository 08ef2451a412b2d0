//! The stages that join a system which speaks plain JSON.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;

use tuplewire::json::{Parser, Printer, Tally};
use tuplewire::{Fingerprint, Schema};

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
/// It logs each doubtful time, and each unknown field when the parser first passes over it. When
/// it is dropped, it logs how many fields and variants were passed over.
pub struct FromJson {
    parser: Parser,
    skip_bad: bool,
    tally: Tally,
    /// How many of the tally's warnings have been logged.
    warned: usize,
    /// The unknown fields that have been logged.
    named: HashSet<String>,
    blob: Vec<u8>,
}

impl FromJson {
    /// Makes a stage that packs with the type and the options of `parser`.
    pub fn new(parser: Parser) -> Self {
        Self {
            parser,
            skip_bad: false,
            tally: Tally::new(),
            warned: 0,
            named: HashSet::new(),
            blob: Vec::new(),
        }
    }

    /// Sets whether a message that does not fit is only logged and
    /// [counted](crate::Counts::skipped), and so is lost.
    #[must_use]
    pub fn skip_bad(mut self, skip_bad: bool) -> Self {
        self.skip_bad = skip_bad;
        self
    }

    /// Logs what is new in the tally.
    fn log_news(&mut self) {
        for warning in self.tally.warnings().iter().skip(self.warned) {
            tracing::warn!("{warning}");
            self.warned += 1;
        }
        if self.tally.ignored_fields().count() > self.named.len() {
            for (name, _) in self.tally.ignored_fields() {
                if self.named.insert(name.to_owned()) {
                    rows::warn_of_dropped(name.escape_debug());
                }
            }
        }
    }
}

impl Stage for FromJson {
    fn keeps_keys(&self) -> bool {
        true
    }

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
                // An attempt that has ended is not the last, and the next one reports the message.
                if let Some(place) = input.handle.place() {
                    tracing::warn!("skipping {place}: {error}");
                    out.gauges.skipped.fetch_add(1, Relaxed);
                }
                input.ack();
            }
            Some(Err(error)) => input.reject(error),
        }
        self.log_news();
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
/// rejects a type that is known only from the bus if the catalog's own schemas annotate that name,
/// and otherwise logs a warning for it, once.
pub struct ToJson {
    catalog: Catalog,
    printer: Printer,
    schemas: HashMap<Fingerprint, Schema>,
}

impl ToJson {
    /// Makes a stage that prints with the options of `printer`, by the schemas of `catalog`.
    pub fn new(catalog: &Catalog, printer: Printer) -> Self {
        let printer = printer.max_len(rows::MOST_JSON);
        Self { catalog: catalog.clone(), printer, schemas: HashMap::new() }
    }

    fn print(&mut self, input: &Input, out: &Emitter) -> Result<()> {
        let Some(blob) = rows::values_of(&input.message)? else { return Ok(()) };
        let schema = match self.schemas.entry(blob.fingerprint()) {
            Entry::Occupied(schema) => schema.into_mut(),
            Entry::Vacant(place) => {
                let sender = self.catalog.require(blob, input.received, &|_| !out.is_closed())?;
                let schema = self.catalog.printable(&sender)?;
                if !self.catalog.is_own(blob.fingerprint()) {
                    tracing::warn!(
                        "`{schema}` is known only from the bus, so its JSON is written without the \
                         annotations that its schema file may have"
                    );
                }
                place.insert(schema)
            }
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
