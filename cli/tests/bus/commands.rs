//! What each flag does.

use std::fs;

use serde_json::json;
use tuplewire_bus::{Bus, Message, PublisherOptions, Settings};
use tuplewire_testkit::Site;

use crate::operating::{rows, run, values};
use crate::process::{Process, WORKER, row, rows_of};

const BRIDGE: &str = "bridge --from BUS --from-topic in --to BUS --until-idle 0";

#[track_caller]
fn publish(site: &Site, flags: &str, input: &str) {
    Process::start(site, &format!("pub --bus BUS --topic in {flags}")).feed(input).ends(0, &[]);
}

#[track_caller]
fn read(site: &Site, topic: &str, flags: &str) -> String {
    run(site, &format!("sub --bus BUS --topic {topic} --until-idle 0 {flags}"), 0, &[])
}

#[test]
fn a_group_goes_on_where_it_stopped_and_a_looker_moves_nothing() {
    let site = Site::sqlite();
    publish(&site, "-s row.tw -t Row --sync", &rows(0..4));
    publish(&site, "-s row.tw -t Row --batch 3 --commit-interval 1000", &rows(4..10));
    assert_eq!(read(&site, "in", ""), rows(0..10));
    assert_eq!(
        read(&site, "in", "--group g --count 3 --commit sync --offset-store offsets"),
        rows(0..3)
    );
    assert_eq!(
        fs::read_to_string(site.path("offsets")).unwrap(),
        "tuplewire offsets 1\nin g 0 3\n"
    );
    assert_eq!(read(&site, "in", "--group g --commit none"), rows(3..10));
    // The envelope of rows 4 to 6 is cut short, so it comes again.
    assert_eq!(read(&site, "in", "--group g --count 2"), rows(3..5));
    assert_eq!(read(&site, "in", "--group g"), rows(4..10));
    assert_eq!(read(&site, "in", "--group g"), "");
}

#[test]
fn blobs_go_in_and_come_out_as_they_are() {
    let site = Site::sqlite();
    Process::start(&site, "pack -s row.tw -t Row --batch 2 --checksum -o rows.bin")
        .feed(rows(0..3))
        .ends(0, &[]);
    publish(&site, "rows.bin", "");
    run(&site, &format!("{BRIDGE} --to-topic out --group g"), 0, &["in=2 out=2"]);
    let raw = Process::start(&site, "sub --bus BUS --topic out --raw --count 2").exits(0, &[]);
    assert_eq!(raw, fs::read(site.path("rows.bin")).unwrap());
    // Nobody has announced their schema.
    run(&site, "sub --bus BUS --topic out", 3, &["offset 0", "no known schema"]);
    run(&site, "pub --bus BUS --topic in --key id rows.bin", 3, &["no known schema", "0 rows"]);
    assert_eq!(read(&site, "out", "-s row.tw"), rows(0..3));

    Process::start(&site, "pack -s row.tw -t Row --embed-schema -o rows.bin")
        .feed(rows(3..4))
        .ends(0, &[]);
    publish(&site, "rows.bin", "");
    assert_eq!(read(&site, "in", ""), rows(0..4));
}

#[test]
fn keys_and_headers_cross_a_bridge_and_a_worker() {
    let site = Site::sqlite();
    publish(&site, "-s row.tw -t Row --key id --header from=a=b", &rows(7..8));
    run(&site, &format!("{BRIDGE} --to-topic out --group g -- python3 {WORKER:?}"), 0, &[]);
    let found = values(&read(&site, "out", "--meta"));
    let expected = json!({ "partition": 0, "offset": 0, "key": "7", "headers": [["from", "a=b"]], "time": found[0]["time"], "type": "Row", "row": values(&rows(7..8))[0] });
    assert_eq!(found, [expected]);
}

#[test]
fn a_publisher_that_fails_says_how_many_rows_are_stored() {
    let mut site = Site::sqlite();
    let line = "pub --bus BUS --topic in -s row.tw -t Row --batch 100";
    Process::start(&site, line)
        .feed(rows(0..3) + "{\"id\":-1}\n" + &rows(3..5))
        .ends(1, &["line 4", "the first 3 rows are stored"]);
    assert_eq!(site.dump("in").iter().flat_map(|stored| rows_of(&stored.payload)).count(), 3);

    site.go_down();
    let mut publisher = Process::with_env(
        &site,
        &format!("{line} --give-up-after 0.1"),
        &[("TUPLEWIRE_SQLITE_TIMEOUT_MS", "50")],
    );
    publisher.feed(rows(0..1)).ends(1, &["database is locked", "0 rows"]);
}

#[test]
fn other_types_are_explained_dead_lettered_sent_back_and_migrated() {
    let site = Site::sqlite();
    fs::write(site.path("old.tw"), "tuple Row { id: u16, text: string } tuple Other { n: u8 }")
        .unwrap();
    fs::write(site.path("other.tw"), "tuple Other { n: u8 }").unwrap();
    publish(&site, "-s row.tw -t Row", &rows(0..1));
    publish(&site, "-s old.tw -t Row --key id", &rows(1..2));
    publish(&site, "-s old.tw -t Other", r#"{"n":1}"#);
    let strict = format!("{BRIDGE} --to-topic out --group g -s row.tw -s other.tw -t Row -t Other");
    let difference = "id: expected u32, found u16";
    run(&site, &strict, 3, &["offset 1", difference, "--dead-letter", "out=1"]);
    assert_eq!(
        run(&site, "sub --bus BUS --topic in -s row.tw -t Row", 3, &[difference]),
        rows(0..1)
    );
    run(&site, &format!("{strict} --dead-letter dead"), 0, &["in=2 out=1 replayed=0 dead=1"]);
    assert_eq!(read(&site, "out", ""), rows(0..1) + "{\"n\":1}\n");

    let mut letter = values(&read(&site, "dead", "--dead-letters")).remove(0);
    assert!(letter["reason"].take().as_str().unwrap().contains(difference));
    let origin = json!({ "reason": null, "topic": "in", "group": "g", "partition": 0, "offset": 1, "attempts": 1, "key": "1", "rows": values(&rows(1..2)) });
    assert_eq!(letter, origin);

    run(
        &site,
        "bridge --from BUS --from-topic dead --to BUS --to-topic in --group g --send-back --until-idle 0",
        0,
        &[],
    );
    run(&site, &format!("{strict} --migrate"), 0, &["in=1 out=1"]);
    assert_eq!(rows_of(&site.dump("out")[2].payload), [row(1)]);
    assert_eq!(values(&read(&site, "out", "--meta"))[2]["headers"], json!([]));

    // With no -t, each name is migrated to the version of -s, and other names pass.
    run(
        &site,
        &format!("{BRIDGE} --to-topic all --group all -s row.tw --migrate"),
        0,
        &["in=4 out=4"],
    );
    assert_eq!(rows_of(&site.dump("all")[1].payload), [row(1)]);
    assert_eq!(
        read(&site, "in", "--group s -s row.tw -t Row --migrate --dead-letter dead"),
        rows(0..2) + &rows(1..2)
    );
}

/// Asking the bus again for each of so many would outlast the test's patience.
#[test]
fn dead_letters_of_an_unknown_type_are_shown_without_a_wait_for_each() {
    let site = Site::sqlite();
    fs::write(site.path("other.tw"), "tuple Other { n: u8 }").unwrap();
    Process::start(&site, "pack -s row.tw -t Row -o rows.bin").feed(rows(0..8000)).ends(0, &[]);
    publish(&site, "rows.bin", "");
    run(
        &site,
        &format!("{BRIDGE} --to-topic out --group g -s other.tw -t Other --dead-letter dead"),
        0,
        &[],
    );
    let line = "sub --bus BUS --topic dead --dead-letters --until-idle 0";
    let shown = run(&site, line, 0, &["`tuplewire.schemas` has no schema"]);
    assert_eq!(shown.matches(r#""rows":null"#).count(), 8000);
    read(&site, "in", "--group s --dead-letter again");
    assert_eq!(site.dump("again").len(), 8000);
}

#[test]
fn a_dead_letter_that_is_no_blob_can_be_taken_out_as_it_is() {
    let site = Site::sqlite();
    let bus = Bus::open_with(site.address(), &Settings::new()).unwrap();
    let publisher = bus.publisher("in", PublisherOptions::new()).unwrap();
    publisher.send(Message::new("not a blob")).and_then(|()| publisher.commit()).unwrap();
    run(&site, &format!("{BRIDGE} --to-topic out --group g --dead-letter dead"), 0, &["dead=1"]);
    run(&site, "sub --bus BUS --topic dead --raw", 1, &["with --dead-letters"]);
    assert_eq!(read(&site, "dead", "--raw --dead-letters"), "not a blob\n");
    run(&site, "sub --bus BUS --topic in --raw --dead-letters", 1, &["expected a dead letter"]);
}

#[test]
fn retention_for_a_whole_file_is_warned_of_and_that_for_one_topic_is_not() {
    let site = Site::sqlite();
    for (key, warns) in [("retention.messages.in", false), ("retention.messages", true)] {
        fs::write(site.path("keep"), format!("{key} = 2")).unwrap();
        let mut publisher =
            Process::start(&site, "pub --bus BUS --topic in -s row.tw -t Row --settings keep");
        publisher.feed(rows(0..5)).ends(0, &[]);
        let warnings = publisher.log().matches("every topic of this file").count();
        assert_eq!((warnings, read(&site, "in", "")), (warns.into(), rows(3..5)));
    }
}

#[test]
fn the_retry_delay_holds_the_next_attempt_back() {
    let site = Site::sqlite();
    publish(&site, "-s row.tw -t Row", &rows(0..2));
    let worker =
        r#"sh -c 'while read -r row; do case $row in *:1,*) exit 1; esac; printf "\0"; done'"#;
    let flags = "--dead-letter dead --max-attempts 2 --retry-delay 1000 --report-every 0.02";
    let mut bridge =
        Process::start(&site, &format!("{BRIDGE} --to-topic out --group g {flags} -- {worker}"));
    // Five times as long as the default delay.
    bridge.wait_until("it has waited", |bridge| {
        bridge.log().matches("replayed=1 dead=0 pending=1").count() > 25
    });
}

#[test]
fn filters_and_routes_go_by_a_field() {
    let site = Site::sqlite();
    fs::write(site.path("tagged.tw"), "tuple Tagged { id: u8, tags: map<string, string> }")
        .unwrap();
    let tagged = |id, tag| format!("{{\"id\":{id},\"tags\":{{\"a=b\":\"{tag}\"}}}}\n");
    let input = [tagged(0, "x"), tagged(1, "y"), tagged(2, "z"), tagged(3, "x"), tagged(4, "x")];
    publish(&site, "-s tagged.tw -t Tagged --batch 5", &input.concat());
    let flags = r#"--filter 'tags["a=b"]=x' --filter 'tags["a=b"]=y' --filter id!=3 --route-by id --route 4=fours"#;
    run(&site, &format!("{BRIDGE} --to-topic out --group g {flags}"), 0, &[]);
    assert_eq!(
        (read(&site, "out", ""), read(&site, "fours", "")),
        (input[..2].concat(), input[4].clone())
    );
}

#[test]
fn parallel_workers_in_any_language_give_another_type() {
    let site = Site::sqlite();
    fs::write(site.path("seen.tw"), "tuple Seen { mode: string }").unwrap();
    publish(&site, "-s row.tw -t Row", &rows(0..6));
    let worker =
        r#"sh -c 'while read -r _; do printf "{\"mode\":\"$TUPLEWIRE_BATCH_MODE\"}\n\0"; done'"#;
    let mut bridge = Process::start(
        &site,
        &format!(
            "{BRIDGE} -v --to-topic out --group g -s seen.tw --out-type Seen --workers 3 -- {worker}"
        ),
    );
    bridge.ends(0, &["in=6 out=6"]);
    assert_eq!(bridge.log().matches("started worker").count(), 3);
    assert_eq!(read(&site, "out", ""), "{\"mode\":\"single\"}\n".repeat(6));
}

#[test]
fn parallel_workers_keep_the_order_of_a_key() {
    let site = Site::sqlite();
    publish(&site, "-s row.tw -t Row --key text", &rows(0..1000));
    let worker = r#"sh -c 'while read -r row; do printf "%s\n\0" "$row"; done'"#;
    run(&site, &format!("{BRIDGE} --to-topic out --group g --workers 4 -- {worker}"), 0, &[]);
    assert!(read(&site, "out", "") == rows(0..1000));
}

#[test]
fn a_listing_creates_no_file_and_a_bad_place_or_port_is_refused() {
    let site = Site::sqlite();
    for command in
        ["topics", "groups", "purge --topic in --yes", "seek --topic in --group g --to 0"]
    {
        run(&site, &format!("bus {command} --bus missing.db"), 1, &["cannot read missing.db"]);
    }
    for place in ["soon", "2026-01-31T08:00:00", "1:", "1.5"] {
        run(&site, &format!("sub --bus missing.db --topic in --start {place}"), 2, &["`latest`"]);
    }
    let bridge = "bridge --from missing.db --from-topic a --to missing.db --to-topic b --group g";
    run(&site, &format!("{bridge} --metrics 9100"), 2, &["--metrics"]);
    assert!(!site.path("missing.db").exists());
    for (flags, needs) in [
        ("--in-format json", "one -t"),
        ("--in-format json -s row.tw -t Row --migrate", "--in-format blob"),
        ("--zone Z", "--in-format json"),
        ("--ignore-unknown", "--migrate"),
        ("--quote-64", "--out-format json"),
    ] {
        run(&site, &format!("{bridge} {flags}"), 2, &[needs]);
    }
}

#[test]
fn after_a_clean_exit_the_file_alone_holds_every_row() {
    let site = Site::sqlite();
    let bridge = format!("{BRIDGE} --to-topic out --group g --dead-letter dead");
    for round in 0..5 {
        publish(&site, "-s row.tw -t Row", &rows(round..round + 1));
        for line in ["--version", &bridge, "sub --bus BUS --topic out --group g --until-idle 0"] {
            run(&site, line, 0, &[]);
            assert!(!fs::exists(site.address() + "-wal").unwrap(), "{line}");
        }
    }
    assert_eq!(site.dump("out").len(), 5);
}

#[test]
fn mistakes_are_refused_before_anything_is_read() {
    let site = Site::sqlite();
    publish(&site, "-s row.tw -t Row", &rows(0..1));
    let bridge = format!("{BRIDGE} --group g -s row.tw -t Row --to-topic");
    for (line, status, word) in [
        (format!("{bridge} in"), 2, "into itself"),
        (format!("{bridge} out --route-by id --route 1=in"), 2, "into itself"),
        (format!("{bridge} 'o t'"), 2, "topic name"),
        (format!("{bridge} out --filter idd=1"), 2, "--filter"),
        (format!("{bridge} out --filter id=one"), 2, "expected a value of u32"),
        (format!("{bridge} out --filter text==a"), 2, "one `=`"),
        (format!("{bridge} out --route-by id --route x=out"), 2, "--route"),
        (format!("{bridge} out --route-by id --route 1=a --route 1=b"), 2, "both `a` and `b`"),
        (format!("{bridge} out --batch-size 5"), 2, "<WORKER>"),
        (format!("{bridge} out --protocol frames"), 2, "<WORKER>"),
        ("pub --bus 127.0.0.1:1 --topic in".into(), 2, "`nats://` or `kafka://`"),
        ("sub --bus absent.db --topic in".into(), 1, "cannot read absent.db"),
        ("sub --bus BUS --topic inn --until-idle 0".into(), 0, "has no topic `inn`"),
        ("sub --bus BUS --topic on --group g --until-idle 0".into(), 0, "has no topic `on`"),
        (format!("{bridge} out --filter id"), 2, "PATH=VALUE"),
        (format!("{bridge} out --dead-letter in"), 2, "must differ"),
        (format!("{bridge} out --dead-letter out"), 2, "must differ"),
        (format!("{bridge} out --dead-letter dead --route-by id --route 0=dead"), 2, "must differ"),
        ("sub --bus localhost:42222x --topic in".into(), 2, "no such file"),
        ("sub --bus nats:localhost --topic in --group g".into(), 2, "no such file"),
        (format!("{bridge} out --message-timeout NaN"), 2, "seconds"),
        (format!("{bridge} out --from-settings absent"), 2, "absent"),
        (format!("{bridge} out --dead-letter dead -- ./absent"), 1, "cannot run the worker"),
        ("pub --bus BUS --topic in -s row.tw -t Row --key idd".into(), 2, "--key"),
        ("sub --bus BUS --topic in --dead-letter dead".into(), 2, "--group"),
        ("sub --bus row.tw --topic in".into(), 1, "not a database"),
        ("sub --bus BUS --topic in --dead-letters".into(), 1, "expected a dead letter"),
    ] {
        assert_eq!(run(&site, &line, status, &[word]), "", "{line}");
    }
    assert_eq!(
        (site.committed("in", "g"), site.dump("out").len(), site.dump("dead").len()),
        (0, 0, 0)
    );
    assert!(!site.path("localhost:42222x").exists() && !site.path("nats:localhost").exists());
}
