//! The `__slots__` of classes that Python code has made, read and filled in place.

use std::collections::HashMap;
use std::marker::PhantomData;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString, PyType};
use pyo3::{PyTraverseError, PyVisit, ffi};

use super::{Finished, Lender};
use crate::Object;

/// Where the instances of one class keep some of their `__slots__`.
///
/// Invariants:
/// 1. `class` and its bases were made by Python code, on `object`. So an instance holds nothing
///    but pointers, zeroed memory is a valid one, and the cycle collector tracks it.
/// 2. At each offset, an instance has an aligned pointer to an object that it owns, or null.
/// 3. The offsets are those of adjacent words from `first` on, in any order.
///
/// CPython never changes a class's layout, and allows an assignment to `__class__` only between
/// equal layouts. The global lock keeps other threads from seeing a slot change.
pub struct Slots {
    class: Py<PyType>,
    offsets: Box<[usize]>,
    first: usize,
}

impl Slots {
    /// The stable ABI does not tell where a slot is, so this puts a new object in each slot of one
    /// instance, and looks for it there.
    pub fn of(class: &Bound<'_, PyType>, names: &[Py<PyString>]) -> PyResult<Self> {
        let py = class.py();
        let no_slots =
            || PyTypeError::new_err("expected a plain Python class with a slot for each field");
        let reference = Reference::get(py)?;
        if !reference.is_plain(class)? {
            return Err(no_slots());
        }
        let object = py.get_type::<PyAny>();
        let probe = object.call_method1("__new__", (class,))?;
        let marks = names.iter().map(|name| {
            let descriptor = class.getattr(name)?;
            if !descriptor.get_type().is(&reference.slot_descriptor) {
                return Err(no_slots());
            }
            let mark = object.call0()?;
            descriptor.call_method1("__set__", (&probe, &mark)).map(|_| mark)
        });
        let marks = marks.collect::<PyResult<Vec<_>>>()?;
        let size: usize = type_attribute(class, "__basicsize__")?.extract()?;
        if !probe.get_type().is(class) {
            return Err(no_slots());
        }
        let word = size_of::<usize>();
        let offsets = (size_of::<ffi::PyObject>()..=size.saturating_sub(word)).step_by(word);
        let found: HashMap<_, _> = offsets
            // SAFETY: the word must be inside `probe`, aligned and initialised. It ends within the
            // size of the class, and `object.__new__` returns aligned memory that it has zeroed.
            .map(|offset| (unsafe { *slot(&probe, offset) }, offset))
            .collect();
        let offsets = marks.iter().map(|mark| found.get(&mark.as_ptr()).copied());
        let offsets: Box<[_]> = offsets.collect::<Option<_>>().ok_or_else(no_slots)?;
        // The marks differ, and so do their offsets.
        let first = offsets.iter().copied().min().unwrap_or(0);
        if offsets.iter().any(|offset| offset - first >= offsets.len() * word) {
            return Err(no_slots());
        }
        Ok(Self { class: class.clone().unbind(), offsets, first })
    }

    /// Returns the index that the slot of this name has in an opened object.
    pub fn position(&self, name: usize) -> usize {
        (self.offsets[name] - self.first) / size_of::<usize>()
    }

    pub fn class(&self) -> &Py<PyType> {
        &self.class
    }

    /// Returns a new instance with `values` in its slots. No `__init__` runs, and no code at all
    /// between making the instance and filling it, so nothing sees it unfinished.
    #[inline(always)]
    pub fn make<'py>(&self, py: Python<'py>, values: impl Finished<'py>) -> Object<'py> {
        // SAFETY: the thread is attached, and the class can be made this way (invariant 1).
        let object = unsafe { ffi::PyType_GenericAlloc(self.class.as_ptr().cast(), 0) };
        // SAFETY: that call returns a new reference, or null with an exception set.
        let object = unsafe { Bound::from_owned_ptr_or_err(py, object) }?;
        for (&offset, value) in self.offsets.iter().zip(values) {
            // SAFETY: there is a pointer at this offset (invariant 2), which takes the reference.
            unsafe { slot(&object, offset).write(value.into_ptr()) };
        }
        Ok(object)
    }

    /// Returns `object` if it is of this very class. A subclass could have replaced a field.
    #[inline(always)]
    pub fn open<'a, 'py>(&'a self, object: &'a Bound<'py, PyAny>) -> Option<Opened<'a, 'py>> {
        (object.get_type_ptr() == self.class.as_ptr().cast()).then_some(Opened {
            first: slot(object, self.first),
            count: self.offsets.len(),
            object: PhantomData,
        })
    }

    pub fn traverse(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.class)
    }
}

/// What a class with a slot looks like if Python code made it.
struct Reference {
    traversal: usize,
    slot_descriptor: Py<PyType>,
}

impl Reference {
    fn get(py: Python<'_>) -> PyResult<&'static Self> {
        static REFERENCE: PyOnceLock<Reference> = PyOnceLock::new();
        REFERENCE.get_or_try_init(py, || {
            let body = PyDict::new(py);
            body.set_item("__slots__", ("slot",))?;
            let class = py.get_type::<PyType>().call1(("Reference", (), body))?;
            let class = class.cast_into::<PyType>()?;
            let slot_descriptor = class.getattr("slot")?.get_type().unbind();
            Ok(Self { traversal: traversal(&class), slot_descriptor })
        })
    }

    /// Tells whether Python code made `class` and each base that adds to its layout. All such
    /// classes share one function that shows their pointers to the collector.
    fn is_plain(&self, class: &Bound<'_, PyType>) -> PyResult<bool> {
        let mut class = class.clone();
        while traversal(&class) == self.traversal {
            class = type_attribute(&class, "__base__")?.cast_into()?;
            if class.is(class.py().get_type::<PyAny>()) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn traversal(class: &Bound<'_, PyType>) -> usize {
    // SAFETY: it needs a class and the number of a slot.
    unsafe { ffi::PyType_GetSlot(class.as_type_ptr(), ffi::Py_tp_traverse) }.addr()
}

/// Returns an attribute that all classes have, whatever a metaclass would answer for it.
fn type_attribute<'py>(class: &Bound<'py, PyType>, name: &str) -> Object<'py> {
    let descriptor = class.py().get_type::<PyType>().getattr("__dict__")?.get_item(name)?;
    descriptor.call_method1("__get__", (class,))
}

#[inline]
fn slot(object: &Bound<'_, PyAny>, offset: usize) -> *mut *mut ffi::PyObject {
    object.as_ptr().wrapping_byte_add(offset).cast()
}

/// The slots of an object, in the order of its memory.
#[derive(Clone, Copy)]
pub struct Opened<'a, 'py> {
    first: *mut *mut ffi::PyObject,
    count: usize,
    object: PhantomData<&'a Bound<'py, PyAny>>,
}

// SAFETY: a slot holds null or an object that the instance owns, and the instance is borrowed from
// a `Bound` of `'py`.
unsafe impl<'py> Lender<'py> for Opened<'_, 'py> {
    #[inline(always)]
    fn count(self) -> usize {
        self.count
    }

    #[inline(always)]
    fn pointer(self, index: usize) -> *mut ffi::PyObject {
        if index >= self.count {
            return std::ptr::null_mut();
        }
        // SAFETY: there must be a pointer here, which follows from invariants 2 and 3 of `Slots`.
        unsafe { *self.first.wrapping_add(index) }
    }
}

impl Opened<'_, '_> {
    /// Starts to load the objects of a wide tuple, so that their cache misses overlap.
    #[inline(always)]
    pub fn prefetch(self) {
        #[cfg(target_arch = "x86_64")]
        if self.count > 5 {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            for index in 0..self.count {
                // SAFETY: it takes any address, and every x86-64 processor has it.
                unsafe { _mm_prefetch::<_MM_HINT_T0>(self.pointer(index).cast()) };
            }
        }
    }
}
