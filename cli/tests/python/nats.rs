//! What is particular to NATS.

use rustix::process::Signal;
use serde_json::json;
use tuplewire_testkit::{PASSWORD, Site, USER};

use crate::{Case, orders, rows};

#[test]
fn one_group_keeps_the_topics_of_a_shared_stream_apart() {
    let mut case = Case::new(Site::nats());
    case.site.jetstream("STREAM.CREATE.s", &json!({ "name": "s", "subjects": ["s.*"] })).unwrap();
    case.topic = "s.orders".to_owned();
    case.publish(0..3);
    assert_eq!(case.sub("--count 1").ends(0, &[]), rows(0..1));

    case.topic = "s.refunds".to_owned();
    case.publish(100..103);
    assert_eq!(
        case.consumer(json!({ "count": 2 })).ends(0, &["cannot be noticed"]),
        rows(100..102)
    );
    assert_eq!(case.sub("--until-idle 0").ends(0, &[]), rows(102..103));
    case.topic = "s.orders".to_owned();
    assert_eq!(case.drain().ends(0, &[]), rows(1..3));
}

#[test]
fn a_short_stay_after_a_kill_does_not_let_newer_messages_pass() {
    let case = Case::new(Site::nats());
    case.publish(0..40);
    let mut killed = case.consumer(json!({ "hang_at": 0 }));
    killed.wait_until("it is at work", |it| it.log().contains("hanging"));
    killed.signal(Signal::KILL);
    let mut brief = case.consumer(json!({}));
    brief.wait_until("it has begun", |it| it.log().contains("ready"));
    let read = brief.signal(Signal::TERM).ends(0, &[]);
    assert_eq!(read + &case.drain().ends(0, &[]), rows(0..40));
}

#[test]
fn a_kill_among_the_redeliveries_keeps_the_order() {
    let mut case = Case::new(Site::nats());
    (case.topic, case.group) = ("t".to_owned(), "g".to_owned());
    case.publish(0..40);
    // The second member is given only a few of the messages that the first has left.
    for batch in [16, 4] {
        let config = json!({
            "durable_name": "g", "ack_policy": "explicit", "ack_wait": 1_000_000_000, "max_batch": batch
        });
        let consumer = json!({ "stream_name": "t", "config": config });
        case.site.jetstream("CONSUMER.DURABLE.CREATE.t.g", &consumer).unwrap();
        let mut killed = case.consumer(json!({ "hang_at": 0 }));
        killed.wait_until("it is at work", |it| it.log().contains("hanging"));
        killed.signal(Signal::KILL);
    }
    assert_eq!(case.drain().ends(0, &[]), rows(0..40));
}

#[test]
fn large_messages_do_not_make_the_server_hang_up() {
    let case = Case::new(Site::nats());
    let large = format!("{{\"id\":1,\"text\":\"{}\"}}\n", "x".repeat(1_000_000)).repeat(100);
    case.program("pub", "-s row.tw -t Row").feed(&large).ends(0, &[]);
    assert!(case.drain().ends(0, &[]) == large);
}

#[test]
fn the_headers_of_other_clients_are_not_taken_for_the_servers() {
    let case = Case::new(Site::nats());
    case.publish(0..1);
    let blob = case.site.dump(&case.topic).remove(0).payload;
    case.site.publish_raw(&case.topic, b"NATS/1.0\r\nNats-Marker-Reason: MaxAge\r\n\r\n", b"");
    case.site.publish_raw(&case.topic, b"NATS/1.0\r\nStatus: 404\r\n\r\n", &blob);
    assert_eq!(case.drain().ends(0, &[]), rows(0..1).repeat(2));
}

#[test]
fn a_look_up_that_fails_makes_no_message_bad() {
    let mut case = Case::new(Site::nats());
    case.publish(0..2);
    let options = json!({ "schema": null, "skip_bad": true, "until_idle": 0 });
    case.site.deny("$JS.API.STREAM.MSG.GET.tuplewire~schemas");
    assert_eq!(case.consumer(options.clone()).ends(1, &["BusError", "violation"]), "");
    case.site.deny("nothing");
    assert_eq!(case.consumer(options).ends(0, &[]), rows(0..2));
}

#[test]
fn a_purge_under_a_running_member_stops_it() {
    let case = Case::new(Site::nats());
    case.publish(0..1);
    let mut reader = case.consumer(json!({}));
    reader.wait_until("it has read the row", |_| case.committed() == 1);
    reader.signal(Signal::STOP);
    case.publish(1..100);
    case.site.keep_only(&case.topic, 3);
    let read = reader.signal(Signal::CONT).ends(1, &["OvertakenError"]);
    assert!(rows(0..97).starts_with(&read), "{read}");
}

#[test]
fn settings_that_would_lose_messages_are_refused() {
    let mut case = Case::new(Site::nats());
    (case.topic, case.group) = ("t".to_owned(), "g".to_owned());
    let stream = json!({ "name": "t", "subjects": ["t"], "retention": "interest" });
    case.site.jetstream("STREAM.CREATE.t", &stream).unwrap();
    case.python(&json!({})).feed(orders(0..1)).ends(1, &["expected `retention`"]);

    let config = json!({ "durable_name": "g", "ack_policy": "explicit", "max_deliver": 3 });
    let consumer = json!({ "stream_name": "t", "config": config });
    case.site.jetstream("CONSUMER.DURABLE.CREATE.t.g", &consumer).unwrap();
    case.drain().ends(1, &["expected `max_deliver`"]);
}

#[test]
fn settings_reach_the_client_and_a_refused_connection_is_no_outage() {
    let mut case = Case::new(Site::nats());
    case.publish(0..2);
    let certificates = case.site.secure().certificates;
    let options = |password| {
        let settings = json!({ "user": USER, "password": password });
        json!({ "until_idle": 0, "certificates": certificates, "settings": settings })
    };
    case.consumer(options("wrong")).ends(1, &["tuplewire.BusError", "Authorization"]);
    assert_eq!(case.consumer(options(PASSWORD)).ends(0, &[]), rows(0..2));

    let without_tls = Case::new(Site::nats());
    without_tls.consumer(options(PASSWORD)).ends(1, &["tuplewire.BusError", "secure connection"]);
}
