//! Any body into Rust types that fit it loosely or not at all.

#![no_main]

use std::collections::HashMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use tuplewire::Codec;
use tuplewire_fuzz::{blob_of, pick};

#[derive(Serialize, Deserialize, PartialEq, Debug)]
#[serde(untagged)]
enum Loose {
    Null,
    Flag(bool),
    Signed(i64),
    Unsigned(u64),
    Text(String),
    List(Vec<Loose>),
    Fields(HashMap<String, Loose>),
}

/// `kinds.Texts`, in another order, borrowed and partly flattened.
#[derive(Serialize, Deserialize, PartialEq, Debug)]
struct Texts<'a> {
    d: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    raw: Option<&'a [u8]>,
    some: Vec<Option<&'a str>>,
    #[serde(flatten)]
    rest: HashMap<String, Loose>,
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((_, schema, data)) = pick(data) else { return };
    let (codec, blob) = (Codec::new(schema), blob_of(schema, data));
    let valid = schema.view(&blob).is_ok();
    assert_eq!(codec.unpack::<IgnoredAny>(&blob).is_ok(), valid);
    assert!(valid || codec.unpack::<serde_json::Value>(&blob).is_err());

    // Whatever packs without an error can be read back.
    let mut again = Vec::new();
    if let Ok(loose) = codec.unpack::<Loose>(&blob)
        && codec.pack_into(&loose, &mut again).is_ok()
    {
        assert_eq!(codec.unpack::<Loose>(&again).expect("what was packed"), loose);
    }
    if valid && schema.name() == "kinds.Texts" {
        again.clear();
        let texts: Texts<'_> = codec.unpack(&blob).expect("a value that fits");
        codec.pack_into(&texts, &mut again).expect("a value that fits");
        assert!(again == blob);
    }
});
