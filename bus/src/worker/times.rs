//! Packing a worker's lines of JSON, whose times may be counts.
//!
//! A count that the worker made up is in the unit that the user gave, or is checked like any other
//! JSON's. But a time too far away for a date's text is sent to the worker as a count of its
//! field's unit, and must mean the same if it comes back.

use std::cell::OnceCell;
use std::collections::HashSet;

use tuplewire::Schema;
use tuplewire::dynamic::{Data, Value};
use tuplewire::json::{EpochUnit, Parser, Printer};

use super::open_batch::{OpenBatch, Unit};
use crate::error::{Error, ErrorKind, Result};

/// Packs the outputs of one batch.
pub(super) struct LinePacker<'a> {
    unit: Option<EpochUnit>,
    batch: &'a OpenBatch,
    /// The times that the batch's rows had as counts. Few answers need them.
    sent: OnceCell<HashSet<i64>>,
}

impl<'a> LinePacker<'a> {
    pub fn new(unit: Option<EpochUnit>, batch: &'a OpenBatch) -> Self {
        Self { unit, batch, sent: OnceCell::new() }
    }

    pub fn pack(&self, line: &[u8], ty: &Schema) -> Result<Vec<u8>> {
        let packed = pack(line, ty, self.unit);
        let is_certain = self.unit.map_or(packed.is_ok(), |unit| unit == EpochUnit::Field);
        if is_certain {
            return packed;
        }
        let Some(count) = self.repeated_count(line) else { return packed };
        match (self.unit, pack(line, ty, Some(EpochUnit::Field))) {
            (None, as_sent) => as_sent,
            (Some(_), Ok(as_sent)) if packed.is_ok_and(|packed| packed == as_sent) => Ok(as_sent),
            (Some(unit), _) => Err(Error::new(
                ErrorKind::Undeliverable,
                format_args!(
                    "expected times as counts of `{unit}`, found {count}, which the worker was \
                     sent as a count of its field's own unit; the time unit `field` reads that"
                ),
            )),
        }
    }

    fn repeated_count(&self, line: &[u8]) -> Option<i64> {
        let sent =
            self.sent.get_or_init(|| self.batch.units().iter().flat_map(counts_in).collect());
        if sent.is_empty() {
            return None;
        }
        let words = line.split(|byte| !matches!(byte, b'-' | b'0'..=b'9'));
        let mut numbers = words.filter_map(|word| str::from_utf8(word).ok()?.parse().ok());
        numbers.find(|number| sent.contains(number))
    }
}

fn pack(line: &[u8], ty: &Schema, unit: Option<EpochUnit>) -> Result<Vec<u8>> {
    let mut blob = Vec::new();
    unit.into_iter().fold(Parser::new(ty), Parser::time_unit).pack_into(line, &mut blob)?;
    Ok(blob)
}

/// Returns the times that were sent as counts in one line.
fn counts_in(unit: &Unit) -> Vec<i64> {
    let mut counts = Vec::new();
    if let Some(schema) = &unit.schema
        && let Ok(blob) = pack(&unit.content, schema, Some(EpochUnit::Field))
        && let Ok(row) = schema.view(&blob)
    {
        add_counts(row, &mut counts);
    }
    counts
}

fn add_counts(value: Value<'_, '_>, counts: &mut Vec<i64>) {
    match value.get() {
        Data::Date(_) | Data::Timestamp(..) => {
            let text = Printer::new().to_string(value);
            counts.extend(text.ok().and_then(|text| text.parse::<i64>().ok()));
        }
        Data::List(items) => items.for_each(|item| add_counts(item, counts)),
        Data::Map(entries) => entries.for_each(|(_, item)| add_counts(item, counts)),
        Data::Tuple(fields) => fields.for_each(|(_, field)| add_counts(field, counts)),
        Data::Variant(_, Some(payload)) => add_counts(payload, counts),
        _ => {}
    }
}
