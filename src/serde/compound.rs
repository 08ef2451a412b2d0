//! Serde's sequences, structs and maps, as open frames.

use ::serde::ser::{self, Serialize};

use super::error::Failure;
use super::ser::{Forms, Step, in_variant, index_of, is_named, write};
use crate::dynamic::frames::{ListFrame, MapFrame, TupleFrame, unpaired};
use crate::dynamic::sink::{self, Sink};
use crate::error::{Error, fail};
use crate::schema::model::{Kind, Member, Ty};
use crate::wire::{raw, validated};

pub(super) struct Compound<'a, 's, 'o, F> {
    pub(super) sink: &'a mut Sink<'s, 'o>,
    pub(super) forms: &'a Forms,
    pub(super) frame: F,
    /// The variant whose payload this is, for the path of an error.
    pub(super) variant: Option<&'static str>,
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
    fn element(&mut self, value: &(impl Serialize + ?Sized)) -> Step {
        let Self { sink, forms, frame, variant } = self;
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
    fn finish(mut self) -> Step {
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
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Step {
        let place = self.frame.next(self.sink);
        place
            .and_then(|place| write(value, self.sink, place, self.forms))
            .map_err(|error| error.in_item(self.frame.count - 1).into())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn end(self) -> Step {
        Ok(self.frame.finish(self.sink)?)
    }
}

impl<'s> Compound<'_, 's, '_, TupleFrame<'s>> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn field(
        &mut self,
        name: &'static str,
        value: &(impl Serialize + ?Sized),
    ) -> Result<(), Error> {
        let member = match self.frame.expected() {
            Some(member) if is_named(member, name) => {
                self.frame.take(self.sink, self.frame.next)?
            }
            _ => take_by_name(&mut self.frame, self.sink, name)?,
        };
        let place = self.frame.place(self.sink, member);
        write(value, self.sink, place, self.forms).map_err(|error| error.in_field(name))
    }
}

#[inline(never)]
fn take_by_name<'s>(
    frame: &mut TupleFrame<'s>,
    sink: &mut Sink<'s, '_>,
    name: &'static str,
) -> Result<&'s Member, Error> {
    let index = index_of(frame.decl, frame.next, "field", name)?;
    frame.take(sink, index).map_err(|error| error.in_field(name))
}

macro_rules! sequences {
    ($($name:ident $method:ident;)*) => {$(
        impl<'s> ser::$name for Compound<'_, 's, '_, Sequence<'s>> {
            type Ok = ();
            type Error = Failure;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Step {
                self.element(value)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn end(self) -> Step {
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
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Step {
                self.field(name, value).map_err(|error| in_variant(error, self.variant))
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn end(mut self) -> Step {
                self.frame.finish(self.sink).map_err(|error| in_variant(error, self.variant))
            }
        }
    )*};
}
structures!(SerializeStruct SerializeStructVariant);

impl<'s> ser::SerializeMap for Compound<'_, 's, '_, Keyed<'s>> {
    type Ok = ();
    type Error = Failure;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, name: &T) -> Step {
        const TEXT: &Ty = &Ty::leaf(Kind::String);
        match &mut self.frame {
            Keyed::Map(map) => {
                map.key(self.sink, |sink, place| write(name, sink, place, self.forms))?
            }
            Keyed::Tuple { frame, key, .. } => {
                let find = |name: &str| {
                    frame.find(name).map_or_else(|| sink::find(frame.decl, "field", name), Ok)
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
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Step {
        let write = |sink: &mut Sink<'s, '_>, place| write(value, sink, place, self.forms);
        Ok(match &mut self.frame {
            Keyed::Map(map) => map.value(self.sink, write),
            Keyed::Tuple { frame, key, .. } => {
                frame.fill(self.sink, key.take().ok_or_else(unpaired)?, write)
            }
        }?)
    }

    #[inline]
    fn end(self) -> Step {
        Ok(match self.frame {
            Keyed::Map(map) => map.finish(self.sink),
            Keyed::Tuple { mut frame, was_gathered, .. } => {
                self.forms.gathered.set(was_gathered);
                frame.finish(self.sink)
            }
        }?)
    }
}
