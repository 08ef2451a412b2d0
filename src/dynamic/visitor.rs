//! What the walker tells of a value.

use crate::error::Error;
use crate::scalar::time::{Date, TimeUnit};
use crate::scalar::uuid::Uuid;
use crate::schema::member::MemberRef;
use crate::schema::plan::Operation;
use crate::schema::type_ref::TypeRef;
use crate::wire::rules::KeyOrder;

/// Is shown every part of a value, in the schema's order. This is the fastest way to read all of a
/// value whose schema is known only at run time.
///
/// [`Schema::visit`](crate::Schema::visit) validates a blob as it goes, so a visitor may see the
/// first parts of a blob that is then refused, and must be able to discard its work. One that
/// cannot should be given a [`Value`](super::Value), which is valid already.
///
/// An optional that is not null is shown as its value. By default, each method does nothing.
///
/// ```
/// use example_messages::market::{Line, Order};
/// use tuplewire::{Error, Schema, dynamic::Visitor, prelude::*};
///
/// struct Strings<'b>(Vec<&'b str>);
///
/// impl<'b> Visitor<'_, 'b> for Strings<'b> {
///     type Error = Error;
///
///     fn string(&mut self, text: &'b str) -> Result<(), Error> {
///         self.0.extend(Some(text).filter(|text| !text.is_empty()));
///         Ok(())
///     }
/// }
///
/// let lines = vec![Line { sku: "PEN-01".into(), ..Line::default() }];
/// let blob = Order { lines, ..Order::default() }.pack()?;
/// let mut strings = Strings(Vec::new());
/// Schema::of::<Order>()?.visit(&blob, &mut strings)?;
/// assert_eq!(strings.0, ["PEN-01"]);
/// # Ok::<(), Error>(())
/// ```
#[allow(unused_variables, reason = "the defaults do nothing")]
#[allow(clippy::missing_errors_doc, reason = "any error ends the walk, which returns it")]
pub trait Visitor<'s, 'b> {
    /// What ends the walk early.
    type Error;

    /// Whether text goes to [`string`](Self::string). A visitor that only copies it can say `false`
    /// and take it in [`utf8`](Self::utf8), which saves testing the text of a `Value` again.
    const NEEDS_STR: bool = true;

    /// Whether the visitor looks at anything. The validator is the one that does not.
    #[doc(hidden)]
    const READS: bool = true;

    /// Takes a null.
    #[inline]
    fn null(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Takes a `bool`.
    #[inline]
    fn bool(&mut self, value: bool) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Takes a `u8`, `u16` or `u32`. By default it goes on to [`u64`](Self::u64).
    #[inline]
    fn u32(&mut self, value: u32) -> Result<(), Self::Error> {
        self.u64(value.into())
    }

    /// Takes a `u64`.
    #[inline]
    fn u64(&mut self, value: u64) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Takes an `i8`, `i16` or `i32`. By default it goes on to [`i64`](Self::i64).
    #[inline]
    fn i32(&mut self, value: i32) -> Result<(), Self::Error> {
        self.i64(value.into())
    }

    /// Takes an `i64`.
    #[inline]
    fn i64(&mut self, value: i64) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Takes an `f32`.
    #[inline]
    fn f32(&mut self, value: f32) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Takes an `f64`.
    #[inline]
    fn f64(&mut self, value: f64) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Takes a `uuid`.
    #[inline]
    fn uuid(&mut self, value: Uuid) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Takes a `date`.
    #[inline]
    fn date(&mut self, value: Date) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Takes a `timestamp`, as a count of the unit since 1970.
    #[inline]
    fn timestamp(&mut self, count: i64, unit: TimeUnit) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Takes a `duration`, as a count of the unit.
    #[inline]
    fn duration(&mut self, count: i64, unit: TimeUnit) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Takes a `decimal`, as the number × 10<sup>scale</sup> and the scale.
    #[inline]
    fn decimal(&mut self, mantissa: i128, scale: u8) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Takes a `string`.
    #[inline]
    fn string(&mut self, text: &'b str) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Takes a `string` as its bytes, unless the visitor [needs a `str`](Self::NEEDS_STR). They
    /// are UTF-8 if the walk succeeds.
    #[inline]
    fn utf8(&mut self, text: &'b [u8]) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Takes a `bytes`.
    #[inline]
    fn bytes(&mut self, bytes: &'b [u8]) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Starts a tuple. Each of its fields follows, as [`field`](Self::field) and then its value.
    #[inline]
    fn begin_tuple(&mut self, ty: TypeRef<'s>) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Says which field the next value belongs to.
    #[inline]
    fn field(&mut self, field: MemberRef<'s>) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Ends a tuple.
    #[inline]
    fn end_tuple(&mut self, ty: TypeRef<'s>) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Offers a whole list or array of scalars as it is encoded, for a visitor that can take it in
    /// bulk. If this returns `true`, nothing else of the list is shown.
    #[inline]
    fn scalars(&mut self, element: TypeRef<'s>, encoded: &'b [u8]) -> Result<bool, Self::Error> {
        Ok(false)
    }

    /// Starts a list or an array. Each of its elements follows, as [`element`](Self::element) and
    /// then its value.
    #[inline]
    fn begin_list(&mut self, len: usize) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Says which element of a list the next value is.
    #[inline]
    fn element(&mut self, index: usize) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Ends a list or an array.
    #[inline]
    fn end_list(&mut self, len: usize) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Starts a map. Each of its entries follows in key order, as [`map_key`](Self::map_key), the
    /// key, [`map_value`](Self::map_value) and the value.
    #[inline]
    fn begin_map(&mut self, len: usize) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Says that the next value is the key of this entry.
    #[inline]
    fn map_key(&mut self, index: usize) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Says that the next value belongs to the key just shown.
    #[inline]
    fn map_value(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Ends a map.
    #[inline]
    fn end_map(&mut self, len: usize) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Takes a variant without a payload.
    #[inline]
    fn variant(&mut self, variant: MemberRef<'s>) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Starts a variant, whose payload follows.
    #[inline]
    fn begin_variant(&mut self, variant: MemberRef<'s>) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Ends a variant that has a payload.
    #[inline]
    fn end_variant(&mut self, variant: MemberRef<'s>) -> Result<(), Self::Error> {
        Ok(())
    }

    /// As `field`, for a visitor of this crate that uses the field's operation.
    #[doc(hidden)]
    #[inline]
    fn planned_field(&mut self, field: MemberRef<'s>, _: &'s Operation) -> Result<(), Self::Error> {
        self.field(field)
    }

    /// Adds a step to the path of an error, on its way out of a value.
    #[doc(hidden)]
    #[inline]
    fn within(error: Self::Error, _: Step<'_>) -> Self::Error {
        error
    }
}

/// The way from a value to one of its parts.
#[derive(Clone, Copy, Debug)]
pub enum Step<'a> {
    Member(&'a str),
    Element(usize),
    /// The value of this encoded key.
    Entry(KeyOrder, &'a [u8]),
}

impl Step<'_> {
    /// Puts this step before the path of `error`.
    #[cold]
    pub(crate) fn before(self, error: Error) -> Error {
        match self {
            Self::Member(name) => error.in_field(name),
            Self::Element(index) => error.in_item(index),
            Self::Entry(order, key) => super::writer::containers::under_key(error, order, key),
        }
    }
}
