//! Features that Debian's `nats-server` lacks. `scripts/test-bus clusters` builds one that has them.

use serde_json::{Value, json};
use tuplewire_testkit::{Site, eventually};

use crate::operating::{rows, run};
use crate::process::Process;
use crate::support::{create_consumer, create_stream, put};

const SECOND: u64 = 1_000_000_000;

#[test]
#[ignore = "needs a recent server"]
fn the_marker_of_an_expired_subject_is_passed_over() {
    let site = Site::nats();
    let config = json!({
        "subjects": ["in"], "max_age": SECOND, "allow_msg_ttl": true,
        "subject_delete_marker_ttl": 3600 * SECOND,
    });
    create_stream(&site, "s", config);
    put(&site, "in", 0..1);
    eventually("only the marker is left", || {
        let state = site.jetstream("STREAM.INFO.s", &Value::Null).unwrap()["state"].take();
        state["first_seq"] == 2 && state["messages"] == 1
    });
    for flags in ["", "--group g"] {
        let line = format!("sub --bus BUS --topic in --until-idle 0 {flags}");
        assert_eq!(run(&site, &line, 0, &[]), "");
    }
}

#[test]
#[ignore = "needs a recent server"]
fn a_paused_consumer_is_named() {
    let site = Site::nats();
    create_stream(&site, "s", json!({ "subjects": ["in"] }));
    create_consumer(&site, json!({ "durable_name": "g", "pause_until": "2200-01-01T00:00:00Z" }));
    put(&site, "in", 0..1);
    let mut sub = Process::start(&site, "sub --bus BUS --topic in --group g --count 1");
    sub.wait_until("it warns", |sub| sub.log().contains("is paused"));
    site.jetstream("CONSUMER.PAUSE.s.g", &Value::Null).unwrap();
    assert_eq!(sub.ends(0, &[]), rows(0..1));
}

#[test]
#[ignore = "needs a recent server"]
fn a_reader_keeps_within_the_streams_limit_on_idle_consumers() {
    let site = Site::nats();
    let limits = json!({ "inactive_threshold": 30 * SECOND });
    create_stream(&site, "s", json!({ "subjects": ["in"], "consumer_limits": limits }));
    put(&site, "in", 0..2);
    assert_eq!(run(&site, "sub --bus BUS --topic in --until-idle 0", 0, &[]), rows(0..2));
}

#[test]
#[ignore = "needs a recent server"]
fn a_purge_names_a_consumer_with_several_filters() {
    let site = Site::nats();
    create_stream(&site, "s", json!({ "subjects": ["s.*"] }));
    create_consumer(&site, json!({ "durable_name": "both", "filter_subjects": ["s.a", "s.b"] }));
    put(&site, "s.a", 0..2);
    let preview = run(&site, "bus purge --bus BUS --topic s.a", 0, &[]);
    assert!(preview.contains("`both` has not read offsets 1 to 2"), "{preview}");
}
