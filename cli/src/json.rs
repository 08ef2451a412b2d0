//! JSON at the edges of a command: the options for reading it, and lines of it going out.

use std::io::Write;

use clap::Args;
use tuplewire::dynamic::Value;
use tuplewire::json::{Parser, Printer};
use tuplewire::{Error, Schema};

use crate::blobs::Stop;
use crate::failure::{Failure, Result};
use crate::io::Output;

#[derive(Args)]
pub struct ParseArgs {
    /// Pass over JSON fields that the schema does not have, and read unknown variants as `@other`
    #[arg(long)]
    ignore_unknown: bool,
    /// The offset of timestamps that name none, such as Z, +01:00 or -0500
    #[arg(long, value_name = "OFFSET", allow_hyphen_values = true)]
    zone: Option<String>,
}

impl ParseArgs {
    pub fn parser(&self, schema: &Schema) -> Result<Parser> {
        let parser = Parser::new(schema).ignore_unknown(self.ignore_unknown);
        match &self.zone {
            Some(zone) => parser.zone(zone).map_err(|error| Failure::usage(error).within("--zone")),
            None => Ok(parser),
        }
    }
}

/// Adds to an error in JSON input the flag that would let it pass.
pub fn explain(error: Error) -> Failure {
    const FLAGS: [(&str, &str); 3] = [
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

#[derive(Args)]
pub struct PrintArgs {
    /// Give each field and element an indented line of its own
    #[arg(long)]
    pretty: bool,
    /// Put 64-bit integers in quotes, for readers that hold numbers as floats
    #[arg(long)]
    quote_64: bool,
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
