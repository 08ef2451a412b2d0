//! `inspect`.

use crate::harness::{Scratch, assert_has};

const SCHEMA: &str =
    "tuple T { n: u16, s: string?, l: list<string>, e: E }\nenum E { none, some: bool }";
const VALUE: &str = r#"{"n": 258, "s": "hi", "l": ["a", "b"], "e": {"some": true}}"#;

fn packed(value: &str, flags: &str) -> (Scratch, Vec<u8>) {
    let scratch = Scratch::new();
    let blobs =
        scratch.write("t.tw", SCHEMA).pipe(&format!("pack -s t.tw -t T {flags}"), value).bytes();
    (scratch, blobs)
}

/// Returns the lines with one space between their words.
fn squeezed(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

/// Returns the byte that the mark points at, and the message beside it.
fn marked(dump: &str) -> (&str, &str) {
    let lines: Vec<_> = dump.lines().collect();
    let row = lines.iter().position(|line| line.contains("^^ ")).expect(dump);
    let (indent, message) = lines[row].split_once("^^ ").unwrap();
    (lines[row - 1].get(indent.len()..indent.len() + 2).unwrap_or_default(), message)
}

#[test]
fn without_a_schema_only_headers_are_shown() {
    let (scratch, blobs) = packed(&VALUE.repeat(2), "--checksum");
    let fingerprint = scratch.run("schema fingerprint -s t.tw -t T").text();
    let rest = format!(
        "one value of fingerprint {}, body of 13 bytes, checksum good\n",
        fingerprint.trim_end()
    );
    assert_eq!(
        scratch.pipe("inspect", &blobs).text(),
        format!("blob 1 at byte 0: {rest}blob 2 at byte 33: {rest}")
    );
    let dump = scratch
        .pipe("inspect -s schemas", &blobs)
        .ends(3, &["no known schema", "first of 2 blobs"]);
    assert_eq!(dump.lines().count(), 2);
}

#[test]
fn each_byte_range_stands_beside_its_field_and_value() {
    let (scratch, blob) = packed(VALUE, "");
    let rows = [
        "16..18 02 01 n 258",
        "18..19 01 s (not null)",
        "19..21 68 69 s \"hi\"",
        "21..22 61 l[0] \"a\"",
        "22..23 62 l[1] \"b\"",
        "23..25 01 02 l (table of ends)",
        "25..26 01 e.some (variant)",
        "26..27 01 e.some true",
        "27..29 05 09 (table of ends)",
    ];
    assert_eq!(squeezed(&scratch.pipe("inspect -s t.tw", blob).text())[3..], rows);
}

#[test]
fn embedded_schemas_batches_and_checksums_are_shown() {
    let (scratch, blobs) = packed(&VALUE.repeat(2), "--embed-schema --batch 2 --checksum");
    let dump = squeezed(&scratch.pipe("inspect", blobs).text()).join("\n");
    assert_has(
        &dump,
        &[
            "the schema of T@",
            "\nenum E{none,some:bool}\n",
            "a batch of T@",
            "02 01 [1].n 258",
            "(checksum)",
        ],
    );
}

#[test]
fn control_characters_are_escaped_and_long_values_are_cut() {
    let value = VALUE
        .replace("hi", r"\u001b[2J\u009b\u007f\u202e\n")
        .replace("\"a\"", &format!("\"{}\"", "é".repeat(100_000)));
    let (scratch, blob) = packed(&value, "");
    let dump = scratch.pipe("inspect -s t.tw", blob).text();
    assert_has(&dump, &[r#""\u001b[2J\u{9b}\u{7f}\u{202e}\n""#, "éé…\n", "… 199968 more\n"]);
    assert!(dump.len() < 2000 && !dump.contains(|c: char| c.is_control() && c != '\n'), "{dump}");
}

#[test]
fn a_bad_body_is_marked_and_the_next_blob_is_shown() {
    let (scratch, mut blobs) = packed(&VALUE.repeat(3), "");
    blobs[29 + 26] = 7;
    let dump = scratch.pipe("inspect -s t.tw", blobs).ends(1, &["record 2, byte 55: T.e.some: "]);
    let (byte, message) = marked(&dump);
    assert!(byte == "07" && message.starts_with("e.some: "), "{dump}");
    assert_has(&dump, &["blob 3 at byte 58"]);
}

#[test]
fn a_bad_frame_is_marked() {
    let (scratch, blobs) = packed(&VALUE.repeat(2), "--checksum");
    let changed = |at: usize, byte| [&blobs[..at], &[byte], &blobs[at + 1..]].concat();
    let stored = format!("{:02x}", blobs[62]);
    let cases = [
        (changed(33 + 2, 9), "09", "expected format version 1"),
        (changed(33 + 16, 9), &stored, "checksum"),
        (blobs[..60].to_vec(), "", "truncated"),
    ];
    for (input, byte, cause) in cases {
        let dump = scratch.pipe("inspect -s t.tw", input).ends(1, &["record 2", cause]);
        assert_has(&dump, &["blob 2 at byte 33: refused"]);
        assert_eq!(marked(&dump).0, byte, "{dump}");
        assert_has(marked(&dump).1, &[cause]);
    }
}
