//! `tuplewire schema`, and those of its commands that only print.

use clap::{Args, Subcommand};

use super::{diff, import, lock};
use crate::failure::Result;
use crate::io::Output;
use crate::options::{self, OutputArg, SchemaArg, TypeArgs};

#[derive(Subcommand)]
pub enum Command {
    /// Print the fingerprint and the name of every type
    #[command(after_help = "Examples:
  tuplewire schema list -s schemas
  tuplewire schema list -s schemas.lock")]
    List(Print<SchemaArg<true>>),
    /// Print a type's fingerprint
    #[command(after_help = "Examples:
  tuplewire schema fingerprint -s schemas -t market.Order")]
    Fingerprint(Print<TypeArgs>),
    /// Print the text that a type's fingerprint is made from, which is a schema file of its own
    #[command(after_help = "Examples:
  tuplewire schema canonical -s schemas -t market.Order -o order.tw")]
    Canonical(Print<TypeArgs>),
    Diff(diff::Diff),
    Check(lock::Check),
    Import(import::Import),
    Infer(import::Infer),
}

#[derive(Args)]
pub struct Print<What: Args> {
    #[command(flatten)]
    what: What,
    #[command(flatten)]
    output: OutputArg,
}

impl Command {
    pub fn run(self) -> Result {
        match self {
            Self::List(Print { what, output }) => {
                let schemas = options::all_versions(&what.load_for(&output)?)?;
                let lines = schemas
                    .iter()
                    .map(|schema| format!("{} {}\n", schema.fingerprint(), schema.name()));
                Output::print(output.path(), &lines.collect::<String>())
            }
            Self::Fingerprint(Print { what, output }) => Output::print(
                output.path(),
                &format!("{}\n", what.load_for(&output)?.fingerprint()),
            ),
            Self::Canonical(Print { what, output }) => {
                Output::print(output.path(), &what.load_for(&output)?.canonical())
            }
            Self::Diff(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Import(command) => command.run(),
            Self::Infer(command) => command.run(),
        }
    }
}
