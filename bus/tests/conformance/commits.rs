//! Positions: the four commit modes, the callback and the offset store.

use std::fs;
use std::sync::{Arc, Mutex};

use tuplewire_bus::{CommitMode, ErrorKind, FileOffsetStore, OffsetStore};
use tuplewire_testkit::{PATIENCE, Site, eventually};

use super::support::*;

pub fn a_restart_after_41_resumes_at_42(site: &mut Site) {
    let (bus, route, _) = seeded(site, 60);
    let store = FileOffsetStore::new(site.path("offsets"));
    let done = usize::try_from(42 - site.first_offset()).unwrap();
    for (name, mode) in
        [("async", CommitMode::Async), ("sync", CommitMode::Sync), ("stored", CommitMode::Async)]
    {
        // The last commit is the only one that the interval leaves time for.
        let mut options =
            member(&route).group(site.name(name)).commit_mode(mode).commit_interval(PATIENCE);
        if name == "stored" {
            options = options.offset_store(store.clone());
        }
        let first = bus.subscriber(&route.source, options.clone()).unwrap();
        take(&first, done);
        first.close().unwrap();
        assert_eq!(site.positions(&route.source, &site.name(name))[&0], 42);
        assert_eq!(next(&bus.subscriber(&route.source, options).unwrap()).offset(), 42, "{name}");
    }
    assert_eq!(store.load(&route.source, &site.name("stored"), 0).unwrap(), Some(42));
}

fn store_at(site: &Site, topic: &str, group: &str, offset: u64) -> FileOffsetStore {
    fs::write(site.path("offsets"), format!("tuplewire offsets 1\n{topic} {group} 0 {offset}\n"))
        .unwrap();
    FileOffsetStore::new(site.path("offsets"))
}

pub fn an_offset_store_stands_in_for_a_forgotten_group(site: &mut Site) {
    let (bus, route, _) = seeded(site, 60);
    // The broker has no position, then a later one than the store, then an earlier one.
    for (stored, expected) in [(42, 42), (10, 43), (50, 50)] {
        let store = store_at(site, &route.source, &route.group, stored);
        let subscriber = bus.subscriber(&route.source, member(&route).offset_store(store)).unwrap();
        let delivery = next(&subscriber);
        assert_eq!(delivery.offset(), expected);
        delivery.ack();
        subscriber.close().unwrap();
        assert_eq!(site.positions(&route.source, &route.group)[&0], expected + 1);
    }
}

pub fn a_position_beyond_the_end_is_an_error(site: &mut Site) {
    let (bus, route, _) = seeded(site, 5);
    let store = store_at(site, &route.source, &route.group, 42);
    let error = bus
        .subscriber(&route.source, member(&route).offset_store(store))
        .unwrap()
        .recv(PATIENCE)
        .unwrap_err();
    assert!(
        error.kind() == ErrorKind::Config && error.to_string().contains("position is 42"),
        "{error}"
    );
}

pub fn acks_out_of_order_never_pass_unfinished_work(site: &mut Site) {
    let (bus, route, _) = seeded(site, 12);
    let reported = Arc::new(Mutex::new(Vec::new()));
    let (log, first) = (reported.clone(), site.first_offset());
    let options = member(&route).on_commit(move |result| {
        log.lock().unwrap().extend(result.into_iter().flatten().map(|next| next.offset() - first));
    });
    let subscriber = bus.subscriber(&route.source, options).unwrap();
    let mut held: Vec<_> = (0..12).map(|_| Some(next(&subscriber))).collect();
    for index in [3, 1, 0, 11, 5, 2, 9, 4, 7, 6, 10, 8] {
        held[index].take().unwrap().ack();
        subscriber.commit().unwrap();
        let done = held.iter().take_while(|delivery| delivery.is_none()).count() as u64;
        assert_eq!(site.committed(&route.source, &route.group), done);
        assert_eq!(reported.lock().unwrap().last().copied().unwrap_or(0), done);
    }
    assert!(reported.lock().unwrap().is_sorted());
}

pub fn a_sync_ack_returns_only_once_committed(site: &mut Site) {
    let (bus, route, _) = seeded(site, 3);
    let subscriber =
        bus.subscriber(&route.source, member(&route).commit_mode(CommitMode::Sync)).unwrap();
    for done in 1..=3 {
        next(&subscriber).ack();
        assert_eq!(site.committed(&route.source, &route.group), done);
    }
}

pub fn a_commit_after_the_run_says_that_it_stored_nothing(site: &mut Site) {
    let (bus, route, _) = seeded(site, 3);
    for (mode, committed) in [(CommitMode::Manual, 0), (CommitMode::Async, 3)] {
        let running = Running::start(pipeline(&bus, &route, member(&route).commit_mode(mode)));
        running.wait_until(|counts| counts.sent() == 3);
        let control = running.control.clone();
        running.stop().unwrap();
        let refusal = control.commit().err().map(|error| error.to_string().contains("is closed"));
        assert_eq!(refusal, (committed == 0).then_some(true));
        assert_eq!(site.committed(&route.source, &route.group), committed);
    }
}

pub fn manual_and_none_commit_nothing_by_themselves(site: &mut Site) {
    let (bus, route, _) = seeded(site, 10);
    let committed = || site.committed(&route.source, &route.group);
    let manual =
        bus.subscriber(&route.source, member(&route).commit_mode(CommitMode::Manual)).unwrap();
    take(&manual, 3);
    manual.commit().unwrap();
    take(&manual, 3);
    manual.close().unwrap();
    assert_eq!(committed(), 3);

    let none = bus.subscriber(&route.source, member(&route).commit_mode(CommitMode::None)).unwrap();
    assert_eq!(take(&none, 7).iter().map(text).collect::<Vec<_>>(), rows(3..10));
    none.commit().unwrap();
    none.close().unwrap();
    assert_eq!(committed(), 3);

    let background = bus.subscriber(&route.source, member(&route)).unwrap();
    take(&background, 7);
    eventually("the background commits", || committed() == 10);
}
