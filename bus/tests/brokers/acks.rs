//! NATS takes one ack a message.

use std::time::Duration;

use tuplewire_bus::{CommitMode, Delivery, SubscriberOptions};
use tuplewire_testkit::{Site, eventually};

use crate::conformance::support::*;

#[test]
fn many_acks_do_not_wait_for_the_interval() {
    let site = Site::nats();
    let (bus, route, _) = seeded(&site, 2000);
    let options = member(&route).commit_interval(Duration::from_secs(3600));
    let subscriber = bus.subscriber(&route.source, options).unwrap();
    // The first commit waits for nothing, and the interval starts with it.
    take(&subscriber, 1);
    let has_passed = |count| site.committed(&route.source, &route.group) >= count;
    eventually("the first ack is stored", || has_passed(1));
    take(&subscriber, 1999);
    eventually("all but the last few acks are stored", || has_passed(2000 - 511));
}

#[test]
fn acks_for_deliveries_that_the_server_has_forgotten_do_not_stall_a_commit() {
    let site = Site::nats();
    let bus = open_with(&site, &[("timeout.ms", "1000")]);
    publish_rows(&bus, "in", &rows(0..20));
    let options = SubscriberOptions::new().group("g").max_pending(4);
    let subscriber = bus.subscriber("in", options.commit_mode(CommitMode::Manual)).unwrap();
    take(&subscriber, 10);
    subscriber.commit().unwrap();
    let held: Vec<_> = (0..4).map(|_| next(&subscriber)).collect();
    site.jetstream("CONSUMER.DELETE.in.g", &serde_json::Value::Null).unwrap();
    eventually("the reader joins again", || !site.positions("in", "g").is_empty());
    held.into_iter().for_each(Delivery::ack);
    let committing = std::thread::spawn(move || subscriber.commit().map(|()| subscriber));
    eventually("the commit ends", || committing.is_finished());
    let subscriber = committing.join().unwrap().unwrap();
    let found: Vec<_> = take(&subscriber, 20).iter().map(text).collect();
    assert_eq!(found, rows(0..20));
}
