//! What an operator sees and does, on every transport.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};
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

fn get(address: &str, path: &str) -> String {
    let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    answer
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
    let log = bridge.wait_until("it listens", |bridge| bridge.log().contains("/metrics")).log();
    let address = log.split_once("http://").unwrap().1.split_once('/').unwrap().0;
    let shows = |lines: &[&str]| {
        eventually(&format!("the metrics have {lines:?}"), || {
            let text = get(address, "/metrics");
            lines.iter().all(|line| text.contains(&format!("\ntuplewire_{line}\n")))
        });
    };
    shows(&[
        "in_messages_total 6",
        "out_messages_total 5",
        "dead_messages_total 1",
        "lag_messages 0",
        "read_to_commit_seconds_count 6",
        r#"retries_total{side="sink"} 0"#,
    ]);
    assert!(get(address, "/").starts_with("HTTP/1.0 404"));

    sink.go_down();
    publish(site, &source, "-s row.tw -t Row", &rows(5..6));
    shows(&[r#"outage{side="sink"} 1"#, r#"outage{side="source"} 0"#, "pending_messages 1"]);
    sink.come_back();
    shows(&[r#"outage{side="sink"} 0"#, "read_to_commit_seconds_count 7"]);
    assert!(!get(address, "/metrics").contains(r#"retries_total{side="sink"} 0"#));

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
