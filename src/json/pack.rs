//! One JSON value into its place, as the schema directs.

use super::avro;
use super::epoch::EpochUnit;
use super::lexer::{Atom, Lexer, Window};
use super::tally::Tally;
use crate::dynamic::writer::spelling::{self, is_integer, number};
use crate::dynamic::writer::{Destination, Sink};
use crate::error::{Error, fail};
use crate::json_text::is_number;
use crate::schema::Schema;
use crate::schema::claims::Claim;
use crate::schema::json_shape::JsonShape;
use crate::schema::model::{Decl, Kind};

/// Whose JSON the input is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Dialect {
    #[default]
    Plain,
    Proto,
    Avro,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Options {
    pub(super) ignore_unknown: bool,
    pub(super) ignore_case: bool,
    pub(super) dialect: Dialect,
    pub(super) hex_bytes: bool,
    pub(super) strip_confluent: bool,
    /// Leaves out the quick lanes, so that tests can compare the general parser with them.
    pub(super) is_general: bool,
    pub(super) time_unit: Option<EpochUnit>,
    /// Seconds east of UTC, for timestamps that name no zone.
    pub(super) zone: Option<i64>,
}

impl Options {
    /// Avro's encoding gives the usual tokens other meanings.
    #[inline]
    pub(super) fn has_quick_lanes(&self) -> bool {
        !(self.is_avro() | self.is_general)
    }

    #[inline]
    pub(super) fn is_avro(&self) -> bool {
        self.dialect == Dialect::Avro
    }
}

/// The packing of one blob.
pub(super) struct Packing<'p, S> {
    pub(super) lexer: &'p mut Lexer<S>,
    pub(super) reading: Reading<'p>,
}

/// What gives a token its meaning. It stands apart from the lexer, which the token borrows.
pub(super) struct Reading<'p> {
    pub(super) schema: &'p Schema,
    pub(super) options: Options,
    pub(super) tally: Option<&'p mut Tally>,
}

impl<S: Window> Packing<'_, S> {
    /// Reads one value. The depth that `place` allows bounds the recursion.
    #[inline]
    pub(super) fn value<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
    ) -> Result<(), Error> {
        let token = self.lexer.peek()?;
        match self.reading.options.dialect {
            Dialect::Plain => self.plain_value(sink, place, token),
            _ => self.foreign_value(sink, place, token),
        }
    }

    /// It is cold so that the default mapping is laid out as if it were the only one.
    #[cold]
    #[inline(never)]
    fn foreign_value<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
        token: Option<u8>,
    ) -> Result<(), Error> {
        match self.reading.options.is_avro() {
            true => self.avro_value(sink, place, token),
            false => self.proto_value(sink, place, token),
        }
    }

    /// Reads the value that starts with `token` by the default mapping. The values inside it are
    /// read in the input's dialect again.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn plain_value<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
        token: Option<u8>,
    ) -> Result<(), Error> {
        match place.ty.is_optional() {
            true => self.optional(sink, place, token),
            false => self.required(sink, place, token, false),
        }
    }

    #[inline(never)]
    fn optional<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
        token: Option<u8>,
    ) -> Result<(), Error> {
        match token {
            Some(b'n') => self.atom(sink, place),
            _ => sink.present(place).and_then(|place| self.required(sink, place, token, true)),
        }
    }

    /// Reads the value that starts with `token`. `in_optional` tells where Avro has a wrapper.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn required<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
        token: Option<u8>,
        in_optional: bool,
    ) -> Result<(), Error> {
        match (place.ty.kind, token) {
            (Kind::Enum(id), _) if token != Some(b'n') => {
                self.enumeration(sink, place, sink.set.decl(id))
            }
            (_, Some(b'"')) => self.string(sink, place),
            (_, Some(b'{')) => self.object(sink, place, in_optional),
            (Kind::Tuple(_), Some(b'[')) => self.positional(sink, place),
            (_, Some(b'[')) => self.array(sink, place),
            _ => self.atom(sink, place),
        }
    }

    /// Reads an object into a place that is no enum.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn object<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
        in_optional: bool,
    ) -> Result<(), Error> {
        match place.ty.kind {
            Kind::Tuple(_) => self.tuple(sink, place, in_optional),
            Kind::Map(_) => self.map(sink, place, in_optional),
            _ => Err(self.no_object(sink, place)),
        }
    }

    #[inline(never)]
    fn string<'s>(&mut self, sink: &mut Sink<'s, '_>, place: Destination<'s>) -> Result<(), Error> {
        if place.ty.kind == Kind::String
            && self.reading.options.has_quick_lanes()
            && self.quick_string(sink)
        {
            return Ok(());
        }
        match (self.lexer.string()?, place.ty.kind) {
            (text, Kind::String) => sink.text(place, text, None),
            (text, _) => self.reading.string(text, sink, place),
        }
    }

    #[inline(never)]
    fn atom<'s>(&mut self, sink: &mut Sink<'s, '_>, place: Destination<'s>) -> Result<(), Error> {
        match (self.lexer.atom()?, place.ty.kind) {
            (Atom::Number(text), Kind::Timestamp(_) | Kind::Date) => {
                self.reading.epoch(text, sink, place)
            }
            (Atom::Number(text), _) => number(text, sink, place),
            (Atom::Null, _) => sink.null(place),
            (Atom::Bool(value), _) => sink.exactly(place, Kind::Bool, [value.into()]),
            (Atom::NotFinite(word), Kind::F32 | Kind::F64) => {
                spelling::string(word, None, sink, place)
            }
            (Atom::NotFinite(word), _) => {
                let expected = sink.set.with(place.ty);
                Err(fail!(Syntax, "expected {expected}, found {word}, which only a float can be"))
            }
        }
    }

    #[inline(never)]
    fn array<'s>(&mut self, sink: &mut Sink<'s, '_>, place: Destination<'s>) -> Result<(), Error> {
        self.elements(sink, place, self.reading.options.has_quick_lanes())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn elements<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
        has_lanes: bool,
    ) -> Result<(), Error> {
        let mut list = sink.list(place, "an array")?;
        let element = sink.set.with(list.element).required().ty;
        let is_quick = has_lanes && (element.scalar || element.kind == Kind::String);
        self.lexer.bump();
        loop {
            if is_quick {
                self.quick_elements(sink, &mut list);
            }
            if !self.lexer.next_item(&mut (list.count == 0), b']')? {
                return list.finish(sink);
            }
            list.fill(sink, |sink, place| self.value(sink, place))?;
        }
    }

    /// Words the error for an object in a place that takes none.
    #[cold]
    pub(super) fn no_object<'s>(&mut self, sink: &Sink<'s, '_>, place: Destination<'s>) -> Error {
        let ty = sink.set.with(place.ty);
        let hint = match ty.json_shape() {
            Some(JsonShape::Positional) => ", but a positional tuple is an array",
            _ => "",
        };
        let error = self.lexer.locate(sink.wrong(place, &format_args!("an object{hint}")));
        self.lexer.bump();
        match self.lexer.key() {
            Ok(key) if !self.reading.options.is_avro() && avro::names_branch(key, ty) => {
                error.with_message(avro::unexpected_wrapper(ty, key).message().into())
            }
            _ => error,
        }
    }

    #[inline(never)]
    fn map<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
        is_optional: bool,
    ) -> Result<(), Error> {
        self.entries(sink, place).map_err(|error| match error.path() {
            r#"["map"]"# if is_optional && error.message().ends_with("found an object") => {
                avro::unexpected_wrapper(sink.set.with(place.ty), "map")
            }
            _ => error,
        })
    }

    fn entries<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
    ) -> Result<(), Error> {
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

    /// Moves past the rest of a member of the object at `place`, after its name.
    pub(super) fn skip_member(&mut self, place: Destination<'_>) -> Result<(), Error> {
        self.lexer.colon()?;
        self.lexer.skip_value(place.depth().saturating_sub(1))
    }
}

impl Reading<'_> {
    /// Lets `note` add to the tally, if the caller keeps one.
    pub(super) fn note(&mut self, note: impl FnOnce(&mut Tally)) {
        if let Some(tally) = &mut self.tally {
            note(tally);
        }
    }

    /// Writes what a JSON string stands for in a place that is no `string` and no enum.
    fn string<'s>(
        &mut self,
        text: &str,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
    ) -> Result<(), Error> {
        if self.options.hex_bytes && place.ty.kind == Kind::Bytes {
            return hex(text.as_bytes(), sink, place);
        }
        if self.options.is_avro()
            && let Some(written) = avro::bytes(text, sink, place)
        {
            return written;
        }
        match place.ty.kind {
            Kind::Timestamp(_) if is_integer(text) || is_number(text.as_bytes()) => {
                self.epoch(text.as_bytes(), sink, place)
            }
            Kind::Bytes => spelling::string(text, None, sink, place).map_err(|error| {
                let likeness = if is_hex(text.as_bytes()) { "; it looks like hex" } else { "" };
                let message = error.message().to_owned() + likeness;
                error.with_message(message)
            }),
            _ => spelling::string(text, self.options.zone, sink, place),
        }
    }

    /// Returns what `name` means in `decl`. Any but a current name needs the schema's annotations.
    #[inline]
    pub(super) fn claim(&self, decl: &Decl, name: &str) -> Result<Option<Claim>, Error> {
        if self.schema.is_disputed() && decl.find(name).is_none() {
            self.schema.expect_undisputed()?;
        }
        Ok(decl.claim(name))
    }
}

fn is_hex(text: &[u8]) -> bool {
    text.len().is_multiple_of(2) && text.iter().all(u8::is_ascii_hexdigit)
}

/// Writes the bytes that `text` spells with two hex digits each.
fn hex<'s>(text: &[u8], sink: &mut Sink<'s, '_>, place: Destination<'s>) -> Result<(), Error> {
    if !is_hex(text) {
        return Err(sink.wrong(place, &"text other than two hex digits for each byte"));
    }
    let (pairs, _) = text.as_chunks();
    // Only letters have bit 6, and the low bits of `a` and `A` are 1.
    let value = |digit: u8| (digit & 0xF) + 9 * (digit >> 6);
    sink.out.put_with(pairs.len(), |bytes| {
        for (byte, &[high, low]) in bytes.iter_mut().zip(pairs) {
            *byte = value(high) << 4 | value(low);
        }
    })
}
