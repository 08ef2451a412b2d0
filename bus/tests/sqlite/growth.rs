//! An envelope that a migration makes too large for one blob.

use tuplewire::dynamic::Batch;
use tuplewire_bus::{Message, PublisherOptions, SubscriberOptions};
use tuplewire_testkit::{PATIENCE, Site};

use crate::conformance::blobs::*;
use crate::conformance::support::*;

const ROWS: usize = 10_000;

#[derive(tuplewire::Message)]
struct Wide {
    text: String,
    #[tuplewire(default = "what each row gains in the migration")]
    note: String,
}

#[test]
fn a_typed_subscriber_gets_all_of_its_rows() {
    let (site, narrow) = (Site::sqlite(), schema("tuple Wide { text: string }"));
    let (mut batch, mut blob) = (Batch::new(&narrow), Vec::new());
    // Together just under the limit of 64 MiB.
    let text = "x".repeat(6690);
    for _ in 0..ROWS {
        batch.push_with(|row| row.tuple(|fields| fields.set("text", &*text))).unwrap();
    }
    batch.finish_into(&mut blob).unwrap();
    let bus = open(&site);
    let publisher = bus.publisher("in", PublisherOptions::new()).unwrap();
    publisher.send_rows(&narrow, Message::new(blob)).and_then(|()| publisher.commit()).unwrap();

    let subscriber = bus.subscriber("in", SubscriberOptions::new()).unwrap();
    let subscriber = subscriber.typed::<Wide>().unwrap().migrate(true);
    let delivery = subscriber.recv(PATIENCE).unwrap().unwrap();
    assert_eq!(delivery.views().filter(|row| row.note().starts_with("what")).count(), ROWS);
    assert!(delivery.to_packed().unwrap().as_bytes().len() > 64 << 20);
    delivery.ack();
}
