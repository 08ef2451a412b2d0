//! Scalars that Rust lacks, and their text forms.

#[cfg(any(feature = "std", feature = "serde"))]
pub(crate) mod base64;
pub(crate) mod calendar;
pub(crate) mod decimal;
#[cfg(all(feature = "std", feature = "serde"))]
pub(crate) mod duration_text;
#[cfg_attr(not(feature = "derive"), allow(dead_code, reason = "the derive needs all of it"))]
pub(crate) mod foreign;
#[cfg(feature = "serde")]
pub(crate) mod serde;
#[cfg(all(feature = "std", feature = "serde"))]
pub(crate) mod serde_counts;
pub(crate) mod time;
pub(crate) mod uuid;

/// The text of one scalar, on the stack.
pub(crate) struct Text {
    bytes: [u8; 48],
    len: usize,
}

impl Text {
    fn new() -> Self {
        Self { bytes: [0; 48], len: 0 }
    }

    fn push(&mut self, ascii: u8) {
        self.bytes[self.len] = ascii;
        self.len += 1;
    }

    /// Appends the last `count` digits of `number`, with leading zeros.
    fn push_digits(&mut self, mut number: u64, count: usize) {
        for digit in self.bytes[self.len..self.len + count].iter_mut().rev() {
            *digit = b'0' + (number % 10) as u8;
            number /= 10;
        }
        self.len += count;
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    pub(crate) fn as_str(&self) -> &str {
        // Only ASCII is ever pushed.
        core::str::from_utf8(self.as_bytes()).unwrap_or_default()
    }
}
