//! `tuplewire get`.

use clap::Args;
use tuplewire::BlobKind;

use crate::blobs;
use crate::failure::Result;
use crate::io::{Content, Output};
use crate::json::{PrintArgs, printable};
use crate::options::{ExpectArgs, InputArg, OutputArg, ReadLimitArgs};
use crate::versions::PerSchema;

/// Print one field of each value as JSON, without reading the rest
///
/// A field that is null, or whose way is absent, prints as null.
#[derive(Args)]
#[command(after_help = "Examples:
  tuplewire get -s schemas customer.region orders.bin
  tuplewire get -s schemas -t Order 'lines[0].sku' orders.bin
  tuplewire get -s schemas 'tags[\"channel\"]' < orders.bin")]
pub struct Get {
    #[command(flatten)]
    expect: ExpectArgs,
    #[arg(
        help = "Fields and variants joined by dots, [0] for an element, [\"key\"] for a map's value"
    )]
    path: String,
    #[command(flatten)]
    input: InputArg,
    #[command(flatten)]
    output: OutputArg,
    #[command(flatten)]
    json: PrintArgs,
    #[command(flatten)]
    limits: ReadLimitArgs,
}

impl Get {
    pub fn run(self) -> Result {
        let (mut registry, expected) = self.expect.load_for(&self.output)?;
        let expected = expected.map(|schema| printable(schema)?.path(&self.path)).transpose()?;
        self.limits.run(|limits| {
            Output::with(self.output.path(), Content::Text, |output| {
                let input = self.input.open(Content::Blobs, output)?;
                let (mut paths, mut lines) = (PerSchema::new(), self.json.lines());
                blobs::for_each(input, limits, &mut registry, |blob, registry| {
                    let path = match &expected {
                        _ if blob.kind() == BlobKind::Schema => return Ok(()),
                        Some(path) => path,
                        None => paths
                            .get(blob, || printable(registry.schema_of(blob)?)?.path(&self.path))?,
                    };
                    path.get_each(blob)?.try_for_each(|value| lines.write(value?, output))
                })
            })
        })
    }
}
