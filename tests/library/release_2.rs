//! What commit 1e75764 wrote, read by today's code. These files are never regenerated.

use tuplewire::prelude::*;
use tuplewire::{Codec, Compatibility, Lock, MigratingReader, Registry, Schema};

use crate::support::{pack, to_json};

include!("../golden/release-2/generated.rs");
include!("../golden/release-2/derived.rs");

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/release-2");
/// The shipments, as one batch with a checksum.
const BATCH: &[u8] = include_bytes!("../golden/release-2/shipments.bin");
const JSON: &str = include_str!("../golden/release-2/shipments.jsonl");
/// One value of the earlier version in the lock file.
const EARLIER: &[u8] = include_bytes!("../golden/release-2/parcel.bin");
const LOCK: &str = include_str!("../golden/release-2/release.lock");

fn locked() -> Registry {
    Registry::load([format!("{FOLDER}/release.lock")]).unwrap()
}

#[test]
fn the_lock_file_keeps_its_versions_and_annotations() {
    let lock = Lock::from_text("release.lock", LOCK).unwrap();
    assert_eq!(lock.to_string(), LOCK);

    let current = Registry::load([FOLDER]).unwrap();
    assert!(lock.check(&current, Compatibility::Backward).unwrap().is_empty());
    let [from_lock, from_file] = [locked(), current].map(|all| all.schema("Shipment").unwrap());
    assert_eq!(from_lock.annotated().unwrap(), from_file.annotated().unwrap());
    assert!(lock.is_retired(&locked().schema("Retired").unwrap()));
}

#[test]
fn the_generated_code_compiles_and_writes_the_same_blobs() {
    let views = release::Shipment::views(BATCH).unwrap();
    let shipments: Vec<_> = views.map(release::Shipment::from).collect();
    let mut written = Vec::new();
    Packer::new().checksum(true).pack_batch_into(&shipments, &mut written).unwrap();
    assert_eq!(written, BATCH);

    let schema = Schema::of::<release::Shipment>().unwrap();
    assert_eq!(shipments.len(), JSON.lines().count());
    for (shipment, line) in shipments.iter().zip(JSON.lines()) {
        let blob = pack(&schema, line);
        assert_eq!(
            (shipment.pack().unwrap(), to_json(&schema, &blob)),
            (blob.clone(), line.into())
        );
        assert_eq!(&Codec::new(&schema).unpack::<release::Shipment>(&blob).unwrap(), shipment);
    }
    assert_eq!("freight".parse::<release::Class>().unwrap(), shipments[0].class);
}

#[test]
fn the_generated_code_migrates_the_earlier_version() {
    let mut reader = MigratingReader::<release::Shipment>::new(locked()).unwrap();
    let shipment = reader.views(EARLIER).unwrap().next().unwrap();
    assert_eq!((shipment.shipper(), shipment.value().to_string()), ("Ada", "1.50".into()));
    assert_eq!(release::Shipment::default().value, shipment.value());
}

#[test]
fn a_derived_type_keeps_its_fingerprint_and_bytes() {
    let blob = include_bytes!("../golden/release-2/trip.bin");
    assert_eq!(Trip::CANONICAL, include_str!("../golden/release-2/trip.txt"));
    assert_eq!(Trip::FINGERPRINT.to_string(), "c885c08827d6a25d");
    assert_eq!(trip().pack().unwrap(), blob);
    assert_eq!(Trip::unpack(blob).unwrap(), trip());
}
