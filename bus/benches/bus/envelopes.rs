//! Rows a second through a SQLite bridge that validates each, from its start to its last commit.

use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant};

use tuplewire::{Codec, Registry, Schema};
use tuplewire_bus::{Catalog, Gate, Message, Pipeline, PublisherOptions, SubscriberOptions};
use tuplewire_testkit::{PATIENCE, Site};

use crate::{compare, heading, latency, open, rate};

const TICK: &str = "tuple Tick { symbol: string, at: timestamp<us>, bid: f64, ask: f64 }";
const SINGLE_ROWS: usize = 150_000;
/// Takes about as long as the single rows do.
const ENVELOPE_BYTES: usize = 100 << 20;

pub fn run() {
    let schema = |text, name| Registry::from_text(text).unwrap().schema(name).unwrap();
    let (ticks, orders) = (schema(TICK, "Tick"), schema(latency::SCHEMA, "Order"));
    let (mut tick, mut order) = (Vec::new(), Vec::new());
    Codec::new(&ticks)
        .pack_into(&("ACME", 1_700_000_000_000_000_i64, 9.5, 9.75), &mut tick)
        .unwrap();
    Codec::new(&orders).pack_into(&latency::order(0), &mut order).unwrap();

    heading(&["Rows a second", "1,000 a message", "one a message", "ratio"]);
    for (name, schema, row) in [("ticks", &ticks, &tick), ("orders", &orders, &order)] {
        compare(
            &format!("SQLite bridge, {}-byte {name}", row.len()),
            || bridge(schema, row, 1000, ENVELOPE_BYTES / row.len() / 1000),
            || bridge(schema, row, 1, SINGLE_ROWS),
        );
    }
    compare(
        "The orders' envelopes written once to a plain file, against the bridge with one a message",
        || plain_file(&order),
        || bridge(&orders, &order, 1, SINGLE_ROWS),
    );
}

fn bridge(schema: &Schema, row: &[u8], envelope: usize, messages: usize) -> f64 {
    let site = Site::sqlite();
    let bus = open(&site.address());
    let options = PublisherOptions::new().envelope_rows(envelope).commit_interval(PATIENCE);
    let publisher = bus.publisher("in", options).unwrap();
    (0..envelope * messages).for_each(|_| publisher.send_rows(schema, Message::new(row)).unwrap());
    publisher.commit().unwrap();

    let began = Instant::now();
    let source = bus.subscriber("in", SubscriberOptions::new().group("bridge")).unwrap();
    let gate = Gate::new(&Catalog::new(&bus)).admit(schema).unwrap();
    let pipeline = Pipeline::new(source, &bus, "out").unwrap().stage(gate);
    let control = pipeline.control();
    let running = std::thread::spawn(|| pipeline.run().unwrap());
    while control.counts().sent() < messages as u64 || control.counts().pending() > 0 {
        std::thread::sleep(Duration::from_millis(1));
    }
    control.commit().unwrap();
    let time = began.elapsed();
    control.stop();
    running.join().unwrap();
    rate(envelope * messages, time)
}

/// The most that the disk allows any bridge: the rows' bodies, with a sync every 4 MiB.
fn plain_file(row: &[u8]) -> f64 {
    let (site, body) = (Site::sqlite(), tuplewire::Blob::parse(row).unwrap().body());
    let (rows, writes) = ((4 << 20) / body.len(), ENVELOPE_BYTES >> 22);
    let (bytes, mut file) = (body.repeat(rows), File::create(site.path("plain")).unwrap());
    let began = Instant::now();
    (0..writes).for_each(|_| file.write_all(&bytes).and_then(|()| file.sync_all()).unwrap());
    rate(rows * writes, began.elapsed())
}
