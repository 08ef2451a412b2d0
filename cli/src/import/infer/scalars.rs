//! The type for a set of numbers or strings: one from which each comes back unchanged.

use std::collections::BTreeSet;
use std::str::FromStr;

use tuplewire::{Date, Micros, Millis, Nanos, Timestamp, Uuid};

use super::super::model::Type;

const MAX_DECIMAL_DIGITS: i64 = 38;

/// More distinct strings than this, or longer ones, are no names of variants.
const MAX_NAMES: usize = 64;
const MAX_NAME_LEN: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Numbers {
    /// Some number was written with a fraction or an exponent.
    fractional: bool,
    not_i64: bool,
    not_u64: bool,
    /// An `f64` would change some integer, or overflow.
    not_f64: bool,
    /// Some fraction has digits that an `f64` does not keep.
    rounded: bool,
    /// The most digits before the decimal point, and after it.
    whole_digits: i64,
    decimals: i64,
}

impl Numbers {
    /// Takes in one number, in JSON's syntax.
    pub fn observe(&mut self, text: &str) {
        let unsigned = text.trim_start_matches('-');
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = || whole.bytes().chain(fraction.bytes());
        let leading_zeros = digits().take_while(|&digit| digit == b'0').count();
        let trailing_zeros = digits().rev().take_while(|&digit| digit == b'0').count();
        let significant =
            (whole.len() + fraction.len()).saturating_sub(leading_zeros + trailing_zeros);
        if significant > 0 {
            let exponent = exponent.parse::<i32>().unwrap_or(i32::MAX);
            let point = whole.len() as i64 - leading_zeros as i64 + i64::from(exponent);
            self.whole_digits = self.whole_digits.max(point);
            self.decimals = self.decimals.max(significant as i64 - point);
        }
        let float = || text.parse::<f64>().unwrap_or(f64::INFINITY);
        if whole.len() == unsigned.len() {
            let number = text.parse::<i128>().ok();
            self.not_i64 |= number.is_none_or(|number| i64::try_from(number).is_err());
            self.not_u64 |= number.is_none_or(|number| u64::try_from(number).is_err());
            self.not_f64 |= whole.len() > f64::DIGITS as usize && float().to_string() != text;
        } else {
            let float = float();
            self.fractional = true;
            self.not_f64 |= float.is_infinite();
            let digits = digits().skip(leading_zeros).take(significant);
            self.rounded = self.rounded || !(significant == 0 || keeps(float, digits, significant));
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.fractional |= other.fractional;
        self.not_i64 |= other.not_i64;
        self.not_u64 |= other.not_u64;
        self.not_f64 |= other.not_f64;
        self.rounded |= other.rounded;
        self.whole_digits = self.whole_digits.max(other.whole_digits);
        self.decimals = self.decimals.max(other.decimals);
    }

    /// Picks the type. `non_finite` says that `"NaN"` or an infinity stood among the numbers.
    pub fn ty(&self, non_finite: bool, notes: &mut Vec<String>) -> Result<Type, String> {
        let integers = !self.fractional && !non_finite;
        let fits_decimal = !non_finite && self.whole_digits + self.decimals <= MAX_DECIMAL_DIGITS;
        if integers && !self.not_i64 {
            Ok(Type::plain("i64"))
        } else if integers && !self.not_u64 {
            Ok(Type::plain("u64"))
        } else if !(self.not_f64 || integers && fits_decimal) {
            if self.rounded {
                notes.push("some samples have more digits than an `f64` keeps".to_owned());
            }
            Ok(Type::plain("f64"))
        } else if fits_decimal {
            notes.push(
                "only a decimal holds every sample exactly; JSON gets it back in quotes".to_owned(),
            );
            Ok(Type::Plain(format!("decimal<{MAX_DECIMAL_DIGITS}, {}>", self.decimals)))
        } else {
            Err("no type holds all of these numbers exactly".to_owned())
        }
    }
}

/// Whether `float` is written with the same `count` significant `digits` that it was read from.
fn keeps(float: f64, digits: impl Iterator<Item = u8>, count: usize) -> bool {
    if count <= f64::DIGITS as usize && float.is_normal() {
        return true;
    }
    let digits_of = |text: String| -> Vec<u8> {
        text.bytes().take_while(|&byte| byte != b'e').filter(u8::is_ascii_digit).collect()
    };
    // JSON gets the fewest digits that read back, and of those the nearest.
    digits_of(format!("{float:e}")).len() == count
        && digits.eq(digits_of(format!("{float:.*e}", count - 1)))
}

#[derive(Clone, Debug, Default)]
pub struct Strings {
    /// The type that all strings so far are the exact text of.
    ty: Option<&'static str>,
    /// The distinct strings, until there are `too_many`.
    distinct: BTreeSet<String>,
    too_many: bool,
}

impl Strings {
    pub fn observe(&mut self, text: &str) {
        if self.ty != Some("string") {
            self.narrow(text_type(text));
        }
        self.remember(text);
    }

    pub fn merge(&mut self, other: &Self) {
        other.ty.into_iter().for_each(|ty| self.narrow(ty));
        self.too_many |= other.too_many;
        other.distinct.iter().for_each(|text| self.remember(text));
    }

    fn narrow(&mut self, ty: &'static str) {
        self.ty = Some(if self.ty.is_none_or(|known| known == ty) { ty } else { "string" });
    }

    fn remember(&mut self, text: &str) {
        if self.too_many || self.distinct.contains(text) {
            return;
        }
        self.too_many = self.distinct.len() == MAX_NAMES || text.len() > MAX_NAME_LEN;
        if self.too_many {
            self.distinct = BTreeSet::new();
        } else {
            self.distinct.insert(text.to_owned());
        }
    }

    /// A set takes one node at once, and its nodes may be half empty.
    pub fn weight(&self) -> usize {
        let node = if self.distinct.is_empty() { 0 } else { 12 * size_of::<String>() };
        node + self.distinct.len() * (2 * size_of::<String>() + MAX_NAME_LEN)
    }

    pub fn distinct(&self) -> Option<&BTreeSet<String>> {
        (!self.too_many).then_some(&self.distinct)
    }

    /// Whether all of them are the floats for which JSON has no number.
    pub fn are_floats(&self) -> bool {
        let is_float = |text: &String| matches!(text.as_str(), "NaN" | "Infinity" | "-Infinity");
        self.distinct().is_some_and(|all| all.iter().all(is_float))
    }

    pub fn ty(&self) -> Type {
        Type::plain(self.ty.unwrap_or("string"))
    }
}

/// Returns the type whose values are written just as `text` is.
fn text_type(text: &str) -> &'static str {
    fn is<T: FromStr + ToString>(text: &str) -> bool {
        text.parse::<T>().is_ok_and(|value| value.to_string() == text)
    }
    // The length leaves one candidate, and keeps out the integers that stand for far-off times.
    match text.len() {
        10 if text.as_bytes()[4] == b'-' && is::<Date>(text) => "date",
        24 if is::<Timestamp<Millis>>(text) => "timestamp<ms>",
        27 if is::<Timestamp<Micros>>(text) => "timestamp<us>",
        30 if is::<Timestamp<Nanos>>(text) => "timestamp<ns>",
        36 if is::<Uuid>(text) => "uuid",
        _ => "string",
    }
}
