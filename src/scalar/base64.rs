//! The text of `bytes`: written as padded standard base64, and also read URL-safe or unpadded.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_PAD_INDIFFERENT, URL_SAFE_PAD_INDIFFERENT};

#[cfg(any(feature = "json", feature = "serde"))]
pub(crate) use base64::engine::general_purpose::STANDARD as WRITER;

/// Returns how many bytes `text` spells, if it is base64.
pub(crate) fn decoded_len(text: &[u8]) -> usize {
    let digits = text.len() - text.iter().rev().take_while(|&&byte| byte == b'=').count();
    digits / 4 * 3 + digits % 4 * 3 / 4
}

/// Fills `bytes`, which has the decoded length, and tells whether `text` is base64.
pub(crate) fn decode(text: &[u8], bytes: &mut [u8]) -> bool {
    let url_safe = text.iter().any(|byte| matches!(byte, b'-' | b'_'));
    let engine = if url_safe { &URL_SAFE_PAD_INDIFFERENT } else { &STANDARD_PAD_INDIFFERENT };
    engine.decode_slice(text, bytes) == Ok(bytes.len())
}
