//! The library's integration tests, as one binary.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod dice;
mod model;
mod support;

mod allocations;
mod blobs;
mod bounds;
mod builder;
mod changes;
mod codegen;
mod compatibility;
mod fold;
mod generated;
mod json;
mod layers;
mod paths;
mod properties;
mod registry;
mod schemas;
mod serde;
mod serde_forms;
mod serde_values;
mod streams;
mod vectors;
