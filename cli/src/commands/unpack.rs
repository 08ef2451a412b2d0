//! `tuplewire unpack`.

use clap::Args;

use crate::blobs;
use crate::failure::Result;
use crate::io::{Content, Output};
use crate::json::PrintArgs;
use crate::options::{ExpectArgs, InputArg, OutputArg, ReadLimitArgs};
use crate::versions::{MigrateArgs, Opener};

/// Turn blobs into JSON, one line a value
///
/// Each blob is read under the schema with its fingerprint, from -s or from the stream itself.
/// With -t, a blob of any other schema is refused.
#[derive(Args)]
#[command(after_help = "Examples:
  tuplewire unpack -s schemas orders.bin
  tuplewire unpack -s schemas -t market.Order --pretty < orders.bin
  tuplewire unpack -s schemas -s schemas.lock -t Order --migrate last-year.bin")]
pub struct Unpack {
    #[command(flatten)]
    expect: ExpectArgs,
    #[command(flatten)]
    input: InputArg,
    #[command(flatten)]
    output: OutputArg,
    #[command(flatten)]
    migrate: MigrateArgs,
    #[command(flatten)]
    json: PrintArgs,
    #[command(flatten)]
    limits: ReadLimitArgs,
}

impl Unpack {
    pub fn run(self) -> Result {
        let (mut registry, expected) = self.expect.load_for(&self.output)?;
        let mut opener = Opener::new(expected, self.migrate, &registry)?;
        self.limits.run(|limits| {
            Output::with(self.output.path(), Content::Text, |output| {
                let input = self.input.open(Content::Blobs, output)?;
                let mut lines = self.json.lines();
                let read = blobs::for_each(input, limits, &mut registry, |blob, registry| {
                    opener.read((blob, limits), registry, |mut values| {
                        values.try_for_each(|value| lines.write(Some(value), output))
                    })
                });
                opener.report_others();
                read
            })
        })
    }
}
