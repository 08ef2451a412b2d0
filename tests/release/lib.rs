//! The release's schemas as today's generator compiles them, and its manual as doctests.

tuplewire::include_schemas!("messages.rs");

#[cfg(doctest)]
#[doc = include_str!("README.md")]
#[doc = include_str!("arrow/README.md")]
#[doc = include_str!("bus/README.md")]
#[doc = include_str!("docs/arrow.md")]
#[doc = include_str!("docs/bus-rust.md")]
#[doc = include_str!("docs/changing-a-schema.md")]
#[doc = include_str!("docs/derive.md")]
#[doc = include_str!("docs/rust.md")]
#[doc = include_str!("docs/schemas.md")]
#[doc = include_str!("docs/serde.md")]
#[doc = include_str!("docs/workers.md")]
mod manual {}
