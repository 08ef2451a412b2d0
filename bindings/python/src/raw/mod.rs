//! The calls to CPython that have no safe form of the same speed. Nothing else is `unsafe`.

mod kept;
mod listing;
mod method;
mod native;
mod parts;
mod slots;
mod string;
mod view;

use std::cell::{RefCell, RefMut};
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr::{null, null_mut};

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyList, PyNone, PyString};
use pyo3::{PyVisit, ffi};

pub use self::kept::{KeptItems, KeptValue};
pub use self::listing::Listing;
pub use self::method::{Arguments, Keywords, Method, bound_method, method};
pub use self::native::{IntMember, Printer};
pub use self::parts::{Elements, Lender, content, exactly, small_integer, text};
pub use self::slots::Slots;
pub use self::string::string;
pub use self::view::{view, view_class, viewed};
use crate::Object;

// This module counts references in an object's first word, and reads slots and lists with no lock.
// Only CPython with the global lock allows that, and its objects start with a count and a class.
// Without the lock, they start with the id of a thread and have a longer head.
const _: () = assert!(
    size_of::<ffi::PyObject>() == 2 * size_of::<usize>(),
    "tuplewire needs CPython with the global lock, and does not support a free-threaded build"
);

/// An owned reference, like `Bound`, that is counted in place and not by two calls.
pub struct Held<'py>(ManuallyDrop<Bound<'py, PyAny>>);

impl<'py> Held<'py> {
    /// # Safety
    /// `object` must be null or alive.
    #[inline(always)]
    unsafe fn new(py: Python<'py>, object: *mut ffi::PyObject) -> Option<Self> {
        // SAFETY: the reference that it takes here is counted below.
        let held = Self(ManuallyDrop::new(unsafe { Bound::from_owned_ptr_or_opt(py, object) }?));
        // SAFETY: see `count`.
        unsafe { *held.count() += 1 };
        Some(held)
    }

    #[inline(always)]
    pub fn of(object: &Bound<'py, PyAny>) -> Self {
        // SAFETY: the object is alive while it is borrowed.
        unsafe { Self::new(object.py(), object.as_ptr()) }.expect("an object is never null")
    }

    #[inline(always)]
    pub fn none(py: Python<'py>) -> Self {
        Self::of(PyNone::get(py).as_any())
    }

    #[inline(always)]
    pub fn bool(py: Python<'py>, value: bool) -> Self {
        Self::of(PyBool::new(py, value).as_any())
    }

    #[inline(always)]
    pub fn into_bound(self) -> Bound<'py, PyAny> {
        let mut held = ManuallyDrop::new(self);
        // SAFETY: it must not be used again, and `held` is never dropped.
        unsafe { ManuallyDrop::take(&mut held.0) }
    }

    /// The stable ABI of Python 3.11 has the count in an object's first word, and its `Py_INCREF`
    /// and `Py_DECREF` change that word directly. Every later version must allow that.
    #[inline(always)]
    fn count(&self) -> *mut ffi::Py_ssize_t {
        self.0.as_ptr().cast()
    }
}

impl<'py> From<Bound<'py, PyAny>> for Held<'py> {
    #[inline(always)]
    fn from(object: Bound<'py, PyAny>) -> Self {
        Self(ManuallyDrop::new(object))
    }
}

impl<'py> Deref for Held<'py> {
    type Target = Bound<'py, PyAny>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Drop for Held<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: see `count`. The object is alive, since this owns a reference to it.
        let count = unsafe { &mut *self.count() };
        if *count == 1 {
            // SAFETY: it must not be used again, and this is its end.
            unsafe { ManuallyDrop::drop(&mut self.0) };
        } else {
            *count -= 1;
        }
    }
}

/// A cell that only the thread with the global lock can reach. That costs no atomic operation.
#[derive(Default)]
pub struct Locked<T>(RefCell<T>);

// SAFETY: each access needs proof of the global lock, and so the lock orders them all. A borrow
// that outlasts the lock still counts, and the cell then refuses the other thread.
unsafe impl<T: Send + Sync> Sync for Locked<T> {}

impl<T> Locked<T> {
    pub const fn new(value: T) -> Self {
        Self(RefCell::new(value))
    }

    /// `work` must run no Python code that could come back to this cell, or that code panics.
    #[inline(always)]
    pub fn with<R>(&self, _: Python<'_>, work: impl FnOnce(&mut T) -> R) -> R {
        work(&mut self.0.borrow_mut())
    }

    /// Returns the value, unless it is in use.
    #[inline(always)]
    pub fn try_borrow<'a>(&'a self, _: Python<'a>) -> Option<RefMut<'a, T>> {
        self.0.try_borrow_mut().ok()
    }

    /// Shows the value during a collection, unless it is in use.
    pub fn traverse<R>(&self, _: &PyVisit<'_>, work: impl FnOnce(&T) -> R) -> Option<R> {
        self.0.try_borrow().ok().map(|value| work(&value))
    }
}

/// Objects that exist already, so that taking them runs no Python code.
pub trait Finished<'py>: ExactSizeIterator<Item = Bound<'py, PyAny>> {}

impl<'py> Finished<'py> for std::vec::Drain<'_, Bound<'py, PyAny>> {}

impl<'py, const N: usize> Finished<'py> for std::array::IntoIter<Bound<'py, PyAny>, N> {}

/// Returns a list of `items`. No code runs while it has null pointers in it.
#[inline(always)]
pub fn list_of<'py>(py: Python<'py>, items: std::vec::Drain<'_, Bound<'py, PyAny>>) -> Object<'py> {
    // SAFETY: the thread is attached.
    let list = unsafe { ffi::PyList_New(items.len().cast_signed()) };
    // SAFETY: that call returns a new reference, or null with an exception set.
    let list = unsafe { Bound::from_owned_ptr_or_err(py, list) }?;
    for (index, item) in (0..).zip(items) {
        // SAFETY: it needs a list and an index inside it, and takes over the item's reference.
        unsafe { ffi::PyList_SetItem(list.as_ptr(), index, item.into_ptr()) };
    }
    Ok(list)
}

/// Returns a list of `items`, which may run Python code as they are made. `PyList::new` would
/// let that code see a list with null pointers in it.
#[inline]
pub fn list<'py>(py: Python<'py>, items: impl Iterator<Item = Object<'py>>) -> Object<'py> {
    let list = list_of(py, Vec::new().drain(..))?.cast_into_exact::<PyList>()?;
    for item in items {
        list.append(item?)?;
    }
    Ok(list.into_any())
}

/// Defines functions that make an object, and raise `MemoryError` where those of PyO3 panic.
macro_rules! constructors {
    ($(fn $name:ident($($value:ident: $ty:ty)?) -> $class:ty = $call:expr;)*) => {$(
        #[inline(always)]
        pub fn $name<'py>(py: Python<'py>, $($value: $ty)?) -> PyResult<Bound<'py, $class>> {
            // SAFETY: the thread is attached, and a pointer comes with the length of its slice.
            let object = unsafe { $call };
            // SAFETY: each call returns a new reference, or null with an exception set.
            let object = unsafe { Bound::from_owned_ptr_or_err(py, object) }?;
            // SAFETY: each call makes an object of the class that is named beside it.
            Ok(unsafe { object.cast_into_unchecked() })
        }
    )*};
}

constructors! {
    fn unsigned(value: u64) -> PyAny = match i64::try_from(value) {
        // Only this call has a quick way for small numbers.
        Ok(signed) => ffi::PyLong_FromLongLong(signed),
        Err(_) => ffi::PyLong_FromUnsignedLongLong(value),
    };
    fn signed(value: i64) -> PyAny = ffi::PyLong_FromLongLong(value);
    fn float(value: f64) -> PyAny = ffi::PyFloat_FromDouble(value);
    fn dict() -> PyDict = ffi::PyDict_New();
    fn copy(dict: &Bound<'py, PyDict>) -> PyDict = ffi::PyDict_Copy(dict.as_ptr());
    fn from_utf8(text: &[u8]) -> PyString =
        ffi::PyUnicode_DecodeUTF8(text.as_ptr().cast(), text.len().cast_signed(), null());
    fn bytes(value: &[u8]) -> PyBytes =
        ffi::PyBytes_FromStringAndSize(value.as_ptr().cast(), value.len().cast_signed());
}

/// As `set_item`, without counting the references to the key and the value twice.
#[inline(always)]
pub fn insert(
    dict: &Bound<'_, PyDict>,
    key: &Bound<'_, PyAny>,
    value: &Bound<'_, PyAny>,
) -> PyResult<()> {
    // SAFETY: it needs a dict and two objects.
    match unsafe { ffi::PyDict_SetItem(dict.as_ptr(), key.as_ptr(), value.as_ptr()) } {
        0 => Ok(()),
        _ => Err(PyErr::fetch(dict.py())),
    }
}

/// Returns the entries of `dict`. PyO3's iterator panics if the dict changes on the way.
#[inline]
pub fn entries<'py>(dict: &Bound<'py, PyDict>) -> impl Iterator<Item = (Held<'py>, Held<'py>)> {
    let mut position = 0;
    std::iter::from_fn(move || {
        let (mut key, mut value) = (null_mut(), null_mut());
        // SAFETY: it needs a dict, and tests `position` against the dict as it is now.
        if unsafe { ffi::PyDict_Next(dict.as_ptr(), &mut position, &mut key, &mut value) } == 0 {
            return None;
        }
        // SAFETY: the dict owns both objects, and no code has run since it lent them.
        let [key, value] = [key, value].map(|it| unsafe { Held::new(dict.py(), it) });
        key.zip(value)
    })
}

/// Returns what `object.__getattribute__` does.
#[inline]
pub fn plain_attribute<'py>(
    object: &Bound<'py, PyAny>,
    name: &Bound<'py, PyString>,
) -> Object<'py> {
    // SAFETY: it needs an object and a string.
    let found = unsafe { ffi::PyObject_GenericGetAttr(object.as_ptr(), name.as_ptr()) };
    // SAFETY: that call returns a new reference, or null with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(object.py(), found) }
}
