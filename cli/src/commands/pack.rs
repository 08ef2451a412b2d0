//! `tuplewire pack`.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use tuplewire::dynamic::{Batch, Builder, JsonShape};
use tuplewire::{Blob, ErrorKind, Limits, Schema};

use crate::failure::{Failure, Result};
use crate::feed::{Feed, SkipArgs};
use crate::io::{Content, Output};
use crate::json::ParseArgs;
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
    skip: SkipArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

impl Pack {
    pub fn run(self) -> Result {
        let (registry, schema) = self.ty.load_all_for(&self.output)?;
        let schema_files = registry.files().iter().map(PathBuf::as_path);
        self.skip.spare(schema_files.chain([self.input.path()]).chain(self.output.path()))?;
        let parser = self.json.parser(&schema)?;
        self.limits.run(|limits| {
            Output::with(self.output.path(), Content::Blobs, |output| {
                let input = self.input.open(Content::Text, output)?;
                // For a writer, to require a checksum is to add one.
                let written = limits.require_checksum(self.checksum);
                if self.embed_schema {
                    let mut blob = Vec::new();
                    Builder::new(&schema).limits(written).pack_schema_into(&mut blob)?;
                    output.write_all(&blob)?;
                    report_lost_shapes(&schema);
                }
                // A batch has one checksum, not one for each value.
                let each = if self.batch.is_some() { limits } else { written };
                Feed::with(input, (&parser.limits(each), &self.skip), |feed| match self.batch {
                    None => singles(feed, output),
                    Some(size) => {
                        let batch = Batch::new(&schema).limits(written);
                        let batches =
                            Batches { batch, size: size.get(), limits, blob: Vec::new(), output };
                        batches.run(feed)
                    }
                })
            })
        })
    }
}

/// Says which types a reader will print differently if it has only the embedded schema.
fn report_lost_shapes(schema: &Schema) {
    const MOST_LISTED: usize = 5;
    let mut shaped = schema.types().filter_map(|ty| match ty.json_shape()? {
        JsonShape::Plain => None,
        shape => Some(format!("`{shape}` of {ty}")),
    });
    let listed: Vec<_> = shaped.by_ref().take(MOST_LISTED).collect();
    if !listed.is_empty() {
        let more = if shaped.next().is_some() { " and more" } else { "" };
        report::note(format_args!(
            "an embedded schema has no annotations, so a reader without the schema file prints \
             JSON without {}{more}",
            listed.join(", ")
        ));
    }
}

fn singles(feed: &mut Feed, output: &mut Output) -> Result {
    let mut blob = Vec::new();
    while feed.next(&mut blob)? {
        output.write_all(&blob)?;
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
    fn run(mut self, feed: &mut Feed) -> Result {
        let filled = self.fill(feed);
        // The records before a bad one are written too.
        filled.and(self.write())
    }

    fn fill(&mut self, feed: &mut Feed) -> Result {
        let mut single = Vec::new();
        while feed.next(&mut single)? {
            let blob = Blob::parse_with(&single, self.limits)?;
            let mut pushed = self.batch.push_blob(blob);
            if pushed.as_ref().is_err_and(|error| error.kind() == ErrorKind::Limit) {
                self.write()?;
                pushed = self.batch.push_blob(blob);
            }
            pushed.map_err(|error| Failure::from(error).within(feed.place()))?;
            if self.batch.len() == self.size {
                self.write()?;
            }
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
