//! The insides of lists, tuples, maps and enums, as serde's visitors take them.

use std::slice;

use ::serde::de::value::StrDeserializer;
use ::serde::de::{self, DeserializeSeed, Deserializer as _, Visitor};

use super::de::Deserializer;
use super::error::Failure;
use super::guess::{Attempt, Guess};
use crate::dynamic::{self, Items, Value};
use crate::error::fail;
use crate::schema::model::{Id, Member};
use crate::wire::table::Table;
use crate::wire::validated;

#[cold]
fn left_over(count: usize) -> Failure {
    fail!(Value, "the Rust type leaves {count} of the values unread").into()
}

#[cold]
fn unpaired() -> Failure {
    dynamic::frames::unpaired().into()
}

pub(super) struct Elements<'a, 'b> {
    items: Items<'a, 'b>,
    attempt: &'a Attempt,
    taken: usize,
}

impl<'a, 'b> Elements<'a, 'b> {
    #[inline(always)]
    pub(super) fn visit<V: Visitor<'b>>(
        items: Items<'a, 'b>,
        attempt: &'a Attempt,
        visitor: V,
    ) -> Result<V::Value, Failure> {
        let mut elements = Self { items, attempt, taken: 0 };
        let value = visitor.visit_seq(&mut elements)?;
        if elements.items.next().is_some() {
            Err(left_over(1 + elements.items.len()))
        } else {
            Ok(value)
        }
    }
}

impl<'b> de::SeqAccess<'b> for Elements<'_, 'b> {
    type Error = Failure;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'b>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Failure> {
        let Some(item) = self.items.next() else { return Ok(None) };
        self.taken += 1;
        match seed.deserialize(Deserializer::new(item, self.attempt)) {
            Ok(value) => Ok(Some(value)),
            Err(failure) => Err(failure.0.in_item(self.taken - 1).into()),
        }
    }

    #[inline(always)]
    fn size_hint(&self) -> Option<usize> {
        Some(self.items.len())
    }
}

/// A tuple's fields in order, with its table read once.
pub(super) struct InOrder<'a, 'b> {
    tuple: Deserializer<'a, 'b>,
    members: slice::Iter<'a, Member>,
    table: Table<'b>,
}

impl<'a, 'b> InOrder<'a, 'b> {
    #[inline(always)]
    fn new(tuple: Deserializer<'a, 'b>, id: Id) -> Self {
        let decl = tuple.value.ty.set.decl(id);
        Self {
            tuple,
            members: decl.members.iter(),
            table: validated(decl.shape.table(tuple.value.bytes).ok()),
        }
    }

    #[inline(always)]
    pub(super) fn visit<V: Visitor<'b>>(
        tuple: Deserializer<'a, 'b>,
        id: Id,
        visitor: V,
    ) -> Result<V::Value, Failure> {
        let mut fields = Self::new(tuple, id);
        let value = visitor.visit_seq(&mut fields)?;
        if fields.members.len() > 0 { Err(left_over(fields.members.len())) } else { Ok(value) }
    }

    #[inline(always)]
    fn next(&mut self) -> Option<(&'a Member, Value<'a, 'b>)> {
        let member = self.members.next()?;
        let bytes = match member.ty.size() {
            Some(size) => {
                self.table.content.get(member.place as usize..member.place as usize + size)
            }
            None => self.table.next_field(),
        };
        Some((member, self.tuple.value.child(member, validated(bytes))))
    }

    #[inline(always)]
    fn read<S: DeserializeSeed<'b>>(
        &self,
        (member, value): (&Member, Value<'a, 'b>),
        seed: S,
    ) -> Result<S::Value, Failure> {
        let attempt = self.tuple.attempt;
        seed.deserialize(Deserializer::new(value, attempt)).map_err(|failure| {
            if value.is_null() {
                attempt.refuse_null(member);
            }
            failure.0.in_field(&member.name).into()
        })
    }
}

impl<'b> de::SeqAccess<'b> for InOrder<'_, 'b> {
    type Error = Failure;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'b>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Failure> {
        let Some(field) = self.next() else { return Ok(None) };
        self.read(field, seed).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.members.len())
    }
}

/// A tuple's fields by name.
pub(super) struct Named<'a, 'b> {
    fields: InOrder<'a, 'b>,
    /// The names that the Rust type knows, if it has told.
    wanted: Option<&'static [&'static str]>,
    pending: Option<(&'a Member, Value<'a, 'b>)>,
}

impl<'a, 'b> Named<'a, 'b> {
    pub(super) fn new(
        tuple: Deserializer<'a, 'b>,
        id: Id,
        wanted: Option<&'static [&'static str]>,
    ) -> Self {
        Self { fields: InOrder::new(tuple, id), wanted, pending: None }
    }

    /// A null may stand for a field that the Rust type lacks or has skipped.
    fn wants_null(&self, member: &Member) -> bool {
        let attempt = self.fields.tuple.attempt;
        !attempt.has_refused(member)
            && self.wanted.map_or_else(
                || attempt.guess(Guess::NullsAreWanted),
                |names| names.contains(&&*member.name),
            )
    }

    fn advance(&mut self) -> Option<&'a str> {
        self.pending = loop {
            match self.fields.next() {
                Some((member, value)) if value.is_null() && !self.wants_null(member) => {}
                field => break field,
            }
        };
        self.pending.map(|(member, _)| &*member.name)
    }
}

impl<'b> de::MapAccess<'b> for Named<'_, 'b> {
    type Error = Failure;

    fn next_key_seed<S: DeserializeSeed<'b>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Failure> {
        self.advance().map(|name| seed.deserialize(StrDeserializer::new(name))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'b>>(&mut self, seed: S) -> Result<S::Value, Failure> {
        self.fields.read(self.pending.take().ok_or_else(unpaired)?, seed)
    }
}

pub(super) struct Entries<'a, 'b> {
    entries: dynamic::Entries<'a, 'b>,
    attempt: &'a Attempt,
    pending: Option<Value<'a, 'b>>,
    taken: usize,
}

impl<'a, 'b> Entries<'a, 'b> {
    #[inline]
    pub(super) fn new(entries: dynamic::Entries<'a, 'b>, attempt: &'a Attempt) -> Self {
        Self { entries, attempt, pending: None, taken: 0 }
    }

    #[inline(always)]
    fn read<S: DeserializeSeed<'b>>(
        &self,
        side: &str,
        value: Value<'a, 'b>,
        seed: S,
    ) -> Result<S::Value, Failure> {
        let read = seed.deserialize(Deserializer::new(value, self.attempt));
        read.map_err(|failure| failure.0.in_field(side).in_item(self.taken - 1).into())
    }
}

impl<'b> de::MapAccess<'b> for Entries<'_, 'b> {
    type Error = Failure;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'b>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Failure> {
        let Some((key, value)) = self.entries.next() else { return Ok(None) };
        (self.pending, self.taken) = (Some(value), self.taken + 1);
        self.read("key", key, seed).map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'b>>(&mut self, seed: S) -> Result<S::Value, Failure> {
        let value = self.pending.take().ok_or_else(unpaired)?;
        self.read("value", value, seed)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.entries.len())
    }
}

/// An enum's variant; also, as in JSON, a map of its name to its payload.
pub(super) struct Variant<'a, 'b> {
    name: &'a str,
    payload: Option<Value<'a, 'b>>,
    attempt: &'a Attempt,
}

impl<'a, 'b> Variant<'a, 'b> {
    #[inline]
    pub(super) fn new(name: &'a str, payload: Option<Value<'a, 'b>>, attempt: &'a Attempt) -> Self {
        Self { name, payload, attempt }
    }

    #[inline]
    fn read<T>(
        &mut self,
        read: impl FnOnce(Deserializer<'a, 'b>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        match self.payload.take() {
            Some(payload) => read(Deserializer::new(payload, self.attempt)),
            None => {
                Err(fail!(Value, "the Rust variant has a payload, but the schema's has none")
                    .into())
            }
        }
        .map_err(|failure| failure.0.in_field(self.name).into())
    }
}

impl<'b> de::EnumAccess<'b> for Variant<'_, 'b> {
    type Error = Failure;
    type Variant = Self;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'b>>(self, seed: S) -> Result<(S::Value, Self), Failure> {
        Ok((seed.deserialize(StrDeserializer::<Failure>::new(self.name))?, self))
    }
}

impl<'b> de::VariantAccess<'b> for Variant<'_, 'b> {
    type Error = Failure;

    #[inline]
    fn unit_variant(self) -> Result<(), Failure> {
        match self.payload {
            None => Ok(()),
            Some(_) => {
                Err(fail!(Value, "the schema's variant has a payload, but the Rust one has none")
                    .in_field(self.name)
                    .into())
            }
        }
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'b>>(
        mut self,
        seed: S,
    ) -> Result<S::Value, Failure> {
        self.read(|payload| seed.deserialize(payload))
    }

    fn tuple_variant<V: Visitor<'b>>(
        mut self,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Failure> {
        self.read(|payload| payload.deserialize_tuple(len, visitor))
    }

    #[inline]
    fn struct_variant<V: Visitor<'b>>(
        mut self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Failure> {
        self.read(|payload| payload.deserialize_struct("", fields, visitor))
    }
}

impl<'b> de::MapAccess<'b> for Variant<'_, 'b> {
    type Error = Failure;

    fn next_key_seed<S: DeserializeSeed<'b>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Failure> {
        self.payload.map(|_| seed.deserialize(StrDeserializer::new(self.name))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'b>>(&mut self, seed: S) -> Result<S::Value, Failure> {
        self.read(|payload| seed.deserialize(payload))
    }
}
