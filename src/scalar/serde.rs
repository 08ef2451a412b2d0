//! Serde for the scalars: the text of the JSON mapping where a format is
//! human-readable, else the bare number.
//!
//! Each goes as a newtype whose name tells its unit or scale. Other formats
//! ignore the name; `Codec` uses it to skip the text when the schema agrees.

use core::fmt;
use core::marker::PhantomData;

use serde::de::{self, Deserialize, Deserializer, Visitor};
use serde::ser::{Serialize, Serializer};

use super::decimal::Decimal;
use super::time::{Date, Duration, TimeUnit, Timestamp, Unit};
use super::uuid::Uuid;
use super::{Text, calendar};
use crate::precision::decimal_size;

#[cfg(feature = "std")]
pub(crate) const PREFIX: &str = "$tuplewire.";
pub(crate) const UUID: &str = "$tuplewire.Uuid";
pub(crate) const BYTES: &str = "$tuplewire.Bytes";
pub(crate) const DATE: &str = "$tuplewire.Date";

pub(crate) const fn timestamp_name(unit: TimeUnit) -> &'static str {
    match unit {
        TimeUnit::Millis => "$tuplewire.Timestamp<ms>",
        TimeUnit::Micros => "$tuplewire.Timestamp<us>",
        TimeUnit::Nanos => "$tuplewire.Timestamp<ns>",
    }
}

pub(crate) const fn duration_name(unit: TimeUnit) -> &'static str {
    match unit {
        TimeUnit::Millis => "$tuplewire.Duration<ms>",
        TimeUnit::Micros => "$tuplewire.Duration<us>",
        TimeUnit::Nanos => "$tuplewire.Duration<ns>",
    }
}

/// The name tells the size of the mantissa, and ends in one `0` for each decimal.
pub(crate) const fn decimal_name(precision: u8, scale: u8) -> &'static str {
    let longest = match decimal_size(precision) {
        8 => "$tuplewire.Decimal64.00000000000000000000000000000000000000",
        _ => "$tuplewire.Decimal128.00000000000000000000000000000000000000",
    };
    longest.split_at(longest.len() - 38 + scale as usize).0
}

trait Scalar: Copy {
    const NAME: &'static str;
    const EXPECTING: &'static str;
    /// Whether a human-readable format may hold the bare number.
    const COUNT: bool;
    fn text(self) -> Option<Text>;
    fn parse(text: &str) -> Option<Self>;
    fn from_number(number: i128) -> Option<Self>;
    fn serialize_bare<S: Serializer>(self, serializer: S) -> Result<S::Ok, S::Error>;
    fn deserialize_bare<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;
}

struct Inner<T>(T);

impl<T: Scalar> Serialize for Inner<T> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable().then(|| self.0.text()).flatten() {
            Some(text) => serializer.serialize_str(text.as_str()),
            None => self.0.serialize_bare(serializer),
        }
    }
}

struct Expect<T>(PhantomData<T>);

impl<T: Scalar> Expect<T> {
    fn number<E: de::Error>(self, number: i128) -> Result<T, E> {
        #[cfg(feature = "std")]
        if T::COUNT {
            super::serde_counts::expect(T::NAME)?;
        }
        let unexpected = de::Unexpected::Other("this number");
        T::from_number(number).ok_or_else(|| E::invalid_value(unexpected, &self))
    }
}

impl<'de, T: Scalar> Visitor<'de> for Expect<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(T::EXPECTING)
    }

    #[inline]
    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<T, D::Error> {
        match (inner.is_human_readable(), T::COUNT) {
            (false, _) => T::deserialize_bare(inner),
            (true, true) => inner.deserialize_any(self),
            (true, false) => inner.deserialize_str(self),
        }
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        T::parse(text).ok_or_else(|| E::invalid_value(de::Unexpected::Other("this text"), &self))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
        self.number(number.into())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<T, E> {
        self.number(number.into())
    }
}

macro_rules! through_scalar {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<$($generics)*> Serialize for $type {
            #[inline]
            fn serialize<W: Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
                serializer.serialize_newtype_struct(Self::NAME, &Inner(*self))
            }
        }

        impl<'de, $($generics)*> Deserialize<'de> for $type {
            #[inline]
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_newtype_struct(Self::NAME, Expect(PhantomData))
            }
        }
    )*};
}

through_scalar! {
    [] Uuid;
    [] Date;
    [U: Unit] Timestamp<U>;
    [U: Unit] Duration<U>;
    [const P: u8, const S: u8] Decimal<P, S>;
}

/// The part of `Scalar` for a type that wraps a count.
macro_rules! count {
    ($new:path, $get:path) => {
        const COUNT: bool = true;

        fn from_number(number: i128) -> Option<Self> {
            number.try_into().ok().map($new)
        }

        #[inline]
        fn serialize_bare<S: Serializer>(self, serializer: S) -> Result<S::Ok, S::Error> {
            $get(self).serialize(serializer)
        }

        #[inline]
        fn deserialize_bare<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            Deserialize::deserialize(deserializer).map($new)
        }
    };
}

impl Scalar for Date {
    const NAME: &'static str = DATE;
    const EXPECTING: &'static str = "a date like 2024-02-29";
    count!(Self::from_days, Self::days);

    fn text(self) -> Option<Text> {
        calendar::date_text(self.days().into())
    }

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}

impl<U: Unit> Scalar for Timestamp<U> {
    const NAME: &'static str = timestamp_name(U::UNIT);
    const EXPECTING: &'static str = "an RFC 3339 timestamp that fits the unit";
    count!(Self::new, Self::count);

    fn text(self) -> Option<Text> {
        calendar::timestamp_text(self.count(), U::UNIT)
    }

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}

impl<U: Unit> Scalar for Duration<U> {
    const NAME: &'static str = duration_name(U::UNIT);
    const EXPECTING: &'static str = "a duration, as an integer";
    count!(Self::new, Self::count);

    fn text(self) -> Option<Text> {
        None
    }

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok().map(Self::new)
    }
}

impl<const P: u8, const S: u8> Scalar for Decimal<P, S> {
    const NAME: &'static str = decimal_name(P, S);
    const EXPECTING: &'static str = "a decimal, as text that fits the precision and scale";
    const COUNT: bool = false;

    fn text(self) -> Option<Text> {
        Some(Decimal::text(self))
    }

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok()
    }

    fn from_number(_: i128) -> Option<Self> {
        None
    }

    #[inline]
    fn serialize_bare<W: Serializer>(self, serializer: W) -> Result<W::Ok, W::Error> {
        if decimal_size(P) == 8 {
            (self.0 as i64).serialize(serializer)
        } else {
            self.0.serialize(serializer)
        }
    }

    #[inline]
    fn deserialize_bare<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mantissa = if decimal_size(P) == 8 {
            i64::deserialize(deserializer)?.into()
        } else {
            i128::deserialize(deserializer)?
        };
        Self::from_mantissa(mantissa)
            .ok_or_else(|| de::Error::custom(format_args!("a decimal of more than {P} digits")))
    }
}

impl Scalar for Uuid {
    const NAME: &'static str = UUID;
    const EXPECTING: &'static str = "a uuid";
    const COUNT: bool = false;

    fn text(self) -> Option<Text> {
        Some(Uuid::text(self))
    }

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok()
    }

    fn from_number(_: i128) -> Option<Self> {
        None
    }

    #[inline]
    fn serialize_bare<S: Serializer>(self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.to_bytes())
    }

    #[inline]
    fn deserialize_bare<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;
        impl Visitor<'_> for Bytes {
            type Value = Uuid;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("16 bytes")
            }

            #[inline]
            fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Uuid, E> {
                bytes
                    .try_into()
                    .map(Uuid::from_bytes)
                    .map_err(|_| E::invalid_length(bytes.len(), &self))
            }
        }
        deserializer.deserialize_bytes(Bytes)
    }
}
