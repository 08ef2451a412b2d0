//! Members that come and go, and retention that does not wait for them.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tuplewire_bus::{ErrorKind, Message, PublisherOptions, Subscriber, SubscriberOptions};
use tuplewire_testkit::{Kind, PATIENCE, Route, Site, eventually};

use super::support::*;

pub fn a_member_that_joins_and_leaves_with_work_in_flight_loses_nothing(site: &mut Site) {
    let bus =
        open_with(site, if site.kind() == Kind::Kafka { &[("partitions", "4")] } else { &[] });
    let (route, mut ledger) = (Route::on(site), ledger(rows(0..200)));
    publish_rows(&bus, &route.source, ledger.unconfirmed());
    ledger.confirm(200);
    let first = bus.subscriber(&route.source, member(&route).max_pending(20)).unwrap();
    let held: Vec<_> = (0..20).map(|_| next(&first)).collect();

    let second = Running::start(pipeline(&bus, &route, member(&route)));
    if site.kind() == Kind::Sqlite {
        eventually("the second stands by", || second.control.lag() == Some(200));
        assert_eq!(second.control.counts().received(), 0);
    } else {
        second.wait_until(|counts| counts.sent() > 0);
    }
    if site.kind() == Kind::Kafka {
        // The rebalance revoked their partitions, so these acks of unfinished work must not count.
        held.into_iter().for_each(|delivery| delivery.ack());
        first.commit().unwrap();
    }
    ledger.check_positions(site, site, &route).unwrap();

    first.close().unwrap();
    eventually("the second has done it all", || ledger.check_drained(site, site, &route).is_ok());
    assert_eq!(second.stop().unwrap().dead(), 0);
}

pub fn a_stalled_member_keeps_its_messages_and_goes_on(site: &mut Site) {
    let bus =
        open_with(site, if site.kind() == Kind::Nats { &[("takeover.ms", "1000")] } else { &[] });
    let route = Route::on(site);
    publish_rows(&bus, &route.source, &rows(0..30));
    let subscriber = bus.subscriber(&route.source, member(&route).max_pending(10)).unwrap();
    let held: Vec<_> = (0..10).map(|_| next(&subscriber)).collect();
    // Past the time after which NATS would deliver them again, and Kafka's fetching is paused.
    assert!(subscriber.recv(Duration::from_millis(2500)).unwrap().is_none());
    held.into_iter().for_each(|delivery| delivery.ack());
    let mut rest = BTreeSet::from_iter(rows(10..30));
    while !rest.is_empty() {
        rest.remove(&text(&take(&subscriber, 1)[0]));
    }
    eventually("all is committed", || site.committed(&route.source, &route.group) == 30);
}

pub fn members_that_each_stop_early_keep_the_order(site: &mut Site) {
    let (bus, route, _) = seeded(site, 60);
    let first = bus.subscriber(&route.source, member(&route)).unwrap();
    let held: Vec<_> = (0..60).map(|_| next(&first)).collect();
    first.close().unwrap();
    drop(held);
    for (max_pending, expected) in [(5, 0..2), (100, 2..60)] {
        let later = bus.subscriber(&route.source, member(&route).max_pending(max_pending)).unwrap();
        let found: Vec<_> = take(&later, expected.len()).iter().map(text).collect();
        assert_eq!(found, rows(expected));
        later.close().unwrap();
    }
}

/// Acks messages until the subscriber fails, checks that it skipped none, and returns the next offset.
pub fn read_until_overtaken(subscriber: &Subscriber, mut expected: u64) -> u64 {
    loop {
        match subscriber.recv(PATIENCE) {
            Ok(delivery) => {
                let delivery = delivery.expect("an error");
                assert_eq!(delivery.offset(), expected, "a silent skip");
                delivery.ack();
                expected += 1;
            }
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::Overtaken, "{error}");
                assert!(
                    error.to_string().contains(&format!("expected offset {expected},")),
                    "{error}"
                );
                return expected;
            }
        }
    }
}

pub fn retention_overtaking_a_group_is_loud(site: &mut Site) {
    // What retention removes includes messages that the group had read ahead.
    let (bus, route, _) = seeded(site, 50);
    take(&bus.subscriber(&route.source, member(&route)).unwrap(), 5);
    site.keep_only(&route.source, 10);
    publish_rows(&bus, &route.source, &rows(50..51));
    let stuck_at = site.first_offset() + 5;
    for _restart in 0..2 {
        assert_eq!(
            read_until_overtaken(&bus.subscriber(&route.source, member(&route)).unwrap(), stuck_at),
            stuck_at
        );
    }
    let fresh = bus.subscriber(&route.source, member(&route).group(site.name("fresh"))).unwrap();
    assert_eq!(next(&fresh).offset(), site.dump(&route.source)[0].offset);
}

pub fn retention_overtaking_a_running_reader_is_loud(site: &mut Site) {
    // Kafka's client reads ahead by itself, so it is held to one large message at a time.
    let small = [
        ("queued.min.messages", "1"),
        ("max.partition.fetch.bytes", "1000"),
        ("batch.num.messages", "1"),
    ];
    let (bus, route) =
        (open_with(site, if site.kind() == Kind::Kafka { &small } else { &[] }), Route::on(site));
    publish(&bus, &route.source, (0..50).map(|_| Message::new([0; 2000])));
    let subscriber = bus.subscriber(&route.source, member(&route).max_pending(2)).unwrap();
    let held = next(&subscriber);
    site.keep_only(&route.source, 10);
    publish_rows(&bus, &route.source, &rows(0..1));
    held.ack();
    let stuck_at = read_until_overtaken(&subscriber, site.first_offset() + 1);
    assert_eq!(subscriber.close().unwrap_err().kind(), ErrorKind::Overtaken);
    assert_eq!(
        read_until_overtaken(&bus.subscriber(&route.source, member(&route)).unwrap(), stuck_at),
        stuck_at
    );
}

pub fn a_new_reader_starts_at_the_oldest_while_retention_moves_on(site: &mut Site) {
    let (bus, route, _) = seeded(site, 20_000);
    site.keep_only(&route.source, 20_000);
    let is_over = AtomicBool::new(false);
    let publisher = bus.publisher(&route.source, PublisherOptions::new()).unwrap();
    let starts: Vec<_> = std::thread::scope(|scope| {
        // Each of these pushes the oldest message out.
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                publisher.send(Message::new("more")).and_then(|()| publisher.commit()).unwrap();
            }
        });
        let first_of = |options: SubscriberOptions| {
            let subscriber = bus.subscriber(&route.source, options)?;
            subscriber.recv(PATIENCE).map(|delivery| delivery.map(|delivery| delivery.offset()))
        };
        let groups = (0..5).map(|number| member(&route).group(site.name(&format!("g{number}"))));
        let starts = groups.chain([SubscriberOptions::new()]).map(first_of).collect();
        is_over.store(true, Ordering::Relaxed);
        starts
    });
    let starts: Vec<_> = starts.into_iter().map(|start| start.unwrap().unwrap()).collect();
    assert!(starts.is_sorted(), "{starts:?}");
}
