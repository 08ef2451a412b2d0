//! The crate's error as serde's, kept private so that no public type names serde's traits.

use std::fmt::Display;

use ::serde::de::{self, Expected, Unexpected};

use super::refusal::{self, Found};
use crate::error::{Error, fail};

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub(super) struct Failure(#[from] pub(super) Error);

impl ::serde::ser::Error for Failure {
    #[cold]
    fn custom<T: Display>(message: T) -> Self {
        Self(fail!(Value, "{message}"))
    }
}

impl de::Error for Failure {
    #[cold]
    fn custom<T: Display>(message: T) -> Self {
        let error = fail!(Value, "{message}");
        refusal::note(Found::of_message(error.message()), "");
        Self(error)
    }

    /// Serde's own wording would repeat the content of a string.
    #[cold]
    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let expected = expected.to_string();
        refusal::note(Found::of(found), &expected);
        match found {
            Unexpected::Str(_) => Self(fail!(Value, "expected {expected}, found a string")),
            Unexpected::Unit | Unexpected::Option => {
                Self(fail!(Value, "expected {expected}, found null"))
            }
            found => Self(fail!(Value, "expected {expected}, found {found}")),
        }
    }

    #[cold]
    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    #[cold]
    fn missing_field(name: &'static str) -> Self {
        refusal::note(Found::Nothing, name);
        Self(
            fail!(Value, "the Rust type needs this field, but the schema has no value for it")
                .in_field(name),
        )
    }
}
