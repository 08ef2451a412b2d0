//! Failures of single messages, and the bounds on pending ones.

use std::time::Duration;

use tuplewire_bus::{DeadLetter, Emitter, ErrorKind, Input, Message, Pipeline};
use tuplewire_testkit::{Route, Site, eventually};

use super::support::*;

pub fn a_failed_dropped_or_timed_out_message_comes_again(site: &mut Site) {
    let (bus, route, _) = seeded(site, 1);
    let options = member(&route).message_timeout(Duration::from_millis(200)).max_attempts(1000);
    let subscriber = bus.subscriber(&route.source, options).unwrap();
    next(&subscriber).fail("not now");
    drop(next(&subscriber));
    let late = next(&subscriber);
    let current = next(&subscriber);
    assert_eq!((text(current.message()), current.offset()), (row(0), late.offset()));

    late.ack();
    subscriber.commit().unwrap();
    assert_eq!(site.committed(&route.source, &route.group), 0, "the ack of an old attempt counted");
    current.ack();
    // That attempt may have timed out too, while the position was read.
    eventually("an attempt is acked in time", || {
        subscriber.recv(Duration::ZERO).unwrap().into_iter().for_each(|again| again.ack());
        site.committed(&route.source, &route.group) == 1
    });
}

pub fn a_dead_letter_keeps_its_message_and_can_be_sent_back(site: &mut Site) {
    let (bus, route) = (open(site), Route::on(site));
    let original = Message::new("bad\n\0").with_key("k").with_header("trace", "7f");
    publish(&bus, &route.source, [original.clone()]);
    let subscriber = bus
        .subscriber(&route.source, member(&route).max_attempts(3).dead_letter(&route.dead))
        .unwrap();
    for attempt in 1..=3 {
        let delivery = next(&subscriber);
        assert_eq!(delivery.attempt(), attempt);
        delivery.fail(format_args!("failure {attempt}:\nné"));
    }
    let message = look(&bus, &route.dead, 1).remove(0);
    let letter = DeadLetter::from_message(&message).unwrap();
    assert_eq!((letter.reason(), letter.attempts()), ("failure 3:\nné", 3));
    assert_eq!((letter.topic(), letter.group()), (&*route.source, Some(&*route.group)));
    assert_eq!((letter.partition(), letter.offset()), (0, site.first_offset()));

    publish(&bus, letter.topic(), [letter.to_original().unwrap()]);
    assert_eq!(take(&subscriber, 1), [original]);
    subscriber.close().unwrap();
    assert_eq!(site.committed(&route.source, &route.group), 2);
}

pub fn without_a_dead_letter_topic_the_pipeline_stops_there(site: &mut Site) {
    let (bus, route, _) = seeded(site, 20);
    let picky = |input: Input, out: &Emitter| {
        if text(input.message()) == row(7) {
            input.reject("unlucky")
        } else {
            out.pass(input)
        }
        Ok(())
    };
    for _restart in 0..2 {
        let source = bus.subscriber(&route.source, member(&route)).unwrap();
        let error =
            drain(Pipeline::new(source, &bus, &route.sink).unwrap().stage(picky)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Undeliverable);
        assert!(
            error.to_string().ends_with(&format!("offset {}: unlucky", site.first_offset() + 7)),
            "{error}"
        );
        assert_eq!(texts(site, &route.sink), rows(0..7));
        assert_eq!(site.committed(&route.source, &route.group), 7);
    }
}

pub fn pending_messages_are_bounded_by_count_and_bytes(site: &mut Site) {
    let (bus, route) = (open(site), Route::on(site));
    publish(&bus, &route.source, (0..20).map(|_| Message::new([0; 1000])));
    for options in [
        member(&route).max_pending(3),
        member(&route).group(site.name("bytes")).max_pending_bytes(3000),
    ] {
        let subscriber = bus.subscriber(&route.source, options).unwrap();
        let mut held: Vec<_> = (0..3).map(|_| next(&subscriber)).collect();
        assert!(subscriber.recv(A_WHILE).unwrap().is_none());
        held.pop().unwrap().ack();
        held.push(next(&subscriber));
        assert!(subscriber.recv(A_WHILE).unwrap().is_none());
    }
}

pub fn one_pending_message_is_strict_order(site: &mut Site) {
    let (bus, route, _) = seeded(site, 20);
    let mut calls = 0;
    let flaky = move |input: Input, out: &Emitter| {
        calls += 1;
        if calls % 3 == 0 {
            input.fail("again")
        } else {
            out.pass(input)
        }
        Ok(())
    };
    let counts = drain(pipeline(&bus, &route, member(&route).max_pending(1)).stage(flaky)).unwrap();
    assert_eq!(counts.replayed(), 9);
    assert_eq!(texts(site, &route.sink), rows(0..20));
}

pub fn without_tracking_nothing_is_replayed(site: &mut Site) {
    let (bus, route, _) = seeded(site, 10);
    let lossy = |input: Input, out: &Emitter| {
        if text(input.message()) == row(0) {
            input.fail("lost")
        } else {
            out.pass(input)
        }
        Ok(())
    };
    let counts =
        drain(pipeline(&bus, &route, member(&route).tracking(false)).stage(lossy)).unwrap();
    assert_eq!(counts.to_string(), "in=10 out=9 replayed=0 dead=0 pending=0 dropped=1");
    assert_eq!(texts(site, &route.sink), rows(1..10));
    assert_eq!(site.committed(&route.source, &route.group), 10);
}
