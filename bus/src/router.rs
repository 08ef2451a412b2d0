//! The stage that filters rows, or chooses their topic, by one field.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tuplewire::dynamic::Batch;
use tuplewire::{Blob, Fingerprint, Path, Schema};

use crate::catalog::Catalog;
use crate::error::{Error, ErrorKind, Result};
use crate::message::Message;
use crate::name::writable_topic;
use crate::pipeline::{Emitter, Input, Stage};
use crate::rows;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Onward,
    Nowhere,
    Topic(Arc<str>),
}

/// A [`Stage`] that reads one field of each row in place, and sends the row on by its value.
///
/// A rule's value is read as the field's type: it is JSON, in which a string needs no quotes, a
/// variant is its name, and `null` is a null or absent field. Of two rules for one value the later
/// holds, and a row with no rule goes on to the next stage. An envelope whose rows go different
/// ways is split. A type that does not pass [`Router::check`] is rejected.
///
/// A tombstone has no field to go by, and must reach the earlier rows of its key. So it goes both to
/// the next stage and to every topic that a rule names, and so does a schema blob.
///
/// Dropped rows are [counted](crate::Counts::filtered). If every row was dropped, the router logs a
/// warning when it is dropped itself.
pub struct Router {
    catalog: Catalog,
    path: String,
    rules: Vec<(String, Way)>,
    otherwise: Way,
    resolved: HashMap<Fingerprint, Resolved>,
    dropped_rows: u64,
    has_kept_a_row: bool,
}

/// The rules as they apply to one type.
struct Resolved {
    schema: Schema,
    path: Path,
    /// By [`rows::comparable`].
    ways: HashMap<String, Way>,
    if_null: Option<Way>,
}

impl Resolved {
    fn new(schema: &Schema, path: &str, rules: &[(String, Way)]) -> Result<Self> {
        let path = schema.path(path).map_err(Error::config)?;
        let (mut ways, mut if_null) = (HashMap::new(), None);
        for (value, way) in rules {
            let place = || format!("the value `{value}` for `{path}` of {}", schema.name());
            let text = rows::comparable_spelling(schema, &path, value);
            let earlier = match text.map_err(|error| error.at(place()))? {
                Some(text) => ways.insert(text, way.clone()),
                None => if_null.replace(way.clone()),
            };
            refuse_second_topic(earlier.as_ref(), way).map_err(|error| error.at(place()))?;
        }
        Ok(Self { schema: schema.clone(), path, ways, if_null })
    }
}

fn refuse_second_topic(earlier: Option<&Way>, way: &Way) -> Result<()> {
    match (earlier, way) {
        (Some(Way::Topic(first)), Way::Topic(second)) if first != second => Err(Error::config(
            format_args!("expected one topic, found both `{first}` and `{second}`"),
        )),
        _ => Ok(()),
    }
}

impl Router {
    /// Makes a router by the field at `path`, in any type that `catalog` knows.
    pub fn new(catalog: &Catalog, path: impl Into<String>) -> Self {
        Self {
            catalog: catalog.clone(),
            path: path.into(),
            rules: Vec::new(),
            otherwise: Way::Onward,
            resolved: HashMap::new(),
            dropped_rows: 0,
            has_kept_a_row: false,
        }
    }

    /// Passes the rows with `value` to the next stage.
    #[must_use]
    pub fn keep(mut self, value: impl Into<String>) -> Self {
        self.rules.push((value.into(), Way::Onward));
        self
    }

    /// Drops the rows with `value`.
    #[must_use]
    pub fn discard(mut self, value: impl Into<String>) -> Self {
        self.rules.push((value.into(), Way::Nowhere));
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
    /// Fails if `topic` is not a valid name, or if `value` has another topic already.
    pub fn route(mut self, value: impl Into<String>, topic: &str) -> Result<Self> {
        let (value, way) = (value.into(), Way::Topic(writable_topic("topic", topic)?));
        let earlier = self.rules.iter().rfind(|rule| rule.0 == value).map(|rule| &rule.1);
        refuse_second_topic(earlier, &way)
            .map_err(|error| error.at(format_args!("the value `{value}`")))?;
        self.rules.push((value, way));
        Ok(self)
    }

    /// Tells, before any message comes, whether the rules fit `schema`.
    ///
    /// # Errors
    /// Fails if it lacks the field, or if the field cannot have a rule's value.
    pub fn check(&self, schema: &Schema) -> Result<()> {
        Resolved::new(schema, &self.path, &self.rules).map(drop)
    }

    fn every_way(&self) -> impl Iterator<Item = Way> {
        let ways = self.rules.iter().map(|(_, way)| way.clone()).chain([Way::Onward]);
        ways.filter(|way| *way != Way::Nowhere).collect::<BTreeSet<_>>().into_iter()
    }

    /// Returns the messages that `input` becomes, each with its way.
    fn sort(&mut self, input: &Input, out: &Emitter) -> Result<Vec<(Way, Message)>> {
        let whole = |way: &Way| Ok(vec![(way.clone(), input.message.clone())]);
        let Some(blob) = rows::values_of(&input.message)? else {
            return Ok(self.every_way().map(|way| (way, input.message.clone())).collect());
        };
        let resolved = match self.resolved.entry(blob.fingerprint()) {
            Entry::Occupied(resolved) => resolved.into_mut(),
            Entry::Vacant(place) => {
                let schema = self.catalog.require(blob, input.received, &|_| !out.is_closed())?;
                let resolved = Resolved::new(&schema, &self.path, &self.rules);
                place.insert(resolved.map_err(|error| Error::new(ErrorKind::Undeliverable, error))?)
            }
        };
        let mut ways = Vec::new();
        for value in resolved.path.get_each(blob)? {
            let way = match rows::comparable(value?)? {
                Some(text) => resolved.ways.get(&*text),
                None => resolved.if_null.as_ref(),
            };
            ways.push(way.unwrap_or(&self.otherwise));
        }
        let dropped = ways.iter().filter(|way| ***way == Way::Nowhere).count();
        self.has_kept_a_row |= dropped < ways.len();
        if dropped > 0 {
            self.dropped_rows += dropped as u64;
            out.gauges.filtered.fetch_add(dropped as u64, Relaxed);
        }
        match ways.split_first() {
            None => whole(&self.otherwise),
            Some((first, rest)) if rest.iter().all(|way| way == first) => whole(first),
            Some(_) => split(&resolved.schema, blob, &ways, &input.message),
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

impl Drop for Router {
    fn drop(&mut self) {
        if self.dropped_rows > 0 && !self.has_kept_a_row {
            let (path, count) = (&self.path, self.dropped_rows);
            tracing::warn!("the filter on `{path}` matched no row, and passed over {count}");
        }
    }
}

impl Stage for Router {
    fn keeps_keys(&self) -> bool {
        true
    }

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
            .field("rules", &self.rules)
            .finish_non_exhaustive()
    }
}
