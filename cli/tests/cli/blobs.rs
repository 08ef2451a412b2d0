//! `pack`, `unpack`, `get`, `fold` and `unfold`.

use tuplewire::{BlobKind, stream};

use crate::harness::{ORDERS, Scratch, as_people_save, assert_has, json_values};

const PACK: &str = "pack -s schemas -t market.Order";
const FOLD: &str = "fold -s schemas --from Order --to Routed --field payload=Detail";
const UNFOLD: &str = "unfold -s schemas --from Routed --to Order --field payload=Detail";

/// Returns each blob's kind, whether it has a checksum, and its length.
fn frames(bytes: &[u8]) -> Vec<(BlobKind, bool, usize)> {
    let mut reader = stream::Reader::new(bytes);
    let mut next = || {
        reader
            .next_blob()
            .unwrap()
            .map(|blob| (blob.kind(), blob.has_checksum(), blob.as_bytes().len()))
    };
    std::iter::from_fn(&mut next).collect()
}

#[test]
fn a_value_has_the_bytes_of_the_format() {
    let scratch = Scratch::new();
    let fingerprint = scratch
        .write("p.tw", "tuple P { x: u16, s: string }")
        .run("schema fingerprint -s p.tw -t P")
        .text();
    let fingerprint = u64::from_str_radix(fingerprint.trim_end(), 16).unwrap().to_be_bytes();
    let blob = scratch.pipe("pack -s p.tw -t P", r#"{"s": "hi", "x": 258}"#).bytes();
    assert_eq!(blob, [b"\xf7T\x01\x00", &fingerprint[..], b"\x04\0\0\0\x02\x01hi"].concat());
}

#[test]
fn orders_come_back_under_every_framing() {
    use BlobKind::{Batch, Schema, Value};
    let cases: [(&str, &[BlobKind]); 5] = [
        ("", &[Value, Value, Value]),
        ("--checksum", &[Value, Value, Value]),
        ("--batch 2", &[Batch, Batch]),
        ("--batch 3 --embed-schema", &[Schema, Batch]),
        ("--batch 1 --embed-schema --checksum", &[Schema, Batch, Batch, Batch]),
    ];
    let scratch = Scratch::new();
    for (flags, kinds) in cases {
        let blobs = scratch.orders(flags);
        let found: Vec<_> =
            frames(&blobs).into_iter().map(|(kind, checksum, _)| (kind, checksum)).collect();
        let expected: Vec<_> =
            kinds.iter().map(|&kind| (kind, flags.contains("checksum"))).collect();
        assert_eq!(found, expected, "{flags}");
        for unpack in ["unpack -s schemas", "unpack -s schemas -t Order -"] {
            assert_eq!(scratch.pipe(unpack, &blobs).text(), scratch.text(ORDERS), "{flags}");
        }
    }
}

#[test]
fn an_embedded_schema_needs_no_file() {
    let scratch = Scratch::new();
    assert_eq!(
        scratch.pipe("unpack", scratch.orders("--embed-schema")).text(),
        scratch.text(ORDERS)
    );
    assert_eq!(
        scratch.pipe("get id", scratch.orders("--embed-schema")).text(),
        "1001\n1002\n1003\n"
    );
    scratch.pipe("unpack", scratch.orders("")).ends(3, &["no known schema has the fingerprint"]);
}

#[test]
fn an_empty_input_gives_an_empty_output() {
    let scratch = Scratch::new();
    for command in
        [PACK, &format!("{PACK} --batch 5"), "unpack", "inspect", "get -s schemas id", FOLD]
    {
        assert_eq!(scratch.run(command).bytes(), b"", "{command}");
    }
    assert_eq!(scratch.pipe(PACK, " [ ]\n").bytes(), b"");
}

#[test]
fn json_as_people_save_it_gives_the_same_blobs() {
    let scratch = Scratch::new();
    let (lines, expected) = (scratch.text(ORDERS), scratch.orders(""));
    let pretty = scratch.pipe("unpack -s schemas --pretty", &expected).text();
    assert_has(&pretty, &["{\n  \"id\": 1001,\n"]);
    let array = format!("[\n{}\n]\n", lines.trim_end().replace('\n', ",\n"));
    let forms = [
        ("pretty", pretty.into_bytes()),
        ("array", array.into_bytes()),
        ("one line", lines.replace('\n', "").into_bytes()),
    ];
    for (form, bytes) in as_people_save(&lines).into_iter().chain(forms) {
        scratch.write("my orders.json", bytes);
        assert_eq!(scratch.run(&format!("{PACK} 'my orders.json'")).bytes(), expected, "{form}");
    }
}

#[test]
fn a_bad_record_is_placed_and_those_before_it_are_written() {
    let scratch = Scratch::new();
    let orders = scratch.text(ORDERS);
    let input = format!("\n{}", orders.replace("\"qty\":200", "\"qty\":-200"));
    for flags in ["", "--batch 10"] {
        let run = scratch.pipe(&format!("{PACK} {flags}"), &input);
        run.ends(
            1,
            &["error: standard input: record 2, line 3, column ", "market.Order.lines[0].qty: "],
        );
        assert_eq!(
            scratch.pipe("unpack -s schemas", run.stdout).text().trim_end(),
            orders.lines().next().unwrap()
        );
    }
}

#[test]
fn a_bad_blob_is_placed_and_those_before_it_are_written() {
    let scratch = Scratch::new();
    let mut blobs = scratch.orders("");
    let at = blobs.windows(7).position(|window| window == b"CUP-250").unwrap();
    blobs[at] = 0xff;
    let place = format!("bad.bin: record 2, byte {at}: market.Order.lines[0].sku: ");
    let written =
        scratch.write("bad.bin", &blobs).run("unpack -s schemas bad.bin").ends(1, &[&place]);
    assert_eq!(
        written.lines().collect::<Vec<_>>(),
        scratch.text(ORDERS).lines().take(1).collect::<Vec<_>>()
    );

    scratch.run("get -s schemas lines[0].sku bad.bin").ends(1, &[&place]);
    // A path checks only the bytes on its way.
    assert_eq!(scratch.run("get -s schemas id bad.bin").text(), "1001\n1002\n1003\n");
}

#[test]
fn a_cut_stream_gives_its_whole_blobs_and_then_an_error() {
    let scratch = Scratch::new();
    let blobs = scratch.orders("");
    let first = frames(&blobs)[0].2;
    for (cut, whole) in [(1, 0), (15, 0), (first - 1, 0), (first + 1, 1), (blobs.len() - 1, 2)] {
        let written = scratch
            .pipe("unpack -s schemas", &blobs[..cut])
            .ends(1, &["truncated", &format!("byte {cut}")]);
        assert_eq!(written.lines().count(), whole);
    }
}

#[test]
fn json_options_change_only_what_they_name() {
    let scratch = Scratch::new();
    scratch.write("t.tw", "tuple T { big: u64, small: u32, at: timestamp<ms> }");
    let value =
        r#"{"big": 18446744073709551615, "small": 1, "at": "2026-03-02 09:30:00", "extra": [{}]}"#;
    scratch.pipe("pack -s t.tw -t T --ignore-unknown", value).ends(1, &["T.at", "hint: `--zone"]);
    scratch
        .pipe("pack -s t.tw -t T --zone Z", value)
        .ends(1, &["extra", "hint: `--ignore-unknown`"]);
    scratch.pipe("pack -s t.tw -t T --zone Paris", value).ends(2, &["--zone"]);
    let run = scratch.pipe("pack -s t.tw -t T --ignore-unknown --zone -05:00", value);
    run.ends(0, &["dropped: T.extra (1)"]);
    let blob = run.stdout;
    let back = |big| format!("{{\"big\":{big},\"small\":1,\"at\":\"2026-03-02T14:30:00.000Z\"}}\n");
    assert_eq!(scratch.pipe("unpack -s t.tw", &blob).text(), back("18446744073709551615"));
    assert_eq!(
        scratch.pipe("unpack -s t.tw --quote-64", &blob).text(),
        back("\"18446744073709551615\"")
    );
}

#[test]
fn checksums_are_checked_and_can_be_required() {
    let scratch = Scratch::new();
    let mut blobs = scratch.orders("--checksum");
    for command in ["unpack -s schemas", "get -s schemas id", "inspect", FOLD] {
        let command = format!("{command} --require-checksum");
        assert!(!scratch.pipe(&command, &blobs).bytes().is_empty());
        scratch.pipe(&command, scratch.orders("")).ends(1, &["a checksum is required"]);
    }
    blobs[16] ^= 1;
    assert_eq!(scratch.pipe("unpack -s schemas", &blobs).ends(1, &["record 1", "checksum"]), "");
}

#[test]
fn the_size_limit_holds_both_ways_and_splits_batches() {
    let scratch = Scratch::new();
    scratch.run(&format!("{PACK} {ORDERS} --max-body 64")).ends(1, &["record 1", "--max-body"]);
    scratch
        .pipe("unpack -s schemas --max-body 64", scratch.orders(""))
        .ends(1, &["the limit is 64"]);
    scratch.run("unpack --max-body 4GiB").ends(2, &["at most 4294967295 bytes"]);

    let blobs = scratch.orders("--batch 100 --max-body 256");
    assert_eq!(frames(&blobs).len(), 2);
    assert_eq!(
        scratch.pipe("unpack -s schemas --max-body 1KiB", blobs).text(),
        scratch.text(ORDERS)
    );
}

#[test]
fn deep_values_need_the_limit_raised_and_then_fit_the_stack() {
    let scratch = Scratch::new();
    scratch.write("n.tw", "tuple N { n: N? }");
    let nested = |levels| "{\"n\":".repeat(levels) + "null" + &"}".repeat(levels) + "\n";
    scratch.pipe("pack -s n.tw -t N", nested(100_000)).ends(1, &["--max-depth"]);
    let value = nested(30_000);
    let blob = scratch.pipe("pack -s n.tw -t N --max-depth 30000", &value).bytes();
    scratch.pipe("unpack -s n.tw", &blob).ends(1, &["--max-depth"]);
    assert!(scratch.pipe("unpack -s n.tw --max-depth 30000", &blob).text() == value);
}

#[test]
fn get_prints_one_line_for_each_value() {
    let scratch = Scratch::new();
    let cases = [
        ("customer.region", "\"emea\"\n\"emea\"\n\"apac\"\n"),
        ("lines[1].sku", "\"INK-BLUE\"\nnull\nnull\n"),
        ("'tags[\"channel\"]'", "\"web\"\nnull\n\"phone\"\n"),
        ("limit", "\"120.0000\"\nnull\nnull\n"),
        ("tags", "{\"channel\":\"web\",\"gift\":\"no\"}\n{}\n{\"channel\":\"phone\"}\n"),
        ("id --quote-64", "\"1001\"\n\"1002\"\n\"1003\"\n"),
    ];
    for (path, expected) in cases {
        for flags in ["", "--batch 2 --embed-schema"] {
            assert_eq!(
                scratch.pipe(&format!("get -s schemas {path}"), scratch.orders(flags)).text(),
                expected
            );
        }
    }
    scratch.run("get -s schemas -t Order customer.regoin").ends(2, &["did you mean `region`"]);
    scratch
        .pipe("get -s schemas customer.regoin", scratch.orders(""))
        .ends(2, &["did you mean `region`"]);
    scratch
        .pipe("get -s schemas -t Routed id", scratch.orders(""))
        .ends(3, &["expected market.Routed@"]);
}

#[test]
fn a_stream_of_several_types_is_read_by_fingerprint() {
    let scratch = Scratch::new();
    let orders = scratch.orders("");
    let mixed = [orders.clone(), scratch.pipe(FOLD, orders).bytes()].concat();
    assert_eq!(scratch.pipe("get -s schemas revision", &mixed).text(), "1\n1\n2\n1\n1\n2\n");
    let written = scratch.pipe("unpack -s schemas -t Order", &mixed).ends(3, &["record 4"]);
    assert_eq!(written, scratch.text(ORDERS));
}

#[test]
fn unfold_restores_the_bytes_that_fold_took() {
    let scratch = Scratch::new();
    for flags in ["", "--batch 2", "--checksum --embed-schema"] {
        let orders = scratch.orders(flags);
        let routed = scratch.pipe(FOLD, &orders).bytes();
        let values = json_values(&scratch.pipe("unpack -s schemas -t Routed", &routed).text());
        assert_eq!(values[2]["id"], 1003);
        assert!(values[2]["payload"].as_str().unwrap().starts_with("91QB"), "a blob in base64");
        assert_eq!(scratch.pipe(UNFOLD, routed).bytes(), orders);
    }
    scratch.run(&format!("un{FOLD}")).ends(2, &["the other way round"]);
}

#[test]
fn a_fold_that_does_not_fit_or_a_foreign_payload_is_refused() {
    let scratch = Scratch::new();
    scratch
        .run(&FOLD.replace("Detail", "Line"))
        .ends(2, &["`customer` of market.Order has no place"]);
    scratch.run(&FOLD.replace("payload=", "")).ends(2, &["as in `payload=Detail`"]);
    scratch
        .pipe(UNFOLD, scratch.orders("--embed-schema"))
        .ends(3, &["record 1", "expected market.Routed@", "found market.Order@"]);

    let routed = scratch.pipe(FOLD, scratch.orders("")).bytes();
    let payload = 1 + routed[1..].windows(4).position(|window| window == b"\xf7T\x01\0").unwrap();
    for (damaged, status, words) in [
        (payload + 4, 3, "expected market.Detail@"),
        (payload + 12, 1, "market.Routed.payload: truncated"),
    ] {
        let mut routed = routed.clone();
        routed[damaged] ^= 1;
        assert_eq!(scratch.pipe(UNFOLD, routed).ends(status, &[words]), "");
    }
}
