//! Following a plan, value by value.

use super::plan::{Conversion, Mapping};
use crate::dynamic::writer::{Place, Sink};
use crate::dynamic::{Data, Value};
use crate::error::{Error, fail};
use crate::schema::model::{Id, Kind};
use crate::wire::not_validated;

/// The migration of one blob.
pub(super) struct Run<'p> {
    pub(super) mappings: &'p [Vec<Mapping>],
    /// How many variants have become an `@other` one.
    pub(super) others: u64,
}

impl Run<'_> {
    pub(super) fn apply<'s>(
        &mut self,
        step: &Conversion,
        sink: &mut Sink<'s, '_>,
        place: Place<'s>,
        value: Value<'_, '_>,
    ) -> Result<(), Error> {
        match (step, value.ty.ty.kind) {
            (Conversion::Copy, _) => sink.copy(place, value.bytes),
            (Conversion::Optional(inner), _) => match value.present() {
                Some(value) => {
                    sink.present(place).and_then(|place| self.apply(inner, sink, place, value))
                }
                None => sink.null(place),
            },
            (Conversion::Widen, _) => widen(sink, place, value),
            (Conversion::Elements(inner), Kind::List(element) | Kind::Array(element, _)) => {
                let mut list = sink.list(place, "a list")?;
                for item in value.items(element) {
                    list.fill(sink, |sink, place| self.apply(inner, sink, place, item))?;
                }
                list.finish(sink)
            }
            (Conversion::Entries(steps), Kind::Map(entry)) => {
                let mut map = sink.map(place, "a map")?;
                for (key, value) in value.entries(entry) {
                    map.key(sink, |sink, place| self.apply(&steps[0], sink, place, key))?;
                    map.value(sink, |sink, place| self.apply(&steps[1], sink, place, value))?;
                }
                map.finish(sink)
            }
            (&Conversion::Members(pair), Kind::Tuple(id)) => {
                let (sender, mut tuple) = (value.ty.set.decl(id), sink.tuple(place, "a tuple")?);
                let fields = self.mappings[pair].iter().zip(&tuple.decl.members);
                for (index, (mapping, field)) in fields.enumerate() {
                    tuple.fill(sink, index, |sink, place| match mapping {
                        Mapping::Member(source, step) => {
                            let value = value.member(&sender.members[*source], sender.shape);
                            self.apply(step, sink, place, value)
                        }
                        Mapping::Absent => sink.absent(place, field),
                    })?;
                }
                tuple.finish(sink)
            }
            (&Conversion::Members(pair), Kind::Enum(id)) => {
                self.variant(pair, sink, place, (value, id))
            }
            _ => not_validated(),
        }
    }

    fn variant<'s>(
        &mut self,
        pair: usize,
        sink: &mut Sink<'s, '_>,
        place: Place<'s>,
        (value, id): (Value<'_, '_>, Id),
    ) -> Result<(), Error> {
        let ((index, sent, payload), (place, reader)) =
            (value.variant(id), sink.enumeration(place)?);
        match (&self.mappings[pair][index], payload, reader.other) {
            (Mapping::Member(target, _), None, _) => sink.bare_variant(place, reader, *target),
            (Mapping::Member(target, step), Some(payload), _) => {
                let place = sink.variant(place, reader, *target)?;
                self.apply(step, sink, place, payload).map_err(|error| error.in_field(&sent.name))
            }
            (Mapping::Absent, _, Some(other)) => {
                self.others += 1;
                sink.bare_variant(place, reader, other as usize)
            }
            (Mapping::Absent, _, None) => Err(fail!(
                Incompatible,
                "cannot migrate this value: the reader's {} has no such variant, and no `@other` one",
                reader.name
            )
            .in_field(&sent.name)),
        }
    }
}

/// The plan has made sure that the new type holds every value of the old.
fn widen<'s>(sink: &mut Sink<'s, '_>, place: Place<'s>, value: Value<'_, '_>) -> Result<(), Error> {
    match (value.get(), value.integer()) {
        (Data::F32(number), _) => sink.f32(place, number),
        (Data::Decimal(mantissa, scale), _) => sink.decimal(place, mantissa, scale),
        (_, Some(number)) if matches!(place.ty.kind, Kind::F32 | Kind::F64) => {
            sink.f64(place, number as f64)
        }
        (_, Some(number)) => sink.integer(place, number),
        _ => not_validated(),
    }
}
