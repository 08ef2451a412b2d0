//! Messages and rows a second.
//!
//! Every clock starts once the client is connected, with one message through, and stops when the
//! last receipt or commit is in.

use std::time::{Duration, Instant};

use tuplewire::Registry;
use tuplewire_bus::{
    Bus, Catalog, CommitMode, Gate, Message, Pipeline, PublishMode, PublisherOptions,
    SubscriberOptions,
};
use tuplewire_testkit::{PATIENCE, Site};

use crate::{bare_kafka, bare_nats, compare, heading, latency, open, rate};

/// So many messages of so many bytes.
#[derive(Clone, Copy)]
pub struct Load {
    pub count: usize,
    size: usize,
}

impl Load {
    pub fn small(count: usize) -> Self {
        Self { count, size: 256 }
    }

    /// Makes each message's payload, on both sides.
    pub fn payload(self) -> Vec<u8> {
        std::hint::black_box(vec![7; self.size])
    }
}

pub fn fresh(site: &Site) -> String {
    site.name(&format!("n{}", fastrand::u64(..)))
}

/// Publishes `load` after a first message.
pub fn publish(bus: &Bus, topic: &str, load: Load, mode: PublishMode) -> f64 {
    let publisher = bus.publisher(topic, PublisherOptions::new().mode(mode)).unwrap();
    let send = |count| {
        (0..count).for_each(|_| publisher.send(Message::new(load.payload())).unwrap());
        publisher.commit().unwrap();
    };
    send(1);
    let began = Instant::now();
    send(load.count);
    rate(load.count, began.elapsed())
}

/// Reads `count` messages after a first one, as a new group.
fn subscribe(site: &Site, topic: &str, count: usize, mode: CommitMode) -> f64 {
    let options = SubscriberOptions::new().group(fresh(site)).commit_mode(mode);
    let subscriber = open(&site.address()).subscriber(topic, options).unwrap();
    let take = || {
        let delivery = subscriber.recv(PATIENCE).unwrap().unwrap();
        std::hint::black_box(delivery.message().payload());
        delivery.ack();
    };
    take();
    let began = Instant::now();
    (0..count).for_each(|_| take());
    subscriber.commit().unwrap();
    rate(count, began.elapsed())
}

pub fn clients() {
    heading(&["Messages a second", "tuplewire", "bare client", "ratio"]);
    against(&Site::nats(), 100_000, bare_nats::publish, bare_nats::subscribe);
    against(&Site::kafka(), 500_000, bare_kafka::publish, bare_kafka::subscribe);
}

fn against(
    site: &Site,
    count: usize,
    bare_publish: fn(&str, &str, Load, bool) -> f64,
    bare_subscribe: fn(&str, &str, &str, usize) -> f64,
) {
    let (kind, address) = (site.kind(), site.address());
    let bus = open(&address);
    let topic_with = |load| {
        let topic = fresh(site);
        publish(&bus, &topic, load, PublishMode::Async);
        topic
    };
    let (small, large) = (Load::small(count), Load { count: count / 10, size: 4096 });
    for (mode, load) in [
        (PublishMode::Async, small),
        (PublishMode::Async, large),
        (PublishMode::Sync, Load::small(1000)),
    ] {
        compare(
            &format!("{kind:?}, publish, {mode:?}, {} bytes", load.size),
            || publish(&bus, &topic_with(Load::small(0)), load, mode),
            || bare_publish(&address, &topic_with(Load::small(0)), load, mode == PublishMode::Sync),
        );
    }
    for load in [small, large] {
        let topic = topic_with(load);
        compare(
            &format!("{kind:?}, subscribe, {} bytes", load.size),
            || subscribe(site, &topic, load.count, CommitMode::Async),
            || bare_subscribe(&address, &topic, &fresh(site).replace('.', "-"), load.count),
        );
    }
}

pub fn commits() {
    const COUNT: usize = 2000;
    heading(&["Messages read a second", "async commits", "sync commits", "ratio"]);
    for start in [Site::sqlite, Site::nats, Site::kafka] {
        let site = start();
        let topic = fresh(&site);
        publish(&open(&site.address()), &topic, Load::small(COUNT), PublishMode::Async);
        let read = |mode| subscribe(&site, &topic, COUNT, mode);
        compare(
            &format!("{:?}", site.kind()),
            || read(CommitMode::Async),
            || read(CommitMode::Sync),
        );
    }
}

/// A bridge that validates each order, from its start to its last commit.
pub fn envelopes() {
    const ROWS: usize = 100_000;
    let schema = Registry::from_text(latency::SCHEMA).unwrap().schema("Order").unwrap();
    let mut row = Vec::new();
    tuplewire::Codec::new(&schema).pack_into(&latency::order(0), &mut row).unwrap();
    let bridge = |envelope: usize| {
        let site = Site::sqlite();
        let bus = open(&site.address());
        let options = PublisherOptions::new().envelope_rows(envelope).commit_interval(PATIENCE);
        let publisher = bus.publisher("in", options).unwrap();
        (0..ROWS).for_each(|_| publisher.send_rows(&schema, Message::new(&*row)).unwrap());
        publisher.commit().unwrap();

        let began = Instant::now();
        let source = bus.subscriber("in", SubscriberOptions::new().group("bridge")).unwrap();
        let gate = Gate::new(&Catalog::new(&bus)).admit(&schema).unwrap();
        let pipeline = Pipeline::new(source, &bus, "out").unwrap().stage(gate);
        let control = pipeline.control();
        let running = std::thread::spawn(|| pipeline.run().unwrap());
        while control.counts().sent() < (ROWS / envelope) as u64 || control.counts().pending() > 0 {
            std::thread::sleep(Duration::from_millis(1));
        }
        control.commit().unwrap();
        let time = began.elapsed();
        control.stop();
        running.join().unwrap();
        rate(ROWS, time)
    };
    heading(&["Rows a second", "1,000 a message", "one a message", "ratio"]);
    compare(&format!("SQLite bridge, {}-byte orders", row.len()), || bridge(1000), || bridge(1));
}
