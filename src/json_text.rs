//! The strings and numbers of JSON, which the defaults of a schema file use too.

/// Returns how many bytes stand before the first quote, backslash or control character.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn plain_len(bytes: &[u8]) -> usize {
    let (words, rest) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let found = specials(*word);
        if found != 0 {
            return index * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + rest.iter().take_while(|&&byte| !is_special(byte)).count()
}

/// As `plain_len`, with no branch.
#[cfg(feature = "json")]
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn plain_len_of_block(block: &[u8; 16]) -> usize {
    let [low, high] = bytemuck::cast::<_, [[u8; 8]; 2]>(*block).map(specials);
    (u128::from(low) | u128::from(high) << 64).trailing_zeros() as usize / 8
}

/// Returns a word whose lowest bit lies in the first byte that needs an escape.
#[cfg_attr(not(debug_assertions), inline(always))]
fn specials(word: [u8; 8]) -> u64 {
    const ONES: u64 = u64::MAX / 255;
    let word = u64::from_le_bytes(word);
    // This is `is_special` for each byte. A borrow can set wrong bits only above the first right one.
    let low = (word ^ (ONES * 2)).wrapping_sub(ONES * 0x21);
    let backslash = (word ^ (ONES * u64::from(b'\\'))).wrapping_sub(ONES);
    (low | backslash) & !word & (ONES << 7)
}

/// Each escape's letter and the byte that it stands for.
const SHORT: [(u8, u8); 8] = [
    (b'"', b'"'),
    (b'\\', b'\\'),
    (b'n', b'\n'),
    (b't', b'\t'),
    (b'r', b'\r'),
    (b'b', 8),
    (b'f', 12),
    (b'/', b'/'),
];

/// Returns the escape of `byte` and its length, if it needs one.
#[inline]
pub(crate) fn escape(byte: u8) -> Option<([u8; 6], usize)> {
    let hex = |digit: u8| b"0123456789abcdef"[usize::from(digit)];
    is_special(byte).then(|| match SHORT.iter().find(|escape| escape.1 == byte) {
        Some(&(letter, _)) => ([b'\\', letter, 0, 0, 0, 0], 2),
        None => ([b'\\', b'u', b'0', b'0', hex(byte >> 4), hex(byte & 15)], 6),
    })
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn is_special(byte: u8) -> bool {
    // Flipping bit 1 puts the quote next to the control characters.
    (byte ^ 2 <= b' ') | (byte == b'\\')
}

/// Copies `from` to `to`, which is as long, and stops after the first block that has a byte to
/// escape. Returns where that block starts, or the whole length if there is none.
///
/// It tests 16 bytes at a time with no branch between them, so the compiler can use vectors.
#[cfg(feature = "json")]
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn copy_plain(from: &[u8], to: &mut [u8]) -> usize {
    let has_special =
        |block: &[u8; 16]| block.iter().fold(0, |any, &byte| any | u8::from(is_special(byte))) != 0;
    let (len, to) = (from.len(), &mut to[..from.len()]);
    let (Some(last), Some(last_room)) = (from.last_chunk::<16>(), to.last_chunk_mut::<16>()) else {
        let mut found = 0;
        if len >= 4 {
            // Four pieces that may overlap cover any of these lengths.
            let step = if len > 8 { 4 } else { 0 };
            let mut copy = |at: usize| {
                let piece = from[at..at + 4].as_chunks::<4>().0[0];
                to[at..][..4].copy_from_slice(&piece);
                u64::from(u32::from_le_bytes(piece))
            };
            for word in [copy(0) | copy(step) << 32, copy(len - 4 - step) | copy(len - 4) << 32] {
                found |= specials(word.to_le_bytes());
            }
        } else if len > 0 {
            for at in [0, len / 2, len - 1] {
                to[at] = from[at];
                found |= u64::from(is_special(from[at]));
            }
        }
        return if found != 0 { 0 } else { len };
    };
    *last_room = *last;
    let blocks = from.as_chunks::<16>().0.iter().zip(to.as_chunks_mut().0);
    for (index, (block, room)) in blocks.enumerate() {
        *room = *block;
        if has_special(block) {
            return 16 * index;
        }
    }
    if has_special(last) { len - 16 } else { len }
}

/// Appends what the inside of a JSON string stands for, or says what is wrong with it.
pub(crate) fn unescape(mut escaped: &[u8], text: &mut Vec<u8>) -> Result<(), &'static str> {
    loop {
        let (plain, rest) = escaped.split_at(plain_len(escaped));
        text.extend_from_slice(plain);
        escaped = rest;
        if escaped.is_empty() {
            return Ok(());
        }
        let (character, len) = take_escape(&mut escaped)?;
        text.extend_from_slice(&character[..len]);
    }
}

/// Takes the escape at the start of `escaped`. Returns its character as UTF-8, and the length of that.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn take_escape(escaped: &mut &[u8]) -> Result<([u8; 4], usize), &'static str> {
    if escaped.get(1) != Some(&b'u') {
        let escape = SHORT.iter().find(|escape| Some(&escape.0) == escaped.get(1));
        let byte = escape.ok_or("an unknown escape")?.1;
        *escaped = &escaped[2..];
        return Ok(([byte, 0, 0, 0], 1));
    }
    let mut code = code_unit(escaped).ok_or("a `\\u` without four hex digits")?;
    if (0xD800..0xDC00).contains(&code)
        && let Some(low @ 0xDC00..0xE000) = code_unit(escaped)
    {
        code = 0x1_0000 + ((code - 0xD800) << 10) + (low - 0xDC00);
    }
    let mut bytes = [0; 4];
    let len = char::from_u32(code).ok_or("a lone surrogate")?.encode_utf8(&mut bytes).len();
    Ok((bytes, len))
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn code_unit(escaped: &mut &[u8]) -> Option<u32> {
    /// The value of each hex digit, and all ones for any other byte.
    static VALUES: [u32; 256] = {
        let (mut values, mut byte) = ([u32::MAX; 256], 0);
        while byte < 128 {
            if let Some(value) = (byte as u8 as char).to_digit(16) {
                values[byte] = value;
            }
            byte += 1;
        }
        values
    };
    let (digits, rest) = escaped.strip_prefix(b"\\u")?.split_first_chunk::<4>()?;
    *escaped = rest;
    let [a, b, c, d] = digits.map(|digit| VALUES[usize::from(digit)]);
    Some(a << 12 | b << 8 | c << 4 | d).filter(|&unit| unit <= 0xFFFF)
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn is_number(text: &[u8]) -> bool {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn after_digits(text: &[u8]) -> Option<&[u8]> {
        let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then(|| &text[count..])
    }
    let rest = match text.strip_prefix(b"-").unwrap_or(text) {
        [b'0', rest @ ..] => Some(rest),
        digits => after_digits(digits),
    };
    let rest = match rest {
        Some([b'.', fraction @ ..]) => after_digits(fraction),
        rest => rest,
    };
    let rest = match rest {
        Some([b'e' | b'E', b'+' | b'-', power @ ..] | [b'e' | b'E', power @ ..]) => {
            after_digits(power)
        }
        rest => rest,
    };
    rest.is_some_and(<[u8]>::is_empty)
}
