//! Values as Python objects, made as the library's walker shows them.
//!
//! Finished objects wait on a stack until the tuple, list or map around them ends. So no unfinished
//! object ever exists, and a blob that is refused halfway leaves only that stack to drop.

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use tuplewire::__internal::widen;
use tuplewire::dynamic::{MemberRef, TypeRef, Value, Visitor};
use tuplewire::{Blob, Date, Error, Schema, TimeUnit, Uuid};

use crate::classes::{Types, VariantObject, no_python_type};
use crate::error::exception;
use crate::raw::{self, Held, Locked};
use crate::{Object, limits};

/// Validates a blob of one value of `schema`, which is among `types`, as it makes the value.
#[inline(always)]
pub fn blob<'py>(py: Python<'py>, types: &Types, schema: &Schema, blob: Blob<'_>) -> Object<'py> {
    Decoder::<false>::run(py, types, |decoder| schema.visit_blob(blob, decoder))
}

/// As `blob`, for one that is not parsed yet, within the default limits.
#[inline(always)]
pub fn bytes<'py>(py: Python<'py>, types: &Types, schema: &Schema, blob: &[u8]) -> Object<'py> {
    Decoder::<false>::run(py, types, |decoder| schema.visit(blob, decoder))
}

/// Makes a value that has one of `types`. If `PLAIN`, tuples and enums become dicts and strings.
#[inline]
pub fn value<'py, const PLAIN: bool>(
    py: Python<'py>,
    types: &Types,
    value: Value<'_, '_>,
) -> Object<'py> {
    limits::expect_room(py, value)?;
    Decoder::<PLAIN>::run(py, types, |decoder| value.visit(decoder))
}

/// Why a walk has ended: the library's error, or else the exception that the decoder holds. One
/// word is much faster to return than an exception.
struct Halt(Option<Error>);

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self(Some(error))
    }
}

type Step = Result<(), Halt>;

struct Decoder<'a, 'py, const PLAIN: bool> {
    py: Python<'py>,
    types: &'a Types,
    stack: Vec<Bound<'py, PyAny>>,
    raised: Option<PyErr>,
}

/// Returns the value of a Python call, or ends the walk with its exception.
macro_rules! attempt {
    ($decoder:ident, $call:expr) => {
        match $call {
            Ok(result) => result,
            Err(raised) => return Err(halt(&mut $decoder.raised, raised)),
        }
    };
}

#[cold]
#[inline(never)]
fn halt(kept: &mut Option<PyErr>, raised: PyErr) -> Halt {
    *kept = Some(raised);
    Halt(None)
}

impl<'a, 'py, const PLAIN: bool> Decoder<'a, 'py, PLAIN> {
    #[inline(always)]
    fn run(py: Python<'py>, types: &'a Types, walk: impl FnOnce(&mut Self) -> Step) -> Object<'py> {
        const MOST_KEPT: usize = 1 << 16;
        static KEPT: Locked<Vec<Py<PyAny>>> = Locked::new(Vec::new());
        // An empty vector keeps its memory when it is collected into one of another type.
        let stack = KEPT.with(py, std::mem::take).into_iter().map(|it| it.into_bound(py)).collect();
        let mut decoder = Self { py, types, stack, raised: None };
        if let Err(Halt(error)) = walk(&mut decoder) {
            drop(decoder.stack);
            return Err(match error {
                Some(error) => exception(py, error),
                None => decoder.raised.expect("a halt has its exception"),
            });
        }
        let made = decoder.stack.pop().expect("a walk shows one value");
        if decoder.stack.capacity() <= MOST_KEPT {
            let empty = decoder.stack.into_iter().map(Bound::unbind).collect();
            KEPT.with(py, |kept| *kept = empty);
        }
        Ok(made)
    }

    #[inline(always)]
    fn push<T>(&mut self, made: PyResult<Bound<'py, T>>) -> Step {
        let made = attempt!(self, made).into_any();
        if self.stack.len() == self.stack.capacity() {
            return self.grow_and_push(made);
        }
        self.stack.push(made);
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn grow_and_push(&mut self, made: Bound<'py, PyAny>) -> Step {
        attempt!(self, self.stack.try_reserve(64).map_err(|_| PyMemoryError::new_err(())));
        self.stack.push(made);
        Ok(())
    }

    /// Takes the last `count` objects off the stack.
    #[inline(always)]
    fn take(&mut self, count: usize) -> std::vec::Drain<'_, Bound<'py, PyAny>> {
        self.stack.drain(self.stack.len() - count..)
    }

    /// Makes a dict of the last objects, under `keys`.
    #[inline(always)]
    fn dict(&mut self, keys: &[Py<PyString>], empty: PyResult<Bound<'py, PyDict>>) -> Step {
        let (py, dict) = (self.py, attempt!(self, empty));
        let filled = keys.iter().zip(self.take(keys.len())).try_for_each(|(key, value)| {
            raw::insert(&dict, key.bind(py).as_any(), &Held::from(value))
        });
        self.push(filled.map(|()| dict))
    }
}

impl<'s, 'b, const PLAIN: bool> Visitor<'s, 'b> for Decoder<'_, '_, PLAIN> {
    type Error = Halt;

    const NEEDS_STR: bool = false;

    #[inline(always)]
    fn null(&mut self) -> Step {
        self.push(Ok(Held::none(self.py).into_bound()))
    }

    #[inline(always)]
    fn bool(&mut self, value: bool) -> Step {
        self.push(Ok(Held::bool(self.py, value).into_bound()))
    }

    #[inline(always)]
    fn u64(&mut self, value: u64) -> Step {
        self.push(raw::unsigned(self.py, value))
    }

    #[inline(always)]
    fn i64(&mut self, value: i64) -> Step {
        self.push(raw::signed(self.py, value))
    }

    #[inline(always)]
    fn f32(&mut self, value: f32) -> Step {
        self.f64(widen(value))
    }

    #[inline(always)]
    fn f64(&mut self, value: f64) -> Step {
        self.push(raw::float(self.py, value))
    }

    #[inline(always)]
    fn utf8(&mut self, text: &'b [u8]) -> Step {
        self.push(raw::string(self.py, text))
    }

    #[inline(never)]
    fn bytes(&mut self, bytes: &'b [u8]) -> Step {
        self.push(raw::bytes(self.py, bytes))
    }

    #[inline(never)]
    fn uuid(&mut self, value: Uuid) -> Step {
        self.push(self.types.stdlib.uuid(self.py, value.to_bytes()))
    }

    #[inline(never)]
    fn date(&mut self, value: Date) -> Step {
        self.push(self.types.stdlib.date(self.py, value.days()))
    }

    #[inline(never)]
    fn timestamp(&mut self, count: i64, unit: TimeUnit) -> Step {
        self.push(self.types.stdlib.timestamp(self.py, count, unit))
    }

    #[inline(never)]
    fn duration(&mut self, count: i64, unit: TimeUnit) -> Step {
        self.push(self.types.stdlib.duration(self.py, count, unit))
    }

    #[inline(never)]
    fn decimal(&mut self, mantissa: i128, scale: u8) -> Step {
        self.push(self.types.stdlib.decimal(self.py, mantissa, scale))
    }

    #[inline(never)]
    fn end_tuple(&mut self, ty: TypeRef<'s>) -> Step {
        /// A new dict has room for this many keys.
        const FEW: usize = 5;
        let (py, tuple) = (self.py, attempt!(self, self.types.tuple(self.py, ty)));
        if PLAIN {
            let is_small = tuple.keys.len() <= FEW;
            let dict =
                if is_small { raw::dict(py) } else { raw::copy(py, tuple.template.bind(py)) };
            return self.dict(&tuple.keys, dict);
        }
        let made = tuple.slots.make(py, self.take(tuple.keys.len()));
        self.push(made)
    }

    #[inline(never)]
    fn end_list(&mut self, len: usize) -> Step {
        let made = raw::list_of(self.py, self.take(len));
        self.push(made)
    }

    #[inline(never)]
    fn end_map(&mut self, len: usize) -> Step {
        let dict = attempt!(self, raw::dict(self.py));
        let mut parts = self.take(2 * len).map(Held::from);
        let filled = std::iter::from_fn(|| parts.next().zip(parts.next()))
            .try_for_each(|(key, value)| raw::insert(&dict, &key, &value));
        drop(parts);
        self.push(filled.map(|()| dict))
    }

    #[inline(always)]
    fn variant(&mut self, variant: MemberRef<'s>) -> Step {
        let (py, ty) = (self.py, variant.owner());
        let variant = &attempt!(self, self.types.enumeration(py, ty)).variants[variant.index()];
        let object = match &variant.object {
            VariantObject::Bare(member) if !PLAIN => member.bind(py),
            _ => variant.key.bind(py).as_any(),
        };
        self.push(Ok(Held::of(object).into_bound()))
    }

    #[inline(never)]
    fn end_variant(&mut self, variant: MemberRef<'s>) -> Step {
        let (py, ty) = (self.py, variant.owner());
        let variant = &attempt!(self, self.types.enumeration(py, ty)).variants[variant.index()];
        let made = match &variant.object {
            _ if PLAIN => return self.dict(std::slice::from_ref(&variant.key), raw::dict(py)),
            VariantObject::Payload(slots) => slots.make(py, self.take(1)),
            VariantObject::Bare(_) => Err(no_python_type(ty)),
        };
        self.push(made)
    }
}
