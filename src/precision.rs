//! The size and range of a decimal of a given precision.

#[inline]
pub(crate) const fn decimal_size(precision: u8) -> usize {
    if precision <= 18 { 8 } else { 16 }
}

/// Returns 10 to the power of `digits`, or the largest number above 38.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) const fn power_of_ten(digits: u8) -> u128 {
    const POWERS: [u128; 39] = {
        let mut powers = [1; 39];
        let mut digits = 1;
        while digits < powers.len() {
            powers[digits] = powers[digits - 1] * 10;
            digits += 1;
        }
        powers
    };
    if digits as usize >= POWERS.len() { u128::MAX } else { POWERS[digits as usize] }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) const fn decimal_fits(mantissa: i128, precision: u8) -> bool {
    mantissa.unsigned_abs() < power_of_ten(precision)
}
