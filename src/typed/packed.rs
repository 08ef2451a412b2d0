//! Validated blobs that own their buffers.
//!
//! A buffer could return other bytes the next time, so these keep no proof, and a view tests each
//! string as it is read.

use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use super::message::{Message, Views};
use crate::error::Error;
use crate::limits::Limits;
use crate::wire::blob::{Blob, BlobKind, HEADER_LEN, Rows};

/// A validated blob that owns its buffer, so it can cross threads and awaits.
///
/// ```
/// use example_messages::market::Line;
/// use tuplewire::{Packed, prelude::*};
///
/// let kept = Packed::<Line>::new(Line { qty: 3, ..Line::default() }.pack()?)?;
/// assert_eq!(std::thread::spawn(move || kept.view().qty()).join().unwrap(), 3);
/// # Ok::<(), tuplewire::Error>(())
/// ```
pub struct Packed<T, B = Vec<u8>> {
    buffer: B,
    body_end: usize,
    message: PhantomData<fn() -> T>,
}

impl<T: Message, B: AsRef<[u8]>> Packed<T, B> {
    /// Validates the blob of one value in `buffer`, whose bytes must not change.
    ///
    /// # Errors
    /// As [`Message::view`].
    pub fn new(buffer: B) -> Result<Self, Error> {
        Self::with_limits(buffer, Limits::new())
    }

    /// As [`new`](Packed::new), within `limits`.
    ///
    /// # Errors
    /// As [`Message::view`].
    pub fn with_limits(buffer: B, limits: Limits) -> Result<Self, Error> {
        let blob = Blob::parse_with(buffer.as_ref(), limits)?;
        T::view_blob(blob)?;
        Ok(Self { body_end: HEADER_LEN + blob.body().len(), buffer, message: PhantomData })
    }

    /// Returns the view, with no further validation.
    #[inline]
    pub fn view(&self) -> T::View<'_> {
        T::read(self.body())
    }

    #[inline]
    fn body(&self) -> &[u8] {
        &self.as_bytes()[HEADER_LEN..self.body_end]
    }

    /// Returns the whole blob.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        self.buffer.as_ref()
    }

    /// Returns the buffer.
    pub fn into_inner(self) -> B {
        self.buffer
    }
}

impl<T, B: AsRef<[u8]>> AsRef<[u8]> for Packed<T, B> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self.buffer.as_ref()
    }
}

impl<T, B: Clone> Clone for Packed<T, B> {
    fn clone(&self) -> Self {
        Self { buffer: self.buffer.clone(), ..*self }
    }
}

impl<T: Message, B: AsRef<[u8]>> fmt::Debug for Packed<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}

/// As [`Packed`], for a blob of any number of values: a batch, one value or an embedded schema.
///
/// ```
/// use example_messages::market::Line;
/// use tuplewire::{PackedBatch, prelude::*};
///
/// let mut buffer = Vec::new();
/// Packer::new().pack_batch_into([2, 3].map(|qty| Line { qty, ..Line::default() }), &mut buffer)?;
/// let kept = PackedBatch::<Line>::new(buffer)?;
/// let total = std::thread::spawn(move || kept.views().map(|line| line.qty()).sum::<u32>());
/// assert_eq!(total.join().unwrap(), 5);
/// # Ok::<(), tuplewire::Error>(())
/// ```
pub struct PackedBatch<T, B = Vec<u8>> {
    blob: Packed<T, B>,
    kind: BlobKind,
}

impl<T: Message, B: AsRef<[u8]>> PackedBatch<T, B> {
    /// Validates the blob in `buffer`, whose bytes must not change.
    ///
    /// # Errors
    /// As [`Message::views`].
    pub fn new(buffer: B) -> Result<Self, Error> {
        Self::with_limits(buffer, Limits::new())
    }

    /// As [`new`](PackedBatch::new), within `limits`.
    ///
    /// # Errors
    /// As [`Message::views`].
    pub fn with_limits(buffer: B, limits: Limits) -> Result<Self, Error> {
        let blob = Blob::parse_with(buffer.as_ref(), limits)?;
        T::views_blob(blob)?;
        let (kind, body_end) = (blob.kind(), HEADER_LEN + blob.body().len());
        Ok(Self { blob: Packed { buffer, body_end, message: PhantomData }, kind })
    }

    /// Returns a view of each value, with no further validation.
    #[inline]
    pub fn views(&self) -> Views<'_, T> {
        Views::unproven(Rows::of(self.kind, self.blob.body()))
    }

    /// Returns the whole blob.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        self.blob.as_bytes()
    }

    /// Returns the buffer.
    pub fn into_inner(self) -> B {
        self.blob.buffer
    }
}

impl<T, B: AsRef<[u8]>> AsRef<[u8]> for PackedBatch<T, B> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self.blob.as_ref()
    }
}

impl<T, B: Clone> Clone for PackedBatch<T, B> {
    fn clone(&self) -> Self {
        Self { blob: self.blob.clone(), kind: self.kind }
    }
}

impl<T: Message, B: AsRef<[u8]>> fmt::Debug for PackedBatch<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.views().fmt(f)
    }
}
