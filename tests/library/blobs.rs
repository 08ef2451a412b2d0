//! Headers, limits, alignment and mismatches.

use example_messages::market::{Line, Order};
use test_fixtures::generated::kinds::{Numbers, Texts, Tree};
use test_fixtures::{cases, same_verdict, with_header};
use tuplewire::dynamic::Builder;
use tuplewire::prelude::*;
use tuplewire::{Blob, Codec, ErrorKind, Limits, Migration, Packed, Schema, json};

use crate::support::{assert_fails, failure, named, order_blob, pack, schema, to_json};

#[test]
fn a_blob_reads_in_place_at_any_alignment() {
    let numbers = Numbers { count: u64::MAX - 1, ratio: -0.25, all: vec![1, 1 << 40, 3] };
    let (blob, schema) = (numbers.pack().unwrap(), Schema::of::<Numbers>().unwrap());
    for offset in 0..16 {
        let buffer = [&vec![0xEE; offset][..], &blob, &[0xEE; 9]].concat();
        let bytes = &buffer[offset..offset + blob.len()];
        let view = Numbers::view(bytes).unwrap();
        assert_eq!(
            (view.count(), view.ratio(), view.all().to_vec()),
            (numbers.count, -0.25, numbers.all.clone())
        );
        let all = schema.view(bytes).unwrap().field("all").unwrap().encoded();
        assert_eq!(all.as_ptr_range().end, bytes.as_ptr_range().end);
    }
}

#[test]
fn swapped_fields_are_a_mismatch_with_both_fingerprints() {
    let (sender, reader) =
        (schema("tuple T { x: i32, y: i32 }"), schema("tuple T { y: i32, x: i32 }"));
    let error = reader.view(&pack(&sender, r#"{"x":1,"y":2}"#)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Mismatch);
    assert_eq!(
        (error.expected(), error.found()),
        (Some(("T", reader.fingerprint())), Some(sender.fingerprint()))
    );
    let message = error.to_string();
    assert!(
        [&sender, &reader].iter().all(|schema| message.contains(&schema.fingerprint().to_string()))
    );
    assert!(message.contains("lock file"), "{message}");

    let error = Line::view(&order_blob()).unwrap_err();
    assert_eq!(
        (error.expected(), error.found()),
        (Some(("market.Line", Line::FINGERPRINT)), Some(Order::FINGERPRINT))
    );
}

#[test]
fn a_field_added_three_levels_down_refuses_old_blobs() {
    let with = |leaf: &str| {
        schema(&format!(
            "tuple T {{ a: A }} tuple A {{ b: list<B> }} tuple B {{ c: C? }} tuple C {{ {leaf} }}"
        ))
    };
    let blob = pack(&with("n: u8"), r#"{"a":{"b":[]}}"#);
    assert_eq!(failure(with("n: u8, m: u8?").view(&blob)).0, ErrorKind::Mismatch);
}

#[test]
fn null_and_empty_stay_distinct_in_all_four_ways() {
    let schema = Schema::of::<Texts>().unwrap();
    let mut seen = std::collections::HashSet::new();
    for (b, some, text) in [
        (None, vec![], r#""b":null,"c":"","raw":null,"d":"","all":[],"some":[]"#),
        (Some(""), vec![], r#""b":"","c":"","raw":null,"d":"","all":[],"some":[]"#),
        (None, vec![None], r#""b":null,"c":"","raw":null,"d":"","all":[],"some":[null]"#),
        (None, vec![Some("")], r#""b":null,"c":"","raw":null,"d":"","all":[],"some":[""]"#),
    ] {
        let texts = Texts {
            b: b.map(Into::into),
            some: some.iter().map(|text| text.map(Into::into)).collect(),
            ..Texts::default()
        };
        let (blob, text) = (texts.pack().unwrap(), format!(r#"{{"a":"",{text}}}"#));
        assert_eq!(
            (Texts::unpack(&blob).unwrap(), Codec::new(&schema).unpack(&blob).unwrap()),
            (texts.clone(), texts)
        );
        assert_eq!((to_json(&schema, &blob), pack(&schema, &text)), (text, blob.clone()));
        assert_eq!(schema.view(&blob).unwrap().field("b").unwrap().as_str(), b);
        assert!(seen.insert(blob));
    }
}

#[test]
fn every_prefix_and_one_more_byte_are_refused() {
    let mut checked = Vec::new();
    Packer::new()
        .checksum(true)
        .pack_into(&Order::view(&order_blob()).unwrap(), &mut checked)
        .unwrap();
    for blob in [order_blob(), checked] {
        for len in 0..blob.len() {
            assert_eq!(failure(Order::view(&blob[..len])).0, ErrorKind::Truncated);
        }
        assert_eq!(failure(Order::view(&[&blob[..], &[0]].concat())).0, ErrorKind::Corrupt);
    }
}

#[test]
fn a_checksum_catches_any_flipped_bit_and_can_be_required() {
    let required = Limits::new().require_checksum(true);
    let mut blob = Vec::new();
    Packer::new().limits(required).pack_into(&Line::default(), &mut blob).unwrap();
    assert!(Blob::parse_with(&blob, required).unwrap().has_checksum());
    for bit in 0..blob.len() * 8 {
        let mut damaged = blob.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(Line::view(&damaged).is_err(), "bit {bit}");
    }
    assert_fails(Blob::parse_with(&order_blob(), required), ErrorKind::Checksum, "is required");
}

#[test]
fn the_checksum_is_checked_before_the_fingerprint_and_that_before_the_kind() {
    let mut batch = Vec::new();
    Packer::new().checksum(true).pack_batch_into([Line::default()], &mut batch).unwrap();
    assert_fails(Line::view(&batch), ErrorKind::WrongKind, "expected one value, found a batch");
    assert_eq!(failure(Order::view(&batch)).0, ErrorKind::Mismatch);
    batch[20] ^= 1;
    assert_eq!(failure(Order::view(&batch)).0, ErrorKind::Checksum);
}

#[test]
fn an_error_names_the_field_and_the_byte() {
    let mut blob = order_blob();
    let at = blob.windows(8).position(|bytes| bytes == b"INK-BLUE").unwrap() + 3;
    blob[at] = 0xFF;
    let error = Order::view(&blob).unwrap_err();
    assert_eq!(
        error.to_string(),
        format!("byte {at}: market.Order.lines[1].sku: expected UTF-8, found the byte ff")
    );
    assert_eq!((error.path(), error.offset()), ("market.Order.lines[1].sku", Some(at as u64)));
}

fn chain(levels: usize) -> Tree {
    // The innermost tree's empty list is a level too.
    (2..levels)
        .fold(Tree::default(), |tree, _| Tree { next: Some(Box::new(tree)), ..Tree::default() })
}

#[test]
fn nesting_has_a_limit_that_a_caller_can_change() {
    assert_eq!(Tree::unpack(&chain(128).pack().unwrap()).unwrap(), chain(128));
    assert_eq!(failure(chain(129).pack()).0, ErrorKind::Limit);

    let (limits, mut blob) = (Limits::new().max_depth(129), Vec::new());
    Packer::new().limits(limits).pack_into(&chain(129), &mut blob).unwrap();
    let (kind, message) = failure(Tree::view(&blob));
    assert!(kind == ErrorKind::Limit && message.len() < 300, "{message}");

    // A view that is too deep for the default limits cannot be forwarded under them.
    let kept = Packed::<Tree>::with_limits(blob.clone(), limits).unwrap();
    assert_eq!(failure(kept.view().pack()).0, ErrorKind::Limit);
    assert_eq!(kept.view().next().unwrap().pack().unwrap(), chain(128).pack().unwrap());
    let schema = Schema::of::<Tree>().unwrap();
    let value = schema.view_blob(Blob::parse_with(&blob, limits).unwrap()).unwrap();
    assert_eq!(failure(value.pack_into(&mut Vec::new())).0, ErrorKind::Limit);
}

#[test]
fn the_stack_that_the_limits_ask_for_is_enough() {
    const LEVELS: usize = 1000;
    let work = || {
        let limits = Limits::new().max_depth(LEVELS as u32);
        let (case, schema) =
            cases().iter().find(|(_, schema)| schema.name() == "kinds.Tree").unwrap();
        let [mut blob, mut from_json, mut migrated] = Default::default();
        Packer::new().limits(limits).pack_into(&chain(LEVELS), &mut blob).unwrap();
        assert!(same_verdict(case, schema, &blob, limits));

        let parsed = Blob::parse_with(&blob, limits).unwrap();
        let text = json::Printer::new().to_string(schema.view_blob(parsed).unwrap()).unwrap();
        json::Parser::new(schema).limits(limits).pack_into(text, &mut from_json).unwrap();
        assert_eq!(from_json, blob);
        let later = named(&schema.canonical().replace("{name", "{added:u8?,name"), "Tree");
        Migration::new(schema, &later).unwrap().migrate_into(parsed, &mut migrated).unwrap();
    };
    std::thread::Builder::new().stack_size(LEVELS * (8 << 10)).spawn(work).unwrap().join().unwrap();
}

#[test]
fn a_hundred_thousand_levels_are_an_error() {
    let schema = schema("tuple T { next: T? }");
    assert_eq!(failure(schema.view(&with_header(&schema, 0, &[1; 100_000]))).0, ErrorKind::Limit);
}

#[test]
fn a_body_has_a_limit_and_a_failure_leaves_the_buffer_as_it_was() {
    let line = Line { sku: "x".repeat(100), ..Line::default() };
    let body = line.pack().unwrap().len() as u32 - 16;
    let packer = |body| Packer::new().checksum(true).limits(Limits::new().max_body(body));
    let mut buffer = vec![1, 2, 3];
    assert_fails(
        packer(body - 1).pack_into(&line, &mut buffer),
        ErrorKind::Limit,
        "market.Line.sku",
    );
    assert_eq!(failure(packer(body - 1).packed_len(&line)).0, ErrorKind::Limit);
    assert_eq!(buffer, [1, 2, 3]);
    packer(body).pack_into(&line, &mut buffer).unwrap();
    assert_eq!(Line::unpack(&buffer[3..]).unwrap(), line);
    assert_eq!(
        failure(Blob::parse_with(&buffer[3..], Limits::new().max_body(body - 1))).0,
        ErrorKind::Limit
    );
}

#[test]
fn an_endless_list_of_empty_elements_meets_the_limit() {
    let (schema, limits) = (schema("tuple T { v: list<string> }"), Limits::new().max_body(1000));
    let endless = Builder::new(&schema).limits(limits).pack_into(&mut Vec::new(), |root| {
        root.tuple(|tuple| {
            tuple.with("v", |slot| {
                slot.list(|list| std::iter::repeat("").try_for_each(|text| list.push(text)))
            })
        })
    });
    assert_eq!(failure(endless).0, ErrorKind::Limit);
    let all = tuplewire::Iter(std::iter::repeat(""));
    let parts = test_fixtures::generated::kinds::TextsParts {
        a: "",
        b: None,
        c: "",
        raw: None,
        d: "",
        all,
        some: [None::<&str>],
    };
    assert_eq!(
        failure(Packer::new().limits(limits).pack_into(&parts, &mut Vec::new())).0,
        ErrorKind::Limit
    );
}

#[test]
fn a_slice_must_hold_the_whole_blob() {
    let (order, mut packer) = (Order::unpack(&order_blob()).unwrap(), Packer::new().checksum(true));
    let len = packer.packed_len(&order).unwrap();
    for size in 0..len {
        assert_eq!(
            failure(packer.pack_to_slice(&order, &mut vec![0; size])).0,
            ErrorKind::BufferTooSmall
        );
    }
    let mut slot = vec![0xEE; len + 5];
    assert_eq!(packer.pack_to_slice(&order, &mut slot).unwrap(), len);
    assert_eq!((Order::unpack(&slot[..len]).unwrap(), &slot[len..]), (order, &[0xEE; 5][..]));
}
