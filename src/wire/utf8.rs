//! UTF-8 validation of short text, with no branch on what the bytes are.
//!
//! SIMD validation starts at 64 bytes. Below that it falls back on a loop that
//! branches on the length of each character, which mixed text makes unpredictable.

// A state of the automaton is a number of bits. A byte's row holds at that
// position, in six bits, the state that follows.
const REFUSED: u64 = 0;
const WHOLE: u64 = 6;
const ONE_MORE: u64 = 12;
const TWO_MORE: u64 = 18;
const THREE_MORE: u64 = 24;
const AFTER_E0: u64 = 30;
const AFTER_ED: u64 = 36;
const AFTER_F0: u64 = 42;
const AFTER_F4: u64 = 48;

/// The well-formed byte sequences of the Unicode Standard.
const fn step(state: u64, byte: u8) -> u64 {
    match (state, byte) {
        (WHOLE, 0x00..=0x7F) | (ONE_MORE, 0x80..=0xBF) => WHOLE,
        (WHOLE, 0xC2..=0xDF) | (TWO_MORE, 0x80..=0xBF) => ONE_MORE,
        (AFTER_E0, 0xA0..=0xBF) | (AFTER_ED, 0x80..=0x9F) => ONE_MORE,
        (WHOLE, 0xE1..=0xEC | 0xEE | 0xEF) | (THREE_MORE, 0x80..=0xBF) => TWO_MORE,
        (AFTER_F0, 0x90..=0xBF) | (AFTER_F4, 0x80..=0x8F) => TWO_MORE,
        (WHOLE, 0xF1..=0xF3) => THREE_MORE,
        (WHOLE, 0xE0) => AFTER_E0,
        (WHOLE, 0xED) => AFTER_ED,
        (WHOLE, 0xF0) => AFTER_F0,
        (WHOLE, 0xF4) => AFTER_F4,
        _ => REFUSED,
    }
}

static ROWS: [u64; 256] = {
    let mut rows = [0; 256];
    let mut byte = 0;
    while byte < rows.len() {
        let mut state = WHOLE;
        while state <= AFTER_F4 {
            rows[byte] |= step(state, byte as u8) << state;
            state += 6;
        }
        byte += 1;
    }
    rows
};

/// Tells whether `bytes` is UTF-8, at one shift a byte. `raw::to_str` rests on this.
#[inline]
pub(super) fn is_valid(bytes: &[u8]) -> bool {
    let next = |state: u64, &byte: &u8| ROWS[usize::from(byte)] >> (state & 63);
    bytes.iter().fold(WHOLE, next) & 63 == WHOLE
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The ends of every range in `step`, and their neighbours.
    const EDGES: [u8; 24] = [
        0x00, 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0, 0xC1, 0xC2, 0xDF, 0xE0, 0xE1, 0xEC,
        0xED, 0xEE, 0xEF, 0xF0, 0xF1, 0xF3, 0xF4, 0xF5, 0xFF,
    ];

    fn agrees(bytes: &[u8]) {
        assert_eq!(is_valid(bytes), core::str::from_utf8(bytes).is_ok(), "{bytes:02x?}");
    }

    #[test]
    fn any_two_bytes_with_any_ending_get_the_verdict_of_core() {
        for [first, second] in (0..=u16::MAX).map(u16::to_be_bytes) {
            let bytes = [first, second, 0x80, 0xBF, b'a'];
            (0..=bytes.len()).for_each(|len| agrees(&bytes[..len]));
            agrees(&[0xE1, first, second]);
            agrees(&[0xF1, 0x80, first, second]);
        }
    }

    #[test]
    fn any_four_edges_get_the_verdict_of_core() {
        for number in 0..EDGES.len().pow(4) {
            agrees(&[0, 1, 2, 3].map(|place| EDGES[number / EDGES.len().pow(place) % EDGES.len()]));
        }
    }
}
