//! Shorter ways into the native classes of the standard library, by the slots that they publish.

use std::ffi::{CStr, c_int, c_void};

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyType;

/// `str` for the objects of one class, without its checks for signals and recursion.
pub struct Printer {
    class: Py<PyType>,
    print: Option<ffi::reprfunc>,
}

impl Printer {
    pub fn of(class: &Bound<'_, PyType>) -> Self {
        // SAFETY: it needs a class and the number of a slot.
        let slot = unsafe { ffi::PyType_GetSlot(class.as_type_ptr(), ffi::Py_tp_str) };
        // SAFETY: this slot holds null or such a function.
        let print = unsafe { std::mem::transmute::<*mut c_void, Option<ffi::reprfunc>>(slot) };
        Self { class: class.clone().unbind(), print }
    }

    /// Returns `None` unless `object` is of this very class, and if the call fails.
    #[inline(always)]
    pub fn call<'py>(&self, object: &Bound<'py, PyAny>) -> Option<Bound<'py, PyAny>> {
        let print = self.print.filter(|_| object.get_type_ptr().cast() == self.class.as_ptr())?;
        // SAFETY: it needs an object of its class.
        let text = unsafe { print(object.as_ptr()) };
        // SAFETY: that call returns a new reference, or null with an exception set.
        unsafe { Bound::from_owned_ptr_or_err(object.py(), text) }.ok()
    }
}

/// An attribute that is read with no `int` being made.
///
/// Invariant: the class's table of members says that its instances have a C `int` at `offset`.
pub struct IntMember {
    class: Py<PyType>,
    offset: usize,
}

impl IntMember {
    pub fn of(class: &Bound<'_, PyType>, name: &CStr) -> Option<Self> {
        // SAFETY: it needs a class and the number of a slot.
        let table = unsafe { ffi::PyType_GetSlot(class.as_type_ptr(), ffi::Py_tp_members) };
        let table = table.cast::<ffi::PyMemberDef>().cast_const();
        // SAFETY: the table is null, or goes on up to an entry with no name, where this stops.
        let entries = (0..).map_while(|index| unsafe { table.wrapping_add(index).as_ref() });
        let mut members = entries.take_while(|member| !member.name.is_null());
        // SAFETY: a member's name is a C string.
        let member = members.find(|member| unsafe { CStr::from_ptr(member.name) } == name)?;
        let offset = member.offset.try_into().ok().filter(|_| member.type_code == ffi::Py_T_INT)?;
        Some(Self { class: class.clone().unbind(), offset })
    }

    /// Returns `None` unless `object` is of this very class.
    #[inline(always)]
    pub fn get(&self, object: &Bound<'_, PyAny>) -> Option<c_int> {
        let place = object.as_ptr().wrapping_byte_add(self.offset).cast::<c_int>();
        // SAFETY: see the invariant.
        (object.get_type_ptr().cast() == self.class.as_ptr()).then(|| unsafe { place.read() })
    }
}
