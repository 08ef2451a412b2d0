//! The order of each key, when some of its messages fail.

use std::time::Duration;

use tuplewire_bus::{BatchMode, Batching, Emitter, Input, Message};
use tuplewire_testkit::{Route, Site};

use super::support::*;

fn keyed(number: usize, key: &str) -> Message {
    Message::new(row(number)).with_key(key)
}

pub fn later_messages_of_a_key_wait_for_its_replay(site: &mut Site) {
    let (bus, route) = (open(site), Route::on(site));
    let messages = [keyed(0, "a"), keyed(1, "a"), Message::tombstone("a"), keyed(2, "b")];
    publish(&bus, &route.source, messages.clone());
    let subscriber = bus.subscriber(&route.source, member(&route)).unwrap();
    let (first, second) = (next(&subscriber), next(&subscriber));
    first.fail("not now");
    // This attempt came too early, so it counts for nothing.
    second.ack();
    let mut held = [next(&subscriber), next(&subscriber)];
    held.sort_by_key(|delivery| delivery.offset());
    let [replay, other] = held;
    assert_eq!([replay.message(), other.message()], [&messages[0], &messages[3]]);
    other.ack();

    publish(&bus, &route.source, [keyed(3, "a"), keyed(4, "b")]);
    assert_eq!(take(&subscriber, 1), [keyed(4, "b")]);
    assert!(!subscriber.is_caught_up());
    replay.ack();
    assert_eq!(take(&subscriber, 3), [keyed(1, "a"), Message::tombstone("a"), keyed(3, "a")]);
    subscriber.close().unwrap();
    assert_eq!(site.committed(&route.source, &route.group), 6);
}

pub fn messages_that_wait_for_their_key_count_as_pending(site: &mut Site) {
    let (bus, route) = (open(site), Route::on(site));
    let large = |key: &str| Message::new([0; 999]).with_key(key);
    publish(&bus, &route.source, ["a", "a", "a", "b"].map(large));
    let subscriber = bus.subscriber(&route.source, member(&route).max_pending_bytes(3000)).unwrap();
    next(&subscriber).fail("not now");
    let replay = next(&subscriber);
    assert_eq!(replay.offset(), site.first_offset());
    assert!(subscriber.recv(A_WHILE).unwrap().is_none());
    replay.ack();
    assert_eq!(take(&subscriber, 3), ["a", "a", "b"].map(large));
}

pub fn each_key_stays_in_order_through_stages_that_fail(site: &mut Site) {
    let (bus, route, mut ledger) = (open(site), Route::on(site), ledger(rows(0..400)));
    let mut messages = Vec::new();
    for number in 0..400 {
        let key = (number % 7).to_string();
        messages.push(keyed(number, &key));
        messages.extend((number % 11 == 3).then(|| Message::tombstone(key)));
    }
    publish(&bus, &route.source, messages);
    ledger.confirm(400);
    let moody = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        move |input: Input, out: &Emitter| {
            match random.u8(..60) {
                _ if input.message().payload() == Some(row(100).as_bytes()) => input.reject("bad"),
                0 => input.fail("failed"),
                1 => drop(input),
                // The sink gets the time to store a part of the batch.
                2..6 => {
                    out.pass(input);
                    std::thread::sleep(Duration::from_millis(2));
                }
                _ => out.pass(input),
            }
            Ok(())
        }
    };
    let batching = Batching::new(BatchMode::Supervisor).max_count(16).max_wait(Duration::ZERO);
    let pipeline = pipeline(&bus, &route, member(&route).max_attempts(1000).max_pending(60))
        .stages(Batching::default(), [1, 2, 3].map(moody))
        .stages(batching, [4, 5].map(moody));
    assert!(drain(pipeline).unwrap().replayed() > 0);
    assert_eq!(ledger.check_drained(site, site, &route).unwrap().dead, [row(100)]);
    ledger.check_keys(site, site, &route).unwrap();
}

pub fn the_ledger_catches_a_key_that_is_out_of_order_or_ends_wrongly(site: &mut Site) {
    let (bus, mut route, ledger) = (open(site), Route::on(site), ledger(rows(0..2)));
    let history = [keyed(0, "k"), keyed(1, "k"), Message::tombstone("k"), Message::new(row(1))];
    publish(&bus, &route.source, history[..3].to_vec());
    let cases: [(&[usize], &str); 6] = [
        (&[0, 1, 0, 1, 2], ""),
        (&[1, 0, 2], "reordered"),
        (&[0, 2, 1, 2], "reordered"),
        (&[0, 1, 2, 0], "stale"),
        (&[0, 1], "incomplete"),
        (&[0, 3], "incomplete"),
    ];
    for (number, (stored, breach)) in cases.into_iter().enumerate() {
        route.sink = site.name(&format!("out{number}"));
        publish(&bus, &route.sink, stored.iter().map(|&index| history[index].clone()));
        let found = ledger.check_keys(site, site, &route).err().unwrap_or_default();
        assert_eq!(found.split(':').next(), Some(breach), "{stored:?}: {found}");
    }
}
