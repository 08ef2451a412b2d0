//! The class of each tuple and enum, and how to reach into its objects.
//!
//! A class is made and measured only when a value needs it. What is kept says nothing of the types
//! inside its own, so the memory grows with the number of types in use.

use std::sync::OnceLock;

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString, PyType};
use pyo3::{PyTraverseError, PyVisit, intern};
use tuplewire::__internal::{
    OwnedType, Packing, declaration_count, declaration_index, load_address, required,
};
use tuplewire::codegen::naming::python_members;
use tuplewire::dynamic::{TypeKind, TypeRef};

use crate::raw::Slots;
use crate::schemas::Declaration;
use crate::stdlib::Stdlib;

/// The classes of the types that were loaded together.
#[pyclass(frozen, weakref, module = "tuplewire._native")]
pub struct Types {
    /// Any one of them. It keeps the address of the load from being used again.
    member: OwnedType,
    /// The classes that have been needed, by the index of their declaration.
    classes: Py<PyDict>,
    measured: Box<[OnceLock<Box<Class>>]>,
    pub stdlib: &'static Stdlib,
}

#[pymethods]
impl Types {
    #[new]
    fn new(py: Python<'_>, member: &Declaration) -> PyResult<Self> {
        let measured = (0..declaration_count(member.0.get())).map(|_| OnceLock::new()).collect();
        let (member, classes) = (member.0.clone(), PyDict::new(py).unbind());
        Ok(Self { member, classes, measured, stdlib: Stdlib::get(py)? })
    }

    /// Makes `class` the one that stands for a type of this load.
    fn add(&self, declared: &Declaration, class: &Bound<'_, PyType>) -> PyResult<()> {
        self.classes.bind(class.py()).set_item(self.index_of(declared.0.get())?, class)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.classes)?;
        self.measured.iter().filter_map(OnceLock::get).try_for_each(|class| class.traverse(visit))
    }
}

impl Types {
    pub fn index_of(&self, ty: TypeRef<'_>) -> PyResult<usize> {
        let is_ours = load_address(ty) == load_address(self.member.get());
        declaration_index(ty).filter(|_| is_ours).ok_or_else(|| no_python_type(ty))
    }

    /// Returns the class of a tuple or enum, optional or not.
    pub fn class<'py>(&self, py: Python<'py>, ty: TypeRef<'_>) -> PyResult<Bound<'py, PyType>> {
        static MAKE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let (classes, index) = (self.classes.bind(py), self.index_of(ty)?);
        if let Some(known) = classes.get_item(index)? {
            return Ok(known.cast_into()?);
        }
        let make = MAKE.import(py, "tuplewire._classes", "declared_class")?;
        let class = make.call1((Declaration(required(ty).into()),))?;
        classes.set_item(index, &class)?;
        Ok(class.cast_into()?)
    }

    /// Returns the class of a tuple or enum of this load, if it has been measured.
    #[inline(always)]
    pub fn measured(&self, ty: TypeRef<'_>) -> Option<&Class> {
        self.table().get(declaration_index(ty)?)
    }

    #[inline(always)]
    pub fn table(&self) -> Measured<'_> {
        Measured(&self.measured)
    }

    #[inline(always)]
    pub fn tuple(&self, py: Python<'_>, ty: TypeRef<'_>) -> PyResult<&Tuple> {
        match self.measured(ty) {
            Some(Class::Tuple(tuple)) => Ok(tuple),
            _ => match self.measure(py, ty)? {
                Class::Tuple(tuple) => Ok(tuple),
                Class::Enum(_) => Err(no_python_type(ty)),
            },
        }
    }

    #[inline(always)]
    pub fn enumeration(&self, py: Python<'_>, ty: TypeRef<'_>) -> PyResult<&Enum> {
        match self.measured(ty) {
            Some(Class::Enum(enumeration)) => Ok(enumeration),
            _ => match self.measure(py, ty)? {
                Class::Enum(enumeration) => Ok(enumeration),
                Class::Tuple(_) => Err(no_python_type(ty)),
            },
        }
    }

    #[cold]
    #[inline(never)]
    fn measure(&self, py: Python<'_>, ty: TypeRef<'_>) -> PyResult<&Class> {
        // Measuring runs Python code, so no lock is held during it.
        let (ty, class) = (required(ty), self.class(py, ty)?);
        let measured = match ty.kind() {
            TypeKind::Enum => Class::Enum(Enum::new(ty, &class)?),
            _ => Class::Tuple(Tuple::new(ty, &class)?),
        };
        Ok(self.measured[self.index_of(ty)?].get_or_init(|| Box::new(measured)))
    }
}

/// The classes that have been measured, by the index of their declaration.
#[derive(Clone, Copy)]
pub struct Measured<'a>(&'a [OnceLock<Box<Class>>]);

impl<'a> Measured<'a> {
    #[inline(always)]
    pub fn get(self, declaration: usize) -> Option<&'a Class> {
        self.0.get(declaration)?.get().map(|class| &**class)
    }
}

/// A Python class, with the way into its objects.
pub enum Class {
    Tuple(Tuple),
    Enum(Enum),
}

impl Class {
    fn traverse(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        match self {
            Self::Tuple(tuple) => tuple.slots.traverse(visit),
            Self::Enum(enumeration) => {
                enumeration.variants.iter().try_for_each(|variant| match &variant.object {
                    VariantObject::Bare(member) => visit.call(member),
                    VariantObject::Payload(slots) => slots.traverse(visit),
                })
            }
        }
    }
}

pub struct Tuple {
    pub slots: Slots,
    pub packing: Packing,
    /// The name of each field in the schema, as the key of a dict.
    pub keys: Box<[Py<PyString>]>,
    /// A dict that has those keys. A copy of it never has to grow.
    pub template: Py<PyDict>,
    pub attributes: Box<[Py<PyString>]>,
    /// Whether each field is a `string` with no `?`.
    pub is_text: Box<[bool]>,
    /// The index of each field by its attribute.
    indexes: Py<PyDict>,
}

impl Tuple {
    fn new(ty: TypeRef<'_>, class: &Bound<'_, PyType>) -> PyResult<Self> {
        let py = class.py();
        let interned = |name: &str| PyString::intern(py, name).unbind();
        let keys: Box<[_]> = ty.members().map(|field| interned(field.name())).collect();
        let attributes: Box<[_]> = python_members(ty).iter().map(|name| interned(name)).collect();
        let (template, indexes) = (PyDict::new(py), PyDict::new(py));
        for (index, (key, attribute)) in keys.iter().zip(&attributes).enumerate() {
            template.set_item(key, py.None())?;
            indexes.set_item(attribute, index)?;
        }
        let slots = Slots::of(class, &attributes)?;
        let packing =
            Packing::new(ty, |field| slots.position(field)).ok_or_else(|| no_python_type(ty))?;
        let kinds = ty.members().map(|field| field.ty().map(|ty| ty.kind()));
        let is_text = kinds.map(|kind| matches!(kind, Some(TypeKind::String))).collect();
        let (template, indexes) = (template.unbind(), indexes.unbind());
        Ok(Self { slots, packing, keys, template, attributes, is_text, indexes })
    }

    /// Finds one of the first fields by the address of its name. Names in source code are interned,
    /// and a few addresses are searched faster than a dict.
    #[inline(always)]
    pub fn index_by_address(&self, attribute: &Bound<'_, PyAny>) -> Option<usize> {
        const MOST_SEARCHED: usize = 32;
        self.attributes.iter().take(MOST_SEARCHED).position(|it| it.is(attribute))
    }

    pub fn index_of(&self, attribute: &Bound<'_, PyString>) -> PyResult<Option<usize>> {
        let index = self.indexes.bind(attribute.py()).get_item(attribute)?;
        index.map(|index| index.extract()).transpose()
    }
}

/// So many addresses are compared at once, which is faster than a search.
const FEW: usize = 4;

pub struct Enum {
    pub variants: Box<[Variant]>,
    /// The addresses of the objects of the first variants, or zero.
    first_members: [usize; FEW],
    /// The index of each variant without a payload, by the address of its object.
    members: Box<[(usize, usize)]>,
    /// The index of each other variant, by the address of its class.
    classes: Box<[(usize, usize)]>,
}

pub struct Variant {
    /// Its name in the schema.
    pub key: Py<PyString>,
    pub object: VariantObject,
}

pub enum VariantObject {
    /// The one object that stands for the variant.
    Bare(Py<PyAny>),
    /// The variant's class, whose one slot holds the payload.
    Payload(Slots),
}

impl Enum {
    fn new(ty: TypeRef<'_>, class: &Bound<'_, PyType>) -> PyResult<Self> {
        let py = class.py();
        let value = [intern!(py, "value").clone().unbind()];
        let (mut variants, mut members, mut classes) = (Vec::new(), Vec::new(), Vec::new());
        for (variant, attribute) in ty.members().zip(python_members(ty)) {
            let member = class.getattr(attribute)?;
            let entry = (member.as_ptr().addr(), variant.index());
            let object = if variant.ty().is_some() {
                classes.push(entry);
                VariantObject::Payload(Slots::of(member.cast()?, &value)?)
            } else {
                members.push(entry);
                VariantObject::Bare(member.unbind())
            };
            variants.push(Variant { key: PyString::new(py, variant.name()).unbind(), object });
        }
        let first_members = std::array::from_fn(|index| {
            members.iter().find(|member| member.1 == index).map_or(0, |member| member.0)
        });
        members.sort_unstable();
        classes.sort_unstable();
        Ok(Self {
            variants: variants.into(),
            first_members,
            members: members.into(),
            classes: classes.into(),
        })
    }

    /// Returns the index of the variant that `object` is, or is a direct instance of.
    pub fn index_of(&self, object: &Bound<'_, PyAny>) -> Option<usize> {
        self.member_index(object).or_else(|| find(&self.classes, object.get_type_ptr().addr()))
    }

    /// As `index_of`, for a variant without a payload.
    #[inline(always)]
    pub fn member_index(&self, object: &Bound<'_, PyAny>) -> Option<usize> {
        let address = object.as_ptr().addr();
        if self.variants.len() > FEW {
            return find(&self.members, address);
        }
        let matches =
            self.first_members.iter().rfold(0u32, |bits, &it| bits << 1 | u32::from(it == address));
        (matches != 0).then(|| matches.trailing_zeros() as usize)
    }
}

#[inline(always)]
fn find(table: &[(usize, usize)], address: usize) -> Option<usize> {
    table.binary_search_by_key(&address, |entry| entry.0).ok().map(|at| table[at].1)
}

#[cold]
pub fn no_python_type(ty: TypeRef<'_>) -> PyErr {
    pyo3::exceptions::PyTypeError::new_err(format!("this package has no Python type for {ty}"))
}
