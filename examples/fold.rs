//! The field serializer: an order crosses a stage that knows nothing of its details.

use example_messages::market::{Detail, Line, Order, Routed};
use tuplewire::prelude::*;
use tuplewire::{Blob, Error, Fold, Schema};

fn main() -> Result<(), Error> {
    let fold = Fold::new(
        &Schema::of::<Order>()?,
        &Schema::of::<Routed>()?,
        "payload",
        &Schema::of::<Detail>()?,
    )?;
    let line = Line { sku: "PEN-01".into(), qty: 12, price: "1.5".parse()? };
    let order = Order { id: 7, lines: vec![line], ..Order::default() }.pack()?;

    let mut routed = Vec::new();
    fold.fold_into(Blob::parse(&order)?, &mut routed)?;
    let seen = Routed::view(&routed)?;
    println!("the router sees order {} and {} opaque bytes", seen.id(), seen.payload().len());

    let mut restored = Vec::new();
    fold.unfold_into(Blob::parse(&routed)?, &mut restored)?;
    assert_eq!(restored, order);
    println!("the far end has the original {} bytes", restored.len());

    let foreign = Routed { payload: Line::default().pack()?, ..seen.into() }.pack()?;
    let refusal = fold.unfold_into(Blob::parse(&foreign)?, &mut restored).expect_err("no `Detail`");
    println!("a payload of another schema is refused:\n{refusal}");
    Ok(())
}
