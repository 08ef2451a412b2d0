//! The async API, and the blocking one inside a runtime.

use std::collections::BTreeSet;
use std::pin::pin;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use tokio::time::timeout;
use tuplewire::Blob;
use tuplewire_bus::{
    Bus, Bytes, Catalog, CommitMode, ErrorKind, Message, PublishMode, PublisherOptions, Settings,
};
use tuplewire_testkit::{PATIENCE, Route, Site, eventually};

use super::blobs::*;
use super::support::*;

/// Runs `test` on a runtime of one thread, which any call that blocks would stop.
pub fn in_a_runtime<T>(test: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async { timeout(PATIENCE, test).await.unwrap() })
}

pub fn blocking_calls_and_drops_work_inside_a_runtime(site: &mut Site) {
    let (bus, route, row) = (open(site), Route::on(site), schema(ROW));
    in_a_runtime(async {
        let options = PublisherOptions::new().mode(PublishMode::Sync);
        let publisher = bus.publisher(&route.source, options).unwrap();
        for text in json_rows(0..2) {
            publisher.send_rows(&row, message(&row, &text)).unwrap();
        }
        publisher.commit().unwrap();
        let options = member(&route).commit_mode(CommitMode::Sync);
        let subscriber = bus.subscriber(&route.source, options).unwrap();
        let taken = take(&subscriber, 2);
        let blob = Blob::parse(taken[0].payload().unwrap()).unwrap();
        assert_eq!(Catalog::new(&bus).schema_of(blob).unwrap(), row);
        subscriber.commit().unwrap();
        eventually("there is no lag", || subscriber.lag() == Some(0));
    });
    assert_eq!(site.committed(&route.source, &route.group), 2);
}

pub fn rows_cross_with_receipts_as_a_stream_and_are_committed(site: &mut Site) {
    let (route, row, offered) = (Route::on(site), schema(ROW), json_rows(0..300));
    in_a_runtime(async {
        let bus = Bus::open_async(site.address(), &Settings::new()).await.unwrap();
        let options = PublisherOptions::new().buffer(9, 1 << 20);
        let publisher = bus.async_publisher(&route.source, options).unwrap();
        let (topic, options) = (&route.source, member(&route).commit_mode(CommitMode::Manual));
        let mut subscriber = bus.async_subscriber(topic, options).unwrap();
        let (schema, texts) = (row.clone(), offered.clone());
        let sending = tokio::spawn(async move {
            for (text, count) in texts.iter().zip(1..) {
                let receipt = publisher.send_rows(&schema, &message(&schema, text)).await?;
                assert!(count - publisher.stored_rows() <= 9, "the buffer is exceeded");
                if count % 100 == 50 {
                    receipt.await?;
                    assert_eq!(publisher.stored_rows(), count);
                }
            }
            publisher.close().await
        });
        for text in &offered {
            let delivery = subscriber.next().await.unwrap().unwrap();
            assert_eq!(unpack(&row, delivery.message().payload().unwrap()), [&**text]);
            delivery.ack();
        }
        sending.await.unwrap().unwrap();
        subscriber.commit().await.unwrap();
        assert_eq!(subscriber.lag().await, Some(0));
        subscriber.close().await.unwrap();
    });
    assert_eq!(site.committed(&route.source, &route.group), 300);
}

pub fn futures_that_are_dropped_lose_and_repeat_nothing(site: &mut Site) {
    let (bus, route, offered) = (open(site), Route::on(site), rows(0..200));
    in_a_runtime(async {
        let options = PublisherOptions::new().buffer(9, 1 << 20).commit_every(50);
        let publisher = bus.async_publisher(&route.source, options).unwrap();
        let mut subscriber = bus.async_subscriber(&route.source, member(&route)).unwrap();
        let (mut unsent, mut found, mut dropped) = (offered.iter().peekable(), Vec::new(), 0);
        // Each future is polled once, and dropped unless that finishes it.
        while found.len() < offered.len() {
            if let Some(row) = unsent.peek() {
                match publisher.send(&Message::new(&***row)).now_or_never() {
                    Some(receipt) => drop((receipt.unwrap(), unsent.next())),
                    None => dropped += 1,
                }
            }
            publisher.commit().now_or_never().transpose().unwrap();
            subscriber.commit().now_or_never().transpose().unwrap();
            match subscriber.recv().now_or_never().transpose().unwrap() {
                Some(delivery) => {
                    found.push((text(delivery.message()), delivery.attempt()));
                    delivery.ack();
                }
                None if dropped > 0 => tokio::time::sleep(Duration::from_millis(1)).await,
                None => {}
            }
        }
        assert!(dropped > 0 && found.into_iter().eq(offered.iter().map(|row| (row.clone(), 1))));
    });
    assert_eq!(texts(site, &route.source), offered);
    eventually("the drop commits", || site.committed(&route.source, &route.group) == 200);
}

/// A call that blocked would never return, as only this thread can end the outage.
pub fn nothing_blocks_the_runtime_in_an_outage(site: &mut Site) {
    site.reserve();
    let (bus, route, _) = seeded(site, 2);
    let row = schema("tuple Unheard { id: u32 }");
    in_a_runtime(async {
        let options = member(&route).commit_mode(CommitMode::Sync);
        let mut subscriber = bus.async_subscriber(&route.source, options).unwrap();
        let options = PublisherOptions::new().mode(PublishMode::Sync);
        let publisher = bus.async_publisher(&route.sink, options).unwrap();
        publisher.send(&Message::new("first")).await.unwrap().await.unwrap();
        let delivery = subscriber.recv().await.unwrap();

        site.go_down();
        delivery.ack();
        let mut receipt = pin!(publisher.send(&Message::new("second")).await.unwrap());
        assert!(timeout(A_WHILE, &mut receipt).await.is_err());
        assert!(timeout(A_WHILE, publisher.send(&Message::new("never"))).await.is_err());
        let never = message(&row, r#"{"id":1}"#);
        assert!(timeout(A_WHILE, publisher.send_rows(&row, &never)).await.is_err());
        assert!(timeout(A_WHILE, subscriber.commit()).await.is_err());
        // In sync mode the next message waits for the commit.
        assert!(timeout(A_WHILE, subscriber.recv()).await.is_err());

        site.come_back();
        receipt.await.unwrap();
        publisher.close().await.unwrap();
        subscriber.recv().await.unwrap().ack();
        subscriber.close().await.unwrap();
    });
    let stored = BTreeSet::from_iter(texts(site, &route.sink));
    assert_eq!(Vec::from_iter(stored), ["first", "second"]);
}

pub fn a_stream_gives_way_shares_its_bytes_and_ends_after_an_error(site: &mut Site) {
    let (bus, route, _) = seeded(site, 1000);
    in_a_runtime(async {
        let mut subscriber = bus.async_subscriber(&route.source, member(&route)).unwrap();
        let first = subscriber.recv().await.unwrap();
        while subscriber.lag().await != Some(0) {}
        let other = tokio::spawn(async {});
        for _ in 1..1000 {
            subscriber.recv().await.unwrap().ack();
        }
        assert!(other.is_finished());

        let bytes: Bytes = first.message().payload_bytes().unwrap();
        let again = Message::from_bytes(bytes.clone());
        for message in [first.message(), &again] {
            assert_eq!(message.payload().unwrap().as_ptr(), bytes.as_ptr());
        }
        first.reject("no good");
        let error = subscriber.next().await.unwrap().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Undeliverable);
        assert!(subscriber.next().await.is_none());
    });
}
