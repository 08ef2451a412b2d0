//! A bus file and an offset store that the second release wrote. They are never written again.

use std::fs;

use tuplewire_bus::{Catalog, DeadLetter, ErrorKind, FileOffsetStore, SubscriberOptions};
use tuplewire_testkit::{PATIENCE, Site};

use crate::conformance::blobs::*;
use crate::conformance::support::*;

/// Puts the offset store beside the site's bus file, and returns the options of its reader.
fn stored_reader(site: &Site) -> SubscriberOptions {
    fs::write(site.path("offsets"), include_bytes!("release-2/offsets")).unwrap();
    fs::write(site.path("offsets.ids"), include_bytes!("release-2/offsets.ids")).unwrap();
    SubscriberOptions::new()
        .group("reader")
        .offset_store(FileOffsetStore::new(site.path("offsets")))
}

#[test]
fn the_file_can_still_be_read_and_written() {
    let site = Site::sqlite();
    fs::write(site.address(), include_bytes!("release-2/bus.db")).unwrap();
    let bus = open(&site);
    let subscriber = bus.subscriber("rows", stored_reader(&site)).unwrap();
    let [keyed] = take(&subscriber, 1).try_into().unwrap();
    let blob = tuplewire::Blob::parse(keyed.payload().unwrap()).unwrap();
    let row = Catalog::new(&bus).schema_of(blob).unwrap();
    assert_eq!(unpack(&row, keyed.payload().unwrap()), [r#"{"number":2,"text":"two"}"#]);
    assert_eq!((keyed.key(), keyed.header("trace")), (Some(&b"two"[..]), Some(&b"7"[..])));
    assert_eq!(unpack(&row, look(&bus, "rows", 1)[0].payload().unwrap()).len(), 2);
    let letter = &look(&bus, "dead", 1)[0];
    let letter = DeadLetter::from_message(letter).unwrap();
    assert_eq!((letter.topic(), letter.offset()), ("others", 0));

    // The retention of this one topic keeps 4 messages.
    publish_rows(&bus, "rows", &rows(0..3));
    publish_rows(&bus, "others", &rows(0..5));
    assert_eq!(next(&subscriber).offset(), 2);
    assert_eq!((site.dump("rows")[0].offset, site.dump("others")[0].offset), (1, 0));
}

#[test]
fn the_offset_store_still_knows_its_own_file_from_another() {
    let site = Site::sqlite();
    let bus = open(&site);
    publish_rows(&bus, "rows", &rows(0..2));
    let subscriber = bus.subscriber("rows", stored_reader(&site)).unwrap();
    assert_eq!(subscriber.recv(PATIENCE).unwrap_err().kind(), ErrorKind::Replaced);
}
