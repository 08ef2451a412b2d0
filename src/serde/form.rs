//! The forms in which a value can go to a Rust type that does not say what it wants.

use super::refusal::Found;

/// A form that Rust types want in place of the usual one, for [`Codec::forms`](super::Codec::forms).
///
/// The usual forms are those of the JSON mapping, except that `bytes` are a sequence of `u8`.
/// A value that does not have the form, as 2.5 has no integer's, keeps the usual one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Form {
    /// A null field is left out, as `skip_serializing_if` left it out.
    NullsLeftOut,
    /// A date or timestamp is an integer count of its unit, not text.
    TimesAsIntegers,
    /// A timestamp is a `std::time::SystemTime`, not text.
    TimestampsAsStd,
    /// A duration is ISO 8601 text, as for `jiff::SignedDuration`, not a count.
    DurationsAsText,
    /// A duration is a `std::time::Duration`, not a count.
    DurationsAsStd,
    /// A decimal is an integer, not text.
    DecimalsAsIntegers,
    /// A float is an integer.
    FloatsAsIntegers,
    /// `bytes` are borrowed, as for `&[u8]`, not a sequence.
    BytesBorrowed,
    /// A uuid is 16 bytes, not text.
    UuidsAsBytes,
    /// A tuple is a Rust tuple, not a struct. One with no fields is a unit.
    TuplesByPosition,
}

impl Form {
    /// Returns what serde says that it found, when a type refuses this form.
    pub(super) fn found(self) -> Found {
        match self {
            Self::NullsLeftOut => Found::Nothing,
            Self::TimesAsIntegers | Self::DecimalsAsIntegers | Self::FloatsAsIntegers => {
                Found::Integer
            }
            Self::TimestampsAsStd | Self::DurationsAsStd => Found::Map,
            Self::DurationsAsText => Found::Text,
            Self::BytesBorrowed | Self::UuidsAsBytes => Found::Bytes,
            Self::TuplesByPosition => Found::Sequence,
        }
    }
}

/// A kind of value that has more than one form.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Class {
    Null,
    Date,
    Timestamp,
    Duration,
    Decimal,
    Float,
    Bytes,
    Uuid,
    Tuple,
}

impl Class {
    /// Returns the forms beside the usual one.
    pub(super) fn forms(self) -> &'static [Form] {
        match self {
            Self::Null => &[Form::NullsLeftOut],
            Self::Date => &[Form::TimesAsIntegers],
            Self::Timestamp => &[Form::TimesAsIntegers, Form::TimestampsAsStd],
            Self::Duration => &[Form::DurationsAsStd, Form::DurationsAsText],
            Self::Decimal => &[Form::DecimalsAsIntegers],
            Self::Float => &[Form::FloatsAsIntegers],
            Self::Bytes => &[Form::BytesBorrowed],
            Self::Uuid => &[Form::UuidsAsBytes],
            Self::Tuple => &[Form::TuplesByPosition],
        }
    }

    /// Returns what serde says that it found, when a type refuses the usual form.
    pub(super) fn found(self) -> Found {
        match self {
            Self::Null => Found::Null,
            Self::Date | Self::Timestamp | Self::Decimal | Self::Uuid => Found::Text,
            Self::Duration => Found::Integer,
            Self::Float => Found::Float,
            Self::Bytes => Found::Sequence,
            Self::Tuple => Found::Map,
        }
    }
}

/// The forms that a caller has stated.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stated(u16);

impl Stated {
    pub(super) fn new(forms: &[Form]) -> Self {
        Self(forms.iter().fold(0, |bits, &form| bits | 1 << form as u16))
    }

    /// Returns the form of `class`, or `None` for the usual one.
    pub(super) fn form(self, class: Class) -> Option<Form> {
        class.forms().iter().copied().find(|&form| self.0 & 1 << form as u16 != 0)
    }
}
