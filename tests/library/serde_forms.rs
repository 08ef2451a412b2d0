//! `Codec` under `flatten`, `untagged` and `tag`, where serde does not say which form it wants.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};
use tuplewire::{Codec, ErrorKind, Form};

use crate::serde::{Flat, V, data, try_pack, try_unpack};
use crate::support::{assert_fails, schema};

#[track_caller]
fn comes_back<T: Serialize + DeserializeOwned + PartialEq + Debug>(text: &str, value: T) {
    let blob = try_pack(text, &value).unwrap();
    assert_eq!(Codec::new(&schema(text)).unpack::<T>(&blob).unwrap(), value);
}

fn three() -> Option<u32> {
    Some(3)
}

data! {
    struct Two<A, B> { a: A, b: B }
    struct Extra { note: String, #[serde(default, skip_serializing_if = "Vec::is_empty")] tags: Vec<String> }
    #[serde(untagged)] enum Either<A, B> { First(A), Second(B) }
    struct Bare { n: u8 }
    struct Full<T> { n: u8, v: T }
}

fn extra() -> Extra {
    Extra { note: "hi".into(), tags: vec![] }
}

/// Checks a value of `ty` in each place where serde swallows the error of a wrong form.
#[track_caller]
fn survives<T: Serialize + DeserializeOwned + PartialEq + Debug + Clone>(ty: &str, v: T) {
    let text = format!("tuple T {{ n: u8, v: {ty}? }}");
    let list = format!("tuple T {{ v: list<E> }} tuple E {{ n: u8, v: {ty}? }}");
    let flat = |v: Option<&T>| Flat { n: 1, rest: v.cloned().map(|v| V { v }) };
    let either = |v: Option<&T>| match v.cloned() {
        Some(v) => Either::First(Full { n: 1, v }),
        None => Either::Second(Bare { n: 1 }),
    };
    for v in [Some(&v), None] {
        comes_back(&text, flat(v));
        comes_back(&text, either(v));
    }
    let some = [None, Some(&v), None, Some(&v)];
    comes_back(&list, V { v: Vec::from(some.map(flat)) });
    comes_back(&list, V { v: Vec::from(some.map(either)) });
    comes_back(&text, Flat { n: 1, rest: V { v } });
}

#[test]
fn a_swallowed_refusal_does_not_change_the_value() {
    survives("timestamp<ms>", 1000i64);
    survives("timestamp<us>", UNIX_EPOCH + Duration::from_millis(1500));
    survives("timestamp<ms>", jiff::Timestamp::UNIX_EPOCH);
    survives("list<timestamp<ms>>", vec![1i64, 2]);
    survives("map<string, date>", BTreeMap::from([("a".to_owned(), 3i32)]));
    survives("duration<ms>", 5u32);
    survives("duration<ms>", Duration::from_millis(2500));
    survives("duration<ms>", jiff::SignedDuration::from_millis(-2500));
    survives("f64", 3i32);
    survives("f32", 3.0f32);
    survives("decimal<9,2>", -3i32);
    survives("decimal<9,2>", rust_decimal::Decimal::new(300, 2));
    survives("bytes", vec![1u8, 2]);
}

#[test]
fn each_field_gets_a_form_of_its_own() {
    let text = "tuple T { n: u8, a: timestamp<ms>?, b: timestamp<ms>? }";
    let epoch = jiff::Timestamp::UNIX_EPOCH;
    comes_back(text, Flat { n: 1, rest: Some(Two { a: 0i64, b: 0i64 }) });
    comes_back(text, Flat { n: 1, rest: Some(Two { a: UNIX_EPOCH, b: epoch }) });
    comes_back(text, Flat { n: 1, rest: Some(Two { a: 0i64, b: UNIX_EPOCH }) });
    let mixed = Either::<_, V<Option<u8>>>::First(Two { a: 0i64, b: epoch });
    comes_back("tuple T { a: timestamp<ms>, b: timestamp<ms> }", mixed);
}

#[test]
fn a_null_is_left_out_only_where_it_is_refused() {
    data! {
        struct Retries { #[serde(default = "three")] retries: Option<u32>, #[serde(flatten)] rest: Extra }
        struct Inner {
            #[serde(default, skip_serializing_if = "String::is_empty")] note: String,
            #[serde(default = "three")] retries: Option<u32>,
            #[serde(default, skip_serializing_if = "Vec::is_empty")] tags: Vec<String>,
        }
        struct CatchAll { #[serde(flatten)] inner: Option<Inner>, #[serde(flatten)] others: BTreeMap<String, Value> }
    }
    let text = "tuple T { n: u8?, retries: u32?, note: string?, tags: list<string>? }";
    let inner = || Inner { note: String::new(), retries: None, tags: vec![] };
    comes_back(text, Flat { n: 1, rest: Some(extra()) });
    comes_back(text, Flat { n: 1, rest: None::<Extra> });
    comes_back(text, Retries { retries: None, rest: extra() });
    comes_back(text, Flat { n: 1, rest: inner() });
    comes_back(text, Flat { n: 1, rest: Some(inner()) });
    comes_back(text, CatchAll { inner: Some(inner()), others: [("n".into(), json!(1))].into() });
    comes_back(text, Either::<_, Bare>::First(Flat { n: 1, rest: extra() }));

    let fields: String = (0..300).map(|index| format!("f{index}: u8?,")).collect();
    let sparse = BTreeMap::from([("f7".to_owned(), 1u8)]);
    comes_back(&format!("tuple T {{ n: u8, {fields} }}"), Flat { n: 1, rest: sparse });
}

#[test]
fn an_untagged_variant_takes_tuples_units_and_uuids() {
    data! { struct Unit; }
    let text = |ty: &str| format!("tuple T {{ n: u8, v: {ty} }} tuple P {{ a: u8 }} tuple N {{}}");
    comes_back(&text("P"), Either::<_, Bare>::First(Full { n: 1, v: (2u8,) }));
    comes_back(&text("N"), Either::<_, Bare>::First(Full { n: 1, v: Unit }));
    let id = serde_bytes::ByteBuf::from([0xFF; 16]);
    let blob = try_pack(&text("uuid"), &Full { n: 1, v: &id }).unwrap();
    let back: Either<Full<&[u8]>, Bare> = Codec::new(&schema(&text("uuid"))).unpack(&blob).unwrap();
    assert_eq!(back, Either::First(Full { n: 1, v: &id[..] }));

    let wide = |json| try_unpack::<Either<Full<u128>, Bare>>(&text("u8?"), json);
    assert_fails(wide(r#"{"n":1,"v":2}"#), ErrorKind::Value, "128-bit");
    assert_eq!(wide(r#"{"n":1}"#).unwrap(), Either::Second(Bare { n: 1 }));
}

#[test]
fn a_refusal_in_the_types_own_words_is_noticed() {
    fn count<'de, D: Deserializer<'de>>(from: D) -> Result<i64, D::Error> {
        Value::deserialize(from)?.as_i64().ok_or_else(|| D::Error::custom("no count"))
    }
    data! { struct Count(#[serde(deserialize_with = "count")] i64); }
    let text = "tuple T { n: u8, a: date, b: timestamp<ms> }";
    comes_back(text, Flat { n: 1, rest: Some(Two { a: Count(1), b: Count(2) }) });
    comes_back(text, Flat { n: 1, rest: Two { a: Count(1), b: Count(2) } });
}

#[test]
fn a_form_that_a_later_variant_holds_stands() {
    data! {
        #[serde(untagged)]
        enum Any { Flag(bool), List(Vec<Any>), Int(i64), Float(f64), Text(String), Map(BTreeMap<String, Any>), Null }
        struct Point { x: u8 }
        struct Size { width: u8 }
    }
    let entries = [
        ("a", Any::Float(3.0)),
        ("b", Any::Null),
        ("c", Any::Text("3.00".into())),
        ("d", Any::Int(5)),
    ];
    let any = Any::Map(entries.map(|(name, value)| (name.to_owned(), value)).into());
    comes_back("tuple T { a: f64, b: u8?, c: decimal<9,2>, d: duration<ms> }", any);
    comes_back("tuple T { v: bytes }", V { v: Either::<String, _>::Second(b"hi".to_vec()) });
    comes_back(
        "tuple T { v: list<f64> }",
        V { v: vec![Either::<i64, _>::Second(3.0), Either::Second(2.5)] },
    );
    type Shape = Either<u8, Either<Point, Size>>;
    comes_back("tuple T { width: u8 }", Shape::Second(Either::Second(Size { width: 1 })));
    assert!(try_unpack::<Shape>("tuple T { other: u8 }", r#"{"other":1}"#).is_err());
}

#[test]
fn two_readings_are_an_error_until_the_forms_are_stated() {
    type When = Either<Two<i64, i64>, Two<String, String>>;
    let text = "tuple T { a: date, b: date }";
    let (codec, blob) = (Codec::new(&schema(text)), try_pack(text, &Two { a: 1, b: 2 }).unwrap());
    assert_fails(codec.unpack::<When>(&blob), ErrorKind::Value, "in two ways");

    let counts = codec.clone().forms(&[Form::TimesAsIntegers]);
    assert_eq!(counts.unpack::<When>(&blob).unwrap(), Either::First(Two { a: 1, b: 2 }));
    let each: Vec<When> = codec.forms(&[]).unpack_each(&blob).unwrap().flatten().collect();
    assert_eq!(each, [Either::Second(Two { a: "1970-01-02".into(), b: "1970-01-03".into() })]);
}

#[test]
fn stated_forms_are_the_only_ones_given() {
    let text = "tuple T { n: u8, v: timestamp<ms>, none: u8? }";
    let blob = try_pack(text, &Full { n: 1, v: 1000 }).unwrap();
    let codec = |forms: &[Form]| Codec::new(&schema(text)).forms(forms);
    assert_fails(codec(&[]).unpack::<Flat<V<i64>>>(&blob), ErrorKind::Value, "found a string");
    let value = codec(&[Form::TimesAsIntegers, Form::NullsLeftOut]).unpack::<Value>(&blob);
    assert_eq!(value.unwrap(), json!({"n": 1, "v": 1000}));
    let time = codec(&[Form::TimestampsAsStd]).unpack::<Flat<V<SystemTime>>>(&blob);
    assert_eq!(time.unwrap().rest.v, UNIX_EPOCH + Duration::from_secs(1));
}

#[test]
fn the_search_has_an_end() {
    let fields: String = (0..2500).map(|index| format!("f{index}: u8?,")).collect();
    let codec = Codec::new(&schema(&format!("tuple T {{ n: u8, {fields} }}")));
    let mut blob = Vec::new();
    codec.pack_into(&Bare { n: 1 }, &mut blob).unwrap();
    type Sparse = Flat<BTreeMap<String, u8>>;
    assert_fails(codec.unpack::<Sparse>(&blob), ErrorKind::Limit, "`Codec::forms`");
    assert!(codec.forms(&[Form::NullsLeftOut]).unpack::<Sparse>(&blob).unwrap().rest.is_empty());
}
