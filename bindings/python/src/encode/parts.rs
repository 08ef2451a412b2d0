//! The way into Python's objects for the library's own loops. It takes only objects of exactly the
//! expected class.

use std::marker::PhantomData;
use std::ops::Deref;

use pyo3::prelude::*;
use pyo3::types::PyList;
use tuplewire::__internal::{Objects, Packing, Parts, Scalar, Wanted};
use tuplewire::dynamic::Slot;

use super::{Any, Encoder, Written};
use crate::classes::Class;
use crate::raw::{self, Elements, Held, Lender, Slots};

impl<'py> Objects for Encoder<'_, 'py> {
    type Object = Any<'py>;
    type Class = Slots;

    #[inline(always)]
    fn class(&self, declaration: usize) -> Option<(&Slots, &Packing)> {
        let Class::Tuple(tuple) = self.measured.get(declaration)? else { return None };
        Some((&tuple.slots, &tuple.packing))
    }

    #[inline(always)]
    fn fields<'a>(class: &'a Slots, object: &'a Any<'py>) -> Option<impl Parts<Object = Any<'py>>> {
        let fields = class.open(object)?;
        fields.prefetch();
        Some(Lent(fields, PhantomData))
    }

    #[inline(always)]
    fn variants(&self, declaration: usize) -> Option<impl Fn(&Any<'py>) -> Option<usize>> {
        let Class::Enum(enumeration) = self.measured.get(declaration)? else { return None };
        Some(|object: &Any<'py>| enumeration.member_index(object))
    }

    #[inline(always)]
    fn elements(object: &Any<'py>) -> Option<impl Parts<Object = Any<'py>>> {
        raw::exactly::<PyList>(object).map(|list| Lent(Elements::of(list), PhantomData))
    }

    #[inline(always)]
    fn is_null(object: &Any<'py>) -> bool {
        object.is_none()
    }

    #[inline(always)]
    fn string<'a>(object: &'a Any<'py>) -> Option<&'a str> {
        raw::text(object)
    }

    #[inline(always)]
    fn decimal(&self, object: &Any<'py>) -> Option<(i64, u8)> {
        let text = Held::from(self.types.stdlib.print_decimal.call(object)?);
        short_decimal(raw::text(&text)?)
    }

    #[inline(always)]
    fn fill(&self, object: &Any<'py>, slot: Slot<'_, '_, '_>) -> Written {
        self.write_other(slot, object)
    }
}

#[derive(Clone, Copy)]
struct Lent<'py, L>(L, PhantomData<Python<'py>>);

impl<'py, L: Lender<'py>> Parts for Lent<'py, L> {
    type Object = Any<'py>;

    #[inline(always)]
    fn count(self) -> usize {
        self.0.count()
    }

    #[inline(always)]
    fn get(self, index: usize) -> Option<impl Deref<Target = Any<'py>>> {
        self.0.get(index)
    }

    #[inline(always)]
    fn scalar(self, index: usize, wanted: Wanted) -> Option<Scalar> {
        self.0.scalar(index, wanted)
    }
}

/// Returns the mantissa and the scale of a short number that Python has printed with no exponent.
#[inline]
fn short_decimal(text: &str) -> Option<(i64, u8)> {
    // So many digits cannot overflow.
    const LONGEST: usize = u64::MAX.ilog10() as usize;
    let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
    if digits.len() > LONGEST {
        return None;
    }
    let (mut magnitude, mut scale) = (0, 0);
    for (at, &byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => magnitude = magnitude * 10 + u64::from(byte - b'0'),
            b'.' => scale = digits.len() - at - 1,
            _ => return None,
        }
    }
    let magnitude = i64::try_from(magnitude).ok()?;
    Some((if digits.len() < text.len() { -magnitude } else { magnitude }, scale as u8))
}
