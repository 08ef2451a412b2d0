//! The eight bytes that tie a blob to its schema.

use core::fmt;

/// Identifies one version of one named type: the first 8 bytes of the BLAKE3
/// digest of its canonical text.
///
/// It detects mistakes and authenticates nothing.
///
/// ```
/// let fingerprint = tuplewire::Fingerprint::from_bytes([0x5d, 0x2b, 0x53, 0x6a, 0xfc, 0xb6, 0x3b, 0x47]);
/// assert_eq!(fingerprint.to_string(), "5d2b536afcb63b47");
/// assert_eq!("5d2b536afcb63b47".parse().ok(), Some(fingerprint));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint([u8; 8]);

impl Fingerprint {
    /// Wraps the bytes as they stand in a blob's header.
    #[inline]
    pub const fn from_bytes(bytes: [u8; 8]) -> Self {
        Self(bytes)
    }

    /// Returns the bytes as they stand in a blob's header.
    #[inline]
    pub const fn to_bytes(self) -> [u8; 8] {
        self.0
    }

    /// Reads exactly 16 hex digits, or returns `None`.
    pub(crate) fn from_hex(text: &str) -> Option<Self> {
        if text.len() != 16 || !text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return None;
        }
        Some(Self(u64::from_str_radix(text, 16).ok()?.to_be_bytes()))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", u64::from_be_bytes(self.0))
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fingerprint({self})")
    }
}

/// The first line of every canonical text.
#[cfg(any(feature = "std", feature = "derive"))]
pub(crate) const FIRST_LINE: &str = "// tuplewire 1\n";
