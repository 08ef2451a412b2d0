//! Any text as a schema file, a lock file and an embedded schema.

#![no_main]

use test_fixtures::with_header;
use tuplewire::{Blob, Lock, Registry};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(lock) = Lock::from_text("fuzz.lock", text) {
        let again = Lock::from_text("fuzz.lock", &lock.to_string()).expect("a lock's own text");
        assert!(again.schemas().eq(lock.schemas()));
    }
    let registry = match Registry::from_text(text) {
        Ok(registry) => registry,
        Err(error) => return assert!(error.to_string().starts_with("<text>:")),
    };
    let schemas = registry.schemas().expect("a short text has short canonical texts");
    for schema in &schemas {
        let embed = |text: &str| {
            Registry::new().learn(Blob::parse(&with_header(schema, 2, text.as_bytes()))?)
        };
        assert_eq!(&embed(&schema.canonical()).expect("a canonical text"), schema);
        let annotated = schema.annotated().expect("one file");
        let again = Registry::from_text(&annotated).expect("an annotated text");
        assert_eq!(again.schema(&schema.to_string()).unwrap().annotated().unwrap(), annotated);
        assert_eq!(embed(text).is_ok(), text == schema.canonical());
        assert_eq!(schemas[0].diff(schema).is_empty(), schemas[0] == *schema);

        // The text serves as a body too, so every schema meets some bytes.
        let blob = with_header(schema, 0, &text.as_bytes()[text.len() / 2..]);
        let inspected = Blob::parse(&blob).and_then(|blob| schema.inspect(blob, |_| ()));
        assert_eq!(schema.view(&blob).is_ok(), inspected.is_ok());
    }
});
