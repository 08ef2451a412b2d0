//! Settings of a broker that lose no row, but that an operator must hear of.

use serde_json::json;
use tuplewire_testkit::Site;

use crate::process::{Process, lines, row};

const PUBLISH: &str = "pub --bus BUS --topic in -s row.tw -t Row";

#[test]
fn a_nats_group_that_is_bound_to_one_message_at_a_time_says_so() {
    let site = Site::nats();
    let bridge = "bridge --from BUS --from-topic in --to out.db --to-topic out --until-idle 0";
    let run =
        |flags: &str, words| Process::start(&site, &format!("{bridge} {flags}")).ends(0, words);
    Process::start(&site, PUBLISH).feed(lines(&[row(0)])).ends(0, &[]);
    run("--group strict --max-pending 1", &[]);
    run("--group strict", &["`max_ack_pending` is 1"]);
    run("--group loose", &[]);
    run("--group loose --max-pending 1", &["`max_ack_pending` is not 1"]);
}

#[test]
fn a_nats_schema_stream_that_expires_or_forgets_is_named() {
    let site = Site::nats();
    let config = json!({ "name": "s", "subjects": ["tuplewire.schemas"], "max_msgs": 9, "storage": "memory" });
    site.jetstream("STREAM.CREATE.s", &config).unwrap();
    Process::start(&site, PUBLISH).feed(lines(&[row(0)])).ends(0, &["`max_msgs`", "`storage`"]);
}

#[test]
fn a_kafka_schema_topic_that_is_not_compacted_is_named() {
    let mut site = Site::kafka();
    site.reserve();
    let publish = format!("pub --bus BUS --topic {} -s row.tw -t Row", site.name("in"));
    Process::start(&site, &publish).feed(lines(&[row(0)])).ends(0, &[]);
    site.delete("tuplewire.schemas");
    site.create_limited("tuplewire.schemas", 1 << 20);
    Process::start(&site, &publish).feed(lines(&[row(0)])).ends(0, &["`cleanup.policy`"]);
}
