//! Dead letters that are too large for a broker.

use serde_json::json;
use tuplewire_bus::Message;
use tuplewire_testkit::{Route, Site};

use crate::operating::{publish_plain, rows, run, values};
use crate::process::row;

/// Publishes a message that the dead-letter topic will refuse, and returns a bridge's arguments.
fn bridge_past_a_large_misfit(site: &Site, route: &Route) -> String {
    let Route { source, group, dead, sink } = route;
    site.create_limited(dead, 5000);
    let noise: Vec<_> = (0..20_000).map(|_| fastrand::alphanumeric() as u8).collect();
    let messages = [Message::new(noise).with_key("k"), Message::new("oops"), Message::new(row(2))];
    publish_plain(site, source, messages);
    format!(
        "bridge --from BUS --from-topic {source} --to BUS --to-topic {sink} --group {group} \
         --in-format json -s row.tw -t Row --dead-letter {dead} --until-idle 0"
    )
}

pub fn a_letter_that_is_too_large_becomes_a_reference_and_is_never_sent_back(site: &mut Site) {
    let route = Route::on(site);
    let Route { source, group, dead, sink } = &route;
    let line = bridge_past_a_large_misfit(site, &route);
    run(site, &line, 0, &["in=3 out=1 replayed=0 dead=2", "lasts only as long as"]);
    assert_eq!(site.committed(source, group), 3);
    let sub = "sub --bus BUS --until-idle 0 --topic";
    assert_eq!(run(site, &format!("{sub} {sink}"), 0, &[]), rows(2..3));

    let letters = values(&run(site, &format!("{sub} {dead} --dead-letters"), 0, &[]));
    let letter = letters.iter().find(|letter| letter["reference"] == true).unwrap();
    let origin = json!([letter["topic"], letter["offset"], letter["key"], letter["rows"]]);
    assert_eq!(origin, json!([source, site.first_offset(), "k", null]));
    assert!(letter["reason"].as_str().unwrap().contains("expected"), "{letter}");
    let raw = format!("{sub} {dead} --dead-letters --raw --skip-bad");
    assert_eq!(run(site, &raw, 0, &["only a reference"]), "oops\n");

    let rest = site.name("rest");
    let back = |from: &str| {
        format!(
            "bridge --from BUS --from-topic {from} --to BUS --to-topic {source} --group {from} --send-back --until-idle 0"
        )
    };
    run(site, &format!("{} --dead-letter {rest}", back(dead)), 0, &["out=1 replayed=0 dead=1"]);
    run(site, &back(&rest), 1, &["only a reference"]);
    assert_eq!(site.dump(source).len(), 4);
}

#[test]
fn no_reference_is_made_where_an_ack_deletes_the_message() {
    let site = Site::nats();
    let route = Route::on(&site);
    let name = route.source.replace('.', "~");
    let stream = json!({ "name": name, "subjects": [route.source], "retention": "workqueue" });
    site.jetstream(&format!("STREAM.CREATE.{name}"), &stream).unwrap();
    run(&site, &bridge_past_a_large_misfit(&site, &route), 1, &["refuses it too"]);
    let state = site.jetstream(&format!("STREAM.INFO.{name}"), &json!(null)).unwrap();
    assert_eq!(state["state"]["first_seq"], 1);
}
