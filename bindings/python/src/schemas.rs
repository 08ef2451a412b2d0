//! The library's registry and schemas, from which `_classes.py` makes classes.

use std::collections::HashMap;
use std::path::PathBuf;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use tuplewire::__internal::OwnedType;
use tuplewire::__internal::{
    add_portable, is_disputed, load_address, pickled_python_members, to_portable,
};
use tuplewire::codegen::naming::python_members;
use tuplewire::dynamic::TypeKind;

use crate::error::{OrRaise, amended};
use crate::input::Input;
use crate::limits::Limits;
use crate::{Object, raw};

/// Returns a list of values that need no more than conversion.
fn list<'py>(py: Python<'py>, values: Vec<impl IntoPyObject<'py>>) -> Object<'py> {
    raw::list(py, values.into_iter().map(|value| value.into_bound_py_any(py)))
}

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

    fn canonical(&self) -> String {
        self.0.canonical()
    }

    fn annotated(&self, py: Python<'_>) -> PyResult<String> {
        self.0.annotated().or_raise(py)
    }

    /// Whether its registry has this version with several sets of annotations.
    #[getter]
    fn is_disputed(&self) -> bool {
        is_disputed(&self.0)
    }

    /// Returns this version with one set of annotations, even if its registry has several.
    fn edition(&self) -> Self {
        Self(self.0.ty().schema().unwrap_or_else(|| self.0.clone()))
    }

    #[getter]
    fn declaration(&self) -> Declaration {
        Declaration(self.0.ty().into())
    }
}

/// A tuple or enum. It needs no fingerprint, as those of a chain of types take quadratic time.
#[pyclass(frozen, module = "tuplewire._native")]
pub struct Declaration(pub OwnedType);

#[pymethods]
impl Declaration {
    #[getter]
    fn name(&self) -> &str {
        self.0.get().name().unwrap_or_default()
    }

    #[getter]
    fn doc(&self) -> Option<&str> {
        self.0.get().doc()
    }

    #[getter]
    fn is_enum(&self) -> bool {
        matches!(self.0.get().kind(), TypeKind::Enum)
    }

    /// A hash that two declarations share exactly if their annotated texts are equal.
    #[getter]
    fn edition(&self) -> Option<[u8; 32]> {
        self.0.get().annotated_hash()
    }

    /// A number that the types of one load share, for as long as any of them lives.
    #[getter]
    fn load(&self) -> usize {
        load_address(self.0.get())
    }

    /// Each Python name that a stored pickle may have for a member, with the one that the member
    /// has now, if they differ.
    #[getter]
    fn renamed(&self) -> HashMap<String, String> {
        let names =
            pickled_python_members(self.0.get()).into_iter().zip(python_members(self.0.get()));
        names.filter(|(former, current)| former != current).collect()
    }

    /// The name, the Python name and the kind of each field or variant.
    #[getter]
    fn members<'py>(&self, py: Python<'py>) -> Object<'py> {
        let ty = self.0.get();
        let members = ty.members().zip(python_members(ty)).map(|(member, attribute)| {
            let kind = match member.ty().map(|ty| ty.kind()) {
                None => "bare",
                Some(_) if member.default().is_some() => "default",
                Some(TypeKind::Optional(_)) => "optional",
                Some(_) => "required",
            };
            (member.name(), attribute, kind)
        });
        list(py, members.collect())
    }
}

/// No method runs Python code while it holds the registry, so threads can share one.
#[pyclass(module = "tuplewire._native")]
pub struct Registry(pub tuplewire::Registry);

#[pymethods]
impl Registry {
    #[staticmethod]
    fn load(py: Python<'_>, paths: Vec<PathBuf>, includes: Vec<PathBuf>) -> PyResult<Self> {
        let mut registry =
            includes.iter().fold(tuplewire::Registry::new(), tuplewire::Registry::include);
        py.detach(|| registry.add_paths(paths)).or_raise(py)?;
        Ok(Self(registry))
    }

    #[staticmethod]
    fn from_text(py: Python<'_>, text: &str) -> PyResult<Self> {
        tuplewire::Registry::from_text(text).map(Self).or_raise(py)
    }

    /// Makes a registry again from what `texts` gave, in a process that may lack its files.
    #[staticmethod]
    fn from_texts(py: Python<'_>, texts: Vec<(String, String)>) -> PyResult<Self> {
        let mut registry = tuplewire::Registry::new();
        texts
            .iter()
            .try_for_each(|(place, text)| add_portable(&mut registry, place, text))
            .or_raise(py)?;
        Ok(Self(registry))
    }

    fn texts<'py>(this: &Bound<'py, Self>) -> Object<'py> {
        let texts = to_portable(&this.borrow().0);
        list(this.py(), texts.or_raise(this.py())?)
    }

    fn schema(this: &Bound<'_, Self>, name: &str) -> PyResult<Schema> {
        let found = this.borrow().0.schema(name);
        found.map(Schema).or_raise(this.py())
    }

    fn schemas<'py>(this: &Bound<'py, Self>) -> Object<'py> {
        let found = this.borrow().0.schemas();
        list(this.py(), found.or_raise(this.py())?.into_iter().map(Schema).collect())
    }

    fn by_fingerprint(this: &Bound<'_, Self>, fingerprint: &str) -> PyResult<Schema> {
        let found = fingerprint.parse().and_then(|it| this.borrow().0.by_fingerprint(it));
        found.map(Schema).or_raise(this.py())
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
