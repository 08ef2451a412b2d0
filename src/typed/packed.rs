//! Validated blobs that own their buffers.

use alloc::vec::Vec;
use core::fmt;

use super::checked::Held;
use super::message::{Message, Views};
use crate::error::Error;
use crate::limits::Limits;
use crate::wire::blob::{Blob, BlobKind};
use crate::wire::validated;

/// Validates the blob in `buffer`, which must hold one value if `is_single`.
#[inline]
fn hold<T: Message, B: AsRef<[u8]>>(
    buffer: B,
    limits: Limits,
    is_single: bool,
) -> Result<Held<T, B>, Error> {
    let blob = Blob::parse_with(buffer.as_ref(), limits)?;
    blob.expect(T::NAME, T::FINGERPRINT)?;
    match blob.kind() {
        _ if is_single => blob.expect_kind(BlobKind::Value)?,
        BlobKind::Schema => blob.expect_text(T::CANONICAL)?,
        _ => {}
    }
    let (kind, body_len) = (blob.kind(), blob.body().len());
    Held::new(buffer, kind, body_len, limits.depth).or_else(|buffer| {
        T::views_blob(Blob::parse_with(buffer.as_ref(), limits)?)?;
        // Only a buffer whose bytes have changed gets here.
        crate::wire::not_validated()
    })
}

/// A validated blob that owns its buffer, so it can cross threads and awaits.
///
/// In a `Vec<u8>`, `Box<[u8]>`, `Arc<[u8]>` or `&[u8]`, or in `Bytes` with the feature `bytes`, its
/// view is as fast as any other. A buffer of another type could return other bytes each time, so
/// its view tests each string as it is read.
///
/// ```
/// use example_messages::market::Line;
/// use tuplewire::{Packed, prelude::*};
///
/// let kept = Packed::<Line>::new(Line { qty: 3, ..Line::default() }.pack()?)?;
/// assert_eq!(std::thread::spawn(move || kept.view().qty()).join().unwrap(), 3);
/// # Ok::<(), tuplewire::Error>(())
/// ```
pub struct Packed<T, B = Vec<u8>>(Held<T, B>);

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
        hold(buffer, limits, true).map(Self)
    }

    /// Returns the view, with no further validation.
    #[inline]
    pub fn view(&self) -> T::View<'_> {
        validated(self.0.values().0).view()
    }

    /// Returns the whole blob.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        self.0.buffer().as_ref()
    }

    /// Returns the buffer.
    pub fn into_inner(self) -> B {
        self.0.into_buffer()
    }
}

impl<T, B: AsRef<[u8]>> AsRef<[u8]> for Packed<T, B> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self.0.buffer().as_ref()
    }
}

impl<T, B: Clone> Clone for Packed<T, B> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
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
pub struct PackedBatch<T, B = Vec<u8>>(Held<T, B>);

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
        hold(buffer, limits, false).map(Self)
    }

    /// Returns a view of each value, with no further validation.
    #[inline]
    pub fn views(&self) -> Views<'_, T> {
        let (one, many) = self.0.values();
        Views::new(one, many)
    }

    /// Returns the whole blob.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        self.0.buffer().as_ref()
    }

    /// Returns the buffer.
    pub fn into_inner(self) -> B {
        self.0.into_buffer()
    }
}

impl<T, B: AsRef<[u8]>> AsRef<[u8]> for PackedBatch<T, B> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self.0.buffer().as_ref()
    }
}

impl<T, B: Clone> Clone for PackedBatch<T, B> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Message, B: AsRef<[u8]>> fmt::Debug for PackedBatch<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.views().fmt(f)
    }
}
