//! The one walker of run-time schemas. It validates a value as it shows it to a [`Visitor`].
//!
//! With a visitor that reads nothing, it is the validator. It only answers yes or no, and
//! `wire::explain` finds the reason for a no.

mod fixed;
mod lists;
mod tuples;

use std::convert::Infallible;
use std::marker::PhantomData;

use super::visitor::{Step, Visitor};
use crate::schema::member::MemberRef;
use crate::schema::model::{Id, Kind, Ty, TypeSet};
use crate::wire::{raw, rules, scan};

/// Why a walk has ended early.
pub(crate) enum Stop<E> {
    Invalid,
    Visitor(E),
}

impl<E> From<E> for Stop<E> {
    #[inline]
    fn from(error: E) -> Self {
        Self::Visitor(error)
    }
}

pub(crate) type Walked<E> = Result<(), Stop<E>>;

#[cfg_attr(not(debug_assertions), inline(always))]
fn require<E>(holds: bool) -> Walked<E> {
    if holds { Ok(()) } else { Err(Stop::Invalid) }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn found<T, E>(part: Option<T>) -> Result<T, Stop<E>> {
    part.ok_or(Stop::Invalid)
}

/// The functions of the walk for the visitor `V`. Unless `CHECKS`, the value is known to be valid.
///
/// They take the visitor as an argument of its own. The compiler then knows that nothing else
/// changes it, and can keep its state in registers.
pub(crate) struct Walk<V, const CHECKS: bool>(PhantomData<V>);

struct Validator;

impl Visitor<'_, '_> for Validator {
    type Error = Infallible;
    const NEEDS_STR: bool = false;
    const READS: bool = false;
}

/// Tells whether `bytes` is a value of `ty` with at most `depth` levels.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn is_valid(set: &TypeSet, ty: &Ty, bytes: &[u8], depth: u32) -> bool {
    Walk::<_, true>::value(&mut Validator, set, ty, bytes, depth).is_ok()
}

/// Tells whether `bytes` is a list of values with at most `depth` levels each.
#[inline]
pub(crate) fn are_valid(set: &TypeSet, element: &Ty, bytes: &[u8], depth: u32) -> bool {
    Walk::<_, true>::elements(&mut Validator, set, element, bytes, depth).is_ok()
}

impl<'s, 'b, V: Visitor<'s, 'b>, const CHECKS: bool> Walk<V, CHECKS> {
    /// Walks a value of `ty` that may have `depth` levels.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn value(
        visitor: &mut V,
        set: &'s TypeSet,
        ty: &'s Ty,
        bytes: &'b [u8],
        depth: u32,
    ) -> Walked<V::Error> {
        match ty.kind {
            Kind::Tuple(id) if ty.fixed == 0 => Self::tuple(visitor, set, id, bytes, depth),
            Kind::List(element) => Self::list(visitor, set, element, bytes, depth),
            _ => Self::other(visitor, set, ty, bytes, depth),
        }
    }

    #[inline(never)]
    fn other(
        visitor: &mut V,
        set: &'s TypeSet,
        ty: &'s Ty,
        bytes: &'b [u8],
        depth: u32,
    ) -> Walked<V::Error> {
        match ty.kind {
            Kind::String => Self::text(visitor, bytes),
            Kind::Bytes => Ok(visitor.bytes(bytes)?),
            _ if ty.fixed != 0 => {
                require(!CHECKS || fixed::is_valid(set, ty, bytes, depth))?;
                Ok(Self::fixed(visitor, set, ty, bytes)?)
            }
            Kind::Optional(inner) => match found(rules::optional(bytes))? {
                Some(value) => Self::value(visitor, set, set.ty(inner), value, depth),
                None => Ok(visitor.null()?),
            },
            Kind::Map(entry) => Self::map(visitor, set, entry, bytes, Self::inside(depth)?),
            Kind::Enum(id) => Self::variant(visitor, set, id, bytes, depth),
            _ => Err(Stop::Invalid),
        }
    }

    /// Returns the levels that are left inside a tuple, list, map or payload.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn inside(depth: u32) -> Result<u32, Stop<V::Error>> {
        if CHECKS { found(depth.checked_sub(1)) } else { Ok(depth) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn text(visitor: &mut V, bytes: &'b [u8]) -> Walked<V::Error> {
        if V::NEEDS_STR {
            return Ok(visitor.string(found(raw::to_str(bytes))?)?);
        }
        require(!CHECKS || scan::is_utf8(bytes))?;
        Ok(visitor.utf8(bytes)?)
    }

    fn variant(
        visitor: &mut V,
        set: &'s TypeSet,
        id: Id,
        bytes: &'b [u8],
        depth: u32,
    ) -> Walked<V::Error> {
        let variants = &set.decl(id).members;
        let (index, payload) = found(rules::variant(bytes, variants.len()))?;
        let member = found(variants.get(index))?;
        let variant = MemberRef { owner: set.get(id), member, index };
        if member.ty.kind == Kind::Bare {
            require(payload.is_empty())?;
            return Ok(visitor.variant(variant)?);
        }
        visitor.begin_variant(variant)?;
        Self::value(visitor, set, &member.ty, payload, Self::inside(depth)?)
            .map_err(|stop| Self::within(stop, Step::Member(&member.name)))?;
        Ok(visitor.end_variant(variant)?)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn within(stop: Stop<V::Error>, step: Step<'_>) -> Stop<V::Error> {
        match stop {
            Stop::Visitor(error) => Stop::Visitor(V::within(error, step)),
            Stop::Invalid => Stop::Invalid,
        }
    }
}

/// The strings of a run that has been checked as a whole, from the next one on.
struct Run<'b> {
    /// Empty unless the visitor needs a `str`.
    text: &'b str,
}

impl<'b> Run<'b> {
    const EMPTY: Self = Self { text: "" };

    /// Shows `visitor` the next string, whose bytes are `field`, after its presence byte if it has one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn show_next<'s, V: Visitor<'s, 'b>>(
        &mut self,
        visitor: &mut V,
        field: &'b [u8],
        is_optional: bool,
    ) -> Walked<V::Error> {
        let start = usize::from(is_optional);
        match field.first() {
            None if is_optional => return Ok(visitor.null()?),
            first => require(!is_optional || first == Some(&rules::PRESENT))?,
        }
        if !V::NEEDS_STR {
            return Ok(visitor.utf8(&field[start..])?);
        }
        let text;
        (text, self.text) = found(self.text.split_at_checked(field.len()))?;
        Ok(visitor.string(found(text.get(start..))?)?)
    }
}
