//! Numbers with no exponent, read eight digits at a time.

use super::Cursor;
use crate::precision::power_of_ten;
use crate::wire::raw;

const ONES: u64 = u64::MAX / 255;

/// Any number of this many digits fits a `u64`.
const MOST_DIGITS: usize = 19;

const POWERS: [u64; MOST_DIGITS + 1] = {
    let (mut powers, mut exponent) = ([0; MOST_DIGITS + 1], 0);
    while exponent <= MOST_DIGITS {
        powers[exponent] = power_of_ten(exponent as u8) as u64;
        exponent += 1;
    }
    powers
};

/// Returns the next eight bytes, with zeros past the end.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn next_word(rest: &[u8]) -> u64 {
    match rest.first_chunk() {
        Some(&word) => u64::from_le_bytes(word),
        None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

/// Returns the number that the digits at the start of `word` spell, and how many they are.
#[cfg_attr(not(debug_assertions), inline(always))]
fn leading_digits(word: u64) -> (u64, usize) {
    let values = word ^ (ONES * u64::from(b'0'));
    // A carry can set wrong bits only above the first right one.
    let others = (values.wrapping_add(ONES * (0x80 - 10)) | values) & (ONES << 7);
    let count = others.trailing_zeros() / 8;
    // Each step joins every two lanes of the word into one.
    let digits = values.unbounded_shl(64 - 8 * count);
    let twos = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00FF_00FF_00FF_00FF;
    let fours = twos.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_FFFF_0000_FFFF;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32, count as usize)
}

/// A number as its digits, and how many of those follow the point.
struct Digits {
    is_negative: bool,
    mantissa: u64,
    scale: usize,
}

impl Cursor<'_> {
    /// Reads one or more digits, and adds them to the end of `number`. Returns the sum and their
    /// count, unless the sum is too large.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn digits(&mut self, mut number: u64) -> Option<(u64, usize)> {
        let mut total = 0;
        loop {
            let (value, count) = leading_digits(next_word(self.rest));
            number = number.checked_mul(POWERS[count])?.checked_add(value)?;
            total += count;
            self.skip(count)?;
            if count < 8 {
                return (total > 0).then_some((number, total));
            }
        }
    }

    /// Reads the digits before a point, which have no leading zero.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn whole(&mut self) -> Option<u64> {
        let word = next_word(self.rest);
        let (number, count) = leading_digits(word);
        if (count == 0) | (word as u8 == b'0') & (count > 1) {
            return None;
        }
        self.skip(count)?;
        if count == 8 && self.rest.first()?.is_ascii_digit() {
            return Some(self.digits(number)?.0);
        }
        Some(number)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn minus(&mut self) -> Option<bool> {
        let is_negative = *self.rest.first()? == b'-';
        self.skip(is_negative.into()).map(|()| is_negative)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn unsigned(&mut self) -> Option<u64> {
        let number = self.whole()?;
        self.end_atom().map(|()| number)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn signed(&mut self) -> Option<i64> {
        let sign = 1 - 2 * i64::from(self.minus()?);
        Some(sign * i64::try_from(self.unsigned()?).ok()?)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn with_fraction(&mut self) -> Option<Digits> {
        let (is_negative, mut mantissa, mut scale) = (self.minus()?, self.whole()?, 0);
        if let [b'.', rest @ ..] = self.rest {
            self.rest = rest;
            (mantissa, scale) = self.digits(mantissa)?;
        }
        self.end_atom().map(|()| Digits { is_negative, mantissa, scale })
    }

    #[inline(never)]
    pub(super) fn f64(&mut self) -> Option<f64> {
        let start = self.rest;
        self.with_fraction()?.rounded().or_else(|| self.parse_since(start))
    }

    #[inline(never)]
    pub(super) fn f32(&mut self) -> Option<f32> {
        const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
        let start = self.rest;
        // Rounding twice gives another result only if the first lands halfway between two `f32`.
        let is_halfway = |wide: f64| wide.to_bits().trailing_zeros() == DROPPED_BITS - 1;
        match self.with_fraction()?.rounded() {
            Some(wide) if !is_halfway(wide) => Some(wide as f32),
            _ => self.parse_since(start),
        }
    }

    /// Reads again the number that stood at `start`. Its digits fit a `u64`, so it is finite.
    fn parse_since<F: std::str::FromStr>(self, start: &[u8]) -> Option<F> {
        raw::to_str(&start[..start.len() - self.rest.len()])?.parse().ok()
    }
}

impl Digits {
    /// Returns the nearest `f64`, if one division of two exact numbers gives it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn rounded(&self) -> Option<f64> {
        let divisor =
            *POWERS.get(self.scale).filter(|_| self.mantissa < 1 << f64::MANTISSA_DIGITS)?;
        let magnitude = self.mantissa.cast_signed() as f64 / divisor as f64;
        Some(f64::from_bits(magnitude.to_bits() | u64::from(self.is_negative) << 63))
    }
}
