//! Durations as ISO 8601 text of hours, minutes and seconds, as in `-PT1H30M0.5S`.

use super::Text;
use super::decimal::{self, Inexact};
use super::time::TimeUnit;

/// In nanoseconds.
pub(crate) const SECOND: i128 = 1_000_000_000;

const TOO_FINE: &str = "a time finer than the unit, which would need rounding";
const TOO_LONG: &str = "a time out of range";

/// Returns `nanos` as a count of `unit`, or says what was found instead.
pub(crate) fn count(nanos: i128, unit: TimeUnit) -> Result<i64, &'static str> {
    if nanos % unit.nanos() != 0 {
        return Err(TOO_FINE);
    }
    (nanos / unit.nanos()).try_into().map_err(|_| TOO_LONG)
}

/// Reads a count of `unit`, or says what was found instead. Days and months have no fixed length.
pub(crate) fn parse(text: &str, unit: TimeUnit) -> Result<i64, &'static str> {
    const MALFORMED: &str = "a string that is no hours, minutes and seconds like PT1H30M0.5S";
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |text| (-1, text));
    let mut rest = text.strip_prefix("PT").filter(|rest| !rest.is_empty()).ok_or(MALFORMED)?;
    let mut nanos = 0i128;
    for (letter, seconds) in [('H', 3600), ('M', 60), ('S', 1)] {
        let Some((number, after)) = rest.split_once(letter) else { continue };
        if !number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
            return Err(MALFORMED);
        }
        let part = decimal::scaled(number.as_bytes(), 9).map_err(|inexact| match inexact {
            Inexact::Syntax => MALFORMED,
            Inexact::Fraction => TOO_FINE,
            Inexact::Range => TOO_LONG,
        })?;
        (nanos, rest) = (nanos.saturating_add(part.saturating_mul(seconds)), after);
    }
    if rest.is_empty() { count(sign * nanos, unit) } else { Err(MALFORMED) }
}

/// Writes a count of `unit` with no part that is zero, as `jiff` does.
pub(crate) fn text(count: i64, unit: TimeUnit) -> Text {
    let span = unit.magnitude(count);
    let (seconds, nanos) = (i128::from(span.as_secs()), i128::from(span.subsec_nanos()));
    let mut text = Text::new();
    (if count < 0 { "-PT" } else { "PT" }).bytes().for_each(|byte| text.push(byte));
    let parts = [
        (seconds / 3600 * SECOND, b'H'),
        (seconds / 60 % 60 * SECOND, b'M'),
        (seconds % 60 * SECOND + nanos, b'S'),
    ];
    for (part, letter) in parts {
        if part != 0 || (count == 0 && letter == b'S') {
            let digits = decimal::text(part, 9);
            let digits = digits.as_str().trim_end_matches('0').trim_end_matches('.');
            digits.bytes().chain([letter]).for_each(|byte| text.push(byte));
        }
    }
    text
}
