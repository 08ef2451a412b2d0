//! `tuplewire fold` and `tuplewire unfold`.

use std::io::Write;

use clap::Args;
use tuplewire::{Blob, BlobKind, Error, Registry, Schema};

use crate::blobs;
use crate::failure::{Failure, Result};
use crate::io::{Content, Output};
use crate::options::{InputArg, OutputArg, ReadLimitArgs, SchemaArg};

/// Pack the fields that a flow does not look at into one bytes field
///
/// Each field of WIDE goes, by name and type, to CARRIER or to PACKED, whose blob fills the
/// carrier's field NAME. Batches, checksums and embedded schemas carry over.
#[derive(Args)]
#[command(after_help = "Examples:
  tuplewire fold -s schemas --from Order --to Routed --field payload=Detail orders.bin -o routed.bin")]
pub struct Fold {
    /// The type to read
    #[arg(long, value_name = "WIDE")]
    from: String,
    /// The type to write
    #[arg(long, value_name = "CARRIER")]
    to: String,
    #[command(flatten)]
    common: Common,
}

/// Restore the fields that `fold` packed into one
///
/// A payload of another schema than PACKED is a mismatch.
#[derive(Args)]
#[command(after_help = "Examples:
  tuplewire unfold -s schemas --from Routed --to Order --field payload=Detail routed.bin -o orders.bin")]
pub struct Unfold {
    /// The type to read
    #[arg(long, value_name = "CARRIER")]
    from: String,
    /// The type to write
    #[arg(long, value_name = "WIDE")]
    to: String,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
struct Common {
    /// The carrier's bytes field, and the type of the blob in it
    #[arg(long, value_name = "NAME=PACKED", value_parser = field_and_type)]
    field: (String, String),
    #[command(flatten)]
    schemas: SchemaArg<true>,
    #[command(flatten)]
    input: InputArg,
    #[command(flatten)]
    output: OutputArg,
    #[command(flatten)]
    limits: ReadLimitArgs,
}

/// A field's name may have `=` in it; a type's may not.
fn field_and_type(text: &str) -> Result<(String, String), &'static str> {
    let (field, packed) =
        text.rsplit_once('=').ok_or("expected a field and a type, as in `payload=Detail`")?;
    Ok((field.to_owned(), packed.to_owned()))
}

impl Fold {
    pub fn run(self) -> Result {
        self.common.run([&self.from, &self.to], &self.from, tuplewire::Fold::fold_into)
    }
}

impl Unfold {
    pub fn run(self) -> Result {
        self.common.run([&self.to, &self.from], &self.from, tuplewire::Fold::unfold_into)
    }
}

type Direction = fn(&tuplewire::Fold, Blob<'_>, &mut Vec<u8>) -> Result<(), Error>;

impl Common {
    fn run(&self, [wide, carrier]: [&str; 2], from: &str, direction: Direction) -> Result {
        let mut registry: Registry = self.schemas.load_for(&self.output)?;
        let (field, packed) = &self.field;
        let (wide, carrier, packed) =
            (registry.schema(wide)?, registry.schema(carrier)?, registry.schema(packed)?);
        let fold = tuplewire::Fold::new(&wide, &carrier, field, &packed).map_err(|error| {
            match tuplewire::Fold::new(&carrier, &wide, field, &packed) {
                Ok(_) => Failure::from(error).hint("--from and --to fit the other way round"),
                Err(_) => error.into(),
            }
        })?;
        let from: Schema = registry.schema(from)?;
        self.limits.run(|limits| {
            Output::with(self.output.path(), Content::Blobs, |output| {
                let mut buffer = Vec::new();
                let input = self.input.open(Content::Blobs, output)?;
                blobs::for_each(input, limits, &mut registry, |blob, _| {
                    // Another type's schema only serves to explain the mismatch that may follow.
                    if blob.kind() == BlobKind::Schema && blob.fingerprint() != from.fingerprint() {
                        return Ok(());
                    }
                    buffer.clear();
                    direction(&fold, blob, &mut buffer)?;
                    Ok(output.write_all(&buffer)?)
                })
            })
        })
    }
}
