//! Packing values of a generated type into blobs.

use alloc::vec::Vec;

use super::message::Message;
use super::writer::Writer;
use super::{Encode, Type, size_of};
use crate::error::Error;
use crate::limits::Limits;
use crate::wire::blob::BlobKind;
use crate::wire::blob_writer::Framing;
use crate::wire::raw::Out;

/// A value that packs into a blob: a generated type, its view, or its parts.
///
/// These methods use the default limits and no checksum; a [`Packer`] has options.
pub trait Pack: Encode<Self::Message> {
    /// The type of the blob.
    type Message: Message;

    /// Appends one blob to `buffer`.
    ///
    /// If the buffer has room, this allocates only for a list of more than 256
    /// variable elements and for a map that needs sorting.
    ///
    /// # Errors
    /// Fails past a limit or on a repeated map key, and leaves `buffer` as it was.
    #[inline]
    fn pack_into(&self, buffer: &mut Vec<u8>) -> Result<(), Error> {
        append(Framing::DEFAULT, &mut Vec::new(), self, buffer)
    }

    /// Returns one blob in a new buffer.
    ///
    /// # Errors
    /// As [`pack_into`](Pack::pack_into).
    #[inline]
    fn pack(&self) -> Result<Vec<u8>, Error> {
        let mut buffer = Vec::with_capacity(128);
        self.pack_into(&mut buffer)?;
        Ok(buffer)
    }
}

impl<P: Pack + ?Sized> Pack for &P {
    type Message = P::Message;
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn pack<'a, T: Message>(
    framing: Framing,
    mut writer: Writer<'a>,
    kind: BlobKind,
    encode: impl FnOnce(&mut Writer<'a>, u32) -> Result<(), Error>,
) -> Result<usize, Error> {
    let start = framing.begin(&mut writer.out, kind, T::FINGERPRINT)?;
    match encode(&mut writer, framing.limits.depth) {
        Ok(()) => framing.finish(&mut writer.out, start),
        Err(error) => {
            writer.spill.clear();
            Err(error.under(T::NAME))
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn pack_one<'a, P: Pack + ?Sized>(
    framing: Framing,
    spill: &'a mut Vec<u32>,
    out: Out<'a>,
    value: &P,
) -> Result<usize, Error> {
    pack::<P::Message>(framing, Writer { out, spill }, BlobKind::Value, |writer, depth| {
        value.encode(writer, depth)
    })
}

/// Appends one blob. For a value of a fixed size that is usually no more than a copy.
#[cfg_attr(not(debug_assertions), inline(always))]
fn append<P: Pack + ?Sized>(
    framing: Framing,
    spill: &mut Vec<u32>,
    value: &P,
    buffer: &mut Vec<u8>,
) -> Result<(), Error> {
    if const { P::Message::SIZE.is_none() || P::Message::REFINED } {
        return pack_one(framing, spill, Out::vec(buffer, framing.room()), value).map(drop);
    }
    let copied = P::Message::DEPTH <= framing.limits.depth
        && framing.append_fixed(
            buffer,
            (P::Message::FINGERPRINT, size_of::<P::Message>()),
            #[cfg_attr(not(debug_assertions), inline(always))]
            |slot| value.put(slot),
        );
    if copied { Ok(()) } else { append_unusual(framing, value, buffer) }
}

#[inline(never)]
fn append_unusual(
    framing: Framing,
    value: &(impl Pack + ?Sized),
    buffer: &mut Vec<u8>,
) -> Result<(), Error> {
    pack_one(framing, &mut Vec::new(), Out::vec(buffer, framing.room()), value).map(drop)
}

/// Packs generated types with options, and keeps its scratch space between calls.
///
/// ```
/// use example_messages::market::Line;
/// use tuplewire::prelude::*;
///
/// let lines = [Line::default(), Line::default()];
/// let mut packer = Packer::new().checksum(true);
///
/// let mut buffer = Vec::new();
/// packer.pack_batch_into(&lines, &mut buffer)?;
/// assert_eq!(Line::views(&buffer)?.len(), 2);
///
/// let mut slot = [0; 64];
/// let len = packer.pack_to_slice(&lines[0], &mut slot)?;
/// assert_eq!(len, packer.packed_len(&lines[0])?);
/// # Ok::<(), tuplewire::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Packer {
    framing: Framing,
    spill: Vec<u32>,
}

impl Packer {
    /// Returns a packer with the default limits and no checksum.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets whether each blob ends in a CRC-32C.
    #[must_use]
    pub fn checksum(mut self, checksum: bool) -> Self {
        self.framing.checksum = checksum;
        self
    }

    /// Sets the limits past which a value is refused.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.framing.limits = limits;
        self
    }

    /// Appends one blob to `buffer`.
    ///
    /// # Errors
    /// Fails past a limit or on a repeated map key, and leaves `buffer` as it was.
    #[inline]
    pub fn pack_into(&mut self, value: &impl Pack, buffer: &mut Vec<u8>) -> Result<(), Error> {
        append(self.framing, &mut self.spill, value, buffer)
    }

    /// As [`pack_into`](Packer::pack_into), for the buffer of the crate `bytes`.
    ///
    /// # Errors
    /// As `pack_into`.
    #[cfg(feature = "bytes")]
    #[inline]
    pub fn pack_into_bytes(
        &mut self,
        value: &impl Pack,
        buffer: &mut bytes::BytesMut,
    ) -> Result<(), Error> {
        pack_one(self.framing, &mut self.spill, Out::bytes(buffer, self.framing.room()), value)
            .map(drop)
    }

    /// As [`pack_batch_into`](Packer::pack_batch_into), for the buffer of the crate `bytes`.
    ///
    /// # Errors
    /// As `pack_into`.
    #[cfg(feature = "bytes")]
    #[inline]
    pub fn pack_batch_into_bytes(
        &mut self,
        values: impl IntoIterator<Item: Pack>,
        buffer: &mut bytes::BytesMut,
    ) -> Result<(), Error> {
        self.batch(values, Out::bytes(buffer, self.framing.room())).map(drop)
    }

    /// Writes one blob to the start of `buffer` and returns its length.
    ///
    /// # Errors
    /// As [`pack_into`](Packer::pack_into), or if `buffer` is too short. After an
    /// error, `buffer` may hold part of a blob.
    #[inline]
    pub fn pack_to_slice(&mut self, value: &impl Pack, buffer: &mut [u8]) -> Result<usize, Error> {
        pack_one(self.framing, &mut self.spill, Out::slice(buffer, self.framing.room()), value)
    }

    /// Returns the exact length of the blob, without writing it.
    ///
    /// # Errors
    /// As [`pack_into`](Packer::pack_into).
    pub fn packed_len(&mut self, value: &impl Pack) -> Result<usize, Error> {
        pack_one(self.framing, &mut self.spill, Out::count(self.framing.room()), value)
    }

    /// Appends one batch blob of all `values` to `buffer`.
    ///
    /// # Errors
    /// As [`pack_into`](Packer::pack_into).
    #[inline]
    pub fn pack_batch_into(
        &mut self,
        values: impl IntoIterator<Item: Pack>,
        buffer: &mut Vec<u8>,
    ) -> Result<(), Error> {
        self.batch(values, Out::vec(buffer, self.framing.room())).map(drop)
    }

    /// Writes one batch blob to the start of `buffer` and returns its length.
    ///
    /// # Errors
    /// As [`pack_to_slice`](Packer::pack_to_slice).
    pub fn pack_batch_to_slice(
        &mut self,
        values: impl IntoIterator<Item: Pack>,
        buffer: &mut [u8],
    ) -> Result<usize, Error> {
        self.batch(values, Out::slice(buffer, self.framing.room()))
    }

    /// Returns the exact length of the batch blob, without writing it.
    ///
    /// # Errors
    /// As [`pack_into`](Packer::pack_into).
    pub fn packed_batch_len(
        &mut self,
        values: impl IntoIterator<Item: Pack>,
    ) -> Result<usize, Error> {
        self.batch(values, Out::count(self.framing.room()))
    }

    /// Appends the blob that embeds `T`'s schema, which lets any reader show later blobs.
    ///
    /// # Errors
    /// Fails past the size limit, and leaves `buffer` as it was.
    pub fn pack_schema_into<T: Message>(&self, buffer: &mut Vec<u8>) -> Result<(), Error> {
        self.framing.append(buffer, BlobKind::Schema, T::FINGERPRINT, |out| {
            out.put(T::CANONICAL.as_bytes())
        })
    }

    #[inline]
    fn batch<'a, P: Pack>(
        &'a mut self,
        values: impl IntoIterator<Item = P>,
        out: Out<'a>,
    ) -> Result<usize, Error> {
        let writer = Writer { out, spill: &mut self.spill };
        pack::<P::Message>(self.framing, writer, BlobKind::Batch, |writer, depth| {
            writer.list(P::Message::SIZE, values, |writer, value| value.encode(writer, depth))
        })
    }
}
