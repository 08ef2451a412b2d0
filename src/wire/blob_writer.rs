//! Writing a blob's header and checksum around a body.

use super::blob::{self, BlobKind, CHECKSUM_LEN, HEADER_LEN, Header, LENGTH_AT};
use super::raw::{self, Out};
use crate::error::Error;
use crate::fingerprint::Fingerprint;
use crate::limits::Limits;

/// What every writer lets its caller choose.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Framing {
    pub(crate) limits: Limits,
    pub(crate) checksum: bool,
}

impl Framing {
    pub(crate) const DEFAULT: Self = Self { limits: Limits::new(), checksum: false };

    /// Returns the choices of `blob`'s writer and reader, for a blob made from it.
    #[cfg(feature = "std")]
    #[inline]
    pub(crate) fn of(blob: blob::Blob<'_>) -> Self {
        Self { limits: blob.limits, checksum: blob.has_checksum() }
    }

    #[inline]
    fn has_checksum(self) -> bool {
        self.checksum || self.limits.requires_checksum()
    }

    /// Returns how many bytes a header and a body may take together.
    #[inline]
    pub(crate) fn room(self) -> usize {
        (self.limits.body as usize).saturating_add(HEADER_LEN)
    }

    /// Writes a header without its length, and returns where it starts.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn begin(
        self,
        out: &mut Out<'_>,
        kind: BlobKind,
        fingerprint: Fingerprint,
    ) -> Result<usize, Error> {
        let start = out.len();
        let header = Header { kind, checksum: self.has_checksum(), fingerprint, body_len: 0 };
        out.put(&header.to_bytes())?;
        Ok(start)
    }

    /// Completes the blob that starts at `start`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn end(self, out: &mut Out<'_>, start: usize) -> Result<(), Error> {
        // `room` keeps the length within `u32`.
        let body_len = (out.len() - start - HEADER_LEN) as u32;
        if let Some(length) = out.written().get_mut(start + LENGTH_AT..start + HEADER_LEN) {
            length.copy_from_slice(&body_len.to_le_bytes());
        }
        if self.has_checksum() { append_checksum(out, start) } else { Ok(()) }
    }

    /// Completes and commits the blob that starts at `start`; returns its length.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn finish(self, out: &mut Out<'_>, start: usize) -> Result<usize, Error> {
        self.end(out, start)?;
        out.commit();
        Ok(out.len() - start)
    }

    /// Appends a blob of one value of `size` bytes, a constant, with one capacity check in all.
    /// It declines if that is not all there is to do.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn append_fixed(
        self,
        buffer: &mut alloc::vec::Vec<u8>,
        (fingerprint, size): (Fingerprint, usize),
        put: impl FnOnce(&mut [u8]),
    ) -> bool {
        let header =
            Header { kind: BlobKind::Value, checksum: false, fingerprint, body_len: size as u32 };
        !self.has_checksum()
            && size <= self.limits.body as usize
            && raw::append_slot(
                buffer,
                HEADER_LEN + size,
                #[cfg_attr(not(debug_assertions), inline(always))]
                |slot| {
                    let (start, body) = slot.split_at_mut(HEADER_LEN);
                    start.copy_from_slice(&header.to_bytes());
                    put(body);
                },
            )
    }

    /// Makes a blob of the end of `buffer`, which from `start` on has room for a header and then a
    /// body within the limit.
    #[cfg(feature = "std")]
    #[inline]
    pub(crate) fn surround(
        self,
        buffer: &mut alloc::vec::Vec<u8>,
        start: usize,
        kind: BlobKind,
        fingerprint: Fingerprint,
    ) -> Result<(), Error> {
        let header = Header { kind, checksum: self.has_checksum(), fingerprint, body_len: 0 };
        buffer[start..][..HEADER_LEN].copy_from_slice(&header.to_bytes());
        self.finish(&mut Out::vec(buffer, 0), start).map(drop)
    }

    /// Appends to `buffer` a blob whose body `write` writes.
    #[inline]
    pub(crate) fn append(
        self,
        buffer: &mut alloc::vec::Vec<u8>,
        kind: BlobKind,
        fingerprint: Fingerprint,
        write: impl FnOnce(&mut Out<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut out = Out::vec(buffer, self.room());
        let start = self.begin(&mut out, kind, fingerprint)?;
        write(&mut out)?;
        self.finish(&mut out, start).map(drop)
    }
}

#[inline(never)]
fn append_checksum(out: &mut Out<'_>, start: usize) -> Result<(), Error> {
    out.raise_limit(CHECKSUM_LEN);
    out.put(&[0; CHECKSUM_LEN])?;
    blob::seal(out.written().get_mut(start..).unwrap_or_default());
    Ok(())
}

/// Returns a copy of `blob` that ends in a checksum.
///
/// # Errors
/// Fails only if memory runs out.
#[cfg(feature = "std")]
pub fn with_checksum(blob: blob::Blob<'_>) -> Result<Vec<u8>, Error> {
    let mut copy = Vec::new();
    let framing = Framing { limits: blob.limits, checksum: true };
    framing.append(&mut copy, blob.kind(), blob.fingerprint(), |out| out.put(blob.body()))?;
    Ok(copy)
}
