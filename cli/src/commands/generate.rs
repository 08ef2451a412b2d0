//! `tuplewire gen`.

use std::path::{Path, PathBuf};

use clap::{Subcommand, ValueHint};
use tuplewire::codegen::Config;

use crate::failure::Result;
use crate::generate::{java, python};
use crate::io::Output;
use crate::options::{self, OutputArg, SchemaArg};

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
        /// Give enums without payloads `Display`, `FromStr` and the array `ALL`
        #[arg(long)]
        enum_names: bool,
        /// Give a type, field or variant another Rust name, where two would collide; repeatable
        #[arg(long, value_name = "TYPE[:MEMBER]=NAME", value_parser = old_and_new)]
        rename: Vec<(String, String)>,
    },
    /// Print a typed Python module, which needs no schema files at run time
    #[command(after_help = "Examples:
  tuplewire gen python -s schemas -o messages.py")]
    Python {
        #[command(flatten)]
        schemas: SchemaArg<true>,
        #[command(flatten)]
        output: OutputArg,
    },
    /// Write Java classes, which need only the runtime in `bindings/java`
    #[command(after_help = "Examples:
  tuplewire gen java -s schemas --package com.acme.messages -o src/main/java")]
    Java {
        #[command(flatten)]
        schemas: SchemaArg<true>,
        /// The package of the classes; a namespace becomes a package below it
        #[arg(long, value_parser = java::package)]
        package: String,
        /// The root of the sources, under which the package's folders are made
        #[arg(short, long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
        output: PathBuf,
        /// Give a type, field or variant another Java name, where two would collide; repeatable
        #[arg(long, value_name = "TYPE[:MEMBER]=NAME", value_parser = old_and_new)]
        rename: Vec<(String, String)>,
    },
}

impl Command {
    pub fn run(self) -> Result {
        match self {
            Self::Python { schemas, output } => {
                Output::print(output.path(), &python::module(&schemas.load_for(&output)?)?)
            }
            Self::Java { schemas, package, output, rename } => {
                java::write(&schemas.load()?, &package, &rename, &output)
            }
            Self::Rust { schemas, output, serde, enum_names, rename } => {
                if output.path().is_some_and(Path::is_file) {
                    // The generator reads the files itself, and a pipe can be read only once.
                    let mut stored = schemas.schemas.clone();
                    stored.retain(|path| path.is_file() || path.is_dir());
                    output.spare(options::load(&stored)?)?;
                }
                let config =
                    rename.iter().fold(Config::new(), |config, (old, new)| config.rename(old, new));
                let config = config.serde(serde).enum_names(enum_names);
                Output::print(output.path(), &config.generate(&schemas.schemas)?)
            }
        }
    }
}

fn old_and_new(text: &str) -> Result<(String, String), &'static str> {
    let (old, new) =
        text.rsplit_once('=').ok_or("expected two names, as in `web.PageView=Visit`")?;
    Ok((old.to_owned(), new.to_owned()))
}
