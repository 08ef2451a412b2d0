//! Any body as a derived type: it gets the verdict of a run-time schema, unless a conversion
//! refuses a value, and what is accepted packs to itself.

#![no_main]

#[path = "../../tests/library/derived_types/mod.rs"]
mod derived_types;

use std::sync::LazyLock;

use derived_types::{assert_consistent, converted, twins};
use test_fixtures::with_header;
use tuplewire::{Error, ErrorKind, Schema};

type Read = fn(&[u8]) -> Result<String, Error>;

macro_rules! cases {
    ($($type:ty),*) => {
        vec![$((Schema::of::<$type>().expect("a schema"), assert_consistent::<$type>)),*]
    };
}

static CASES: LazyLock<Vec<(Schema, Read)>> = LazyLock::new(|| {
    cases![
        twins::Everything,
        twins::Texts,
        twins::Maps,
        twins::Tree,
        twins::Expr,
        twins::Shape,
        converted::Foreign,
        converted::Own
    ]
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, body)) = data.split_first() else { return };
    let (schema, read) = &CASES[usize::from(choice) % CASES.len()];
    let blob = with_header(schema, 0, body);
    match (read(&blob), schema.view(&blob)) {
        (Ok(_), Ok(_)) => {}
        (Err(error), _) if error.kind() == ErrorKind::Value => {}
        (derived, dynamic) => assert_eq!(
            derived.err().map(|error| error.to_string()),
            dynamic.err().map(|error| error.to_string())
        ),
    }
});
