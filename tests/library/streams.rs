//! Blobs end to end, and embedded schemas.

use example_messages::market::{Line, Order};
use test_fixtures::with_header;
use tuplewire::dynamic::Builder;
use tuplewire::prelude::*;
use tuplewire::{Blob, Error, ErrorKind, Limits, Registry, Schema, stream};

use crate::support::{Trickle, assert_fails, failure, schema};

fn line(qty: u32) -> Line {
    Line { sku: "é".repeat(qty as usize), qty, ..Line::default() }
}

/// Returns the quantities of all whole blobs, and how the stream ended.
fn read_all(input: impl std::io::Read) -> (Vec<u32>, Result<(), Error>) {
    let (mut reader, mut found) = (stream::Reader::new(input), Vec::new());
    loop {
        match reader.next_blob() {
            Ok(Some(blob)) => found.extend(Line::views_blob(blob).unwrap().map(|line| line.qty())),
            end => return (found, end.map(drop)),
        }
    }
}

#[test]
fn a_stream_cut_anywhere_gives_its_whole_blobs_and_then_an_error() {
    let (mut bytes, mut ends) = (Vec::new(), Vec::new());
    for qty in 1..=3 {
        Packer::new().checksum(qty == 2).pack_into(&line(qty), &mut bytes).unwrap();
        ends.push(bytes.len());
    }
    for cut in 0..=bytes.len() {
        let whole = ends.iter().filter(|&&end| end <= cut).count();
        for (found, end) in [read_all(&bytes[..cut]), read_all(Trickle(&bytes[..cut], false))] {
            assert_eq!(found, [1, 2, 3][..whole]);
            let end = end.map_err(|error| (error.kind(), error.record(), error.offset()));
            let truncated = Err((ErrorKind::Truncated, Some(whole as u64 + 1), Some(cut as u64)));
            assert_eq!(end, if cut == 0 || ends.contains(&cut) { Ok(()) } else { truncated });
        }
    }
}

#[test]
fn values_batches_schemas_and_large_blobs_pass_through() {
    let mut writer = stream::Writer::with_packer(Vec::new(), Packer::new().checksum(true));
    writer.write_schema::<Line>().unwrap();
    writer.write(&line(100_000)).unwrap();
    writer.write_batch((0..600).map(line)).unwrap();
    writer.flush().unwrap();
    let (found, end) = read_all(writer.into_inner().as_slice());
    assert_eq!((found, end.is_ok()), ([100_000].into_iter().chain(0..600).collect(), true));
}

#[test]
fn a_huge_length_allocates_only_for_the_bytes_present() {
    let mut bytes = [&line(1).pack().unwrap()[..12], &[0xFF; 4], &[0; 20]].concat();
    assert_eq!(failure(Line::view(&bytes)).0, ErrorKind::Limit);
    bytes[15] = 0x7F;
    let allocated = allocation_counter::measure(|| {
        let mut reader =
            stream::Reader::new(bytes.as_slice()).limits(Limits::new().max_body(u32::MAX));
        assert_eq!(failure(reader.next_blob()).0, ErrorKind::Truncated);
    });
    assert!(allocated.bytes_max < 100_000, "{allocated:?}");
}

#[test]
fn a_reader_goes_on_after_a_wrong_checksum_and_places_errors_in_the_stream() {
    let mut bytes = Vec::new();
    Packer::new().checksum(true).pack_into(&line(1), &mut bytes).unwrap();
    let second = bytes.len();
    line(2).pack_into(&mut bytes).unwrap();
    (bytes[17], bytes[second + 28]) = (9, 0xFF);

    let mut reader = stream::Reader::new(bytes.as_slice());
    assert_fails(reader.next_blob(), ErrorKind::Checksum, "record 1");
    let error = Line::view_blob(reader.next_blob().unwrap().unwrap()).unwrap_err();
    assert_eq!(reader.offset(), second as u64);
    assert_fails(
        Err::<(), _>(reader.locate(error)),
        ErrorKind::Corrupt,
        &format!("record 2, byte {}: market.Line.sku", second + 28),
    );
}

#[test]
fn embedded_schemas_are_not_counted_as_records() {
    let mut writer = stream::Writer::new(Vec::new());
    for qty in 1..=2 {
        writer.write_schema::<Line>().unwrap();
        writer.write(&line(qty)).unwrap();
    }
    let bytes = writer.into_inner();
    let (mut reader, mut records) = (stream::Reader::new(bytes.as_slice()), Vec::new());
    while reader.next_blob().unwrap().is_some() {
        records.push(reader.locate(Line::view(b"").unwrap_err()).record());
    }
    assert_eq!(records, [None, Some(1), None, Some(2)]);
    assert_eq!(read_all(&bytes[..20]).1.unwrap_err().record(), None);
    assert_eq!(read_all(&bytes[..bytes.len() - 1]).1.unwrap_err().record(), Some(2));
}

#[test]
fn a_failed_write_keeps_its_cause() {
    let error = stream::Writer::new(&mut [0; 4][..]).write(&line(1)).unwrap_err();
    let cause: &std::io::Error = std::error::Error::source(&error).unwrap().downcast_ref().unwrap();
    assert_eq!((error.kind(), cause.kind()), (ErrorKind::Io, std::io::ErrorKind::WriteZero));
}

fn embedded(schema: &Schema) -> Vec<u8> {
    let mut blob = Vec::new();
    Builder::new(schema).pack_schema_into(&mut blob).unwrap();
    blob
}

#[test]
fn an_embedded_schema_teaches_a_registry_but_opens_no_other_type() {
    let order = Schema::of::<Order>().unwrap();
    let (blob, mut registry) = (embedded(&order), Registry::new());
    assert_eq!(
        failure(registry.by_fingerprint(Order::FINGERPRINT)).0,
        ErrorKind::UnknownFingerprint
    );
    assert_eq!(registry.learn(Blob::parse(&blob).unwrap()).unwrap(), order);
    assert_eq!(registry.schemas().unwrap(), [order]);
    assert_eq!(Order::views(&blob).unwrap().len(), 0);
    assert_eq!(failure(Line::views(&blob)).0, ErrorKind::Mismatch);
}

#[test]
fn an_embedded_schema_must_be_the_canonical_text() {
    let schema = schema("tuple T { a: u8 }");
    let mut registry = Registry::new();
    registry.add(&schema).unwrap();
    for (text, words) in [
        (&b"// tuplewire 1\nimport \"other.tw\";\ntuple T{a:u8}\n"[..], "has no `import`"),
        (b"// tuplewire 1\nnamespace n;\ntuple T{a:u8}\n", "has no `namespace`"),
        (b"// tuplewire 1\ntuple T{..U}\ntuple U{a:u8}\n", "has no `..`"),
        (b"// tuplewire 1\ntuple T{a:u8}\ntuple Unreached{}\n", "canonical text"),
        (b"// tuplewire 1\ntuple T{a:u8}", "canonical text"),
        (b"// tuplewire 1\ntuple T{a:u16}\n", "with the fingerprint"),
        (b"// tuplewire 1\n", "found none"),
        (b"\xFF", "UTF-8"),
    ] {
        assert_fails(
            registry.learn(Blob::parse(&with_header(&schema, 2, text)).unwrap()),
            ErrorKind::Corrupt,
            words,
        );
    }
}

#[test]
fn embedded_text_has_a_limit_that_repeats_do_not_use_up() {
    let (first, second) =
        (embedded(&schema("tuple T { a: u8 }")), embedded(&schema("tuple T { b: u8 }")));
    let mut registry = Registry::new().max_embedded_text(first.len());
    for _ in 0..5 {
        registry.learn(Blob::parse(&first).unwrap()).unwrap();
    }
    assert_eq!(failure(registry.learn(Blob::parse(&second).unwrap())).0, ErrorKind::Limit);
}

#[test]
fn a_writer_whose_output_failed_inside_a_blob_goes_no_further() {
    /// Takes that many bytes, fails once, and then takes all.
    struct Faulty(Vec<u8>, Option<usize>);

    impl std::io::Write for Faulty {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            if self.1.take_if(|room| *room == self.0.len()).is_some() {
                return Err(std::io::ErrorKind::StorageFull.into());
            }
            self.0.write(&bytes[..self.1.map_or(bytes.len(), |room| room - self.0.len())])
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }

    let mut torn = stream::Writer::new(Faulty(Vec::new(), Some(5)));
    assert_eq!(failure(torn.write(&line(1))).0, ErrorKind::Io);
    assert_fails(torn.write(&line(2)), ErrorKind::Io, "ends inside its blob");
    assert_fails(torn.flush(), ErrorKind::Io, "ends inside its blob");

    let mut untouched = stream::Writer::new(Faulty(Vec::new(), Some(0)));
    assert_eq!(failure(untouched.write(&line(1))).0, ErrorKind::Io);
    untouched.write(&line(1)).unwrap();
    assert_eq!(untouched.into_inner().0, line(1).pack().unwrap());
}
