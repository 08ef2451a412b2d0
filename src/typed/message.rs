//! Reading blobs of a generated type.

use alloc::vec::Vec;
use core::fmt;
use core::iter::FusedIterator;
use core::marker::PhantomData;

use super::describe::Describe;
use super::list::{List, ListIter};
use super::{Decode, Type};
use crate::error::Error;
use crate::fingerprint::Fingerprint;
use crate::limits::Limits;
use crate::wire::blob::{Blob, BlobKind, HEADER_LEN, Rows};
use crate::wire::walk::Subject;

/// A generated tuple or enum: a type that can be the root of a blob.
///
/// ```
/// use example_messages::market::Line;
/// use tuplewire::prelude::*;
///
/// let blob = Line { sku: "PEN-01".into(), qty: 12, price: "1.5".parse()? }.pack()?;
/// let line = Line::view(&blob)?;
/// assert_eq!((line.sku(), line.qty()), ("PEN-01", 12));
/// # Ok::<(), tuplewire::Error>(())
/// ```
///
/// A view cannot outlive its bytes:
///
/// ```compile_fail,E0505
/// # use example_messages::market::Line;
/// # use tuplewire::prelude::*;
/// let blob = Line::default().pack().unwrap();
/// let sku = Line::view(&blob).unwrap().sku();
/// drop(blob);
/// assert_eq!(sku, "");
/// ```
pub trait Message: Type + Decode<Self> {
    /// The full name, as in `market.Order`.
    const NAME: &'static str;
    /// The fingerprint that every blob of this type carries.
    const FINGERPRINT: Fingerprint;
    /// The canonical text, which is a schema file of its own.
    const CANONICAL: &'static str;
    /// The same with defaults and annotations, for `Schema::of`.
    #[doc(hidden)]
    const __ANNOTATED: &'static str = Self::CANONICAL;

    /// Validates a blob of one value and returns its view.
    ///
    /// One pass with no allocation; after it, no accessor can fail.
    ///
    /// # Errors
    /// Fails if the blob is damaged, is of another schema, or is a batch.
    #[inline]
    fn view(bytes: &[u8]) -> Result<Self::View<'_>, Error> {
        let body = match Blob::plain_body(bytes, Self::FINGERPRINT, Limits::new()) {
            Some(body) => body,
            None => unusual_body(bytes, Self::NAME, Self::FINGERPRINT)?,
        };
        view_body::<Self>(body, Limits::new().depth)
    }

    /// As [`view`](Message::view), for a blob parsed with limits of its own.
    ///
    /// # Errors
    /// As `view`.
    #[inline]
    fn view_blob(blob: Blob<'_>) -> Result<Self::View<'_>, Error> {
        view_body::<Self>(body_of(blob, Self::NAME, Self::FINGERPRINT)?, blob.limits.depth)
    }

    /// Validates a blob of one value or a batch, and returns a view of each value.
    ///
    /// An embedded schema of this type holds no value.
    ///
    /// # Errors
    /// Fails if the blob is damaged or is of another schema.
    #[inline]
    fn views(bytes: &[u8]) -> Result<Views<'_, Self>, Error> {
        Self::views_blob(Blob::parse(bytes)?)
    }

    /// As [`views`](Message::views), for a blob parsed with limits of its own.
    ///
    /// # Errors
    /// As `views`.
    #[inline]
    fn views_blob(blob: Blob<'_>) -> Result<Views<'_, Self>, Error> {
        let Rows { one, many } = blob.rows(Self::NAME, Self::FINGERPRINT, || Self::CANONICAL)?;
        let depth = blob.limits.depth;
        if !one.map_or_else(|| Self::check_all(many, depth), |one| Self::check(one, depth)) {
            return Err(explain(Self::NAME, Self::describe, blob.kind(), blob.body(), depth));
        }
        Ok(Views { one: one.map(Self::read), many: List::new(many).iter() })
    }

    /// Validates a blob of one value and copies it into an owned value.
    ///
    /// # Errors
    /// As [`view`](Message::view).
    #[inline]
    fn unpack(bytes: &[u8]) -> Result<Self, Error> {
        Self::view(bytes).map(Self::decode)
    }
}

#[inline]
fn body_of<'a>(blob: Blob<'a>, name: &str, fingerprint: Fingerprint) -> Result<&'a [u8], Error> {
    blob.expect(name, fingerprint)?;
    blob.expect_kind(BlobKind::Value)?;
    Ok(blob.body())
}

#[inline(never)]
fn unusual_body<'a>(
    bytes: &'a [u8],
    name: &str,
    fingerprint: Fingerprint,
) -> Result<&'a [u8], Error> {
    body_of(Blob::parse(bytes)?, name, fingerprint)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn view_body<T: Message>(body: &[u8], depth: u32) -> Result<T::View<'_>, Error> {
    if T::check(body, depth) {
        return Ok(T::read(body));
    }
    Err(explain(T::NAME, T::describe, BlobKind::Value, body, depth))
}

#[cold]
#[inline(never)]
fn explain(name: &str, layout: Describe, kind: BlobKind, bytes: &[u8], depth: u32) -> Error {
    Subject { name, layout, kind, bytes, depth }.explain()
}

/// The values of one blob, from [`Message::views`].
pub struct Views<'a, T: Type> {
    one: Option<T::View<'a>>,
    many: ListIter<'a, T>,
}

#[cfg(feature = "std")]
impl<T: Type> Views<'_, T> {
    pub(crate) fn none() -> Self {
        Self { one: None, many: List::new(&[]).iter() }
    }
}

impl<'a, T: Type> Iterator for Views<'a, T> {
    type Item = T::View<'a>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.many.next().or_else(|| self.one.take())
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.many.len() + usize::from(self.one.is_some());
        (len, Some(len))
    }
}

impl<T: Type> ExactSizeIterator for Views<'_, T> {}

impl<T: Type> FusedIterator for Views<'_, T> {}

impl<T: Type> Clone for Views<'_, T> {
    fn clone(&self) -> Self {
        Self { one: self.one, many: self.many.clone() }
    }
}

impl<T: Type> fmt::Debug for Views<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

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
        T::read(&self.as_bytes()[HEADER_LEN..self.body_end])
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
