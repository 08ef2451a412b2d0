//! `@tag`, `@untagged` and `@positional`: their JSON, their rules, and changes to them.

use std::io::Read;

use tuplewire::{Compatibility, ErrorKind, Lock, Registry, Schema, json};

use crate::support::{Trickle, assert_fails, messages, named, pack, schema, to_json, try_pack};

const SHAPES: &str = r#"
    @tag("type") enum Inside { @was(trade) fill: Fill, ping, @other unknown }
    @tag("t", "d") enum Beside { count: u8, maybe: u8?, fill: Fill, ping }
    @untagged enum Any { flag: bool, number: f64, on, off, level: Level, inside: Inside }
    @untagged enum Outer { id: u64, rest: Rest }
    @untagged enum Rest { at: timestamp<ms>, many: list<Outer?> }
    @positional tuple Level { price: decimal<9,2>, size: u8 = 7, note: string? }
    tuple Fill { qty: u8, next: Inside? }"#;

/// Splits a table whose rows are `type | input | result`, and passes each with its schema.
fn for_rows(table: &str, check: impl Fn(&Schema, &str, &str)) {
    for row in table.trim().lines() {
        let [name, input, result] = row.trim().split(" | ").collect::<Vec<_>>().try_into().unwrap();
        check(&named(SHAPES, name), input, result);
    }
}

fn read_all(parser: &json::Parser, input: impl Read) -> Vec<u8> {
    let (mut reader, mut blobs) = (parser.reader(input), Vec::new());
    while reader.pack_next(&mut blobs).unwrap() {}
    blobs
}

#[test]
fn each_shape_is_read_and_written() {
    let table = r#"
        Inside | {"type":"fill","qty":1,"next":{"type":"ping"}} | =
        Inside | {"next": {"qty": 2, "type": "trade"}, "\u0074ype": "fill", "qty": 1} | {"type":"fill","qty":1,"next":{"type":"fill","qty":2,"next":null}}
        Beside | {"t":"count","d":3} | =
        Beside | {"d": {"qty": 1}, "t": "fill"} | {"t":"fill","d":{"qty":1,"next":null}}
        Beside | {"t":"maybe"} | {"t":"maybe","d":null}
        Beside | {"t":"ping","d":null} | {"t":"ping"}
        Any | true | =
        Any | 1.5 | =
        Any | "off" | =
        Any | ["1.50",2,"x"] | =
        Any | {"type":"ping"} | =
        Outer | [7,null,["2026-01-01T00:00:00.000Z"]] | =
        Level | [1] | ["1.00",7,null]"#;
    for_rows(table, |schema, input, output| {
        let blob = pack(schema, input);
        assert_eq!(to_json(schema, &blob), if output == "=" { input } else { output });
        // An array at the top is one value here, and a tag is found across reads.
        let twice = format!("{input}\n{input}");
        let streamed = read_all(&json::Parser::new(schema), Trickle(twice.as_bytes(), false));
        assert_eq!(streamed, blob.repeat(2), "{input}");
    });
}

#[test]
fn json_of_another_shape_is_refused_with_the_cause() {
    let table = r#"
        Inside | {"type":"fil"} | has no variant `fil`; did you mean `fill`?
        Inside | {"qty":1} | an object with no `type`
        Inside | {"type":3} | expected `type` to name a variant
        Inside | "ping" | an object in which `type` names the variant
        Inside | {"type":"fill","qty":1,"type":"fill"} | found it twice
        Inside | {"qty":1,"type":"fill","type":"ping"} | found it twice
        Inside | {"type":"ping","qty":1} | Inside.ping has no field `qty`
        Inside | {"qty":300,"type":"fill"} | column 8: Inside.fill.qty: expected u8
        Beside | {"t":"count"} | expected a payload of u8
        Beside | {"t":"ping","d":1} | name alone
        Beside | {"d":1,"t":"count","d":1} | found it twice
        Any | "1.5" | has no variant
        Outer | true | found a boolean; it takes a number or a string or an array
        Level | [] | expected 1 to 3 elements for Level, found 0
        Level | [1,2,"x",[4],5] | expected 1 to 3 elements for Level, found 5
        Level | {"price":1} | a positional tuple is an array
        Fill | [1] | `@positional`"#;
    for_rows(table, |schema, input, words| {
        assert_fails(try_pack(schema, input), ErrorKind::Value, words);
    });
}

#[test]
fn an_unknown_tag_becomes_the_other_variant_only_if_asked() {
    let schema = named(SHAPES, "Inside");
    let (parser, mut blob) = (json::Parser::new(&schema).ignore_unknown(true), Vec::new());
    let mut tally = json::Tally::new();
    parser.pack_tallied(br#"{"a":[1],"type":"new","b":2}"#, &mut blob, &mut tally).unwrap();
    assert_eq!((to_json(&schema, &blob), tally.other_count()), (r#"{"type":"unknown"}"#.into(), 1));
}

#[test]
fn an_untagged_payload_is_written_as_it_was_read() {
    for (payload, other, inputs) in [
        ("f64", "string", &["NaN", "Infinity", "-Infinity", "\"NaN\""][..]),
        ("f32", "bool", &["NaN", "-Infinity"]),
        ("timestamp<ms>", "i64", &["\"9007199254740993\"", "\"-62135596800001\""]),
        ("date", "i64", &["\"0000-01-01\""]),
    ] {
        let schema = schema(&format!("@untagged enum T {{ a: {payload}, b: {other} }}"));
        for input in inputs {
            assert_eq!(to_json(&schema, &pack(&schema, input)), *input);
        }
    }
    let far = pack(&schema("enum T { a: date }"), r#"{"a":3000000}"#);
    let untagged = schema("@untagged enum T { a: date }");
    let printed = json::Printer::new().to_string(untagged.view(&far).unwrap());
    assert_fails(printed, ErrorKind::Value, "T.a: an untagged enum cannot write a date");
}

#[test]
fn an_untagged_integer_that_needs_quotes_is_refused_with_its_path() {
    for (ty, sign) in [("u64", ""), ("i64", "-"), ("duration<ns>", "-")] {
        let schema = schema(&format!(
            "tuple T {{ m: map<i8, list<P>> }} @positional tuple P {{ v: V? }} \
             @untagged enum V {{ n: {ty}, s: string }}"
        ));
        let print = |size: u64| {
            let text = format!(r#"{{"m":{{"-1":[[null],[{sign}{size}]]}}}}"#);
            let (blob, printer) = (pack(&schema, &text), json::Printer::new().quote_64(true));
            printer.to_string(schema.view(&blob).unwrap()).map(|printed| assert_eq!(printed, text))
        };
        print(1 << 53).unwrap();
        assert_fails(print((1 << 53) + 1), ErrorKind::Value, "T.m[-1][1].v.n: an untagged enum");
    }
}

#[test]
fn tags_that_come_last_at_every_level_give_the_same_blob() {
    let schema = schema(r#"@tag("k") enum T { n: N } tuple N { pad: string, kids: list<T> }"#);
    let nest = |level: fn(&str, &str) -> String| {
        (0..40).fold(String::new(), |inner, depth| {
            let leaf = level("", "");
            level(
                &"x".repeat(depth * 50),
                &if depth == 0 { leaf } else { format!("{leaf},\n{inner},{leaf}") },
            )
        })
    };
    let first = nest(|pad, kids| format!(r#"{{"k":"n","pad":"{pad}","kids":[{kids}]}}"#));
    let last = nest(|pad, kids| format!(r#"{{"kids":[{kids}],"pad":"{pad}","k":"n"}}"#));
    let parser = json::Parser::new(&schema);
    assert_eq!(read_all(&parser, last.repeat(3).as_bytes()), pack(&schema, &first).repeat(3));
    let wrong = last.replacen(r#""pad":"xx"#, r#""pat":"xx"#, 1);
    assert_fails(try_pack(&schema, &wrong), ErrorKind::Value, "line 40,");
}

#[test]
fn a_shape_that_json_cannot_keep_apart_is_a_schema_error() {
    let table = r#"
        @tag("k") enum T { a: u8 } => is no tuple
        @tag("k") enum T { a: P? } tuple P {} => is no tuple
        @tag("k") enum T { a: P } tuple P { ..Q } tuple Q { k: u8 } => has a field `k`
        @tag("k") enum T { a: P } @positional tuple P {} => is positional
        @tag("k", "k") enum T { a } => must differ
        @tag("a", "b", "c") enum T { a } => one key or two
        @tag enum T { a } => one key or two
        @tag("k") @untagged enum T { a } => not both
        @tag("k") tuple T {} => goes before an enum, not before a tuple
        @positional enum T { a } => goes before a tuple
        @untagged enum T { a: u8, b: f32 } => both written as a number
        @untagged enum T { a, b: decimal<3,1> } => both written as a string
        @untagged enum T { a: list<u8>, b: P } @positional tuple P {} => an array
        @untagged enum T { a: E, b: map<u8,u8> } enum E { x, y: u8 } => an object
        @untagged enum T { a: U, b: bool } @untagged enum U { c: bool } => a boolean
        @untagged enum T { a: U, b: bool } @untagged enum U { c: T } => its own payload
        @untagged enum T { a: u8? } => cannot be optional
        @untaged enum T { a } => did you mean `@untagged`?"#;
    for (text, words) in table.trim().lines().map(|row| row.split_once(" => ").unwrap()) {
        assert!(messages(text)[0].contains(words), "{text}: {:?}", messages(text));
    }
}

#[test]
fn shapes_change_no_fingerprint_and_survive_in_the_annotated_text() {
    for name in ["Any", "Beside", "Outer"] {
        let schema = named(SHAPES, name);
        let text = schema.annotated().unwrap();
        assert_eq!(named(&schema.canonical(), name).fingerprint(), schema.fingerprint());
        assert_eq!(named(&text, name).annotated().unwrap(), text);
        assert_eq!(named(&text, name).ty().json_shape(), schema.ty().json_shape());
    }
    let text = named(SHAPES, "Beside").annotated().unwrap();
    assert!(text.contains("\n@tag(\"t\",\"d\") enum Beside{"), "{text}");
}

#[test]
fn files_that_disagree_on_a_shape_give_no_json() {
    let mut registry = Registry::new();
    let texts = [("a.tw", "tuple T { n: u8 }"), ("b.tw", "tuple T { n: u8 = 1 }")];
    registry.add_texts(texts).unwrap();
    assert!(try_pack(&registry.schema("T").unwrap(), r#"{"n":1}"#).is_ok());
    registry.add_texts([("c.tw", "@positional tuple T { n: u8 }")]).unwrap();
    let packed = try_pack(&registry.schema("T").unwrap(), r#"{"n":1}"#);
    assert_fails(packed, ErrorKind::Schema, "a.tw and c.tw disagree");
}

#[test]
fn the_check_refuses_a_changed_shape_and_all_but_appending_to_a_positional_tuple() {
    const ROOT: &str = "tuple T { p: list<P>, e: E? }";
    let text = |p: &str, e: &str| format!("{ROOT} {p} {e} enum E {{ a }}");
    let (p, e) = ("@positional tuple P { a: u8, b: u8? }", r#"@tag("k")"#);
    let mut lock = Lock::new();
    lock.insert(&schema(&text(p, e)));
    let breaches = |lock: &Lock, p: &str, e: &str| -> Vec<String> {
        let current = Registry::from_text(&text(p, e)).unwrap();
        let found = lock.check(&current, Compatibility::Backward).unwrap();
        found.iter().map(|breach| breach.path().to_owned()).collect()
    };
    assert!(breaches(&lock, "@positional tuple P { a: u8, b: u8?, c: u8? }", e).is_empty());
    for (p, e, path) in [
        (p, "", "T.e"),
        (p, r#"@tag("kind")"#, "T.e"),
        ("tuple P { a: u8, b: u8? }", e, "T.p"),
        ("@positional tuple P { b: u8?, a: u8 }", e, "T.p.a"),
        ("@positional tuple P { a: u8, c: u8?, b: u8? }", e, "T.p.b"),
        ("@positional @removed(b) tuple P { a: u8 }", e, "T.p.b"),
        ("@positional tuple P { a: u16, b: u8? }", e, "T.p.a"),
    ] {
        assert_eq!(breaches(&lock, p, e), [path], "{p} {e}");
    }
    lock.insert(&schema(&text(p, "")));
    assert!(breaches(&lock, p, "").is_empty());
}
