//! The JSON that Protocol Buffers prints, where it differs from the default mapping.

use super::lexer::{Atom, Window};
use super::pack::{Packing, Reading};
use super::quick::{Exit, Progress};
use super::tuples::repeated;
use crate::dynamic::writer::containers::TupleFrame;
use crate::dynamic::writer::spelling::{self, number};
use crate::dynamic::writer::{self, Destination, Sink};
use crate::error::{Error, fail};
use crate::json_text::is_number;
use crate::name::{Name, Shortened};
use crate::scalar::decimal::{self, Inexact};
use crate::scalar::time::TimeUnit;
use crate::schema::json_proto::{Target, WellKnown};
use crate::schema::json_shape::JsonShape;
use crate::schema::model::{Decl, Kind, Ty};
use crate::wire::validated;

impl<S: Window> Packing<'_, S> {
    /// Reads the value that starts with `token`.
    #[inline(never)]
    pub(super) fn proto_value<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
        token: Option<u8>,
    ) -> Result<(), Error> {
        let ty = sink.set.with(place.ty).required();
        let is_plain = |id| sink.set.decl(id).json.shape == JsonShape::Plain;
        match (WellKnown::of(ty), ty.ty.kind, token) {
            (Some(WellKnown::Value), ..) => {
                only_field(sink, place, |sink, place| self.kind_of_value(sink, place, token))
            }
            (Some(WellKnown::NullValue), _, Some(b'n')) => {
                self.lexer.atom()?;
                let (place, decl) = sink.enumeration(place)?;
                sink.bare_variant(place, decl, 0)
            }
            (.., Some(b'n')) => self.plain_value(sink, place, token),
            (Some(WellKnown::Struct | WellKnown::ListValue), ..) => {
                only_field(sink, place, |sink, place| self.value(sink, place))
            }
            (Some(WellKnown::FieldMask), _, Some(b'"')) => {
                only_field(sink, place, |sink, place| paths(self.lexer.string()?, sink, place))
            }
            (_, Kind::Tuple(id), Some(b'{')) if is_plain(id) => self.message(sink, place),
            (_, Kind::Enum(id), Some(b'"' | b'-' | b'0'..=b'9')) if is_plain(id) => {
                self.name_or_number(sink, place, token)
            }
            (_, Kind::List(id), Some(b'{')) if sink.set.get(id).decl().is_some_and(is_entry) => {
                self.bool_map(sink, place)
            }
            (_, Kind::List(id) | Kind::Array(id, _), Some(b'['))
                if matches!(sink.set.get(id).required().ty.kind, Kind::Duration(_)) =>
            {
                // A lane would take a bare number for a duration.
                self.elements(sink, place, false)
            }
            (_, Kind::Duration(unit), _) => self.seconds(sink, place, unit, token),
            (_, kind, Some(b'"')) if kind.integer_range().is_some() => match self.lexer.string()? {
                text if is_number(text.as_bytes()) => number(text.as_bytes(), sink, place),
                text => spelling::string(text, None, sink, place),
            },
            _ => self.plain_value(sink, place, token),
        }
    }

    /// Reads an object into the place of a tuple.
    fn message<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
    ) -> Result<(), Error> {
        let mut tuple = sink.tuple(place, "an object")?;
        let (keys, operations) =
            (&sink.set.proto_names(tuple.decl).quick_keys, sink.set.operations(tuple.decl));
        let mut progress = Progress { is_first: true, expected: 0, last: None };
        self.lexer.bump();
        loop {
            let exit = match self.reading.options.has_quick_lanes() {
                true => {
                    self.quick_proto_fields(sink, (&mut tuple, operations), keys, &mut progress)
                }
                false => Exit::AtKey,
            };
            match exit {
                Exit::AtValue(index, place) => self
                    .value(sink, place)
                    .map_err(|error| error.in_field(&tuple.decl.members[index].name))?,
                Exit::AtKey if self.lexer.next_item(&mut progress.is_first, b'}')? => {
                    progress.last = self.proto_member(sink, &mut tuple, place)?.or(progress.last);
                }
                Exit::AtKey | Exit::Closed => break,
            }
        }
        if !tuple.is_whole() {
            self.fill_absent(&mut tuple, sink)?;
        }
        tuple.finish(sink)
    }

    /// Reads a key and its value. Returns the index of the field, unless the key was passed over.
    #[inline(never)]
    fn proto_member<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        tuple: &mut TupleFrame<'s>,
        place: Destination<'s>,
    ) -> Result<Option<usize>, Error> {
        let (key, decl) = (self.lexer.key()?, tuple.decl);
        let names = sink.set.proto_names(decl);
        let alike = || self.reading.options.ignore_case.then(|| names.find_alike(key)).flatten();
        let target = match names.find(key).or_else(alike) {
            Some(target) => target,
            None if names.well_known == Some(WellKnown::Any) => {
                self.reading.inside_any(decl, key)?
            }
            None => self.reading.field(decl, key)?.map_or(Target::Nothing, Target::Field),
        };
        match target {
            Target::Field(index) => {
                let read = tuple.fill(sink, index, |sink, place| {
                    match self.skip_unset(sink, place.ty)? {
                        true => sink.absent(place, &decl.members[index]),
                        false => self.value(sink, place),
                    }
                });
                read.map(|()| Some(index))
            }
            Target::Variant(index, variant) => {
                self.oneof(sink, tuple, index, variant).map(|()| Some(index))
            }
            Target::Nothing => self.skip_member(place).map(|()| None),
            Target::Several => Err(fail!(
                Value,
                "`{}` is the JSON name of several fields of {}",
                Name(key),
                decl.name
            )),
        }
    }

    /// Moves past a colon, and past a null that means "not set". Tells whether there was one.
    #[inline]
    fn skip_unset(&mut self, sink: &Sink<'_, '_>, ty: &Ty) -> Result<bool, Error> {
        self.lexer.colon()?;
        let is_unset = self.lexer.peek()? == Some(b'n')
            && !matches!(
                WellKnown::of(sink.set.with(ty).required()),
                Some(WellKnown::Value | WellKnown::NullValue)
            );
        if is_unset {
            self.lexer.atom()?;
        }
        Ok(is_unset)
    }

    /// Reads the rest of a member of the oneof that is field `index`, after its key.
    fn oneof<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        tuple: &mut TupleFrame<'s>,
        index: usize,
        variant: usize,
    ) -> Result<(), Error> {
        let field = &tuple.decl.members[index];
        let member = &validated(sink.set.with(&field.ty).required().decl()).members[variant];
        if self.skip_unset(sink, &member.ty)? {
            return Ok(());
        }
        if tuple.has(sink, index) {
            let name = Name(&member.name);
            let error = fail!(Value, "expected one member of this oneof, found `{name}` as well");
            return Err(error.in_field(&field.name));
        }
        tuple.fill(sink, index, |sink, place| {
            let (place, decl) = sink.enumeration(place)?;
            self.payload(sink, place, decl, variant)
        })
    }

    /// Reads any value into the oneof of a `Value`.
    fn kind_of_value<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
        token: Option<u8>,
    ) -> Result<(), Error> {
        let name = match token {
            Some(b'n') => "null_value",
            Some(b't' | b'f') => "bool_value",
            Some(b'"') => "string_value",
            Some(b'[') => "list_value",
            Some(b'{') => "struct_value",
            _ => "number_value",
        };
        let (place, decl) = sink.enumeration(place)?;
        self.payload(sink, place, decl, writer::find(decl, "variant", name)?)
    }

    /// Reads a string or a number into the place of an enum.
    fn name_or_number<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
        token: Option<u8>,
    ) -> Result<(), Error> {
        let (place, decl) = sink.enumeration(place)?;
        let digits = match token {
            Some(b'"') => match self.lexer.string()? {
                text if is_number(text.as_bytes()) && decl.claim(text).is_none() => text.as_bytes(),
                name => {
                    return sink.bare_variant(place, decl, self.reading.variant(decl, name)?.index);
                }
            },
            _ => match self.lexer.atom()? {
                Atom::Number(digits) => digits,
                _ => return Err(sink.wrong(place, &"a float")),
            },
        };
        let numbers = &sink.set.proto_names(decl).numbers;
        if numbers.is_empty() {
            return Err(sink.wrong(place, &"a number, but none of its variants has a `@number`"));
        }
        let number = decimal::scaled(digits, 0).ok().and_then(|number| number.try_into().ok());
        let index = number.and_then(|number| numbers.get(&number).copied());
        let index = index.or_else(|| self.reading.other(decl)).ok_or_else(|| {
            let digits = String::from_utf8_lossy(digits);
            fail!(Value, "{} has no variant with the number {}", decl.name, Shortened(&digits))
        })?;
        sink.bare_variant(place, decl, index)
    }

    /// Reads text such as `"-1.5s"` into the place of a duration.
    fn seconds<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
        unit: TimeUnit,
        token: Option<u8>,
    ) -> Result<(), Error> {
        let digits = match token {
            Some(b'"') => self.lexer.string()?.strip_suffix('s'),
            _ => self.lexer.skip_value(place.depth()).map(|()| None)?,
        };
        let digits = digits.map(str::as_bytes).ok_or(Inexact::Syntax);
        let found = match digits.and_then(|it| decimal::scaled(it, unit.decimals() as u8)) {
            Ok(count) if i64::try_from(count).is_ok() => return sink.integer(place, count),
            Ok(_) | Err(Inexact::Range) => "a duration out of range; nanoseconds reach 292 years",
            Err(Inexact::Fraction) => {
                "more decimals than the unit holds, which would need rounding"
            }
            Err(Inexact::Syntax) => "something other than seconds like \"1.5s\"",
        };
        Err(sink.wrong(place, &found))
    }

    /// Reads an object with the keys `false` and `true` into a list of entries, in that order.
    fn bool_map<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
    ) -> Result<(), Error> {
        let (mut list, mut first) = (sink.list(place, "an object")?, true);
        let (start, mut entries) = (sink.out.len(), [None, None]);
        self.lexer.bump();
        while self.lexer.next_item(&mut first, b'}')? {
            let Ok(key) = self.lexer.key()?.parse::<bool>() else {
                return Err(sink.wrong(place, &"a key other than \"true\" and \"false\""));
            };
            if entries[usize::from(key)].is_some() {
                return Err(repeated(&key.to_string()));
            }
            self.lexer.colon()?;
            let place = sink.reserve(list.element, place.depth() - 1)?;
            let mut entry = sink.tuple(place, "an entry")?;
            entry.fill(sink, 0, |sink, place| sink.exactly(place, Kind::Bool, [key.into()]))?;
            entry.fill(sink, 1, |sink, place| self.value(sink, place))?;
            entry.finish(sink)?;
            entries[usize::from(key)] = Some(sink.out.written()[start..].to_vec());
            sink.out.rewind(start);
        }
        for entry in entries.iter().flatten() {
            list.fill(sink, |sink, place| sink.copy(place, entry))?;
        }
        list.finish(sink)
    }
}

/// Tells whether `decl` is what an import makes of an entry of a map with `bool` keys.
fn is_entry(decl: &Decl) -> bool {
    decl.names().eq(["key", "value"]) && decl.members[0].ty.kind == Kind::Bool
}

/// Writes a tuple of one field, which `write` fills.
fn only_field<'s, 'o>(
    sink: &mut Sink<'s, 'o>,
    place: Destination<'s>,
    write: impl FnOnce(&mut Sink<'s, 'o>, Destination<'s>) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut tuple = sink.tuple(place, "a well-known type")?;
    tuple.fill(sink, 0, write)?;
    tuple.finish(sink)
}

/// Writes the paths of a `FieldMask`, which `text` has in lower camel case and with commas between.
fn paths<'s>(text: &str, sink: &mut Sink<'s, '_>, place: Destination<'s>) -> Result<(), Error> {
    let (mut list, mut declared) = (sink.list(place, "a string")?, String::new());
    for path in text.split(',').filter(|_| !text.is_empty()) {
        declared.clear();
        for letter in path.chars() {
            declared.extend(letter.is_ascii_uppercase().then_some('_'));
            declared.push(letter.to_ascii_lowercase());
        }
        list.fill(sink, |sink, place| sink.text(place, &declared, None))?;
    }
    list.finish(sink)
}

impl Reading<'_> {
    /// Passes over a field of the message inside an `Any`, if unknown fields may be lost.
    #[cold]
    fn inside_any(&mut self, any: &Decl, key: &str) -> Result<Target, Error> {
        if self.options.ignore_unknown {
            self.note(|tally| tally.ignore(&any.name, key));
            return Ok(Target::Nothing);
        }
        Err(fail!(
            Value,
            "expected only `@type`, found `{}` too; the bytes of the message inside an Any cannot \
             be made from its JSON",
            Shortened(&Name(key).to_string())
        ))
    }
}
