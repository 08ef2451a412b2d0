//! The strings and numbers of JSON, which the defaults of a schema file use too.

/// Returns how many bytes stand before the first quote, backslash or control character.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn plain_len(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let (words, rest) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        // A borrow can set wrong bits only above the first right one.
        let found = (below(word, b' ') | equal(b'"') | equal(b'\\')) & (ONES << 7);
        if found != 0 {
            return index * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8
        + rest.iter().take_while(|&&byte| !matches!(byte, ..b' ' | b'"' | b'\\')).count()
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

/// Appends the escape of a byte that `plain_len` stopped at.
pub(crate) fn push_escape(byte: u8, text: &mut Vec<u8>) {
    let hex = |digit: u8| b"0123456789abcdef"[usize::from(digit)];
    match SHORT.iter().find(|escape| escape.1 == byte) {
        Some(&(letter, _)) => text.extend([b'\\', letter]),
        None => text.extend([b'\\', b'u', b'0', b'0', hex(byte >> 4), hex(byte & 15)]),
    }
}

/// Appends what the inside of a JSON string stands for, or says what is wrong with it.
pub(crate) fn unescape(mut escaped: &[u8], text: &mut Vec<u8>) -> Result<(), &'static str> {
    loop {
        let (plain, rest) = escaped.split_at(plain_len(escaped));
        text.extend_from_slice(plain);
        escaped = rest;
        match *escaped {
            [] => return Ok(()),
            [_, b'u', ..] => {
                let first = code_unit(&mut escaped).ok_or("a `\\u` without four hex digits")?;
                let second =
                    if (0xD800..0xDC00).contains(&first) { code_unit(&mut escaped) } else { None };
                let Some(Ok(c)) = char::decode_utf16([first].into_iter().chain(second)).next()
                else {
                    return Err("a lone surrogate");
                };
                text.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
            }
            _ => {
                let escape = SHORT.iter().find(|escape| Some(&escape.0) == escaped.get(1));
                text.push(escape.ok_or("an unknown escape")?.1);
                escaped = &escaped[2..];
            }
        }
    }
}

fn code_unit(escaped: &mut &[u8]) -> Option<u16> {
    let (digits, rest) = escaped.strip_prefix(b"\\u")?.split_first_chunk::<4>()?;
    *escaped = rest;
    digits
        .iter()
        .try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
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
