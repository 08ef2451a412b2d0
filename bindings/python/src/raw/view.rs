//! The class of the views of tuples. With a class of PyO3's, making a view, reading two fields and
//! freeing it takes half as long again.
//!
//! Invariant: every instance is an [`Instance`] that [`view`] has filled. Python code can neither
//! call the class nor derive from it.

use std::ffi::{c_int, c_void};

use pyo3::ffi;
use pyo3::impl_::trampoline::{MethodDef, getattrofunc};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;

use super::method::quickly;
use super::{Held, KeptValue};
use crate::Object;
use crate::view::{attribute, quick_attribute};

#[repr(C)]
struct Instance {
    head: ffi::PyObject,
    kept: KeptValue,
}

static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();

#[inline(always)]
pub fn view_class(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    CLASS.get_or_try_init(py, || make_class(py)).map(|class| class.bind(py))
}

#[cold]
fn make_class(py: Python<'_>) -> PyResult<Py<PyType>> {
    let doc = c"A tuple that is read in place. Each field is an attribute.";
    let mut slots = [
        (ffi::Py_tp_doc, doc.as_ptr().cast_mut().cast()),
        (ffi::Py_tp_getattro, get_attribute as ffi::getattrofunc as *mut c_void),
        (ffi::Py_tp_traverse, traverse as ffi::traverseproc as *mut c_void),
        (ffi::Py_tp_dealloc, free as ffi::destructor as *mut c_void),
        (0, std::ptr::null_mut()),
    ]
    .map(|(slot, pfunc)| ffi::PyType_Slot { slot, pfunc });
    let mut description = ffi::PyType_Spec {
        name: c"tuplewire.View".as_ptr(),
        basicsize: size_of::<Instance>() as c_int,
        itemsize: 0,
        flags: (ffi::Py_TPFLAGS_HAVE_GC | ffi::Py_TPFLAGS_DISALLOW_INSTANTIATION) as _,
        slots: slots.as_mut_ptr(),
    };
    // SAFETY: each slot has its type, the last is zero, and the name is static.
    let class = unsafe { ffi::PyType_FromSpec(&mut description) };
    // SAFETY: that call returns a new reference, or null with an exception set.
    Ok(unsafe { Bound::from_owned_ptr_or_err(py, class) }?.cast_into()?.unbind())
}

#[inline(always)]
fn place(view: *mut ffi::PyObject) -> *mut KeptValue {
    view.wrapping_byte_add(std::mem::offset_of!(Instance, kept)).cast()
}

/// Returns a view of a tuple. No code runs between making it and filling it.
#[inline(always)]
pub fn view(py: Python<'_>, kept: KeptValue) -> Object<'_> {
    let class = view_class(py)?.as_type_ptr();
    // SAFETY: the thread is attached.
    let view = unsafe { ffi::PyType_GenericAlloc(class, 0) };
    // SAFETY: that call returns a new reference, or null with an exception set.
    let Some(view) = (unsafe { Bound::from_owned_ptr_or_opt(py, view) }) else {
        let raised = PyErr::fetch(py);
        kept.release(py);
        return Err(raised);
    };
    // SAFETY: the object has the size of an `Instance`, and Python aligns it for any pointer.
    unsafe { place(view.as_ptr()).write(kept) };
    Ok(view)
}

/// Returns the tuple that `object` shows, if it is a view of one.
#[inline(always)]
pub fn viewed<'a>(object: &'a Bound<'_, PyAny>) -> Option<&'a KeptValue> {
    let is_view = object.get_type_ptr().cast() == CLASS.get(object.py())?.as_ptr();
    // SAFETY: see the invariant. The value does not change while its view is alive.
    is_view.then(|| unsafe { &*place(object.as_ptr()) })
}

/// # Safety
/// The arguments are those of `tp_getattro`.
unsafe extern "C" fn get_attribute(
    view: *mut ffi::PyObject,
    name: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: the caller is attached, and keeps both objects alive during the call.
    let found = unsafe { quickly([view, name], quick_attribute) };
    // SAFETY: it needs the same arguments as this function.
    found.unwrap_or_else(|| unsafe { get_any_attribute(view, name) })
}

/// # Safety
/// As `get_attribute`.
#[inline(never)]
unsafe fn get_any_attribute(
    view: *mut ffi::PyObject,
    name: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    struct Entry;

    impl MethodDef<getattrofunc::Func> for Entry {
        const METH: getattrofunc::Func = |py, view, name| {
            // SAFETY: the caller keeps both objects alive during the call.
            let [view, name] = [view, name].map(|object| unsafe { Borrowed::from_ptr(py, object) });
            attribute(&view, &name).map(Bound::into_ptr)
        };
    }
    // SAFETY: it needs the same arguments as this function.
    unsafe { getattrofunc::<Entry>(view, name) }
}

/// # Safety
/// The arguments are those of `tp_traverse`.
unsafe extern "C" fn traverse(
    view: *mut ffi::PyObject,
    visit: ffi::visitproc,
    context: *mut c_void,
) -> c_int {
    // SAFETY: see the invariant.
    let [codec, blob] = unsafe { &*place(view) }.owners();
    // SAFETY: it needs an object. An instance owns a reference to its class too.
    let class = unsafe { ffi::Py_TYPE(view) }.cast();
    // SAFETY: the visitor takes any object that the view owns, with its own context.
    let verdicts = [codec, blob, class].into_iter().map(|object| unsafe { visit(object, context) });
    { verdicts }.find(|&verdict| verdict != 0).unwrap_or(0)
}

/// # Safety
/// The argument is that of `tp_dealloc`.
unsafe extern "C" fn free(view: *mut ffi::PyObject) {
    // SAFETY: only an attached thread frees an object.
    let py = unsafe { Python::assume_attached() };
    // SAFETY: it needs an object of a class that the collector knows.
    unsafe { ffi::PyObject_GC_UnTrack(view.cast()) };
    // SAFETY: see the invariant. Nothing can read the view again.
    let kept = unsafe { place(view).read() };
    // SAFETY: it needs an object.
    let class = unsafe { ffi::Py_TYPE(view) };
    // SAFETY: the view was made by `PyType_GenericAlloc`, and is not tracked.
    unsafe { ffi::PyObject_GC_Del(view.cast()) };
    kept.release(py);
    // SAFETY: an instance owns a reference to its class, which is taken over here.
    drop(unsafe { Bound::from_owned_ptr_or_opt(py, class.cast()) }.map(Held::from));
}
