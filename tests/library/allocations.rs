//! The tuned paths allocate nothing once their buffers are warm.

use std::hint::black_box;

use example_messages::market::{Detail, Line, Order, Routed};
use test_dice::Model;
use tuplewire::prelude::*;
use tuplewire::{Blob, Codec, Fold, Schema, json, stream};

use crate::support::{order_blob, to_json};

/// Returns how often `work` allocates on its second run.
fn allocations(mut work: impl FnMut(&mut Vec<u8>)) -> u64 {
    let mut buffer = Vec::new();
    work(&mut buffer);
    buffer.clear();
    allocation_counter::measure(|| work(&mut buffer)).count_total
}

fn order() -> Order {
    let order = Order::unpack(&order_blob()).unwrap();
    Order { lines: vec![Line { sku: "né".into(), ..Line::default() }; 200], ..order }
}

#[test]
fn the_counter_counts() {
    let blob = order_blob();
    assert!(allocations(|_| drop(black_box(Order::unpack(&blob)))) > 5);
}

#[test]
fn generated_code_packs_validates_and_reads() {
    let (order, mut packer, mut slot) = (order(), Packer::new().checksum(true), [0; 8192]);
    let blob = order.pack().unwrap();
    assert_eq!(allocations(|buffer| order.pack_into(buffer).unwrap()), 0);
    assert_eq!(
        allocations(|buffer| packer
            .pack_batch_into(std::iter::repeat_n(&order.lines[0], 5000), buffer)
            .unwrap()),
        0
    );
    assert_eq!(
        allocations(|_| assert_eq!(
            packer.packed_len(&order).ok(),
            packer.pack_to_slice(&order, &mut slot).ok()
        )),
        0
    );
    let read = |buffer: &mut Vec<u8>| {
        let view = Order::view(&blob).unwrap();
        assert_eq!(view.lines().iter().map(|line| line.sku().len()).sum::<usize>(), 600);
        assert_eq!(view.tags().get("gift"), Some("no"));
        view.customer().pack_into(buffer).unwrap();
    };
    assert_eq!(allocations(read), 0);
}

#[test]
fn run_time_schemas_do_too() {
    let [schema, routed, detail] =
        [Schema::of::<Order>(), Schema::of::<Routed>(), Schema::of::<Detail>()].map(Result::unwrap);
    let (order, bytes) = (order(), order().pack().unwrap());
    let (blob, model) = (Blob::parse(&bytes).unwrap(), Model::read(schema.view(&bytes).unwrap()));
    let (builder, codec, parser) = (
        tuplewire::dynamic::Builder::new(&schema),
        Codec::new(&schema),
        json::Parser::new(&schema),
    );
    let (text, fold) =
        (to_json(&schema, &bytes), Fold::new(&schema, &routed, "payload", &detail).unwrap());
    let [sku, qty] = ["lines[150].sku", "lines[7].qty"].map(|path| schema.path(path).unwrap());
    let mut copy = bytes.clone();

    assert_eq!(
        allocations(|_| assert_eq!(
            schema.view(&bytes).unwrap().field("source").unwrap().as_str(),
            Some("gateway-1")
        )),
        0
    );
    assert_eq!(
        allocations(|_| assert_eq!(sku.get(blob).unwrap().unwrap().as_str(), Some("né"))),
        0
    );
    assert_eq!(allocations(|_| qty.set(&mut copy, 5).unwrap()), 0);
    assert_eq!(
        allocations(|buffer| builder.pack_into(buffer, |slot| model.build(slot)).unwrap()),
        0
    );
    assert_eq!(allocations(|buffer| codec.pack_into(&order, buffer).unwrap()), 0);
    assert_eq!(allocations(|buffer| parser.pack_into(&text, buffer).unwrap()), 0);
    assert_eq!(allocations(|buffer| fold.fold_into(blob, buffer).unwrap()), 0);
}

#[test]
fn a_long_stream_takes_the_memory_of_a_short_one() {
    let (schema, blob) = (Schema::of::<Order>().unwrap(), order_blob());
    let peak = |count: usize| {
        let (blobs, array) =
            (blob.repeat(count), format!("[{}]", vec![to_json(&schema, &blob); count].join(",")));
        let (parser, mut buffer) = (json::Parser::new(&schema), Vec::with_capacity(1024));
        parser.pack_into(to_json(&schema, &blob), &mut buffer).unwrap();
        let read_both = || {
            let (mut blobs, mut values) =
                (stream::Reader::new(blobs.as_slice()), parser.reader(array.as_bytes()));
            while let Some(blob) = blobs.next_blob().unwrap() {
                buffer.clear();
                assert!(values.pack_next(&mut buffer).unwrap() && buffer == blob.as_bytes());
            }
        };
        allocation_counter::measure(read_both).bytes_max
    };
    // A schema makes some of its tables when they are first needed.
    peak(5000);
    assert_eq!(peak(500), peak(5000));
}

#[test]
fn unpacking_into_a_value_reuses_its_buffers_and_a_refusal_leaves_it() {
    use example_messages::market::Line;

    let line = |sku: &str| Line { sku: sku.into(), ..Line::default() };
    let long = Order { lines: vec![line("PEN-01"), line("INK-BLUE")], ..Order::default() };
    let short = Order { id: 7, lines: vec![line("PAD")], ..Order::default() };
    let (mut order, blob) = (long.clone(), short.pack().unwrap());
    let mut damaged = blob.clone();
    damaged[blob.windows(3).position(|text| text == b"PAD").unwrap()] = 0xFF;
    assert!(Order::unpack_into(&mut order, &damaged).is_err() && order == long);

    let unpack = || Order::unpack_into(&mut order, &blob).unwrap();
    assert_eq!(allocation_counter::measure(unpack).count_total, 0);
    assert_eq!(order, short);
    Order::unpack_into(&mut order, &long.pack().unwrap()).unwrap();
    assert_eq!(order, long);
}
