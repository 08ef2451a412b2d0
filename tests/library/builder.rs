//! What the run-time builder refuses.

use example_messages::market::{Detail, Order};
use tuplewire::dynamic::{Builder, Data, Slot};
use tuplewire::prelude::*;
use tuplewire::{Decimal, Error, ErrorKind, Micros, Schema, Timestamp};

use crate::support::{assert_fails, order_blob, schema, to_json};

type Fill = fn(Slot<'_, '_, '_>) -> Result<(), Error>;

fn build(ty: &str, fill: Fill) -> Result<String, Error> {
    let schema = schema(&format!(
        "tuple T {{ v: {ty} }} tuple P {{ a: string, b: u8, c: u8? }} enum E {{ off, on: u8 }}"
    ));
    let mut buffer = vec![7];
    let built = Builder::new(&schema)
        .pack_into(&mut buffer, |root| root.tuple(|tuple| tuple.with("v", fill)));
    built.inspect_err(|_| assert_eq!(buffer, [7]))?;
    Ok(to_json(&schema, &buffer[1..]))
}

#[test]
fn what_does_not_fit_is_named() {
    let cases: [(&str, Fill, &str); 15] = [
        ("P", |slot| slot.tuple(|p| p.set("a", "x")), "T.v.b: missing field"),
        (
            "P",
            |slot| slot.tuple(|p| p.set("b", 1).and_then(|()| p.set("b", 1))),
            "T.v.b: expected this field once",
        ),
        ("P", |slot| slot.tuple(|p| p.set("A", "x")), "T.v: P has no field `A`"),
        ("P", |slot| slot.tuple(|p| p.set("a", 1).or(Ok(()))), "an earlier error"),
        ("P", |slot| slot.tuple(|_| Ok(())).or(Ok(())), "not filled"),
        ("u8", |_| Ok(()), "not filled"),
        ("u8", |slot| slot.set(-1), "T.v: expected u8, found -1"),
        ("u8", |slot| slot.null(), "expected u8, found null"),
        ("f32", |slot| slot.set(0.1f64), "rounding"),
        ("decimal<5,1>", |slot| slot.decimal(125, 2), "rounding"),
        ("timestamp<ms>", |slot| slot.set(Timestamp::<Micros>::new(1000)), "found timestamp<us>"),
        ("array<u8, 2>", |slot| slot.list(|list| list.push(1)), "expected 2 elements, found 1"),
        (
            "array<u8, 1>",
            |slot| slot.list(|list| list.push(1).and_then(|()| list.push(2))),
            "found more",
        ),
        (
            "map<u8, u8>",
            |slot| slot.map(|map| [2, 1, 2].into_iter().try_for_each(|key| map.insert(key, 0))),
            "T.v[2]: expected each key",
        ),
        ("E", |slot| slot.set("on"), "T.v.on: expected a payload of u8"),
    ];
    for (ty, fill, words) in cases {
        assert_fails(build(ty, fill), ErrorKind::Value, words);
    }
}

#[test]
fn a_refusal_of_the_caller_gets_its_path() {
    let error = build("list<u8>", |slot| slot.list(|all| all.with(|one| Err(one.refuse("a cat")))));
    assert_eq!(error.unwrap_err().to_string(), "T.v[0]: expected u8, found a cat");
}

#[test]
fn a_field_is_found_by_its_index() {
    let built = build("P", |slot| {
        slot.tuple(|p| p.with_at(1, |b| b.set(2)).and_then(|()| p.with_at(0, |a| a.set("x"))))
    });
    assert_eq!(built.unwrap(), r#"{"v":{"a":"x","b":2,"c":null}}"#);
    let error = build("P", |slot| slot.tuple(|p| p.with_at(3, |c| c.null())));
    assert_eq!(error.unwrap_err().to_string(), "T.v: P has no field of index 3");
}

#[test]
fn what_fits_exactly_is_converted() {
    let cases: [(&str, Fill, &str); 5] = [
        ("f32?", |slot| slot.set(Some(0.5f64)), "0.5"),
        ("decimal<5,1>", |slot| slot.set(Decimal::<9, 3>::from_mantissa(1200).unwrap()), "\"1.2\""),
        ("date", |slot| slot.set("2024-02-29"), "\"2024-02-29\""),
        ("array<u8, 2>", |slot| slot.set(b"ab"), "[97,98]"),
        ("E?", |slot| slot.variant("on", |payload| payload.set(3)), "{\"on\":3}"),
    ];
    for (ty, fill, expected) in cases {
        assert_eq!(build(ty, fill).unwrap(), format!("{{\"v\":{expected}}}"));
    }
}

#[test]
fn values_are_embedded_as_a_fresh_encoding() {
    let (order, detail, blob) =
        (Schema::of::<Order>().unwrap(), Schema::of::<Detail>().unwrap(), order_blob());
    let (source, mut built) = (order.view(&blob).unwrap(), Vec::new());
    let copy = |names: [(&str, &str); 3], built: &mut Vec<u8>| {
        Builder::new(&detail).pack_into(built, |root| {
            root.tuple(|tuple| {
                names
                    .into_iter()
                    .try_for_each(|(to, from)| tuple.set(to, source.field(from).unwrap()))
            })
        })
    };
    copy([("tags", "tags"), ("lines", "lines"), ("customer", "customer")], &mut built).unwrap();
    let Order { customer, lines, tags, .. } = Order::unpack(&blob).unwrap();
    assert_eq!(built, Detail { customer, lines, tags }.pack().unwrap());
    assert_fails(
        copy([("tags", "lines"); 3], &mut built),
        ErrorKind::Value,
        "found list<market.Line>",
    );

    let Data::List(mut lines) = source.field("lines").unwrap().get() else {
        panic!("lines is a list")
    };
    assert_eq!(
        (lines.len(), lines.nth(1).unwrap().field("qty").unwrap().as_i64(), lines.next()),
        (2, Some(3), None)
    );
}
