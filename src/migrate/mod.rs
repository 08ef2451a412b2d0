//! Turning blobs of one version of a schema into blobs of another.

mod plan;

use self::plan::{Mapping, Plan, Step};
use crate::dynamic::sink::{Place, Sink};
use crate::dynamic::{Data, Value};
use crate::error::Error;
use crate::schema::Schema;
use crate::schema::model::Kind;
use crate::wire::blob::Blob;
use crate::wire::not_validated;

/// The explicit way from one version of a schema to another: planned once, by
/// field name, and applied blob to blob.
///
/// Its steps are lossless: reordering fields or variants, adding an optional
/// field or a variant, making a type optional, and widening a number.
///
/// ```
/// use tuplewire::dynamic::Builder;
/// use tuplewire::{Blob, ErrorKind, Migration, Registry};
///
/// let old = Registry::from_text("tuple T { n: u8 }")?.schema("T")?;
/// let new = Registry::from_text("tuple T { note: string?, n: u32 }")?.schema("T")?;
///
/// let (mut blob, mut migrated) = (Vec::new(), Vec::new());
/// Builder::new(&old).pack_into(&mut blob, |root| root.tuple(|t| t.set("n", 7)))?;
/// Migration::new(&old, &new)?.migrate_into(Blob::parse(&blob)?, &mut migrated)?;
/// assert_eq!(new.view(&migrated)?.field("n").and_then(|n| n.as_u64()), Some(7));
///
/// assert_eq!(Migration::new(&new, &old).unwrap_err().kind(), ErrorKind::Incompatible);
/// # Ok::<(), tuplewire::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Migration {
    from: Schema,
    to: Schema,
    plan: Plan,
}

impl Migration {
    /// Plans the way from the sender's schema to the reader's.
    ///
    /// # Errors
    /// Fails with [`ErrorKind::Incompatible`](crate::ErrorKind::Incompatible),
    /// naming every such field, if data would be lost or invented.
    pub fn new(from: &Schema, to: &Schema) -> Result<Self, Error> {
        Ok(Self { plan: Plan::new(from, to, false)?, from: from.clone(), to: to.clone() })
    }

    /// As [`new`](Migration::new), but drops the fields that `to` does not have,
    /// as an old consumer of a new producer must.
    ///
    /// # Errors
    /// As `new`, for every other loss.
    pub fn dropping_unknown(from: &Schema, to: &Schema) -> Result<Self, Error> {
        Ok(Self { plan: Plan::new(from, to, true)?, from: from.clone(), to: to.clone() })
    }

    /// Validates a blob of the sender's schema, and appends one of the reader's to `buffer`.
    ///
    /// A batch gives a batch, an embedded schema the reader's, and a blob with a
    /// checksum one with a checksum. Parts whose type is unchanged are copied whole.
    ///
    /// # Errors
    /// Fails if the blob is damaged or of another schema, or the result passes
    /// the blob's limits. `buffer` is then as it was.
    pub fn migrate_into(&self, blob: Blob<'_>, buffer: &mut Vec<u8>) -> Result<(), Error> {
        Sink::convert((&self.from, &self.to), blob, buffer, |sink, place, value| {
            self.apply(&self.plan.root, sink, place, value)
        })
    }

    fn apply<'s>(
        &self,
        step: &Step,
        sink: &mut Sink<'s, '_>,
        place: Place<'s>,
        value: Value<'_, '_>,
    ) -> Result<(), Error> {
        match (step, value.ty.ty.kind) {
            (Step::Copy, _) => sink.copy(place, value.bytes),
            (Step::Optional(inner), _) => match value.present() {
                Some(value) => {
                    sink.present(place).and_then(|place| self.apply(inner, sink, place, value))
                }
                None => sink.null(place),
            },
            (Step::Widen, _) => widen(sink, place, value),
            (Step::Elements(inner), Kind::List(element) | Kind::Array(element, _)) => {
                let mut list = sink.list(place, "a list")?;
                for item in value.items(element) {
                    list.fill(sink, |sink, place| self.apply(inner, sink, place, item))?;
                }
                list.finish(sink)
            }
            (Step::Entries(steps), Kind::Map(entry)) => {
                let mut map = sink.map(place, "a map")?;
                for (key, value) in value.entries(entry) {
                    map.key(sink, |sink, place| self.apply(&steps[0], sink, place, key))?;
                    map.value(sink, |sink, place| self.apply(&steps[1], sink, place, value))?;
                }
                map.finish(sink)
            }
            (&Step::Members(mapping), Kind::Tuple(id)) => {
                let (source, mut tuple) = (value.ty.set.decl(id), sink.tuple(place, "a tuple")?);
                for (index, mapping) in self.plan.mappings[mapping].iter().enumerate() {
                    tuple.fill(sink, index, |sink, place| match mapping {
                        Some(Mapping { other, step }) => self.apply(
                            step,
                            sink,
                            place,
                            value.member(&source.members[*other], source.shape),
                        ),
                        None => sink.null(place),
                    })?;
                }
                tuple.finish(sink)
            }
            (&Step::Members(mapping), Kind::Enum(id)) => {
                let ((index, _, payload), (place, decl)) =
                    (value.variant(id), sink.enumeration(place)?);
                let Some(Mapping { other, step }) = &self.plan.mappings[mapping][index] else {
                    not_validated()
                };
                match payload {
                    Some(payload) => sink
                        .variant(place, decl, *other)
                        .and_then(|place| self.apply(step, sink, place, payload)),
                    None => sink.bare_variant(place, decl, *other),
                }
            }
            _ => not_validated(),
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
