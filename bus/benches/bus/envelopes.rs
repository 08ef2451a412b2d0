//! Rows a second through a SQLite bridge that validates each, from its start to its last commit.

use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant};

use tuplewire::json::{Parser, Printer};
use tuplewire::{Codec, Registry, Schema};
use tuplewire_bus::{
    Bus, Catalog, FromJson, Gate, Message, Pipeline, PublisherOptions, Stage, SubscriberOptions,
};
use tuplewire_testkit::{PATIENCE, Site};

use crate::{compare, heading, latency, open, rate};

const TICK: &str = "tuple Tick { symbol: string, at: timestamp<us>, bid: f64, ask: f64 }";
const SINGLE_ROWS: usize = 150_000;
/// Takes about as long as the single rows do.
const ENVELOPE_BYTES: usize = 100 << 20;

/// Returns the name, the type and the blob of each kind of row.
fn samples() -> [(&'static str, Schema, Vec<u8>); 2] {
    let schema = |text, name| Registry::from_text(text).unwrap().schema(name).unwrap();
    let (ticks, orders) = (schema(TICK, "Tick"), schema(latency::SCHEMA, "Order"));
    let (mut tick, mut order) = (Vec::new(), Vec::new());
    Codec::new(&ticks)
        .pack_into(&("ACME", 1_700_000_000_000_000_i64, 9.5, 9.75), &mut tick)
        .unwrap();
    Codec::new(&orders).pack_into(&latency::order(0), &mut order).unwrap();
    [("ticks", ticks, tick), ("orders", orders, order)]
}

pub fn json() {
    heading(&["Rows a second", "from JSON", "from blobs", "ratio"]);
    for (name, schema, row) in &samples() {
        let text = Printer::new().to_string(schema.view(row).unwrap()).unwrap();
        compare(
            &format!("SQLite bridge, {name}: {} bytes of JSON, {} of blob", text.len(), row.len()),
            || json_bridge(schema, &text),
            || bridge(schema, row, 1, SINGLE_ROWS),
        );
    }
}

pub fn run() {
    let samples = samples();
    let [_, (_, orders, order)] = &samples;
    heading(&["Rows a second", "1,000 a message", "one a message", "ratio"]);
    for (name, schema, row) in &samples {
        compare(
            &format!("SQLite bridge, {}-byte {name}", row.len()),
            || bridge(schema, row, 1000, ENVELOPE_BYTES / row.len() / 1000),
            || bridge(schema, row, 1, SINGLE_ROWS),
        );
    }
    compare(
        "The orders' envelopes written once to a plain file, against the bridge with one a message",
        || plain_file(order),
        || bridge(orders, order, 1, SINGLE_ROWS),
    );
}

fn bridge(schema: &Schema, row: &[u8], envelope: usize, messages: usize) -> f64 {
    let site = Site::sqlite();
    let bus = open(&site.address());
    let options = PublisherOptions::new().envelope_rows(envelope).commit_interval(PATIENCE);
    let publisher = bus.publisher("in", options).unwrap();
    (0..envelope * messages).for_each(|_| publisher.send_rows(schema, Message::new(row)).unwrap());
    publisher.commit().unwrap();
    let gate = Gate::new(&Catalog::new(&bus)).admit(schema).unwrap();
    rate(envelope * messages, time(&bus, gate, messages))
}

fn json_bridge(schema: &Schema, text: &str) -> f64 {
    let site = Site::sqlite();
    let bus = open(&site.address());
    let publisher = bus.publisher("in", PublisherOptions::new()).unwrap();
    // As for the blobs, whose publisher has done so before the clock starts.
    publisher.announce(schema).unwrap();
    (0..SINGLE_ROWS).for_each(|_| publisher.send(Message::new(text)).unwrap());
    publisher.commit().unwrap();
    rate(SINGLE_ROWS, time(&bus, FromJson::new(Parser::new(schema)), SINGLE_ROWS))
}

/// Moves so many messages from `in` through `stage` to `out`.
fn time(bus: &Bus, stage: impl Stage + 'static, messages: usize) -> Duration {
    let began = Instant::now();
    let source = bus.subscriber("in", SubscriberOptions::new().group("bridge")).unwrap();
    let pipeline = Pipeline::new(source, bus, "out").unwrap().stage(stage);
    let control = pipeline.control();
    let running = std::thread::spawn(|| pipeline.run().unwrap());
    while control.counts().sent() < messages as u64 || control.counts().pending() > 0 {
        std::thread::sleep(Duration::from_millis(1));
    }
    control.commit().unwrap();
    let time = began.elapsed();
    control.stop();
    running.join().unwrap();
    time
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
