//! `schema infer` on the shapes of real feeds, and its options.

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::harness::{Scratch, assert_has, json_values};
use crate::infer::{round_trip_with, same};

/// Returns a schema file on one line, without its notes.
fn compact(schema: &str) -> String {
    let lines = schema.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with("//"));
    lines.collect::<Vec<_>>().join(" ").replace(", }", " }")
}

#[test]
fn each_shape_gets_its_annotation_and_comes_back() {
    let table = r#"
        | {"v":3} {"v":"a"} {"v":{"m":9}} {"v":null} | tuple T { v: V? } @untagged enum V { number: i64, string: string, object: VObject } tuple VObject { m: i64 }
        | {"cs":[4.5]} {"cs":[[4.5]]} | tuple T { cs: list<C> } @untagged enum C { number: f64, array: list<f64> }
        | {"trades":[["1",0.5,7],["2",null,8]]} | tuple T { trades: list<Trade> } @positional tuple Trade { item0: string, item1: f64?, item2: i64 }
        | {"v":["a",1]} {"v":["a",1,2]} | tuple T { v: list<V> } @untagged enum V { number: i64, string: string }
        | {"v":["a",1]} {"v":[1,"a"]} | tuple T { v: list<V> } @untagged enum V { number: i64, string: string }
        | {"v":{"101":["a",1],"102":["b",2]}} | tuple T { v: map<i64, V> } @positional tuple V { item0: string, item1: i64 }
        | [1,{"a":1},"x"] [2,{"a":2},"y"] | @positional tuple T { item0: i64, item1: TItem1, item2: string } tuple TItem1 { a: i64 }
        | {"up":true} [1,"x"] | @untagged enum T { array: TArray, object: TObject } @positional tuple TArray { item0: i64, item1: string } tuple TObject { up: bool }
        | [1,2] [] | @untagged enum T { array: list<i64> }
        | 7 "a" true | @untagged enum T { boolean: bool, number: i64, string: string }
        | {"":1} | @untagged enum T { object: map<string, i64> }
        --tag k | {"k":"in","u":"a"} {"n":2,"k":"buy"} {"k":"ping"} | @tag("k") enum T { in: In, buy: Buy, ping } tuple In { u: string } tuple Buy { n: i64 }
        --tag k | {"g":[{"c":1,"k":"P"},{"k":"L","c":[1]}]} | tuple T { g: list<G> } @tag("k") enum G { P: P, L: L } tuple P { c: i64 } tuple L { c: list<i64> }
        --tag k --tag e | {"e":"a","k":"x"} {"e":"b"} | @tag("e") enum T { a: A, b } tuple A { k: string }
        --tag k | {"n":1,"k":"a"} {"m":2} | tuple T { n: i64?, k: string?, m: i64? }
        --map a.b --map c[].* | {"a":{"b":{"x":1,"y":"s"}},"c":[{"z":{"w":1}}]} | tuple T { a: A, c: list<C> } tuple A { b: map<string, B> } @untagged enum B { number: i64, string: string } tuple C { z: map<string, i64> }
        --map . | {"a":1} {"b":2} | @untagged enum T { object: map<string, i64> }"#;
    for row in table.trim().lines() {
        let [flags, samples, expected] =
            row.split('|').map(str::trim).collect::<Vec<_>>().try_into().unwrap();
        let (schema, back) = round_trip_with(flags, samples);
        assert_eq!(compact(&schema), expected, "{row}");
        assert!(same(&json_values(samples).into(), &json_values(&back).into()), "{row}\n{back}");
    }
}

#[test]
fn arrays_of_objects_at_the_top_still_hold_the_samples() {
    let (schema, back) = round_trip_with("", r#"[{"a":1}] {"b":1} [] [{"c":1},{"c":"x"}]"#);
    assert!(compact(&schema).starts_with("tuple T { a: i64?, b: i64?, c: C? }"), "{schema}");
    assert_eq!(back.lines().count(), 4);
}

#[test]
fn limits_of_the_language_are_worked_around() {
    let nested = |inner: &str, levels| {
        format!("{{\"a\":{}{inner}{}}}\n", "[".repeat(levels), "]".repeat(levels))
    };
    for sample in [nested("1", 70), nested("\"2026-03-02T09:30:00.000Z\"", 32)] {
        assert_eq!(round_trip_with("", &sample).1, sample);
    }
    let samples: String = (0..66_000).map(|n| format!("{{\"k{n}\":1}}\n")).collect();
    let schema = Scratch::new().pipe("schema infer -t T", samples).text();
    assert_eq!(compact(&schema), "@untagged enum T { object: map<string, i64> }");
}

#[test]
fn text_is_retyped_only_if_asked_and_only_the_spelling_is_lost() {
    let cases = [
        (r#""2026-05-04T09:30:00Z", "2026-05-04T11:30:00.25+02:00""#, "timestamp<ms>"),
        (r#""2026-05-04T09:30:00Z", "2026-05-04 09:30:00.0001Z""#, "timestamp<us>"),
        (r#""101.25", "-0.001", "7""#, "decimal<18, 3>"),
        (r#""12345678901234567890.5""#, "decimal<38, 1>"),
        (r#""2026-05-04T09:30:00""#, "string"),
        (r#""0001-01-01T00:00:00+01:00""#, "string"),
        (r#""1.5", "01234""#, "string"),
        (r#""1.5", "1.""#, "string"),
    ];
    for (values, ty) in cases {
        let samples = format!("{{\"v\":[{values}]}}");
        assert_eq!(
            compact(&round_trip_with("--retype", &samples).0),
            format!("tuple T {{ v: list<{ty}> }}")
        );
        let (plain, _) = round_trip_with("", &samples);
        assert_eq!(compact(&plain), "tuple T { v: list<string> }");
        assert_eq!(plain.contains(&format!("`--retype` makes this `{ty}`")), ty != "string");
    }
}

#[test]
fn notes_suggest_the_flag_that_would_help() {
    let events = r#"{"type":"login","user":"u"} {"type":"buy","qty":2}"#;
    assert_has(&round_trip_with("", events).0, &["`--tag type`", "user: string?"]);
    let apps = r#"{"needs":{"zlib":"a","curl":"b"}} {"needs":{"zlib":"a","icu":"c"}} {"needs":{"curl":"b"}}"#;
    assert_has(&round_trip_with("", apps).0, &["`--map needs`", "needs: Needs"]);
    assert_has(&round_trip_with("--map T.needs", apps).0, &["needs: map<string, string>"]);
    assert_has(&round_trip_with("--map need", apps).0, &["`--map need` leads to no object"]);
    Scratch::new().pipe("schema infer -t T --map 'a[0]'", apps).ends(2, &["keys joined by dots"]);
}

#[test]
fn bare_nan_is_a_float_and_bad_lines_leave_no_trace() {
    let (schema, back) = round_trip_with("", "{\"v\": 1} {\"v\": NaN}");
    assert_eq!(
        (&*compact(&schema), &*back),
        ("tuple T { v: f64 }", "{\"v\":1.0}\n{\"v\":\"NaN\"}\n")
    );
    let scratch = Scratch::new();
    let lines = "{\"n\":1}\nrestarting\n{\"cut\":1,\n{\"x\":1,\"x\":2}\n{\"y\":1} z\n{\"n\":4}\n";
    let run = scratch.pipe("schema infer -t T --skip-bad", lines);
    assert_eq!(compact(&run.ends(0, &["line 2,", "skipped 4 bad lines"])), "tuple T { n: i64 }");
    scratch.pipe("schema infer -t T --skip-bad", "[{\"n\":1}]").ends(1, &["only in JSON Lines"]);
}

/// Any JSON value, with so few keys that the values at one place meet.
fn any_value() -> impl Strategy<Value = Value> {
    let leaves = prop_oneof![
        4 => Just(Value::Null),
        4 => any::<bool>().prop_map(Value::from),
        4 => any::<i32>().prop_map(Value::from),
        1 => prop_oneof![any::<i64>().prop_map(Value::from), any::<u64>().prop_map(Value::from)],
        2 => prop::num::f64::NORMAL.prop_map(Value::from),
        8 => "[ab]|NaN|\\PC{0,6}|20[0-9]{2}-[01][0-9]-[0-3][0-9]".prop_map(Value::from),
    ];
    leaves.prop_recursive(4, 24, 4, |inner| {
        let keys = prop_oneof![9 => "[abk]", 1 => "-?[0-9]{1,3}|[\\x00-\\x7f]{0,2}"];
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::btree_map(keys, inner, 0..4).prop_map(|map| json!(map)),
        ]
    })
}

#[test]
fn any_values_come_back_or_meet_a_documented_exception() {
    const REFUSALS: [&str; 3] = ["a sample is null", "need a decimal", "no type holds all"];
    let flags = prop::sample::select(&["", "--tag k", "--map a --tag k --tag b"][..]);
    let cases = (flags, prop::collection::vec(any_value(), 1..5));
    let config = ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    let (scratch, came_back) = (Scratch::new(), std::cell::Cell::new(0));
    let outcome = TestRunner::new(config).run(&cases, |(flags, mut values)| {
        let samples: String = values.iter().map(|value| format!("{value}\n")).collect();
        let inferred = scratch.pipe(&format!("schema infer -t T {flags}"), &samples);
        if REFUSALS.iter().any(|refusal| inferred.stderr.contains(refusal)) {
            return Ok(());
        }
        let schema = inferred.text();
        let blobs = scratch.write("t.tw", &schema).pipe("pack -s t.tw -t T", &samples).bytes();
        let back = json_values(&scratch.pipe("unpack -s t.tw", blobs).text());
        if !back.iter().any(Value::is_array) {
            let open = |value: Value| value.as_array().cloned().unwrap_or(vec![value]);
            values = values.into_iter().flat_map(open).collect();
        }
        let is_same = same(&values.into(), &back.into());
        prop_assert!(is_same || schema.contains("note: only a decimal"), "{schema}");
        came_back.set(came_back.get() + u32::from(is_same));
        Ok(())
    });
    outcome.unwrap();
    assert!(came_back.get() > 200, "{came_back:?}");
}
