//! The library's registry and schemas, from which `_classes.py` makes classes.

use std::collections::HashSet;
use std::path::PathBuf;

use pyo3::prelude::*;
use tuplewire::codegen::naming::python_members;
use tuplewire::dynamic::{TypeKind, TypeRef};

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

    fn canonical(&self) -> String {
        self.0.canonical()
    }

    fn annotated(&self, py: Python<'_>) -> PyResult<String> {
        self.0.annotated().or_raise(py)
    }

    /// Returns the name and the hash of the annotated text of this type, and then of each that it
    /// reaches. It computes no fingerprint, as those of a chain of types take quadratic time.
    fn editions(&self) -> Vec<(&str, [u8; 32])> {
        self.0.types().filter_map(|ty| Some((ty.name()?, ty.annotated_hash()?))).collect()
    }

    /// Describes those of the types that it reaches which have these names.
    fn declarations(&self, names: HashSet<String>) -> Vec<Declaration> {
        let wanted = self.0.types().filter(|ty| ty.name().is_some_and(|it| names.contains(it)));
        wanted.map(Declaration::of).collect()
    }
}

#[pyclass(frozen, get_all, module = "tuplewire._native")]
pub struct Declaration {
    name: String,
    doc: Option<String>,
    is_enum: bool,
    /// The name, the Python name and the kind of each field or variant.
    members: Vec<(String, String, &'static str)>,
}

impl Declaration {
    fn of(ty: TypeRef<'_>) -> Self {
        let members = ty.members().zip(python_members(ty)).map(|(member, attribute)| {
            let kind = match member.ty().map(|ty| ty.kind()) {
                None => "bare",
                Some(_) if member.default().is_some() => "default",
                Some(TypeKind::Optional(_)) => "optional",
                Some(_) => "required",
            };
            (member.name().into(), attribute, kind)
        });
        Self {
            name: ty.name().unwrap_or_default().into(),
            doc: ty.doc().map(String::from),
            is_enum: matches!(ty.kind(), TypeKind::Enum),
            members: members.collect(),
        }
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
