//! Values of no class that their slot expects: `None`, and those of pandas and NumPy. Neither
//! library is imported, so their classes are told by name.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use tuplewire::__internal::required;
use tuplewire::dynamic::{Slot, TypeKind};

use super::scalars::{count, time};
use super::{Any, Encoder, Written, attempt, class_name};
use crate::stdlib::NANOS_A_DAY;

#[derive(Clone, Copy, PartialEq)]
pub enum Foreign {
    /// `pandas.NA` or `pandas.NaT`.
    Missing,
    Datetime64,
    Timedelta64,
}

impl Foreign {
    pub fn of(value: &Any<'_>) -> Option<Self> {
        let class = value.get_type();
        let (found, package) = match class.name().ok()?.to_str().ok()? {
            "NAType" | "NaTType" => (Self::Missing, "pandas"),
            "datetime64" => (Self::Datetime64, "numpy"),
            "timedelta64" => (Self::Timedelta64, "numpy"),
            _ => return None,
        };
        (class.module().ok()?.to_str().ok()?.split('.').next() == Some(package)).then_some(found)
    }
}

impl<'py> Encoder<'_, 'py> {
    /// Writes a missing value as null, and a time of NumPy as its count. Refuses anything else.
    #[inline(never)]
    pub(super) fn unfit(&self, slot: Slot<'_, '_, '_>, value: &Any<'py>) -> Written {
        static NANOS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        if value.is_none() {
            return slot.null();
        }
        let foreign = match Foreign::of(value) {
            None => return Err(slot.refuse(class_name(value))),
            Some(Foreign::Missing) => return missing(slot, value),
            Some(time) => time,
        };
        let nanos = NANOS
            .import(self.py, "tuplewire._numpy", "nanoseconds")
            .and_then(|nanos| nanos.call1((value,))?.extract::<Option<(i128, bool)>>());
        let Some((nanos, is_whole)) = attempt!(self, slot, value, nanos) else {
            return missing(slot, value);
        };
        match (foreign, required(slot.ty()).kind()) {
            (Foreign::Datetime64, TypeKind::Timestamp(unit))
            | (Foreign::Timedelta64, TypeKind::Duration(unit))
                if is_whole =>
            {
                time(slot, nanos, unit)
            }
            (Foreign::Datetime64, TypeKind::Date) if is_whole && nanos % NANOS_A_DAY == 0 => {
                count(slot, nanos / NANOS_A_DAY)
            }
            (Foreign::Datetime64, TypeKind::Timestamp(_) | TypeKind::Date)
            | (Foreign::Timedelta64, TypeKind::Duration(_)) => {
                Err(slot.refuse("a time that would need rounding"))
            }
            _ => Err(slot.refuse(class_name(value))),
        }
    }
}

fn missing(slot: Slot<'_, '_, '_>, value: &Any<'_>) -> Written {
    match slot.ty().kind() {
        TypeKind::Optional(_) => slot.null(),
        _ => Err(slot.refuse(format_args!("a missing value of {}", class_name(value)))),
    }
}
