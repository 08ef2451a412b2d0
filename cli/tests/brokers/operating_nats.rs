//! An operator's commands tell the truth about NATS, and destroy nothing unasked.

use serde_json::{Value, json};
use tuplewire_testkit::{Site, eventually};

use crate::operating::{publish, rows, run, values};
use crate::process::Process;
use crate::support::{create_consumer, create_stream, put, standing};

fn messages_in_stream(site: &Site) -> Value {
    site.jetstream("STREAM.INFO.s", &Value::Null).unwrap()["state"]["messages"].take()
}

#[test]
fn deleting_a_group_with_its_backlog_needs_consent() {
    let site = Site::nats();
    create_stream(&site, "s", json!({ "subjects": ["in"], "retention": "interest" }));
    for name in ["g", "h"] {
        create_consumer(&site, json!({ "durable_name": name }));
    }
    put(&site, "in", 0..5);
    let delete = "bus delete-group --bus BUS --topic in --group";
    // The other group is still waiting for all of them.
    run(&site, &format!("{delete} h"), 0, &[]);
    run(&site, &format!("{delete} g"), 2, &["5 messages", "--yes"]);
    assert_eq!((standing(&site, "in"), messages_in_stream(&site)), (vec![(1, 5)], json!(5)));
    run(&site, &format!("{delete} g --yes"), 0, &["5 messages"]);
    assert_eq!(standing(&site, "in"), []);
}

#[test]
fn a_purge_names_every_consumer_of_the_topic_and_says_which_will_skip() {
    let site = Site::nats();
    create_stream(&site, "s", json!({ "subjects": ["s.*"] }));
    create_consumer(&site, json!({ "durable_name": "audit" }));
    create_consumer(&site, json!({ "durable_name": "wild", "filter_subject": "s.*" }));
    create_consumer(&site, json!({ "durable_name": "apart", "filter_subject": "s.b" }));
    let lasting = json!({ "filter_subject": "s.a", "inactive_threshold": 3_600_000_000_000_u64 });
    let ephemeral = create_consumer(&site, lasting)["name"].take();
    put(&site, "s.a", 1..11);
    run(&site, "sub --bus BUS --topic s.a --group g --count 2", 0, &[]);
    let mut purge = Process::start(&site, "bus purge --bus BUS --topic s.a --before -2 --yes");
    let said = purge.ends(0, &[]);
    for (name, from) in [("g", 3), ("audit", 1), ("wild", 1), (ephemeral.as_str().unwrap(), 1)] {
        let line =
            format!("`{name}` has not read offsets {from} to 8, and will skip them in silence");
        assert!(said.contains(&line), "{said}");
    }
    assert!(!said.contains("apart") && !purge.log().contains("stops"), "{said}{}", purge.log());
}

#[test]
fn a_push_consumer_that_is_in_use_is_a_running_member() {
    let site = Site::nats();
    create_stream(&site, "s", json!({ "subjects": ["in"] }));
    let _client = site.listen("pushed");
    create_consumer(&site, json!({ "durable_name": "g", "deliver_subject": "pushed" }));
    eventually("it is bound", || {
        site.jetstream("CONSUMER.INFO.s.g", &Value::Null).unwrap()["push_bound"] == true
    });
    for command in ["seek --to latest", "delete-group"] {
        run(&site, &format!("bus {command} --bus BUS --topic in --group g"), 1, &["is running"]);
    }
}

#[test]
fn a_subscriber_to_everything_is_not_called_a_member() {
    let site = Site::nats();
    let seek = "bus seek --bus BUS --topic in --group g --to latest";
    put(&site, "in", 0..1);
    run(&site, seek, 0, &[]);
    let _monitor = site.listen(">");
    run(&site, seek, 1, &["cannot tell", "wildcard"]);
}

#[test]
fn an_incomplete_list_fails_and_stops_a_purge() {
    let mut site = Site::nats();
    put(&site, "in", 0..2);
    let (address, proxy) = site.proxy();
    for (list, gap, command) in [
        ("stream", r#""missing":["lost"]"#, "topics"),
        ("consumer", r#""missing":["lost"]"#, "groups"),
        ("consumer", r#""offline":{"lost":"why"}"#, "purge --topic in --yes"),
    ] {
        let kind = format!(r#""type":"io.nats.jetstream.api.v1.{list}_list_response""#);
        proxy.rewrite(&[(&kind, &format!("{gap:0$}", kind.len()))]);
        run(&site, &format!("bus {command} --bus {address}"), 1, &["incomplete", "`lost`"]);
    }
    assert_eq!(site.dump("in").len(), 2);
}

#[test]
fn a_purge_that_leaves_messages_fails() {
    let mut site = Site::nats();
    put(&site, "in", 0..2);
    let (address, proxy) = site.proxy();
    proxy.rewrite(&[(r#""first_seq":3"#, r#""first_seq":2"#)]);
    run(&site, &format!("bus purge --bus {address} --topic in --yes"), 1, &["found 1"]);
}

#[test]
fn a_shared_stream_that_takes_no_more_consumers_is_still_counted() {
    let site = Site::nats();
    create_stream(&site, "s", json!({ "subjects": ["s.*"], "max_consumers": 1 }));
    for first in [0, 3] {
        ["s.a", "s.b"].iter().for_each(|topic| put(&site, topic, first..first + 3));
    }
    create_consumer(&site, json!({ "durable_name": "g", "filter_subject": "s.a" }));
    let preview = run(&site, "bus purge --bus BUS --topic s.a --before -1", 0, &[]);
    assert!(preview.contains("would remove 5 messages"), "{preview}");
    let moved = run(&site, "bus seek --bus BUS --topic s.a --group g --to -2", 0, &[]);
    assert!(moved.contains("skips 4 messages"), "{moved}");
    assert_eq!(
        run(&site, "sub --bus BUS --topic s.a --group g --until-idle 0", 0, &[]),
        rows(4..6)
    );
}

#[test]
fn the_marker_of_a_removal_is_passed_over() {
    let site = Site::nats();
    put(&site, "in", 0..1);
    site.publish_raw("in", b"NATS/1.0\r\nNats-Marker-Reason: MaxAge\r\n\r\n", b"");
    put(&site, "in", 1..2);
    for flags in ["", "--group g"] {
        let line = format!("sub --bus BUS --topic in --until-idle 0 {flags}");
        assert_eq!(run(&site, &line, 0, &[]), rows(0..2));
    }
    assert_eq!(standing(&site, "in"), [(4, 0)]);
}

#[test]
fn a_header_named_status_is_escaped() {
    let site = Site::nats();
    publish(&site, "in", "-s row.tw -t Row --header Status=404", &rows(0..1));
    let stored = site.jetstream("STREAM.MSG.GET.in", &json!({ "seq": 1 })).unwrap();
    let read = values(&run(&site, "sub --bus BUS --topic in --meta --count 1", 0, &[]));
    assert!(read[0]["headers"].to_string().contains(r#""Status""#), "{read:?}");
    // This is `-Escaped-Status` in base 64, from each of its first three bytes.
    let spellings = ["LUVzY2FwZWQtU3RhdHVz", "RXNjYXBlZC1TdGF0", "c2NhcGVkLVN0YXR1"];
    let headers = stored["message"]["hdrs"].as_str().unwrap();
    assert!(spellings.iter().any(|spelling| headers.contains(spelling)), "{headers}");
}
