//! One JSON value into its place, as the schema directs.

use super::lexer::{Atom, Lexer, Source};
use crate::dynamic::sink::{self, Place, Sink};
use crate::error::{Error, fail};
use crate::scalar::decimal::{self, Inexact};
use crate::scalar::{base64, calendar};
use crate::schema::model::Kind;
use crate::wire::{raw, validated};

type Step = Result<(), Error>;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Options {
    pub(super) ignore_unknown: bool,
    /// Seconds east of UTC, for timestamps that name no zone.
    pub(super) zone: Option<i64>,
}

impl Options {
    /// Reads one value. The depth that `place` allows bounds the recursion.
    #[inline]
    pub(super) fn value<'s>(
        &self,
        lexer: &mut Lexer<impl Source>,
        sink: &mut Sink<'s, '_>,
        place: Place<'s>,
    ) -> Step {
        match lexer.peek()? {
            Some(b'"') => self.string(lexer.string()?, sink, place),
            Some(b'{') => self.object(lexer, sink, place),
            Some(b'[') => self.array(lexer, sink, place),
            _ => match lexer.atom()? {
                Atom::Number(text) => number(text, sink, place),
                Atom::Null => sink.null(place),
                Atom::Bool(value) => sink.exactly(place, Kind::Bool, [value.into()]),
            },
        }
    }

    #[inline]
    fn string<'s>(&self, text: &str, sink: &mut Sink<'s, '_>, place: Place<'s>) -> Step {
        let place = sink.present(place)?;
        match place.ty.kind {
            Kind::String => sink.text(place, text, None),
            Kind::Bytes => base64(text.as_bytes(), sink, place),
            Kind::F32 | Kind::F64 => match text {
                "NaN" => sink.f32(place, f32::from_bits(0x7FC0_0000)),
                "Infinity" => sink.f32(place, f32::INFINITY),
                "-Infinity" => sink.f32(place, f32::NEG_INFINITY),
                _ => Err(sink
                    .wrong(place, &"a string other than \"NaN\", \"Infinity\" and \"-Infinity\"")),
            },
            kind if kind.integer_range().is_some() || matches!(kind, Kind::Duration(_)) => {
                if !is_integer(text) {
                    return Err(sink.wrong(place, &"a string that is no integer"));
                }
                number(text.as_bytes(), sink, place)
            }
            // Only a count that has no other spelling, lest `"20240101"` pass for one.
            Kind::Timestamp(unit) if is_integer(text) => match text.parse() {
                Ok(count) if calendar::timestamp_text(count, unit).is_none() => {
                    sink.integer(place, count.into())
                }
                _ => sink.text(place, text, self.zone),
            },
            _ => sink.text(place, text, self.zone),
        }
    }

    fn array<'s>(
        &self,
        lexer: &mut Lexer<impl Source>,
        sink: &mut Sink<'s, '_>,
        place: Place<'s>,
    ) -> Step {
        let (mut list, mut first) = (sink.list(place, "an array")?, true);
        lexer.bump();
        while lexer.next_item(&mut first, b']')? {
            list.fill(sink, |sink, place| self.value(lexer, sink, place))?;
        }
        list.finish(sink)
    }

    fn object<'s>(
        &self,
        lexer: &mut Lexer<impl Source>,
        sink: &mut Sink<'s, '_>,
        place: Place<'s>,
    ) -> Step {
        let place = sink.present(place)?;
        match place.ty.kind {
            Kind::Map(_) => self.map(lexer, sink, place),
            Kind::Enum(_) => self.variant(lexer, sink, place),
            _ => self.tuple(lexer, sink, place),
        }
    }

    #[inline]
    fn tuple<'s>(
        &self,
        lexer: &mut Lexer<impl Source>,
        sink: &mut Sink<'s, '_>,
        place: Place<'s>,
    ) -> Step {
        let (mut tuple, mut first) = (sink.tuple(place, "an object")?, true);
        lexer.bump();
        while lexer.next_item(&mut first, b'}')? {
            let index = match tuple.decl.members.get(tuple.next) {
                Some(next) if lexer.skip_key(&next.name)? => Some(tuple.next),
                _ if self.ignore_unknown => tuple.decl.find(lexer.key()?),
                _ => Some(sink::find(tuple.decl, "field", lexer.key()?)?),
            };
            match index {
                Some(index) => tuple.fill(sink, index, |sink, place| {
                    lexer.colon()?;
                    self.value(lexer, sink, place)
                })?,
                None => lexer.colon().and_then(|()| lexer.skip_value(place.depth() - 1))?,
            }
        }
        tuple.finish(sink)
    }

    fn map<'s>(
        &self,
        lexer: &mut Lexer<impl Source>,
        sink: &mut Sink<'s, '_>,
        place: Place<'s>,
    ) -> Step {
        let (mut map, mut first) = (sink.map(place, "an object")?, true);
        lexer.bump();
        while lexer.next_item(&mut first, b'}')? {
            map.key(sink, |sink, place| match lexer.key()? {
                key if place.ty.kind == Kind::String => sink.text(place, key, None),
                key if key == "0"
                    || is_integer(key) && !key.trim_start_matches('-').starts_with('0') =>
                {
                    number(key.as_bytes(), sink, place)
                }
                _ => Err(sink.wrong(place, &"a key that is no integer in its shortest form")),
            })?;
            lexer.colon()?;
            map.value(sink, |sink, place| self.value(lexer, sink, place))?;
        }
        map.finish(sink)
    }

    fn variant<'s>(
        &self,
        lexer: &mut Lexer<impl Source>,
        sink: &mut Sink<'s, '_>,
        place: Place<'s>,
    ) -> Step {
        let ((place, decl), mut first) = (sink.enumeration(place)?, true);
        lexer.bump();
        if !lexer.next_item(&mut first, b'}')? {
            return Err(sink.wrong(place, &"an object with no key"));
        }
        let index = sink::find(decl, "variant", lexer.key()?)?;
        let payload = sink.variant(place, decl, index)?;
        lexer.colon()?;
        self.value(lexer, sink, payload)
            .map_err(|error| error.in_field(&decl.members[index].name))?;
        if lexer.next_item(&mut first, b'}')? {
            return Err(sink.wrong(place, &"an object with more than one key"));
        }
        Ok(())
    }
}

fn is_integer(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

#[inline]
fn number<'s>(text: &[u8], sink: &mut Sink<'s, '_>, place: Place<'s>) -> Step {
    let place = sink.present(place)?;
    let found = match place.ty.kind {
        Kind::F32 => match validated(raw::to_str(text)).parse() {
            Ok(value) if f32::is_finite(value) => return sink.f32(place, value),
            _ => "a number that is out of range",
        },
        Kind::F64 => match validated(raw::to_str(text)).parse() {
            Ok(value) if f64::is_finite(value) => return sink.f64(place, value),
            _ => "a number that is out of range",
        },
        Kind::Decimal { precision, scale } => {
            return sink.decimal(place, decimal::parse(text, precision, scale)?, scale);
        }
        kind if kind.count_range().is_none() => "a number",
        _ => match short_integer(text).map_or_else(|| decimal::scaled(text, 0), Ok) {
            Ok(value) => return sink.integer(place, value),
            Err(Inexact::Fraction) => "a number with a fraction",
            Err(_) => "a number that is out of range",
        },
    };
    Err(sink.wrong(place, &found))
}

/// Reads the usual integer, of 19 digits at most, which cannot overflow.
#[cfg_attr(not(debug_assertions), inline(always))]
fn short_integer(text: &[u8]) -> Option<i128> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    if digits.len() > 19 {
        return None;
    }
    let add =
        |sum: u64, digit: &u8| digit.is_ascii_digit().then(|| sum * 10 + u64::from(digit - b'0'));
    let magnitude = i128::from(digits.iter().try_fold(0, add)?);
    Some(if digits.len() < text.len() { -magnitude } else { magnitude })
}

fn base64<'s>(text: &[u8], sink: &mut Sink<'s, '_>, place: Place<'s>) -> Step {
    let mut is_sound = false;
    sink.out.put_with(base64::decoded_len(text), |bytes| is_sound = base64::decode(text, bytes))?;
    if !is_sound {
        return Err(fail!(
            Value,
            "expected {} in base64, found other text",
            sink.set.with(place.ty)
        ));
    }
    Ok(())
}
