//! The async API against the blocking one, doing the work of `rates` in a tokio task.

use std::time::Instant;

use tuplewire_bus::{Bus, CommitMode, Message, PublishMode, PublisherOptions, SubscriberOptions};
use tuplewire_testkit::Site;

use crate::rates::{self, Load, fresh, look_at, topic_with};
use crate::{compare, heading, open, rate};

pub fn run() {
    heading(&["Messages of 256 bytes a second", "async", "blocking", "ratio"]);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    for (start, count) in
        [(Site::sqlite as fn() -> Site, 200_000), (Site::nats, 100_000), (Site::kafka, 500_000)]
    {
        let (site, load) = (&start(), Load::small(count));
        let (bus, topic) = (open(&site.address()), topic_with(site, load));
        compare(
            &format!("{:?}, reading", site.kind()),
            || {
                runtime
                    .block_on(runtime.spawn(subscribe(
                        open(&site.address()),
                        topic.clone(),
                        fresh(site),
                        count,
                    )))
                    .unwrap()
            },
            || rates::subscribe(site, &topic, count, CommitMode::Async),
        );
        let topic = || topic_with(site, Load::small(0));
        compare(
            &format!("{:?}, publishing", site.kind()),
            || runtime.block_on(runtime.spawn(publish(bus.clone(), topic(), load))).unwrap(),
            || rates::publish(&bus, &topic(), load, PublishMode::Async),
        );
    }
}

async fn publish(bus: Bus, topic: String, load: Load) -> f64 {
    let publisher = bus.async_publisher(&topic, PublisherOptions::new()).unwrap();
    publisher.send(&Message::new(load.payload())).await.unwrap().await.unwrap();
    let began = Instant::now();
    for _ in 0..load.count {
        publisher.send(&Message::new(load.payload())).await.unwrap();
    }
    publisher.commit().await.unwrap();
    let rate = rate(load.count, began.elapsed());
    publisher.close().await.unwrap();
    rate
}

async fn subscribe(bus: Bus, topic: String, group: String, count: usize) -> f64 {
    let mut subscriber =
        bus.async_subscriber(&topic, SubscriberOptions::new().group(group)).unwrap();
    subscriber.recv().await.unwrap().ack();
    let began = Instant::now();
    for _ in 0..count {
        let delivery = subscriber.recv().await.unwrap();
        let message = delivery.message();
        look_at(message.payload().unwrap(), message.key(), message.headers().count());
        delivery.ack();
    }
    subscriber.commit().await.unwrap();
    let rate = rate(count, began.elapsed());
    subscriber.close().await.unwrap();
    rate
}
