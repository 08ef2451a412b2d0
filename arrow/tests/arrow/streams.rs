//! Where the type comes from, other versions, and errors in a stream.

use std::io::{self, Read};

use arrow_array::RecordBatchReader;
use arrow_array::cast::AsArray;
use arrow_array::types::UInt32Type;
use arrow_schema::ArrowError;
use tuplewire::dynamic::Builder;
use tuplewire::{Blob, ErrorKind, Limits, Migrator, Registry, Schema};
use tuplewire_arrow::{Converter, ReaderBuilder, cause};

use crate::{batch_of, pack, schema};

const OLD: &str = "tuple T { n: u8 }";
const NEW: &str = "tuple T { n: u32, on: bool = true } tuple U { n: u32 }";

fn value(schema: &Schema, n: u32) -> Vec<u8> {
    pack(schema, &format!(r#"{{"n": {n}}}"#))
}

fn embedded(schema: &Schema) -> Vec<u8> {
    let mut blob = Vec::new();
    Builder::new(schema).pack_schema_into(&mut blob).unwrap();
    blob
}

fn registry() -> Registry {
    Registry::from_text(NEW).unwrap()
}

/// Returns the column `n` up to the error that ends the stream, if one does.
fn read(options: ReaderBuilder, input: impl Read + Send) -> (Vec<u32>, Option<ArrowError>) {
    let mut reader: Box<dyn RecordBatchReader + Send> = match options.build(input) {
        Ok(reader) => Box::new(reader),
        Err(error) => return (Vec::new(), Some(error)),
    };
    let mut numbers = Vec::new();
    let error = reader.find_map(|batch| {
        batch.map(|batch| numbers.extend(batch["n"].as_primitive::<UInt32Type>().values())).err()
    });
    assert!(reader.next().is_none());
    (numbers, error)
}

#[track_caller]
fn assert_reads(options: ReaderBuilder, blobs: &[Vec<u8>], expected: &[u32]) {
    let (numbers, error) = read(options, &blobs.concat()[..]);
    assert_eq!((&numbers[..], error.map(|error| error.to_string())), (expected, None));
}

#[track_caller]
fn assert_fails(
    options: ReaderBuilder,
    blobs: &[Vec<u8>],
    before: &[u32],
    kind: ErrorKind,
) -> String {
    let (numbers, error) = read(options, &blobs.concat()[..]);
    let error = error.unwrap();
    assert_eq!((&numbers[..], cause(&error).unwrap().kind()), (before, kind), "{error}");
    cause(&error).unwrap().to_string()
}

#[test]
fn the_type_is_given_or_known_or_embedded() {
    let (new, options) = (schema(NEW), ReaderBuilder::new);
    let blobs =
        [batch_of(&new, &[value(&new, 1), value(&new, 2)]), batch_of(&new, []), value(&new, 3)];
    assert_reads(options().schema(&new), &blobs, &[1, 2, 3]);
    assert_reads(options().registry(registry()), &blobs, &[1, 2, 3]);
    let message = assert_fails(options(), &blobs, &[], ErrorKind::UnknownFingerprint);
    assert!(message.starts_with("record 1, byte 0: no known schema"), "{message}");

    let (ours, theirs) = (embedded(&new), embedded(&schema(OLD)));
    assert_reads(options(), &[theirs, ours.clone(), value(&new, 4), ours, value(&new, 5)], &[4, 5]);
}

#[test]
fn a_stream_without_values_has_a_schema_if_its_type_is_known() {
    let (new, options) = (schema(NEW), ReaderBuilder::new);
    for (options, stream) in [(options().schema(&new), Vec::new()), (options(), embedded(&new))] {
        let reader = options.build(&stream[..]).unwrap();
        assert_eq!((reader.schema().fields().len(), reader.count()), (2, 0));
    }
    let error = options().registry(registry()).build(io::empty()).unwrap_err();
    assert!(error.to_string().contains("the stream is empty"), "{error}");
}

#[test]
fn another_version_is_a_mismatch_that_says_what_differs() {
    let (old, new) = (schema(OLD), schema(NEW));
    let blobs = [value(&new, 1), embedded(&old), value(&old, 2), value(&new, 3)];
    for options in [ReaderBuilder::new().registry(registry()), ReaderBuilder::new().schema(&new)] {
        let message = assert_fails(options, &blobs, &[1], ErrorKind::Mismatch);
        assert!(message.starts_with("record 2, ") && message.contains("found u8"), "{message}");
    }
}

#[test]
fn a_batch_that_migration_makes_outgrow_the_limit_comes_whole() {
    let (old, new) = (schema(OLD), schema(NEW));
    let numbers: Vec<u32> = (0..100).collect();
    let batch = batch_of(&old, &numbers.iter().map(|&n| value(&old, n)).collect::<Vec<_>>());
    let options = ReaderBuilder::new().migrator(Migrator::new(&new, Registry::new()));
    let options = options.limits(Limits::new().max_body(104)).batch_rows(7);
    let blobs = [embedded(&old), batch.clone(), batch];
    assert_reads(options.clone(), &blobs, &numbers.repeat(2));
    assert_reads(options.schema(&new), &blobs, &numbers.repeat(2));
}

#[test]
fn a_migrator_brings_every_version_to_one() {
    let (old, new) = (schema(OLD), schema(NEW));
    let olds = batch_of(&old, &[value(&old, 3), value(&old, 4)]);
    let blobs = [embedded(&old), value(&old, 1), value(&new, 2), olds];
    let with = |migrator| ReaderBuilder::new().batch_rows(3).migrator(migrator);
    assert_reads(with(Migrator::to_current(registry())), &blobs, &[1, 2, 3, 4]);
    assert_reads(with(Migrator::new(&new, Registry::new())), &blobs, &[1, 2, 3, 4]);
    assert_reads(with(Migrator::new(&new, Registry::new())), &blobs[2..3], &[2]);
    assert_reads(with(Migrator::new(&new, registry())).schema(&new), &blobs, &[1, 2, 3, 4]);

    assert_fails(with(Migrator::new(&new, registry())), &blobs[2..], &[2], ErrorKind::Mismatch);
    let other = [value(&new, 1), value(&registry().schema("U").unwrap(), 2)];
    assert_fails(with(Migrator::to_current(registry())), &other, &[1], ErrorKind::Mismatch);
}

#[test]
fn the_rows_before_an_error_come_first_and_the_error_has_its_place() {
    let new = schema(NEW);
    let (good, options) = (value(&new, 1), || ReaderBuilder::new().schema(&new));
    let damaged = |mut blob: Vec<u8>| {
        *blob.last_mut().unwrap() = 2;
        [good.clone(), blob, good.clone()]
    };
    let message = assert_fails(options(), &damaged(good.clone()), &[1], ErrorKind::Corrupt);
    assert!(message.starts_with("record 2, byte 41: T.on: "), "{message}");
    let batch = damaged(batch_of(&new, [&good, &good]));
    let message = assert_fails(options(), &batch, &[1], ErrorKind::Corrupt);
    assert!(message.starts_with("record 2, byte 46: "), "{message}");

    assert_fails(options(), &damaged(embedded(&new)), &[1], ErrorKind::Corrupt);
    assert_fails(options(), &[good.clone(), good[..20].into()], &[1], ErrorKind::Truncated);
}

#[test]
fn limits_hold_for_values_and_batches() {
    let new = schema(NEW);
    for blob in [value(&new, 1), batch_of(&new, &[value(&new, 1)])] {
        for (limits, kind) in [
            (Limits::new().max_body(4), ErrorKind::Limit),
            (Limits::new().max_depth(0), ErrorKind::Limit),
            (Limits::new().require_checksum(true), ErrorKind::Checksum),
        ] {
            let options = ReaderBuilder::new().schema(&new).limits(limits);
            assert_fails(options, std::slice::from_ref(&blob), &[], kind);
        }
    }
}

#[test]
fn a_failed_read_is_an_error() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("unplugged"))
        }
    }
    let new = schema(NEW);
    let (numbers, error) = read(ReaderBuilder::new().schema(&new), value(&new, 1).chain(Broken));
    assert_eq!((numbers, cause(&error.unwrap()).unwrap().kind()), (vec![1], ErrorKind::Io));
}

#[test]
fn a_converter_refuses_other_types_and_goes_on() {
    let (old, new) = (schema(OLD), schema(NEW));
    let (mut converter, theirs) = (Converter::new(&new).unwrap(), value(&old, 1));
    let error = converter.push(old.view(&theirs).unwrap()).unwrap_err();
    assert!(matches!(error, ArrowError::InvalidArgumentError(_)), "{error}");
    let error = converter.push_blob(Blob::parse(&theirs).unwrap()).unwrap_err();
    assert_eq!(cause(&error).unwrap().kind(), ErrorKind::Mismatch);
    assert_eq!(converter.flush().unwrap(), []);

    // The same type, loaded a second time.
    converter.push(schema(NEW).view(&value(&new, 2)).unwrap()).unwrap();
    assert_eq!(converter.flush().unwrap()[0].num_rows(), 1);
}
