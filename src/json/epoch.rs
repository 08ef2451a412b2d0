//! Timestamps and dates that come as counts since 1970.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use super::pack::Reading;
use crate::dynamic::writer::spelling::short_integer;
use crate::dynamic::writer::{Destination, Sink};
use crate::error::{Error, fail};
use crate::name::{Name, Shortened};
use crate::scalar::decimal::{self, Inexact};
use crate::schema::model::Kind;

const DAY: i128 = 86_400;

/// The seconds of the years 1971 to 2200. A count in the wrong unit falls outside them.
const LIKELY: Range<i128> = 365 * DAY..84_371 * DAY;

/// The unit in which a sender counts time since 1970. Its text is `s`, `ms`, `us`, `ns` or `field`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EpochUnit {
    /// `s`
    Seconds,
    /// `ms`
    Millis,
    /// `us`
    Micros,
    /// `ns`
    Nanos,
    /// `field`: the unit of each timestamp's own type, and days for a date. These are the counts
    /// that a [`Printer`](super::Printer) writes for times outside the years 1 to 9999.
    Field,
}

impl EpochUnit {
    const ALL: [Self; 5] = [Self::Seconds, Self::Millis, Self::Micros, Self::Nanos, Self::Field];

    /// Returns `None` if that depends on the field.
    #[inline]
    fn per_second(self) -> Option<i128> {
        match self {
            Self::Seconds => Some(1),
            Self::Millis => Some(1_000),
            Self::Micros => Some(1_000_000),
            Self::Nanos => Some(1_000_000_000),
            Self::Field => None,
        }
    }

    fn name(self) -> &'static str {
        ["s", "ms", "us", "ns", "field"][self as usize]
    }

    /// Returns the unit in which the number `text` is a likely time. There is at most one.
    fn likely_for(text: &[u8]) -> Option<Self> {
        const DECIMALS: u8 = 9;
        let scaled = decimal::scaled(text, DECIMALS).ok()?;
        let count = scaled / 10_i128.pow(DECIMALS.into());
        Self::ALL.into_iter().find(|unit| {
            unit.per_second().is_some_and(|per_second| LIKELY.contains(&(count / per_second)))
        })
    }
}

impl fmt::Display for EpochUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for EpochUnit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::ALL.into_iter().find(|unit| unit.name() == text).ok_or_else(|| {
            let found = Shortened(text).to_string();
            let found = found.escape_debug();
            fail!(Value, "expected the time unit `s`, `ms`, `us`, `ns` or `field`, found `{found}`")
        })
    }
}

/// Reads a number times 10<sup>scale</sup>, exactly.
#[inline]
fn scaled(text: &[u8], scale: u8) -> Result<i128, Inexact> {
    match short_integer(text) {
        Some(count) if scale == 0 => Ok(count),
        _ => decimal::scaled(text, scale),
    }
}

fn divided(count: i128, divisor: i128) -> Result<i128, Inexact> {
    if count % divisor == 0 { Ok(count / divisor) } else { Err(Inexact::Fraction) }
}

impl Reading<'_> {
    /// Writes the number `text` into the place of a timestamp or a date.
    pub(super) fn epoch<'s>(
        &mut self,
        text: &[u8],
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
    ) -> Result<(), Error> {
        let sent = self.options.time_unit.and_then(EpochUnit::per_second);
        let (count, likely) = match place.ty.kind {
            Kind::Timestamp(unit) => {
                let wanted = i128::from(unit.per_second());
                let count = match sent {
                    None => scaled(text, 0),
                    Some(sent) if sent <= wanted => scaled(text, (wanted / sent).ilog10() as u8),
                    Some(sent) => scaled(text, 0).and_then(|count| divided(count, sent / wanted)),
                };
                (count, LIKELY.start * wanted..LIKELY.end * wanted)
            }
            _ => {
                let days = match (scaled(text, 0), sent.map(|sent| sent * DAY)) {
                    (Ok(count), Some(day)) if count != 0 && count.abs() < day => {
                        return Err(self.less_than_a_day(count, sink, place));
                    }
                    (Ok(count), Some(day)) => divided(count, day),
                    (count, _) => count,
                };
                (days, LIKELY.start / DAY..LIKELY.end / DAY)
            }
        };
        let found = match (count, sent) {
            (Ok(count), _) if count == 0 || likely.contains(&count) => {
                return sink.integer(place, count);
            }
            (Ok(count), _) => return self.unlikely(text, count, sink, place),
            (Err(Inexact::Fraction), Some(_)) => "a finer time, which would need rounding",
            (Err(Inexact::Fraction), None) => {
                "a number with a fraction, which needs the unit of the count"
            }
            (Err(_), _) => "a number that is out of range",
        };
        Err(sink.wrong(place, &found))
    }

    #[cold]
    fn less_than_a_day<'s>(
        &self,
        count: i128,
        sink: &Sink<'s, '_>,
        place: Destination<'s>,
    ) -> Error {
        let unit = self.options.time_unit.unwrap_or(EpochUnit::Field);
        let found = format!(
            "{count}, which is ambiguous: it is less than a day in `{unit}`, and counts days only \
             if the unit of the count is `field`"
        );
        sink.wrong(place, &found)
    }

    /// Writes a time outside the likely years, unless it seems to be in a unit that nobody gave.
    #[cold]
    fn unlikely<'s>(
        &mut self,
        text: &[u8],
        count: i128,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
    ) -> Result<(), Error> {
        let given = self.options.time_unit;
        if given == Some(EpochUnit::Field) {
            return sink.integer(place, count);
        }
        let shown = || Shortened(&String::from_utf8_lossy(text)).to_string();
        let likely = EpochUnit::likely_for(text);
        if let (None, Some(unit)) = (given, likely) {
            let found = format!(
                "{}, which is outside the years 1971 to 2200, but inside them as a count of \
                 `{unit}`, so the unit of the count must be given",
                shown()
            );
            return Err(sink.wrong(place, &found));
        }
        let advice = || {
            likely.map(|unit| format!("; it would fit as a count of `{unit}`")).unwrap_or_default()
        };
        sink.integer(place, count).map_err(|error| {
            let message = error.message().to_owned() + &advice();
            error.with_message(message)
        })?;
        let Some(tally) = &mut self.tally else { return Ok(()) };
        tally.warn(std::ptr::from_ref(place.ty).addr(), || {
            let holder = sink.set.holder_of(place.ty);
            let field = holder.map(|(decl, field)| format!("{}.{}", decl.name, Name(&field.name)));
            format!(
                "{}: the count {} gives a {} outside the years 1971 to 2200{}",
                field.unwrap_or_default(),
                shown(),
                sink.set.with(place.ty),
                advice()
            )
        });
        Ok(())
    }
}
