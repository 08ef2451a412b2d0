//! Any bytes as a stream, read in pieces of any size.

#![no_main]

use std::io::{self, Read};

use test_fixtures::{cases, same_verdict};
use tuplewire::{Blob, BlobKind, Limits, Registry, stream};

struct Pieces<'a>(&'a [u8], usize);

impl Read for Pieces<'_> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        let size = self.1.min(target.len());
        self.0.read(&mut target[..size])
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut reader = stream::Reader::new(Pieces(data, 1 + data.len() % 40));
    let (mut registry, mut rest) = (Registry::new(), data);
    loop {
        let blob = match reader.next_blob() {
            Ok(Some(blob)) => blob,
            Ok(None) => return assert!(rest.is_empty()),
            Err(_) => return assert!(Blob::parse(rest).is_err()),
        };
        rest = rest.strip_prefix(blob.as_bytes()).expect("the stream's next bytes");
        if blob.kind() == BlobKind::Schema && registry.learn(blob).is_ok() {
            assert!(registry.schema_of(blob).is_ok());
        }
        let known = cases().iter().find(|(_, schema)| schema.fingerprint() == blob.fingerprint());
        let (case, schema) = known.unwrap_or(&cases()[0]);
        same_verdict(case, schema, blob.as_bytes(), Limits::new());
    }
});
