//! Messages that are no blobs: `--payloads`, and dead letters of JSON.

use std::fs;

use serde_json::json;
use tuplewire_bus::Message;
use tuplewire_testkit::Site;

use crate::operating::{publish, publish_plain, rows, run, values};
use crate::process::Process;

const SUB: &str = "sub --bus BUS --until-idle 0 --topic";

#[test]
fn lines_are_stored_and_shown_as_they_are_with_keys_and_tombstones() {
    let site = Site::sqlite();
    let lines = b"<a> b \n\n\xff\0\r\nBZh";
    Process::start(&site, "pub --bus BUS --topic in --payloads").feed(lines).ends(0, &[]);
    let keyed = "--payloads --key-separator :: --header a=b";
    publish(&site, "in", keyed, "k::{\"a\"::1}\n::x\nk::\n");
    publish(&site, "in", &format!("{keyed} --tombstones"), "k::\n");
    let shown = Process::start(&site, &format!("{SUB} in --payloads")).exits(0, &[]);
    assert_eq!(shown, b"<a> b \n\n\xff\0\nBZh\n{\"a\"::1}\nx\n\n");

    let found = values(&run(&site, &format!("{SUB} in --payloads --meta --start 2"), 0, &[]));
    let brief: Vec<_> = found.iter().map(|it| json!([it["key"], it["payload"]])).collect();
    let expected = json!([
        [null, [255, 0]],
        [null, "BZh"],
        ["k", "{\"a\"::1}"],
        [null, "x"],
        ["k", ""],
        ["k", null]
    ]);
    assert_eq!(json!(brief), expected);
    assert_eq!((&found[5]["offset"], &found[5]["headers"]), (&json!(7), &json!([["a", "b"]])));
}

#[test]
fn lines_are_read_however_they_were_saved_and_mistakes_are_named() {
    let site = Site::sqlite();
    let text = "\u{feff}é\r\nb\r\n";
    let line = "pub --bus BUS --topic in --payloads";
    for saved in [text.into(), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()] {
        Process::start(&site, line).feed(saved).ends(0, &[]);
    }
    assert_eq!(run(&site, &format!("{SUB} in --payloads"), 0, &[]), "é\nb\né\nb\n");
    for (flags, input, status, words) in [
        ("--key-separator =", &b"a=1\nb\n"[..], 1, &["line 2", "the first row is stored"][..]),
        ("--key-separator = --tombstones", b"=\n", 1, &["a tombstone's key"]),
        ("", b"\x1f\x8b\x08", 1, &["gzip"]),
        ("", b"\xf7T\x01", 1, &["found tuplewire blobs"]),
        ("--tombstones", b"", 2, &["--key-separator"]),
        ("-s row.tw -t Row", b"", 2, &["--payloads"]),
        ("--zone Z", b"", 2, &["--payloads"]),
    ] {
        Process::start(&site, &format!("{line} {flags}")).feed(input).ends(status, words);
    }
}

fn bridge(from: &str, to: &str, flags: &str) -> String {
    format!(
        "bridge --from BUS --from-topic {from} --to BUS --to-topic {to} --group {to} --until-idle 0 {flags}"
    )
}

#[test]
fn a_letter_goes_back_only_to_its_own_topic_unless_any_will_do() {
    let site = Site::sqlite();
    fs::write(site.path("other.tw"), "tuple Other { n: u8 }").unwrap();
    for (topic, ids) in [("refunds", 0..2), ("payments", 2..3)] {
        publish(&site, topic, "-s row.tw -t Row", &rows(ids));
        run(&site, &bridge(topic, "out", "-s other.tw -t Other --dead-letter dead"), 0, &[]);
    }
    let both = "expected a dead letter from `payments`, found one from `refunds`";
    run(&site, &bridge("dead", "payments", "--send-back"), 1, &[both, "--any-origin"]);
    assert_eq!(site.dump("payments").len(), 1);

    // Letters that are set aside once more still know their origin.
    run(&site, &bridge("dead", "payments", "--send-back --dead-letter rest"), 0, &[]);
    run(&site, &bridge("rest", "refunds", "--send-back"), 0, &[]);
    run(&site, &bridge("dead", "all", "--send-back --any-origin"), 0, &[]);
    let read = |topic| run(&site, &format!("{SUB} {topic}"), 0, &[]);
    let expected = [rows(2..3).repeat(2), rows(0..2).repeat(2), rows(0..3)];
    assert_eq!(["payments", "refunds", "all"].map(read), expected);
}

#[test]
fn letters_of_json_are_shown_kept_apart_and_sent_back_unchanged() {
    let site = Site::sqlite();
    let texts = ["{\n\t\"id\":12345678901234567890123}", "7", "8", "{\"id\":"];
    publish_plain(&site, "json", texts.map(Message::new));
    let pack = "--in-format json -s row.tw -t Row --dead-letter dead";
    run(&site, &bridge("json", "out", pack), 0, &["dead=4"]);
    run(&site, &bridge("dead", "json", "--send-back"), 0, &["out=4"]);
    let stored = site.dump("json").into_iter().map(|stored| stored.payload);
    assert!(stored.skip(4).eq(texts.map(str::as_bytes)));

    let shown = run(&site, &format!("{SUB} dead --dead-letters"), 0, &[]);
    assert!(shown.contains("\"rows\":[{\"id\":12345678901234567890123}]}\n"), "{shown}");
    assert!(shown.ends_with("\"payload\":\"{\\\"id\\\":\",\"rows\":null}\n"), "{shown}");
    let raw = run(&site, &format!("{SUB} dead --dead-letters --raw"), 0, &[]);
    assert_eq!(raw, texts.join("\n") + "\n");
}
