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
        text.len =
            ::uuid::Uuid::from_bytes(self.0).hyphenated().encode_lower(&mut text.bytes).len();
        text
    }

    pub(crate) fn parse(text: &[u8]) -> Result<Self, Error> {
        match ::uuid::Uuid::try_parse_ascii(text) {
            // Other lengths are the forms with braces or `urn:`, which the JSON mapping does not have.
            Ok(uuid) if matches!(text.len(), 32 | 36) => Ok(Self(uuid.into_bytes())),
            _ => Err(fail!(
                Value,
                "expected a uuid, 32 hex digits with or without hyphens, found other text"
            )),
        }
    }
}

impl FromStr for Uuid {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text.as_bytes())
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
