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

    fn run(&self, py: Python<'_>, blob: Blob<'_>) -> Result<(Vec<u8>, Vec<String>), Error> {
        let State { migrator, warnings } = &mut *self.state();
        // The shared registry may have learnt the sender since the last call.
        if migrator.registry().schema_of(blob).is_err()
            && let Ok(sender) = self.senders.borrow(py).0.schema_of(blob)
        {
            migrator.add(&sender)?;
        }
        let mut migrated = Vec::new();
        migrator.migrate_into(blob, &mut migrated)?;
        Ok((migrated, warnings.try_iter().collect()))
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

    /// Returns the blob in the reader's version, and the warnings of a new plan.
    fn migrate<'py>(
        &self,
        blob: &Bound<'py, PyAny>,
        limits: Option<&Limits>,
    ) -> PyResult<(Bound<'py, PyBytes>, Vec<String>)> {
        let (py, input) = (blob.py(), Input::new(blob)?);
        let (migrated, warnings) = self.run(py, input.blob(limits)?).or_raise(py)?;
        Ok((raw::bytes(py, &migrated)?, warnings))
    }

    #[getter]
    fn other_count(&self) -> u64 {
        self.state().migrator.other_count()
    }
}
