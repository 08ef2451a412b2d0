//! Recognising this crate's own scalars by the names of their newtypes.

use crate::error::{Error, fail};
use crate::scalar::serde::{DATE, PREFIX, UUID, decimal_name, duration_name, timestamp_name};
use crate::schema::model::Kind;
use crate::schema::type_ref::TypeRef;

/// Tells whether the newtype `name` is the very scalar `ty`, so that its bare form can skip the text.
///
/// # Errors
/// Fails for a time of another kind or unit, whose count would be misread.
#[inline(always)]
pub(super) fn is_bare(name: &'static str, ty: TypeRef<'_>) -> Result<bool, Error> {
    let Some(rust_type) = name.strip_prefix(PREFIX) else { return Ok(false) };
    let is_time =
        || ["Date", "Timestamp", "Duration"].iter().any(|time| rust_type.starts_with(time));
    match ty.required().ty.kind {
        Kind::Uuid if name == UUID => Ok(true),
        Kind::Date if name == DATE => Ok(true),
        Kind::Timestamp(unit) if name == timestamp_name(unit) => Ok(true),
        Kind::Duration(unit) if name == duration_name(unit) => Ok(true),
        Kind::Decimal { precision, scale } if name == decimal_name(precision, scale) => Ok(true),
        Kind::Date | Kind::Timestamp(_) | Kind::Duration(_) if is_time() => {
            Err(fail!(Value, "the schema has {ty}, but the Rust type is {rust_type}"))
        }
        _ => Ok(false),
    }
}
