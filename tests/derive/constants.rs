//! What is found when constants are evaluated.

#![no_std]

extern crate alloc;

use alloc::{string::String, vec::Vec};

use tuplewire::Message;

#[derive(Message)]
struct Maybe(Option<u8>);

#[derive(Message)]
struct Fields {
    twice: Option<Maybe>, //~ an `Option` cannot hold another
    texts: [String; 2], //~ elements of a fixed size; use a `Vec`
    none: Vec<[u8; 0]>, //~ one or more elements
}

#[derive(Message)]
struct Line {}

mod other {
    #[derive(super::Message)]
    pub(super) struct Line {}
}

#[derive(Message)] //~ Line: two different types have this name
struct Both {
    one: Line,
    other: other::Line,
}
