//! Python objects into the library's builder, whose nesting limit bounds the recursion.
//!
//! An object of the very class that unpacking gives is taken by the builder's own loops, through
//! `parts`. Subclasses and other forms take a slower way.

mod foreign;
mod parts;
mod scalars;

use std::cell::Cell;

use pyo3::exceptions::{PyException, PyMemoryError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyMapping, PyString};
use tuplewire::__internal::{required, write_object};
use tuplewire::Error;
use tuplewire::dynamic::{Slot, TypeKind};

use crate::classes::{Measured, Types, VariantObject};
use crate::codec::Codec;
use crate::error::exception;
use crate::raw::{self, Lender};
use crate::view;

type Written = Result<(), Error>;
type Any<'py> = Bound<'py, PyAny>;

pub struct Encoder<'a, 'py> {
    py: Python<'py>,
    codec: &'a Codec,
    types: &'a Types,
    measured: Measured<'a>,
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
    pub fn new(py: Python<'py>, codec: &'a Codec) -> Self {
        let types = codec.types();
        Self { py, codec, types, measured: types.table(), cause: Cell::new(None) }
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

    /// Writes a value of any type.
    #[inline(always)]
    pub fn write(&self, slot: Slot<'_, '_, '_>, value: &Any<'py>) -> Written {
        write_object(self, value, slot)
    }

    /// Writes what the builder's own loops pass over.
    #[inline(always)]
    fn write_other(&self, slot: Slot<'_, '_, '_>, value: &Any<'py>) -> Written {
        match required(slot.ty()).kind() {
            TypeKind::Tuple => self.tuple(slot, value),
            TypeKind::List(_) | TypeKind::Array(..) => self.list(slot, value),
            TypeKind::Map(..) => self.map(slot, value),
            TypeKind::Enum => self.variant(slot, value),
            TypeKind::String => self.string(slot, value),
            TypeKind::Bool => self.bool(slot, value),
            TypeKind::F32 => self.f32(slot, value),
            TypeKind::F64 => self.f64(slot, value),
            TypeKind::Bytes => self.bytes(slot, value),
            TypeKind::Uuid => self.uuid(slot, value),
            TypeKind::Decimal { .. } => self.decimal(slot, value),
            TypeKind::Date => self.date(slot, value),
            TypeKind::Timestamp(unit) => self.timestamp(slot, unit, value),
            TypeKind::Duration(unit) => self.duration(slot, unit, value),
            _ => self.integer(slot, value),
        }
    }

    #[inline(never)]
    fn tuple(&self, slot: Slot<'_, '_, '_>, value: &Any<'py>) -> Written {
        // The loops take the objects of a class once it has been measured, which this does.
        if self.types.measured(slot.ty()).is_none() {
            attempt!(self, slot, value, self.types.tuple(self.py, slot.ty()));
            return self.write(slot, value);
        }
        if let Ok(dict) = value.cast::<PyDict>() {
            return self.fields(slot, dict);
        }
        if let Some(view) = view::kept(value) {
            return slot.set(view.get());
        }
        let Ok(codec) = Codec::of(value) else {
            let Ok(mapping) = value.cast::<PyMapping>() else { return self.unfit(slot, value) };
            let dict = attempt!(self, slot, value, to_dict(mapping));
            return self.fields(slot, &dict);
        };
        // A subclass, an object that nests too deeply, or a class of the same version with other
        // annotations. Those can give the same fields other Python names.
        let schema = codec.get().schema();
        if schema.ty() != required(slot.ty()) {
            return Err(slot.refuse(schema));
        }
        let own = attempt!(self, slot, value, codec.get().types().tuple(self.py, schema.ty()));
        slot.tuple(|slots| {
            own.attributes.iter().enumerate().try_for_each(|(index, attribute)| {
                slots.with_at(index, |slot| {
                    let value = attempt!(self, slot, value, value.getattr(attribute));
                    self.write(slot, &value)
                })
            })
        })
    }

    /// Writes a tuple from a dict whose keys are the schema's names.
    #[inline(never)]
    fn fields(&self, slot: Slot<'_, '_, '_>, dict: &Bound<'py, PyDict>) -> Written {
        // Converting a value can run Python code, which could change the dict under our feet.
        let (ty, entries) = (required(slot.ty()), raw::entries(dict).collect::<Vec<_>>());
        if entries.iter().any(|(key, _)| name(key).is_none()) {
            return Err(slot.refuse("a dict with a key that is no name"));
        }
        slot.tuple(|slots| {
            let names = entries.iter().map(|(key, _)| name(key).unwrap_or_default());
            for (name, (_, value)) in names.clone().zip(&entries) {
                slots.with(name, |slot| self.write(slot, value))?;
            }
            // The builder has refused any name that is unknown or comes twice.
            if entries.len() == ty.members().len() {
                return Ok(());
            }
            self.codec.expect_defaults()?;
            let mut absent = vec![true; ty.members().len()];
            for field in names.filter_map(|name| ty.member_named(name)) {
                absent[field.index()] = false;
            }
            let absent = ty.members().filter(|field| absent[field.index()]);
            let mut defaults = absent.filter_map(|field| Some((field.name(), field.default()?)));
            defaults.try_for_each(|(name, default)| slots.set(name, default))
        })
    }

    #[inline(never)]
    fn list(&self, slot: Slot<'_, '_, '_>, value: &Any<'py>) -> Written {
        if let Some(view) = view::kept(value) {
            return slot.set(view.get());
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
            return self.unfit(slot, value);
        }
        let items = attempt!(self, slot, value, value.try_iter());
        slot.list(|slots| {
            for item in items {
                slots.with(|slot| {
                    let item = attempt!(self, slot, value, item);
                    self.write(slot, &item)
                })?;
            }
            Ok(())
        })
    }

    #[inline(never)]
    fn map(&self, slot: Slot<'_, '_, '_>, value: &Any<'py>) -> Written {
        let Ok(dict) = value.cast_exact::<PyDict>() else { return self.other_map(slot, value) };
        // Converting a value can run Python code, which could change the dict under our feet.
        let (len, mut written) = (dict.len(), 0);
        slot.map(|slots| {
            raw::entries(dict).try_for_each(|(key, value)| {
                written += 1;
                slots.with(Side(self, &key), |slot| slot.set(Side(self, &value)))
            })?;
            if [written, dict.len()] == [len; 2] { Ok(()) } else { slots.insert(Changed, Changed) }
        })
    }

    #[inline(never)]
    fn other_map(&self, slot: Slot<'_, '_, '_>, value: &Any<'py>) -> Written {
        match (view::kept(value), value.cast::<PyMapping>()) {
            (Some(view), _) => slot.set(view.get()),
            (_, Ok(mapping)) => {
                let dict = attempt!(self, slot, value, to_dict(mapping));
                self.map(slot, &dict)
            }
            _ => self.unfit(slot, value),
        }
    }

    #[inline(never)]
    fn variant(&self, slot: Slot<'_, '_, '_>, value: &Any<'py>) -> Written {
        let ty = required(slot.ty());
        let enumeration = attempt!(self, slot, value, self.types.enumeration(self.py, ty));
        let Some(variant) = enumeration.index_of(value).and_then(|index| ty.member_at(index))
        else {
            return self.other_variant(slot, value);
        };
        let VariantObject::Payload(slots) = &enumeration.variants[variant.index()].object else {
            return slot.set(variant.name());
        };
        slot.variant(variant.name(), |slot| match slots.open(value).and_then(|it| it.get(0)) {
            Some(payload) => self.write(slot, &payload),
            None => Err(slot.refuse("that the payload was deleted")),
        })
    }

    /// Takes a variant's name, a dict of its name and its payload, or a variant of another class.
    #[inline(never)]
    fn other_variant(&self, slot: Slot<'_, '_, '_>, value: &Any<'py>) -> Written {
        if value.is_instance_of::<PyString>() {
            return self.string(slot, value);
        }
        let Ok(dict) = value.cast::<PyDict>() else {
            let Ok(codec) = Codec::of(value) else { return self.unfit(slot, value) };
            if codec.get().schema().ty() != required(slot.ty()) {
                return Err(slot.refuse(codec.get().schema()));
            }
            let plain = attempt!(self, slot, value, value.call_method0(intern!(self.py, "_open_")));
            if !plain.is_instance_of::<PyString>() && !plain.is_instance_of::<PyDict>() {
                return Err(slot.refuse(class_name(value)));
            }
            return self.other_variant(slot, &plain);
        };
        let Some((key, payload)) = raw::entries(dict).next().filter(|_| dict.len() == 1) else {
            return Err(slot.refuse(format_args!("a dict with {} keys, not one", dict.len())));
        };
        match name(&key) {
            Some(name) => slot.variant(name, |slot| self.write(slot, &payload)),
            None => Err(slot.refuse("a dict with a key that is no name")),
        }
    }
}

fn name<'a>(key: &'a Any<'_>) -> Option<&'a str> {
    key.cast::<PyString>().ok()?.to_str().ok()
}

/// The key or the value of a map's entry.
struct Side<'a, 'py>(&'a Encoder<'a, 'py>, &'a Any<'py>);

impl tuplewire::dynamic::Input for Side<'_, '_> {
    #[inline(always)]
    fn fill(self, slot: Slot<'_, '_, '_>) -> Written {
        self.0.write(slot, self.1)
    }
}

/// Fails the map that it is put in.
struct Changed;

impl tuplewire::dynamic::Input for Changed {
    fn fill(self, slot: Slot<'_, '_, '_>) -> Written {
        Err(slot.refuse("that the dict changed while it was packed"))
    }
}

/// Tells whether `value` says that it has no dimension, as NumPy's scalars do. Some of them pass
/// for a buffer of bytes, or for an empty sequence.
fn is_scalar(value: &Any<'_>) -> bool {
    let dimensions = value.getattr_opt(intern!(value.py(), "ndim")).ok().flatten();
    dimensions.is_some_and(|it| it.extract::<usize>().is_ok_and(|count| count == 0))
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
