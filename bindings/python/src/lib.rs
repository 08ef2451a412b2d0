//! `tuplewire._native`: Python objects to blobs and back, on the library's walker and writer.
//!
//! The library validates and writes every byte. This module only converts values, and the
//! package's Python files make the classes.

mod arrow;
mod classes;
mod codec;
mod decode;
mod encode;
mod error;
mod input;
mod limits;
mod methods;
mod migrator;
mod numbers;
#[allow(unsafe_code, reason = "safe PyO3 takes twice as long to fill and read objects")]
mod raw;
mod reader;
mod schemas;
mod stdlib;
mod stream;
mod view;

type Object<'py> = pyo3::PyResult<pyo3::Bound<'py, pyo3::PyAny>>;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    /// Finds the standard classes now, since a test may replace them for a while later.
    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::stdlib::Stdlib::get(module.py())?;
        crate::methods::complete_classes(module.py())?;
        module.add("View", crate::raw::view_class(module.py())?)
    }

    #[pymodule_export]
    use crate::{
        arrow::{ArrowStream, open_arrow},
        classes::Types,
        codec::Codec,
        input::header,
        limits::Limits,
        methods::add_methods,
        reader::Reader,
        schemas::{Registry, Schema},
        stream::{Stream, Values},
        view::{ListView, MapView, codec_of_view},
    };
}
