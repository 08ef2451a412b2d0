//! The library's migrator, which looks senders up in a registry that Python shares with it.

use std::sync::mpsc::{Receiver, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use tuplewire::{Blob, Error};

use crate::error::OrRaise;
use crate::input::Input;
use crate::limits::Limits;
use crate::raw;
use crate::schemas::{Registry, Schema};

/// A blob in the reader's version, the first row that it leaves out, and the warnings of a new plan.
type Migrated<B> = (B, Option<usize>, Vec<String>);

#[pyclass(frozen, module = "tuplewire._native")]
pub struct Migrator {
    senders: Py<Registry>,
    /// No Python code runs while it is locked.
    state: Mutex<State>,
}

struct State {
    migrator: tuplewire::Migrator,
    warnings: Receiver<String>,
}

impl Migrator {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run(
        &self,
        py: Python<'_>,
        blob: Blob<'_>,
        first_row: Option<usize>,
    ) -> Result<Migrated<Vec<u8>>, Error> {
        let State { migrator, warnings } = &mut *self.state();
        // The shared registry may have learnt the sender since the last call.
        if migrator.registry().schema_of(blob).is_err()
            && let Ok(sender) = self.senders.borrow(py).0.schema_of(blob)
        {
            migrator.add(&sender)?;
        }
        let mut migrated = Vec::new();
        let next_row = match first_row {
            Some(row) => migrator.migrate_piece_into(blob, row, &mut migrated)?,
            None => migrator.migrate_into(blob, &mut migrated).map(|()| None)?,
        };
        Ok((migrated, next_row, warnings.try_iter().collect()))
    }
}

#[pymethods]
impl Migrator {
    #[new]
    fn new(reader: &Schema, senders: Py<Registry>, ignore_unknown: bool) -> Self {
        let (warn, warnings) = channel();
        let migrator = tuplewire::Migrator::new(&reader.0, tuplewire::Registry::new())
            .ignore_unknown(ignore_unknown)
            .on_warning(move |effect| drop(warn.send(effect.to_string())));
        Self { senders, state: Mutex::new(State { migrator, warnings }) }
    }

    /// Only with a `first_row` may a batch come in pieces.
    fn migrate<'py>(
        &self,
        blob: &Bound<'py, PyAny>,
        first_row: Option<usize>,
        limits: Option<&Limits>,
    ) -> PyResult<Migrated<Bound<'py, PyBytes>>> {
        let (py, input) = (blob.py(), Input::new(blob)?);
        let (migrated, next_row, warnings) =
            self.run(py, input.blob(limits)?, first_row).or_raise(py)?;
        Ok((raw::bytes(py, &migrated)?, next_row, warnings))
    }

    #[getter]
    fn other_count(&self) -> u64 {
        self.state().migrator.other_count()
    }
}
