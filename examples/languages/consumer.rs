//! A consumer that has the second version, and migrates the sales of the first.

use std::time::Duration;

use tuplewire_bus::{Bus, SubscriberOptions};

tuplewire::include_schemas!();

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let subscriber =
        Bus::open("bus.db")?.subscriber("sales", SubscriberOptions::new().group("rust"))?;
    let sales = subscriber.typed::<shop::Sale>()?.migrate(true);
    // The first message may take a while. After it, a quiet second means that there are no more.
    let mut patience = Duration::from_secs(60);
    while let Some(delivery) = sales.recv(patience)? {
        for sale in delivery.views() {
            println!("Rust: {} for {} {}", sale.sku(), sale.price(), sale.currency());
        }
        delivery.ack();
        patience = Duration::from_secs(1);
    }
    Ok(sales.close()?)
}
