//! Arrays of strings. Arrow tests their text again, and its test is slow beyond ASCII.

use std::hint::black_box;

use arrow_array::StringArray;
use arrow_array::builder::StringBuilder;
use arrow_buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow_schema::ArrowError;

pub(crate) fn array(
    offsets: OffsetBuffer<i32>,
    bytes: Buffer,
    nulls: Option<NullBuffer>,
) -> Result<StringArray, ArrowError> {
    match is_dense(&bytes).then(|| copy(&offsets, &bytes, nulls.as_ref())).flatten() {
        Some(array) => Ok(array),
        None => StringArray::try_new(offsets, bytes, nulls),
    }
}

/// Tells from its start whether so much of a text is beyond ASCII that a copy is faster.
fn is_dense(text: &[u8]) -> bool {
    let sample = &text[..text.len().min(2048)];
    !sample.is_ascii() && sample.iter().filter(|byte| !byte.is_ascii()).count() > sample.len() / 16
}

/// Tests the text with SIMD, and copies it into a builder, which trusts a `str`.
fn copy(offsets: &[i32], bytes: &[u8], nulls: Option<&NullBuffer>) -> Option<StringArray> {
    let text = simdutf8::basic::from_utf8(bytes).ok()?;
    // The builder panics if there is no memory, so ask for as much first.
    let mut probe = Vec::<u8>::new();
    probe.try_reserve_exact(text.len() + 2 * size_of_val(offsets)).ok()?;
    drop(black_box(probe));
    let mut builder = StringBuilder::with_capacity(offsets.len() - 1, text.len());
    for (index, bounds) in offsets.windows(2).enumerate() {
        if nulls.is_some_and(|nulls| nulls.is_null(index)) {
            builder.append_null();
        } else {
            builder.append_value(text.get(bounds[0] as usize..bounds[1] as usize)?);
        }
    }
    Some(builder.finish())
}
