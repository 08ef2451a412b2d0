//! What Python object stands for each type that one schema reaches.

use std::collections::HashMap;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyType};
use pyo3::{PyTraverseError, PyVisit, intern};
use tuplewire::codegen::naming::python_members;
use tuplewire::dynamic::{TypeKind, TypeRef};
use tuplewire::{Error, Schema, TimeUnit};

use crate::raw::Slots;
use crate::stdlib::Stdlib;

/// A type, less any `?`: null needs no conversion. The types inside it are indexes into its plan,
/// so that a plan has no cycles and no long chains.
pub enum Node {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I32,
    /// Any other signed integer.
    Signed,
    F32,
    F64,
    String,
    Bytes,
    Uuid,
    Date,
    Timestamp(TimeUnit),
    Duration(TimeUnit),
    Decimal,
    List(usize),
    Map(usize, usize),
    Tuple(Tuple),
    Enum(Enum),
}

pub struct Tuple {
    pub slots: Slots,
    pub fields: Box<[Field]>,
    /// The index of each field by its attribute.
    indexes: Py<PyDict>,
}

impl Tuple {
    #[inline]
    pub fn index_of(&self, attribute: &Bound<'_, PyString>) -> PyResult<Option<usize>> {
        // Names in source code are interned, and a few addresses are searched faster than a dict.
        const MOST_SEARCHED: usize = 16;
        match self.fields.iter().take(MOST_SEARCHED).position(|it| it.attribute.is(attribute)) {
            Some(index) => Ok(Some(index)),
            None => {
                let index = self.indexes.bind(attribute.py()).get_item(attribute)?;
                index.map(|index| index.extract()).transpose()
            }
        }
    }
}

pub struct Field {
    /// Its name in the schema, as the key of a dict.
    pub key: Py<PyString>,
    pub attribute: Py<PyString>,
    pub node: usize,
}

pub struct Enum {
    pub class: Py<PyType>,
    pub variants: Box<[Variant]>,
    /// The index of each variant, by the address of its member or its class.
    addresses: Box<[(usize, usize)]>,
}

pub struct Variant {
    pub name: Box<str>,
    pub key: Py<PyString>,
    pub form: Form,
}

pub enum Form {
    /// The one object that stands for the variant.
    Bare(Py<PyAny>),
    /// The variant's class, whose one slot holds a payload of that node.
    Payload(Slots, usize),
}

impl Enum {
    /// Returns the variant that `object` is, or is a direct instance of.
    #[inline]
    pub fn variant_of(&self, object: &Bound<'_, PyAny>) -> Option<&Variant> {
        let find = |address| self.addresses.binary_search_by_key(&address, |entry| entry.0).ok();
        let variant = |at: usize| &self.variants[self.addresses[at].1];
        let bare = find(object.as_ptr().addr()).map(variant);
        bare.filter(|variant| matches!(variant.form, Form::Bare(_)))
            .or_else(|| find(object.get_type_ptr().addr()).map(variant))
    }
}

/// The nodes of one schema. The first is its root.
pub struct Plan {
    pub nodes: Box<[Node]>,
    pub stdlib: &'static Stdlib,
    /// The schema, if it is unsettled which annotations hold.
    unsettled: Option<Schema>,
}

impl Plan {
    pub const ROOT: usize = 0;

    /// `classes` has the class of each type that `schema` reaches, by its full name.
    pub fn new(schema: &Schema, classes: &Bound<'_, PyDict>) -> PyResult<Self> {
        let types: Vec<_> = schema.types().collect();
        let named = types.iter().enumerate().map(|(index, ty)| (ty.name(), index)).collect();
        let mut planner = Planner { named, unnamed: Vec::new() };
        let mut nodes = Vec::new();
        for ty in types {
            let class = classes.as_any().get_item(ty.name())?.cast_into()?;
            nodes.push(match ty.kind() {
                TypeKind::Enum => Node::Enum(planner.enumeration(ty, class)?),
                _ => Node::Tuple(planner.tuple(ty, &class)?),
            });
        }
        nodes.append(&mut planner.unnamed);
        let unsettled = schema.annotated().is_err().then(|| schema.clone());
        Ok(Self { nodes: nodes.into(), stdlib: Stdlib::get(classes.py())?, unsettled })
    }

    /// Fails if it is unsettled what a field that is left out should hold.
    pub fn expect_defaults(&self) -> Result<(), Error> {
        self.unsettled.as_ref().map_or(Ok(()), |schema| schema.annotated().map(drop))
    }

    pub fn traverse(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        for node in &self.nodes {
            match node {
                Node::Tuple(tuple) => tuple.slots.traverse(visit)?,
                Node::Enum(enumeration) => {
                    visit.call(&enumeration.class)?;
                    enumeration.variants.iter().try_for_each(|variant| match &variant.form {
                        Form::Bare(member) => visit.call(member),
                        Form::Payload(slots, _) => slots.traverse(visit),
                    })?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

struct Planner<'s> {
    named: HashMap<Option<&'s str>, usize>,
    /// They come after the named ones.
    unnamed: Vec<Node>,
}

impl<'s> Planner<'s> {
    fn node(&mut self, ty: TypeRef<'s>) -> PyResult<usize> {
        let node = match ty.kind() {
            TypeKind::Tuple | TypeKind::Enum => return Ok(self.named[&ty.name()]),
            TypeKind::Optional(inner) => return self.node(inner),
            TypeKind::Bool => Node::Bool,
            TypeKind::U8 => Node::U8,
            TypeKind::U16 => Node::U16,
            TypeKind::U32 => Node::U32,
            TypeKind::U64 => Node::U64,
            TypeKind::I32 => Node::I32,
            TypeKind::I8 | TypeKind::I16 | TypeKind::I64 => Node::Signed,
            TypeKind::F32 => Node::F32,
            TypeKind::F64 => Node::F64,
            TypeKind::String => Node::String,
            TypeKind::Bytes => Node::Bytes,
            TypeKind::Uuid => Node::Uuid,
            TypeKind::Date => Node::Date,
            TypeKind::Timestamp(unit) => Node::Timestamp(unit),
            TypeKind::Duration(unit) => Node::Duration(unit),
            TypeKind::Decimal { .. } => Node::Decimal,
            TypeKind::List(element) | TypeKind::Array(element, _) => {
                Node::List(self.node(element)?)
            }
            TypeKind::Map(key, value) => Node::Map(self.node(key)?, self.node(value)?),
            _ => return Err(no_python_type(ty)),
        };
        self.unnamed.push(node);
        Ok(self.named.len() + self.unnamed.len() - 1)
    }

    fn tuple(&mut self, ty: TypeRef<'s>, class: &Bound<'_, PyType>) -> PyResult<Tuple> {
        let py = class.py();
        let (indexes, mut fields) = (PyDict::new(py), Vec::new());
        for (field, attribute) in ty.members().zip(python_members(ty)) {
            let (name, ty) = (field.name(), field.ty().ok_or_else(|| no_python_type(ty))?);
            let [key, attribute] = [name, &attribute].map(|it| PyString::intern(py, it).unbind());
            indexes.set_item(&attribute, fields.len())?;
            fields.push(Field { key, attribute, node: self.node(ty)? });
        }
        let attributes: Vec<_> = fields.iter().map(|field| field.attribute.clone_ref(py)).collect();
        let slots = Slots::of(class, &attributes)?;
        Ok(Tuple { slots, fields: fields.into(), indexes: indexes.unbind() })
    }

    fn enumeration(&mut self, ty: TypeRef<'s>, class: Bound<'_, PyType>) -> PyResult<Enum> {
        let py = class.py();
        let value = [intern!(py, "value").clone().unbind()];
        let (mut variants, mut addresses) = (Vec::new(), Vec::new());
        for (variant, attribute) in ty.members().zip(python_members(ty)) {
            let (name, payload) = (variant.name(), variant.ty());
            let member = class.getattr(attribute)?;
            addresses.push((member.as_ptr().addr(), variants.len()));
            let form = match payload {
                Some(ty) => Form::Payload(Slots::of(member.cast()?, &value)?, self.node(ty)?),
                None => Form::Bare(member.unbind()),
            };
            variants.push(Variant {
                name: name.into(),
                key: PyString::new(py, name).unbind(),
                form,
            });
        }
        addresses.sort_unstable();
        Ok(Enum { class: class.unbind(), variants: variants.into(), addresses: addresses.into() })
    }
}

#[cold]
pub fn no_python_type(ty: TypeRef<'_>) -> PyErr {
    pyo3::exceptions::PyTypeError::new_err(format!("this package has no Python type for {ty}"))
}
