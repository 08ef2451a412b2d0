//! Helpers for the other crates of this project, which depend on an exact version of this one.
//! Any release may change them.

#[cfg(feature = "codegen")]
pub use crate::codegen::naming::python::pickled_python_members;
use crate::dynamic::Value;
pub use crate::dynamic::objects::{
    Objects, Packing, Parts, Scalar, Wanted, pack_and_view, pack_object, write_object,
};
pub use crate::dynamic::owned::OwnedType;
pub use crate::dynamic::path::may_be_null;
pub use crate::dynamic::writer::widen;
use crate::error::Error;
#[cfg(feature = "json")]
pub use crate::json::parser::without_quick_lanes;
pub use crate::migrate::comparer::Comparer;
pub use crate::registry::portable::{add_portable, to_portable};
use crate::schema::Schema;
use crate::schema::type_ref::TypeRef;
pub use crate::wire::blob_writer::with_checksum;

/// Returns an address that the types of one load share, for as long as any of them lives. With this
/// and the next two functions, a binding keeps a table of its own beside the declarations.
#[inline]
pub fn load_address(ty: TypeRef<'_>) -> usize {
    std::ptr::from_ref(ty.set).addr()
}

/// Returns how many tuples and enums were loaded together with a type.
pub fn declaration_count(ty: TypeRef<'_>) -> usize {
    ty.set.named().count()
}

/// Returns the index of a tuple or enum, optional or not, among those of its load.
#[inline]
pub fn declaration_index(ty: TypeRef<'_>) -> Option<usize> {
    ty.required().named_id().map(|id| id as usize)
}

/// Tells whether it is unsettled which annotations hold for a version.
#[inline]
pub fn is_disputed(schema: &Schema) -> bool {
    schema.is_disputed()
}

/// Refuses a value of more than `depth` levels. It takes constant time if the value was validated
/// within that limit.
///
/// # Errors
/// Fails with [`ErrorKind::Limit`](crate::ErrorKind::Limit).
#[inline]
pub fn expect_depth(value: Value<'_, '_>, depth: u32) -> Result<(), Error> {
    value.expect_depth(depth)
}

/// Returns `T` for `T?`, and any other type as it is.
#[inline]
pub fn required(ty: TypeRef<'_>) -> TypeRef<'_> {
    ty.required()
}
