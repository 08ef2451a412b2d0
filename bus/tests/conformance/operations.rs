//! Listing, moving and purging, and starting somewhere else.

use std::time::{Duration, SystemTime};

use tuplewire_bus::{
    Bus, ErrorKind, FileOffsetStore, GroupInfo, Message, OffsetStore, Place, SubscriberOptions,
};
use tuplewire_testkit::{PATIENCE, Route, Site, eventually};

use super::support::*;

/// Returns each group's name, position from the topic's very first offset, and lag.
fn groups(site: &Site, bus: &Bus, topic: &str) -> Vec<(String, u64, u64)> {
    let brief = |info: GroupInfo| (info.group, info.position - site.first_offset(), info.lag);
    bus.groups(Some(topic)).unwrap().into_iter().map(brief).collect()
}

fn first_text(bus: &Bus, topic: &str, options: SubscriberOptions) -> String {
    text(next(&bus.subscriber(topic, options).unwrap()).message())
}

fn read(bus: &Bus, topic: &str, options: SubscriberOptions, count: usize) {
    let subscriber = bus.subscriber(topic, options).unwrap();
    take(&subscriber, count);
    subscriber.close().unwrap();
}

pub fn topics_and_groups_are_listed_and_nothing_is_created(site: &mut Site) {
    let (bus, route, _) = seeded(site, 10);
    read(&bus, &route.source, member(&route), 4);
    assert_eq!(groups(site, &bus, &route.source), [(route.group.clone(), 4, 6)]);
    let missing = site.name("missing");
    assert_eq!(bus.groups(Some(&missing)).unwrap_err().kind(), ErrorKind::Config);
    assert!(bus.seek(&missing, "g", &Place::Latest, None).is_err());
    assert!(bus.purge(&missing, &Place::Latest).is_err());

    // Other tests delete topics of the broker that they share.
    site.reserve();
    let mut topics = bus.topics().unwrap();
    assert!(
        topics
            .iter()
            .all(|info| !info.topic.starts_with("__") && !info.topic.contains("positions"))
    );
    topics.retain(|info| info.topic.starts_with(&site.name("")));
    let found: Vec<_> =
        topics.iter().map(|info| (&*info.topic, info.partition, info.first, info.next)).collect();
    assert_eq!(found, [(&*route.source, 0, site.first_offset(), site.first_offset() + 10)]);
    let mut all = bus.groups(None).unwrap();
    all.retain(|info| info.group == route.group);
    assert_eq!(all, bus.groups(Some(&route.source)).unwrap());
}

pub fn every_kind_of_place_serves_a_start_and_a_seek(site: &mut Site) {
    let (bus, route, _) = seeded(site, 5);
    std::thread::sleep(Duration::from_millis(5));
    let between = SystemTime::now();
    std::thread::sleep(Duration::from_millis(5));
    publish_rows(&bus, &route.source, &rows(5..10));
    let (topic, zero) = (&route.source, site.first_offset());
    let sixth =
        next(&bus.subscriber(topic, SubscriberOptions::new().start(Place::Last(5))).unwrap());
    let time = sixth.time().unwrap();
    assert!(between <= time && time <= SystemTime::now());
    for (place, expected) in [
        (Place::Offset(zero + 7), 7),
        (Place::Earliest, 0),
        (Place::Offsets(vec![(0, zero + 2)]), 2),
        (Place::Last(1), 9),
        (Place::Last(99), 0),
        (Place::Time(between), 5),
        (Place::Time(time), 5),
        (Place::Time(SystemTime::UNIX_EPOCH), 0),
    ] {
        let looker = SubscriberOptions::new().start(place.clone());
        assert_eq!(first_text(&bus, topic, looker), row(expected), "{place:?}");
        bus.seek(topic, &route.group, &place, None).unwrap();
        assert_eq!(site.dump(topic).len(), 10);
        assert_eq!(
            groups(site, &bus, topic),
            [(route.group.clone(), expected as u64, 10 - expected as u64)]
        );
    }
    for place in [Place::Latest, Place::Last(0), Place::Time(time + Duration::from_secs(3600))] {
        assert_eq!(bus.seek(topic, &route.group, &place, None).unwrap()[0].offset(), zero + 10);
    }
    for place in [Place::Offset(zero + 11), Place::Offsets(vec![(1, zero)])] {
        assert_eq!(
            bus.seek(topic, &route.group, &place, None).unwrap_err().kind(),
            ErrorKind::Config
        );
        let looker = bus.subscriber(topic, SubscriberOptions::new().start(place)).unwrap();
        assert_eq!(looker.recv(PATIENCE).unwrap_err().kind(), ErrorKind::Config);
    }
}

pub fn a_groups_start_is_stored_at_once_and_counts_only_once(site: &mut Site) {
    let (bus, route) = (open(site), Route::on(site));
    // The topic is missing for the first group, and has rows for the second.
    for (group, numbers) in [("first", 0..3), ("second", 3..6)] {
        let options = member(&route).group(site.name(group)).start(Place::Latest);
        let idle = bus.subscriber(&route.source, options.clone()).unwrap();
        eventually("it has joined", || idle.is_caught_up());
        idle.close().unwrap();
        publish_rows(&bus, &route.source, &rows(numbers.clone()));
        assert_eq!(first_text(&bus, &route.source, options), row(numbers.start));
    }
}

pub fn a_group_is_moved_or_deleted_with_its_store_and_never_under_a_member(site: &mut Site) {
    let (bus, route, _) = seeded(site, 20);
    let (Route { source: topic, group, .. }, zero) = (&route, site.first_offset());
    let store = FileOffsetStore::new(site.path("offsets"));
    let options = || member(&route).offset_store(store.clone());
    publish_rows(&bus, &route.sink, &rows(0..2));
    read(&bus, &route.sink, options(), 1);
    let running = bus.subscriber(topic, options().max_pending(2)).unwrap();
    take(&running, 8);
    running.commit().unwrap();
    // It holds all that it can, and so asks the broker for nothing.
    let held = [next(&running), next(&running)];
    let refusals = [
        bus.seek(topic, group, &Place::Latest, Some(&store)).map(drop),
        bus.delete_group(topic, group, Some(&store)),
    ];
    assert_eq!(refusals.map(|refusal| refusal.unwrap_err().kind()), [ErrorKind::Busy; 2]);
    assert_eq!(store.load(topic, group, 0).unwrap(), Some(zero + 8));
    running.close().unwrap();
    drop(held);

    bus.seek(topic, group, &Place::Offset(zero + 3), Some(&store)).unwrap();
    assert_eq!(store.load(topic, group, 0).unwrap(), Some(zero + 3));
    assert_eq!(first_text(&bus, topic, options()), row(3));

    bus.delete_group(topic, group, Some(&store)).unwrap();
    assert_eq!((groups(site, &bus, topic), store.load(topic, group, 0).unwrap()), (vec![], None));
    assert_eq!(bus.delete_group(topic, group, None).unwrap_err().kind(), ErrorKind::Config);
    assert_eq!(groups(site, &bus, &route.sink), [(group.clone(), 1, 1)]);
    assert_eq!(first_text(&bus, topic, options()), row(0));
}

pub fn a_purge_names_the_groups_that_it_overtakes_and_a_seek_recovers_them(site: &mut Site) {
    let (bus, route, _) = seeded(site, 10);
    let (topic, zero, ahead) = (&route.source, site.first_offset(), site.name("ahead"));
    bus.seek(topic, &route.group, &Place::Offset(zero + 2), None).unwrap();
    read(&bus, topic, member(&route).group(&ahead), 6);
    let preview = bus.preview_purge(topic, &Place::Last(4)).unwrap();
    let [removal] = &preview[..] else { panic!("{preview:?}") };
    assert_eq!((removal.first, removal.before, removal.messages), (zero, zero + 6, 6));
    assert!(removal.unread_by.iter().map(|info| &info.group).eq([&route.group]));
    assert_eq!(site.dump(topic).len(), 10);

    assert_eq!(bus.purge(topic, &Place::Last(4)).unwrap(), preview);
    assert_eq!(bus.purge(topic, &Place::Offset(zero)).unwrap(), []);
    assert_eq!(texts(site, topic), rows(6..10));
    assert_eq!(first_text(&bus, topic, member(&route).group(&ahead)), row(6));
    let overtaken = bus.subscriber(topic, member(&route)).unwrap().recv(PATIENCE).unwrap_err();
    assert_eq!(overtaken.kind(), ErrorKind::Overtaken);
    assert!(bus.seek(topic, &route.group, &Place::Offset(zero + 5), None).is_err());
    bus.seek(topic, &route.group, &Place::Earliest, None).unwrap();
    assert_eq!(first_text(&bus, topic, member(&route)), row(6));

    assert_eq!(bus.purge(topic, &Place::Latest).unwrap()[0].messages, 4);
    publish(&bus, topic, [Message::new("later")]);
    assert!(site.dump(topic).iter().map(|stored| stored.offset).eq([zero + 10]));
    assert_eq!(
        bus.purge("tuplewire.schemas", &Place::Latest).unwrap_err().kind(),
        ErrorKind::Config
    );
}
