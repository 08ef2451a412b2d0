//! Existing structs through `Codec`.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Debug;
use std::net::IpAddr;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tuplewire::{Codec, Error, ErrorKind, Micros, Millis};

use crate::support::{assert_fails, pack, schema};

pub fn try_pack(text: &str, value: &impl Serialize) -> Result<Vec<u8>, Error> {
    let mut blob = Vec::new();
    Codec::new(&schema(text)).pack_into(value, &mut blob)?;
    Ok(blob)
}

pub fn try_unpack<T: DeserializeOwned>(text: &str, json: &str) -> Result<T, Error> {
    Codec::new(&schema(text)).unpack(&pack(&schema(text), json))
}

/// Asserts that `value` packs to the bytes of `json` and comes back; twice, for the names that are remembered.
#[track_caller]
pub fn round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(
    text: &str,
    value: T,
    json: &str,
) {
    let schema = schema(text);
    let (codec, expected) = (Codec::new(&schema), pack(&schema, json));
    for _ in 0..2 {
        let mut blob = Vec::new();
        codec.pack_into(&value, &mut blob).unwrap();
        assert_eq!(blob, expected);
        assert_eq!(codec.unpack::<T>(&blob).unwrap(), value);
    }
}

macro_rules! data {
    ($($item:item)*) => {$(#[derive(Serialize, Deserialize, Debug, PartialEq)] $item)*};
}
pub(crate) use data;

data! {
    pub struct V<T> { pub v: T }
    pub struct Flat<T> { pub n: u8, #[serde(flatten)] pub rest: T }
}

#[test]
fn skipped_fields_are_null_or_named() {
    data! {
        struct S {
            #[serde(skip_serializing_if = "Option::is_none")] a: Option<String>,
            #[serde(default, skip_serializing_if = "Vec::is_empty")] b: Vec<u8>,
            #[serde(default = "five")] c: Option<u8>,
        }
    }
    fn five() -> Option<u8> {
        Some(5)
    }
    let text = "tuple T { a: string?, b: list<u8>?, c: u8? }";
    round_trip(text, S { a: None, b: vec![], c: None }, "{}");
    round_trip(text, S { a: None, b: vec![1], c: Some(2) }, r#"{"b":[1],"c":2}"#);
    let required =
        try_pack("tuple T { a: string, b: list<u8>?, c: u8? }", &S { a: None, b: vec![], c: None });
    assert_fails(required, ErrorKind::Value, "T.a: missing field");
}

#[test]
fn variants_go_by_name() {
    data! {
        #[serde(rename_all = "snake_case")]
        enum E { #[serde(skip)] _Hidden, Idle, Count(u8), At { y: u8, x: u8 }, Pair(u8, String), Both(u8, u8) }
    }
    let text = "tuple T { v: list<E> } enum E { both: array<u8,2>, pair: Q, at: P, count: u8, idle } tuple P { x: u8, y: u8 } tuple Q { a: u8, b: string }";
    let all =
        vec![E::Idle, E::Count(1), E::At { y: 3, x: 2 }, E::Pair(4, "s".into()), E::Both(5, 6)];
    round_trip(
        text,
        V { v: all },
        r#"{"v":["idle",{"count":1},{"at":{"x":2,"y":3}},{"pair":{"a":4,"b":"s"}},{"both":[5,6]}]}"#,
    );
    round_trip("tuple T { v: string }", V { v: E::Idle }, r#"{"v":"idle"}"#);
    round_trip(
        "tuple T { n: u8, v: E } enum E { count: u8, idle }",
        Flat { n: 1, rest: V { v: E::Count(2) } },
        r#"{"n":1,"v":{"count":2}}"#,
    );
    assert_fails(
        try_pack("enum T { idle, count }", &E::Count(1)),
        ErrorKind::Value,
        "T.count: expected the variant's name alone",
    );
}

#[test]
fn attributes_give_the_flat_structs_bytes() {
    data! {
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        struct Rest { last_name: String, #[serde(alias = "nick")] first_name: String, #[serde(default)] age: u8 }
        struct Typo { #[serde(rename = "lastName")] a: String, #[serde(rename = "fristName")] b: Option<String> }
    }
    let rest = || Rest { last_name: "b".into(), first_name: "a".into(), age: 3 };
    let fields = "firstName: string, age: u8, lastName: string";
    let json = r#""firstName":"a","age":3,"lastName":"b""#;
    round_trip(
        &format!("tuple T {{ {fields}, n: u8 }}"),
        Flat { n: 1, rest: rest() },
        &format!("{{{json},\"n\":1}}"),
    );
    round_trip(&format!("tuple T {{ {fields}, more: u8? }}"), rest(), &format!("{{{json}}}"));
    let old = try_unpack::<Rest>(
        "tuple T { nick: string, lastName: string }",
        r#"{"nick":"a","lastName":"b"}"#,
    );
    assert_eq!(old.unwrap(), Rest { age: 0, ..rest() });

    let (text, words) =
        (format!("tuple T {{ {fields} }}"), "no field `fristName`; did you mean `firstName`?");
    assert_fails(try_pack(&text, &Typo { a: "b".into(), b: None }), ErrorKind::Value, words);
    assert_fails(try_unpack::<Typo>(&text, &format!("{{{json}}}")), ErrorKind::Value, words);
    assert_fails(
        try_unpack::<V<u8>>("tuple T { other: u8 }", r#"{"other":1}"#),
        ErrorKind::Value,
        "T.v: the Rust type needs this field",
    );
    assert_eq!(
        try_unpack::<V<u8>>("tuple T { other: string, v: u64 }", r#"{"other":"","v":1}"#).unwrap(),
        V { v: 1 }
    );
}

#[test]
fn what_serde_gathers_first_still_comes_back() {
    data! {
        #[serde(untagged)] enum Host { Address(IpAddr), Name(String) }
        #[serde(untagged)] enum Raw { Bytes(Vec<u8>), Text(String) }
        #[serde(tag = "kind", deny_unknown_fields)] enum Tagged { A { x: u8 }, B { y: String } }
        struct Two<A, B> { a: A, b: B }
    }
    let id = uuid::Uuid::from_u128(7);
    round_trip(
        "tuple T { v: list<string> }",
        V { v: vec![Host::Address([10, 0, 0, 1].into()), Host::Name("db".into())] },
        r#"{"v":["10.0.0.1","db"]}"#,
    );
    round_trip("tuple T { v: bytes }", V { v: Raw::Bytes(b"hi".into()) }, r#"{"v":"aGk="}"#);
    round_trip(
        "tuple T { kind: K, x: u8?, y: string? } enum K { A, B }",
        Tagged::A { x: 1 },
        r#"{"kind":"A","x":1}"#,
    );
    round_trip(
        "tuple T { n: u8, v: uuid }",
        Flat { n: 1, rest: V { v: id } },
        &format!(r#"{{"n":1,"v":"{id}"}}"#),
    );
    round_trip(
        "tuple T { n: u8, v: map<u8, u8> }",
        Flat { n: 1, rest: V { v: HashMap::from([(1, 2)]) } },
        r#"{"n":1,"v":{"1":2}}"#,
    );
    round_trip(
        "tuple T { n: u8, a: u8?, b: u8? }",
        Flat { n: 1, rest: HashMap::from([("b".to_owned(), 2)]) },
        r#"{"n":1,"b":2}"#,
    );

    let times = "tuple T { n: u8, a: timestamp<ms>, b: date }";
    round_trip(times, Flat { n: 1, rest: Two { a: -5i64, b: 3 } }, r#"{"n":1,"a":-5,"b":3}"#);
    assert_fails(
        try_pack(times, &Flat { n: 1, rest: Two { a: -5i64, b: "2024-01-01" } }),
        ErrorKind::Value,
        "T.b",
    );
    assert_fails(
        try_pack("tuple T { n: u8, v: P } tuple P { a: u8 }", &Flat { n: 1, rest: V { v: (1,) } }),
        ErrorKind::Value,
        "flatten",
    );
}

#[test]
fn a_gathered_count_is_not_read_in_another_unit() {
    use tuplewire::{Date, Duration, Timestamp};
    data! { #[serde(untagged)] enum Any<T> { One(T) } }
    fn flat<T: DeserializeOwned>(ty: &str, count: i64) -> Result<T, Error> {
        let (text, json) =
            (format!("tuple T {{ n: u8, v: {ty} }}"), format!(r#"{{"n":1,"v":{count}}}"#));
        let untagged = try_unpack::<Any<V<T>>>(&text, &json);
        let flat = try_unpack::<Flat<V<T>>>(&text, &json);
        assert_eq!(untagged.is_ok(), flat.is_ok());
        flat.map(|flat| flat.rest.v)
    }
    let words = "the schema has duration<ms>, but the Rust type is Duration<us>";
    assert_fails(flat::<Duration<Micros>>("duration<ms>", 5), ErrorKind::Value, words);
    assert!(flat::<Duration<Millis>>("timestamp<ms>", 5).is_err());
    assert!(flat::<Date>("timestamp<ms>", 5).is_err());
    assert!(flat::<Timestamp<Millis>>("timestamp<us>", 5001).is_err());

    assert_eq!(flat::<Timestamp<Millis>>("timestamp<us>", 5000).unwrap().count(), 5);
    assert_eq!(flat::<Timestamp<Millis>>("timestamp<ms>", i64::MAX).unwrap().count(), i64::MAX);
    assert_eq!(flat::<Duration<Millis>>("duration<ms>", 5).unwrap().count(), 5);
    assert_eq!(flat::<Duration<Micros>>("u32", 5).unwrap().count(), 5);
    assert_eq!(flat::<u64>("duration<ms>", 5).unwrap(), 5);
    // Nothing of an unpacking stays behind on the thread.
    assert_eq!(serde_json::from_str::<Duration<Micros>>("5").unwrap().count(), 5);
}

#[test]
fn the_schema_decides_what_a_foreign_scalar_becomes() {
    fn both<T: Serialize + DeserializeOwned + PartialEq + Debug>(ty: &str, text: &str) {
        for ty in [ty, "string"] {
            let (schema, json) =
                (format!("tuple T {{ v: {ty}, n: u8? }}"), format!(r#"{{"v":"{text}"}}"#));
            round_trip(&schema, serde_json::from_str::<V<T>>(&json).unwrap(), &json);
            let flat = Flat { n: 1, rest: serde_json::from_str::<V<T>>(&json).unwrap() };
            round_trip(&schema, flat, &json.replace('}', ",\"n\":1}"));
        }
    }
    let id = "550e8400-e29b-41d4-a716-446655440000";
    both::<uuid::Uuid>("uuid", id);
    both::<tuplewire::Uuid>("uuid?", id);
    both::<jiff::Timestamp>("timestamp<us>", "1969-12-31T23:59:58.5Z");
    both::<jiff::civil::Date>("date", "2024-02-29");
    both::<chrono::DateTime<chrono::Utc>>("timestamp<ns>", "2024-02-29T12:00:00.000000001Z");
    both::<chrono::NaiveDate>("date", "2024-02-29");
    both::<tuplewire::Timestamp<Millis>>("timestamp<ms>", "2024-02-29T12:00:00.001Z");
    both::<rust_decimal::Decimal>("decimal<20,4>", "-12.50");
    both::<tuplewire::Decimal<9, 2>>("decimal<20,4>", "-12.50");
    both::<tuplewire::Decimal<9, 2>>("decimal<18,2>", "-12.50");

    assert_fails(
        try_pack("tuple T { v: decimal<9,1> }", &V { v: rust_decimal::Decimal::new(125, 2) }),
        ErrorKind::Value,
        "rounding",
    );
    assert_fails(
        try_pack("tuple T { v: duration<ms> }", &V { v: tuplewire::Duration::<Micros>::new(1) }),
        ErrorKind::Value,
        "Duration<us>",
    );
}

#[test]
fn collections_pack_to_canonical_bytes() {
    data! {
        struct Id(u32);
        struct Nothing;
        struct Blob(#[serde(with = "serde_bytes")] Vec<u8>);
    }
    let one =
        |ty: &str| format!("tuple T {{ v: {ty} }} tuple P {{ a: string, b: u8 }} tuple N {{}}");
    let map: HashMap<String, u8> =
        ["é", "b", "", "a", "Z"].into_iter().map(|key| (key.into(), 1)).collect();
    round_trip(&one("map<string, u8>"), V { v: map }, r#"{"v":{"":1,"Z":1,"a":1,"b":1,"é":1}}"#);
    for (ty, json) in [
        ("bytes", r#"{"v":"AQI="}"#),
        ("list<u8>", r#"{"v":[1,2]}"#),
        ("array<u8,2>?", r#"{"v":[1,2]}"#),
    ] {
        round_trip(&one(ty), V { v: vec![1u8, 2] }, json);
        round_trip(&one(ty), V { v: [1u8, 2] }, json);
        round_trip(&one(ty), V { v: Blob(vec![1, 2]) }, json);
    }
    round_trip(&one("P"), V { v: ('é', 1u128) }, r#"{"v":{"a":"é","b":1}}"#);
    round_trip(&one("list<i64?>"), V { v: BTreeSet::from([2, -1]) }, r#"{"v":[-1,2]}"#);
    round_trip(&one("u64"), V { v: Some(Id(7)) }, r#"{"v":7}"#);
    round_trip(&one("N"), V { v: Nothing }, r#"{"v":{}}"#);
    round_trip(&one("f64"), V { v: 0.1f32 }, r#"{"v":0.10000000149011612}"#);

    struct Odd;
    impl Serialize for Odd {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_seq((0..6).filter(|n| n % 2 == 1).map(|n| n.to_string()))
        }
    }
    assert_eq!(
        try_pack(&one("list<string>"), &V { v: Odd }).unwrap(),
        pack(&schema(&one("list<string>")), r#"{"v":["1","3","5"]}"#)
    );
}

#[test]
fn what_could_not_come_back_does_not_pack() {
    let one = |ty: &str| format!("tuple T {{ v: {ty} }} tuple P {{ a: u8, b: u8? }}");
    assert_fails(try_pack(&one("u8?"), &V { v: Some(None::<u8>) }), ErrorKind::Value, "found null");
    assert_fails(try_pack(&one("u8"), &V { v: 1.0 }), ErrorKind::Value, "found f64");
    assert_fails(try_pack(&one("f32"), &V { v: 0.1 }), ErrorKind::Value, "rounding");
    assert_fails(try_pack(&one("u8"), &V { v: "1" }), ErrorKind::Value, "found a string");
    assert_fails(try_pack(&one("P"), &V { v: (1,) }), ErrorKind::Value, "another length");
    assert_fails(try_pack(&one("bytes"), &V { v: [256] }), ErrorKind::Value, "256");

    assert_fails(
        try_unpack::<V<Vec<u8>>>(&one("list<u16>"), r#"{"v":[1,256]}"#),
        ErrorKind::Value,
        "T.v[1]: expected u8",
    );
    assert_fails(
        try_unpack::<V<[u8; 1]>>(&one("list<u8>"), r#"{"v":[1,2]}"#),
        ErrorKind::Value,
        "unread",
    );
    assert_fails(
        try_unpack::<V<f64>>(&one("decimal<9,2>"), r#"{"v":1}"#),
        ErrorKind::Value,
        "found a decimal",
    );
    assert_fails(try_unpack::<V<f32>>(&one("f64"), r#"{"v":0.1}"#), ErrorKind::Value, "rounding");
    assert_fails(
        try_unpack::<V<u8>>(&one("u8?"), "{}"),
        ErrorKind::Value,
        "T.v: expected u8, found null",
    );
    let error = try_unpack::<V<u8>>(&one("string"), r#"{"v":"secret"}"#).unwrap_err();
    assert_eq!(error.to_string(), "T.v: expected u8, found a string");
}

#[test]
fn text_and_bytes_are_borrowed() {
    data! {
        struct Borrowed<'a> { s: &'a str, b: &'a [u8], all: Vec<Option<&'a str>> }
    }
    let text = "tuple T { s: string, b: bytes, all: list<string?>, n: u8? }";
    let value = || Borrowed { s: "é", b: &[0, 255], all: vec![None, Some("x")] };
    let (codec, blob) =
        (Codec::new(&schema(text)), try_pack(text, &Flat { n: 1, rest: value() }).unwrap());
    let (plain, flat): (Borrowed<'_>, Flat<Borrowed<'_>>) =
        (codec.unpack(&blob).unwrap(), codec.unpack(&blob).unwrap());
    assert!(
        blob.as_ptr_range().contains(&plain.s.as_ptr())
            && blob.as_ptr_range().contains(&plain.b.as_ptr())
    );
    assert_eq!((plain, flat.rest), (value(), value()));
}
