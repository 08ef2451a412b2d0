//! Making a `str` of text that has been validated.
//!
//! CPython's decoder starts with a string for ASCII, and then widens it and cuts it to size. For
//! short text in another script, it is faster to hand over the code points.

use std::mem::MaybeUninit;

use libc::wchar_t;
use pyo3::ffi;
use pyo3::prelude::*;

use super::from_utf8;
use crate::Object;

const LONGEST: usize = 512;

#[inline(always)]
pub fn string<'py>(py: Python<'py>, text: &[u8]) -> Object<'py> {
    // The middle tells the script best, since a name, a link or an emoji is often at an end.
    let middle = text[(text.len() / 2).saturating_sub(4)..].first_chunk::<8>();
    let is_dense =
        middle.is_some_and(|&bytes| u64::from_ne_bytes(bytes) & 0x8080_8080_8080_8080 != 0);
    if is_dense && text.len() <= LONGEST && size_of::<wchar_t>() == size_of::<char>() {
        return from_code_points(py, text);
    }
    from_utf8(py, text).map(Bound::into_any)
}

#[inline(never)]
fn from_code_points<'py>(py: Python<'py>, mut text: &[u8]) -> Object<'py> {
    let (mut points, mut count) = ([MaybeUninit::<wchar_t>::uninit(); LONGEST], 0);
    let then = |high: u32, byte: &u8| high << 6 | u32::from(byte & 0x3F);
    for place in &mut points {
        let point;
        (point, text) = match text {
            [a @ ..0x80, rest @ ..] => (u32::from(*a), rest),
            [a @ ..0xE0, b, rest @ ..] => (then(u32::from(a & 0x1F), b), rest),
            [a @ ..0xF0, b, c, rest @ ..] => (then(then(u32::from(a & 0x0F), b), c), rest),
            [a, b, c, d, rest @ ..] => (then(then(then(u32::from(a & 0x07), b), c), d), rest),
            _ => break,
        };
        place.write(point as wchar_t);
        count += 1;
    }
    // SAFETY: the first `count` points must be initialised, which the loop has done.
    let string = unsafe { ffi::PyUnicode_FromWideChar(points.as_ptr().cast(), count) };
    // SAFETY: that call returns a new reference, or null with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(py, string) }
}
