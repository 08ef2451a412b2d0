//! Any bytes as a stream, read in pieces of any size.

#![no_main]

use std::io::{self, Read};

use test_fixtures::{cases, same_verdict};
use tuplewire::{Blob, BlobKind, ErrorKind, Limits, Registry, stream};

struct Pieces<'a>(&'a [u8], usize);

impl Read for Pieces<'_> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        let size = self.1.min(target.len());
        self.0.read(&mut target[..size])
    }
}

/// Returns the bytes that the header at the start of `rest` claims, as far as there are any.
fn claimed(rest: &[u8]) -> &[u8] {
    let Some(&[_, _, _, kind, .., a, b, c, d]) = rest.first_chunk::<16>() else { return rest };
    let checksum = if kind & 0x80 == 0 { 0 } else { 4 };
    rest.get(..16 + u32::from_le_bytes([a, b, c, d]) as usize + checksum).unwrap_or(rest)
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut reader = stream::Reader::new(Pieces(data, 1 + data.len() % 40));
    let (mut registry, mut rest) = (Registry::new(), data);
    let mut records = 0;
    loop {
        let (offset, next) = ((data.len() - rest.len()) as u64, claimed(rest));
        rest = &rest[next.len()..];
        // An embedded schema is no record, once its header has been accepted.
        let is_schema = matches!(next.first_chunk::<16>(), Some(&[0xF7, b'T', 1, 2 | 0x82, .., a, b, c, d])
            if u32::from_le_bytes([a, b, c, d]) <= 64 << 20);
        records += u64::from(!is_schema);
        let blob = match reader.next_blob() {
            Ok(Some(blob)) => blob,
            Ok(None) => return assert!(next.is_empty()),
            // The error is the one that this blob has by itself, at its place in the stream.
            Err(error) => {
                assert!(!next.is_empty(), "the stream ended between two blobs: {error}");
                let alone = Blob::parse(next).expect_err("the reader refused a whole blob");
                assert_eq!((error.kind(), error.message()), (alone.kind(), alone.message()));
                let place =
                    ((!is_schema).then_some(records), Some(offset + alone.offset().unwrap_or(0)));
                assert_eq!((error.record(), error.offset()), place);
                match error.kind() {
                    ErrorKind::Checksum => continue,
                    _ => return,
                }
            }
        };
        assert!(blob.as_bytes() == next);
        if blob.kind() == BlobKind::Schema && registry.learn(blob).is_ok() {
            assert!(registry.schema_of(blob).is_ok());
        }
        let known = cases().iter().find(|(_, schema)| schema.fingerprint() == blob.fingerprint());
        let (case, schema) = known.unwrap_or(&cases()[0]);
        same_verdict(case, schema, blob.as_bytes(), Limits::new());
    }
});
