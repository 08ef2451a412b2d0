//! Seeded random schemas, values and damage, and a model of the format to compare with.

#![allow(missing_docs, reason = "only this repository's tests use it")]
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod dice;
mod model;
mod property;
mod rolls;

pub use self::dice::{Declaration, Dice, text_of};
pub use self::model::{Model, encode_list};
pub use self::property::for_all;
