//! Arrays of strings. Arrow's own test of their text is several times as slow beyond ASCII.

#![expect(unsafe_code, reason = "Arrow takes text that was tested elsewhere in no safe way")]

use arrow_array::StringArray;
use arrow_buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow_schema::ArrowError;

/// Does what `StringArray::try_new` does.
pub(crate) fn array(
    offsets: OffsetBuffer<i32>,
    bytes: Buffer,
    nulls: Option<NullBuffer>,
) -> Result<StringArray, ArrowError> {
    let is_cut_well = |text: &str| offsets.iter().all(|&at| text.is_char_boundary(at as usize));
    let is_text = match bytes.is_ascii() {
        // The offsets ascend, so only the last one can lie outside.
        true => offsets.last() as usize <= bytes.len(),
        false => simdutf8::basic::from_utf8(&bytes).is_ok_and(is_cut_well),
    };
    let is_valid = is_text && nulls.as_ref().is_none_or(|nulls| nulls.len() + 1 == offsets.len());
    if !is_valid {
        // Arrow words the error.
        return StringArray::try_new(offsets, bytes, nulls);
    }
    // SAFETY: `try_new` must accept these parts. The lines above have made its three tests: the
    // text is UTF-8, each offset lies between its characters, and each string has one null flag.
    Ok(unsafe { StringArray::new_unchecked(offsets, bytes, nulls) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_refuses_what_arrow_refuses() {
        let make = |ends: &[i32], text: &[u8], nulls: Option<usize>| {
            let offsets = OffsetBuffer::new(ends.to_vec().into());
            array(offsets, text.into(), nulls.map(NullBuffer::new_valid)).is_ok()
        };
        let text = "aé".as_bytes();
        assert!(make(&[0, 1, 3], text, Some(2)));
        assert!(!make(&[0, 1, 3], text, Some(3)));
        assert!(!make(&[0, 2, 3], text, None));
        assert!(!make(&[0, 1, 4], text, None));
        assert!(make(&[0, 2], b"ab", None) && !make(&[0, 3], b"ab", None));
        assert!(!make(&[0, 1, 2], &text[..2], None));
    }
}
