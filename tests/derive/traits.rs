//! Fields whose types have no schema type. Each error stands at the field.

#![no_std]

extern crate alloc;

use alloc::{string::String, vec::Vec};

use tuplewire::Message;

struct Plain;

#[derive(Message)]
struct Fields {
    plain: Vec<Plain>, //~ `Plain` has no schema type
    span: core::time::Duration, //~ has no schema type
    #[tuplewire(unit = "ms")]
    count: u64, //~ `unit` does not apply to `u64`
    #[tuplewire(bytes)]
    text: String, //~ `bytes` applies to `Vec<u8>`
    map: alloc::collections::BTreeMap<f32, u8>, //~ a map's key cannot be `f32`
}
