//! Publishing and reading.

use tuplewire_bus::{Message, PublishMode, PublisherOptions, SubscriberOptions};
use tuplewire_testkit::{Route, Site, eventually};

use super::support::*;

pub fn payloads_keys_headers_and_tombstones_cross_a_pipeline_unchanged(site: &mut Site) {
    let (bus, route) = (open(site), Route::on(site));
    let every_byte: Vec<u8> = (0..=255).collect();
    // Header names are in order, as NATS keeps no other.
    let messages = [
        Message::new("a\nb\0c\r\n"),
        Message::new("").with_key(""),
        Message::tombstone("gone"),
        Message::new(every_byte.repeat(2000))
            .with_key(&*every_byte)
            .with_header("binary", &*every_byte),
        Message::new("x")
            .with_header("a", "100%25")
            .with_header("a", " padded ")
            .with_header("a", "plain")
            .with_header("b", ""),
        Message::new("y")
            .with_header("Nats-Expected-Stream", "other")
            .with_header("Tuplewire-Key", "k")
            .with_header("é: ", "v"),
        Message::new("same").with_header("Nats-Msg-Id", "1"),
        Message::new("same").with_header("Nats-Msg-Id", "1"),
    ];
    publish(&bus, &route.source, messages.clone());
    let counts = drain(pipeline(&bus, &route, member(&route))).unwrap();
    assert_eq!(counts.to_string(), "in=8 out=8 replayed=0 dead=0 pending=0");
    assert_eq!(look(&bus, &route.sink, 8), messages);
}

pub fn a_reader_may_come_before_its_topic(site: &mut Site) {
    let (bus, route) = (open(site), Route::on(site));
    for (topic, options) in
        [(&route.source, SubscriberOptions::new()), (&route.sink, member(&route))]
    {
        let subscriber = bus.subscriber(topic, options).unwrap();
        eventually("it has joined", || subscriber.is_caught_up());
        publish_rows(&bus, topic, &rows(0..3));
        assert!(!subscriber.is_caught_up());
        assert_eq!(take(&subscriber, 3).iter().map(text).collect::<Vec<_>>(), rows(0..3));
        eventually("it has no lag", || subscriber.lag() == Some(0));
    }
}

pub fn a_sync_send_returns_only_once_stored(site: &mut Site) {
    let topic = site.name("in");
    let publisher =
        open(site).publisher(&topic, PublisherOptions::new().mode(PublishMode::Sync)).unwrap();
    for number in 0..3 {
        publisher.send(Message::new(row(number))).unwrap();
        assert_eq!(publisher.stored_rows(), number as u64 + 1);
        assert_eq!(texts(site, &topic), rows(0..number + 1));
    }
}

pub fn a_small_buffer_slows_the_sender_and_keeps_the_order(site: &mut Site) {
    let topic = site.name("in");
    let publisher = open(site)
        .publisher(&topic, PublisherOptions::new().buffer(20, 1 << 20).commit_every(64))
        .unwrap();
    for sent in 1..=300 {
        publisher.send(Message::new(row(sent as usize - 1))).unwrap();
        let unconfirmed = sent - publisher.stored_rows();
        assert!(unconfirmed <= 20.min(sent % 64), "{unconfirmed} of {sent} rows are not confirmed");
    }
    publisher.commit().unwrap();
    assert_eq!(texts(site, &topic), rows(0..300));
}
