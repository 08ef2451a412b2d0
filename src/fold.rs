//! The field serializer: some of a tuple's fields into one opaque field, and back.

use crate::dynamic::Value;
use crate::dynamic::sink::{Place, Sink};
use crate::error::{Error, fail};
use crate::name::Name;
use crate::schema::Schema;
use crate::schema::diagnostic::did_you_mean;
use crate::schema::model::{Kind, Member};
use crate::wire::blob::{Blob, BlobKind};
use crate::wire::frame::Framing;
use crate::wire::{offset_in, validated};

/// Packs the fields that a flow does not look at into one `bytes` field, and
/// restores them at the far end. Values move as byte ranges and are never decoded.
///
/// Three tuples take part. Each field of the *wide* one is, by name and type, in
/// exactly one of the other two: the *carrier*, or the *packed* one, a whole blob
/// of which fills the carrier's payload field.
///
/// ```
/// use example_messages::market::{Order, Routed};
/// use tuplewire::{Blob, Fold, Schema, prelude::*};
///
/// let detail = Schema::of::<example_messages::market::Detail>()?;
/// let fold = Fold::new(&Schema::of::<Order>()?, &Schema::of::<Routed>()?, "payload", &detail)?;
///
/// let order = Order { id: 7, ..Order::default() }.pack()?;
/// let (mut routed, mut back) = (Vec::new(), Vec::new());
/// fold.fold_into(Blob::parse(&order)?, &mut routed)?;
/// assert_eq!(Routed::view(&routed)?.id(), 7);
/// fold.unfold_into(Blob::parse(&routed)?, &mut back)?;
/// assert_eq!(back, order);
/// # Ok::<(), tuplewire::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Fold {
    wide: Schema,
    carrier: Schema,
    packed: Schema,
    /// The payload's index in the carrier.
    payload: usize,
    /// For each field of the carrier and of the packed tuple, its index in the wide one.
    sources: [Vec<usize>; 2],
    /// For each field of the wide tuple, which of those two has it, and where.
    homes: Vec<(usize, usize)>,
}

impl Fold {
    /// Matches the fields; `field` is the carrier's payload, of type `bytes`.
    ///
    /// # Errors
    /// Fails, naming every such field, if one has no place, two places or another type.
    pub fn new(
        wide: &Schema,
        carrier: &Schema,
        field: &str,
        packed: &Schema,
    ) -> Result<Self, Error> {
        if let Some(other) = [wide, carrier, packed]
            .iter()
            .find(|schema| !matches!(schema.ty().ty.kind, Kind::Tuple(_)))
        {
            return Err(fail!(Schema, "a fold needs tuples, but {} is an enum", other.name()));
        }
        let payload = payload_index(carrier, field)?;
        let mut problems = Vec::new();
        let mut homes = vec![Vec::new(); wide.decl().members.len()];
        let mut sources = [Vec::new(), Vec::new()];
        for (side, schema) in [carrier, packed].into_iter().enumerate() {
            for (index, (name, ty)) in schema.ty().fields().enumerate() {
                let source = wide.decl().find(name);
                sources[side].push(source.unwrap_or(0));
                if (side, index) == (0, payload) {
                    continue;
                }
                let (shown, here, there) = (Name(name), schema.name(), wide.name());
                let Some(source) = source else {
                    problems.push(format!("`{shown}` of {here} has no place in {there}"));
                    continue;
                };
                homes[source].push((side, index));
                let wide_ty = wide.set.with(&wide.decl().members[source].ty);
                if wide_ty != ty {
                    let other = if wide_ty.to_string() == ty.to_string() {
                        "another version of "
                    } else {
                        ""
                    };
                    problems.push(format!(
                        "`{shown}` is {wide_ty} in {there}, but {other}{ty} in {here}"
                    ));
                }
            }
        }
        for (name, homes) in wide.decl().names().zip(&homes) {
            let (name, wide, carrier, packed) =
                (Name(name), wide.name(), carrier.name(), packed.name());
            match homes.len() {
                0 => problems
                    .push(format!("`{name}` of {wide} has no place in {carrier} or {packed}")),
                1 => {}
                _ => problems.push(format!(
                    "`{name}` of {wide} has two places, in {carrier} and in {packed}"
                )),
            }
        }
        if !problems.is_empty() {
            return Err(fail!(Schema, "cannot fold: {}", problems.join("; ")));
        }
        let homes = homes.into_iter().flatten().collect();
        Ok(Self {
            wide: wide.clone(),
            carrier: carrier.clone(),
            packed: packed.clone(),
            payload,
            sources,
            homes,
        })
    }

    /// Validates a blob of the wide tuple, and appends the carrier's blob to `buffer`.
    ///
    /// A batch gives a batch, an embedded schema the carrier's, and a blob with a
    /// checksum one with a checksum.
    ///
    /// # Errors
    /// Fails if the blob is damaged or of another schema, or the result passes
    /// the blob's limits. `buffer` is then as it was.
    pub fn fold_into(&self, blob: Blob<'_>, buffer: &mut Vec<u8>) -> Result<(), Error> {
        Sink::convert((&self.wide, &self.carrier), blob, buffer, |sink, place, wide| {
            let mut carrier = sink.tuple(place, "a tuple")?;
            for (index, &source) in self.sources[0].iter().enumerate() {
                let place = carrier.field(sink, index)?;
                if index == self.payload {
                    self.write_payload(sink, wide, blob.limits.depth)?;
                } else {
                    sink.copy(place, field(&self.wide, wide, source))?;
                }
            }
            carrier.finish(sink)
        })
    }

    fn write_payload<'s>(
        &'s self,
        sink: &mut Sink<'s, '_>,
        wide: Value<'_, '_>,
        depth: u32,
    ) -> Result<(), Error> {
        let start =
            Framing::DEFAULT.begin(&mut sink.out, BlobKind::Value, self.packed.fingerprint())?;
        let outer = std::mem::replace(&mut sink.set, &self.packed.set);
        let place = sink.reserve(self.packed.ty().ty, depth)?;
        copy_fields(
            sink,
            place,
            self.sources[1].iter().map(|&source| field(&self.wide, wide, source)),
        )?;
        sink.set = outer;
        Framing::DEFAULT.end(&mut sink.out, start)
    }

    /// Validates a blob of the carrier and its payload, and appends the wide blob to `buffer`.
    ///
    /// # Errors
    /// As [`fold_into`](Fold::fold_into). A payload of another schema is a
    /// mismatch, and a damaged one is refused.
    pub fn unfold_into(&self, blob: Blob<'_>, buffer: &mut Vec<u8>) -> Result<(), Error> {
        // The carrier's checksum, if one is required, covers the payload.
        let limits = blob.limits.require_checksum(false);
        Sink::convert((&self.carrier, &self.wide), blob, buffer, |sink, place, carrier| {
            let payload = field(&self.carrier, carrier, self.payload);
            let packed = Blob::parse_with(payload, limits)
                .and_then(|payload| self.packed.view_blob(payload));
            let packed = packed.map_err(|error| {
                let name = &self.carrier.decl().members[self.payload].name;
                let inside = if error.path().is_empty() { "" } else { " as " };
                error
                    .shifted(offset_in(blob.as_bytes(), payload) as u64)
                    .under(inside)
                    .in_field(name)
            })?;
            let sides = [(&self.carrier, carrier), (&self.packed, packed)];
            copy_fields(
                sink,
                place,
                self.homes.iter().map(|&(side, index)| field(sides[side].0, sides[side].1, index)),
            )
        })
    }
}

fn payload_index(carrier: &Schema, field: &str) -> Result<usize, Error> {
    let (decl, name) = (carrier.decl(), Name(field));
    let Some(index) = decl.find(field) else {
        return Err(fail!(
            Schema,
            "{} has no field `{name}`{}",
            decl.name,
            did_you_mean(field, decl.names())
        ));
    };
    let Member { ty, .. } = &decl.members[index];
    if ty.kind != Kind::Bytes {
        return Err(fail!(
            Schema,
            "expected `{name}` of {} to be bytes, found {}",
            decl.name,
            carrier.set.with(ty)
        ));
    }
    Ok(index)
}

#[inline(always)]
fn field<'b>(schema: &Schema, tuple: Value<'_, 'b>, index: usize) -> &'b [u8] {
    let decl = schema.decl();
    validated(decl.members[index].bytes_in(tuple.bytes, decl.shape))
}

/// Writes a tuple from the encodings of all its fields.
#[inline(always)]
fn copy_fields<'s, 'b>(
    sink: &mut Sink<'s, '_>,
    place: Place<'s>,
    fields: impl Iterator<Item = &'b [u8]>,
) -> Result<(), Error> {
    let mut tuple = sink.tuple(place, "a tuple")?;
    for (index, bytes) in fields.enumerate() {
        let place = tuple.field(sink, index)?;
        sink.copy(place, bytes)?;
    }
    tuple.finish(sink)
}
