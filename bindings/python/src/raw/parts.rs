//! Reading numbers, strings and lists of exactly the built-in classes.

use std::slice;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyList, PyString};
use pyo3::{PyTypeInfo, ffi};
use tuplewire::__internal::{Scalar, Wanted};

use super::Held;

/// As `cast_exact`, which counts a reference to the class when it fails.
#[inline(always)]
pub fn exactly<'a, 'py, T: PyTypeInfo>(object: &'a Bound<'py, PyAny>) -> Option<&'a Bound<'py, T>> {
    let is_exact = object.get_type_ptr() == T::type_object_raw(object.py());
    // SAFETY: the object must be of that class.
    is_exact.then(|| unsafe { object.cast_unchecked() })
}

/// Returns an `int` of no subclass, if it fits. A miss raises nothing, and so is cheap.
#[inline(always)]
pub fn small_integer(object: &Bound<'_, PyAny>) -> Option<i64> {
    let (number, mut overflow) = (exactly::<PyInt>(object)?, 0);
    // SAFETY: it needs an object, and cannot fail for an `int`.
    let value = unsafe { ffi::PyLong_AsLongLongAndOverflow(number.as_ptr(), &mut overflow) };
    (overflow == 0).then_some(value)
}

#[inline(never)]
fn large(object: &Bound<'_, PyAny>) -> Option<u64> {
    exactly::<PyInt>(object)?.extract().ok()
}

#[inline(always)]
fn float(object: &Bound<'_, PyAny>) -> Option<f64> {
    let float = exactly::<PyFloat>(object)?;
    // SAFETY: it needs an object, and cannot fail for a `float`.
    Some(unsafe { ffi::PyFloat_AsDouble(float.as_ptr()) })
}

/// Returns a `str` of no subclass, unless it has a lone surrogate.
#[inline(always)]
pub fn text<'a>(object: &'a Bound<'_, PyAny>) -> Option<&'a str> {
    let (string, mut len) = (exactly::<PyString>(object)?, 0);
    // SAFETY: it needs a string.
    let start = unsafe { ffi::PyUnicode_AsUTF8AndSize(string.as_ptr(), &mut len) };
    if start.is_null() {
        // SAFETY: the thread is attached.
        unsafe { ffi::PyErr_Clear() };
        return None;
    }
    // SAFETY: the string keeps these bytes for as long as it lives.
    let bytes = unsafe { slice::from_raw_parts(start.cast(), len.cast_unsigned()) };
    // SAFETY: they must be UTF-8, which is what that call gives.
    Some(unsafe { str::from_utf8_unchecked(bytes) })
}

/// As `as_bytes`, with one call less.
#[inline(always)]
pub fn content<'a>(bytes: &'a Bound<'_, PyBytes>) -> &'a [u8] {
    // SAFETY: it needs a `bytes`, whose size is its length.
    let len = unsafe { ffi::Py_SIZE(bytes.as_ptr()) }.cast_unsigned();
    // SAFETY: it needs a `bytes`, and cannot fail for one.
    let start = unsafe { ffi::PyBytes_AsString(bytes.as_ptr()) };
    // SAFETY: the object has that many bytes, which never change.
    unsafe { slice::from_raw_parts(start.cast(), len) }
}

/// A container whose bools and numbers are read without counting references to them.
///
/// # Safety
/// The thread is attached for `'py`, and `pointer` returns null or an object that stays alive until
/// Python code next runs.
pub unsafe trait Lender<'py>: Copy {
    fn count(self) -> usize;

    /// Returns null for an empty slot, and past the last part.
    fn pointer(self, index: usize) -> *mut ffi::PyObject;

    #[inline(always)]
    fn get(self, index: usize) -> Option<Held<'py>> {
        // SAFETY: the reference is counted at once.
        unsafe { lent(self, index) }.map(|part| Held::of(&part))
    }

    #[inline(always)]
    fn scalar(self, index: usize, wanted: Wanted) -> Option<Scalar> {
        // SAFETY: no Python code runs before the last use of the part.
        let part = unsafe { lent(self, index) }?;
        let integer = || small_integer(&part).map(Scalar::Integer);
        let found = match wanted {
            Wanted::Bool => {
                exactly::<PyBool>(&part).map(|it| Scalar::Bool(it.is(&*PyBool::new(it.py(), true))))
            }
            Wanted::Integer => integer(),
            Wanted::Unsigned => match integer() {
                // It may raise, and that may run Python code, so the part is held.
                None if !part.is_none() => return large(&Held::of(&part)).map(Scalar::Unsigned),
                found => found,
            },
            Wanted::Number => float(&part).map(Scalar::Float).or_else(integer),
        };
        found.or_else(|| part.is_none().then_some(Scalar::Null))
    }
}

/// # Safety
/// The result must not be used once Python code has run.
#[inline(always)]
unsafe fn lent<'a, 'py>(
    lender: impl Lender<'py>,
    index: usize,
) -> Option<Borrowed<'a, 'py, PyAny>> {
    // SAFETY: a lender promises that the thread is attached.
    let py = unsafe { Python::assume_attached() };
    // SAFETY: it also promises null or an object that is alive.
    unsafe { Borrowed::from_ptr_or_opt(py, lender.pointer(index)) }
}

/// The elements that a list has at the time of each call.
#[derive(Clone, Copy)]
pub struct Elements<'a, 'py>(Borrowed<'a, 'py, PyList>);

impl<'a, 'py> Elements<'a, 'py> {
    #[inline(always)]
    pub fn of(list: &'a Bound<'py, PyList>) -> Self {
        Self(list.as_borrowed())
    }
}

// SAFETY: the list owns its elements, and is borrowed from a `Bound` of `'py`.
unsafe impl<'py> Lender<'py> for Elements<'_, 'py> {
    #[inline(always)]
    fn count(self) -> usize {
        // SAFETY: it needs a list, whose size is its length.
        unsafe { ffi::Py_SIZE(self.0.as_ptr()) }.cast_unsigned()
    }

    #[inline(always)]
    fn pointer(self, index: usize) -> *mut ffi::PyObject {
        if index >= self.count() {
            return std::ptr::null_mut();
        }
        // SAFETY: it needs a list, and cannot fail for an index inside it.
        unsafe { ffi::PyList_GetItem(self.0.as_ptr(), index.cast_signed()) }
    }
}
