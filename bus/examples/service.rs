//! A tokio service: it reads orders, publishes their lines, and shuts down cleanly at Ctrl-C.
//!
//! ```text
//! tuplewire pub --bus bus.db --topic orders -s schemas -t market.Order examples/data/orders.jsonl
//! cargo run -p tuplewire-bus --example service -- bus.db
//! tuplewire sub --bus bus.db --topic lines --until-idle 0
//! ```
//!
//! An order is acked only once its lines are stored, so a kill at any moment loses nothing.

use std::pin::pin;

use example_messages::market::{Line, Order};
use futures_util::stream::{FuturesUnordered, StreamExt};
use tuplewire_bus::{
    AsyncTypedPublisher, Bus, PublisherOptions, Receipt, Result, Settings, SubscriberOptions,
    TypedDelivery,
};

#[tokio::main]
async fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let address = std::env::args().nth(1).ok_or("usage: service BUS")?;
    let bus = Bus::open_async(address, &Settings::new().with_env()).await?;
    let stop = async { tokio::signal::ctrl_c().await.expect("Ctrl-C can be handled") };
    println!("handled {} orders", serve(&bus, "orders", "lines", stop).await?);
    Ok(())
}

/// Runs until `stop` is ready, and returns how many messages it has finished.
pub async fn serve(bus: &Bus, from: &str, to: &str, stop: impl Future) -> Result<u64> {
    let options = SubscriberOptions::new().group(to).dead_letter(format!("{from}.dead"));
    let mut orders = bus.async_subscriber(from, options)?.typed::<Order>()?.migrate(true);
    let lines = bus.async_publisher(to, PublisherOptions::new())?.typed::<Line>()?;

    // The subscriber bounds how many orders can be waiting here for their receipts.
    let (mut waiting, mut stop, mut handled) = (FuturesUnordered::new(), pin!(stop), 0);
    loop {
        tokio::select! {
            _ = &mut stop => break,
            Some(done) = waiting.next() => handled += done?,
            delivery = orders.recv() => {
                let delivery = delivery?;
                let receipt = split(&delivery, &lines).await?;
                waiting.push(ack_once_stored(delivery, receipt));
            }
        }
    }
    while let Some(done) = waiting.next().await {
        handled += done?;
    }
    lines.close().await?;
    orders.close().await?;
    Ok(handled)
}

/// Sends each line under its order's key. The last receipt stands for them all.
async fn split(
    orders: &TypedDelivery<Order>,
    lines: &AsyncTypedPublisher<Line>,
) -> Result<Option<Receipt>> {
    let mut last = None;
    for order in orders.views() {
        for line in order.lines() {
            last = Some(lines.send_with(&line, orders.message()).await?);
        }
    }
    Ok(last)
}

async fn ack_once_stored(delivery: TypedDelivery<Order>, receipt: Option<Receipt>) -> Result<u64> {
    if let Some(receipt) = receipt {
        receipt.await?;
    }
    delivery.ack();
    Ok(1)
}
