//! The type `uuid`.

use core::fmt;
use core::str::FromStr;

use super::Text;
use crate::error::{Error, fail};

/// Sixteen bytes in RFC 9562 order.
///
/// Convert to and from another crate's UUID through the bytes.
///
/// ```
/// let id: tuplewire::Uuid = "550E8400E29B41D4A716446655440000".parse()?;
/// assert_eq!(id.to_string(), "550e8400-e29b-41d4-a716-446655440000");
/// # Ok::<(), tuplewire::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Uuid([u8; 16]);

/// The bytes that a hyphen comes before.
const GROUPS: [usize; 4] = [4, 6, 8, 10];

impl Uuid {
    /// Wraps any 16 bytes.
    #[inline]
    pub const fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }

    /// Returns the 16 bytes.
    #[inline]
    pub const fn to_bytes(self) -> [u8; 16] {
        self.0
    }

    pub(crate) fn text(self) -> Text {
        let mut text = Text::new();
        for (index, byte) in self.0.into_iter().enumerate() {
            if GROUPS.contains(&index) {
                text.push(b'-');
            }
            for digit in [byte >> 4, byte & 15] {
                text.push(b"0123456789abcdef"[usize::from(digit)]);
            }
        }
        text
    }

    fn from_text(mut text: &[u8]) -> Option<Self> {
        let hyphens = text.len() == 36;
        let mut bytes = [0; 16];
        for (index, byte) in bytes.iter_mut().enumerate() {
            if hyphens && GROUPS.contains(&index) {
                text = text.strip_prefix(b"-")?;
            }
            let (&[high, low], rest) = text.split_first_chunk()?;
            *byte = ((char::from(high).to_digit(16)? << 4) | char::from(low).to_digit(16)?) as u8;
            text = rest;
        }
        text.is_empty().then_some(Self(bytes))
    }
}

impl FromStr for Uuid {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::from_text(text.as_bytes()).ok_or_else(|| {
            fail!(Value, "expected a uuid, 32 hex digits with or without hyphens, found other text")
        })
    }
}

impl fmt::Display for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.text().as_str())
    }
}

impl fmt::Debug for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
