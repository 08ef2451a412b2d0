//! The library's registry and schemas, from which `_classes.py` makes classes.

use std::path::PathBuf;

use pyo3::prelude::*;
use tuplewire::codegen::naming::python_members;
use tuplewire::dynamic::TypeKind;

use crate::error::{OrRaise, amended};
use crate::input::Input;
use crate::limits::Limits;

#[pyclass(frozen, module = "tuplewire._native")]
pub struct Schema(pub tuplewire::Schema);

#[pymethods]
impl Schema {
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    #[getter]
    fn fingerprint(&self) -> String {
        self.0.fingerprint().to_string()
    }

    #[getter]
    fn doc(&self) -> Option<&str> {
        self.0.ty().doc()
    }

    #[getter]
    fn is_enum(&self) -> bool {
        matches!(self.0.ty().kind(), TypeKind::Enum)
    }

    fn canonical(&self) -> String {
        self.0.canonical()
    }

    fn annotated(&self, py: Python<'_>) -> PyResult<String> {
        self.0.annotated().or_raise(py)
    }

    /// Returns this type and every other that it reaches.
    fn types(&self) -> Vec<Self> {
        self.0.types().filter_map(|ty| ty.schema()).map(Self).collect()
    }

    /// Returns the name, the Python name and the kind of each field or variant.
    fn members(&self) -> Vec<(&str, String, &'static str)> {
        let members = self.0.ty().members().zip(python_members(self.0.ty()));
        let described = members.map(|(member, attribute)| {
            let kind = match member.ty().map(|ty| ty.kind()) {
                None => "bare",
                Some(_) if member.default().is_some() => "default",
                Some(TypeKind::Optional(_)) => "optional",
                Some(_) => "required",
            };
            (member.name(), attribute, kind)
        });
        described.collect()
    }
}

/// No method runs Python code while it holds the registry, so threads can share one.
#[pyclass(module = "tuplewire._native")]
pub struct Registry(pub tuplewire::Registry);

#[pymethods]
impl Registry {
    #[staticmethod]
    fn load(py: Python<'_>, paths: Vec<PathBuf>) -> PyResult<Self> {
        py.detach(|| tuplewire::Registry::load(paths)).map(Self).or_raise(py)
    }

    #[staticmethod]
    fn from_text(py: Python<'_>, text: &str) -> PyResult<Self> {
        tuplewire::Registry::from_text(text).map(Self).or_raise(py)
    }

    fn schema(this: &Bound<'_, Self>, name: &str) -> PyResult<Schema> {
        let found = this.borrow().0.schema(name);
        found.map(Schema).or_raise(this.py())
    }

    fn schemas(this: &Bound<'_, Self>) -> PyResult<Vec<Schema>> {
        let found = this.borrow().0.schemas();
        Ok(found.or_raise(this.py())?.into_iter().map(Schema).collect())
    }

    fn by_fingerprint(this: &Bound<'_, Self>, fingerprint: &str) -> PyResult<Schema> {
        let found = fingerprint.parse().and_then(|it| this.borrow().0.by_fingerprint(it));
        found.map(Schema).or_raise(this.py())
    }

    fn add(this: &Bound<'_, Self>, schema: &Schema) -> PyResult<()> {
        let added = this.borrow_mut().0.add(&schema.0);
        added.or_raise(this.py())
    }

    fn learn(
        this: &Bound<'_, Self>,
        blob: &Bound<'_, PyAny>,
        limits: Option<&Limits>,
    ) -> PyResult<Schema> {
        let input = Input::new(blob)?;
        let blob = input.blob(limits)?;
        let learnt = this.borrow_mut().0.learn(blob);
        learnt.map(Schema).or_raise(this.py())
    }

    /// Returns the exception for a mismatch again, with the fields that differ.
    fn explain<'py>(this: &Bound<'py, Self>, raised: Bound<'py, PyAny>) -> Bound<'py, PyAny> {
        amended(raised, |error| this.borrow().0.explain(error))
    }
}
