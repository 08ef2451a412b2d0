//! Uuids, decimals and times as objects of Python's standard library, and back.

use jiff::civil::DateTime;
use jiff::{SignedDuration, civil};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{IntoPyDict, PyString, PyType};
use tuplewire::TimeUnit;

use crate::Object;
use crate::raw::{self, IntMember, Lender, Printer, Slots};

const NANOS_A_SECOND: i64 = 1_000_000_000;
const SECONDS_A_DAY: i64 = 86_400;
pub const NANOS_A_DAY: i128 = (NANOS_A_SECOND * SECONDS_A_DAY) as i128;
/// The greatest precision, and so the greatest scale, of a decimal.
const MOST_DIGITS: i32 = 38;
/// `timedelta` holds this many days, of either sign.
const MOST_DAYS: i64 = 999_999_999;
/// `date(1970, 1, 1).toordinal()`.
const EPOCH_ORDINAL: i64 = 719_163;

pub struct Stdlib {
    uuid: Slots,
    unknown_safety: Py<PyAny>,
    pub decimal: Py<PyType>,
    pub print_decimal: Printer,
    /// That of a context of our own, which has room for every decimal. It is faster than text.
    multiply: Py<PyAny>,
    /// The decimal 10<sup>−scale</sup> for each scale.
    steps: Vec<Py<PyAny>>,
    pub date: Py<PyType>,
    pub datetime: Py<PyType>,
    pub timedelta: Py<PyType>,
    /// Its days, seconds and microseconds, unless it is written in Python.
    span_parts: [Option<IntMember>; 3],
    pub out_of_range: Py<PyType>,
    nano_datetime: Py<PyType>,
    nano_timedelta: Py<PyType>,
    /// The class of a `NanoTimedelta` that is no whole number of microseconds.
    fine_span: Slots,
    utc: Py<PyAny>,
    epoch: Py<PyAny>,
    /// These two know the ways of subclasses.
    since_epoch: Py<PyAny>,
    length: Py<PyAny>,
}

impl Stdlib {
    pub fn get(py: Python<'_>) -> PyResult<&'static Self> {
        static STDLIB: PyOnceLock<Stdlib> = PyOnceLock::new();
        STDLIB.get_or_try_init(py, || {
            let item = |module, name| py.import(module)?.getattr(name);
            let class = |module, name| PyResult::Ok(item(module, name)?.cast_into()?.unbind());
            let uuid_slots = ["int", "is_safe"].map(|name| PyString::new(py, name).unbind());
            let span_slots = [PyString::new(py, "_length").unbind()];
            // A setting that is left out would come from `DefaultContext`, which a program may change.
            let settings = [("prec", MOST_DIGITS), ("Emin", -999), ("Emax", 999), ("clamp", 0)];
            let context =
                item("decimal", "Context")?.call((), Some(&settings.into_py_dict(py)?))?;
            let step =
                |scale| Ok(item("decimal", "Decimal")?.call1((format!("1E-{scale}"),))?.unbind());
            let timedelta = item("datetime", "timedelta")?.cast_into()?;
            Ok(Self {
                uuid: Slots::of(item("uuid", "UUID")?.cast()?, &uuid_slots)?,
                unknown_safety: item("uuid", "SafeUUID")?.getattr("unknown")?.unbind(),
                decimal: class("decimal", "Decimal")?,
                print_decimal: Printer::of(item("decimal", "Decimal")?.cast()?),
                multiply: context.getattr("multiply")?.unbind(),
                steps: (0..=MOST_DIGITS).map(step).collect::<PyResult<_>>()?,
                date: class("datetime", "date")?,
                datetime: class("datetime", "datetime")?,
                span_parts: [c"days", c"seconds", c"microseconds"]
                    .map(|name| IntMember::of(&timedelta, name)),
                timedelta: timedelta.unbind(),
                out_of_range: class("tuplewire._times", "OutOfRange")?,
                nano_datetime: class("tuplewire._times", "NanoDatetime")?,
                nano_timedelta: class("tuplewire._times", "NanoTimedelta")?,
                fine_span: Slots::of(item("tuplewire._times", "FineSpan")?.cast()?, &span_slots)?,
                utc: item("datetime", "UTC")?.unbind(),
                epoch: item("tuplewire._times", "EPOCH")?.unbind(),
                since_epoch: item("tuplewire._times", "since_epoch")?.unbind(),
                length: item("tuplewire._times", "length")?.unbind(),
            })
        })
    }

    pub fn uuid_class(&self) -> &Py<PyType> {
        self.uuid.class()
    }

    pub fn fine_span_class(&self) -> &Py<PyType> {
        self.fine_span.class()
    }

    pub fn uuid<'py>(&self, py: Python<'py>, bytes: [u8; 16]) -> Object<'py> {
        let number = u128::from_be_bytes(bytes);
        let number = wide(raw::unsigned(py, (number >> u64::BITS) as u64)?, number as u64)?;
        self.uuid.make(py, [number, self.unknown_safety.bind(py).clone()].into_iter())
    }

    pub fn uuid_bytes(&self, uuid: &Bound<'_, PyAny>) -> PyResult<[u8; 16]> {
        let number = match self.uuid.open(uuid).and_then(|slots| slots.get(self.uuid.position(0))) {
            Some(number) => number.extract(),
            None => uuid.getattr(intern!(uuid.py(), "int"))?.extract(),
        };
        number.map(u128::to_be_bytes)
    }

    pub fn decimal<'py>(&self, py: Python<'py>, mantissa: i128, scale: u8) -> Object<'py> {
        let mantissa = match i64::try_from(mantissa) {
            Ok(small) => raw::signed(py, small)?,
            Err(_) => wide(raw::signed(py, (mantissa >> u64::BITS) as i64)?, mantissa as u64)?,
        };
        self.multiply.bind(py).call1((mantissa, &self.steps[usize::from(scale)]))
    }

    pub fn date<'py>(&self, py: Python<'py>, days: i32) -> Object<'py> {
        match civil_time(i64::from(days) * SECONDS_A_DAY) {
            Some(time) => self.date.bind(py).call1((raw::bytes(py, &state(time, 0)[..4])?,)),
            None => self.distant(py, "date", days.into()),
        }
    }

    pub fn days(date: &Bound<'_, PyAny>) -> PyResult<i128> {
        let ordinal: i32 = date.call_method0(intern!(date.py(), "toordinal"))?.extract()?;
        Ok(i128::from(ordinal) - i128::from(EPOCH_ORDINAL))
    }

    pub fn timestamp<'py>(&self, py: Python<'py>, count: i64, unit: TimeUnit) -> Object<'py> {
        let (seconds, micros, nanos) = split(count, unit);
        let Some(time) = civil_time(seconds) else {
            return self.distant(py, &format!("timestamp<{unit}>"), count);
        };
        let arguments = (raw::bytes(py, &state(time, micros))?, &self.utc);
        if unit != TimeUnit::Nanos {
            return self.datetime.bind(py).call1(arguments);
        }
        let class = self.nano_datetime.bind(py);
        let new = self.datetime.bind(py).getattr(intern!(py, "__new__"))?;
        let time = new.call1((class, arguments.0, arguments.1))?;
        time.setattr(intern!(py, "_nanosecond"), raw::signed(py, nanos.into())?).map(|()| time)
    }

    /// Returns `None` for a datetime that has no zone.
    pub fn nanos_since_epoch(&self, time: &Bound<'_, PyAny>) -> PyResult<Option<i128>> {
        let py = time.py();
        let nanos = match time.get_type_ptr().cast() {
            class if class == self.datetime.as_ptr() => {
                time.sub(&self.epoch).and_then(|it| self.nanos(&it))
            }
            _ => self.since_epoch.bind(py).call1((time,)).and_then(|nanos| nanos.extract()),
        };
        match nanos {
            Err(_) if time.call_method0(intern!(py, "utcoffset"))?.is_none() => Ok(None),
            nanos => nanos.map(Some),
        }
    }

    pub fn duration<'py>(&self, py: Python<'py>, count: i64, unit: TimeUnit) -> Object<'py> {
        let (seconds, micros, nanos) = split(count, unit);
        if nanos != 0 {
            return self.fine_span.make(py, [raw::signed(py, count)?].into_iter());
        }
        let (days, seconds) =
            (seconds.div_euclid(SECONDS_A_DAY), seconds.rem_euclid(SECONDS_A_DAY));
        if days.abs() > MOST_DAYS {
            return self.distant(py, &format!("duration<{unit}>"), count);
        }
        let (days, seconds) = (raw::signed(py, days)?, raw::signed(py, seconds)?);
        let micros = raw::signed(py, micros.into())?;
        if unit != TimeUnit::Nanos {
            return self.timedelta.bind(py).call1((days, seconds, micros));
        }
        let new = self.timedelta.bind(py).getattr(intern!(py, "__new__"))?;
        let span = new.call1((&self.nano_timedelta, days, seconds, micros))?;
        span.setattr(intern!(py, "_nanoseconds"), raw::signed(py, 0)?).map(|()| span)
    }

    /// Returns the `OutOfRange` for a time of the type `ty`.
    #[cold]
    fn distant<'py>(&self, py: Python<'py>, ty: &str, count: i64) -> Object<'py> {
        let ty = PyString::from_bytes(py, ty.as_bytes())?;
        self.out_of_range.bind(py).call1((ty, raw::signed(py, count)?))
    }

    /// Returns the length of a `timedelta`.
    pub fn nanos(&self, span: &Bound<'_, PyAny>) -> PyResult<i128> {
        let parts = self.span_parts.each_ref().map(|part| part.as_ref()?.get(span).map(i128::from));
        let [Some(days), Some(seconds), Some(micros)] = parts else {
            return self.length.bind(span.py()).call1((span,))?.extract();
        };
        Ok(days * NANOS_A_DAY + seconds * i128::from(NANOS_A_SECOND) + micros * 1000)
    }
}

/// Returns the integer whose last 64 bits are `low`, and whose others are `high`.
fn wide<'py>(high: Bound<'py, PyAny>, low: u64) -> Object<'py> {
    high.lshift(u64::BITS)?.bitor(raw::unsigned(high.py(), low)?)
}

/// Returns `nanos` as a count of `unit`, if it is a whole one.
pub fn count_of(nanos: i128, unit: TimeUnit) -> Option<i128> {
    let step = NANOS_A_SECOND / unit.per_second();
    match i64::try_from(nanos) {
        // Dividing 128 bits takes several times as long.
        Ok(nanos) => (nanos % step == 0).then_some((nanos / step).into()),
        Err(_) => (nanos % i128::from(step) == 0).then(|| nanos / i128::from(step)),
    }
}

/// Returns whole seconds, and the microseconds and nanoseconds after them.
fn split(count: i64, unit: TimeUnit) -> (i64, u32, u32) {
    let per_second = unit.per_second();
    let nanos = (count.rem_euclid(per_second) * (NANOS_A_SECOND / per_second)) as u32;
    (count.div_euclid(per_second), nanos / 1000, nanos % 1000)
}

/// Returns the time in UTC, if Python has its year.
fn civil_time(seconds: i64) -> Option<DateTime> {
    const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);
    EPOCH.checked_add(SignedDuration::from_secs(seconds)).ok().filter(|time| time.year() >= 1)
}

/// Returns a datetime's bytes as pickles have them. Those of a date are the first four. The stable
/// ABI has no faster way to make either.
fn state(time: DateTime, micros: u32) -> [u8; 10] {
    let ([y1, y2], [_, m1, m2, m3]) = (time.year().to_be_bytes(), micros.to_be_bytes());
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()]
            .map(i8::cast_unsigned);
    [y1, y2, month, day, hour, minute, second, m1, m2, m3]
}
