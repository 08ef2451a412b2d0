//! Any body as a wide tuple and as a carrier: each direction undoes the other.

#![no_main]

use std::sync::LazyLock;

use tuplewire::{Blob, Fold, Registry, Schema};
use tuplewire_fuzz::{KINDS, blob_of};

static FOLD: LazyLock<(Fold, Schema, Schema)> = LazyLock::new(|| {
    let halves = "tuple Carrier { d: string, payload: bytes, b: string? } \
                  tuple Rest { some: list<string?>, a: string, c: string, raw: bytes?, all: list<string> }";
    let registry = Registry::from_text(&format!("{KINDS}{halves}")).expect("a schema");
    let [wide, carrier, rest] =
        ["Texts", "Carrier", "Rest"].map(|name| registry.schema(name).expect("a type"));
    (Fold::new(&wide, &carrier, "payload", &rest).expect("a fold"), wide, carrier)
});

fn parse(bytes: &[u8]) -> Blob<'_> {
    Blob::parse(bytes).expect("a sound header")
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (fold, wide, carrier) = &*FOLD;
    let (mut blob, mut folded, mut back) = (Vec::new(), Vec::new(), Vec::new());
    if fold.unfold_into(parse(&blob_of(carrier, data)), &mut blob).is_ok() {
        assert!(wide.views(&blob).is_ok());
    } else {
        blob = blob_of(wide, data);
    }
    assert_eq!(fold.fold_into(parse(&blob), &mut folded).is_ok(), wide.views(&blob).is_ok());
    if !folded.is_empty() {
        fold.unfold_into(parse(&folded), &mut back).expect("a folded blob");
        assert!(back == blob);
    }
});
