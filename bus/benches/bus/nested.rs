//! Large, deeply nested messages from struct to struct through JetStream, as blobs and as JSON.
//! One is under way at a time, and the two encodings alternate message by message.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tuplewire::prelude::*;
use tuplewire_bus::{Message, PublisherOptions, SubscriberOptions};
use tuplewire_testkit::{PATIENCE, Site};

use crate::{heading, median, open};

const SAMPLES: usize = 300;
const WARM_UP: usize = 30;

macro_rules! messages {
    ($($item:item)*) => {
        $(#[derive(PartialEq, Serialize, Deserialize, tuplewire::Message)] $item)*
    };
}

messages! {
    struct Inventory { taken: i64, halls: Vec<Hall> }
    struct Hall { name: String, racks: Vec<Rack> }
    struct Rack { label: String, power: f32, machines: Vec<Machine> }
    struct Machine { host: String, serial: u64, owner: Option<String>, disks: Vec<Disk> }
    struct Disk { model: String, ok: bool, wear: Wear }
    struct Wear { written: u64, heat: Vec<f32> }
}

fn inventory(seed: u64, halls: usize) -> Inventory {
    let random = &mut fastrand::Rng::with_seed(seed);
    let disk = |random: &mut fastrand::Rng| Disk {
        model: text(random),
        ok: random.bool(),
        wear: Wear {
            written: random.u64(..1 << 44),
            heat: list(random, 8, |random| f32::from(random.u16(200..700)) / 10.0),
        },
    };
    let machine = |random: &mut fastrand::Rng| Machine {
        host: text(random),
        serial: random.u64(..1 << 40),
        owner: random.bool().then(|| text(random)),
        disks: list(random, 4, disk),
    };
    let rack = |random: &mut fastrand::Rng| Rack {
        label: text(random),
        power: f32::from(random.u16(..)) / 10.0,
        machines: list(random, 10, machine),
    };
    let hall = |_| Hall { name: text(random), racks: (0..7).map(|_| rack(random)).collect() };
    Inventory { taken: 1_770_000_000, halls: (0..halls).map(hall).collect() }
}

fn text(random: &mut fastrand::Rng) -> String {
    (0..random.usize(12..=40)).map(|_| random.lowercase()).collect()
}

/// Makes a list of about `mean` elements.
fn list<T>(
    random: &mut fastrand::Rng,
    mean: usize,
    make: impl Fn(&mut fastrand::Rng) -> T,
) -> Vec<T> {
    (0..random.usize(mean / 2..=mean + mean / 2)).map(|_| make(random)).collect()
}

/// A way from a struct to bytes and back.
struct Encoding {
    name: &'static str,
    encode: fn(&Inventory, &mut Vec<u8>),
    decode: fn(&[u8]) -> Inventory,
}

const ENCODINGS: [Encoding; 2] = [
    Encoding {
        name: "blob",
        encode: |value, bytes| value.pack_into(bytes).unwrap(),
        decode: |bytes| Inventory::unpack(bytes).unwrap(),
    },
    Encoding {
        name: "JSON",
        encode: |value, bytes| serde_json::to_writer(bytes, value).unwrap(),
        decode: |bytes| serde_json::from_str(str::from_utf8(bytes).unwrap()).unwrap(),
    },
];

/// What was measured of one message.
struct Sample {
    bytes: usize,
    total: Duration,
    /// The part of `total` that went into encoding and decoding.
    coding: Duration,
}

pub fn run() {
    let site = Site::nats();
    let bus = open(&site.address());
    let publisher = bus.publisher("stock", PublisherOptions::new()).unwrap();
    let subscriber = bus.subscriber("stock", SubscriberOptions::new().group("reader")).unwrap();
    let round_trip = |sent: &Inventory, encoding: &Encoding, room: usize| {
        let began = Instant::now();
        let mut bytes = Vec::with_capacity(room);
        (encoding.encode)(sent, &mut bytes);
        let encoded = Instant::now();
        publisher.send(Message::new(bytes)).unwrap();
        let delivery = subscriber.recv(PATIENCE).unwrap().unwrap();
        let payload = delivery.message().payload().unwrap();
        let arrived = Instant::now();
        let received = (encoding.decode)(payload);
        let total = began.elapsed();
        assert!(received == *sent, "{} changed a message", encoding.name);
        let sample = Sample { bytes: payload.len(), total, coding: total - (arrived - encoded) };
        delivery.ack();
        publisher.commit().unwrap();
        sample
    };
    heading(&["Nested messages over NATS", "bytes", "p50 µs", "of which encoding and decoding"]);
    // The larger JSON still fits in the 1 MiB that a NATS server allows by default.
    for halls in [1, 20] {
        let mut samples: [Vec<Sample>; 2] = Default::default();
        for seed in 0..WARM_UP + SAMPLES {
            let sent = inventory(seed as u64, halls);
            for (encoding, samples) in ENCODINGS.iter().zip(&mut samples) {
                // Like a real sender, this sizes its buffer by the previous message.
                let room = samples.last().map_or(0, |last| last.bytes * 3 / 2);
                samples.push(round_trip(&sent, encoding, room));
            }
        }
        for (encoding, samples) in ENCODINGS.iter().zip(samples) {
            let of = |figure: fn(&Sample) -> f64| {
                median(samples[WARM_UP..].iter().map(figure).collect())
            };
            println!(
                "| {} | {:.0} | {:.0} | {:.0} |",
                encoding.name,
                of(|sample| sample.bytes as f64),
                of(|sample| sample.total.as_secs_f64() * 1e6),
                of(|sample| sample.coding.as_secs_f64() * 1e6),
            );
        }
    }
}
