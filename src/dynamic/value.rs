//! A validated value, read in place.

use std::fmt;
use std::iter::FusedIterator;

use super::walk;
use crate::error::{Error, fail};
use crate::scalar::time::{Date, TimeUnit};
use crate::scalar::uuid::Uuid;
use crate::schema::model::{Decl, Id, Kind, Member, Position, TypeSet};
use crate::schema::type_ref::TypeRef;
use crate::wire::blob::{BlobKind, Rows};
use crate::wire::blob_writer::Framing;
use crate::wire::elements::Elements;
use crate::wire::table::{Shape, Table};
use crate::wire::{first, raw, rules, validated};

/// A value that borrows its type from a schema (`'s`) and its bytes from a blob (`'b`).
///
/// It has been validated, so nothing here fails or allocates. Two values are
/// equal if their types and bytes are, and so floats by their bits.
#[derive(Clone, Copy)]
pub struct Value<'s, 'b> {
    pub(crate) ty: TypeRef<'s>,
    pub(crate) bytes: &'b [u8],
    /// It has at most this many levels. A whole word, as a load that spans a narrower store and
    /// its padding stalls.
    pub(crate) depth: usize,
}

/// What a [`Value`] holds. An optional that is not null holds what its type does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Data<'s, 'b> {
    /// An optional with no value.
    Null,
    /// A `bool`.
    Bool(bool),
    /// A `u8`, `u16`, `u32` or `u64`.
    Unsigned(u64),
    /// An `i8`, `i16`, `i32` or `i64`.
    Signed(i64),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A `uuid`.
    Uuid(Uuid),
    /// A `date`.
    Date(Date),
    /// A count of the unit since 1970.
    Timestamp(i64, TimeUnit),
    /// A count of the unit.
    Duration(i64, TimeUnit),
    /// The number × 10<sup>scale</sup>, and the scale.
    Decimal(i128, u8),
    /// A `string`.
    String(&'b str),
    /// A `bytes`.
    Bytes(&'b [u8]),
    /// A list or an array.
    List(Items<'s, 'b>),
    /// A map.
    Map(Entries<'s, 'b>),
    /// A tuple.
    Tuple(Fields<'s, 'b>),
    /// An enum's variant, and its payload if it has one.
    Variant(&'s str, Option<Value<'s, 'b>>),
}

impl<'s, 'b> Value<'s, 'b> {
    /// Returns the type.
    #[inline]
    pub fn ty(&self) -> TypeRef<'s> {
        self.ty
    }

    /// Returns the bytes that encode the value.
    #[inline]
    pub fn encoded(&self) -> &'b [u8] {
        self.bytes
    }

    /// Returns the value of an optional unless it is null, and any other as it is.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn present(self) -> Option<Self> {
        match self.ty.ty.kind {
            Kind::Optional(inner) => Some(Self {
                ty: self.ty.set.get(inner),
                bytes: rules::present(self.bytes)?,
                ..self
            }),
            _ => Some(self),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn child(&self, member: &'s Member, bytes: &'b [u8]) -> Self {
        Self { ty: self.ty.set.with(&member.ty), bytes, depth: self.depth.saturating_sub(1) }
    }

    /// For a tuple of `shape`: its field `member`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn member(&self, member: &'s Member, shape: Shape) -> Self {
        self.child(member, validated(member.bytes_in(self.bytes, shape)))
    }

    /// For the enum `id`: the variant's index, the variant, and its payload.
    #[inline]
    pub(crate) fn variant(&self, id: Id) -> (usize, &'s Member, Option<Self>) {
        let variants = &self.ty.set.decl(id).members;
        let (index, payload) = validated(rules::variant(self.bytes, variants.len()));
        let variant = &variants[index];
        (index, variant, (variant.ty.kind != Kind::Bare).then(|| self.child(variant, payload)))
    }

    /// For a list or array of `element`: its elements.
    #[inline]
    pub(crate) fn items(&self, element: Id) -> Items<'s, 'b> {
        Items::new(self.ty.set.get(element), self.bytes, self.depth.saturating_sub(1))
    }

    /// For a map of `entry`: its entries.
    #[inline]
    pub(crate) fn entries(&self, entry: Id) -> Entries<'s, 'b> {
        let entry = self.ty.set.decl(entry);
        Entries {
            map: *self,
            entry,
            elements: validated(Elements::open(self.bytes, entry.entry().size())),
        }
    }

    /// For the tuple `id`: its fields.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn fields(&self, id: Id) -> Fields<'s, 'b> {
        let decl = self.ty.set.decl(id);
        Fields {
            set: self.ty.set,
            depth: self.depth.saturating_sub(1),
            members: decl.members.iter(),
            table: decl.shape.table_of_valid(self.bytes),
        }
    }

    /// Returns what the value holds.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get(&self) -> Data<'s, 'b> {
        let Some(value @ Self { bytes, .. }) = self.present() else { return Data::Null };
        let count = || i64::from_le_bytes(first(bytes));
        match value.ty.ty.kind {
            Kind::Bool => Data::Bool(first(bytes) != [0]),
            Kind::U8 => Data::Unsigned(u8::from_le_bytes(first(bytes)).into()),
            Kind::U16 => Data::Unsigned(u16::from_le_bytes(first(bytes)).into()),
            Kind::U32 => Data::Unsigned(u32::from_le_bytes(first(bytes)).into()),
            Kind::U64 => Data::Unsigned(u64::from_le_bytes(first(bytes))),
            Kind::I8 => Data::Signed(i8::from_le_bytes(first(bytes)).into()),
            Kind::I16 => Data::Signed(i16::from_le_bytes(first(bytes)).into()),
            Kind::I32 => Data::Signed(i32::from_le_bytes(first(bytes)).into()),
            Kind::I64 => Data::Signed(count()),
            Kind::F32 => Data::F32(f32::from_le_bytes(first(bytes))),
            Kind::F64 => Data::F64(f64::from_le_bytes(first(bytes))),
            Kind::Uuid => Data::Uuid(Uuid::from_bytes(first(bytes))),
            Kind::Date => Data::Date(Date::from_days(i32::from_le_bytes(first(bytes)))),
            Kind::Timestamp(unit) => Data::Timestamp(count(), unit),
            Kind::Duration(unit) => Data::Duration(count(), unit),
            Kind::Decimal { scale, .. } => Data::Decimal(rules::signed(bytes), scale),
            Kind::String => Data::String(validated(raw::to_str(bytes))),
            Kind::Bytes => Data::Bytes(bytes),
            Kind::List(element) | Kind::Array(element, _) => Data::List(value.items(element)),
            Kind::Map(entry) => Data::Map(value.entries(entry)),
            Kind::Tuple(id) => Data::Tuple(value.fields(id)),
            Kind::Enum(id) => {
                let (_, variant, payload) = value.variant(id);
                Data::Variant(&variant.name, payload)
            }
            Kind::Optional(_) | Kind::Bare => Data::Null,
        }
    }

    /// Tells whether this is an optional with no value.
    #[inline]
    pub fn is_null(&self) -> bool {
        self.present().is_none()
    }

    /// Returns a tuple's field, or `None` if there is no such field.
    ///
    /// This searches the names each time; a [`Path`](crate::Path) does so once.
    pub fn field(&self, name: &str) -> Option<Self> {
        self.field_at(self.ty.required().decl()?.find(name)?)
    }

    /// Returns a tuple's field by its [index](super::MemberRef::index), in constant time.
    #[inline]
    pub fn field_at(&self, index: usize) -> Option<Self> {
        let tuple = self.present()?;
        let Kind::Tuple(id) = tuple.ty.ty.kind else { return None };
        let decl = self.ty.set.decl(id);
        Some(tuple.member(decl.members.get(index)?, decl.shape))
    }

    /// Returns the [index](super::MemberRef::index) of an enum's variant, or `None` for anything else.
    pub fn variant_index(&self) -> Option<usize> {
        let value = self.present()?;
        let Kind::Enum(id) = value.ty.ty.kind else { return None };
        Some(value.variant(id).0)
    }

    /// Returns a `bool`, or `None` for anything else.
    pub fn as_bool(&self) -> Option<bool> {
        if let Data::Bool(value) = self.get() { Some(value) } else { None }
    }

    /// Returns an integer of any type if it fits, or `None`.
    pub fn as_u64(&self) -> Option<u64> {
        self.integer()?.try_into().ok()
    }

    /// Returns an integer of any type if it fits, or `None`.
    pub fn as_i64(&self) -> Option<i64> {
        self.integer()?.try_into().ok()
    }

    pub(crate) fn integer(&self) -> Option<i128> {
        match self.get() {
            Data::Unsigned(value) => Some(value.into()),
            Data::Signed(value) => Some(value.into()),
            _ => None,
        }
    }

    /// Returns an `f32` or `f64`, or `None` for anything else.
    pub fn as_f64(&self) -> Option<f64> {
        match self.get() {
            Data::F32(value) => Some(value.into()),
            Data::F64(value) => Some(value),
            _ => None,
        }
    }

    /// Returns a `string`, or `None` for anything else.
    #[inline]
    pub fn as_str(&self) -> Option<&'b str> {
        let value = self.present().filter(|value| value.ty.ty.kind == Kind::String)?;
        raw::to_str(value.bytes)
    }

    /// Returns a `bytes`, or `None` for anything else.
    pub fn as_bytes(&self) -> Option<&'b [u8]> {
        if let Data::Bytes(value) = self.get() { Some(value) } else { None }
    }

    /// Appends a tuple or enum to `buffer` as a blob of its own: a header and one copy.
    ///
    /// The blob has no checksum and is within the default limits; a
    /// [`Builder`](super::Builder) that is given the value has options.
    ///
    /// # Errors
    /// Fails for null, for a type with no name, or past a limit.
    pub fn pack_into(&self, buffer: &mut Vec<u8>) -> Result<(), Error> {
        let named = self
            .present()
            .and_then(|value| Some((value, self.ty.set.digest(value.ty.named_id()?)?)));
        let Some((value, digest)) = named else {
            let null = if self.is_null() { "a null " } else { "" };
            return Err(fail!(
                Value,
                "expected a tuple or enum for the root of a blob, found {null}{}",
                self.ty
            ));
        };
        value.expect_depth(Framing::DEFAULT.limits.depth)?;
        Framing::DEFAULT
            .append(buffer, BlobKind::Value, digest.fingerprint(), |out| out.put(value.bytes))
    }

    /// Refuses a value of more than `depth` levels. It takes constant time if the value was
    /// validated within that limit.
    #[inline]
    pub(crate) fn expect_depth(&self, depth: u32) -> Result<(), Error> {
        if self.depth > depth as usize
            && !walk::is_valid(self.ty.set, self.ty.ty, self.bytes, depth)
        {
            return Err(Error::too_deep());
        }
        Ok(())
    }
}

impl PartialEq<Value<'_, '_>> for Value<'_, '_> {
    fn eq(&self, other: &Value<'_, '_>) -> bool {
        self.bytes == other.bytes && self.ty == other.ty
    }
}

impl Eq for Value<'_, '_> {}

impl fmt::Debug for Value<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// The values of a list, an array or a blob. `len` and `nth` take constant time.
#[derive(Clone)]
pub struct Items<'s, 'b> {
    ty: TypeRef<'s>,
    depth: usize,
    elements: Elements<'b>,
    /// The one value of a blob that is no batch.
    only: Option<&'b [u8]>,
}

impl<'s, 'b> Items<'s, 'b> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn new(ty: TypeRef<'s>, bytes: &'b [u8], depth: usize) -> Self {
        Self { ty, depth, elements: Elements::of_valid(bytes, ty.size()), only: None }
    }

    pub(super) fn of_blob(ty: TypeRef<'s>, rows: Rows<'b>, depth: u32) -> Self {
        Self { only: rows.one, ..Self::new(ty, rows.many, depth as usize) }
    }
}

impl<'s, 'b> Iterator for Items<'s, 'b> {
    type Item = Value<'s, 'b>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        let bytes = self.elements.next(self.ty.size()).or_else(|| self.only.take())?;
        Some(Value { ty: self.ty, bytes, depth: self.depth })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.elements.len(self.ty.size()) + usize::from(self.only.is_some());
        (len, Some(len))
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        self.elements.skip(skipped, self.ty.size());
        self.only.take_if(|_| skipped > 0);
        self.next()
    }
}

/// The keys and values of a map, in key order. `len` and `nth` take constant time.
#[derive(Clone)]
pub struct Entries<'s, 'b> {
    map: Value<'s, 'b>,
    entry: &'s Decl,
    elements: Elements<'b>,
}

impl<'s, 'b> Iterator for Entries<'s, 'b> {
    type Item = (Value<'s, 'b>, Value<'s, 'b>);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        let entry = self.entry.entry();
        let (key, value) = validated(entry.split(self.elements.next(entry.size())?));
        Some((
            self.map.child(&self.entry.members[0], key),
            self.map.child(&self.entry.members[1], value),
        ))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.elements.len(self.entry.entry().size());
        (len, Some(len))
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        self.elements.skip(skipped, self.entry.entry().size());
        self.next()
    }
}

/// The names and values of a tuple's fields, in the schema's order.
#[derive(Clone)]
pub struct Fields<'s, 'b> {
    set: &'s TypeSet,
    depth: usize,
    members: std::slice::Iter<'s, Member>,
    table: Table<'b>,
}

impl<'s, 'b> Fields<'s, 'b> {
    /// Takes the next field and its bytes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn next_member(&mut self) -> Option<(&'s Member, &'b [u8])> {
        let member = self.members.next()?;
        let bytes = match member.position {
            Position::Fixed { offset, size } => {
                self.table.content.get(offset as usize..offset as usize + size as usize)
            }
            Position::Variable { .. } => self.table.next_field(),
        };
        Some((member, validated(bytes)))
    }
}

impl<'s, 'b> Iterator for Fields<'s, 'b> {
    type Item = (&'s str, Value<'s, 'b>);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        let (member, bytes) = self.next_member()?;
        Some((&member.name, Value { ty: self.set.with(&member.ty), bytes, depth: self.depth }))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.members.size_hint()
    }
}

macro_rules! iterators {
    ($($name:ident $debug:ident;)*) => {$(
        impl ExactSizeIterator for $name<'_, '_> {}

        impl FusedIterator for $name<'_, '_> {}

        impl fmt::Debug for $name<'_, '_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.$debug().entries(self.clone()).finish()
            }
        }
    )*};
}
iterators!(Items debug_list; Entries debug_map; Fields debug_map;);
