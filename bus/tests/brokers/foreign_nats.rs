//! Streams, consumers, messages and answers that tuplewire did not make.

use serde_json::{Value, json};
use tuplewire::Blob;
use tuplewire_bus::{
    Bus, Catalog, Error, ErrorKind, Message, Place, PublisherOptions, Router, Settings,
    SubscriberOptions,
};
use tuplewire_testkit::{PATIENCE, Route, Site, eventually};

use crate::conformance::blobs::*;
use crate::conformance::support::*;

fn create_stream(site: &Site, name: &str, mut config: Value) {
    config["name"] = json!(name);
    site.jetstream(&format!("STREAM.CREATE.{name}"), &config).unwrap();
}

fn create_consumer(site: &Site, stream: &str, name: &str, mut config: Value) -> Value {
    config["durable_name"] = json!(name);
    config.as_object_mut().unwrap().entry("ack_policy").or_insert(json!("explicit"));
    let request = json!({ "stream_name": stream, "config": config });
    site.jetstream(&format!("CONSUMER.DURABLE.CREATE.{stream}.{name}"), &request).unwrap()
}

fn group(name: &str) -> SubscriberOptions {
    SubscriberOptions::new().group(name)
}

fn read(bus: &Bus, topic: &str, name: &str, count: usize) -> Vec<String> {
    let subscriber = bus.subscriber(topic, group(name)).unwrap();
    let found = take(&subscriber, count).iter().map(text).collect();
    eventually("nothing else is left", || {
        assert!(subscriber.recv(std::time::Duration::ZERO).unwrap().is_none());
        subscriber.is_caught_up()
    });
    subscriber.close().unwrap();
    found
}

#[track_caller]
fn assert_names(error: &Error, setting: &str) {
    let names_it = error.to_string().contains(&format!("`{setting}`"));
    assert!(error.kind() == ErrorKind::Config && names_it, "{setting}: {error}");
}

#[test]
fn one_group_keeps_a_position_in_each_topic_of_a_stream() {
    let site = Site::nats();
    let bus = open(&site);
    create_stream(&site, "shop", json!({ "subjects": ["shop.*"] }));
    publish_rows(&bus, "shop.a", &rows(0..3));
    assert_eq!(read(&bus, "shop.a", "g", 3), rows(0..3));
    for round in [10, 20] {
        publish_rows(&bus, "shop.a", &rows(round..round + 3));
        publish_rows(&bus, "shop.b", &rows(round + 5..round + 8));
        assert_eq!(read(&bus, "shop.b", "g", 3), rows(round + 5..round + 8));
        assert_eq!(read(&bus, "shop.a", "g", 3), rows(round..round + 3));
    }
    // The first topic has the consumer that bears the group's plain name.
    let first = site.jetstream("CONSUMER.INFO.shop.g", &Value::Null).unwrap();
    assert_eq!(first["config"]["filter_subject"], "shop.a");
}

#[test]
fn a_consumer_that_would_lose_or_mix_messages_is_refused_by_its_setting() {
    let site = Site::nats();
    let bus = open(&site);
    create_stream(&site, "shop", json!({ "subjects": ["shop.*"] }));
    publish_rows(&bus, "shop.a", &rows(0..3));
    let cases = [
        ("max_deliver", json!(1)),
        ("max_deliver", json!(20)),
        ("headers_only", json!(true)),
        ("ack_policy", json!("all")),
        ("deliver_subject", json!("pushed")),
        ("deliver_policy", json!("new")),
        ("deliver_policy", json!("last")),
        ("filter_subject", json!("shop.*")),
        ("filter_subject", json!("")),
    ];
    for (number, (setting, value)) in cases.into_iter().enumerate() {
        let (name, mut config) = (format!("g{number}"), json!({ "filter_subject": "shop.a" }));
        config[setting] = value;
        create_consumer(&site, "shop", &name, config);
        assert_names(
            &bus.subscriber("shop.a", group(&name)).unwrap().recv(PATIENCE).unwrap_err(),
            setting,
        );
    }
}

#[test]
fn requests_keep_within_a_consumers_bounds() {
    let site = Site::nats();
    let bus = open(&site);
    let offered = [rows(0..20), vec!["x".repeat(5000)], rows(20..40)].concat();
    publish(&bus, "in", offered.iter().map(|row| Message::new(&**row)));
    let bounds = json!({ "max_batch": 7, "max_expires": 100_000_000, "max_bytes": 2000 });
    create_consumer(&site, "in", "g", bounds);
    assert_eq!(read(&bus, "in", "g", 41), offered);
}

#[test]
fn large_messages_behind_small_ones_are_pulled_within_the_bound() {
    let site = Site::nats();
    let (bus, route, _) = seeded(&site, 2);
    let subscriber =
        bus.subscriber(&route.source, member(&route).max_pending_bytes(300_000)).unwrap();
    take(&subscriber, 2);
    publish(&bus, &route.source, (0..30).map(|_| Message::new([0; 100_000])));
    let mut held = vec![next(&subscriber)];
    held.extend(std::iter::from_fn(|| subscriber.recv(A_WHILE).unwrap()));
    assert!(held.len() <= 4, "{} messages are held", held.len());
    let rest = 30 - held.len();
    held.into_iter().for_each(|delivery| delivery.ack());
    take(&subscriber, rest);
}

#[test]
fn a_group_with_a_note_and_no_record_goes_on() {
    let site = Site::nats();
    let bus = open(&site);
    publish_rows(&bus, "in", &rows(0..10));
    let config = json!({
        "deliver_policy": "by_start_sequence", "opt_start_seq": 5, "ack_wait": 10_000_000_000_u64, "max_ack_pending": -1,
    });
    let created = create_consumer(&site, "in", "g", config)["created"].take();
    let notes = json!({ "subjects": ["tuplewire.positions.>"], "max_msgs_per_subject": 1 });
    create_stream(&site, "tuplewire~positions", notes);
    let note = json!({ "created": created, "done": [[0, 5]] }).to_string();
    site.publish_raw("tuplewire.positions.in.g", b"NATS/1.0\r\n\r\n", note.as_bytes());
    assert_eq!(read(&bus, "in", "g", 6), rows(4..10));
    let note: Value = serde_json::from_slice(&site.dump("tuplewire.positions")[0].payload).unwrap();
    assert_eq!(note, json!({ "created": created, "done": [[0, 11]], "deliveries": 6 }));
}

#[test]
fn a_stream_that_would_not_keep_or_confirm_messages_is_refused_by_its_setting() {
    let site = Site::nats();
    let bus = open(&site);
    for (setting, value) in
        [("no_ack", json!(true)), ("retention", json!("interest")), ("subjects", json!(["other"]))]
    {
        let mut config = json!({ "subjects": [setting] });
        config[setting] = value;
        create_stream(&site, setting, config);
        let publisher = bus.publisher(setting, PublisherOptions::new()).unwrap();
        publisher.send(Message::new("lost")).unwrap();
        assert_names(&publisher.commit_within(PATIENCE).unwrap_err(), setting);
    }
    create_consumer(&site, "retention", "g", json!({}));
    publish_rows(&bus, "retention", &rows(0..2));
    assert_eq!(read(&bus, "retention", "g", 2), rows(0..2));
}

#[test]
fn a_work_queue_is_read_by_a_group_and_refused_to_a_looker() {
    let site = Site::nats();
    let bus = open(&site);
    create_stream(&site, "jobs", json!({ "subjects": ["jobs"], "retention": "workqueue" }));
    for first in [0, 3] {
        publish_rows(&bus, "jobs", &rows(first..first + 3));
        let looker = bus.subscriber("jobs", SubscriberOptions::new()).unwrap();
        assert_names(&looker.recv(PATIENCE).unwrap_err(), "retention");
        assert_eq!(read(&bus, "jobs", "g", 3), rows(first..first + 3));
    }
}

#[test]
fn headers_that_the_client_cannot_read_do_not_stall_a_reader() {
    let site = Site::nats();
    let (bus, route, _) = seeded(&site, 1);
    let mut expected = vec![Message::new(row(0)).with_key(row(0))];
    for (headers, name, value) in [
        (&b"NATS/1.0\r\nName: caf\xe9\r\n\r\n"[..], "Name", &b"caf\xe9"[..]),
        (b"NATS/1.0\r\nno colon\r\n\r\n", "no colon", b""),
        (b"NATS/1.0\r\nTwo words: 2\r\n\r\n", "Two words", b"2"),
        (b"NATS/1.0 404\r\nLike: a status\r\n\r\n", "Like", b"a status"),
    ] {
        site.publish_raw(&route.source, headers, b"odd");
        publish(&bus, &route.source, [Message::new("plain")]);
        expected.extend([Message::new("odd").with_header(name, value), Message::new("plain")]);
    }
    assert_eq!(look(&bus, &route.source, 9), expected);
    // The second run is given them again, as the first gave them back.
    assert_eq!(take(&bus.subscriber(&route.source, member(&route)).unwrap(), 1), expected[..1]);
    assert_eq!(take(&bus.subscriber(&route.source, member(&route)).unwrap(), 8), expected[1..]);
    assert_eq!(site.committed(&route.source, &route.group), 9);
}

#[test]
fn headers_that_other_clients_give_to_the_server_are_kept() {
    let site = Site::nats();
    let (bus, route, _) = seeded(&site, 1);
    site.publish_raw(
        &route.source,
        b"NATS/1.0\r\nNats-Msg-Id: order-2\r\nTrace: abc\r\n\r\n",
        b"x",
    );
    drain(pipeline(&bus, &route, member(&route))).unwrap();
    let foreign =
        Message::new("x").with_header("Nats-Msg-Id", "order-2").with_header("Trace", "abc");
    assert_eq!(look(&bus, &route.sink, 2), [Message::new(row(0)).with_key(row(0)), foreign]);
}

#[test]
fn a_group_that_began_in_strict_order_does_not_wait_for_the_commit_interval() {
    let site = Site::nats();
    let (bus, route, _) = seeded(&site, 20);
    take(&bus.subscriber(&route.source, member(&route).max_pending(1)).unwrap(), 1);
    take(&bus.subscriber(&route.source, member(&route).commit_interval(PATIENCE * 2)).unwrap(), 19);
    assert_eq!(site.committed(&route.source, &route.group), 20);
}

#[test]
fn a_receipt_with_no_number_is_an_outage() {
    let mut site = Site::nats();
    let (address, proxy) = site.proxy();
    proxy.rewrite(&[(r#""seq":1"#, r#""seq":0"#)]);
    let bus = Bus::open_with(address, &Settings::new()).unwrap();
    let publisher = bus.publisher("in", PublisherOptions::new()).unwrap();
    publisher.send(Message::new("once")).unwrap();
    eventually("it is sent again", || proxy.rewritten() > 1 || publisher.stored_rows() > 0);
    assert_eq!(publisher.stored_rows(), 0);
    proxy.rewrite(&[]);
    publisher.commit().unwrap();
    assert_eq!(texts(&site, "in"), ["once"]);
}

#[test]
fn a_stale_answer_from_a_stream_with_no_leader_is_an_outage() {
    let mut site = Site::nats();
    let (bus, route, _) = seeded(&site, 9);
    take(&bus.subscriber(&route.source, member(&route)).unwrap(), 8);
    let (address, proxy) = site.proxy();
    proxy.rewrite(&[
        (r#""last_seq":9"#, r#""last_seq":2"#),
        (r#""num_replicas":1"#, r#""num_replicas":3"#),
        (r#""leader""#, r#""nobody""#),
    ]);
    let bus = Bus::open_with(address, &Settings::new()).unwrap();
    let subscriber = bus.subscriber(&route.source, member(&route)).unwrap();
    eventually("it asks again", || {
        subscriber.recv(A_WHILE).unwrap().is_none() && proxy.rewritten() > 6
    });
    proxy.rewrite(&[]);
    assert_eq!(text(next(&subscriber).message()), row(8));
}

#[test]
fn a_schema_topic_that_is_denied_blames_no_message() {
    let mut site = Site::nats();
    site.deny("$JS.API.CONSUMER.CREATE.tuplewire~schemas");
    let (bus, route) = (open(&site), Route::on(&site));
    publish_typed(&bus, &route.source, &schema(ROW), &json_rows(0..3), 1);
    let filter = Router::new(&Catalog::new(&bus), "id").discard("1");
    let error = drain(pipeline(&bus, &route, member(&route)).stage(filter)).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Denied && error.to_string().contains("tuplewire.schemas"),
        "{error}"
    );
    assert_eq!((site.dump(&route.dead).len(), site.committed(&route.source, &route.group)), (0, 0));
}

#[test]
fn a_catalog_goes_on_when_the_schema_topic_is_created_again() {
    let site = Site::nats();
    let bus = open(&site);
    let catalog = Catalog::new(&bus);
    for text in ["tuple A {}", "tuple B {}", "tuple C {}"] {
        site.delete("tuplewire.schemas");
        publish_typed(&bus, "in", &schema(text), &["{}".to_owned()], 1);
        let blob = pack(&schema(text), "{}");
        assert_eq!(catalog.schema_of(Blob::parse(&blob).unwrap()).unwrap(), schema(text));
    }
}

#[test]
#[ignore = "slow; `scripts/test-bus clusters` runs it"]
fn clusters_keep_a_groups_note_as_safe_as_its_topic() {
    let site = Site::nats_cluster();
    let replicas = || {
        site.jetstream("STREAM.INFO.tuplewire~positions", &Value::Null).unwrap()["config"]["num_replicas"].take()
    };
    for (topic, count) in [("single", 1), ("triple", 3)] {
        publish_rows(&open_with(&site, &[("replicas", &count.to_string())]), topic, &rows(0..3));
        assert_eq!((read(&open(&site), topic, "g", 3), replicas()), (rows(0..3), json!(count)));
    }
    site.delete("tuplewire.positions");
    assert_eq!((read(&open(&site), "triple", "h", 3), replicas()), (rows(0..3), json!(3)));
}

#[test]
fn an_operator_sees_and_changes_one_topic_of_a_shared_stream() {
    let site = Site::nats();
    create_stream(&site, "shop", json!({ "subjects": ["shop.*"] }));
    let bus = open(&site);
    for number in 0..6 {
        ["shop.a", "shop.b"].iter().for_each(|topic| publish_rows(&bus, topic, &[row(number)]));
    }
    assert!(bus.topics().unwrap().iter().map(|info| &*info.topic).eq(["shop.a", "shop.b"]));
    bus.seek("shop.a", "g", &Place::Last(2), None).unwrap();
    bus.seek("shop.b", "g", &Place::Last(5), None).unwrap();
    let groups = bus.groups(None).unwrap();
    let lags: Vec<_> = groups.iter().map(|info| (&*info.group, &*info.topic, info.lag)).collect();
    assert_eq!(lags, [("g", "shop.a", 2), ("g", "shop.b", 5)]);
    assert_eq!(bus.purge("shop.a", &Place::Last(3)).unwrap()[0].messages, 3);
    assert_eq!(read(&bus, "shop.a", "new", 3), rows(3..6));
    assert_eq!(read(&bus, "shop.a", "g", 2), rows(4..6));
    assert_eq!(read(&bus, "shop.b", "g", 5), rows(1..6));
}
