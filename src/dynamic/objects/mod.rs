//! Writing the objects of a dynamic language, for its binding.
//!
//! The loops ask for each value in the form that its place needs. A value that does not have that
//! form, or does not fit, goes to a [`Slot`], which words the error.

mod packing;
mod scalars;
mod write;

use std::ops::Deref;

pub use self::packing::Packing;
use super::builder::Slot;
use super::value::Value;
use super::writer::Sink;
use crate::error::Error;
use crate::limits::Limits;
use crate::schema::Schema;
use crate::wire::blob::Blob;
use crate::wire::blob_writer::Framing;

type Written = Result<(), Error>;

/// The way into the objects of a language. Each method may answer `None`, and the object then goes
/// to [`fill`](Self::fill). A declaration is named by its
/// [index](crate::__internal::declaration_index).
pub trait Objects {
    /// Any object.
    type Object;
    /// What is known about the objects of one tuple.
    type Class;

    /// Returns the class of a tuple, and the steps that were planned for it.
    fn class(&self, declaration: usize) -> Option<(&Self::Class, &Packing)>;

    /// Returns the fields of an object of `class`.
    fn fields<'a>(
        class: &'a Self::Class,
        object: &'a Self::Object,
    ) -> Option<impl Parts<Object = Self::Object>>;

    /// Returns a function that tells which variant of an enum an object is.
    fn variants(&self, declaration: usize) -> Option<impl Fn(&Self::Object) -> Option<usize>>;

    /// Returns the elements of a list.
    fn elements(object: &Self::Object) -> Option<impl Parts<Object = Self::Object>>;

    /// Tells whether the object stands for null.
    fn is_null(object: &Self::Object) -> bool;

    /// Returns the text of a string.
    fn string(object: &Self::Object) -> Option<&str>;

    /// Returns the mantissa and the scale of a decimal.
    fn decimal(&self, object: &Self::Object) -> Option<(i64, u8)>;

    /// Writes an object that the other methods have not taken.
    ///
    /// # Errors
    /// Fails if the object does not fit the slot.
    fn fill(&self, object: &Self::Object, slot: Slot<'_, '_, '_>) -> Written;
}

/// The elements of a list, or the fields of a tuple in the order that its class keeps them in.
pub trait Parts: Copy {
    /// Any object.
    type Object;

    /// Returns how many parts there are now. Code that [`Objects::fill`] runs may change that.
    fn count(self) -> usize;

    /// Returns a part, and keeps it alive.
    fn get(self, index: usize) -> Option<impl Deref<Target = Self::Object>>;

    /// Returns a part if it is null or what is wanted. This need not keep the part alive.
    fn scalar(self, index: usize, wanted: Wanted) -> Option<Scalar>;
}

/// The kind of [`Scalar`] that a place takes.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Wanted {
    Bool,
    Integer,
    /// An integer, which may be beyond `i64`.
    Unsigned,
    /// A float or an integer.
    Number,
}

/// A value that is copied out of its object.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Scalar {
    Null,
    Bool(bool),
    Integer(i64),
    Unsigned(u64),
    Float(f64),
}

/// Writes `object` into `slot`.
///
/// # Errors
/// Fails, naming the field, if the object does not fit the slot or a limit.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn write_object<O: Objects>(
    objects: &O,
    object: &O::Object,
    slot: Slot<'_, '_, '_>,
) -> Written {
    slot.write(|sink, place| write::any(sink, objects, object, place.ty, place.at, place.depth()))
}

/// Appends the blob of `object` to `buffer`.
///
/// # Errors
/// As `write_object`, and `buffer` is then as it was.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn pack_object<O: Objects>(
    objects: &O,
    object: &O::Object,
    schema: &Schema,
    (checksum, limits): (bool, Limits),
    buffer: &mut Vec<u8>,
) -> Written {
    Sink::value(
        schema,
        Framing { limits, checksum },
        buffer,
        #[cfg_attr(not(debug_assertions), inline(always))]
        |sink, place| write::any(sink, objects, object, place.ty, place.at, place.depth()),
    )
}

/// As `pack_object`, and returns the value, which then needs no validation.
///
/// # Errors
/// As `pack_object`.
#[inline]
pub fn pack_and_view<'s, 'b, O: Objects>(
    objects: &O,
    object: &O::Object,
    schema: &'s Schema,
    limits: Limits,
    buffer: &'b mut Vec<u8>,
) -> Result<Value<'s, 'b>, Error> {
    let start = buffer.len();
    pack_object(objects, object, schema, (false, limits), buffer)?;
    let bytes = Blob::parse_with(&buffer[start..], limits)?.body();
    Ok(Value { ty: schema.ty(), bytes, depth: limits.depth as usize })
}
