//! A table that finds a class's codec by the address of the class, which is several times as fast
//! as asking an object for its attribute. It keeps nothing alive.
//!
//! Invariant: an entry is null or a codec that is alive. A codec is only ever in the entry of the
//! one address in its listing, and clears that entry when it is dropped. The global lock orders
//! all accesses.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyType;

use super::Held;
use crate::codec::Codec;

/// The address of the class that a codec is listed under, or zero.
#[derive(Default)]
pub struct Listing(AtomicUsize);

#[inline(always)]
fn entry(class: usize) -> &'static AtomicPtr<ffi::PyObject> {
    const ENTRIES: usize = 1024;
    static CODECS: [AtomicPtr<ffi::PyObject>; ENTRIES] =
        [const { AtomicPtr::new(null_mut()) }; ENTRIES];
    // No class is smaller than this, so neighbours get different entries.
    &CODECS[class / 512 % ENTRIES]
}

impl Listing {
    /// Lists `codec` under `class`, in place of any other codec with the same entry.
    pub fn add(codec: &Bound<'_, Codec>, class: &Py<PyType>) {
        let (listed, class) = (&codec.get().listing.0, class.as_ptr().addr());
        if [0, class].contains(&listed.load(Relaxed)) {
            listed.store(class, Relaxed);
            entry(class).store(codec.as_ptr(), Relaxed);
        }
    }

    /// Returns the codec that is listed under the class of `object`.
    #[inline(always)]
    pub fn find<'py>(object: &Bound<'py, PyAny>) -> Option<Bound<'py, Codec>> {
        let class = object.get_type_ptr().addr();
        // SAFETY: it must be null or alive, which is the invariant.
        let found = unsafe { Held::new(object.py(), entry(class).load(Relaxed)) }?;
        // SAFETY: only codecs are listed.
        let codec = unsafe { found.into_bound().cast_into_unchecked::<Codec>() };
        (codec.get().listing.0.load(Relaxed) == class).then_some(codec)
    }
}

/// This runs before the codec's fields are dropped, and so before any Python code can.
impl Drop for Codec {
    fn drop(&mut self) {
        entry(self.listing.0.load(Relaxed)).store(null_mut(), Relaxed);
    }
}
