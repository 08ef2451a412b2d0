//! JSON into enums, in each of their shapes.

use super::avro;
use super::lexer::{Lexer, Window};
use super::pack::{Packing, Reading};
use super::tally::Tally;
use super::tuples::{Extra, repeated};
use crate::dynamic::writer::{self, Destination, Sink};
use crate::error::{Error, ErrorKind, fail};
use crate::name::{Name, Shortened};
use crate::schema::claims::Claim;
use crate::schema::json_shape::{JsonKind, JsonShape};
use crate::schema::model::{Decl, Kind};

/// What the name of a variant stands for.
#[derive(Clone, Copy)]
pub(super) struct Variant {
    pub(super) index: usize,
    /// The enum lacks the name, and this is its `@other`.
    is_other: bool,
}

impl<S: Window> Packing<'_, S> {
    /// Reads any value but null into the place of the enum `decl`.
    #[inline(never)]
    pub(super) fn enumeration<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
        decl: &'s Decl,
    ) -> Result<(), Error> {
        let kind = match self.lexer.peek()? {
            Some(b'"') => JsonKind::String,
            Some(b'{') => JsonKind::Object,
            Some(b'[') => JsonKind::Array,
            Some(b't' | b'f') => JsonKind::Boolean,
            _ => JsonKind::Number,
        };
        match (&decl.json.shape, kind) {
            (JsonShape::Plain, JsonKind::String) => self.bare(sink, place, decl),
            (JsonShape::Plain, JsonKind::Object) => self.keyed(sink, place, decl),
            (JsonShape::Tagged(tag), JsonKind::Object) => {
                self.tagged(sink, place, decl, (tag, None))
            }
            (JsonShape::Adjacent(tag, data), JsonKind::Object) => {
                self.tagged(sink, place, decl, (tag, Some(data)))
            }
            _ => match decl.json.taker(kind) {
                Some(index) if decl.members[index].ty.kind == Kind::Bare => {
                    self.bare(sink, place, decl)
                }
                Some(index) => self.payload(sink, place, decl, index),
                None => Err(self.wrong_kind(decl, kind)),
            },
        }
    }

    #[inline]
    fn bare<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
        decl: &'s Decl,
    ) -> Result<(), Error> {
        sink.bare_variant(place, decl, self.reading.variant(decl, self.lexer.string()?)?.index)
    }

    #[inline]
    pub(super) fn payload<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
        decl: &'s Decl,
        index: usize,
    ) -> Result<(), Error> {
        let payload = sink.variant(place, decl, index)?;
        self.value(sink, payload).map_err(|error| error.in_field(&decl.members[index].name))
    }

    /// Reads `{"name": payload}`.
    fn keyed<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
        decl: &'s Decl,
    ) -> Result<(), Error> {
        self.lexer.bump();
        if !self.lexer.next_item(&mut true, b'}')? {
            return Err(sink.wrong(place, &"an object with no key"));
        }
        let (key, ty) = (self.lexer.key()?, sink.set.with(place.ty));
        let index = match self.reading.claim(decl, key)? {
            Some(Claim::Member(index)) => index as usize,
            _ => match key.contains('.').then(|| avro::branch(ty, decl, key)).flatten() {
                Some(index) if self.reading.options.is_avro() => index,
                Some(_) => return Err(avro::unexpected_wrapper(ty, key)),
                // The wrapper of a union in which this enum is the only branch.
                None if self.reading.options.is_avro() && avro::names_branch(key, ty) => {
                    self.lexer.colon()?;
                    if self.lexer.peek()? != Some(b'"') {
                        return Err(self.lexer.unexpected("the name of a variant"));
                    }
                    self.bare(sink, place, decl)?;
                    return self.end_of_single(sink, place);
                }
                None if key == decl.name => return Err(avro::unexpected_wrapper(ty, key)),
                None => {
                    let key = key.to_owned();
                    return self.unknown_key(sink, place, decl, key);
                }
            },
        };
        self.lexer.colon()?;
        self.payload(sink, place, decl, index)?;
        self.end_of_single(sink, place)
    }

    /// Moves past the `}` of an object that may have only one key.
    #[inline]
    pub(super) fn end_of_single<'s>(
        &mut self,
        sink: &Sink<'s, '_>,
        place: Destination<'s>,
    ) -> Result<(), Error> {
        if self.lexer.next_item(&mut false, b'}')? {
            return Err(sink.wrong(place, &"an object with more than one key"));
        }
        Ok(())
    }

    /// Reads the rest of an object whose first key is no variant. If that fails and the value of
    /// some key is a variant, the cause is most likely a missing `@tag`.
    #[cold]
    fn unknown_key<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
        decl: &'s Decl,
        key: String,
    ) -> Result<(), Error> {
        let variant = self.reading.variant(decl, &key).map_err(|error| self.lexer.locate(error));
        let is_tag = self.names_variant(place, decl);
        let (error, is_tag, is_at_key) = match (variant, is_tag) {
            (Err(error), Ok(is_tag)) => (error, is_tag, false),
            (Err(error), _) | (_, Err(error)) => return Err(error),
            (Ok(Variant { index, .. }), Ok(is_tag)) => match self.end_of_single(sink, place) {
                Ok(()) => return sink.bare_variant(place, decl, index),
                Err(error) if error.kind() != ErrorKind::Value => return Err(error),
                Err(error) => (self.lexer.locate(error), is_tag, true),
            },
        };
        let tag = if is_tag { Some(key) } else { self.find_tag(place, decl, is_at_key) };
        Err(match tag {
            Some(tag) => error.with_message(missing_tag(decl, &tag)),
            None => error,
        })
    }

    /// Moves past the rest of a member, and tells whether its value is the name of a variant.
    fn names_variant(&mut self, place: Destination<'_>, decl: &Decl) -> Result<bool, Error> {
        self.lexer.colon()?;
        match self.lexer.peek()? {
            Some(b'"') => Ok(matches!(decl.claim(self.lexer.string()?), Some(Claim::Member(_)))),
            _ => self.lexer.skip_value(place.depth().saturating_sub(1)).map(|()| false),
        }
    }

    /// Returns the next key of this object whose value is the name of a variant.
    fn find_tag(
        &mut self,
        place: Destination<'_>,
        decl: &Decl,
        mut is_at_key: bool,
    ) -> Option<String> {
        while self.lexer.next_item(&mut is_at_key, b'}').ok()? {
            let key = self.lexer.key().ok()?.to_owned();
            if self.names_variant(place, decl).ok()? {
                return Some(key);
            }
        }
        None
    }

    /// Reads an object in which `tag` names the variant. The payload is under `data`, or else its
    /// fields stand beside the tag.
    fn tagged<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
        decl: &'s Decl,
        (tag, data): (&str, Option<&str>),
    ) -> Result<(), Error> {
        self.lexer.bump();
        let is_first = self.lexer.skip_key(tag)?;
        let variant = if is_first {
            self.lexer.colon()?;
            self.reading.tag(self.lexer, decl, tag)?
        } else {
            // Avro's wrappers are levels of JSON that are none of the value.
            let depth = place.depth().saturating_mul(2);
            let found =
                self.lexer.find_member(tag, depth, |lexer| self.reading.tag(lexer, decl, tag))?;
            found.ok_or_else(|| {
                sink.wrong(place, &format_args!("an object with no `{}`", Name(tag)))
            })?
        };
        let extra = Extra::Tag(tag, is_first);
        match variant {
            Variant { index, is_other: false }
                if data.is_none() && decl.members[index].ty.kind != Kind::Bare =>
            {
                let payload = sink.variant(place, decl, index)?;
                self.fields(sink, payload, extra)
                    .map_err(|it| it.in_field(&decl.members[index].name))
            }
            _ => self.beside_tag(sink, (place, decl, variant), extra, data),
        }
    }

    /// Reads the rest of a tagged object that has no fields, but may have a payload under `data`.
    fn beside_tag<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        (place, decl, variant): (Destination<'s>, &'s Decl, Variant),
        mut extra: Extra<'_>,
        data: Option<&str>,
    ) -> Result<(), Error> {
        let Variant { index, is_other } = variant;
        let (member, mut first) = (&decl.members[index], matches!(extra, Extra::Tag(_, false)));
        let (is_bare, mut has_data) = (member.ty.kind == Kind::Bare, false);
        while self.lexer.next_item(&mut first, b'}')? {
            let key = self.lexer.key()?;
            if extra.takes(key)? || is_other {
                self.skip_member(place)?;
            } else if Some(key) == data {
                if std::mem::replace(&mut has_data, true) {
                    return Err(repeated(key));
                }
                self.lexer.colon()?;
                match is_bare && self.lexer.peek()? == Some(b'n') {
                    true => _ = self.lexer.atom()?,
                    false => self.payload(sink, place, decl, index)?,
                }
            } else if self.reading.options.ignore_unknown {
                self.reading.note(|tally| tally.ignore(&decl.name, key));
                self.skip_member(place)?;
            } else {
                let (name, key) = (Name(&member.name), Name(key).to_string());
                return Err(fail!(
                    Value,
                    "{}.{name} has no field `{}`",
                    decl.name,
                    Shortened(&key)
                ));
            }
        }
        match (is_bare, has_data) {
            (false, true) => Ok(()),
            (false, false) if member.ty.is_optional() => sink.variant(place, decl, index).map(drop),
            _ => sink.bare_variant(place, decl, index),
        }
    }

    /// Words the error for a kind of value that the enum `decl` does not take.
    #[cold]
    fn wrong_kind(&mut self, decl: &Decl, kind: JsonKind) -> Error {
        const MOST_LISTED: usize = 20;
        if matches!(kind, JsonKind::Boolean | JsonKind::Number)
            && let Err(error) = self.lexer.atom()
        {
            return error;
        }
        let how = match &decl.json.shape {
            JsonShape::Tagged(tag) | JsonShape::Adjacent(tag, _) => {
                format!("it is an object in which `{}` names the variant", Name(tag))
            }
            JsonShape::Untagged => {
                let taken =
                    JsonKind::ALL.into_iter().filter(|kind| decl.json.taker(*kind).is_some());
                format!("it takes {}", taken.map(JsonKind::noun).collect::<Vec<_>>().join(" or "))
            }
            _ => {
                let names = decl.names().take(MOST_LISTED).map(|name| Name(name).to_string());
                let more = if decl.members.len() > MOST_LISTED { " and more" } else { "" };
                format!("variants go by name: `{}`{more}", names.collect::<Vec<_>>().join("`, `"))
            }
        };
        fail!(Value, "expected {}, found {}; {how}", decl.name, kind.noun())
    }
}

fn missing_tag(decl: &Decl, tag: &str) -> String {
    let shape = JsonShape::Tagged(Shortened(tag).to_string().into());
    format!(
        "expected {}, found an object that names its variant in a tag; the enum needs `{shape}`",
        decl.name
    )
}

impl Reading<'_> {
    /// Reads the value of the key `tag`.
    #[inline]
    fn tag(
        &mut self,
        lexer: &mut Lexer<impl Window>,
        decl: &Decl,
        tag: &str,
    ) -> Result<Variant, Error> {
        let token = lexer.peek()?;
        if token != Some(b'"') {
            if !matches!(token, Some(b'[' | b'{')) {
                lexer.atom()?;
            }
            let (tag, owner) = (Name(tag), &decl.name);
            return Err(fail!(
                Value,
                "expected `{tag}` to name a variant of {owner}, found no string"
            ));
        }
        self.variant(decl, lexer.string()?)
    }

    #[inline]
    pub(super) fn variant(&mut self, decl: &Decl, name: &str) -> Result<Variant, Error> {
        if let Some(Claim::Member(index)) = self.claim(decl, name)? {
            return Ok(Variant { index: index as usize, is_other: false });
        }
        let index = self.other(decl).ok_or_else(|| writer::unknown(decl, "variant", name))?;
        Ok(Variant { index, is_other: true })
    }

    /// Returns the variant that takes the place of an unknown one, if that is allowed.
    pub(super) fn other(&mut self, decl: &Decl) -> Option<usize> {
        let other = decl.other.filter(|_| self.options.ignore_unknown)?;
        self.note(Tally::add_other);
        Some(other as usize)
    }
}
