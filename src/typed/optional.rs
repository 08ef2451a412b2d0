//! `T?`, which is fixed-size for a scalar and variable otherwise.

use core::hint::select_unpredictable;

use super::describe::Description;
use super::writer::Writer;
use super::{Decode, Encode, Type, check_fixed, encode_fixed};
use crate::error::Error;
use crate::wire::rules::{self, PRESENT};
use crate::wire::walk::Form;

impl<T: Type> Type for Option<T> {
    type View<'a> = Option<T::View<'a>>;
    const SIZE: Option<usize> = match T::SIZE {
        Some(size) if T::SCALAR => Some(1 + size),
        _ => None,
    };
    const DEPTH: u32 = T::DEPTH;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn faults(bytes: &[u8]) -> u64 {
        rules::presence_faults(bytes) | bytes.get(1..).map_or(1, T::faults)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check(bytes: &[u8], depth: u32) -> bool {
        if T::SCALAR {
            return check_fixed::<Self>(bytes, depth);
        }
        rules::optional(bytes).is_some_and(|value| value.is_none_or(|value| T::check(value, depth)))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(bytes: &[u8]) -> Self::View<'_> {
        match bytes {
            // A null is a valid value too, so reading it needs no branch.
            [presence, value @ ..] if T::SCALAR => {
                select_unpredictable(*presence != 0, Some(T::read(value)), None)
            }
            _ => rules::present(bytes).map(T::read),
        }
    }

    fn describe() -> Description {
        Description::of::<Self>(Form::Optional(T::describe))
    }
}

impl<T: Type, E: Encode<T>> Encode<Option<T>> for Option<E> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn put(&self, slot: &mut [u8]) {
        if let [presence, rest @ ..] = slot {
            *presence = if self.is_some() { PRESENT } else { 0 };
            E::put_or_zeros(self.as_ref(), rest);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn encode(&self, writer: &mut Writer<'_>, depth: u32) -> Result<(), Error> {
        if T::SCALAR {
            return encode_fixed(self, writer, depth);
        }
        let Some(value) = self else { return Ok(()) };
        writer.out.put(&[PRESENT])?;
        value.encode(writer, depth)
    }
}

impl<T: Type, O: Decode<T>> Decode<Option<T>> for Option<O> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn decode(view: Option<T::View<'_>>) -> Self {
        view.map(O::decode)
    }
}
