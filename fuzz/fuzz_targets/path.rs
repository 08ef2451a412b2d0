//! Any path into any body. The input is a type's number, a path, a zero and a body.

#![no_main]

use tuplewire::Blob;
use tuplewire_fuzz::{blob_of, pick};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((_, schema, data)) = pick(data) else { return };
    let mut parts = data.splitn(2, |&byte| byte == 0);
    let Ok(path) = schema.path(&String::from_utf8_lossy(parts.next().unwrap_or_default())) else {
        return;
    };
    let mut bytes = blob_of(schema, parts.next().unwrap_or_default());
    let blob = Blob::parse(&bytes).expect("a sound header");

    let found: Result<Vec<_>, _> = path.get_each(blob).and_then(Iterator::collect);
    // Showing a value reads all of it.
    assert!(!format!("{found:?}").contains("tuplewire bug"));
    let valid = schema.views_blob(blob).map(|roots| {
        let expected: Result<Vec<_>, _> = roots.map(|root| path.get_in(root)).collect();
        assert_eq!(found.expect("a valid blob"), expected.expect("the path's own type"));
    });

    let before = bytes.clone();
    match path.set(&mut bytes, data.len()) {
        Ok(()) => assert_eq!(schema.views(&bytes).is_ok(), valid.is_ok()),
        Err(_) => assert!(bytes == before),
    }
});
