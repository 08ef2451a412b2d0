//! `tuplewire.Limits`.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyType;

const DEFAULT: tuplewire::Limits = tuplewire::Limits::new();
/// Values are walked by recursion, on a stack that this module did not size.
const MOST_LEVELS: u32 = 1000;

/// What a reader accepts, and so what a writer agrees to write.
#[pyclass(frozen, eq, module = "tuplewire")]
#[derive(PartialEq)]
pub struct Limits(tuplewire::Limits);

impl Limits {
    pub fn get(&self) -> tuplewire::Limits {
        self.0
    }
}

#[inline]
pub fn or_default(limits: Option<&Limits>) -> tuplewire::Limits {
    limits.map_or(DEFAULT, Limits::get)
}

#[pymethods]
impl Limits {
    #[new]
    #[pyo3(signature = (
        max_body = DEFAULT.body_limit(), max_depth = DEFAULT.depth_limit(), require_checksum = false
    ))]
    fn new(max_body: u32, max_depth: u32, require_checksum: bool) -> PyResult<Self> {
        if max_depth > MOST_LEVELS {
            let message =
                format!("expected a max_depth of at most {MOST_LEVELS}, found {max_depth}");
            return Err(PyValueError::new_err(message));
        }
        Ok(Self(DEFAULT.max_body(max_body).max_depth(max_depth).require_checksum(require_checksum)))
    }

    /// The largest body, in bytes.
    #[getter]
    fn max_body(&self) -> u32 {
        self.0.body_limit()
    }

    /// How deep values may nest.
    #[getter]
    fn max_depth(&self) -> u32 {
        self.0.depth_limit()
    }

    /// Whether a reader refuses a blob without a checksum, and a writer adds one.
    #[getter]
    fn require_checksum(&self) -> bool {
        self.0.requires_checksum()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (u32, u32, bool)) {
        (py.get_type::<Self>(), (self.max_body(), self.max_depth(), self.require_checksum()))
    }

    fn __repr__(&self) -> String {
        let (body, depth) = (self.max_body(), self.max_depth());
        let checksum = if self.require_checksum() { "True" } else { "False" };
        format!("Limits(max_body={body}, max_depth={depth}, require_checksum={checksum})")
    }
}
