//! A topic that is deleted and created again, and one that is reached under two addresses.

use std::fs;

use tuplewire_bus::{Bus, ErrorKind, FileOffsetStore, Pipeline, Settings, Subscriber};
use tuplewire_testkit::{Kind, PATIENCE, Route, Site};

use super::support::*;

fn replace(site: &Site, route: &Route) -> Bus {
    site.delete(&route.source);
    let bus = open(site);
    publish_rows(&bus, &route.source, &rows(100..130));
    bus
}

fn read_all(subscriber: &Subscriber) -> Vec<String> {
    take(subscriber, 30).iter().map(text).collect()
}

pub fn an_offset_store_does_not_carry_a_position_into_a_new_topic(site: &mut Site) {
    let (bus, route, _) = seeded(site, 10);
    let options = member(&route).offset_store(FileOffsetStore::new(site.path("offsets")));
    take(&bus.subscriber(&route.source, options.clone()).unwrap(), 10);
    let bus = replace(site, &route);
    for _restart in 0..2 {
        let error =
            bus.subscriber(&route.source, options.clone()).unwrap().recv(PATIENCE).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Replaced && error.to_string().contains("was replaced"),
            "{error}"
        );
    }

    fs::remove_file(site.path("offsets")).unwrap();
    assert_eq!(read_all(&bus.subscriber(&route.source, options.clone()).unwrap()), rows(100..130));
    publish_rows(&bus, &route.source, &rows(130..131));
    assert_eq!(text(next(&bus.subscriber(&route.source, options).unwrap()).message()), row(130));
}

pub fn an_offset_file_with_no_ids_goes_on_and_is_tied_to_its_topic(site: &mut Site) {
    let (bus, route, _) = seeded(site, 10);
    let file = |done: u64| {
        format!(
            "tuplewire offsets 1\n{} {} 0 {}\n",
            route.source,
            route.group,
            site.first_offset() + done
        )
    };
    fs::write(site.path("offsets"), file(7)).unwrap();
    let options = member(&route).offset_store(FileOffsetStore::new(site.path("offsets")));
    assert_eq!(text(&take(&bus.subscriber(&route.source, options.clone()).unwrap(), 1)[0]), row(7));
    // Older programs refuse any other line.
    assert_eq!(fs::read_to_string(site.path("offsets")).unwrap(), file(8));

    let subscriber = replace(site, &route).subscriber(&route.source, options).unwrap();
    assert_eq!(subscriber.recv(PATIENCE).unwrap_err().kind(), ErrorKind::Replaced);
}

pub fn a_running_reader_stops_and_its_acks_do_not_count_for_the_new_topic(site: &mut Site) {
    let (bus, route, _) = seeded(site, 10);
    let subscriber = bus.subscriber(&route.source, member(&route)).unwrap();
    let held: Vec<_> = (0..10).map(|_| next(&subscriber)).collect();
    let bus = replace(site, &route);
    held.into_iter().for_each(|delivery| delivery.ack());
    // Kafka takes this commit if it comes before the reader has noticed.
    let _ = subscriber.commit();
    let error = loop {
        match subscriber.recv(PATIENCE) {
            Ok(delivery) => delivery.expect("an error").ack(),
            Err(error) => break error,
        }
    };
    assert_eq!(error.kind(), ErrorKind::Replaced, "{error}");
    assert_eq!(subscriber.commit().unwrap_err().kind(), ErrorKind::Replaced);
    assert_eq!(subscriber.close().unwrap_err().kind(), ErrorKind::Replaced);
    assert_eq!(read_all(&bus.subscriber(&route.source, member(&route)).unwrap()), rows(100..130));
}

pub fn a_pipeline_knows_its_source_and_dead_letters_under_another_address(site: &mut Site) {
    let (bus, route, _) = seeded(site, 3);
    let alias = match site.kind() {
        Kind::Sqlite => site.path("./bus.db").to_str().unwrap().to_owned(),
        _ => site.address().replace("127.0.0.1", "localhost"),
    };
    let alias = Bus::open_with(alias, &Settings::new()).unwrap();
    let source = || bus.subscriber(&route.source, member(&route).dead_letter(&route.dead)).unwrap();
    let to = |topic| Pipeline::new(source(), &alias, topic).unwrap();
    let refused = |pipeline, reason| {
        let error = drain(pipeline).unwrap_err();
        assert!(error.kind() == ErrorKind::Config && error.to_string().contains(reason), "{error}");
    };
    refused(to(&route.source), "into itself");
    refused(to(&route.sink).routes_to(&route.source), "into itself");
    refused(to(&route.dead), "must differ");
    refused(to(&route.sink).routes_to(&route.dead), "must differ");
    assert_eq!((texts(site, &route.source), site.dump(&route.dead).len()), (rows(0..3), 0));

    // Another bus may have topics of the same names.
    let other = if site.kind() == Kind::Nats { Site::nats() } else { Site::sqlite() };
    publish_rows(&open(&other), &route.source, &rows(9..10));
    drain(Pipeline::new(source(), &open(&other), &route.source).unwrap()).unwrap();
    assert_eq!(texts(&other, &route.source), [rows(9..10), rows(0..3)].concat());
}
