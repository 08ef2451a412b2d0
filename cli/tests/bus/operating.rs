//! What an operator sees and does, on every transport.

use std::fs;

use serde_json::{Value, json};
use tuplewire::{Nanos, Timestamp};
use tuplewire_bus::{Bus, Message, PublisherOptions, Settings};
use tuplewire_testkit::{Kind, Route, Site, eventually};

use crate::process::{Process, lines, row};

pub fn rows(ids: std::ops::Range<usize>) -> String {
    lines(&ids.map(row).collect::<Vec<_>>())
}

#[track_caller]
pub fn run(site: &Site, line: &str, status: i32, words: &[&str]) -> String {
    Process::start(site, line).ends(status, words)
}

#[track_caller]
pub fn publish(site: &Site, topic: &str, flags: &str, input: &str) {
    Process::start(site, &format!("pub --bus BUS --topic {topic} {flags}"))
        .feed(input)
        .ends(0, &[]);
}

/// Publishes messages as another client would, with no look at them.
pub fn publish_plain(site: &Site, topic: &str, messages: impl IntoIterator<Item = Message>) {
    let bus = Bus::open_with(site.address(), &Settings::new()).unwrap();
    let publisher = bus.publisher(topic, PublisherOptions::new()).unwrap();
    messages.into_iter().for_each(|message| publisher.send(message).unwrap());
    publisher.commit().unwrap();
}

pub fn values(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn a_group_is_listed_moved_overtaken_and_deleted(site: &mut Site) {
    let (Route { source: topic, group, .. }, zero) = (Route::on(site), site.first_offset());
    publish(site, &topic, "-s row.tw -t Row", &rows(0..10));
    let on_topic = format!("--bus BUS --topic {topic}");
    let on_group = format!("{on_topic} --group {group}");
    let sub = format!("sub {on_group} --offset-store offsets --count 2");
    assert_eq!(run(site, &format!("{sub} --start -4"), 0, &[]), rows(6..8));
    let expected =
        json!({ "group": group, "topic": topic, "partition": 0, "position": zero + 8, "lag": 2 });
    assert_eq!(values(&run(site, &format!("bus groups {on_topic} --json"), 0, &[])), [expected]);

    // Without the store, a seek back has no effect, and the reader says why.
    run(site, &format!("bus seek {on_group} --to {}", zero + 1), 0, &[]);
    let both = format!("position is {} and the broker's is {}", zero + 8, zero + 1);
    assert_eq!(run(site, &sub, 0, &[&both]), rows(8..10));
    run(site, &format!("bus seek {on_group} --to -9 --offset-store offsets"), 0, &[]);
    assert_eq!(run(site, &sub, 0, &[]), rows(1..3));

    let purge = format!("bus purge {on_topic} --before -5");
    let preview = run(site, &purge, 0, &["--yes"]);
    assert!(preview.contains("would remove 5 messages") && preview.contains(&group), "{preview}");
    assert_eq!(site.dump(&topic).len(), 10);
    run(site, &format!("{purge} --yes"), 0, &["bus seek"]);
    site.reserve();
    let expected = json!({ "topic": topic, "partition": 0, "first": zero + 5, "next": zero + 10 });
    assert!(values(&run(site, "bus topics --bus BUS --json", 0, &[])).contains(&expected));
    run(site, &sub, 1, &["retention overtook", "bus seek"]);

    run(site, &format!("bus delete-group {on_group} --offset-store offsets"), 0, &[]);
    let table = run(site, &format!("bus groups {on_topic}"), 0, &[]);
    assert_eq!(table, "GROUP  TOPIC  PARTITION  POSITION  LAG\n");
    assert_eq!(run(site, &sub, 0, &[]), rows(5..7));

    // The store is cleared even if the topic is gone.
    site.delete(&topic);
    publish(site, &site.name("other"), "-s row.tw -t Row", &rows(0..1));
    run(site, &format!("bus delete-group {on_group} --offset-store offsets"), 0, &[]);
    publish(site, &topic, "-s row.tw -t Row", &rows(20..22));
    assert_eq!(run(site, &sub, 0, &[]), rows(20..22));
}

pub fn a_seek_says_what_it_skips_or_replays_and_schemas_are_listed(site: &mut Site) {
    let (Route { source: topic, group, .. }, zero) = (Route::on(site), site.first_offset());
    publish(site, &topic, "-s row.tw -t Row", &rows(0..10));
    let seek = |flags: &str| {
        let line = format!("bus seek --bus BUS --topic {topic} --group {group} {flags}");
        run(site, &line, 0, &[]).replace(&format!("partition 0: group `{group}` "), "")
    };
    let (one, seven, end) = (zero + 1, zero + 7, zero + 10);
    assert_eq!(seek("--to -3"), format!("is at offset {seven}; it skips 7 messages\n"));
    assert_eq!(
        seek("--to latest --dry-run"),
        format!("would be at offset {end}; it is at {seven}, and would skip 3 messages\n")
    );
    assert_eq!(
        seek("--to -9"),
        format!("is at offset {one}; it was at {seven}, and replays 6 messages\n")
    );
    run(site, &format!("bus purge --bus BUS --topic {topic} --before -4 --yes"), 0, &[]);
    let removed = format!("offsets {one} to {} were removed before it read them", zero + 5);
    assert_eq!(
        seek("--to -3"),
        format!("is at offset {seven}; it was at {one}, and skips 1 message\n  {removed}\n")
    );

    let name = site.name("Listed");
    for field in ["a", "b", "a"] {
        let schema =
            format!("namespace {}; tuple Listed {{ {field}: u8 }}", name.replace(".Listed", ""));
        fs::write(site.path("listed.tw"), schema).unwrap();
        publish(site, &topic, "-s listed.tw -t Listed", &format!(r#"{{"{field}":1}}"#));
    }
    let mut listed = values(&run(site, "bus schemas --bus BUS --json", 0, &[]));
    listed.retain(|row| row["type"] == name);
    let [older, newer] = &listed[..] else { panic!("{listed:?}") };
    let time =
        |row: &Value| row["announced"].as_str().unwrap().parse::<Timestamp<Nanos>>().unwrap();
    assert!(older["fingerprint"] != newer["fingerprint"] && time(older) <= time(newer));
}

pub fn dead_letters_outlast_the_general_retention_and_creations_are_logged(site: &mut Site) {
    let Route { source, group, dead, .. } = Route::on(site);
    // Its topics are there before their first message, so that no reader creates them.
    let (early, sink) = (site.name("early"), site.name("sink"));
    let idle = format!(
        "bridge --from BUS --from-topic {source} --to BUS --to-topic {sink} --group {early} \
         --dead-letter {early} --until-idle 2"
    );
    run(site, &idle, 0, &[&format!("created topic `{early}`"), &format!("created topic `{sink}`")]);

    publish_plain(site, &source, (0..20).map(|_| Message::new("no blob")));
    publish(site, &source, "-s row.tw -t Row", &rows(0..1));
    let (capped, is_kafka) = (site.name("capped"), site.kind() == Kind::Kafka);
    let (key, own) = if is_kafka { ("retention.ms", 7_200_000) } else { ("retention.messages", 7) };
    let general = if is_kafka { 3_600_000 } else { 5 };
    fs::write(site.path("keep"), format!("{key} = {general}\n{key}.{capped} = {own}")).unwrap();
    let bridge = |dead: &str, words: &[&str]| {
        let line = format!(
            "bridge --from BUS --from-settings keep --from-topic {source} --to out.db --to-topic out \
             --group {group}.{dead} --dead-letter {dead} --offset-store offsets --until-idle 0"
        );
        run(site, &line, 0, words);
        match is_kafka {
            true => site.topic_settings(dead)[key].parse().unwrap(),
            false => i64::try_from(site.dump(dead).len()).unwrap(),
        }
    };
    let of_dead = format!("created topic `{dead}`");
    let created = [
        &*of_dead,
        "created topic `out`",
        "created the bus file out.db",
        "created the offset store",
    ];
    assert_eq!(bridge(&dead, &created), if is_kafka { -1 } else { 20 });
    assert_eq!(bridge(&capped, &[]), own);
}

pub fn reserved_topics_are_not_written(site: &mut Site) {
    let Route { source, group, .. } = Route::on(site);
    publish(site, &source, "-s row.tw -t Row", &rows(0..1));
    let bridge = format!(
        "bridge --from BUS --from-topic {source} --group {group} -s row.tw -t Row --until-idle 0 --to BUS"
    );
    for line in [
        "pub --bus BUS -s row.tw -t Row --topic tuplewire.positions.x".to_owned(),
        "pub --bus BUS -s row.tw -t Row --topic tuplewire.schemas".to_owned(),
        format!("{bridge} --to-topic tuplewire.x"),
        format!("{bridge} --to-topic {source}.out --dead-letter tuplewire.x"),
        format!("{bridge} --to-topic {source}.out --route-by id --route 0=tuplewire.x"),
    ] {
        run(site, &line, 2, &["is reserved"]);
    }
    let reader = format!("sub --bus BUS --topic tuplewire.x --group {group} --until-idle 0");
    run(site, &reader, 2, &["there is no topic"]);
}

#[test]
fn a_mistyped_address_becomes_no_file_and_is_not_echoed() {
    let site = Site::sqlite();
    publish(&site, "in", "-s row.tw -t Row", &rows(0..1));
    let bridge = "bridge --from BUS --from-topic in --to-topic out --group g --until-idle 0 --to";
    for address in [
        "127.0.0.1",
        "LocalHost",
        "127.0.0.1:1,",
        "app:hunter2@127.0.0.1",
        "app:hunter2@127.0.0.1:1/",
        "app:hunter2@nats://127.0.0.1:1",
    ] {
        for command in [bridge, "pub --topic in --bus", "bus topics --bus"] {
            let mut process = Process::start(&site, &format!("{command} {address}"));
            process.ends(2, &["`nats://` or `kafka://`"]);
            assert!(!process.log().contains("hunter2") && !site.path(address).exists());
        }
    }
    // A folder makes it a file, which can then be named without one.
    run(&site, &format!("{bridge} ./a@b"), 0, &["out=1"]);
    assert_eq!(run(&site, "sub --bus a@b --topic out --count 1", 0, &[]), rows(0..1));
}

pub fn a_mixed_topic_is_read_by_type_past_bad_messages_and_into_a_file(site: &mut Site) {
    let topic = site.name("in");
    fs::write(site.path("other.tw"), "namespace x; tuple NoRow { id: u32 }").unwrap();
    publish(site, &topic, "-s row.tw -t Row", &rows(0..2));
    publish(site, &topic, "-s other.tw -t NoRow", "{\"id\":7}");
    publish_plain(site, &topic, [Message::new("no blob")]);
    publish(site, &topic, "-s row.tw -t Row", &rows(2..3));
    let sub = format!("sub --bus BUS --topic {topic} --until-idle 0");
    let bad = format!("offset {}", site.first_offset() + 3);
    assert_eq!(run(site, &format!("{sub} --only Row"), 1, &[&bad]), rows(0..2));
    let typed = format!("{sub} --only Row -s row.tw -t Row --skip-bad");
    assert_eq!(run(site, &typed, 0, &["skipping", &bad]), rows(0..3));
    assert_eq!(run(site, &format!("{sub} --only Rwo --skip-bad"), 0, &["matched no message"]), "");

    let found = values(&run(site, &format!("{sub} --only NoRow --skip-bad --meta"), 0, &[]));
    assert_eq!((found.len(), &found[0]["type"]), (1, &json!("x.NoRow")));
    let from_then = format!("{sub} --start {} --count 1", found[0]["time"]);
    assert_eq!(run(site, &from_then, 0, &[]), "{\"id\":7}\n");

    let raw = Process::start(site, &format!("{sub} --raw --embed-schema --skip-bad")).exits(0, &[]);
    fs::write(site.path("all.bin"), raw).unwrap();
    assert_eq!(
        run(site, "unpack all.bin", 0, &[]),
        format!("{}{{\"id\":7}}\n{}", rows(0..2), rows(2..3))
    );
}

pub fn a_bridge_serves_metrics_holds_its_group_and_has_a_standby(site: &mut Site) {
    let (Route { source, group, dead, .. }, mut sink) = (Route::on(site), Site::sqlite());
    publish(site, &source, "-s row.tw -t Row", &rows(0..5));
    publish_plain(site, &source, [Message::new("no blob")]);
    fs::write(site.path("quick"), "timeout.ms = 100").unwrap();
    let line = format!(
        "bridge --from BUS --from-topic {source} --to {:?} --to-settings quick --to-topic out --group {group} --dead-letter {dead}",
        sink.address()
    );
    let mut bridge = Process::start(site, &format!("{line} --metrics 127.0.0.1:0"));
    bridge.shows(&[
        "in_messages_total 6",
        "out_messages_total 5",
        "dead_messages_total 1",
        "lag_messages 0",
        "read_to_commit_seconds_count 6",
        r#"retries_total{side="sink"} 0"#,
    ]);
    assert!(bridge.get("/").starts_with("HTTP/1.0 404"));

    sink.go_down();
    publish(site, &source, "-s row.tw -t Row", &rows(5..6));
    bridge.shows(&[r#"outage{side="sink"} 1"#, r#"outage{side="source"} 0"#, "pending_messages 1"]);
    sink.come_back();
    bridge.shows(&[r#"outage{side="sink"} 0"#, "read_to_commit_seconds_count 7"]);
    assert!(!bridge.get("/metrics").contains(r#"retries_total{side="sink"} 0"#));

    let seek = format!("bus seek --bus BUS --topic {source} --group {group} --to earliest");
    run(site, &seek, 1, &["is running"]);
    // The members of a NATS group share its messages, so none stands by.
    if site.kind() != Kind::Nats {
        let second = Process::start(site, &line);
        let count = || (bridge.log() + &second.log()).matches("standing by").count();
        eventually("one stands by", || count() > 0);
        std::thread::sleep(std::time::Duration::from_millis(300));
        assert_eq!(count(), 1);
    }
}
