//! The bytes of the format: headers, tables, and the rules for single values.
//!
//! Generated code and run-time schemas both read and write through this
//! module, which is why they agree on every byte.

pub(crate) mod blob;
pub(crate) mod blob_writer;
mod crc;
pub(crate) mod elements;
pub(crate) mod explain;
pub(crate) mod raw;
#[cfg(feature = "std")]
pub(crate) mod read_buffer;
pub(crate) mod rules;
pub(crate) mod scan;
pub(crate) mod table;
mod utf8;

/// Unwraps what validation has already established.
///
/// Views exist only over validated bytes, so no input reaches the panic. It is
/// a panic rather than a default because a validator's bug must not become a
/// wrong value.
#[inline]
pub(crate) fn validated<T>(value: Option<T>) -> T {
    match value {
        Some(value) => value,
        None => not_validated(),
    }
}

#[cold]
#[inline(never)]
pub(crate) fn not_validated() -> ! {
    unreachable!("tuplewire bug: a value was used as a type that it was not checked against")
}

/// Returns the first `N` bytes of a validated value.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
    *validated(bytes.first_chunk())
}

/// Returns where `part`, a sub-slice of `whole`, starts in it.
pub(crate) fn offset_in(whole: &[u8], part: &[u8]) -> usize {
    part.as_ptr().addr().wrapping_sub(whole.as_ptr().addr())
}

/// Makes room for `size` more bytes, and fails instead of aborting if there is no memory.
#[cfg(feature = "std")]
pub(crate) fn reserve(buffer: &mut Vec<u8>, size: usize) -> Result<(), crate::error::Error> {
    buffer.try_reserve(size).map_err(|_| crate::error::fail!(Limit, "no memory for {size} bytes"))
}
