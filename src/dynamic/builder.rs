//! Building a value field by field.

use std::cell::Cell;
use std::fmt;

use super::input::Input;
use super::writer::containers::{ListFrame, MapFrame, TupleFrame};
use super::writer::{self, Destination, Sink};
use crate::error::{Error, fail};
use crate::limits::Limits;
use crate::schema::Schema;
use crate::schema::type_ref::TypeRef;
use crate::wire::blob_writer::Framing;

/// Packs values of a run-time schema, to the same bytes as generated code.
///
/// Fields and map entries may come in any order, and an optional field that is
/// left out is null. Once a thread has packed one value, it allocates no more
/// for values of ordinary size. See [the module](super) for an example.
#[derive(Clone, Debug)]
pub struct Builder {
    schema: Schema,
    framing: Framing,
}

impl Builder {
    /// Returns a builder with the default limits and no checksum.
    pub fn new(schema: &Schema) -> Self {
        Self { schema: schema.clone(), framing: Framing::DEFAULT }
    }

    /// Sets whether each blob ends in a CRC-32C.
    #[must_use]
    pub fn checksum(mut self, checksum: bool) -> Self {
        self.framing.checksum = checksum;
        self
    }

    /// Sets the limits past which a value is refused.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.framing.limits = limits;
        self
    }

    /// Appends one blob to `buffer`, with the value that `build` puts in its slot.
    ///
    /// # Errors
    /// Fails, naming the field, if the value does not fit the schema or the
    /// limits. `buffer` is then as it was.
    #[inline]
    pub fn pack_into(
        &self,
        buffer: &mut Vec<u8>,
        build: impl FnOnce(Slot<'_, '_, '_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        Sink::value(&self.schema, self.framing, buffer, |sink, place| fill(sink, place, build))
    }

    /// Appends the blob that embeds the schema, which lets any reader show later blobs.
    ///
    /// # Errors
    /// Fails past the size limit, and leaves `buffer` as it was.
    pub fn pack_schema_into(&self, buffer: &mut Vec<u8>) -> Result<(), Error> {
        Sink::schema(&self.schema, self.framing, buffer)
    }
}

/// Hands `place` to the caller's code, and sees that it was filled.
#[inline]
pub(super) fn fill<'s>(
    sink: &mut Sink<'s, '_>,
    place: Destination<'s>,
    build: impl FnOnce(Slot<'_, '_, '_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let filled = Cell::new(false);
    build(Slot { sink, place, filled: &filled })?;
    if filled.get() { Ok(()) } else { Err(sink.wrong(place, &"that its slot was not filled")) }
}

/// Runs a step of a frame unless an earlier one failed, which leaves no way on.
#[inline]
fn guarded(failed: &mut bool, step: impl FnOnce() -> Result<(), Error>) -> Result<(), Error> {
    if std::mem::replace(failed, true) {
        return Err(fail!(Value, "an earlier error in this value was ignored"));
    }
    step()?;
    *failed = false;
    Ok(())
}

/// The place of one value. Each method fills it, and marks an optional as present.
///
/// # Errors
/// Each method fails if what it writes does not fit the slot's type or a limit.
pub struct Slot<'a, 's, 'o> {
    sink: &'a mut Sink<'s, 'o>,
    place: Destination<'s>,
    filled: &'a Cell<bool>,
}

#[allow(clippy::missing_errors_doc, reason = "said once, on the type")]
impl<'s, 'o> Slot<'_, 's, 'o> {
    /// Returns the type that the slot takes.
    #[inline]
    pub fn ty(&self) -> TypeRef<'s> {
        self.sink.set.with(self.place.ty)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn write(
        self,
        write: impl FnOnce(&mut Sink<'s, 'o>, Destination<'s>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        write(self.sink, self.place)?;
        self.filled.set(true);
        Ok(())
    }

    /// Writes a scalar, a string, bytes, a bare variant or a whole [`Value`](super::Value).
    #[inline]
    pub fn set(self, value: impl Input) -> Result<(), Error> {
        value.fill(self)
    }

    /// Writes null.
    #[inline]
    pub fn null(self) -> Result<(), Error> {
        self.write(|sink, place| sink.null(place))
    }

    /// Returns the error for a value that cannot fill the slot, which `found` describes, as in
    /// "a float". The builder adds the field's path to it.
    pub fn refuse(self, found: impl fmt::Display) -> Error {
        self.sink.wrong(self.place, &found)
    }

    /// Writes the decimal `mantissa` × 10<sup>−scale</sup>, if that needs no rounding.
    pub fn decimal(self, mantissa: i128, scale: u8) -> Result<(), Error> {
        self.write(|sink, place| sink.decimal(place, mantissa, scale))
    }

    /// Writes a tuple with the fields that `build` sets.
    #[inline]
    pub fn tuple(
        self,
        build: impl FnOnce(&mut TupleSlots<'_, 's, 'o>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.write(|sink, place| {
            let mut slots =
                TupleSlots { frame: sink.tuple(place, "a tuple")?, sink, failed: false };
            build(&mut slots)?;
            guarded(&mut slots.failed, || slots.frame.finish(slots.sink))
        })
    }

    /// Writes a list or an array with the elements that `build` pushes.
    #[inline]
    pub fn list(
        self,
        build: impl FnOnce(&mut ListSlots<'_, 's, 'o>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.write(|sink, place| {
            let mut slots = ListSlots { frame: sink.list(place, "a list")?, sink, failed: false };
            build(&mut slots)?;
            guarded(&mut slots.failed, || slots.frame.finish(slots.sink))
        })
    }

    /// Writes a map with the entries that `build` inserts.
    #[inline]
    pub fn map(
        self,
        build: impl FnOnce(&mut MapSlots<'_, 's, 'o>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.write(|sink, place| {
            let mut slots = MapSlots { frame: sink.map(place, "a map")?, sink, failed: false };
            build(&mut slots)?;
            guarded(&mut slots.failed, || slots.frame.finish(slots.sink))
        })
    }

    /// Writes the variant `name` with the payload that `build` puts in its slot.
    ///
    /// For a variant without a payload, [`set`](Slot::set) its name.
    #[inline]
    pub fn variant(
        self,
        name: &str,
        build: impl FnOnce(Slot<'_, '_, '_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.write(|sink, place| {
            let (place, decl) = sink.enumeration(place)?;
            let payload = sink.variant(place, decl, writer::find(decl, "variant", name)?)?;
            fill(sink, payload, build).map_err(|error| error.in_field(name))
        })
    }
}

/// The fields of a tuple that is being built.
pub struct TupleSlots<'a, 's, 'o> {
    sink: &'a mut Sink<'s, 'o>,
    frame: TupleFrame<'s>,
    failed: bool,
}

impl TupleSlots<'_, '_, '_> {
    /// Sets the field `name`.
    ///
    /// # Errors
    /// Fails if there is no such field, if it was set before, or as [`Slot`].
    #[inline]
    pub fn set(&mut self, name: &str, value: impl Input) -> Result<(), Error> {
        self.with(name, |slot| slot.set(value))
    }

    /// Sets the field `name` to what `build` puts in its slot.
    ///
    /// # Errors
    /// As [`set`](TupleSlots::set).
    #[inline]
    pub fn with(
        &mut self,
        name: &str,
        build: impl FnOnce(Slot<'_, '_, '_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        guarded(&mut self.failed, || {
            let index = self
                .frame
                .find(name)
                .map_or_else(|| writer::find(self.frame.decl, "field", name), Ok)?;
            self.frame.fill(self.sink, index, |sink, place| fill(sink, place, build))
        })
    }

    /// As [`with`](TupleSlots::with), for the field of this [index](super::MemberRef::index).
    ///
    /// # Errors
    /// As [`set`](TupleSlots::set).
    #[inline]
    pub fn with_at(
        &mut self,
        index: usize,
        build: impl FnOnce(Slot<'_, '_, '_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        guarded(&mut self.failed, || {
            let decl = self.frame.decl;
            if index >= decl.members.len() {
                return Err(fail!(Value, "{} has no field of index {index}", decl.name));
            }
            self.frame.fill(self.sink, index, |sink, place| fill(sink, place, build))
        })
    }
}

/// The elements of a list or an array that is being built.
pub struct ListSlots<'a, 's, 'o> {
    sink: &'a mut Sink<'s, 'o>,
    frame: ListFrame<'s>,
    failed: bool,
}

impl ListSlots<'_, '_, '_> {
    /// Appends an element.
    ///
    /// # Errors
    /// Fails past the end of an array, or as [`Slot`].
    #[inline]
    pub fn push(&mut self, value: impl Input) -> Result<(), Error> {
        self.with(|slot| slot.set(value))
    }

    /// Appends what `build` puts in its slot.
    ///
    /// # Errors
    /// As [`push`](ListSlots::push).
    #[inline]
    pub fn with(
        &mut self,
        build: impl FnOnce(Slot<'_, '_, '_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        guarded(&mut self.failed, || {
            self.frame.fill(self.sink, |sink, place| fill(sink, place, build))
        })
    }
}

/// The entries of a map that is being built. A repeated key fails the map.
pub struct MapSlots<'a, 's, 'o> {
    sink: &'a mut Sink<'s, 'o>,
    frame: MapFrame<'s>,
    failed: bool,
}

impl MapSlots<'_, '_, '_> {
    /// Adds an entry.
    ///
    /// # Errors
    /// As [`Slot`].
    #[inline]
    pub fn insert(&mut self, key: impl Input, value: impl Input) -> Result<(), Error> {
        self.with(key, |slot| slot.set(value))
    }

    /// Adds an entry whose value `build` puts in its slot.
    ///
    /// # Errors
    /// As [`Slot`].
    #[inline]
    pub fn with(
        &mut self,
        key: impl Input,
        build: impl FnOnce(Slot<'_, '_, '_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        guarded(&mut self.failed, || {
            self.frame.key(self.sink, |sink, place| fill(sink, place, |slot| slot.set(key)))?;
            self.frame.value(self.sink, |sink, place| fill(sink, place, build))
        })
    }
}

macro_rules! opaque {
    ($($name:ident)*) => {$(
        impl fmt::Debug for $name<'_, '_, '_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}
opaque!(Slot TupleSlots ListSlots MapSlots);
