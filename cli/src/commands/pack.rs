//! `tuplewire pack`.

use std::io::Write;
use std::num::NonZeroUsize;

use clap::Args;
use tuplewire::dynamic::{Batch, Builder};
use tuplewire::json::Reader;
use tuplewire::{Blob, ErrorKind, Limits};

use crate::failure::{Failure, Result};
use crate::io::{Content, Input, Output};
use crate::json::{self, ParseArgs};
use crate::options::{InputArg, LimitArgs, OutputArg, TypeArgs};
use crate::report;

/// Turn JSON into blobs
///
/// Reads JSON Lines, any run of JSON values, or an array of them.
#[derive(Args)]
#[command(after_help = "Examples:
  tuplewire pack -s schemas -t market.Order orders.jsonl -o orders.bin
  gzip -dc orders.jsonl.gz | tuplewire pack -s schemas -t Order --batch 1000 --checksum > orders.bin")]
pub struct Pack {
    #[command(flatten)]
    ty: TypeArgs,
    #[command(flatten)]
    input: InputArg,
    #[command(flatten)]
    output: OutputArg,
    /// Put N values in each blob, or as many as fit the size limit
    #[arg(long, value_name = "N")]
    batch: Option<NonZeroUsize>,
    /// End each blob with a CRC-32C
    #[arg(long)]
    checksum: bool,
    /// Start with the schema, so that a reader needs no schema file
    #[arg(long)]
    embed_schema: bool,
    #[command(flatten)]
    json: ParseArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

impl Pack {
    pub fn run(self) -> Result {
        let schema = self.ty.load_for(&self.output)?;
        let parser = self.json.parser(&schema)?;
        self.limits.run(|limits| {
            Output::with(self.output.path(), Content::Blobs, |output| {
                let input = self.input.open(Content::Text, output)?;
                let name = input.name().to_owned();
                // For a writer, to require a checksum is to add one.
                let written = limits.require_checksum(self.checksum);
                if self.embed_schema {
                    let mut blob = Vec::new();
                    Builder::new(&schema).limits(written).pack_schema_into(&mut blob)?;
                    output.write_all(&blob)?;
                }
                // A batch has one checksum, not one for each value.
                let each = if self.batch.is_some() { limits } else { written };
                let mut reader = parser.limits(each).reader(input);
                let packed = match self.batch {
                    None => singles(&mut reader, output),
                    Some(size) => {
                        let batch = Batch::new(&schema).limits(written);
                        let batches =
                            Batches { batch, size: size.get(), limits, blob: Vec::new(), output };
                        batches.run(&mut reader)
                    }
                };
                report::others(reader.other_count());
                packed.map_err(|failure| failure.within(name))
            })
        })
    }
}

fn singles(reader: &mut Reader<Input>, output: &mut Output) -> Result {
    let mut blob = Vec::new();
    while reader.pack_next(&mut blob).map_err(json::explain)? {
        output.write_all(&blob)?;
        blob.clear();
    }
    Ok(())
}

struct Batches<'a> {
    batch: Batch,
    size: usize,
    limits: Limits,
    blob: Vec<u8>,
    output: &'a mut Output,
}

impl Batches<'_> {
    fn run(mut self, reader: &mut Reader<Input>) -> Result {
        let filled = self.fill(reader);
        // The records before a bad one are written too.
        filled.and(self.write())
    }

    fn fill(&mut self, reader: &mut Reader<Input>) -> Result {
        let mut single = Vec::new();
        while reader.pack_next(&mut single).map_err(json::explain)? {
            let blob = Blob::parse_with(&single, self.limits)?;
            let mut pushed = self.batch.push_blob(blob);
            if pushed.as_ref().is_err_and(|error| error.kind() == ErrorKind::Limit) {
                self.write()?;
                pushed = self.batch.push_blob(blob);
            }
            pushed.map_err(|error| {
                Failure::from(error).within(format_args!("record {}", reader.records()))
            })?;
            if self.batch.len() == self.size {
                self.write()?;
            }
            single.clear();
        }
        Ok(())
    }

    fn write(&mut self) -> Result {
        if !self.batch.is_empty() {
            self.blob.clear();
            self.batch.finish_into(&mut self.blob)?;
            self.output.write_all(&self.blob)?;
        }
        Ok(())
    }
}
