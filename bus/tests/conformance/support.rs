//! Shorthand for the tests of every transport.

use std::ops::Range;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tuplewire_bus::{
    Bus, Control, Counts, Delivery, Message, Pipeline, PublisherOptions, Result, Settings,
    Subscriber, SubscriberOptions,
};
use tuplewire_testkit::{Ledger, PATIENCE, Route, Site, eventually};

/// Long enough for a message that must not come to have come, on any but a very busy machine. If
/// it is too short, a test passes that might have failed, never the other way round.
pub const A_WHILE: Duration = Duration::from_millis(300);

pub fn open(site: &Site) -> Bus {
    open_with(site, &[])
}

pub fn open_with(site: &Site, settings: &[(&str, &str)]) -> Bus {
    let settings = settings.iter().fold(Settings::new(), |all, &(key, value)| all.set(key, value));
    Bus::open_with(site.address(), &settings).unwrap()
}

pub fn row(number: usize) -> String {
    format!("row {number}")
}

pub fn rows(numbers: Range<usize>) -> Vec<String> {
    numbers.map(row).collect()
}

pub fn text(message: &Message) -> String {
    String::from_utf8(message.payload().unwrap().to_vec()).unwrap()
}

pub fn texts(site: &Site, topic: &str) -> Vec<String> {
    site.dump(topic).into_iter().map(|stored| String::from_utf8(stored.payload).unwrap()).collect()
}

pub fn publish(bus: &Bus, topic: &str, messages: impl IntoIterator<Item = Message>) {
    let publisher = bus.publisher(topic, PublisherOptions::new()).unwrap();
    messages.into_iter().for_each(|message| publisher.send(message).unwrap());
    publisher.commit_within(PATIENCE).unwrap();
}

/// Publishes each row under itself as the key, which spreads them over Kafka's partitions.
pub fn publish_rows(bus: &Bus, topic: &str, rows: &[String]) {
    publish(bus, topic, rows.iter().map(|row| Message::new(&**row).with_key(&**row)));
}

/// A ledger for payloads that are lines of text.
pub fn ledger(rows: Vec<String>) -> Ledger {
    Ledger::new(rows, |payload| {
        String::from_utf8_lossy(payload).lines().map(str::to_owned).collect()
    })
}

/// Opens the site's bus, and publishes `count` rows to the source of a route.
pub fn seeded(site: &Site, count: usize) -> (Bus, Route, Ledger) {
    let (bus, route, mut ledger) = (open(site), Route::on(site), ledger(rows(0..count)));
    publish_rows(&bus, &route.source, ledger.unconfirmed());
    ledger.confirm(count);
    (bus, route, ledger)
}

/// The options of a member of the route's group. Nothing times out unless a test asks for it.
pub fn member(route: &Route) -> SubscriberOptions {
    let options =
        SubscriberOptions::new().group(&route.group).retry_delay(Duration::from_millis(1));
    options.message_timeout(PATIENCE * 2).shutdown_timeout(PATIENCE)
}

#[track_caller]
pub fn next(subscriber: &Subscriber) -> Delivery {
    subscriber.recv(PATIENCE).unwrap().expect("a message")
}

/// Acks the next `count` messages and returns them.
#[track_caller]
pub fn take(subscriber: &Subscriber, count: usize) -> Vec<Message> {
    let ack = |delivery: Delivery| {
        let message = delivery.message().clone();
        delivery.ack();
        message
    };
    (0..count).map(|_| ack(next(subscriber))).collect()
}

/// Reads the first `count` messages of a topic with no group.
pub fn look(bus: &Bus, topic: &str, count: usize) -> Vec<Message> {
    take(&bus.subscriber(topic, SubscriberOptions::new()).unwrap(), count)
}

/// Makes the route's pipeline on one bus, with its dead-letter topic.
pub fn pipeline(bus: &Bus, route: &Route, options: SubscriberOptions) -> Pipeline {
    let source = bus.subscriber(&route.source, options.dead_letter(&route.dead)).unwrap();
    Pipeline::new(source, bus, &route.sink).unwrap()
}

/// Runs a pipeline until it has nothing left to do.
#[track_caller]
pub fn drain(pipeline: Pipeline) -> Result<Counts> {
    Running::start(pipeline.until_idle(Duration::ZERO)).join()
}

/// A pipeline on a thread of its own.
pub struct Running {
    pub control: Control,
    thread: JoinHandle<Result<Counts>>,
}

impl Running {
    pub fn start(pipeline: Pipeline) -> Self {
        Self { control: pipeline.control(), thread: thread::spawn(|| pipeline.run()) }
    }

    #[track_caller]
    pub fn wait_until(&self, condition: impl Fn(Counts) -> bool) {
        eventually("the pipeline gets there", || {
            condition(self.control.counts()) || self.thread.is_finished()
        });
    }

    #[track_caller]
    pub fn join(self) -> Result<Counts> {
        eventually("the pipeline ends", || self.thread.is_finished());
        self.thread.join().unwrap()
    }

    #[track_caller]
    pub fn stop(self) -> Result<Counts> {
        self.control.stop();
        self.join()
    }
}
