//! What commit 9d289a2 wrote, read by today's code. These files are never regenerated.

use tuplewire::dynamic::{Batch, Builder};
use tuplewire::{Blob, BlobKind, Lock, Registry, json, stream};

use crate::support::pack;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/release-1");
/// The schema, each parcel alone, and then both as a batch with a checksum.
const BLOBS: &[u8] = include_bytes!("../golden/release-1/parcels.bin");
const JSON: &str = include_str!("../golden/release-1/parcels.jsonl");
const LOCK: &str = include_str!("../golden/release-1/release.lock");

#[test]
fn the_schema_file_has_the_locked_fingerprints() {
    let lock = Lock::from_text("release.lock", LOCK).unwrap();
    assert!(Registry::load([FOLDER]).unwrap().schemas().unwrap().iter().eq(lock.schemas()));
    let rewritten = Lock::from_text("release.lock", &lock.to_string()).unwrap();
    assert!(rewritten.schemas().eq(lock.schemas()));
}

#[test]
fn the_blobs_open_whole_with_their_embedded_schema() {
    let (mut reader, mut registry, mut text) =
        (stream::Reader::new(BLOBS), Registry::new(), String::new());
    while let Some(blob) = reader.next_blob().unwrap() {
        if blob.kind() == BlobKind::Schema {
            registry.learn(blob).unwrap();
        }
        for value in registry.schema_of(blob).unwrap().views_blob(blob).unwrap() {
            text += &(json::Printer::new().to_string(value).unwrap() + "\n");
        }
    }
    assert_eq!(text, JSON.repeat(2));
}

#[test]
fn the_same_values_give_the_same_blobs() {
    let schema =
        Registry::load([format!("{FOLDER}/release.lock")]).unwrap().schema("Parcel").unwrap();
    let (mut written, mut batch) = (Vec::new(), Batch::new(&schema).checksum(true));
    Builder::new(&schema).pack_schema_into(&mut written).unwrap();
    for line in JSON.lines() {
        let blob = pack(&schema, line);
        batch.push_blob(Blob::parse(&blob).unwrap()).unwrap();
        written.extend(blob);
    }
    batch.finish_into(&mut written).unwrap();
    assert_eq!(written, BLOBS);
}
