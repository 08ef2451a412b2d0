//! One JSON value into its place, as the schema directs.

use super::lexer::{Atom, Lexer, Source};
use crate::dynamic::frames::TupleFrame;
use crate::dynamic::sink::{self, Place, Sink};
use crate::dynamic::spelling::{self, is_integer, number};
use crate::error::Error;
use crate::schema::Schema;
use crate::schema::claims::Claim;
use crate::schema::model::{Decl, Kind};

type Step = Result<(), Error>;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Options {
    pub(super) ignore_unknown: bool,
    /// Seconds east of UTC, for timestamps that name no zone.
    pub(super) zone: Option<i64>,
}

/// The packing of one blob.
pub(super) struct Packing<'p, S> {
    pub(super) lexer: &'p mut Lexer<S>,
    pub(super) schema: &'p Schema,
    pub(super) options: Options,
    /// How many unknown variants have become an `@other` one.
    pub(super) others: u64,
}

/// What the name of a variant stands for.
enum Variant {
    Known(usize),
    /// The enum lacks it, and this is its `@other`.
    Other(usize),
}

impl<S: Source> Packing<'_, S> {
    /// Reads one value. The depth that `place` allows bounds the recursion.
    #[inline]
    pub(super) fn value<'s>(&mut self, sink: &mut Sink<'s, '_>, place: Place<'s>) -> Step {
        match self.lexer.peek()? {
            Some(b'"') => self.string(sink, place),
            Some(b'{') => self.object(sink, place),
            Some(b'[') => self.array(sink, place),
            _ => match self.lexer.atom()? {
                Atom::Number(text) => number(text, sink, place),
                Atom::Null => sink.null(place),
                Atom::Bool(value) => sink.exactly(place, Kind::Bool, [value.into()]),
            },
        }
    }

    #[inline]
    fn string<'s>(&mut self, sink: &mut Sink<'s, '_>, place: Place<'s>) -> Step {
        let place = sink.present(place)?;
        let Kind::Enum(id) = place.ty.kind else {
            return spelling::string(self.lexer.string()?, self.options.zone, sink, place);
        };
        let decl = sink.set.decl(id);
        let (Variant::Known(index) | Variant::Other(index)) = self.variant_name(decl)?;
        sink.bare_variant(place, decl, index)
    }

    fn array<'s>(&mut self, sink: &mut Sink<'s, '_>, place: Place<'s>) -> Step {
        let (mut list, mut first) = (sink.list(place, "an array")?, true);
        self.lexer.bump();
        while self.lexer.next_item(&mut first, b']')? {
            list.fill(sink, |sink, place| self.value(sink, place))?;
        }
        list.finish(sink)
    }

    fn object<'s>(&mut self, sink: &mut Sink<'s, '_>, place: Place<'s>) -> Step {
        let place = sink.present(place)?;
        match place.ty.kind {
            Kind::Map(_) => self.map(sink, place),
            Kind::Enum(_) => self.variant(sink, place),
            _ => self.tuple(sink, place),
        }
    }

    #[inline]
    fn tuple<'s>(&mut self, sink: &mut Sink<'s, '_>, place: Place<'s>) -> Step {
        let (mut tuple, mut first) = (sink.tuple(place, "an object")?, true);
        self.lexer.bump();
        while self.lexer.next_item(&mut first, b'}')? {
            let index = match tuple.decl.members.get(tuple.next) {
                Some(next) if self.lexer.skip_key(&next.name)? => Some(tuple.next),
                _ => self.field_name(tuple.decl)?,
            };
            match index {
                Some(index) => tuple.fill(sink, index, |sink, place| {
                    self.lexer.colon()?;
                    self.value(sink, place)
                })?,
                None => self.skip_member(place)?,
            }
        }
        if tuple.expected().is_some() || !tuple.is_in_order() {
            self.fill_absent(&mut tuple, sink)?;
        }
        tuple.finish(sink)
    }

    /// Moves past the rest of a member of the object at `place`, after its name.
    fn skip_member(&mut self, place: Place<'_>) -> Step {
        self.lexer.colon()?;
        self.lexer.skip_value(place.depth().saturating_sub(1))
    }

    /// Reads a field's name, and returns its index unless the field is to be passed over.
    fn field_name(&mut self, decl: &Decl) -> Result<Option<usize>, Error> {
        let name = self.lexer.key()?;
        match claim(self.schema, decl, name)? {
            Some(Claim::Member(index)) => Ok(Some(index as usize)),
            None if !self.options.ignore_unknown => Err(sink::unknown(decl, "field", name)),
            _ => Ok(None),
        }
    }

    fn fill_absent<'s>(&self, tuple: &mut TupleFrame<'s>, sink: &mut Sink<'s, '_>) -> Step {
        if !tuple.decl.has_defaults && !self.schema.is_disputed() {
            return Ok(());
        }
        for (index, field) in tuple.decl.members.iter().enumerate() {
            if !tuple.has(sink, index) {
                self.schema.expect_undisputed().map_err(|error| error.in_field(&field.name))?;
                if field.default.is_some() {
                    tuple.fill(sink, index, |sink, place| sink.absent(place, field))?;
                }
            }
        }
        Ok(())
    }

    fn map<'s>(&mut self, sink: &mut Sink<'s, '_>, place: Place<'s>) -> Step {
        let (mut map, mut first) = (sink.map(place, "an object")?, true);
        self.lexer.bump();
        while self.lexer.next_item(&mut first, b'}')? {
            map.key(sink, |sink, place| match self.lexer.key()? {
                key if place.ty.kind == Kind::String => sink.text(place, key, None),
                key if key == "0"
                    || is_integer(key) && !key.trim_start_matches('-').starts_with('0') =>
                {
                    number(key.as_bytes(), sink, place)
                }
                _ => Err(sink.wrong(place, &"a key that is no integer in its shortest form")),
            })?;
            self.lexer.colon()?;
            map.value(sink, |sink, place| self.value(sink, place))?;
        }
        map.finish(sink)
    }

    fn variant_name(&mut self, decl: &Decl) -> Result<Variant, Error> {
        let name = self.lexer.key()?;
        match (claim(self.schema, decl, name)?, decl.other) {
            (Some(Claim::Member(index)), _) => Ok(Variant::Known(index as usize)),
            (_, Some(other)) if self.options.ignore_unknown => {
                self.others += 1;
                Ok(Variant::Other(other as usize))
            }
            _ => Err(sink::unknown(decl, "variant", name)),
        }
    }

    fn variant<'s>(&mut self, sink: &mut Sink<'s, '_>, place: Place<'s>) -> Step {
        let ((place, decl), mut first) = (sink.enumeration(place)?, true);
        self.lexer.bump();
        if !self.lexer.next_item(&mut first, b'}')? {
            return Err(sink.wrong(place, &"an object with no key"));
        }
        match self.variant_name(decl)? {
            Variant::Known(index) => {
                let payload = sink.variant(place, decl, index)?;
                self.lexer.colon()?;
                self.value(sink, payload)
                    .map_err(|error| error.in_field(&decl.members[index].name))?;
            }
            Variant::Other(index) => {
                sink.bare_variant(place, decl, index)?;
                self.skip_member(place)?;
            }
        }
        if self.lexer.next_item(&mut first, b'}')? {
            return Err(sink.wrong(place, &"an object with more than one key"));
        }
        Ok(())
    }
}

/// Returns what `name` means in `decl`. Any but a current name needs the annotations of `schema`.
#[inline]
fn claim(schema: &Schema, decl: &Decl, name: &str) -> Result<Option<Claim>, Error> {
    if schema.is_disputed() && decl.find(name).is_none() {
        schema.expect_undisputed()?;
    }
    Ok(decl.claim(name))
}
