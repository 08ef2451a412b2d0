//! Rows with a schema, for the tests that look inside payloads.

use tuplewire::{Registry, Schema, json};
use tuplewire_bus::{Bus, Message, PublisherOptions};
use tuplewire_testkit::Site;

pub const ROW: &str = "tuple Row { id: u32, text: string }";

/// Returns the first type that `text` declares.
pub fn schema(text: &str) -> Schema {
    Registry::from_text(text).unwrap().schema(text.split(' ').nth(1).unwrap()).unwrap()
}

pub fn json_row(id: usize, text: &str) -> String {
    serde_json::json!({ "id": id, "text": text }).to_string()
}

pub fn json_rows(ids: std::ops::Range<usize>) -> Vec<String> {
    ids.map(|id| json_row(id, "a\nb\0c")).collect()
}

pub fn pack(schema: &Schema, row: &str) -> Vec<u8> {
    let mut blob = Vec::new();
    json::Parser::new(schema).pack_into(row, &mut blob).unwrap();
    blob
}

pub fn unpack(schema: &Schema, payload: &[u8]) -> Vec<String> {
    schema.views(payload).unwrap().map(|row| json::Printer::new().to_string(row).unwrap()).collect()
}

/// Returns the rows of each message of a topic.
pub fn envelopes(site: &Site, topic: &str, schema: &Schema) -> Vec<Vec<String>> {
    site.dump(topic).iter().map(|stored| unpack(schema, &stored.payload)).collect()
}

pub fn message(schema: &Schema, row: &str) -> Message {
    Message::new(pack(schema, row))
}

/// Publishes rows, and with them their schema, in envelopes of up to `size`.
pub fn publish_typed(bus: &Bus, topic: &str, schema: &Schema, rows: &[String], size: usize) {
    let options =
        PublisherOptions::new().envelope_rows(size).commit_interval(tuplewire_testkit::PATIENCE);
    let publisher = bus.publisher(topic, options).unwrap();
    rows.iter().for_each(|row| publisher.send_rows(schema, message(schema, row)).unwrap());
    publisher.commit().unwrap();
}
