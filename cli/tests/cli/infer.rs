//! `schema infer`: the schema is readable, and the samples come back from it.

use serde_json::{Value, json};

use crate::harness::{ORDERS, Scratch, as_people_save, assert_has, canonical, json_values};

/// Returns the inferred schema, and the samples as they come back from it.
fn round_trip(samples: &str) -> (String, String) {
    round_trip_with("", samples)
}

pub fn round_trip_with(flags: &str, samples: &str) -> (String, String) {
    let scratch = Scratch::new();
    let schema = scratch.pipe(&format!("schema infer -t T {flags}"), samples).text();
    let blobs = scratch.write("t.tw", &schema).pipe("pack -s t.tw -t T", samples).bytes();
    (schema, scratch.pipe("unpack -s t.tw", blobs).text())
}

/// Equal by value, where an absent key is null and `1` is `1.0`.
pub fn same(sample: &Value, back: &Value) -> bool {
    match (sample, back) {
        (Value::Object(sample), Value::Object(back)) => {
            sample.keys().all(|key| back.contains_key(key))
                && back
                    .iter()
                    .all(|(key, value)| same(sample.get(key).unwrap_or(&Value::Null), value))
        }
        (Value::Array(sample), Value::Array(back)) => {
            sample.len() == back.len() && sample.iter().zip(back).all(|(a, b)| same(a, b))
        }
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        _ => sample == back,
    }
}

#[track_caller]
fn assert_comes_back(samples: &str) -> String {
    let (schema, back) = round_trip(samples);
    assert!(
        same(&json_values(samples).into(), &json_values(&back).into()),
        "{schema}\n{samples}\n{back}"
    );
    schema
}

fn field_samples(values: &[&str]) -> String {
    values.iter().map(|value| format!("{{\"f\":{value}}}\n")).collect()
}

#[test]
fn the_example_orders_give_a_schema_that_reads_like_the_real_one() {
    let scratch = Scratch::new();
    let text = scratch.run(&format!("schema infer -t shop.Order {ORDERS}")).text();
    assert!(
        text.starts_with(
            "namespace shop;\n\ntuple Order {\n    id: i64,\n    placed: timestamp<us>,\n"
        ),
        "{text}"
    );
    assert_has(
        &text,
        &[
            "limit: string?,",
            "lines: list<Line>,",
            "tuple Customer {\n    id: uuid,",
            "email: string?,",
        ],
    );
    assert_comes_back(&scratch.text(ORDERS));
}

#[test]
fn each_set_of_values_gets_the_type_that_keeps_it() {
    let cases: [(&[&str], &str); 22] = [
        (&["true", "null"], "bool?"),
        (&["1", "-9223372036854775808"], "i64"),
        (&["1", "18446744073709551615"], "u64"),
        (&["1", "2.5", "1e300"], "f64"),
        (&["1.0"], "f64"),
        (&["1", "\"NaN\""], "f64"),
        (&["null", "null"], "string?"),
        (&["[]"], "list<string>"),
        (&["[]", "[[1, null]]"], "list<list<i64?>>"),
        (&["{}"], "map<string,string>"),
        (&["\"2026-03-02\""], "date"),
        (&["\"2026-03-02T09:30:00.000Z\""], "timestamp<ms>"),
        (&["\"2026-03-02T09:30:00.000000001Z\""], "timestamp<ns>"),
        // These would come back spelt another way.
        (&["\"2026-03-02T09:30:00Z\""], "string"),
        (&["\"2026-03-02T09:30:00.000+01:00\""], "string"),
        (&["\"7B1C5E0A-3F42-4D6B-9A17-52C8E4D0F913\""], "string"),
        (&["\"2026-03-02\"", "\"soon\""], "string"),
        (&[r#"{"17": "a", "-4": "b"}"#], "map<i64,string>"),
        (&[r#"{"007": 1, "8": 2.5}"#], "map<string,f64>"),
        (&[r#"{"user_1041": [1], "user_7733": null}"#], "map<string,list<i64>?>"),
        (&[r#"{"u1": 1}"#, r#"{"u2": 2}"#, r#"{"u3": 3}"#], "map<string,i64>"),
        (&[r#"{"": 1, "a\nb": 2}"#], "map<string,i64>"),
    ];
    for (values, expected) in cases {
        let schema = assert_comes_back(&field_samples(values));
        assert_eq!(canonical(&schema, "T"), format!("tuple T{{f:{expected}}}"), "{values:?}");
    }
}

#[test]
fn integers_that_a_float_would_change_become_decimals() {
    let (schema, back) = round_trip(&field_samples(&["9007199254740993", "0.25"]));
    assert_has(&schema, &["// note: only a decimal", "f: decimal<38, 2>,"]);
    assert_eq!(back, field_samples(&["\"9007199254740993.00\"", "\"0.25\""]));

    let (_, back) = round_trip(&field_samples(&["-1", "18446744073709551615"]));
    assert_eq!(back, field_samples(&["\"-1\"", "\"18446744073709551615\""]));
}

#[test]
fn fractions_that_a_float_would_change_become_decimals() {
    for sample in [
        "1.000000000000000001",
        "3.14159265358979323846",
        "99999999999999.99",
        "0.10000000000000001",
    ] {
        let (_, back) = round_trip(&field_samples(&[sample]));
        assert_eq!(back, field_samples(&[&format!("\"{sample}\"")]));
    }
    let (_, back) = round_trip(r#"[true, 2.9802322387695313e-8]"#.repeat(2).as_str());
    assert_eq!(back, "[true,\"0.000000029802322387695313\"]\n".repeat(2));
    for sample in ["99999999999999.98", "0.30000000000000004", "5e-324", "1.500000000000000000"] {
        let schema = assert_comes_back(&field_samples(&[sample]));
        assert_eq!(schema, "tuple T {\n    f: f64,\n}\n", "{sample}");
    }
}

#[test]
fn nested_types_are_named_after_their_fields() {
    let sample = json!({
        "address": {"line1": "a", "line2": "b"},
        "boss": {"address": {"zip": 1}},
        "categories": [{"two words": 1}, {}],
        "events": {"101": {"name": "a"}, "102": {"name": "b", "seats": 3}},
        "mixed": {"1": 1, "2": "b"},
        "old": {"address": {"line1": "a", "line2": "b"}},
        "states": ["idle", {"busy": 3}],
        "t": {"list": {"é": true}},
    });
    assert_eq!(
        canonical(&assert_comes_back(&sample.to_string()), "T"),
        "tuple T{address:Address,boss:Boss,categories:list<Category>,events:map<i64,Event>,mixed:Mixed,\
         old:Old,states:list<State>,t:TT}\n\
         tuple Address{line1:string,line2:string}\ntuple Boss{address:BossAddress}\ntuple BossAddress{zip:i64}\n\
         tuple Category{\"two words\":i64?}\ntuple Event{name:string,seats:i64?}\ntuple List{\"é\":bool}\n\
         tuple Mixed{\"1\":i64,\"2\":string}\ntuple Old{address:Address}\nenum State{busy:i64,idle}\n\
         tuple TT{list:List}"
    );
}

#[test]
fn an_object_with_more_keys_than_a_tuple_has_fields_is_a_map() {
    let word =
        |n: u32| n.to_string().bytes().map(|digit| char::from(digit + 49)).collect::<String>();
    let words: serde_json::Map<_, _> = (0..70_000).map(|n| (word(n), json!(n))).collect();
    let schema = assert_comes_back(&json!({"counts": words}).to_string());
    assert_eq!(schema, "tuple T {\n    counts: map<string, i64>,\n}\n");

    // A key from before the object was known to be a map, and one from after.
    let entries: String = (0..5000).map(|n| format!("\"{n}\":0,")).collect();
    for key in [0, 4999] {
        let sample = format!("{{\"counts\":{{{entries}\"{key}\":0}}}}");
        Scratch::new()
            .pipe("schema infer -t T", sample)
            .ends(1, &[&format!("`{key}` is repeated")]);
    }
}

#[test]
fn a_sample_that_is_keyed_by_id_itself_stays_a_tuple_with_a_note() {
    assert_has(&assert_comes_back(r#"{"17": 1, "18": 2}"#), &["`--map .`", "\"17\": i64,"]);
}

#[test]
fn samples_that_no_schema_takes_are_refused_with_the_place() {
    let deep = |levels| "{\"a\":".repeat(levels) + "1" + &"}".repeat(levels);
    let mixed = format!("{}\n{{\"a\":1}}", deep(128));
    let cases = [
        (
            "{\"a\":[-1,18446744073709551615,true]} {\"a\":[]}",
            "T.a[]: this place needs an untagged enum",
        ),
        ("{\"a\":1e999}", "line 1, column 6: no type holds the number `1e999`"),
        ("{\"a\":[1e300,9007199254740993]}", "T.a[]: no type holds all of these numbers"),
        ("{\"a\":1}\n{\"a\":1,\"a\":2}", "line 2, column 8: the key `a` is repeated"),
        ("{}\nnull", "line 2, column 1: a sample is null"),
        (" \n", "found none"),
        ("{\"a\":1,}", "line 1, column 7: JSON allows no comma"),
        ("{\"a\":1}\n{\"a\":", "line 2, column 6: expected a JSON value, found the end"),
        (&deep(129), "nested more than 128 deep"),
        (&deep(100_000), "nested more than 128 deep"),
        (&mixed, "with a level for each enum"),
    ];
    let scratch = Scratch::new();
    for (samples, cause) in cases {
        assert_eq!(scratch.pipe("schema infer -t T", samples).ends(1, &[cause]), "");
    }
    assert_eq!(round_trip(&deep(128)).1, deep(128) + "\n");
    for name in ["'two words'", "string", "a..b"] {
        scratch.pipe(&format!("schema infer -t {name}"), "{}").ends(2, &["can't be a type's name"]);
    }
}

#[test]
fn files_as_people_save_them_give_the_same_schema() {
    let scratch = Scratch::new();
    let lines = scratch.text(ORDERS);
    let expected = scratch.pipe("schema infer -t T", &lines).text();
    let array = format!("[{}]", lines.trim_end().replace('\n', ",\n"));
    for (form, bytes) in as_people_save(&lines).into_iter().chain([("array", array.into_bytes())]) {
        assert_eq!(scratch.pipe("schema infer -t T", bytes).text(), expected, "{form}");
    }
}

#[test]
fn numbers_that_no_type_gives_back_get_a_warning() {
    let long = "1.000000000000000001";
    for values in
        [&["1.2345678e-320"][..], &["1e-400"], &[long, "1e30"], &[long, "NaN"], &[long, "true"]]
    {
        let run = Scratch::new().pipe("schema infer -t T", field_samples(values));
        let schema = run.ends(0, &["warning: T.f: some samples have more digits"]);
        assert_has(&schema, &["// note: some samples", ": f64,"]);
    }
}

#[test]
fn a_bare_nan_comes_back_from_an_untagged_enum() {
    let samples = field_samples(&["NaN", "\"NaN\"", "true", "-Infinity"]);
    assert_eq!(round_trip(&samples).1, samples);
}

#[test]
fn too_many_keys_are_refused_as_soon_as_they_come() {
    let infer = |samples: String| Scratch::new().pipe("schema infer -t T", samples + "no JSON");
    let lines = |line: fn(usize) -> String, count| (0..count).map(line).collect::<String>();
    // No one place has many keys here.
    let chain = |n| format!("{{\"k{n}\":{}1{}\n", "{\"a\":".repeat(100), "}".repeat(101));
    infer(lines(chain, 3000)).ends(1, &["more distinct keys than 256 MiB"]);
    infer(format!("{{\"f\":\"{}", "x".repeat(65 << 20))).ends(1, &["more than 67108864 bytes"]);
}

#[test]
fn maps_of_large_records_stay_within_the_memory_for_keys() {
    let record = format!("{}1{}", "{\"a\":".repeat(100), "}".repeat(100));
    let samples: String = (0..3000).map(|n| format!("{{\"m\":{{\"{n}\":{record}}}}}\n")).collect();
    assert_has(&Scratch::new().pipe("schema infer -t T", samples).text(), &["m: map<i64, M>"]);

    let long = format!("{{\"m\":{{\"a\":1,\"{}\":2}}}}", "k".repeat(2000));
    assert_has(&assert_comes_back(&long), &["m: map<string, i64>"]);
}
