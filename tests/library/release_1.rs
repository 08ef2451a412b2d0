//! What the first release wrote, read by today's code. These files are never regenerated.

use tuplewire::prelude::*;
use tuplewire::{BlobKind, Codec, Lock, Registry, json, stream};

use crate::support::pack;

include!("../golden/release-1/generated.rs");

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/release-1");
/// The schema, each parcel alone, and then both as a batch with a checksum.
const BLOBS: &[u8] = include_bytes!("../golden/release-1/parcels.bin");
const JSON: &str = include_str!("../golden/release-1/parcels.jsonl");
const LOCK: &str = include_str!("../golden/release-1/release.lock");

#[test]
fn the_schema_file_has_the_locked_fingerprints() {
    let lock = Lock::from_text("release.lock", LOCK).unwrap();
    assert!(Registry::load([FOLDER]).unwrap().schemas().unwrap().iter().eq(lock.schemas()));
    assert_eq!(lock.to_string(), LOCK);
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
fn the_generated_code_compiles_and_writes_the_same_blobs() {
    let schema =
        Registry::load([format!("{FOLDER}/release.lock")]).unwrap().schema("Parcel").unwrap();
    let blobs: Vec<_> = JSON.lines().map(|line| pack(&schema, line)).collect();
    let parcels: Vec<_> = blobs.iter().map(|blob| release::Parcel::unpack(blob).unwrap()).collect();
    assert_eq!(release::Parcel::view(&blobs[0]).unwrap().counts().get("box"), Some(2));
    assert_eq!(Codec::new(&schema).unpack::<release::Parcel>(&blobs[0]).unwrap(), parcels[0]);

    let mut written = Vec::new();
    Packer::new().pack_schema_into::<release::Parcel>(&mut written).unwrap();
    parcels.iter().for_each(|parcel| parcel.pack_into(&mut written).unwrap());
    Packer::new().checksum(true).pack_batch_into(&parcels, &mut written).unwrap();
    assert_eq!(written, BLOBS);
}
