#![doc = include_str!("../README.md")]

mod buffers;
mod column;
mod converter;
mod filler;
mod plan;
mod reader;
mod recursion;
mod strings;

/// The version of `arrow-array` that the batches come from.
pub use arrow_array;
/// The version of `arrow-schema` that the schemas and errors come from.
pub use arrow_schema;
use arrow_schema::ArrowError;

pub use self::converter::Converter;
pub use self::reader::{Reader, ReaderBuilder};

#[cfg(doctest)]
#[doc = include_str!("../../docs/arrow.md")]
mod manual {}

/// Returns the library's error inside `error`, if a blob was refused or could not be read.
///
/// ```
/// use tuplewire::ErrorKind;
/// use tuplewire_arrow::{ReaderBuilder, cause};
///
/// let error = ReaderBuilder::new().build(&b"id,name"[..]).unwrap_err();
/// assert_eq!(cause(&error).map(|cause| cause.kind()), Some(ErrorKind::Corrupt));
/// ```
pub fn cause(error: &ArrowError) -> Option<&tuplewire::Error> {
    std::error::Error::source(error)?.downcast_ref()
}

#[cold]
fn external(error: tuplewire::Error) -> ArrowError {
    ArrowError::ExternalError(Box::new(error))
}
