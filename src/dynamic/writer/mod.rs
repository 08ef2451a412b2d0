//! The one run-time writer: single values into their places.
//!
//! The public builder, serde, JSON and defaults are all adapters over
//! this and its frames. Invariant: the place of a fixed-size value has been
//! filled with zeros by its parent; a variable value is appended.

pub(crate) mod containers;
pub(crate) mod spelling;

use std::cell::Cell;
use std::fmt;

use super::value::Value;
use crate::error::{Error, fail};
use crate::name::{Name, Shortened};
use crate::precision::{decimal_fits, power_of_ten};
use crate::scalar::calendar;
use crate::scalar::decimal::{self, Inexact};
use crate::scalar::uuid::Uuid;
use crate::schema::Schema;
use crate::schema::diagnostic::did_you_mean;
use crate::schema::model::{Decl, Kind, Ty, TypeSet};
use crate::schema::type_ref::TypeRef;
use crate::wire::blob::BlobKind;
use crate::wire::blob_writer::Framing;
use crate::wire::raw::Out;
use crate::wire::rules::{self, PRESENT};

/// Stacks that all open frames share, innermost last.
#[derive(Default)]
pub(super) struct Scratch {
    /// Where each variable part starts, from the start of its parent.
    pub(super) starts: Vec<u32>,
    /// For tuples whose fields come out of order: which have come, and when.
    pub(super) marks: Vec<u32>,
    /// A copy of parts that are being put in order.
    pub(super) bytes: Vec<u8>,
}

impl Scratch {
    /// Lends this thread's scratch space, so that packing need not allocate.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn with<R>(work: impl FnOnce(&mut Self) -> R) -> R {
        const MOST_KEPT: usize = 1 << 20;
        thread_local!(static KEPT: Cell<Option<Box<Scratch>>> = const { Cell::new(None) });
        let mut scratch = KEPT.try_with(Cell::take).ok().flatten().unwrap_or_default();
        let result = work(&mut scratch);
        if (scratch.starts.capacity() | scratch.marks.capacity() | scratch.bytes.capacity())
            <= MOST_KEPT
        {
            scratch.starts.clear();
            scratch.marks.clear();
            // A thread that is ending keeps nothing.
            let _ = KEPT.try_with(|kept| kept.set(Some(scratch)));
        }
        result
    }

    fn draft<'s, R>(
        &mut self,
        (set, ty, depth): (&'s TypeSet, &'s Ty, u32),
        write: impl FnOnce(&mut Sink<'s, '_>, Destination<'s>) -> Result<(), Error>,
        read: impl FnOnce(&[u8]) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let mut draft = std::mem::take(&mut self.bytes);
        draft.clear();
        let mut sink = Sink { out: Out::vec(&mut draft, usize::MAX), set, scratch: self };
        let place = sink.reserve(ty, depth)?;
        write(&mut sink, place)?;
        let result = read(sink.out.written());
        self.bytes = draft;
        result
    }
}

/// Lends this thread's stack of table entries, which is empty.
#[inline]
pub(crate) fn with_ends<R>(work: impl FnOnce(&mut Vec<u32>) -> R) -> R {
    Scratch::with(|scratch| work(&mut scratch.starts))
}

/// Where the next value goes.
#[derive(Clone, Copy)]
pub(crate) struct Destination<'s> {
    pub(crate) ty: &'s Ty,
    /// The position of a fixed-size value.
    pub(crate) at: usize,
    /// The levels that the value may have. A whole word, as a load that spans a
    /// narrower store and its padding stalls.
    pub(crate) depth: usize,
}

pub(crate) struct Sink<'s, 'o> {
    pub(crate) out: Out<'o>,
    pub(crate) set: &'s TypeSet,
    pub(super) scratch: &'o mut Scratch,
}

impl<'s> Sink<'s, '_> {
    /// Appends a blob of `kind`, whose body `write` writes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn blob(
        schema: &'s Schema,
        framing: Framing,
        kind: BlobKind,
        buffer: &mut Vec<u8>,
        write: impl FnOnce(&mut Sink<'s, '_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        Scratch::with(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |scratch| {
                let mut sink =
                    Sink { out: Out::vec(buffer, framing.room()), set: &schema.set, scratch };
                let start = framing.begin(&mut sink.out, kind, schema.fingerprint())?;
                write(&mut sink)?;
                framing.finish(&mut sink.out, start).map(drop)
            },
        )
    }

    /// Appends a blob of one value, which `write` puts in its place.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn value(
        schema: &'s Schema,
        framing: Framing,
        buffer: &mut Vec<u8>,
        write: impl FnOnce(&mut Sink<'s, '_>, Destination<'s>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        Self::blob(
            schema,
            framing,
            BlobKind::Value,
            buffer,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |sink| {
                let place = sink.reserve(schema.ty().ty, framing.limits.depth);
                place
                    .and_then(|place| write(sink, place))
                    .map_err(|error| error.under(schema.name()))
            },
        )
    }

    /// Appends a batch, with a value for each of `items`.
    #[cfg(feature = "serde")]
    pub(crate) fn batch<T>(
        schema: &'s Schema,
        framing: Framing,
        buffer: &mut Vec<u8>,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Sink<'s, '_>, Destination<'s>, T) -> Result<(), Error>,
    ) -> Result<(), Error> {
        Self::blob(schema, framing, BlobKind::Batch, buffer, |sink| {
            let mut rows = sink.rows(schema.ty().ty, framing.limits.depth);
            for (index, item) in items.into_iter().enumerate() {
                let written = rows.next(sink).and_then(|place| write(sink, place, item));
                written.map_err(|error| error.in_item(index).under(schema.name()))?;
            }
            rows.finish(sink)
        })
    }

    /// Appends the blob that embeds `schema`.
    pub(crate) fn schema(
        schema: &Schema,
        framing: Framing,
        buffer: &mut Vec<u8>,
    ) -> Result<(), Error> {
        framing.append(buffer, BlobKind::Schema, schema.fingerprint(), |out| {
            out.put(schema.canonical().as_bytes())
        })
    }

    /// Writes one value of `ty`, outside any blob, and passes its bytes to `read`.
    pub(super) fn alone<R>(
        (set, ty, depth): (&'s TypeSet, &'s Ty, u32),
        write: impl FnOnce(&mut Sink<'s, '_>, Destination<'s>) -> Result<(), Error>,
        read: impl FnOnce(&[u8]) -> Result<R, Error>,
    ) -> Result<R, Error> {
        Scratch::with(|scratch| scratch.draft((set, ty, depth), write, read))
    }

    /// As `alone`, while this sink is in use.
    #[cfg(feature = "serde")]
    pub(crate) fn aside<R>(
        &mut self,
        ty: &'s Ty,
        write: impl FnOnce(&mut Sink<'s, '_>, Destination<'s>) -> Result<(), Error>,
        read: impl FnOnce(&[u8]) -> Result<R, Error>,
    ) -> Result<R, Error> {
        self.scratch.draft((self.set, ty, 0), write, read)
    }

    /// Makes a place at the end.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn reserve(&mut self, ty: &'s Ty, depth: u32) -> Result<Destination<'s>, Error> {
        let at = self.out.len();
        if let Some(size) = ty.size() {
            self.out.put_zeros(size)?;
        }
        Ok(Destination::new(ty, at, depth))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn slot(&mut self, at: usize, size: usize) -> &mut [u8] {
        &mut self.out.written()[at..at + size]
    }

    /// Overwrites the place of a value of `N` bytes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn store<const N: usize>(&mut self, place: Destination<'s>, bytes: [u8; N]) {
        self.out.patch(place.at, bytes);
    }

    /// Marks an optional as present and returns the place of its value; returns
    /// any other place as it is. Every method below starts with this.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn present(&mut self, place: Destination<'s>) -> Result<Destination<'s>, Error> {
        let Kind::Optional(inner) = place.ty.kind else { return Ok(place) };
        let ty = self.set.ty(inner);
        if place.ty.fixed != 0 {
            self.store(place, [PRESENT]);
            return Ok(Destination { ty, at: place.at + 1, ..place });
        }
        self.out.put(&[PRESENT])?;
        self.reserve(ty, place.depth())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn wrong(&self, place: Destination<'s>, found: &dyn fmt::Display) -> Error {
        // Only the type goes to the cold code, so that a place can stay in registers.
        #[cold]
        #[inline(never)]
        fn wrong(expected: TypeRef<'_>, found: &dyn fmt::Display) -> Error {
            fail!(Value, "expected {expected}, found {found}")
        }
        wrong(self.set.with(place.ty), found)
    }

    /// Null is all zeros or no bytes, so there is nothing to write.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn null(&self, place: Destination<'s>) -> Result<(), Error> {
        if place.ty.is_optional() { Ok(()) } else { Err(self.wrong(place, &"null")) }
    }

    /// Writes a scalar that only a place of `kind` takes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn exactly<const N: usize>(
        &mut self,
        place: Destination<'s>,
        kind: Kind,
        bytes: [u8; N],
    ) -> Result<(), Error> {
        let place = self.present(place)?;
        if place.ty.kind != kind {
            return Err(self.wrong(place, &self.set.with(&Ty::leaf(kind))));
        }
        self.store(place, bytes);
        Ok(())
    }

    /// Writes an integer, or a time as a count of its unit, if it is in range.
    #[inline]
    pub(crate) fn integer(&mut self, place: Destination<'s>, value: i128) -> Result<(), Error> {
        let place = self.present(place)?;
        match place.ty.kind.count_range() {
            Some((least, greatest)) if (least.into()..=greatest.into()).contains(&value) => {
                rules::store(self.slot(place.at, place.ty.fixed as usize), value);
                Ok(())
            }
            Some(_) => Err(self.wrong(place, &format_args!("{value}, which is out of range"))),
            None => Err(self.wrong(place, &"an integer")),
        }
    }

    #[inline]
    pub(crate) fn f32(&mut self, place: Destination<'s>, value: f32) -> Result<(), Error> {
        let place = self.present(place)?;
        match place.ty.kind {
            Kind::F64 => self.exactly(place, Kind::F64, widen(value).to_le_bytes()),
            _ => self.exactly(place, Kind::F32, value.to_le_bytes()),
        }
    }

    /// Writes an `f64`, or an `f32` if that is the same number.
    #[inline]
    pub(crate) fn f64(&mut self, place: Destination<'s>, value: f64) -> Result<(), Error> {
        let (place, narrow) = (self.present(place)?, value as f32);
        match place.ty.kind {
            Kind::F32 if f64::from(narrow) == value || value.is_nan() => self.f32(place, narrow),
            Kind::F32 => Err(self.wrong(place, &"an f64 that would need rounding")),
            _ => self.exactly(place, Kind::F64, value.to_le_bytes()),
        }
    }

    /// Writes `mantissa` × 10<sup>−scale</sup>, if that needs no rounding.
    #[inline]
    pub(crate) fn decimal(
        &mut self,
        place: Destination<'s>,
        mantissa: i128,
        scale: u8,
    ) -> Result<(), Error> {
        let place = self.present(place)?;
        let Kind::Decimal { precision, scale: wanted } = place.ty.kind else {
            return Err(self.wrong(place, &"a decimal"));
        };
        if scale == wanted && decimal_fits(mantissa, precision) {
            rules::store(self.slot(place.at, place.ty.fixed as usize), mantissa);
            return Ok(());
        }
        let factor = i128::try_from(power_of_ten(scale.abs_diff(wanted))).ok();
        let scaled = match factor {
            _ if scale == wanted || mantissa == 0 => Ok(mantissa),
            _ if scale < wanted => {
                factor.and_then(|factor| mantissa.checked_mul(factor)).ok_or(Inexact::Range)
            }
            Some(factor) if mantissa % factor == 0 => Ok(mantissa / factor),
            _ => Err(Inexact::Fraction),
        };
        let mantissa = decimal::checked(scaled, precision, wanted)?;
        rules::store(self.slot(place.at, place.ty.fixed as usize), mantissa);
        Ok(())
    }

    /// Writes a string, or what the text spells: a uuid, time, decimal or bare variant.
    ///
    /// `zone`, in seconds east of UTC, serves for a timestamp that names none.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn text(
        &mut self,
        place: Destination<'s>,
        text: &str,
        zone: Option<i64>,
    ) -> Result<(), Error> {
        let place = self.present(place)?;
        match place.ty.kind {
            Kind::String => self.out.put_short(text.as_bytes()),
            Kind::Enum(id) => {
                let decl = self.set.decl(id);
                self.bare_variant(place, decl, find(decl, "variant", text)?)
            }
            _ => self.parse(place, text.as_bytes(), zone),
        }
    }

    /// Writes the uuid, time or decimal that `text` spells, into a place that is no optional.
    pub(crate) fn parse(
        &mut self,
        place: Destination<'s>,
        text: &[u8],
        zone: Option<i64>,
    ) -> Result<(), Error> {
        match place.ty.kind {
            Kind::Uuid => self.store(place, Uuid::parse(text)?.to_bytes()),
            Kind::Date => self.store(place, calendar::parse_date(text)?.to_le_bytes()),
            Kind::Timestamp(unit) => {
                self.store(place, calendar::parse_timestamp(text, unit, zone)?.to_le_bytes());
            }
            Kind::Decimal { precision, scale } => {
                let mantissa = decimal::parse(text, precision, scale)?;
                rules::store(self.slot(place.at, place.ty.fixed as usize), mantissa);
            }
            _ => return Err(self.wrong(place, &"a string")),
        }
        Ok(())
    }

    /// Writes `bytes`, a list or array of `u8`, or a uuid.
    #[inline]
    pub(crate) fn bytes(&mut self, place: Destination<'s>, bytes: &[u8]) -> Result<(), Error> {
        let place = self.present(place)?;
        let fits = place.ty.size().is_none_or(|size| size == bytes.len());
        match place.ty.kind {
            Kind::Bytes => self.out.put_short(bytes),
            Kind::Uuid if fits => self.copy(place, bytes),
            Kind::List(element) | Kind::Array(element, _)
                if fits && self.set.ty(element).kind == Kind::U8 =>
            {
                place.inside()?;
                self.copy(place, bytes)
            }
            _ => Err(self.wrong(place, &format_args!("{} bytes", bytes.len()))),
        }
    }

    /// Writes the encoding of a value that is known to fit `place`, optional or not.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn copy(&mut self, place: Destination<'s>, encoded: &[u8]) -> Result<(), Error> {
        match place.ty.size() {
            Some(size) => self.slot(place.at, size).copy_from_slice(encoded),
            None => self.out.put_short(encoded)?,
        }
        Ok(())
    }

    /// Copies a value of the same type, give or take a `?`.
    pub(crate) fn embed(
        &mut self,
        place: Destination<'s>,
        value: Value<'_, '_>,
    ) -> Result<(), Error> {
        if self.set.with(place.ty).required() != value.ty.required() {
            let other = if self.set.with(place.ty).to_string() == value.ty.to_string() {
                "another version of "
            } else {
                ""
            };
            return Err(self.wrong(place, &format_args!("{other}{}", value.ty)));
        }
        let Some(value) = value.present() else { return self.null(place) };
        value.expect_depth(place.depth())?;
        let place = self.present(place)?;
        self.copy(place, value.bytes)
    }

    /// Marks an optional as present; returns the place of an enum and its declaration.
    #[inline]
    pub(crate) fn enumeration(
        &mut self,
        place: Destination<'s>,
    ) -> Result<(Destination<'s>, &'s Decl), Error> {
        let place = self.present(place)?;
        match place.ty.kind {
            Kind::Enum(id) => Ok((place, self.set.decl(id))),
            _ => Err(self.wrong(place, &"an enum's variant")),
        }
    }

    #[inline]
    fn index(&mut self, place: Destination<'s>, decl: &Decl, index: usize) -> Result<(), Error> {
        let size = rules::index_size(decl.members.len());
        if place.ty.fixed == 0 {
            return self.out.put_with(size, |slot| rules::store(slot, index as i128));
        }
        rules::store(self.slot(place.at, size), index as i128);
        Ok(())
    }

    /// Writes variant `index` of the enum `decl`, which must have no payload.
    #[inline]
    pub(crate) fn bare_variant(
        &mut self,
        place: Destination<'s>,
        decl: &'s Decl,
        index: usize,
    ) -> Result<(), Error> {
        let variant = &decl.members[index];
        if variant.ty.kind != Kind::Bare {
            let payload = self.set.with(&variant.ty);
            return Err(
                fail!(Value, "expected a payload of {payload}, found none").in_field(&variant.name)
            );
        }
        self.index(place, decl, index)
    }

    /// Writes variant `index` of the enum `decl`, and returns the place of its payload.
    #[inline]
    pub(crate) fn variant(
        &mut self,
        place: Destination<'s>,
        decl: &'s Decl,
        index: usize,
    ) -> Result<Destination<'s>, Error> {
        let variant = &decl.members[index];
        if variant.ty.kind == Kind::Bare {
            return Err(fail!(Value, "expected the variant's name alone, found a payload")
                .in_field(&variant.name));
        }
        self.index(place, decl, index)?;
        self.reserve(&variant.ty, place.inside()?)
    }
}

impl<'s> Destination<'s> {
    #[inline]
    pub(super) fn new(ty: &'s Ty, at: usize, depth: u32) -> Self {
        Self { ty, at, depth: depth as usize }
    }

    /// Returns the levels that the value may have.
    #[inline]
    pub(crate) fn depth(self) -> u32 {
        self.depth as u32
    }

    /// Returns the levels left inside a tuple, list, map or payload here.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn inside(self) -> Result<u32, Error> {
        self.depth().checked_sub(1).ok_or_else(Error::too_deep)
    }
}

/// Returns the index of a field or variant, which `noun` names.
pub(crate) fn find(decl: &Decl, noun: &str, name: &str) -> Result<usize, Error> {
    decl.find_quickly(name.as_bytes()).ok_or_else(|| unknown(decl, noun, name))
}

/// Returns the error for a field or variant that `decl` lacks.
#[cold]
pub(crate) fn unknown(decl: &Decl, noun: &str, name: &str) -> Error {
    let (shown, hint) = (Name(name).to_string(), did_you_mean(name, decl.names()));
    fail!(Value, "{} has no {noun} `{}`{hint}", decl.name, Shortened(&shown))
}

/// Unlike a cast, this keeps the bits of a NaN.
#[inline]
#[must_use]
pub fn widen(value: f32) -> f64 {
    if !value.is_nan() {
        return value.into();
    }
    let bits = u64::from(value.to_bits());
    f64::from_bits((bits >> 31 << 63) | (0x7FF << 52) | ((bits & 0x7F_FFFF) << 29))
}
