//! Recognising this crate's own scalars by the names of their newtypes.

use crate::error::{Error, fail};
use crate::scalar::serde::{
    BYTES, DATE, PREFIX, UUID, decimal_name, duration_name, timestamp_name,
};
use crate::scalar::time::TimeUnit;
use crate::schema::model::Kind;
use crate::schema::type_ref::TypeRef;

/// Tells whether the newtype `name` is the very scalar `ty`, so that its bare form can skip the text.
///
/// # Errors
/// Fails for a time of another kind or unit, whose count would be misread, and for bytes where
/// the schema has text, which would be taken for base64.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn is_bare(name: &'static str, ty: TypeRef<'_>) -> Result<bool, Error> {
    // The name is a constant, so all but one of these comparisons fold away.
    let same = match ty.required().ty.kind {
        Kind::Bytes | Kind::List(_) | Kind::Array(..) => return Ok(name == BYTES),
        _ if name == BYTES => return Err(other_type(name, ty)),
        Kind::Uuid => name == UUID,
        Kind::Date => name == DATE,
        Kind::Timestamp(unit) => UNITS.iter().any(|&it| name == timestamp_name(it) && it == unit),
        Kind::Duration(unit) => UNITS.iter().any(|&it| name == duration_name(it) && it == unit),
        Kind::Decimal { precision, scale } => is_decimal_name(name, precision, scale),
        _ => return Ok(false),
    };
    if same || !name.starts_with(PREFIX) {
        Ok(same)
    } else {
        refuse_other_time(name, ty).map(|()| false)
    }
}

const UNITS: [TimeUnit; 3] = [TimeUnit::Millis, TimeUnit::Micros, TimeUnit::Nanos];

#[cfg_attr(not(debug_assertions), inline(always))]
fn is_decimal_name(name: &'static str, precision: u8, scale: u8) -> bool {
    let by_size = |precision| {
        name.len() == decimal_name(precision, 0).len() + usize::from(scale)
            && decimal_name(precision, 38).starts_with(name)
    };
    if precision <= 18 { by_size(18) } else { by_size(38) }
}

/// Tells whether the newtype `name` is one of this crate's times.
#[inline]
pub(super) fn is_time(name: &str) -> bool {
    name.strip_prefix(PREFIX).is_some_and(|it| {
        it.starts_with("Date") || it.starts_with("Timestamp") || it.starts_with("Duration")
    })
}

#[cold]
fn refuse_other_time(name: &str, ty: TypeRef<'_>) -> Result<(), Error> {
    match ty.required().ty.kind {
        Kind::Date | Kind::Timestamp(_) | Kind::Duration(_) if is_time(name) => {
            Err(other_type(name, ty))
        }
        _ => Ok(()),
    }
}

#[cold]
pub(super) fn other_type(name: &str, ty: TypeRef<'_>) -> Error {
    fail!(Value, "the schema has {ty}, but the Rust type is {}", name.trim_start_matches(PREFIX))
}
