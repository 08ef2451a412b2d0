//! The stage that filters rows, or chooses their topic, by one field.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;
use std::sync::Arc;

use tuplewire::dynamic::Batch;
use tuplewire::{Blob, Fingerprint, Path, Schema};

use crate::bus::checked_name;
use crate::{Catalog, Emitter, Error, ErrorKind, Input, Message, Result, Stage, rows};

/// What stands for a value that is null or absent.
const NULL: &str = "null";

#[derive(Clone, Debug, PartialEq, Eq)]
enum Way {
    Onward,
    Nowhere,
    Topic(Arc<str>),
}

/// A [`Stage`] that reads one field of each row in place, and sends the row on by its value.
///
/// A value is compared as text: a string as it is, a variant by its name, `null` if it is null or
/// absent, and anything else as its JSON without quotes. A row with no rule goes on to the next
/// stage. An envelope whose rows go different ways is split, and a type that lacks the field is
/// rejected.
pub struct Router {
    catalog: Catalog,
    path: String,
    ways: HashMap<String, Way>,
    otherwise: Way,
    resolved: HashMap<Fingerprint, (Schema, Path)>,
}

impl Router {
    /// Makes a router by the field at `path`, in any type that `catalog` knows.
    pub fn new(catalog: &Catalog, path: impl Into<String>) -> Self {
        Self {
            catalog: catalog.clone(),
            path: path.into(),
            ways: HashMap::new(),
            otherwise: Way::Onward,
            resolved: HashMap::new(),
        }
    }

    /// Passes the rows with `value` to the next stage.
    #[must_use]
    pub fn keep(mut self, value: impl Into<String>) -> Self {
        self.ways.insert(value.into(), Way::Onward);
        self
    }

    /// Drops the rows with `value`.
    #[must_use]
    pub fn discard(mut self, value: impl Into<String>) -> Self {
        self.ways.insert(value.into(), Way::Nowhere);
        self
    }

    /// Drops the rows whose value has no rule.
    #[must_use]
    pub fn discard_others(mut self) -> Self {
        self.otherwise = Way::Nowhere;
        self
    }

    /// Sends the rows with `value` straight to `topic`, on the sink's bus.
    ///
    /// # Errors
    /// Fails if `topic` is not a valid name.
    pub fn route(mut self, value: impl Into<String>, topic: &str) -> Result<Self> {
        self.ways.insert(value.into(), Way::Topic(checked_name("topic", topic)?));
        Ok(self)
    }

    /// Returns the messages that `input` becomes, each with its way.
    fn sort(&mut self, input: &Input, out: &Emitter) -> Result<Vec<(Way, Message)>> {
        let whole = |way: &Way| Ok(vec![(way.clone(), input.message.clone())]);
        let Some(blob) = rows::values_of(&input.message)? else { return whole(&Way::Onward) };
        let (schema, path) = match self.resolved.entry(blob.fingerprint()) {
            Entry::Occupied(resolved) => resolved.into_mut(),
            Entry::Vacant(place) => {
                let schema = self.catalog.require(blob, input.received, &|_| !out.is_closed())?;
                let path = schema
                    .path(&self.path)
                    .map_err(|error| Error::new(ErrorKind::Undeliverable, error))?;
                place.insert((schema, path))
            }
        };
        let mut ways = Vec::new();
        for value in path.get_each(blob)? {
            let text = rows::text(value?)?;
            ways.push(self.ways.get(text.as_deref().unwrap_or(NULL)).unwrap_or(&self.otherwise));
        }
        match ways.split_first() {
            None => whole(&self.otherwise),
            Some((first, rest)) if rest.iter().all(|way| way == first) => whole(first),
            Some(_) => split(schema, blob, &ways, &input.message),
        }
    }
}

/// Copies each row's bytes into an envelope for its way.
fn split(
    schema: &Schema,
    blob: Blob<'_>,
    ways: &[&Way],
    original: &Message,
) -> Result<Vec<(Way, Message)>> {
    let mut batches: Vec<(&Way, Batch)> = Vec::new();
    for (row, &way) in schema.views_blob(blob)?.zip(ways).filter(|(_, way)| ***way != Way::Nowhere)
    {
        let index = batches.iter().position(|(other, _)| *other == way).unwrap_or_else(|| {
            batches.push((way, Batch::new(schema).checksum(blob.has_checksum())));
            batches.len() - 1
        });
        batches[index].1.push(row)?;
    }
    batches
        .into_iter()
        .map(|(way, batch)| Ok((way.clone(), original.clone().with_payload(rows::finish(batch)?))))
        .collect()
}

impl Stage for Router {
    fn process(&mut self, input: Input, out: &Emitter) -> Result<()> {
        // This stage waits for nothing but the bus, and that is no fault of the message.
        input.handle.stop_clock();
        let parts = match self.sort(&input, out) {
            Ok(parts) => parts,
            Err(error) => return input.refuse(error),
        };
        for (way, message) in parts {
            match way {
                Way::Onward => out.emit([&input], message)?,
                Way::Topic(topic) => out.emit_to(&topic, [&input], message)?,
                Way::Nowhere => {}
            }
        }
        input.ack();
        Ok(())
    }
}

impl fmt::Debug for Router {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Router")
            .field("path", &self.path)
            .field("ways", &self.ways)
            .finish_non_exhaustive()
    }
}
