//! What only Kafka has: several partitions, and timestamps that a writer chooses.

use std::collections::BTreeSet;

use tuplewire_bus::{
    Bus, Emitter, Input, Message, Pipeline, Place, PublisherOptions, SubscriberOptions,
};
use tuplewire_testkit::{Site, Stored};

use crate::conformance::support::*;

#[test]
fn a_reader_with_no_group_finds_new_partitions() {
    let site = Site::kafka();
    let (bus, route, _) = seeded(&site, 5);
    let looker = bus.subscriber(&route.source, SubscriberOptions::new()).unwrap();
    take(&looker, 5);
    site.set_partitions(&route.source, 3);
    publish_rows(&bus, &route.source, &rows(5..50));
    assert!(site.dump(&route.source).iter().any(|stored| stored.partition == 2));
    assert!(!looker.is_caught_up());
    let found: BTreeSet<_> = take(&looker, 45).iter().map(text).collect();
    assert_eq!(found, BTreeSet::from_iter(rows(5..50)));
}

#[test]
fn the_stored_rows_are_a_prefix_while_reports_come_in_any_order() {
    let site = Site::kafka();
    let (bus, topic) = (open_with(&site, &[("partitions", "8")]), site.name("in"));
    let publisher = bus.publisher(&topic, PublisherOptions::new().buffer(900, 1 << 20)).unwrap();
    let offered = rows(0..20_000);
    let mut confirmed = 0;
    for (number, row) in offered.iter().enumerate() {
        publisher.send(Message::new(&**row).with_key(&**row)).unwrap();
        assert!(number as u64 + 1 - publisher.stored_rows() <= 900, "the buffer is exceeded");
        if number == 10_000 {
            confirmed = usize::try_from(publisher.stored_rows()).unwrap();
            let found = BTreeSet::from_iter(texts(&site, &topic));
            assert!(offered[..confirmed].iter().all(|row| found.contains(row)));
        }
    }
    publisher.commit().unwrap();
    let stored = site.dump(&topic);
    assert!(confirmed > 9000 && stored.len() == offered.len());
    let number = |stored: &Stored| String::from_utf8_lossy(&stored.payload[4..]).parse::<u32>();
    for partition in 0..8 {
        let own = stored.iter().filter(|stored| stored.partition == partition);
        assert!(own.map(|stored| number(stored).unwrap()).is_sorted_by(|a, b| a < b));
    }
}

#[test]
fn places_name_partitions_and_a_seek_leaves_the_others_alone() {
    let site = Site::kafka();
    let (bus, topic, group) =
        (open_with(&site, &[("partitions", "2")]), site.name("in"), site.name("g"));
    publish_rows(&bus, &topic, &rows(0..40));
    let error = bus.seek(&topic, &group, &Place::Offset(1), None).unwrap_err();
    assert!(error.to_string().contains("`PARTITION:OFFSET`"), "{error}");
    bus.seek(&topic, &group, &Place::Last(3), None).unwrap();
    bus.seek(&topic, &group, &"1:2".parse().unwrap(), None).unwrap();
    let found = bus.groups(Some(&topic)).unwrap();
    assert_eq!((found.len(), found[0].lag, found[1].position), (2, 3, 2));
    assert_eq!(site.positions(&topic, &group), [(0, found[0].position), (1, 2)].into());
    assert_eq!(bus.purge(&topic, &Place::Last(5)).unwrap().len(), 2);
    assert_eq!(site.dump(&topic).len(), 10);
}

#[test]
fn a_record_gets_the_time_of_its_source_only_on_request() {
    let (site, local) = (Site::kafka(), Site::sqlite());
    let (source, route, _) = seeded(&local, 1);
    let time = |bus: &Bus, topic: &str| {
        next(&bus.subscriber(topic, SubscriberOptions::new()).unwrap()).time().unwrap()
    };
    let (original, sink) = (time(&source, &route.source), open(&site));
    for keeps in [true, false] {
        let topic = site.name(&keeps.to_string());
        let reader = source.subscriber(&route.source, member(&route).group(&topic)).unwrap();
        let copy = |input: Input, out: &Emitter| {
            out.emit([&input], Message::new("copy")).map(|()| input.ack())
        };
        drain(Pipeline::new(reader, &sink, &topic).unwrap().stage(copy).keep_time(keeps)).unwrap();
        assert_eq!(time(&sink, &topic) == original, keeps);
    }
}
