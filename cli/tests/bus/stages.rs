//! What a bridge's stages must not lose or change without a word.

use std::fs;

use serde_json::{Value, json};
use tuplewire::{Blob, BlobKind};
use tuplewire_bus::Message;
use tuplewire_testkit::Site;

use crate::operating::{publish, publish_plain, rows, run, values};
use crate::process::{Process, WORKER, row};

const ECHO: &str = r#"sh -c 'while read -r row; do printf "%s\n\0" "$row"; done'"#;

/// Moves the topic `in` to `to`, as a group of that name.
fn bridge(to: &str, flags: &str) -> String {
    format!(
        "bridge --from BUS --from-topic in --to BUS --to-topic {to} --group {to} --until-idle 0 {flags}"
    )
}

#[track_caller]
fn read(site: &Site, topic: &str, flags: &str) -> String {
    run(site, &format!("sub --bus BUS --topic {topic} --until-idle 0 {flags}"), 0, &[])
}

fn keys(site: &Site, topic: &str) -> Value {
    values(&read(site, topic, "--meta")).iter().map(|line| line["key"].clone()).collect()
}

fn forms(site: &Site, topic: &str) -> Vec<(BlobKind, bool)> {
    let form = |blob: Blob<'_>| (blob.kind(), blob.has_checksum());
    site.dump(topic)
        .iter()
        .filter_map(|stored| Blob::parse(&stored.payload).ok().map(form))
        .collect()
}

fn site_with(files: &[(&str, &str)]) -> Site {
    let site = Site::sqlite();
    files.iter().for_each(|(name, text)| fs::write(site.path(name), text).unwrap());
    site
}

#[test]
fn a_tombstone_goes_to_every_topic_that_a_route_names() {
    let site = Site::sqlite();
    publish_plain(&site, "in", [Message::new(row(7)).with_key("7"), Message::tombstone("7")]);
    let flags =
        "--in-format json -s row.tw -t Row --route-by id --route 7=a --route 8=a --route 9=b";
    run(&site, &bridge("rest", flags), 0, &[]);
    let tombstones = |topic| site.dump(topic).iter().map(|it| it.is_tombstone).collect::<Vec<_>>();
    assert_eq!(["a", "b", "rest"].map(tombstones), [&[false, true][..], &[true], &[true]]);
}

#[test]
fn a_batch_does_not_drop_keys_unasked() {
    let site = Site::sqlite();
    publish(&site, "in", "-s row.tw -t Row --key id", &rows(0..3));
    let batched = |to, flags| {
        bridge(to, &format!("--batch-size 3 --batch-wait 1000 {flags} -- python3 {WORKER:?}"))
    };
    run(&site, &batched("out", ""), 2, &["--key PATH", "--drop-keys"]);
    assert_eq!((site.dump("out").len(), site.committed("in", "out")), (0, 0));
    run(&site, &batched("out", "--key id"), 0, &[]);
    assert_eq!((keys(&site, "out"), read(&site, "out", "")), (json!(["0", "1", "2"]), rows(0..3)));
    run(&site, &batched("bare", "--drop-keys"), 0, &[]);
    assert_eq!(keys(&site, "bare"), json!([null, null, null]));
    run(&site, &batched("typo", "-s row.tw -t Row --key idd"), 2, &["--key"]);

    // A worker that gives no outputs has no keys to lose.
    let silent = r#"sh -c 'while read -r row; do [ "$row" = EOB ] && printf "\0"; done'"#;
    run(&site, &bridge("none", &format!("--batch-size 3 -- {silent}")), 0, &["in=3 out=0"]);
}

#[test]
fn a_key_that_the_bridge_makes_keeps_its_order_or_is_refused() {
    let site = Site::sqlite();
    let versions =
        ["old", "new"].map(|text| format!("{{\"id\":1,\"text\":\"{text}\"}}\n")).concat();
    publish(&site, "in", "-s row.tw -t Row", &versions);
    let dies_once =
        r#"sh -c 'while read -r row; do mkdir died && exit 1; printf "%s\n\0" "$row"; done'"#;
    run(&site, &bridge("out", &format!("--key id -- {dies_once}")), 0, &["replayed="]);
    assert_eq!(read(&site, "out", ""), versions);
    run(&site, &bridge("two", &format!("--key id --workers 2 -- {ECHO}")), 2, &["one worker"]);
}

#[test]
fn a_tombstone_is_refused_if_the_rows_get_other_keys() {
    for (key, status, stored) in [("7", 0, 2), ("k", 1, 1)] {
        let site = Site::sqlite();
        publish_plain(&site, "in", [Message::new(row(7)).with_key(key), Message::tombstone(key)]);
        let flags = format!("--in-format json -s row.tw -t Row --key id -- {ECHO}");
        run(&site, &bridge("out", &flags), status, &[]);
        assert_eq!(site.dump("out").len(), stored);
    }
}

#[test]
fn a_workers_output_keeps_the_checksum_of_its_input() {
    // This worker answers each frame with the blob in a file, which has no checksum.
    let script = format!(
        "import os, sys; sys.path.insert(0, os.path.dirname({WORKER:?}))\n\
         from tuplewire_worker import Output, serve_frames\n\
         serve_frames(lambda b: [Output(open('row.bin', 'rb').read(), [at]) for at in range(len(b))])"
    );
    let site = site_with(&[("same.py", &script)]);
    Process::start(&site, "pack -s row.tw -t Row -o row.bin").feed(rows(0..1)).ends(0, &[]);
    publish(&site, "in", "-s row.tw -t Row --checksum", &rows(0..1));
    publish(&site, "in", "-s row.tw -t Row", &rows(0..1));
    let frames = "--protocol frames --batch-size 2 -- python3 -B same.py";
    for (to, flags) in [("lines", &*format!("-- {ECHO}")), ("frames", frames)] {
        run(&site, &bridge(to, flags), 0, &[]);
        assert_eq!(forms(&site, to), [(BlobKind::Value, true), (BlobKind::Value, false)]);
        assert_eq!(read(&site, to, ""), rows(0..1).repeat(2));
    }
}

#[test]
fn envelopes_are_split_into_rows_that_keep_their_key_headers_and_checksum() {
    let site = Site::sqlite();
    let flags =
        "-s row.tw -t Row --key text --header a=b --checksum --batch 3 --commit-interval 99";
    publish(&site, "in", flags, &rows(0..4));
    publish_plain(&site, "in", [Message::tombstone("k")]);
    run(&site, &bridge("out", "--split"), 0, &["in=3 out=5"]);
    assert_eq!(forms(&site, "out"), [(BlobKind::Value, true); 4]);
    let contents = |topic| {
        let lines = values(&read(&site, topic, "--meta"));
        lines.iter().map(|it| json!([it["key"], it["headers"], it["row"]])).collect::<Vec<_>>()
    };
    assert_eq!(contents("out"), contents("in"));
}

#[test]
fn a_version_whose_json_would_change_its_shape_is_a_mismatch() {
    let shared = r#"@tag("type") enum Ev { click: Click } tuple Click { x: u32 }"#;
    let [old, new, other] = ["E { ev: Ev }", "E { ev: Ev, note: string? }", "F { ev: Ev }"]
        .map(|root| format!("{shared} tuple {root}"));
    let site = site_with(&[("old.tw", &old), ("new.tw", &new), ("other.tw", &other)]);
    let line = "{\"ev\":{\"type\":\"click\",\"x\":1}}\n";
    publish(&site, "in", "-s old.tw -t E", line);
    publish(&site, "in", "-s new.tw -t E", line);
    let (sub, why) = ("sub --bus BUS --until-idle 0 -s old.tw --topic", "known only from the bus");
    assert_eq!(run(&site, &format!("{sub} in"), 3, &[why, "--migrate"]), line);
    run(&site, &bridge("json", "-s old.tw --out-format json"), 3, &[why, "offset 1"]);
    run(&site, &bridge("worked", &format!("-s old.tw -- {ECHO}")), 3, &[why, "offset 1"]);

    let migrated = run(&site, &format!("{sub} in --migrate --ignore-unknown"), 0, &[]);
    assert_eq!(migrated, line.repeat(2));
    // Blobs have no shape to change, and a reader without files expects none.
    run(&site, &bridge("blobs", "-s old.tw"), 0, &["out=2"]);
    assert_eq!(read(&site, "in", "").matches(r#"{"click":"#).count(), 2);
    publish(&site, "others", "-s other.tw -t F", line);
    run(&site, &format!("{sub} others"), 3, &["the JSON of `Ev`"]);
}

#[test]
fn a_row_of_an_unknown_type_is_not_taken_for_migrated_or_announced() {
    let site = site_with(&[("wide.tw", "tuple Row { id: u64, text: string }")]);
    Process::start(&site, "pack -s row.tw -t Row -o rows.bin").feed(rows(0..2)).ends(0, &[]);
    publish(&site, "in", "rows.bin", "");
    let migrating = "-s wide.tw --migrate --dead-letter dead";
    run(&site, &bridge("out", migrating), 0, &["out=0 replayed=0 dead=2"]);
    run(&site, "sub --bus BUS --topic in -s wide.tw --migrate --raw", 3, &["no known schema"]);
    let mut copying = Process::start(&site, &bridge("copy", ""));
    copying.ends(0, &["out=2"]);
    assert_eq!(copying.log().matches("cannot announce the type").count(), 1);
}

#[test]
fn a_migration_names_each_field_that_it_drops() {
    let site = site_with(&[("short.tw", "tuple Row { id: u32 }")]);
    publish(&site, "in", "-s row.tw -t Row", &rows(0..3));
    let mut moving =
        Process::start(&site, &bridge("out", "-s short.tw --migrate --ignore-unknown"));
    moving.ends(0, &["out=3"]);
    assert_eq!(moving.log().matches("dropping the unknown field Row.text").count(), 1);
}

#[test]
fn a_filter_counts_what_it_drops_and_warns_if_that_is_everything() {
    let site = Site::sqlite();
    publish(&site, "in", "-s row.tw -t Row --batch 2 --commit-interval 99", &rows(0..3));
    run(&site, &bridge("none", "--filter text=eu,us"), 0, &["filtered=3", "matched no row"]);
    run(&site, &bridge("one", "--filter id=1"), 0, &["out=1", "filtered=2"]);
}

#[test]
fn a_filter_compares_values_and_refuses_a_null_that_cannot_be() {
    let schema = "tuple T { x: f64, y: f32, s: string, o: P?, p: P, l: list<u8> }
                  @positional tuple P { n: u8 }";
    let site = site_with(&[("t.tw", schema)]);
    publish(&site, "in", "-s t.tw -t T", r#"{"x":-0.0,"y":0.0,"s":"","p":[4],"l":[]}"#);
    let filter = |to: &str, rule| bridge(to, &format!("-s t.tw -t T --filter {rule}"));
    for (number, rule) in
        ["x=0", "y=-0.0", "o=null", "o.n=null", "l[0]=null", "p=[4]"].iter().enumerate()
    {
        run(&site, &filter(&format!("out{number}"), *rule), 0, &["out=1"]);
    }
    for rule in ["x=null", "s=null", "p.n!=null"] {
        run(&site, &filter("out", rule), 2, &["never null"]);
    }
}

#[test]
fn a_worker_inherits_no_credentials() {
    let site = Site::sqlite();
    publish(&site, "in", "-s row.tw -t Row", &rows(0..1));
    let names =
        ["TUPLEWIRE_NATS_PASSWORD", "TUPLEWIRE_FROM_NATS_TOKEN", "TUPLEWIRE_TO_KAFKA_TLS_KEY"];
    let variables =
        [&names.map(|name| (name, "hunter2"))[..], &[("OWN_PASSWORD", "kept")]].concat();
    let line = bridge("out", &format!("-- sh -c 'env > env; exec \"$@\"' - {ECHO}"));
    Process::with_env(&site, &line, &variables).ends(0, &["out=1"]);
    let inherited = fs::read_to_string(site.path("env")).unwrap();
    assert!(!inherited.contains("hunter2") && inherited.contains("OWN_PASSWORD=kept"));
}

#[test]
fn a_workers_counts_of_time_need_their_unit_unless_it_was_sent_them() {
    let site = site_with(&[("t.tw", "tuple T { at: timestamp<ms>, far: list<timestamp<ms>> }")]);
    let near = "{\"at\":\"2025-12-29T09:20:00.000Z\",\"far\":[]}\n";
    let far = near.replace("[]", "[1767000000000000]");
    publish(&site, "in", "-s t.tw -t T --time-unit field", &format!("{near}{far}"));
    run(&site, &bridge("echoed", &format!("-- {ECHO}")), 0, &["out=2"]);
    assert_eq!(read(&site, "echoed", ""), format!("{near}{far}"));

    let seconds =
        r#"sh -c 'while read -r _; do printf "{\"at\":1767000000,\"far\":[]}\n\0"; done'"#;
    let once = |flags, worker| format!("--max-attempts 1 {flags} -- {worker}");
    run(&site, &bridge("out", &once("", seconds)), 1, &["the unit of the count"]);
    run(&site, &bridge("out", &once("--time-unit s", seconds)), 0, &["out=2"]);
    assert_eq!(read(&site, "out", ""), near.repeat(2));

    run(&site, &bridge("mixed", &once("--time-unit us", ECHO)), 1, &["offset 1", "`field`"]);
    run(&site, &bridge("mixed", &once("--time-unit ms", ECHO)), 0, &[]);
    assert_eq!(read(&site, "mixed", ""), format!("{near}{far}"));
    run(&site, &bridge("x", &once("--time-unit s --protocol frames", ECHO)), 2, &["--time-unit"]);
}

#[test]
fn an_envelope_that_a_migration_makes_too_large_for_a_blob_goes_on_in_pieces() {
    const ROWS: usize = 70_000;
    let wide = format!("tuple T {{ n: u8, pad: string = \"{}\" }}", "x".repeat(1000));
    let site = site_with(&[("narrow.tw", "tuple T { n: u8 }"), ("wide.tw", &wide)]);
    let flags = format!("-s narrow.tw -t T --batch {ROWS} --commit-interval 1000");
    publish(&site, "in", &flags, &("{\"n\":1}\n".repeat(ROWS - 1) + "{\"n\":2}\n"));
    run(
        &site,
        &bridge("out", "-s wide.tw --migrate --filter n=2"),
        0,
        &["out=1", "filtered=69999"],
    );
    assert_eq!(values(&read(&site, "out", ""))[0]["n"], 2);
    let shown = read(&site, "in", "-s wide.tw --migrate");
    assert_eq!(shown.lines().count(), ROWS);
    assert!(shown.lines().next_back().unwrap().starts_with("{\"n\":2,"));
}
