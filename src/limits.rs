//! The limits of the format that a caller can change.

const MIB: u32 = 1 << 20;

/// What a reader accepts, and so what a writer agrees to write.
///
/// ```
/// use tuplewire::{Blob, Limits};
///
/// let limits = Limits::new().max_body(4096).require_checksum(true);
/// let unchecked = b"\xF7T\x01\x0012345678\0\0\0\0";
/// assert!(Blob::parse(unchecked).is_ok());
/// assert!(Blob::parse_with(unchecked, limits).is_err());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub(crate) body: u32,
    pub(crate) depth: u32,
    checksum: Checksum,
}

/// A whole word. A `bool` would leave padding, and copying that in pieces stalls the processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
enum Checksum {
    Optional,
    Required,
}

impl Limits {
    /// Returns the defaults: a body of 64 MiB, 128 levels, checksums optional.
    #[inline]
    pub const fn new() -> Self {
        Self { body: 64 * MIB, depth: 128, checksum: Checksum::Optional }
    }

    /// Sets the largest body, in bytes.
    #[must_use]
    pub const fn max_body(mut self, bytes: u32) -> Self {
        self.body = bytes;
        self
    }

    /// Sets how deep values may nest.
    ///
    /// Values are walked by recursion. The default fits any thread; above it,
    /// give the thread 2 KiB of stack a level, or 8 KiB in a debug build.
    #[must_use]
    pub const fn max_depth(mut self, levels: u32) -> Self {
        self.depth = levels;
        self
    }

    /// Makes a reader refuse a blob without a checksum, and a writer add one.
    #[must_use]
    pub const fn require_checksum(mut self, required: bool) -> Self {
        self.checksum = if required { Checksum::Required } else { Checksum::Optional };
        self
    }

    /// Returns the largest body, in bytes.
    pub const fn body_limit(self) -> u32 {
        self.body
    }

    /// Returns how deep values may nest.
    pub const fn depth_limit(self) -> u32 {
        self.depth
    }

    /// Tells whether a blob must have a checksum.
    #[inline]
    pub const fn requires_checksum(self) -> bool {
        matches!(self.checksum, Checksum::Required)
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::new()
    }
}
