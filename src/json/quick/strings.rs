//! Strings, copied to the blob while they are scanned.

use super::Cursor;
use crate::json_text;
use crate::wire::raw::Out;
use crate::wire::rules::PRESENT;
use crate::wire::scan;

/// Splits off a string that has no escapes. Its bytes may not be UTF-8.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn plain(rest: &[u8]) -> Option<(&[u8], &[u8])> {
    let inside = rest.strip_prefix(b"\"")?;
    let (text, after) = inside.split_at(json_text::plain_len(inside));
    Some((text, after.strip_prefix(b"\"")?))
}

impl Cursor<'_> {
    /// Appends a string, after a presence byte if it `is_optional`. If it cannot, it appends nothing.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn string(&mut self, out: &mut Out<'_>, is_optional: bool) -> Option<()> {
        let (start, inside) = (out.len(), self.rest.strip_prefix(b"\"")?);
        out.put_start(&[PRESENT], is_optional.into()).ok()?;
        let Some(rest) = copy(inside, out) else {
            out.rewind(start);
            return None;
        };
        self.rest = rest;
        Some(())
    }
}

/// Appends what the string at the start of `inside` stands for, and returns what follows its quote.
#[inline(never)]
fn copy<'t>(inside: &'t [u8], out: &mut Out<'_>) -> Option<&'t [u8]> {
    // It also has the bits of the bytes after the string, which only makes the test below needless.
    let (mut rest, mut bits) = (inside, 0);
    loop {
        let len = match rest.first_chunk::<16>() {
            Some(block) => {
                bits |= u128::from_ne_bytes(*block);
                let len = json_text::plain_len_of_block(block);
                out.put_start(block, len).ok()?;
                if len == block.len() {
                    rest = &rest[block.len()..];
                    continue;
                }
                len
            }
            None => {
                let len = json_text::plain_len(rest);
                out.put_short(&rest[..len]).ok()?;
                bits = u128::MAX;
                len
            }
        };
        rest = &rest[len..];
        while rest.first() == Some(&b'\\') {
            let (character, len) = json_text::take_escape(&mut rest).ok()?;
            out.put_start(&character, len).ok()?;
        }
        match *rest.first()? {
            b'"' => break,
            ..b' ' => return None,
            _ => {}
        }
    }
    let is_ascii = bits & u128::from_ne_bytes([0x80; 16]) == 0;
    (is_ascii || scan::is_utf8(&inside[..inside.len() - rest.len()])).then(|| &rest[1..])
}
