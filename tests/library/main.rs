//! The library's integration tests, as one binary.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod support;
mod vectors;
