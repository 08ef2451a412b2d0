//! Envelopes, and what the schema topic makes possible.

use std::time::Duration;

use tuplewire::Blob;
use tuplewire_bus::{Catalog, DeadLetter, ErrorKind, Gate, Message, Pipeline, PublisherOptions};
use tuplewire_testkit::{PATIENCE, Route, Site, eventually};

use super::blobs::*;
use super::support::*;

pub fn envelopes_close_by_rows_bytes_key_and_time(site: &mut Site) {
    let (bus, topic, row) = (open(site), site.name("in"), schema(ROW));
    let options =
        PublisherOptions::new().envelope_rows(3).envelope_bytes(1000).commit_interval(PATIENCE);
    let publisher = bus.publisher(&topic, options.clone()).unwrap();
    let mut rows = json_rows(0..7);
    rows[6] = json_row(6, &"x".repeat(990));
    for (text, key) in rows.iter().zip(["a", "a", "a", "a", "b", "b", "b"]) {
        publisher.send_rows(&row, message(&row, text).with_key(key)).unwrap();
    }
    let other = schema("tuple Other { id: u32 }");
    assert_eq!(
        publisher.send_rows(&row, message(&other, r#"{"id":1}"#)).unwrap_err().kind(),
        ErrorKind::Mismatch
    );
    publisher.commit().unwrap();
    assert_eq!(publisher.stored_rows(), 7);
    assert_eq!(envelopes(site, &topic, &row), [&rows[..3], &rows[3..4], &rows[4..6], &rows[6..]]);
    let keys: Vec<_> =
        look(&bus, &topic, 4).iter().map(|message| message.key().unwrap()[0]).collect();
    assert_eq!(keys, b"aabb");

    let timed = bus.publisher(&topic, options.commit_interval(Duration::from_millis(20))).unwrap();
    timed.send_rows(&row, message(&row, &rows[0])).unwrap();
    eventually("the open envelope is stored", || timed.stored_rows() == 1);
    let announced = site.dump("tuplewire.schemas");
    let copies = announced
        .iter()
        .filter(|stored| Blob::parse(&stored.payload).unwrap().fingerprint() == row.fingerprint());
    assert!((1..=copies_allowed(site)).contains(&copies.count()));
}

/// Tests share the Kafka broker, and two of them may announce one schema at the same moment.
fn copies_allowed(site: &Site) -> usize {
    if site.kind() == tuplewire_testkit::Kind::Kafka { 2 } else { 1 }
}

pub fn a_gate_explains_and_migrates_through_the_schema_topic(site: &mut Site) {
    let (bus, route) = (open(site), Route::on(site));
    let current = schema("tuple Row { text: string, id: u64, note: string? }");
    let newer = schema("tuple Row { id: u32, text: string, extra: bool }");
    publish_typed(&bus, &route.source, &schema(ROW), &[json_row(1, "old"), json_row(2, "old")], 2);
    publish_typed(
        &bus,
        &route.source,
        &newer,
        &[r#"{"id":3,"text":"new","extra":true}"#.to_owned()],
        1,
    );
    let mut invalid = pack(&current, &json_row(5, "text"));
    invalid[24] = 0xff;
    let unknown = message(&schema("tuple Unannounced {}"), "{}");
    publish(
        &bus,
        &route.source,
        [
            message(&current, &json_row(4, "now")),
            Message::new(invalid),
            unknown,
            Message::new("junk"),
        ],
    );

    let run = |name: &str, configure: fn(Gate) -> Gate| {
        let route = Route {
            source: route.source.clone(),
            group: site.name(name),
            dead: site.name(&format!("{name}.dead")),
            sink: site.name(name),
        };
        let gate = configure(Gate::new(&Catalog::new(&bus)).admit(&current).unwrap());
        let counts = drain(pipeline(&bus, &route, member(&route)).stage(gate)).unwrap();
        let letters = look(&bus, &route.dead, counts.dead() as usize);
        let reasons: Vec<_> = letters
            .iter()
            .map(|letter| DeadLetter::from_message(letter).unwrap().reason().to_owned())
            .collect();
        (envelopes(site, &route.sink, &current), reasons)
    };
    let migrated = |id, text| format!(r#"{{"text":"{text}","id":{id},"note":null}}"#);

    let (rows, reasons) = run("strict", |gate| gate);
    assert_eq!(rows, [[migrated(4, "now")]]);
    let expected =
        ["id: expected u64, found u32", "extra: expected", "UTF-8", "schema mismatch", "blob"];
    assert!(
        reasons.len() == 5
            && reasons.iter().zip(expected).all(|(reason, part)| reason.contains(part)),
        "{reasons:#?}"
    );

    let (rows, reasons) = run("migrating", |gate| gate.migrate(true));
    assert_eq!(rows, [vec![migrated(1, "old"), migrated(2, "old")], vec![migrated(4, "now")]]);
    assert!(reasons.len() == 4 && reasons[0].contains("extra"), "{reasons:#?}");

    let (rows, reasons) = run("lenient", |gate| gate.migrate(true).ignore_unknown(true));
    assert_eq!((&rows[1][..], reasons.len()), (&[migrated(3, "new")][..], 3));
}

pub fn a_pipeline_announces_on_its_sink_what_was_announced_on_its_source(site: &mut Site) {
    let (local, route, relayed) =
        (Site::sqlite(), Route::on(site), schema("tuple Relayed { id: u32 }"));
    publish_typed(&open(&local), &route.source, &relayed, &[r#"{"id":1}"#.to_owned()], 1);
    let (bus, payload) = (open(site), pack(&relayed, r#"{"id":1}"#));
    let (catalog, blob) = (Catalog::new(&bus), Blob::parse(&payload).unwrap());
    assert_eq!(catalog.schema_of(blob).unwrap_err().kind(), ErrorKind::Mismatch);
    let source = open(&local).subscriber(&route.source, member(&route)).unwrap();
    drain(Pipeline::new(source, &bus, &route.sink).unwrap()).unwrap();
    assert_eq!(catalog.schema_of(blob).unwrap(), relayed);
}
