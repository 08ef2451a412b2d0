//! The field serializer: some of a tuple's fields into one opaque field, and back.

use std::ops::Range;

use crate::dynamic::Value;
use crate::dynamic::writer::{Place, Sink};
use crate::error::{Error, fail};
use crate::name::Name;
use crate::schema::Schema;
use crate::schema::diagnostic::did_you_mean;
use crate::schema::model::{Kind, Member, Position};
use crate::wire::blob::{Blob, BlobKind};
use crate::wire::blob_writer::Framing;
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
    to_carrier: Recipe,
    to_packed: Recipe,
    to_wide: Recipe,
}

/// How to make a tuple from the bytes of one or two others, its *sides*.
#[derive(Clone, Debug, Default)]
struct Recipe {
    /// The fixed-size fields, with neighbours joined: a side and a range of its bytes.
    fixed: Vec<(usize, Range<usize>)>,
    /// The variable fields: a side and a number among its own, or `None` for the payload.
    variable: Vec<Option<(usize, usize)>>,
}

impl Recipe {
    /// Takes for each field, in order, its side and its namesake there.
    fn new<'s>(sources: impl Iterator<Item = Option<(usize, &'s Member)>>) -> Self {
        let mut recipe = Self::default();
        for source in sources {
            let (side, at, size) = match source.map(|(side, member)| (side, member.position)) {
                Some((side, Position::Fixed { offset, size })) => {
                    (side, offset as usize, size as usize)
                }
                Some((side, Position::Variable { index })) => {
                    recipe.variable.push(Some((side, index as usize)));
                    continue;
                }
                None => {
                    recipe.variable.push(None);
                    continue;
                }
            };
            match recipe.fixed.last_mut() {
                Some((last, range)) if (*last, range.end) == (side, at) => range.end += size,
                _ => recipe.fixed.push((side, at..at + size)),
            }
        }
        recipe
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write<'s, 'o>(
        &self,
        sides: &[Table<'_>],
        sink: &mut Sink<'s, 'o>,
        place: Place<'s>,
        payload: impl Fn(&mut Sink<'s, 'o>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let tuple = sink.tuple(place, "a tuple")?;
        let mut rest = tuple.fixed_part(sink);
        for (side, range) in &self.fixed {
            let run = &sides[*side].content[range.clone()];
            validated(rest.split_off_mut(..run.len())).copy_from_slice(run);
        }
        for source in &self.variable {
            tuple.start_variable(sink);
            match *source {
                Some((side, index)) => sink.out.put(validated(sides[side].part(index)))?,
                None => payload(sink)?,
            }
        }
        tuple.finish_in_order(sink)
    }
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
        let from_wide = |&source: &usize| Some((0, &wide.decl().members[source]));
        let carried = sources[0].iter().enumerate();
        let homes = homes.iter().flatten();
        Ok(Self {
            wide: wide.clone(),
            carrier: carrier.clone(),
            packed: packed.clone(),
            payload,
            to_carrier: Recipe::new(
                carried
                    .map(|(index, source)| if index == payload { None } else { from_wide(source) }),
            ),
            to_packed: Recipe::new(sources[1].iter().map(from_wide)),
            to_wide: Recipe::new(homes.map(|&(side, index)| {
                Some((side, &[carrier, packed][side].decl().members[index]))
            })),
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
            let sides = [table(&self.wide, wide)];
            self.to_carrier.write(&sides, sink, place, |sink| {
                self.write_payload(sink, &sides, blob.limits.depth)
            })
        })
    }

    fn write_payload<'s>(
        &'s self,
        sink: &mut Sink<'s, '_>,
        sides: &[Table<'_>],
        depth: u32,
    ) -> Result<(), Error> {
        let start =
            Framing::DEFAULT.begin(&mut sink.out, BlobKind::Value, self.packed.fingerprint())?;
        let outer = std::mem::replace(&mut sink.set, &self.packed.set);
        let place = sink.reserve(self.packed.ty().ty, depth)?;
        self.to_packed.write(sides, sink, place, |_| Ok(()))?;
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
            self.to_wide.write(&[carrier, table(&self.packed, packed)], sink, place, |_| Ok(()))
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

#[cfg_attr(not(debug_assertions), inline(always))]
fn table<'b>(schema: &Schema, tuple: Value<'_, 'b>) -> Table<'b> {
    schema.decl().shape.table_of_valid(tuple.bytes)
}
