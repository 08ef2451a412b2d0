//! Defaults: their literals, and the three places that use them.

use test_fixtures::generated::annotated::{Fee, Fill, Side};
use tuplewire::dynamic::Builder;
use tuplewire::prelude::*;
use tuplewire::{Blob, Codec, ErrorKind, Limits, Migration, Registry, Schema, json};

use crate::support::{assert_fails, messages, pack, schema, to_json};

fn with_default(field: &str) -> String {
    format!(
        "tuple T {{ v: {field} }} enum E {{ a, @was(old) b, c: u8, null }}
         tuple P {{ x: u8 = 1, y: string? }} tuple Q {{ x: u8 }}"
    )
}

#[test]
fn a_literal_is_read_as_json_reads_it() {
    for (field, expected) in [
        ("u64 = 18446744073709551615", "18446744073709551615"),
        ("i8=-1e2", "-100"),
        ("f64 = -0.0", "-0.0"),
        ("f32 = \"NaN\"", "\"NaN\""),
        ("bool? = false", "false"),
        ("string? = null", "null"),
        ("string = \"\"", "\"\""),
        (r#"string = "a\tb\u00e9\ud83d\ude42\\ // c""#, r#""a\tbé🙂\\ // c""#),
        ("decimal<9,2> = 1.5", "\"1.50\""),
        ("decimal<9,2> = \"-2\"", "\"-2.00\""),
        ("date = \"2024-02-29\"", "\"2024-02-29\""),
        ("timestamp<ms> = 1000", "\"1970-01-01T00:00:01.000Z\""),
        ("duration<us> = 5", "5"),
        ("bytes = \"AQI\"", "\"AQI=\""),
        ("E = b", "\"b\""),
        ("E? = \"null\"", "\"null\""),
        ("list<u8> = [ ]", "[]"),
        ("list<P>? = []", "[]"),
        ("map<u8, u8> = {}", "{}"),
        ("P = {}", r#"{"x":1,"y":null}"#),
        ("P? = {}", r#"{"x":1,"y":null}"#),
    ] {
        let (new, old) = (schema(&with_default(field)), schema("tuple T {}"));
        let from_json = pack(&new, "{}");
        assert_eq!(to_json(&new, &from_json), format!(r#"{{"v":{expected}}}"#), "{field}");
        let (migration, mut migrated) = (Migration::new(&old, &new).unwrap(), Vec::new());
        migration.migrate_into(Blob::parse(&pack(&old, "{}")).unwrap(), &mut migrated).unwrap();
        assert_eq!(migrated, from_json, "{field}");
    }
}

#[test]
fn a_literal_that_does_not_fit_is_a_schema_error() {
    for (field, words) in [
        ("u8 = 256", "bad default for `v`: expected u8, found 256"),
        ("u8 = 1.5", "a fraction"),
        ("u8 = null", "found null"),
        ("u8 = 01", "expected a default"),
        ("u8 = 0x10", "expected a default"),
        ("u8 = ", "expected a default"),
        ("f32 = 1e39", "out of range"),
        ("decimal<4,1> = 1.25", "round"),
        ("string = EUR", "text goes in double quotes"),
        ("string = 5", "expected string"),
        (r#"string = "\q""#, "unknown escape"),
        (r#"string = "\ud800""#, "lone surrogate"),
        ("string = \"a\tb\"", "control character"),
        ("timestamp<ms> = \"2024-01-01T00:00:00\"", "no zone"),
        ("E = c", "expected a payload"),
        ("E = old", "no variant `old`"),
        ("E = {}", "expected E"),
        ("list<u8> = [1, 2]", "can only be `[]`"),
        ("array<u8, 2> = []", "expected 2 elements"),
        ("Q = {}", "x: missing field"),
        ("T? = {}", "contains itself"),
    ] {
        let found = messages(&with_default(field));
        assert!(found.len() == 1 && found[0].contains(words), "{field}: {found:?}");
    }
}

#[test]
fn a_default_has_the_limits_of_any_value() {
    let chain = |levels: usize, fields: &dyn Fn(usize) -> String| {
        let links: String =
            (1..levels).map(|at| format!("tuple T{at} {{ {} }}", fields(at + 1))).collect();
        format!("{links} tuple T{levels} {{ s: string = \"{}\" }}", "x".repeat(1000))
    };
    let deep = |levels| chain(levels, &|next| format!("a: T{next} = {{}}"));
    let deepest = Registry::from_text(&deep(128)).unwrap().schema("T1").unwrap();
    assert!(deepest.view(&pack(&deepest, "{}")).is_ok());
    let shallow = json::Parser::new(&deepest).limits(Limits::new().max_depth(127));
    assert_fails(shallow.pack_into("{}", &mut Vec::new()), ErrorKind::Limit, "nest");
    let found = messages(&deep(10_000));
    assert!(found.len() == 1 && found[0].contains("nest deeper"), "{found:?}");

    let doubling = chain(60, &|next| format!("a: T{next} = {{}}, b: T{next} = {{}}"));
    assert!(messages(&doubling)[0].contains("expand"));
}

#[test]
fn a_default_fills_what_is_absent_and_never_a_null() {
    let schema = schema(
        r#"tuple T { a: string? = "a", n: u8? = 1, b: string = "b", m: u8 = 2, c: string }"#,
    );
    for (text, expected) in [
        (r#"{"c":""}"#, r#"{"a":"a","n":1,"b":"b","m":2,"c":""}"#),
        (r#"{"a":null,"n":null,"c":"c"}"#, r#"{"a":null,"n":null,"b":"b","m":2,"c":"c"}"#),
        (r#"{"c":"z","m":0,"a":"y"}"#, r#"{"a":"y","n":1,"b":"b","m":0,"c":"z"}"#),
    ] {
        assert_eq!(to_json(&schema, &pack(&schema, text)), expected);
    }
}

#[test]
fn the_generated_default_is_the_schemas() {
    let (fill, schema) = (Fill::default(), Schema::of::<Fill>().unwrap());
    assert_eq!(fill.pack().unwrap(), pack(&schema, "{}"));
    assert_eq!((&*fill.currency, fill.side), ("EUR \"\u{202e}\n", Side::Sell));
    assert_eq!(fill.rebate, Some(Fee { cents: -3, waived: Some(true) }));
    let from_file = Registry::load(["tests/fixtures/schemas/annotated.tw"]).unwrap().schema("Fill");
    assert_eq!(schema.annotated().unwrap(), from_file.unwrap().annotated().unwrap());
}

#[test]
fn serde_and_the_builder_use_no_defaults() {
    let (schema, mut blob) = (schema("tuple T { n: u8 = 1 }"), Vec::new());
    let nothing = std::collections::BTreeMap::<String, u8>::new();
    assert_fails(Codec::new(&schema).pack_into(&nothing, &mut blob), ErrorKind::Value, "missing");
    let built = Builder::new(&schema).pack_into(&mut blob, |root| root.tuple(|_| Ok(())));
    assert_fails(built, ErrorKind::Value, "missing");
}
