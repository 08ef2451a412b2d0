//! `tuplewire.Limits`, and the limit that a thread's stack sets.

use pyo3::exceptions::{PyRecursionError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyType;
use tuplewire::__internal::expect_depth;
use tuplewire::dynamic::Value;

use crate::error::{exception, is_too_deep};

const DEFAULT: tuplewire::Limits = tuplewire::Limits::new();
/// Values are walked by recursion, on a stack that this module did not size.
const MOST_LEVELS: u32 = 1000;
/// The most stack that any walk takes for one level, with a margin.
const BYTES_A_LEVEL: usize = if cfg!(debug_assertions) { 32 << 10 } else { 5 << 10 };
/// The stack that is kept for the Python code which may run at the deepest level.
const SPARE_BYTES: usize = 20 << 10;

/// Returns how many levels the rest of this thread's stack has room for.
#[inline(always)]
fn room() -> u32 {
    // There is no answer, or zero, on a stack that the system did not give the thread.
    let Some(bytes @ 1..) = stacker::remaining_stack() else { return MOST_LEVELS };
    (bytes.saturating_sub(SPARE_BYTES) / BYTES_A_LEVEL).min(MOST_LEVELS as usize) as u32
}

/// Tells whether this thread's stack has room for any value within the default limits.
#[inline(always)]
pub fn has_usual_room() -> bool {
    room() >= DEFAULT.depth_limit()
}

/// Runs `work` within `limits`, whose depth is lowered to what this thread's stack has room for.
#[inline(always)]
pub fn fitted<R>(
    py: Python<'_>,
    limits: tuplewire::Limits,
    work: impl FnOnce(tuplewire::Limits) -> PyResult<R>,
) -> PyResult<R> {
    let (wanted, room) = (limits.depth_limit(), room());
    work(limits.max_depth(wanted.min(room)))
        .map_err(|raised| if room < wanted { blame_stack(py, raised, room) } else { raised })
}

/// Refuses a value that this thread's stack has no room for. It may be from another thread.
#[inline(always)]
pub fn expect_room(py: Python<'_>, value: Value<'_, '_>) -> PyResult<()> {
    let room = room();
    expect_depth(value, room).map_err(|error| blame_stack(py, exception(py, error), room))
}

/// Refuses to start on Arrow if this thread's stack has no room for the deepest type that it takes.
pub fn expect_room_for_arrow() -> PyResult<()> {
    const LEVELS: u32 = 40;
    if room() >= LEVELS {
        return Ok(());
    }
    Err(PyRecursionError::new_err(
        "this thread's stack is too small for Arrow; `threading.stack_size` gives new threads more",
    ))
}

/// Turns the refusal of a value as too deep into a `RecursionError`, since the value is not at fault.
#[cold]
fn blame_stack(py: Python<'_>, raised: PyErr, room: u32) -> PyErr {
    if !is_too_deep(py, &raised) {
        return raised;
    }
    PyRecursionError::new_err(format!(
        "the value nests deeper than the {room} levels that this thread's stack has room for; \
         `threading.stack_size` gives new threads more"
    ))
}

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
