//! Messages a second.
//!
//! Every clock starts once the client is connected, with one message through, and stops when the
//! last receipt or commit is in.

use std::time::Instant;

use tuplewire_bus::{Bus, CommitMode, Message, PublishMode, PublisherOptions, SubscriberOptions};
use tuplewire_testkit::{PATIENCE, Site};

use crate::{compare, heading, open, rate};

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

/// Does the least that a reader does with a message: loads each cache line of its payload, and
/// asks for its key and its headers.
pub fn look_at(payload: &[u8], key: Option<&[u8]>, headers: usize) {
    std::hint::black_box((
        payload.iter().step_by(64).fold(0, |all, byte| all ^ byte),
        key,
        headers,
    ));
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
pub fn subscribe(site: &Site, topic: &str, count: usize, mode: CommitMode) -> f64 {
    let options = SubscriberOptions::new().group(fresh(site)).commit_mode(mode);
    let subscriber = open(&site.address()).subscriber(topic, options).unwrap();
    let take = || {
        let delivery = subscriber.recv(PATIENCE).unwrap().unwrap();
        let message = delivery.message();
        look_at(message.payload().unwrap(), message.key(), message.headers().count());
        delivery.ack();
    };
    take();
    let began = Instant::now();
    (0..count).for_each(|_| take());
    subscriber.commit().unwrap();
    rate(count, began.elapsed())
}

/// A broker, and the same work done by its client alone.
pub struct Bare {
    pub start: fn() -> Site,
    /// How many small messages take about a second.
    pub count: usize,
    pub publish: fn(&str, &str, Load, bool) -> f64,
    /// With `false`, it never looks at a message.
    pub subscribe: fn(&str, &str, &str, usize, bool) -> f64,
}

impl Bare {
    fn loads(&self) -> [Load; 2] {
        [Load::small(self.count), Load { count: self.count / 5, size: 4096 }]
    }

    pub fn compare_publishing(&self) {
        heading(&["Messages published a second", "tuplewire", "bare client", "ratio"]);
        let site = &(self.start)();
        let (bus, [small, large]) = (open(&site.address()), self.loads());
        let topic = || topic_with(site, Load::small(0));
        for (mode, load) in [
            (PublishMode::Async, small),
            (PublishMode::Async, large),
            (PublishMode::Sync, Load::small(1000)),
        ] {
            compare(
                &format!("{:?}, {mode:?}, {} bytes", site.kind(), load.size),
                || publish(&bus, &topic(), load, mode),
                || (self.publish)(&site.address(), &topic(), load, mode == PublishMode::Sync),
            );
        }
    }

    pub fn compare_reading(&self) {
        heading(&["Messages read a second", "tuplewire", "bare client", "ratio"]);
        let site = &(self.start)();
        for load in self.loads() {
            let topic = topic_with(site, load);
            let group = || fresh(site).replace('.', "-");
            for (looks, remark) in [(true, ""), (false, "; the bare client never looks")] {
                compare(
                    &format!("{:?}, {} bytes{remark}", site.kind(), load.size),
                    || subscribe(site, &topic, load.count, CommitMode::Async),
                    || (self.subscribe)(&site.address(), &topic, &group(), load.count, looks),
                );
            }
        }
    }
}

/// Makes a topic of `load` and one more message.
pub fn topic_with(site: &Site, load: Load) -> String {
    let topic = fresh(site);
    publish(&open(&site.address()), &topic, load, PublishMode::Async);
    topic
}

pub fn commits() {
    const COUNT: usize = 2000;
    heading(&["Messages read a second", "async commits", "sync commits", "ratio"]);
    for start in [Site::sqlite, Site::nats, Site::kafka] {
        let site = start();
        let topic = topic_with(&site, Load::small(COUNT));
        let read = |mode| subscribe(&site, &topic, COUNT, mode);
        compare(
            &format!("{:?}", site.kind()),
            || read(CommitMode::Async),
            || read(CommitMode::Sync),
        );
    }
}
