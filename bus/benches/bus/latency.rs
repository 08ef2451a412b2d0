//! From an order in the sender's memory, through JetStream, to the same order in the receiver's.
//! One is under way at a time, and the two encodings alternate message by message.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tuplewire::{Codec, Registry};
use tuplewire_bus::{Message, PublisherOptions, SubscriberOptions};
use tuplewire_testkit::{PATIENCE, Site};

use crate::{heading, open};

const SAMPLES: u64 = 10_000;
const WARM_UP: u64 = 1000;

pub const SCHEMA: &str = "
    tuple Order { id: u64, customer: Customer, lines: list<Line> }
    tuple Customer { name: string, region: string, email: string? }
    tuple Line { sku: string, qty: u32, price: f64 }";

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    id: u64,
    customer: Customer,
    lines: Vec<Line>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Customer {
    name: String,
    region: String,
    email: Option<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Line {
    sku: String,
    qty: u32,
    price: f64,
}

pub fn order(id: u64) -> Order {
    let customer = Customer {
        name: "Example Trading".into(),
        region: "eu".into(),
        email: Some("orders@example.com".into()),
    };
    let line = |qty| Line { sku: format!("SKU-{qty:05}"), qty, price: f64::from(qty) * 1.25 };
    Order { id, customer, lines: (1..=5).map(line).collect() }
}

pub fn run() {
    let site = Site::nats();
    let bus = open(&site.address());
    let publisher = bus.publisher("orders", PublisherOptions::new()).unwrap();
    let subscriber = bus.subscriber("orders", SubscriberOptions::new().group("reader")).unwrap();
    let codec = Codec::new(&Registry::from_text(SCHEMA).unwrap().schema("Order").unwrap());
    let mut results: [(usize, Vec<Duration>); 2] = Default::default();
    for id in 0..2 * (WARM_UP + SAMPLES) {
        let (sent, is_json) = (order(id), id % 2 == 1);
        let began = Instant::now();
        let mut bytes = Vec::with_capacity(512);
        if is_json {
            serde_json::to_writer(&mut bytes, &sent).unwrap()
        } else {
            codec.pack_into(&sent, &mut bytes).unwrap()
        }
        publisher.send(Message::new(bytes)).unwrap();
        let delivery = subscriber.recv(PATIENCE).unwrap().unwrap();
        let payload = delivery.message().payload().unwrap();
        let received: Order = if is_json {
            serde_json::from_slice(payload).unwrap()
        } else {
            codec.unpack(payload).unwrap()
        };
        let time = began.elapsed();
        assert_eq!(received, sent);
        let (size, times) = &mut results[usize::from(is_json)];
        *size = payload.len();
        times.extend((id >= 2 * WARM_UP).then_some(time));
        delivery.ack();
        publisher.commit().unwrap();
    }
    heading(&["A nested order over NATS", "bytes", "p50 µs", "p99 µs"]);
    for (name, (size, mut times)) in ["blob", "JSON"].into_iter().zip(results) {
        times.sort();
        let [p50, p99] = [50, 99].map(|percent| times[times.len() * percent / 100].as_micros());
        println!("| {name} | {size} | {p50} | {p99} |");
    }
}
