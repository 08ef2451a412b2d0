//! Timestamps and dates that come as counts since 1970.

use std::fmt;
use std::ops::Range;

use super::pack::Reading;
use crate::dynamic::writer::spelling::short_integer;
use crate::dynamic::writer::{Place, Sink};
use crate::error::Error;
use crate::name::Name;
use crate::scalar::decimal::{self, Inexact};
use crate::schema::model::Kind;

const DAY: i128 = 86_400;

/// The seconds of the years 1971 to 2200. A count in the wrong unit falls outside them.
const LIKELY: Range<i128> = 365 * DAY..84_371 * DAY;

/// The unit in which a sender counts time since 1970. It shows as `s`, `ms`, `us` or `ns`.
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
}

impl EpochUnit {
    const ALL: [Self; 4] = [Self::Seconds, Self::Millis, Self::Micros, Self::Nanos];

    fn per_second(self) -> i128 {
        1000_i128.pow(self as u32)
    }
}

impl fmt::Display for EpochUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["s", "ms", "us", "ns"][*self as usize])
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
        place: Place<'s>,
    ) -> Result<(), Error> {
        let sent = self.options.time_unit;
        let (count, likely) = match place.ty.kind {
            Kind::Timestamp(unit) => {
                let wanted = i128::from(unit.per_second());
                let count = match sent.map_or(wanted, EpochUnit::per_second) {
                    sent if sent <= wanted => scaled(text, (wanted / sent).ilog10() as u8),
                    sent => scaled(text, 0).and_then(|count| divided(count, sent / wanted)),
                };
                (count, LIKELY.start * wanted..LIKELY.end * wanted)
            }
            // A date is a midnight, so a count of less than one day can only be of days.
            _ => {
                let day = sent.map_or(i128::MAX, |unit| unit.per_second() * DAY);
                let days =
                    |count: i128| if count.abs() < day { Ok(count) } else { divided(count, day) };
                (scaled(text, 0).and_then(days), LIKELY.start / DAY..LIKELY.end / DAY)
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
    fn unlikely<'s>(
        &mut self,
        text: &[u8],
        count: i128,
        sink: &mut Sink<'s, '_>,
        place: Place<'s>,
    ) -> Result<(), Error> {
        let advice = || {
            let whole = text.split(|&byte| byte == b'.').next().and_then(short_integer);
            let fits =
                |unit: &EpochUnit| whole.is_some_and(|n| LIKELY.contains(&(n / unit.per_second())));
            let unit = EpochUnit::ALL.into_iter().find(fits);
            unit.map(|unit| format!("; it would fit as a count of `{unit}`")).unwrap_or_default()
        };
        sink.integer(place, count).map_err(|error| {
            let message = error.message().to_owned() + &advice();
            error.with_message(message)
        })?;
        self.tally.warn(std::ptr::from_ref(place.ty).addr(), || {
            let holder = sink.set.holder_of(place.ty);
            let field = holder.map(|(decl, field)| format!("{}.{}", decl.name, Name(&field.name)));
            format!(
                "{}: the count {} gives a {} outside the years 1971 to 2200{}",
                field.unwrap_or_default(),
                crate::name::Shortened(&String::from_utf8_lossy(text)),
                sink.set.with(place.ty),
                advice()
            )
        });
        Ok(())
    }
}
