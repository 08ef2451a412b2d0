//! Publishers and subscribers of a generated type, and the example of a service.

use example_messages::market::{Line, Order};
use futures_util::{FutureExt, StreamExt};
use tuplewire::Pack;
use tuplewire_bus::{
    Bus, DeadLetter, ErrorKind, Message, PublisherOptions, SubscriberOptions, TypedDelivery,
};
use tuplewire_testkit::{PATIENCE, Route, Site};

use super::asynchronous::in_a_runtime;
use super::blobs::*;
use super::support::*;

#[path = "../../examples/service.rs"]
#[expect(dead_code, reason = "its `main` waits for Ctrl-C")]
mod service;

fn line(qty: u32) -> Line {
    Line { sku: format!("S-{}", qty / 10), qty, ..Line::default() }
}

fn quantities(delivery: TypedDelivery<Line>) -> Vec<u32> {
    let found = delivery.views().map(|line| line.qty()).collect();
    delivery.ack();
    found
}

/// Publishes a line, one of an older version, two bad messages, a tombstone and an envelope.
fn publish_a_mix(bus: &Bus, topic: &str) {
    let publisher = bus.publisher(topic, PublisherOptions::new()).unwrap().typed().unwrap();
    publisher.send(&line(1)).unwrap();
    let old = schema("tuple market.Line { sku: string, qty: u16, price: decimal<18, 4> }");
    publisher.send_rows(&old, message(&old, r#"{"sku":"old","qty":2,"price":"1"}"#)).unwrap();
    publisher.commit().unwrap();
    let unknown = message(&schema("tuple Stranger { id: u8 }"), r#"{"id":1}"#);
    publish(bus, topic, [Message::new("no blob"), unknown, Message::tombstone("k")]);
    let options =
        PublisherOptions::new().key_path("sku").envelope_rows(5).commit_interval(PATIENCE);
    let publisher = bus.publisher(topic, options).unwrap().typed().unwrap();
    [3, 4].into_iter().for_each(|qty| publisher.send(&line(qty)).unwrap());
    publisher.commit().unwrap();
}

pub fn typed_rows_are_viewed_migrated_on_request_or_set_aside(site: &mut Site) {
    let (bus, route) = (open(site), Route::on(site));
    publish_a_mix(&bus, &route.source);
    let strict = bus.subscriber(&route.source, SubscriberOptions::new()).unwrap().typed().unwrap();
    assert_eq!(quantities(strict.recv(PATIENCE).unwrap().unwrap()), [1]);
    let error = strict.recv(PATIENCE).unwrap_err();
    assert!(error.kind() == ErrorKind::Mismatch && error.to_string().contains("qty"), "{error}");

    let lenient = bus.subscriber(&route.source, member(&route).dead_letter(&route.dead)).unwrap();
    let lenient = lenient.typed::<Line>().unwrap().migrate(true);
    let found = [(); 4].map(|()| quantities(lenient.recv(PATIENCE).unwrap().unwrap()));
    assert_eq!(found, [vec![1], vec![2], vec![], vec![3, 4]]);
    lenient.close().unwrap();
    let letters = look(&bus, &route.dead, 2);
    let offsets = letters.iter().map(|letter| DeadLetter::from_message(letter).unwrap().offset());
    assert!(offsets.eq([2, 3].map(|place| site.first_offset() + place)));
    assert_eq!(site.committed(&route.source, &route.group), 6);
}

pub fn a_typed_stream_keeps_its_message_while_it_looks_for_a_schema(site: &mut Site) {
    let (bus, route) = (open(site), Route::on(site));
    publish_a_mix(&bus, &route.source);
    let reading = async {
        let lines = bus.async_subscriber(&route.source, member(&route).dead_letter(&route.dead));
        let (mut lines, mut found) =
            (lines.unwrap().typed::<Line>().unwrap().migrate(true), Vec::new());
        while found.len() < 4 {
            match lines.next().now_or_never() {
                Some(delivery) => found.push(delivery.unwrap().unwrap()),
                None => tokio::task::yield_now().await,
            }
        }
        assert!(found.iter().all(|delivery| delivery.attempt() == 1));
        let kept = found[0].to_packed().unwrap();
        assert_eq!(kept.as_bytes().as_ptr(), found[0].message().payload().unwrap().as_ptr());
        assert_eq!(found[3].message().key(), Some(&b"S-0"[..]));
        let found: Vec<_> = found.into_iter().map(quantities).collect();
        lines.close().await.unwrap();
        (found, tokio::spawn(async move { kept.views().count() }).await.unwrap())
    };
    assert_eq!(in_a_runtime(reading), (vec![vec![1], vec![2], vec![], vec![3, 4]], 1));
    assert_eq!(site.dump(&route.dead).len(), 2);
}

pub fn the_example_service_finishes_what_it_has_begun(site: &mut Site) {
    let (bus, Route { source, sink, .. }) = (open(site), Route::on(site));
    let publisher = bus.publisher(&source, PublisherOptions::new()).unwrap().typed().unwrap();
    for id in 0..50 {
        let order = Order { lines: vec![line(2 * id), line(2 * id + 1)], ..Order::default() };
        publisher.send_with(&order, &Message::tombstone("eu")).unwrap();
    }
    publisher.commit().unwrap();
    let (from, to) = (source.clone(), sink.clone());
    let serving = async move {
        let mut results = bus.async_subscriber(&to, SubscriberOptions::new()).unwrap();
        let stop = async move {
            let first = results.recv().await.unwrap();
            assert_eq!(first.message().key(), Some(&b"eu"[..]));
        };
        service::serve(&bus, &from, &to, stop).await.unwrap()
    };
    // A spawned task must be `Send`.
    let handled = in_a_runtime(async { tokio::spawn(serving).await.unwrap() });
    assert!(handled > 0 && site.committed(&source, &sink) == handled);
    let expected = (0..2 * handled as u32).map(|qty| line(qty).pack().unwrap());
    assert!(site.dump(&sink).into_iter().map(|stored| stored.payload).eq(expected));
}
