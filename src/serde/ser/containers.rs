//! Serde's sequences, structs and maps, as open frames.
//!
//! Invariant: a frame in which a write has failed takes no other, and does not end. It has a
//! place that is half filled, and a `Serialize` is free to ignore the error.

use ::serde::ser::{self, Serialize};

use super::{Forms, in_variant, index_of, is_named, write};
use crate::dynamic::writer::containers::{ListFrame, MapFrame, TupleFrame, unpaired};
use crate::dynamic::writer::{self, Sink};
use crate::error::{Error, fail};
use crate::schema::model::{Kind, Member, Ty};
use crate::serde::error::Failure;
use crate::serde::std_time::TimeFrame;
use crate::wire::{raw, validated};

pub(super) struct Compound<'a, 's, 'o, F> {
    pub(super) sink: &'a mut Sink<'s, 'o>,
    pub(super) forms: &'a Forms,
    pub(super) frame: F,
    /// The variant whose payload this is, for the path of an error.
    pub(super) variant: Option<&'static str>,
    pub(super) state: State<'s>,
}

pub(super) enum State<'s> {
    Open,
    /// The struct is a time, and its frame is closed.
    Time(TimeFrame<'s>),
    Failed(Error),
}

impl<F> Compound<'_, '_, '_, F> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn step(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        self.expect_whole()?;
        write(self).map_err(|failure| self.fail(failure.0))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn expect_whole(&self) -> Result<(), Failure> {
        match &self.state {
            State::Failed(error) => Err(copy(error).into()),
            _ => Ok(()),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn fail(&mut self, error: Error) -> Failure {
        self.state = State::Failed(copy(&error));
        error.into()
    }
}

/// Copies an error that is on its way out.
#[cold]
#[inline(never)]
fn copy(error: &Error) -> Error {
    let path = error.path();
    let dot = if path.is_empty() || path.starts_with('[') { "" } else { "." };
    Error::new(error.kind(), format_args!("{}", error.message())).under(path).under(dot)
}

pub(super) enum Sequence<'s> {
    List(ListFrame<'s>),
    /// A Rust tuple, by position.
    Tuple(TupleFrame<'s>),
}

pub(super) enum Keyed<'s> {
    Map(MapFrame<'s>),
    Tuple { frame: TupleFrame<'s>, key: Option<usize>, was_gathered: bool },
}

impl<'s> Compound<'_, 's, '_, Sequence<'s>> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn element(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), Failure> {
        let Self { sink, forms, frame, variant, .. } = self;
        // One call of `write`, so that the element's code stands here once.
        let place = match frame {
            Sequence::List(list) => list.next(sink),

            Sequence::Tuple(tuple) if tuple.next < tuple.decl.members.len() => {
                tuple.field(sink, tuple.next)
            }
            Sequence::Tuple(tuple) => return Err(in_variant(wrong_count(tuple), *variant)),
        };
        place.and_then(|place| write(value, sink, place, forms)).map_err(|error| {
            let error = match frame {
                Sequence::List(list) => error.in_item(list.count - 1),
                Sequence::Tuple(tuple) => error.in_field(&tuple.decl.members[tuple.next - 1].name),
            };
            in_variant(error, *variant)
        })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn finish(mut self) -> Result<(), Failure> {
        self.expect_whole()?;
        match &mut self.frame {
            Sequence::List(list) => list.finish(self.sink),
            Sequence::Tuple(tuple) if tuple.next == tuple.decl.members.len() => {
                tuple.finish(self.sink)
            }
            Sequence::Tuple(tuple) => Err(wrong_count(tuple)),
        }
        .map_err(|error| in_variant(error, self.variant))
    }
}

#[cold]
fn wrong_count(tuple: &TupleFrame<'_>) -> Error {
    let (name, count) = (&tuple.decl.name, tuple.decl.members.len());
    fail!(Value, "expected the {count} fields of {name}, found a Rust tuple of another length")
}

impl<'s> ser::SerializeSeq for Compound<'_, 's, '_, ListFrame<'s>> {
    type Ok = ();
    type Error = Failure;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Failure> {
        self.step(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |Self { sink, forms, frame, .. }| {
                let place = frame.next(sink);
                place
                    .and_then(|place| write(value, sink, place, forms))
                    .map_err(|error| error.in_item(frame.count - 1).into())
            },
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn end(self) -> Result<(), Failure> {
        match self.state {
            State::Failed(error) => Err(error.into()),
            _ => Ok(self.frame.finish(self.sink)?),
        }
    }
}

/// A struct tests its state only for a field that is not the expected one. So a frame
/// that is not open is *closed*: it expects no field.
impl<'s> Compound<'_, 's, '_, TupleFrame<'s>> {
    pub(super) fn close(&mut self) {
        self.frame.next = usize::MAX;
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn field(
        &mut self,
        name: &'static str,
        value: &(impl Serialize + ?Sized),
    ) -> Result<(), Failure> {
        let member = match self.frame.expected() {
            Some(member) if is_named(member, name) => {
                self.frame.next += 1;
                member
            }
            _ => self.unexpected(name).map_err(|error| self.fail_in(None, error))?,
        };
        let place = self.frame.place(self.sink, member);
        write(value, self.sink, place, self.forms).map_err(|error| self.fail_in(Some(name), error))
    }

    #[cold]
    #[inline(never)]
    fn unexpected(&mut self, name: &'static str) -> Result<&'s Member, Error> {
        match &mut self.state {
            State::Open => {
                let index = index_of(self.frame.decl, self.frame.next, "field", name)?;
                self.frame.take(self.sink, index).map_err(|error| error.in_field(name))
            }
            State::Time(time) => time.field(self.sink, name).map(|()| &self.frame.decl.members[0]),
            State::Failed(error) => Err(copy(error)),
        }
    }

    #[cold]
    #[inline(never)]
    fn fail_in(&mut self, field: Option<&'static str>, error: Error) -> Failure {
        if let State::Failed(_) = self.state {
            return error.into();
        }
        self.close();
        self.fail(in_variant(in_variant(error, field).0, self.variant).0)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn finish(self) -> Result<(), Failure> {
        match self.state {
            State::Open if self.frame.is_whole() => self.frame.finish_in_order(self.sink),
            // Only these take the address of a copy, so the usual case copies nothing.
            State::Open => { self.frame }.finish(self.sink),
            State::Time(time) => return Ok({ time }.finish(self.sink)?),
            State::Failed(error) => return Err(error.into()),
        }
        .map_err(|error| in_variant(error, self.variant))
    }
}

macro_rules! sequences {
    ($($name:ident $method:ident;)*) => {$(
        impl<'s> ser::$name for Compound<'_, 's, '_, Sequence<'s>> {
            type Ok = ();
            type Error = Failure;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Failure> {
                self.step(#[cfg_attr(not(debug_assertions), inline(always))] |this| this.element(value))
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn end(self) -> Result<(), Failure> {
                self.finish()
            }
        }
    )*};
}
sequences! {

    SerializeTuple serialize_element;
    SerializeTupleStruct serialize_field;
    SerializeTupleVariant serialize_field;
}

macro_rules! structures {
    ($($name:ident)*) => {$(
        impl<'s> ser::$name for Compound<'_, 's, '_, TupleFrame<'s>> {
            type Ok = ();
            type Error = Failure;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Failure> {
                self.field(name, value)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn end(self) -> Result<(), Failure> {
                self.finish()
            }
        }
    )*};
}
structures!(SerializeStruct SerializeStructVariant);

impl<'s> Compound<'_, 's, '_, Keyed<'s>> {
    #[inline]
    fn key(&mut self, name: &(impl Serialize + ?Sized)) -> Result<(), Failure> {
        const TEXT: &Ty = &Ty::leaf(Kind::String);
        match &mut self.frame {
            Keyed::Map(map) => {
                map.key(self.sink, |sink, place| write(name, sink, place, self.forms))?
            }
            Keyed::Tuple { key: Some(_), .. } => return Err(unpaired().into()),
            Keyed::Tuple { frame, key, .. } => {
                let find = |name: &str| {
                    frame.find(name).map_or_else(|| writer::find(frame.decl, "field", name), Ok)
                };
                *key = Some(self.sink.aside(
                    TEXT,
                    |sink, place| write(name, sink, place, self.forms),
                    |name| find(validated(raw::to_str(name))),
                )?);
            }
        }
        Ok(())
    }

    #[inline]
    fn value(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), Failure> {
        let write = |sink: &mut Sink<'s, '_>, place| write(value, sink, place, self.forms);
        Ok(match &mut self.frame {
            Keyed::Map(map) => map.value(self.sink, write),
            Keyed::Tuple { frame, key, .. } => {
                frame.fill(self.sink, key.take().ok_or_else(unpaired)?, write)
            }
        }?)
    }
}

impl<'s> ser::SerializeMap for Compound<'_, 's, '_, Keyed<'s>> {
    type Ok = ();
    type Error = Failure;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, name: &T) -> Result<(), Failure> {
        self.step(|this| this.key(name))
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Failure> {
        self.step(|this| this.value(value))
    }

    #[inline]
    fn end(self) -> Result<(), Failure> {
        self.expect_whole()?;
        Ok(match self.frame {
            Keyed::Tuple { key: Some(_), .. } => Err(unpaired()),
            Keyed::Map(map) => map.finish(self.sink),
            Keyed::Tuple { mut frame, was_gathered, .. } => {
                self.forms.gathered.set(was_gathered);
                frame.finish(self.sink)
            }
        }?)
    }
}
