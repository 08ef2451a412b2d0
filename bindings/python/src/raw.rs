//! The calls to CPython that have no safe form of the same speed. Nothing else is `unsafe`.

use std::collections::HashMap;
use std::ffi::CStr;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

use pyo3::exceptions::{PyRuntimeError, PyTypeError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDict, PyList, PyString, PyTuple, PyType};
use pyo3::{PyTraverseError, PyVisit, ffi};

use crate::Object;

// This file counts references in an object's first word, and reads slots and lists with no lock.
// Only CPython with the global lock allows that, and its objects start with a count and a class.
// Without the lock, they start with the id of a thread and have a longer head.
const _: () = assert!(
    size_of::<ffi::PyObject>() == 2 * size_of::<usize>(),
    "tuplewire needs CPython with the global lock, and does not support a free-threaded build"
);

/// Where the instances of one class keep some of their `__slots__`.
///
/// Invariants:
/// 1. `class` and its bases were made by Python code, on `object`. So an instance holds nothing
///    but pointers, zeroed memory is a valid one, and the cycle collector tracks it.
/// 2. At each offset, an instance has an aligned pointer to an object that it owns, or null.
///
/// CPython never changes a class's layout, and allows an assignment to `__class__` only between
/// equal layouts. The global lock keeps other threads from seeing a slot change.
pub struct Slots {
    class: Py<PyType>,
    offsets: Box<[usize]>,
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
        let offsets = offsets.collect::<Option<_>>().ok_or_else(no_slots)?;
        Ok(Self { class: class.clone().unbind(), offsets })
    }

    pub fn class(&self) -> &Py<PyType> {
        &self.class
    }

    /// Returns a new instance whose slots are empty. No `__init__` runs.
    #[inline]
    pub fn allocate<'py>(&self, py: Python<'py>) -> PyResult<Instance<'_, 'py>> {
        // SAFETY: the thread is attached, and the class can be made this way (invariant 1).
        let object = unsafe { ffi::PyType_GenericAlloc(self.class.as_ptr().cast(), 0) };
        // SAFETY: that call returns a new reference, or null with an exception set.
        let object = unsafe { Bound::from_owned_ptr_or_err(py, object) }?;
        // SAFETY: the object is new, and the collector tracks its class (invariant 1).
        Ok(Instance { offsets: &self.offsets, object: unsafe { Unfinished::new(object) } })
    }

    /// Returns `object` if it is of this very class. A subclass could have replaced a field.
    #[inline]
    pub fn open<'a, 'py>(&'a self, object: &'a Bound<'py, PyAny>) -> Option<Opened<'a, 'py>> {
        (object.get_type_ptr() == self.class.as_ptr().cast())
            .then_some(Opened { offsets: &self.offsets, object })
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

/// An object to read, which has the layout that `offsets` was measured on.
pub struct Opened<'a, 'py> {
    offsets: &'a [usize],
    object: &'a Bound<'py, PyAny>,
}

impl<'py> Opened<'_, 'py> {
    /// Returns `None` for an empty slot.
    #[inline]
    pub fn get(&self, index: usize) -> Option<Held<'py>> {
        // SAFETY: there must be a pointer at this offset, which is invariant 2 of `Slots`.
        let value = unsafe { *slot(self.object, self.offsets[index]) };
        // SAFETY: it is null or an object that the instance owns, and no code has run since.
        unsafe { Held::new(self.object.py(), value) }
    }
}

/// An owned reference, like `Bound`, that is counted in place and not by two calls.
pub struct Held<'py>(ManuallyDrop<Bound<'py, PyAny>>);

impl<'py> Held<'py> {
    /// # Safety
    /// `object` must be null or alive.
    #[inline]
    unsafe fn new(py: Python<'py>, object: *mut ffi::PyObject) -> Option<Self> {
        // SAFETY: the reference that it takes here is counted below.
        let held = Self(ManuallyDrop::new(unsafe { Bound::from_owned_ptr_or_opt(py, object) }?));
        // SAFETY: see `count`.
        unsafe { *held.count() += 1 };
        Some(held)
    }

    /// The stable ABI of Python 3.11 has the count in an object's first word, and its `Py_INCREF`
    /// and `Py_DECREF` change that word directly. Every later version must allow that.
    #[inline]
    fn count(&self) -> *mut ffi::Py_ssize_t {
        self.0.as_ptr().cast()
    }
}

impl<'py> Deref for Held<'py> {
    type Target = Bound<'py, PyAny>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Drop for Held<'_> {
    #[inline]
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

/// A new object that the cycle collector does not know yet. Python code can run while it is
/// filled, and `gc.get_objects` would hand it to that code with null pointers in it.
struct Unfinished<'py>(Bound<'py, PyAny>);

impl<'py> Unfinished<'py> {
    /// # Safety
    /// `object` must be a list or an instance of a Python class, with no other reference to it.
    /// Both kinds can be freed while they are not tracked.
    #[inline]
    unsafe fn new(object: Bound<'py, PyAny>) -> Self {
        // SAFETY: it needs an object of a class that the collector tracks, as both kinds are.
        unsafe { ffi::PyObject_GC_UnTrack(object.as_ptr().cast()) };
        Self(object)
    }

    #[inline]
    fn finish(self) -> Bound<'py, PyAny> {
        // SAFETY: it must not be tracked yet. `new` saw to that, and no other code has had it.
        unsafe { ffi::PyObject_GC_Track(self.0.as_ptr().cast()) };
        self.0
    }
}

/// An object to fill, which has the layout that `offsets` was measured on.
pub struct Instance<'a, 'py> {
    offsets: &'a [usize],
    object: Unfinished<'py>,
}

impl<'py> Instance<'_, 'py> {
    #[inline]
    pub fn set(&self, index: usize, value: Bound<'py, PyAny>) {
        // SAFETY: as in `Opened::get`. The slot takes over the reference that `value` held.
        let old = unsafe { slot(&self.object.0, self.offsets[index]).replace(value.into_ptr()) };
        // SAFETY: `old` is null, or the reference that the slot has just given up.
        drop(unsafe { Bound::from_owned_ptr_or_opt(self.object.0.py(), old) });
    }

    #[inline]
    pub fn into_any(self) -> Bound<'py, PyAny> {
        self.object.finish()
    }
}

/// Returns a list of `items`, which may run Python code as they are made. `PyList::new` would
/// let that code see the list.
#[inline(always)]
pub fn list<'py>(
    py: Python<'py>,
    mut items: impl ExactSizeIterator<Item = Object<'py>>,
) -> Object<'py> {
    let len = items.len().try_into()?;
    // SAFETY: the thread is attached.
    let list = unsafe { ffi::PyList_New(len) };
    // SAFETY: that call returns a new reference, or null with an exception set.
    let list = unsafe { Bound::from_owned_ptr_or_err(py, list) }?;
    // SAFETY: it is a new list.
    let list = unsafe { Unfinished::new(list) };
    for index in 0..len {
        let item = items.next().expect("the iterator gave its length")?;
        // SAFETY: it needs a list and an index inside it, and takes over the item's reference.
        unsafe { ffi::PyList_SetItem(list.0.as_ptr(), index, item.into_ptr()) };
    }
    Ok(list.finish())
}

/// Defines functions that make an object, and raise `MemoryError` where those of PyO3 panic.
macro_rules! constructors {
    ($(fn $name:ident($($value:ident: $ty:ty)?) -> $class:ty = $call:expr;)*) => {$(
        #[inline]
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
    fn unsigned(value: u64) -> PyAny = ffi::PyLong_FromUnsignedLongLong(value);
    fn signed(value: i64) -> PyAny = ffi::PyLong_FromLongLong(value);
    fn float(value: f64) -> PyAny = ffi::PyFloat_FromDouble(value);
    fn dict() -> PyDict = ffi::PyDict_New();
    fn bytes(value: &[u8]) -> PyBytes =
        ffi::PyBytes_FromStringAndSize(value.as_ptr().cast(), value.len().cast_signed());
}

/// Returns the elements of `list`, as far as it goes when each is asked for.
#[inline]
pub fn elements<'py>(list: &Bound<'py, PyList>) -> impl Iterator<Item = Held<'py>> {
    (0..).map_while(|index| {
        // SAFETY: it needs a list, whose size is its length.
        if index >= unsafe { ffi::Py_SIZE(list.as_ptr()) } {
            return None;
        }
        // SAFETY: it needs a list, and cannot fail for an index inside it.
        let element = unsafe { ffi::PyList_GetItem(list.as_ptr(), index) };
        // SAFETY: the list owns the object, and no code has run since it lent it.
        unsafe { Held::new(list.py(), element) }
    })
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

/// A native method for a class that is written in Python. PyO3 makes methods only for its own
/// classes, and a base class of that kind would slow down the making and freeing of each instance.
pub trait Method {
    const NAME: &'static CStr;
    const DOC: &'static CStr;

    fn call<'py>(
        object: &Bound<'py, PyAny>,
        arguments: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>>;
}

/// Returns `M` as a method of `class`. Its description is never freed, so call this once.
pub fn method<'py, M: Method>(class: &Bound<'py, PyType>) -> PyResult<Bound<'py, PyAny>> {
    let description = Box::leak(Box::new(ffi::PyMethodDef {
        ml_name: M::NAME.as_ptr(),
        ml_meth: ffi::PyMethodDefPointer { PyCFunctionWithKeywords: call::<M> },
        ml_flags: ffi::METH_VARARGS | ffi::METH_KEYWORDS,
        ml_doc: M::DOC.as_ptr(),
    }));
    // SAFETY: the description must outlive the method, and its flags must fit its function.
    let method = unsafe { ffi::PyDescr_NewMethod(class.as_type_ptr(), description) };
    // SAFETY: that call returns a new reference, or null with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(class.py(), method) }
}

/// # Safety
/// Only CPython calls it, as a method with `METH_VARARGS | METH_KEYWORDS`.
unsafe extern "C" fn call<M: Method>(
    object: *mut ffi::PyObject,
    arguments: *mut ffi::PyObject,
    keywords: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    Python::attach(|py| {
        // SAFETY: the caller keeps both objects alive during the call.
        let [object, arguments] =
            [object, arguments].map(|it| unsafe { Borrowed::from_ptr(py, it) });
        // SAFETY: the same holds for the keywords, unless they are null.
        let keywords = unsafe { Borrowed::from_ptr_or_opt(py, keywords) };
        let run = AssertUnwindSafe(|| {
            let keywords = keywords.as_deref().map(Bound::cast_exact).transpose()?;
            M::call(&object, Bound::cast_exact(&arguments)?, keywords)
        });
        match catch_unwind(run)
            .unwrap_or_else(|_| Err(PyRuntimeError::new_err("a bug in tuplewire")))
        {
            Ok(result) => result.into_ptr(),
            Err(error) => {
                error.restore(py);
                null_mut()
            }
        }
    })
}
