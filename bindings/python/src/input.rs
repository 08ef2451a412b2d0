//! Any bytes-like object as bytes that cannot change.

use std::ops::Range;

use pyo3::buffer::PyBuffer;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyMemoryView};
use tuplewire::{Blob, BlobKind};

use crate::error::OrRaise;
use crate::limits::{self, Limits};

/// A `bytes` object, or the part of one that a `memoryview` shows. Every other buffer is copied:
/// even one that is read-only, such as a mapped file, can change through another handle.
pub struct Input<'py> {
    pub owner: Bound<'py, PyBytes>,
    part: Option<Range<usize>>,
}

impl<'py> Input<'py> {
    #[inline]
    pub fn new(object: &Bound<'py, PyAny>) -> PyResult<Self> {
        match object.cast_exact::<PyBytes>() {
            Ok(bytes) => Ok(Self { owner: bytes.clone(), part: None }),
            Err(_) => Self::of_buffer(&PyMemoryView::from(object)?),
        }
    }

    fn of_buffer(view: &Bound<'py, PyMemoryView>) -> PyResult<Self> {
        let py = view.py();
        if let Ok(owner) = view.getattr(intern!(py, "obj"))?.cast_into::<PyBytes>()
            && let Ok(buffer) = PyBuffer::<u8>::get(view)
            && buffer.is_c_contiguous()
        {
            let whole = owner.as_bytes();
            let start = buffer.buf_ptr().addr().wrapping_sub(whole.as_ptr().addr());
            let part = start..start.wrapping_add(buffer.len_bytes());
            if whole.get(part.clone()).is_some() {
                return Ok(Self { owner, part: Some(part) });
            }
        }
        Ok(Self { owner: view.call_method0(intern!(py, "tobytes"))?.cast_into()?, part: None })
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        let whole = self.owner.as_bytes();
        self.part.clone().map_or(whole, |part| &whole[part])
    }

    /// Lets `work` read the blob, within the limits and the room that the stack has.
    #[inline(always)]
    pub fn read<R>(
        &self,
        limits: Option<&Limits>,
        work: impl FnOnce(Blob<'_>) -> PyResult<R>,
    ) -> PyResult<R> {
        self.read_within(limits::or_default(limits), work)
    }

    #[inline(always)]
    pub fn read_within<R>(
        &self,
        limits: tuplewire::Limits,
        work: impl FnOnce(Blob<'_>) -> PyResult<R>,
    ) -> PyResult<R> {
        let py = self.owner.py();
        limits::fitted(
            py,
            limits,
            #[inline(always)]
            |limits| work(Blob::parse_with(self.bytes(), limits).or_raise(py)?),
        )
    }

    #[inline]
    pub fn blob(&self, limits: Option<&Limits>) -> PyResult<Blob<'_>> {
        Blob::parse_with(self.bytes(), limits::or_default(limits)).or_raise(self.owner.py())
    }
}

/// Checks all of a blob but its body, and returns its kind, its fingerprint and whether it has a
/// checksum.
#[pyfunction]
pub fn header(
    blob: &Bound<'_, PyAny>,
    limits: Option<&Limits>,
) -> PyResult<(&'static str, String, bool)> {
    let input = Input::new(blob)?;
    let blob = input.blob(limits)?;
    let kind = match blob.kind() {
        BlobKind::Value => "value",
        BlobKind::Batch => "batch",
        _ => "schema",
    };
    Ok((kind, blob.fingerprint().to_string(), blob.has_checksum()))
}
