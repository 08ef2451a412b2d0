//! Validated values, kept beside the two objects that they borrow from.
//!
//! The library's `OwnedValue` does this safely, but it counts its schema with atomic operations,
//! which a view of a small message cannot afford.
//!
//! Invariant: what is stored as `'static` borrows only from the codec and the bytes beside it.
//! Neither object ever moves or changes, and each borrow that is handed out is one of `self`. A
//! closure that picks a part works for any lifetime, so it can keep nothing, and add nothing that
//! borrows from elsewhere.

use std::mem::transmute;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use pyo3::{PyTraverseError, PyVisit, ffi};
use tuplewire::dynamic::{Items, Value};
use tuplewire::{Blob, Error};

use super::Held;
use crate::codec::Codec;

struct Owners {
    codec: Py<Codec>,
    blob: Py<PyBytes>,
}

impl Owners {
    #[inline(always)]
    fn of(codec: &Bound<'_, Codec>, blob: &Bound<'_, PyBytes>) -> Self {
        Self { codec: share(codec), blob: share(blob) }
    }

    #[inline(always)]
    fn holding(codec: &Bound<'_, Codec>, owner: &Bound<'_, PyBytes>, blob: Blob<'_>) -> Self {
        let (whole, part) = (owner.as_bytes().as_ptr_range(), blob.as_bytes().as_ptr_range());
        assert!(whole.start <= part.start && part.end <= whole.end, "the blob lies in its owner");
        Self::of(codec, owner)
    }

    #[inline(always)]
    fn share(&self, py: Python<'_>) -> Self {
        Self::of(self.codec.bind(py), self.blob.bind(py))
    }

    /// An instance of a subclass of `bytes` can refer to its own view.
    fn traverse(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.codec)?;
        visit.call(&self.blob)
    }
}

#[inline(always)]
fn share<T>(object: &Bound<'_, T>) -> Py<T> {
    // SAFETY: it is the same object, and so of the same class.
    unsafe { Held::of(object.as_any()).into_bound().cast_into_unchecked() }.unbind()
}

pub struct KeptValue {
    value: Value<'static, 'static>,
    owners: Owners,
}

impl KeptValue {
    /// Validates `blob`, which lies in `owner`, as one value of `codec`.
    #[inline(always)]
    pub fn new(
        codec: &Bound<'_, Codec>,
        owner: &Bound<'_, PyBytes>,
        blob: Blob<'_>,
    ) -> Result<Self, Error> {
        let owners = Owners::holding(codec, owner, blob);
        let value = codec.get().schema().view_blob(blob)?;
        // SAFETY: see the invariant.
        let value = unsafe { transmute::<Value<'_, '_>, Value<'static, 'static>>(value) };
        Ok(Self { value, owners })
    }

    /// As `new`, for all of `owner` and the default limits. It does not tell why a blob is refused.
    #[inline(always)]
    pub fn of_whole(codec: &Bound<'_, Codec>, owner: &Bound<'_, PyBytes>) -> Option<Self> {
        let value = codec.get().schema().view(super::content(owner)).ok()?;
        // SAFETY: see the invariant.
        let value = unsafe { transmute::<Value<'_, '_>, Value<'static, 'static>>(value) };
        Some(Self { value, owners: Owners::of(codec, owner) })
    }

    pub(super) fn owners(&self) -> [*mut ffi::PyObject; 2] {
        [self.owners.codec.as_ptr(), self.owners.blob.as_ptr()]
    }

    /// Drops the value, without asking PyO3 whether the thread is attached.
    #[inline(always)]
    pub(super) fn release(self, py: Python<'_>) {
        drop(Held::from(self.owners.codec.into_bound(py).into_any()));
        drop(Held::from(self.owners.blob.into_bound(py).into_any()));
    }

    #[inline(always)]
    pub fn get(&self) -> Value<'_, '_> {
        self.value
    }

    #[inline(always)]
    pub fn codec(&self) -> &Codec {
        self.owners.codec.get()
    }

    /// Keeps the value that `pick` finds inside this one.
    #[inline(always)]
    pub fn part(
        &self,
        py: Python<'_>,
        pick: impl for<'a> FnOnce(Value<'a, 'a>) -> Option<Value<'a, 'a>>,
    ) -> Option<Self> {
        pick(self.value).map(|value| Self { value, owners: self.owners.share(py) })
    }

    pub fn traverse(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.owners.traverse(visit)
    }
}

/// The values of a blob that are yet to be taken.
pub struct KeptItems {
    items: Items<'static, 'static>,
    owners: Owners,
}

impl KeptItems {
    /// Validates `blob`, which lies in `owner`, as values of `codec`.
    pub fn new(
        codec: &Bound<'_, Codec>,
        owner: &Bound<'_, PyBytes>,
        blob: Blob<'_>,
    ) -> Result<Self, Error> {
        let owners = Owners::holding(codec, owner, blob);
        let items = codec.get().schema().views_blob(blob)?;
        // SAFETY: see the invariant.
        let items = unsafe { transmute::<Items<'_, '_>, Items<'static, 'static>>(items) };
        Ok(Self { items, owners })
    }

    #[inline]
    pub fn next(&mut self, py: Python<'_>) -> Option<KeptValue> {
        self.items.next().map(|value| KeptValue { value, owners: self.owners.share(py) })
    }

    pub fn traverse(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.owners.traverse(visit)
    }
}
