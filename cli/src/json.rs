//! JSON at the edges of a command: the options for reading it, and lines of it going out.

use std::io::Write;

use clap::{Args, ValueEnum};
use tuplewire::dynamic::Value;
use tuplewire::json::{EpochUnit, Parser, Printer, Tally};
use tuplewire::{Error, Schema};

use crate::blobs::Stop;
use crate::failure::{Failure, Result};
use crate::io::Output;
use crate::report;

/// How one JSON value is read. [`SkipArgs`](crate::feed::SkipArgs) has the options for a stream.
#[derive(Args)]
pub struct ParseArgs {
    /// Pass over JSON fields that the schema does not have, and read unknown variants as `@other`
    #[arg(long)]
    pub ignore_unknown: bool,
    /// The offset of timestamps that name none, such as Z, +01:00 or -0500
    #[arg(long, value_name = "OFFSET", allow_hyphen_values = true)]
    pub zone: Option<String>,
    /// Let a JSON key match the one field that differs from it only in letter case, `_` and `-`
    #[arg(long)]
    pub ignore_case: bool,
    /// The unit of timestamps that are numbers [default: each field's own]
    #[arg(long, value_name = "UNIT")]
    pub time_unit: Option<Unit>,
    /// Read Avro's JSON encoding, with its union wrappers and its spelling of bytes
    #[arg(long)]
    pub avro_json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Unit {
    S,
    Ms,
    Us,
    Ns,
}

impl ParseArgs {
    pub fn parser(&self, schema: &Schema) -> Result<Parser> {
        schema.check_json_shape()?;
        let unit = self.time_unit.map(|unit| match unit {
            Unit::S => EpochUnit::Seconds,
            Unit::Ms => EpochUnit::Millis,
            Unit::Us => EpochUnit::Micros,
            Unit::Ns => EpochUnit::Nanos,
        });
        let parser = Parser::new(schema)
            .ignore_unknown(self.ignore_unknown)
            .ignore_case(self.ignore_case)
            .avro_json(self.avro_json);
        let parser = unit.into_iter().fold(parser, Parser::time_unit);
        match &self.zone {
            Some(zone) => parser.zone(zone).map_err(|error| Failure::usage(error).within("--zone")),
            None => Ok(parser),
        }
    }
}

const TIME_UNIT: &str = "`--time-unit` gives the unit of such counts: s, ms, us or ns";

/// Shows the warnings of `tally` after the first `shown`, and adds them to that count.
pub fn warn(tally: &Tally, shown: &mut usize) {
    for warning in &tally.warnings()[*shown..] {
        report::warning(format_args!("{warning}; `--time-unit` gives the unit of the counts"));
        *shown += 1;
    }
}

/// Says at the end of a run what was passed over or replaced.
pub fn report_losses(tally: &Tally) {
    let ignored: Vec<_> =
        tally.ignored_fields().map(|(name, count)| format!("{name} ({count})")).collect();
    if !ignored.is_empty() {
        report::note(format_args!("`--ignore-unknown` dropped: {}", ignored.join(", ")));
    }
    report::others(tally.other_count());
}

/// Adds to an error in JSON input the flag that would let it pass.
pub fn explain(error: Error) -> Failure {
    const FLAGS: [(&str, &str); 8] = [
        ("Avro's JSON encoding", "`--avro-json` reads that encoding"),
        (
            "only in letter case",
            "`--ignore-case` matches such keys; `--ignore-unknown` would drop their values",
        ),
        ("the unit of the count", TIME_UNIT),
        ("as a count of", TIME_UNIT),
        ("only in JSON Lines", "leave out `--skip-bad`, or turn the input into lines with `jq -c`"),
        (
            "has no variant",
            "`--ignore-unknown` reads such a variant as the enum's `@other`, if it has one",
        ),
        ("has no field", "`--ignore-unknown` passes over such fields"),
        ("a time with no zone", "`--zone Z` takes such times as UTC"),
    ];
    let hint = FLAGS.iter().find(|(words, _)| error.message().contains(words));
    hint.into_iter().fold(error.into(), |failure: Failure, (_, hint)| failure.hint(hint))
}

/// Returns `schema`, unless the files that have it disagree on the shape of its JSON.
pub fn printable(schema: Schema) -> Result<Schema, Error> {
    schema.check_json_shape().map(|()| schema)
}

#[derive(Args)]
pub struct PrintArgs {
    /// Give each field and element an indented line of its own
    #[arg(long)]
    pub pretty: bool,
    /// Put 64-bit integers in quotes, for readers that hold numbers as floats
    #[arg(long)]
    pub quote_64: bool,
}

impl PrintArgs {
    pub fn lines(&self) -> Lines {
        Lines(self.printer())
    }

    pub fn printer(&self) -> Printer {
        Printer::new().pretty(self.pretty).quote_64(self.quote_64)
    }
}

/// Streams values as JSON, each with a line end after it.
pub struct Lines(Printer);

impl Lines {
    /// Writes `null` for `None`.
    pub fn write(&mut self, value: Option<Value<'_, '_>>, output: &mut Output) -> Result<(), Stop> {
        match value {
            Some(value) => self.0.write(value, output)?,
            None => output.write_all(b"null")?,
        }
        Ok(output.write_all(b"\n")?)
    }
}
