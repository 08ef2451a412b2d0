//! Serde's data model into places.
//!
//! It takes only what the same Rust type can read back, so a float never
//! becomes an integer or a decimal, nor text a number.

mod containers;

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use ::serde::ser::{self, Serialize};

use self::containers::{Compound, Keyed, Sequence, State};
use super::error::Failure;
use super::numbers::Whole;
use super::own_scalars;
use super::std_time::{StdTime, TimeFrame};
use crate::dynamic::writer::containers::{ListFrame, TupleFrame};
use crate::dynamic::writer::{self, Destination, Sink};
use crate::error::Error;
use crate::precision::decimal_fits;
use crate::scalar::duration_text;
use crate::scalar::time::TimeUnit;
use crate::schema::model::{Decl, Kind, Member, Ty};

/// What must be known to keep a value readable under `flatten`, where serde
/// gathers values before it knows their Rust types.
#[derive(Default)]
pub(super) struct Forms {
    /// Inside a tuple that came as a map, as one with `flatten` does.
    pub(super) gathered: Cell<bool>,
    /// Whether the times in there came as integers: one stated form must serve for all.
    counted_times: Cell<Option<bool>>,
    /// Inside one of this crate's scalars, whose bare form fits its place.
    bare: Cell<bool>,
}

#[inline]
pub(super) fn write<'s>(
    value: &(impl Serialize + ?Sized),
    sink: &mut Sink<'s, '_>,
    place: Destination<'s>,
    forms: &Forms,
) -> Result<(), Error> {
    value.serialize(Serializer { sink, place, forms }).map_err(|failure| failure.0)
}

struct Serializer<'a, 's, 'o> {
    sink: &'a mut Sink<'s, 'o>,
    place: Destination<'s>,
    forms: &'a Forms,
}

/// Tells whether `name` is the member's; after the first time, by its address.
#[inline]
pub(super) fn is_named(member: &Member, name: &'static str) -> bool {
    let address = name.as_ptr().addr();
    member.name.len() == name.len()
        && (member.known_name.load(Relaxed) == address || learn_name(member, name))
}

#[cold]
#[inline(never)]
fn learn_name(member: &Member, name: &'static str) -> bool {
    let same = *member.name == *name;
    if same {
        member.known_name.store(name.as_ptr().addr(), Relaxed);
    }
    same
}

/// Returns the index of a field or variant, which is likely `guess`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn index_of(
    decl: &Decl,
    guess: usize,
    noun: &str,
    name: &'static str,
) -> Result<usize, Error> {
    match decl.members.get(guess) {
        Some(member) if is_named(member, name) => Ok(guess),
        _ => writer::find(decl, noun, name),
    }
}

impl<'a, 's, 'o> Serializer<'a, 's, 'o> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn kind(&self) -> Kind {
        self.sink.set.with(self.place.ty).required().ty.kind
    }

    /// Refuses, under `flatten`, what could not be read back there.
    fn ungathered(&self, found: &str) -> Result<(), Failure> {
        if self.forms.gathered.get() {
            return Err(self
                .sink
                .wrong(self.place, &format_args!("{found}, which cannot be packed under `flatten`"))
                .into());
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn note_time(&self, counted: bool) -> Result<(), Failure> {
        let is_time =
            self.forms.gathered.get() && matches!(self.kind(), Kind::Date | Kind::Timestamp(_));
        if is_time && self.forms.counted_times.replace(Some(counted)) == Some(!counted) {
            return self.ungathered("times both as text and as integers");
        }
        Ok(())
    }

    /// Runs `write`, the way for a value that is not of its place's very type.
    ///
    /// That takes this serializer in pieces. Passed whole, it would be built in
    /// memory before the test that makes the call unnecessary.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn unusual<T>(
        self,
        value: T,
        write: impl FnOnce(Self, T) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        #[cold]
        #[inline(never)]
        fn call<'a, 's, 'o, T>(
            (sink, forms): (&'a mut Sink<'s, 'o>, &'a Forms),
            (ty, at): (&'s Ty, usize),
            depth: usize,
            value: T,
            write: impl FnOnce(Serializer<'a, 's, 'o>, T) -> Result<(), Failure>,
        ) -> Result<(), Failure> {
            write(Serializer { sink, place: Destination { ty, at, depth }, forms }, value)
        }
        let Self { sink, place: Destination { ty, at, depth }, forms } = self;
        call((sink, forms), (ty, at), depth, value, write)
    }

    #[inline(never)]
    fn integer(self, value: i128) -> Result<(), Failure> {
        let bare = self.forms.bare.get();
        match self.kind() {
            Kind::Decimal { scale, .. } => {
                Ok(self.sink.decimal(self.place, value, if bare { scale } else { 0 })?)
            }
            Kind::F32 | Kind::F64 => self.whole_float(Whole::signed(value)),
            _ => {
                if !bare {
                    self.note_time(true)?;
                }
                Ok(self.sink.integer(self.place, value)?)
            }
        }
    }

    fn whole_float(self, whole: Whole) -> Result<(), Failure> {
        let same = match self.kind() {
            Kind::F32 => whole.to_f32().map(f64::from),
            _ => whole.to_f64(),
        };
        match same {
            Some(float) => Ok(self.sink.f64(self.place, float)?),
            None => Err(self.sink.wrong(self.place, &"an integer that would need rounding").into()),
        }
    }

    #[inline(never)]
    fn float(self, value: f64) -> Result<(), Failure> {
        let may_be_json = matches!(self.kind(), Kind::F32 | Kind::Decimal { .. });
        let written = self.sink.f64(self.place, value);
        written.map_err(|error| advised(error, may_be_json.then_some(FOR_JSON)))
    }

    #[inline(never)]
    fn text(self, text: &str) -> Result<(), Failure> {
        self.note_time(false)?;
        let kind = self.kind();
        if let Kind::Duration(unit) = kind {
            let count = duration_text::parse(text, unit);
            let count = count.map_err(|found| self.sink.wrong(self.place, &found))?;
            return Ok(self.sink.integer(self.place, count.into())?);
        }
        self.sink.text(self.place, text, None).map_err(|error| {
            // JSON has bytes, the keys of maps, and some numbers as text.
            let may_be_json = error.message().ends_with("found a string");
            advised(error, may_be_json.then_some(FOR_JSON))
        })
    }

    #[inline(never)]
    fn any_unit_variant(self, guess: usize, name: &'static str) -> Result<(), Failure> {
        if self.kind() == Kind::String {
            return ser::Serializer::serialize_str(self, name);
        }
        let (place, decl) = self.sink.enumeration(self.place)?;
        Ok(self.sink.bare_variant(place, decl, index_of(decl, guess, "variant", name)?)?)
    }

    /// Writes the variant's index, and returns a serializer of its payload.
    #[inline]
    fn variant(self, guess: u32, name: &'static str) -> Result<Self, Failure> {
        let (place, decl) = self.sink.enumeration(self.place)?;
        let place =
            self.sink.variant(place, decl, index_of(decl, guess as usize, "variant", name)?)?;
        Ok(Self { place, ..self })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn structure(
        self,
        variant: Option<&'static str>,
    ) -> Result<Compound<'a, 's, 'o, TupleFrame<'s>>, Failure> {
        let tuple = self.sink.tuple(self.place, "a struct").map_err(|error| {
            in_variant(no_variant(error, self.sink, self.place.ty, &[FOR_TAGS]), variant)
        })?;
        Ok(self.open(tuple, variant))
    }

    fn time(
        self,
        time: (StdTime, TimeUnit),
    ) -> Result<Compound<'a, 's, 'o, TupleFrame<'s>>, Failure> {
        let (time, part) = TimeFrame::open(time, self.sink, self.place)?;
        let mut compound = Compound { state: State::Time(time), ..self.open(part, None) };
        compound.close();
        Ok(compound)
    }

    #[inline]
    fn open<F>(self, frame: F, variant: Option<&'static str>) -> Compound<'a, 's, 'o, F> {
        Compound { sink: self.sink, forms: self.forms, frame, variant, state: State::Open }
    }

    /// Opens a list, an array, or `bytes` as a list of `u8`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn list(&mut self) -> Result<ListFrame<'s>, Error> {
        const BYTE: &Ty = &Ty::leaf(Kind::U8);
        let place = self.sink.present(self.place)?;
        match place.ty.kind {
            Kind::Bytes => Ok(self.sink.rows(BYTE, 0)),
            _ => self.sink.list(place, "a sequence"),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn sequence(
        mut self,
        variant: Option<&'static str>,
    ) -> Result<Compound<'a, 's, 'o, Sequence<'s>>, Failure> {
        let frame = match self.kind() {
            Kind::Tuple(_) => {
                self.ungathered("fields with no names")?;
                Sequence::Tuple(self.sink.tuple(self.place, "a sequence")?)
            }
            _ => Sequence::List(self.list().map_err(|error| in_variant(error, variant))?),
        };
        Ok(self.open(frame, variant))
    }
}

const FOR_JSON: &str = "to pack JSON, give its text to `json::Parser`";
const FOR_TAGS: &str = "serde's `tag` and `untagged` hide an enum's variant, so derive `Serialize` \
                        without them, or use the generated type";

#[cold]
fn advised<'a>(error: Error, advice: impl IntoIterator<Item = &'a str>) -> Failure {
    let message = advice.into_iter().fold(error.message().to_owned(), |all, it| all + "; " + it);
    Failure(error.with_message(message))
}

/// Adds `advice` to the refusal of a struct or map, if `ty` is an enum.
#[cold]
#[inline(never)]
fn no_variant(error: Error, sink: &Sink<'_, '_>, ty: &Ty, advice: &[&str]) -> Error {
    match sink.set.with(ty).required().ty.kind {
        Kind::Enum(_) => advised(error, advice.iter().copied()).0,
        _ => error,
    }
}

#[cold]
pub(super) fn in_variant(error: Error, variant: Option<&'static str>) -> Failure {
    Failure(match variant {
        Some(name) => error.in_field(name),
        None => error,
    })
}

macro_rules! numbers {
    ($($method:ident $type:ty, $kind:ident, |$this:ident, $value:ident| $other:expr;)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn $method(self, $value: $type) -> Result<(), Failure> {
            if self.place.ty.kind == Kind::$kind {
                self.sink.store(self.place, $value.to_le_bytes());
                return Ok(());
            }
            self.unusual($value, |$this, $value| $other)
        }
    )*};
}

impl<'a, 's, 'o> ser::Serializer for Serializer<'a, 's, 'o> {
    type Ok = ();
    type Error = Failure;
    type SerializeSeq = Compound<'a, 's, 'o, ListFrame<'s>>;
    type SerializeTuple = Compound<'a, 's, 'o, Sequence<'s>>;
    type SerializeTupleStruct = Self::SerializeTuple;
    type SerializeTupleVariant = Self::SerializeTuple;
    type SerializeMap = Compound<'a, 's, 'o, Keyed<'s>>;
    type SerializeStruct = Compound<'a, 's, 'o, TupleFrame<'s>>;
    type SerializeStructVariant = Self::SerializeStruct;

    #[inline]
    fn is_human_readable(&self) -> bool {
        !self.forms.bare.get()
    }

    numbers! {
        serialize_u8 u8, U8, |this, value| this.integer(value.into());
        serialize_u16 u16, U16, |this, value| this.integer(value.into());
        serialize_u32 u32, U32, |this, value| this.integer(value.into());
        serialize_u64 u64, U64, |this, value| this.integer(value.into());
        serialize_i8 i8, I8, |this, value| this.integer(value.into());
        serialize_i16 i16, I16, |this, value| this.integer(value.into());
        serialize_i32 i32, I32, |this, value| this.integer(value.into());

        serialize_f32 f32, F32, |this, value| Ok(this.sink.f32(this.place, value)?);
        serialize_f64 f64, F64, |this, value| this.float(value);
    }

    /// This is also the bare form of times and of most decimals.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_i64(self, value: i64) -> Result<(), Failure> {
        let fits = match self.place.ty.kind {
            Kind::I64 => true,
            Kind::Timestamp(_) | Kind::Duration(_) => self.forms.bare.get(),
            Kind::Decimal { precision: precision @ ..=18, .. } => {
                self.forms.bare.get() && decimal_fits(value.into(), precision)
            }
            _ => false,
        };
        if fits {
            self.sink.store(self.place, value.to_le_bytes());
            return Ok(());
        }
        self.unusual(value, |this, value| this.integer(value.into()))
    }

    fn serialize_i128(self, value: i128) -> Result<(), Failure> {
        if !self.forms.bare.get() {
            self.ungathered("a 128-bit integer")?;
        }
        self.integer(value)
    }

    fn serialize_u128(self, value: u128) -> Result<(), Failure> {
        match value.try_into() {
            Ok(value) => self.serialize_i128(value),
            Err(_) if matches!(self.kind(), Kind::F32 | Kind::F64) => {
                self.ungathered("a 128-bit integer")?;
                self.whole_float(Whole::Natural(value))
            }
            Err(_) => Err(self
                .sink
                .wrong(self.place, &format_args!("{value}, which is out of range"))
                .into()),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_bool(self, value: bool) -> Result<(), Failure> {
        if self.place.ty.kind == Kind::Bool {
            self.sink.store(self.place, [value.into()]);
            return Ok(());
        }
        self.unusual(value, |this, value| {
            Ok(this.sink.exactly(this.place, Kind::Bool, [value.into()])?)
        })
    }

    fn serialize_char(self, value: char) -> Result<(), Failure> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_str(self, text: &str) -> Result<(), Failure> {
        if self.place.ty.kind == Kind::String {
            return Ok(self.sink.out.put_short(text.as_bytes())?);
        }
        self.unusual(text, Self::text)
    }

    #[inline]
    fn serialize_bytes(self, bytes: &[u8]) -> Result<(), Failure> {
        if self.kind() == Kind::Uuid && !self.forms.bare.get() {
            self.ungathered("a uuid as bytes")?;
        }
        Ok(self.sink.bytes(self.place, bytes)?)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_none(self) -> Result<(), Failure> {
        Ok(self.sink.null(self.place)?)
    }

    /// The inner place is never optional, so `Some(None)` fails rather than come back as `None`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Failure> {
        let place = self.sink.present(self.place)?;
        value.serialize(Self { place, ..self })
    }

    fn serialize_unit(self) -> Result<(), Failure> {
        match self.place.ty.kind {
            Kind::Tuple(id) if self.sink.set.decl(id).members.is_empty() => {
                Ok(self.sink.tuple(self.place, "a unit")?.finish(self.sink)?)
            }
            _ => self.serialize_none(),
        }
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<(), Failure> {
        self.serialize_unit()
    }

    /// If this were inlined, a derived `Serialize` would jump on the variant. Around a call, the
    /// compiler takes the arguments from a table instead.
    #[inline(never)]
    fn serialize_unit_variant(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
    ) -> Result<(), Failure> {
        if let Ty { kind: Kind::Enum(id), fixed: 1, .. } = *self.place.ty
            && let Some(variant) = self.sink.set.decl(id).members.get(index as usize)
            && is_named(variant, name)
        {
            self.sink.store(self.place, [index as u8]);
            return Ok(());
        }
        self.any_unit_variant(index as usize, name)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Result<(), Failure> {
        let (forms, ty) = (self.forms, self.sink.set.with(self.place.ty));
        let bare = own_scalars::is_bare(name, ty)?;
        // Its count would pack as any integer does, but the type could not read that back.
        if !bare
            && own_scalars::is_time(name)
            && matches!(self.kind(), Kind::F32 | Kind::F64 | Kind::Decimal { .. })
        {
            return Err(own_scalars::other_type(name, ty).into());
        }
        forms.bare.set(bare);
        let written = value.serialize(self);
        forms.bare.set(false);
        written
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        value: &T,
    ) -> Result<(), Failure> {
        value
            .serialize(self.variant(index, name)?)
            .map_err(|failure| in_variant(failure.0, Some(name)))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_seq(mut self, _: Option<usize>) -> Result<Self::SerializeSeq, Failure> {
        let frame = self.list()?;
        Ok(self.open(frame, None))
    }

    /// Slices and vectors come this way. The loop needs no state for a caller that ignores an error.
    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(mut self, items: I) -> Result<(), Failure> {
        let (mut list, Self { sink, forms, .. }) = (self.list()?, self);
        for item in items {
            list.fill(
                sink,
                #[cfg_attr(not(debug_assertions), inline(always))]
                |sink, place| write(&item, sink, place, forms),
            )?;
        }
        Ok(list.finish(sink)?)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_tuple(self, _: usize) -> Result<Self::SerializeTuple, Failure> {
        self.sequence(None)
    }

    #[inline]
    fn serialize_tuple_struct(
        self,
        _: &'static str,
        _: usize,
    ) -> Result<Self::SerializeTuple, Failure> {
        self.sequence(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Self::SerializeTuple, Failure> {
        self.variant(index, name)?.sequence(Some(name))
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Result<Self::SerializeMap, Failure> {
        let frame = match self.kind() {
            Kind::Tuple(_) => {
                let frame = self.sink.tuple(self.place, "a map")?;
                Keyed::Tuple { frame, key: None, was_gathered: self.forms.gathered.replace(true) }
            }
            _ => Keyed::Map(self.sink.map(self.place, "a map").map_err(|error| {
                no_variant(error, self.sink, self.place.ty, &[FOR_JSON, FOR_TAGS])
            })?),
        };
        Ok(self.open(frame, None))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_struct(
        self,
        name: &'static str,
        _: usize,
    ) -> Result<Self::SerializeStruct, Failure> {
        if let Some(time) = StdTime::of(name, || self.kind()) {
            return self.time(time);
        }
        self.structure(None)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Self::SerializeStruct, Failure> {
        self.variant(index, name)?.structure(Some(name))
    }
}
