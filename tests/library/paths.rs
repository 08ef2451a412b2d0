//! Looking up, forwarding and overwriting one value.

use example_messages::common::Customer;
use example_messages::market::{Line, Order};
use tuplewire::prelude::*;
use tuplewire::{Blob, ErrorKind, Schema, json};

use crate::support::{assert_fails, order_blob, pack, schema, to_json};

fn sample() -> (Schema, Vec<u8>) {
    let schema = schema(
        r#"tuple T { "a b": P?, none: P?, ids: map<i16, string>, e: E, c: C?, grid: array<P, 2>, n: u8? }
        tuple P { x: u8, y: bool } enum E { idle, at: P, other: u8 } enum C { red, blue }"#,
    );
    let text = r#"{"a b":{"x":1,"y":true},"ids":{"-7":"m","3":"p"},"e":{"at":{"x":5,"y":false}},"c":"blue","grid":[{"x":2,"y":false},{"x":3,"y":true}]}"#;
    let mut blob = Vec::new();
    json::Parser::new(&schema).checksum(true).pack_into(text, &mut blob).unwrap();
    (schema, blob)
}

#[test]
fn every_kind_of_step_finds_its_value_or_none() {
    let (schema, blob) = sample();
    for (path, expected) in [
        ("\"a b\".x", Some("1")),
        (".ids[-7]", Some("\"m\"")),
        ("e.at.x", Some("5")),
        ("c.blue", Some("\"blue\"")),
        ("grid[1]", Some(r#"{"x":3,"y":true}"#)),
        ("none.x", None),
        ("ids[4]", None),
        ("e.other", None),
        ("e.idle", None),
        ("c.red", None),
        ("n", None),
    ] {
        let path = schema.path(path).unwrap();
        let found = path.get(Blob::parse(&blob).unwrap()).unwrap();
        assert_eq!(
            found.map(|value| json::Printer::new().to_string(value).unwrap()).as_deref(),
            expected,
            "{path}"
        );
    }
}

#[test]
fn a_bad_path_says_where_and_why() {
    let (schema, _) = sample();
    for (path, words) in [
        ("gird", "at character 1: T has no field `gird`; did you mean `grid`?"),
        ("grid[2]", "at character 5: array<P,2> has no element 2"),
        ("grid[-1]", "an index from 0"),
        ("grid[0", "expected `]`"),
        ("grid.x", "use `[…]`"),
        ("grid[0]x", "expected `.` or `[`"),
        ("ids[40000]", "a key of i16"),
        ("ids[\"3\"]", "a key of i16"),
        ("e.idle.x", "no payload"),
        ("e.", "expected a name"),
        ("..e", "expected a name"),
        ("\"a b", "closing"),
        ("n[0]", "has no elements"),
    ] {
        assert_fails(schema.path(path), ErrorKind::Schema, words);
    }
}

#[test]
fn a_look_up_checks_its_own_way_and_nothing_else() {
    let (schema, mut blob) = (Schema::of::<Order>().unwrap(), order_blob());
    let at = blob.windows(3).position(|bytes| bytes == b"INK").unwrap();
    blob[at] = 0xFF;
    let get = |path: &str| {
        Ok(schema.path(path)?.get(Blob::parse(&blob)?)?.and_then(|value| value.as_str()))
    };
    assert_eq!(
        [get("lines[0].sku"), get("tags[\"gift\"]"), get("lines[2].sku")].map(Result::unwrap),
        [Some("PEN-01"), Some("no"), None]
    );
    assert_fails(get("lines[1].sku"), ErrorKind::Corrupt, "lines[1].sku");
    assert_fails(get("lines"), ErrorKind::Corrupt, "lines[1].sku");
    let other = Line::default().pack().unwrap();
    assert_fails(
        schema.path("id").unwrap().get(Blob::parse(&other).unwrap()),
        ErrorKind::Mismatch,
        "market.Order",
    );
}

#[test]
fn a_batch_gives_a_value_for_each_row() {
    let (qty, mut batch) = (Schema::of::<Line>().unwrap().path("qty").unwrap(), Vec::new());
    Packer::new()
        .pack_batch_into((1..4).map(|qty| Line { qty, ..Line::default() }), &mut batch)
        .unwrap();
    let blob = Blob::parse(&batch).unwrap();
    assert_eq!(
        qty.get_each(blob)
            .unwrap()
            .map(|found| found.unwrap().unwrap().as_u64().unwrap())
            .collect::<Vec<_>>(),
        [1, 2, 3]
    );
    assert_fails(qty.get(blob), ErrorKind::WrongKind, "a batch");
}

#[test]
fn a_nested_value_is_forwarded_as_a_fresh_encoding() {
    let (schema, blob, mut forwarded) = (Schema::of::<Order>().unwrap(), order_blob(), Vec::new());
    let [customer, lines] = ["customer", "lines"].map(|path| schema.path(path).unwrap());
    customer.get(Blob::parse(&blob).unwrap()).unwrap().unwrap().pack_into(&mut forwarded).unwrap();
    assert_eq!(forwarded, Customer::from(Order::view(&blob).unwrap().customer()).pack().unwrap());
    let lines = lines.get(Blob::parse(&blob).unwrap()).unwrap().unwrap();
    assert_fails(lines.pack_into(&mut forwarded), ErrorKind::Value, "found list<market.Line>");
}

#[test]
fn a_fixed_size_field_is_overwritten_with_its_checksum() {
    let (schema, mut blob) = sample();
    let path = |text| schema.path(text).unwrap();
    path("e.at.y").set(&mut blob, true).unwrap();
    path("n").set(&mut blob, 9).unwrap();
    path("c").set(&mut blob, None::<&str>).unwrap();
    path("grid[0]")
        .set_with(&mut blob, |slot| slot.tuple(|p| p.set("y", true).and_then(|()| p.set("x", 8))))
        .unwrap();
    let expected = r#"{"a b":{"x":1,"y":true},"ids":{"-7":"m","3":"p"},"e":{"at":{"x":5,"y":true}},"n":9,"grid":[{"x":8,"y":true},{"x":3,"y":true}]}"#;
    assert_eq!(to_json(&schema, &blob), to_json(&schema, &pack(&schema, expected)));

    let before = blob.clone();
    assert_fails(path("none.x").set(&mut blob, 1), ErrorKind::Value, "none.x: expected a value");
    assert_fails(path("n").set(&mut blob, 256), ErrorKind::Value, "n: expected u8, found 256");
    assert_fails(
        path("grid[1]").set_with(&mut blob, |slot| slot.tuple(|p| p.set("x", 1))),
        ErrorKind::Value,
        "grid[1].y: missing",
    );
    assert_fails(path("ids[3]").set(&mut blob, "q"), ErrorKind::Schema, "only a fixed-size value");
    assert_eq!(blob, before);
    blob[17] ^= 1;
    assert_fails(path("n").set(&mut blob, 1), ErrorKind::Checksum, "checksum");
}
