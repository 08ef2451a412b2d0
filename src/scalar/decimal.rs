//! The type `decimal<P,S>`, and exact reading of numbers.

use core::fmt;
use core::str::FromStr;

use super::Text;
use crate::error::{Error, fail};
use crate::precision::{decimal_fits, power_of_ten};

/// An exact number of at most `P` digits, `S` of them after the point.
///
/// A value is always in range, and nothing here ever rounds.
///
/// ```
/// use tuplewire::Decimal;
///
/// let price: Decimal<18, 2> = "5".parse()?;
/// assert_eq!((price.mantissa(), price.to_string().as_str()), (500, "5.00"));
/// assert!("1.005".parse::<Decimal<18, 2>>().is_err());
/// # Ok::<(), tuplewire::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Decimal<const P: u8, const S: u8>(pub(crate) i128);

impl<const P: u8, const S: u8> Decimal<P, S> {
    /// Returns `mantissa` × 10<sup>−S</sup>, or `None` if it has more than `P` digits.
    #[inline]
    pub const fn from_mantissa(mantissa: i128) -> Option<Self> {
        if decimal_fits(mantissa, Self::PRECISION) { Some(Self(mantissa)) } else { None }
    }

    /// Returns the number × 10<sup>S</sup>.
    #[inline]
    pub const fn mantissa(self) -> i128 {
        self.0
    }

    /// `P`; using it stops the build for a type that no schema can have.
    pub(crate) const PRECISION: u8 = {
        assert!(is_valid(P as u64, S as u64), "a decimal needs 1 <= P <= 38 and S <= P");
        P
    };

    pub(crate) fn text(self) -> Text {
        text(self.0, S.min(Self::PRECISION))
    }
}

pub(crate) const fn is_valid(precision: u64, scale: u64) -> bool {
    precision >= 1 && precision <= 38 && scale <= precision
}

/// Writes a number with exactly `scale` decimals.
#[inline]
pub(crate) fn text(mantissa: i128, scale: u8) -> Text {
    const HALF: u128 = power_of_ten(19);
    let (magnitude, scale, mut text) = (mantissa.unsigned_abs(), usize::from(scale), Text::new());
    if mantissa < 0 {
        text.push(b'-');
    }
    // Most decimals fit 64 bits, which divide many times faster.
    let unit = power_of_ten(scale as u8);
    let (whole, fraction) = match (u64::try_from(magnitude), u64::try_from(unit)) {
        (Ok(magnitude), Ok(unit)) => ((magnitude / unit).into(), (magnitude % unit).into()),
        _ => (magnitude / unit, magnitude % unit),
    };
    match u64::try_from(whole) {
        Ok(whole) => text.push_number(whole),
        Err(_) => {
            text.push_number((whole / HALF) as u64);
            text.push_digits((whole % HALF) as u64, 19);
        }
    }
    if scale > 0 {
        text.push(b'.');
    }
    if scale > 19 {
        text.push_digits((fraction / HALF) as u64, scale - 19);
        text.push_digits((fraction % HALF) as u64, 19);
    } else {
        text.push_digits(fraction as u64, scale);
    }
    text
}

/// Why a text is no whole number of units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Inexact {
    Syntax,
    /// It would need rounding.
    Fraction,
    /// It is beyond `i128`.
    Range,
}

/// Reads `-?digits(.digits)?([eE][+-]?digits)?` times 10<sup>scale</sup>, exactly.
pub(crate) fn scaled(text: &[u8], scale: u8) -> Result<i128, Inexact> {
    fn digits<'a>(text: &mut &'a [u8]) -> Result<&'a [u8], Inexact> {
        let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        text.split_off(..count).filter(|_| count > 0).ok_or(Inexact::Syntax)
    }
    fn skip(text: &mut &[u8], any_of: &[u8]) -> bool {
        text.first().is_some_and(|byte| any_of.contains(byte)) && text.split_off_first().is_some()
    }

    let mut rest = text;
    let negative = skip(&mut rest, b"-");
    let whole = digits(&mut rest)?;
    let fraction = if skip(&mut rest, b".") { digits(&mut rest)? } else { &[] };
    let mut power = 0i64;
    if skip(&mut rest, b"eE") {
        let sign = if !skip(&mut rest, b"+") && skip(&mut rest, b"-") { -1 } else { 1 };
        power = sign
            * digits(&mut rest)?.iter().fold(0i64, |power, digit| {
                power.saturating_mul(10).saturating_add((digit - b'0').into())
            });
    }
    if !rest.is_empty() {
        return Err(Inexact::Syntax);
    }

    let all = || whole.iter().chain(fraction);
    // The usual number has all its decimals, and is short enough that nothing can overflow.
    if power == 0 && fraction.len() == usize::from(scale) && whole.len() + fraction.len() <= 18 {
        let magnitude = all().fold(0i64, |sum, digit| sum * 10 + i64::from(digit - b'0'));
        return Ok((if negative { -magnitude } else { magnitude }).into());
    }
    let zeros = all().rev().take_while(|&&digit| digit == b'0').count();
    let significant = whole.len() + fraction.len() - zeros;
    if significant == 0 {
        return Ok(0);
    }
    let power = power.saturating_add(i64::from(scale) + zeros as i64 - fraction.len() as i64);
    if power < 0 {
        return Err(Inexact::Fraction);
    }
    all()
        .take(significant)
        .try_fold(0u128, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()))
        .and_then(|sum| sum.checked_mul(power_of_ten(power.try_into().ok()?)))
        .and_then(|magnitude| i128::try_from(magnitude).ok())
        .map(|magnitude| if negative { -magnitude } else { magnitude })
        .ok_or(Inexact::Range)
}

/// Reads the mantissa of a `decimal<precision,scale>`.
pub(crate) fn parse(text: &[u8], precision: u8, scale: u8) -> Result<i128, Error> {
    checked(scaled(text, scale), precision, scale)
}

/// Holds a mantissa against its type, or words why there is none.
pub(crate) fn checked(
    mantissa: Result<i128, Inexact>,
    precision: u8,
    scale: u8,
) -> Result<i128, Error> {
    let found = match mantissa {
        Ok(mantissa) if decimal_fits(mantissa, precision) => return Ok(mantissa),
        Ok(_) | Err(Inexact::Range) => "a number with more digits before the point",
        Err(Inexact::Fraction) => "a number with more decimals, which would need rounding",
        Err(Inexact::Syntax) => "text that is no number",
    };
    Err(fail!(Value, "expected decimal<{precision},{scale}>, found {found}"))
}

impl<const P: u8, const S: u8> FromStr for Decimal<P, S> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        parse(text.as_bytes(), Self::PRECISION, S).map(Self)
    }
}

impl<const P: u8, const S: u8> fmt::Display for Decimal<P, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Unlike `pad`, this never cuts digits off for a `{:.2}`.
        f.pad_integral(self.0 >= 0, "", self.text().as_str().trim_start_matches('-'))
    }
}

impl<const P: u8, const S: u8> fmt::Debug for Decimal<P, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
