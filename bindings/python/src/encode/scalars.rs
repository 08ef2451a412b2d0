//! Scalars, strings and bytes. A value is written only if the slot holds exactly that value.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyMemoryView, PyString, PyType};
use tuplewire::__internal::required;
use tuplewire::dynamic::Slot;
use tuplewire::{TimeUnit, Uuid};

use super::foreign::Foreign;
use super::{Any, Encoder, Written, attempt, class_name, is_scalar};
use crate::input::Input;
use crate::numbers::narrow;
use crate::raw;
use crate::stdlib::{Stdlib, count_of};

impl<'py> Encoder<'_, 'py> {
    /// Writes a string, or the text of a type that the library parses.
    #[inline(never)]
    pub(super) fn string(&self, slot: Slot<'_, '_, '_>, value: &Any<'py>) -> Written {
        match value.cast::<PyString>().map(|text| text.to_str()) {
            Ok(Ok(text)) => slot.set(text),
            Ok(Err(_)) => Err(slot.refuse("a string with a lone surrogate")),
            Err(_) => self.unfit(slot, value),
        }
    }

    #[inline(never)]
    pub(super) fn integer(&self, slot: Slot<'_, '_, '_>, value: &Any<'py>) -> Written {
        if let Some(small) = raw::small_integer(value) {
            return slot.set(small);
        }
        if !self.is_integer(value) {
            return self.unfit(slot, value);
        }
        let value = attempt!(self, slot, value, value.call_method0(intern!(self.py, "__index__")));
        match value.extract() {
            Ok(value) => count(slot, value),
            Err(_) => Err(slot.refuse("an integer that is out of range")),
        }
    }

    /// Python's `bool` is an `int`, but one in the place of the other is a mistake.
    fn is_integer(&self, value: &Any<'py>) -> bool {
        !value.is_instance_of::<PyBool>()
            && value.hasattr(intern!(self.py, "__index__")).unwrap_or(false)
    }

    #[inline(never)]
    pub(super) fn bool(&self, slot: Slot<'_, '_, '_>, value: &Any<'py>) -> Written {
        match value.extract::<bool>() {
            Ok(value) => slot.set(value),
            Err(_) => self.unfit(slot, value),
        }
    }

    #[inline(never)]
    pub(super) fn f64(&self, slot: Slot<'_, '_, '_>, value: &Any<'py>) -> Written {
        self.float(slot, value, |slot, value| slot.set(value))
    }

    #[inline(never)]
    pub(super) fn f32(&self, slot: Slot<'_, '_, '_>, value: &Any<'py>) -> Written {
        self.float(slot, value, |slot, value| match narrow(value) {
            Some(value) => slot.set(value),
            None => {
                Err(slot.refuse("a float that would need rounding; `tuplewire.f32` rounds one"))
            }
        })
    }

    #[inline]
    fn float(
        &self,
        slot: Slot<'_, '_, '_>,
        value: &Any<'py>,
        write: fn(Slot<'_, '_, '_>, f64) -> Written,
    ) -> Written {
        match value.cast_exact::<PyFloat>() {
            Ok(float) => write(slot, float.value()),
            Err(_) => self.other_float(slot, value, write),
        }
    }

    #[inline(never)]
    fn other_float(
        &self,
        slot: Slot<'_, '_, '_>,
        value: &Any<'py>,
        write: fn(Slot<'_, '_, '_>, f64) -> Written,
    ) -> Written {
        let is_number = value.hasattr(intern!(self.py, "__float__")).unwrap_or(false);
        if !is_number || value.extract::<bool>().is_ok() || Foreign::of(value).is_some() {
            return self.unfit(slot, value);
        }
        let float: f64 = attempt!(self, slot, value, value.extract());
        // NumPy compares its integers with a float by rounding them, and Python's own exactly.
        let exact = match self.is_integer(value) {
            true => attempt!(self, slot, value, value.call_method0(intern!(self.py, "__index__"))),
            false => value.clone(),
        };
        if float.is_nan() || attempt!(self, slot, value, exact.eq(float)) {
            return write(slot, float);
        }
        Err(slot.refuse(format_args!("{} that would need rounding", class_name(value))))
    }

    #[inline(never)]
    pub(super) fn bytes(&self, slot: Slot<'_, '_, '_>, value: &Any<'py>) -> Written {
        if let Ok(bytes) = value.cast::<PyBytes>() {
            return slot.set(bytes.as_bytes());
        }
        // A buffer may also hold numbers, text or addresses, whose bytes nobody means to send.
        let layout = PyMemoryView::from(value).and_then(|view| {
            let format = view.getattr(intern!(self.py, "format"))?;
            let format = format.cast::<PyString>()?.to_str()?;
            let item = format.trim_start_matches(['@', '=', '<', '>', '!', '1']);
            let size: usize = view.getattr(intern!(self.py, "itemsize"))?.extract()?;
            let dimensions: usize = view.getattr(intern!(self.py, "ndim"))?.extract()?;
            Ok((size == 1 && matches!(item, "B" | "b" | "c" | "s"), dimensions))
        });
        match layout {
            Ok((true, 1)) if !is_scalar(value) => {}
            Ok((true, dimensions @ 2..)) => {
                let class = class_name(value);
                let found = format_args!("{class} of {dimensions} dimensions, which is not flat");
                return Err(slot.refuse(found));
            }
            _ => return self.unfit(slot, value),
        }
        let input = attempt!(self, slot, value, Input::new(value));
        slot.set(input.bytes())
    }

    #[inline(never)]
    pub(super) fn uuid(&self, slot: Slot<'_, '_, '_>, value: &Any<'py>) -> Written {
        if !self.is(value, self.types.stdlib.uuid_class()) {
            return self.string(slot, value);
        }
        let bytes = attempt!(self, slot, value, self.types.stdlib.uuid_bytes(value));
        slot.set(Uuid::from_bytes(bytes))
    }

    #[inline(never)]
    pub(super) fn decimal(&self, slot: Slot<'_, '_, '_>, value: &Any<'py>) -> Written {
        let class = &self.types.stdlib.decimal;
        let text = if value.get_type_ptr() == class.as_ptr().cast() {
            value.str()
        } else if self.is(value, class) {
            // A subclass may print fewer digits than it has.
            class.bind(self.py).call1((value,)).and_then(|plain| plain.str())
        } else if self.is_integer(value) {
            value.call_method0(intern!(self.py, "__index__")).and_then(|plain| plain.str())
        } else {
            return self.string(slot, value);
        };
        let text = attempt!(self, slot, value, text);
        self.string(slot, &text)
    }

    #[inline(never)]
    pub(super) fn date(&self, slot: Slot<'_, '_, '_>, value: &Any<'py>) -> Written {
        let stdlib = self.types.stdlib;
        // A datetime is a date too, and would lose its time.
        if !self.is(value, &stdlib.date) || self.is(value, &stdlib.datetime) {
            return self.other_time(slot, value);
        }
        let days = attempt!(self, slot, value, Stdlib::days(value));
        count(slot, days)
    }

    #[inline(never)]
    pub(super) fn timestamp(
        &self,
        slot: Slot<'_, '_, '_>,
        unit: TimeUnit,
        value: &Any<'py>,
    ) -> Written {
        // `pandas.NaT` is a `datetime` too.
        let class = &self.types.stdlib.datetime;
        let is_plain = value.get_type_ptr() == class.as_ptr().cast();
        if !is_plain && (!self.is(value, class) || Foreign::of(value).is_some()) {
            return self.other_time(slot, value);
        }
        match attempt!(self, slot, value, self.types.stdlib.nanos_since_epoch(value)) {
            Some(nanos) => time(slot, nanos, unit),
            None => Err(slot.refuse("a datetime with no time zone")),
        }
    }

    #[inline(never)]
    pub(super) fn duration(
        &self,
        slot: Slot<'_, '_, '_>,
        unit: TimeUnit,
        value: &Any<'py>,
    ) -> Written {
        let stdlib = self.types.stdlib;
        if !self.is(value, &stdlib.timedelta) && !self.is(value, stdlib.fine_span_class()) {
            return self.other_time(slot, value);
        }
        let nanos = attempt!(self, slot, value, stdlib.nanos(value));
        time(slot, nanos, unit)
    }

    /// Takes an `OutOfRange` of the slot's own type, or text. A bare number names no unit.
    fn other_time(&self, slot: Slot<'_, '_, '_>, value: &Any<'py>) -> Written {
        if !self.is(value, &self.types.stdlib.out_of_range) {
            return self.string(slot, value);
        }
        let part = |name| value.getattr(name);
        let ty: String = attempt!(self, slot, value, part("type").and_then(|ty| ty.extract()));
        if ty != required(slot.ty()).to_string() {
            return Err(slot.refuse(format_args!("an `OutOfRange` of {}", ty.escape_debug())));
        }
        let count = attempt!(self, slot, value, part("count"));
        self.integer(slot, &count)
    }

    #[inline]
    fn is(&self, value: &Any<'py>, class: &Py<PyType>) -> bool {
        value.get_type_ptr() == class.as_ptr().cast()
            || value.get_type().is_subclass(class.bind(self.py)).unwrap_or(false)
    }
}

pub(super) fn time(slot: Slot<'_, '_, '_>, nanos: i128, unit: TimeUnit) -> Written {
    match count_of(nanos, unit) {
        Some(whole) => count(slot, whole),
        None => Err(slot.refuse("a time that would need rounding")),
    }
}

pub(super) fn count(slot: Slot<'_, '_, '_>, count: i128) -> Written {
    match (i64::try_from(count), u64::try_from(count)) {
        (Ok(signed), _) => slot.set(signed),
        (_, Ok(unsigned)) => slot.set(unsigned),
        _ => Err(slot.refuse(format_args!("{count}, which is out of range"))),
    }
}
