//! What the fuzz targets share.

use test_fixtures::{Case, cases, with_header};
use tuplewire::Schema;

/// Picks a generated type by the first byte, and returns the rest.
pub fn pick(data: &[u8]) -> Option<(&'static Case, &'static Schema, &[u8])> {
    let (&choice, rest) = data.split_first()?;
    let (case, schema) = &cases()[usize::from(choice) % cases().len()];
    Some((case, schema, rest))
}

/// Puts a header of `schema` before `data`, whose first byte picks one value or a batch.
///
/// A fuzzer would seldom get past a fingerprint and a length by itself.
pub fn blob_of(schema: &Schema, data: &[u8]) -> Vec<u8> {
    let (kind, body) = data.split_first().unwrap_or((&0, &[]));
    with_header(schema, kind & 1, body)
}

/// The text of `kinds.Everything` and the types around it.
pub const KINDS: &str = include_str!("../../tests/fixtures/schemas/kinds.tw");
