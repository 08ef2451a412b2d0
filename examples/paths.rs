//! A router that knows its schemas only at run time: it looks at one field,
//! forwards another as a blob of its own, and overwrites a third in place.

use tuplewire::{Blob, Error, Registry, json};

fn main() -> Result<(), Error> {
    let registry = Registry::load([concat!(env!("CARGO_MANIFEST_DIR"), "/../../schemas")])?;
    let order = registry.schema("market.Order")?;
    let (region, customer, revision) =
        (order.path("customer.region")?, order.path("customer")?, order.path("revision")?);

    let mut orders =
        json::Parser::new(&order).checksum(true).reader(&include_bytes!("data/orders.jsonl")[..]);
    let (mut payload, mut forwarded) = (Vec::new(), Vec::new());
    while orders.pack_next(&mut payload)? {
        let blob = Blob::parse(&payload)?;
        let topic = region.get(blob)?.and_then(|region| region.as_str()).unwrap_or("other");
        if let Some(customer) = customer.get(blob)? {
            customer.pack_into(&mut forwarded)?;
            let schema = registry.schema_of(Blob::parse(&forwarded)?)?;
            println!(
                "to customers.{topic}: {}",
                json::Printer::new().to_string(schema.view(&forwarded)?)?
            );
        }

        revision.set(&mut payload, 9)?;
        assert_eq!(
            order.view(&payload)?.field("revision").and_then(|value| value.as_u64()),
            Some(9)
        );
        payload.clear();
        forwarded.clear();
    }
    Ok(())
}
