//! The field serializer: some of a tuple's fields into one opaque field, and back.

use crate::dynamic::Value;
use crate::dynamic::splice::{Fields, Splice};
use crate::dynamic::writer::{Sink, with_ends};
use crate::error::{Error, fail};
use crate::name::Name;
use crate::schema::Schema;
use crate::schema::diagnostic::did_you_mean;
use crate::schema::model::{Kind, Member};
use crate::wire::blob::{Blob, BlobKind};
use crate::wire::blob_writer::Framing;
use crate::wire::raw::Out;
use crate::wire::table::Table;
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
    /// How the carrier and the packed tuple come from the wide one, and that from both.
    to_carrier: Fields,
    to_packed: Fields,
    to_wide: Fields,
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
            for (index, field) in schema.decl().members.iter().enumerate() {
                let (name, ty) = (&*field.name, schema.set.with(&field.ty));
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
        let [mut to_carrier, mut to_packed, mut to_wide] = <[Fields; 3]>::default();
        for (index, &source) in sources[0].iter().enumerate() {
            match index == payload {
                true => to_carrier.hole(),
                false => to_carrier.copy(0, &wide.decl().members[source]),
            }
        }
        for &source in &sources[1] {
            to_packed.copy(0, &wide.decl().members[source]);
        }
        for &(side, index) in homes.iter().flatten() {
            to_wide.copy(side, &[carrier, packed][side].decl().members[index]);
        }
        let [wide, carrier, packed] = [wide, carrier, packed].map(Schema::clone);
        Ok(Self { wide, carrier, packed, payload, to_carrier, to_packed, to_wide })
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
        convert((&self.wide, &self.carrier), blob, buffer, |splice, wide| {
            let sides = [table(&self.wide, wide)];
            splice.fields(&self.to_carrier, &sides, wide.depth as u32, |splice| {
                let (kind, fingerprint) = (BlobKind::Value, self.packed.fingerprint());
                let start = Framing::DEFAULT.begin(&mut splice.out, kind, fingerprint)?;
                splice.fields(&self.to_packed, &sides, wide.depth as u32, |_| Ok(()))?;
                Framing::DEFAULT.end(&mut splice.out, start)
            })
        })
    }

    /// Validates a blob of the carrier and its payload, and appends the wide blob to `buffer`.
    ///
    /// # Errors
    /// As [`fold_into`](Fold::fold_into). A payload of another schema is a
    /// mismatch, and a damaged one is refused.
    pub fn unfold_into(&self, blob: Blob<'_>, buffer: &mut Vec<u8>) -> Result<(), Error> {
        // The carrier's checksum, if one is required, covers the payload.
        let limits = blob.limits.require_checksum(false);
        convert((&self.carrier, &self.wide), blob, buffer, |splice, carrier| {
            let payload = validated(carrier.field_at(self.payload)).bytes;
            let carrier = table(&self.carrier, carrier);
            let packed = self.packed.view_within(payload, limits).map_err(|error| {
                let name = &self.carrier.decl().members[self.payload].name;
                let inside = if error.path().is_empty() { "" } else { " as " };
                error
                    .shifted(offset_in(blob.as_bytes(), payload) as u64)
                    .under(inside)
                    .in_field(name)
            })?;
            let sides = [carrier, table(&self.packed, packed)];
            splice.fields(&self.to_wide, &sides, packed.depth as u32, |_| Ok(()))
        })
    }
}

/// Validates `blob`, and appends one of `to` like it, in which `row` has turned each value of `from`.
#[inline]
fn convert(
    (from, to): (&Schema, &Schema),
    blob: Blob<'_>,
    buffer: &mut Vec<u8>,
    row: impl Fn(&mut Splice<'_, '_>, Value<'_, '_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let (framing, values) = (Framing::of(blob), from.views_blob(blob)?);
    if blob.kind() == BlobKind::Schema {
        return Sink::schema(to, framing, buffer);
    }
    with_ends(|ends| {
        let out = Out::vec(buffer, framing.room());
        let mut splice = Splice { out, set: &from.set, recipes: &[], ends, others: 0 };
        let start = framing.begin(&mut splice.out, blob.kind(), to.fingerprint())?;
        let (body, is_batch) = (splice.out.len(), blob.kind() == BlobKind::Batch);
        for (index, value) in values.enumerate() {
            let in_row = |error: Error| if is_batch { error.in_item(index) } else { error };
            row(&mut splice, value).map_err(|error| in_row(error).under(from.name()))?;
            if is_batch && to.ty().size().is_none() {
                splice.note_end(body);
            }
        }
        splice.end_table(body, 0)?;
        framing.finish(&mut splice.out, start).map(drop)
    })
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

#[cfg_attr(not(debug_assertions), inline(always))]
fn table<'b>(schema: &Schema, tuple: Value<'_, 'b>) -> Table<'b> {
    schema.decl().shape.table_of_valid(tuple.bytes)
}
