//! Integers as floats and decimals, and back, where that changes nothing.

use ::serde::de::{self, Visitor};

use super::de::Deserializer;
use super::error::Failure;
use crate::dynamic::Data;
use crate::error::fail;
use crate::precision::power_of_ten;

/// A number that is an integer. Together the two cover `i128` and `u128`.
#[derive(Clone, Copy)]
pub(super) enum Whole {
    Negative(i128),
    Natural(u128),
}

impl Whole {
    pub(super) fn signed(value: i128) -> Self {
        value.try_into().map_or(Self::Negative(value), Self::Natural)
    }

    /// Returns the integer that a number is, or the count of a time.
    fn of(data: &Data<'_, '_>) -> Option<Self> {
        match *data {
            Data::Unsigned(value) => Some(Self::Natural(value.into())),
            Data::Signed(value) | Data::Timestamp(value, _) | Data::Duration(value, _) => {
                Some(Self::signed(value.into()))
            }
            Data::Date(date) => Some(Self::signed(date.days().into())),
            Data::F32(value) => Self::of_float(value.into()),
            Data::F64(value) => Self::of_float(value),
            Data::Decimal(mantissa, scale) => {
                let one = power_of_ten(scale).cast_signed();
                (mantissa % one == 0).then(|| Self::signed(mantissa / one))
            }
            _ => None,
        }
    }

    /// As `of`, within the 64 bits that serde can gather.
    pub(super) fn narrow(data: &Data<'_, '_>) -> Option<Self> {
        Self::of(data).filter(|whole| match *whole {
            Self::Negative(value) => i64::try_from(value).is_ok(),
            Self::Natural(value) => u64::try_from(value).is_ok(),
        })
    }

    /// No integer is −0.0.
    fn of_float(value: f64) -> Option<Self> {
        let whole = match value < 0.0 {
            true => Self::signed(value as i128),
            false => Self::Natural(value as u128),
        };
        (whole.to_f64()?.to_bits() == value.to_bits()).then_some(whole)
    }

    fn fits_digits(self, binary_digits: u32) -> bool {
        let magnitude = match self {
            Self::Negative(value) => value.unsigned_abs(),
            Self::Natural(value) => value,
        };
        magnitude.leading_zeros() + magnitude.trailing_zeros() + binary_digits >= u128::BITS
    }

    /// Returns the same number, if an `f64` holds it.
    pub(super) fn to_f64(self) -> Option<f64> {
        self.fits_digits(f64::MANTISSA_DIGITS).then_some(match self {
            Self::Negative(value) => value as f64,
            Self::Natural(value) => value as f64,
        })
    }

    /// Returns the same number, if an `f32` holds it.
    pub(super) fn to_f32(self) -> Option<f32> {
        self.to_f64().filter(|_| self.fits_digits(f32::MANTISSA_DIGITS)).map(|value| value as f32)
    }

    pub(super) fn visit<'b, V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self {
            Self::Negative(value) => match value.try_into() {
                Ok(narrow) => visitor.visit_i64(narrow),
                Err(_) => visitor.visit_i128(value),
            },
            Self::Natural(value) => match value.try_into() {
                Ok(narrow) => visitor.visit_u64(narrow),
                Err(_) => visitor.visit_u128(value),
            },
        }
    }
}

/// For visitors of numbers, where the value is of another type than they asked for.
impl<'b> Deserializer<'_, 'b> {
    #[inline(never)]
    pub(super) fn integer<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.value().get() {
            Data::Unsigned(value) => visitor.visit_u64(value),
            Data::Date(date) => visitor.visit_i64(date.days().into()),
            Data::Signed(count) | Data::Timestamp(count, _) | Data::Duration(count, _) => {
                visitor.visit_i64(count)
            }
            Data::Decimal(mantissa, _) if self.attempt.bare.get() => match mantissa.try_into() {
                Ok(narrow) => visitor.visit_i64(narrow),
                Err(_) => visitor.visit_i128(mantissa),
            },
            data => match Whole::of(&data) {
                Some(whole) => whole.visit(visitor),
                None => self.no_decimal("a decimal with a fraction", visitor),
            },
        }
    }

    /// Serde would round an integer for a float without a word.
    #[inline(never)]
    pub(super) fn float<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Failure> {
        self.exactly("f64", |whole| whole.to_f64().is_some(), visitor)
    }

    /// It would also round an `f64` for an `f32`.
    #[inline(never)]
    pub(super) fn narrowed<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.value().get() {
            Data::F64(value) if f64::from(value as f32) != value && !value.is_nan() => {
                Err(fail!(Value, "expected an f32, found an f64 that would need rounding").into())
            }
            _ => self.exactly("f32", |whole| whole.to_f32().is_some(), visitor),
        }
    }

    fn exactly<V: Visitor<'b>>(
        self,
        float: &str,
        holds: fn(Whole) -> bool,
        visitor: V,
    ) -> Result<V::Value, Failure> {
        let whole = match self.value().get() {
            Data::F32(_) | Data::F64(_) | Data::Decimal(..) => None,
            data => Whole::of(&data),
        };
        match whole {
            Some(whole) if holds(whole) => self.integer(visitor),
            Some(_) => {
                Err(fail!(Value, "expected an {float}, found an integer that would need rounding")
                    .into())
            }
            None => {
                self.no_decimal("a decimal, which is read as text or into a decimal type", visitor)
            }
        }
    }

    /// A decimal goes to serde as text, which its error would then call a string.
    fn no_decimal<V: Visitor<'b>>(self, found: &str, visitor: V) -> Result<V::Value, Failure> {
        match self.value().get() {
            Data::Decimal(..) => {
                Err(de::Error::invalid_type(de::Unexpected::Other(found), &visitor))
            }
            _ => self.usual(visitor),
        }
    }
}
