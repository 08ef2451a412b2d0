//! The field serializer.

use example_messages::market::{Detail, Line, Order, Routed};
use tuplewire::prelude::*;
use tuplewire::{Blob, Error, ErrorKind, Fold, Limits, Registry, Schema};

use crate::support::{assert_fails, order_blob, pack};

fn fold_of(text: &str) -> Result<(Fold, Registry), Error> {
    let registry = Registry::from_text(text)?;
    Ok((
        Fold::new(&registry.schema("W")?, &registry.schema("C")?, "p", &registry.schema("P")?)?,
        registry,
    ))
}

fn order_fold() -> Fold {
    let [order, routed, detail] =
        [Schema::of::<Order>(), Schema::of::<Routed>(), Schema::of::<Detail>()].map(Result::unwrap);
    Fold::new(&order, &routed, "payload", &detail).unwrap()
}

fn apply(
    blob: &[u8],
    step: impl Fn(Blob<'_>, &mut Vec<u8>) -> Result<(), Error>,
) -> Result<Vec<u8>, Error> {
    let mut buffer = vec![9];
    step(Blob::parse(blob)?, &mut buffer).inspect_err(|_| assert_eq!(buffer, [9]))?;
    Ok(buffer.split_off(1))
}

#[test]
fn each_field_needs_exactly_one_place_of_its_type() {
    for (carrier, packed, words) in [
        ("p: bytes, a: u8", "", "`b` of W has no place"),
        ("p: bytes, a: u8, b: string", "b: string", "`b` of W has two places"),
        ("p: bytes, a: u16", "b: string", "`a` is u8 in W, but u16 in C"),
        ("p: bytes, a: u8", "b: string?", "`b` is string in W, but string? in P"),
        ("p: bytes, a: u8, c: u8", "b: string", "`c` of C has no place in W"),
        ("p: string, a: u8", "b: string", "to be bytes, found string"),
        ("P: bytes, a: u8", "b: string", "has no field `p`"),
    ] {
        let text = format!(
            "tuple W {{ a: u8, b: string }} tuple C {{ {carrier} }} tuple P {{ {packed} }}"
        );
        assert_fails(fold_of(&text), ErrorKind::Schema, words);
    }
    assert_fails(
        fold_of("enum W { a } tuple C { p: bytes } tuple P {}"),
        ErrorKind::Schema,
        "is an enum",
    );
}

#[test]
fn every_field_can_go_into_the_blob() {
    let registry =
        Registry::from_text("tuple W { p: u8, b: string } tuple C { p: bytes }").unwrap();
    let (wide, carrier) = (registry.schema("W").unwrap(), registry.schema("C").unwrap());
    let (fold, blob) =
        (Fold::new(&wide, &carrier, "p", &wide).unwrap(), pack(&wide, r#"{"p":1,"b":"x"}"#));
    let folded = apply(&blob, |blob, buffer| fold.fold_into(blob, buffer)).unwrap();
    assert_eq!(carrier.view(&folded).unwrap().field("p").unwrap().as_bytes(), Some(&blob[..]));
    assert_eq!(apply(&folded, |blob, buffer| fold.unfold_into(blob, buffer)).unwrap(), blob);
}

#[test]
fn a_stage_in_between_can_add_a_field() {
    let (first, before) =
        fold_of("tuple W { a: u8, b: string } tuple C { a: u8, p: bytes } tuple P { b: string }")
            .unwrap();
    let (last, after) = fold_of("tuple W { a: u8, b: string, hop: u8? } tuple C { a: u8, p: bytes, hop: u8? } tuple P { b: string }").unwrap();
    let stage =
        tuplewire::Migration::new(&before.schema("C").unwrap(), &after.schema("C").unwrap())
            .unwrap();
    let folded =
        apply(&pack(&before.schema("W").unwrap(), r#"{"a":1,"b":"x"}"#), |blob, buffer| {
            first.fold_into(blob, buffer)
        })
        .unwrap();
    let mut staged = apply(&folded, |blob, buffer| stage.migrate_into(blob, buffer)).unwrap();
    after.schema("C").unwrap().path("hop").unwrap().set(&mut staged, 5).unwrap();
    let back = apply(&staged, |blob, buffer| last.unfold_into(blob, buffer)).unwrap();
    assert_eq!(back, pack(&after.schema("W").unwrap(), r#"{"a":1,"b":"x","hop":5}"#));
}

#[test]
fn a_foreign_or_damaged_payload_is_refused() {
    let fold = order_fold();
    let unfold = |payload: Vec<u8>| {
        apply(&Routed { payload, ..Routed::default() }.pack().unwrap(), |blob, buffer| {
            fold.unfold_into(blob, buffer)
        })
    };
    let error = unfold(Line::default().pack().unwrap()).unwrap_err();
    assert_eq!(
        (error.kind(), error.found(), error.path()),
        (ErrorKind::Mismatch, Some(Line::FINGERPRINT), "market.Routed.payload")
    );
    assert_fails(unfold(b"{}".into()), ErrorKind::Corrupt, "not a tuplewire blob");

    let mut detail =
        Detail { lines: vec![Line { sku: "?".into(), ..Line::default() }], ..Detail::default() }
            .pack()
            .unwrap();
    let at = detail.iter().rposition(|&byte| byte == b'?').unwrap();
    detail[at] = 0xFF;
    assert_fails(
        unfold(detail),
        ErrorKind::Corrupt,
        "payload as market.Detail.lines[0].sku: expected UTF-8",
    );
}

#[test]
fn a_checksum_and_the_limits_carry_over() {
    let (fold, required) = (order_fold(), Limits::new().require_checksum(true));
    let [mut order, mut routed, mut back] = Default::default();
    Packer::new()
        .checksum(true)
        .pack_into(&Order::view(&order_blob()).unwrap(), &mut order)
        .unwrap();
    fold.fold_into(Blob::parse(&order).unwrap(), &mut routed).unwrap();
    fold.unfold_into(Blob::parse_with(&routed, required).unwrap(), &mut back).unwrap();
    assert_eq!(back, order);

    let tight = Blob::parse_with(&order, Limits::new().max_body(order.len() as u32 - 20)).unwrap();
    assert_fails(fold.fold_into(tight, &mut routed), ErrorKind::Limit, "longer than the limit");
}
