//! The loop over a stream of blobs that the reading commands share.

use tuplewire::{Blob, BlobKind, Error, Limits, Registry, stream};

use crate::failure::{Failure, Result};
use crate::io::Input;
use crate::versions;

/// Why the work on one blob ended the run.
pub enum Stop {
    /// Something is wrong with the blob.
    Blob(Error),
    Other(Failure),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Blob(error)
    }
}

impl From<std::io::Error> for Stop {
    fn from(error: std::io::Error) -> Self {
        Self::Other(error.into())
    }
}

/// Passes `visit` each blob of `input`, having added the embedded schemas to `registry`.
///
/// A failure gets the input's name, the blob's number and the offset in the stream, and a
/// mismatch gets the fields that differ.
pub fn for_each(
    input: Input,
    limits: Limits,
    registry: &mut Registry,
    mut visit: impl FnMut(Blob<'_>, &Registry) -> Result<(), Stop>,
) -> Result {
    let name = input.name().to_owned();
    let mut reader = stream::Reader::new(input).limits(limits);
    let error = loop {
        let outcome = match reader.next_blob() {
            Ok(None) => return Ok(()),
            Ok(Some(blob)) if blob.kind() == BlobKind::Schema => {
                registry.learn(blob).map_err(Stop::Blob).and_then(|_| visit(blob, registry))
            }
            Ok(Some(blob)) => visit(blob, registry),
            Err(error) => break error,
        };
        match outcome {
            Ok(()) => {}
            Err(Stop::Blob(error)) => break reader.locate(error),
            Err(Stop::Other(failure)) => return Err(failure),
        }
    };
    Err(versions::explain(error, registry).within(name))
}
