//! Python objects into the library's builder, whose nesting limit bounds the recursion.
//!
//! Each method first tries the class that unpacking gives, by its address, and leaves subclasses
//! and other forms to a slower way.

mod scalars;

use std::cell::Cell;

use pyo3::exceptions::{PyException, PyMemoryError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyMapping, PyString};
use tuplewire::Error;
use tuplewire::dynamic::{Slot, TypeKind, TypeRef};

use crate::codec::Codec;
use crate::error::exception;
use crate::plan::{Enum, Form, Node, Plan, Tuple, Variant};
use crate::{raw, view};

type Written = Result<(), Error>;
type Any<'py> = Bound<'py, PyAny>;

pub struct Encoder<'a, 'py> {
    py: Python<'py>,
    plan: &'a Plan,
    /// What a value's own code raised. The builder passes on only the library's errors.
    cause: Cell<Option<PyErr>>,
}

/// Returns the value of a Python call, or leaves the function with a refusal of `$value`.
macro_rules! attempt {
    ($encoder:ident, $slot:ident, $value:expr, $call:expr) => {
        match $call {
            Ok(result) => result,
            Err(cause) => return Err($encoder.failed($slot, $value, cause.into())),
        }
    };
}
use attempt;

impl<'a, 'py> Encoder<'a, 'py> {
    #[inline]
    pub fn new(py: Python<'py>, plan: &'a Plan) -> Self {
        Self { py, plan, cause: Cell::new(None) }
    }

    /// Returns the exception for an error that writing gave.
    #[cold]
    pub fn exception(&self, error: Error) -> PyErr {
        let (py, cause) = (self.py, self.cause.take());
        match cause {
            // These say nothing of the value.
            Some(cause)
                if !cause.is_instance_of::<PyException>(py)
                    || cause.is_instance_of::<PyMemoryError>(py) =>
            {
                cause
            }
            _ => {
                let raised = exception(py, error);
                raised.set_cause(py, cause);
                raised
            }
        }
    }

    #[cold]
    fn failed(&self, slot: Slot<'_, '_, '_>, value: &Any<'py>, cause: PyErr) -> Error {
        let (class, raised) = (class_name(value), class_name(cause.value(self.py)));
        self.cause.set(Some(cause));
        slot.refuse(format_args!("{class}, which raised {raised}"))
    }

    pub fn write(&self, slot: Slot<'_, '_, '_>, node: usize, value: &Any<'py>) -> Written {
        self.inline(slot, node, value)
    }

    #[inline(always)]
    fn inline(&self, slot: Slot<'_, '_, '_>, node: usize, value: &Any<'py>) -> Written {
        match &self.plan.nodes[node] {
            _ if value.is_none() => slot.null(),
            Node::String => self.string(slot, value),
            Node::U8 => self.integer::<u8>(slot, value),
            Node::U16 => self.integer::<u16>(slot, value),
            Node::U32 => self.integer::<u32>(slot, value),
            Node::U64 => self.integer::<u64>(slot, value),
            Node::I32 => self.integer::<i32>(slot, value),
            Node::Signed => self.integer::<i64>(slot, value),
            Node::Bool => self.bool(slot, value),
            Node::F32 => self.f32(slot, value),
            Node::F64 => self.f64(slot, value),
            Node::Bytes => self.bytes(slot, value),
            Node::Uuid => self.uuid(slot, value),
            Node::Decimal => self.decimal(slot, value),
            Node::Date => self.date(slot, value),
            Node::Timestamp(unit) => self.timestamp(slot, *unit, value),
            Node::Duration(unit) => self.duration(slot, *unit, value),
            Node::Tuple(tuple) => self.tuple(slot, tuple, value),
            Node::List(element) => self.list(slot, *element, value),
            Node::Map(keys, values) => self.map(slot, *keys, *values, value),
            Node::Enum(enumeration) => self.variant(slot, enumeration, value),
        }
    }

    #[inline(never)]
    fn tuple(&self, slot: Slot<'_, '_, '_>, tuple: &Tuple, value: &Any<'py>) -> Written {
        let Some(object) = tuple.slots.open(value) else {
            return self.other_tuple(slot, tuple, value);
        };
        slot.tuple(|slots| {
            for (index, field) in tuple.fields.iter().enumerate() {
                slots.with_at(index, |slot| match object.get(index) {
                    Some(value) => self.inline(slot, field.node, &value),
                    None => Err(slot.refuse("that the attribute was deleted")),
                })?;
            }
            Ok(())
        })
    }

    #[inline(never)]
    fn other_tuple(&self, slot: Slot<'_, '_, '_>, tuple: &Tuple, value: &Any<'py>) -> Written {
        if let Ok(dict) = value.cast::<PyDict>() {
            return self.fields(slot, tuple, dict);
        }
        if let Some(view) = view::value_of(value) {
            return slot.set(view);
        }
        if let Ok(mapping) = value.cast::<PyMapping>() {
            let dict = attempt!(self, slot, value, to_dict(mapping));
            return self.fields(slot, tuple, &dict);
        }
        let (slot, codec) = expect_same_type(slot, value)?;
        // Other annotations can give the same fields other Python names.
        let plan = attempt!(self, slot, value, codec.get().plan(self.py));
        let Node::Tuple(own) = &plan.nodes[Plan::ROOT] else {
            return Err(slot.refuse(class_name(value)));
        };
        slot.tuple(|slots| {
            tuple.fields.iter().zip(&own.fields).enumerate().try_for_each(
                |(index, (field, own))| {
                    slots.with_at(index, |slot| {
                        let value = attempt!(self, slot, value, value.getattr(&own.attribute));
                        self.write(slot, field.node, &value)
                    })
                },
            )
        })
    }

    /// Writes a tuple from a dict whose keys are the schema's names.
    fn fields(&self, slot: Slot<'_, '_, '_>, tuple: &Tuple, dict: &Bound<'py, PyDict>) -> Written {
        let (ty, mut entries) = (required(slot.ty()), Vec::new());
        for (key, value) in raw::entries(dict) {
            match key.cast::<PyString>() {
                Ok(key) if key.to_str().is_ok() => entries.push((key.clone(), value)),
                _ => return Err(slot.refuse("a dict with a key that is no name")),
            }
        }
        slot.tuple(|slots| {
            let mut absent = vec![true; tuple.fields.len()];
            for (key, value) in &entries {
                let name = key.to_str().unwrap_or_default();
                // The builder refuses an unknown name before it hands out a slot.
                let index = ty.member_named(name).map_or(0, |field| field.index());
                slots.with(name, |slot| {
                    absent[index] = false;
                    self.write(slot, tuple.fields[index].node, value)
                })?;
            }
            if absent.contains(&true) {
                self.plan.expect_defaults()?;
            }
            let absent = ty.members().filter(|field| absent[field.index()]);
            let mut defaults = absent.filter_map(|field| Some((field.name(), field.default()?)));
            defaults.try_for_each(|(name, default)| slots.set(name, default))
        })
    }

    #[inline(never)]
    fn list(&self, slot: Slot<'_, '_, '_>, element: usize, value: &Any<'py>) -> Written {
        if let Ok(list) = value.cast_exact::<PyList>() {
            return slot.list(|slots| {
                raw::elements(list)
                    .try_for_each(|item| slots.with(|slot| self.inline(slot, element, &item)))
            });
        }
        if let Some(view) = view::value_of(value) {
            return slot.set(view);
        }
        if let Ok(bytes) = value.cast::<PyBytes>() {
            return slot.set(bytes.as_bytes());
        }
        // A set has no order, and an iterator would be empty the second time.
        let is_sequence = value.hasattr(intern!(self.py, "__getitem__")).unwrap_or(false)
            && value.len().is_ok()
            && !is_scalar(value)
            && !value.is_instance_of::<PyString>()
            && !value.hasattr(intern!(self.py, "keys")).unwrap_or(true);
        if !is_sequence {
            return Err(slot.refuse(class_name(value)));
        }
        let items = attempt!(self, slot, value, value.try_iter());
        slot.list(|slots| {
            for item in items {
                slots.with(|slot| {
                    let item = attempt!(self, slot, value, item);
                    self.write(slot, element, &item)
                })?;
            }
            Ok(())
        })
    }

    #[inline(never)]
    fn map(&self, slot: Slot<'_, '_, '_>, keys: usize, values: usize, value: &Any<'py>) -> Written {
        let Ok(dict) = value.cast_exact::<PyDict>() else {
            return match (view::value_of(value), value.cast::<PyMapping>()) {
                (Some(view), _) => slot.set(view),
                (_, Ok(mapping)) => {
                    let dict = attempt!(self, slot, value, to_dict(mapping));
                    self.map(slot, keys, values, &dict)
                }
                _ => Err(slot.refuse(class_name(value))),
            };
        };
        // Converting a value can run Python code, which could change the dict under our feet.
        let (len, mut written) = (dict.len(), 0);
        slot.map(|slots| {
            raw::entries(dict).try_for_each(|(key, value)| {
                written += 1;
                slots.with(Key(self, keys, &key), |slot| self.write(slot, values, &value))
            })?;
            if [written, dict.len()] == [len; 2] { Ok(()) } else { slots.insert(Changed, Changed) }
        })
    }

    #[inline(never)]
    fn variant(&self, slot: Slot<'_, '_, '_>, enumeration: &Enum, value: &Any<'py>) -> Written {
        match enumeration.variant_of(value) {
            Some(Variant { name, form: Form::Bare(_), .. }) => slot.set(&**name),
            Some(Variant { name, form: Form::Payload(slots, node), .. }) => {
                slot.variant(name, |slot| match slots.open(value).and_then(|it| it.get(0)) {
                    Some(payload) => self.write(slot, *node, &payload),
                    None => Err(slot.refuse("that the payload was deleted")),
                })
            }
            None => self.other_variant(slot, enumeration, value),
        }
    }

    /// Takes a variant's name, a dict of its name and its payload, or a variant of another class.
    fn other_variant(
        &self,
        slot: Slot<'_, '_, '_>,
        enumeration: &Enum,
        value: &Any<'py>,
    ) -> Written {
        if value.is_instance_of::<PyString>() {
            return self.write_text(slot, value);
        }
        let Ok(dict) = value.cast::<PyDict>() else {
            let (slot, _) = expect_same_type(slot, value)?;
            let plain = attempt!(self, slot, value, value.call_method0(intern!(self.py, "_open_")));
            if !plain.is_instance_of::<PyString>() && !plain.is_instance_of::<PyDict>() {
                return Err(slot.refuse(class_name(value)));
            }
            return self.other_variant(slot, enumeration, &plain);
        };
        let Some((key, payload)) = raw::entries(dict).next().filter(|_| dict.len() == 1) else {
            return Err(slot.refuse(format_args!("a dict with {} keys, not one", dict.len())));
        };
        let Some(name) = key.cast::<PyString>().ok().and_then(|key| key.to_str().ok()) else {
            return Err(slot.refuse("a dict with a key that is no name"));
        };
        let index = required(slot.ty()).member_named(name).map(|variant| variant.index());
        slot.variant(name, |slot| match index.map(|index| &enumeration.variants[index].form) {
            Some(Form::Payload(_, node)) => self.write(slot, *node, &payload),
            _ => Err(slot.refuse(class_name(&payload))),
        })
    }
}

struct Key<'a, 'py>(&'a Encoder<'a, 'py>, usize, &'a Any<'py>);

impl tuplewire::dynamic::Input for Key<'_, '_> {
    fn fill(self, slot: Slot<'_, '_, '_>) -> Written {
        self.0.write(slot, self.1, self.2)
    }
}

/// Fails the map that it is put in.
struct Changed;

impl tuplewire::dynamic::Input for Changed {
    fn fill(self, slot: Slot<'_, '_, '_>) -> Written {
        Err(slot.refuse("that the dict changed while it was packed"))
    }
}

/// Accepts an object of any class that has the slot's fingerprint: a subclass, or a class of the
/// same version with other annotations. Returns the slot and the codec of that class.
fn expect_same_type<'a, 's, 'o, 'py>(
    slot: Slot<'a, 's, 'o>,
    value: &Any<'py>,
) -> Result<(Slot<'a, 's, 'o>, Bound<'py, Codec>), Error> {
    match Codec::of(value) {
        Ok(codec) if codec.get().schema().ty() == required(slot.ty()) => Ok((slot, codec)),
        Ok(codec) => Err(slot.refuse(codec.get().schema())),
        Err(_) => Err(slot.refuse(class_name(value))),
    }
}

/// Tells whether `value` says that it has no dimension, as NumPy's scalars do. Some of them pass
/// for a buffer of bytes, or for an empty sequence.
fn is_scalar(value: &Any<'_>) -> bool {
    let dimensions = value.getattr_opt(intern!(value.py(), "ndim")).ok().flatten();
    dimensions.is_some_and(|it| it.extract::<usize>().is_ok_and(|count| count == 0))
}

fn required(ty: TypeRef<'_>) -> TypeRef<'_> {
    if let TypeKind::Optional(inner) = ty.kind() { inner } else { ty }
}

fn to_dict<'py>(mapping: &Bound<'py, PyMapping>) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(mapping.py());
    dict.update(mapping).map(|()| dict)
}

#[cold]
fn class_name(value: &Any<'_>) -> String {
    let name = value.get_type().qualname().map(|name| name.to_string_lossy().into_owned());
    format!("`{}`", name.unwrap_or_default().escape_debug())
}
