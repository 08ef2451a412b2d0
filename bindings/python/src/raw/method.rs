//! Native methods for classes that are written in Python. PyO3 makes methods only for its own
//! classes, and a base class of that kind would slow down the making and freeing of each instance.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

use pyo3::exceptions::PyTypeError;
use pyo3::ffi;
use pyo3::impl_::trampoline::{MethodDef, fastcall_cfunction_with_keywords as trampoline};
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};

use crate::Object;

/// The names and values of a call's keyword arguments.
pub type Keywords<'a, 'py> = &'a mut dyn Iterator<Item = [Borrowed<'a, 'py, PyAny>; 2]>;

pub struct Arguments<'a, 'py> {
    pub first: Option<Borrowed<'a, 'py, PyAny>>,
    pub keywords: Option<Keywords<'a, 'py>>,
}

/// A method that takes keywords, and at most one positional argument.
pub trait Method {
    const NAME: &'static CStr;
    const DOC: &'static CStr;
    const POSITIONAL: usize = 0;

    /// Answers a call with no keyword, or leaves it to `call`. See [`quickly`].
    #[inline(always)]
    fn quick<'py>(_: &Bound<'py, PyAny>, _: Option<&Bound<'py, PyAny>>) -> Option<Object<'py>> {
        None
    }

    fn call<'py>(object: &Bound<'py, PyAny>, given: Arguments<'_, 'py>) -> Object<'py>;
}

/// Runs `work` without PyO3's entry, which takes as long as reading a field. It should drop no
/// `Py`, since PyO3 would put that object on a growing list until its next entry. After a panic, the
/// caller's usual way repeats the work, and reports it.
///
/// # Safety
/// The thread is attached, and the objects are alive. The second may be null.
#[inline(always)]
pub(super) unsafe fn quickly(
    objects: [*mut ffi::PyObject; 2],
    work: impl for<'py> FnOnce(&Bound<'py, PyAny>, Option<&Bound<'py, PyAny>>) -> Option<Object<'py>>,
) -> Option<*mut ffi::PyObject> {
    #[cold]
    fn raise(py: Python<'_>, raised: PyErr) -> *mut ffi::PyObject {
        // This entry frees any `Py` that making the exception has dropped.
        Python::try_attach(|_| ());
        raised.restore(py);
        null_mut()
    }
    // SAFETY: the caller says that the thread is attached.
    let py = unsafe { Python::assume_attached() };
    // SAFETY: and that the objects are alive or null.
    let [object, argument] = objects.map(|it| unsafe { Borrowed::from_ptr_or_opt(py, it) });
    let answer = AssertUnwindSafe(
        #[inline(always)]
        || {
            Some(
                work(object.as_deref()?, argument.as_deref())?
                    .map_or_else(|raised| raise(py, raised), Bound::into_ptr),
            )
        },
    );
    catch_unwind(answer).ok().flatten()
}

/// CPython only reads a description, although its functions take a mutable pointer.
#[inline(always)]
fn description<M: Method>() -> *mut ffi::PyMethodDef {
    let description: &'static _ = &const {
        ffi::PyMethodDef {
            ml_name: M::NAME.as_ptr(),
            ml_meth: ffi::PyMethodDefPointer { PyCFunctionFastWithKeywords: enter::<M> },
            ml_flags: ffi::METH_FASTCALL | ffi::METH_KEYWORDS,
            ml_doc: M::DOC.as_ptr(),
        }
    };
    std::ptr::from_ref(description).cast_mut()
}

/// Returns `M` as a method of `class`.
pub fn method<'py, M: Method>(class: &Bound<'py, PyType>) -> Object<'py> {
    // SAFETY: the description must outlive the method, and its flags must fit its function.
    let method = unsafe { ffi::PyDescr_NewMethod(class.as_type_ptr(), description::<M>()) };
    // SAFETY: that call returns a new reference, or null with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(class.py(), method) }
}

/// Returns `M` as a method that is bound to `object`.
#[inline(always)]
pub fn bound_method<'py, M: Method>(object: &Bound<'py, PyAny>) -> Object<'py> {
    // SAFETY: as in `method`.
    let method = unsafe { ffi::PyCFunction_NewEx(description::<M>(), object.as_ptr(), null_mut()) };
    // SAFETY: that call returns a new reference, or null with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(object.py(), method) }
}

/// # Safety
/// The arguments are those of a method with `METH_FASTCALL | METH_KEYWORDS`.
unsafe extern "C" fn enter<M: Method>(
    object: *mut ffi::PyObject,
    arguments: *const *mut ffi::PyObject,
    positional: ffi::Py_ssize_t,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    if positional.cast_unsigned() == M::POSITIONAL && names.is_null() {
        // SAFETY: the array has each positional argument.
        let argument = if positional == 0 { null_mut() } else { unsafe { *arguments } };
        // SAFETY: the caller is attached, and keeps both objects alive during the call.
        if let Some(made) = unsafe { quickly([object, argument], M::quick) } {
            return made;
        }
    }
    // SAFETY: it needs the same arguments as this function.
    unsafe { trampoline::<Entry<M>>(object, arguments, positional, names) }
}

/// Hands `call` to the entry that PyO3's own methods have, which raises errors and catches panics.
struct Entry<M>(PhantomData<M>);

impl<M: Method> MethodDef<trampoline::Func> for Entry<M> {
    const METH: trampoline::Func = call::<M>;
}

/// # Safety
/// The arguments are those of a method with `METH_FASTCALL | METH_KEYWORDS`.
#[inline(always)]
unsafe fn call<M: Method>(
    py: Python<'_>,
    object: *mut ffi::PyObject,
    arguments: *const *mut ffi::PyObject,
    positional: ffi::Py_ssize_t,
    names: *mut ffi::PyObject,
) -> PyResult<*mut ffi::PyObject> {
    if positional.cast_unsigned() != M::POSITIONAL {
        let name = M::NAME.to_string_lossy();
        let wanted = ["no positional arguments", "one positional argument"][M::POSITIONAL];
        return Err(PyTypeError::new_err(format!("{name}() takes {wanted}")));
    }
    let argument = |index: usize| {
        // SAFETY: the array has the positional arguments, and then one value for each name. No
        // other index is asked for below.
        let value = unsafe { *arguments.wrapping_add(index) };
        // SAFETY: the caller keeps the values alive during the call.
        unsafe { Borrowed::from_ptr(py, value) }
    };
    let first = (M::POSITIONAL == 1).then(|| argument(0));
    // SAFETY: the caller keeps the object alive too.
    let object = unsafe { Borrowed::from_ptr(py, object) };
    // SAFETY: the same holds for the names, unless they are null.
    let names = unsafe { Borrowed::from_ptr_or_opt(py, names) };
    let names = names.map(|names| names.cast::<PyTuple>()).transpose()?;
    let mut keywords = names.as_ref().filter(|names| !names.is_empty()).map(|names| {
        names.iter_borrowed().zip(M::POSITIONAL..).map(|(name, index)| [name, argument(index)])
    });
    let keywords = keywords.as_mut().map(|keywords| keywords as Keywords<'_, '_>);
    M::call(&object, Arguments { first, keywords }).map(Bound::into_ptr)
}
