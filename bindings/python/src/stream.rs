//! The blobs and the values of a Python file.

use std::io::{self, Read};
use std::sync::Arc;

use pyo3::exceptions::{PyBlockingIOError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyIterator, PyString};
use pyo3::{PyTraverseError, PyVisit, intern};
use tuplewire::{Blob, BlobKind, stream};

use crate::error::{OrRaise, amended};
use crate::input::Input;
use crate::limits::{self, Limits};
use crate::raw;
use crate::reader::{Reader, Rows};

/// A binary file object. What it raises comes back from [`exception`](crate::error::exception).
#[derive(Clone)]
pub struct File {
    object: Arc<Py<PyAny>>,
    is_buffered: bool,
}

impl File {
    pub fn new(file: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self { object: Arc::new(file.clone().unbind()), is_buffered: file.hasattr("read1")? })
    }

    fn fill(&self, py: Python<'_>, buffer: &mut [u8]) -> PyResult<usize> {
        // On a pipe or a socket, `read` would wait for more than the next blob.
        if self.is_buffered {
            let count = self.fill_by(intern!(py, "read1"), buffer)?;
            if count > 0 {
                return Ok(count);
            }
        }
        // `read1` also gives nothing if it would have to wait. Only `read` tells that from the end.
        let wanted = if self.is_buffered { buffer.len().min(1) } else { buffer.len() };
        self.fill_by(intern!(py, "read"), &mut buffer[..wanted])
    }

    fn fill_by(&self, method: &Bound<'_, PyString>, buffer: &mut [u8]) -> PyResult<usize> {
        let chunk = self.object.bind(method.py()).call_method1(method, (buffer.len(),))?;
        if chunk.is_none() {
            return Err(PyBlockingIOError::new_err(
                "the file is non-blocking, and has neither more bytes nor ended; make it blocking, \
                 as with `os.set_blocking`",
            ));
        }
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

/// Gives each blob of a file.
#[pyclass(module = "tuplewire._native")]
pub struct Stream {
    blobs: stream::Reader<File>,
    /// The file that `blobs` reads. The two share one reference to its object.
    file: File,
}

#[pymethods]
impl Stream {
    #[new]
    fn new(file: &Bound<'_, PyAny>, limits: Option<&Limits>) -> PyResult<Self> {
        let file = File::new(file)?;
        Ok(Self {
            blobs: stream::Reader::new(file.clone()).limits(limits::or_default(limits)),
            file,
        })
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyBytes>>> {
        self.blobs.next_blob().or_raise(py)?.map(|blob| raw::bytes(py, blob.as_bytes())).transpose()
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&*self.file.object)
    }
}

/// Gives each value of a file. It holds one blob, and makes a value only when it is asked for.
///
/// It acts like a generator, without the cost of one for each value: it starts at the first value,
/// and ends at an error or at `close`.
#[pyclass(module = "tuplewire._native")]
pub struct Values {
    /// A generator that gives the file and its reader once, and closes the file when it ends.
    opener: Py<PyIterator>,
    limits: Option<Py<Limits>>,
    as_views: bool,
    open: Option<Open>,
}

struct Open {
    stream: Stream,
    reader: Py<Reader>,
    rows: Rows,
}

#[pymethods]
impl Values {
    #[new]
    fn new(opener: Py<PyIterator>, as_views: bool, limits: Option<Py<Limits>>) -> Self {
        Self { opener, limits, as_views, open: None }
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        match self.advance(py) {
            Ok(Some(value)) => Ok(Some(value)),
            end => self.close(py).and(end),
        }
    }

    /// Stops reading, and closes the file if it was opened from a path.
    fn close(&mut self, py: Python<'_>) -> PyResult<()> {
        self.open = None;
        self.opener.call_method0(py, intern!(py, "close")).map(drop)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.opener)?;
        let Some(Open { stream, reader, rows }) = &self.open else { return Ok(()) };
        visit.call(&*stream.file.object)?;
        visit.call(reader)?;
        rows.traverse(visit)
    }
}

impl Values {
    #[cold]
    fn start(&mut self, py: Python<'_>) -> PyResult<()> {
        let Some(opened) = self.opener.bind(py).clone().next() else { return Ok(()) };
        let (file, reader): (Bound<'_, PyAny>, Py<Reader>) = opened?.extract()?;
        let stream = Stream::new(&file, self.limits.as_ref().map(Py::get))?;
        self.open = Some(Open { stream, reader, rows: Rows::default() });
        Ok(())
    }

    #[inline(always)]
    fn advance<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        if self.open.is_none() {
            self.start(py)?;
        }
        let Some(Open { stream: Stream { blobs, .. }, reader, rows }) = &mut self.open else {
            return Ok(None);
        };
        let as_views = self.as_views;
        let route = reader.get().route()?;
        loop {
            if let Some(row) = route.next(py, rows, as_views) {
                return row.map(Some);
            }
            let Some(blob) = blobs.next_blob().or_raise(py)? else { return Ok(None) };
            let read = limits::fitted(py, blob.limits(), |limits| {
                let blob = match limits == blob.limits() {
                    true => blob,
                    false => Blob::parse_with(blob.as_bytes(), limits).or_raise(py)?,
                };
                if blob.kind() == BlobKind::Value && !as_views {
                    return route.unpack(py, blob).map(Some);
                }
                // A view, or the rest of a batch, outlives the stream's buffer.
                let owner = raw::bytes(py, blob.as_bytes())?;
                let blob = Blob::parse_with(owner.as_bytes(), limits).or_raise(py)?;
                if blob.kind() == BlobKind::Value {
                    return route.view(&owner, blob).map(Some);
                }
                *rows = route.rows(&owner, blob)?;
                Ok(None)
            });
            match read {
                Ok(None) => {}
                Ok(value) => return Ok(value),
                Err(raised) => {
                    let raised = raised.into_value(py).into_bound(py).into_any();
                    let raised = amended(raised, |error| route.explain(error, blob));
                    return Err(PyErr::from_value(amended(raised, |error| blobs.locate(error))));
                }
            }
        }
    }
}
