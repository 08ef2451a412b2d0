//! The blobs of a Python file.

use std::io::{self, Read};

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use tuplewire::stream::Reader;

use crate::error::{OrRaise, amended};
use crate::input::Input;
use crate::limits::{self, Limits};

/// A binary file object. What it raises comes back from [`exception`](crate::error::exception).
pub struct File {
    read: Py<PyAny>,
}

impl File {
    pub fn new(file: &Bound<'_, PyAny>) -> PyResult<Self> {
        // On a pipe or a socket, `read` would wait for more than the next blob.
        let read = file.getattr_opt("read1")?.map_or_else(|| file.getattr("read"), Ok)?;
        Ok(Self { read: read.unbind() })
    }

    fn fill(&self, py: Python<'_>, buffer: &mut [u8]) -> PyResult<usize> {
        let chunk = self.read.bind(py).call1((buffer.len(),))?;
        if chunk.is_instance_of::<PyString>() {
            return Err(PyTypeError::new_err(
                "expected a file opened with \"rb\", found a text file",
            ));
        }
        let chunk = Input::new(&chunk)?;
        let Some(start) = buffer.get_mut(..chunk.bytes().len()) else {
            return Err(PyValueError::new_err("the file returned more bytes than were asked for"));
        };
        start.copy_from_slice(chunk.bytes());
        Ok(start.len())
    }
}

impl Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Python::attach(|py| self.fill(py, buffer)).map_err(io::Error::other)
    }
}

#[pyclass(module = "tuplewire._native")]
pub struct Stream(Reader<File>);

#[pymethods]
impl Stream {
    #[new]
    fn new(file: &Bound<'_, PyAny>, limits: Option<&Limits>) -> PyResult<Self> {
        Ok(Self(Reader::new(File::new(file)?).limits(limits::or_default(limits))))
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyBytes>>> {
        Ok(self.0.next_blob().or_raise(py)?.map(|blob| PyBytes::new(py, blob.as_bytes())))
    }

    /// Returns an exception about the last blob again, with its place in the stream.
    fn locate<'py>(&self, raised: Bound<'py, PyAny>) -> Bound<'py, PyAny> {
        amended(raised, |error| self.0.locate(error))
    }
}
