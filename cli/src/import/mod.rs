//! Schema text from other sources: StreamBase, Avro and `.proto` files, and JSON samples.
//!
//! Nothing here refers to the rest of the program or touches the file system, so the
//! fuzz targets compile this module as it stands.

mod assemble;
mod avro;
mod infer;
mod json;
mod model;
mod names;
mod proto;
mod render;
mod streambase;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub use infer::{InferError, InferOptions, Inferred, infer};
use model::Model;
pub use names::drives_terminal;

/// Where schema files come from.
pub trait Files {
    /// Returns the one absolute name of the regular file at `path`, if there is such a file.
    fn locate(&self, path: &Path) -> Option<PathBuf>;

    /// Returns the whole content of a file.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
}

/// The outcome of an import.
#[derive(Debug, Default)]
pub struct Imported {
    /// A schema file that declares everything that could be imported.
    pub text: String,
    /// What had no exact counterpart, and what became of it.
    pub notes: Vec<String>,
    /// Each file or schema that is not in `text`, with its cause.
    pub failures: Vec<String>,
}

const FORMATS: &str = "StreamBase XML (.sbint, .sbapp), an Avro schema (.avsc) or a .proto file";

/// Imports the files at `paths`, which are told apart by content. The imports of `.proto` files
/// are looked for under `folders` first.
pub fn import(paths: &[PathBuf], folders: &[PathBuf], files: &dyn Files) -> Imported {
    let mut model = Model::default();
    let mut streambase = streambase::Importer::new(files);
    let mut avro = avro::Importer::default();
    let mut proto = proto::Importer::new(files, folders);
    for path in paths {
        let added = files.read(path).map_err(|error| io_message(&error)).and_then(|bytes| {
            let text = decode(&bytes)?;
            match text.trim_start().chars().next() {
                Some('<') => streambase.add(path, &text),
                Some('{' | '[' | '"') => avro.add(path, &text),
                Some(_) if proto::is_proto(path, &text) => {
                    proto.add(path, text);
                    Ok(())
                }
                Some('/') => avro.add(path, &text),
                None => Err("the file is empty".to_owned()),
                Some(_) if bytes.starts_with(b"Obj\x01") => {
                    Err("expected an Avro schema (.avsc), found an Avro data file; \
                         `avro-tools getschema` prints its schema"
                        .to_owned())
                }
                Some(_) => Err(format!(
                    "expected {FORMATS}, found text that starts with {}",
                    names::shown(text.trim_start().lines().next().unwrap_or_default()),
                )),
            }
        });
        if let Err(cause) = added {
            model.failures.push(format!("{}: {cause}", path.display()));
        }
    }
    streambase.finish(&mut model);
    avro.finish(&mut model);
    proto.finish(&mut model);
    assemble::assemble(model)
}

/// Words an I/O error like the rest of a message: lower case, with no error number.
pub fn io_message(error: &io::Error) -> String {
    let text = error.to_string();
    let text = text.split(" (os error ").next().unwrap_or_default();
    let mut chars = text.trim_end_matches('.').chars();
    let first = chars.next().filter(|_| error.raw_os_error().is_some());
    first.map_or_else(|| text.to_owned(), |first| first.to_lowercase().chain(chars).collect())
}

/// Returns the text of a file, which may be XML that declares an older encoding.
///
/// Bytes that are no text become U+FFFD, which is harmless in a description and is
/// refused in a name.
fn decode(bytes: &[u8]) -> Result<String, String> {
    let mut text = Vec::new();
    tuplewire::as_utf8(bytes).read_to_end(&mut text).map_err(|error| io_message(&error))?;
    let encoding = xmldecl::parse(bytes.trim_ascii_start()).unwrap_or(encoding_rs::UTF_8);
    Ok(encoding.output_encoding().decode(&text).0.into_owned())
}
