//! Removals that JetStream hides, by counting the messages as acked.

use std::time::Duration;

use tuplewire_bus::{CommitMode, ErrorKind, FileOffsetStore, OffsetStore, SubscriberOptions};
use tuplewire_testkit::{PATIENCE, Site, eventually};

use crate::conformance::groups::read_until_overtaken;
use crate::conformance::support::*;

#[test]
fn a_purge_while_the_group_is_away_is_loud() {
    let site = Site::nats();
    let (bus, route, _) = seeded(&site, 5);
    take(&bus.subscriber(&route.source, member(&route)).unwrap(), 5);
    publish_rows(&bus, &route.source, &rows(5..10));
    site.purge(&route.source);
    publish_rows(&bus, &route.source, &rows(10..11));
    for mode in [CommitMode::None, CommitMode::Async, CommitMode::Async] {
        let subscriber = bus.subscriber(&route.source, member(&route).commit_mode(mode)).unwrap();
        assert_eq!(read_until_overtaken(&subscriber, 6), 6);
    }
}

#[test]
fn retention_is_loud_after_the_server_has_restarted() {
    let mut site = Site::nats();
    let (bus, route, _) = seeded(&site, 100);
    site.keep_only(&route.source, 100);
    take(&bus.subscriber(&route.source, member(&route)).unwrap(), 10);
    // The server writes a consumer's state a moment after it has changed.
    std::thread::sleep(Duration::from_secs(1));
    site.go_down();
    site.come_back();
    publish_rows(&bus, &route.source, &rows(100..150));
    let subscriber = bus.subscriber(&route.source, member(&route)).unwrap();
    assert_eq!(read_until_overtaken(&subscriber, 11), 11);
}

#[test]
fn a_stream_that_is_updated_between_restarts_is_still_the_same() {
    let mut site = Site::nats();
    let (bus, route, _) = seeded(&site, 3);
    let options = member(&route).offset_store(FileOffsetStore::new(site.path("offsets")));
    for number in 0..3 {
        let subscriber = bus.subscriber(&route.source, options.clone().max_pending(1)).unwrap();
        assert_eq!(text(&take(&subscriber, 1)[0]), row(number));
        subscriber.close().unwrap();
        site.keep_only(&route.source, 100 + number as u64);
        site.go_down();
        site.come_back();
    }
}

#[test]
fn a_group_whose_consumer_is_deleted_starts_anew_whatever_its_note_says() {
    let site = Site::nats();
    let (bus, route, _) = seeded(&site, 10);
    take(&bus.subscriber(&route.source, member(&route)).unwrap(), 3);
    let path = format!("{}.{}", route.source.replace('.', "~"), route.group.replace('.', "~"));
    site.jetstream(&format!("CONSUMER.DELETE.{path}"), &serde_json::Value::Null).unwrap();
    site.keep_only(&route.source, 5);
    for number in 5..7 {
        assert_eq!(
            text(&take(&bus.subscriber(&route.source, member(&route)).unwrap(), 1)[0]),
            row(number)
        );
    }
}

#[test]
fn a_purge_of_what_is_done_is_no_error() {
    let site = Site::nats();
    let (bus, route, _) = seeded(&site, 5);
    take(&bus.subscriber(&route.source, member(&route)).unwrap(), 5);
    site.purge(&route.source);
    publish_rows(&bus, &route.source, &rows(5..6));
    assert_eq!(next(&bus.subscriber(&route.source, member(&route)).unwrap()).offset(), 6);
}

#[test]
fn a_purge_ahead_of_a_running_reader_is_loud_with_nothing_after_it() {
    let site = Site::nats();
    let (bus, route, _) = seeded(&site, 10);
    let store = FileOffsetStore::new(site.path("offsets"));
    let readers = [member(&route).offset_store(store.clone()), SubscriberOptions::new()]
        .map(|options| bus.subscriber(&route.source, options.max_pending(1)).unwrap());
    let held = readers.each_ref().map(next);
    site.purge(&route.source);
    for (subscriber, delivery) in readers.into_iter().zip(held) {
        delivery.ack();
        subscriber.commit().unwrap();
        assert!(!subscriber.is_caught_up());
        assert_eq!(read_until_overtaken(&subscriber, 2), 2);
    }
    assert_eq!(store.load(&route.source, &route.group, 0).unwrap(), Some(2));
}

#[test]
fn members_vouch_for_each_other_when_retention_takes_what_they_hold() {
    let site = Site::nats();
    let (bus, route, _) = seeded(&site, 20);
    let members = [(); 2].map(|()| {
        let subscriber = bus.subscriber(&route.source, member(&route).max_pending(10)).unwrap();
        let held: Vec<_> = (0..10).map(|_| next(&subscriber)).collect();
        (subscriber, held)
    });
    site.purge(&route.source);
    let members = members.map(|(subscriber, held)| {
        held.into_iter().for_each(|delivery| delivery.ack());
        subscriber
    });
    eventually("both know that all is done", || members.iter().all(|one| one.is_caught_up()));
    // Longer than a member waits for another's word.
    assert!(members[0].recv(Duration::from_secs(4)).unwrap().is_none());
    members.into_iter().for_each(|subscriber| subscriber.close().unwrap());
}

#[test]
fn a_reader_does_not_create_its_deleted_stream_again() {
    let site = Site::nats();
    let (bus, route, _) = seeded(&site, 1);
    let subscriber = bus.subscriber(&route.source, member(&route)).unwrap();
    take(&subscriber, 1);
    subscriber.commit().unwrap();
    site.delete(&route.source);
    assert!(subscriber.recv(A_WHILE * 5).unwrap().is_none());
    assert!(bus.topics().unwrap().iter().all(|info| info.topic != route.source));
    publish_rows(&bus, &route.source, &rows(1..2));
    assert_eq!(subscriber.recv(PATIENCE).unwrap_err().kind(), ErrorKind::Replaced);
}
