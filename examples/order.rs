//! The main job: pack a nested order, read it in place, and refuse a schema that has drifted.

use example_messages::common::Customer;
use example_messages::market::{Line, Order, Side};
use tuplewire::prelude::*;
use tuplewire::{Error, ErrorKind, Registry, Schema};

fn main() -> Result<(), Error> {
    let order = Order {
        id: 1001,
        placed: "2026-03-02T09:30:00.00025Z".parse()?,
        side: Side::Buy,
        limit: Some("120".parse()?),
        customer: Customer {
            name: "Harbour Books".into(),
            region: "emea".into(),
            ..Customer::default()
        },
        lines: vec![
            Line { sku: "PEN-01".into(), qty: 12, price: "1.5".parse()? },
            Line { sku: "INK-BLUE".into(), qty: 3, price: "7.25".parse()? },
        ],
        tags: [("channel".into(), "web".into())].into(),
        source: "gateway-1".into(),
        revision: 1,
    };
    let mut blob = Vec::new();
    order.pack_into(&mut blob)?;
    println!("packed {}@{} into {} bytes", Order::NAME, Order::FINGERPRINT, blob.len());

    let view = Order::view(&blob)?;
    let name = view.customer().name();
    assert!(blob.as_ptr_range().contains(&name.as_ptr()), "the name lies in the blob");
    println!("read in place: order {} of {name}, placed {}", view.id(), view.placed());
    for line in view.lines() {
        println!("  {} x {} at {}", line.qty(), line.sku(), line.price());
    }

    // This receiver's `Line.qty` is signed. It has the same size, so only the fingerprint can tell.
    let mut drifted = Registry::from_text(&Order::CANONICAL.replace("qty:u32", "qty:i32"))?;
    let refusal = drifted.schema("market.Order")?.view(&blob).expect_err("another schema");
    assert_eq!(refusal.kind(), ErrorKind::Mismatch);
    drifted.add(&Schema::of::<Order>()?)?;
    println!("a receiver whose schema has drifted refuses it:\n{}", drifted.explain(refusal));
    Ok(())
}
