//! `tuplewire gen`.

use clap::Subcommand;
use tuplewire::codegen::Config;

use crate::failure::Result;
use crate::io::Output;
use crate::options::{OutputArg, SchemaArg};

#[derive(Subcommand)]
pub enum Command {
    /// Print the Rust types and views that `build.rs` would generate
    #[command(after_help = "Examples:
  tuplewire gen rust -s schemas -o src/messages.rs")]
    Rust {
        #[command(flatten)]
        schemas: SchemaArg<true>,
        #[command(flatten)]
        output: OutputArg,
        /// Derive serde's traits on the owned types
        #[arg(long)]
        serde: bool,
    },
}

impl Command {
    pub fn run(self) -> Result {
        let Self::Rust { schemas, output, serde } = self;
        Output::print(output.path(), &Config::new().serde(serde).generate(&schemas.schemas)?)
    }
}
